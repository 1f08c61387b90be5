#include "search/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { SECONDS_BETWEEN_LINES = 10 };

void progress_clear(Progress *progress)
{
    if (progress->has_status_line)
        fputs("\r\033[K", stderr);
    progress->has_status_line = false;
}

void progress_say(Progress *progress, const char *message)
{
    progress_clear(progress);
    fprintf(stderr, "heddle: %s\n", message);
}

static void say(void *progress, const char *message)
{
    progress_say(progress, message);
}

static void tick(void *data)
{
    Progress *progress = data;
    bool is_terminal = isatty(STDERR_FILENO);
    double now = progress->runner ? runner_seconds_used(progress->runner) : 0;

    if (!progress->speedup || (!is_terminal && now < progress->last_told + SECONDS_BETWEEN_LINES))
        return;

    RunnerStatus status = runner_status(progress->runner);
    progress_clear(progress);
    fprintf(stderr, "heddle: %.0f s, %d trials, now %s, best speed-up %.2f%s", now, status.trials,
            status.search, progress->speedup, is_terminal ? "" : "\n");
    progress->has_status_line = is_terminal;
    progress->last_told = now;
}

RunnerListener progress_listener(Progress *progress)
{
    return (RunnerListener){say, tick, progress};
}
