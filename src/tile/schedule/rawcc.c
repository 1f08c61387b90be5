/* rawcc.c: RAWCC's spatial scheduler, one basic block at a time, with every branch mirrored on every tile.
 *
 * Modulo unrolling has given each lane a tile, and an access that always meets the same bank goes there. The
 * accesses of an equivalence class that is not distributed share a tile. The rest is clustered, and the
 * clusters are merged into as many partitions as pay. */
#include "tile/schedule/schedule.h"

#include "tile/schedule/flow.h"

/* How far a partition may exceed an even share of its block, to be near its operands. */
static const double SLACK = 1.15;

static bool is_access(const Item *item)
{
    return item->operation == TILE_LOAD || item->operation == TILE_STORE;
}

static void pin(Flow *flow, GHashTable *homes)
{
    for (Vertex *vertex = flow->vertex; vertex < flow->vertex + flow->count; vertex++) {
        const Item *item = vertex->item;
        bool is_banked = is_access(item) && flow->mesh->hardware.memory == TILE_BANKED;
        int tile = item->tile;

        if (is_banked && item->trace->grain > 0 && labs(item->trace->pitch) == item->trace->grain &&
            layout_bank(flow->mesh, item) != NO_TILE)
            tile = layout_bank(flow->mesh, item);
        else if (is_access(item) && tile == NO_TILE && !item->trace->grain)
            tile = GPOINTER_TO_INT(g_hash_table_lookup(homes, layout_class(item))) - 1;
        vertex->is_pinned = tile != NO_TILE || vertex->is_closed || vertex->chance == 0;
        vertex->tile = MAX(tile, 0);
        vertex->tiles = vertex->is_closed ? TILES_FIRST(flow->mesh->tiles) : 0;
    }
}

static int block_end(const Flow *flow, int first)
{
    int end = first + 1;

    while (end < flow->count && flow->vertex[end].item->home == flow->vertex[first].item->home &&
           !item_is_structure(flow->vertex[end - 1].item))
        end++;
    return end;
}

static void cluster(Flow *flow, int tiles, bool joins_recurrences)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);

    for (int first = 0; first < flow->count; first = block_end(flow, first))
        flow_cluster(flow, first, block_end(flow, first), flow_transfer(flow, tiles));
    if (joins_recurrences)
        flow_join_recurrences(flow);
    for (int number = 0; number < flow->count; number++) {
        Vertex *vertex = &flow->vertex[number];

        vertex->is_tied = is_access(vertex->item) && !vertex->item->trace->grain && !vertex->is_pinned;
        const Vertex *first =
            vertex->is_tied ? g_hash_table_lookup(firsts, layout_class(vertex->item)) : NULL;
        if (first)
            flow_join(flow, first->cluster, number);
        else if (vertex->is_tied)
            g_hash_table_insert(firsts, (void *)layout_class(vertex->item), vertex);
    }
    flow_rename_clusters(flow);
}

typedef struct {
    Vertex *first;
    double weight;
    bool is_placed;
    GPtrArray *partners; /* a Cluster for each link with another; NULL if there are none */
} Cluster;

typedef struct {
    int tiles;
    double load[TILES_MOST], limit;
} Partitions;

/* To the partition that it talks to most, among those that have room. */
static void merge_cluster(Partitions *partitions, Cluster *cluster)
{
    double affinity[TILES_MOST] = {0};
    int best = 0;

    each (const Cluster, partner, cluster->partners)
        affinity[partner->first->tile] += partner->is_placed;
    for (int tile = 0; tile < partitions->tiles; tile++) {
        bool fits = partitions->load[tile] + cluster->weight <= partitions->limit;
        affinity[tile] = (fits ? affinity[tile] : 0) - partitions->load[tile] / (partitions->limit + 1);
        best = affinity[tile] > affinity[best] ? tile : best;
    }
    cluster->first->tile = best;
    cluster->is_placed = true;
    partitions->load[best] += cluster->weight;
}

static int heaviest_first(const void *first, const void *second)
{
    double one = (*(const Cluster *const *)first)->weight, other = (*(const Cluster *const *)second)->weight;

    return (one < other) - (one > other);
}

static void merge_block(const Flow *flow, Cluster *clusters, int first, int tiles)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    Partitions partitions = {.tiles = tiles};

    for (int number = first, end = block_end(flow, first); number < end; number++) {
        const Vertex *vertex = &flow->vertex[number];
        Cluster *cluster = &clusters[vertex->cluster];
        double slots = vertex->item->is_private || vertex->is_closed ? 0 : vertex->slots;

        partitions.limit += SLACK * slots / tiles;
        *(cluster->is_placed ? &partitions.load[cluster->first->tile] : &cluster->weight) += slots;
        if (!cluster->is_placed && cluster->first == vertex)
            g_ptr_array_add(waiting, cluster);
    }
    g_ptr_array_sort(waiting, heaviest_first);
    each (Cluster, cluster, waiting)
        merge_cluster(&partitions, cluster);
}

static void add_partner(Cluster *cluster, Cluster *partner, const Vertex *leader)
{
    if (cluster->is_placed || leader->item->is_private || cluster == partner)
        return;
    if (!cluster->partners)
        cluster->partners = g_ptr_array_new();
    g_ptr_array_add(cluster->partners, partner);
}

static void merge(Flow *flow, int tiles)
{
    g_autofree Cluster *clusters = g_new0(Cluster, flow->count + 1);

    for (int number = 0; number < flow->count; number++) {
        Vertex *vertex = &flow->vertex[number];
        clusters[number] = (Cluster){vertex, .is_placed = vertex->is_pinned || vertex->item->is_private};
    }
    for (const Vertex *to = flow->vertex; to < flow->vertex + flow->count; to++)
        each_link (link, to) {
            const Vertex *from = &flow->vertex[link->from];

            add_partner(&clusters[to->cluster], &clusters[from->cluster], &flow->vertex[from->cluster]);
            add_partner(&clusters[from->cluster], &clusters[to->cluster], &flow->vertex[to->cluster]);
        }
    for (int first = 0; first < flow->count; first = block_end(flow, first))
        merge_block(flow, clusters, first, tiles);
    for (int number = 0; number < flow->count; number++) {
        flow->vertex[number].tile = flow->vertex[flow->vertex[number].cluster].tile;
        g_clear_pointer(&clusters[number].partners, g_ptr_array_unref);
    }
}

static void partition(const Mesh *mesh, const Sequence *sequence, GHashTable *homes, bool is_hot)
{
    g_autoptr(Flow) flow = flow_of_sequence(mesh, sequence, FLOW_CHOICES);
    int all = (int)mesh->tiles, best_tiles = 0;
    bool best_joins = false;

    pin(flow, homes);
    g_autofree Vertex *alone = g_memdup2(flow->vertex, (size_t)flow->count * sizeof(Vertex));
    double time_alone = flow_time(flow, all), best = INFINITY;
    for (int tiles = all; tiles > 1 && is_hot; tiles /= 2)
        for (int joins = 0; joins <= (flow->loop != NULL); joins++) {
            cluster(flow, tiles, joins);
            merge(flow, tiles);
            double time = flow_time(flow, tiles);
            if (time < best) {
                best = time;
                best_tiles = tiles;
                best_joins = joins;
            }
        }
    if (best_tiles) {
        cluster(flow, best_tiles, best_joins);
        merge(flow, best_tiles);
        best = flow_refine(flow, best_tiles);
    }
    for (int number = 0; number < flow->count; number++) {
        Item *item = flow->vertex[number].item;

        item->tile = (best < time_alone ? flow->vertex : alone)[number].tile;
        if (is_access(item) && !flow->vertex[number].is_pinned && !item->trace->grain)
            g_hash_table_insert(homes, (void *)layout_class(item), GINT_TO_POINTER(item->tile + 1));
    }
}

static int by_visits(const void *first, const void *second)
{
    double one = (*(const Sequence *const *)first)->visits,
           other = (*(const Sequence *const *)second)->visits;

    return (one < other) - (one > other);
}

void rawcc_partition(const Mesh *mesh, Item *region)
{
    g_autoptr(GPtrArray) items = code_flatten(region->arm[0]);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    g_autoptr(GHashTable) homes = g_hash_table_new(NULL, NULL);
    double total = cost_of_item(mesh, region) * region->home->visits;

    g_ptr_array_add(bodies, region->arm[0]);
    each (Item, item, items) {
        if (item_is_structure(item) && item->home->visits > 0)
            item->tiles = TILES_FIRST(mesh->tiles);
        if (item->operation == ITEM_LOOP && item->home->visits > 0)
            g_ptr_array_add(bodies, item->arm[0]);
    }
    g_ptr_array_sort(bodies, by_visits);
    each (const Sequence, body, bodies)
        partition(mesh, body, homes, cost_of_sequence(mesh, body) * body->visits > SCHEDULE_COLD * total);
}
