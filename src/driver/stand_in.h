/* stand_in.h: doing a compiler command's work, with parallel code in the result.
 *
 * The user's own command always runs, unchanged, while the sources are analyzed. It alone gives the
 * diagnostics, the dependency files and the exit status. If it succeeds and heddle has something to add,
 * the outputs are made again in silence; should that fail, the plain ones are put back. */
#pragma once

#include "driver/analysis.h"

typedef struct {
    char **compiler;
    char **words;     /* the user's arguments to it */
    const Plan *plan; /* read from a file; NULL lets the cost model decide */
    /* For a trial or a check: completes the request for each source. Whatever keeps the plan from being
     * followed is then an error. NULL otherwise. */
    void (*prepare)(AnalysisRequest *request);
} StandInRequest;

/* The exit status. Where heddle has nothing to add, the process becomes the compiler instead. */
int stand_in_run(const StandInRequest *request);
