/* subject.h: the program to tune, as the user described it. */
#pragma once

#include "driver/database.h"

typedef struct {
    /* Either `build`, a shell command for the current folder, or the files. */
    const char *build;
    const GPtrArray *compilations; /* of Compilation */
    const char *database;          /* where they come from; or NULL */
    char **link_flags;             /* with a database */

    char **commands;   /* for the shell; `{}` is the program */
    char **outputs;    /* files that they write; never NULL */
    const char *check; /* judges a run in place of the comparison; or NULL */
    double tolerance, absolute_tolerance;
    GPtrArray *ignored; /* of GRegex */

    double budget; /* seconds, or INFINITY */
    int jobs;
    char **launcher; /* the words before each job's own; or NULL */

    const char *plan_path; /* where the result goes, which also names the workspace */
    const char *log_path;  /* NULL for one in the cache */
    bool is_fresh;         /* earlier trials in the log are not used */
} Subject;
