/* Kernels in one scalar. */
#include "analysis/kernels/gated.h"
#include "analysis/kernels/kernel.h"
#include "ir/walk.h"

static bool is_live(const Kernels *kernels, const Kernel *kernel)
{
    return kernel->cell || g_ptr_array_find(kernels->graph->nest->live, kernel->variable, NULL);
}

static int count_mentions(const Node *node, const Variable *variable)
{
    int count = node->variable == variable;

    each_child (child, node)
        count += count_mentions(child, variable);
    return count;
}

bool kernel_is_induction(Kernels *kernels, Kernel *kernel)
{
    const Induction *induction = loop_induction(kernels->graph->nest->root, kernel->variable);

    return induction && induction->last_value &&
           !liveness_usage(kernels->body, kernel->variable).may_read_first;
}

bool kernel_is_temporary(Kernels *kernels, Kernel *kernel)
{
    return !liveness_usage(kernels->body, kernel->variable).may_read_first && !is_live(kernels, kernel);
}

bool kernel_is_last_value(Kernels *kernels, Kernel *kernel)
{
    Usage usage = liveness_usage(kernels->body, kernel->variable);

    return !usage.may_read_first && usage.must_write;
}

static bool guards_by_comparison(const Node *node, const void *variable)
{
    Extremum extremum;

    return node->kind == NODE_IF && ir_match_extremum(node, &extremum) &&
           ir_mentions(node->child[1], variable);
}

bool kernel_is_last_write(Kernels *kernels, Kernel *kernel)
{
    const Node *guard = ir_find(kernels->body, guards_by_comparison, kernel->variable);
    Extremum extremum;

    /* Under a running maximum, a chunk that starts afresh makes writes that the whole loop would not. */
    if (guard && ir_match_extremum(guard, &extremum) && extremum.target->variable &&
        liveness_usage(kernels->body, extremum.target->variable).may_read_first)
        return false;
    return !liveness_usage(kernels->body, kernel->variable).may_read_first;
}

Operation kernel_update_operation(const Node *code, const Variable *variable)
{
    Gated gated = gated_value(code, ir_use((Variable *)variable));

    return gated.is_observed || gated.is_compared || variable->type->kind == TYPE_POINTER ? OP_NONE
                                                                                          : gated.operation;
}

bool kernel_is_reduction(Kernels *kernels, Kernel *kernel)
{
    kernel->operation = kernel_update_operation(kernels->body, kernel->variable);
    return kernel->operation != OP_NONE && (kernel->variable->type->kind == TYPE_INTEGER ||
                                            kernels->graph->nest->program->unit->dialect.may_reorder_sums);
}

typedef struct {
    const Program *program;
    const Variable *variable;
    Extremum *extremum;
} Search;

static bool selects(const Node *node, const void *data)
{
    const Search *search = data;

    return !node->type && ir_match_extremum(node, search->extremum) &&
           search->extremum->target->variable == search->variable;
}

/* Setting errno does not count: the candidate is computed in the condition whoever wins. */
static bool changes_state(const Node *node, const void *program)
{
    if (node->kind != NODE_CALL)
        return node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT || node->kind == NODE_STATEMENTS;

    const Effects *effects = effects_of_call(((const Program *)program)->summaries, node);
    each (Effect, effect, effects->accesses)
        if (effect->is_write)
            return true;
    return effects->flags & ~(EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO | EFFECT_DEEP_STACK);
}

bool kernel_changes_state(const Program *program, const Node *code)
{
    return ir_find(code, changes_state, program);
}

/* A chunk computes locations for elements that win only there, so doing that must be harmless. */
static bool may_fault(const Node *node, const void *candidate)
{
    bool loads = node->kind == NODE_DEREFERENCE || node->kind == NODE_INDEX;

    if (loads &&
        (ir_find_kind(node->child[0], NODE_INDEX) || ir_find_kind(node->child[0], NODE_DEREFERENCE) ||
         (node->count > 1 && ir_find_kind(node->child[1], NODE_INDEX))))
        return !ir_contains(candidate, node);
    return node->kind == NODE_CALL || (node->kind == NODE_BINARY && node->type->kind == TYPE_INTEGER &&
                                       (node->operation == OP_DIVIDE || node->operation == OP_REMAINDER) &&
                                       node->child[1]->kind != NODE_INTEGER);
}

static bool is_shared_scalar(const Kernels *kernels, const Node *target)
{
    if (!target->variable || !ir_is_register(target->variable))
        return false;
    each (Node, definition, ir_collect(kernels->body, NODE_DEFINITION))
        if (definition->variable == target->variable)
            return false;
    return count_mentions(kernels->body, target->variable) == 1;
}

static bool only_records(const Kernels *kernels, const Extremum *extremum)
{
    const Node *arm = extremum->winner;

    if (!arm || arm->kind != NODE_BLOCK)
        return true;
    each_child (statement, arm) {
        const Node *assignment = statement->kind == NODE_EVALUATE ? statement->child[0] : statement;
        if (assignment->kind != NODE_ASSIGN || assignment->operation != OP_NONE)
            return false;
        if (assignment->child[0] != extremum->target &&
            (!is_shared_scalar(kernels, assignment->child[0]) || ir_has_effects(assignment->child[1]) ||
             ir_find(assignment->child[1], may_fault, extremum->candidate)))
            return false;
    }
    return true;
}

/* Each chunk starts from the cell's value, so it is read even if the loop would not read it. */
static bool can_be_read_early(const Kernels *kernels, const Kernel *kernel)
{
    each (Reference, reference, kernel->slice->references)
        if (!kernel->cell || reference->access->scope == kernels->graph->nest->root->scope ||
            (reference->array->base->kind == BASE_OBJECT &&
             polynomial_is_constant(reference->access->offset, NULL)))
            return true;
    return false;
}

bool kernel_is_extremum(Kernels *kernels, Kernel *kernel)
{
    const Program *program = kernels->graph->nest->program;
    Extremum *extremum = &kernel->extremum;

    kernel->statement = ir_find(kernels->body, selects, &(Search){program, kernel->variable, extremum});
    if (!kernel->statement)
        return false;
    int mentions = extremum->winner || extremum->chooser ? 2 : 3;
    return count_mentions(kernels->body, kernel->variable) == mentions &&
           count_mentions(kernel->statement, kernel->variable) == mentions &&
           !kernel_changes_state(program, extremum->candidate) && only_records(kernels, extremum) &&
           can_be_read_early(kernels, kernel);
}

bool kernel_is_location(Kernels *kernels, Kernel *kernel)
{
    each (Kernel, leader, kernels->kernels)
        if (leader->kind == KERNEL_EXTREMUM && ir_mentions(leader->extremum.winner, kernel->variable))
            kernel->leader = leader;
    return kernel->leader;
}
