/* answer.h: the part of a search that needs the program itself, and so runs in heddle-analyze.
 *
 * A question is a JSON object whose "ask" names a row of the table in answer.c. tuning_ask() adds:
 *     "file"     the file's name in the tuning's plans
 *     "seed"     for all that is random
 *     "seconds"  how long the answer may take; absent under `--budget none`
 *     "hot"      {"REGION NAME": its share of the sequential run, ...} for this file
 * To try one by hand: `heddle-analyze --ask QUESTION FILE.c FLAGS...` prints the answer. */
#pragma once

#include "analysis/symbolic/nest.h"
#include "model/decide.h"

#include <jansson.h>

typedef struct {
    const Program *program;
    const GPtrArray *sites;   /* of Site */
    const Decision *decision; /* the cost model's */
    const json_t *question;
    gint64 deadline; /* on g_get_monotonic_time() */
} Inquiry;

json_t *answer_inquiry(const Inquiry *inquiry);

/* The steps of a Region, as a JSON array of lines. */
json_t *answer_steps(const GPtrArray *steps);

/* That of the named spot, by the question's "hot"; 0 if it is not hot. */
double answer_share(const Inquiry *inquiry, const char *name);

json_t *answer_evolve(const Inquiry *inquiry);
json_t *answer_kernels(const Inquiry *inquiry);
json_t *answer_spots(const Inquiry *inquiry);
json_t *answer_risks(const Inquiry *inquiry);
json_t *answer_unlock(const Inquiry *inquiry);
json_t *answer_forms(const Inquiry *inquiry);
