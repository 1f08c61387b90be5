/* unroll.c: unrolling counted innermost loops, so that the list scheduler has latencies to hide. What is left
 * over runs in pieces of half the size, a quarter and so on. */
#include "tile/optimize/optimize.h"

#include "tile/cost.h"
#include "tile/optimize/copy.h"

enum { MOST_COPIES = 16, LARGEST_WHOLE = 160, LARGEST_BLOCK = 200 };

/* The values of the old loop's carries, and then of its results, at one point of the new code. */
typedef struct {
    Copier *copier;
    const Item *loop;
    guint count;
    Item **values;
    guint32 copies;
} Unrolling;

static const Item *old_item(const Unrolling *unrolling, guint index)
{
    const GPtrArray *carries = unrolling->loop->carries;

    return index < carries->len
               ? carries->pdata[index]
               : ((const Item *)unrolling->loop->results->pdata[index - carries->len])->operand[0];
}

static void append_iterations(Unrolling *unrolling, int count, long scale)
{
    Copier *copier = unrolling->copier;
    const Item *loop = unrolling->loop;
    Turning *turning = &copier->turning[loop->cycle->level];
    g_autofree Item **start = g_memdup2(unrolling->values, (unrolling->count + 1) * sizeof *start);

    for (int copy = 0; copy < count; copy++) {
        each (const Item, carry, loop->carries)
            copier->map[carry->number] = unrolling->values[carry_index];
        *turning = (Turning){++unrolling->copies, copy, scale};
        copy_sequence(copier, loop->arm[0]);
        each (const Item, carry, loop->carries) {
            copy_style(copier, carry);
            unrolling->values[carry_index] =
                induction_step(carry) ? induction_after(copier, carry, start[carry_index],
                                                        code_constant(copier->code, TILE_I64, copy + 1))
                                      : copy_value(copier, carry->operand[1]);
        }
    }
    for (guint index = loop->carries->len; index < unrolling->count; index++)
        unrolling->values[index] = copy_value(copier, old_item(unrolling, index));
    *turning = (Turning){0};
}

/* `skipped` holds the values for a choice that is not taken; NULL for a loop. */
static void close_with_results(Unrolling *unrolling, Item *structure, Item **skipped)
{
    code_close(unrolling->copier->code, structure);
    for (guint index = 0; index < unrolling->count; index++) {
        copy_style(unrolling->copier, old_item(unrolling, index));
        unrolling->values[index] = code_result(unrolling->copier->code, structure, unrolling->values[index],
                                               skipped ? skipped[index] : NULL);
    }
}

static void append_loop(Unrolling *unrolling, Item *trips, int factor)
{
    Copier *copier = unrolling->copier;
    Code *code = copier->code;
    const Item *old = unrolling->loop;
    Item *loop = code_open(code, ITEM_LOOP, NULL), *left = code_carry(code, loop, TILE_I64, trips);

    loop->cycle = old->cycle;
    loop->share = MAX(1, floor(old->share / factor));
    left->operand[1] = code_exact(code, TILE_ADD, TILE_I64, left, code_constant(code, TILE_I64, -factor));
    loop->operand[0] =
        code_apply(code, TILE_LESS, TILE_BOOL, code_constant(code, TILE_I64, factor - 1), left->operand[1]);
    each (const Item, carry, old->carries) {
        copy_style(copier, carry);
        unrolling->values[carry_index] = code_carry(code, loop, carry->type, unrolling->values[carry_index]);
    }
    append_iterations(unrolling, factor, factor);
    for (guint index = 0; index < old->carries->len; index++)
        ((Item *)loop->carries->pdata[index + 1])->operand[1] = unrolling->values[index];
    close_with_results(unrolling, loop, NULL);
}

static void append_piece(Unrolling *unrolling, Item *trips, int size, bool is_loop)
{
    Code *code = unrolling->copier->code;
    const Item *old = unrolling->loop;
    g_autofree Item **skipped = g_memdup2(unrolling->values, (unrolling->count + 1) * sizeof *skipped);

    copy_style(unrolling->copier, old->operand[0]);
    Item *test =
        code_apply(code, TILE_UNEQUAL, TILE_BOOL, code_long(code, TILE_AND, trips, is_loop ? -size : size),
                   code_constant(code, TILE_I64, 0));
    if (item_is(test, 0))
        return;

    Item *choice = item_is(test, 1) ? NULL : code_open(code, ITEM_CHOICE, test);
    if (is_loop)
        append_loop(unrolling, trips, size);
    else
        append_iterations(unrolling, size, 0);
    if (choice) {
        choice->share = is_loop ? 1 : old->share == floor(old->share) ? ((long)old->share & size) != 0 : 0.5;
        close_with_results(unrolling, choice, skipped);
    }
}

/* With no `factor`, `trips` is a constant, and no loop is left. */
static void unroll(Copier *copier, const Item *loop, Item *trips, int factor)
{
    guint count = loop->carries->len + loop->results->len;
    g_autofree Item **values = g_new0(Item *, count + 1);
    Unrolling unrolling = {copier, loop, count, values, 0};

    for (guint index = 0; index < count; index++)
        values[index] = index < loop->carries->len
                            ? copy_value(copier, old_item(&unrolling, index)->operand[0])
                            : code_constant(copier->code, TILE_I64, 0);
    if (!factor)
        append_iterations(&unrolling, (int)trips->value, 0);
    for (int size = factor; size > 0; size /= 2)
        append_piece(&unrolling, trips, size, size == factor);
    each (const Item, result, loop->results)
        copier->map[result->number] = values[loop->carries->len + result_index];
}

static bool can_unroll(const Item *item)
{
    return item->operation == ITEM_LOOP && induction_is_counted(item) && !item_holds(item, ITEM_LOOP) &&
           !item_holds(item, ITEM_FRAME) && !item_holds(item, TILE_RESERVE);
}

static bool rewrite_small(Copier *copier, Item *item)
{
    Item *trips = can_unroll(item) ? induction_trips(copier, item) : NULL;

    if (!trips || trips->operation != ITEM_CONSTANT || trips->value < 1 || trips->value > MOST_COPIES ||
        trips->value * cost_size(item) > LARGEST_WHOLE)
        return false;
    unroll(copier, item, trips, 0);
    return true;
}

void optimize_small_loops(Code **code)
{
    code_replace(code, copy_code(*code, FLATTEN_TRIVIAL, rewrite_small, NULL));
}

/* The instructions of one lane, or of all stages. */
static int size_for_one(const Item *loop)
{
    bool has_lanes = loop->operand[0]->is_shared;
    int size = 1;

    each (const Item, item, loop->arm[0]->items)
        size += !has_lanes || item->tile == 0 || item->is_shared ? cost_size(item) : 0;
    return size;
}

static bool rewrite_inner(Copier *copier, Item *item)
{
    int factor = 1;

    if (!can_unroll(item) || item_holds(item, ITEM_CHOICE) || item->home->visits == 0)
        return false;
    while (factor < MOST_COPIES && 2 * factor <= item->share &&
           2 * factor * size_for_one(item) <= LARGEST_BLOCK)
        factor *= 2;
    if (factor == 1)
        return false;
    copy_style(copier, item->operand[0]);
    unroll(copier, item, induction_trips(copier, item), factor);
    return true;
}

void optimize_inner_loops(Code **code)
{
    code_weigh(*code);
    code_replace(code, copy_code(*code, FLATTEN_TRIVIAL, rewrite_inner, NULL));
}
