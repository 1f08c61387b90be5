/* Updates x[f] = g(x[f], ...) at addresses that data decide, with each element's updates in their order.
 *
 * A survey notes which part of x each chunk of iterations reaches. A chunk owns what no earlier chunk
 * reaches, and skips its other updates. The leader then runs the iterations that skipped any again, in order,
 * and makes just those updates. So the rest of the loop's body must be harmless to repeat.
 *
 * The survey is kept for the next run, as a hint that every update checks. Owners then save what they
 * overwrite, and if a chunk strays, the later chunks are undone and run again in order.
 *
 *     heddle_scatter_open(&scatter, ...);  heddle_scatter_add(&scatter, x, ...);
 * heddle_scatter_plan(&scatter); in a team:   for (heddle_first_turn(&turn, &share, &scatter);
 * heddle_next_turn(&turn, &share);) for (i = share.heddle_first; i < share.heddle_end; i++) ...
 *     heddle_scatter_close(&scatter); */
#pragma once

#include "memory.h"
#include "sharing.h"

enum {
    HEDDLE_MOST_TARGETS = 8,
    HEDDLE_SURVEYS = 8,
    HEDDLE_SAMPLED_PART = 64,
    HEDDLE_PROBED_PART = 256,
    HEDDLE_LARGEST_COPY = 1 << 26,
    HEDDLE_LEAST_OWNED_PERCENT = 70,
    HEDDLE_NEVER_COPIED = -1
};

enum {
    HEDDLE_SAMPLING,  /* a survey of each chunk's first iterations, which shows a hopeless loop cheaply */
    HEDDLE_SURVEYING, /* these two make no updates */
    HEDDLE_OWNING,
    HEDDLE_UNDOING, /* from here on the leader works alone */
    HEDDLE_CATCHING_UP,
    HEDDLE_IN_ORDER
};

typedef struct {
    long heddle_low, heddle_high; /* bytes from the array's base */
} heddle_range;

typedef struct {
    int heddle_is_taken, heddle_strikes;
    long heddle_site, heddle_first, heddle_end;
    long heddle_chunks;                 /* 0 if nothing is known */
    long heddle_rests, heddle_distrust; /* runs to leave to the original loop, and to survey afresh */
    heddle_range heddle_reach[HEDDLE_MOST_TARGETS][HEDDLE_CHUNKS];
    heddle_range heddle_owned[HEDDLE_MOST_TARGETS][HEDDLE_CHUNKS]; /* in this run */
} heddle_survey;

typedef struct {
    unsigned long heddle_base;
    long heddle_size;    /* of an element */
    int heddle_identity; /* the byte that fills a thread's copy, if the order of updates does not matter */
    heddle_range heddle_copied; /* what each thread has a copy of; if empty, chunks own parts */
    heddle_range heddle_whole;
    char *heddle_memory; /* the copies, or else the saved elements of the whole */
} heddle_target;

typedef struct {
    heddle_survey *heddle_known;
    double heddle_work;
    int heddle_targets, heddle_threads, heddle_phase;
    int heddle_saves;            /* the survey is from an earlier run */
    long heddle_strayer;         /* the first chunk that went beyond it */
    long heddle_words;           /* of marks, for each chunk */
    unsigned long *heddle_marks; /* a bit for each iteration that skipped an update */
    heddle_target heddle_target[HEDDLE_MOST_TARGETS];
} heddle_scatter;

/* The addresses at which updates go ahead, `shift` bytes further on. The range may wrap around.
 * To note addresses, `from` holds the lowest and `length` the highest. */
typedef struct {
    unsigned long heddle_from, heddle_length, heddle_shift;
} heddle_window;

/* What one thread does now. */
typedef struct {
    heddle_scatter *heddle_job;
    int heddle_phase, heddle_errno;
    int heddle_surveys, heddle_counts; /* this turn only looks; its results are the chunk's */
    int heddle_probes;                 /* which of its three turns this is, for a chunk that saves; else 0 */
    long heddle_chunk, heddle_first;
    unsigned long *heddle_marks;
    long heddle_resume, heddle_caught_up; /* the next mark to look at, and how many there were */
    heddle_range heddle_allowed[HEDDLE_MOST_TARGETS];
    heddle_window heddle_windows[HEDDLE_MOST_TARGETS], heddle_seen[HEDDLE_MOST_TARGETS];
} heddle_turn;

HEDDLE_INLINE long heddle_range_length(heddle_range heddle_a)
{
    return heddle_a.heddle_low < heddle_a.heddle_high ? heddle_a.heddle_high - heddle_a.heddle_low : 0;
}

HEDDLE_INLINE int heddle_range_holds(heddle_range heddle_a, long heddle_offset)
{
    return heddle_a.heddle_low <= heddle_offset && heddle_offset < heddle_a.heddle_high;
}

HEDDLE_INLINE heddle_range heddle_range_hull(heddle_range heddle_a, heddle_range heddle_b)
{
    if (!heddle_range_length(heddle_a) || !heddle_range_length(heddle_b))
        return heddle_range_length(heddle_a) ? heddle_a : heddle_b;
    if (heddle_b.heddle_low < heddle_a.heddle_low)
        heddle_a.heddle_low = heddle_b.heddle_low;
    if (heddle_b.heddle_high > heddle_a.heddle_high)
        heddle_a.heddle_high = heddle_b.heddle_high;
    return heddle_a;
}

HEDDLE_INLINE heddle_range heddle_range_common(heddle_range heddle_a, heddle_range heddle_b)
{
    if (heddle_b.heddle_low > heddle_a.heddle_low)
        heddle_a.heddle_low = heddle_b.heddle_low;
    if (heddle_b.heddle_high < heddle_a.heddle_high)
        heddle_a.heddle_high = heddle_b.heddle_high;
    return heddle_a;
}

/* The longer part of `a` that lies on one side of `b`. */
HEDDLE_INLINE heddle_range heddle_range_beyond(heddle_range heddle_a, heddle_range heddle_b)
{
    heddle_range heddle_below = heddle_a, heddle_above = heddle_a;

    if (!heddle_range_length(heddle_b))
        return heddle_a;
    if (heddle_below.heddle_high > heddle_b.heddle_low)
        heddle_below.heddle_high = heddle_b.heddle_low;
    if (heddle_above.heddle_low < heddle_b.heddle_high)
        heddle_above.heddle_low = heddle_b.heddle_high;
    return heddle_range_length(heddle_below) > heddle_range_length(heddle_above) ? heddle_below
                                                                                 : heddle_above;
}

/* Whether to go ahead. If so, heddle_scatter_close() must follow. */
HEDDLE_CALLED int heddle_scatter_open(heddle_scatter *heddle_job, long heddle_site, long heddle_first,
                                      long heddle_end, double heddle_work)
{
    static heddle_survey heddle_surveys[HEDDLE_SURVEYS];
    heddle_survey *heddle_known =
        &heddle_surveys[((unsigned long)heddle_site + (unsigned long)heddle_end % 61) % HEDDLE_SURVEYS];
    int heddle_vacant = 0;

    if (heddle_first >= heddle_end ||
        !__atomic_compare_exchange_n(&heddle_known->heddle_is_taken, &heddle_vacant, 1, 0, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return 0;
    if (heddle_known->heddle_site != heddle_site || heddle_known->heddle_first != heddle_first ||
        heddle_known->heddle_end != heddle_end) {
        heddle_known->heddle_site = heddle_site;
        heddle_known->heddle_first = heddle_first;
        heddle_known->heddle_end = heddle_end;
        heddle_known->heddle_chunks = heddle_known->heddle_rests = heddle_known->heddle_distrust = 0;
        heddle_known->heddle_strikes = 0;
    }
    if (heddle_known->heddle_rests) {
        heddle_known->heddle_rests--;
        __atomic_store_n(&heddle_known->heddle_is_taken, 0, __ATOMIC_RELEASE);
        return 0;
    }
    if (heddle_known->heddle_distrust) {
        heddle_known->heddle_distrust--;
        heddle_known->heddle_chunks = 0;
    }
    heddle_job->heddle_known = heddle_known;
    heddle_job->heddle_work = heddle_work;
    heddle_job->heddle_threads = heddle_threads();
    heddle_job->heddle_targets = 0;
    heddle_job->heddle_marks = 0;
    return 1;
}

HEDDLE_INLINE void heddle_scatter_add(heddle_scatter *heddle_job, unsigned long heddle_base, long heddle_size,
                                      int heddle_identity)
{
    heddle_target *heddle_array = &heddle_job->heddle_target[heddle_job->heddle_targets++];

    heddle_array->heddle_base = heddle_base;
    heddle_array->heddle_size = heddle_size;
    heddle_array->heddle_identity = heddle_identity;
    heddle_array->heddle_copied.heddle_low = heddle_array->heddle_copied.heddle_high = 0;
    heddle_array->heddle_memory = 0;
}

/* Forgets the survey, and gives a number of runs that grows with each such failure. */
HEDDLE_INLINE long heddle_scatter_strike(heddle_scatter *heddle_job)
{
    heddle_survey *heddle_known = heddle_job->heddle_known;

    heddle_known->heddle_chunks = 0;
    if (heddle_known->heddle_strikes < HEDDLE_MOST_STRIKES)
        heddle_known->heddle_strikes++;
    return heddle_job->heddle_work >= HEDDLE_FORCED ? 0 : 1L << 2 * heddle_known->heddle_strikes;
}

HEDDLE_INLINE void heddle_scatter_release(heddle_scatter *heddle_job)
{
    int heddle_index;

    for (heddle_index = 0; heddle_index < heddle_job->heddle_targets; heddle_index++) {
        heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];

        heddle_release(heddle_array->heddle_memory);
        heddle_array->heddle_memory = 0;
        heddle_array->heddle_copied.heddle_high = heddle_array->heddle_copied.heddle_low;
    }
    heddle_release(heddle_job->heddle_marks);
    heddle_job->heddle_marks = 0;
}

HEDDLE_CALLED void heddle_scatter_close(heddle_scatter *heddle_job)
{
    heddle_scatter_release(heddle_job);
    __atomic_store_n(&heddle_job->heddle_known->heddle_is_taken, 0, __ATOMIC_RELEASE);
}

/* Gives what the chunk owns. `allowed` is what the chunks before it reach, and grows by its own reach. */
HEDDLE_INLINE heddle_range heddle_scatter_grant(const heddle_scatter *heddle_job, int heddle_index,
                                                long heddle_chunk, heddle_range *heddle_allowed)
{
    heddle_range heddle_reach = heddle_job->heddle_known->heddle_reach[heddle_index][heddle_chunk];
    heddle_range heddle_owned = heddle_range_beyond(heddle_reach, *heddle_allowed);

    *heddle_allowed = heddle_range_hull(*heddle_allowed, heddle_reach);
    return heddle_owned;
}

/* A sample misses some elements, so the copies have a margin, which also keeps threads off each other's
 * lines. */
HEDDLE_INLINE int heddle_scatter_copy(const heddle_scatter *heddle_job, heddle_target *heddle_array)
{
    long heddle_margin = (heddle_range_length(heddle_array->heddle_whole) / 8 + 512) & -64L;
    long heddle_length = heddle_range_length(heddle_array->heddle_whole) + 2 * heddle_margin;
    double heddle_bytes = (double)heddle_length * heddle_job->heddle_threads;

    if (heddle_array->heddle_identity == HEDDLE_NEVER_COPIED || heddle_length > HEDDLE_LARGEST_COPY ||
        8 * heddle_bytes > heddle_job->heddle_work * (double)heddle_array->heddle_size ||
        !(heddle_array->heddle_memory = (char *)heddle_allocate(heddle_bytes)))
        return 0;
    __builtin_memset(heddle_array->heddle_memory, heddle_array->heddle_identity, (unsigned long)heddle_bytes);
    heddle_array->heddle_copied.heddle_low = heddle_array->heddle_whole.heddle_low - heddle_margin;
    heddle_array->heddle_copied.heddle_high = heddle_array->heddle_copied.heddle_low + heddle_length;
    return 1;
}

/* Gives the phase that the survey leads to, for one array. */
HEDDLE_INLINE int heddle_scatter_divide(heddle_scatter *heddle_job, int heddle_index, int heddle_is_sample)
{
    heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];
    const heddle_survey *heddle_known = heddle_job->heddle_known;
    long heddle_chunk, heddle_owned = 0, heddle_reached = 0;

    heddle_array->heddle_whole.heddle_low = heddle_array->heddle_whole.heddle_high = 0;
    for (heddle_chunk = 0; heddle_chunk < heddle_known->heddle_chunks; heddle_chunk++) {
        heddle_owned += heddle_range_length(
            heddle_scatter_grant(heddle_job, heddle_index, heddle_chunk, &heddle_array->heddle_whole));
        heddle_reached += heddle_range_length(heddle_known->heddle_reach[heddle_index][heddle_chunk]);
    }
    if (heddle_scatter_copy(heddle_job, heddle_array))
        return HEDDLE_OWNING;
    if (heddle_owned < heddle_reached / 100 * HEDDLE_LEAST_OWNED_PERCENT &&
        heddle_job->heddle_work < HEDDLE_FORCED)
        return HEDDLE_IN_ORDER;
    if (heddle_job->heddle_saves && !(heddle_array->heddle_memory = (char *)heddle_allocate(
                                          (double)heddle_range_length(heddle_array->heddle_whole))))
        return HEDDLE_IN_ORDER;
    return heddle_is_sample ? HEDDLE_SURVEYING : HEDDLE_OWNING;
}

HEDDLE_CALLED void heddle_scatter_decide(heddle_scatter *heddle_job, int heddle_saves, int heddle_is_sample)
{
    heddle_survey *heddle_known = heddle_job->heddle_known;
    long heddle_chunks = heddle_known->heddle_chunks;
    int heddle_index;

    heddle_scatter_release(heddle_job);
    heddle_job->heddle_saves = heddle_saves;
    heddle_job->heddle_strayer = heddle_chunks;
    heddle_job->heddle_words =
        (heddle_known->heddle_end - heddle_known->heddle_first) / heddle_chunks / 64 + 1;
    heddle_job->heddle_marks =
        (unsigned long *)heddle_allocate(8 * (double)heddle_job->heddle_words * (double)heddle_chunks);
    heddle_job->heddle_phase = heddle_job->heddle_marks ? HEDDLE_OWNING : HEDDLE_IN_ORDER;
    for (heddle_index = 0;
         heddle_index < heddle_job->heddle_targets && heddle_job->heddle_phase != HEDDLE_IN_ORDER;
         heddle_index++) {
        int heddle_phase = heddle_scatter_divide(heddle_job, heddle_index, heddle_is_sample);

        if (heddle_phase != HEDDLE_OWNING)
            heddle_job->heddle_phase = heddle_phase;
    }
    if (heddle_job->heddle_phase == HEDDLE_IN_ORDER) {
        heddle_scatter_release(heddle_job);
        heddle_known->heddle_rests = heddle_scatter_strike(heddle_job);
    }
}

HEDDLE_INLINE void heddle_scatter_plan(heddle_scatter *heddle_job)
{
    if (heddle_job->heddle_known->heddle_chunks)
        heddle_scatter_decide(heddle_job, 1, 0);
}

/* Where the array would start if it lay in this thread's copy. */
HEDDLE_INLINE char *heddle_scatter_copy_of(const heddle_scatter *heddle_job, int heddle_index,
                                           long heddle_thread)
{
    const heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];

    return (char *)((unsigned long)heddle_array->heddle_memory +
                    (unsigned long)(heddle_thread * heddle_range_length(heddle_array->heddle_copied) -
                                    heddle_array->heddle_copied.heddle_low));
}
