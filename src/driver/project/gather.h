/* gather.h: which of a project's files are read for one unit.
 *
 * What its loops call comes first. Fixed budgets bound the work for each unit, so that a build takes time
 * in proportion to its files. */
#pragma once

#include "driver/database.h"
#include "driver/project/cache.h"
#include "driver/project/merge.h"

typedef struct {
    Unit *unit;
    const FrontRequest *source;
    GPtrArray *others;         /* of Compilation */
    const char *name;          /* tells this project from others in the cache */
    bool is_sealed;            /* the unit and the others are linked at once, with nothing else */
    bool assumes_optimization; /* as `heddle explain` does where the flags have no -O */
    Cache *cache;
    Layouts *layouts;
} GatherRequest;

/* A finished merge, or NULL if no other file has anything to add. Adds a Fact to `premises` for each foreign
 * function that is relied on, unless the whole program is known. */
Merge *gather_others(const GatherRequest *request, GPtrArray *premises);
