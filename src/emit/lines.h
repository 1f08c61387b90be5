/* lines.h: what __FILE__ and __LINE__ are at each place of the main file, and whether the program can tell.
 * Results live in the arena. */
#pragma once

#include "ir/ir.h"

typedef struct {
    const char *file; /* a C string literal */
    long line;
} LinePlace;

typedef struct LineMap LineMap;

LineMap *lines_map(const Unit *unit, const GPtrArray *directives);
LinePlace lines_place(const LineMap *map, unsigned position);

/* The set of words whose use reveals its file or line; NULL if the program uses none. */
GHashTable *lines_telling_words(const Unit *unit, const GPtrArray *directives);

const char *lines_quote(const char *text); /* as a C string literal */
