/* entry.h: the runner's own record of a trial, for the files of this folder. */
#pragma once

#include "trial/job.h"
#include "trial/runner.h"
#include "trial/workspace.h"

#include <stdio.h>

typedef struct Entry {
    Trial trial; /* first, so that a Trial is its Entry */
    Recipe recipe;
    const char *key;      /* the same for the same program */
    const char *folder;   /* NULL unless it is built */
    const char *tree;     /* its copy of the user's project; NULL without --build */
    const char *program;  /* what `{}` stands for; NULL if that is not clear */
    bool is_exact;        /* built with contraction off */
    bool is_far;          /* differs from the reference by more than last bits */
    bool has_own_outputs; /* they are not the reference's, so later runs are compared with these */
    bool is_narrowed;
} Entry;

struct Runner {
    const Subject *subject;
    Workspace *workspace;
    RunnerListener listener;
    GHashTable *entries; /* by key */
    GPtrArray *built;    /* of Entry, the oldest first */
    GPtrArray *requests; /* of AnalysisRequest: one for each source */
    json_t *timers;      /* the usual instruments */
    json_t *nothing;     /* no instruments */
    const char *search;
    bool doubts_plans;
    int trials, faults;
    GPtrArray *faulty; /* of PlanRegion: all that have given a wrong result */

    Entry *reference; /* the sequential program with contraction off */
    GPtrArray *runs;  /* of Job: its first run of each command */
    bool may_contract;
    const char *trouble; /* why nothing more can be tried */

    gint64 started;
    double deadline; /* in seconds since then */
    double build_cost, run_cost;

    FILE *log;
    const char *log_path;
    json_t *earlier; /* the log's trials by their keys */
};

/* build.c */
void build_entries(Runner *runner, const GPtrArray *entries); /* those that are not built; failure is noted */
void build_discard(Runner *runner, Entry *entry);
void build_read_requests(Runner *runner);

/* sample.c: runs each command once for each right entry, `width` at a time, and keeps the least times. */
void sample_entries(Runner *runner, const GPtrArray *entries, int width);
void sample_add_timers(GHashTable *timers, const char *report);
bool sample_outputs_are_free(const Runner *runner, GError **error); /* none is a file of the user's */
bool sample_outputs_exist(const Runner *runner, GError **error);    /* some command wrote each --output */

/* journal.c */
bool journal_open(Runner *runner, GError **error);
void journal_write(Runner *runner, const Entry *entry, const char *event);
bool journal_recall(Runner *runner, Entry *entry); /* fills in what an earlier tuning measured */

/* narrow.c: finds the region behind a proven plan's wrong result, and tells the user. */
void narrow_fault(Runner *runner, Entry *entry);

/* runner.c */
Job *runner_new_job(const Runner *runner, const char *command, const char *folder, const char *output);
void runner_fail(Entry *entry, TrialState state, const char *note);
bool runner_job_is_lost(Runner *runner, const Job *job); /* to the budget, a signal or the launcher */
