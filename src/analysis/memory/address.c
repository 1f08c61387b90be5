#include "analysis/memory/address.h"

#include "ir/walk.h"

long address_size(const Node *lvalue)
{
    long size =
        lvalue->kind == NODE_MEMBER && lvalue->field->is_bit_field ? lvalue->field->size : lvalue->type->size;
    return size > 0 ? MIN(size, OFFSETS_FAR) : OFFSETS_FAR;
}

static long element_stride(const Type *element)
{
    while (element->kind == TYPE_ARRAY && element->size <= 0)
        element = element->element;
    return element->size > 0 && element->size < OFFSETS_FAR ? element->size : 1;
}

long address_stride(const Type *pointer)
{
    return pointer->element ? element_stride(pointer->element) : 1;
}

bool address_is_null(const Node *pointer)
{
    const Node *value = ir_strip_casts((Node *)pointer);

    return value->kind == NODE_INTEGER && value->value == 0;
}

bool address_is_value(const Type *type)
{
    return type && (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION);
}

bool address_is_inside(const Type *type)
{
    if (type->kind == TYPE_ARRAY)
        return address_is_inside(type->element);
    if (type->kind == TYPE_RECORD)
        each (const Field, field, type->record->fields)
            if (address_is_inside(field->type))
                return true;
    return type->kind == TYPE_POINTER;
}

bool address_is_const(const Type *type)
{
    return type->is_const || (type->kind == TYPE_ARRAY && address_is_const(type->element));
}

Offsets address_kept(Address address)
{
    return offsets_add(address.offsets, (Offsets){.stride = address.walk});
}

static Address shifted(Address address, Offsets shift)
{
    address.offsets = offsets_add(address.offsets, shift);
    return address;
}

/* The distance of `count` elements, if it is a constant and not backwards; else -1. */
static long forward_distance(const Type *element, const Node *count)
{
    long bytes = 0;

    while (count->kind == NODE_CAST && count->type->size >= type_int.size)
        count = count->child[0];
    if (count->kind != NODE_INTEGER || count->value < 0 || count->value > G_MAXINT || element->size <= 0 ||
        __builtin_mul_overflow(count->value, element->size, &bytes) || bytes >= OFFSETS_FAR)
        return -1;
    return bytes;
}

static Address advanced(Address address, const Type *element, const Node *count)
{
    long distance = forward_distance(element, count);

    if (distance < 0)
        return shifted(address, (Offsets){.stride = element_stride(element)});
    if (distance > 0)
        address.walk = offsets_gcd(address.walk, element->size);
    return shifted(address, (Offsets){.first = distance});
}

/* The member array of which `element` is an element, at any depth; or NULL. */
static const Node *member_array(const Node *element, bool *is_constant)
{
    *is_constant = true;
    while (element->kind == NODE_INDEX && element->child[0]->kind == NODE_CAST &&
           element->child[0]->is_implicit && element->child[0]->child[0]->type->kind == TYPE_ARRAY) {
        *is_constant &= forward_distance(element->type, element->child[1]) >= 0;
        element = element->child[0]->child[0];
    }
    return element->kind == NODE_MEMBER ? element : NULL;
}

static Address address_of_element(const Node *element)
{
    bool is_constant = false;
    const Node *member = member_array(element, &is_constant);

    if (!member || is_constant || element->type->size <= 0)
        return advanced(address_of_pointer(element->child[0]), element->type, element->child[1]);

    const Type *record = member->child[0]->type;
    Offsets inside = {.step = element->type->size, .span = member->type->size - element->type->size};
    if (member->type->length <= 1 || inside.span < 0 || record->record->is_union)
        inside.span = OFFSETS_FAR;
    else if (member->field->is_last)
        inside.overrun = record->size;
    return shifted(address_of_lvalue(member), inside);
}

Address address_of_lvalue(const Node *lvalue)
{
    switch (lvalue->kind) {
    case NODE_DEREFERENCE:
        return address_of_pointer(lvalue->child[0]);
    case NODE_INDEX:
        return address_of_element(lvalue);
    case NODE_MEMBER:
        return shifted(address_of_lvalue(lvalue->child[0]), (Offsets){.first = lvalue->field->offset});
    default:
        return (Address){.base = lvalue, .is_object = true};
    }
}

Address address_of_pointer(const Node *pointer)
{
    if (pointer->kind != NODE_FUNCTION && address_is_value(pointer->type) &&
        pointer->type->kind != TYPE_POINTER)
        return address_of_lvalue(pointer);
    if (pointer->kind == NODE_ADDRESS && pointer->child[0]->kind == NODE_FUNCTION)
        return address_of_pointer(pointer->child[0]);
    if (pointer->kind == NODE_ADDRESS)
        return address_of_lvalue(pointer->child[0]);
    if (pointer->kind == NODE_CAST && address_is_value(pointer->type) &&
        address_is_value(pointer->child[0]->type))
        return address_of_pointer(pointer->child[0]);
    if (pointer->kind != NODE_BINARY)
        return (Address){.base = pointer};

    const Node *left = pointer->child[0];
    if (pointer->operation == OP_COMMA)
        return address_of_pointer(pointer->child[1]);
    if (!address_is_value(left->type) || address_is_null(left))
        return (Address){.base = pointer};
    if (pointer->operation == OP_ADD)
        return advanced(address_of_pointer(left), left->type->element, pointer->child[1]);
    return shifted(address_of_pointer(left), (Offsets){.stride = address_stride(left->type)});
}

Address address_of_argument(const Node *call, int index)
{
    const Node *argument = call->child[index + 1];

    return argument->type->kind == TYPE_RECORD ? address_of_lvalue(argument) : address_of_pointer(argument);
}

Touch address_touch(const Node *parent, const Node *child)
{
    if (!child->type || !ir_is_lvalue(child) || child->type->kind == TYPE_FUNCTION)
        return TOUCH_NONE;
    if (parent && (parent->kind == NODE_OPAQUE || parent->kind == NODE_CODE))
        return TOUCH_BOTH;
    if (child->type->kind == TYPE_ARRAY)
        return TOUCH_NONE;
    switch (parent ? parent->kind : NODE_EVALUATE) {
    case NODE_ADDRESS:
    case NODE_MEMBER:
    case NODE_SIZEOF:
        return TOUCH_NONE;
    case NODE_INCREMENT:
        return TOUCH_BOTH;
    case NODE_ASSIGN:
        if (child != parent->child[0])
            return TOUCH_READ;
        return parent->operation == OP_NONE && child != parent->child[1] ? TOUCH_WRITE : TOUCH_BOTH;
    default:
        return TOUCH_READ;
    }
}

static void walk(const Node *parent, const Node *node, bool (*visit)(const Node *, Touch, void *), void *data)
{
    if (!visit(node, address_touch(parent, node), data))
        return;
    if (node->kind == NODE_DEFINITION)
        for (const Type *type = node->variable->type; type; type = type->element)
            if (type->length_code)
                walk(NULL, type->length_code, visit, data);
    each_child (child, node)
        walk(node, child, visit, data);
}

void address_walk(const Node *root, bool (*visit)(const Node *, Touch, void *), void *data)
{
    if (root)
        walk(NULL, root, visit, data);
}

void address_walk_function(const Function *function, bool (*visit)(const Node *, Touch, void *), void *data)
{
    each (const Variable, parameter, function->parameters)
        for (const Type *type = parameter->type; type; type = type->element)
            address_walk(type->length_code, visit, data);
    address_walk(function->body, visit, data);
}

const Variable *address_source_variable(const Variable *variable)
{
    /* A pointer to a copy of a variable does not hold what that variable held. */
    while (variable->origin && variable->origin != variable &&
           (variable->type->kind != TYPE_POINTER || variable->origin->type->kind == TYPE_POINTER))
        variable = variable->origin;
    return variable;
}
