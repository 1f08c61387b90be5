/* index.h: which files of a project seem to define a function, going by their text alone.
 *
 * It spares parsing files that do not matter. It is only a hint: the digest decides. */
#pragma once

#include "driver/project/cache.h"

/* By a function's name, a list of positions in `paths`. It is kept in the cache under `key`. */
GHashTable *index_build(const Cache *cache, const char *key, const GPtrArray *paths);
