#include "model/sweeps.h"

#include <limits.h>
#include <math.h>

#include "ir/walk.h"
#include "model/strides.h"

static const double LEAST_CYCLES = 0.3;

typedef struct {
    const Region *region;
    double unknown_trips;
    GPtrArray *sweeps;
} Finder;

static double trips_of(const Finder *finder, const Loop *loop)
{
    return strides_trips(loop) == LONG_MAX ? finder->unknown_trips : (double)MAX(strides_trips(loop), 1);
}

/* Neighbouring elements of one array share their cache lines, so one reference stands for them all. */
static bool moves_alike(const Reference *one, const Reference *other)
{
    for (const Loop *loop = one->access->scope->loop; loop; loop = loop->parent)
        if (sweep_stride(one, loop) != sweep_stride(other, loop))
            return false;
    return one->array == other->array;
}

static void add_reference(Sweep *sweep, Reference *reference)
{
    const Access *access = reference->access;
    const Type *type = access->site->type       ? access->site->type
                       : access->base->variable ? access->base->variable->type
                                                : NULL;

    sweep->writes_floats |= access->is_write && type && type->kind == TYPE_FLOAT;
    sweep->is_opaque |= !access->code && access->base->kind != BASE_SCALAR;
    if (!strides_is_data(reference))
        return;
    each (Reference, known, sweep->references)
        if (moves_alike(known, reference)) {
            sweep->references->pdata[known_index] = access->is_write ? reference : known;
            return;
        }
    g_ptr_array_add(sweep->references, reference);
}

static bool is_opaque(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL || node->kind == NODE_SWITCH || ir_is_loop(node);
}

static Sweep *add_sweep(const Finder *finder, Sweep model)
{
    model.references = arena_list();
    g_ptr_array_add(finder->sweeps, arena_copy(&model));
    return finder->sweeps->pdata[finder->sweeps->len - 1];
}

/* Adds what `code` does directly in `loop`. */
static void add_code(Sweep *sweep, const Node *code, const GPtrArray *references, const Loop *loop)
{
    sweep->is_opaque |= ir_find(code, is_opaque, NULL) != NULL;
    each (Reference, reference, references)
        if (reference->access->scope->loop == loop)
            add_reference(sweep, reference);
}

/* A loop that keeps its source order, and all inside it. */
static void add_source_loop(const Finder *finder, Sweep sweep, const GPtrArray *references, Loop *loop)
{
    Graph *graph = finder->region->graph;
    double trips = trips_of(finder, loop);
    Level level = {loop,
                   loop,
                   trips,
                   trips,
                   region_marks(finder->region, loop),
                   loop->is_in_callee || graph_dependences(graph, loop)->len,
                   false};
    const GPtrArray *outer = sweep.levels;

    sweep.levels = arena_list();
    g_ptr_array_extend(sweep.levels, (GPtrArray *)outer, NULL, NULL);
    g_ptr_array_add(sweep.levels, arena_copy(&level));
    sweep.cycles = loop->cycles;
    add_code(add_sweep(finder, sweep), loop->code->child[LOOP_BODY], references, loop);
    each (Loop, inner, graph->nest->loops)
        if (inner->parent == loop)
            add_source_loop(finder, sweep, references, inner);
}

static bool involves(const Band *loop, const Group *group, const Loop *source)
{
    return isl_aff_involves_dims(loop->position[group->index], isl_dim_in, (unsigned)source->depth - 1, 1) ==
           isl_bool_true;
}

/* The innermost source loop that the band follows, and that no level of its kind has taken. A skewed loop
 * so keeps its own. Tiles of tiles take one twice. */
static const Loop *axis_of(const Band *loop, const Group *group, const GPtrArray *levels)
{
    const Loop *taken = NULL;

    for (const Loop *source = group->scope->loop; source; source = source->parent) {
        bool is_taken = false;
        if (!involves(loop, group, source))
            continue;
        each (Level, level, levels)
            is_taken |= level->axis == source && (!level->is_tile || loop->tile_size);
        if (!is_taken)
            return source;
        taken = taken ? taken : source;
    }
    return loop->tile_size ? taken : NULL;
}

static GPtrArray *levels_around(const Finder *finder, const Band *loop, const Group *group)
{
    if (!loop)
        return arena_list();
    GPtrArray *levels = levels_around(finder, loop->parent, group);
    if (loop->kind != BAND_LOOP)
        return levels;

    Level level = {loop, axis_of(loop, group, levels), 1, 1, loop->marks, loop->carries, loop->tile_size > 0};
    level.span = level.axis ? trips_of(finder, level.axis) : 1;
    each (Level, outer, levels)
        if (outer->axis == level.axis)
            level.span = outer->span / outer->trips;
    level.trips = level.is_tile ? MAX(level.span / (double)loop->tile_size, 1) : level.span;
    g_ptr_array_add(levels, arena_copy(&level));
    return levels;
}

static double volume_of(const Finder *finder, const Band *leaf)
{
    Sweep sweep = {.levels = levels_around(finder, leaf->parent, leaf->group)};

    return sweep_entries(&sweep, sweep.levels->len);
}

/* The leaves into which `split` cut a statement do its work between them. */
static double share_of(const Finder *finder, const Band *leaf, const GPtrArray *leaves)
{
    double whole = 1, parts = 0;

    for (const Loop *source = leaf->group->scope->loop; source; source = source->parent)
        whole *= trips_of(finder, source);
    each (Band, other, leaves)
        parts += other->group == leaf->group ? volume_of(finder, other) : 0;
    return whole / parts;
}

/* The known loops inside a group, which the schedule does not see: the outermost of them. */
static GPtrArray *loops_in(const Group *group)
{
    GPtrArray *loops = arena_list();
    int depth = loop_depth(group->scope->loop) + 1;

    each (Reference, reference, group->references) {
        Loop *inner = loop_at_depth(reference->access->scope->loop, depth);
        if (loop_depth(inner) == depth && !g_ptr_array_find(loops, inner, NULL))
            g_ptr_array_add(loops, inner);
    }
    return loops;
}

/* The graph's weight of the group without those loops. */
static double weight_of(const Finder *finder, const Group *group)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    double weight = 0;

    each (Reference, reference, group->references)
        if (g_hash_table_add(seen, reference->statement))
            weight += reference->statement->weight;
    double least = LEAST_CYCLES * group->scope->loop->visits;
    each (Loop, outer, loops_in(group))
        each (Loop, loop, finder->region->graph->nest->loops)
            weight -= loop_contains(outer, loop) ? loop->cycles * loop->visits : 0;
    return MAX(weight, least);
}

/* The groups of a loop divide its cycles by their weights. */
static double cycles_of(const Finder *finder, const Group *group)
{
    double whole = 0;

    g_assert(group->scope->loop); /* every group lies in the root loop */
    each (Group, other, finder->region->schedule->groups)
        whole += other->scope->loop == group->scope->loop ? weight_of(finder, other) : 0;
    return group->scope->loop->cycles * weight_of(finder, group) / whole;
}

static void add_leaves(const Finder *finder, const GPtrArray *leaves)
{
    Sweep **sweeps = arena_allocate(leaves->len * sizeof(Sweep *));

    each (Band, leaf, leaves) {
        const Group *group = leaf->group;
        Sweep model = {levels_around(finder, leaf->parent, group), .share = share_of(finder, leaf, leaves)};
        /* Statements that are still together in their loop are one sweep, as they are in the source. */
        for (guint earlier = 0; earlier < leaf_index; earlier++) {
            const Band *other = leaves->pdata[earlier];
            if (other->parent == leaf->parent && other->group->scope->loop == group->scope->loop)
                sweeps[leaf_index] = sweeps[earlier];
        }
        if (!sweeps[leaf_index])
            sweeps[leaf_index] = add_sweep(finder, model);
        sweeps[leaf_index]->cycles += cycles_of(finder, group);
        add_code(sweeps[leaf_index], group->code, group->references, group->scope->loop);
        each (Loop, inner, loops_in(group))
            add_source_loop(finder, model, group->references, inner);
    }
}

GPtrArray *sweeps_find(const Region *region, double unknown_trips)
{
    Finder finder = {region, unknown_trips, arena_list()};
    GPtrArray *references = arena_list();

    if (region->schedule && band_leaves(region->schedule->root)->len) {
        add_leaves(&finder, band_leaves(region->schedule->root));
        return finder.sweeps;
    }
    each (Array, array, region->graph->arrays)
        g_ptr_array_extend(references, array->references, NULL, NULL);
    add_source_loop(&finder, (Sweep){arena_list(), .share = 1}, references, region->graph->nest->root);
    return finder.sweeps;
}

double sweep_entries(const Sweep *sweep, guint place)
{
    double entries = 1;

    each (Level, level, sweep->levels)
        entries *= level_index < place ? level->trips : 1;
    return entries;
}

double sweep_stride(const Reference *reference, const Loop *axis)
{
    const Access *access = reference->access;
    long bytes = 0;

    if (!axis)
        return 0;
    if (!polynomial_is_known(access->offset))
        return access->base->home ? 0 : INFINITY;
    if (polynomial_mentions(access->row, axis->counter) ||
        polynomial_mentions(access->plane, axis->counter) ||
        !polynomial_is_constant(polynomial_coefficient(access->offset, axis->counter), &bytes))
        return INFINITY;
    /* A counter under a division has no coefficient, and moves by an element at most. */
    return bytes ? fabs((double)bytes)
                 : polynomial_mentions(access->offset, axis->counter) * (double)sizeof(int);
}

double sweep_lines(const Sweep *sweep, const Reference *reference, guint place)
{
    double elements = 1, density = 1;

    each (Level, level, sweep->levels) {
        double stride = level_index >= place ? sweep_stride(reference, level->axis) : 0;
        bool is_outermost = true;
        for (guint outer = place; outer < level_index; outer++)
            is_outermost &= ((Level *)sweep->levels->pdata[outer])->axis != level->axis;
        if (stride == 0 || !is_outermost)
            continue;
        elements *= level->span;
        density = MIN(density, MAX(stride / SWEEP_LINE_BYTES, 1 / level->span));
    }
    return elements * density;
}
