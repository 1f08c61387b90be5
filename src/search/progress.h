/* progress.h: what a tuning tells the user while it runs, on stderr. A terminal also gets a status line. */
#pragma once

#include "trial/runner.h"

typedef struct Progress {
    const Runner *runner; /* NULL until it is open */
    double speedup;       /* the best so far; 0 until there is one */
    double last_told;
    bool has_status_line;
} Progress;

RunnerListener progress_listener(Progress *progress);
void progress_say(Progress *progress, const char *message);
void progress_clear(Progress *progress);
