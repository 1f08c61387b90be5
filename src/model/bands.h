/* bands.h: the planning of a schedule's loops, one band of perfectly nested loops at a time. */
#pragma once

#include "model/planner.h"
#include "model/strides.h"

typedef struct {
    const Region *region;
    GHashTable *settled; /* names of loops that need no more planning */
    bool gains;          /* some step helps even on one thread */
} Planning;

/* Perfectly nested loops that may be put in any order. */
typedef struct {
    GPtrArray *names;
    GPtrArray *independent; /* those that no dependence crosses */
    const Band *leaf;       /* the deepest statement in them */
    bool is_innermost;      /* no loop of the schedule lies between them and it */
    bool is_shared;         /* they lie in a loop that is shared already */
} Chain;

Band *planning_loop(const Planning *planning, const char *name);
void planning_settle(Planning *planning, const char *name);   /* with all loops inside it */
bool planning_is_short(const Band *loop, const Group *group); /* too few iterations for a vector */
Chain chain_from(const Planning *planning, const char *name);
bool chain_is_independent(const Chain *chain, const char *name);

/* Puts the loops in this order, if they are not. */
bool planning_order(Planning *planning, const GPtrArray *names);

/* The loop of the chain that suits the innermost place best. */
const char *chain_best_innermost(const Planning *planning, const Chain *chain);

/* Gives each statement inside a loop its own inner loops, and marks those for the vector units. */
void planning_finish_points(Planning *planning, const char *name);
void planning_mark_simd(Planning *planning, const char *name);

/* tiling.c: each says whether it applied, and then has planned the whole chain. */
bool tiling_for_registers(Planning *planning, const Chain *chain);
bool tiling_for_time(Planning *planning, const Chain *chain);
bool tiling_for_wavefront(Planning *planning, const Chain *chain);
bool tiling_for_distance(Planning *planning, const Chain *chain);
