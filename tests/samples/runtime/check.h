#include "arithmetic.h"
#include "rows.h"
#include "sharing.h"
#include "stacks.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(claim) ((claim) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #claim), _Exit(1)))

/* Runs the statements on every thread of a team, with `team` and `share` in scope. */
#define REGION(work, ...)                                                                                    \
    do {                                                                                                     \
        heddle_open(&team, work);                                                                            \
        _Pragma("omp parallel")                                                                              \
        {                                                                                                    \
            heddle_share share;                                                                              \
            heddle_enter(&share, &team);                                                                     \
            __VA_ARGS__;                                                                                     \
            heddle_leave(&share);                                                                            \
        }                                                                                                    \
        heddle_close(&team);                                                                                 \
    } while (0)

#define SHARED(i, first, end, kind)                                                                          \
    for (heddle_split(&share, first, end, kind); heddle_next(&share);)                                       \
        for (long i = share.heddle_first; i < share.heddle_end; i++)

static inline unsigned long mix(unsigned long x)
{
    x = (x + 1) * 0x9E3779B97F4A7C15UL;
    return x ^ x >> 29;
}
