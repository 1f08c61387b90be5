/* expression.c: C's operators and conversions as instructions. */
#include "tile/lower/lowerer.h"

#include "ir/walk.h"

#include <stdlib.h>
#include <string.h>

static Item *real_constant(Code *code, double real)
{
    return code_constant(code, TILE_I64, (TileValue){.real = real}.integer);
}

static Item *is_nonzero(Code *code, Item *value, const Type *type)
{
    return code_apply(code, type->kind == TYPE_FLOAT ? TILE_FLOAT_UNEQUAL : TILE_UNEQUAL, TILE_BOOL, value,
                      code_constant(code, TILE_I64, 0));
}

static bool keeps_value(TileType from, TileType to)
{
    bool is_signed = from % 2 == 0;

    return from == to || from == TILE_BOOL || tile_bytes(to) == 8 ||
           (tile_bytes(from) < tile_bytes(to) && (!is_signed || to % 2 == 0));
}

Item *lowerer_convert(Lowerer *lowerer, const Node *site, Item *value, const Type *from, const Type *to)
{
    Code *code = lowerer->code;

    if (to->kind == TYPE_VOID || to->kind == TYPE_RECORD)
        return value;

    TileType old = lowerer_type(lowerer, site, from), new = lowerer_type(lowerer, site, to);
    if (new == TILE_BOOL)
        return is_nonzero(code, value, from);
    if (old >= TILE_F32 && new >= TILE_F32)
        return new < old ? code_apply(code, TILE_FLOAT_ROUND, new, value, NULL) : value;
    if (old >= TILE_F32)
        return code_apply(code, TILE_TRUNCATE, new, value, NULL);
    if (new >= TILE_F32)
        return code_apply(code, old == TILE_U64 ? TILE_FROM_UNSIGNED : TILE_FROM_SIGNED, new, value, NULL);
    return keeps_value(old, new) || value->type == TILE_BOOL
               ? value
               : code_apply(code, TILE_CONVERT, new, value, NULL);
}

static Item *compare(Code *code, Operation operation, TileType type, Item *left, Item *right)
{
    static const int tests[][3] = {[OP_LESS] = {TILE_LESS, TILE_BELOW, TILE_FLOAT_LESS},
                                   [OP_LESS_EQUAL] = {TILE_AT_MOST, TILE_NOT_ABOVE, TILE_FLOAT_AT_MOST},
                                   [OP_EQUAL] = {TILE_EQUAL, TILE_EQUAL, TILE_FLOAT_EQUAL},
                                   [OP_NOT_EQUAL] = {TILE_UNEQUAL, TILE_UNEQUAL, TILE_FLOAT_UNEQUAL}};

    if (operation == OP_GREATER || operation == OP_GREATER_EQUAL)
        return compare(code, operation == OP_GREATER ? OP_LESS : OP_LESS_EQUAL, type, right, left);
    return code_apply(code, tests[operation][type >= TILE_F32 ? 2 : type == TILE_U64], TILE_BOOL, left,
                      right);
}

/* Dividing by a power of two is exactly a multiplication. */
static Item *real_arithmetic(Code *code, Operation operation, TileType type, Item *left, Item *right)
{
    static const int operations[] = {[OP_ADD] = TILE_FLOAT_ADD,
                                     [OP_SUBTRACT] = TILE_FLOAT_SUBTRACT,
                                     [OP_MULTIPLY] = TILE_FLOAT_MULTIPLY,
                                     [OP_DIVIDE] = TILE_FLOAT_DIVIDE};
    double divisor = (TileValue){right->value}.real;
    int exponent = 0;

    if (operation == OP_DIVIDE && right->operation == ITEM_CONSTANT && frexp(divisor, &exponent) == 0.5 &&
        abs(exponent) < 100)
        return code_apply(code, TILE_FLOAT_MULTIPLY, type, left, real_constant(code, 1 / divisor));
    return code_apply(code, operations[operation], type, left, right);
}

static Item *arithmetic(Lowerer *lowerer, Operation operation, TileType type, Item *left, Item *right)
{
    static const int operations[] = {[OP_ADD] = TILE_ADD,
                                     [OP_SUBTRACT] = TILE_SUBTRACT,
                                     [OP_MULTIPLY] = TILE_MULTIPLY,
                                     [OP_DIVIDE] = TILE_DIVIDE,
                                     [OP_REMAINDER] = TILE_REMAINDER,
                                     [OP_SHIFT_LEFT] = TILE_SHIFT_LEFT,
                                     [OP_SHIFT_RIGHT] = TILE_SHIFT_RIGHT,
                                     [OP_BIT_AND] = TILE_AND,
                                     [OP_BIT_OR] = TILE_OR,
                                     [OP_BIT_XOR] = TILE_XOR};
    bool is_exact = operation <= OP_MULTIPLY && (type == TILE_I32 || type == TILE_I64) &&
                    !lowerer->program.unit->dialect.signed_wraps;

    if (type >= TILE_F32)
        return real_arithmetic(lowerer->code, operation, type, left, right);
    return (is_exact ? code_exact : code_apply)(lowerer->code, operations[operation], type, left, right);
}

static Item *advance(Lowerer *lowerer, const Node *pointer, Operation operation, Item *address, Item *count)
{
    Code *code = lowerer->code;
    Item *stride = lowerer_stride(lowerer, pointer);

    if (operation == OP_SUBTRACT)
        stride = code_long(code, TILE_MULTIPLY, stride, -1);
    return code_apply(code, TILE_ADD, TILE_U64, address,
                      code_apply(code, TILE_MULTIPLY, TILE_I64, count, stride));
}

static Item *distance(Lowerer *lowerer, const Node *pointer, Item *left, Item *right)
{
    Item *bytes = code_apply(lowerer->code, TILE_SUBTRACT, TILE_I64, left, right),
         *stride = lowerer_stride(lowerer, pointer);

    if (stride->operation == ITEM_CONSTANT && __builtin_popcountl((gulong)stride->value) == 1)
        return code_long(lowerer->code, TILE_SHIFT_RIGHT, bytes, __builtin_ctzl((gulong)stride->value));
    return code_apply(lowerer->code, TILE_DIVIDE, TILE_I64, bytes, stride);
}

static Item *logical(Lowerer *lowerer, const Node *node)
{
    Code *code = lowerer->code;
    bool is_or = node->operation == OP_OR;
    Item *choice = code_open(code, ITEM_CHOICE, lowerer_test(lowerer, node->child[0]));
    Item *known = code_constant(code, TILE_BOOL, is_or);

    if (is_or)
        code_otherwise(code, choice);
    Item *second = lowerer_test(lowerer, node->child[1]);
    code_close(code, choice);
    return code_result(code, choice, is_or ? known : second, is_or ? second : known);
}

static Item *binary(Lowerer *lowerer, const Node *node)
{
    const Node *first = node->child[0], *second = node->child[1];

    if (node->operation == OP_AND || node->operation == OP_OR)
        return logical(lowerer, node);

    Item *left = lowerer_value(lowerer, first), *right = lowerer_value(lowerer, second);
    if (node->operation == OP_COMMA)
        return right;
    if (node->operation >= OP_LESS)
        return compare(lowerer->code, node->operation, lowerer_type(lowerer, node, first->type), left, right);
    if (first->type->kind == TYPE_POINTER)
        return second->type->kind == TYPE_POINTER ? distance(lowerer, first, left, right)
                                                  : advance(lowerer, first, node->operation, left, right);
    return arithmetic(lowerer, node->operation, lowerer_type(lowerer, node, node->type), left, right);
}

static Item *unary(Lowerer *lowerer, const Node *node)
{
    Code *code = lowerer->code;

    if (node->operation == OP_NOT)
        return code_not(code, lowerer_test(lowerer, node->child[0]));

    TileType type = lowerer_type(lowerer, node, node->type);
    Item *value = lowerer_value(lowerer, node->child[0]);
    if (node->operation == OP_COMPLEMENT)
        return code_apply(code, TILE_XOR, type, value, code_constant(code, type, -1));
    if (node->operation != OP_NEGATE)
        return value;
    return type >= TILE_F32 ? code_apply(code, TILE_FLOAT_NEGATE, type, value, NULL)
                            : arithmetic(lowerer, OP_SUBTRACT, type, code_constant(code, type, 0), value);
}

static const Type *promoted(const Type *type)
{
    return type->kind == TYPE_INTEGER && type->size < type_int.size ? &type_int : type;
}

/* `value` has the type `computed`, unless it is a count. */
static Item *update(Lowerer *lowerer, const Node *node, const Type *computed, Item *value)
{
    const Node *target = node->child[0];
    TileType type = lowerer_type(lowerer, target, target->type);
    Spot spot = lowerer_spot(lowerer, target);
    Item *old = node->operation == OP_NONE ? NULL : lowerer_load(lowerer, spot, type);

    if (old && target->type->kind == TYPE_POINTER) {
        value = advance(lowerer, target, node->operation, old, value);
    } else if (old) {
        value = arithmetic(lowerer, node->operation, lowerer_type(lowerer, node, computed),
                           lowerer_convert(lowerer, node, old, target->type, computed), value);
        value = lowerer_convert(lowerer, node, value, computed, target->type);
    }
    lowerer_store(lowerer, spot, type, value);
    return node->is_postfix ? old : value;
}

static Item *assign(Lowerer *lowerer, const Node *node)
{
    const Node *target = node->child[0], *value = node->child[1];
    bool is_shift = node->operation == OP_SHIFT_LEFT || node->operation == OP_SHIFT_RIGHT;

    if (target->type->kind != TYPE_RECORD)
        return update(lowerer, node, is_shift ? promoted(target->type) : value->type,
                      lowerer_value(lowerer, value));

    Spot from = lowerer_spot(lowerer, value), to = lowerer_spot(lowerer, target);
    lowerer_copy(lowerer, to, from, target->type);
    return to.address;
}

static Item *conditional(Lowerer *lowerer, const Node *node)
{
    Item *choice = code_open(lowerer->code, ITEM_CHOICE, lowerer_test(lowerer, node->child[0]));
    Item *first = lowerer_value(lowerer, node->child[1]);

    code_otherwise(lowerer->code, choice);
    Item *second = lowerer_value(lowerer, node->child[2]);
    code_close(lowerer->code, choice);
    return code_result(lowerer->code, choice, first, second);
}

static Item *literal(Lowerer *lowerer, const Node *node)
{
    /* This process keeps the C locale for numbers. */
    bool is_single = lowerer_type(lowerer, node, node->type) == TILE_F32;

    return real_constant(lowerer->code, is_single ? strtof(node->text, NULL) : strtod(node->text, NULL));
}

static Item *statements(Lowerer *lowerer, const Node *node)
{
    const Node *block = node->child[0], *last = block->count ? block->child[block->count - 1] : NULL;
    bool has_value = last && last->kind == NODE_EVALUATE;
    Node head = *block;

    head.count -= has_value;
    if (lowerer_statement(lowerer, &head))
        return lowerer_refuse(lowerer, node, "a jump out of a statement expression");
    return has_value ? lowerer_value(lowerer, last->child[0]) : code_constant(lowerer->code, TILE_I64, 0);
}

/* The calls of heddle's runtime in a dependence graph's requirements, which are text and arguments. */
static Item *helper(Lowerer *lowerer, const Node *node)
{
    const Type *type = NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    Code *code = lowerer->code;
    Item *argument[2] = {NULL};
    int count = 0;

    each_child (piece, node) {
        if (piece->kind == NODE_TEXT && count == 0)
            g_string_append(name, piece->text);
        else if (piece->kind == NODE_TEXT && g_ascii_isdigit(*piece->text) && count < 2)
            argument[count++] = code_constant(code, TILE_I64, g_ascii_strtoll(piece->text, NULL, 10));
        else if (piece->kind != NODE_TEXT && count < 2)
            argument[count++] = lowerer_value(lowerer, piece);
        type = piece->type ? piece->type : type;
    }
    if (count == 1 && name->len == 0)
        return argument[0];
    if (count == 1 && type && g_str_equal(name->str, "heddle_fits("))
        return lowerer_fits(lowerer, argument[0], type);
    if (count == 2 && (g_str_equal(name->str, "heddle_min(") || g_str_equal(name->str, "heddle_max(")))
        return code_apply(code, strstr(name->str, "min") ? TILE_MINIMUM : TILE_MAXIMUM, TILE_I64, argument[0],
                          argument[1]);
    if (count != 2 || !g_str_equal(name->str, "heddle_floor_divide("))
        return lowerer_refuse(lowerer, node, "this run-time test");
    Item *rest = code_apply(code, TILE_REMAINDER, TILE_I64, argument[0], argument[1]);
    return code_apply(code, TILE_SUBTRACT, TILE_I64,
                      code_apply(code, TILE_DIVIDE, TILE_I64, argument[0], argument[1]),
                      code_apply(code, TILE_LESS, TILE_BOOL, rest, code_constant(code, TILE_I64, 0)));
}

static Item *lower_value(Lowerer *lowerer, const Node *node)
{
    Code *code = lowerer->code;

    switch (node->kind) {
    case NODE_INTEGER:
        return code_constant(code, lowerer_type(lowerer, node, node->type), node->value);
    case NODE_FLOAT:
        return literal(lowerer, node);
    case NODE_FUNCTION:
        return lowerer_symbol(lowerer, node);
    case NODE_UNARY:
        return unary(lowerer, node);
    case NODE_BINARY:
        return binary(lowerer, node);
    case NODE_ASSIGN:
        return assign(lowerer, node);
    case NODE_INCREMENT:
        return update(lowerer, node, promoted(node->child[0]->type),
                      node->type->kind == TYPE_FLOAT ? real_constant(code, 1)
                                                     : code_constant(code, TILE_I64, 1));
    case NODE_CONDITIONAL:
        return conditional(lowerer, node);
    case NODE_CAST:
        if (node->type->kind == TYPE_RECORD && node->child[0]->type->kind != TYPE_RECORD)
            return lowerer_refuse(lowerer, node, "a cast to a union");
        return lowerer_convert(lowerer, node, lowerer_value(lowerer, node->child[0]), node->child[0]->type,
                               node->type);
    case NODE_ADDRESS:
        return lowerer_spot(lowerer, node->child[0]).address;
    case NODE_CALL:
        return lowerer_call(lowerer, node);
    case NODE_STATEMENTS:
        return statements(lowerer, node);
    case NODE_SIZEOF:
        return lowerer_extent(lowerer, node->child[0]);
    case NODE_CODE:
        return helper(lowerer, node);
    case NODE_VARIABLE:
    case NODE_STRING:
    case NODE_DEREFERENCE:
    case NODE_INDEX:
    case NODE_MEMBER:
    case NODE_COMPOUND: {
        Spot spot = lowerer_spot(lowerer, node);
        TileType type = lowerer_type(lowerer, node, node->type);
        return type_is_scalar(node->type) ? lowerer_load(lowerer, spot, type) : spot.address;
    }
    default:
        return lowerer_refuse(lowerer, node,
                              node->kind == NODE_OPAQUE ? arena_printf("this construct (%s)", node->text)
                                                        : "this expression");
    }
}

Item *lowerer_value(Lowerer *lowerer, const Node *node)
{
    Style *style = &lowerer->code->style;
    unsigned line = style->line;

    if (lowerer->failure)
        return code_constant(lowerer->code, TILE_I64, 0);
    if (node->span.line)
        style->line = node->span.line;
    Item *value = lower_value(lowerer, node);
    style->line = line;
    return value;
}

Item *lowerer_test(Lowerer *lowerer, const Node *node)
{
    return is_nonzero(lowerer->code, lowerer_value(lowerer, node), node->type);
}
