/* effects.h: what may a call read, write and do?
 *
 * Summaries of the unit's functions, recursion included, and a table for the C library. A summary
 * leaves out the callee's own automatic variables, and heap memory that it allocates and frees again
 * without letting it out. It also leaves out what exit handlers do after EFFECT_LEAVES, and errno, which
 * has flags of its own. A stream is not memory, unless this unit opens one on memory. EFFECT_UNKNOWN comes
 * with all the other flags, and its accesses cover the functions that unknown code can call back. */
#pragma once

#include "analysis/memory/points_to.h"

typedef enum {
    EFFECT_UNKNOWN = 1 << 0,    /* may touch any memory that other files can reach, and do all of the below */
    EFFECT_ORDERED = 1 << 1,    /* input, output, a volatile access or hidden library state, as in rand() */
    EFFECT_LEAVES = 1 << 2,     /* may not return: exit, abort, longjmp, a failed assert */
    EFFECT_THREAD = 1 << 3,     /* depends on the calling thread: thread-local data, reading errno, OpenMP */
    EFFECT_ALLOCATES = 1 << 4,  /* calls malloc, free or their kin */
    EFFECT_SETS_EDOM = 1 << 5,  /* may set errno to EDOM */
    EFFECT_SETS_ERRNO = 1 << 6, /* may set errno to another value */
    EFFECT_DEEP_STACK = 1 << 7, /* recursion, alloca, a variable-length array or over 256 KiB of frames */
} EffectFlags;

typedef struct {
    bool is_write;
    const Places *places;
    int argument;       /* the access stays inside the object that this argument points into; or -1 */
    long offset, size;  /* if size > 0, it stays within these bytes from where that argument points */
    int size_argument;  /* else if not -1, it covers exactly as many bytes as this argument says, as in memcpy
                         */
    Variable *variable; /* the access names this global or static directly; or NULL */
    const Node *site;   /* one lvalue or call that makes the access, for messages */
} Effect;

typedef struct {
    EffectFlags flags;
    const Node *reason;  /* the call or access behind the lowest of the first four flags that is set */
    GPtrArray *accesses; /* of Effect */
} Effects;

typedef struct Summaries Summaries;

Summaries *summaries_new(const Unit *unit, PointsTo *points_to); /* works on demand */

/* Summaries in which these calls, a set of source nodes, have none of the first four flags. */
Summaries *summaries_with_quiet_calls(Summaries *plain, GHashTable *calls);
bool summaries_is_quiet(const Summaries *summaries, const Node *call);

/* For one NODE_CALL, which may be new code as in points_to_lvalue(); not of evaluating its arguments. */
const Effects *effects_of_call(Summaries *summaries, const Node *call);

/* False only in a whole program that nowhere reads errno: by name, perror, err, warn or %m. */
bool effects_errno_is_observed(Summaries *summaries);

/* Whether the unit mentions the functions that test, or trap on, floating-point exceptions. */
bool effects_float_flags_are_observed(Summaries *summaries);

/* A rough price of a library call, in cycles; 0 for other functions. */
int effects_library_cycles(const Function *function);
