/* step.h: what each step provides. A new step is a file here and a line in region.c.
 *
 * A step that reorders a schedule needs no legality test of its own: the whole
 * schedule and its marks are checked against the graph after every step. */
#pragma once

#include "transform/region.h"

typedef enum { PHASE_SOURCE, PHASE_ORDER, PHASE_MARK } Phase;

typedef struct {
    GPtrArray *operands; /* of strings */
    char *const *words;
} StepCall;

typedef struct {
    const char *name, *usage;
    Phase phase;
    int least, most;                                            /* operands */
    const char *options;                                        /* a regular expression for one KEY=VALUE */
    const char *(*apply)(Region *region, const StepCall *call); /* gives the reason for a refusal, or NULL */
} Step;

#define STEP_COUNT "[1-9][0-9]{0,5}"
#define STEP_INTEGER "-?[0-9]{1,4}"
enum { STEP_MOST_OPERANDS = 64 };

extern const Step step_assume;
extern const Step step_inline, step_unroll, step_substitute, step_expand, step_schedule, step_distribute,
    step_fuse, step_interchange, step_skew, step_split, step_tile, step_parallel, step_wavefront, step_simd,
    step_vectorize, step_jam, step_require, step_pipeline, step_privatize, step_order, step_respell,
    step_tasks, step_gather, step_swap;

const char *step_option(const StepCall *call, const char *key); /* NULL if absent */
long step_number(const StepCall *call, const char *key, long otherwise);
const char *step_no_loop(const char *name);

const char *step_start_schedule(Region *region);

/* The schedule's loops that the operands name. With `is_chain`, each must be the whole body of the last. */
const char *step_find_loops(const Region *region, const StepCall *call, bool is_chain, GPtrArray **loops);

/* The place of `second` in the sequence where it directly follows `first`; 0 if it does not. */
guint step_place_after(const Band *first, const Band *second);

/* The marks of a loop whose iterations are independent, for the caller to set. */
const char *step_mark_independent(Region *region, const char *name, Marks **marks);

/* A copy of `code` that declares variables of its own: with new names if there is a namer. */
Node *step_refresh(Node *code, Namer *namer, GHashTable *values);
