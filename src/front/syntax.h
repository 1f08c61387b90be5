/* syntax.h: libclang's tree for one definition, tidied and measured, and its lowering to IR.
 *
 * libclang repeats some children, omits others and knows little of macros. The Syntax tree mends that
 * once, so that lowering can rely on each child's role and span. */
#pragma once

#include "front/reader.h"
#include "ir/build.h"

/* An expression as a statement, for which libclang has no cursor: [expression]. */
#define SYNTAX_EVALUATE CXCursor_NoDeclFound

typedef struct Syntax Syntax;
struct Syntax {
    CXCursor cursor;
    enum CXCursorKind kind;
    CXSourceRange extent;
    Syntax **child; /* those of a `for` are its four parts, each of which may be NULL */
    int count;

    Place place;
    Range range;                   /* in place.source, widened to whole macro uses */
    const Expansion *first, *last; /* the macro uses that it begins and ends in, if any */
    bool is_ragged;                /* its end is in another file, or its `;` cannot be found */
    Span span;

    bool is_off, has_directive, is_openmp;
};

/* syntax.c: NULL, with the reader's error set, if it nests too deeply. Free the tree with syntax_free(). */
Syntax *syntax_read(Reader *reader, CXCursor definition);
void syntax_free(Syntax *syntax);
bool syntax_is_statement(const Syntax *syntax);
bool syntax_is_expression(const Syntax *syntax);
bool syntax_is_conversion(const Syntax *syntax); /* an implicit one */
Syntax *syntax_last(const Syntax *syntax);       /* its last child, or NULL */

/* Gives `node` the place and marks of `syntax`. The second is for nodes that have no text of their own. */
Node *syntax_stamp(const Syntax *syntax, Node *node);
Node *syntax_stamp_part(const Syntax *syntax, Node *node);

/* loop_headers.c: gives each `for` under the definition its four children. */
void loop_headers_fill(Reader *reader, Syntax *definition);

/* spans.c */
void spans_prepare(const Reader *reader); /* once, after the pragmas are read */
void spans_measure(const Reader *reader, Syntax *definition);

typedef struct {
    Function *function;
    Place place;
} Definition;

/* marks.c: applies the pragmas in and before a function, then reports those that fit nowhere. */
void marks_apply(Reader *reader, Syntax *definition);
void marks_finish(Reader *reader, const GPtrArray *definitions); /* of Definition, in order */

/* attributes.c */

typedef struct {
    bool is_const, is_pure, is_noreturn, is_weak, is_gnu_inline, returns_twice, may_alias, is_overloaded;
    bool is_entry;   /* something outside the program's text uses it */
    bool is_renamed; /* its symbol is, or stands for, another */
    bool has_cleanup;
    bool is_unusual; /* any attribute that is not known to be harmless */
} Attributes;

/* Adds those of one declaration. */
void attributes_read(Reader *reader, CXCursor declaration, Attributes *attributes);

/* types.c */

const Type *types_lower(Reader *reader, CXType type);
CXType types_inner(CXType type); /* what a pointer points to or an array holds */
const Type *types_of(Reader *reader, CXCursor cursor);
const Type *types_decay(const Type *type); /* of the value of an expression of this type */
const Type *types_qualify(const Type *type, bool is_const, bool is_volatile);
const Type *types_with_may_alias(const Type *type);
const Field *types_field(Reader *reader, CXCursor declaration);

/* The fields that lead from `record` to `field`: anonymous members, then itself. Empty if none do. */
GPtrArray *types_path(const Type *record, const Field *field);

/* declarations.c: fills the unit's functions and globals. `cursors` are the translation unit's children, and
 * `unknown_attributes` the Places of the attributes that libclang dropped. */

void declarations_read(Reader *reader, const GArray *cursors, const GArray *unknown_attributes);

/* entities.c */

Variable *entities_variable(Reader *reader, CXCursor declaration);
Function *entities_function(Reader *reader, CXCursor declaration); /* counts as taking its address */
void entities_note_call(Reader *reader, const Function *function); /* takes that back */
bool entities_is_overloaded(const Reader *reader, const Function *function);

/* statements.c */

Node *lower_statement(Reader *reader, const Syntax *syntax);
Node *lower_initializer(Reader *reader, const Syntax *declaration, const Type *type); /* or NULL */

/* expressions.c */

Node *lower_expression(Reader *reader, const Syntax *syntax);
Node *lower_conversion(Node *value, const Type *type);      /* an implicit one, if any is needed */
Node *lower_constant(Reader *reader, const Syntax *syntax); /* NULL unless it folds to an integer */

/* With all its statements and expressions as children, or with `children`. */
Node *lower_opaque(Reader *reader, const Syntax *syntax, const char *construct);
Node *lower_opaque_of(Reader *reader, const Syntax *syntax, const char *construct, const GPtrArray *children);

/* initializers.c */

Node *lower_list(Reader *reader, const Syntax *syntax, const Type *type);

/* sizes.c */

Node *lower_sizeof(Reader *reader, const Syntax *syntax);

/* The expressions that the type spelled in `syntax` evaluates, of the children before `end`. */
GPtrArray *sizes_lower(Reader *reader, const Syntax *syntax, int end);
bool sizes_have_effects(const GPtrArray *sizes);

/* Puts the sizes into the variable's type as its lengths, and takes them out of the list. */
void sizes_attach(const Syntax *declaration, Variable *variable, GPtrArray *sizes);
