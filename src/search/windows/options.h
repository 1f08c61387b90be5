/* options.h: what the window search may vary in a region's steps, and which of those choices interact.
 *
 * An option only edits the words of steps. Whether the result is legal is found when its trial is built. */
#pragma once

#include "plan/plan.h"

typedef struct {
    const char *name;
    const char *values;  /* the usual ones, the most promising first */
    const char *pattern; /* of one that a definition file may give */
    const char *step;    /* the steps that it edits */
    void (*edit)(PlanRegion *region, guint step, const char *name, const char *value); /* NULL if none */
} Option;

enum { OPTION_FORM, OPTION_WEIGHTS }; /* the first two, which need more than words */

/* The options of a tuning: the usual ones, or those of a definition file. It lives in the arena. */
typedef struct Definition {
    char ***values; /* for each option; NULL-terminated */
    int *groups;    /* the components of the graph of their dependences */
} Definition;

/* `path` may be NULL. An error starts with its line. */
Definition *definition_read(const char *path, GError **error);
bool definition_set(Definition *definition, const char *name, char **values, const char *place,
                    GError **error);
char **definition_values(const Definition *definition, const char *name);

/* Those of a region first, then those of the program, whose `step` is NULL. */
extern const Option options_all[];
extern const int options_count;
extern const char *const options_dependences; /* the names that usually depend on each other */

void option_apply(const Option *option, PlanRegion *region, const char *value);

/* Sets KEY=VALUE among a step's words; NULL removes it. */
void option_set_word(PlanStep *step, const char *key, const char *value);
