/* Sharing a loop among a team. All threads run this with the same arguments, and a barrier parts two:
 *
 *     for (heddle_split(&share, first, end, kind); heddle_next(&share);)
 *         for (i = share.heddle_first; i < share.heddle_end; i++) ...
 *
 * Chunks are contiguous, never empty, and numbered in the order of their iterations. With HEDDLE_REVERSE=1
 * in the environment, one thread runs them backward, which shows up dependences that timing might hide. */
#pragma once

#include "team.h"

enum {
    HEDDLE_STATIC,   /* a part for each thread, always the same; a thread that is done helps its neighbours */
    HEDDLE_DYNAMIC,  /* many chunks, taken in order */
    HEDDLE_CYCLIC,   /* like static, but the threads own the chunks in turn */
    HEDDLE_FIXED,    /* like static, with chunks that depend on the range alone */
    HEDDLE_WAVEFRONT /* any number of one-iteration chunks, or rows, kept in step by heddle_await() */
};

/* A kind whose chunks have this many iterations, or more where they would be too many. */
#define heddle_chunked(heddle_kind, heddle_length) ((heddle_kind) + HEDDLE_KINDS * (heddle_length))

enum { HEDDLE_KINDS = 8, HEDDLE_NEIGHBOURS = 3, HEDDLE_COUNT_BITS = 10, HEDDLE_COUNT_MASK = 1023 };

HEDDLE_INLINE long heddle_fixed_chunks(unsigned long heddle_count)
{
    return heddle_count < 65536 ? 64 : HEDDLE_CHUNKS;
}

HEDDLE_INLINE unsigned long heddle_most_chunks(const heddle_member *heddle_self, unsigned long heddle_count,
                                               int heddle_length)
{
    unsigned long heddle_chunks =
        heddle_length
            ? heddle_count / (unsigned long)heddle_length + (heddle_count < (unsigned long)heddle_length)
            : (unsigned long)heddle_self->heddle_size * (heddle_self->heddle_kind == HEDDLE_STATIC ? 4 : 32);

    if (heddle_self->heddle_kind == HEDDLE_WAVEFRONT)
        return heddle_count;
    if (heddle_self->heddle_kind == HEDDLE_FIXED)
        return (unsigned long)heddle_fixed_chunks(heddle_count);
    if (heddle_self->heddle_size == 1)
        return heddle_self->heddle_goes_backward ? 7 : 1;
    return heddle_chunks < HEDDLE_CHUNKS ? heddle_chunks : HEDDLE_CHUNKS;
}

HEDDLE_CALLED void heddle_begin_loop(heddle_member *heddle_self, long heddle_first, long heddle_end,
                                     int heddle_kind)
{
    unsigned long heddle_count =
        heddle_first < heddle_end ? (unsigned long)heddle_end - (unsigned long)heddle_first : 0;
    unsigned long heddle_chunks;

    heddle_self->heddle_kind = heddle_kind % HEDDLE_KINDS;
    heddle_self->heddle_goes_backward =
        heddle_kind != HEDDLE_WAVEFRONT && HEDDLE_LOAD(heddle_state.heddle_reverses);
    heddle_chunks = heddle_most_chunks(heddle_self, heddle_count, heddle_kind / HEDDLE_KINDS);
    if (heddle_chunks > heddle_count)
        heddle_chunks = heddle_count;
    heddle_self->heddle_origin = heddle_first;
    heddle_self->heddle_chunks = (long)heddle_chunks;
    heddle_self->heddle_chunk_length = heddle_count ? heddle_count / heddle_chunks : 0;
    heddle_self->heddle_longer_chunks = heddle_count ? heddle_count % heddle_chunks : 0;
    heddle_self->heddle_chunk = -1;
    heddle_self->heddle_victim = 0;
    heddle_self->heddle_loops++;
    heddle_self->heddle_first_row = heddle_self->heddle_end_row;
    if (heddle_kind == HEDDLE_WAVEFRONT)
        heddle_self->heddle_end_row += (long)heddle_count;
    if (!heddle_self->heddle_thread)
        heddle_self->heddle_joined->heddle_chunks = (long)heddle_chunks;
    heddle_self->heddle_errno_before = *heddle_self->heddle_errno;
    heddle_self->heddle_owes_errno = 1;
    *heddle_self->heddle_errno = HEDDLE_UNWRITTEN;
}

HEDDLE_WRAPPER void heddle_split(heddle_share *heddle_mine, long heddle_first, long heddle_end,
                                 int heddle_kind)
{
    heddle_begin_loop(heddle_mine->heddle_self, heddle_first, heddle_end, heddle_kind);
}

HEDDLE_INLINE void heddle_note_errno(heddle_member *heddle_self)
{
    unsigned long *heddle_write =
        &heddle_self->heddle_joined->heddle_errno_writes[heddle_self->heddle_loops & 1];
    unsigned long heddle_old = HEDDLE_LOAD(*heddle_write);
    unsigned long heddle_new =
        (unsigned long)(heddle_self->heddle_chunk + 1) << 32 | (unsigned)*heddle_self->heddle_errno;

    while (heddle_old < heddle_new && !HEDDLE_SWAP_IF(*heddle_write, heddle_old, heddle_new))
        continue;
    *heddle_self->heddle_errno = HEDDLE_UNWRITTEN;
}

/* One of a seat's chunks, or -1. Its word holds the loop's number, so that it needs no clearing, and how
 * many chunks have gone from the front and from the back. */
HEDDLE_INLINE long heddle_claim(const heddle_member *heddle_self, int heddle_seat, long heddle_first,
                                long heddle_end, int heddle_from_back)
{
    long *heddle_claims = &heddle_state.heddle_seats[heddle_seat].heddle_claims;
    long heddle_fresh = heddle_self->heddle_loops << 2 * HEDDLE_COUNT_BITS;
    long heddle_old = HEDDLE_LOAD(*heddle_claims);

    for (;;) {
        long heddle_now = heddle_old < heddle_fresh ? heddle_fresh : heddle_old;
        long heddle_front = heddle_first + (heddle_now & HEDDLE_COUNT_MASK);
        long heddle_back = heddle_end - (heddle_now >> HEDDLE_COUNT_BITS & HEDDLE_COUNT_MASK);

        if (heddle_front >= heddle_back)
            return -1;
        if (HEDDLE_SWAP_IF(*heddle_claims, heddle_old,
                           heddle_now + (heddle_from_back ? 1 << HEDDLE_COUNT_BITS : 1)))
            return heddle_from_back ? heddle_back - 1 : heddle_front;
    }
}

HEDDLE_INLINE long heddle_claim_static(heddle_member *heddle_self)
{
    int heddle_size = heddle_self->heddle_size, heddle_chunks = (int)heddle_self->heddle_chunks;

    for (; heddle_self->heddle_victim < heddle_size && heddle_self->heddle_victim <= HEDDLE_NEIGHBOURS;
         heddle_self->heddle_victim++) {
        int heddle_seat = (heddle_self->heddle_thread + heddle_self->heddle_victim) % heddle_size;
        int heddle_is_cyclic = heddle_self->heddle_kind == HEDDLE_CYCLIC;
        long heddle_chunk = heddle_claim(
            heddle_self, heddle_seat, heddle_is_cyclic ? 0 : heddle_chunks * heddle_seat / heddle_size,
            heddle_is_cyclic ? (heddle_chunks - heddle_seat + heddle_size - 1) / heddle_size
                             : heddle_chunks * (heddle_seat + 1) / heddle_size,
            heddle_self->heddle_victim);

        if (heddle_chunk >= 0)
            return heddle_is_cyclic ? heddle_chunk * heddle_size + heddle_seat : heddle_chunk;
    }
    return -1;
}

HEDDLE_INLINE void heddle_recall(void)
{
    heddle_raise(&heddle_state.heddle_recalls, heddle_read(&heddle_state.heddle_recalls) + 1);
}

/* One stalled thread stalls every later row, so during a pause the spare workers rest. */
HEDDLE_INLINE void heddle_pace_rows(heddle_member *heddle_self)
{
    int heddle_rowing = HEDDLE_LOAD(heddle_state.heddle_rowing_size);

    if (heddle_review(heddle_self,
                      heddle_rowing < heddle_self->heddle_size ? heddle_rowing : heddle_self->heddle_size)) {
        HEDDLE_STORE(heddle_state.heddle_rowing_size,
                     heddle_afford(&heddle_state.heddle_books, heddle_self->heddle_size, 0));
        if (heddle_state.heddle_rowing_size > heddle_rowing)
            heddle_recall();
    }
    while (heddle_self->heddle_thread >= HEDDLE_LOAD(heddle_state.heddle_rowing_size)) {
        long heddle_recalls = heddle_read(&heddle_state.heddle_recalls);

        if (HEDDLE_LOAD(heddle_state.heddle_next_row) >= heddle_self->heddle_end_row)
            return;
        if (heddle_self->heddle_thread >= HEDDLE_LOAD(heddle_state.heddle_rowing_size))
            heddle_wait(&heddle_self->heddle_watch, &heddle_state.heddle_recalls, heddle_recalls + 1);
    }
}

/* A row's gauge holds the column up to which it and all earlier rows are done. Rows end in order, and each
 * clears the gauge that it alone watched, so a ring with more gauges than there are threads is enough. */
HEDDLE_INLINE long heddle_claim_row(heddle_member *heddle_self)
{
    long heddle_row;

    if (heddle_self->heddle_chunk >= 0) {
        heddle_wait(&heddle_self->heddle_watch, heddle_self->heddle_above, HEDDLE_LONG_MAX);
        HEDDLE_STORE(heddle_self->heddle_above->heddle_level, HEDDLE_LONG_MIN);
        heddle_raise(heddle_self->heddle_here, HEDDLE_LONG_MAX);
    }
    heddle_pace_rows(heddle_self);
    heddle_row = HEDDLE_LOAD(heddle_state.heddle_next_row);
    while (heddle_row < heddle_self->heddle_end_row &&
           !HEDDLE_SWAP_IF(heddle_state.heddle_next_row, heddle_row, heddle_row + 1))
        continue;
    if (heddle_row >= heddle_self->heddle_end_row) {
        if (!heddle_self->heddle_thread)
            heddle_recall();
        return -1;
    }
    heddle_self->heddle_above =
        &heddle_state.heddle_ring[(heddle_row + HEDDLE_RING - 1) % HEDDLE_RING].heddle_progress;
    heddle_self->heddle_here = &heddle_state.heddle_ring[heddle_row % HEDDLE_RING].heddle_progress;
    return heddle_row - heddle_self->heddle_first_row;
}

HEDDLE_INLINE long heddle_claim_alone(heddle_member *heddle_self)
{
    long heddle_chunk = heddle_self->heddle_chunk;

    heddle_self->heddle_unwatched.heddle_has_sleeper = 0;
    heddle_self->heddle_here = &heddle_self->heddle_unwatched;
    if (heddle_self->heddle_goes_backward)
        return (heddle_chunk < 0 ? heddle_self->heddle_chunks : heddle_chunk) - 1;
    return heddle_chunk + 1 < heddle_self->heddle_chunks ? heddle_chunk + 1 : -1;
}

HEDDLE_INLINE long heddle_chunk_start(const heddle_member *heddle_self, long heddle_chunk)
{
    unsigned long heddle_before = (unsigned long)heddle_chunk,
                  heddle_longer = heddle_self->heddle_longer_chunks;

    return (long)((unsigned long)heddle_self->heddle_origin +
                  heddle_before * heddle_self->heddle_chunk_length +
                  (heddle_before < heddle_longer ? heddle_before : heddle_longer));
}

HEDDLE_CALLED int heddle_advance(heddle_member *heddle_self)
{
    if (*heddle_self->heddle_errno != HEDDLE_UNWRITTEN)
        heddle_note_errno(heddle_self);
    if (heddle_self->heddle_size == 1)
        heddle_self->heddle_chunk = heddle_claim_alone(heddle_self);
    else if (heddle_self->heddle_kind == HEDDLE_WAVEFRONT)
        heddle_self->heddle_chunk = heddle_claim_row(heddle_self);
    else if (heddle_self->heddle_kind == HEDDLE_DYNAMIC)
        heddle_self->heddle_chunk = heddle_claim(heddle_self, 0, 0, heddle_self->heddle_chunks, 0);
    else
        heddle_self->heddle_chunk = heddle_claim_static(heddle_self);
    if (heddle_self->heddle_chunk < 0)
        return 0;
    heddle_self->heddle_first = heddle_chunk_start(heddle_self, heddle_self->heddle_chunk);
    heddle_self->heddle_end = heddle_chunk_start(heddle_self, heddle_self->heddle_chunk + 1);
    return 1;
}

HEDDLE_WRAPPER int heddle_next(heddle_share *heddle_mine)
{
    const heddle_member *heddle_self = heddle_mine->heddle_self;

    if (!heddle_advance(heddle_mine->heddle_self))
        return 0;
    heddle_mine->heddle_first = heddle_self->heddle_first;
    heddle_mine->heddle_end = heddle_self->heddle_end;
    heddle_mine->heddle_chunk = heddle_self->heddle_chunk;
    heddle_mine->heddle_cleared = heddle_self->heddle_size == 1 ? HEDDLE_LONG_MAX : HEDDLE_LONG_MIN;
    return 1;
}

/* Before each column of a row, in rising order: waits until all earlier rows are done up to that column. */
HEDDLE_WRAPPER void heddle_await(heddle_share *heddle_mine, long heddle_column)
{
    heddle_member *heddle_self = heddle_mine->heddle_self;

    if (heddle_column > heddle_mine->heddle_cleared)
        heddle_mine->heddle_cleared =
            heddle_wait(&heddle_self->heddle_watch, heddle_self->heddle_above, heddle_column);
}

/* After that column. The highest level is kept for the end of the row. */
HEDDLE_WRAPPER void heddle_post(heddle_share *heddle_mine, long heddle_column)
{
    if (heddle_column < HEDDLE_LONG_MAX)
        heddle_raise(heddle_mine->heddle_self->heddle_here, heddle_column);
}
