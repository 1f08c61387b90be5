/* contest.h: the measuring half of a search by model. */
#pragma once

#include "search/tuning.h"

/* Puts the question, which it takes, about each hot file, and measures the "finalists" of the answers (see
 * space.h), the most promising first, until none is left or the runner is spent. */
void contest_run(Tuning *tuning, json_t *question);
