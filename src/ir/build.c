#include "ir/build.h"

#include <string.h>

static Node *node_new(NodeKind kind, const Type *type, int count)
{
    Node *node = arena_allocate(sizeof(Node) + (size_t)count * sizeof(Node *));

    *node = (Node){.kind = kind, .type = type, .count = count, .child = (Node **)(node + 1)};
    return node;
}

Node *ir_node(NodeKind kind, const Type *type, int count, ...)
{
    Node *node = node_new(kind, type, count);
    va_list children;

    va_start(children, count);
    for (int index = 0; index < count; index++)
        node->child[index] = va_arg(children, Node *);
    va_end(children);
    return node;
}

Node *ir_node_of_list(NodeKind kind, const Type *type, const GPtrArray *children)
{
    Node *node = node_new(kind, type, (int)children->len);

    for (int index = 0; index < node->count; index++)
        node->child[index] = children->pdata[index];
    return node;
}

Node *ir_copy(const Node *node)
{
    Node *copy = node_new(node->kind, node->type, node->count);
    Node **children = copy->child;

    *copy = *node;
    copy->child = children;
    for (int index = 0; index < node->count; index++)
        children[index] = node->child[index];
    return copy;
}

Node *ir_with_child(Node *node, int index, Node *child)
{
    if (node->child[index] == child)
        return node;
    Node *copy = ir_copy(node);
    copy->child[index] = child;
    return copy;
}

Node *ir_integer(const Type *type, long value)
{
    Node *node = node_new(NODE_INTEGER, type, 0);

    node->value = value;
    return node;
}

Node *ir_long(long value)
{
    return ir_integer(&type_long, value);
}

Node *ir_use(Variable *variable)
{
    Node *node = node_new(NODE_VARIABLE, variable->type, 0);

    node->variable = variable;
    return node;
}

Node *ir_unary(Operation operation, Node *operand)
{
    Node *node = ir_node(NODE_UNARY, operation == OP_NOT ? &type_int : operand->type, 1, operand);

    node->operation = operation;
    return node;
}

static bool is_integer(const Node *node, long value)
{
    return node->kind == NODE_INTEGER && node->value == value;
}

static Node *fold(Operation operation, Node *left, Node *right)
{
    bool are_longs = type_equal(left->type, &type_long) && type_equal(right->type, &type_long);
    long value = 0;

    if (are_longs && left->kind == NODE_INTEGER && right->kind == NODE_INTEGER &&
        ((operation == OP_ADD && !__builtin_add_overflow(left->value, right->value, &value)) ||
         (operation == OP_SUBTRACT && !__builtin_sub_overflow(left->value, right->value, &value)) ||
         (operation == OP_MULTIPLY && !__builtin_mul_overflow(left->value, right->value, &value))))
        return ir_long(value);
    if (left->type->kind == TYPE_FLOAT)
        return NULL;
    if (((operation == OP_ADD || operation == OP_SUBTRACT) && is_integer(right, 0)) ||
        (operation == OP_MULTIPLY && is_integer(right, 1)))
        return left;
    if ((operation == OP_ADD && is_integer(left, 0)) || (operation == OP_MULTIPLY && is_integer(left, 1)))
        return right;
    return NULL;
}

Node *ir_binary(Operation operation, Node *left, Node *right)
{
    Node *folded = fold(operation, left, right);
    if (folded)
        return folded;

    bool is_test = operation >= OP_LESS && operation <= OP_OR;
    const Type *type = is_test ? &type_int : operation == OP_COMMA ? right->type : left->type;
    Node *node = ir_node(NODE_BINARY, type, 2, left, right);
    node->operation = operation;
    return node;
}

Node *ir_convert(const Type *type, Node *value)
{
    if (type_equal(type, value->type))
        return value;
    if (value->kind == NODE_INTEGER && type->kind == TYPE_INTEGER && value->type->is_signed &&
        value->value >= type_lowest(type) && value->value <= type_highest(type))
        return ir_integer(type_unqualified(type), value->value);
    return ir_node(NODE_CAST, type_unqualified(type), 1, value);
}

Node *ir_conditional(Node *condition, Node *then, Node *otherwise)
{
    return ir_node(NODE_CONDITIONAL, then->type, 3, condition, then, otherwise);
}

Node *ir_index(Node *array_or_pointer, Node *index)
{
    Node *pointer = array_or_pointer;

    if (pointer->type->kind == TYPE_ARRAY) {
        pointer = ir_node(NODE_CAST, type_pointer_to(pointer->type->element), 1, pointer);
        pointer->is_implicit = true;
    }
    return ir_node(NODE_INDEX, pointer->type->element, 2, pointer, index);
}

Node *ir_dereference(Node *pointer)
{
    if (pointer->kind == NODE_ADDRESS)
        return pointer->child[0];
    return ir_node(NODE_DEREFERENCE, pointer->type->element, 1, pointer);
}

Node *ir_address(Node *lvalue)
{
    return ir_node(NODE_ADDRESS, type_pointer_to(lvalue->type), 1, lvalue);
}

Node *ir_assign(Node *target, Node *value)
{
    Node *assignment = ir_node(NODE_ASSIGN, target->type, 2, target, value);

    return ir_node(NODE_EVALUATE, NULL, 1, assignment);
}

Node *ir_declare(Variable *variable, Node *initializer)
{
    Node *definition = ir_node(NODE_DEFINITION, NULL, 1, initializer);

    definition->variable = variable;
    return ir_node(NODE_DECLARATION, NULL, 1, definition);
}

Node *ir_block(const GPtrArray *statements)
{
    return ir_node_of_list(NODE_BLOCK, NULL, statements);
}

Node *ir_if(Node *condition, Node *then, Node *otherwise)
{
    return ir_node(NODE_IF, NULL, 3, condition, then, otherwise);
}

Node *ir_counted_loop(Variable *counter, Node *first, Node *end, Node *body)
{
    Node *step = ir_node(NODE_INCREMENT, counter->type, 1, ir_use(counter));

    step->operation = OP_ADD;
    step->is_postfix = true;
    return ir_node(NODE_FOR, NULL, 4, ir_declare(counter, first), ir_binary(OP_LESS, ir_use(counter), end),
                   step, body);
}

static Node *leaf(NodeKind kind, const Type *type, const char *text)
{
    Node *node = node_new(kind, type, 0);

    node->text = text;
    return node;
}

/* An argument sits in a one-child NODE_CODE whose operation tells the emitter what may stand bare. */
static Node *argument(Node *value)
{
    Node *holder = ir_node(NODE_CODE, value->type, 1, value);

    holder->operation = OP_COMMA;
    return holder;
}

static Node *template_piece(char letter, va_list *values)
{
    switch (letter) {
    case 'e':
    case 'n':
        return va_arg(*values, Node *);
    case 'a':
        return argument(va_arg(*values, Node *));
    case 'l':
        return ir_node_of_list(NODE_CODE, NULL, va_arg(*values, GPtrArray *));
    case 'v':
        return ir_use(va_arg(*values, Variable *));
    case 'D': {
        const Variable *variable = va_arg(*values, Variable *);
        return leaf(NODE_TYPE, variable->type, variable->name);
    }
    case 't':
        return leaf(NODE_TYPE, va_arg(*values, const Type *), NULL);
    case 'd':
        return leaf(NODE_TEXT, NULL, arena_printf("%ld", va_arg(*values, long)));
    case 's':
        return leaf(NODE_TEXT, NULL, va_arg(*values, const char *));
    default:
        g_assert(letter == '%');
        return leaf(NODE_TEXT, NULL, "%");
    }
}

Node *ir_code(const Type *type, const char *format, ...)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    va_list values;

    va_start(values, format);
    while (*format) {
        int length = (int)strcspn(format, "%");
        Node *piece = length ? leaf(NODE_TEXT, NULL, arena_printf("%.*s", length, format))
                             : template_piece(format[1], &values);
        if (piece)
            g_ptr_array_add(pieces, piece);
        format += length ? length : 2;
    }
    va_end(values);
    return ir_node_of_list(NODE_CODE, type, pieces);
}

Namer *namer_new(const Unit *unit)
{
    GHashTable *taken = g_hash_table_new(g_str_hash, g_str_equal);

    return arena_copy(&((Namer){unit, arena_adopt(taken, (GDestroyNotify)g_hash_table_unref)}));
}

Variable *namer_variable(Namer *namer, const char *hint, const Type *type)
{
    Variable *variable = arena_new(Variable);
    char *name = arena_printf("%s", hint);

    for (int number = 2;
         g_hash_table_contains(namer->unit->names, name) || g_hash_table_contains(namer->taken, name);
         number++)
        name = arena_printf("%s_%d", hint, number);
    g_hash_table_add(namer->taken, name);
    variable->name = name;
    variable->type = type;
    variable->is_defined = true;
    return variable;
}
