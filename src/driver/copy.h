/* copy.h: a changed source in the scratch folder, made to compile as if it stood where the user's does.
 *
 * The emitter's #line directives name the user's file. The rest is done here: the headers beside the source,
 * __BASE_FILE__, __TIMESTAMP__, and the names in debug information. No temporary name reaches the output. */
#pragma once

#include "driver/arguments.h"
#include "driver/scratch.h"

typedef struct {
    const char *source; /* as the command spells it */
    GBytes *text;
    const Arguments *arguments;
    bool is_for_clang;
} CopyRequest;

/* Writes the copy and appends the words that compile it: the user's
 * flags, those that it needs besides, and its path. */
bool copy_prepare(const CopyRequest *request, Scratch *scratch, GStrvBuilder *command, GError **error);
