/* The probes of a program that watches assumptions. Only the program's first thread is observed. */
#pragma once

#include "watch_rules.h"

extern unsigned long heddle_watch_block_size(const volatile void *) __asm__("malloc_usable_size");

/* Most accesses find the site prepared, cells of their own size, and nothing to object to. This does all for
 * those, and gives 0 for the others. The bytes are aligned, and lie in one page. */
HEDDLE_WRAPPER int heddle_watch_hurry(const heddle_watch_site *heddle_site, int heddle_touch,
                                      unsigned long heddle_address, unsigned long heddle_count,
                                      unsigned long heddle_grain)
{
    const heddle_shadow_page *heddle_page = heddle_shadow_find(heddle_address);
    const heddle_watch_use *heddle_use = heddle_site->heddle_uses[heddle_touch];

    if (!heddle_page || heddle_site->heddle_version != heddle_watch.heddle_version ||
        ~heddle_site->heddle_reached & heddle_watch.heddle_running ||
        heddle_watch.heddle_holds_scratch[heddle_shadow_index(heddle_address)])
        return 0;
    for (; heddle_use->heddle_loop; heddle_use++) {
        unsigned long heddle_tagged = heddle_page->heddle_cells[heddle_use->heddle_track];
        unsigned long heddle_first = heddle_use->heddle_loop->heddle_first, *heddle_cell, heddle_index;
        unsigned long heddle_now = heddle_use->heddle_loop->heddle_now;

        if (!*heddle_use->heddle_applies ||
            (!heddle_tagged && !heddle_use->heddle_marks && !heddle_use->heddle_is_scratch))
            continue;
        if ((heddle_tagged & 7) != heddle_grain || !heddle_tagged || heddle_use->heddle_is_scratch)
            return 0;
        heddle_cell = heddle_shadow_cell(heddle_tagged, heddle_address % HEDDLE_SHADOW_PAGE);
        for (heddle_index = 0; heddle_use->heddle_marks && heddle_index < heddle_count; heddle_index++)
            if (heddle_cell[heddle_index] < heddle_first)
                heddle_cell[heddle_index] = heddle_now | heddle_site->heddle_number;
        for (heddle_index = 0; !heddle_use->heddle_marks && heddle_index < heddle_count; heddle_index++)
            if (heddle_cell[heddle_index] >= heddle_first &&
                (heddle_cell[heddle_index] < heddle_now || heddle_use->heddle_is_strict))
                return 0;
    }
    return 1;
}

HEDDLE_CALLED void heddle_watch_pieces(heddle_watch_site *heddle_site, int heddle_touch,
                                       unsigned long heddle_address, unsigned long heddle_bytes)
{
    while (heddle_bytes) {
        unsigned long heddle_piece = heddle_shadow_piece(heddle_address, heddle_bytes);

        heddle_watch_piece(heddle_site, heddle_touch, heddle_address, heddle_piece);
        heddle_address += heddle_piece;
        heddle_bytes -= heddle_piece;
    }
}

/* A streak is what one site reads in a row. Reads do not affect each other, so they can wait until something
 * else happens, and a repeated one can be skipped. */
HEDDLE_CALLED void heddle_watch_settle(heddle_watch_site *heddle_site)
{
    unsigned long heddle_address = heddle_site->heddle_streak, heddle_bytes = heddle_site->heddle_length;
    unsigned long heddle_grain = heddle_site->heddle_grain, heddle_count = heddle_bytes >> heddle_grain;

    if (heddle_count == 1
            ? !heddle_watch_hurry(heddle_site, HEDDLE_WATCH_READ, heddle_address, 1, heddle_grain)
            : heddle_shadow_piece(heddle_address, heddle_bytes) < heddle_bytes ||
                  !heddle_watch_hurry(heddle_site, HEDDLE_WATCH_READ, heddle_address, heddle_count,
                                      heddle_grain))
        heddle_watch_pieces(heddle_site, HEDDLE_WATCH_READ, heddle_address, heddle_bytes);
}

HEDDLE_INLINE void heddle_watch_end_streaks(void)
{
    heddle_watch_site *heddle_site = heddle_watch.heddle_streaks;

    for (heddle_watch.heddle_streaks = 0; heddle_site; heddle_site = heddle_site->heddle_next) {
        heddle_watch_settle(heddle_site);
        heddle_site->heddle_streak = heddle_site->heddle_length = 0;
    }
}

static __attribute__((__destructor__(102))) void heddle_watch_end_last_streaks(void)
{
    if (heddle_watch_is_first_thread)
        heddle_watch_end_streaks();
}

HEDDLE_CALLED void heddle_watch_read(heddle_watch_site *heddle_site, unsigned long heddle_address,
                                     unsigned long heddle_grain)
{
    if (!heddle_site->heddle_length) {
        heddle_site->heddle_next = heddle_watch.heddle_streaks;
        heddle_watch.heddle_streaks = heddle_site;
        heddle_site->heddle_grain = heddle_grain;
    } else {
        heddle_watch_settle(heddle_site);
    }
    heddle_site->heddle_streak = heddle_address;
    heddle_site->heddle_length = 1UL << heddle_grain;
    if (!heddle_watch.heddle_running) /* No next iteration would end it. */
        heddle_watch_end_streaks();
}

HEDDLE_CALLED void heddle_watch_write(heddle_watch_site *heddle_site, unsigned long heddle_address,
                                      unsigned long heddle_grain)
{
    heddle_watch_end_streaks();
    if (!heddle_watch_hurry(heddle_site, HEDDLE_WATCH_WRITE, heddle_address, 1, heddle_grain))
        heddle_watch_piece(heddle_site, HEDDLE_WATCH_WRITE, heddle_address, 1UL << heddle_grain);
}

HEDDLE_CALLED void heddle_watch_range(int heddle_index, int heddle_touch, const volatile void *heddle_start,
                                      unsigned long heddle_bytes)
{
    if (!heddle_start || !heddle_watch_is_first_thread ||
        !(heddle_watch_wants(heddle_watch_at(heddle_index)) || heddle_watch.heddle_has_scratch))
        return;
    if (heddle_touch == HEDDLE_WATCH_WRITE)
        heddle_watch_end_streaks();
    heddle_watch_pieces(heddle_watch_at(heddle_index), heddle_touch, (unsigned long)heddle_start,
                        heddle_bytes);
}

/* For 1, 2, 4 or 8 bytes. */
HEDDLE_WRAPPER void heddle_watch_touch(int heddle_index, int heddle_touch, const volatile void *heddle_start,
                                       unsigned long heddle_bytes)
{
    heddle_watch_site *heddle_site = heddle_watch_at(heddle_index);
    unsigned long heddle_address = (unsigned long)heddle_start;
    unsigned long heddle_ahead = heddle_address - heddle_site->heddle_streak;

    if (!heddle_watch_is_first_thread)
        return;
    if (heddle_touch == HEDDLE_WATCH_READ && heddle_ahead <= heddle_site->heddle_length &&
        heddle_address % heddle_bytes == 0) {
        if (heddle_ahead == heddle_site->heddle_length)
            heddle_site->heddle_length = heddle_ahead + heddle_bytes;
        return;
    }
    if (!(heddle_watch_wants(heddle_site) |
          (unsigned long)heddle_watch.heddle_holds_scratch[heddle_shadow_index(heddle_address)]))
        return;
    if (__builtin_expect(heddle_address % heddle_bytes != 0, 0))
        heddle_watch_range(heddle_index, heddle_touch, heddle_start, heddle_bytes);
    else if (heddle_touch == HEDDLE_WATCH_WRITE)
        heddle_watch_write(heddle_site, heddle_address, (unsigned long)__builtin_ctzl(heddle_bytes));
    else
        heddle_watch_read(heddle_site, heddle_address, (unsigned long)__builtin_ctzl(heddle_bytes));
}

/* Whether a library call's extents are worth measuring. */
#define heddle_watch_is_awake() (heddle_watch.heddle_running || heddle_watch.heddle_has_scratch)

/* With its terminator, if that is among the first `most`. */
HEDDLE_INLINE unsigned long heddle_watch_text(const volatile void *heddle_text, unsigned long heddle_most)
{
    unsigned long heddle_length = 0;

    while (heddle_text && heddle_length < heddle_most &&
           ((const volatile char *)heddle_text)[heddle_length++])
        continue;
    return heddle_length;
}

HEDDLE_INLINE void *heddle_watch_born(const volatile void *heddle_start, unsigned long heddle_bytes)
{
    if (heddle_watch_is_awake() && heddle_watch_is_first_thread) {
        heddle_watch_end_streaks();
        heddle_shadow_forget((unsigned long)heddle_start, heddle_bytes);
    }
    return (void *)(unsigned long)heddle_start;
}

/* To free a block is to write it. What is allocated there later is another object. */
HEDDLE_CALLED void heddle_watch_release(int heddle_index, const volatile void *heddle_block,
                                        int heddle_is_copied)
{
    if (!heddle_block || !heddle_watch_is_awake())
        return;
    if (heddle_is_copied)
        heddle_watch_range(heddle_index, HEDDLE_WATCH_READ, heddle_block,
                           heddle_watch_block_size(heddle_block));
    heddle_watch_range(heddle_index, HEDDLE_WATCH_WRITE, heddle_block, heddle_watch_block_size(heddle_block));
    heddle_watch_born(heddle_block, heddle_watch_block_size(heddle_block));
}

/* `step` is 1 as a call starts and -1 as it ends, and the other way round for each of its arguments. */
HEDDLE_INLINE void heddle_watch_call(int heddle_index, int heddle_step)
{
    const heddle_watch_use *heddle_use;

    if (!heddle_watch_wants(heddle_watch_at(heddle_index)) || !heddle_watch_is_first_thread)
        return;
    heddle_watch_end_streaks();
    heddle_use = heddle_watch_uses(heddle_watch_at(heddle_index), HEDDLE_WATCH_CALL);
    for (; heddle_use->heddle_loop; heddle_use++)
        if (heddle_use->heddle_loop->heddle_is_running)
            heddle_use->heddle_own->heddle_calls += heddle_step;
}

/* The site does what a quiet call must not. */
HEDDLE_CALLED void heddle_watch_effect(int heddle_index, const char *heddle_verb)
{
    heddle_watch_loop *heddle_loop = heddle_watch.heddle_loops;
    const heddle_watch_rule *heddle_rule;
    char heddle_line[HEDDLE_WATCH_LINE];

    if (!heddle_watch.heddle_running || !heddle_watch_is_first_thread)
        return;
    heddle_watch_end_streaks();
    for (; heddle_loop; heddle_loop = heddle_loop->heddle_next)
        heddle_watch_each (heddle_rule, heddle_loop, heddle_rules) {
            if (!heddle_loop->heddle_is_running)
                break;
            if (heddle_rule->heddle_when != HEDDLE_RULE_QUIET || !heddle_rule->heddle_later->heddle_calls ||
                heddle_rule->heddle_promise->heddle_is_broken)
                continue;
            heddle_watch_tell(heddle_line, heddle_loop,
                              heddle_loop->heddle_now | heddle_watch_at(heddle_index)->heddle_number,
                              heddle_verb, "");
            heddle_watch_break(heddle_loop, heddle_rule->heddle_promise, "", heddle_line);
        }
}

/* The site runs code that has no probes. */
HEDDLE_CALLED void heddle_watch_miss(int heddle_index)
{
    heddle_watch_site *heddle_site = heddle_watch_at(heddle_index);
    heddle_watch_loop *heddle_loop = heddle_watch.heddle_loops;

    if (!(heddle_watch.heddle_running & ~heddle_site->heddle_missed) || !heddle_watch_is_first_thread)
        return;
    for (; heddle_loop; heddle_loop = heddle_loop->heddle_next)
        if (heddle_loop->heddle_is_running && !(heddle_site->heddle_missed & heddle_loop->heddle_bit))
            heddle_watch_confess(heddle_loop, "unobserved",
                                 heddle_watch_here.heddle_labels[heddle_index].heddle_place,
                                 " is not observed");
    heddle_site->heddle_missed |= heddle_watch.heddle_running;
}

/* A call that may leave the file: of this code, or with 0, of the function that its label names. */
HEDDLE_CALLED void heddle_watch_callee(int heddle_index, void (*heddle_code)(void))
{
    const char *heddle_name = heddle_watch_here.heddle_labels[heddle_index].heddle_callee;
    heddle_watch_site *heddle_site = heddle_watch_at(heddle_index);
    heddle_watch_entry *heddle_entry = heddle_watch.heddle_files;
    const heddle_watch_routine *heddle_routine =
        (const heddle_watch_routine *)heddle_site->heddle_known_callee;

    if (!(heddle_watch.heddle_running & ~heddle_site->heddle_missed) || !heddle_watch_is_first_thread ||
        (heddle_routine && (heddle_name || heddle_routine->heddle_code == heddle_code)))
        return;
    for (; heddle_entry; heddle_entry = heddle_entry->heddle_next) {
        const heddle_watch_file *heddle_file = heddle_entry->heddle_file;

        for (heddle_routine = heddle_file->heddle_routines;
             heddle_routine < heddle_file->heddle_routines + heddle_file->heddle_routine_count;
             heddle_routine++)
            if (heddle_name ? heddle_routine->heddle_name &&
                                  !__builtin_strcmp(heddle_routine->heddle_name, heddle_name)
                            : heddle_routine->heddle_code == heddle_code) {
                heddle_site->heddle_known_callee = heddle_routine;
                return;
            }
    }
    heddle_watch_miss(heddle_index);
}

HEDDLE_CALLED heddle_watch_loop *heddle_watch_enter(heddle_watch_loop *heddle_loop)
{
    if (!heddle_watch_is_first_thread || heddle_loop->heddle_depth) {
        if (!__atomic_exchange_n(&heddle_loop->heddle_is_blind, 1, __ATOMIC_RELAXED))
            heddle_watch_confess(heddle_loop, "blind",
                                 heddle_watch_is_first_thread ? "it starts again before it has ended"
                                                              : "another thread runs it",
                                 "");
        return 0;
    }
    heddle_loop->heddle_depth = 1;
    heddle_loop->heddle_outer_bits = heddle_watch.heddle_running;
    return heddle_loop;
}

/* An iteration starts. The loop's first clause is not part of it. */
HEDDLE_INLINE void heddle_watch_next(heddle_watch_loop *heddle_loop)
{
    if (!heddle_loop)
        return;
    heddle_watch_end_streaks();
    heddle_loop->heddle_now += 1UL << HEDDLE_WATCH_SITE_BITS;
    if (heddle_loop->heddle_is_running)
        return;
    heddle_loop->heddle_first = heddle_loop->heddle_now;
    heddle_loop->heddle_is_running = 1;
    heddle_loop->heddle_runs++;
    heddle_watch.heddle_running |= heddle_loop->heddle_bit;
}

HEDDLE_INLINE void heddle_watch_count(heddle_watch_loop *heddle_loop)
{
    if (heddle_loop)
        heddle_loop->heddle_iterations++;
}

HEDDLE_INLINE void heddle_watch_leave(heddle_watch_loop **heddle_loop)
{
    heddle_watch_track *heddle_track;

    if (!*heddle_loop)
        return;
    heddle_watch_end_streaks();
    heddle_watch_each (heddle_track, *heddle_loop, heddle_tracks)
        heddle_track->heddle_calls = 0;
    (*heddle_loop)->heddle_depth = (*heddle_loop)->heddle_is_running = 0;
    heddle_watch.heddle_running = (*heddle_loop)->heddle_outer_bits;
}
