/* Recovers subscripts from addresses: `a[i * n + j]`, `a[i][j]` and `a[i].field` all get two.
 *
 * An address splits as quotient * stride + remainder. Two addresses are then equal only if both parts
 * are, provided that all remainders lie in one window as wide as the stride. */
#include <isl/local_space.h>
#include <stdlib.h>

#include "analysis/graph/builder.h"

enum { MOST_RANK = 7, SMALLEST_ROW = 16 };

typedef struct {
    Reference *reference;
    const Polynomial *rest; /* what is still to be split; NULL for an address that may be anywhere */
    const Polynomial *quotient, *remainder;
} Split;

static bool is_linear(const Polynomial *address)
{
    for (int index = 0; address && index < address->count; index++) {
        const Symbol *symbol = term_varying_factor(&address->term[index]);
        if (symbol && !polynomial_is_invariant(polynomial_coefficient(address, symbol)))
            return false;
    }
    return address;
}

static void add_candidate(GPtrArray *candidates, const Polynomial *stride)
{
    long constant = 0;

    if (stride->term[0].coefficient < 0)
        stride = polynomial_scale(stride, -1);
    if (polynomial_is_constant(stride, &constant) && constant == 1)
        return;
    each (Polynomial, known, candidates)
        if (polynomial_equal(known, stride))
            return;
    g_ptr_array_add(candidates, (void *)stride);
}

static int by_size(const void *first_entry, const void *second_entry)
{
    const Polynomial *first = *(const Polynomial *const *)first_entry,
                     *second = *(const Polynomial *const *)second_entry;

    if (first->term[0].degree != second->term[0].degree)
        return first->term[0].degree - second->term[0].degree;
    if (first->term[0].coefficient != second->term[0].coefficient)
        return first->term[0].coefficient < second->term[0].coefficient ? -1 : 1;
    return first->count - second->count;
}

static GPtrArray *candidate_strides(const GPtrArray *splits)
{
    GPtrArray *candidates = arena_list();

    each (Split, split, splits)
        for (int index = 0; split->rest && index < split->rest->count; index++) {
            const Symbol *symbol = term_varying_factor(&split->rest->term[index]);
            if (!symbol)
                continue;
            const Polynomial *stride = polynomial_coefficient(split->rest, symbol);
            add_candidate(candidates, stride);
            add_candidate(candidates, polynomial_divide_exactly(stride, polynomial_content(stride, 0)));
        }
    g_ptr_array_sort(candidates, by_size);
    return candidates;
}

/* No counter shows the rows of a[0][i] and a[1][i], but the declaration does. `bytes` are those of one step
 * of what is still to be split. Only a stride that would tell some references apart is worth its test. */
static GPtrArray *declared_strides(const GPtrArray *splits, long bytes)
{
    GPtrArray *candidates = arena_list();
    long low = G_MAXLONG, high = G_MINLONG;

    each (Split, split, splits)
        if (split->rest) {
            low = MIN(low, polynomial_constant_term(split->rest));
            high = MAX(high, polynomial_constant_term(split->rest));
        }
    each (Split, split, bytes && low < high ? splits : NULL)
        for (const Node *node = split->reference->access->site;
             split->rest && !polynomial_is_invariant(split->rest) && node && node->count;
             node = node->child[0]) {
            long size = node->type && node->type->kind == TYPE_ARRAY && !type_has_variable_size(node->type)
                            ? node->type->size
                            : 0;

            if (size % bytes == 0 && size / bytes >= SMALLEST_ROW &&
                (double)high - (double)low >= (double)size / (double)bytes / 2)
                add_candidate(candidates, polynomial_constant(size / bytes));
        }
    g_ptr_array_sort(candidates, by_size);
    return candidates;
}

/* The value where every counter is at its first, if that is a constant; else the constant term. */
static long first_value(const Polynomial *value, const Loop *loop)
{
    const Polynomial *first = polynomial_bound(value, false);
    long constant = 0;

    for (; loop; loop = loop->parent)
        first = polynomial_substitute(first, loop->counter, loop->first);
    return polynomial_is_constant(first, &constant) ? constant : polynomial_constant_term(value);
}

/* How many strides to move from the remainder to the quotient, so that it lies from zero up. */
static long excess(Graph *graph, const Split *split, const Polynomial *stride)
{
    Scope *scope = split->reference->access->scope;
    long size = 0, first = first_value(split->remainder, scope->loop);

    if (polynomial_is_constant(stride, &size)) {
        if (!polynomial_is_constant(split->remainder, NULL) && size >= SMALLEST_ROW &&
            split->remainder->count > 1 && polynomial_constant_term(split->remainder) == first)
            first += size / 8; /* a neighbour's column, as in a[i][j - 1], is not the row above */
        return first / size - (first % size < 0);
    }
    if (first >= 0 || !polynomial_is_affine(split->remainder))
        return 0;
    isl_set *above =
        isl_pw_aff_nonneg_set(polyhedra_value(graph->nest, split->remainder, loop_depth(scope->loop)));
    return -polyhedra_is_empty(
        isl_set_intersect(above, isl_set_copy(polyhedra_iterations(graph->nest, scope))));
}

/* A diagonal such as a[i][i] has one coefficient, which holds both a row and a column. */
static void divide_coefficients(Split *split, long size)
{
    const Polynomial *remainder = split->remainder;

    for (int index = 0; remainder && index < remainder->count; index++) {
        Term term = remainder->term[index];
        long half = size >= SMALLEST_ROW ? size / 2 : 0;
        term.coefficient =
            term.degree ? (term.coefficient + (term.coefficient < 0 ? -half : half)) / size : 0;
        split->quotient = polynomial_add(split->quotient, polynomial_of_term(term));
        split->remainder =
            polynomial_subtract(split->remainder, polynomial_scale(polynomial_of_term(term), size));
    }
}

/* Such as a memcpy of the whole array. */
static bool spans_rows(const Polynomial *width, const Polynomial *stride)
{
    const Polynomial *rest = NULL, *rows = polynomial_divide(width, stride, &rest);
    long count = 0;

    return !rows || !polynomial_is_constant(rows, &count) ||
           (count > 1 && !polynomial_is_constant(stride, NULL));
}

static bool divide(Graph *graph, Split *split, const Polynomial *stride, const Polynomial *width)
{
    long size = 0;

    split->quotient = polynomial_divide(split->rest, stride, &split->remainder);
    if (polynomial_is_constant(stride, &size))
        divide_coefficients(split, size);
    if (!polynomial_is_affine(polynomial_bound(split->remainder, false)) ||
        !polynomial_is_affine(polynomial_bound(polynomial_add(split->remainder, width), true)))
        return false;
    long moved = excess(graph, split, stride);
    split->quotient = polynomial_shift(split->quotient, moved);
    split->remainder = polynomial_subtract(split->remainder, polynomial_scale(stride, moved));
    return split->quotient && split->remainder;
}

static const Polynomial *width_of(const Split *split)
{
    return split->reference->array->rank ? polynomial_constant(1) : split->reference->width;
}

static bool repeats(const GPtrArray *splits, guint index)
{
    const Split *split = splits->pdata[index];

    for (guint at = 0; at < index; at++) {
        const Split *earlier = splits->pdata[at];
        if (earlier->quotient && earlier->reference->access->scope == split->reference->access->scope &&
            polynomial_equal(earlier->remainder, split->remainder) &&
            (split->reference->array->rank ||
             polynomial_equal(earlier->reference->width, split->reference->width)))
            return true;
    }
    return false;
}

static bool plainly_fits(const Split *split, const Polynomial *stride)
{
    long size = 0, low = 0, high = 0;

    return polynomial_is_constant(stride, &size) &&
           polynomial_is_constant(polynomial_bound(split->remainder, false), &low) && low >= 0 &&
           polynomial_is_constant(polynomial_bound(polynomial_add(split->remainder, width_of(split)), true),
                                  &high) &&
           high <= size;
}

static isl_set *remainders_of(Graph *graph, const Split *split)
{
    Scope *scope = split->reference->access->scope;

    return isl_set_apply(isl_set_copy(polyhedra_iterations(graph->nest, scope)),
                         polyhedra_interval(graph->nest, scope, split->remainder, width_of(split)));
}

static bool require_below(Graph *graph, isl_set *values, const Polynomial *stride, GPtrArray *needs)
{
    isl_pw_aff *value =
        isl_pw_aff_var_on_domain(isl_local_space_from_space(isl_set_get_space(values)), isl_dim_set, 0);
    isl_set *violation = isl_set_params(
        isl_set_intersect(values, isl_pw_aff_ge_set(value, polyhedra_value(graph->nest, stride, 1))));
    isl_set *requirement = requirement_avoiding(graph, violation, NULL);

    if (requirement)
        requirement_add(needs, "subscripts stay within their rows", requirement);
    return requirement;
}

/* What keeps all remainders less than a stride apart; NULL if nothing plausible does. Where none is
 * negative, each can be tested by itself. */
static GPtrArray *window_requirements(Graph *graph, const GPtrArray *splits, const Polynomial *stride)
{
    GPtrArray *distinct = arena_list(), *needs = arena_list();
    bool has_negative = false;

    each (Split, split, splits)
        if (split->quotient && !repeats(splits, split_index))
            g_ptr_array_add(distinct, split);
    each (Split, split, distinct)
        has_negative =
            has_negative ||
            (!plainly_fits(split, stride) &&
             !polyhedra_is_empty(isl_set_upper_bound_si(remainders_of(graph, split), isl_dim_set, 0, -1)));
    if (!has_negative) {
        each (Split, split, distinct)
            if (!plainly_fits(split, stride) &&
                !require_below(graph, remainders_of(graph, split), stride, needs))
                return NULL;
        return needs;
    }
    isl_set *values = isl_set_empty(isl_space_set_alloc(polyhedra_context(), 0, 1));
    each (Split, split, distinct)
        values = isl_set_coalesce(isl_set_union(values, remainders_of(graph, split)));
    isl_set *twins = isl_set_copy(values);
    return require_below(graph, isl_map_deltas(isl_map_from_domain_and_range(twins, values)), stride, needs)
               ? needs
               : NULL;
}

/* A short constant stride of a counter that elsewhere has none, as in a[2 * i] = a[i], marks no row. */
static bool is_mere_scaling(const GPtrArray *splits, const Polynomial *stride)
{
    long size = 0;

    if (!polynomial_is_constant(stride, &size) || size >= SMALLEST_ROW)
        return false;
    each (Split, split, splits)
        for (const Loop *loop = split->reference->access->scope->loop; loop; loop = loop->parent)
            if (split->quotient && polynomial_mentions(split->remainder, loop->counter))
                each (Split, other, splits)
                    if (polynomial_mentions(other->quotient, loop->counter))
                        return true;
    return false;
}

static bool split_at(Graph *graph, Array *array, GPtrArray *splits, const Polynomial *stride)
{
    int successes = 0;

    each (Split, split, splits) {
        split->quotient = NULL;
        if (split->rest && spans_rows(width_of(split), stride))
            continue;
        if (!split->rest || divide(graph, split, stride, width_of(split))) {
            successes += split->rest != NULL;
            continue;
        }
        /* An address with an unbounded part is lost under any stride; any other means a wrong stride. */
        if (polynomial_is_known(split->rest))
            return false;
        split->quotient = NULL;
    }
    GPtrArray *needs = successes ? window_requirements(graph, splits, stride) : NULL;
    if (!needs || (needs->len && is_mere_scaling(splits, stride)))
        return false;
    each (Requirement, need, needs)
        requirement_add(graph->requirements, need->purpose, isl_set_copy(need->set));
    each (Split, split, splits) {
        for (int index = 0; !split->quotient && index < array->rank; index++)
            split->reference->subscripts[index] = NULL;
        split->reference->subscripts[array->rank] = split->quotient ? split->remainder : NULL;
        split->rest = split->quotient;
    }
    array->rank++;
    return true;
}

/* In units of the largest size that divides all addresses. */
static GPtrArray *start_splits(const Array *array, long *bytes)
{
    GPtrArray *splits = arena_list();
    long unit = 0;

    each (Reference, reference, array->references)
        if (reference->access->offset)
            unit = polynomial_content(reference->access->size,
                                      polynomial_content(reference->access->offset, unit));
    each (Reference, reference, array->references) {
        const Polynomial *address = polynomial_divide_exactly(reference->access->offset, MAX(unit, 1));
        reference->subscripts = arena_allocate(sizeof(void *) * (MOST_RANK + 3));
        reference->width = polynomial_divide_exactly(reference->access->size, MAX(unit, 1));
        g_ptr_array_add(
            splits, arena_copy(&((Split){reference,
                                         .rest = is_linear(address) && reference->width ? address : NULL})));
    }
    *bytes = MAX(unit, 1);
    return splits;
}

static bool lie_apart(const Reference *first, const Reference *second, int dimension, long gap)
{
    long first_width = 1, second_width = 1;

    if (dimension == 0 && (!polynomial_is_constant(first->width, &first_width) ||
                           !polynomial_is_constant(second->width, &second_width)))
        return false;
    return gap >= second_width || -gap >= first_width;
}

static bool varies_inside(const Symbol *symbol, const void *depth)
{
    return symbol->kind == SYMBOL_UNKNOWN || (symbol->loop && symbol->loop->depth > *(const int *)depth);
}

/* The step of a subscript along `carrier`, if it depends on nothing further in; else 0. */
static long step_along(const Polynomial *subscript, const Loop *carrier)
{
    int outside = carrier->depth - 1;
    long step = 0;

    for (int index = 0; index < subscript->count; index++) {
        const Term *term = &subscript->term[index];
        if (term->degree == 1 && term->factor[0] == carrier->counter)
            step = labs(term->coefficient);
        else if (term_varying_factor(term) &&
                 polynomial_find(polynomial_of_term(*term), varies_inside, &outside))
            return 0;
    }
    return step;
}

bool subscripts_keep_apart(const Reference *first, const Reference *second, int equal_loops,
                           const Loop *carrier)
{
    for (int dimension = 0; dimension < first->array->rank; dimension++) {
        const Polynomial *subscript = first->subscripts[dimension];
        long gap = 0;
        if (!polynomial_gap(subscript, second->subscripts[dimension], &gap))
            continue;
        if (!polynomial_find(subscript, varies_inside, &equal_loops) &&
            lie_apart(first, second, dimension, gap))
            return true;
        long step = carrier ? step_along(subscript, carrier) : 0;
        if (labs(gap) < step && lie_apart(first, second, dimension, gap + step) &&
            lie_apart(first, second, dimension, gap - step))
            return true;
    }
    return false;
}

static void form_slices(Array *array)
{
    each (Reference, reference, array->references) {
        Slice *home = NULL;
        for (guint index = array->slices->len; index-- > 0;) {
            Slice *slice = array->slices->pdata[index];
            bool touches = false;
            each (Reference, member, slice->references)
                if ((touches = !subscripts_keep_apart(reference, member, 0, NULL)))
                    break;
            if (touches && home) {
                g_ptr_array_extend(slice->references, home->references, NULL, NULL);
                g_ptr_array_remove(array->slices, home);
            }
            home = touches ? slice : home;
        }
        if (!home)
            g_ptr_array_add(array->slices, home = arena_copy(&((Slice){array, arena_list(), false})));
        g_ptr_array_add(home->references, reference);
    }
    each (Slice, slice, array->slices)
        each (Reference, reference, slice->references) {
            reference->slice = slice;
            slice->is_written |= reference->access->is_write;
        }
}

void subscripts_recover(Graph *graph, Array *array)
{
    BaseKind kind = array->base->kind;

    if (array->is_written && kind != BASE_UNKNOWN && kind != BASE_SCALAR && kind != BASE_WORLD) {
        long bytes = 0, length = 0;
        GPtrArray *splits = start_splits(array, &bytes);
        for (bool is_split = true; is_split && array->rank < MOST_RANK;) {
            GPtrArray *candidates = candidate_strides(splits);
            g_ptr_array_extend(candidates, declared_strides(splits, bytes), NULL, NULL);
            is_split = false;
            each (Polynomial, stride, candidates)
                if ((is_split = split_at(graph, array, splits, stride))) {
                    if (!polynomial_is_constant(stride, &length) ||
                        __builtin_mul_overflow(bytes, length, &bytes))
                        bytes = 0;
                    break;
                }
        }
        each (Split, split, splits) {
            split->reference->subscripts[array->rank] = split->rest;
            split->reference->subscripts[array->rank + 1] = split->reference->access->row;
            split->reference->subscripts[array->rank + 2] = split->reference->access->plane;
        }
        for (const Base *base = array->base; base; base = base->table)
            array->rank++;
    }
    form_slices(array);
}
