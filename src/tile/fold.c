/* fold.c: making an instruction, unless it is constant, known already, or simpler than it looks. */
#include "tile/code.h"

#include <string.h>

guint code_hash(const void *data)
{
    const Item *item = data;
    guint64 hash = (guint64)item->value * 31 + (guint64)item->operation * 13 + item->type;

    for (int index = 0; index < item->count; index++)
        hash = hash * 1000003 + (guint64)item->operand[index]->number;
    hash = hash * 67 + (guint64)item->tile;
    return (guint)(hash ^ hash >> 32);
}

/* Sharing a value between two tiles would add traffic that their partition does not have. */
gboolean code_equal(const void *first, const void *second)
{
    const Item *one = first, *other = second;

    return one->operation == other->operation && one->type == other->type && one->value == other->value &&
           one->is_exact == other->is_exact && one->tile == other->tile && one->count == other->count &&
           memcmp(one->operand, other->operand, (size_t)one->count * sizeof(Item *)) == 0;
}

Item *code_leaf(Code *code, int operation, TileType type, long value)
{
    Item *leaf = g_hash_table_lookup(code->known, &(Item){operation, type, value, .tile = NO_TILE});

    if (!leaf) {
        leaf = code_item(code, operation, type, 0);
        leaf->value = value;
        leaf->tile = NO_TILE;
        g_hash_table_add(code->known, leaf);
    }
    return leaf;
}

/* A register does not know its type, so neither does a constant, but for being a truth value. */
Item *code_constant(Code *code, TileType type, long bits)
{
    bits = tile_integer(type, (guint64)bits).integer;
    return code_leaf(code, ITEM_CONSTANT, bits == 0 || bits == 1 ? TILE_BOOL : TILE_I64, bits);
}

static bool is_constant(const Item *item)
{
    return item->operation == ITEM_CONSTANT;
}

static Item *apply(Code *code, int operation, TileType type, bool is_exact, Item *first, Item *second)
{
    return code_emit(code, &(Item){operation, type, .is_exact = is_exact, .count = second ? 2 : 1},
                     (Item *[]){first, second, NULL});
}

Item *code_apply(Code *code, int operation, TileType type, Item *first, Item *second)
{
    return apply(code, operation, type, false, first, second);
}

Item *code_exact(Code *code, int operation, TileType type, Item *first, Item *second)
{
    return apply(code, operation, type, true, first, second);
}

Item *code_long(Code *code, int operation, Item *first, long second)
{
    return code_apply(code, operation, TILE_I64, first, code_constant(code, TILE_I64, second));
}

Item *code_select(Code *code, Item *condition, Item *first, Item *second)
{
    TileType type = first->type == TILE_BOOL && second->type == TILE_BOOL ? TILE_BOOL : TILE_I64;

    return code_emit(code, &(Item){TILE_SELECT, type, .count = 3}, (Item *[]){condition, first, second});
}

Item *code_not(Code *code, Item *condition)
{
    return code_apply(code, TILE_XOR, TILE_BOOL, condition, code_constant(code, TILE_BOOL, 1));
}

static bool adds_constant(const Item *item)
{
    return item->operation == TILE_ADD && is_constant(item->operand[1]);
}

static Item *invert(Code *code, const Item *test)
{
    static const int inverse[] = {TILE_UNEQUAL,   TILE_EQUAL, TILE_AT_MOST,       TILE_LESS,
                                  TILE_NOT_ABOVE, TILE_BELOW, TILE_FLOAT_UNEQUAL, TILE_FLOAT_EQUAL};

    if (test->operation == TILE_XOR && item_is(test->operand[1], 1))
        return test->operand[0];
    if (test->operation < TILE_EQUAL || test->operation > TILE_FLOAT_UNEQUAL)
        return NULL;
    return code_apply(code, inverse[test->operation - TILE_EQUAL], TILE_BOOL, test->operand[1],
                      test->operand[0]);
}

static Item *simplify_select(Code *code, Item *test, Item *first, Item *second)
{
    if (is_constant(test) || first == second)
        return test->value ? first : second;
    if (first->type == TILE_BOOL && item_is(second, 0))
        return code_apply(code, TILE_AND, TILE_BOOL, test, first);
    if (second->type == TILE_BOOL && item_is(first, 1))
        return code_apply(code, TILE_OR, TILE_BOOL, test, second);
    if (item_is(first, 0) && item_is(second, 1))
        return code_not(code, test);
    if (test->operation != TILE_LESS && test->operation != TILE_AT_MOST)
        return NULL;
    if (test->operand[0] == first && test->operand[1] == second)
        return code_apply(code, TILE_MINIMUM, TILE_I64, first, second);
    if (test->operand[0] == second && test->operand[1] == first)
        return code_apply(code, TILE_MAXIMUM, TILE_I64, first, second);
    return NULL;
}

static Item *simplify_by_power(Code *code, const Item *model, Item *left, long right)
{
    Item *bits = code_constant(code, TILE_I64, right > 0 ? __builtin_ctzl((gulong)right) : 0);
    bool is_unsigned = model->type == TILE_U64 || model->type == TILE_U32;

    if (right <= 1 || right & (right - 1))
        return NULL;
    if (model->operation == TILE_MULTIPLY)
        return apply(code, TILE_SHIFT_LEFT, model->type, model->is_exact, left, bits);
    if (model->operation == TILE_DIVIDE && is_unsigned)
        return code_apply(code, TILE_SHIFT_RIGHT, model->type, left, bits);
    if (model->operation == TILE_REMAINDER && is_unsigned)
        return code_apply(code, TILE_AND, model->type, left, code_constant(code, model->type, right - 1));
    return NULL;
}

static Item *simplify_with_constant(Code *code, const Item *model, Item *left, Item *right)
{
    int operation = model->operation;
    TileType type = model->type;
    bool is_test = left->type == TILE_BOOL;

    if (operation == TILE_SUBTRACT)
        return apply(code, TILE_ADD, type, model->is_exact, left,
                     code_constant(code, type, -(gulong)right->value));
    if (right->value == 0 && (operation == TILE_ADD || operation == TILE_OR || operation == TILE_XOR ||
                              operation == TILE_SHIFT_LEFT || operation == TILE_SHIFT_RIGHT))
        return left;
    if (right->value == 0 && (operation == TILE_MULTIPLY || operation == TILE_AND))
        return right;
    if (right->value == 1 &&
        (operation == TILE_MULTIPLY || operation == TILE_DIVIDE || (operation == TILE_AND && is_test)))
        return left;
    if (right->value == 1 && is_test && (operation == TILE_OR || operation == TILE_XOR))
        return operation == TILE_OR ? right : invert(code, left);
    if (right->value == 0 && is_test && (operation == TILE_UNEQUAL || operation == TILE_EQUAL))
        return operation == TILE_UNEQUAL ? left : code_not(code, left);
    if (operation == TILE_ADD && adds_constant(left) &&
        (left->type == type || (tile_bytes(type) == 8 && tile_bytes(left->type) == 8)))
        return apply(code, TILE_ADD, type, model->is_exact && left->is_exact, left->operand[0],
                     code_constant(code, type, (gulong)left->operand[1]->value + (gulong)right->value));
    return simplify_by_power(code, model, left, right->value);
}

static Item *simplify(Code *code, const Item *model, Item *const *operand)
{
    TileValue values[3] = {{0}};
    int constants = 0;
    long moved = 0;

    for (int index = 0; index < model->count; index++) {
        constants += is_constant(operand[index]);
        values[index].integer = operand[index]->value;
    }
    if (constants == model->count)
        return code_constant(
            code, TILE_I64,
            tile_compute(model->operation, model->type, values[0], values[1], values[2]).integer);
    if (model->operation == TILE_SELECT && model->count == 3)
        return simplify_select(code, operand[0], operand[1], operand[2]);
    if (model->count != 2 || model->operation >= TILE_FLOAT_EQUAL)
        return NULL;
    if (is_constant(operand[1]))
        return simplify_with_constant(code, model, operand[0], operand[1]);
    if (is_constant(operand[0]) && (model->operation <= TILE_MAXIMUM || model->operation == TILE_EQUAL ||
                                    model->operation == TILE_UNEQUAL))
        return code_emit(code, model, (Item *[]){operand[1], operand[0]});
    if (operand[0] == operand[1] && (model->operation == TILE_AND || model->operation == TILE_OR))
        return operand[0];
    if (model->operation == TILE_LESS && is_constant(operand[0]) && adds_constant(operand[1]) &&
        operand[1]->is_exact && operand[1]->type == TILE_I64 &&
        !__builtin_sub_overflow(operand[0]->value, operand[1]->operand[1]->value, &moved))
        return code_apply(code, TILE_LESS, TILE_BOOL, code_constant(code, TILE_I64, moved),
                          operand[1]->operand[0]);
    return NULL;
}

/* Just outside the outermost loop that changes none of the operands. */
static Sequence *earliest_home(const Code *code, const Item *item)
{
    Sequence *home = code->open;
    int depth = 0;

    for (int index = 0; index < item->count; index++)
        if (item->operand[index]->home)
            depth = MAX(depth, item->operand[index]->home->depth);
    for (Sequence *sequence = code->open; sequence->depth > depth; sequence = sequence->parent) {
        /* A call is too dear to make in vain. */
        if (item->operation == TILE_CALL && sequence->owner->operation == ITEM_CHOICE)
            break;
        if (sequence->owner->operation == ITEM_LOOP)
            home = sequence->parent;
    }
    return home;
}

Item *code_emit(Code *code, const Item *model, Item *const *operands)
{
    Item *item = model->operation <= TILE_ROOT ? simplify(code, model, operands) : NULL;

    if (item)
        return item;
    if (model->operation >= TILE_LOAD && model->operation <= TILE_RESERVE && item_is(operands[0], 0))
        return operands[0];
    item = code_item(code, model->operation, model->type, model->count);
    if (model->count)
        memcpy(item->operand, operands, (size_t)model->count * sizeof(Item *));
    item->value = model->value;
    item->share = model->share;
    item->is_exact = model->is_exact;
    item->is_pointer = model->is_pointer;
    item->is_spread = model->is_spread;
    if (model->trace) {
        item->trace = code_allocate(code, sizeof(Trace));
        *item->trace = *model->trace;
    }
    if ((item->operation == TILE_LOAD || item->operation == TILE_STORE) && operands[1] &&
        adds_constant(operands[1]) && tile_bytes(operands[1]->type) == 8) {
        item->value += operands[1]->operand[1]->value;
        item->operand[1] = operands[1]->operand[0];
    }
    item->home = code->open;
    if (item_is_pure(item)) {
        Item *known = g_hash_table_lookup(code->known, item);
        if (known && known->home->is_open)
            return known;
        item->home = earliest_home(code, item);
        g_hash_table_add(code->known, item);
    }
    g_ptr_array_add(item->home->items, item);
    return item;
}
