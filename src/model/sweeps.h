/* sweeps.h: a region as the machine runs it: pieces of straight code, each with the loops around it.
 *
 * It reads the same from a schedule and from a nest in source order, so costs are written once. */
#pragma once

#include "transform/region.h"

/* One loop around a sweep. */
typedef struct {
    const void *identity; /* its Band or Loop, which other sweeps may share */
    const Loop *axis;     /* the source loop along which it moves; NULL if it does not move this code */
    double trips;
    double span; /* the values of `axis` that one run of it covers */
    Marks marks;
    bool carries, is_tile;
} Level;

typedef struct {
    GPtrArray *levels;             /* the outermost first */
    GPtrArray *references;         /* to memory */
    double cycles;                 /* of one scalar visit */
    double share;                  /* of its levels' iterations in which it runs */
    bool writes_floats, is_opaque; /* opaque: it has calls or loops that are not known */
} Sweep;

GPtrArray *sweeps_find(const Region *region, double unknown_trips);

/* How often the level at this place is entered; for one past the last, how often the code runs. */
double sweep_entries(const Sweep *sweep, guint place);

/* The bytes by which an iteration of `axis` moves the reference: 0 for none, INFINITY if far or unknown. */
double sweep_stride(const Reference *reference, const Loop *axis);

/* The cache lines that the reference touches in one run of the level at this place. */
double sweep_lines(const Sweep *sweep, const Reference *reference, guint place);

enum { SWEEP_LINE_BYTES = 64 };
