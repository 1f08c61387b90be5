/* cursor.h: small conveniences over libclang. Results live in the arena. */
#pragma once

#include "ir/arena.h"

#include <clang-c/Index.h>

const char *string_take(CXString string);
const char *cursor_name(CXCursor cursor);
GArray *cursor_children(CXCursor cursor); /* of CXCursor */

/* The token at the cursor's location as it is spelled, even inside a macro or after pasting. */
const char *cursor_token(CXCursor cursor);

/* A declaration as libclang prints it; if `is_terse`, without its body or initializer. */
const char *cursor_print(CXCursor cursor, bool is_terse);

/* libclang ignores side effects when it folds, so ask only about expressions that have none. */
bool cursor_fold(CXCursor cursor, long *value);

/* A table keyed by cursors. Look up with a cursor's address; insert with cursor_table_set(). */
GHashTable *cursor_table(void);
void cursor_table_set(GHashTable *table, CXCursor cursor, void *value);

/* A token's text without line splices, kept in `strings`. */
const char *token_text(CXTranslationUnit translation, CXToken token, GStringChunk *strings);

GArray *array_new(size_t element_size);
