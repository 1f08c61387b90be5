/* Kernels that give each thread a copy of an array. */
#include "analysis/graph/builder.h"
#include "analysis/graph/classes.h"
#include "analysis/kernels/kernel.h"
#include "analysis/memory/buffers.h"
#include "ir/walk.h"

static bool is_definite(const Reference *reference)
{
    for (int dimension = 0; dimension < reference->array->rank; dimension++)
        if (!polynomial_is_affine(reference->subscripts[dimension]))
            return false;
    return reference->access->is_write && reference->access->is_certain &&
           polynomial_is_affine(reference->width);
}

static const Scope *innermost_doubt(const Scope *scope)
{
    while (scope && !scope->is_doubtful)
        scope = scope->parent;
    return scope;
}

/* From the read's iterations to the elements that the write has surely written in this iteration of `loop`.
 */
static isl_map *written_before(Graph *graph, Reference *write, const Reference *read, const Loop *loop)
{
    Loop *from = write->access->scope->loop, *to = read->access->scope->loop;
    const Scope *doubt = innermost_doubt(write->access->scope);
    int fixed = MAX(loop->depth, doubt ? loop_depth(doubt->loop) : 0);

    if (!is_definite(write) || !scope_is_within(read->access->scope, doubt) ||
        subscripts_keep_apart(write, read, loop->depth, NULL))
        return NULL;
    isl_map *order = graph_order(from, to, NULL);
    if (write->access->order > read->access->order || write->access->site == read->access->site) {
        isl_space *space = isl_map_get_space(order);
        isl_map_free(order);
        order = isl_map_empty(space);
    }
    for (Loop *carrier = loop_common(from, to); loop_depth(carrier) > fixed; carrier = carrier->parent)
        order = isl_map_union(order, graph_order(from, to, carrier));
    return isl_map_apply_range(isl_map_reverse(order), isl_map_copy(graph_elements(graph, write)));
}

/* The bound in terms of unknowns that were made before `sweeping`, and so are the same for both accesses. */
static const Polynomial *bound_after(const Polynomial *value, const Symbol *sweeping, bool is_upper)
{
    for (int index = 0; value && index < value->count; index++) {
        const Term *term = &value->term[index];
        const Symbol *symbol = term->degree == 1 ? term->factor[0] : NULL;
        if (symbol && symbol->kind == SYMBOL_UNKNOWN && symbol->order >= sweeping->order) {
            value = polynomial_substitute(value, symbol,
                                          (term->coefficient > 0) == is_upper ? symbol->high : symbol->low);
            index = -1;
        }
    }
    return value;
}

static bool is_made_after(const Symbol *symbol, const void *other)
{
    return symbol->kind == SYMBOL_UNKNOWN && symbol->order > ((const Symbol *)other)->order;
}

/* A loop whose length depends on data, as in `for (j = 0; j < len; j++) row[j] = 0`, covers later reads
 * that have the same bounds. */
static bool is_swept_by(const Access *write, const Access *read)
{
    const Symbol *sweeping = write->offset && write->offset->count ? write->offset->term[0].factor[0] : NULL;
    long before = 0, after = 0;

    if (!write->is_write || !write->is_certain || !sweeping || sweeping->sweep != write->scope ||
        write->row || write->order > read->order || polynomial_find(write->offset, is_made_after, sweeping) ||
        !polynomial_equal(polynomial_coefficient(write->offset, sweeping), write->size) ||
        !scope_is_within(read->scope, write->scope->parent) || scope_is_within(read->scope, write->scope))
        return false;
    return polynomial_gap(bound_after(read->offset, sweeping, false),
                          bound_after(write->offset, sweeping, false), &before) &&
           before >= 0 &&
           polynomial_gap(bound_after(polynomial_add(write->offset, write->size), sweeping, true),
                          bound_after(polynomial_add(read->offset, read->size), sweeping, true), &after) &&
           after >= 0;
}

static bool is_covered(Graph *graph, Reference *read, const Loop *loop, GPtrArray *needs)
{
    isl_map *exposed = isl_map_copy(graph_elements(graph, read));

    /* The nearest write is the likeliest to cover it alone. */
    const GPtrArray *references = read->array->references;
    guint place = 0;
    g_ptr_array_find((GPtrArray *)references, read, &place);
    for (guint step = 1; step < references->len && isl_map_is_empty(exposed) == isl_bool_false; step++) {
        isl_map *written = written_before(
            graph, references->pdata[(place + references->len - step) % references->len], read, loop);
        if (written)
            exposed = isl_map_subtract(exposed, written);
    }
    /* What is left may be read only if some loop is empty. */
    isl_set *requirement = requirement_avoiding(graph, isl_map_params(exposed),
                                                polyhedra_occurrence(graph->nest, read->access->scope));
    if (requirement)
        requirement_add(needs, "scratch space is written before it is read", requirement);
    return requirement;
}

static bool covers_reads(Graph *graph, const Array *array, Loop *loop, GPtrArray *needs)
{
    g_autoptr(GPtrArray) covered = g_ptr_array_new();

    each (Reference, reference, array->references)
        if (!array->rank || !loop_contains(loop, reference->access->scope->loop))
            return false;
    if (loop == graph->nest->root && classes_is_scratch(graph, array))
        return true;
    each (Reference, read, array->references) {
        bool is_known = read->access->is_write;
        each (Reference, write, array->references)
            is_known |= is_swept_by(write->access, read->access);
        each (Reference, earlier, covered)
            is_known |= earlier->access->scope == read->access->scope &&
                        polynomial_is_known(read->access->offset) &&
                        polynomial_equal(earlier->access->offset, read->access->offset) &&
                        polynomial_equal(earlier->access->size, read->access->size);
        if (is_known)
            continue;
        if (!is_covered(graph, read, loop, needs))
            return false;
        g_ptr_array_add(covered, read);
    }
    return true;
}

bool kernel_is_always_written_first(Graph *graph, const Array *array, Loop *loop)
{
    GPtrArray *needs = arena_list();

    return covers_reads(graph, array, loop, needs) && !needs->len;
}

bool kernel_is_written_first(Graph *graph, const Array *array, Loop *loop)
{
    GPtrArray *needs = arena_list();

    if (!covers_reads(graph, array, loop, needs))
        return false;
    each (Requirement, need, needs)
        requirement_add(graph->requirements, need->purpose, isl_set_copy(need->set));
    return true;
}

bool kernel_is_written_last(Graph *graph, const Array *array, Loop *loop)
{
    g_autoptr(isl_set) last = isl_set_lexmax(isl_set_copy(polyhedra_iterations(graph->nest, loop->scope)));
    isl_set *stale = isl_set_empty(isl_space_set_alloc(polyhedra_context(), 0, (unsigned)array->rank));

    each (Reference, write, array->references)
        if (write->access->is_write)
            stale = isl_set_coalesce(
                isl_set_union(stale, isl_map_range(isl_map_copy(graph_elements(graph, write)))));
    each (Reference, write, array->references) {
        if (!is_definite(write) || !write->access->scope->is_exact ||
            isl_set_plain_is_empty(stale) != isl_bool_false)
            continue;
        int deeper = loop_depth(write->access->scope->loop) - loop->depth;
        stale = isl_set_subtract(
            stale, isl_set_apply(isl_set_add_dims(isl_set_copy(last), isl_dim_set, (unsigned)deeper),
                                 isl_map_copy(graph_elements(graph, write))));
    }
    return polyhedra_is_empty(stale);
}

bool kernel_is_relocatable(const Array *array)
{
    const Base *base = array->base;

    each (Reference, reference, array->references)
        if (reference->access->invariant || reference->access->rows)
            return false;
    return (base->kind == BASE_POINTER || (base->kind == BASE_OBJECT && !base->home)) &&
           !base->is_named_by_callee && !base->is_exposed && extent_is_bounded(array->references);
}

static bool is_node(const Node *node, const void *other)
{
    return node == other;
}

static bool repeats(const Node *node, const void *loop)
{
    return node->kind == NODE_LABEL || (ir_is_loop(node) && ir_find(node->child[LOOP_BODY], is_node, loop));
}

bool kernel_is_live(Graph *graph, const Array *array)
{
    const Nest *nest = graph->nest;
    const Node *loop = nest->source->origin;
    const Variable *variable = array->base->variable;
    const Variable *source = variable->origin ? variable->origin : variable;
    bool is_heap = array->base->kind == BASE_POINTER;

    if (classes_is_scratch(graph, array))
        return false;
    if (is_heap ? !buffer_is_used_only_in(nest->function, loop, variable)
                : array->base->kind != BASE_OBJECT ||
                      liveness_after(nest->program->summaries, nest->function, loop, source))
        return true;
    /* A later run that fails the test for scratch space reads what this one leaves. */
    bool meets_later_run =
        source->storage != STORAGE_AUTOMATIC || ir_find(nest->function->body, repeats, loop);
    return meets_later_run && !kernel_is_always_written_first(graph, array, nest->root);
}

bool kernel_is_scratch(Kernels *kernels, Kernel *kernel)
{
    Graph *graph = kernels->graph;
    const Array *array = kernel->slice->array;

    if (!kernel_is_relocatable(array) || !kernel_is_written_first(graph, array, graph->nest->root))
        return false;
    kernel->is_live = kernel_is_live(graph, array);
    return !kernel->is_live || kernel_is_written_last(graph, array, graph->nest->root);
}

/* Regular float sums are better served by reordering loops, which is exact. */
static bool may_reorder(const Kernels *kernels, const Access *access)
{
    return access->site->type->kind == TYPE_INTEGER ||
           (kernels->graph->nest->program->unit->dialect.may_reorder_sums &&
            kernel_is_irregular_access(access));
}

bool kernel_is_histogram(Kernels *kernels, Kernel *kernel)
{
    const Array *array = kernel->slice->array;
    const Access *first = ((Reference *)array->references->pdata[0])->access;

    each (Reference, reference, array->references) {
        const Access *access = reference->access;
        if (!reference->statement || access->update == OP_NONE || access->update != first->update ||
            !may_reorder(kernels, access) || !type_equal(access->site->type, first->site->type) ||
            !polynomial_divide_exactly(access->offset, access->site->type->size))
            return false;
    }
    kernel->operation = first->update;
    return kernel_is_relocatable(array);
}
