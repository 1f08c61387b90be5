/* lanes_spread.c: the code of a loop with lanes. */
#include "tile/schedule/lanes.h"

#include "tile/conflict.h"

typedef struct {
    Lanes lanes;
    int count;
    Copier shared, lane[TILES_MOST];
    Item *loop, *trips;
    Item *chunk;    /* the iterations of one lane, if each takes a block; else NULL */
    Item **carried; /* by an old carry's index, and then by lane for a reduction */
} Spreading;

static void jam_sequence(Spreading *spreading, const Sequence *sequence, guint count);

/* An item is copied in each lane if it varies, and else once for all. */
static int owners_of(const Spreading *spreading, const Item *item)
{
    return spreading->lanes.is_varying[item->number] ? spreading->count : 1;
}

static Copier *owner_of(Spreading *spreading, const Item *item, int turn)
{
    Copier *copier = spreading->lanes.is_varying[item->number] ? &spreading->lane[turn] : &spreading->shared;

    copy_style(copier, item);
    return copier;
}

#define each_owner(copier, item, list)                                                                       \
    each (const Item, item, list)                                                                            \
        for (int turn = 0; turn < owners_of(spreading, item); turn++)                                        \
            for (Copier *copier = owner_of(spreading, item, turn); copier; copier = NULL)

/* One structure for all lanes; a value that differs between them has a carry or result in each. */
static void jam_structure(Spreading *spreading, const Item *old)
{
    Code *code = spreading->shared.code;
    Item *structure = copy_shell(&spreading->shared, old);

    each_owner (copier, carry, old->carries)
        copier->map[carry->number] =
            code_carry(code, structure, carry->type, copy_value(copier, carry->operand[0]));
    for (int side = 0; side < 2 && old->arm[side]; side++) {
        if (side)
            code_otherwise(code, structure);
        jam_sequence(spreading, old->arm[side], old->arm[side]->items->len);
    }
    each_owner (copier, carry, old->carries)
        copier->map[carry->number]->operand[1] = copy_value(copier, carry->operand[1]);
    if (old->operation == ITEM_LOOP)
        structure->operand[0] = copy_value(&spreading->shared, old->operand[0]);
    code_close(code, structure);
    each_owner (copier, result, old->results)
        copier->map[result->number] =
            code_result(code, structure, copy_value(copier, result->operand[0]),
                        result->count > 1 ? copy_value(copier, result->operand[1]) : NULL);
}

static void jam_sequence(Spreading *spreading, const Sequence *sequence, guint count)
{
    for (guint index = 0; index < count; index++) {
        Item *item = sequence->items->pdata[index];

        if (item_is_structure(item) && !lanes_diverge(&spreading->lanes, item))
            jam_structure(spreading, item);
        else
            for (int turn = 0; turn < owners_of(spreading, item); turn++)
                copy_item(owner_of(spreading, item, turn), item);
    }
}

static Item *number(const Spreading *spreading, long value)
{
    return code_constant(spreading->shared.code, TILE_I64, value);
}

static Item **carried(const Spreading *spreading, guint carry, int lane)
{
    return &spreading->carried[carry * (guint)spreading->count + (guint)lane];
}

static int folding_of(const Item *reduction)
{
    return reduction->operation == TILE_SUBTRACT ? TILE_ADD : reduction->operation;
}

static void open_carries(Spreading *spreading)
{
    Code *code = spreading->shared.code;
    Item *advance = number(spreading, spreading->chunk ? 1 : spreading->count);

    each (const Item, carry, spreading->lanes.loop->carries) {
        const Item *reduction = spreading->lanes.reductions[carry_index];
        int folding = reduction ? folding_of(reduction) : TILE_AND;
        Item *first = copy_value(&spreading->shared, carry->operand[0]);
        Item *neutral = folding == TILE_ADD || folding == TILE_XOR || folding == TILE_MULTIPLY
                            ? number(spreading, folding == TILE_MULTIPLY)
                            : first;

        for (int lane = 0; lane < (reduction ? spreading->count : 1); lane++) {
            copy_style(induction_step(carry) ? &spreading->shared : &spreading->lane[lane], carry);
            *carried(spreading, carry_index, lane) =
                code_carry(code, spreading->loop, carry->type, lane ? neutral : first);
        }
        Item *fresh = *carried(spreading, carry_index, 0);
        if (induction_step(carry))
            fresh->operand[1] = induction_after(&spreading->shared, carry, fresh, advance);
    }
}

/* `left` counts the iterations from the first lane's on; NULL if the loop is not counted. */
static void open_lane(Spreading *spreading, int lane, Item *left)
{
    Copier *copier = &spreading->lane[lane];
    Code *code = copier->code;

    copy_style(copier, spreading->lanes.loop);
    Item *offset =
        spreading->chunk ? code_long(code, TILE_MULTIPLY, spreading->chunk, lane) : number(spreading, lane);
    if (left && lane)
        copier->mask = code_apply(code, TILE_LESS, TILE_BOOL, offset, left);
    each (const Item, carry, spreading->lanes.loop->carries)
        if (induction_step(carry))
            copier->map[carry->number] =
                induction_after(copier, carry, *carried(spreading, carry_index, 0), offset);
        else if (spreading->lanes.reductions[carry_index])
            copier->map[carry->number] = *carried(spreading, carry_index, lane);
}

/* RAWCC leaves a recurrence to its clustering, which keeps it on few tiles. */
static void copy_tail(Spreading *spreading, int lane)
{
    const Lanes *lanes = &spreading->lanes;
    Copier *copier = &spreading->lane[lane];

    each (const Item, carry, lanes->loop->carries)
        if (lanes_keep_order(lanes, carry_index))
            copier->map[carry->number] =
                lane ? copy_value(copier - 1, carry->operand[1]) : *carried(spreading, carry_index, 0);
    for (int is_early = 1; is_early >= 0; is_early--) {
        each (Item, item, lanes->loop->arm[0]->items) {
            copier->lane =
                lanes->technique == TECHNIQUE_RAWCC && lanes->is_chained[item->number] ? NO_TILE : lane;
            if (item_index >= lanes->jammed && lanes->is_early[item->number] == is_early)
                copy_item(copier, item);
        }
        copier->lane = lane;
        copy_style(copier, lanes->loop);
        if (!lanes->is_counted && is_early == (lanes->is_early[lanes->loop->operand[0]->number] ||
                                               !item_is_within(lanes->loop->operand[0], lanes->loop)))
            *(lane + 1 < spreading->count ? &copier[1].mask : &spreading->loop->operand[0]) = code_apply(
                copier->code, TILE_AND, TILE_BOOL, copier->mask, copy_value(copier, lanes->loop->operand[0]));
    }
}

/* A value that is made late stays with its maker until the next round, so the first lane need not wait for
 * it. */
static bool is_made_late(const Lanes *lanes, const Item *value)
{
    const Sequence *body = lanes->loop->arm[0];
    double before = 0;

    each (const Item, item, body->items) {
        before += cost_of_item(lanes->mesh, item);
        if (item == item_ancestor(value, body))
            break;
    }
    return !lanes->is_early[value->number] && 2 * before > cost_of_sequence(lanes->mesh, body);
}

static void close_carries(Spreading *spreading)
{
    const Lanes *lanes = &spreading->lanes;
    int last = spreading->count - 1;

    each (const Item, carry, lanes->loop->carries) {
        for (int lane = 0; lanes->reductions[carry_index] && lane <= last; lane++) {
            Copier *copier = &spreading->lane[lane];
            Item *part = *carried(spreading, carry_index, lane);

            copy_style(copier, carry);
            part->operand[1] =
                code_select(copier->code, copier->mask, copy_value(copier, carry->operand[1]), part);
        }
        if (lanes_keep_order(lanes, carry_index)) {
            Item *fresh = *carried(spreading, carry_index, 0);
            fresh->operand[1] = copy_value(&spreading->lane[last], carry->operand[1]);
            fresh->tile = lanes->technique == TECHNIQUE_RAWCC      ? NO_TILE
                          : is_made_late(lanes, carry->operand[1]) ? last
                                                                   : 0;
        }
    }
}

/* The carry whose next value this is, by its index plus one, if the result has a closed form; else 0. */
static guint closed_form_of(const Lanes *lanes, const Item *result)
{
    each (const Item, carry, lanes->loop->carries)
        if (carry->operand[1] == result->operand[0] &&
            (lanes->reductions[carry_index] || (lanes->is_counted && induction_step(carry))))
            return carry_index + 1;
    return 0;
}

static Item *gather(Spreading *spreading, const Copier *outer, const Item *result)
{
    Code *code = outer->code;
    guint form = closed_form_of(&spreading->lanes, result);
    const Item *carry = form ? spreading->lanes.loop->carries->pdata[form - 1] : NULL;
    const Item *reduction = form ? spreading->lanes.reductions[form - 1] : NULL;
    Item *value = NULL;

    copy_style(outer, result);
    if (carry && !reduction)
        return induction_after(outer, carry, copy_value(outer, carry->operand[0]), spreading->trips);
    for (int lane = 0; lane < spreading->count; lane++) {
        const Copier *copier = &spreading->lane[lane];
        Item *part = reduction ? (*carried(spreading, form - 1, lane))->operand[1]
                               : copy_value(copier, result->operand[0]);

        part = code_result(code, spreading->loop, part, NULL);
        value = !lane ? part
                : reduction
                    ? code_apply(code, folding_of(reduction), reduction->type, value, part)
                    : code_select(code, code_result(code, spreading->loop, copier->mask, NULL), part, value);
    }
    return value;
}

static bool takes_blocks(const Lanes *lanes)
{
    each (const Item, result, lanes->loop->results)
        if (!closed_form_of(lanes, result))
            return false;
    return lanes->is_independent && lanes->mesh->distribution == DISTRIBUTION_BLOCK;
}

static Item *open_counter(Spreading *spreading)
{
    Code *code = spreading->shared.code;
    Item *left = code_carry(code, spreading->loop, TILE_I64, spreading->trips);
    Item *end = spreading->chunk
                    ? code_apply(code, TILE_SUBTRACT, TILE_I64, spreading->trips, spreading->chunk)
                    : number(spreading, 0);

    left->operand[1] = code_exact(code, TILE_ADD, TILE_I64, left,
                                  number(spreading, spreading->chunk ? -1 : -spreading->count));
    spreading->loop->operand[0] = code_apply(code, TILE_LESS, TILE_BOOL, end, left->operand[1]);
    return left;
}

static void mark_spread(const Spreading *spreading)
{
    g_autoptr(GPtrArray) accesses = conflict_accesses(spreading->loop);

    each (Item, access, accesses) {
        long stride = access->trace->stride[spreading->loop->cycle->level];
        access->is_spread = spreading->lanes.technique == TECHNIQUE_RAWCC || access->operation == TILE_STORE;
        access->trace->pitch =
            spreading->chunk ? stride * (long)spreading->loop->share : stride / spreading->count;
    }
}

void lanes_spread(Copier *copier, const Mesh *mesh, const Item *loop, Technique technique)
{
    Code *code = copier->code;
    int count = (int)mesh->tiles;
    g_autofree Item **carries = g_new0(Item *, (size_t)count * loop->carries->len + 1);
    g_autofree Spreading *spreading = g_new0(Spreading, 1);
    const Lanes *lanes = &spreading->lanes;

    *spreading = (Spreading){lanes_examine(copier->source, mesh, loop, technique), count,
                             copier_within(copier), .carried = carries};
    spreading->shared.is_shared = true;
    spreading->trips = lanes->is_counted ? induction_trips(copier, loop) : NULL;
    if (takes_blocks(lanes))
        spreading->chunk =
            code_apply(code, TILE_DIVIDE, TILE_U64, code_long(code, TILE_ADD, spreading->trips, count - 1),
                       number(spreading, count));
    copy_style(&spreading->shared, loop);
    spreading->loop = code_open(code, ITEM_LOOP, NULL);
    spreading->loop->cycle = loop->cycle;
    spreading->loop->share = ceil(loop->share / count);
    for (int lane = 0; lane < count; lane++) {
        Copier *own = &spreading->lane[lane];
        *own = copier_within(&spreading->shared);
        own->is_shared = false;
        own->lane = lane;
        own->flattening = technique == TECHNIQUE_RAWCC ? FLATTEN_ALL : FLATTEN_TRIVIAL;
        own->turning[loop->cycle->level] =
            (Turning){(guint32)lane + 1, spreading->chunk ? lane * (long)spreading->loop->share : lane,
                      spreading->chunk ? 1 : count};
    }
    Item *left = lanes->is_counted ? open_counter(spreading) : NULL;
    open_carries(spreading);
    for (int lane = 0; lane < count; lane++)
        open_lane(spreading, lane, left);
    jam_sequence(spreading, loop->arm[0], lanes->jammed);
    for (int lane = 0; lane < count; lane++)
        copy_tail(spreading, lane);
    close_carries(spreading);
    code_close(code, spreading->loop);
    mark_spread(spreading);
    each (const Item, result, loop->results)
        copier->map[result->number] = gather(spreading, copier, result);
    for (int lane = 0; lane < count; lane++)
        copier_clear(&spreading->lane[lane]);
    copier_clear(&spreading->shared);
    lanes_clear(&spreading->lanes);
}
