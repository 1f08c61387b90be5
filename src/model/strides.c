#include "model/strides.h"

#include <limits.h>

long strides_trips(const Loop *loop)
{
    long trips = 0;

    return polynomial_gap(loop->end, loop->first, &trips) ? trips : LONG_MAX;
}

bool strides_is_data(const Reference *reference)
{
    const Access *access = reference->access;

    return access->base->kind != BASE_SCALAR && access->base->kind != BASE_WORLD && !access->invariant &&
           !access->rows;
}

static const Polynomial *movement(const Polynomial *value, const Loop *innermost, const long *direction,
                                  int depth)
{
    const Polynomial *sum = polynomial_constant(0);

    for (const Loop *loop = innermost; loop && value; loop = loop->parent)
        if (loop->depth <= depth && direction[loop->depth - 1])
            sum = polynomial_add(sum, polynomial_scale(polynomial_coefficient(value, loop->counter),
                                                       direction[loop->depth - 1]));
    return sum;
}

static void count(Strides *strides, const Access *access, const long *direction, int depth)
{
    const Polynomial *bytes = movement(access->offset, access->scope->loop, direction, depth);
    const Polynomial *rows = movement(access->row, access->scope->loop, direction, depth);
    long step = 0, size = 0;

    const Polynomial *planes = movement(access->plane, access->scope->loop, direction, depth);

    if (!polynomial_is_known(access->offset) || access->base->kind == BASE_UNKNOWN || !bytes || !rows ||
        !planes) {
        strides->irregular++;
    } else if (rows->count || planes->count || !polynomial_is_constant(bytes, &step) ||
               !polynomial_is_constant(access->size, &size) || (step && labs(step) != size)) {
        strides->strided++;
    } else if (step) {
        strides->unit++;
        strides->element_size = MAX(strides->element_size, size);
    } else {
        strides->fixed++;
    }
}

Strides strides_in_source(const GPtrArray *references, const Loop *loop)
{
    g_autofree long *direction = g_new0(long, loop->depth);
    Strides strides = {0};

    direction[loop->depth - 1] = 1;
    each (Reference, reference, references)
        if (strides_is_data(reference) && loop_contains(loop, reference->access->scope->loop))
            count(&strides, reference->access, direction, loop->depth);
    return strides;
}

/* The change in the source's counters that takes one step in `loop` and none in the leaf's other loops. */
static bool find_direction(const Band *leaf, const Band *loop, long *direction, int depth)
{
    g_autoptr(isl_set) steps = isl_set_universe(isl_space_set_alloc(polyhedra_context(), 0, (unsigned)depth));

    for (const Band *outer = leaf->parent; outer; outer = outer->parent) {
        if (outer->kind != BAND_LOOP || outer->tile_size)
            continue;
        isl_aff *change = isl_aff_val_on_domain_space(
            isl_set_get_space(steps), isl_val_int_from_si(polyhedra_context(), -(outer == loop)));
        for (const Loop *source = leaf->group->scope->loop; source; source = source->parent)
            change = isl_aff_set_coefficient_si(change, isl_dim_in, source->depth - 1,
                                                (int)band_coefficient(outer, leaf->group, source));
        steps = isl_set_intersect(g_steal_pointer(&steps),
                                  isl_set_from_basic_set(isl_aff_zero_basic_set(change)));
    }
    if (polyhedra_is_empty(isl_set_copy(steps)))
        return false;
    isl_point *point = isl_set_sample_point(isl_set_copy(steps));
    for (int index = 0; index < depth; index++) {
        g_autoptr(isl_val) value = isl_point_get_coordinate_val(point, isl_dim_set, index);
        direction[index] = isl_val_get_num_si(value);
    }
    isl_point_free(point);
    return true;
}

Strides strides_in_schedule(const Region *region, const Band *leaf, const Band *loop)
{
    int depth = loop_depth(leaf->group->scope->loop);
    g_autofree long *direction = g_new0(long, depth);
    Strides strides = {0};

    if (!find_direction(leaf, loop, direction, depth))
        return (Strides){.irregular = 1};
    each (Reference, reference, leaf->group->references) {
        const Base *base = reference->array->base;
        const Expansion *expansion = schedule_expansion(region->expansions, base->variable);
        bool is_scalar = base->kind == BASE_SCALAR, changes_copy = false;
        for (int index = 0; expansion && index < expansion->home->depth - is_scalar; index++)
            changes_copy |= direction[index] != 0;
        if (expansion && expansion->destination)
            continue;
        if (changes_copy)
            strides.strided++;
        else if (expansion && is_scalar)
            *(direction[expansion->home->depth - 1] ? &strides.unit : &strides.fixed) += 1;
        else if (strides_is_data(reference))
            count(&strides, reference->access, direction, depth);
    }
    return strides;
}

int strides_cost(Strides strides)
{
    return 8 * (strides.strided + strides.irregular) - (strides.unit > 0);
}

bool strides_suit_simd(Strides strides)
{
    return strides.unit && !strides.strided && !strides.irregular;
}

bool strides_follow(const Reference *reference, const Loop *loop)
{
    const Access *access = reference->access;

    return polynomial_mentions(access->offset, loop->counter) ||
           polynomial_mentions(access->row, loop->counter) ||
           polynomial_mentions(access->plane, loop->counter) ||
           (access->base->home && loop_contains(loop, access->base->home));
}

/* The one thing that the statement keeps from one iteration of its innermost loop to another, or to the end.
 */
static const Reference *find_cell(const GPtrArray *references, const Loop *innermost)
{
    const Reference *cell = NULL;

    each (Reference, reference, references) {
        const Base *base = reference->array->base;
        if (reference->access->scope->loop != innermost)
            return NULL;
        if (!reference->access->is_write || (base->kind == BASE_SCALAR && base->home == innermost))
            continue;
        /* A scalar that is kept in an element has both references; the element's tells more. */
        if (cell && cell->slice != reference->slice && cell->array->base->kind != BASE_SCALAR)
            return NULL;
        cell = reference;
    }
    return cell;
}

static bool fits_axes(const GPtrArray *references, const Reference *cell, const Loop *const *axes)
{
    bool has_left = false, has_right = false;

    each (Reference, reference, references) {
        bool by_row = strides_follow(reference, axes[JAM_ROWS]),
             by_lane = strides_follow(reference, axes[JAM_LANES]);
        if (!strides_is_data(reference) ||
            (reference->slice == cell->slice &&
             polynomial_equal(reference->access->offset, cell->access->offset) && by_row && by_lane))
            continue;
        if ((by_row && by_lane) || !polynomial_is_known(reference->access->offset))
            return false;
        has_left |= by_row;
        has_right |= by_lane && strides_follow(reference, axes[JAM_DEPTH]);
    }
    for (int axis = 0; axis < JAM_AXES; axis++)
        if (strides_trips(axes[axis]) < STRIDES_SHORT_TRIPS)
            return false;
    return has_left && has_right;
}

bool strides_find_contraction(const GPtrArray *references, Loop *innermost, const Loop **axes)
{
    const Reference *cell = find_cell(references, innermost);
    g_autoptr(GPtrArray) alone = g_ptr_array_new();

    if (!cell)
        return false;
    g_ptr_array_add(alone, (void *)cell);
    axes[JAM_DEPTH] = axes[JAM_LANES] = NULL;
    for (const Loop *loop = innermost; loop; loop = loop->parent) {
        if (!strides_follow(cell, loop))
            axes[JAM_DEPTH] = axes[JAM_DEPTH] ? axes[JAM_DEPTH] : loop;
        else if (!axes[JAM_LANES] ||
                 (strides_in_source(alone, loop).unit && !strides_in_source(alone, axes[JAM_LANES]).unit))
            axes[JAM_LANES] = loop;
    }
    for (const Loop *loop = innermost; loop && axes[JAM_DEPTH] && axes[JAM_LANES]; loop = loop->parent) {
        axes[JAM_ROWS] = loop;
        if (loop != axes[JAM_LANES] && strides_follow(cell, loop) && fits_axes(references, cell, axes))
            return true;
    }
    return false;
}
