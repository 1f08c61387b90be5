/* orders.h: `heddle cc` as the compiler of a trial. The runner's orders reach it through the environment,
 * since a project's own build may stand between them. */
#pragma once

#include "plan/plan.h"

#define ORDERS_FOLDER "HEDDLE_TRIAL"      /* the trial's own, which holds the files below */
#define ORDERS_FLAGS "HEDDLE_TRIAL_FLAGS" /* words for the shell, to follow the command's own */
#define ORDERS_COMPILER "HEDDLE_TRIAL_CC" /* in place of the real compiler */
#define ORDERS_TREE "HEDDLE_TRIAL_TREE"   /* the copy of a project that is built, if any */
#define ORDERS_HOME "HEDDLE_TRIAL_HOME"   /* and what it is a copy of */

#define ORDERS_INSTRUMENTS "instruments" /* JSON */
#define ORDERS_REQUESTS "requests"       /* if this folder exists, it gets each source's AnalysisRequest */
#define ORDERS_LINKED "linked"           /* gets the path of each executable that is linked, on a line */
#define ORDERS_OBJECTS "../objects"      /* the cache of all trials */

/* Does the work of the compiler command, and returns its status. A refused step fails it. */
int orders_compile(char **compiler, char **words, const Plan *plan);

/* The real path, and for a file under `from`, its twin under `to`. `from` may be NULL. The caller frees it.
 */
char *orders_move_path(const char *path, const char *from, const char *to);
