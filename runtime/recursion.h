/* Divide and conquer. A copy of the function hands its calls of itself to heddle_fork(), and below a cut-off
 * the original runs.
 *
 * Often nobody knows a call's size beforehand. So one thread goes down through the first call of each fork,
 * and only where that call took long do the others get a team. Its threads take the oldest waiting call. */
#pragma once

#include "stacks.h"
#include "team.h"

enum {
    HEDDLE_DEEPEST_FORK = 96,
    HEDDLE_WIDE_FORKS = 3,        /* the levels at which a short first call says nothing about the others */
    HEDDLE_LONE_FORKS = 512,      /* the most that one thread makes for one call from outside */
    HEDDLE_LONG_CALL = 200000,    /* nanoseconds */
    HEDDLE_PAYING_CALL = 2000000, /* a shorter call from outside hardly repays its measuring */
    HEDDLE_LARGE_CALL = 1 << 19,  /* calls that write so many bytes get a team without being measured */
    HEDDLE_CALLS_PER_THREAD = 128,
    HEDDLE_OFFERS = 4096,
    HEDDLE_HELPING_STACK = 1 << 19, /* bytes; a thread that has used more does not pile other calls on top */
    HEDDLE_SHORT_CALLS = 64,        /* after so many short calls in a row, only one is tried in every */
    HEDDLE_CALL_SAMPLE = 4096
};

typedef struct heddle_call heddle_call;

/* The calls that wait for a thread. Whoever takes one out of its place runs it. */
typedef struct {
    heddle_gauge heddle_events; /* rises with each offer and each answer */
    long heddle_offered, heddle_oldest;
    int heddle_is_closed;
    heddle_call *heddle_offers[HEDDLE_OFFERS];
} heddle_market;

/* The start of a record that also holds the arguments and the result. */
struct heddle_call {
    int heddle_is_wanted;        /* the program sets this; otherwise the arguments mean nothing */
    int heddle_errno;            /* what the call left there, in a team */
    unsigned long heddle_weight; /* the bytes that it may write; 0 if not known */
    void (*heddle_run)(heddle_call *);
    int heddle_splits; /* it runs the copy, not the original */
    int heddle_depth, heddle_is_done;
    int *heddle_fuel;             /* without a team: the forks that are left */
    heddle_market *heddle_shared; /* with one; then also */
    heddle_member *heddle_runner;
    unsigned long heddle_floor; /* where this recursion began on the stack of the thread that runs it */
    long heddle_parts;          /* how many calls this one may become */
};

HEDDLE_INLINE heddle_call *heddle_nth_call(void *heddle_calls, unsigned long heddle_bytes, int heddle_index)
{
    return (heddle_call *)(void *)((char *)heddle_calls + heddle_bytes * (unsigned long)heddle_index);
}

HEDDLE_INLINE void heddle_announce(heddle_market *heddle_shared)
{
    __atomic_fetch_add(&heddle_shared->heddle_events.heddle_level, 1, __ATOMIC_SEQ_CST);
    heddle_wake(&heddle_shared->heddle_events);
}

HEDDLE_INLINE void heddle_run_in_team(heddle_call *heddle_one, const heddle_call *heddle_taker)
{
    heddle_member *heddle_self = heddle_taker->heddle_runner;

    heddle_one->heddle_runner = heddle_self;
    heddle_one->heddle_floor = heddle_taker->heddle_floor;
    *heddle_self->heddle_errno = HEDDLE_UNWRITTEN;
    heddle_one->heddle_run(heddle_one);
    heddle_one->heddle_errno = *heddle_self->heddle_errno;
    __atomic_store_n(&heddle_one->heddle_is_done, 1, __ATOMIC_RELEASE);
}

HEDDLE_INLINE void heddle_take_offer(const heddle_call *heddle_taker, long heddle_place)
{
    heddle_call *heddle_taken = __atomic_exchange_n(&heddle_taker->heddle_shared->heddle_offers[heddle_place],
                                                    (heddle_call *)0, __ATOMIC_ACQUIRE);

    if (heddle_taken) {
        heddle_run_in_team(heddle_taken, heddle_taker);
        heddle_announce(heddle_taker->heddle_shared);
    }
}

/* Runs other calls until the flag is set. An offer that is passed over is run by the thread that made it. */
HEDDLE_CALLED void heddle_help_until(const heddle_call *heddle_helper, const int *heddle_flag)
{
    heddle_market *heddle_shared = heddle_helper->heddle_shared;
    int heddle_is_deep =
        heddle_helper->heddle_floor - (unsigned long)__builtin_frame_address(0) > HEDDLE_HELPING_STACK;

    for (;;) {
        long heddle_seen = heddle_read(&heddle_shared->heddle_events);
        long heddle_place = HEDDLE_LOAD(heddle_shared->heddle_oldest);

        if (__atomic_load_n(heddle_flag, __ATOMIC_ACQUIRE))
            return;
        if (heddle_is_deep || heddle_place >= HEDDLE_OFFERS ||
            heddle_place >= HEDDLE_LOAD(heddle_shared->heddle_offered))
            heddle_wait(&heddle_helper->heddle_runner->heddle_watch, &heddle_shared->heddle_events,
                        heddle_seen + 1);
        else if (HEDDLE_SWAP_IF(heddle_shared->heddle_oldest, heddle_place, heddle_place + 1))
            heddle_take_offer(heddle_helper, heddle_place);
    }
}

/* The calls of one fork. */
typedef struct {
    void *heddle_calls;
    unsigned long heddle_bytes; /* of each record */
    int heddle_count, heddle_wanted;
    unsigned long heddle_weight, heddle_heaviest;
} heddle_brood;

HEDDLE_INLINE heddle_call *heddle_child(const heddle_brood *heddle_all, int heddle_index)
{
    return heddle_nth_call(heddle_all->heddle_calls, heddle_all->heddle_bytes, heddle_index);
}

HEDDLE_INLINE heddle_brood heddle_count_brood(void *heddle_calls, unsigned long heddle_bytes,
                                              int heddle_count)
{
    heddle_brood heddle_all;
    int heddle_index;

    __builtin_memset(&heddle_all, 0, sizeof heddle_all);
    heddle_all.heddle_calls = heddle_calls;
    heddle_all.heddle_bytes = heddle_bytes;
    heddle_all.heddle_count = heddle_count;
    for (heddle_index = 0; heddle_index < heddle_count; heddle_index++) {
        const heddle_call *heddle_one = heddle_child(&heddle_all, heddle_index);

        if (!heddle_one->heddle_is_wanted)
            continue;
        heddle_all.heddle_wanted++;
        heddle_all.heddle_weight += heddle_one->heddle_weight;
        if (heddle_all.heddle_heaviest < heddle_one->heddle_weight)
            heddle_all.heddle_heaviest = heddle_one->heddle_weight;
    }
    return heddle_all;
}

HEDDLE_INLINE void heddle_inherit(heddle_call *heddle_one, const heddle_call *heddle_caller)
{
    heddle_one->heddle_run = heddle_caller->heddle_run;
    heddle_one->heddle_depth = heddle_caller->heddle_depth + 1;
    heddle_one->heddle_is_done = 0;
    heddle_one->heddle_floor = heddle_caller->heddle_floor;
    heddle_one->heddle_fuel = heddle_caller->heddle_fuel;
    heddle_one->heddle_shared = heddle_caller->heddle_shared;
    heddle_one->heddle_splits = heddle_one->heddle_depth < HEDDLE_DEEPEST_FORK;
}

/* The caller's parts go to its calls by their weights, or else evenly. */
HEDDLE_INLINE long heddle_share_of_parts(const heddle_call *heddle_caller, const heddle_brood *heddle_all,
                                         const heddle_call *heddle_one)
{
    unsigned long heddle_parts = (unsigned long)heddle_caller->heddle_parts;

    return (long)(heddle_all->heddle_weight
                      ? heddle_parts * heddle_one->heddle_weight / heddle_all->heddle_weight
                      : heddle_parts / (unsigned long)heddle_all->heddle_wanted);
}

/* Waits for all, and leaves errno as the last call that set it did. */
HEDDLE_INLINE void heddle_await_brood(const heddle_call *heddle_caller, const heddle_brood *heddle_all,
                                      int heddle_errno)
{
    int heddle_index;

    for (heddle_index = 0; heddle_index < heddle_all->heddle_count; heddle_index++) {
        heddle_call *heddle_one = heddle_child(heddle_all, heddle_index);

        if (!heddle_one->heddle_is_wanted)
            continue;
        heddle_help_until(heddle_caller, &heddle_one->heddle_is_done);
        if (heddle_one->heddle_errno != HEDDLE_UNWRITTEN)
            heddle_errno = heddle_one->heddle_errno;
    }
    *heddle_caller->heddle_runner->heddle_errno = heddle_errno;
}

HEDDLE_CALLED void heddle_fork_in_team(const heddle_call *heddle_caller, const heddle_brood *heddle_all)
{
    heddle_market *heddle_shared = heddle_caller->heddle_shared;
    long heddle_first =
        __atomic_fetch_add(&heddle_shared->heddle_offered, heddle_all->heddle_wanted - 1, __ATOMIC_RELAXED);
    long heddle_end = heddle_first, heddle_place;
    int heddle_index, heddle_errno = *heddle_caller->heddle_runner->heddle_errno;
    int heddle_has_room = heddle_first + heddle_all->heddle_wanted <= HEDDLE_OFFERS;
    int heddle_reverses = HEDDLE_LOAD(heddle_state.heddle_reverses);
    heddle_call *heddle_kept = 0;

    for (heddle_index = 0; heddle_index < heddle_all->heddle_count; heddle_index++) {
        heddle_call *heddle_one = heddle_child(
            heddle_all, heddle_reverses ? heddle_all->heddle_count - 1 - heddle_index : heddle_index);

        if (!heddle_one->heddle_is_wanted)
            continue;
        heddle_inherit(heddle_one, heddle_caller);
        heddle_one->heddle_parts = heddle_share_of_parts(heddle_caller, heddle_all, heddle_one);
        heddle_one->heddle_splits &= heddle_has_room && heddle_one->heddle_parts > 1;
        if (!heddle_has_room)
            heddle_run_in_team(heddle_one, heddle_caller);
        else if (!heddle_kept)
            heddle_kept = heddle_one;
        else
            __atomic_store_n(&heddle_shared->heddle_offers[heddle_end++], heddle_one, __ATOMIC_RELEASE);
    }
    heddle_announce(heddle_shared);
    if (heddle_kept)
        heddle_run_in_team(heddle_kept, heddle_caller);
    for (heddle_place = heddle_first; heddle_place < heddle_end; heddle_place++)
        heddle_take_offer(heddle_caller, heddle_place);
    heddle_await_brood(heddle_caller, heddle_all, heddle_errno);
}

/* Returns whether it has run the calls. */
HEDDLE_CALLED int heddle_open_market(const heddle_call *heddle_caller, const heddle_brood *heddle_all,
                                     double heddle_work)
{
    heddle_market heddle_shared;
    heddle_team heddle_crew;

    if (!heddle_pays(heddle_work) || !heddle_deep_stacks())
        return 0;
    __builtin_memset(&heddle_shared, 0, sizeof heddle_shared);
    heddle_open(&heddle_crew, heddle_work);
#pragma omp parallel
    {
        heddle_member *heddle_self = heddle_join(&heddle_crew);
        heddle_call heddle_root = *heddle_caller;

        heddle_root.heddle_shared = &heddle_shared;
        heddle_root.heddle_runner = heddle_self;
        if (heddle_self->heddle_thread) {
            heddle_root.heddle_floor = (unsigned long)__builtin_frame_address(0);
            heddle_help_until(&heddle_root, &heddle_shared.heddle_is_closed);
        } else {
            long heddle_parts = (long)HEDDLE_CALLS_PER_THREAD * heddle_self->heddle_size;

            heddle_root.heddle_parts = heddle_parts < HEDDLE_OFFERS / 2 ? heddle_parts : HEDDLE_OFFERS / 2;
            heddle_root.heddle_depth = 0;
            heddle_fork_in_team(&heddle_root, heddle_all);
            __atomic_store_n(&heddle_shared.heddle_is_closed, 1, __ATOMIC_RELEASE);
            heddle_announce(&heddle_shared);
        }
        heddle_depart(heddle_self);
    }
    heddle_close(&heddle_crew);
    return 1;
}

HEDDLE_CALLED void heddle_fork_alone(const heddle_call *heddle_caller, const heddle_brood *heddle_all)
{
    long heddle_start = heddle_read_clock(HEDDLE_WALL_CLOCK);
    int heddle_index, heddle_made = 0;

    for (heddle_index = 0; heddle_index < heddle_all->heddle_count; heddle_index++) {
        heddle_call *heddle_one = heddle_child(heddle_all, heddle_index);
        long heddle_spent;

        if (!heddle_one->heddle_is_wanted)
            continue;
        heddle_spent = heddle_made ? heddle_read_clock(HEDDLE_WALL_CLOCK) - heddle_start : 0;
        if (heddle_spent >= HEDDLE_LONG_CALL) {
            heddle_brood heddle_rest = heddle_count_brood(heddle_one, heddle_all->heddle_bytes,
                                                          heddle_all->heddle_count - heddle_index);

            if (heddle_open_market(heddle_caller, &heddle_rest,
                                   (double)(heddle_spent * HEDDLE_CYCLES_PER_NANOSECOND)))
                return;
        }
        heddle_inherit(heddle_one, heddle_caller);
        heddle_one->heddle_splits &= (!heddle_made++ || heddle_caller->heddle_depth < HEDDLE_WIDE_FORKS ||
                                      heddle_one->heddle_weight >= HEDDLE_LARGE_CALL) &&
                                     --*heddle_one->heddle_fuel > 0;
        heddle_one->heddle_run(heddle_one);
    }
}

/* Runs the wanted ones of an array of calls that do not depend on each other, and have their weights. */
HEDDLE_CALLED void heddle_fork_weighed(const heddle_call *heddle_caller, void *heddle_calls,
                                       unsigned long heddle_bytes, int heddle_count)
{
    heddle_brood heddle_all = heddle_count_brood(heddle_calls, heddle_bytes, heddle_count);

    if (!heddle_all.heddle_wanted)
        return;
    if (heddle_caller->heddle_shared)
        heddle_fork_in_team(heddle_caller, &heddle_all);
    else if (heddle_all.heddle_weight - heddle_all.heddle_heaviest < HEDDLE_LARGE_CALL ||
             !heddle_open_market(heddle_caller, &heddle_all, (double)heddle_all.heddle_weight))
        heddle_fork_alone(heddle_caller, &heddle_all);
}

HEDDLE_CALLED void heddle_fork(const heddle_call *heddle_caller, void *heddle_calls,
                               unsigned long heddle_bytes, int heddle_count)
{
    int heddle_index;

    for (heddle_index = 0; heddle_index < heddle_count; heddle_index++)
        heddle_nth_call(heddle_calls, heddle_bytes, heddle_index)->heddle_weight = 0;
    heddle_fork_weighed(heddle_caller, heddle_calls, heddle_bytes, heddle_count);
}

/* Whether to go through heddle_recurse(). The count is of the short calls since the last long one. */
HEDDLE_WRAPPER int heddle_tries(unsigned long *heddle_short_calls)
{
    unsigned long heddle_count = ++*heddle_short_calls;

    return __builtin_expect(heddle_count <= HEDDLE_SHORT_CALLS || heddle_count % HEDDLE_CALL_SAMPLE == 0,
                            0) &&
           heddle_available();
}

/* Runs a call from outside. A forced one gets a team at once. */
HEDDLE_CALLED void heddle_recurse(heddle_call *heddle_one, void (*heddle_run)(heddle_call *),
                                  unsigned long *heddle_short_calls, int heddle_is_forced)
{
    long heddle_start = heddle_read_clock(HEDDLE_WALL_CLOCK);
    int heddle_fuel = HEDDLE_LONE_FORKS;
    heddle_call heddle_root;
    heddle_brood heddle_all;

    __builtin_memset(&heddle_root, 0, sizeof heddle_root);
    *heddle_one = heddle_root;
    heddle_one->heddle_is_wanted = 1;
    heddle_all = heddle_count_brood(heddle_one, 0, 1);
    heddle_root.heddle_run = heddle_run;
    heddle_root.heddle_fuel = &heddle_fuel;
    heddle_root.heddle_floor = (unsigned long)__builtin_frame_address(0);
    if (!heddle_is_forced || !heddle_open_market(&heddle_root, &heddle_all, HEDDLE_FORCED))
        heddle_fork_alone(&heddle_root, &heddle_all);
    if (!heddle_is_forced && heddle_read_clock(HEDDLE_WALL_CLOCK) - heddle_start >= HEDDLE_PAYING_CALL)
        *heddle_short_calls = 0;
}
