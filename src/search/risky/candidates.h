/* candidates.h: the assumptions that could be made about a loop, and what a set of them unlocks.
 *
 * There is a candidate for each class of merely possible edges that no kernel or run-time test settles, in
 * each kind that could remove it. Whether one is true is for the profile and for a person to say. */
#pragma once

#include "analysis/assumptions/assumption.h"
#include "analysis/loops.h"

GPtrArray *candidates_find(const Program *program, const Site *site); /* of Assumption */

typedef struct {
    const char *technique;
    GPtrArray *needs; /* those of the Assumptions that its steps cannot do without */
    GPtrArray *steps; /* as in Region; they follow the `assume` steps */
} Unlocked;

/* A list of Unlocked, the likeliest first. After the deadline, `needs` are not cut down further. */
GPtrArray *candidates_unlock(const Program *program, const Site *site, const GPtrArray *assumptions,
                             gint64 deadline);
