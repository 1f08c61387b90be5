/* proposal.h: how the risky search leaves its findings in a plan, for `heddle review`.
 *
 * Files are named as in the tuning's plans. `previous` is the plan that the tuning replaces, or NULL. */
#pragma once

#include "plan/plan.h"

#include <jansson.h>

typedef struct {
    const char *file;
    const json_t *loop;     /* an element of the answer to "risks" */
    const json_t *steps;    /* the lines that won, the `assume` lines first, as trials had them */
    const json_t *evidence; /* from each of those `assume` lines to a phrase: inputs, iterations, conflicts */
    double gain;            /* the whole program's speed-up over the best proven plan */
} Finding;

/* Adds a risky region beside the proven ones. Assumptions of one kind about one written object become one
 * question. Each waits for a review, unless `previous` approves it for the same code. */
void proposal_add(Plan *plan, const Plan *previous, const Finding *finding);

/* How many questions these steps would make. */
int proposal_count_questions(const json_t *steps);

/* Whether `previous` rejects the assumption that this `assume` line states. */
bool proposal_is_rejected(const Plan *previous, const char *file, const char *name, const char *line);

/* Takes the region out of `previous` if it approves what this line states, and says whether it did. */
bool proposal_withdraw(Plan *previous, const char *file, const char *name, const char *line);

/* Copies the rejections, and the approved risky regions that `plan` has no successor for. Call it last. */
void proposal_keep_reviews(Plan *plan, const Plan *previous);
