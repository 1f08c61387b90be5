/* The bounds of tiled and skewed loops. */
#pragma once

#include "base.h"

HEDDLE_INLINE long heddle_min(long heddle_a, long heddle_b)
{
    return heddle_a < heddle_b ? heddle_a : heddle_b;
}

HEDDLE_INLINE long heddle_max(long heddle_a, long heddle_b)
{
    return heddle_a > heddle_b ? heddle_a : heddle_b;
}

/* Rounds down. The divisor is positive. */
HEDDLE_INLINE long heddle_floor_divide(long heddle_a, long heddle_b)
{
    return heddle_a / heddle_b - (heddle_a % heddle_b < 0);
}

HEDDLE_INLINE long heddle_length(long heddle_first, long heddle_end)
{
    return heddle_end > heddle_first ? heddle_end - heddle_first : 0;
}

/* Whether a 64-bit bound or offset is small enough that sums of a few such cannot overflow. */
#define heddle_fits(heddle_a) ((heddle_a) < 1L << 40 && (long)(heddle_a) > -(1L << 40))

/* The cycles of work below which reordering a nest cannot pay for its tests and buffers. */
#define HEDDLE_LEAST_REORDERED 20000.0
#define HEDDLE_LEAST_VECTORIZED 600.0 /* in its own order, and with no team */
