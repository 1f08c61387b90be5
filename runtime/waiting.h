/* How threads wait for each other, and how they tell waiting from work. Times are in nanoseconds. */
#pragma once

#include "system.h"

enum {
    HEDDLE_UNTIMED_SPINS = 128,
    HEDDLE_SPIN_TIME = 20000,
    HEDDLE_YIELD_TIME = 1000000,
    HEDDLE_NAP_TIME = 4000000,
    HEDDLE_SAMPLE_TIME = 500000
};

/* A number that others wait to see rise. */
typedef struct {
    long heddle_level;
    int heddle_has_sleeper;
} heddle_gauge;

/* One thread's useful time: that in which it neither waited nor was kept off its processor. */
typedef struct {
    long heddle_useful;                           /* not yet reported */
    long heddle_lap_start;                        /* by the wall clock */
    long heddle_sampled_wall, heddle_sampled_cpu; /* the CPU clock is a system call, so it is read seldom */
    int heddle_is_crowded;                        /* yielding would give the processor to a stranger */
} heddle_stopwatch;

/* Returns the wall clock. A long absence ends in a sample, so it falls to the lap that it happened in. */
HEDDLE_CALLED long heddle_lap(heddle_stopwatch *heddle_watch, int heddle_was_useful)
{
    long heddle_now = heddle_read_clock(HEDDLE_WALL_CLOCK);
    long heddle_length = heddle_now - heddle_watch->heddle_lap_start;
    long heddle_unsampled = heddle_now - heddle_watch->heddle_sampled_wall;

    if (heddle_unsampled > HEDDLE_SAMPLE_TIME) {
        long heddle_cpu = heddle_read_clock(HEDDLE_THREAD_CLOCK);
        long heddle_absent = heddle_unsampled - (heddle_cpu - heddle_watch->heddle_sampled_cpu);

        if (heddle_absent > 0)
            heddle_length -= heddle_absent;
        heddle_watch->heddle_sampled_wall = heddle_now;
        heddle_watch->heddle_sampled_cpu = heddle_cpu;
    }
    if (heddle_was_useful && heddle_length > 0)
        heddle_watch->heddle_useful += heddle_length;
    heddle_watch->heddle_lap_start = heddle_now;
    return heddle_now;
}

HEDDLE_CALLED void heddle_futex(heddle_gauge *heddle_watched, long heddle_operation, long heddle_argument)
{
    int heddle_errno = *heddle_errno_location();
    heddle_time heddle_nap = {0, HEDDLE_NAP_TIME};

    heddle_syscall(HEDDLE_SYS_FUTEX, &heddle_watched->heddle_has_sleeper, heddle_operation, heddle_argument,
                   &heddle_nap);
    *heddle_errno_location() = heddle_errno;
}

HEDDLE_INLINE void heddle_wake(heddle_gauge *heddle_watched)
{
    if (__builtin_expect(HEDDLE_LOAD(heddle_watched->heddle_has_sleeper), 0)) {
        HEDDLE_STORE(heddle_watched->heddle_has_sleeper, 0);
        heddle_futex(heddle_watched, HEDDLE_FUTEX_WAKE, __INT_MAX__);
    }
}

/* Without a fence this can miss a thread that is just falling asleep, which is why sleeps are short. */
HEDDLE_INLINE void heddle_raise(heddle_gauge *heddle_watched, long heddle_to)
{
    __atomic_store_n(&heddle_watched->heddle_level, heddle_to, __ATOMIC_RELEASE);
    heddle_wake(heddle_watched);
}

HEDDLE_INLINE long heddle_read(const heddle_gauge *heddle_watched)
{
    return __atomic_load_n(&heddle_watched->heddle_level, __ATOMIC_ACQUIRE);
}

HEDDLE_CALLED void heddle_wait_long(heddle_stopwatch *heddle_watch, heddle_gauge *heddle_watched,
                                    long heddle_least)
{
    long heddle_start = heddle_lap(heddle_watch, 1);

    while (heddle_read(heddle_watched) < heddle_least) {
        long heddle_waited = heddle_read_clock(HEDDLE_WALL_CLOCK) - heddle_start;

        if (heddle_waited < HEDDLE_SPIN_TIME) {
            heddle_relax();
        } else if (heddle_waited < HEDDLE_YIELD_TIME && !heddle_watch->heddle_is_crowded) {
            heddle_sched_yield();
        } else {
            __atomic_store_n(&heddle_watched->heddle_has_sleeper, 1, __ATOMIC_SEQ_CST);
            if (__atomic_load_n(&heddle_watched->heddle_level, __ATOMIC_SEQ_CST) < heddle_least)
                heddle_futex(heddle_watched, HEDDLE_FUTEX_WAIT, 1);
        }
    }
    heddle_lap(heddle_watch, 0);
}

/* Returns the level, once it is at least the given one. */
HEDDLE_INLINE long heddle_wait(heddle_stopwatch *heddle_watch, heddle_gauge *heddle_watched,
                               long heddle_least)
{
    int heddle_spins;

    for (heddle_spins = 0; heddle_spins < HEDDLE_UNTIMED_SPINS; heddle_spins++) {
        long heddle_seen = heddle_read(heddle_watched);

        if (heddle_seen >= heddle_least)
            return heddle_seen;
        heddle_relax();
    }
    heddle_wait_long(heddle_watch, heddle_watched, heddle_least);
    return heddle_read(heddle_watched);
}
