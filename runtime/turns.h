/* The turns that threads take at a scatter: each is some iterations, with a window on each array. */
#pragma once

#include "scatter.h"

typedef char heddle_sixteen __attribute__((__vector_size__(16), __aligned__(1), __may_alias__));

/* With an outdated survey this may read past the array, though never past a page that the loop touches.
 * Nothing uses those bytes. */
HEDDLE_CALLED __attribute__((__no_sanitize__("address", "thread"))) void
heddle_save(const heddle_target *heddle_array, long heddle_low, long heddle_high)
{
    const volatile char *heddle_from = (const char *)(heddle_array->heddle_base + (unsigned long)heddle_low);
    char *heddle_to = heddle_array->heddle_memory + (heddle_low - heddle_array->heddle_whole.heddle_low);
    long heddle_at, heddle_length = heddle_high - heddle_low;

    for (heddle_at = 0; heddle_at + 16 <= heddle_length; heddle_at += 16)
        *(heddle_sixteen *)(heddle_to + heddle_at) =
            *(const volatile heddle_sixteen *)(heddle_from + heddle_at);
    for (; heddle_at < heddle_length; heddle_at++)
        heddle_to[heddle_at] = heddle_from[heddle_at];
}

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

    heddle_result.heddle_from += heddle_result.heddle_length;
    heddle_result.heddle_length = heddle_result.heddle_length ? -heddle_result.heddle_length : ~0UL;
    return heddle_result;
}

/* Saves the owned elements from the window up to and including the page of this one, and widens the window.
 */
HEDDLE_INLINE void heddle_widen(heddle_turn *heddle_now, int heddle_index, long heddle_offset)
{
    const heddle_target *heddle_array = &heddle_now->heddle_job->heddle_target[heddle_index];
    heddle_window *heddle_view = &heddle_now->heddle_windows[heddle_index];
    heddle_range heddle_owned = heddle_now->heddle_owned[heddle_index], heddle_saved, heddle_wider;
    long heddle_size = heddle_array->heddle_size;
    long heddle_in_page =
        (long)((heddle_array->heddle_base + (unsigned long)heddle_offset) % HEDDLE_SMALLEST_PAGE);

    heddle_wider.heddle_low = heddle_offset - heddle_in_page / heddle_size * heddle_size;
    heddle_wider.heddle_high =
        heddle_offset + heddle_size +
        (HEDDLE_SMALLEST_PAGE - heddle_in_page - heddle_size) / heddle_size * heddle_size;
    if (heddle_wider.heddle_low < heddle_owned.heddle_low)
        heddle_wider.heddle_low = heddle_owned.heddle_low;
    if (heddle_wider.heddle_high > heddle_owned.heddle_high)
        heddle_wider.heddle_high = heddle_owned.heddle_high;
    heddle_saved.heddle_low = heddle_view->heddle_length
                                  ? (long)(heddle_view->heddle_from - heddle_array->heddle_base)
                                  : heddle_offset;
    heddle_saved.heddle_high = heddle_saved.heddle_low + (long)heddle_view->heddle_length;
    heddle_wider = heddle_range_hull(heddle_wider, heddle_saved);
    heddle_save(heddle_array, heddle_wider.heddle_low, heddle_saved.heddle_low);
    heddle_save(heddle_array, heddle_saved.heddle_high, heddle_wider.heddle_high);
    *heddle_view = heddle_window_on(heddle_array, heddle_wider);
}

HEDDLE_INLINE void heddle_skip(heddle_turn *heddle_now, long heddle_iteration)
{
    heddle_scatter *heddle_job = heddle_now->heddle_job;
    unsigned long *heddle_marks =
        heddle_job->heddle_marks + heddle_now->heddle_chunk * heddle_job->heddle_words;
    unsigned long heddle_bit = (unsigned long)(heddle_iteration - heddle_now->heddle_first);

    if (!heddle_now->heddle_skips++)
        __builtin_memset(heddle_marks, 0, (unsigned long)heddle_job->heddle_words * sizeof *heddle_marks);
    heddle_marks[heddle_bit / 64] |= 1UL << heddle_bit % 64;
}

/* An update outside the window: gives whether it goes ahead after all. */
HEDDLE_CALLED __attribute__((__cold__)) int heddle_outside(heddle_turn *heddle_now, int heddle_index,
                                                           unsigned long heddle_at, long heddle_iteration)
{
    heddle_scatter *heddle_job = heddle_now->heddle_job;
    const heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];
    long heddle_offset = (long)(heddle_at - heddle_array->heddle_base), heddle_strayer;
    int heddle_is_owned = heddle_range_holds(heddle_now->heddle_owned[heddle_index], heddle_offset);

    if (heddle_now->heddle_phase == HEDDLE_UNDOING && heddle_is_owned)
        __builtin_memcpy((void *)heddle_at,
                         heddle_array->heddle_memory +
                             (heddle_offset - heddle_array->heddle_whole.heddle_low),
                         (unsigned long)heddle_array->heddle_size);
    if (heddle_now->heddle_phase != HEDDLE_OWNING)
        return heddle_now->heddle_phase != HEDDLE_UNDOING && !heddle_is_owned &&
               !heddle_range_holds(heddle_array->heddle_copied, heddle_offset);
    if (heddle_is_owned) {
        heddle_widen(heddle_now, heddle_index, heddle_offset);
        return 1;
    }
    heddle_skip(heddle_now, heddle_iteration);
    if (heddle_range_length(heddle_array->heddle_copied) ||
        heddle_range_holds(heddle_now->heddle_allowed[heddle_index], heddle_offset))
        return 0;
    heddle_strayer = HEDDLE_LOAD(heddle_job->heddle_strayer);
    while (heddle_now->heddle_chunk < heddle_strayer &&
           !HEDDLE_SWAP_IF(heddle_job->heddle_strayer, heddle_strayer, heddle_now->heddle_chunk))
        continue;
    return 0;
}

HEDDLE_WRAPPER int heddle_takes(heddle_turn *heddle_now, int heddle_index, heddle_window *heddle_view,
                                unsigned long heddle_at, long heddle_iteration)
{
    int heddle_goes_ahead;

    if (__builtin_expect(heddle_at - heddle_view->heddle_from < heddle_view->heddle_length, 1))
        return 1;
    heddle_goes_ahead = heddle_outside(heddle_now, heddle_index, heddle_at, heddle_iteration);
    *heddle_view = heddle_now->heddle_windows[heddle_index];
    return heddle_goes_ahead;
}

/* In a survey, a window holds the lowest and the highest address, and no update goes ahead. */
HEDDLE_WRAPPER int heddle_notes(heddle_window *heddle_seen, unsigned long heddle_at)
{
    heddle_seen->heddle_from = heddle_at < heddle_seen->heddle_from ? heddle_at : heddle_seen->heddle_from;
    heddle_seen->heddle_length =
        heddle_at > heddle_seen->heddle_length ? heddle_at : heddle_seen->heddle_length;
    return 0;
}

HEDDLE_INLINE void heddle_noted(const heddle_turn *heddle_now, int heddle_index, heddle_window heddle_seen)
{
    const heddle_target *heddle_array = &heddle_now->heddle_job->heddle_target[heddle_index];
    heddle_range heddle_reach = {0, 0};

    if (heddle_seen.heddle_from <= heddle_seen.heddle_length) {
        heddle_reach.heddle_low = (long)(heddle_seen.heddle_from - heddle_array->heddle_base);
        heddle_reach.heddle_high =
            (long)(heddle_seen.heddle_length - heddle_array->heddle_base) + heddle_array->heddle_size;
    }
    heddle_now->heddle_job->heddle_known->heddle_reach[heddle_index][heddle_now->heddle_chunk] = heddle_reach;
}

HEDDLE_INLINE void heddle_frame(heddle_turn *heddle_now, int heddle_index, int heddle_thread)
{
    const heddle_scatter *heddle_job = heddle_now->heddle_job;
    const heddle_target *heddle_array = &heddle_job->heddle_target[heddle_index];
    heddle_window *heddle_view = &heddle_now->heddle_windows[heddle_index];
    heddle_range heddle_none = {0, 0}, heddle_owned = {0, 0}, heddle_allowed = {0, 0};
    int heddle_phase = heddle_now->heddle_phase, heddle_is_copied;
    long heddle_chunk;

    *heddle_view = heddle_window_on(heddle_array, heddle_none);
    if (heddle_now->heddle_surveys) {
        heddle_view->heddle_from = ~0UL;
        return;
    }
    heddle_is_copied = heddle_range_length(heddle_array->heddle_copied) > 0;
    if (!heddle_is_copied && heddle_phase != HEDDLE_IN_ORDER)
        for (heddle_chunk = 0; heddle_chunk <= heddle_now->heddle_chunk; heddle_chunk++)
            heddle_owned = heddle_scatter_grant(heddle_job, heddle_index, heddle_chunk, &heddle_allowed);
    heddle_now->heddle_owned[heddle_index] = heddle_owned;
    heddle_now->heddle_allowed[heddle_index] = heddle_allowed;
    if (heddle_phase > HEDDLE_UNDOING) {
        *heddle_view =
            heddle_window_around(heddle_array, heddle_is_copied ? heddle_array->heddle_copied : heddle_owned);
    } else if (heddle_phase == HEDDLE_OWNING && heddle_is_copied) {
        *heddle_view = heddle_window_on(heddle_array, heddle_array->heddle_copied);
        heddle_view->heddle_shift =
            (unsigned long)heddle_scatter_copy_of(heddle_job, heddle_index, heddle_thread) -
            heddle_array->heddle_base;
    } else if (heddle_phase == HEDDLE_OWNING && !(heddle_job->heddle_saves && heddle_now->heddle_chunk)) {
        *heddle_view = heddle_window_on(heddle_array, heddle_owned);
    }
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
        long heddle_bits =
            heddle_job->heddle_skips[heddle_now->heddle_chunk] ? 64 * heddle_job->heddle_words : 0;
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

/* Repeated iterations are no gain to the team, and their errno is not the last. */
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
        heddle_known->heddle_rests = heddle_scatter_strike(heddle_job);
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

HEDDLE_CALLED int heddle_take_turn(heddle_turn *heddle_now, heddle_member *heddle_self)
{
    int heddle_index;

    if (heddle_now->heddle_phase == HEDDLE_OWNING && heddle_now->heddle_chunk >= 0)
        heddle_now->heddle_job->heddle_skips[heddle_now->heddle_chunk] = heddle_now->heddle_skips;
    while (heddle_now->heddle_phase <= HEDDLE_OWNING && !heddle_advance(heddle_self))
        heddle_change_phase(heddle_now, heddle_self);
    if (heddle_now->heddle_phase <= HEDDLE_OWNING) {
        heddle_now->heddle_chunk = heddle_self->heddle_chunk;
        heddle_now->heddle_first = heddle_self->heddle_first;
        heddle_now->heddle_skips = 0;
    } else if (heddle_self->heddle_thread || !heddle_take_alone(heddle_now, heddle_self)) {
        return 0;
    }
    if (heddle_now->heddle_phase == HEDDLE_SAMPLING)
        heddle_self->heddle_end = heddle_self->heddle_first + 1 +
                                  (heddle_self->heddle_end - heddle_self->heddle_first) / HEDDLE_SAMPLED_PART;
    heddle_now->heddle_surveys = heddle_now->heddle_phase < HEDDLE_OWNING;
    heddle_now->heddle_counts =
        heddle_now->heddle_phase == HEDDLE_OWNING || heddle_now->heddle_phase == HEDDLE_IN_ORDER;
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
