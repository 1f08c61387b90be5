/* settings.h: what the environment asks of heddle. */
#pragma once

#include <stdbool.h>

bool settings_is_forced(void); /* HEDDLE_FORCE */
bool settings_is_strict(void); /* HEDDLE_STRICT: heddle's own faults are errors, not a plain build */
int settings_time_limit(void); /* HEDDLE_TIME_LIMIT: seconds for one file's analysis */

/* A variable's text; NULL if it is unset or empty. */
const char *settings_text(const char *name);

/* Absolute paths, which the caller frees. */
char *settings_project(void); /* HEDDLE_PROJECT; NULL if it is not set */
char *settings_cache(void);   /* HEDDLE_CACHE, or a folder in the user's cache */
