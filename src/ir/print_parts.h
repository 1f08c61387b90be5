/* print_parts.h: what the files of the printer share. */
#pragma once

#include "ir/print_layout.h"

typedef struct {
    const PrintRequest *request;
    Layout layout;
    unsigned begin, end;     /* the bytes of the main file whose place the code takes */
    GHashTable *inner_names; /* of the variables that those bytes declare; NULL if there are none */
    bool is_describing;      /* for a message: any exact text will do, and conversions do not matter */
    bool has_failed;         /* something had no faithful spelling */
} Printer;

/* How tightly an expression binds. */
typedef enum {
    BINDS_COMMA,
    BINDS_ASSIGNMENT,
    BINDS_CONDITIONAL,
    BINDS_OR,
    BINDS_AND,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_EQUALITY,
    BINDS_ORDER,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_PREFIX,
    BINDS_POSTFIX,
} Binding;

/* print_type.c */
void print_declarator(Printer *printer, const Type *type, const char *name); /* `name` may be NULL */

/* print_conversion.c: which conversions can be left to C. */
bool conversions_are_as_written(const Node *node); /* those of its children, as in its origin */
const Node *conversion_bare_child(const Node *parent, int index);
const Node *conversion_skip_idle(const Node *expression); /* those that C performs anywhere */

/* print_expression.c */
void print_expression(Printer *printer, const Node *node, Binding least);
void print_child(Printer *printer, const Node *parent, int index);          /* an expression */
void print_enclosed_child(Printer *printer, const Node *parent, int index); /* between parentheses */

/* print_statement.c. A statement starts where the open line is, and leaves its last line open. */
void print_statement(Printer *printer, const Node *node);
bool declaration_is_plain(const Node *declaration); /* its children say all that it declares */
void print_code(Printer *printer, const Node *code);

/* print_source.c */
bool source_is_usable(const Printer *printer, const Node *node);
bool source_is_parenthesized(const Printer *printer, const Node *node);
void print_source(Printer *printer, const Node *node);        /* its origin's text, with changed children */
bool print_opaque_source(Printer *printer, const Node *node); /* for what has no other spelling */
