/* Reorders a nest for the caches, the vector units and threads, band by band from the outside in. */
#include "ir/walk.h"
#include "model/bands.h"

enum {
    MOST_STATEMENTS = 200,
    MOST_SCHEDULED_GROUPS = 12,
    LEAST_TRIPS = 16,
    SMALL_SCRATCH = 1024,
    STRIP = 256,
    TRANSPOSED_TILE = 32
};
static const double HEAVY_SHARE = 0.15, COVERED_SHARE = 0.8, HOISTED_SHARE = 0.97;

static double weight_of(const GPtrArray *references)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    double weight = 0;

    each (Reference, reference, references)
        if (g_hash_table_add(seen, reference->statement))
            weight += reference->statement->weight;
    return weight;
}

static double total_weight(const Graph *graph)
{
    double weight = 0;

    each (Statement, statement, graph->statements)
        weight += statement->weight;
    return weight;
}

/* Whether another of its loops would suit the innermost place better, or it is a contraction. */
static bool wants_new_order(const GPtrArray *references, Loop *innermost)
{
    const Loop *axes[JAM_AXES];
    Strides own = strides_in_source(references, innermost);

    if (strides_find_contraction(references, innermost, axes))
        return true;
    for (const Loop *loop = innermost->parent; loop && strides_trips(innermost) >= LEAST_TRIPS;
         loop = loop->parent) {
        Strides other = strides_in_source(references, loop);
        if (strides_trips(loop) >= LEAST_TRIPS && !own.irregular && other.unit && own.strided &&
            other.strided <= own.strided)
            return true;
    }
    return false;
}

/* Statements side by side in one loop share their temporaries, so they are judged together. */
static GPtrArray *neighbours_references(const Graph *graph, const Loop *loop)
{
    GPtrArray *references = arena_list();

    each (Statement, statement, graph->statements)
        if (statement->scope->loop == loop)
            g_ptr_array_extend(references, statement->references, NULL, NULL);
    return references;
}

/* The references of the heavy loops whose statements want a new order. */
static GPtrArray *promising_references(const Graph *graph)
{
    GPtrArray *promising = arena_list();
    double least = HEAVY_SHARE * total_weight(graph);

    each (Loop, loop, graph->nest->loops) {
        GPtrArray *together = neighbours_references(graph, loop);
        bool is_wanted = together->len && weight_of(together) >= least && wants_new_order(together, loop);
        each (Statement, statement, graph->statements)
            if (statement->scope->loop == loop &&
                (is_wanted || (statement->weight >= least && wants_new_order(statement->references, loop))))
                g_ptr_array_extend(promising, statement->references, NULL, NULL);
    }
    return promising;
}

static bool divides_badly(const Nest *nest)
{
    return strides_trips(nest->root) < STRIDES_SHORT_TRIPS && nest->loops->len > 2;
}

bool restructure_may_pay(const Region *region)
{
    return divides_badly(region->graph->nest) || promising_references(region->graph)->len;
}

/* The temporaries that hold a promising statement in its outer loops. */
static const Region *expand_temporaries(const Region *region)
{
    Graph *graph = region->graph;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);

    each (Reference, reference, promising_references(graph)) {
        const Statement *statement = reference->statement;
        Array *array = reference->array;
        const Base *base = array->base;
        if (!reference->access->is_write || !base->variable)
            continue;
        bool is_scalar = base->kind == BASE_SCALAR && base->home && base->home != statement->scope->loop;
        bool is_scratch = base->kind != BASE_SCALAR && array->rank == 1 && kernel_is_relocatable(array) &&
                          statement->scope->loop->depth > 2 &&
                          kernel_is_written_first(graph, array, graph->nest->root);
        if ((is_scalar || is_scratch) && g_hash_table_add(seen, (void *)base->variable->name))
            g_string_append_printf(names, " %s", base->variable->name);
    }
    if (names->len)
        planner_try(&region, "expand%s", names->str);
    return region;
}

static bool is_uneven(const Band *loop)
{
    GPtrArray *leaves = band_leaves(loop);

    each (Band, leaf, leaves)
        for (const Loop *inner = leaf->group->scope->loop; inner; inner = inner->parent)
            for (const Loop *outer = inner->parent; outer; outer = outer->parent)
                if (band_coefficient(loop, leaf->group, outer) &&
                    polynomial_mentions(polynomial_subtract(inner->end, inner->first), outer->counter))
                    return true;
    return false;
}

static int height_of(const Band *band)
{
    int height = 0;

    each (Band, child, band->children)
        height = MAX(height, height_of(child));
    return height + (band->kind == BAND_LOOP);
}

/* One row among the matrices of a sequential loop is done sooner by one thread. */
static bool is_slight(const Band *loop)
{
    const Band *outer = loop->parent;

    while (outer && outer->kind != BAND_LOOP)
        outer = outer->parent;
    return outer && height_of(outer) > height_of(loop) + 1 &&
           !ir_find_kind(band_deepest(loop)->group->code, NODE_FOR) && height_of(loop) == 1;
}

static void share(Planning *planning, const char *name)
{
    if (is_slight(planning_loop(planning, name)))
        return;
    planner_try(&planning->region, "parallel %s%s", name,
                is_uneven(planning_loop(planning, name)) ? " schedule=dynamic" : "");
}

/* An independent loop around chains of floats runs its iterations side by side. */
static bool vectorize_outer(Planning *planning, const char *name)
{
    const Band *loop = planning_loop(planning, name);
    const Group *group = band_deepest(loop)->group;
    bool is_chained = false;

    each (Loop, source, planning->region->graph->nest->loops) {
        bool is_inside = loop_contains(group->scope->loop, source) && source != group->scope->loop &&
                         ir_contains(group->code, source->code);
        is_chained |= is_inside && vectors_would_help(planning->region, source);
    }
    GPtrArray *inner = band_loops(band_body(loop));
    each (Band, band, inner)
        is_chained |= band->carries && band_loops(band)->len == 1 &&
                      strides_trips(band_deepest(band)->group->scope->loop) >= 3;
    if (loop->carries || !is_chained || planning_is_short(loop, group))
        return false;
    int lanes = vectors_lanes(planning->region, group->code);
    VectorShape shape = vectors_shape(planning->region, group->code, lanes,
                                      lower_band_vector_share(planning->region, loop, lanes));
    if (!shape.lanes ||
        !planner_try(&planning->region, "vectorize %s lanes=%d vectors=%d", name, shape.lanes, shape.vectors))
        return false;
    planning_settle(planning, name);
    return planning->gains = true;
}

/* The first independent loop but `innermost`, and a long one if there is any. */
static const char *best_outermost(const Planning *planning, const Chain *chain, const char *innermost)
{
    const char *best = NULL;

    each (char, name, chain->independent)
        if (name != innermost &&
            (!best || (planning_is_short(planning_loop(planning, best), chain->leaf->group) &&
                       !planning_is_short(planning_loop(planning, name), chain->leaf->group))))
            best = name;
    return best;
}

static GPtrArray *with_innermost(const Planning *planning, const Chain *chain, const char *innermost)
{
    GPtrArray *order = arena_list();
    const char *outermost = best_outermost(planning, chain, innermost);

    if (outermost)
        g_ptr_array_add(order, (void *)outermost);
    each (char, name, chain->names)
        if (name != innermost && !g_ptr_array_find(order, name, NULL))
            g_ptr_array_add(order, name);
    g_ptr_array_add(order, (void *)innermost);
    return order;
}

/* If only the innermost loop is independent, threads take strips of it through all the others. */
static void share_strips(Planning *planning, GPtrArray *order, const char *innermost)
{
    if (!planner_try(&planning->region, "tile %s size=%d", innermost, STRIP))
        return;
    const char *strips = planning_loop(planning, innermost)->parent->name;
    g_ptr_array_remove_index(order, order->len - 1);
    g_ptr_array_insert(order, 0, (void *)strips);
    if (planning_order(planning, order))
        share(planning, strips);
}

static void plan_innermost_chain(Planning *planning, const Chain *chain)
{
    const char *innermost = chain_best_innermost(planning, chain),
               *was = chain->names->pdata[chain->names->len - 1];
    GPtrArray *order = with_innermost(planning, chain, innermost);
    Strides strides = strides_in_schedule(planning->region, chain->leaf, planning_loop(planning, innermost));
    const char *neighbour = order->len > 1 ? order->pdata[order->len - 2] : NULL;
    bool is_transposing =
        neighbour && strides.strided &&
        strides_in_schedule(planning->region, chain->leaf, planning_loop(planning, neighbour)).unit;

    if (!planning_order(planning, order)) {
        planning_settle(planning, chain->names->pdata[0]);
        return;
    }
    planning->gains |= innermost != was;
    const char *top = order->pdata[0];
    bool is_free = chain_is_independent(chain, top);
    if (is_transposing && !planning_loop(planning, innermost)->carries &&
        planner_try(&planning->region, "tile %s %s size=%d,%d", neighbour, innermost, TRANSPOSED_TILE,
                    TRANSPOSED_TILE)) {
        planning->gains = true;
        top = top == neighbour ? planning_loop(planning, neighbour)->parent->parent->name : top;
    } else if (neighbour && planning_loop(planning, innermost)->carries) {
        vectorize_outer(planning, neighbour);
    }
    if (!chain->is_shared && is_free) {
        share(planning, top);
    } else if (!chain->is_shared && chain->independent->len) {
        share_strips(planning, order, innermost);
        top = order->pdata[0];
    }
    if (!neighbour || !planning_loop(planning, neighbour) ||
        !planning_loop(planning, neighbour)->marks.lanes) {
        if (!neighbour && vectorize_outer(planning, top))
            return;
        planning_finish_points(planning, top);
    }
    planning_settle(planning, top);
}

/* A leaf that lost a loop, as the pivot row of a split does, holds next to none of its statement's work. */
static double weight_of_leaf(const Band *leaf)
{
    int depth = 0;

    for (const Band *outer = leaf->parent; outer; outer = outer->parent)
        depth += outer->kind == BAND_LOOP && !outer->tile_size;
    bool is_part =
        leaf->domain != leaf->group->scope->iterations && depth < loop_depth(leaf->group->scope->loop);
    return is_part ? 0 : weight_of(leaf->group->references);
}

static double weight_in_free_loops(const Band *band, int depth)
{
    double weight = 0;

    if (band->kind == BAND_LOOP && depth <= 0) {
        GPtrArray *leaves = band_leaves(band);
        each (Band, leaf, leaves)
            weight += band->carries ? 0 : weight_of_leaf(leaf);
        return weight;
    }
    each (Band, child, band->children)
        weight += weight_in_free_loops(child, depth - (band->kind == BAND_LOOP));
    return weight;
}

static int depth_of(const Band *band)
{
    return band->parent ? depth_of(band->parent) + (band->parent->kind == BAND_LOOP) : 0;
}

/* Keeps a step if it puts much more of the work at this depth in independent loops. */
static bool try_freeing(Planning *planning, const Band *loop, const char *step)
{
    const Region *region = planning->region;
    int depth = depth_of(loop);
    double before = weight_in_free_loops(region->schedule->root, depth), own = 0;
    GPtrArray *leaves = band_leaves(loop);

    each (Band, leaf, leaves)
        own += weight_of_leaf(leaf);
    if (!planner_try(&region, "%s", step) ||
        weight_in_free_loops(region->schedule->root, depth) - before <= COVERED_SHARE * own)
        return false;
    planning->region = region;
    return true;
}

static bool frees_by_splitting(Planning *planning, const char *name)
{
    const Band *loop = planning_loop(planning, name);

    for (const Band *outer = loop->parent; outer; outer = outer->parent)
        if (outer->kind == BAND_LOOP && !outer->tile_size && outer->carries &&
            try_freeing(planning, loop, arena_printf("split %s %s", name, outer->name)))
            return true;
    return false;
}

static bool frees_loop(Planning *planning, const char *name)
{
    const Band *loop = planning_loop(planning, name);

    return frees_by_splitting(planning, name) ||
           (band_leaves(loop)->len > 1 && try_freeing(planning, loop, arena_printf("distribute %s", name)));
}

static void plan_loop(Planning *planning, const char *name)
{
    Chain chain = chain_from(planning, name);
    const Group *group = chain.leaf->group;
    const char *last = chain.names->pdata[chain.names->len - 1];

    if (!chain.is_innermost && wants_new_order(group->references, group->scope->loop) &&
        band_body(planning_loop(planning, last))->kind == BAND_SEQUENCE) {
        const Loop *axes[JAM_AXES];
        bool is_contraction = strides_find_contraction(group->references, group->scope->loop, axes);
        bool keeps_strides =
            strides_in_schedule(planning->region, chain.leaf, planning_loop(planning, last)).strided;
        if ((is_contraction || !keeps_strides) &&
            (planner_try(&planning->region, "distribute %s", name) ||
             (last != name && planner_try(&planning->region, "distribute %s", last))))
            return;
    }
    if (tiling_for_registers(planning, &chain) || tiling_for_time(planning, &chain))
        return;
    if (!chain.independent->len && (frees_loop(planning, name) || tiling_for_wavefront(planning, &chain) ||
                                    tiling_for_distance(planning, &chain)))
        return;
    if (chain.is_innermost && last != name && planning_loop(planning, last)->carries &&
        last == chain_best_innermost(planning, &chain) && frees_by_splitting(planning, last))
        return;
    if (chain.is_innermost && (chain.independent->len || chain.is_shared)) {
        plan_innermost_chain(planning, &chain);
        return;
    }
    const char *top =
        chain.independent->len && !chain.is_shared ? best_outermost(planning, &chain, NULL) : name;
    GPtrArray *order = arena_list();
    each (char, other, chain.names)
        g_ptr_array_insert(order, other == top ? 0 : -1, other);
    if (!chain.is_shared && chain.independent->len && planning_order(planning, order))
        share(planning, top);
    if (band_body(planning_loop(planning, top))->kind != BAND_LOOP ||
        band_loops(planning_loop(planning, top))->len == 2)
        vectorize_outer(planning, top);
    g_hash_table_add(planning->settled, (void *)top);
}

static void plan_all(Planning *planning)
{
    for (int rounds = 0; rounds < MOST_STATEMENTS && !polyhedra_failed(); rounds++) {
        GPtrArray *loops = band_loops(planning->region->schedule->root);
        const char *next = NULL;
        each (Band, loop, loops)
            next = next || g_hash_table_contains(planning->settled, loop->name) ? next : loop->name;
        if (!next)
            return;
        plan_loop(planning, next);
    }
}

/* isl's order is kept if it gives the heavy statements, from the top, several loops that can be tiled. */
static bool reschedule(Planning *planning)
{
    Planning trial = *planning;

    const Band *source = planning->region->schedule->root;

    if (source->kind != BAND_LOOP || chain_from(planning, source->name).independent->len)
        return false;
    if (planning->region->schedule->groups->len > MOST_SCHEDULED_GROUPS ||
        !planner_try(&trial.region, "schedule"))
        return false;
    const Band *root = trial.region->schedule->root, *top = band_deepest(root);
    while (top->parent && (top->parent != root || root->kind == BAND_LOOP))
        top = top->parent;
    if (top->kind != BAND_LOOP || chain_from(&trial, top->name).names->len < 2)
        return false;
    *planning = trial;
    return true;
}

static double shared_share(const Region *region)
{
    GPtrArray *leaves = band_leaves(region->schedule->root);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    double covered = 0;

    each (Band, leaf, leaves)
        for (const Band *loop = leaf->parent; loop; loop = loop->parent)
            if (loop->marks.sharing && weight_of_leaf(leaf) > 0 && g_hash_table_add(groups, leaf->group))
                covered += weight_of(leaf->group->references);
    return covered / total_weight(region->graph);
}

static bool has_step(const Region *region, const char *name)
{
    each (char *, words, region->steps)
        if (g_str_equal(words[0], name))
            return true;
    return false;
}

static bool is_worth_keeping(const Planning *planning, bool is_independent)
{
    const Region *region = planning->region;
    const Band *root = region->schedule->root;

    /* A callee's contraction is blocked better where it stands than not at all here. */
    each (Statement, statement,
          has_step(region, "inline") && !has_step(region, "jam") ? region->graph->statements : NULL) {
        const Loop *axes[JAM_AXES];
        if (strides_find_contraction(statement->references, statement->scope->loop, axes) && !is_independent)
            return false;
    }
    if (root->kind != BAND_LOOP || root->marks.sharing || root->tile_size)
        return shared_share(region) >= COVERED_SHARE &&
               (planning->gains || !is_independent || divides_badly(region->graph->nest));

    /* A team around a sequential loop only saves the starting of others. The loops inside have more forms on
     * their own, and those of callees are planned there anyway. */
    return shared_share(region) >= HOISTED_SHARE && !has_step(region, "inline");
}

static bool recurs_through_array(Graph *graph)
{
    each (Dependence, edge, graph_dependences(graph, graph->nest->root))
        if (edge->standing != STANDING_PROVEN || !edge->source || !edge->source->array->rank ||
            polynomial_is_invariant(edge->source->access->offset))
            return false;
    return true;
}

static const Region *reorder(const Region *region, bool is_independent)
{
    g_autoptr(GHashTable) settled = g_hash_table_new(g_str_hash, g_str_equal);
    Planning planning = {region, settled, false};

    if (!region->schedule && !planner_try(&planning.region, "order"))
        return NULL;
    if (!band_leaves(planning.region->schedule->root)->len)
        return NULL;
    if (!is_independent && region->graph->nest->loops->len > 1)
        reschedule(&planning);
    plan_all(&planning);
    return is_worth_keeping(&planning, is_independent) ? planning.region : NULL;
}

const Region *restructure(const Region *region, bool is_independent)
{
    const Region *privatized = region;

    if (graph_may_be_aliased(region->graph, NULL) || region->graph->statements->len > MOST_STATEMENTS ||
        (region->graph->nest->loops->len == 1 && region->graph->statements->len == 1 &&
         !recurs_through_array(region->graph)))
        return NULL;
    each (Array, array, is_independent ? NULL : region->graph->arrays)
        if (array->base->kind == BASE_OBJECT && array->base->variable->storage == STORAGE_AUTOMATIC &&
            !array->base->home && array->is_written && array->base->variable->type->size <= SMALL_SCRATCH)
            planner_try(&privatized, "privatize %s", array->base->variable->name);

    /* An expansion that frees no loop stands in the way of a wavefront. */
    const Region *expanded = expand_temporaries(privatized), *reordered = reorder(expanded, is_independent);
    return reordered || expanded == privatized || is_independent || polyhedra_failed()
               ? reordered
               : reorder(privatized, false);
}
