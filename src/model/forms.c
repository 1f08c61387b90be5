#include "model/forms.h"

#include "ir/walk.h"
#include "model/bands.h"

enum { DEEPEST_PERMUTED = 3, PLAIN_TILE = 64 };

static const Region *vectorized(const Region *region)
{
    const Region *marked = vectors_plan(region), *both = planner_share(marked);

    return both ? both : marked;
}

static const Region *restructured(const Region *region)
{
    bool is_independent = !graph_dependences(region->graph, region->graph->nest->root)->len;

    return region_resists_reordering(region) ? NULL : restructure(region, is_independent);
}

static const Region *piped(const Region *region)
{
    return kernels_allow_parallel(kernels_find(region->graph)) || !planner_try(&region, "pipeline") ? NULL
                                                                                                    : region;
}

/* The outermost or the innermost independent loop runs its iterations side by side. */
static const Region *in_lanes(const Region *region, bool is_outermost)
{
    const GPtrArray *loops = region->graph->nest->loops;

    for (guint index = 0; index < loops->len; index++) {
        const Loop *loop = loops->pdata[is_outermost ? index : loops->len - 1 - index];

        if (loop->is_in_callee || !loop->is_counted || strides_trips(loop) < STRIDES_SHORT_TRIPS ||
            !planner_try(&region, "vectorize %s lanes=%d vectors=2", loop->name,
                         vectors_lanes(region, loop->code->child[LOOP_BODY])))
            continue;
        const Region *both = planner_share(region);
        return both ? both : region;
    }
    return NULL;
}

static const Region *outer_lanes(const Region *region)
{
    return in_lanes(region, true);
}

static const Region *inner_lanes(const Region *region)
{
    return in_lanes(region, false);
}

/* The top loops, with the one at `place` moved innermost, or else all in tiles. */
static const Region *permuted(const Region *region, int place)
{
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    Planning planning = {region, settled, false};

    if (!planner_try(&planning.region, "order") || planning.region->schedule->root->kind != BAND_LOOP)
        return NULL;

    GPtrArray *order = chain_from(&planning, planning.region->schedule->root->name).names;
    if (order->len < 2 || order->len > DEEPEST_PERMUTED || place + 1 >= (int)order->len)
        return NULL;
    if (place >= 0)
        g_ptr_array_add(order, g_ptr_array_steal_index(order, place));
    if (place >= 0 ? !planning_order(&planning, order)
                   : !planner_try(&planning.region, "tile %s %s size=%d,%d", (char *)order->pdata[0],
                                  (char *)order->pdata[1], PLAIN_TILE, 4 * PLAIN_TILE))
        return NULL;

    const char *top = planning.region->schedule->root->name;
    if (!planner_try(&planning.region, "parallel %s", top))
        planner_try(&planning.region, "wavefront %s %s", top,
                    band_body(planning.region->schedule->root)->name);
    planning_finish_points(&planning, top);
    return planning.region;
}

static const Region *first_innermost(const Region *region)
{
    return permuted(region, 0);
}

static const Region *second_innermost(const Region *region)
{
    return permuted(region, 1);
}

static const Region *tiled(const Region *region)
{
    return permuted(region, -1);
}

static void add_form(GPtrArray *forms, const char *label, const Region *region)
{
    const char *reason = NULL;

    if (region && region->steps->len &&
        !g_str_equal(((char **)region->steps->pdata[region->steps->len - 1])[0], "inline") &&
        lower_region(region, &reason))
        g_ptr_array_add(forms, arena_copy(&((Form){label, region})));
}

GPtrArray *forms_find(const Program *program, const Site *site, gint64 deadline)
{
    static const struct {
        const char *label;
        const Region *(*plan)(const Region *region);
        bool inlines;
    } kinds[] = {
        {"restructured", restructured, true},     {"vectorized", vectorized, true},
        {"outer lanes", outer_lanes, true},       {"inner lanes", inner_lanes, true},
        {"shared", planner_share, false},         {"pipeline", piped, false},
        {"inlined pipeline", piped, true},        {"interchanged", first_innermost, true},
        {"interchanged", second_innermost, true}, {"tiled", tiled, true},
    };
    GPtrArray *forms = arena_list();

    if (g_get_monotonic_time() > deadline)
        return forms;

    Proposal proposal = planner_propose(program, site->function, site->loop, false);
    if (proposal.lowered)
        g_ptr_array_add(forms, arena_copy(&((Form){"model", proposal.region})));

    const Region *bases[2] = {NULL};
    for (size_t index = 0; index < G_N_ELEMENTS(kinds) && g_get_monotonic_time() < deadline; index++) {
        /* isl's answers are worthless once it has run out of time. */
        if (!bases[0] || polyhedra_failed()) {
            polyhedra_start();
            bases[0] = bases[1] = region_new(program, site->function, site->loop, false);
            if (bases[0]->graph->failure)
                break;
            planner_try(&bases[1], "inline");
        }
        add_form(forms, kinds[index].label, kinds[index].plan(bases[kinds[index].inlines]));
    }
    return forms;
}
