/* Teams of threads. A parallel region has this frame:
 *
 *     heddle_open(&team, work);             on the calling thread, which will lead the team
 *     #pragma omp parallel
 *     {   heddle_enter(&share, &team);  ...  heddle_leave(&share);   }
 *     heddle_close(&team);
 *
 * `work` is the cycles that one thread would need. Only one team in the process has workers at a time.
 * To the program, errno, the floating-point environment, signals and fork() behave as without threads. */
#pragma once

#include "account.h"

#define HEDDLE_FORCED 1e300          /* as work: use all threads, whatever they cost */
#define HEDDLE_BARRIER_CYCLES 5000.0 /* the work between two barriers below which threads lose */

enum {
    HEDDLE_FORCED_IN_FULL = 5000, /* forced regions that all get threads; after those, one in */
    HEDDLE_FORCED_SAMPLE = 1009,
    HEDDLE_LEAST_WORK = 30000,
    HEDDLE_WORK_PER_THREAD = 2000,
    HEDDLE_CHUNKS = 256, /* the most in one loop, and so the most threads */
    HEDDLE_SIZE_BITS = 9,
    HEDDLE_RING = 2 * HEDDLE_CHUNKS,
    HEDDLE_REVIEW_TIME = 4000000,
    HEDDLE_DISMISSING_STRIKES = 3,
    HEDDLE_UNWRITTEN = -0x7EDD1E00 /* stands in errno during a shared loop, to show a write */
};

typedef struct heddle_team heddle_team;

/* What one thread knows. */
typedef struct {
    heddle_team *heddle_joined;
    int heddle_thread, heddle_size;
    int heddle_agreed_size; /* as of the last barrier */
    long heddle_barriers, heddle_loops;
    heddle_stopwatch heddle_watch;
    unsigned long heddle_own_floats;
    volatile int *heddle_errno;
    int heddle_errno_before; /* the shared loop */
    int heddle_owes_errno;   /* no barrier has followed that loop yet */

    /* The shared loop, and the chunk in hand. */
    int heddle_kind, heddle_victim, heddle_goes_backward;
    long heddle_origin, heddle_chunks, heddle_chunk, heddle_first, heddle_end;
    unsigned long heddle_chunk_length, heddle_longer_chunks;
    long heddle_first_row, heddle_end_row; /* in the numbering of all wavefronts' rows */
    heddle_gauge *heddle_above, *heddle_here, heddle_unwatched;
} heddle_member;

struct heddle_team {
    long heddle_chunks; /* of the last shared loop */
    int heddle_has_workers, heddle_is_forced, heddle_is_crowded, heddle_is_masked;
    int heddle_usual_size; /* to give back to OpenMP; 0 if it was not changed */
    int heddle_saved_errno;
    unsigned long heddle_floats;
    long heddle_loops, heddle_rows_before;
    unsigned long
        heddle_errno_writes[2]; /* for even and odd loops: the last writer's chunk + 1, and the value */
    long heddle_reviewed;       /* when its gains were last booked */
    heddle_member heddle_alone;
    heddle_signals heddle_mask;
};

typedef struct {
    long heddle_first, heddle_end,
        heddle_chunk; /* the iterations in hand, and their place among the chunks */
    int heddle_thread;
    heddle_member *heddle_self;
    long heddle_cleared; /* earlier rows have finished the columns up to this one */
} heddle_share;

typedef struct {
    int heddle_is_ready, heddle_processors, heddle_reverses;
    int heddle_is_taken; /* by a team with workers, whose leader alone writes the next four */
    heddle_account heddle_books;
    const volatile int *heddle_pool_leader;
    int heddle_pool_size;
    long heddle_loops;
    unsigned long heddle_forced_regions;

    int heddle_planned_size HEDDLE_OWN_LINE; /* for the time after the next barrier */
    int heddle_rowing_size;                  /* how many threads may take rows of a wavefront */
    int heddle_leaders_cpu;
    heddle_gauge heddle_recalls; /* rises when the others should look again */

    int heddle_arrivals HEDDLE_OWN_LINE;
    heddle_gauge heddle_passage; /* the barriers passed, and the agreed size */

    heddle_gauge heddle_departures HEDDLE_OWN_LINE;
    long heddle_useful;
    unsigned long heddle_raised_flags;

    long heddle_next_row HEDDLE_OWN_LINE;
    struct {
        heddle_gauge heddle_progress HEDDLE_OWN_LINE;
    } heddle_ring[HEDDLE_RING];
    struct {
        heddle_member heddle_sitter HEDDLE_OWN_LINE;
        long heddle_claims HEDDLE_OWN_LINE;
    } heddle_seats[HEDDLE_CHUNKS];
} heddle_process;

/* One for all the files of a program. Its number changes with its layout. */
extern heddle_process heddle_state __asm__("heddle_state_1");
__attribute__((__weak__, __visibility__("default"))) heddle_process heddle_state;

/* A child has none of the workers, and libgomp would wait for them forever. */
HEDDLE_CALLED void heddle_before_fork(void)
{
    int heddle_errno = *heddle_errno_location();

    if (HEDDLE_LOAD(heddle_state.heddle_pool_leader) == heddle_errno_location())
        HEDDLE_STORE(heddle_state.heddle_pool_leader, (int *)0);
    heddle_omp_pause(HEDDLE_PAUSE_SOFT);
    *heddle_errno_location() = heddle_errno;
}

/* Each file has its own fork guard, because a shared library's goes when the library does. If another
 * thread leads a team during the fork, the state stays taken in the child, which then uses no workers. */
HEDDLE_INLINE void heddle_guard_forks(void)
{
    static int heddle_is_guarded;

    if (!heddle_is_guarded)
        heddle_is_guarded = heddle_atfork(heddle_before_fork, 0, 0) == 0;
}

/* Also starts OpenMP, which leaves traces. */
HEDDLE_CALLED void heddle_look_around(void)
{
    int heddle_errno = *heddle_errno_location();
    unsigned long heddle_floats = heddle_get_floats();
    const char *heddle_setting = heddle_getenv("HEDDLE_REVERSE");

    HEDDLE_STORE(heddle_state.heddle_reverses, heddle_setting && heddle_setting[0] == '1');
    HEDDLE_STORE(heddle_state.heddle_processors, heddle_omp_processors());
    HEDDLE_STORE(heddle_state.heddle_books.heddle_paused_until, 1); /* a pause that is just over */
    __atomic_store_n(&heddle_state.heddle_is_ready, 1, __ATOMIC_RELEASE);
    heddle_restore_floats(heddle_floats);
    *heddle_errno_location() = heddle_errno;
}

/* At least the size of any team that this thread opens. Ask before heddle_open(). */
HEDDLE_INLINE int heddle_threads(void)
{
    int heddle_size;

    if (HEDDLE_KNOWS_MACHINE == 0 || !heddle_available())
        return 1;
    if (!__atomic_load_n(&heddle_state.heddle_is_ready, __ATOMIC_ACQUIRE))
        heddle_look_around();
    heddle_size = heddle_omp_max_threads();
#ifdef HEDDLE_MOST_THREADS
    if (heddle_size > HEDDLE_MOST_THREADS && !heddle_getenv("OMP_NUM_THREADS"))
        heddle_size = HEDDLE_MOST_THREADS;
#endif
    return heddle_size < HEDDLE_CHUNKS ? heddle_size : HEDDLE_CHUNKS;
}

/* Sizes in between are for pauses only: libgomp ends the workers that a smaller team leaves out. */
HEDDLE_CALLED int heddle_choose_size(double heddle_work)
{
    int heddle_size = heddle_threads();

    if (heddle_size == 1 || !(heddle_work >= (double)HEDDLE_LEAST_WORK) ||
        HEDDLE_LOAD(heddle_state.heddle_reverses) || HEDDLE_LOAD(heddle_state.heddle_is_taken) ||
        heddle_omp_level() > 0)
        return 1;
    if (heddle_work >= HEDDLE_FORCED)
        return heddle_size;
    if (heddle_size > HEDDLE_LOAD(heddle_state.heddle_processors))
        heddle_size = HEDDLE_LOAD(heddle_state.heddle_processors);
    if (heddle_work < HEDDLE_WORK_PER_THREAD * heddle_size)
        return 1;
    return heddle_afford(&heddle_state.heddle_books, heddle_size, heddle_work);
}

/* A million tiny forced regions would take minutes on more threads than processors. */
HEDDLE_WRAPPER int heddle_takes_forced_turn(void)
{
    unsigned long heddle_count = __atomic_add_fetch(&heddle_state.heddle_forced_regions, 1, __ATOMIC_RELAXED);

    return heddle_count <= HEDDLE_FORCED_IN_FULL || heddle_count % HEDDLE_FORCED_SAMPLE == 0;
}

HEDDLE_WRAPPER int heddle_pays(double heddle_work)
{
    return heddle_work >= (double)HEDDLE_LEAST_WORK && heddle_available() &&
           (heddle_choose_size(heddle_work) > 1 || HEDDLE_LOAD(heddle_state.heddle_reverses));
}

/* Linux often wakes a worker on the leader's processor, above all in a virtual machine. There the two would
 * take turns at spinning through whole time slices. */
HEDDLE_INLINE void heddle_spread(int heddle_thread, int heddle_size)
{
    int heddle_cpu = heddle_getcpu();
    int heddle_is_leaders = heddle_cpu == HEDDLE_LOAD(heddle_state.heddle_leaders_cpu);

    if (!heddle_thread && !heddle_is_leaders)
        HEDDLE_STORE(heddle_state.heddle_leaders_cpu, heddle_cpu);
    if (heddle_thread && heddle_is_leaders && heddle_size <= HEDDLE_LOAD(heddle_state.heddle_processors))
        heddle_move_off(heddle_cpu);
}

HEDDLE_INLINE void heddle_hire(heddle_team *heddle_crew, int heddle_size)
{
    int heddle_row;

    heddle_guard_forks();
    if (!heddle_state.heddle_pool_size) {
        heddle_state.heddle_books.heddle_credit = HEDDLE_FIRST_CREDIT;
        for (heddle_row = 0; heddle_row < HEDDLE_RING; heddle_row++)
            heddle_state.heddle_ring[heddle_row].heddle_progress.heddle_level =
                heddle_row == HEDDLE_RING - 1 ? HEDDLE_LONG_MAX : HEDDLE_LONG_MIN;
    }
    /* New workers inherit the mask, so no signal reaches them even before they enter. */
    heddle_crew->heddle_is_masked = HEDDLE_LOAD(heddle_state.heddle_pool_leader) != heddle_errno_location() ||
                                    heddle_state.heddle_pool_size < heddle_size;
    if (heddle_crew->heddle_is_masked)
        heddle_block_signals(&heddle_crew->heddle_mask);
    HEDDLE_STORE(heddle_state.heddle_pool_leader, heddle_errno_location());
    heddle_state.heddle_pool_size = heddle_size;
    if (heddle_state.heddle_planned_size != heddle_size || heddle_state.heddle_rowing_size != heddle_size)
        heddle_state.heddle_planned_size = heddle_state.heddle_rowing_size = heddle_size;
    heddle_spread(0, heddle_size);
    heddle_state.heddle_passage.heddle_level = heddle_state.heddle_departures.heddle_level = 0;
    heddle_state.heddle_raised_flags = 0;
    heddle_crew->heddle_is_crowded = heddle_state.heddle_books.heddle_strikes > 1;
    heddle_crew->heddle_loops = heddle_state.heddle_loops;
    heddle_crew->heddle_rows_before = heddle_state.heddle_next_row;
    heddle_crew->heddle_reviewed = heddle_read_clock(HEDDLE_WALL_CLOCK);
}

HEDDLE_CALLED void heddle_open(heddle_team *heddle_crew, double heddle_work)
{
    int heddle_size = heddle_choose_size(heddle_work), heddle_vacant = 0;

    heddle_crew->heddle_saved_errno = *heddle_errno_location();
    heddle_crew->heddle_floats = heddle_get_floats();
    heddle_crew->heddle_chunks = heddle_crew->heddle_loops = heddle_crew->heddle_rows_before = 0;
    heddle_crew->heddle_errno_writes[0] = heddle_crew->heddle_errno_writes[1] = 0;
    heddle_crew->heddle_is_forced = heddle_work >= HEDDLE_FORCED;
    heddle_crew->heddle_has_workers =
        heddle_size > 1 && HEDDLE_SWAP_IF(heddle_state.heddle_is_taken, heddle_vacant, 1);
    if (heddle_crew->heddle_has_workers)
        heddle_hire(heddle_crew, heddle_size);
    else
        heddle_size = 1;
    heddle_crew->heddle_usual_size = heddle_available() ? heddle_omp_max_threads() : 1;
    if (heddle_crew->heddle_usual_size == heddle_size)
        heddle_crew->heddle_usual_size = 0;
    else
        heddle_omp_set_threads(heddle_size);
}

HEDDLE_INLINE void heddle_become_worker(heddle_member *heddle_self)
{
    static __thread int heddle_is_deaf; /* the program's own regions may have made this thread */

    if (!heddle_is_deaf)
        heddle_block_signals(0);
    heddle_is_deaf = 1;
    heddle_self->heddle_own_floats = heddle_get_floats();
    if (heddle_self->heddle_own_floats != heddle_self->heddle_joined->heddle_floats)
        heddle_set_floats(heddle_self->heddle_joined->heddle_floats);
}

HEDDLE_CALLED heddle_member *heddle_join(heddle_team *heddle_crew)
{
    heddle_member *heddle_self = &heddle_crew->heddle_alone;
    int heddle_thread = 0, heddle_size = 1;

    if (heddle_crew->heddle_has_workers) {
        heddle_thread = heddle_omp_thread();
        heddle_size = heddle_omp_team_size();
        heddle_self = &heddle_state.heddle_seats[heddle_thread].heddle_sitter;
        heddle_self->heddle_watch.heddle_is_crowded = heddle_crew->heddle_is_crowded;
        heddle_spread(heddle_thread, heddle_size);
        heddle_lap(&heddle_self->heddle_watch, 0);
    }
    heddle_self->heddle_joined = heddle_crew;
    heddle_self->heddle_thread = heddle_thread;
    heddle_self->heddle_size = heddle_self->heddle_agreed_size = heddle_size;
    heddle_self->heddle_barriers = heddle_self->heddle_owes_errno = 0;
    heddle_self->heddle_loops = heddle_crew->heddle_loops;
    heddle_self->heddle_end_row = heddle_crew->heddle_rows_before;
    heddle_self->heddle_errno = heddle_errno_location();
    if (heddle_thread) {
        heddle_become_worker(heddle_self);
        return heddle_self;
    }
    if (heddle_crew->heddle_has_workers && heddle_crew->heddle_is_masked) {
        heddle_sigprocmask(HEDDLE_SIG_SETMASK, &heddle_crew->heddle_mask, 0);
        heddle_crew->heddle_reviewed =
            heddle_read_clock(HEDDLE_WALL_CLOCK); /* starting threads is no loss that recurs */
    }
    heddle_restore_floats(heddle_crew->heddle_floats);
    *heddle_self->heddle_errno = heddle_crew->heddle_saved_errno;
    return heddle_self;
}

HEDDLE_WRAPPER void heddle_enter(heddle_share *heddle_mine, heddle_team *heddle_crew)
{
    heddle_mine->heddle_self = heddle_join(heddle_crew);
    heddle_mine->heddle_thread = heddle_mine->heddle_self->heddle_thread;
    heddle_mine->heddle_first = heddle_mine->heddle_end = heddle_mine->heddle_chunk = 0;
    heddle_mine->heddle_cleared = 0;
}

HEDDLE_WRAPPER int heddle_leads(const heddle_share *heddle_mine)
{
    return heddle_mine->heddle_thread == 0;
}

/* Once all threads are through a shared loop, the leader's errno becomes what one thread would have left. */
HEDDLE_INLINE void heddle_collect_errno(heddle_member *heddle_self)
{
    unsigned long *heddle_write =
        &heddle_self->heddle_joined->heddle_errno_writes[heddle_self->heddle_loops & 1];

    if (heddle_self->heddle_thread || !heddle_self->heddle_owes_errno)
        return;
    heddle_self->heddle_owes_errno = 0;
    if (*heddle_self->heddle_errno == HEDDLE_UNWRITTEN)
        *heddle_self->heddle_errno =
            *heddle_write ? (int)(unsigned)*heddle_write : heddle_self->heddle_errno_before;
    if (*heddle_write)
        *heddle_write = 0;
}

HEDDLE_CALLED void heddle_meet(heddle_member *heddle_self)
{
    if (heddle_self->heddle_size > 1) {
        long heddle_passage = ++heddle_self->heddle_barriers << HEDDLE_SIZE_BITS;

        if (__atomic_add_fetch(&heddle_state.heddle_arrivals, 1, __ATOMIC_ACQ_REL) ==
            heddle_self->heddle_size) {
            heddle_passage |= heddle_state.heddle_planned_size;
            HEDDLE_STORE(heddle_state.heddle_arrivals, 0);
            heddle_raise(&heddle_state.heddle_passage, heddle_passage);
        } else {
            heddle_passage =
                heddle_wait(&heddle_self->heddle_watch, &heddle_state.heddle_passage, heddle_passage);
        }
        heddle_self->heddle_agreed_size = (int)(heddle_passage & ((1 << HEDDLE_SIZE_BITS) - 1));
    }
    heddle_collect_errno(heddle_self);
}

HEDDLE_WRAPPER void heddle_barrier(heddle_share *heddle_mine)
{
    heddle_meet(heddle_mine->heddle_self);
}

HEDDLE_INLINE void heddle_report(heddle_member *heddle_self)
{
    __atomic_fetch_add(&heddle_state.heddle_useful, heddle_self->heddle_watch.heddle_useful,
                       __ATOMIC_RELAXED);
    heddle_self->heddle_watch.heddle_useful = 0;
}

/* For the leader; the size is that of the team since the last booking. */
HEDDLE_INLINE void heddle_book(heddle_team *heddle_crew, int heddle_size, long heddle_now)
{
    long heddle_useful = __atomic_exchange_n(&heddle_state.heddle_useful, 0, __ATOMIC_RELAXED);

    if (heddle_size > 1 && !heddle_crew->heddle_is_forced)
        heddle_settle(&heddle_state.heddle_books, heddle_useful - (heddle_now - heddle_crew->heddle_reviewed),
                      heddle_size, heddle_now);
    heddle_crew->heddle_reviewed = heddle_now;
}

/* Keeps the books within a long region. Returns whether this is the leader and has just made an entry. */
HEDDLE_INLINE int heddle_review(heddle_member *heddle_self, int heddle_size)
{
    long heddle_now = heddle_lap(&heddle_self->heddle_watch, 1);

    if (heddle_self->heddle_watch.heddle_useful > HEDDLE_SAMPLE_TIME / 4) {
        heddle_report(heddle_self);
        heddle_spread(heddle_self->heddle_thread, heddle_size);
    }
    if (heddle_self->heddle_thread || heddle_self->heddle_joined->heddle_is_forced ||
        heddle_now - heddle_self->heddle_joined->heddle_reviewed < HEDDLE_REVIEW_TIME)
        return 0;
    heddle_book(heddle_self->heddle_joined, heddle_size, heddle_now);
    return 1;
}

HEDDLE_CALLED int heddle_shed(heddle_member *heddle_self)
{
    if (heddle_self->heddle_agreed_size < heddle_self->heddle_size)
        heddle_self->heddle_size = heddle_self->heddle_agreed_size;
    else if (heddle_self->heddle_size > 1 && heddle_review(heddle_self, heddle_self->heddle_size) &&
             heddle_state.heddle_books.heddle_strikes >= HEDDLE_DISMISSING_STRIKES &&
             heddle_state.heddle_books.heddle_credit <= HEDDLE_LEAST_DEBT)
        heddle_state.heddle_planned_size = heddle_self->heddle_size / 2;
    return heddle_self->heddle_thread >= heddle_self->heddle_size;
}

/* Lets a long region that keeps losing time go on with fewer threads. All threads ask at the same points,
 * such as the top of a time loop, with no shared loop since the last barrier. One that is dismissed goes
 * straight to heddle_leave(). The leader never is. */
HEDDLE_WRAPPER int heddle_dismissed(heddle_share *heddle_mine)
{
    return heddle_shed(heddle_mine->heddle_self);
}

/* The leader waits here rather than in OpenMP's barrier, which may spin for milliseconds. */
HEDDLE_CALLED void heddle_depart(heddle_member *heddle_self)
{
    heddle_team *heddle_crew = heddle_self->heddle_joined;

    if (heddle_crew->heddle_has_workers) {
        heddle_lap(&heddle_self->heddle_watch, 1);
        if (!heddle_self->heddle_thread)
            heddle_wait(&heddle_self->heddle_watch, &heddle_state.heddle_departures,
                        heddle_omp_team_size() - 1);
        heddle_report(heddle_self);
    }
    if (heddle_self->heddle_thread) {
        unsigned long heddle_floats = heddle_get_floats();

        if (heddle_floats != heddle_crew->heddle_floats)
            __atomic_fetch_or(&heddle_state.heddle_raised_flags, heddle_floats & HEDDLE_FLOAT_FLAGS,
                              __ATOMIC_RELAXED);
        if ((heddle_floats ^ heddle_self->heddle_own_floats) & ~HEDDLE_FLOAT_FLAGS)
            heddle_set_floats(heddle_self->heddle_own_floats);
        __atomic_fetch_add(&heddle_state.heddle_departures.heddle_level, 1, __ATOMIC_SEQ_CST);
        heddle_wake(&heddle_state.heddle_departures);
    } else {
        heddle_collect_errno(heddle_self);
        heddle_crew->heddle_floats = heddle_get_floats(); /* libomp may clear the flags as the region ends */
        heddle_crew->heddle_saved_errno = *heddle_self->heddle_errno;
    }
}

HEDDLE_WRAPPER void heddle_leave(heddle_share *heddle_mine)
{
    heddle_depart(heddle_mine->heddle_self);
}

HEDDLE_CALLED void heddle_close(heddle_team *heddle_crew)
{
    if (heddle_crew->heddle_usual_size)
        heddle_omp_set_threads(heddle_crew->heddle_usual_size);
    if (heddle_crew->heddle_has_workers) {
        const heddle_member *heddle_leader = &heddle_state.heddle_seats[0].heddle_sitter;

        heddle_crew->heddle_floats |= heddle_state.heddle_raised_flags;
        heddle_state.heddle_loops = heddle_leader->heddle_loops;
        heddle_book(heddle_crew, heddle_leader->heddle_size, heddle_read_clock(HEDDLE_WALL_CLOCK));
        __atomic_store_n(&heddle_state.heddle_is_taken, 0, __ATOMIC_RELEASE);
    }
    heddle_restore_floats(heddle_crew->heddle_floats);
    *heddle_errno_location() = heddle_crew->heddle_saved_errno;
}
