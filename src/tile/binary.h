/* binary.h: a routine compiled for one machine, as the image that the simulator loads. */
#pragma once

#include "tile/routine.h"
#include "tile/schedule/schedule.h"

typedef struct {
    Network network;
    GByteArray *bytes;  /* starts with a TileImage */
    GPtrArray *sites;   /* of a binary that profiles: each site's Item, */
    GPtrArray *counted; /* and each counter's Sequence */
} Binary;

/* compile.c. A routine is first profiled, then given its profile, and then compiled any number of times. */
Binary *binary_for_profile(Routine *routine, const Mesh *mesh);
void binary_take_profile(const Binary *binary, Routine *routine, guint64 calls, const guint64 *counters,
                         const TileSite *sites);
Binary *binary_compile(const Routine *routine, const Mesh *mesh, const Technique *regions);
void binary_free(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_free)

/* The cycles that a run spent in the region of a Cycle's number; 0 if that was none, or was left by exit().
 */
double binary_region_cycles(const Mesh *mesh, const guint64 *counters, int cycle);

/* streams.c: fills in `bytes`, and the lists if they are there. */
void binary_write(Binary *binary, const Code *code, const Mesh *mesh, guint cycles);
