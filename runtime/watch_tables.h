/* What a program that watches assumptions knows of itself, and what it says about them.
 *
 * Each file lists its sites: accesses and calls. A watched loop sorts sites, also those of other files, into
 * tracks of shadow memory, and states each promise as rules about pairs of tracks. A profile appends lines to
 * the file that HEDDLE_REPORT names, each with a promise's number:
 *     watched N RUNS ITERATIONS HARMLESS-CONFLICTS
 *     contradicted N HOW     blind N WHY     unobserved N WHAT     unreached N PLACE
 * A promise that has a sentence is being checked instead: the program stops where it is broken. */
#pragma once

#include "shadow.h"

extern int heddle_watch_flush(void *) __asm__("fflush");

enum { HEDDLE_WATCH_BROKEN = 70, HEDDLE_WATCH_SITE_BITS = 22 };

/* What a track holds: its members' accesses, all accesses until its member calls return, or just all. */
enum { HEDDLE_TRACK_LISTED, HEDDLE_TRACK_DURING, HEDDLE_TRACK_ALL };

/* When an access of the later track breaks a rule. */
enum {
    HEDDLE_RULE_CARRIED,   /* the earlier track saw the byte in an earlier iteration */
    HEDDLE_RULE_EVER,      /* or in this one */
    HEDDLE_RULE_UNWRITTEN, /* it did not in this one */
    HEDDLE_RULE_HARMLESS,  /* never; what is carried is counted */
    HEDDLE_RULE_QUIET      /* never; but the track's calls must have no other effects */
};

typedef struct {
    int heddle_number;
    const char *heddle_sentence;
    int heddle_is_broken;
    long heddle_conflicts;
} heddle_watch_promise;

typedef struct {
    int heddle_kind, heddle_is_write;
    heddle_watch_promise *heddle_scratch; /* if set, cells keep the latest access, and outlast the loop */
    int heddle_number, heddle_calls;
    struct heddle_watch_loop *heddle_loop;
} heddle_watch_track;

typedef struct {
    unsigned long heddle_key;
    heddle_watch_track *heddle_track;
    const char *heddle_place;
} heddle_watch_member;

typedef struct {
    heddle_watch_promise *heddle_promise;
    heddle_watch_track *heddle_earlier, *heddle_later;
    int heddle_when;
} heddle_watch_rule;

/* A stamp counts iterations over all runs of the loop. A cell holds a stamp, above the number of a site. */
typedef struct heddle_watch_loop {
    const char *heddle_place;
    heddle_watch_promise *heddle_promises, *heddle_promises_end;
    heddle_watch_track *heddle_tracks, *heddle_tracks_end;
    heddle_watch_member *heddle_members, *heddle_members_end;
    heddle_watch_rule *heddle_rules, *heddle_rules_end;
    unsigned long heddle_first, heddle_now; /* the least cells of this run and this iteration */
    unsigned long heddle_bit, heddle_outer_bits;
    long heddle_runs, heddle_iterations;
    int heddle_depth, heddle_is_running, heddle_is_blind;
    struct heddle_watch_loop *heddle_next;
} heddle_watch_loop;

typedef struct heddle_watch_site {
    unsigned long heddle_idle;               /* the bits of the loops that are known to have no use for it */
    struct heddle_watch_use *heddle_uses[3]; /* for a read, a write, and a call */
    unsigned long heddle_version, heddle_number, heddle_reached, heddle_missed;
    unsigned long heddle_streak, heddle_length, heddle_grain; /* its latest reads */
    struct heddle_watch_site *heddle_next;                    /* that has a streak */
    const void *heddle_known_callee;
} heddle_watch_site;

typedef struct {
    unsigned long heddle_key;
    const char *heddle_place, *heddle_callee;
} heddle_watch_label;

typedef struct {
    const char *heddle_name; /* 0 unless other files can call it by name */
    void (*heddle_code)(void);
} heddle_watch_routine;

typedef struct {
    heddle_watch_site *heddle_sites;
    const heddle_watch_label *heddle_labels;
    const heddle_watch_routine *heddle_routines;
    heddle_watch_loop *heddle_loops;
    unsigned long heddle_site_count, heddle_routine_count, heddle_loop_count;
} heddle_watch_file;

typedef struct heddle_watch_entry {
    const heddle_watch_file *heddle_file;
    unsigned long heddle_first_site;
    struct heddle_watch_entry *heddle_next;
} heddle_watch_entry;

typedef struct {
    unsigned long heddle_running; /* the bits of the loops that run; several loops may share a bit */
    unsigned long heddle_version; /* grows when sites must work out their uses again */
    unsigned long heddle_site_count, heddle_loop_count;
    int heddle_track_count, heddle_has_ended, heddle_has_scratch;
    heddle_watch_site *heddle_streaks;
    heddle_watch_entry *heddle_files;
    heddle_watch_loop *heddle_loops;
    heddle_watch_track *heddle_tracks[HEDDLE_SHADOW_TRACKS];
    char heddle_holds_scratch[HEDDLE_SHADOW_PAGE]; /* by heddle_shadow_index() */
} heddle_watch_state;

HEDDLE_SHADOW_SHARED heddle_watch_state heddle_watch;
HEDDLE_SHADOW_SHARED __thread int heddle_watch_is_first_thread __attribute__((__tls_model__("initial-exec")));

/* Defined at the end of the file. */
static const heddle_watch_file heddle_watch_here;

#define heddle_watch_each(heddle_item, heddle_owner, heddle_list)                                            \
    for (heddle_item = (heddle_owner)->heddle_list; heddle_item < (heddle_owner)->heddle_list##_end;         \
         heddle_item++)

HEDDLE_CALLED const heddle_watch_label *heddle_watch_label_of(unsigned long heddle_cell)
{
    heddle_watch_entry *heddle_entry = heddle_watch.heddle_files;

    heddle_cell &= (1UL << HEDDLE_WATCH_SITE_BITS) - 1;
    while (heddle_entry->heddle_first_site > heddle_cell)
        heddle_entry = heddle_entry->heddle_next;
    return &heddle_entry->heddle_file->heddle_labels[heddle_cell - heddle_entry->heddle_first_site];
}

/* Written at once, since the program may not end well. */
HEDDLE_CALLED void heddle_watch_report(const char *heddle_word, const heddle_watch_promise *heddle_promise,
                                       const char *heddle_text, const char *heddle_more)
{
    int heddle_errno = *heddle_errno_location();
    const char *heddle_path = heddle_promise->heddle_sentence ? 0 : heddle_getenv("HEDDLE_REPORT");
    long heddle_file =
        heddle_path ? heddle_syscall(HEDDLE_SYS_OPENAT, -100L, heddle_path, 02101L /* append */, 0600L) : -1;

    if (heddle_file >= 0) {
        heddle_shadow_print((int)heddle_file, "%s %d %s%s\n", heddle_word, heddle_promise->heddle_number,
                            heddle_text, heddle_more);
        heddle_syscall(HEDDLE_SYS_CLOSE, heddle_file);
    }
    *heddle_errno_location() = heddle_errno;
}

/* Something that the loop runs cannot be seen. */
HEDDLE_CALLED void heddle_watch_confess(heddle_watch_loop *heddle_loop, const char *heddle_word,
                                        const char *heddle_text, const char *heddle_more)
{
    heddle_watch_promise *heddle_promise;
    int heddle_errno = *heddle_errno_location();

    if (heddle_loop->heddle_promises->heddle_sentence)
        heddle_shadow_print(2, "%s: warning: heddle cannot check all of this loop: %s%s\n",
                            heddle_loop->heddle_place, heddle_text, heddle_more);
    *heddle_errno_location() = heddle_errno;
    heddle_watch_each (heddle_promise, heddle_loop, heddle_promises)
        heddle_watch_report(heddle_word, heddle_promise, heddle_text, heddle_more);
}

/* Puts the page's tracks of scratch memory first, as every access there must look at them. */
HEDDLE_CALLED void heddle_watch_sort_tracks(heddle_shadow_page *heddle_page)
{
    int heddle_index;

    for (heddle_index = heddle_page->heddle_lasting = 0; heddle_index < heddle_page->heddle_count;
         heddle_index++) {
        short heddle_number = heddle_page->heddle_tracks[heddle_index];
        const heddle_watch_promise *heddle_promise =
            heddle_watch.heddle_tracks[heddle_number]->heddle_scratch;

        if (!heddle_promise || heddle_promise->heddle_is_broken)
            continue;
        heddle_page->heddle_tracks[heddle_index] = heddle_page->heddle_tracks[heddle_page->heddle_lasting];
        heddle_page->heddle_tracks[heddle_page->heddle_lasting++] = heddle_number;
        heddle_watch.heddle_holds_scratch[heddle_page->heddle_number] = 1;
    }
}

HEDDLE_CALLED void heddle_watch_find_scratch(void)
{
    heddle_shadow_page *heddle_page = heddle_shadow.heddle_newest;

    __builtin_memset(heddle_watch.heddle_holds_scratch, 0, HEDDLE_SHADOW_PAGE);
    for (; heddle_page; heddle_page = heddle_page->heddle_older)
        heddle_watch_sort_tracks(heddle_page);
}

/* Ends a check. A profile goes on without the promise. */
HEDDLE_CALLED void heddle_watch_break(heddle_watch_loop *heddle_loop, heddle_watch_promise *heddle_promise,
                                      const char *heddle_earlier, const char *heddle_later)
{
    if (heddle_promise->heddle_is_broken)
        return;
    if (heddle_promise->heddle_sentence) {
        heddle_watch_flush(0);
        heddle_shadow_print(2, "%s: error: an assumption does not hold: %s\n%s%s%s\n",
                            heddle_loop->heddle_place, heddle_promise->heddle_sentence, heddle_earlier,
                            *heddle_earlier ? "\n" : "", heddle_later);
        heddle_shadow_exit(HEDDLE_WATCH_BROKEN);
    }
    heddle_watch_report("contradicted", heddle_promise, *heddle_earlier ? heddle_earlier : heddle_later, "");
    if (*heddle_earlier)
        heddle_watch_report("contradicted", heddle_promise, heddle_later, "");
    heddle_promise->heddle_is_broken = 1;
    heddle_watch.heddle_version++;
    heddle_watch_find_scratch();
}

enum { HEDDLE_WATCH_LINE = 1024 };

/* The access that a cell stands for, as a line of a message. */
HEDDLE_CALLED void heddle_watch_tell(char *heddle_line, const heddle_watch_loop *heddle_loop,
                                     unsigned long heddle_cell, const char *heddle_verb,
                                     const char *heddle_rest)
{
    int heddle_errno = *heddle_errno_location();

    __builtin_snprintf(heddle_line, HEDDLE_WATCH_LINE, "%s %s in iteration %lu of the loop's run %ld%s",
                       heddle_watch_label_of(heddle_cell)->heddle_place, heddle_verb,
                       ((heddle_cell - heddle_loop->heddle_first) >> HEDDLE_WATCH_SITE_BITS) + 1,
                       heddle_loop->heddle_runs, heddle_rest);
    *heddle_errno_location() = heddle_errno;
}

/* 0 if no file has the site; 1 if it never ran in the loop; else 2. */
HEDDLE_CALLED int heddle_watch_coverage(const heddle_watch_loop *heddle_loop, unsigned long heddle_key)
{
    heddle_watch_entry *heddle_entry = heddle_watch.heddle_files;
    unsigned long heddle_index;
    int heddle_found = 0;

    for (; heddle_entry; heddle_entry = heddle_entry->heddle_next)
        for (heddle_index = 0; heddle_index < heddle_entry->heddle_file->heddle_site_count; heddle_index++)
            if (heddle_entry->heddle_file->heddle_labels[heddle_index].heddle_key == heddle_key) {
                if (heddle_entry->heddle_file->heddle_sites[heddle_index].heddle_reached &
                    heddle_loop->heddle_bit)
                    return 2;
                heddle_found = 1;
            }
    return heddle_found;
}

HEDDLE_CALLED void heddle_watch_sum_up(heddle_watch_loop *heddle_loop)
{
    heddle_watch_promise *heddle_promise;
    heddle_watch_member *heddle_member;
    heddle_watch_rule *heddle_rule;
    char heddle_counts[HEDDLE_WATCH_LINE];

    heddle_watch_each (heddle_member, heddle_loop, heddle_members) {
        int heddle_coverage = heddle_watch_coverage(heddle_loop, heddle_member->heddle_key);

        if (!heddle_coverage && heddle_loop->heddle_promises->heddle_sentence)
            heddle_watch_confess(heddle_loop, "blind", heddle_member->heddle_place, " is not observed");
        heddle_promise = 0; /* The rules of a promise lie together. */
        heddle_watch_each (heddle_rule, heddle_loop, heddle_rules)
            if (heddle_coverage < 2 && heddle_rule->heddle_promise != heddle_promise &&
                (heddle_rule->heddle_earlier == heddle_member->heddle_track ||
                 heddle_rule->heddle_later == heddle_member->heddle_track) &&
                !(heddle_promise = heddle_rule->heddle_promise)->heddle_is_broken)
                heddle_watch_report(heddle_coverage ? "unreached" : "blind", heddle_promise,
                                    heddle_member->heddle_place, heddle_coverage ? "" : " is not observed");
    }
    heddle_watch_each (heddle_promise, heddle_loop, heddle_promises) {
        __builtin_snprintf(heddle_counts, sizeof heddle_counts, "%ld %ld %ld", heddle_loop->heddle_runs,
                           heddle_loop->heddle_iterations, heddle_promise->heddle_conflicts);
        heddle_watch_report("watched", heddle_promise, heddle_counts, "");
    }
}

static __attribute__((__destructor__(101))) void heddle_watch_end(void)
{
    heddle_watch_loop *heddle_loop = heddle_watch.heddle_loops;

    if (heddle_watch.heddle_has_ended++)
        return;
    for (; heddle_loop; heddle_loop = heddle_loop->heddle_next)
        if (heddle_loop->heddle_runs)
            heddle_watch_sum_up(heddle_loop);
}

HEDDLE_CALLED void heddle_watch_add_loop(heddle_watch_loop *heddle_loop)
{
    heddle_watch_track *heddle_track;

    if (heddle_loop->heddle_tracks_end - heddle_loop->heddle_tracks >
        HEDDLE_SHADOW_TRACKS - heddle_watch.heddle_track_count) {
        heddle_loop->heddle_is_blind = heddle_loop->heddle_depth = 1;
        heddle_watch_confess(heddle_loop, "blind", "there are too many objects to watch", "");
        return;
    }
    heddle_watch_each (heddle_track, heddle_loop, heddle_tracks) {
        heddle_track->heddle_loop = heddle_loop;
        heddle_track->heddle_number = heddle_watch.heddle_track_count;
        heddle_watch.heddle_tracks[heddle_watch.heddle_track_count++] = heddle_track;
        heddle_watch.heddle_has_scratch |= heddle_track->heddle_scratch != 0;
    }
    heddle_loop->heddle_bit = 1UL << heddle_watch.heddle_loop_count++ % 64;
    heddle_loop->heddle_next = heddle_watch.heddle_loops;
    heddle_watch.heddle_loops = heddle_loop;
}

/* Before the program's own constructors. */
static __attribute__((__constructor__(101))) void heddle_watch_begin(void)
{
    static heddle_watch_entry heddle_own;
    heddle_watch_entry *heddle_entry = heddle_watch.heddle_files;
    unsigned long heddle_index;

    heddle_watch_is_first_thread |= !heddle_entry;
    heddle_own.heddle_file = &heddle_watch_here;
    heddle_own.heddle_first_site = heddle_watch.heddle_site_count;
    heddle_own.heddle_next = heddle_entry;
    heddle_watch.heddle_files = &heddle_own;
    heddle_watch.heddle_version++;
    for (heddle_index = 0; heddle_index < heddle_watch_here.heddle_site_count; heddle_index++)
        heddle_watch_here.heddle_sites[heddle_index].heddle_number = heddle_watch.heddle_site_count++;
    for (heddle_index = 0; heddle_index < heddle_watch_here.heddle_loop_count; heddle_index++)
        heddle_watch_add_loop(&heddle_watch_here.heddle_loops[heddle_index]);
    /* A library that is loaded late may have a use for sites that have run already. */
    for (; heddle_entry && heddle_watch_here.heddle_loop_count; heddle_entry = heddle_entry->heddle_next)
        for (heddle_index = 0; heddle_index < heddle_entry->heddle_file->heddle_site_count; heddle_index++)
            heddle_entry->heddle_file->heddle_sites[heddle_index].heddle_idle = 0;
}
