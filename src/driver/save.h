/* save.h: writing one of the user's files, so that it is at every moment either the old one or the new. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* An existing file keeps its mode and owner, and a symbolic link to it stays a link. */
bool save_file(const char *path, GBytes *contents, GError **error);

/* Whether the path names a device, a pipe or an open descriptor: something that can be used only once. */
bool save_is_stream(const char *path);
