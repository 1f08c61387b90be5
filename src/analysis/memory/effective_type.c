/* C's rules on which lvalues may access the same object, read generously. */
#include "analysis/memory/points_to.h"

/* The next lvalue outwards in the same object, or NULL. */
static const Node *container(const Node *lvalue)
{
    if (lvalue->kind == NODE_MEMBER)
        return lvalue->child[0];
    if (lvalue->kind != NODE_INDEX && lvalue->kind != NODE_DEREFERENCE)
        return NULL;
    const Node *pointer = lvalue->child[0];
    while (pointer->kind == NODE_BINARY && pointer->operation != OP_COMMA)
        pointer = pointer->child[0];
    bool is_decay = pointer->kind == NODE_CAST && pointer->child[0]->type->kind == TYPE_ARRAY;
    return is_decay || pointer->kind == NODE_ADDRESS ? pointer->child[0] : NULL;
}

/* A cast on the spot, as in `*(long *)&x`, is a pun that compilers tend to honour. */
static bool is_pun(const Node *lvalue)
{
    if (lvalue->kind != NODE_INDEX && lvalue->kind != NODE_DEREFERENCE)
        return false;
    const Node *pointer = lvalue->child[0];
    while (pointer->kind == NODE_BINARY && pointer->operation != OP_COMMA)
        pointer = pointer->child[0];
    if (pointer->kind != NODE_CAST || pointer->is_implicit)
        return false;
    const Type *before = pointer->child[0]->type->element;
    return !before || (before->kind != TYPE_VOID && !type_equal(before, lvalue->type));
}

static bool is_exempt(const Node *lvalue)
{
    for (; lvalue; lvalue = container(lvalue))
        if (lvalue->type->may_alias || is_pun(lvalue) ||
            (lvalue->type->kind == TYPE_RECORD && lvalue->type->record->is_union))
            return true;
    return false;
}

static bool aliases_all(const Type *type)
{
    if (type->kind == TYPE_RECORD)
        return type->may_alias || type->record->is_union || type->record->fields->len == 0;
    return type->may_alias || type->kind == TYPE_OTHER || type->kind == TYPE_VOID ||
           (type->kind == TYPE_INTEGER && type->size == 1);
}

static bool types_may_alias(const Type *first, const Type *second)
{
    if (aliases_all(first) || aliases_all(second))
        return true;
    if (first->kind == TYPE_ARRAY)
        return types_may_alias(first->element, second);
    if (first->kind == TYPE_RECORD) {
        each (const Field, field, first->record->fields)
            if (types_may_alias(field->type, second))
                return true;
        return false;
    }
    if (second->kind == TYPE_ARRAY || second->kind == TYPE_RECORD)
        return types_may_alias(second, first);
    return first->kind == second->kind && (first->kind == TYPE_POINTER || first->size == second->size);
}

static bool is_bounded_member(const Node *lvalue)
{
    return lvalue->kind == NODE_MEMBER && (lvalue->type->kind != TYPE_ARRAY || lvalue->type->length > 1);
}

/* The record that `lvalue` is certainly inside, through members and plain subscripts. */
static const Node *certain_container(const Node *lvalue)
{
    const Node *outer = container(lvalue);

    return outer && (lvalue->kind == NODE_MEMBER ||
                     (lvalue->kind == NODE_INDEX && lvalue->child[0]->is_implicit))
               ? outer
               : NULL;
}

/* Two records of one type are the same or apart, so their different fields never meet. */
static bool are_different_fields(const Node *first, const Node *second)
{
    for (const Node *one = first; one; one = certain_container(one)) {
        for (const Node *other = second; other && is_bounded_member(one); other = certain_container(other)) {
            if (is_bounded_member(other) && type_equal(one->child[0]->type, other->child[0]->type) &&
                (one->field->offset + one->field->size <= other->field->offset ||
                 other->field->offset + other->field->size <= one->field->offset))
                return true;
        }
    }
    return false;
}

static bool is_bit_field(const Node *lvalue)
{
    return lvalue->kind == NODE_MEMBER && lvalue->field->is_bit_field;
}

bool lvalue_types_may_alias(const Node *first, const Node *second)
{
    if (is_exempt(first) || is_exempt(second))
        return true;
    if (are_different_fields(first, second))
        return false;
    return is_bit_field(first) || is_bit_field(second) || types_may_alias(first->type, second->type);
}
