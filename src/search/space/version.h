/* version.h: the regions that sequences of steps lead to, each made and costed once.
 *
 * Versions form a tree under the region as written. Every edge is a step that region_apply() allowed, so
 * every version does what the source does. */
#pragma once

#include "model/estimate.h"

/* What the versions of one tree share. */
typedef struct {
    const Region *source;
    Setting setting;
    gint64 deadline;     /* no new version is made after it */
    GPtrArray *costed;   /* of Version: all whose cost was asked for, in that order */
    GHashTable *spoiled; /* the graphs in which isl gave up halfway */
    GHashTable *written; /* a graph, to its cost in source order */
    int count;
} Family;

typedef struct {
    const Region *region;
    Family *family;
    GHashTable *next; /* by the text of a step; NULL for one that was refused */
    double cost;      /* 0 until it is asked for */
} Version;

Version *version_root(const Region *region, Setting setting, gint64 deadline);

/* NULL if `version` is NULL, the step is refused or time has run out. */
Version *version_apply(Version *version, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for several steps that `plan` chooses, which is known by this name. */
Version *version_plan(Version *version, const char *name, const Region *(*plan)(const Region *));

Version *version_ordered(Version *version); /* with a schedule: itself if it has one */
double version_cost(Version *version);
