/* print_scan.h: the words and lines of C text, without preprocessing it. Results live in the arena. */
#pragma once

#include "ir/ir.h"

/* The end of the comment, literal, word or single character that starts at `at`. */
const char *scan_token(const char *at, const char *end);
bool scan_is_word(const char *at);
bool scan_is_comment(const char *at, const char *end);

GHashTable *scan_set(void); /* an empty set of strings */

/* Adds the identifiers that are outside comments and literals. */
void scan_add_words(GHashTable *words, const char *text, size_t length);

/* The identifiers in some bytes of the main file, and in the user's macros that those bytes expand. */
GHashTable *scan_expanded_words(const Unit *unit, unsigned begin, unsigned end);
bool scan_sets_meet(GHashTable *few, GHashTable *many);

/* The index in unit->macro_uses of the first use at or after `position`. */
guint scan_first_macro_use(const Unit *unit, unsigned position);

/* The length of the line break at `at`: LF, CRLF or CR; 0 if there is none. */
int scan_line_break(const char *at, const char *end);
const char *scan_line_end(const char *at, const char *end);
unsigned scan_line_start(const Unit *unit, unsigned position);
const char *scan_indentation(const Unit *unit, unsigned position); /* of the line that holds `position` */
