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
