/* directives.h: the preprocessing directives of the main file, as written. Results live in the arena. */
#pragma once

#include "ir/ir.h"

typedef struct Directive Directive;

struct Directive {
    unsigned begin, end; /* from its `#` to its last line break, without that */
    const char *name;    /* "define", "if"...; "line" also for `# 12 "file"` */
    const char *operand; /* the rest, without comments */
    bool follows_code;   /* there are tokens between the directive before and this one */
};

GPtrArray *directives_find(const Unit *unit); /* in order, also those in branches not taken */
bool directive_is(const Directive *directive, const char *name);
const Directive *directive_at(const GPtrArray *directives, unsigned position); /* NULL outside all */

/* The directive that opens (`way` is -1) or closes (1) the branch that another is in; NULL outside any. */
const Directive *directives_branch_edge(const GPtrArray *directives, guint index, int way);

/* From an #if to its #endif. */
typedef struct {
    unsigned begin, end;
    GHashTable *tested;  /* the words of its conditions */
    GHashTable *defined; /* the macros that any of its branches defines */
    bool holds_code;     /* more than definitions of macros */
} Group;

GPtrArray *directives_group(const GPtrArray *directives); /* of Group, inner ones first */

unsigned directives_text_start(const Unit *unit); /* after a byte order mark */
