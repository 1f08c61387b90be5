/* lanes.c: whether a loop can have lanes, and what they would gain. */
#include "tile/schedule/lanes.h"

#include "tile/conflict.h"
#include "tile/schedule/flow.h"

enum { START_CYCLES = 40, ROUND_CYCLES = 3, VALUES_IN = 3, MOST_UNROLLED = 300000 };

void lanes_clear(Lanes *lanes)
{
    g_free(lanes->reductions);
    g_free(lanes->is_varying);
}

bool lanes_keep_order(const Lanes *lanes, guint carry)
{
    return !induction_step(lanes->loop->carries->pdata[carry]) && !lanes->reductions[carry];
}

static bool is_jammed(const Lanes *lanes, const Item *item)
{
    const Item *ancestor = lanes->jammed ? item_ancestor(item, lanes->loop->arm[0]) : NULL;

    for (guint index = lanes->jammed; ancestor && index < lanes->loop->arm[0]->items->len; index++)
        if (lanes->loop->arm[0]->items->pdata[index] == ancestor)
            return false;
    return ancestor != NULL;
}

/* Each lane gets its own copy of a frame in the loop. */
static bool is_lanes_own(const Item *access, const Item *loop)
{
    const Item *object = access->operation == TILE_CALL ? NULL : item_object(access->operand[1]);

    return object && item_is_within(object, loop);
}

static bool carries_memory(const Item *first, const Item *second, const Item *loop)
{
    return conflict_between(first, second, loop) && !is_lanes_own(first, loop) && !is_lanes_own(second, loop);
}

static bool uses(const Item *item, const bool *is_member)
{
    for (int index = 0; index < item->count; index++)
        if (is_member[item->operand[index]->number])
            return true;
    return false;
}

bool lanes_diverge(const Lanes *lanes, const Item *structure)
{
    return structure && structure != lanes->loop && uses(structure, lanes->is_varying);
}

static void find_varying(Lanes *lanes, const GPtrArray *items)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        each (const Item, item, items) {
            bool varies = uses(item, lanes->is_varying) || item->owner == lanes->loop ||
                          lanes_diverge(lanes, item->owner) || item->operation == ITEM_FRAME ||
                          item->operation == TILE_RESERVE || (item->trace && item->operation != TILE_LOAD);

            for (const Item *outer = item->home->owner; outer != lanes->loop; outer = outer->home->owner)
                varies |= lanes_diverge(lanes, outer);
            if (varies && !lanes->is_varying[item->number])
                has_grown = lanes->is_varying[item->number] = true;
        }
    }
}

static void find_order(Lanes *lanes, const GPtrArray *items)
{
    g_autoptr(GPtrArray) accesses = conflict_accesses((Item *)lanes->loop);

    each (const Item, first, accesses)
        each (const Item, second,
              lanes->is_legal && (lanes->jammed || lanes->is_independent) ? accesses : NULL)
            if (carries_memory(first, second, lanes->loop)) {
                lanes->is_independent = false;
                lanes->is_legal &= !is_jammed(lanes, first) && !is_jammed(lanes, second);
            }
    each (const Item, carry, lanes->loop->carries) {
        lanes->is_chained[carry->number] = lanes_keep_order(lanes, carry_index);
        lanes->is_independent &= !lanes->is_chained[carry->number];
    }
    each (const Item, item, items)
        if (uses(item, lanes->is_chained) && item->owner != lanes->loop) {
            lanes->is_chained[item->number] = true;
            lanes->is_legal &= !is_jammed(lanes, item);
        }
}

static bool can_be_early(const Lanes *lanes, const Item *item, const GPtrArray *accesses)
{
    for (int index = 0; index < item->count; index++)
        if (item_is_within(item->operand[index], lanes->loop) &&
            !lanes->is_early[item->operand[index]->number])
            return false;
    each (const Item, other, item->trace ? accesses : NULL)
        if (conflict_within(item, other, lanes->loop))
            return false;
    return item->operation <= TILE_LOAD || item->operation == ITEM_CARRY;
}

static void find_early(Lanes *lanes, const GPtrArray *items)
{
    g_autoptr(GPtrArray) accesses = conflict_accesses((Item *)lanes->loop);

    each (const Item, item, items)
        lanes->is_early[item->number] = item->home == lanes->loop->arm[0];
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        each (const Item, item, items)
            if (lanes->is_early[item->number] && !can_be_early(lanes, item, accesses)) {
                lanes->is_early[item->number] = false;
                has_shrunk = true;
            }
    }
}

Lanes lanes_examine(const Code *code, const Mesh *mesh, const Item *loop, Technique technique)
{
    g_autoptr(GPtrArray) items = code_flatten(loop->arm[0]);
    bool *flags = g_new0(bool, 3 * (size_t)code->count), is_counted = induction_is_counted(loop);
    Lanes lanes = {mesh,
                   loop,
                   technique,
                   is_counted,
                   items->len * mesh->tiles <= MOST_UNROLLED,
                   is_counted,
                   0,
                   g_new0(const Item *, loop->carries->len + 1),
                   flags,
                   flags + code->count,
                   flags + 2 * (size_t)code->count};

    each (const Item, item, technique == TECHNIQUE_RAWCC ? loop->arm[0]->items : NULL)
        if (item_holds(item, ITEM_LOOP) || item->operation == ITEM_LOOP)
            lanes.jammed = item_index + 1;
    each (const Item, carry, loop->carries)
        lanes.reductions[carry_index] = induction_step(carry) ? NULL : induction_reduction(code, carry);
    find_order(&lanes, items);
    lanes.is_legal &=
        technique == TECHNIQUE_DOALL ? lanes.is_independent : technique == TECHNIQUE_DOACROSS || is_counted;
    if (lanes.is_legal)
        (lanes.jammed ? find_varying : find_early)(&lanes, items);
    return lanes;
}

/* The cycles from one vertex to another, on a tile that cannot pass a structure while it waits. */
static double span(const Lanes *lanes, const Flow *flow, int first, int last)
{
    g_autofree double *done = g_new0(double, flow->count);
    double blocked = 0, waiting = 0;

    for (int number = first; number <= last; number++) {
        const Vertex *vertex = &flow->vertex[number];
        bool is_early = lanes->is_early[vertex->item->number];
        double start = number == first ? 1 : is_early ? 0 : vertex->is_closed ? waiting : blocked;

        each_link (link, vertex)
            start = link->is_carried ? start : MAX(start, done[link->from]);
        done[number] = start > 0 ? start + vertex->latency : 0;
        waiting = vertex->item->operation == ITEM_CARRY ? waiting : MAX(waiting, start);
        blocked = vertex->is_closed ? done[number] : blocked;
    }
    return done[last];
}

/* How long each iteration holds up the next. */
static double delay(const Lanes *lanes)
{
    g_autoptr(Flow) flow = flow_of_sequence(lanes->mesh, lanes->loop->arm[0], FLOW_CLOSED);
    double transfer = mesh_transfer(lanes->mesh, 1), longest = 0;

    for (int number = 0; number < flow->count; number++) {
        const Vertex *vertex = &flow->vertex[number];
        bool is_carry = vertex->item->operation == ITEM_CARRY;
        int last = -1;

        if (is_carry && !lanes_keep_order(lanes, (guint)number))
            continue;
        each_link (link, vertex)
            last = link->is_carried ? MAX(last, link->from) : last;
        double hop = is_carry && lanes->technique == TECHNIQUE_RAWCC ? 0 : transfer * (is_carry ? 1 : 3);
        double cycles = last >= number ? span(lanes, flow, number, last) + hop : 0;
        longest = MAX(longest, cycles);
    }
    if (lanes->is_counted || flow->exit < 0)
        return longest;
    double until_exit = transfer + 1;
    for (int number = 0; number <= flow->exit && !lanes->is_early[lanes->loop->operand[0]->number]; number++)
        until_exit += flow->vertex[number].slots;
    return MAX(longest, until_exit);
}

/* What the lanes of a jammed loop must run one after the other, in one iteration. */
static double diverging_time(const Lanes *lanes, const Sequence *sequence)
{
    double cycles = 0;

    each (const Item, item, sequence->items) {
        if (!item_is_structure(item) || (item->operation != ITEM_LOOP && !item_holds(item, ITEM_LOOP)))
            continue;
        if (lanes_diverge(lanes, item))
            cycles += cost_of_item(lanes->mesh, item);
        else
            cycles += item->share * diverging_time(lanes, item->arm[0]) +
                      (item->arm[1] ? (1 - item->share) * diverging_time(lanes, item->arm[1]) : 0);
    }
    return cycles;
}

double lanes_time(const Code *code, const Mesh *mesh, const Item *loop, Technique technique)
{
    g_auto(Lanes) lanes = lanes_examine(code, mesh, loop, technique);
    const TileHardware *hardware = &mesh->hardware;
    double tiles = (double)mesh->tiles, iteration = cost_of_sequence(mesh, loop->arm[0]) + ROUND_CYCLES;

    if (!lanes.is_legal)
        return INFINITY;

    double start = START_CYCLES + 2 * mesh_transfer(mesh, mesh_mean_hops(mesh)) +
                   tiles * (double)(1 + VALUES_IN * hardware->send_occupancy);
    double serial = lanes.jammed ? diverging_time(&lanes, loop->arm[0]) : 0;
    if (!lanes.is_independent) {
        serial = MAX(serial, delay(&lanes));
        iteration += (double)(hardware->send_occupancy + hardware->receive_occupancy);
    }
    return start + MAX(ceil(loop->share / tiles) * iteration, loop->share * serial + iteration - serial);
}
