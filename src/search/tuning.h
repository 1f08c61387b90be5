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
    bool follows_call; /* a call lies between it and the loop before it */
    bool is_timed;     /* trials have a timer for it, unless it lies inside one of their regions */
    double share;      /* of the sequential run's time, callees included */
} Spot;

typedef struct {
    Runner *runner;
    GPtrArray *spots;    /* of Spot, in source order */
    const Plan *initial; /* the cost model's */
    const Trial *best;   /* holds the best plan */
    guint32 seed;
    GHashTable *options; /* by name, the texts of the searches' own command-line options */
    struct Progress *progress;
} Tuning;

/* Whether the spot takes enough of the run to be searched. */
bool tuning_is_hot(const Tuning *tuning, const Spot *spot);
Spot *tuning_find_spot(const Tuning *tuning, const char *file, const char *name);

/* The spot's time in a trial: its own timer's, or else that of the nearest timer around it, or of the run. */
double tuning_seconds(const Trial *trial, const Spot *spot);

/* A copy of `base` in which the spot has these steps, a JSON array of lines, and no region lies in or around
 * it. With no steps it stays as written. */
Plan *tuning_plan_with(const Tuning *tuning, const Plan *base, const Spot *spot, const json_t *steps);

/* Races a plan against the best. Keeps those of its differences that measure faster; says whether any do. */
bool tuning_offer(Tuning *tuning, const Plan *plan);

/* Puts a question to heddle-analyze about one of the files; see answer.h. NULL if no answer came in time. */
json_t *tuning_ask(Tuning *tuning, const char *file, json_t *question);

/* The files that have hot spots, the hottest first: a list of strings. */
GPtrArray *tuning_hot_files(const Tuning *tuning);

double tuning_option(const Tuning *tuning, const char *name, double otherwise);
void tuning_say(Tuning *tuning, const char *format, ...) G_GNUC_PRINTF(2, 3); /* one line for the user */
