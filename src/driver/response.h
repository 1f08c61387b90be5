/* response.h: `@FILE` arguments, in the syntax that gcc and clang share. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The words with each `@FILE` replaced by the words in that file, which is relative to `folder` (NULL for
 * the current one). One that is not a readable regular file, or that nests without end, stays as it is. */
char **response_expand(char *const *words, const char *folder);

bool response_write(const char *path, char *const *words, GError **error);
