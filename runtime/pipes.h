/* Pipelines. A loop runs as written until it has shown that it is worth threads. Then batches of iterations
 * go through its stages, each batch in one slot of a ring:
 *
 *     look = heddle_pipe_plan(&pipe, ...);
 *     ... if (i == look && (look = heddle_pipe_consider(&pipe, i)) == i && heddle_pipe_open(&pipe, ...))
 *             a team runs the stages
 *
 * A pipeline that loses time drains, and the loop goes on alone. stages.h has what the team does. */
#pragma once

#include "memory.h"
#include "team.h"

enum {
    HEDDLE_PIPE_FORCED = 1,
    HEDDLE_PIPE_STEADY = 2,  /* rounding may differ from the plain loop's, so timing must not choose */
    HEDDLE_PIPE_ERRNO = 4,   /* the stages note their writes to errno */
    HEDDLE_PIPE_TRIES = 8,   /* stages run ahead of an exit; the plain loop must finish one iteration */
    HEDDLE_PIPE_PACKED = 16, /* the counters share cache lines */
    HEDDLE_PIPE_SLEEPS = 32, /* a thread without work does not spin first */
    HEDDLE_PIPE_STAYS = 64   /* a thread keeps to its stage rather than to its batch */
};

enum {
    HEDDLE_PIPE_FIRST_CYCLES = 10000,
    HEDDLE_PIPE_LEAST_STEADY_CYCLES = 24,
    HEDDLE_PIPE_LEAST_TIME = 40000,
    HEDDLE_PIPE_LEAST_ITERATION = 6,
    HEDDLE_PIPE_FINE_ITERATION = 500,
    HEDDLE_PIPE_BATCH_TIME = 20000, /* up to four times as much */
    HEDDLE_PIPE_LOOK_TIME = 20000000,
    HEDDLE_PIPE_MOST_ITEMS = 2048,
    HEDDLE_PIPE_SLOT_BYTES = 65536,
    HEDDLE_PIPE_RING_BYTES = 1 << 26,
    HEDDLE_PIPE_CACHED_BYTES = 1 << 18, /* of the ring, for each thread */
    HEDDLE_PIPE_GROWTH = 8,             /* of a batch, beyond the first guess */
    HEDDLE_PIPE_LINE = 128
};

typedef struct {
    long heddle_place; /* batch * stages + the stage that may take it */
    long heddle_origin, heddle_items, heddle_time_spent;
    long heddle_exit; /* which exit its last iteration takes; 0 for none */
} heddle_pipe_slot;

typedef struct {
    char *heddle_memory;
    int heddle_switches;
    long heddle_origin, heddle_end; /* HEDDLE_LONG_MAX if the loop's own tests end it */
    long heddle_fixed_items;        /* 0 lets batches grow and shrink */
    double heddle_cycles;           /* a guess, for one iteration */

    /* The plain loop's pace, from its iteration `heddle_marked` on. */
    long heddle_marked, heddle_marked_time, heddle_retreats;
    double heddle_pace, heddle_work;

    const char *heddle_kinds; /* of the stages: (r)eplicated, (s)equential, or sequential on the (l)eader */
    long heddle_stages, heddle_slots, heddle_capacity, heddle_slot_bytes, heddle_own_bytes, heddle_spacing;
    char *heddle_own_memory, *heddle_counters;

    /* These change while the stages run. */
    long heddle_batches;     /* HEDDLE_LONG_MAX until the last one is known */
    long heddle_batch_items; /* for the next */
    long heddle_resume;      /* the first iteration that is in no batch */
    int heddle_is_retreating, heddle_errno_lock, heddle_errno_value;
    long heddle_errno_order;
} heddle_pipe;

/* One thread's view: a stage to run on a batch. */
typedef struct {
    int heddle_stage;
    long heddle_first, heddle_items, heddle_exit;
    char *heddle_slot, *heddle_own;

    heddle_pipe *heddle_line;
    heddle_member *heddle_self;
    long heddle_number, heddle_began;
    long heddle_reviewed, heddle_reviewed_first, heddle_credit;
    long heddle_errno_order;
    int heddle_errno_value;
} heddle_pipe_turn;

/* Whether there can ever be more than one thread. A loop that may be short does not ask OpenMP. */
HEDDLE_WRAPPER int heddle_pipe_possible(int heddle_may_be_short)
{
    if (heddle_may_be_short && HEDDLE_LOAD(heddle_state.heddle_is_ready))
        return HEDDLE_LOAD(heddle_state.heddle_processors) > 1;
    return heddle_threads() > 1 && HEDDLE_LOAD(heddle_state.heddle_processors) > 1 && !heddle_omp_level();
}

/* Returns the first iteration at which to ask heddle_pipe_consider(). */
HEDDLE_WRAPPER long heddle_pipe_plan(heddle_pipe *heddle_line, long heddle_first, long heddle_end,
                                     double heddle_cycles, int heddle_switches, long heddle_items)
{
    heddle_line->heddle_memory = 0;
    heddle_line->heddle_switches = heddle_switches;
    heddle_line->heddle_origin = heddle_first;
    heddle_line->heddle_end = heddle_end;
    heddle_line->heddle_fixed_items = heddle_items;
    heddle_line->heddle_cycles = heddle_cycles > 1 ? heddle_cycles : 1;
    heddle_line->heddle_marked_time = heddle_line->heddle_retreats = 0;
    return heddle_first + ((heddle_switches & HEDDLE_PIPE_TRIES) != 0) +
           (heddle_switches & HEDDLE_PIPE_FORCED
                ? 0
                : (long)((double)HEDDLE_PIPE_FIRST_CYCLES / heddle_line->heddle_cycles));
}

HEDDLE_INLINE long heddle_pipe_mark(heddle_pipe *heddle_line, long heddle_at, long heddle_now,
                                    double heddle_iterations)
{
    heddle_line->heddle_marked = heddle_at;
    heddle_line->heddle_marked_time = heddle_now;
    return heddle_at + (heddle_iterations > 1 ? (long)heddle_iterations : 1);
}

/* Returns `heddle_at` if the pipeline should start there, or else when to ask again. */
HEDDLE_CALLED long heddle_pipe_consider(heddle_pipe *heddle_line, long heddle_at)
{
    int heddle_is_counted = heddle_line->heddle_end != HEDDLE_LONG_MAX;
    double heddle_done = (double)(heddle_at - heddle_line->heddle_origin);
    double heddle_left =
        heddle_is_counted ? (double)heddle_line->heddle_end - (double)heddle_at : heddle_done;
    long heddle_now = heddle_read_clock(HEDDLE_WALL_CLOCK);

    heddle_line->heddle_pace = 0;
    heddle_line->heddle_work = HEDDLE_FORCED;
    if (heddle_line->heddle_switches & HEDDLE_PIPE_FORCED)
        return heddle_at;
    if (heddle_line->heddle_switches & HEDDLE_PIPE_STEADY) {
        heddle_line->heddle_work = heddle_left * heddle_line->heddle_cycles;
        if (heddle_line->heddle_retreats ||
            (heddle_line->heddle_cycles >= (double)HEDDLE_PIPE_LEAST_STEADY_CYCLES &&
             heddle_line->heddle_work >=
                 (double)HEDDLE_PIPE_LEAST_TIME * (double)HEDDLE_CYCLES_PER_NANOSECOND))
            return heddle_at;
        return heddle_pipe_mark(heddle_line, heddle_at, heddle_now, heddle_done);
    }
    if (!heddle_line->heddle_marked_time) {
        /* Timing one of a few long iterations would cost much of the gain. */
        heddle_line->heddle_work = heddle_left * heddle_line->heddle_cycles;
        if (heddle_is_counted && heddle_done == 0 && heddle_left > 1 && heddle_pays(heddle_line->heddle_work))
            return heddle_at;
        return heddle_pipe_mark(heddle_line, heddle_at, heddle_now, heddle_done);
    }
    heddle_line->heddle_pace = (double)(heddle_now - heddle_line->heddle_marked_time + 1) /
                               (double)(heddle_at - heddle_line->heddle_marked);
    heddle_line->heddle_work = heddle_left * heddle_line->heddle_pace * (double)HEDDLE_CYCLES_PER_NANOSECOND;
    if (heddle_line->heddle_pace >= (double)HEDDLE_PIPE_LEAST_ITERATION &&
        heddle_left * heddle_line->heddle_pace >= (double)HEDDLE_PIPE_LEAST_TIME &&
        heddle_pays(heddle_line->heddle_work))
        return heddle_at;
    if (heddle_done * heddle_line->heddle_pace > (double)HEDDLE_PIPE_LOOK_TIME)
        heddle_done = (double)HEDDLE_PIPE_LOOK_TIME / heddle_line->heddle_pace;
    return heddle_pipe_mark(heddle_line, heddle_at, heddle_now, heddle_done);
}

HEDDLE_INLINE void *heddle_pipe_counter(const heddle_pipe *heddle_line, long heddle_index)
{
    return heddle_line->heddle_counters + heddle_index * heddle_line->heddle_spacing;
}

/* Rises whenever a waiting thread should look for work again. */
HEDDLE_INLINE heddle_gauge *heddle_pipe_events(const heddle_pipe *heddle_line)
{
    return (heddle_gauge *)heddle_pipe_counter(heddle_line, 0);
}

/* Twice the batch that the stage takes next, plus one while it cannot take another. */
HEDDLE_INLINE long *heddle_pipe_head(const heddle_pipe *heddle_line, long heddle_stage)
{
    return (long *)heddle_pipe_counter(heddle_line, 1 + heddle_stage);
}

HEDDLE_INLINE heddle_pipe_slot *heddle_pipe_batch(const heddle_pipe *heddle_line, long heddle_number)
{
    return (heddle_pipe_slot *)heddle_pipe_counter(
        heddle_line, 1 + heddle_line->heddle_stages + heddle_number % heddle_line->heddle_slots);
}

HEDDLE_INLINE long heddle_pipe_clamp(double heddle_value, long heddle_least, long heddle_most)
{
    return heddle_value<(double)heddle_least ? heddle_least : heddle_value>(double) heddle_most
               ? heddle_most
               : (long)heddle_value;
}

/* A deep ring lets the others go on while one thread is held up, but should fit the caches. */
HEDDLE_INLINE void heddle_pipe_size(heddle_pipe *heddle_line, long heddle_at, long heddle_item_bytes)
{
    long heddle_size = heddle_threads(), heddle_most = HEDDLE_PIPE_MOST_ITEMS;
    double heddle_pace = heddle_line->heddle_pace > 0
                             ? heddle_line->heddle_pace
                             : heddle_line->heddle_cycles / (double)HEDDLE_CYCLES_PER_NANOSECOND;
    double heddle_items = (double)HEDDLE_PIPE_BATCH_TIME / heddle_pace, heddle_bytes;

    if (heddle_line->heddle_end != HEDDLE_LONG_MAX)
        heddle_most = heddle_pipe_clamp(((double)heddle_line->heddle_end - (double)heddle_at) /
                                            (double)(8 * heddle_size),
                                        1, heddle_most);
    heddle_most = heddle_pipe_clamp((double)HEDDLE_PIPE_GROWTH * (heddle_items + 1), 1, heddle_most);
    heddle_most =
        heddle_pipe_clamp((double)HEDDLE_PIPE_SLOT_BYTES / ((double)heddle_item_bytes + 1), 1, heddle_most);
    if (heddle_line->heddle_switches & HEDDLE_PIPE_FORCED)
        heddle_items = 1;
    heddle_line->heddle_capacity =
        heddle_line->heddle_fixed_items ? heddle_line->heddle_fixed_items : heddle_most;
    heddle_line->heddle_batch_items = heddle_line->heddle_fixed_items
                                          ? heddle_line->heddle_fixed_items
                                          : heddle_pipe_clamp(heddle_items, 1, heddle_most);
    heddle_line->heddle_slot_bytes =
        (heddle_line->heddle_capacity * heddle_item_bytes + HEDDLE_PIPE_LINE - 1) & -(long)HEDDLE_PIPE_LINE;
    heddle_bytes = (double)(heddle_line->heddle_slot_bytes + HEDDLE_PIPE_LINE);
    heddle_line->heddle_slots = heddle_pipe_clamp(
        (double)HEDDLE_PIPE_CACHED_BYTES * (double)heddle_size / heddle_bytes,
        heddle_pipe_clamp((double)HEDDLE_PIPE_RING_BYTES / heddle_bytes, heddle_size + 1, 4 * heddle_size),
        32 * heddle_size);
}

/* Each iteration in flight gets `heddle_item_bytes`, and each thread `heddle_own_bytes`, a multiple of 64.
 * Returns 0 if there is not that much memory. */
HEDDLE_CALLED int heddle_pipe_open(heddle_pipe *heddle_line, long heddle_at, const char *heddle_kinds,
                                   long heddle_item_bytes, long heddle_own_bytes)
{
    long heddle_size = heddle_threads(), heddle_counters, heddle_index;

    if (heddle_item_bytes > 1L << 32 || heddle_own_bytes > 1L << 32)
        return 0;
    heddle_line->heddle_kinds = heddle_kinds;
    for (heddle_line->heddle_stages = 0; heddle_kinds[heddle_line->heddle_stages];)
        heddle_line->heddle_stages++;
    heddle_pipe_size(heddle_line, heddle_at, heddle_item_bytes);
    heddle_line->heddle_own_bytes = heddle_own_bytes ? heddle_own_bytes + HEDDLE_PIPE_LINE : 0;
    heddle_line->heddle_spacing =
        heddle_line->heddle_switches & HEDDLE_PIPE_PACKED ? (long)sizeof(heddle_pipe_slot) : HEDDLE_PIPE_LINE;
    heddle_counters = 1 + heddle_line->heddle_stages + heddle_line->heddle_slots;
    heddle_index = heddle_line->heddle_slots * heddle_line->heddle_slot_bytes;
    heddle_line->heddle_memory =
        (char *)heddle_allocate((double)(heddle_index + heddle_size * heddle_line->heddle_own_bytes +
                                         heddle_counters * HEDDLE_PIPE_LINE));
    if (!heddle_line->heddle_memory)
        return 0;
    heddle_line->heddle_own_memory = heddle_line->heddle_memory + heddle_index;
    heddle_line->heddle_counters =
        heddle_line->heddle_own_memory + heddle_size * heddle_line->heddle_own_bytes;
    __builtin_memset(heddle_line->heddle_counters, 0, (unsigned long)heddle_counters * HEDDLE_PIPE_LINE);
    for (heddle_index = 0; heddle_index < heddle_line->heddle_slots; heddle_index++)
        heddle_pipe_batch(heddle_line, heddle_index)->heddle_place =
            heddle_index * heddle_line->heddle_stages;
    heddle_line->heddle_batches = HEDDLE_LONG_MAX;
    heddle_line->heddle_resume = heddle_at;
    heddle_line->heddle_is_retreating = heddle_line->heddle_errno_lock = 0;
    heddle_line->heddle_errno_order = HEDDLE_LONG_MIN;
    heddle_line->heddle_errno_value = *heddle_errno_location();
    return 1;
}

HEDDLE_INLINE void heddle_pipe_close(heddle_pipe *heddle_line)
{
    if (heddle_line->heddle_memory)
        heddle_release(heddle_line->heddle_memory);
    heddle_line->heddle_memory = 0;
}

HEDDLE_INLINE void heddle_pipe_view(heddle_pipe_turn *heddle_mine, heddle_pipe *heddle_line,
                                    long heddle_number)
{
    const heddle_pipe_slot *heddle_held = heddle_pipe_batch(heddle_line, heddle_number);

    heddle_mine->heddle_line = heddle_line;
    heddle_mine->heddle_number = heddle_number;
    heddle_mine->heddle_first = heddle_held->heddle_origin;
    heddle_mine->heddle_items = heddle_held->heddle_items;
    heddle_mine->heddle_exit = heddle_held->heddle_exit;
    heddle_mine->heddle_slot = heddle_line->heddle_memory +
                               heddle_number % heddle_line->heddle_slots * heddle_line->heddle_slot_bytes;
}

/* After the team: the last batch, whose last iteration may have taken an exit. Leaves errno as it should. */
HEDDLE_CALLED void heddle_pipe_drained(heddle_pipe *heddle_line, heddle_pipe_turn *heddle_last)
{
    heddle_pipe_view(heddle_last, heddle_line, heddle_line->heddle_batches - 1);
    if (heddle_line->heddle_switches & HEDDLE_PIPE_ERRNO)
        *heddle_errno_location() = heddle_line->heddle_errno_value;
}

/* If no exit was taken, the loop goes on at `heddle_resume`. Returns when to consider a pipeline again. */
HEDDLE_CALLED long heddle_pipe_rest(heddle_pipe *heddle_line)
{
    double heddle_pace = heddle_line->heddle_pace > 0 ? heddle_line->heddle_pace : heddle_line->heddle_cycles;

    heddle_pipe_close(heddle_line);
    if (heddle_line->heddle_retreats < HEDDLE_MOST_STRIKES)
        heddle_line->heddle_retreats++;
    if (heddle_line->heddle_switches & HEDDLE_PIPE_STEADY)
        return heddle_line->heddle_resume;
    return heddle_pipe_mark(heddle_line, heddle_line->heddle_resume, heddle_read_clock(HEDDLE_WALL_CLOCK),
                            (double)((long)HEDDLE_REVIEW_TIME << 2 * heddle_line->heddle_retreats) /
                                heddle_pace);
}
