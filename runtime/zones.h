/* Recursive calls that write: they run together only if none writes where another reads or writes. */
#pragma once

#include "arithmetic.h"
#include "overlap.h"
#include "recursion.h"

enum { HEDDLE_MOST_ZONES = 8 };

/* All that a call may touch. The zones that it may write come first. */
typedef struct {
    int heddle_written, heddle_count;
    heddle_area heddle_zone[HEDDLE_MOST_ZONES];
} heddle_zones;

/* Returns 0 if the arguments are outside what was proved. */
typedef int heddle_surveyor(const heddle_call *, heddle_zones *);

HEDDLE_INLINE int heddle_spares(const heddle_zones *heddle_writer, const heddle_zones *heddle_other)
{
    int heddle_mine, heddle_theirs;

    for (heddle_mine = 0; heddle_mine < heddle_writer->heddle_written; heddle_mine++)
        for (heddle_theirs = 0; heddle_theirs < heddle_other->heddle_count; heddle_theirs++)
            if (!heddle_apart(heddle_writer->heddle_zone[heddle_mine],
                              heddle_other->heddle_zone[heddle_theirs]))
                return 0;
    return 1;
}

/* Returns whether it has run the calls. If not, nothing has happened. */
HEDDLE_CALLED int heddle_fork_apart(const heddle_call *heddle_caller, void *heddle_calls,
                                    unsigned long heddle_bytes, int heddle_count,
                                    heddle_surveyor *heddle_survey)
{
    int heddle_index, heddle_earlier;

    for (heddle_index = 0; heddle_index < heddle_count; heddle_index++) {
        heddle_call *heddle_one = heddle_nth_call(heddle_calls, heddle_bytes, heddle_index);
        heddle_zones heddle_mine, heddle_theirs;

        if (!heddle_one->heddle_is_wanted)
            continue;
        if (!heddle_survey(heddle_one, &heddle_mine))
            return 0;
        /* Cut to what no memory exceeds, so that sums and shares of weights cannot wrap. */
        heddle_one->heddle_weight =
            heddle_mine.heddle_written && heddle_mine.heddle_zone[0].heddle_count
                ? (unsigned long)heddle_min((long)heddle_row_length(heddle_mine.heddle_zone), 1L << 48)
                : 0;
        for (heddle_earlier = 0; heddle_earlier < heddle_index; heddle_earlier++) {
            const heddle_call *heddle_other = heddle_nth_call(heddle_calls, heddle_bytes, heddle_earlier);

            if (heddle_other->heddle_is_wanted &&
                !(heddle_survey(heddle_other, &heddle_theirs) &&
                  heddle_spares(&heddle_mine, &heddle_theirs) && heddle_spares(&heddle_theirs, &heddle_mine)))
                return 0;
        }
    }
    heddle_fork_weighed(heddle_caller, heddle_calls, heddle_bytes, heddle_count);
    return 1;
}
