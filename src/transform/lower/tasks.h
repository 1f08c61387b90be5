/* tasks.h: the code for a run of statements that a team divides among its threads. */
#pragma once

#include "partition/tasks.h"
#include "transform/lower/lower.h"

/* `region` holds the graph of the run, and as its `original` a block that spans the run's text. The code
 * ends with the run's declarations, so it must not be put in braces. NULL, with the reason, on failure.
 * `phases` is from tasks_arrange(); one of them must have several tasks. */
Lowered *lower_tasks(const Region *region, const Run *run, const GPtrArray *phases, const char **reason);

double lower_guess_task(const Loop *loop,
                        const Nest *nest); /* the cycles of a statement, by its loop in a Run */
