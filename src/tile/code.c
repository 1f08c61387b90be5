#include "tile/code.h"

void *code_allocate(Code *code, size_t size)
{
    void *block = g_malloc0(size + 1);

    g_ptr_array_add(code->blocks, block);
    return block;
}

GPtrArray *code_list(Code *code)
{
    GPtrArray *list = g_ptr_array_new();

    g_ptr_array_add(code->lists, list);
    return list;
}

static Sequence *open_sequence(Code *code, Item *owner, Sequence *parent)
{
    Sequence *sequence = code_allocate(code, sizeof *sequence);

    *sequence = (Sequence){code_list(code), owner, parent, parent ? parent->depth + 1 : 0, .is_open = true};
    return code->open = sequence;
}

Code *code_new(void)
{
    Code *code = g_new0(Code, 1);

    code->style.tile = NO_TILE;
    code->known = g_hash_table_new(code_hash, code_equal);
    code->blocks = g_ptr_array_new_with_free_func(g_free);
    code->lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    code->root = open_sequence(code, NULL, NULL);
    return code;
}

void code_free(Code *code)
{
    g_hash_table_unref(code->known);
    g_ptr_array_unref(code->blocks);
    g_ptr_array_unref(code->lists);
    g_free(code);
}

void code_replace(Code **code, Code *replacement)
{
    code_free(*code);
    *code = replacement;
}

Item *code_item(Code *code, int operation, TileType type, int count)
{
    Item *item = code_allocate(code, sizeof(Item) + (size_t)MAX(count, 1) * sizeof(Item *));

    *item = (Item){operation,
                   type,
                   .number = code->count++,
                   .line = code->style.line,
                   .is_shared = code->style.is_shared,
                   .tile = code->style.tile,
                   .count = count};
    return item;
}

Item *code_open(Code *code, int operation, Item *condition)
{
    Item *structure = code_item(code, operation, TILE_BOOL, operation != ITEM_REGION);

    structure->operand[0] = condition;
    structure->share = 1;
    structure->home = code->open;
    structure->carries = code_list(code);
    structure->results = code_list(code);
    structure->arm[0] = open_sequence(code, structure, code->open);
    return structure;
}

void code_otherwise(Code *code, Item *choice)
{
    code->open->is_open = false;
    choice->arm[1] = open_sequence(code, choice, choice->home);
}

void code_close(Code *code, Item *structure)
{
    if (structure->operation == ITEM_CHOICE && !structure->arm[1])
        code_otherwise(code, structure);
    code->open->is_open = false;
    code->open = structure->home;
    g_ptr_array_add(code->open->items, structure);
}

Item *code_carry(Code *code, Item *loop, TileType type, Item *first)
{
    Item *carry = code_item(code, ITEM_CARRY, type, 2);

    carry->operand[0] = carry->operand[1] = first;
    carry->home = loop->arm[0];
    carry->owner = loop;
    g_ptr_array_add(loop->carries, carry);
    return carry;
}

/* `second` is NULL unless the structure is a choice. */
Item *code_result(Code *code, Item *structure, Item *first, Item *second)
{
    if (!item_is_within(first, structure) && (!second || second == first))
        return first;
    if (second && item_is(first, 1) && item_is(second, 0))
        return structure->operand[0];
    if (second && item_is(first, 0) && item_is(second, 1))
        return code_not(code, structure->operand[0]);
    each (Item, known, structure->results)
        if (known->operand[0] == first && (!second || known->operand[1] == second))
            return known;

    bool is_test = first->type == TILE_BOOL && (!second || second->type == TILE_BOOL);
    Item *result = code_item(code, ITEM_RESULT, is_test ? TILE_BOOL : TILE_I64, second ? 2 : 1);
    result->operand[0] = first;
    if (second)
        result->operand[1] = second;
    result->home = structure->home;
    result->owner = structure;
    g_ptr_array_add(structure->results, result);
    return result;
}

static void weigh(Sequence *sequence, double visits)
{
    sequence->visits = visits;
    each (Item, item, sequence->items) {
        if (item->arm[0])
            weigh(item->arm[0], visits * item->share);
        if (item->arm[1])
            weigh(item->arm[1], visits * (1 - item->share));
    }
}

void code_weigh(Code *code)
{
    weigh(code->root, 1);
}

static void flatten(const Sequence *sequence, GPtrArray *all)
{
    if (sequence->owner)
        g_ptr_array_extend(all, sequence->owner->carries, NULL, NULL);
    each (Item, item, sequence->items) {
        g_ptr_array_add(all, item);
        for (int side = 0; side < 2 && item->arm[side]; side++)
            flatten(item->arm[side], all);
        if (item->results)
            g_ptr_array_extend(all, item->results, NULL, NULL);
    }
}

GPtrArray *code_flatten(const Sequence *sequence)
{
    GPtrArray *all = g_ptr_array_new();

    flatten(sequence, all);
    return all;
}

bool item_is_structure(const Item *item)
{
    return item->arm[0] != NULL;
}

bool item_is_pure(const Item *item)
{
    return item->operation <= TILE_ROOT || (item->operation == TILE_CALL && !item->trace);
}

bool item_is_free(const Item *item)
{
    return item->operation >= TILE_COPY && item->operation != ITEM_CHOICE && item->operation != ITEM_LOOP;
}

bool item_is(const Item *item, long constant)
{
    return item->operation == ITEM_CONSTANT && item->value == constant;
}

bool item_is_within(const Item *item, const Item *structure)
{
    const Sequence *sequence = item->home;

    while (sequence && sequence->depth > structure->arm[0]->depth)
        sequence = sequence->parent;
    return sequence && sequence->owner == structure;
}

bool item_holds(const Item *structure, int operation)
{
    for (int side = 0; side < 2 && structure->arm[side]; side++)
        each (const Item, item, structure->arm[side]->items)
            if (item->operation == operation || item_holds(item, operation))
                return true;
    return false;
}

Item *item_loop(const Item *item)
{
    for (const Sequence *sequence = item->home; sequence && sequence->owner; sequence = sequence->parent)
        if (sequence->owner->operation == ITEM_LOOP)
            return sequence->owner;
    return NULL;
}

Item *item_ancestor(const Item *item, const Sequence *sequence)
{
    while (item && item->home && item->home != sequence)
        item = item->home->owner;
    if (!item || !item->home || item->operation == ITEM_CARRY)
        return NULL;
    return item->operation == ITEM_RESULT ? item->owner : (Item *)item;
}

/* A pointer is always the first operand of the arithmetic on it. */
const Item *item_object(const Item *address)
{
    for (;; address = address->operand[0]) {
        const Item *next = address->operation == ITEM_CARRY ? address->operand[1] : NULL;

        if (address->operation == ITEM_SYMBOL || address->operation == ITEM_FRAME ||
            address->operation == TILE_RESERVE)
            return address;
        if (next ? next->operation != TILE_ADD || next->operand[0] != address
                 : address->operation != TILE_ADD)
            return NULL;
    }
}

const char *item_name(int operation)
{
    static const char *const names[TILE_OPERATIONS] = {
        "add",    "mul",    "and",     "or",     "xor",    "min",    "max",    "sub",  "div",
        "rem",    "shl",    "shr",     "ext",    "sel",    "eq",     "ne",     "lt",   "le",
        "ltu",    "leu",    "feq",     "fne",    "flt",    "fle",    "fneg",   "fabs", "fadd",
        "fsub",   "fround", "itof",    "utof",   "ftoi",   "fmul",   "fdiv",   "sqrt", "load",
        "store",  "call",   "reserve", "return", "jump",   "branch", "branch", "send", "receive",
        "signal", "wait",   "halt",    "copy",   "origin", "enter",  "count",  "mark"};

    return names[operation];
}
