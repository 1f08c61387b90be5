#include "tile/optimize/copy.h"

#include "tile/cost.h"

/* In instructions: what may run in vain without a profile, and what a branch and a surprise are worth. */
enum { TRIVIAL_SIZE = 4, BRANCH_SIZE = 6, SURPRISE_SIZE = 12 };

Copier copier_start(const Code *source, Flattening flattening, bool (*rewrite)(Copier *, Item *), void *data)
{
    Code *code = code_new();

    return (Copier){code,           source, g_new0(Item *, source->count),     NULL,
                    rewrite,        data,   code_constant(code, TILE_BOOL, 1), flattening,
                    .lane = NO_TILE};
}

Code *copy_code(const Code *source, Flattening flattening, bool (*rewrite)(Copier *, Item *), void *data)
{
    Copier copier = copier_start(source, flattening, rewrite, data);

    copy_sequence(&copier, source->root);
    copier_clear(&copier);
    return copier.code;
}

Copier copier_within(const Copier *outer)
{
    Copier copier = *outer;

    copier.map = g_new0(Item *, outer->source->count);
    copier.outer = outer;
    copier.rewrite = NULL;
    return copier;
}

void copier_clear(Copier *copier)
{
    g_clear_pointer(&copier->map, g_free);
}

Item *copy_value(const Copier *copier, const Item *old)
{
    if (!old->home) {
        Item *leaf = code_leaf(copier->code, old->operation, old->type, old->value);
        leaf->is_pointer = old->is_pointer;
        return leaf;
    }
    while (!copier->map[old->number]) {
        copier = copier->outer;
        g_assert(copier);
    }
    return copier->map[old->number];
}

void copy_style(const Copier *copier, const Item *old)
{
    int tile = copier->tiles             ? copier->tiles[old->number]
               : copier->lane == NO_TILE ? old->tile
                                         : copier->lane;

    copier->code->style = (Style){old->line, tile, old->is_shared || copier->is_shared};
}

static void turn(Trace *trace, const Turning *turning)
{
    for (int level = 1; level < TILE_LEVELS; level++)
        if (turning[level].tag) {
            trace->copy[level] = trace->copy[level] << 8 | turning[level].tag;
            trace->first += turning[level].shift * trace->stride[level];
            trace->is_regular &= turning[level].scale || !trace->stride[level];
            trace->stride[level] *= turning[level].scale;
        }
}

Item *copy_with(Copier *copier, const Item *old, Item **operands)
{
    Item model = *old;
    Trace trace;

    if (old->trace) {
        trace = *old->trace;
        model.trace = &trace;
        turn(&trace, copier->turning);
    }
    if (old->operation >= TILE_LOAD && old->operation <= TILE_RESERVE)
        operands[0] = code_apply(copier->code, TILE_AND, TILE_BOOL, copier->mask, operands[0]);
    return copier->map[old->number] =
               old->operation == TILE_COPY ? operands[0] : code_emit(copier->code, &model, operands);
}

static bool is_steady(const Item *carry)
{
    return carry->operand[1] == carry || carry->operand[1] == carry->operand[0];
}

Item *copy_shell(const Copier *copier, const Item *old)
{
    copy_style(copier, old);
    Item *structure = code_open(copier->code, old->operation,
                                old->operation == ITEM_CHOICE ? copy_value(copier, old->operand[0]) : NULL);

    structure->cycle = old->cycle;
    structure->share = old->share;
    structure->value = old->value;
    return structure;
}

Item *copy_open(Copier *copier, const Item *old)
{
    Item *structure = copy_shell(copier, old);

    each (const Item, carry, old->carries) {
        Item *first = copy_value(copier, carry->operand[0]);
        copy_style(copier, carry);
        copier->map[carry->number] =
            is_steady(carry) ? first : code_carry(copier->code, structure, carry->type, first);
    }
    return structure;
}

static bool implies(const Item *condition, const Item *test)
{
    return condition == test || (condition->operation == TILE_AND && condition->type == TILE_BOOL &&
                                 (implies(condition->operand[0], test) || condition->operand[1] == test));
}

void copy_close(Copier *copier, const Item *old, Item *structure)
{
    if (old->operation == ITEM_LOOP)
        structure->operand[0] = copy_value(copier, old->operand[0]);
    each (const Item, carry, old->carries) {
        const Item *next = carry->operand[1];

        /* Only a value with which the loop goes on matters here. */
        while (next->operation == TILE_SELECT && implies(old->operand[0], next->operand[0]))
            next = next->operand[1];
        if (!is_steady(carry))
            copier->map[carry->number]->operand[1] = copy_value(copier, next);
    }
    code_close(copier->code, structure);
    each (const Item, result, old->results) {
        copy_style(copier, result);
        copier->map[result->number] =
            code_result(copier->code, structure, copy_value(copier, result->operand[0]),
                        result->count > 1 ? copy_value(copier, result->operand[1]) : NULL);
    }
}

static void copy_arm_only(Copier *copier, const Item *old, int side)
{
    each (const Item, carry, old->carries)
        copier->map[carry->number] = copy_value(copier, carry->operand[0]);
    copy_sequence(copier, old->arm[side]);
    each (const Item, result, old->results)
        copier->map[result->number] = copy_value(copier, result->operand[side]);
}

static bool should_flatten(const Item *choice, Flattening flattening)
{
    double size[2] = {0}, odds[] = {choice->share, 1 - choice->share};
    bool is_trivial = true;

    for (int side = 0; side < 2; side++)
        each (const Item, item, choice->arm[side]->items) {
            if (item->operation == TILE_RESERVE || item->operation == ITEM_REGION ||
                (item_is_structure(item) &&
                 (item->operation == ITEM_LOOP || !should_flatten(item, flattening))))
                return false;
            is_trivial &= item->operation < TILE_FLOAT_DIVIDE && item->operation != TILE_DIVIDE &&
                          item->operation != TILE_REMAINDER;
            size[side] += item->operation == TILE_CALL ? 1 : cost_size(item);
        }
    if (flattening == FLATTEN_ALL || (is_trivial && size[0] + size[1] <= TRIVIAL_SIZE))
        return true;
    return flattening == FLATTEN_PROFITABLE && size[0] * odds[1] + size[1] * odds[0] + choice->results->len <=
                                                   BRANCH_SIZE + SURPRISE_SIZE * MIN(odds[0], odds[1]);
}

static void flatten(Copier *copier, const Item *old)
{
    Code *code = copier->code;
    Item *mask = copier->mask, *test = copy_value(copier, old->operand[0]);

    for (int side = 0; side < 2; side++) {
        copy_style(copier, old);
        copier->mask = code_apply(code, TILE_AND, TILE_BOOL, mask, side ? code_not(code, test) : test);
        copy_sequence(copier, old->arm[side]);
    }
    copier->mask = mask;
    each (const Item, result, old->results) {
        copy_style(copier, result);
        copier->map[result->number] = code_select(code, test, copy_value(copier, result->operand[0]),
                                                  copy_value(copier, result->operand[1]));
    }
}

static void copy_guarded(Copier *copier, Item *old)
{
    Code *code = copier->code;
    Item *mask = copier->mask, *guard = code_open(code, ITEM_CHOICE, mask);

    copier->mask = code_constant(code, TILE_BOOL, 1);
    copy_plainly(copier, old);
    copier->mask = mask;
    code_close(code, guard);
    each (const Item, result, old->results) {
        copy_style(copier, result);
        copier->map[result->number] =
            code_result(code, guard, copier->map[result->number], code_constant(code, TILE_I64, 0));
    }
}

static void copy_structure(Copier *copier, Item *old)
{
    const Item *test = old->operation == ITEM_CHOICE ? copy_value(copier, old->operand[0]) : NULL;

    if (test && test->operation == ITEM_CONSTANT) {
        copy_arm_only(copier, old, !test->value);
    } else if (old->operation == ITEM_LOOP && item_is(old->operand[0], 0)) {
        copy_arm_only(copier, old, 0);
    } else if (test && should_flatten(old, copier->flattening)) {
        flatten(copier, old);
    } else if (!item_is(copier->mask, 1)) {
        copy_guarded(copier, old);
    } else {
        Item *structure = copy_open(copier, old);
        copy_sequence(copier, old->arm[0]);
        if (test) {
            code_otherwise(copier->code, structure);
            copy_sequence(copier, old->arm[1]);
        }
        copy_close(copier, old, structure);
    }
}

void copy_plainly(Copier *copier, Item *old)
{
    Item *few[3] = {NULL},
         **operands =
             old->count > 3 ? code_allocate(copier->code, (size_t)old->count * sizeof *operands) : few;

    copy_style(copier, old);
    if (item_is_structure(old)) {
        copy_structure(copier, old);
        return;
    }
    for (int index = 0; index < old->count; index++)
        operands[index] = copy_value(copier, old->operand[index]);
    copy_with(copier, old, operands);
}

void copy_item(Copier *copier, Item *old)
{
    copy_style(copier, old);
    if (!copier->rewrite || !copier->rewrite(copier, old))
        copy_plainly(copier, old);
}

void copy_sequence(Copier *copier, const Sequence *old)
{
    each (Item, item, old->items)
        copy_item(copier, item);
}
