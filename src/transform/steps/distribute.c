/* distribute: splits a loop into one loop for each cycle of dependences among its statements. */
#include "transform/steps/step.h"

typedef struct {
    GPtrArray *leaves;
    const int *component;
    int wanted;
} Choice;

static isl_set *choose(const Band *leaf, void *data)
{
    const Choice *choice = data;
    guint index = 0;

    g_ptr_array_find(choice->leaves, leaf, &index);
    return choice->component[index] == choice->wanted ? isl_set_copy(leaf->domain) : NULL;
}

static const char *apply(Region *region, const StepCall *call)
{
    Band *loop = schedule_find(region->schedule, call->operands->pdata[0]);

    if (!loop)
        return step_no_loop(call->operands->pdata[0]);
    GPtrArray *leaves = band_leaves(loop);
    g_autofree int *component = g_new(int, leaves->len);
    g_autofree bool *links = g_new0(bool, (size_t)leaves->len * leaves->len);
    each (Link, link, loop->links) {
        guint from = 0, to = 0;
        g_ptr_array_find(leaves, link->from, &from);
        g_ptr_array_find(leaves, link->to, &to);
        links[from * leaves->len + to] = true;
    }
    int count = graph_condense((int)leaves->len, links, component);
    if (count < 2)
        return "its statements form one cycle of dependences";

    Band *parts = band_new(BAND_SEQUENCE);
    for (int index = 0; index < count; index++)
        band_add(parts, band_filter(region->schedule, loop, choose, &(Choice){leaves, component, index}));
    schedule_replace(region->schedule, loop, parts);
    return NULL;
}

const Step step_distribute = {"distribute", "distribute LOOP", PHASE_ORDER, 1, 1, NULL, apply};
