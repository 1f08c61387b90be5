/* Reading expressions: the order of evaluation, and assignments. */
#include "analysis/symbolic/reader.h"
#include "ir/update.h"

static bool is_register(const Node *node)
{
    return node->kind == NODE_VARIABLE && ir_is_register(node->variable);
}

static Value read_integer(Reader *reader, const Node *node)
{
    Value value = value_unknown(reader, reader_copy(node));
    const Polynomial *number = polynomial_constant(node->value);

    value.closed = value.code;
    if (number && node->type->kind == TYPE_INTEGER && node->type->size <= type_long.size) {
        value.number = number;
        value.may_wrap = node->value < type_lowest(node->type);
    }
    return value;
}

static Value read_cast(Reader *reader, const Node *node)
{
    const Node *operand = node->child[0];

    if (node->count > 1)
        reader_give_up(reader, node, "a cast to a variable-length array type is not modelled");
    if (operand->type->kind == TYPE_ARRAY)
        return arithmetic_convert(reader, node, node->type, place_read(reader, operand));
    Value value = node->type->kind == TYPE_VOID ? expression_discard(reader, operand)
                                                : expression_read(reader, operand);
    return arithmetic_convert(reader, node, node->type, value);
}

/* Reads code that runs only if `test` holds. */
static Value read_if(Reader *reader, const Test *test, const Node *node)
{
    Scope *outer = reader_narrow(reader, test);
    Value value = expression_read(reader, node);

    reader->scope = outer;
    return value;
}

static Value read_condition(Reader *reader, const Node *node)
{
    Value value = expression_read(reader, node);

    value.test = value_truth(reader, &value, node);
    if (value.test)
        value_commit(reader, &value);
    return value;
}

static Value read_binary(Reader *reader, const Node *node)
{
    if (node->operation == OP_COMMA) {
        Value left = expression_discard(reader, node->child[0]),
              right = expression_read(reader, node->child[1]);
        right.code = ir_binary(OP_COMMA, left.code, right.code);
        right.closed = left.closed ? right.closed : NULL;
        return right;
    }
    if (node->operation != OP_AND && node->operation != OP_OR) {
        Value left = expression_read(reader, node->child[0]), right = expression_read(reader, node->child[1]);
        bool divides = node->operation == OP_DIVIDE || node->operation == OP_REMAINDER;
        reader_charge(reader, divides && right.code->kind != NODE_INTEGER ? 5
                              : node->type->kind == TYPE_FLOAT            ? 0.5
                                                                          : 0.2);
        return arithmetic_binary(reader, node, left, right);
    }
    Value left = read_condition(reader, node->child[0]);
    const Binding *fork = reader->bindings;
    Value right =
        read_if(reader, node->operation == OP_AND ? left.test : test_not(left.test), node->child[1]);
    right.test = value_truth(reader, &right, node->child[1]);
    reader_merge(reader, fork, fork);
    return arithmetic_binary(reader, node, left, right);
}

static Value read_conditional(Reader *reader, const Node *node)
{
    Value condition = read_condition(reader, node->child[0]);
    const Binding *fork = reader->bindings;
    Value then = read_if(reader, condition.test, node->child[1]);
    const Binding *after_then = reader->bindings;

    reader->bindings = fork;
    Value otherwise = read_if(reader, test_not(condition.test), node->child[2]);
    reader_merge(reader, fork, after_then);
    return arithmetic_select(reader, node, condition, then, otherwise);
}

/* What `target OP= operand` or an increment stores. */
static Value updated_value(Reader *reader, const Node *node, Value old, Value operand)
{
    const Type *target = node->child[0]->type, *type = operand.code->type;
    bool is_shift = node->operation == OP_SHIFT_LEFT || node->operation == OP_SHIFT_RIGHT;

    if (target->kind == TYPE_POINTER)
        return place_advance(reader, node->child[0], old, operand, node->operation == OP_SUBTRACT);
    if (is_shift || node->kind == NODE_INCREMENT)
        type = target->kind == TYPE_INTEGER && target->size < type_int.size ? &type_int
                                                                            : type_unqualified(target);
    if (node->kind == NODE_INCREMENT)
        operand = arithmetic_convert(reader, node, type, operand);
    old = arithmetic_convert(reader, node, type, old);

    Node *operation = ir_node(NODE_BINARY, type, 2, node->child[0], node->count > 1 ? node->child[1] : node);
    operation->operation = node->operation;
    operation->origin = node->origin;
    return arithmetic_convert(reader, node, target, arithmetic_binary(reader, operation, old, operand));
}

static Value assign_register(Reader *reader, const Node *node, Value operand)
{
    Variable *variable = node->child[0]->variable;
    Node *code = reader_copy(node);
    Value stored = operand, old = {0};

    code->child[0] = reader_copy(node->child[0]);
    if (node->kind == NODE_ASSIGN)
        code->child[1] = operand.code;
    if (node->operation != OP_NONE) {
        old = reader_look_up(reader, variable);
        stored = updated_value(reader, node, old, operand);
        /* The variable may turn out to be dead, so nothing may read it that need not. */
        if (old.closed)
            code = ir_node(NODE_ASSIGN, node->type, 2, code->child[0], stored.code);
    }
    reader_bind(reader, variable, stored);
    if (g_ptr_array_find(reader->nest->live, variable, NULL))
        value_expose(&stored);
    if (!node->is_postfix) {
        stored.code = code;
        return stored;
    }
    old.code = old.closed ? ir_binary(OP_COMMA, code, old.closed) : code;
    return old;
}

static Value read_assignment(Reader *reader, const Node *node)
{
    const Node *target = node->child[0];
    Value operand = node->kind == NODE_ASSIGN ? expression_read(reader, node->child[1])
                                              : read_integer(reader, ir_integer(&type_int, 1));

    reader_charge(reader, 0.3);
    if (is_register(target))
        return assign_register(reader, node, operand);

    value_expose(&operand);
    Value place = place_read(reader, target);
    Node *code = ir_with_child(reader_copy(node), 0, place.code);
    if (node->operation != OP_NONE)
        place_access(reader, target, &place, false);
    place_access(reader, target, &place, true);
    return value_unknown(reader, node->kind == NODE_ASSIGN ? ir_with_child(code, 1, operand.code) : code);
}

Value expression_discard(Reader *reader, const Node *node)
{
    guint first = reader->nest->accesses->len;
    Value value = expression_read(reader, node);
    Update update;

    if (ir_match_update(node, &update))
        for (guint index = first; index < reader->nest->accesses->len; index++) {
            Access *access = reader->nest->accesses->pdata[index];
            if (access->site == update.target || access->site == update.old)
                access->update = update.operation;
        }
    return value;
}

static Value read_children(Reader *reader, const Node *node)
{
    Node *code = reader_copy(node);

    each_child (child, node) {
        bool is_value = child->type || child->kind == NODE_ENTRY || child->kind == NODE_LIST;
        Value value =
            is_value ? expression_read(reader, child) : (Value){.code = statement_read(reader, child)};
        value_expose(&value);
        code->child[child_index] = value.code;
    }
    return value_unknown(reader, code);
}

Value expression_read(Reader *reader, const Node *node)
{
    if (--reader->fuel == 0)
        reader_give_up(reader, reader->nest->source, "the loop is too large to analyze");

    switch (node->kind) {
    case NODE_INTEGER:
        return read_integer(reader, node);
    case NODE_VARIABLE:
    case NODE_DEREFERENCE:
    case NODE_INDEX:
    case NODE_MEMBER:
    case NODE_COMPOUND:
        if (!is_register(node))
            return place_load(reader, node, place_read(reader, node));
        return reader_look_up(reader, node->variable);
    case NODE_ADDRESS:
        return ir_is_lvalue(node->child[0]) ? place_read(reader, node) : read_children(reader, node);
    case NODE_CAST:
        return read_cast(reader, node);
    case NODE_UNARY:
        return arithmetic_unary(reader, node, expression_read(reader, node->child[0]));
    case NODE_BINARY:
        return read_binary(reader, node);
    case NODE_CONDITIONAL:
        return read_conditional(reader, node);
    case NODE_ASSIGN:
    case NODE_INCREMENT:
        return read_assignment(reader, node);
    case NODE_CALL:
        return call_read(reader, node);
    case NODE_SIZEOF:
        return value_unknown(reader,
                             ir_with_child(reader_copy(node), 0, place_read(reader, node->child[0]).code));
    case NODE_OPAQUE:
        reader_give_up(reader, node, arena_printf("heddle does not model %s", node->text));
        return value_unknown(reader, reader_copy(node));
    default:
        return read_children(reader, node);
    }
}
