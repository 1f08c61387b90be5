/* Tilings: of contractions for the registers, of stencils through time, and of recurrences for a wavefront.
 */
#include <isl/ilp.h>
#include <math.h>

#include "ir/walk.h"
#include "model/bands.h"
#include "model/machine.h"

enum {
    TIME_STEPS = 16,
    INTERLEAVED_ROWS = 8,
    LONGEST_DEPTH = 256,
    CYCLES_PER_TILE = 10000,
    LEAST_WAVEFRONT_ROWS = 32,
    LONGEST_TILE = 1 << 19,
    TILE_ROW_BYTES = 8192
};

static long round_down(long value, long multiple)
{
    return MAX(value / multiple, 1) * multiple;
}

static GPtrArray *list_of(const char *first, const char *second, const char *third)
{
    GPtrArray *names = arena_list();
    const char *const all[] = {first, second, third};

    for (size_t index = 0; index < G_N_ELEMENTS(all) && all[index]; index++)
        g_ptr_array_add(names, (void *)all[index]);
    return names;
}

static const char *tile_of(const Planning *planning, const char *first, int level)
{
    const Band *loop = planning_loop(planning, first);

    while (loop && level-- > 0)
        loop = loop->parent;
    return loop && loop->name ? loop->name : "";
}

/* The loop of the chain that runs along this source loop and no other. */
static const char *loop_along(const Planning *planning, const Chain *chain, const Loop *axis)
{
    const Group *group = chain->leaf->group;

    each (char, name, chain->names) {
        bool is_along = true;
        for (const Loop *source = group->scope->loop; source; source = source->parent)
            is_along &=
                labs(band_coefficient(planning_loop(planning, name), group, source)) == (source == axis);
        if (is_along)
            return name;
    }
    return NULL;
}

typedef struct {
    int rows, vectors, lanes;
    long size[JAM_AXES];
} Blocking;

static Blocking choose_blocking(const Planning *planning, const Chain *chain, const Loop *const *axes,
                                int independent)
{
    const Dialect *dialect = &planning->region->program->unit->dialect;
    const Machine *machine = machine_get();
    Blocking blocking = {.vectors = dialect->vector_registers >= 32 ? 4 : 2,
                         .lanes = vectors_lanes(planning->region, chain->leaf->group->code)};
    long bytes = dialect->vector_bytes / blocking.lanes, operands = 0;

    each (Reference, reference, chain->leaf->group->references)
        operands += !reference->access->rows && reference->array->base->kind != BASE_SCALAR &&
                    strides_follow(reference, axes[JAM_LANES]) && !strides_follow(reference, axes[JAM_ROWS]);
    operands = CLAMP(operands, 1, 2);
    blocking.rows =
        (int)CLAMP((dialect->vector_registers - operands * (blocking.vectors + 1)) / blocking.vectors, 2, 6);

    /* One panel of the right operand stays in the first cache, and all of the left in the second. */
    long width = (long)blocking.vectors * blocking.lanes;
    blocking.size[JAM_DEPTH] =
        round_down(MIN(machine->first_cache / 2 / (operands * width * bytes), LONGEST_DEPTH), 16);
    blocking.size[JAM_ROWS] =
        round_down(MIN(machine->second_cache * 9 / 16 / (operands * blocking.size[JAM_DEPTH] * bytes), 192),
                   blocking.rows);
    blocking.size[JAM_LANES] = round_down(independent == 2 ? 256 : 128, width);

    /* In a factorization, the tiles on the diagonals run as plain loops, so they must be few. */
    long side = width % blocking.rows ? width * blocking.rows / 2 : width;
    for (int axis = 0; axis < JAM_AXES && independent < 2; axis++)
        if (!independent || axis != JAM_LANES)
            blocking.size[axis] = round_down(96, side);
    return blocking;
}

static void try_jam(Planning *planning, const char *tile, const Group *group, const Blocking *blocking)
{
    const Region *jammed = planning->region;
    const Loop *axes[JAM_AXES];
    const char *reason = NULL;

    if (strides_find_contraction(group->references, group->scope->loop, axes) &&
        planner_try(&jammed, "jam %s %s %s %s rows=%d vectors=%d lanes=%d", tile, axes[JAM_ROWS]->name,
                    axes[JAM_LANES]->name, axes[JAM_DEPTH]->name, blocking->rows, blocking->vectors,
                    blocking->lanes) &&
        lower_can_jam(jammed, schedule_find(jammed->schedule, tile), &reason))
        planning->region = jammed;
}

/* A sum over several loops ends a chain at the first of them. The rest can still be tiled inside it. */
static const Chain *with_inner_sums(const Planning *planning, const Chain *chain)
{
    Chain *longer = arena_copy(chain);
    const Band *loop = band_body(planning_loop(planning, chain->names->pdata[chain->names->len - 1]));

    if (chain->is_innermost || chain->independent->len < 2)
        return chain;
    longer->names = arena_list();
    g_ptr_array_extend(longer->names, chain->names, NULL, NULL);
    for (; loop->kind == BAND_LOOP; loop = band_body(loop))
        g_ptr_array_add(longer->names, (void *)loop->name);
    longer->is_innermost = loop == chain->leaf;
    return longer;
}

bool tiling_for_registers(Planning *planning, const Chain *found)
{
    const Chain *chain = with_inner_sums(planning, found);
    const Group *group = chain->leaf->group;
    const Loop *axes[JAM_AXES];
    const char *names[JAM_AXES];
    const Region *before = planning->region;

    if (!chain->is_innermost || !strides_find_contraction(group->references, group->scope->loop, axes))
        return false;
    for (int axis = 0; axis < JAM_AXES; axis++)
        if (!(names[axis] = loop_along(planning, chain, axes[axis])))
            return false;
    int independent =
        chain_is_independent(chain, names[JAM_ROWS]) + chain_is_independent(chain, names[JAM_LANES]);
    int outer = independent == 1 && chain_is_independent(chain, names[JAM_LANES]) ? JAM_LANES : JAM_ROWS,
        inner = JAM_ROWS + JAM_LANES - outer;
    Blocking blocking = choose_blocking(planning, chain, axes, independent);

    GPtrArray *order = arena_list(), *tiled = list_of(names[outer], names[inner], names[JAM_DEPTH]);
    const char *batch = NULL;
    each (char, name, chain->names)
        if (!g_ptr_array_find(tiled, name, NULL)) {
            batch = !order->len && chain_is_independent(chain, name) ? name : batch;
            g_ptr_array_add(order, name);
        }
    g_ptr_array_extend(order, tiled, NULL, NULL);
    bool is_done =
        planning_order(planning, order) &&
        planner_try(&planning->region, "tile %s %s %s size=%ld,%ld,%ld", names[outer], names[inner],
                    names[JAM_DEPTH], blocking.size[outer], blocking.size[inner], blocking.size[JAM_DEPTH]);
    const char *first = is_done ? tile_of(planning, names[outer], 3) : NULL,
               *second = is_done ? tile_of(planning, names[outer], 2) : NULL;
    is_done =
        is_done && planning_order(planning, list_of(names[JAM_ROWS], names[JAM_DEPTH], names[JAM_LANES]));
    if (!is_done) {
        planning->region = before;
        return false;
    }

    each (Band, leaf, band_leaves(planning_loop(planning, names[JAM_ROWS])))
        try_jam(planning, names[JAM_ROWS], leaf->group, &blocking);
    planner_try(&planning->region, "require %s %s %s trips=%d", axes[JAM_ROWS]->name, axes[JAM_LANES]->name,
                axes[JAM_DEPTH]->name, 6);
    const char *top = order->len > tiled->len ? order->pdata[0] : first;
    if (top != first && !batch && independent == 2) {
        g_ptr_array_set_size(order, (int)(order->len - tiled->len));
        g_ptr_array_insert(order, 0, (void *)second);
        g_ptr_array_insert(order, 0, (void *)first);
        top = planning_order(planning, order) ? first : top;
    }
    if (!chain->is_shared && !(batch && planner_try(&planning->region, "parallel %s", batch)))
        planner_try(&planning->region, "%s %s %s%s", independent ? "parallel" : "wavefront", first,
                    independent == 1 ? "" : second,
                    independent == 2 ? " schedule=dynamic"
                    : independent    ? "schedule=dynamic"
                                     : "");
    planning_finish_points(planning, names[JAM_ROWS]);
    planning_settle(planning, top);
    return planning->gains = true;
}

static long bytes_per_point(const Band *top)
{
    g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
    GPtrArray *leaves = band_leaves(top);
    long bytes = 0, size = 0;

    each (Band, leaf, leaves)
        each (Reference, reference, leaf->group->references)
            if (!polynomial_is_invariant(reference->access->offset) && !reference->access->rows &&
                polynomial_is_constant(reference->access->size, &size) &&
                g_hash_table_add(arrays, reference->array))
                bytes += size;
    return MAX(bytes, 1);
}

/* A loop that no address of the statement follows: it sweeps the same data again and again. */
static bool is_time(const Planning *planning, const Chain *chain, const char *name)
{
    const Group *group = chain->leaf->group;
    const Band *loop = planning_loop(planning, name);

    for (const Loop *source = group->scope->loop; source; source = source->parent)
        each (Reference, reference, group->references)
            if (band_coefficient(loop, group, source) && !reference->array->base->home &&
                strides_follow(reference, source))
                return false;
    return !chain_is_independent(chain, name);
}

/* Runs the rows of a tile along its antidiagonals, so that their chains of dependences overlap. */
static bool interleave(Planning *planning, const char *rows, const char *columns)
{
    return planner_try(&planning->region, "skew %s %s", columns, rows) &&
           planning_order(planning, list_of(columns, rows, NULL));
}

static bool is_recurrence(const Planning *planning, const Chain *chain, const char *name)
{
    const Band *loop = planning_loop(planning, name);
    GPtrArray *own = arena_list();

    each (Link, link, loop->links)
        if (link->from == link->to && link->from->group == chain->leaf->group)
            g_ptr_array_add(own, link);
    return band_goes_forward(loop, own) && !ir_find_kind(chain->leaf->group->code, NODE_FOR);
}

/* The chain's loops in the order of the innermost source loops that they follow. */
static GPtrArray *in_source_order(const Planning *planning, const Chain *chain)
{
    GPtrArray *names = arena_list();

    for (const Loop *source = chain->leaf->group->scope->loop; source; source = source->parent)
        each (char, name, chain->names)
            if (band_coefficient(planning_loop(planning, name), chain->leaf->group, source) &&
                !g_ptr_array_find(names, name, NULL))
                g_ptr_array_insert(names, 0, name);
    return names->len == chain->names->len ? names : chain->names;
}

bool tiling_for_time(Planning *planning, const Chain *found)
{
    Chain *chain = arena_copy(found);
    int space = (int)chain->names->len - 1;

    chain->names = in_source_order(planning, found);

    if (chain->is_shared || !chain->is_innermost || space < 1 || space > 3 || chain->independent->len ||
        !is_time(planning, chain, chain->names->pdata[0]) || !planning_order(planning, chain->names))
        return false;
    const char *time = chain->names->pdata[0], *last = chain->names->pdata[space];
    long points = machine_get()->second_cache / 2 / bytes_per_point(planning_loop(planning, time));
    bool is_chained = space > 1 && is_recurrence(planning, chain, last);
    long columns =
        space == 1 ? machine_get()->first_cache / 2 / bytes_per_point(planning_loop(planning, time))
        : space == 2 && !is_chained
            ? TILE_ROW_BYTES /
                  MAX(strides_in_schedule(planning->region, chain->leaf, planning_loop(planning, last))
                          .element_size,
                      4)
        : space == 2 ? 512
                     : 256;
    long rows =
        is_chained
            ? INTERLEAVED_ROWS
            : round_down(space == 2 ? points / columns : (long)sqrt((double)points / (double)columns), 4);

    g_autoptr(GString) step = g_string_new("tile");
    each (char, name, chain->names)
        g_string_append_printf(step, " %s", name);
    g_string_append_printf(step, " size=%d",
                           space == 3   ? TIME_STEPS / 4
                           : space == 1 ? 4 * TIME_STEPS
                                        : TIME_STEPS);
    for (int index = 1; index <= space; index++)
        g_string_append_printf(step, ",%ld", index == space ? round_down(columns, 64) : rows);
    if (!planner_try(&planning->region, "%s", step->str))
        return false;

    const char *first = tile_of(planning, time, space + 1);
    planner_try(&planning->region, "wavefront %s %s", first, tile_of(planning, time, space));
    if (is_chained)
        interleave(planning, chain->names->pdata[space - 1], last);
    planner_try(&planning->region, "require %s trips=%ld", chain->leaf->group->scope->loop->name,
                space == 1 ? 16 * columns : 16L);
    planning_finish_points(planning, time);
    planning_settle(planning, first);
    return planning->gains = true;
}

bool tiling_for_wavefront(Planning *planning, const Chain *chain)
{
    if (chain->is_shared || chain->names->len < 2 ||
        (strides_trips(planning->region->graph->nest->root) < LEAST_WAVEFRONT_ROWS &&
         !planning->region->is_forced))
        return false;
    const char *rows = chain->names->pdata[0], *columns = chain->names->pdata[1];
    bool is_light =
        chain->is_innermost && chain->names->len == 2 && !ir_find_kind(chain->leaf->group->code, NODE_FOR);
    bool is_chained = is_light && is_recurrence(planning, chain, columns) &&
                      band_leaves(planning_loop(planning, rows))->len == 1;

    /* Heavy iterations of a fixed size make small tiles, so that even a small grid keeps threads busy. */
    bool is_fixed = true;
    double cycles =
        lower_guess_cycles(chain->leaf->group->scope->loop, planning->region->graph->nest, &(bool){true}) /
        NEST_LARGE_TRIPS;
    each (Loop, loop, planning->region->graph->nest->loops)
        is_fixed &= loop->depth <= 2 || strides_trips(loop) < STRIDES_SHORT_TRIPS;
    int height = is_fixed && !is_light ? CLAMP(64 / machine_get()->cores, 4, 32) : 32;
    int width = is_light ? 512 : is_fixed ? (int)CLAMP(CYCLES_PER_TILE / MAX(cycles, 1) / height, 2, 32) : 32;

    if (!planner_try(&planning->region, "tile %s %s size=%d,%d", rows, columns,
                     is_chained ? INTERLEAVED_ROWS : height, width))
        return false;
    const char *first = tile_of(planning, rows, 2), *second = tile_of(planning, rows, 1);
    planner_try(&planning->region, "wavefront %s %s", first, second);
    if (is_chained)
        planning->gains |= interleave(planning, rows, columns);
    planning->gains |= !is_fixed;
    planner_try(&planning->region, "require %s trips=%d", planning->region->graph->nest->root->name,
                LEAST_WAVEFRONT_ROWS);
    planning_finish_points(planning, second);
    planning_settle(planning, first);
    return true;
}

/* The fewest iterations that any dependence in the loop spans; 0 if that is not a constant. */
static long shortest_distance(const Band *loop)
{
    isl_set *distances = isl_set_empty(isl_space_set_alloc(polyhedra_context(), 0, 1));

    each (Link, link, loop->links) {
        isl_map *pairs = isl_map_apply_domain(isl_map_copy(link->pairs),
                                              isl_map_from_pw_aff(band_position(loop, link->from)));
        distances = isl_set_union(distances, isl_map_deltas(isl_map_apply_range(
                                                 pairs, isl_map_from_pw_aff(band_position(loop, link->to)))));
    }
    g_autoptr(isl_val) least = isl_set_dim_min_val(
        isl_set_lower_bound_si(isl_set_project_out_all_params(distances), isl_dim_set, 0, 1), 0);
    return isl_val_is_int(least) == isl_bool_true ? isl_val_get_num_si(least) : 0;
}

/* DOACROSS, synchronized once a tile: as many iterations as the shortest dependence spans are independent. */
bool tiling_for_distance(Planning *planning, const Chain *chain)
{
    const char *name = chain->names->pdata[0];
    long distance = chain->is_shared || planning_loop(planning, name)->parent
                        ? 0
                        : MIN(shortest_distance(planning_loop(planning, name)), LONGEST_TILE);
    const Nest *nest = planning->region->graph->nest;
    bool is_constant = true;
    double cycles = lower_guess_cycles(nest->root, nest, &is_constant) / nest->root->visits;
    const Region *tiled = planning->region;

    if (distance < 2 ||
        ((is_constant || nest->loops->len == 1) && cycles * (double)distance < CYCLES_PER_TILE &&
         !tiled->is_forced) ||
        !planner_try(&tiled, "tile %s size=%ld", name, distance) || !planner_try(&tiled, "parallel %s", name))
        return false;
    planning->region = tiled;
    planning_mark_simd(planning, name);
    planning_settle(planning, tile_of(planning, name, 1));
    return true;
}
