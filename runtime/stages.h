/* How a team runs a pipeline's stages. Each stage takes the batches in order. No stage belongs to a thread,
 * and no thread waits while it holds a batch, so a team of any size finishes.
 *
 *     for (heddle_pipe_join(&turn, &pipe, &share); heddle_pipe_next(&turn);)
 *         run stage `turn.heddle_stage` for `turn.heddle_items` iterations
 */
#pragma once

#include "pipes.h"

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
    heddle_mine->heddle_reviewed = heddle_mine->heddle_reviewed_first = heddle_mine->heddle_credit = 0;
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

/* Short iterations can be faster in the plain loop, where the processor overlaps their stages. Earlier gains
 * pay for a passing stall. */
HEDDLE_INLINE int heddle_pipe_loses(heddle_pipe_turn *heddle_mine, long heddle_now)
{
    double heddle_pace = heddle_mine->heddle_line->heddle_pace;
    double heddle_gain =
        (double)heddle_mine->heddle_credit +
        (double)(heddle_mine->heddle_first - heddle_mine->heddle_reviewed_first) * heddle_pace -
        1.1 * (double)(heddle_now - heddle_mine->heddle_reviewed);

    heddle_mine->heddle_credit = heddle_pipe_clamp(heddle_gain, 0, HEDDLE_MOST_CREDIT);
    return heddle_pace > 0 && heddle_pace < (double)HEDDLE_PIPE_FINE_ITERATION && heddle_gain < 0;
}

/* The leader ends a pipeline that loses, that a busy machine has paused, or that might get threads by now. */
HEDDLE_INLINE void heddle_pipe_review(heddle_pipe_turn *heddle_mine, long heddle_now)
{
    int heddle_size = heddle_mine->heddle_self->heddle_size;

    if (heddle_mine->heddle_reviewed && heddle_now - heddle_mine->heddle_reviewed < HEDDLE_REVIEW_TIME)
        return;
    if (heddle_mine->heddle_reviewed &&
        (heddle_size == 1 || heddle_afford(&heddle_state.heddle_books, heddle_size, 0) < heddle_size ||
         heddle_pipe_loses(heddle_mine, heddle_now)))
        HEDDLE_STORE(heddle_mine->heddle_line->heddle_is_retreating, 1);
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
