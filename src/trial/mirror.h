/* mirror.h: a stand-in for the current folder, so that what trials write does not reach the user's files.
 *
 * The nearest files are copies. What is too large or too far to copy, and all around the folder, is a link.
 */
#pragma once

#include "trial/workspace.h"

/* With `is_renewed`, it first forgets what earlier runs did to it. */
const char *mirror_prepare(const Workspace *workspace, const Subject *subject, int slot, bool is_renewed);

/* A free path for a whole copy of the current folder, with links to its neighbours around it. */
const char *mirror_place_for_copy(const Workspace *workspace, const char *name);
