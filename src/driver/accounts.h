/* accounts.h: what was decided for each loop, as JSON that outlives the analysis.
 *
 * Every report is drawn from this form; docs/commands.md lists its keys. */
#pragma once

#include "model/decide.h"

#include <jansson.h>

/* With `is_absolute`, relative file names are resolved against the current folder. */
json_t *accounts_to_json(const Decision *decision, bool is_absolute);

/* A JSON string, with U+FFFD for bytes that are not UTF-8; JSON's null for NULL. */
json_t *accounts_string(const char *text);

/* An object with the keys file, line and column. */
json_t *accounts_place(Span span, bool is_absolute);

/* json_decref(), in the form that arena_adopt() takes. */
void accounts_release(void *value);
