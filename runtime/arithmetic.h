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
