#include "analysis/graph/extent.h"

#include <limits.h>

#include "ir/walk.h"

/* A sum of strides, each times an affine factor. */
typedef struct {
    const Polynomial *stride;
    isl_set *factors;
} Axis;

/* Stretches in one scope that differ only by invariants. */
typedef struct {
    Scope *scope;
    const Polynomial *varying;
    GPtrArray *members;
} Family;

isl_set *extent_context(Graph *graph)
{
    return polyhedra_occurrence(graph->nest, graph->nest->root->scope);
}

/* The invariant factors of a term that varies; NULL if it has two that vary. */
static const Polynomial *stride_of(Term term)
{
    Term stride = {.coefficient = 1};

    for (int index = 0; index < term.degree; index++)
        if (!term.factor[index]->varies)
            stride.factor[stride.degree++] = term.factor[index];
    return term.degree - stride.degree > 1 ? NULL : polynomial_of_term(stride);
}

static int by_degree(const void *first, const void *second)
{
    return (*(Axis *const *)second)->stride->term[0].degree - (*(Axis *const *)first)->stride->term[0].degree;
}

static GPtrArray *axes_of(const Polynomial *varying)
{
    GPtrArray *axes = arena_list();

    for (int index = 0; index <= varying->count; index++) {
        const Polynomial *stride =
            index < varying->count ? stride_of(varying->term[index]) : polynomial_constant(1);
        bool is_new = true;
        if (!stride)
            return NULL;
        each (Axis, axis, axes)
            is_new &= !polynomial_equal(axis->stride, stride);
        if (is_new)
            g_ptr_array_add(axes, arena_copy(&((Axis){stride, NULL})));
    }
    g_ptr_array_sort(axes, by_degree);
    return axes;
}

static bool add_factors(Nest *nest, Scope *scope, const Polynomial *value, const GPtrArray *axes)
{
    each (Axis, axis, axes) {
        const Polynomial *factor = polynomial_divide(value, axis->stride, &value);
        if (!polynomial_is_affine(factor))
            return false;
        isl_map *map = isl_map_from_pw_aff(polyhedra_value(nest, factor, loop_depth(scope->loop)));
        isl_set *values = isl_set_apply(isl_set_copy(polyhedra_iterations(nest, scope)), map);
        axis->factors = polyhedra_keep(
            isl_set, axis->factors ? isl_set_union(isl_set_copy(axis->factors), values) : values);
    }
    return true;
}

static bool is_bounded(isl_set *values)
{
    return isl_set_dim_is_bounded(values, isl_dim_set, 0) == isl_bool_true;
}

/* Where the family does not run, the bound is one that any other overrides. */
static Node *family_bound(Graph *graph, const Family *family, bool is_upper, isl_set **requirement)
{
    GPtrArray *axes = axes_of(family->varying);
    g_autoptr(isl_set) context = extent_context(graph);
    g_autoptr(isl_set) runs = polyhedra_occurrence(graph->nest, family->scope);
    Node *sum = ir_long(0);

    if (!axes)
        return NULL;
    each (Polynomial, member, family->members)
        if (!add_factors(graph->nest, family->scope, member, axes))
            return NULL;
    if (polyhedra_is_empty(isl_set_copy(runs)))
        return ir_long(is_upper ? -LONG_MAX : LONG_MAX);
    each (Axis, axis, axes) {
        isl_set *factors = isl_set_coalesce(isl_set_copy(axis->factors));
        if (!is_bounded(axis->factors)) {
            isl_set_free(factors);
            return NULL;
        }
        Node *factor =
            polyhedra_number(is_upper ? isl_set_dim_max(factors, 0) : isl_set_dim_min(factors, 0), runs);
        if (factor->kind != NODE_INTEGER || factor->value)
            sum = ir_binary(OP_ADD, sum, ir_binary(OP_MULTIPLY, factor, polynomial_code(axis->stride)));
        isl_set *is_positive = isl_pw_aff_nonneg_set(polyhedra_value(graph->nest, axis->stride, 0));
        *requirement = isl_set_intersect(*requirement, isl_set_params(is_positive));
    }
    Node *condition = polyhedra_condition(isl_set_copy(runs), context);
    return condition ? ir_conditional(condition, sum, ir_long(is_upper ? -LONG_MAX : LONG_MAX)) : sum;
}

static void join_family(GPtrArray *families, Scope *scope, const Polynomial *value, bool is_upper)
{
    const Polynomial *varying = polynomial_varying_part(value);
    long gap = 0;

    while (!scope->test && scope->parent && scope->parent->loop == scope->loop)
        scope = scope->parent;
    each (Family, family, families) {
        if (family->scope != scope || !polynomial_equal(family->varying, varying))
            continue;
        each (Polynomial, member, family->members)
            if (polynomial_gap(value, member, &gap)) {
                if (is_upper ? gap > 0 : gap < 0)
                    family->members->pdata[member_index] = (void *)value;
                return;
            }
        g_ptr_array_add(family->members, (void *)value);
        return;
    }
    Family *family = arena_copy(&((Family){scope, varying, arena_list()}));
    g_ptr_array_add(family->members, (void *)value);
    g_ptr_array_add(families, family);
}

static Node *bound_of(Graph *graph, const GPtrArray *stretches, bool is_upper, isl_set **requirement)
{
    GPtrArray *families = arena_list(), *bounds = arena_list();
    Node *result = NULL;

    each (Stretch, stretch, stretches) {
        const Polynomial *value = polynomial_bound(
            is_upper ? polynomial_add(stretch->first, stretch->count) : stretch->first, is_upper);
        if (!value)
            return NULL;
        join_family(families, stretch->scope, value, is_upper);
    }
    each (Family, family, families) {
        Node *bound = family_bound(graph, family, is_upper, requirement);
        bool is_new = true;
        if (!bound)
            return NULL;
        each (Node, earlier, bounds)
            is_new &= !ir_equal(earlier, bound);
        if (!is_new)
            continue;
        g_ptr_array_add(bounds, bound);
        if (result && result->kind == NODE_INTEGER && bound->kind == NODE_INTEGER)
            result = (bound->value > result->value) == is_upper ? bound : result;
        else
            result = result
                         ? ir_code(&type_long, "heddle_%s(%a, %a)", is_upper ? "max" : "min", result, bound)
                         : bound;
    }
    return result;
}

Extent *extent_of(Graph *graph, const GPtrArray *stretches)
{
    isl_set *requirement = polyhedra_everything();
    Extent extent = {bound_of(graph, stretches, false, &requirement), NULL, NULL};

    if (extent.low)
        extent.high = bound_of(graph, stretches, true, &requirement);
    extent.requirement = polyhedra_keep(isl_set, requirement);
    return extent.high ? arena_copy(&extent) : NULL;
}

static Node *whole_size(const GPtrArray *references)
{
    const Base *base = ((const Reference *)references->pdata[0])->array->base;

    return base->kind == BASE_OBJECT && base->variable->type->size > 0 ? ir_long(base->variable->type->size)
                                                                       : base->bytes;
}

bool extent_is_bounded(const GPtrArray *references)
{
    if (whole_size(references))
        return true;
    each (Reference, reference, references) {
        const Access *access = reference->access;
        const Polynomial *low = polynomial_bound(access->offset, false);
        const Polynomial *high = polynomial_bound(polynomial_add(access->offset, access->size), true);
        const Loop *root = loop_at_depth(access->scope->loop, 1);
        if (!low || !high || !axes_of(polynomial_varying_part(low)) ||
            !axes_of(polynomial_varying_part(high)) ||
            (root && !root->end && !(polynomial_is_invariant(low) && polynomial_is_invariant(high))))
            return false;
    }
    return true;
}

Extent *extent_of_references(Graph *graph, const GPtrArray *references)
{
    GPtrArray *stretches = arena_list();

    if (whole_size(references))
        return arena_copy(
            &((Extent){ir_long(0), whole_size(references), polyhedra_keep(isl_set, polyhedra_everything())}));
    each (Reference, reference, references) {
        const Access *access = reference->access;
        g_ptr_array_add(stretches, arena_copy(&((Stretch){access->scope, access->offset, access->size})));
    }
    return extent_of(graph, stretches);
}

Extent *extent_of_rows(Graph *graph, const Array *array)
{
    GPtrArray *stretches = arena_list();

    each (Access, access, graph->nest->accesses)
        if (access->rows == array->base && access->scope->is_exact) {
            const Polynomial *index = polynomial_divide_exactly(access->offset, type_long.size);
            g_ptr_array_add(stretches,
                            arena_copy(&((Stretch){access->scope, index, polynomial_constant(1)})));
        }
    return extent_of(graph, stretches);
}

isl_set *extent_entries_of(Graph *graph, const Access *load)
{
    const Polynomial *index = polynomial_divide_exactly(load->offset, type_long.size),
                     *one = polynomial_constant(1);
    isl_map *entry = polyhedra_interval(graph->nest, load->scope, index, one);

    if (load->row)
        entry =
            isl_map_flat_range_product(polyhedra_interval(graph->nest, load->scope, load->row, one), entry);
    return isl_set_apply(isl_set_copy(polyhedra_iterations(graph->nest, load->scope)), entry);
}

isl_set *extent_entries_read(Graph *graph, const Base *rows)
{
    isl_set *entries = isl_set_empty(isl_space_set_alloc(polyhedra_context(), 0, rows->table->table ? 2 : 1));

    each (Access, access, graph->nest->accesses)
        if (access->rows == rows && access->scope->is_exact)
            entries = isl_set_coalesce(isl_set_union(entries, extent_entries_of(graph, access)));
    return entries;
}
