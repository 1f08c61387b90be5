/* What threads need from OpenMP, Linux and the processor. */
#pragma once

#include "base.h"

#if defined(_OPENMP) || defined(HEDDLE_WEAK_OPENMP)
#ifndef HEDDLE_WEAK_OPENMP
#define HEDDLE_FROM_OPENMP(heddle_name) __asm__(heddle_name)
#else
#define HEDDLE_FROM_OPENMP(heddle_name) __asm__(heddle_name) __attribute__((__weak__))
#endif
extern int heddle_omp_max_threads(void) HEDDLE_FROM_OPENMP("omp_get_max_threads");
extern int heddle_omp_processors(void) HEDDLE_FROM_OPENMP("omp_get_num_procs");
extern int heddle_omp_level(void) HEDDLE_FROM_OPENMP("omp_get_level");
extern int heddle_omp_team_size(void) HEDDLE_FROM_OPENMP("omp_get_num_threads");
extern int heddle_omp_thread(void) HEDDLE_FROM_OPENMP("omp_get_thread_num");
extern void heddle_omp_set_threads(int) HEDDLE_FROM_OPENMP("omp_set_num_threads");
extern int heddle_omp_pause(int) HEDDLE_FROM_OPENMP("omp_pause_resource_all");
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define heddle_omp_max_threads() 1
#define heddle_omp_processors() 1
#define heddle_omp_level() 0
#define heddle_omp_team_size() 1
#define heddle_omp_thread() 0
#define heddle_omp_set_threads(heddle_count) ((void)(heddle_count))
#define heddle_omp_pause(heddle_kind) ((void)0)
#endif

#if defined(_OPENMP) && !defined(HEDDLE_WEAK_OPENMP)
#define heddle_available() 1
#elif defined(HEDDLE_WEAK_OPENMP)
/* This also weakens the compiler's own reference, so the object links without OpenMP. */
#ifdef __clang__
extern void heddle_omp_fork(void *, int, void *, ...) HEDDLE_FROM_OPENMP("__kmpc_fork_call");
/* clang goes by the first reference that it meets. */
static void (*const heddle_first_reference)(void *, int, void *, ...)
    __attribute__((__used__)) = heddle_omp_fork;
#else
extern void heddle_omp_fork(void (*)(void *), void *, unsigned, unsigned) HEDDLE_FROM_OPENMP("GOMP_parallel");
#endif
#define heddle_available()                                                                                   \
    (heddle_omp_fork && heddle_omp_max_threads && heddle_omp_processors && heddle_omp_level &&               \
     heddle_omp_team_size && heddle_omp_thread && heddle_omp_set_threads && heddle_omp_pause)
#else
#define heddle_available() 0
#endif

typedef struct {
    long heddle_seconds, heddle_nanoseconds;
} heddle_time;

typedef struct {
    unsigned long heddle_bits[16];
} heddle_signals, heddle_cpu_set;

extern int heddle_clock_gettime(int, heddle_time *) __asm__("clock_gettime");
extern int heddle_sched_yield(void) __asm__("sched_yield");
extern int heddle_online_processors(void) __asm__("get_nprocs");
extern int heddle_getcpu(void) __asm__("sched_getcpu");
extern int heddle_getaffinity(int, unsigned long, heddle_cpu_set *) __asm__("sched_getaffinity");
extern int heddle_setaffinity(int, unsigned long, const heddle_cpu_set *) __asm__("sched_setaffinity");
extern long heddle_syscall(long, ...) __asm__("syscall");
extern char *heddle_getenv(const char *) __asm__("getenv");
extern int heddle_sigprocmask(int, const heddle_signals *, heddle_signals *) __asm__("sigprocmask");
extern int heddle_atfork(void (*)(void), void (*)(void), void (*)(void)) __asm__("pthread_atfork");

enum { HEDDLE_WALL_CLOCK = 1, HEDDLE_THREAD_CLOCK = 3, HEDDLE_SIG_BLOCK = 0, HEDDLE_SIG_SETMASK = 2 };
enum { HEDDLE_FUTEX_WAIT = 128, HEDDLE_FUTEX_WAKE = 129, HEDDLE_PAUSE_SOFT = 1, HEDDLE_O_CLOEXEC = 0x80000 };

#define HEDDLE_LOAD(heddle_place) __atomic_load_n(&(heddle_place), __ATOMIC_RELAXED)
#define HEDDLE_STORE(heddle_place, heddle_new) __atomic_store_n(&(heddle_place), heddle_new, __ATOMIC_RELAXED)
#define HEDDLE_SWAP_IF(heddle_place, heddle_old, heddle_new)                                                 \
    __atomic_compare_exchange_n(&(heddle_place), &(heddle_old), heddle_new, 0, __ATOMIC_ACQ_REL,             \
                                __ATOMIC_ACQUIRE)
#define HEDDLE_OWN_LINE __attribute__((__aligned__(128)))

/* In nanoseconds. */
HEDDLE_INLINE long heddle_read_clock(int heddle_clock)
{
    heddle_time heddle_now = {0, 0};

    heddle_clock_gettime(heddle_clock, &heddle_now);
    return heddle_now.heddle_seconds * 1000000000L + heddle_now.heddle_nanoseconds;
}

/* All but those that a thread brings on itself: ILL, TRAP, ABRT, BUS, FPE, SEGV, PIPE, XFSZ and SYS. */
HEDDLE_INLINE void heddle_block_signals(heddle_signals *heddle_before)
{
    static const heddle_signals heddle_asynchronous = {{~0x410014F8UL}};

    heddle_sigprocmask(HEDDLE_SIG_BLOCK, &heddle_asynchronous, heddle_before);
}

/* Sends this thread to another processor, and leaves it as free to move as it was. */
HEDDLE_CALLED void heddle_move_off(int heddle_cpu)
{
    int heddle_errno = *heddle_errno_location();
    heddle_cpu_set heddle_allowed, heddle_others;

    if (heddle_cpu >= 0 && heddle_cpu < 8 * (int)sizeof heddle_allowed &&
        !heddle_getaffinity(0, sizeof heddle_allowed, &heddle_allowed)) {
        heddle_others = heddle_allowed;
        heddle_others.heddle_bits[heddle_cpu / 64] &= ~(1UL << heddle_cpu % 64);
        if (!heddle_setaffinity(0, sizeof heddle_others, &heddle_others))
            heddle_setaffinity(0, sizeof heddle_allowed, &heddle_allowed);
    }
    *heddle_errno_location() = heddle_errno;
}

/* The floating-point environment as one word: modes, and the flags in HEDDLE_FLOAT_FLAGS. */
#if defined(__linux__) && defined(__x86_64__)
#define HEDDLE_KNOWS_MACHINE 1
enum { HEDDLE_SYS_READ = 0, HEDDLE_SYS_CLOSE = 3, HEDDLE_SYS_FUTEX = 202, HEDDLE_SYS_OPENAT = 257 };
#define HEDDLE_FLOAT_FLAGS 0x3FUL
#define heddle_relax() __asm__ __volatile__("pause")

/* The flags of the x87 are kept with those of SSE; the program only ever sees their union. */
HEDDLE_INLINE unsigned long heddle_get_floats(void)
{
    unsigned heddle_sse = 0;
    unsigned short heddle_modes = 0, heddle_status = 0;

    __asm__ __volatile__("stmxcsr %0; fnstcw %1; fnstsw %2"
                         : "=m"(heddle_sse), "=m"(heddle_modes), "=m"(heddle_status));
    return (unsigned long)heddle_modes << 32 | heddle_sse | (heddle_status & HEDDLE_FLOAT_FLAGS);
}

HEDDLE_INLINE void heddle_set_floats(unsigned long heddle_floats)
{
    unsigned heddle_sse = (unsigned)heddle_floats;
    unsigned short heddle_modes = (unsigned short)(heddle_floats >> 32);

    __asm__ __volatile__("fnclex; ldmxcsr %0; fldcw %1" : : "m"(heddle_sse), "m"(heddle_modes) : "memory");
}
#elif defined(__linux__) && defined(__aarch64__)
#define HEDDLE_KNOWS_MACHINE 1
enum { HEDDLE_SYS_OPENAT = 56, HEDDLE_SYS_CLOSE = 57, HEDDLE_SYS_READ = 63, HEDDLE_SYS_FUTEX = 98 };
#define HEDDLE_FLOAT_FLAGS 0x800009FUL
#define heddle_relax() __asm__ __volatile__("isb")

HEDDLE_INLINE unsigned long heddle_get_floats(void)
{
    unsigned long heddle_modes, heddle_status;

    __asm__ __volatile__("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(heddle_modes), "=r"(heddle_status));
    return heddle_modes << 32 | (heddle_status & HEDDLE_FLOAT_FLAGS);
}

HEDDLE_INLINE void heddle_set_floats(unsigned long heddle_floats)
{
    __asm__ __volatile__("msr fpcr, %0\n\tmsr fpsr, %1"
                         :
                         : "r"(heddle_floats >> 32), "r"(heddle_floats & HEDDLE_FLOAT_FLAGS)
                         : "memory");
}
#else /* One thread does everything. */
#define HEDDLE_KNOWS_MACHINE 0
enum { HEDDLE_SYS_OPENAT = -1, HEDDLE_SYS_CLOSE = -1, HEDDLE_SYS_READ = -1, HEDDLE_SYS_FUTEX = -1 };
#define HEDDLE_FLOAT_FLAGS 0UL
#define heddle_relax() ((void)0)
#define heddle_get_floats() 0UL
#define heddle_set_floats(heddle_floats) ((void)(heddle_floats))
#endif

/* Writing the environment costs more than reading it. */
HEDDLE_INLINE void heddle_restore_floats(unsigned long heddle_floats)
{
    if (heddle_get_floats() != heddle_floats)
        heddle_set_floats(heddle_floats);
}
