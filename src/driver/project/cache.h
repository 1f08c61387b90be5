/* cache.h: what is learnt of each file, kept between runs.
 *
 * An entry is replaced by renaming and carries a checksum, so concurrent and killed builds need no locks,
 * and a damaged entry is merely absent. Results live in the arena. */
#pragma once

#include "driver/project/digest.h"
#include "front/front.h"

/* A file of the project, and how it is compiled. */
typedef struct {
    FrontRequest request;
    const char *folder; /* where the compiler runs; NULL is the current one */
} Member;

typedef struct Cache Cache;

/* `spare` serves if `folder` cannot be written. No file is parsed after the deadline. */
Cache *cache_open(const char *folder, const char *spare, gint64 deadline);

GVariant *cache_load(const Cache *cache, const char *key, const char *type); /* NULL if absent */
void cache_save(const Cache *cache, const char *key, GVariant *value);       /* takes a floating value */

/* Of the file as it is now, parsed in a child process if need be. NULL if it cannot be analyzed. */
const Digest *cache_digest(Cache *cache, const Member *member);

/* For a file that has been parsed anyway, in the current folder. */
void cache_keep(Cache *cache, const FrontRequest *request, const Unit *unit, const Digest *digest);

/* Changes when the file does, without reading it. */
const char *cache_file_stamp(const char *path);
