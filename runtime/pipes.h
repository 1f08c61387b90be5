/* Pipelines. A loop runs as written until it has shown that it is worth threads. Then batches of iterations
 * go through its stages, each batch in one slot of a ring:
 *
 *     look = heddle_pipe_plan(&pipe, ...);
 *     ... if (i == look && (look = heddle_pipe_consider(&pipe, i)) == i && heddle_pipe_open(&pipe, ...))
 *             in a team:  for (heddle_pipe_join(&turn, &pipe, &share); heddle_pipe_next(&turn);)
 *                             run stage `turn.heddle_stage` for `turn.heddle_items` iterations
 *
 * Each stage takes the batches in order. No stage belongs to a thread, and none waits while it holds a
 * batch, so a team of any size finishes. A pipeline that loses time drains, and the loop goes on alone. */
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
    long heddle_reviewed, heddle_reviewed_first;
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
             heddle_line->heddle_work >= (double)HEDDLE_PIPE_LEAST_TIME * HEDDLE_CYCLES_PER_NANOSECOND))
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
    heddle_line->heddle_work = heddle_left * heddle_line->heddle_pace * HEDDLE_CYCLES_PER_NANOSECOND;
    if (heddle_line->heddle_pace >= (double)HEDDLE_PIPE_LEAST_ITERATION &&
        heddle_left * heddle_line->heddle_pace >= (double)HEDDLE_PIPE_LEAST_TIME &&
        heddle_pays(heddle_line->heddle_work))
        return heddle_at;
    if (heddle_done * heddle_line->heddle_pace > (double)HEDDLE_PIPE_LOOK_TIME)
        heddle_done = HEDDLE_PIPE_LOOK_TIME / heddle_line->heddle_pace;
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
                             : heddle_line->heddle_cycles / HEDDLE_CYCLES_PER_NANOSECOND;
    double heddle_items = HEDDLE_PIPE_BATCH_TIME / heddle_pace, heddle_bytes;

    if (heddle_line->heddle_end != HEDDLE_LONG_MAX)
        heddle_most = heddle_pipe_clamp(((double)heddle_line->heddle_end - (double)heddle_at) /
                                            (double)(8 * heddle_size),
                                        1, heddle_most);
    heddle_most = heddle_pipe_clamp(HEDDLE_PIPE_GROWTH * (heddle_items + 1), 1, heddle_most);
    heddle_most = heddle_pipe_clamp(HEDDLE_PIPE_SLOT_BYTES / ((double)heddle_item_bytes + 1), 1, heddle_most);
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
        HEDDLE_PIPE_CACHED_BYTES * (double)heddle_size / heddle_bytes,
        heddle_pipe_clamp(HEDDLE_PIPE_RING_BYTES / heddle_bytes, heddle_size + 1, 4 * heddle_size),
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
                            (double)((long)HEDDLE_REVIEW_TIME << 2 * (heddle_line->heddle_retreats - 1)) /
                                heddle_pace);
}

/* One column of the batch's table. `heddle_offset` is the bytes of an item's earlier columns. */
HEDDLE_WRAPPER void *heddle_pipe_queue(const heddle_pipe_turn *heddle_mine, long heddle_offset)
{
    return heddle_mine->heddle_slot + heddle_offset * heddle_mine->heddle_line->heddle_capacity;
}

HEDDLE_CALLED void heddle_pipe_enter(heddle_pipe_turn *heddle_mine, heddle_pipe *heddle_line,
                                     heddle_member *heddle_self)
{
    heddle_mine->heddle_line = heddle_line;
    heddle_mine->heddle_self = heddle_self;
    heddle_mine->heddle_own =
        heddle_line->heddle_own_memory + heddle_self->heddle_thread * heddle_line->heddle_own_bytes;
    heddle_mine->heddle_stage = -1;
    heddle_mine->heddle_reviewed = 0;
    heddle_mine->heddle_errno_order = HEDDLE_LONG_MIN;
    heddle_mine->heddle_errno_value = 0;
    if (heddle_line->heddle_switches & HEDDLE_PIPE_ERRNO)
        *heddle_self->heddle_errno = HEDDLE_UNWRITTEN;
}

HEDDLE_WRAPPER void heddle_pipe_join(heddle_pipe_turn *heddle_mine, heddle_pipe *heddle_line,
                                     const heddle_share *heddle_place)
{
    heddle_pipe_enter(heddle_mine, heddle_line, heddle_place->heddle_self);
}

/* After code that may set errno. `heddle_order` rises in the order of the plain loop. */
HEDDLE_WRAPPER void heddle_pipe_note(heddle_pipe_turn *heddle_mine, long heddle_order)
{
    volatile int *heddle_errno = heddle_mine->heddle_self->heddle_errno;

    if (__builtin_expect(*heddle_errno != HEDDLE_UNWRITTEN, 0)) {
        if (heddle_order > heddle_mine->heddle_errno_order) {
            heddle_mine->heddle_errno_order = heddle_order;
            heddle_mine->heddle_errno_value = *heddle_errno;
        }
        *heddle_errno = HEDDLE_UNWRITTEN;
    }
}

/* The batch ends with this item, and the loop with it. Returns the batch's new size. */
HEDDLE_WRAPPER long heddle_pipe_stop(heddle_pipe_turn *heddle_mine, long heddle_item, long heddle_exit)
{
    heddle_mine->heddle_items = heddle_item + 1;
    heddle_mine->heddle_exit = heddle_exit;
    return heddle_item + 1;
}

/* Whether an earlier stage found that this item takes one of the loop's first `heddle_exits` exits. */
HEDDLE_WRAPPER int heddle_pipe_stopped(const heddle_pipe_turn *heddle_mine, long heddle_item,
                                       long heddle_exits)
{
    return heddle_item + 1 == heddle_mine->heddle_items && heddle_mine->heddle_exit &&
           heddle_mine->heddle_exit <= heddle_exits;
}

HEDDLE_INLINE void heddle_pipe_signal(const heddle_pipe *heddle_line)
{
    __atomic_fetch_add(&heddle_pipe_events(heddle_line)->heddle_level, 1, __ATOMIC_SEQ_CST);
    heddle_wake(heddle_pipe_events(heddle_line));
}

HEDDLE_INLINE void heddle_pipe_end_at(heddle_pipe *heddle_line, long heddle_batches)
{
    long heddle_old = HEDDLE_LOAD(heddle_line->heddle_batches);

    while (heddle_batches < heddle_old &&
           !HEDDLE_SWAP_IF(heddle_line->heddle_batches, heddle_old, heddle_batches))
        continue;
}

/* Gives the next iterations to a batch. The first stage's head is busy meanwhile. */
HEDDLE_INLINE void heddle_pipe_fill(heddle_pipe *heddle_line, long heddle_number)
{
    heddle_pipe_slot *heddle_held = heddle_pipe_batch(heddle_line, heddle_number);
    long heddle_first = heddle_line->heddle_resume,
         heddle_items = HEDDLE_LOAD(heddle_line->heddle_batch_items);

    if (heddle_first + heddle_items >= heddle_line->heddle_end)
        heddle_items = heddle_line->heddle_end - heddle_first;
    if (heddle_first + heddle_items == heddle_line->heddle_end ||
        HEDDLE_LOAD(heddle_line->heddle_is_retreating))
        heddle_pipe_end_at(heddle_line, heddle_number + 1);
    heddle_held->heddle_origin = heddle_first;
    heddle_held->heddle_items = heddle_items;
    heddle_held->heddle_time_spent = heddle_held->heddle_exit = 0;
    heddle_line->heddle_resume = heddle_first + heddle_items;
}

HEDDLE_INLINE int heddle_pipe_take(heddle_pipe_turn *heddle_mine, int heddle_stage)
{
    heddle_pipe *heddle_line = heddle_mine->heddle_line;
    long *heddle_head = heddle_pipe_head(heddle_line, heddle_stage);
    long heddle_old = __atomic_load_n(heddle_head, __ATOMIC_ACQUIRE), heddle_number = heddle_old >> 1;
    char heddle_kind = heddle_line->heddle_kinds[heddle_stage];

    if (heddle_old & 1 || (heddle_kind == 'l' && heddle_mine->heddle_self->heddle_thread) ||
        __atomic_load_n(&heddle_pipe_batch(heddle_line, heddle_number)->heddle_place, __ATOMIC_ACQUIRE) !=
            heddle_number * heddle_line->heddle_stages + heddle_stage ||
        heddle_number >= HEDDLE_LOAD(heddle_line->heddle_batches) ||
        !HEDDLE_SWAP_IF(*heddle_head, heddle_old, heddle_old + (heddle_kind == 'r' && heddle_stage ? 2 : 1)))
        return 0;
    if (!heddle_stage)
        heddle_pipe_fill(heddle_line, heddle_number);
    if (heddle_kind == 'r') {
        if (!heddle_stage)
            __atomic_store_n(heddle_head, heddle_old + 2, __ATOMIC_RELEASE);
        heddle_pipe_signal(heddle_line);
    }
    heddle_pipe_view(heddle_mine, heddle_line, heddle_number);
    heddle_mine->heddle_stage = heddle_stage;
    return 1;
}

/* The leader's stages come first, since nobody else can run them. Then whatever is still in this thread's
 * cache, and then the oldest batches. HEDDLE_REVERSE lets the early stages run as far ahead as they can. */
HEDDLE_INLINE int heddle_pipe_choose(heddle_pipe_turn *heddle_mine)
{
    const heddle_pipe *heddle_line = heddle_mine->heddle_line;
    int heddle_stages = (int)heddle_line->heddle_stages, heddle_stage;
    int heddle_near = heddle_mine->heddle_stage + !(heddle_line->heddle_switches & HEDDLE_PIPE_STAYS);
    int heddle_reverses = HEDDLE_LOAD(heddle_state.heddle_reverses);

    for (heddle_stage = 0; heddle_stage < heddle_stages; heddle_stage++)
        if ((heddle_reverses ||
             (heddle_line->heddle_kinds[heddle_stage] == 'l' && heddle_mine->heddle_self->heddle_size > 1)) &&
            heddle_pipe_take(heddle_mine, heddle_stage))
            return 1;
    if (heddle_near >= 0 && heddle_near < heddle_stages && heddle_pipe_take(heddle_mine, heddle_near))
        return 1;
    for (heddle_stage = heddle_stages; heddle_stage-- > 0;)
        if (heddle_pipe_take(heddle_mine, heddle_stage))
            return 1;
    return 0;
}

HEDDLE_INLINE void heddle_pipe_adapt(heddle_pipe *heddle_line, const heddle_pipe_slot *heddle_held)
{
    long heddle_items = heddle_held->heddle_items, heddle_spent = heddle_held->heddle_time_spent;

    if (!heddle_line->heddle_fixed_items &&
        (heddle_spent < HEDDLE_PIPE_BATCH_TIME || heddle_spent > 4 * HEDDLE_PIPE_BATCH_TIME)) {
        heddle_items = heddle_spent < HEDDLE_PIPE_BATCH_TIME ? 2 * heddle_items : heddle_items / 2;
        heddle_items = heddle_pipe_clamp((double)heddle_items, 1, heddle_line->heddle_capacity);
        if (heddle_items != HEDDLE_LOAD(heddle_line->heddle_batch_items))
            HEDDLE_STORE(heddle_line->heddle_batch_items, heddle_items);
    }
}

HEDDLE_INLINE void heddle_pipe_hand_over(heddle_pipe_turn *heddle_mine, long heddle_now)
{
    heddle_pipe *heddle_line = heddle_mine->heddle_line;
    long heddle_number = heddle_mine->heddle_number, heddle_stage = heddle_mine->heddle_stage;
    long heddle_place = heddle_number * heddle_line->heddle_stages + heddle_stage + 1;
    heddle_pipe_slot *heddle_held = heddle_pipe_batch(heddle_line, heddle_number);

    heddle_held->heddle_time_spent += heddle_now - heddle_mine->heddle_began;
    if (heddle_mine->heddle_exit != heddle_held->heddle_exit) {
        heddle_held->heddle_items = heddle_mine->heddle_items;
        heddle_held->heddle_exit = heddle_mine->heddle_exit;
        heddle_pipe_end_at(heddle_line, heddle_number + 1);
    }
    if (heddle_stage + 1 == heddle_line->heddle_stages) {
        heddle_pipe_adapt(heddle_line, heddle_held);
        /* The last batch keeps its slot, for the code after an exit. */
        heddle_place = (heddle_number + heddle_line->heddle_slots) * heddle_line->heddle_stages;
    }
    __atomic_store_n(&heddle_held->heddle_place, heddle_place, __ATOMIC_RELEASE);
    if (heddle_line->heddle_kinds[heddle_stage] != 'r')
        __atomic_store_n(heddle_pipe_head(heddle_line, heddle_stage), 2 * heddle_number + 2,
                         __ATOMIC_RELEASE);
    heddle_pipe_signal(heddle_line);
}

/* The leader ends a pipeline that the busy machine has paused, that could have more threads by now, or whose
 * short iterations were faster in the plain loop, as when two stages fight over a cache line. */
HEDDLE_INLINE void heddle_pipe_review(heddle_pipe_turn *heddle_mine, long heddle_now)
{
    heddle_pipe *heddle_line = heddle_mine->heddle_line;
    int heddle_size = heddle_mine->heddle_self->heddle_size;
    long heddle_time_spent = heddle_now - heddle_mine->heddle_reviewed;
    long heddle_done = heddle_mine->heddle_first - heddle_mine->heddle_reviewed_first;

    if (heddle_mine->heddle_reviewed && heddle_time_spent < HEDDLE_REVIEW_TIME)
        return;
    if (heddle_mine->heddle_reviewed &&
        (heddle_size > 1
             ? heddle_afford(&heddle_state.heddle_books, heddle_size, 0) < heddle_size ||
                   (heddle_line->heddle_pace > 0 &&
                    heddle_line->heddle_pace < (double)HEDDLE_PIPE_FINE_ITERATION &&
                    (double)heddle_done * heddle_line->heddle_pace < 1.1 * (double)heddle_time_spent)
             : 1))
        HEDDLE_STORE(heddle_line->heddle_is_retreating, 1);
    heddle_mine->heddle_reviewed = heddle_now;
    heddle_mine->heddle_reviewed_first = heddle_mine->heddle_first;
}

HEDDLE_INLINE void heddle_pipe_leave(const heddle_pipe_turn *heddle_mine)
{
    heddle_pipe *heddle_line = heddle_mine->heddle_line;

    if (heddle_mine->heddle_errno_order == HEDDLE_LONG_MIN)
        return;
    while (__atomic_exchange_n(&heddle_line->heddle_errno_lock, 1, __ATOMIC_ACQUIRE))
        heddle_sched_yield();
    if (heddle_mine->heddle_errno_order > heddle_line->heddle_errno_order) {
        heddle_line->heddle_errno_order = heddle_mine->heddle_errno_order;
        heddle_line->heddle_errno_value = heddle_mine->heddle_errno_value;
    }
    __atomic_store_n(&heddle_line->heddle_errno_lock, 0, __ATOMIC_RELEASE);
}

HEDDLE_INLINE void heddle_pipe_idle(heddle_pipe_turn *heddle_mine, long heddle_seen)
{
    heddle_gauge *heddle_events = heddle_pipe_events(heddle_mine->heddle_line);
    heddle_stopwatch *heddle_watch = &heddle_mine->heddle_self->heddle_watch;

    if (!(heddle_mine->heddle_line->heddle_switches & HEDDLE_PIPE_SLEEPS)) {
        heddle_wait(heddle_watch, heddle_events, heddle_seen + 1);
    } else {
        __atomic_store_n(&heddle_events->heddle_has_sleeper, 1, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&heddle_events->heddle_level, __ATOMIC_SEQ_CST) == heddle_seen)
            heddle_futex(heddle_events, HEDDLE_FUTEX_WAIT, 1);
    }
    heddle_lap(heddle_watch, 0);
}

/* Hands over the batch in hand, and finds the next stage to run. Returns 0 when none is left. */
HEDDLE_CALLED int heddle_pipe_next(heddle_pipe_turn *heddle_mine)
{
    heddle_pipe *heddle_line = heddle_mine->heddle_line;
    heddle_member *heddle_self = heddle_mine->heddle_self;
    const long *heddle_tail = heddle_pipe_head(heddle_line, heddle_line->heddle_stages - 1);
    long heddle_now;

    if (heddle_self->heddle_size > 1)
        heddle_review(heddle_self, heddle_self->heddle_size);
    heddle_now = heddle_self->heddle_size > 1 ? heddle_self->heddle_watch.heddle_lap_start
                                              : heddle_read_clock(HEDDLE_WALL_CLOCK);
    if (heddle_mine->heddle_stage >= 0) {
        heddle_pipe_hand_over(heddle_mine, heddle_now);
        if (!heddle_self->heddle_thread && !(heddle_line->heddle_switches & HEDDLE_PIPE_FORCED))
            heddle_pipe_review(heddle_mine, heddle_now);
    }
    for (;;) {
        long heddle_seen = heddle_read(heddle_pipe_events(heddle_line));

        heddle_mine->heddle_began = heddle_now;
        if (heddle_pipe_choose(heddle_mine))
            return 1;
        if (__atomic_load_n(heddle_tail, __ATOMIC_ACQUIRE) >> 1 >= HEDDLE_LOAD(heddle_line->heddle_batches))
            break;
        heddle_pipe_idle(heddle_mine, heddle_seen);
        heddle_now = heddle_self->heddle_watch.heddle_lap_start;
    }
    heddle_pipe_leave(heddle_mine);
    return 0;
}
