/* Whether the functions of other files are the ones that the parallel code was made for. */
#pragma once

#include "base.h"

/* A count, then for each function the address that its analyzed version has, or 0, and the one that calls
 * reach. The table is written in assembly after the runtime. */
extern const unsigned long heddle_premises[] __attribute__((__visibility__("hidden")));

HEDDLE_INLINE int heddle_premises_hold(void)
{
    static int heddle_kept; /* 0 until it is known */
    int heddle_answer = __atomic_load_n(&heddle_kept, __ATOMIC_RELAXED);
    unsigned long heddle_at;

    if (!heddle_answer) {
        heddle_answer = 1;
        for (heddle_at = 1; heddle_at < 2 * heddle_premises[0]; heddle_at += 2)
            if (!heddle_premises[heddle_at] || heddle_premises[heddle_at] != heddle_premises[heddle_at + 1])
                heddle_answer = -1;
        __atomic_store_n(&heddle_kept, heddle_answer, __ATOMIC_RELAXED);
    }
    return heddle_answer > 0;
}
