/* Holding an access against the rules of the loops that are running. */
#pragma once

#include "watch_tables.h"

enum { HEDDLE_WATCH_READ, HEDDLE_WATCH_WRITE, HEDDLE_WATCH_CALL };

/* What one kind of access at a site has to do with one track. A list of them ends with no loop. */
typedef struct heddle_watch_use {
    heddle_watch_loop *heddle_loop;
    const int *heddle_applies; /* while this is not 0 */
    int heddle_track;
    char heddle_marks;              /* else it tests */
    char heddle_is_scratch;         /* the track is one of scratch memory */
    char heddle_is_strict;          /* a conflict within one iteration breaks a rule too */
    heddle_watch_track *heddle_own; /* the access's own track */
} heddle_watch_use;

#define heddle_watch_at(heddle_index) (&heddle_watch_here.heddle_sites[heddle_index])
#define heddle_watch_wants(heddle_site) (~(heddle_site)->heddle_idle & heddle_watch.heddle_running)

HEDDLE_INLINE int heddle_watch_holds(const heddle_watch_track *heddle_track, unsigned long heddle_key,
                                     int heddle_touch)
{
    const heddle_watch_member *heddle_member;

    if (heddle_touch == HEDDLE_WATCH_CALL ? heddle_track->heddle_kind != HEDDLE_TRACK_DURING
                                          : heddle_track->heddle_is_write != heddle_touch)
        return 0;
    if (heddle_touch != HEDDLE_WATCH_CALL && heddle_track->heddle_kind != HEDDLE_TRACK_LISTED)
        return 1;
    heddle_watch_each (heddle_member, heddle_track->heddle_loop, heddle_members)
        if (heddle_member->heddle_key == heddle_key && heddle_member->heddle_track == heddle_track)
            return 1;
    return 0;
}

/* Rules about the same two tracks share a use. */
HEDDLE_INLINE void heddle_watch_add_use(heddle_watch_use *heddle_use, heddle_watch_track *heddle_own,
                                        const heddle_watch_rule *heddle_rule, int heddle_marks)
{
    const heddle_watch_track *heddle_track = heddle_rule->heddle_earlier;

    while (heddle_use->heddle_loop &&
           (heddle_use->heddle_own != heddle_own || heddle_use->heddle_track != heddle_track->heddle_number ||
            heddle_use->heddle_marks != heddle_marks))
        heddle_use++;
    heddle_use->heddle_loop = heddle_own->heddle_loop;
    heddle_use->heddle_applies = heddle_own->heddle_kind == HEDDLE_TRACK_DURING
                                     ? &heddle_own->heddle_calls
                                     : &heddle_own->heddle_loop->heddle_is_running;
    heddle_use->heddle_track = heddle_track->heddle_number;
    heddle_use->heddle_marks = (char)heddle_marks;
    heddle_use->heddle_is_scratch = heddle_track->heddle_scratch != 0;
    if (heddle_rule->heddle_when == HEDDLE_RULE_EVER)
        heddle_use->heddle_is_strict = 1;
    heddle_use->heddle_own = heddle_own;
}

/* Tests come before marks, or an access would conflict with itself. Returns how long the list may be. */
HEDDLE_CALLED int heddle_watch_list_uses(heddle_watch_use *heddle_uses, unsigned long heddle_key,
                                         int heddle_touch)
{
    int heddle_count = 0, heddle_marks, heddle_number;
    const heddle_watch_rule *heddle_rule;

    for (heddle_marks = heddle_touch == HEDDLE_WATCH_CALL; heddle_marks <= 1; heddle_marks++)
        for (heddle_number = 0; heddle_number < heddle_watch.heddle_track_count; heddle_number++) {
            heddle_watch_track *heddle_own = heddle_watch.heddle_tracks[heddle_number];

            if (!heddle_watch_holds(heddle_own, heddle_key, heddle_touch))
                continue;
            heddle_watch_each (heddle_rule, heddle_own->heddle_loop, heddle_rules) {
                if (heddle_rule->heddle_promise->heddle_is_broken ||
                    (heddle_rule->heddle_when == HEDDLE_RULE_QUIET) != (heddle_touch == HEDDLE_WATCH_CALL) ||
                    (heddle_marks ? heddle_rule->heddle_earlier : heddle_rule->heddle_later) != heddle_own)
                    continue;
                heddle_count++;
                if (heddle_uses)
                    heddle_watch_add_use(heddle_uses, heddle_own, heddle_rule, heddle_marks);
            }
        }
    return heddle_count;
}

HEDDLE_CALLED void heddle_watch_prepare(heddle_watch_site *heddle_site)
{
    unsigned long heddle_key = heddle_watch_label_of(heddle_site->heddle_number)->heddle_key;
    int heddle_touch;

    heddle_site->heddle_idle = ~0UL;
    for (heddle_touch = HEDDLE_WATCH_READ; heddle_touch <= HEDDLE_WATCH_CALL; heddle_touch++) {
        heddle_watch_use *heddle_use = (heddle_watch_use *)heddle_shadow_take(
            sizeof *heddle_use * (1UL + (unsigned)heddle_watch_list_uses(0, heddle_key, heddle_touch)));

        heddle_watch_list_uses(heddle_use, heddle_key, heddle_touch);
        for (heddle_site->heddle_uses[heddle_touch] = heddle_use; heddle_use->heddle_loop; heddle_use++)
            heddle_site->heddle_idle &= ~heddle_use->heddle_loop->heddle_bit;
    }
    heddle_site->heddle_version = heddle_watch.heddle_version;
}

HEDDLE_WRAPPER const heddle_watch_use *heddle_watch_uses(heddle_watch_site *heddle_site, int heddle_touch)
{
    if (__builtin_expect(heddle_site->heddle_version != heddle_watch.heddle_version, 0))
        heddle_watch_prepare(heddle_site);
    heddle_site->heddle_reached |= heddle_watch.heddle_running;
    return heddle_site->heddle_uses[heddle_touch];
}

#define heddle_watch_verb(heddle_track) ((heddle_track)->heddle_is_write ? "is written" : "is read")

/* An access meets a cell that some rule may object to. */
HEDDLE_CALLED void heddle_watch_judge(const heddle_watch_use *heddle_use, unsigned long heddle_site,
                                      unsigned long heddle_cell)
{
    heddle_watch_loop *heddle_loop = heddle_use->heddle_loop;
    int heddle_is_seen = heddle_cell >= heddle_loop->heddle_first;
    int heddle_is_recent = heddle_cell >= heddle_loop->heddle_now;
    char heddle_earlier[HEDDLE_WATCH_LINE], heddle_later[HEDDLE_WATCH_LINE];
    const heddle_watch_rule *heddle_rule;

    heddle_watch_each (heddle_rule, heddle_loop, heddle_rules) {
        int heddle_when = heddle_rule->heddle_when;

        if (heddle_rule->heddle_later != heddle_use->heddle_own ||
            heddle_rule->heddle_earlier->heddle_number != heddle_use->heddle_track ||
            heddle_when == HEDDLE_RULE_QUIET || heddle_rule->heddle_promise->heddle_is_broken ||
            (heddle_is_recent && heddle_when != HEDDLE_RULE_EVER) ||
            (!heddle_is_seen && heddle_when != HEDDLE_RULE_UNWRITTEN))
            continue;
        heddle_rule->heddle_promise->heddle_conflicts++;
        if (heddle_when == HEDDLE_RULE_HARMLESS)
            continue;
        *heddle_earlier = 0;
        if (heddle_is_seen)
            heddle_watch_tell(heddle_earlier, heddle_loop, heddle_cell,
                              heddle_watch_verb(heddle_rule->heddle_earlier), "");
        heddle_watch_tell(heddle_later, heddle_loop, heddle_loop->heddle_now | heddle_site,
                          heddle_watch_verb(heddle_rule->heddle_later),
                          heddle_is_seen ? ", and is the same memory" : ", which has not written it");
        heddle_watch_break(heddle_loop, heddle_rule->heddle_promise, heddle_earlier, heddle_later);
    }
}

/* The bytes lie in the page. */
HEDDLE_WRAPPER void heddle_watch_apply(const heddle_watch_use *heddle_use, unsigned long heddle_site,
                                       heddle_shadow_page *heddle_page, unsigned long heddle_offset,
                                       unsigned long heddle_bytes)
{
    const heddle_watch_loop *heddle_loop = heddle_use->heddle_loop;
    unsigned long heddle_tagged = heddle_page->heddle_cells[heddle_use->heddle_track];
    unsigned long *heddle_cell, *heddle_last;
    int heddle_is_new = !heddle_tagged;

    if (heddle_use->heddle_marks || heddle_use->heddle_is_scratch)
        heddle_tagged =
            heddle_shadow_fit(heddle_page, heddle_use->heddle_track, heddle_offset | heddle_bytes);
    else if (!heddle_tagged)
        return;
    heddle_cell = heddle_shadow_cell(heddle_tagged, heddle_offset);
    heddle_last = heddle_shadow_cell(heddle_tagged, heddle_offset + heddle_bytes - 1);
    if (heddle_use->heddle_is_scratch && heddle_is_new)
        heddle_watch_sort_tracks(heddle_page);
    do {
        if (*heddle_cell < heddle_loop->heddle_first && !heddle_use->heddle_is_scratch) {
            if (heddle_use->heddle_marks)
                *heddle_cell = heddle_loop->heddle_now | heddle_site;
        } else if (heddle_use->heddle_marks) {
            if (heddle_use->heddle_is_scratch)
                *heddle_cell = heddle_loop->heddle_now | heddle_site;
        } else if (*heddle_cell < heddle_loop->heddle_now || heddle_use->heddle_is_strict) {
            heddle_watch_judge(heddle_use, heddle_site, *heddle_cell);
        }
    } while (heddle_cell++ < heddle_last);
}

HEDDLE_CALLED void heddle_watch_leak(const heddle_watch_track *heddle_track, unsigned long heddle_site,
                                     unsigned long heddle_cell)
{
    char heddle_earlier[HEDDLE_WATCH_LINE], heddle_later[HEDDLE_WATCH_LINE];
    heddle_watch_loop *heddle_loop = heddle_track->heddle_loop;

    if (heddle_cell >= heddle_loop->heddle_first)
        heddle_watch_tell(heddle_earlier, heddle_loop, heddle_cell, "is written", "");
    else
        __builtin_snprintf(heddle_earlier, HEDDLE_WATCH_LINE, "%s is written in an earlier run of the loop",
                           heddle_watch_label_of(heddle_cell)->heddle_place);
    __builtin_snprintf(heddle_later, HEDDLE_WATCH_LINE, "%s is read after it, and is the same memory",
                       heddle_watch_label_of(heddle_site)->heddle_place);
    heddle_watch_break(heddle_loop, heddle_track->heddle_scratch, heddle_earlier, heddle_later);
}

/* What a loop's earlier runs left in scratch memory may be written over, but not read. */
HEDDLE_WRAPPER void heddle_watch_leftovers(unsigned long heddle_site, int heddle_touch,
                                           heddle_shadow_page *heddle_page, unsigned long heddle_offset,
                                           unsigned long heddle_bytes)
{
    int heddle_index = heddle_page->heddle_lasting;

    /* Backwards, since a broken promise takes its track out of the list. */
    while (heddle_index-- > 0) {
        int heddle_number = heddle_page->heddle_tracks[heddle_index];
        const heddle_watch_track *heddle_track = heddle_watch.heddle_tracks[heddle_number];
        const heddle_watch_loop *heddle_loop = heddle_track->heddle_loop;
        unsigned long heddle_tagged = heddle_page->heddle_cells[heddle_number], *heddle_cell;
        unsigned long heddle_newest = heddle_loop->heddle_is_running ? heddle_loop->heddle_first - 1 : ~0UL;

        for (heddle_cell = heddle_shadow_cell(heddle_tagged, heddle_offset);
             heddle_cell <= heddle_shadow_cell(heddle_tagged, heddle_offset + heddle_bytes - 1);
             heddle_cell++) {
            if (!*heddle_cell || *heddle_cell > heddle_newest)
                continue;
            if (heddle_touch == HEDDLE_WATCH_WRITE)
                heddle_shadow_clear(heddle_page, heddle_number, heddle_offset, heddle_bytes, heddle_newest);
            else
                heddle_watch_leak(heddle_track, heddle_site, *heddle_cell);
            break;
        }
    }
}

/* The bytes lie in one page. */
HEDDLE_CALLED void heddle_watch_piece(heddle_watch_site *heddle_site, int heddle_touch,
                                      unsigned long heddle_address, unsigned long heddle_bytes)
{
    unsigned long heddle_offset = heddle_address % HEDDLE_SHADOW_PAGE;
    const heddle_watch_use *heddle_use = heddle_watch_uses(heddle_site, heddle_touch);
    heddle_shadow_page *heddle_page = heddle_shadow_find(heddle_address);

    if (heddle_page)
        heddle_watch_leftovers(heddle_site->heddle_number, heddle_touch, heddle_page, heddle_offset,
                               heddle_bytes);
    for (; heddle_use->heddle_loop; heddle_use++) {
        if (!*heddle_use->heddle_applies)
            continue;
        if (__builtin_expect(!heddle_page, 0))
            heddle_page = heddle_shadow_add(heddle_address);
        heddle_watch_apply(heddle_use, heddle_site->heddle_number, heddle_page, heddle_offset, heddle_bytes);
    }
}
