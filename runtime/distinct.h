/* Run-time checks on lists of addresses, one for each iteration. When in doubt, the answer is no. */
#pragma once

#include "memory.h"

enum { HEDDLE_SPARSEST = 512 }; /* bits for each address, beyond which a bitmap is too slow to clear */

/* Marks the grains of one access. Gives whether any was marked already. */
HEDDLE_INLINE int heddle_mark_grains(unsigned long *heddle_bitmap, unsigned long heddle_grain,
                                     unsigned long heddle_last, unsigned long heddle_mark)
{
    unsigned long heddle_found = 0;

    for (; heddle_grain <= heddle_last; heddle_grain++) {
        heddle_found |= heddle_bitmap[heddle_grain / 64] >> heddle_grain % 64;
        heddle_bitmap[heddle_grain / 64] |= heddle_mark << heddle_grain % 64;
    }
    return (int)(heddle_found & 1);
}

/* Whether the writes share no byte with each other, nor with the other list unless that is the same. */
HEDDLE_CALLED int heddle_never_meet(const unsigned long *heddle_writes, unsigned long heddle_write_size,
                                    const unsigned long *heddle_others, unsigned long heddle_other_size,
                                    long heddle_count)
{
    unsigned long heddle_lowest = ~0UL, heddle_highest = 0, heddle_words, *heddle_bitmap;
    int heddle_shift = __builtin_ctzl(heddle_write_size), heddle_rises = 1, heddle_meets = 0;
    long heddle_at;

    for (heddle_at = 0; heddle_at < heddle_count; heddle_at++) {
        unsigned long heddle_first = heddle_writes[heddle_at],
                      heddle_last = heddle_first + heddle_write_size - 1;

        heddle_rises &= heddle_first > heddle_highest;
        heddle_lowest = heddle_first < heddle_lowest ? heddle_first : heddle_lowest;
        heddle_highest = heddle_last > heddle_highest ? heddle_last : heddle_highest;
    }
    if (heddle_count <= 0 || (heddle_rises && heddle_writes == heddle_others))
        return 1;
    heddle_words = ((heddle_highest - heddle_lowest) >> heddle_shift) / 64 + 1;
    if (heddle_words > (unsigned long)heddle_count * (HEDDLE_SPARSEST / 64) ||
        !(heddle_bitmap = (unsigned long *)heddle_allocate(8 * (double)heddle_words)))
        return 0;
    __builtin_memset(heddle_bitmap, 0, heddle_words * sizeof *heddle_bitmap);
    for (heddle_at = 0; heddle_at < heddle_count && !heddle_meets; heddle_at++) {
        unsigned long heddle_first = heddle_writes[heddle_at] - heddle_lowest;

        heddle_meets = heddle_mark_grains(heddle_bitmap, heddle_first >> heddle_shift,
                                          (heddle_first + heddle_write_size - 1) >> heddle_shift, 1);
    }
    for (heddle_at = 0; heddle_at < heddle_count && !heddle_meets && heddle_writes != heddle_others;
         heddle_at++) {
        unsigned long heddle_first = heddle_others[heddle_at],
                      heddle_last = heddle_first + heddle_other_size - 1;

        if (heddle_first <= heddle_highest && heddle_last >= heddle_lowest)
            heddle_meets = heddle_mark_grains(
                heddle_bitmap,
                heddle_first < heddle_lowest ? 0 : (heddle_first - heddle_lowest) >> heddle_shift,
                ((heddle_last < heddle_highest ? heddle_last : heddle_highest) - heddle_lowest) >>
                    heddle_shift,
                0);
    }
    heddle_release(heddle_bitmap);
    return !heddle_meets;
}
