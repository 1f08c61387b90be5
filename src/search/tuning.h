/* tuning.h: what every search works on: the program's loops with their times, and the best plan so far.
 *
 * A search only proposes plans. It may try them with the runner to steer itself, and offers what it believes
 * in; only an offer that wins a race and the exact check changes the best plan, which is then saved. In these
 * plans a file is named by its absolute path. Everything lives in the arena. */
#pragma once

#include "trial/runner.h"

/* A loop, or another place that a region can name. */
typedef struct Spot {
    int number;       /* also that of its timer */
    const char *file; /* as regions name it here */
    const char *name, *function;
    int line;
    struct Spot *parent; /* the loop around it in its function */
    bool is_loop;
    bool follows_call;  /* a call lies between it and the loop before it */
    bool is_timed;      /* trials have a timer for it, unless it lies inside one of their regions */
    double share;       /* of the sequential run's time, callees included */
    long entries;       /* in that run */
    GPtrArray *callers; /* of Spot: the loops that were running then, in whatever function */
} Spot;

typedef struct {
    Runner *runner;
    GPtrArray *spots;    /* of Spot, in source order */
    const Plan *initial; /* the cost model's */
    const Trial *best;   /* holds the best plan */
    guint32 seed;
    GHashTable *options; /* by name, the texts of the searches' own command-line options */
    const Subject *subject;
    const Plan *previous; /* what was stored at the plan's path, with its files named as here; or NULL */
    const struct Definition *definition;
    double sequential_seconds;
    bool is_risky;
    GPtrArray *findings; /* of Finding: what the risky search proposes; every saved plan has them */
    double risky_gain;   /* of them all */

    /* For the files of this folder. */
    struct Progress *progress;
    GHashTable *spots_by_name, *forms;
    const Plan *saved;
    const char *save_failure;
    const char *replaced; /* where a copy of the stored plan is */
    double initial_seconds;
    bool keeps_previous; /* the stored plan has not been judged yet, so nothing replaces it */
    bool is_confirmed;
} Tuning;

/* The caller fills in the subject, the seed, the options, the definition, `is_risky` and `previous`. */
struct Search;
bool tuning_run(Tuning *tuning, const struct Search *search, GError **error);

/* Its share of the best plan's run, and whether that is enough to search it. */
double tuning_weight(const Tuning *tuning, const Spot *spot);
bool tuning_is_hot(const Tuning *tuning, const Spot *spot);
Spot *tuning_find_spot(const Tuning *tuning, const char *file, const char *name);

/* The spot's time in a trial: its own timer's, or else that of the nearest timer around it, or of the run. */
double tuning_seconds(const Trial *trial, const Spot *spot);

/* The nearest spot, from this one outward, that both trials have timed; NULL for the whole run. */
const Spot *tuning_gauge(const Trial *first, const Trial *second, const Spot *spot);

bool tuning_holds(const Spot *outer, const Spot *inner);    /* it is `outer`, or in its text */
bool tuning_encloses(const Spot *outer, const Spot *inner); /* or in a function that `outer` calls */
const Spot *tuning_spot_of(const Tuning *tuning, const PlanRegion *region); /* NULL if it names none */

Plan *tuning_copy(const Plan *plan);
void tuning_add_region(Plan *plan, const Spot *spot, const json_t *steps); /* if there are steps */
void tuning_clear(const Tuning *tuning, Plan *plan, const Spot *spot); /* of the regions in or around it */
void tuning_put(const Tuning *tuning, Plan *plan, const PlanRegion *region); /* in place of those */

/* A copy of `base` in which the spot has these steps, a JSON array of lines, and no region lies in or around
 * it. With no steps it stays as written. */
Plan *tuning_plan_with(const Tuning *tuning, const Plan *base, const Spot *spot, const json_t *steps);

/* Races a plan against the best. Keeps those of its differences that measure faster; says whether any do. */
bool tuning_offer(Tuning *tuning, const Plan *plan);

/* Puts a question to heddle-analyze about one of the files; see answer.h. NULL if no answer came in time. */
json_t *tuning_ask(Tuning *tuning, const char *file, json_t *question);

/* The hottest first: lists of Spot, and of strings. */
GPtrArray *tuning_hot_spots(const Tuning *tuning);
GPtrArray *tuning_hot_files(const Tuning *tuning);

double tuning_option(const Tuning *tuning, const char *name, double otherwise);
void tuning_say(Tuning *tuning, const char *format, ...) G_GNUC_PRINTF(2, 3); /* one line for the user */

/* For the files of this folder. */
void tuning_find_spots(Tuning *tuning, Plan *initial); /* and adds the cost model's regions to that plan */
const Trial *tuning_profile(Tuning *tuning);
void tuning_adopt(Tuning *tuning, const Trial *trial);
void tuning_save(Tuning *tuning, const Plan *plan);
Plan *tuning_without_faults(const Tuning *tuning, const Plan *plan);

/* Without the regions that are refused or wrong. NULL if there was no time to tell. */
Trial *tuning_try_until_right(Tuning *tuning, const Plan *plan);

/* A fault may show only now and then. If `trial`, of the best plan, has one by now, that plan gives way. */
void tuning_recover(Tuning *tuning, const Trial *trial);
double tuning_gain_to_scale_down(const Tuning *tuning); /* what it takes to give up threads or tiles */
int tuning_rounds(const Tuning *tuning, double seconds_of_a_round); /* for one race */
