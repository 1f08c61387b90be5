/* job.h: a shell command under limits. A second heddle watches it and reads the clock, so that a launcher can
 * put both on another machine and its own delays do not count. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define JOB_WATCHER "--watch-job" /* the first argument of that heddle */

typedef enum { JOB_LOST, JOB_ENDED, JOB_TOO_LONG, JOB_TOO_LARGE, JOB_TOO_WORDY } JobEnd;

typedef struct {
    const char *command, *folder;
    GPtrArray *environment;              /* of NAME=VALUE */
    const char *input, *output, *errors; /* files; the last two may be the same */
    double most_seconds;
    long most_memory, most_output; /* bytes: resident in all its processes, and in any one file */

    JobEnd end; /* lost if its watcher was stopped or never started */
    int status; /* as a shell's */
    double seconds;
    long memory;
} Job;

/* Runs a list of Job, `width` at a time. `launcher` may be NULL. */
void jobs_run(const GPtrArray *jobs, char *const *launcher, int width);

/* The watcher's whole work; `words` follow JOB_WATCHER. */
int job_watch(char **words);

/* The start of a file as text, in the arena; empty if it cannot be read. */
const char *job_read_start(const char *path);
