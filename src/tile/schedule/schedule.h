/* schedule.h: the techniques, each of which gives a tile to the instructions of a region.
 *
 * After Jeon, "Compiler Parallelization Techniques for Tiled Multicore Processors". Tiles are numbered
 * without regard to the mesh until placement. All code here has been weighed. */
#pragma once

#include "tile/cost.h"
#include "tile/optimize/copy.h"

typedef enum {
    TECHNIQUE_NONE,
    TECHNIQUE_RAWCC,
    TECHNIQUE_GREMIO,
    TECHNIQUE_DSWP,
    TECHNIQUE_DOALL,
    TECHNIQUE_DOACROSS,
    TECHNIQUES,
} Technique;

/* Code with less than this share of its region's time stays on one tile. */
#define SCHEDULE_COLD 0.002

/* regions.c. Regions are given as a technique for each Cycle's number, and do not nest. */
const char *technique_name(Technique technique);

/* With a `level` of -1, the technique chooses its loops; else it takes those at that level that it can. */
void regions_choose(const Code *code, const Mesh *mesh, Technique technique, int level, Technique *regions);
Code *regions_spread(const Code *code, const Mesh *mesh, const Technique *regions, const GPtrArray *cycles);

/* lanes.c: unrolling a loop so that each tile has a lane, which runs every nth iteration. */
double lanes_time(const Code *code, const Mesh *mesh, const Item *loop,
                  Technique technique); /* infinite if illegal */
void lanes_spread(Copier *copier, const Mesh *mesh, const Item *loop, Technique technique);

/* dswp.c; sets the tile of each item in the loop, by number, unless `tiles` is NULL. Returns the time. */
double dswp_partition(const Mesh *mesh, const Item *loop, int *tiles);

/* These set the tiles of the region's items. */
void rawcc_partition(const Mesh *mesh, Item *region);
void gremio_partition(const Mesh *mesh, Item *region);

/* layout.c: where the data live. */
void layout_unify(const Code *code); /* once for a routine: the equivalence classes */
const void *layout_class(const Item *access);
void layout_distribute(const Code *code, const Mesh *mesh); /* the arrays that lanes share */
void layout_settle(const Code *code, const Mesh *mesh);     /* the rest, near the instructions */
int layout_bank(const Mesh *mesh, const Item *access);      /* if it is always the same; else NO_TILE */

/* distribute.c */
typedef struct {
    guint8 hops[TILES_MOST][TILES_MOST];
    int place[TILES_MOST];
    guint64 *receivers; /* by an item's number: the tiles that are sent its value */
} Network;

void distribute_privatize(const Code *code,
                          const Mesh *mesh);         /* marks what is cheaper to repeat than to send */
void distribute_items(Code *code, Network *network); /* sets every item's `tiles` */
void distribute_place(const Code *code, const Mesh *mesh, Network *network);

/* order.c: list scheduling of every basic block. Without `network`, as if all tiles were neighbours. */
void order_blocks(const Sequence *sequence, const Mesh *mesh, const Network *network);
