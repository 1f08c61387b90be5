/* distribute.c: from a partition to the tiles that run each item, the values that they send, and their
 * places on the mesh. A tile follows just the choices and loops in which it has work. */
#include "tile/schedule/schedule.h"

enum { LONGEST_REPEATED = 2, MOST_SWEEPS = 8 };

/* A step or two of integer arithmetic on a loop's inductions. */
static int distance_from_induction(const Item *item, const int *distances)
{
    const Item *loop = item_loop(item);
    int distance = 0;

    if (!loop || item->operation > TILE_NOT_ABOVE || item->operation == TILE_MULTIPLY ||
        item->operation == TILE_DIVIDE || item->operation == TILE_REMAINDER)
        return 0;
    for (int index = 0; index < item->count; index++) {
        const Item *operand = item->operand[index];
        if (item_is_within(operand, loop) && !distances[operand->number])
            return 0;
        distance = MAX(distance, item_is_within(operand, loop) ? distances[operand->number] + 1 : 0);
    }
    return distance <= LONGEST_REPEATED + 1 ? distance : 0;
}

void distribute_privatize(const Code *code, const Mesh *mesh)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);
    g_autofree int *distances = g_new0(int, code->count);

    each (Item, item, items) {
        distances[item->number] = induction_step(item) ? 1 : distance_from_induction(item, distances);
        item->is_private = mesh->privatize &&
                           (distances[item->number] ||
                            (item->is_shared && !item_is_structure(item) && item->operation != ITEM_FRAME));
    }
}

static void run_on(Network *network, Item *item, guint64 tiles);

static void use_on(Network *network, Item *value, guint64 tiles)
{
    if (!value->home || value->operation == ITEM_FRAME)
        return;
    if (value->is_private)
        run_on(network, value, tiles);
    else
        network->receivers[value->number] |= tiles & ~TILE_BIT(value->tile);
}

static void run_on(Network *network, Item *item, guint64 tiles)
{
    tiles &= ~item->tiles;
    if (!tiles)
        return;
    item->tiles |= tiles;
    if (item->owner)
        run_on(network, item->owner, tiles);
    if (item->home->owner)
        run_on(network, item->home->owner, tiles);
    for (int index = 0; index < item->count; index++)
        use_on(network, item->operand[index], tiles);
}

void distribute_items(Code *code, Network *network)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);
    g_autofree guint64 *mirrors = g_new0(guint64, code->count);

    network->receivers = code_allocate(code, (size_t)code->count * sizeof(guint64));
    each (Item, item, items) {
        /* What leaves a loop stays where it was made. */
        if (item->operation == ITEM_RESULT && item->count == 1)
            item->tile = item->operand[0]->tile;
        item->tile = MAX(item->tile, 0);
        mirrors[item->number] = item->tiles | (item->operation == ITEM_REGION);
        item->tiles = 0;
    }
    each (Item, item, items)
        if (item_is_structure(item))
            run_on(network, item, mirrors[item->number]);
        else if (!item->is_private && item->operation != ITEM_FRAME)
            run_on(network, item, TILE_BIT(item->tile));
}

typedef double Volumes[TILES_MOST][TILES_MOST];

static void measure(const Code *code, const Mesh *mesh, const Network *network, Volumes volumes)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);

    each (const Item, item, items) {
        bool is_banked = item->trace && item->operation != TILE_CALL && mesh->hardware.memory == TILE_BANKED;
        int bank = is_banked ? layout_bank(mesh, item) : NO_TILE;

        each_tile (tile, network->receivers[item->number]) {
            volumes[item->tile][tile] += item->home->visits;
            volumes[tile][item->tile] += item->home->visits;
        }
        each_tile (tile, bank == NO_TILE ? 0 : item->tiles) {
            volumes[bank][tile] += 2 * item->home->visits;
            volumes[tile][bank] += 2 * item->home->visits;
        }
    }
}

static bool swap_if_shorter(Network *network, int tiles, Volumes volumes, guint8 (*hops)[TILES_MOST],
                            int first, int second)
{
    int *place = network->place, own = place[first];
    double change = 0;

    for (int other = 0; other < tiles; other++)
        if (other != first && other != second)
            change += (volumes[first][other] - volumes[second][other]) *
                      (hops[place[second]][place[other]] - hops[own][place[other]]);
    if (change >= 0)
        return false;
    place[first] = place[second];
    place[second] = own;
    return true;
}

/* Starts along a snake, on which consecutive tiles are neighbours, and swaps pairs. */
void distribute_place(const Code *code, const Mesh *mesh, Network *network)
{
    int tiles = (int)mesh->tiles, columns = mesh_columns(mesh);
    g_autofree Volumes *volumes = g_new0(Volumes, 1);
    guint8 hops[TILES_MOST][TILES_MOST];
    bool has_swapped = true;

    measure(code, mesh, network, *volumes);
    for (int tile = 0; tile < tiles; tile++) {
        int row = tile / columns, width = MIN(columns, tiles - row * columns);
        network->place[tile] = row * columns + (row % 2 ? width - 1 - tile % columns : tile % columns);
        for (int other = 0; other < tiles; other++)
            hops[tile][other] = (guint8)mesh_hops(mesh, tile, other);
    }
    for (int sweep = 0; sweep < MOST_SWEEPS && has_swapped; sweep++) {
        has_swapped = false;
        for (int first = 0; first < tiles; first++)
            for (int second = 0; second < first; second++)
                has_swapped |= swap_if_shorter(network, tiles, *volumes, hops, first, second);
    }
    for (int tile = 0; tile < tiles; tile++)
        for (int other = 0; other < tiles; other++)
            network->hops[tile][other] = hops[network->place[tile]][network->place[other]];
}
