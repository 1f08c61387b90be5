/* nests.h: the hot nests as things to vary: each with its regions, its other forms, and the options that
 * change it.
 *
 * A version of a nest is a Plan that holds just its regions. */
#pragma once

#include "search/tuning.h"

typedef struct {
    const Spot *spot;
    const Plan *current;
    GPtrArray *forms; /* of Plan: versions of another shape */
} TunedNest;

/* Of TunedNest, in source order; none lies in another's loop. Level 0 gives the regions of the best plan, and
 * the hot loops that have none in or around them. Level N gives the loops of depth N that have regions
 * inside. */
GPtrArray *nests_find(Tuning *tuning, int level);
int nests_deepest_level(const Tuning *tuning);

/* The nest with a value for each of options_all, where 0 changes nothing; see nests_values(). */
Plan *nests_version(const Tuning *tuning, const TunedNest *nest, const int *values);
int nests_values(const Tuning *tuning, const TunedNest *nest, int option); /* how many, with that 0 */

void nests_put(const Tuning *tuning, Plan *plan, const TunedNest *nest, const Plan *version);

/* The spot's own form with this label from model/forms.h; NULL if there is none. */
const Plan *nests_form(Tuning *tuning, const Spot *spot, const char *label);
