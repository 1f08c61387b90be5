/* planner.h: the cost model's plan for one loop nest.
 *
 * The planner only proposes steps, in the words of a plan file, so all that it
 * does is checked like a stored plan and can be saved as one. */
#pragma once

#include "transform/lower/lower.h"

typedef struct {
    const Region *region; /* with the chosen steps applied; the untouched one if there are none */
    Lowered *lowered;     /* NULL if the nest stays as written */
    Kernels *kernels;     /* of its loop; NULL if it is beyond analysis */
    const char *declined; /* why a loop that could run in parallel does not */
    const char *failure;  /* why its code could not be written */
} Proposal;

Proposal planner_propose(const Program *program, const Function *function, Node *loop, bool is_forced);

/* For the files of this folder. */

/* Applies a step if it is legal, and says whether it was. */
bool planner_try(const Region **region, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The region with its own loop shared among threads, or NULL. */
const Region *planner_share(const Region *region);

/* A reordered nest, or NULL if no order seems better than sharing or leaving its loop. */
const Region *restructure(const Region *region, bool is_independent);
bool restructure_may_pay(const Region *region);

/* The region with a pipeline, or NULL if none would gain. */
const Region *pipeline_plan(const Region *region);
bool pipeline_may_pay(const Node *loop); /* judged from the source alone */
bool pipeline_may_beat(const Region *reordered);
GPtrArray *pipeline_describe(const Region *region); /* of strings: its stages, if it has any */

/* Marks the loops of a nest in source order for the vector units. */
const Region *vectors_plan(const Region *region);

typedef struct {
    int lanes, vectors; /* 0 lanes for no gain */
} VectorShape;

/* For an independent loop around one that is bound by latency. */
int vectors_lanes(const Region *region, const Node *code);
VectorShape vectors_shape(const Region *region, const Node *code, int lanes, double share);
bool vectors_would_help(const Region *region, Loop *inner);
