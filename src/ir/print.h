/* print.h: IR as C text.
 *
 * Unchanged code keeps the spelling of the source, with its comments and macros. The rest is printed from
 * its structure, with the conversions and parentheses that keep its meaning. Results live in the arena. */
#pragma once

#include "ir/ir.h"

/* An expression on one line, for messages: in the user's spelling where it has one. */
const char *ir_describe(const Unit *unit, const Node *expression);

/* Whether `node` can be printed inside `function`, at the offset `position` of the main file. It cannot if
 * it holds an opaque node without copyable text, a label or a static local, or a type with no name there;
 * or if a moved node names a global, function or type that is undeclared, shadowed or a macro there. */
bool ir_is_printable(const Unit *unit, const Function *function, unsigned position, const Node *node);

typedef struct {
    const char *text;  /* with its indentation, without its line break */
    unsigned source;   /* an offset in the line of the main file that it stands for */
    bool has_source;   /* it is not new code */
    bool is_pinned;    /* its meaning may depend on its line number */
    bool is_continued; /* it follows the line before in the user's text: nothing may come between them */
    bool is_original;  /* it stands for the request's `original`; its text is only the indentation */
} PrintedLine;

typedef struct {
    const Unit *unit;
    const Node *original; /* the statement whose place the code takes; may be NULL */
    const char *margin;   /* the indentation of the outermost lines */
    const char *step;     /* one level of indentation */
    const char *guard;    /* what PRINT_GUARD stands for; may be NULL */
    GHashTable *telling;  /* a set of the words that reveal the line they are on; may be NULL */
    bool pins_all;        /* no piece of the user's text shares a line with one from another line */
    bool ignores_text;    /* print from the structure whatever can be */
} PrintRequest;

#define PRINT_GUARD "\001" /* in a NODE_TEXT */

/* A statement or a run of them, as a list of PrintedLine. */
GPtrArray *ir_print(const PrintRequest *request, const Node *statement);
