/* compiler.h: which real compiler stands behind heddle.
 *
 * A user may have made `cc` a link to heddle, or a script that calls it. The search skips heddle itself,
 * and every program that an outer heddle has already called, so such a chain ends at a real compiler. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* HEDDLE_CC's words, else `suggested` (which may be NULL) if there is such a program, else `cc`. */
char **compiler_find(const char *suggested, GError **error);

/* Whether this heddle was called, through some wrapper, as another heddle's real compiler. */
bool compiler_is_nested(void);

/* Tells any heddle among this process's children that the compiler has been tried. */
void compiler_mark_tried(char *const *compiler);

/* Whether a program of this name is heddle standing in for a compiler. */
bool compiler_is_stand_in_name(const char *program);

/* What the compiler prints for these arguments; empty if it cannot be run. The caller frees the result. */
char *compiler_ask(char *const *compiler, char *const *question);
bool compiler_is_clang(char *const *compiler);
