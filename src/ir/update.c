#include "ir/update.h"

#include "ir/walk.h"

Operation ir_update_family(Operation operation)
{
    switch (operation) {
    case OP_SUBTRACT:
        return OP_ADD;
    case OP_ADD:
    case OP_MULTIPLY:
    case OP_BIT_AND:
    case OP_BIT_OR:
    case OP_BIT_XOR:
        return operation;
    default:
        return OP_NONE;
    }
}

bool ir_update_carries(const Type *type, const Type *target)
{
    return type->kind == target->kind && type->size >= target->size && !type->is_bool;
}

static const Node *find_old(const Node *value, const Node *target, Operation operation)
{
    if (ir_equal(value, target))
        return value;
    if (!ir_update_carries(value->type, target->type))
        return NULL;
    if (value->kind == NODE_CAST)
        return find_old(value->child[0], target, operation);
    if (value->kind != NODE_BINARY || ir_update_family(value->operation) != operation)
        return NULL;
    const Node *old = find_old(value->child[0], target, operation);
    return old || value->operation == OP_SUBTRACT ? old : find_old(value->child[1], target, operation);
}

bool ir_match_update(const Node *expression, Update *update)
{
    if (expression->kind != NODE_ASSIGN && expression->kind != NODE_INCREMENT)
        return false;

    const Node *target = expression->child[0];
    const Type *type = target->type;
    if ((type->kind != TYPE_INTEGER && type->kind != TYPE_FLOAT) || type->is_bool || type->is_volatile ||
        (target->kind == NODE_MEMBER && target->field->is_bit_field))
        return false;
    *update = (Update){ir_update_family(expression->operation), target, NULL};
    if (expression->kind == NODE_INCREMENT)
        return true;
    if (expression->operation != OP_NONE)
        return update->operation != OP_NONE && ir_update_carries(expression->child[1]->type, type);

    const Node *value = ir_strip_casts(expression->child[1]);
    if (value->kind != NODE_BINARY || ir_has_effects(target) || ir_update_family(value->operation) == OP_NONE)
        return false;
    update->operation = ir_update_family(value->operation);
    update->old = find_old(expression->child[1], target, update->operation);
    return update->old;
}

static Operation mirror(Operation operation)
{
    static const Operation mirrors[] = {[OP_LESS] = OP_GREATER,
                                        [OP_LESS_EQUAL] = OP_GREATER_EQUAL,
                                        [OP_GREATER] = OP_LESS,
                                        [OP_GREATER_EQUAL] = OP_LESS_EQUAL};
    return mirrors[operation];
}

Operation ir_opposite_order(Operation operation)
{
    static const Operation opposites[] = {[OP_LESS] = OP_GREATER_EQUAL,
                                          [OP_LESS_EQUAL] = OP_GREATER,
                                          [OP_GREATER] = OP_LESS_EQUAL,
                                          [OP_GREATER_EQUAL] = OP_LESS};
    return opposites[operation];
}

/* Looks through the promotions of a narrow integer, which keep its value. */
static Node *unpromoted(Node *node)
{
    while (node->kind == NODE_CAST && node->type->kind == TYPE_INTEGER && node->type->is_signed &&
           node->child[0]->type->kind == TYPE_INTEGER && node->child[0]->type->size < node->type->size)
        node = node->child[0];
    return node;
}

static bool compares(Node *condition, const Node *target, Node *candidate, Operation *beats)
{
    if (condition->kind != NODE_BINARY || condition->operation < OP_LESS ||
        condition->operation > OP_GREATER_EQUAL || ir_has_effects(target) ||
        !type_equal(candidate->type, target->type) || target->type->kind == TYPE_POINTER)
        return false;
    for (int side = 0; side < 2; side++)
        if (ir_equal(unpromoted(condition->child[side]), candidate) &&
            ir_equal(unpromoted(condition->child[!side]), target)) {
            *beats = side ? mirror(condition->operation) : condition->operation;
            return true;
        }
    return false;
}

static const Node *plain_assignment(const Node *statement)
{
    const Node *assignment = statement->kind == NODE_EVALUATE ? statement->child[0] : statement;

    return assignment->kind == NODE_ASSIGN && assignment->operation == OP_NONE ? assignment : NULL;
}

static bool match_branch(const Node *statement, Extremum *extremum)
{
    Node *arm = statement->child[1];

    for (int index = 0; index < (arm->kind == NODE_BLOCK ? arm->count : 1); index++) {
        const Node *assignment = plain_assignment(arm->kind == NODE_BLOCK ? arm->child[index] : arm);
        if (!assignment)
            continue;
        *extremum = (Extremum){assignment->child[0], assignment->child[1], .winner = arm};
        if (compares(statement->child[0], extremum->target, extremum->candidate, &extremum->beats))
            return true;
    }
    return false;
}

bool ir_is_extremum_call(const Node *node)
{
    static const char *const names[] = {"fmin", "fminf", "fminl", "fmax", "fmaxf", "fmaxl", NULL};
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;

    return callee && callee->is_library && node->count == 3 && g_strv_contains(names, callee->name);
}

static bool match_call(const Node *target, const Node *call, Extremum *extremum)
{
    if (!ir_is_extremum_call(call))
        return false;
    for (int side = 1; side <= 2; side++)
        if (ir_equal(call->child[side], target) && type_equal(call->type, target->type)) {
            *extremum = (Extremum){target, call->child[3 - side], .chooser = call->child[0]};
            return true;
        }
    return false;
}

bool ir_match_extremum(const Node *statement, Extremum *extremum)
{
    if (statement->kind == NODE_IF)
        return !statement->child[2] && match_branch(statement, extremum);

    const Node *assignment = statement->kind == NODE_EVALUATE ? plain_assignment(statement) : NULL;
    const Node *choice = assignment ? assignment->child[1] : NULL;
    if (choice && choice->kind == NODE_CAST && choice->type->kind == TYPE_INTEGER)
        choice = choice->child[0];
    if (choice && choice->kind == NODE_CALL)
        return match_call(assignment->child[0], choice, extremum);
    if (!choice || choice->kind != NODE_CONDITIONAL)
        return false;
    for (int kept = 1; kept <= 2; kept++) {
        *extremum =
            (Extremum){assignment->child[0], unpromoted(choice->child[3 - kept]), .takes_nan = kept == 1};
        if (!ir_equal(unpromoted(choice->child[kept]), extremum->target) ||
            !compares(choice->child[0], extremum->target, extremum->candidate, &extremum->beats))
            continue;
        if (kept == 1)
            extremum->beats = ir_opposite_order(extremum->beats);
        return true;
    }
    return false;
}
