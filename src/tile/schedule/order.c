/* order.c: the temporal scheduler, for one tile as for many. In each basic block, instructions take the
 * earliest free slot of their tile, in the order of their level and fertility. */
#include "tile/schedule/schedule.h"

#include "tile/schedule/flow.h"

enum { LARGEST_BLOCK = 1 << 14, WORD = 64 };

static const double FERTILITY_WEIGHT = 0.25;

typedef struct {
    int vertex, stage, cycle;
    double priority;
} Entry;

typedef struct {
    const Flow *flow;
    const Network *network;
    GByteArray *slots[TILES_MOST]; /* taken in each cycle */
    guint full[TILES_MOST];        /* no cycle before this one has room */
    int *cycle;                    /* by vertex */
    bool is_pipeline; /* values go only to later tiles, so a tile need not wait for an earlier one */
} Table;

static guint64 tiles_of(const Item *item)
{
    return item->tiles ? item->tiles : TILE_BIT(MAX(item->tile, 0));
}

static int load_latency(const Mesh *mesh, const Network *network, const Item *load)
{
    const TileHardware *hardware = &mesh->hardware;
    int bank = layout_bank(mesh, load), hops = 0;

    if (hardware->memory != TILE_BANKED && load->trace->is_contended)
        return (int)(hardware->cache_latency + hardware->shared_latency + hardware->remote_latency);
    if (hardware->memory != TILE_BANKED || load->trace->grain == TILE_COPIED)
        return (int)hardware->cache_latency;
    each_tile (tile, load->tiles)
        each_tile (other, bank == NO_TILE ? TILES_FIRST(mesh_banks(mesh)) : TILE_BIT(bank))
            hops = MAX(hops, network->hops[tile][other]);
    return (int)(hardware->cache_latency +
                 (hops ? hardware->remote_latency + 2 * hardware->hop_latency * hops : 0));
}

/* The number of each vertex's descendants. */
static double *fertilities(const Flow *flow)
{
    size_t words = (size_t)flow->count / WORD + 1;
    g_autofree guint64 *sets = g_new0(guint64, words * (size_t)flow->count);
    double *counts = g_new0(double, flow->count);

    for (int number = flow->count - 1; number >= 0; number--) {
        guint64 *own = sets + (size_t)number * words;

        own[number / WORD] |= (guint64)1 << number % WORD;
        for (size_t word = (size_t)number / WORD; word < words; word++)
            counts[number] += own[word] ? __builtin_popcountl(own[word]) : 0;
        each_link (link, &flow->vertex[number])
            for (size_t word = (size_t)number / WORD; word < words; word++)
                sets[(size_t)link->from * words + word] |= own[word];
    }
    return counts;
}

static bool flows_forwards(const Flow *flow)
{
    for (const Vertex *vertex = flow->vertex; vertex < flow->vertex + flow->count; vertex++)
        each_link (link, vertex) {
            const Item *from = flow->vertex[link->from].item;
            if (!from->is_private && from->operation != ITEM_FRAME &&
                (vertex->item->is_private || from->tile > vertex->item->tile))
                return false;
        }
    return true;
}

static int ready_cycle(const Table *table, const Vertex *vertex)
{
    int ready = 0;

    each_link (link, vertex) {
        const Vertex *source = &table->flow->vertex[link->from];
        guint64 remote = source->item->is_private || source->item->operation == ITEM_FRAME
                             ? 0
                             : tiles_of(vertex->item) & ~tiles_of(source->item);
        int cycle = table->cycle[link->from] + (link->is_memory && !remote ? 0 : (int)source->latency),
            far = 0;

        if (table->is_pipeline && (remote || source->item->is_private != vertex->item->is_private))
            continue;
        each_tile (tile, remote)
            far = MAX(far, (int)mesh_transfer(table->flow->mesh,
                                              table->network ? table->network->hops[source->tile][tile] : 1));
        ready = MAX(ready, cycle + far);
    }
    return ready;
}

static bool has_room(const Table *table, guint64 tiles, guint cycle, guint length)
{
    long most = length > 1 ? 0 : table->flow->mesh->hardware.issue_width - 1;

    each_tile (tile, tiles)
        for (guint at = cycle; at < cycle + length && at < table->slots[tile]->len; at++)
            if (table->slots[tile]->data[at] > most)
                return false;
    return true;
}

static int take_slot(Table *table, const Vertex *vertex)
{
    const Item *item = vertex->item;
    guint length = (guint)cost_occupancy(table->flow->mesh, item), cycle = (guint)ready_cycle(table, vertex);
    guint8 width = (guint8)table->flow->mesh->hardware.issue_width;

    if (!length || (item->is_private && (table->is_pipeline || !table->network)))
        return (int)cycle;
    each_tile (tile, tiles_of(item))
        cycle = MAX(cycle, table->full[tile]);
    while (!has_room(table, tiles_of(item), cycle, length))
        cycle++;
    each_tile (tile, tiles_of(item)) {
        GByteArray *slots = table->slots[tile];

        while (slots->len <= cycle + length)
            g_byte_array_append(slots, (const guint8[]){0}, 1);
        for (guint at = cycle; at < cycle + length; at++)
            slots->data[at] += length > 1 ? width : 1;
        while (slots->data[table->full[tile]] >= width)
            table->full[tile]++;
    }
    return (int)cycle;
}

static int by_priority(const void *first, const void *second)
{
    const Entry *one = first, *other = second;

    return one->priority != other->priority ? (one->priority < other->priority ? 1 : -1)
                                            : one->vertex - other->vertex;
}

static int by_time(const void *first, const void *second)
{
    const Entry *one = first, *other = second;

    return one->stage != other->stage   ? one->stage - other->stage
           : one->cycle != other->cycle ? one->cycle - other->cycle
                                        : by_priority(one, other);
}

static void order_block(Item **items, guint count, const Mesh *mesh, const Network *network,
                        bool may_pipeline)
{
    g_autoptr(Flow) flow = flow_of_items(mesh, items, count);
    g_autofree int *cycles = g_new0(int, count);
    g_autofree Entry *entries = g_new0(Entry, count);
    Table table = {flow, network, {NULL}, {0}, cycles, may_pipeline && network && flows_forwards(flow)};

    for (Vertex *vertex = flow->vertex; network && vertex < flow->vertex + count; vertex++)
        if (vertex->item->operation == TILE_LOAD)
            vertex->latency = load_latency(mesh, network, vertex->item);

    g_autofree double *levels = flow_levels(flow), *fertility = fertilities(flow);
    for (guint number = 0; number < count; number++)
        entries[number] = (Entry){
            (int)number,
            table.is_pipeline && !items[number]->is_private && items[number]->operation != ITEM_FRAME
                ? items[number]->tile + 1
                : 0,
            0, levels[number] + FERTILITY_WEIGHT * fertility[number] / (network ? (double)mesh->tiles : 1)};
    qsort(entries, count, sizeof *entries, by_priority);
    for (int tile = 0; tile < mesh->tiles; tile++)
        table.slots[tile] = g_byte_array_new();
    for (Entry *entry = entries; entry < entries + count; entry++)
        entry->cycle = cycles[entry->vertex] = take_slot(&table, &flow->vertex[entry->vertex]);
    qsort(entries, count, sizeof *entries, by_time);
    for (guint index = 0; index < count; index++) {
        items[index] = flow->vertex[entries[index].vertex].item;
        items[index]->cycle_in_block = entries[index].cycle;
    }
    for (int tile = 0; tile < mesh->tiles; tile++)
        g_byte_array_unref(table.slots[tile]);
}

static bool is_in_pipeline(const Sequence *sequence)
{
    while (sequence->owner && sequence->owner->operation != ITEM_REGION)
        sequence = sequence->parent;
    return sequence->owner && sequence->owner->value == TECHNIQUE_DSWP;
}

void order_blocks(const Sequence *sequence, const Mesh *mesh, const Network *network)
{
    Item **items = (Item **)sequence->items->pdata;

    for (guint first = 0, end = 0; first < sequence->items->len; first = end) {
        while (end < sequence->items->len && end - first < LARGEST_BLOCK && !item_is_structure(items[end]))
            end++;
        if (end > first) {
            order_block(items + first, end - first, mesh, network, is_in_pipeline(sequence));
            continue;
        }
        for (int side = 0; side < 2 && items[end]->arm[side]; side++)
            order_blocks(items[end]->arm[side], mesh, network);
        end++;
    }
}
