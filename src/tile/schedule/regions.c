/* regions.c: which loops a technique takes, and wrapping them as regions. */
#include "tile/schedule/schedule.h"

/* A loop is left alone unless the estimate gains this much. */
static const double LEAST_GAIN = 1.1;

const char *technique_name(Technique technique)
{
    static const char *const names[] = {"none", "rawcc", "gremio", "dswp", "doall", "doacross"};

    return names[technique];
}

typedef struct {
    const Code *code;
    const Mesh *mesh;
    Technique technique;
    Technique *regions;
    double least; /* the cycles below which a loop is left alone */
} Chooser;

static Chooser chooser_for(const Code *code, const Mesh *mesh, Technique technique, Technique *regions)
{
    return (Chooser){code, mesh, technique, regions, SCHEDULE_COLD * cost_of_sequence(mesh, code->root)};
}

static double time_with(const Chooser *chooser, const Item *loop)
{
    if (cost_of_item(chooser->mesh, loop) * loop->home->visits < chooser->least)
        return INFINITY;
    if (chooser->technique == TECHNIQUE_DSWP)
        return dswp_partition(chooser->mesh, loop, NULL);
    return lanes_time(chooser->code, chooser->mesh, loop, chooser->technique);
}

static void clear_within(Technique *regions, const Item *loop)
{
    g_autoptr(GPtrArray) items = code_flatten(loop->arm[0]);

    each (const Item, item, items)
        if (item->operation == ITEM_LOOP)
            regions[item->cycle->number] = TECHNIQUE_NONE;
}

/* Returns the cycles that the choice saves in one call. */
static double choose(const Chooser *chooser, const Sequence *sequence)
{
    double saving = 0;

    each (const Item, item, sequence->visits > 0 ? sequence->items : NULL) {
        double inside = 0;

        for (int side = 0; side < 2 && item->arm[side]; side++)
            inside += choose(chooser, item->arm[side]);
        if (item->operation == ITEM_LOOP) {
            double alone = cost_of_item(chooser->mesh, item), spread = time_with(chooser, item);

            if (spread * LEAST_GAIN < alone && (alone - spread) * sequence->visits > inside) {
                inside = (alone - spread) * sequence->visits;
                clear_within(chooser->regions, item);
                chooser->regions[item->cycle->number] = chooser->technique;
            }
        }
        saving += inside;
    }
    return saving;
}

void regions_choose(const Code *code, const Mesh *mesh, Technique technique, int level, Technique *regions)
{
    Chooser chooser = chooser_for(code, mesh, technique, regions);
    bool takes_any = technique == TECHNIQUE_RAWCC || technique == TECHNIQUE_GREMIO;
    g_autoptr(GPtrArray) items = code_flatten(code->root);

    if (mesh->tiles == 1 || technique == TECHNIQUE_NONE)
        return;
    distribute_privatize(code, mesh);
    if (level < 0 && takes_any)
        regions[0] = technique;
    else if (level < 0)
        choose(&chooser, code->root);
    each (const Item, item, items)
        if (item->operation == ITEM_LOOP && item->cycle->level == level && item->home->visits > 0 &&
            (takes_any || time_with(&chooser, item) < cost_of_item(mesh, item)))
            regions[item->cycle->number] = technique;
}

typedef struct {
    const Mesh *mesh;
    const Technique *regions;
    Technique *unrolled; /* the loops that RAWCC would give lanes */
    int *stages;
    Technique open; /* the technique of the region in hand */
} Spreader;

static void spread_loop(Copier *copier, Item *loop)
{
    Spreader *spreader = copier->data;
    Technique technique = spreader->open;

    if (technique == TECHNIQUE_DOALL || technique == TECHNIQUE_DOACROSS ||
        (technique == TECHNIQUE_RAWCC && spreader->unrolled[loop->cycle->number])) {
        lanes_spread(copier, spreader->mesh, loop, technique);
    } else if (technique == TECHNIQUE_DSWP && !copier->tiles) {
        dswp_partition(spreader->mesh, loop, spreader->stages);
        copier->tiles = spreader->stages;
        copy_plainly(copier, loop);
        copier->tiles = NULL;
    } else {
        copy_plainly(copier, loop);
    }
}

static Item *open_region(Copier *copier, const Cycle *cycle)
{
    Spreader *spreader = copier->data;
    Item *region = code_open(copier->code, ITEM_REGION, NULL);

    region->cycle = cycle;
    region->value = spreader->open = spreader->regions[cycle->number];
    return region;
}

/* Outside the regions each loop is one too, with no technique, so that it is timed. */
static bool rewrite(Copier *copier, Item *item)
{
    Spreader *spreader = copier->data;

    if (item->operation != ITEM_LOOP || item->home->visits == 0)
        return false;
    if (spreader->open) {
        spread_loop(copier, item);
        return true;
    }
    Item *region = open_region(copier, item->cycle);
    spread_loop(copier, item);
    code_close(copier->code, region);
    spreader->open = TECHNIQUE_NONE;
    each (const Item, result, item->results) {
        copy_style(copier, result);
        copier->map[result->number] = code_result(copier->code, region, copier->map[result->number], NULL);
    }
    return true;
}

Code *regions_spread(const Code *code, const Mesh *mesh, const Technique *regions, const GPtrArray *cycles)
{
    g_autofree Technique *unrolled = g_new0(Technique, cycles->len);
    g_autofree int *stages = g_new0(int, code->count);
    Spreader spreader = {mesh, regions, unrolled, stages, TECHNIQUE_NONE};
    Copier copier = copier_start(code, FLATTEN_TRIVIAL, rewrite, &spreader);
    bool has_rawcc = false;

    distribute_privatize(code, mesh);
    for (guint number = 0; number < cycles->len; number++)
        has_rawcc |= regions[number] == TECHNIQUE_RAWCC;
    if (has_rawcc)
        choose((Chooser[]){chooser_for(code, mesh, TECHNIQUE_RAWCC, unrolled)}, code->root);

    Item *region = open_region(&copier, cycles->pdata[0]);
    copy_sequence(&copier, code->root);
    code_close(copier.code, region);
    copier_clear(&copier);
    return copier.code;
}
