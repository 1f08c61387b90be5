/* Whether threads pay. What teams gain is their threads' useful time less the time that passes. When the
 * gains are used up, as on a busy machine, teams are halved for a pause that grows with each such strike. */
#pragma once

#include "waiting.h"

enum {
    HEDDLE_FIRST_CREDIT = 1000000,
    HEDDLE_FORGIVING_CREDIT = 10000000, /* ends a run of strikes */
    HEDDLE_MOST_CREDIT = 40000000,
    HEDDLE_LEAST_DEBT = 500000,
    HEDDLE_MOST_DEBT = 5000000, /* doubles with each strike: one long stall must not cost a long pause */
    HEDDLE_MOST_STRIKES = 5,
    HEDDLE_LONG_REGION = 20000000,
    HEDDLE_CYCLES_PER_NANOSECOND = 3
};

/* Written by the thread that leads the one team with workers. */
typedef struct {
    long heddle_credit;
    long heddle_paused_until; /* 0 if there is no pause */
    int heddle_paused_size;
    int heddle_strikes;
} heddle_account;

HEDDLE_INLINE void heddle_settle(heddle_account *heddle_books, long heddle_gain, int heddle_size,
                                 long heddle_now)
{
    long heddle_credit = heddle_books->heddle_credit + heddle_gain;
    int heddle_strikes = heddle_books->heddle_strikes;

    if (heddle_credit < 0) {
        long heddle_debt = HEDDLE_LEAST_DEBT - heddle_credit;

        if (heddle_strikes < HEDDLE_MOST_STRIKES)
            heddle_strikes++;
        if (heddle_debt > (long)HEDDLE_MOST_DEBT << heddle_strikes)
            heddle_debt = (long)HEDDLE_MOST_DEBT << heddle_strikes;
        HEDDLE_STORE(heddle_books->heddle_paused_size, heddle_size / 2);
        HEDDLE_STORE(heddle_books->heddle_paused_until, heddle_now + (2 * heddle_debt << heddle_strikes));
        heddle_credit = HEDDLE_LEAST_DEBT; /* enough to wake the workers for the next try */
    } else if (heddle_credit >= HEDDLE_FORGIVING_CREDIT) {
        heddle_strikes = 0;
        if (heddle_size > heddle_books->heddle_paused_size || heddle_now >= heddle_books->heddle_paused_until)
            HEDDLE_STORE(heddle_books->heddle_paused_until, 0);
    }
    heddle_books->heddle_strikes = heddle_strikes;
    heddle_books->heddle_credit = heddle_credit < HEDDLE_MOST_CREDIT ? heddle_credit : HEDDLE_MOST_CREDIT;
}

/* Work that would far outlast the pause is the next try. */
HEDDLE_INLINE int heddle_afford(const heddle_account *heddle_books, int heddle_size, double heddle_work)
{
    long heddle_until = HEDDLE_LOAD(heddle_books->heddle_paused_until);
    long heddle_left = heddle_until ? heddle_until - heddle_read_clock(HEDDLE_WALL_CLOCK) : 0;
    int heddle_fewer = HEDDLE_LOAD(heddle_books->heddle_paused_size);

    if (heddle_left <= 0 || heddle_fewer >= heddle_size ||
        heddle_work > (double)(HEDDLE_CYCLES_PER_NANOSECOND * (2 * heddle_left + HEDDLE_LONG_REGION)))
        return heddle_size;
    return heddle_fewer;
}
