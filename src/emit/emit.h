/* emit.h: the user's file with some statements replaced. All other text survives byte for byte. */
#pragma once

#include "ir/print.h"

typedef struct {
    const Function *function;
    const Node *original; /* a statement of that function whose span is exact; edits do not nest */
                          /* or a new block that holds and spans a run of statements of one block */
    const char *comment;  /* one line on what was done */
    Node *replacement;    /* code that has the node `original` in it exactly once, as the fallback */
    const char *name;     /* if set, `original` is a name, and this one takes its place; the rest is unused */
    const GPtrArray *assumptions; /* of strings: sentences for the comment; may be NULL */
} Edit;

/* Text to put into the user's own, outside the edits or at their ends. */
typedef struct {
    unsigned position;
    const char *text;  /* with as many line breaks as it replaces, unless it ends the file */
    unsigned replaced; /* how many bytes give way to it */
} Insertion;

/* In a replacement, a NODE_TEXT of this text stands for `CONDITION && `, where the condition holds while
 * the macros that the edit relies on keep their values; or for nothing, if no guard is needed. */
#define EMIT_MACRO_GUARD PRINT_GUARD

typedef enum {
    EMIT_FOR_COMPILER, /* built at once with the same flags: #line everywhere, no guards on macros */
    EMIT_FOR_PEOPLE,   /* read and kept: #line only if the program can tell, guards on macros */
} EmitPurpose;

/* With the parts of the runtime that the edits use. Insertions, which may be NULL, are in the order of the
 * text. The caller frees the result. */
GString *emit_unit(const Unit *unit, const GPtrArray *edits, const GPtrArray *insertions,
                   EmitPurpose purpose);
