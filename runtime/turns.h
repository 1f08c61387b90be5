/* The turns that threads take at a scatter: each is some iterations, with a window on each array. */
#pragma once

#include "scatter.h"

HEDDLE_INLINE heddle_window heddle_window_on(const heddle_target *heddle_array, heddle_range heddle_part)
{
    heddle_window heddle_result;

    heddle_result.heddle_from = heddle_array->heddle_base + (unsigned long)heddle_part.heddle_low;
    heddle_result.heddle_length = (unsigned long)heddle_range_length(heddle_part);
    heddle_result.heddle_shift = 0;
    return heddle_result;
}

HEDDLE_INLINE heddle_window heddle_window_around(const heddle_target *heddle_array, heddle_range heddle_part)
{
    heddle_window heddle_result = heddle_window_on(heddle_array, heddle_part);

    heddle_result.heddle_from =
        heddle_result.heddle_length ? heddle_result.heddle_from + heddle_result.heddle_length : 0;
    heddle_result.heddle_length = heddle_result.heddle_length ? -heddle_result.heddle_length : ~0UL;
    return heddle_result;
}

/* Where a saved element lies. */
HEDDLE_INLINE char *heddle_saved(const heddle_target *heddle_array, long heddle_offset)
{
    return heddle_array->heddle_memory + (heddle_offset - heddle_array->heddle_whole.heddle_low);
}

HEDDLE_CALLED void heddle_undo(const heddle_turn *heddle_now, int heddle_index, unsigned long heddle_at)
{
    const heddle_scatter *heddle_job = heddle_now->heddle_job;
    const heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];
    long heddle_offset = (long)(heddle_at - heddle_array->heddle_base);

    if (heddle_range_holds(heddle_job->heddle_known->heddle_owned[heddle_index][heddle_now->heddle_chunk],
                           heddle_offset))
        __builtin_memcpy((void *)heddle_at, heddle_saved(heddle_array, heddle_offset),
                         (unsigned long)heddle_array->heddle_size);
}

/* Whether an update goes ahead. The rare path calls nothing and is volatile, so that it neither evicts the
 * loop's invariants from registers nor adds its own. */
HEDDLE_WRAPPER int heddle_takes(volatile heddle_turn *heddle_now, int heddle_index,
                                const heddle_window *heddle_view, unsigned long heddle_at,
                                long heddle_iteration)
{
    unsigned long heddle_bit;

    if (__builtin_expect(heddle_at - heddle_view->heddle_from < heddle_view->heddle_length, 1))
        return 1;
    heddle_bit = (unsigned long)(heddle_iteration - heddle_now->heddle_first);
    heddle_now->heddle_marks[heddle_bit / 64] |= 1UL << heddle_bit % 64;
    if (heddle_at < heddle_now->heddle_seen[heddle_index].heddle_from)
        heddle_now->heddle_seen[heddle_index].heddle_from = heddle_at;
    if (heddle_at > heddle_now->heddle_seen[heddle_index].heddle_length)
        heddle_now->heddle_seen[heddle_index].heddle_length = heddle_at;
    return 0;
}

/* In a turn that surveys, no update goes ahead, and a window with a shift asks to undo it. */
HEDDLE_WRAPPER int heddle_notes(const heddle_turn *heddle_now, int heddle_index, heddle_window *heddle_bounds,
                                unsigned long heddle_at)
{
    if (__builtin_expect(heddle_bounds->heddle_shift != 0, 0))
        heddle_undo(heddle_now, heddle_index, heddle_at);
    heddle_bounds->heddle_from =
        heddle_at < heddle_bounds->heddle_from ? heddle_at : heddle_bounds->heddle_from;
    heddle_bounds->heddle_length =
        heddle_at > heddle_bounds->heddle_length ? heddle_at : heddle_bounds->heddle_length;
    return 0;
}

HEDDLE_INLINE heddle_range heddle_range_seen(const heddle_turn *heddle_now, int heddle_index)
{
    const heddle_target *heddle_array = &heddle_now->heddle_job->heddle_target[heddle_index];
    heddle_window heddle_bounds = heddle_now->heddle_seen[heddle_index];
    heddle_range heddle_reach = {0, 0};

    if (heddle_bounds.heddle_from <= heddle_bounds.heddle_length) {
        heddle_reach.heddle_low = (long)(heddle_bounds.heddle_from - heddle_array->heddle_base);
        heddle_reach.heddle_high =
            (long)(heddle_bounds.heddle_length - heddle_array->heddle_base) + heddle_array->heddle_size;
    }
    return heddle_reach;
}

/* An old survey may describe a larger array, so a chunk saves and owns only what lies between the elements
 * that its probes have just touched. */
HEDDLE_INLINE heddle_window heddle_own(heddle_turn *heddle_now, int heddle_index, int heddle_thread)
{
    const heddle_scatter *heddle_job = heddle_now->heddle_job;
    const heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];
    heddle_range heddle_owned = {0, 0}, heddle_allowed = {0, 0};
    heddle_window heddle_view = heddle_window_on(heddle_array, heddle_array->heddle_copied);
    long heddle_chunk;

    for (heddle_chunk = 0; !heddle_view.heddle_length && heddle_chunk <= heddle_now->heddle_chunk;
         heddle_chunk++)
        heddle_owned = heddle_scatter_grant(heddle_job, heddle_index, heddle_chunk, &heddle_allowed);
    if (heddle_now->heddle_probes)
        heddle_owned = heddle_range_common(heddle_owned, heddle_range_seen(heddle_now, heddle_index));
    if (heddle_now->heddle_probes && heddle_range_length(heddle_owned))
        __builtin_memcpy(heddle_saved(heddle_array, heddle_owned.heddle_low),
                         (void *)(heddle_array->heddle_base + (unsigned long)heddle_owned.heddle_low),
                         (unsigned long)heddle_range_length(heddle_owned));
    heddle_job->heddle_known->heddle_owned[heddle_index][heddle_now->heddle_chunk] = heddle_owned;
    heddle_now->heddle_allowed[heddle_index] = heddle_allowed;
    if (!heddle_view.heddle_length)
        return heddle_window_on(heddle_array, heddle_owned);
    heddle_view.heddle_shift =
        (unsigned long)heddle_scatter_copy_of(heddle_job, heddle_index, heddle_thread) -
        heddle_array->heddle_base;
    return heddle_view;
}

HEDDLE_INLINE void heddle_frame(heddle_turn *heddle_now, int heddle_index, int heddle_thread)
{
    const heddle_scatter *heddle_job = heddle_now->heddle_job;
    const heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];
    heddle_window *heddle_view = &heddle_now->heddle_windows[heddle_index], heddle_nothing = {~0UL, 0, 0};

    if (heddle_now->heddle_surveys) {
        *heddle_view =
            heddle_now->heddle_probes == 2 ? heddle_now->heddle_seen[heddle_index] : heddle_nothing;
        heddle_view->heddle_shift = heddle_now->heddle_phase == HEDDLE_UNDOING;
    } else if (heddle_now->heddle_phase == HEDDLE_OWNING) {
        *heddle_view = heddle_own(heddle_now, heddle_index, heddle_thread);
    } else if (heddle_now->heddle_phase == HEDDLE_IN_ORDER ||
               heddle_range_length(heddle_array->heddle_copied)) {
        *heddle_view = heddle_window_around(heddle_array, heddle_array->heddle_copied);
    } else {
        *heddle_view = heddle_window_around(
            heddle_array, heddle_job->heddle_known->heddle_owned[heddle_index][heddle_now->heddle_chunk]);
    }
    heddle_now->heddle_seen[heddle_index] = heddle_nothing;
}

/* Hands in what a chunk has seen: its reach, or else the updates that it skipped. */
HEDDLE_INLINE void heddle_hand_in(const heddle_turn *heddle_now, int heddle_index)
{
    heddle_scatter *heddle_job = heddle_now->heddle_job;
    heddle_range heddle_seen = heddle_range_seen(heddle_now, heddle_index);
    long heddle_strayer = HEDDLE_LOAD(heddle_job->heddle_strayer);

    if (heddle_now->heddle_phase != HEDDLE_OWNING)
        heddle_job->heddle_known->heddle_reach[heddle_index][heddle_now->heddle_chunk] = heddle_seen;
    else if (!heddle_range_length(heddle_job->heddle_target[heddle_index].heddle_copied) &&
             heddle_range_length(heddle_range_beyond(heddle_seen, heddle_now->heddle_allowed[heddle_index])))
        while (heddle_now->heddle_chunk < heddle_strayer &&
               !HEDDLE_SWAP_IF(heddle_job->heddle_strayer, heddle_strayer, heddle_now->heddle_chunk))
            continue;
}

HEDDLE_INLINE void heddle_split_again(const heddle_turn *heddle_now, heddle_member *heddle_self)
{
    const heddle_survey *heddle_known = heddle_now->heddle_job->heddle_known;

    heddle_begin_loop(heddle_self, heddle_known->heddle_first, heddle_known->heddle_end, HEDDLE_STATIC);
}

HEDDLE_WRAPPER void heddle_first_turn(heddle_turn *heddle_now, heddle_share *heddle_mine,
                                      heddle_scatter *heddle_job)
{
    heddle_now->heddle_job = heddle_job;
    heddle_now->heddle_chunk = -1;
    heddle_now->heddle_probes = 0;
    heddle_split_again(heddle_now, heddle_mine->heddle_self);
    heddle_now->heddle_phase =
        heddle_job->heddle_known->heddle_chunks == heddle_mine->heddle_self->heddle_chunks ? HEDDLE_OWNING
                                                                                           : HEDDLE_SAMPLING;
}

/* After a phase that all threads share. */
HEDDLE_INLINE void heddle_change_phase(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    heddle_scatter *heddle_job = heddle_now->heddle_job;

    heddle_meet(heddle_self);
    heddle_now->heddle_chunk = -1;
    heddle_now->heddle_caught_up = 0;
    if (heddle_now->heddle_phase == HEDDLE_OWNING) {
        heddle_now->heddle_phase = HEDDLE_UNDOING;
        heddle_now->heddle_chunk = heddle_job->heddle_strayer;
        heddle_now->heddle_errno = *heddle_self->heddle_errno;
        return;
    }
    if (!heddle_self->heddle_thread) {
        heddle_job->heddle_known->heddle_chunks = heddle_self->heddle_chunks;
        heddle_scatter_decide(heddle_job, 0, heddle_now->heddle_phase == HEDDLE_SAMPLING);
    }
    heddle_meet(heddle_self);
    heddle_now->heddle_phase = heddle_job->heddle_phase;
    if (heddle_now->heddle_phase != HEDDLE_IN_ORDER)
        heddle_split_again(heddle_now, heddle_self);
}

HEDDLE_INLINE int heddle_take_chunk(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    if (heddle_now->heddle_chunk + 1 >= heddle_self->heddle_chunks)
        return 0;
    heddle_self->heddle_chunk = ++heddle_now->heddle_chunk;
    heddle_self->heddle_first = heddle_chunk_start(heddle_self, heddle_now->heddle_chunk);
    heddle_self->heddle_end = heddle_chunk_start(heddle_self, heddle_now->heddle_chunk + 1);
    return 1;
}

/* The next run of marked iterations, in the chunks up to the one that strayed. */
HEDDLE_INLINE int heddle_take_skipped(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    const heddle_scatter *heddle_job = heddle_now->heddle_job;

    for (; heddle_now->heddle_chunk < heddle_self->heddle_chunks &&
           heddle_now->heddle_chunk <= heddle_job->heddle_strayer;
         heddle_now->heddle_chunk++, heddle_now->heddle_resume = 0) {
        const unsigned long *heddle_marks =
            heddle_job->heddle_marks + heddle_now->heddle_chunk * heddle_job->heddle_words;
        long heddle_bits = 64 * heddle_job->heddle_words;
        long heddle_bit = heddle_now->heddle_resume, heddle_end;

        while (heddle_bit < heddle_bits && !(heddle_marks[heddle_bit / 64] >> heddle_bit % 64))
            heddle_bit = (heddle_bit | 63) + 1;
        if (heddle_bit >= heddle_bits)
            continue;
        heddle_bit += __builtin_ctzl(heddle_marks[heddle_bit / 64] >> heddle_bit % 64);
        for (heddle_end = heddle_bit;
             heddle_end < heddle_bits && heddle_marks[heddle_end / 64] >> heddle_end % 64 & 1;)
            heddle_end++;
        heddle_now->heddle_resume = heddle_end;
        heddle_now->heddle_caught_up += heddle_end - heddle_bit;
        heddle_self->heddle_first = heddle_chunk_start(heddle_self, heddle_now->heddle_chunk) + heddle_bit;
        heddle_self->heddle_end = heddle_self->heddle_first + (heddle_end - heddle_bit);
        return 1;
    }
    return 0;
}

/* The errno of repeated iterations is not the last. If there were many, a fresh survey may do better. */
HEDDLE_INLINE void heddle_wind_up(const heddle_turn *heddle_now, heddle_member *heddle_self)
{
    heddle_scatter *heddle_job = heddle_now->heddle_job;
    heddle_survey *heddle_known = heddle_job->heddle_known;

    if (heddle_job->heddle_phase == HEDDLE_IN_ORDER)
        return;
    *heddle_self->heddle_errno = heddle_now->heddle_errno;
    if (heddle_job->heddle_strayer < heddle_self->heddle_chunks)
        heddle_known->heddle_distrust = heddle_scatter_strike(heddle_job);
    else if (heddle_now->heddle_caught_up > (heddle_known->heddle_end - heddle_known->heddle_first) / 100 *
                                                (100 - HEDDLE_LEAST_OWNED_PERCENT) &&
             heddle_job->heddle_work < HEDDLE_FORCED)
        *(heddle_job->heddle_saves ? &heddle_known->heddle_distrust : &heddle_known->heddle_rests) =
            heddle_scatter_strike(heddle_job);
}

HEDDLE_INLINE int heddle_take_alone(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    if (heddle_now->heddle_phase == HEDDLE_UNDOING) {
        if (heddle_take_chunk(heddle_now, heddle_self))
            return 1;
        heddle_now->heddle_phase = HEDDLE_CATCHING_UP;
        heddle_now->heddle_chunk = heddle_now->heddle_resume = 0;
    }
    if (heddle_now->heddle_phase == HEDDLE_CATCHING_UP) {
        if (heddle_take_skipped(heddle_now, heddle_self))
            return 1;
        heddle_now->heddle_phase = HEDDLE_IN_ORDER;
        heddle_now->heddle_chunk = heddle_now->heddle_job->heddle_strayer;
    }
    if (heddle_take_chunk(heddle_now, heddle_self))
        return 1;
    heddle_wind_up(heddle_now, heddle_self);
    return 0;
}

/* Ends the turn at a whole chunk, and takes the next. */
HEDDLE_INLINE int heddle_move_on(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    const heddle_scatter *heddle_job = heddle_now->heddle_job;
    int heddle_index;

    if (heddle_now->heddle_phase <= HEDDLE_OWNING && heddle_now->heddle_chunk >= 0)
        for (heddle_index = 0; heddle_index < heddle_job->heddle_targets; heddle_index++)
            heddle_hand_in(heddle_now, heddle_index);
    while (heddle_now->heddle_phase <= HEDDLE_OWNING && !heddle_advance(heddle_self))
        heddle_change_phase(heddle_now, heddle_self);
    if (heddle_now->heddle_phase <= HEDDLE_OWNING)
        heddle_now->heddle_chunk = heddle_self->heddle_chunk;
    else if (heddle_self->heddle_thread || !heddle_take_alone(heddle_now, heddle_self))
        return 0;
    heddle_now->heddle_probes =
        heddle_now->heddle_phase == HEDDLE_OWNING && heddle_job->heddle_saves && heddle_now->heddle_chunk;
    heddle_now->heddle_first = heddle_chunk_start(heddle_self, heddle_now->heddle_chunk);
    if (heddle_now->heddle_phase >= HEDDLE_OWNING && heddle_job->heddle_marks)
        heddle_now->heddle_marks =
            heddle_job->heddle_marks + heddle_now->heddle_chunk * heddle_job->heddle_words;
    if (heddle_now->heddle_phase == HEDDLE_OWNING)
        __builtin_memset(heddle_now->heddle_marks, 0, (unsigned long)heddle_job->heddle_words * sizeof(long));
    return 1;
}

/* A chunk that must save takes three turns: a probe of each end, and then the whole. */
HEDDLE_CALLED int heddle_take_turn(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    int heddle_index, heddle_is_probe;
    long heddle_part;

    if (heddle_now->heddle_probes == 1 || heddle_now->heddle_probes == 2) {
        heddle_now->heddle_probes++;
        heddle_self->heddle_first = heddle_now->heddle_first;
        heddle_self->heddle_end = heddle_chunk_start(heddle_self, heddle_now->heddle_chunk + 1);
    } else if (!heddle_move_on(heddle_now, heddle_self)) {
        return 0;
    }
    heddle_is_probe = heddle_now->heddle_probes == 1 || heddle_now->heddle_probes == 2;
    heddle_part = 1 + (heddle_self->heddle_end - heddle_self->heddle_first - 1) /
                          (heddle_is_probe ? HEDDLE_PROBED_PART : HEDDLE_SAMPLED_PART);
    if (heddle_now->heddle_phase == HEDDLE_SAMPLING || heddle_now->heddle_probes == 1)
        heddle_self->heddle_end = heddle_self->heddle_first + heddle_part;
    if (heddle_now->heddle_probes == 2)
        heddle_self->heddle_first = heddle_self->heddle_end - heddle_part;
    heddle_now->heddle_surveys = heddle_now->heddle_phase < HEDDLE_OWNING ||
                                 heddle_now->heddle_phase == HEDDLE_UNDOING || heddle_is_probe;
    heddle_now->heddle_counts = heddle_now->heddle_phase != HEDDLE_CATCHING_UP;
    for (heddle_index = 0; heddle_index < heddle_now->heddle_job->heddle_targets; heddle_index++)
        heddle_frame(heddle_now, heddle_index, heddle_self->heddle_thread);
    return 1;
}

HEDDLE_WRAPPER int heddle_next_turn(heddle_turn *heddle_now, heddle_share *heddle_mine)
{
    if (!heddle_take_turn(heddle_now, heddle_mine->heddle_self))
        return 0;
    heddle_mine->heddle_first = heddle_mine->heddle_self->heddle_first;
    heddle_mine->heddle_end = heddle_mine->heddle_self->heddle_end;
    heddle_mine->heddle_chunk = heddle_now->heddle_chunk;
    return 1;
}
