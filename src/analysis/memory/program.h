/* program.h: a unit with all that is known of its memory, and all that is taken on trust. */
#pragma once

#include "analysis/memory/effects.h"

typedef struct {
    const Unit *unit;
    PointsTo *points_to;
    Summaries *summaries;
    const struct Trust *trust; /* the approved assumptions of the one loop in hand; mostly NULL */
    GHashTable *memos;         /* what assumptions/ has found out already; may be NULL */
} Program;
