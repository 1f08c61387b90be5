#include "tile/messages.h"

#include "tile/conflict.h"

enum { DEEPEST_USE = 6 };

typedef struct {
    const Mesh *mesh;
    Messages *messages;
    guint *positions;   /* by number: where it is in its sequence */
    guint64 *holders;   /* by number: the other tiles that have been sent the value */
    GPtrArray *current; /* by depth: the item that is being read, or the sequence at its end */
} Planner;

/* The accesses of one item of a sequence, with the copies that conflict alike taken together. */
typedef struct {
    const Item *access;
    guint64 tiles;
    int position;
    bool is_direct;
} Family;

static void add_port(GHashTable *table, const void *key, Port port)
{
    GArray *ports = g_hash_table_lookup(table, key);

    if (!ports)
        g_hash_table_insert(table, (void *)key, ports = g_array_new(false, false, sizeof(Port)));
    g_array_append_val(ports, port);
}

static Port add_queue(Messages *messages, const Item *value, int from, int to, const void *source,
                      const void *target)
{
    Port port = {value, {(guint32)from, (guint32)to}, messages->routes->len, false};

    g_array_append_val(messages->routes, port.route);
    add_port(messages->after, source, port);
    port.is_receive = true;
    add_port(messages->before, target, port);
    return port;
}

static Item *item_at(const Sequence *sequence, guint position)
{
    return sequence->items->pdata[position];
}

/* Whether the next item is in the same block, and the same stage of it. */
static bool runs_on(const Sequence *sequence, guint position)
{
    const Item *item = item_at(sequence, position), *next = item_at(sequence, position + 1);

    return !item_is_structure(item) && !item_is_structure(next) &&
           item->cycle_in_block <= next->cycle_in_block;
}

/* A send that is an instruction goes where its value is ready, and such a receive ahead of its use. */
static void loosen(const Planner *planner, const Item *value, const void **source, const void **target)
{
    const Sequence *sequence = value->home;
    const TileHardware *hardware = &planner->mesh->hardware;
    const Item *maker = item_ancestor(value, sequence);
    guint first = maker ? planner->positions[maker->number] + 1 : 0;
    guint end =
        *target == sequence ? sequence->items->len : planner->positions[((const Item *)*target)->number];
    int ready = value->cycle_in_block + cost_latency(planner->mesh, value);

    while (hardware->send_occupancy && maker == value && first < end && runs_on(sequence, first - 1) &&
           item_at(sequence, first)->cycle_in_block < ready)
        *source = item_at(sequence, first++);
    if (!hardware->receive_occupancy || *target == sequence)
        return;
    for (int early = item_at(sequence, end)->cycle_in_block - 1;
         end > first && runs_on(sequence, end - 1) && item_at(sequence, end - 1)->cycle_in_block >= early;)
        *target = item_at(sequence, --end);
}

/* A value is taken just before the first item of its own sequence that needs it. */
static void fetch(Planner *planner, const Item *value, guint64 tiles)
{
    guint64 takers = tiles & ~value->tiles & ~planner->holders[value->number];

    if (!takers || !value->home || value->operation == ITEM_FRAME)
        return;

    const void *source = value, *target = planner->current->pdata[value->home->depth];
    loosen(planner, value, &source, &target);
    each_tile (tile, takers)
        add_queue(planner->messages, value, value->tile, (int)tile, source, target);
    planner->holders[value->number] |= takers;
}

static void plan_values(Planner *planner, const Sequence *sequence, int side)
{
    const Item *owner = sequence->owner;

    g_ptr_array_set_size(planner->current, sequence->depth + 1);
    each (Item, item, sequence->items) {
        planner->current->pdata[sequence->depth] = item;
        planner->positions[item->number] = item_index;
        for (int index = 0; index < item->count && item->operation != ITEM_LOOP; index++)
            fetch(planner, item->operand[index], item->tiles);
        each (const Item, carry, item->carries)
            fetch(planner, carry->operand[0], carry->tiles);
        for (int arm = 0; arm < 2 && item->arm[arm]; arm++)
            plan_values(planner, item->arm[arm], arm);
    }
    planner->current->pdata[sequence->depth] = (void *)sequence;
    if (!owner)
        return;
    if (owner->operation == ITEM_LOOP)
        fetch(planner, owner->operand[0], owner->tiles);
    each (const Item, carry, owner->carries)
        fetch(planner, carry->operand[1], carry->tiles);
    each (const Item, result, owner->results)
        fetch(planner, result->operand[side], result->tiles);
}

static guint hash_family(const void *data)
{
    const Family *family = data;
    guint hash = g_direct_hash(family->access->trace->accessor);

    for (int level = 0; level < family->position; level++)
        hash = hash * 257 + family->access->trace->copy[level];
    return hash;
}

/* While families are being formed, `position` is the level of the outermost loop between them and their item.
 */
static gboolean is_same_family(const void *first, const void *second)
{
    const Family *one = first, *other = second;
    const Trace *trace = one->access->trace, *other_trace = other->access->trace;

    return trace->accessor == other_trace->accessor && one->position == other->position &&
           memcmp(trace->copy, other_trace->copy, (size_t)one->position * sizeof *trace->copy) == 0 &&
           (one->access->operation == TILE_CALL ||
            item_object(one->access->operand[1]) == item_object(other->access->operand[1]));
}

static void add_families(GPtrArray *families, Item *item, int position)
{
    g_autoptr(GPtrArray) accesses = conflict_accesses(item);
    g_autoptr(GHashTable) known = accesses->len > 1 ? g_hash_table_new(hash_family, is_same_family) : NULL;
    guint first = families->len;

    each (const Item, access, accesses) {
        Family wanted = {access, access->tiles, TILE_LEVELS, access == item};

        for (const Item *loop = item_loop(access); loop && loop->home->depth >= item->home->depth;
             loop = item_loop(loop))
            wanted.position = loop->cycle->level;
        Family *family = known ? g_hash_table_lookup(known, &wanted) : NULL;
        if (family) {
            family->tiles |= access->tiles;
            continue;
        }
        g_ptr_array_add(families, family = g_memdup2(&wanted, sizeof wanted));
        if (known)
            g_hash_table_add(known, family);
    }
    for (guint index = first; index < families->len; index++)
        ((Family *)families->pdata[index])->position = position;
}

static bool depends_on(const Item *item, const Item *load, int depth)
{
    for (int index = 0;
         index < item->count && depth > 0 && item->home == load->home && item->operation <= TILE_STORE;
         index++)
        if (item->operand[index] == load || depends_on(item->operand[index], load, depth - 1))
            return true;
    return false;
}

/* Whether `to` must wait for `from` of this iteration, if that comes first; else for that of the one before.
 */
static bool must_wait(const Family *from, const Family *to, const Item *loop)
{
    bool (*conflict)(const Item *, const Item *, const Item *) =
        from->is_direct && to->is_direct ? conflict_between : conflict_of_families;
    bool is_forward = from->position < to->position;
    guint64 tiles = from->tiles | to->tiles;

    if (!(tiles & (tiles - 1)) || !((is_forward && conflict(from->access, to->access, NULL)) ||
                                    (loop && conflict(from->access, to->access, loop))))
        return false;

    /* A load is done before anything that uses its value. */
    return !(is_forward && from->is_direct && to->is_direct && from->access->operation == TILE_LOAD &&
             !from->access->is_private && depends_on(to->access, from->access, DEEPEST_USE));
}

/* For each pair of tiles, a position plus one, counted from the start of the previous iteration; 0 for none.
 */
typedef int Marks[TILES_MOST][TILES_MOST];

/* A token for the next iteration is also sent before the loop, and the last one is taken after it. */
static void add_token(Messages *messages, const Sequence *sequence, int from, int to, int mark, int target)
{
    int count = (int)sequence->items->len;
    Port port = add_queue(messages, NULL, from, to, sequence->items->pdata[(mark - 1) % count],
                          sequence->items->pdata[target]);

    if (mark > count)
        return;
    add_port(messages->after, sequence->owner, port);
    port.is_receive = false;
    add_port(messages->before, sequence->owner, port);
}

static void plan_tokens(Messages *messages, const Sequence *sequence)
{
    const Item *loop = sequence->owner && sequence->owner->operation == ITEM_LOOP ? sequence->owner : NULL;
    g_autoptr(GPtrArray) families = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) writers = g_ptr_array_new();
    g_autofree Marks *covered = g_new0(Marks, 1);
    int count = (int)sequence->items->len;

    each (Item, item, sequence->items) {
        for (int side = 0; side < 2 && item->arm[side] && item->tiles & (item->tiles - 1); side++)
            plan_tokens(messages, item->arm[side]);
        if (item->trace || item_is_structure(item))
            add_families(families, item, (int)item_index);
    }
    each (Family, family, families)
        if (family->access->trace->accessor->is_write || family->access->trace->accessor->is_ordered)
            g_ptr_array_add(writers, family);
    each (const Family, to, families) {
        const GPtrArray *sources = to->access->trace->accessor->is_write ? families : writers;
        guint split = 0;

        /* The latest source comes first, since its token covers the earlier ones. */
        while (split < sources->len && ((const Family *)sources->pdata[split])->position < to->position)
            split++;
        for (guint step = 1; step <= (loop ? sources->len : split); step++) {
            const Family *from = sources->pdata[(split + sources->len - step) % sources->len];
            int mark = from->position + 1 + (from->position < to->position ? count : 0);

            each_tile (sender, must_wait(from, to, loop) ? from->tiles : 0)
                each_tile (receiver, to->tiles & ~TILE_BIT(sender))
                    if ((*covered)[sender][receiver] < mark) {
                        (*covered)[sender][receiver] = mark;
                        add_token(messages, sequence, (int)sender, (int)receiver, mark, to->position);
                    }
        }
    }
}

Messages *messages_plan(const Code *code, const Mesh *mesh)
{
    Messages *messages = g_new(Messages, 1);
    g_autofree guint64 *holders = g_new0(guint64, code->count);
    g_autofree guint *positions = g_new0(guint, code->count);
    g_autoptr(GPtrArray) current = g_ptr_array_new();

    *messages = (Messages){g_array_new(false, false, sizeof(TileRoute)),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    plan_values(&(Planner){mesh, messages, positions, holders, current}, code->root, 0);
    plan_tokens(messages, code->root);
    return messages;
}

void messages_free(Messages *messages)
{
    g_array_unref(messages->routes);
    g_hash_table_unref(messages->before);
    g_hash_table_unref(messages->after);
    g_free(messages);
}
