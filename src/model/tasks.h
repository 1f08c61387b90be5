/* tasks.h: which runs of statements become tasks or one gathered nest, by a stored plan or by the cost model.
 *
 * Loops are decided first, and tasks take what those leave sequential. A run is named after its first
 * statement: `main/from-replay` starts with a call of replay(), `main/from-loop#2` with the second loop. */
#pragma once

#include "analysis/symbolic/nest.h"
#include "model/decide.h"
#include "partition/tasks.h"

/* Adds an account for each run that it takes or that the plan names, and refusals for the plan's errors. */
void tasks_decide(const Program *program, const DecideRequest *request, Decision *decision);

/* A longest run of statements of which any part could be a region. */
typedef struct {
    const Function *function;
    GPtrArray *statements;
    GPtrArray *names; /* for each, that of a region that starts there; NULL if it runs no loop */
} Passage;

/* Those for `gather`, or else for `tasks`, that leave the regions of these Accounts alone. */
GPtrArray *tasks_find_passages(const Program *program, const GPtrArray *accounts, bool is_gathering);

typedef struct {
    Region *region;
    Run *run; /* NULL if there is a reason */
    const char *reason;
} Reading;

Reading tasks_read(const Program *program, const Function *function, const GPtrArray *statements,
                   bool is_forced);
char *tasks_step(const Run *run, const int *phases); /* its line of a plan; phases count from 1 */
