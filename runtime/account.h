/* Whether threads pay. What teams gain is their threads' useful time less the time that passes. When the
 * gains are used up, as on a busy machine, teams are halved for a pause that grows with each such strike. */
#pragma once

#include "waiting.h"

enum {
    HEDDLE_FIRST_CREDIT = 1000000,
    HEDDLE_FORGIVING_CREDIT = 10000000, /* ends a run of strikes */
    HEDDLE_MOST_CREDIT = 40000000,
    HEDDLE_LEAST_DEBT = 500000,
    HEDDLE_MOST_DEBT = 10000000, /* for each strike: one long stall must not cost a long pause */
    HEDDLE_MOST_STRIKES = 5,
    HEDDLE_GLANCE_TIME = 5000000,
    HEDDLE_LONG_REGION = 20000000,
    HEDDLE_CYCLES_PER_NANOSECOND = 3
};

/* Kept by the thread that leads the one team with workers. */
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
        if (heddle_debt > (long)HEDDLE_MOST_DEBT * heddle_strikes)
            heddle_debt = (long)HEDDLE_MOST_DEBT * heddle_strikes;
        HEDDLE_STORE(heddle_books->heddle_paused_size, heddle_size / 2);
        HEDDLE_STORE(heddle_books->heddle_paused_until,
                     heddle_now + 4 * heddle_debt * heddle_strikes * heddle_strikes);
        heddle_credit = HEDDLE_LEAST_DEBT; /* enough to wake the workers for the next try */
    } else if (heddle_credit >= HEDDLE_FORGIVING_CREDIT) {
        heddle_strikes = 0;
        if (heddle_size > HEDDLE_LOAD(heddle_books->heddle_paused_size))
            HEDDLE_STORE(heddle_books->heddle_paused_until, 0);
    }
    heddle_books->heddle_strikes = heddle_strikes;
    heddle_books->heddle_credit = heddle_credit < HEDDLE_MOST_CREDIT ? heddle_credit : HEDDLE_MOST_CREDIT;
}

/* Whether other tasks want every processor right now. Looking costs microseconds, and a try milliseconds. */
HEDDLE_CALLED int heddle_machine_is_full(void)
{
    int heddle_errno = *heddle_errno_location();
    char heddle_text[64] = {0}; /* "0.33 0.11 0.05 3/120 4711": three are runnable */
    const char *heddle_at = heddle_text;
    long heddle_runnable = 0;
    long heddle_file = heddle_syscall(HEDDLE_SYS_OPENAT, -1L, "/proc/loadavg", (long)HEDDLE_O_CLOEXEC);
    int heddle_online = heddle_online_processors();

    if (heddle_file >= 0) {
        heddle_syscall(HEDDLE_SYS_READ, heddle_file, heddle_text, sizeof heddle_text - 1);
        heddle_syscall(HEDDLE_SYS_CLOSE, heddle_file);
    }
    for (; *heddle_at && *heddle_at != '/'; heddle_at++)
        heddle_runnable = *heddle_at >= '0' ? 10 * heddle_runnable + (*heddle_at - '0') : 0;
    *heddle_errno_location() = heddle_errno;
    return heddle_runnable > heddle_online;
}

/* A pause lasts while the machine is full. Work that would far outlast it is the next try. */
HEDDLE_INLINE int heddle_afford(heddle_account *heddle_books, int heddle_size, double heddle_work)
{
    long heddle_until = HEDDLE_LOAD(heddle_books->heddle_paused_until), heddle_now;
    int heddle_fewer = HEDDLE_LOAD(heddle_books->heddle_paused_size);

    if (!heddle_until)
        return heddle_size;
    heddle_now = heddle_read_clock(HEDDLE_WALL_CLOCK);
    if (heddle_until <= heddle_now) {
        heddle_until = heddle_machine_is_full() ? heddle_now + HEDDLE_GLANCE_TIME : 0;
        HEDDLE_STORE(heddle_books->heddle_paused_until, heddle_until);
    }
    if (!heddle_until || heddle_fewer >= heddle_size ||
        heddle_work >
            (double)(HEDDLE_CYCLES_PER_NANOSECOND * (2 * (heddle_until - heddle_now) + HEDDLE_LONG_REGION)))
        return heddle_size;
    return heddle_fewer > 1 ? heddle_fewer : 1;
}
