/* space.h: what the searches by model work on, and the finalists that they hand over for measuring.
 *
 * A metaloop is a run of adjacent hot loops, perhaps of one. Any part of it can be a region: one loop, or
 * several that are gathered. Atoms are the statements of a run that tasks could divide. Besides the
 * members of answer.h, a question may have "cores", in place of this machine's, and "entry_seconds":
 * {"REGION NAME": how long the loop runs each time that it is entered, ...}. */
#pragma once

#include "analysis/loops.h"
#include "model/tasks.h"
#include "search/answer.h"
#include "search/space/version.h"

enum { METALOOP_MOST_LOOPS = 6 };

typedef struct Space Space;

typedef struct {
    const Space *space;
    int count;
    const Site *sites[METALOOP_MOST_LOOPS];
    const Passage *passage;            /* NULL if its one loop cannot be gathered with others */
    guint places[METALOOP_MOST_LOOPS]; /* in the passage */
    Setting setting;
    double share;
    Version *parts[METALOOP_MOST_LOOPS][METALOOP_MOST_LOOPS]; /* by their first and last loop */
    bool is_read[METALOOP_MOST_LOOPS][METALOOP_MOST_LOOPS];
} Metaloop;

typedef struct {
    const Passage *passage;
    const Region *region;
    const Run *run;
    int cores;
    double share, written; /* `written` is its cost in sequence */
    double cost;           /* of the best arrangement so far, which is this: */
    int phases[TASKS_MOST_STATEMENTS];
} Atoms;

struct Space {
    const Inquiry *inquiry;
    int cores;
    gint64 deadline;      /* for searching; the rest of the time is for the finalists */
    GPtrArray *metaloops; /* the hottest first */
    GPtrArray *runs;      /* of Atoms */
    GPtrArray *passages;  /* of both kinds */
    GHashTable *accounts; /* the cost model's, by their loop */
};

Space *space_find(const Inquiry *inquiry);
long space_number(const Space *space, const char *key, long otherwise); /* a member of the question */

/* The loops from `first` to `last` as written, with `gather` if they are several; NULL if they cannot be. */
Version *metaloop_part(Metaloop *metaloop, int first, int last);

/* The cost model's steps for one of its loops, as strings; NULL if it has none. */
const GPtrArray *metaloop_default(const Metaloop *metaloop, int index);

/* The cost of phases, counted from 1, that keep the dependences. The best is remembered. */
double atoms_judge(Atoms *atoms, const int *phases);

/* The most promising of all that was costed, the best first. Each is an object with
 *     "name", "steps"  a region
 *     "rivals"         {NAME: N}: regions that must give way to it; a run only if it has N statements or more
 *     "speedup"        over the code as written, by the model
 *     "promise"        a rank, comparable between files */
json_t *space_finalists(const Space *space);
