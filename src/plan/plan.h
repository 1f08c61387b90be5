/* plan.h: a plan as data. What its steps mean, and whether they are legal, is for transform/ to say.
 *
 *     heddle-plan 1
 *
 *     region matrix.c multiply/i    # a comment
 *         tile i j k size=96,128,256
 *         parallel i.tile schedule=dynamic
 *
 * A plan owns its memory and does not use the arena: it outlives translation units. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { PLAN_FORMAT_VERSION = 1 };

typedef struct {
    char **words; /* the step's name, then operands and KEY=VALUE options; NULL-terminated */
    int line;     /* 0 if it was not read from a file */
} PlanStep;

typedef struct {
    char *file, *name;
    GPtrArray *steps; /* of PlanStep */
    int line;
} PlanRegion;

typedef struct {
    char *path;         /* NULL if it was not read from a file */
    GPtrArray *regions; /* of PlanRegion */
} Plan;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* An error is one line that starts with the file and line. */
Plan *plan_read(const char *path, GError **error);
char *plan_to_text(const Plan *plan);

PlanRegion *plan_add_region(Plan *plan, const char *file, const char *name);
void plan_add_step(PlanRegion *region, char *const *words);

/* Whether a region's file names this source, however the build spells its path. */
bool plan_region_is_in(const Plan *plan, const PlanRegion *region, const char *source_path);
