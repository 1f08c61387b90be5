/* Scatters: arrays that a loop only updates, at addresses that come from data. */
#include "analysis/kernels/kernel.h"
#include "ir/walk.h"

enum { MOST_SCATTERS = 8, SMALLEST_SCATTER = 16 * 1024 };

static bool is_among(const Node *node, const void *variables)
{
    return node->variable && g_hash_table_contains((GHashTable *)variables, node->variable);
}

static void spread(const Node *node, GHashTable *varying, bool is_gated)
{
    bool assigns = node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT;
    Variable *variable = assigns                         ? node->child[0]->variable
                         : node->kind == NODE_DEFINITION ? node->variable
                                                         : NULL;

    if (variable && (is_gated || ir_find(node, is_among, varying)))
        g_hash_table_add(varying, variable);
    is_gated |= node->kind == NODE_IF && ir_find(node->child[0], is_among, varying);
    each_child (child, node)
        spread(child, varying, is_gated);
}

bool kernel_address_follows(const Loop *loop, const Access *access)
{
    if (polynomial_mentions(access->offset, loop->counter) ||
        polynomial_mentions(access->row, loop->counter) || polynomial_mentions(access->plane, loop->counter))
        return true;
    if (!kernel_is_irregular_access(access))
        return false;
    if (!access->code || !loop->is_counted)
        return true;

    g_autoptr(GHashTable) varying = g_hash_table_new(NULL, NULL);
    g_hash_table_add(varying, loop->counter->code->variable);
    each (Node, use, ir_collect(loop->code, NODE_VARIABLE))
        if (ir_is_register(use->variable) && !g_hash_table_contains(varying, use->variable)) {
            Usage usage = liveness_usage(loop->code->child[LOOP_BODY], use->variable);
            if (usage.may_read_first && usage.may_write)
                g_hash_table_add(varying, use->variable);
        }
    for (guint known = 0; known < g_hash_table_size(varying);) {
        known = g_hash_table_size(varying);
        spread(loop->code->child[LOOP_BODY], varying, false);
    }
    return ir_find(access->code, is_among, varying);
}

bool kernel_is_irregular_access(const Access *access)
{
    return !polynomial_is_known(access->offset) || access->base->kind == BASE_UNKNOWN;
}

static bool is_node(const Node *node, const void *wanted)
{
    return node == wanted;
}

/* The assignment that is all that a statement does, but for computing its operands. */
static const Node *sole_assignment(const Node *statement)
{
    Extremum extremum;

    if (statement->kind == NODE_IF && ir_match_extremum(statement, &extremum))
        for (statement = extremum.winner; statement->kind == NODE_BLOCK && statement->count == 1;)
            statement = statement->child[0];
    const Node *top = statement->kind == NODE_EVALUATE ? statement->child[0] : statement;
    return top->kind == NODE_ASSIGN || top->kind == NODE_INCREMENT ? top : NULL;
}

/* Whether skipping this code could show. */
static bool must_run(const Kernels *kernels, const Node *code)
{
    const Program *program = kernels->graph->nest->program;

    return kernel_changes_state(program, code) ||
           (ir_find_kind(code, NODE_CALL) && effects_errno_is_observed(program->summaries));
}

/* Counts the references that the statement holds, if it does nothing but update one element. */
static guint match_update(const Kernels *kernels, const Array *array, ElementUpdate *update)
{
    const Node *statement = update->statement, *assignment = sole_assignment(statement);
    bool is_write = false, is_read_again = false;
    guint count = 0;

    if (!assignment)
        return 0;
    update->element = assignment->child[0];
    each (Reference, reference, array->references) {
        const Node *code = reference->access->code;
        if (!reference->slice->is_written || !ir_find(statement, is_node, code))
            continue;
        if (!ir_equal(code, update->element) || !reference->access->is_certain)
            return 0;
        is_write |= code == update->element;
        is_read_again |= code != update->element;
        count++;
    }
    update->has_busy_operand = assignment->count > 1 && must_run(kernels, assignment->child[1]);
    bool is_busy = update->has_busy_operand || ir_has_effects(update->element);
    return is_write && !(is_busy && is_read_again) ? count : 0;
}

static guint find_updates(const Kernels *kernels, Kernel *kernel, Node *node)
{
    ElementUpdate update = {.statement = node};
    guint count = node->kind == NODE_EVALUATE || node->kind == NODE_IF
                      ? match_update(kernels, kernel->slice->array, &update)
                      : 0;

    if (count)
        g_ptr_array_add(kernel->updates, arena_copy(&update));
    else
        each_child (child, node)
            if (!child->type && !(ir_is_loop(node) && child_index == LOOP_START))
                count += find_updates(kernels, kernel, child);
    return count;
}

/* Whether all that the loop does with the array's written parts is to update one element at a time. */
static bool is_only_updated(const Kernels *kernels, Kernel *kernel)
{
    const Array *array = kernel->slice->array;
    const Access *first = ((Reference *)kernel->slice->references->pdata[0])->access;
    guint count = 0;

    if (array->base->kind != BASE_POINTER && array->base->kind != BASE_OBJECT)
        return false;
    kernel->operation = first->update;
    each (Reference, reference, array->references) {
        const Access *access = reference->access;
        if (!reference->slice->is_written)
            continue;
        if (!access->code || !access->is_certain || !type_equal(access->code->type, first->site->type) ||
            !polynomial_divide_exactly(access->offset, access->code->type->size))
            return false;
        if (access->update != first->update)
            kernel->operation = OP_NONE;
        count++;
    }
    kernel->updates = arena_list();
    return find_updates(kernels, kernel, kernels->body) == count;
}

static bool may_overlap_another(const Graph *graph, const Array *array)
{
    each (Overlap, overlap, graph->overlaps)
        if (overlap->standing == STANDING_POSSIBLE && (overlap->first == array || overlap->second == array))
            return true;
    return false;
}

/* Chunks can own parts of an array only if it has many elements, and later iterations move on in it. */
bool kernel_is_scatter(Kernels *kernels, Kernel *kernel)
{
    const Graph *graph = kernels->graph;
    const Array *array = kernel->slice->array;
    bool is_irregular = false, needs_order = false;

    if (!kernels->allows_scatters)
        return false;
    each (Reference, reference, kernel->slice->references) {
        const Access *access = reference->access;
        long highest = 0;
        if (!kernel_address_follows(graph->nest->root, access) ||
            (!polynomial_is_known(access->offset) &&
             polynomial_is_constant(polynomial_bound(access->offset, true), &highest) &&
             highest < SMALLEST_SCATTER))
            return false;
        is_irregular |= kernel_is_irregular_access(access);
        needs_order |= !access->is_write || !kernel_closed_address(kernels, reference);
    }
    return is_irregular && needs_order && !may_overlap_another(graph, array) &&
           is_only_updated(kernels, kernel);
}

static Kernel *kernel_of(const Kernels *kernels, const Slice *slice)
{
    each (Kernel, kernel, kernels->kernels)
        if (kernel->slice == slice || (!kernel->cell && kernel->slice->array == slice->array))
            return kernel;
    return NULL;
}

static bool is_only_stored(const Slice *slice)
{
    each (Reference, reference, slice->references)
        if (!reference->access->is_write || !reference->access->is_certain)
            return false;
    return true;
}

/* What is neither overwritten each time nor private must be kept from repeating, as a scatter is. */
static bool make_repeatable(Kernels *kernels, Slice *slice)
{
    const Base *base = slice->array->base;
    Kernel *known = kernel_of(kernels, slice), kernel = {KERNEL_SCATTER, slice, .variable = base->variable};

    if (known ? known->kind != KERNEL_HISTOGRAM
              : !slice->is_written || base->home || base->kind == BASE_SCALAR || is_only_stored(slice) ||
                    kernel_is_written_first(kernels->graph, slice->array, kernels->graph->nest->root))
        return true;
    if (!is_only_updated(kernels, &kernel))
        return false;
    if (known)
        *known = kernel;
    else
        g_ptr_array_add(kernels->kernels, arena_copy(&kernel));
    return true;
}

int kernels_count(const Kernels *kernels, KernelKind kind)
{
    int count = 0;

    each (Kernel, kernel, kernels->kernels)
        count += kernel->kind == kind;
    return count;
}

bool kernels_settle_scatters(Kernels *kernels)
{
    if (!kernels_count(kernels, KERNEL_SCATTER))
        return true;
    each (Hazard, hazard, kernels->graph->nest->hazards)
        if (hazard->flags & EFFECT_ALLOCATES)
            return false;
    each (Array, array, kernels->graph->arrays)
        each (Slice, slice, array->slices)
            if (!make_repeatable(kernels, slice))
                return false;
    return kernels_count(kernels, KERNEL_SCATTER) <= MOST_SCATTERS;
}
