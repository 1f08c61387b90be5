/* plan.h: a plan as data. What its steps mean, and whether they are legal, is for transform/ to say.
 *
 *     heddle-plan 1
 *
 *     set threads 4
 *
 *     region matrix.c multiply/i    # a comment
 *         tile i j k size=96,128,256
 *         parallel i.tile schedule=dynamic
 *
 * A comment starts at a `#` that begins a word. A word with spaces, or a `#` in front, is written in double
 * quotes with C's escapes. A region's file is relative to the plan's own folder.
 *
 * A plan owns its memory and does not use the arena: it outlives translation units. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Format 2 adds the regions of risks.h. A plan that has none is written in format 1. */
enum { PLAN_FORMAT_VERSION = 1, PLAN_RISKY_FORMAT_VERSION = 2 };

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
    char *folder;       /* the real folder of `path`; NULL stands for the current one */
    GPtrArray *regions; /* of PlanRegion */
    GPtrArray *risks;   /* likewise; see risks.h */
    GTree *settings;    /* from name to value */
} Plan;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* An error is one line that starts with the file and line. */
Plan *plan_read(const char *path, GError **error);
char *plan_to_text(const Plan *plan);

PlanRegion *plan_add_region(Plan *plan, const char *file, const char *name);
void plan_add_step(PlanRegion *region, char *const *words);

/* Copies all but the path. With `rename`, each file's name passes through it; it gives a new string. */
Plan *plan_copy(const Plan *plan, char *(*rename)(const char *file, const void *data), const void *data);
PlanRegion *plan_add_copy(Plan *plan, const PlanRegion *region);
PlanRegion *plan_find_region(const Plan *plan, const char *file, const char *name); /* by their spelling */

const char *plan_step_option(const PlanStep *step, const char *key); /* the VALUE of KEY=VALUE, or NULL */
void plan_sort(Plan *plan); /* by file and name, so that equal plans have equal texts */

/* For a line that heddle made, whose words hold no spaces. */
void plan_add_line(PlanRegion *region, const char *line);

/* A setting's value, or NULL. Setting NULL removes it. */
const char *plan_setting(const Plan *plan, const char *name);
void plan_set(Plan *plan, const char *name, const char *value);

/* Whether a region's file names this source, however the build spells its path. Where the plan has been
 * moved away from its sources, so that the file is not there, the end of the path decides. */
bool plan_region_is_in(const Plan *plan, const PlanRegion *region, const char *source_path);

/* What a plan saved at `plan_path` calls this source. The caller frees the result. */
char *plan_name_source(const char *plan_path, const char *source_path);

/* The absolute folder that holds a file, with no symbolic links. The caller frees the result. */
char *plan_real_folder(const char *path);
