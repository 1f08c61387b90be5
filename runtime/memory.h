/* Buffers that the parallel code needs for itself. errno stays as it was. */
#pragma once

#include "base.h"

extern int heddle_posix_memalign(void **, unsigned long, unsigned long) __asm__("posix_memalign");
extern void heddle_free(void *) __asm__("free");

/* Aligned to a cache line; 0 if there is not that much. A double holds a product of sizes without overflow.
 */
HEDDLE_CALLED __attribute__((__malloc__)) void *heddle_allocate(double heddle_bytes)
{
    int heddle_errno = *heddle_errno_location();
    void *heddle_block = 0;

    if (heddle_bytes < (double)(1L << 40) &&
        heddle_posix_memalign(&heddle_block, 64, heddle_bytes > 0 ? (unsigned long)heddle_bytes + 1 : 1))
        heddle_block = 0;
    *heddle_errno_location() = heddle_errno;
    return heddle_block;
}

HEDDLE_CALLED void heddle_release(void *heddle_block)
{
    int heddle_errno = *heddle_errno_location();

    heddle_free(heddle_block);
    *heddle_errno_location() = heddle_errno;
}

/* The room for one copy of an array's bytes from `low` to `high`, in whole cache lines. */
HEDDLE_INLINE long heddle_copy_size(long heddle_low, long heddle_high)
{
    return heddle_high > heddle_low ? (heddle_high - (heddle_low & -64L) + 63) & -64L : 0;
}

/* Where the array would start if such a copy lay at `offset`. */
HEDDLE_INLINE char *heddle_copy(char *heddle_memory, long heddle_offset, long heddle_low)
{
    return (char *)((unsigned long)heddle_memory + (unsigned long)heddle_offset -
                    (unsigned long)(heddle_low & -64L));
}
