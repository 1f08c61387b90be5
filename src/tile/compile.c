/* compile.c: the passes from a routine to a binary, in order. */
#include "tile/binary.h"

#include "tile/optimize/optimize.h"

enum { LARGEST_ELEMENT = 256, REGULAR_PERCENT = 98 };

Binary *binary_for_profile(Routine *routine, const Mesh *mesh)
{
    Binary *binary = g_new0(Binary, 1);
    Mesh single = *mesh;

    single.tiles = 1;
    binary->sites = g_ptr_array_new();
    binary->counted = g_ptr_array_new();
    optimize_blindly(&routine->code);
    distribute_items(routine->code, &binary->network);
    binary_write(binary, routine->code, &single, 0);
    return binary;
}

static void take_site(Trace *trace, const TileSite *site)
{
    trace->first = site->first;
    trace->is_regular = site->surprises * 100 <= site->visits * (100 - REGULAR_PERCENT);
    for (int level = 1; level < TILE_LEVELS; level++) {
        long stride = labs(site->stride[level]);

        trace->stride[level] = stride <= G_MAXINT ? site->stride[level] : 0;
        if (stride && stride <= LARGEST_ELEMENT && (!trace->element || stride < trace->element))
            trace->element = stride;
    }
}

void binary_take_profile(const Binary *binary, Routine *routine, guint64 calls, const guint64 *counters,
                         const TileSite *sites)
{
    g_autoptr(GPtrArray) items = code_flatten(routine->code->root);

    routine->code->root->visits = (double)calls;
    each (Sequence, sequence, binary->counted) {
        double entries = sequence->parent->visits;

        sequence->visits = (double)counters[sequence_index];
        if (sequence == sequence->owner->arm[0])
            sequence->owner->share =
                entries > 0 ? sequence->visits / entries : sequence->owner->operation == ITEM_LOOP;
    }
    each (const Item, access, binary->sites)
        take_site(access->trace, &sites[access_index]);
    each (Item, item, items)
        item->tile = NO_TILE;
    optimize_with_profile(&routine->code);
    layout_unify(routine->code);
}

static void partition_regions(const Code *code, const Mesh *mesh)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);

    each (Item, item, items)
        if (item->operation == ITEM_REGION &&
            (item->value == TECHNIQUE_RAWCC || item->value == TECHNIQUE_GREMIO)) {
            order_blocks(item->arm[0], mesh, NULL);
            (item->value == TECHNIQUE_RAWCC ? rawcc_partition : gremio_partition)(mesh, item);
        }
}

Binary *binary_compile(const Routine *routine, const Mesh *mesh, const Technique *regions)
{
    Binary *binary = g_new0(Binary, 1);
    g_autoptr(Code) code = regions_spread(routine->code, mesh, regions, routine->cycles);

    optimize_spread(&code);
    distribute_privatize(code, mesh);
    layout_distribute(code, mesh);
    partition_regions(code, mesh);
    distribute_items(code, &binary->network);
    layout_settle(code, mesh);
    distribute_place(code, mesh, &binary->network);
    order_blocks(code->root, mesh, &binary->network);
    binary_write(binary, code, mesh, routine->cycles->len);
    binary->network.receivers = NULL;
    return binary;
}

void binary_free(Binary *binary)
{
    g_byte_array_unref(binary->bytes);
    g_clear_pointer(&binary->sites, g_ptr_array_unref);
    g_clear_pointer(&binary->counted, g_ptr_array_unref);
    g_free(binary);
}

/* Each tile adds up its clock at the region's end, and the first also at its start. */
double binary_region_cycles(const Mesh *mesh, const guint64 *counters, int cycle)
{
    const guint64 *marks = counters + cycle * (mesh->tiles + 1);
    gint64 longest = 0;

    for (int tile = 0; tile < mesh->tiles; tile++)
        longest = MAX(longest, marks[tile] ? (gint64)(marks[tile] - marks[mesh->tiles]) : 0);
    return (double)longest;
}
