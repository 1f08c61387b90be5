/* places.h: making and combining the Places that points_to.h hands out. */
#pragma once

#include "analysis/memory/points_to.h"
#include "analysis/memory/solver.h"

/* Classes of objects that a set may hold in full, without naming them. */
typedef enum {
    PLACES_ESCAPED = 1 << 0,     /* what unknown code can reach */
    PLACES_GLOBAL = 1 << 1,      /* static variables and all that they lead to */
    PLACES_ADDRESSABLE = 1 << 2, /* all but the scalar variables that nothing can point to */
} PlacesClass;

const Places *places_of_class(PlacesClass classes);

/* `size` bytes at each of the Targets, moved by `shift`. */
const Places *places_of_targets(const GPtrArray *targets, Offsets shift, long size);

const Places *places_union(const Places *first, const Places *second);

/* Without the objects that are neither global nor in the set `objects`. */
const Places *places_restrict(const Places *places, GHashTable *objects);

/* May miss an inclusion, but not that of an operand in its union. */
bool places_include(const Places *whole, const Places *part);
bool places_are_empty(const Places *places);
