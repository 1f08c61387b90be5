/* digest.h: a unit's IR as bytes, for the analysis of other files.
 *
 * The meaning is kept apart from the places, so its hash survives new comments and other spellings of a path.
 * Code that is read back is foreign: it has no text, and nothing that only it declares can be named.
 * Results live in the arena. */
#pragma once

#include "ir/ir.h"

typedef struct {
    GBytes *meaning, *places;
    guint32 size; /* in nodes */
} Digest;

/* Records with the same name and layout are one type, in whatever file they are declared. */
typedef struct Layouts Layouts;

typedef struct {
    Dialect dialect; /* only what it says of aliasing, overflow and errno */
    GPtrArray *functions, *globals;
    GPtrArray *nodes, *variables; /* all of them; the reader may still change these */
} Foreign;

Layouts *digest_layouts(void);

/* Adds the unit's records to `layouts`. */
Digest digest_write(const Unit *unit, Layouts *layouts);

/* The bytes must be this very program's. Paths are made absolute from `folder`, unless that is NULL. */
Foreign *digest_read(const Digest *digest, const char *folder, Layouts *layouts);

const char *digest_hash(const Digest *digest);
