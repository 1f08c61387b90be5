/* region.h: one loop nest on its way through the steps of a plan.
 *
 * Steps come in three phases. The first rewrite the source loop, and the graph
 * is built again. The second reorder the graph's statements in a schedule. The
 * third mark loops as shared or vectorized. A step gives a new region and leaves
 * the old one valid, so a planner can try one and go back. */
#pragma once

#include "analysis/kernels/kernel.h"
#include "transform/schedule/schedule.h"

typedef struct {
    const Loop *loop;
    Marks marks;
} MarkedLoop;

typedef struct {
    const Loop *loop;
    long trips;
} Minimum;

typedef struct {
    const Program *program;
    const Function *function;
    Node *original;
    bool is_forced;
    GPtrArray *steps; /* each a NULL-terminated list of words */

    Node *loop;          /* the source, as rewritten */
    Node *leftover;      /* runs after `loop`: the iterations that unrolling left */
    GPtrArray *statics;  /* the twins of inlined callees' static locals; may be NULL */
    bool is_substituted; /* the nest's code is emitted, not the source's */
    Graph *graph;

    GPtrArray *expansions;
    Schedule *schedule; /* NULL while statements keep their order */

    GPtrArray *marked; /* of MarkedLoop, if there is no schedule */
    Kernels *kernels;  /* if its root is shared */
    GPtrArray *minima; /* the run-time test of the nest's size */

    struct Pipeline *pipeline; /* if its root runs as one; that is its last step */
    const struct Run *run; /* likewise, if a part of its body runs as tasks; `original` is then that part */
} Region;

/* Check `graph->failure` before applying steps. */
Region *region_new(const Program *program, const Function *function, Node *loop, bool is_forced);

/* The same for consecutive statements of a block, none a declaration. Its first step must be `gather`. */
Region *region_of_run(const Program *program, const Function *function, const GPtrArray *statements,
                      bool is_forced);

/* NULL, with the reason, if the step is not legal here. */
Region *region_apply(const Region *region, char *const *words, const char **reason);

/* Why the words are no step at all; NULL if they are one. */
const char *region_check_step(char *const *words);

Loop *region_loop(const Region *region, const char *name);
Marks region_marks(const Region *region, const Loop *loop);

/* Why the nest's statements must keep their order; NULL if they need not. */
const char *region_resists_reordering(const Region *region);
