/* parallel: shares a loop's iterations among threads. On the region's own loop in its source order, that
 * brings the parallel forms of its kernels: private copies, last values and reductions. With two loops,
 * their iterations are shared as one range. */
#include "transform/steps/step.h"

static const char *share_root(Region *region, Sharing sharing, int chunk)
{
    const Loop *root = region->graph->nest->root;
    Marks marks = region_marks(region, root);

    region->kernels = kernels_find(region->graph);
    if (!kernels_allow_parallel(region->kernels))
        return root->is_counted ? "its iterations depend on each other"
                                : "its iterations are not known when it starts";
    marks.sharing = sharing;
    marks.chunk = chunk;
    g_ptr_array_insert(region->marked, 0, arena_copy(&((MarkedLoop){root, marks})));
    return NULL;
}

static const char *apply(Region *region, const StepCall *call)
{
    const char *schedule = step_option(call, "schedule");
    Sharing sharing = g_strcmp0(schedule, "dynamic") == 0  ? SHARING_DYNAMIC
                      : g_strcmp0(schedule, "cyclic") == 0 ? SHARING_CYCLIC
                                                           : SHARING_STATIC;
    int chunk = (int)step_number(call, "chunk", 0);
    GPtrArray *loops = NULL;

    if (!region->schedule && call->operands->len == 1 &&
        region_loop(region, call->operands->pdata[0]) == region->graph->nest->root)
        return share_root(region, sharing, chunk);
    const char *reason = region->schedule ? NULL : step_start_schedule(region);
    if (reason || (reason = step_find_loops(region, call, true, &loops)))
        return reason;
    Band *outer = loops->pdata[0];
    outer->marks.sharing = sharing;
    outer->marks.chunk = chunk;
    outer->marks.joins_next = loops->len == 2;
    return NULL;
}

const Step step_parallel = {
    "parallel", "parallel LOOP [LOOP] [schedule=static|dynamic|cyclic] [chunk=ITERATIONS]",
    PHASE_MARK, 1,
    2,          "schedule=(static|dynamic|cyclic)|chunk=" STEP_COUNT,
    apply};
