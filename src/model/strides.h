/* strides.h: how the references of some statements move through memory along a loop. */
#pragma once

#include "transform/region.h"

enum { STRIDES_SHORT_TRIPS = 8 }; /* a loop with fewer is the compiler's to unroll */

typedef struct {
    int fixed, unit, strided, irregular; /* how many references do what */
    long element_size;                   /* the largest among those that move by one element */
} Strides;

/* Whether it touches memory each time, and is no register or hoisted load. */
bool strides_is_data(const Reference *reference);

/* Along a source loop, with all other counters fixed. */
Strides strides_in_source(const GPtrArray *references, const Loop *loop);

/* Along a loop of a schedule, were it the innermost around the leaf. */
Strides strides_in_schedule(const Region *region, const Band *leaf, const Band *loop);

/* What the references cost in cache lines and scalar loads; the lower, the better as the innermost. */
int strides_cost(Strides strides);
bool strides_suit_simd(Strides strides);

/* Whether the place that a reference touches changes with the loop. An iteration's own temporary does. */
bool strides_follow(const Reference *reference, const Loop *loop);

/* The three loops over which the references form a contraction, in the order of a Jam's axes. */
bool strides_find_contraction(const GPtrArray *references, Loop *innermost, const Loop **axes);

/* The iterations of a loop if they are constant, else a large number. */
long strides_trips(const Loop *loop);
