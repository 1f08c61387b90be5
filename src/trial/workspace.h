/* workspace.h: where trials are built and run, away from the user's files.
 *
 * It lies in heddle's cache, which the nodes of a cluster share, and is named after the plan. So a tuning
 * that was killed leaves nothing that the next one does not clear. */
#pragma once

#include "driver/scratch.h"
#include "trial/subject.h"

typedef struct {
    Scratch *scratch;
    const char *folder;
    const char *kept; /* the start of the names of files that outlast it */
    const char *home; /* the real current folder */
    int lock;
} Workspace;

Workspace *workspace_open(const Subject *subject, GError **error); /* in the arena */
void workspace_close(Workspace *workspace);

const char *workspace_folder(const Workspace *workspace, const char *name); /* makes it, if need be */

/* A folder for the PATH, in which the usual names of compilers lead to heddle. */
const char *workspace_compilers(const Workspace *workspace);
