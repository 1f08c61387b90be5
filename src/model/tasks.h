/* tasks.h: which runs of statements become tasks, by a stored plan or by the cost model.
 *
 * Loops are decided first, and tasks take what those leave sequential. A run is named after its first
 * statement: `main/from-replay` starts with a call of replay(), `main/from-loop#2` with the second loop. */
#pragma once

#include "analysis/symbolic/nest.h"
#include "model/decide.h"

/* Adds an account for each run that it takes or that the plan names, and refusals for the plan's errors. */
void tasks_decide(const Program *program, const DecideRequest *request, Decision *decision);
