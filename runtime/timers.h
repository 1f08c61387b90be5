/* The timers of trial programs. Only the program's first thread counts, and only outside teams. At exit each
 * timer that ran appends `timer NUMBER NANOSECONDS ENTRIES CALLER...` to the file that HEDDLE_REPORT names.
 */
#pragma once

#include "system.h"

extern int heddle_dprintf(int, const char *, ...) __asm__("dprintf");
extern int heddle_getpid(void) __asm__("getpid");

enum {
    HEDDLE_MOST_CALLERS = 4,
    HEDDLE_ALL_TIMED = 64,
    HEDDLE_BRIEF_ENTRY = 3000,
    HEDDLE_UNTIMED_ENTRIES = 61
};

typedef struct heddle_timer {
    int heddle_number, heddle_is_running, heddle_skips;
    long heddle_entries, heddle_timed, heddle_total, heddle_started;
    int heddle_callers[HEDDLE_MOST_CALLERS];
    struct heddle_timer *heddle_outer, *heddle_later;
} heddle_timer;

/* Shared by all files of the program. */
__attribute__((__weak__)) __thread heddle_timer *heddle_running_timer;
static __thread int heddle_is_first_thread;
static heddle_timer *heddle_timers;
static int heddle_timed_process;

/* A loop that proves brief has only some of its entries timed, since the clock would cost more than it. */
HEDDLE_CALLED heddle_timer *heddle_start_timer(heddle_timer *heddle_self)
{
    heddle_timer *heddle_outer = heddle_running_timer;
    int heddle_slot;

    if (heddle_self->heddle_is_running || (heddle_available() && heddle_omp_level()))
        return 0;
    if (!heddle_self->heddle_timed++) {
        heddle_self->heddle_later = heddle_timers;
        heddle_timers = heddle_self;
    }
    heddle_self->heddle_skips =
        heddle_self->heddle_timed > HEDDLE_ALL_TIMED &&
                heddle_self->heddle_total < HEDDLE_BRIEF_ENTRY * heddle_self->heddle_timed
            ? HEDDLE_UNTIMED_ENTRIES
            : 0;
    heddle_self->heddle_entries++;
    for (heddle_slot = 0; heddle_outer && heddle_slot < HEDDLE_MOST_CALLERS; heddle_slot++)
        if (!heddle_self->heddle_callers[heddle_slot] ||
            heddle_self->heddle_callers[heddle_slot] == heddle_outer->heddle_number) {
            heddle_self->heddle_callers[heddle_slot] = heddle_outer->heddle_number;
            break;
        }
    heddle_self->heddle_outer = heddle_outer;
    heddle_self->heddle_is_running = 1;
    heddle_self->heddle_started = heddle_read_clock(HEDDLE_WALL_CLOCK);
    return heddle_running_timer = heddle_self;
}

HEDDLE_CALLED void heddle_stop_timer(heddle_timer *heddle_self)
{
    long heddle_now = heddle_read_clock(HEDDLE_WALL_CLOCK);
    long heddle_reading = heddle_read_clock(HEDDLE_WALL_CLOCK) - heddle_now; /* the clock's own part */

    if (heddle_now - heddle_self->heddle_started > heddle_reading)
        heddle_self->heddle_total += heddle_now - heddle_self->heddle_started - heddle_reading;
    heddle_self->heddle_is_running = 0;
    heddle_running_timer = heddle_self->heddle_outer;
}

HEDDLE_WRAPPER heddle_timer *heddle_enter_timed(heddle_timer *heddle_self)
{
    if (!heddle_is_first_thread)
        return 0;
    if (!heddle_self->heddle_skips || heddle_self->heddle_is_running)
        return heddle_start_timer(heddle_self);
    heddle_self->heddle_skips--;
    heddle_self->heddle_entries++;
    return 0;
}

HEDDLE_WRAPPER void heddle_leave_timed(heddle_timer **heddle_self)
{
    if (*heddle_self)
        heddle_stop_timer(*heddle_self);
}

#define heddle_time_block(heddle_its_number)                                                                 \
    static heddle_timer heddle_own_timer = {heddle_its_number};                                              \
    heddle_timer *heddle_timing __attribute__((__cleanup__(heddle_leave_timed))) =                           \
        heddle_enter_timed(&heddle_own_timer)

static __attribute__((__constructor__)) void heddle_prepare_timers(void)
{
    heddle_is_first_thread = 1;
    heddle_timed_process = heddle_getpid();
}

static __attribute__((__destructor__)) void heddle_report_timers(void)
{
    const char *heddle_path = heddle_getenv("HEDDLE_REPORT");
    long heddle_file = heddle_path && heddle_timers && heddle_timed_process == heddle_getpid()
                           ? heddle_syscall(HEDDLE_SYS_OPENAT, -100L, heddle_path, 02101L /* append */, 0600L)
                           : -1;
    heddle_timer *heddle_self;

    if (heddle_file < 0)
        return;
    for (heddle_self = heddle_timers; heddle_self; heddle_self = heddle_self->heddle_later) {
        if (heddle_self->heddle_is_running)
            heddle_stop_timer(heddle_self);
        heddle_dprintf((int)heddle_file, "timer %d %ld %ld %d %d %d %d\n", heddle_self->heddle_number,
                       (long)((double)heddle_self->heddle_total * (double)heddle_self->heddle_entries /
                              (double)heddle_self->heddle_timed),
                       heddle_self->heddle_entries, heddle_self->heddle_callers[0],
                       heddle_self->heddle_callers[1], heddle_self->heddle_callers[2],
                       heddle_self->heddle_callers[3]);
    }
    heddle_syscall(HEDDLE_SYS_CLOSE, heddle_file);
}
