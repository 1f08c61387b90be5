/* addresses.c: an address that moves evenly becomes a pointer that its loop carries, and constants in any
 * address move into the instruction. */
#include "tile/optimize/optimize.h"

#include "tile/optimize/copy.h"

enum { DEEPEST = 8 };

/* The share of its loop's iterations in which an access must run to be worth a pointer. */
static const double OFTEN = 0.3;

/* `fixed + constant + step * iteration`, in the new code. */
typedef struct {
    Item *fixed, *step;
    long constant;
} Line;

static bool is_linear(const Item *item)
{
    return item->operation <= TILE_SHIFT_LEFT && (item->is_exact || tile_bytes(item->type) == 8);
}

static Line scaled(Code *code, Line line, Item *factor)
{
    if (factor->operation != ITEM_CONSTANT)
        line = (Line){code_long(code, TILE_ADD, line.fixed, line.constant), line.step, 0};
    return (Line){code_apply(code, TILE_MULTIPLY, TILE_I64, line.fixed, factor),
                  code_apply(code, TILE_MULTIPLY, TILE_I64, line.step, factor),
                  (long)((gulong)line.constant * (gulong)factor->value)};
}

static bool changes_in(const Item *value, const Item *loop)
{
    return loop && item_is_within(value, loop);
}

static bool split(const Copier *copier, const Item *value, const Item *loop, int depth, Line *line);

static bool split_sum(const Copier *copier, const Item *value, const Item *loop, int depth, Line *line)
{
    Code *code = copier->code;
    Line other = {0};
    gulong sign = value->operation == TILE_ADD ? 1 : -1UL;

    if (!split(copier, value->operand[0], loop, depth, line) ||
        !split(copier, value->operand[1], loop, depth, &other))
        return false;
    *line = (Line){code_apply(code, value->operation, TILE_I64, line->fixed, other.fixed),
                   code_apply(code, value->operation, TILE_I64, line->step, other.step),
                   (long)((gulong)line->constant + sign * (gulong)other.constant)};
    return true;
}

/* With no `loop`, nothing changes, and only the constant is split off. */
static bool split(const Copier *copier, const Item *value, const Item *loop, int depth, Line *line)
{
    Code *code = copier->code;
    Item *zero = code_constant(code, TILE_I64, 0);
    bool can_enter = depth < DEEPEST && is_linear(value);

    if (value->operation == ITEM_CONSTANT) {
        *line = (Line){zero, zero, value->value};
        return true;
    }
    if (can_enter && (value->operation == TILE_ADD || value->operation == TILE_SUBTRACT))
        return split_sum(copier, value, loop, depth + 1, line);
    if (can_enter && (value->operation == TILE_MULTIPLY || value->operation == TILE_SHIFT_LEFT)) {
        int side = value->operation == TILE_MULTIPLY && changes_in(value->operand[1], loop);
        const Item *factor = value->operand[!side];

        if (factor->operation == ITEM_CONSTANT ||
            (value->operation == TILE_MULTIPLY && changes_in(value, loop) && !changes_in(factor, loop))) {
            if (!split(copier, value->operand[side], loop, depth + 1, line))
                return false;
            *line = scaled(code, *line,
                           value->operation == TILE_MULTIPLY
                               ? copy_value(copier, factor)
                               : code_constant(code, TILE_I64, (long)(1UL << (factor->value & 63))));
            return true;
        }
    }
    if (!changes_in(value, loop)) {
        *line = (Line){copy_value(copier, value), zero, 0};
        return true;
    }
    if (value->owner != loop || !induction_step(value) || !is_linear(value->operand[1]))
        return false;
    *line = (Line){copy_value(copier, value->operand[0]), copy_value(copier, induction_step(value)), 0};
    return true;
}

static Item *pointer_for(Code *code, Line line)
{
    Sequence *open = code->open;
    Item *loop = item_loop(&(Item){.home = open});

    each (Item, carry, loop->carries)
        if (carry->operand[0] == line.fixed && induction_step(carry) == line.step)
            return carry;

    Item *carry = code_carry(code, loop, TILE_U64, line.fixed);
    code->open = loop->arm[0];
    carry->operand[1] = code_apply(code, TILE_ADD, TILE_U64, carry, line.step);
    code->open = open;
    return carry;
}

static bool rewrite(Copier *copier, Item *item)
{
    if (item->operation != TILE_LOAD && item->operation != TILE_STORE)
        return false;

    const Item *loop = item_loop(item);
    Line line = {0};
    bool walks = loop && !item_is(loop->operand[0], 0) &&
                 item->home->visits >= OFTEN * loop->arm[0]->visits &&
                 split(copier, item->operand[1], loop, 0, &line) && !item_is(line.step, 0);

    if (!walks)
        split(copier, item->operand[1], NULL, 0, &line);
    Item *address = code_long(copier->code, TILE_ADD, walks ? pointer_for(copier->code, line) : line.fixed,
                              line.constant);
    copy_with(copier, item,
              (Item *[]){copy_value(copier, item->operand[0]), address,
                         item->count > 2 ? copy_value(copier, item->operand[2]) : NULL});
    return true;
}

void optimize_addresses(Code **code)
{
    code_weigh(*code);
    code_replace(code, copy_code(*code, FLATTEN_TRIVIAL, rewrite, NULL));
}
