/* runner.h: the one judge of every search. It builds a candidate, runs it on the user's inputs, compares it
 * with the sequential program and times it, within the budget.
 *
 * A trial is one distinct program: asking again for the same recipe builds and runs nothing. Whatever a
 * candidate does, only its trial fails. Trials live in the arena. */
#pragma once

#include "plan/plan.h"
#include "trial/subject.h"

#include <jansson.h>

typedef struct Runner Runner;

/* How a program is built and run. All members but `plan` are mostly NULL. */
typedef struct {
    const Plan *plan;         /* NULL for the sequential program */
    const char *compiler;     /* in place of the user's and the plan's */
    char *const *flags;       /* after the user's, for compiling and linking */
    json_t *instruments;      /* see instrument/instrument.h; in place of the timers */
    char *const *environment; /* NAME=VALUE, for the runs */
    double patience;          /* how many times the sequential run's time a run may take; 0 for the usual */
    bool is_forced;           /* built as under HEDDLE_FORCE, so that small loops run on threads too */
} Recipe;

typedef enum {
    TRIAL_UNTRIED, /* the budget ran out first */
    TRIAL_REFUSED, /* a step was not legal, or the build failed */
    TRIAL_FAILED,  /* it crashed, hung, or took too much memory or output */
    TRIAL_WRONG,
    TRIAL_RIGHT,
} TrialState;

typedef struct {
    int number;
    const Plan *plan; /* a copy of the recipe's */
    TrialState state;
    const char *note;     /* why it is not right */
    const char *messages; /* the start of what its last run wrote to stderr */
    bool is_checked;      /* compared exactly, with contraction off */
    int samples;          /* how often all the user's commands have been run */
    double seconds;       /* the least that those took together */
    GHashTable *timers;   /* of Timer, by its number; the least of each over the samples */
    GPtrArray *reports;   /* of strings: for each command, all that its programs wrote to HEDDLE_REPORT */
    GPtrArray *culprits;  /* of PlanRegion: those of its plan that are known to be refused or wrong */
    bool has_crashed;
} Trial;

typedef struct {
    double seconds;
    long entries;
    GArray *callers; /* of int: the timers that were running when this one started */
} Timer;

typedef struct {
    void (*say)(void *data, const char *message);
    void (*tick)(void *data); /* after each trial */
    void *data;
} RunnerListener;

/* Builds and runs the sequential program, which all trials are compared with. The budget starts here. */
Runner *runner_open(const Subject *subject, RunnerListener listener, GError **error);
void runner_close(Runner *runner);

/* Runs the sequential program again. If it then disagrees with itself, the runner stops. */
bool runner_repeat_reference(Runner *runner);

GPtrArray *runner_files(const Runner *runner); /* of strings: the sources, as trials' plans name them */

/* Asks heddle-analyze about a file as the build compiles it, under a plan's settings. */
json_t *runner_ask(Runner *runner, const char *file, const json_t *question, const Plan *settings,
                   const char **failure);

void runner_set_timers(Runner *runner, json_t *instruments); /* for recipes that bring none */

/* A wrong result is narrowed down and reported as heddle's own bug, unless plans are in doubt. */
void runner_doubt_plans(Runner *runner, bool doubts);

/* Runs each of the user's commands once. Last bits that contraction may explain do not fail it. */
Trial *runner_try(Runner *runner, const Recipe *recipe);

/* The same for a list of Plan, spread over the jobs: a list of Trial. */
GPtrArray *runner_try_plans(Runner *runner, const GPtrArray *plans);

/* Builds and runs with contraction off, and compares exactly. The trial's times mean nothing. */
Trial *runner_check(Runner *runner, const Recipe *recipe);

/* Makes the exact comparison for a trial that runner_try() gave, and says whether it is still right. */
bool runner_confirm(Runner *runner, Trial *trial);

/* A plan's program with no timers, as the user would build it, for a race. NULL is the sequential one. */
Trial *runner_enter(Runner *runner, const Plan *plan);

/* Times right trials afresh and in turn, forgetting their earlier times. One that there was no time for is
 * left with no samples. */
void runner_race(Runner *runner, const GPtrArray *trials, int rounds);

/* Of PlanRegion: those that have given a wrong result in any trial, even if they were right in others. */
const GPtrArray *runner_faulty_regions(const Runner *runner);

/* Saves a file beside the usual log, and gives its path for a message. */
const char *runner_keep(const Runner *runner, const char *name, const char *text);

Trial *runner_sequential(const Runner *runner);
char *const *runner_commands(const Runner *runner); /* those of --run */

/* Until the deadline, which searches may bring forward for a while; INFINITY under `--budget none`. */
double runner_seconds_left(const Runner *runner);
double runner_set_seconds_left(Runner *runner, double seconds); /* returns those that were left */

double runner_trial_cost(const Runner *runner); /* the usual seconds for one more candidate */
int runner_jobs(const Runner *runner);
bool runner_is_spent(const Runner *runner); /* no time for another candidate, or the user interrupted */

/* The name under which the following trials are logged. */
void runner_set_search(Runner *runner, const char *name);

typedef struct {
    const char *search;
    int trials, resumed, faults;
    const char *log;
    const char *trouble; /* why it has stopped, unless by a signal; or NULL */
} RunnerStatus;

RunnerStatus runner_status(const Runner *runner);
double runner_seconds_used(const Runner *runner);
bool runner_is_stopped(const Runner *runner); /* by a signal or by trouble */
