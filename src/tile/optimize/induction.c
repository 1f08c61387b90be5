/* induction.c: the values that a loop carries in a regular way, and the count of its iterations. */
#include "tile/optimize/copy.h"

/* A loop that goes on while `tested`, an induction or a constant away from one, has not passed `bound`. */
typedef struct {
    const Item *carry, *tested, *bound;
    long step;
    bool is_tested_first; /* it is the comparison's first operand */
} Count;

Item *induction_step(const Item *carry)
{
    const Item *next = carry->operation == ITEM_CARRY ? carry->operand[1] : NULL;

    if (!next || next->operation != TILE_ADD || (next->operand[0] != carry && next->operand[1] != carry))
        return NULL;
    Item *step = next->operand[next->operand[0] == carry];
    return item_is_within(step, carry->owner) ? NULL : step;
}

Item *induction_after(const Copier *copier, const Item *carry, Item *start, Item *iterations)
{
    const Item *next = carry->operand[1];
    Item *gain = code_apply(copier->code, TILE_MULTIPLY, next->type,
                            copy_value(copier, induction_step(carry)), iterations);

    return (next->is_exact && gain->operation == ITEM_CONSTANT ? code_exact : code_apply)(
        copier->code, TILE_ADD, next->type, start, gain);
}

/* An induction that may wrap is trusted only where it cannot step over its bound. */
static bool reaches_bound(const Count *count, int comparison)
{
    const Item *next = count->carry->operand[1];
    bool is_strict = comparison == TILE_LESS || comparison == TILE_BELOW,
         is_wide = tile_bytes(next->type) == 8;
    bool is_unsigned = comparison == TILE_BELOW || comparison == TILE_NOT_ABOVE;

    if (count->step == 0 || count->step < -G_MAXINT || count->step > G_MAXINT)
        return false;
    if (comparison == TILE_UNEQUAL)
        return is_wide || labs(count->step) == 1;
    if (count->is_tested_first != (count->step > 0))
        return false;
    if (is_strict && labs(count->step) == 1)
        return true;
    return is_unsigned ? is_wide && count->step > 0
                       : next->is_exact && (count->tested == count->carry || count->tested->is_exact);
}

static bool find_count(const Item *loop, Count *count)
{
    const Item *test = loop->operand[0];

    for (int side = 0; side < 2 && test->operation >= TILE_UNEQUAL && test->operation <= TILE_NOT_ABOVE;
         side++) {
        const Item *tested = test->operand[side];
        const Item *carry = tested->operation == TILE_ADD && tested->operand[1]->operation == ITEM_CONSTANT
                                ? tested->operand[0]
                                : tested;
        const Item *step = carry->owner == loop ? induction_step(carry) : NULL;

        if (!step || step->operation != ITEM_CONSTANT || item_is_within(test->operand[!side], loop) ||
            (tested != carry && tested->type != carry->operand[1]->type))
            continue;
        *count = (Count){carry, tested, test->operand[!side],
                         carry->operand[1]->type == TILE_U32 ? (gint32)step->value : step->value, side == 0};
        return reaches_bound(count, test->operation);
    }
    return false;
}

bool induction_is_counted(const Item *loop)
{
    return find_count(loop, &(Count){0});
}

Item *induction_trips(const Copier *copier, const Item *loop)
{
    Code *code = copier->code;
    int comparison = loop->operand[0]->operation;
    Count count = {0};

    if (!find_count(loop, &count))
        g_assert_not_reached();

    Item *first = copy_value(copier, count.carry->operand[0]), *bound = copy_value(copier, count.bound);
    if (count.tested != count.carry)
        first = code_apply(code, TILE_ADD, count.tested->type, first,
                           copy_value(copier, count.tested->operand[1]));

    bool is_narrow = comparison == TILE_UNEQUAL && tile_bytes(count.carry->operand[1]->type) < 8;
    Item *low = count.step > 0 ? first : bound, *high = count.step > 0 ? bound : first;
    Item *distance = code_apply(code, TILE_SUBTRACT, is_narrow ? TILE_U32 : TILE_I64, high, low);
    long step = labs(count.step),
         slack = comparison == TILE_AT_MOST || comparison == TILE_NOT_ABOVE ? step : step - 1;
    Item *more = code_apply(code, TILE_DIVIDE, TILE_U64, code_long(code, TILE_ADD, distance, slack),
                            code_constant(code, TILE_I64, step));

    if (comparison != TILE_UNEQUAL)
        more = code_select(code, code_apply(code, comparison, TILE_BOOL, low, high), more,
                           code_constant(code, TILE_I64, 0));
    return code_long(code, TILE_ADD, more, 1);
}

static int operands_in(const Item *item, const bool *is_member)
{
    int count = 0;

    for (int index = 0; index < item->count; index++)
        count += is_member[item->operand[index]->number];
    return count;
}

static int folding_of(const Item *item)
{
    return item->operation == TILE_SUBTRACT ? TILE_ADD : item->operation;
}

/* Whether an item that depends on the accumulator just passes it on, or folds something in as `model` does.
 */
static bool keeps_folding(const Item *item, const bool *is_member, const Item **model)
{
    int members = operands_in(item, is_member);

    if (item->operation == ITEM_RESULT || item->operation == ITEM_CARRY)
        return members == item->count;
    if (item->operation == TILE_SELECT)
        return members == 2 && !is_member[item->operand[0]->number];
    if (item->operation > TILE_SUBTRACT || members != 1 ||
        (item->operation == TILE_SUBTRACT && !is_member[item->operand[0]->number]))
        return false;
    if (!*model)
        *model = item;
    return folding_of(item) == folding_of(*model) && item->type == (*model)->type;
}

const Item *induction_reduction(const Code *code, const Item *carry)
{
    const Item *loop = carry->owner, *model = NULL;
    g_autoptr(GPtrArray) items = code_flatten(loop->arm[0]);
    g_autofree bool *is_member = g_new0(bool, code->count);

    is_member[carry->number] = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        each (const Item, item, items)
            if (!is_member[item->number] && operands_in(item, is_member))
                has_grown = is_member[item->number] = true;
    }
    each (const Item, item, items)
        if (item != carry && is_member[item->number] && !keeps_folding(item, is_member, &model))
            return NULL;
    each (const Item, result, loop->results)
        if (is_member[result->operand[0]->number] && result->operand[0] != carry->operand[1])
            return NULL;
    return is_member[carry->operand[1]->number] && !operands_in(loop, is_member) ? model : NULL;
}
