/* print_layout.h: pieces of text to indented lines that know where they come from. */
#pragma once

#include "ir/print.h"

typedef struct {
    const PrintRequest *request;
    GPtrArray *lines;   /* of PrintedLine: the finished ones */
    PrintedLine line;   /* the open one, but for its text */
    GString *text;      /* of the open line, without its indentation */
    const char *indent; /* of the open line */
    const char *margin; /* the indentation of lines to come */
    GPtrArray *margins; /* the one outside each open brace */
    int hanging;        /* extra levels for the next line: it is the body of headers without braces */
    bool is_rigid;      /* the open line must not be broken */
    char quote;         /* that opened the literal that new code is in; or 0 */
} Layout;

Layout layout_new(const PrintRequest *request);
GPtrArray *layout_finish(Layout *layout);

/* New code. Its braces and line breaks steer the indentation. */
void layout_code(Layout *layout, const char *code);

/* A name or a literal, which steers nothing. */
void layout_word(Layout *layout, const char *word);

/* Bytes of the main file. Their later lines move from the indentation `from` to `to`; if `from` is NULL
 * they stay as they are. */
void layout_source(Layout *layout, unsigned begin, unsigned end, const char *from, const char *to);

/* Says that the open line stands for the one at `position`, unless it stands for another already. */
void layout_mark(Layout *layout, unsigned position);

void layout_original(Layout *layout);
void layout_end_line(Layout *layout); /* unless it is empty */
const char *layout_indentation(const Layout *layout);
bool layout_in_directive(const Layout *layout);

/* Whether the last thing written is the header of an `if`, `else` or loop. */
bool layout_awaits_body(const Layout *layout);

/* Writes the brace that opens that body, on the header's line. */
void layout_open_body(Layout *layout);
