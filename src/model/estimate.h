/* estimate.h: what a region would cost, whatever its steps. Searches rank their candidates by it.
 *
 * The numbers are cycles of a typical core, good for comparing versions of the same code and for little
 * else. A loop whose bounds are unknown is taken to be long. */
#pragma once

#include "partition/tasks.h"
#include "transform/region.h"

typedef struct {
    int cores;
    double unknown_trips;
} Setting;

typedef struct {
    double load;            /* computing, on the busiest core */
    double data;            /* filling caches, and moving data from one core to another */
    double synchronization; /* starting teams, barriers and handing out chunks */
    int complexity;         /* the most loops of unknown length that one thread runs inside each other */
} Estimate;

/* A length for this nest's unknown loops with which it outgrows the caches, as hot nests do. */
double estimate_unknown_trips(const Graph *graph);

Estimate estimate_region(const Region *region, Setting setting);
Estimate estimate_tasks(const GPtrArray *phases, int cores); /* of tasks_arrange() */

/* One number, in which a drop in complexity counts beyond the cycles that it saves at the guessed length. */
double estimate_cost(Estimate estimate);
