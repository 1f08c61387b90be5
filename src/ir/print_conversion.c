/* A conversion goes unwritten only where C performs the same one by itself. */
#include "ir/build.h"
#include "ir/print_parts.h"

#include <limits.h>

static bool is_implicit_cast(const Node *node)
{
    return node->kind == NODE_CAST && node->is_implicit;
}

static bool may_go_unwritten(const Node *node)
{
    return node->kind == NODE_CAST && (node->is_implicit || !node->origin);
}

/* A bit-field is promoted by its width, not by its type. */
static bool is_bit_field(const Node *node)
{
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        return is_bit_field(node->child[0]);
    if (node->kind == NODE_BINARY && node->operation == OP_COMMA)
        return is_bit_field(node->child[1]);
    return node->kind == NODE_MEMBER && node->field->is_bit_field;
}

static bool is_same_type(const Type *first, const Type *second)
{
    if (!first || !second)
        return first == second;
    if (first->kind == TYPE_POINTER && second->kind == TYPE_POINTER)
        return is_same_type(first->element, second->element);
    return (first->kind == TYPE_FUNCTION && second->kind == TYPE_FUNCTION) || type_equal(first, second);
}

static bool converts_alike(const Node *node, const Node *written)
{
    if (node == written)
        return true;
    if (!node || !written || !is_same_type(node->type, written->type))
        return false;
    if (!is_implicit_cast(written))
        return !is_implicit_cast(node) && is_bit_field(node) == is_bit_field(written);
    if (!is_implicit_cast(node))
        return false;
    bool needs_constant = node->type->kind == TYPE_POINTER && node->child[0]->type->kind == TYPE_INTEGER;
    if (needs_constant && node->child[0]->origin != written->child[0])
        return false;
    return converts_alike(node->child[0], written->child[0]);
}

bool conversions_are_as_written(const Node *node)
{
    const Node *origin = node->origin;

    if (!origin || origin->kind != node->kind || origin->operation != node->operation ||
        origin->count != node->count || !is_same_type(origin->type, node->type))
        return false;
    if (node->kind == NODE_DEFINITION && !is_same_type(node->variable->type, origin->variable->type))
        return false;
    for (int index = 0; index < node->count; index++)
        if (!converts_alike(node->child[index], origin->child[index]))
            return false;
    return true;
}

const Node *conversion_skip_idle(const Node *expression)
{
    while (may_go_unwritten(expression)) {
        const Node *operand = expression->child[0];
        bool decays = operand->type->kind == TYPE_ARRAY && expression->type->kind == TYPE_POINTER &&
                      is_same_type(operand->type->element, expression->type->element);
        bool stays =
            expression->is_implicit && !is_bit_field(operand) && type_equal(operand->type, expression->type);
        if (!decays && !stays)
            break;
        expression = operand;
    }
    return expression;
}

static bool keeps_value(const Type *to, const Type *from)
{
    return to->kind == TYPE_INTEGER && from->kind == TYPE_INTEGER && to->size > from->size &&
           (to->is_signed || !from->is_signed);
}

/* `node` without a last step that only widens an integer. A small long constant is a widened int. */
static const Node *narrowed(const Node *node)
{
    if (may_go_unwritten(node) && keeps_value(node->type, node->child[0]->type))
        return node->child[0];
    if (node->kind == NODE_INTEGER && !node->origin && keeps_value(node->type, &type_int) &&
        node->value > INT_MIN && node->value <= INT_MAX)
        return ir_integer(&type_int, node->value);
    return node;
}

/* `node` as the operand beside `other`, which is printed with its full type. */
static const Node *beside(const Node *node, const Node *other)
{
    if (!type_equal(node->type, other->type) || is_bit_field(other) || node->type->size < type_int.size)
        return node;
    if (is_implicit_cast(node) && node->type->kind == TYPE_FLOAT) {
        const Type *from = node->child[0]->type;
        if (from->kind == TYPE_INTEGER || (from->kind == TYPE_FLOAT && from->size < node->type->size))
            return node->child[0];
    }
    return narrowed(node);
}

static const Node *assigned(const Node *value, const Type *target)
{
    if (!type_equal(value->type, target))
        return value;
    if (is_implicit_cast(value) && target->kind != TYPE_POINTER)
        return value->child[0];
    return narrowed(value);
}

static const Node *bare_operand(const Node *binary, int index)
{
    const Node *left = binary->child[0];
    const Node *right = binary->child[1];
    Operation operation = binary->operation;

    if (operation == OP_AND || operation == OP_OR || operation == OP_COMMA)
        return binary->child[index];
    if (left->type->kind == TYPE_POINTER || operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT)
        return index ? narrowed(right) : left;
    if (index)
        return beside(right, left);
    return beside(right, left) == right ? beside(left, right) : left;
}

const Node *conversion_bare_child(const Node *parent, int index)
{
    const Node *child = parent->child[index];

    /* Under a cast, an implicit one that mattered would be lost if the outer one were written out. */
    if (!is_implicit_cast(parent) && conversions_are_as_written(parent)) {
        while (is_implicit_cast(child))
            child = child->child[0];
        return child;
    }
    switch (parent->kind) {
    case NODE_DEFINITION:
        return assigned(child, parent->variable->type);
    case NODE_ASSIGN:
        if (!index)
            return child;
        return parent->operation == OP_NONE ? assigned(child, parent->child[0]->type)
                                            : bare_operand(parent, index);
    case NODE_BINARY:
        return bare_operand(parent, index);
    case NODE_INDEX:
    case NODE_CODE: /* an argument of a prototyped function, or an initializer */
        return narrowed(child);
    default:
        return child;
    }
}
