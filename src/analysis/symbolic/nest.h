/* nest.h: a loop and all that it runs, in symbolic form.
 *
 * The loop is executed once with symbols for values, callees included. That
 * gives each access an address in terms of loop counters and invariants, and
 * gives the code again with induction variables and walking pointers replaced
 * by their closed forms. The reading is hopeful: it takes loads as stable and
 * unsigned arithmetic as not wrapping, and lists both for graph/ to verify. */
#pragma once

#include "analysis/memory/liveness.h"
#include "analysis/memory/program.h"
#include "analysis/symbolic/polynomial.h"
#include "ir/build.h"

enum { NEST_LARGE_TRIPS = 300 }; /* the guess for a loop whose bounds are not constant */

/* A condition on symbols. NULL is one that is not known. */
typedef struct Test {
    enum { TEST_NOT_NEGATIVE, TEST_AND, TEST_OR } kind;
    const Polynomial *value;
    const struct Test *left, *right;
} Test;

/* When a piece of code runs: in its parent's iterations, and only those that pass the test. */
typedef struct Scope {
    struct Scope *parent;
    Loop *loop; /* the innermost around it; NULL outside the root */
    const Test *test;
    bool is_doubtful; /* this level may skip iterations that pass the test, or repeat them */
    bool is_exact;    /* no level is doubtful */
    void *iterations; /* for polyhedra.c */
} Scope;

typedef struct {
    Variable *variable;
    Node *value;      /* at the start of an iteration */
    Node *last_value; /* after the loop, if that runs at all */
} Induction;

/* The root, or a loop in it whose iterations are known when it starts. */
struct Loop {
    const Node *source;
    Node *code;
    Loop *parent;
    int depth; /* the root has 1 */
    const char *name;
    Symbol *counter;               /* counts up by one */
    const Polynomial *first, *end; /* `end` is NULL if the root has no known bound */
    Variable *primary;             /* the source variable that equals the counter, if any */
    GPtrArray *inductions;
    Scope *scope; /* of its body */
    bool is_counted;
    bool is_in_callee;
    double visits; /* a guess at how often its body runs */
    double cycles; /* of one iteration, without the loops that are known inside it */
};

typedef enum {
    BASE_UNKNOWN,
    BASE_OBJECT,  /* a variable in memory */
    BASE_POINTER, /* where an invariant pointer points */
    BASE_ROWS,    /* where the pointers of a table point */
    BASE_FRESH,   /* what one call of malloc in the nest returns */
    BASE_SCALAR,  /* a variable that has no address */
    BASE_WORLD,   /* streams and other hidden state */
} BaseKind;

typedef struct Base {
    BaseKind kind;
    Variable *variable;
    Node *code;         /* a pointer to it */
    struct Base *table; /* of rows */
    Loop *home;         /* each iteration of this loop has its own; NULL if all share it */
    bool is_hidden;     /* a callee's local, or a literal: no two statements can conflict on it */
    Node *bytes;        /* the size of all that it points to, if that is a whole heap block; else NULL */
    bool is_named_by_callee;
    bool is_exposed; /* its address is stored, compared with another base's or made a number */
} Base;

/* A value that generated code computes once, before the nest. */
typedef struct {
    Variable *variable;
    Node *definition;
    Symbol *symbol;
    Base *base;                      /* if it is a pointer */
    const Base *source;              /* if it is a load: from where, */
    const Polynomial *source_offset; /* and at what offset */
    bool is_safe;                    /* it can be evaluated even if the nest would not */
    GPtrArray *uses;                 /* of Use */
} Invariant;

typedef struct {
    const Node *site;
    Scope *scope;
    bool follows_exit; /* a call before it may end the program */
} Use;

typedef struct {
    const Node *site; /* an lvalue, or a call of the library */
    Node *code;       /* the lvalue in the nest's code; NULL in a callee */
    Base *base;
    const Polynomial *row;           /* for BASE_ROWS: the index in the table */
    const Polynomial *offset, *size; /* in bytes; both NULL for anywhere in the base */
    const Places *places;            /* from a summary; else NULL */
    Scope *scope;
    int order;
    bool is_write;
    bool is_certain;         /* it touches all of these bytes whenever its scope runs */
    Operation update;        /* it is half of a statement `x = x OP y` whose value is not used */
    Invariant *invariant;    /* it is a load that was taken as stable */
    Base *rows;              /* likewise, of a pointer to one of these rows */
    Node *closed;            /* the lvalue in counters and invariants alone, or NULL */
    const Polynomial *plane; /* if the row's table is itself a row: its index in the outer table */
    const Node *call;        /* whose summary it comes from; `site` is then only a sample */
    int argument;            /* of that call, as in Effect */
    GPtrArray *contacts;     /* for graph/classes.c */
} Access;

/* `value` must lie within `type` wherever `scope` runs; with no type, it must not be negative. */
typedef struct {
    const Polynomial *value;
    const Type *type;
    Scope *scope;
    const Node *site;
} Obligation;

typedef struct {
    EffectFlags flags;
    const Node *site;
    const char *reason; /* set where the flags would mislead */
    int order;          /* of the next access */
} Hazard;

/* What is known of a statement node of the nest's code. */
typedef struct {
    Scope *scope;
    Loop *loop;     /* if it is one */
    bool is_affine; /* an `if` that its arms' scopes describe exactly */
    double weight;  /* a guess at its cycles in the whole nest */
    int first, end; /* its accesses */
} Piece;

typedef struct {
    const Program *program;
    const Function *function;
    Node *source; /* the loop, perhaps rewritten by steps */
    Namer *namer;
    Node *code;  /* a block that does the same, in terms of counters and invariants */
    Node *start; /* what is left of the root's start statement */
    Loop *root;
    GPtrArray *loops, *accesses, *invariants, *obligations, *hazards, *symbols;
    GHashTable *pieces;    /* Node to Piece */
    GPtrArray *assigned;   /* the outer scalars that the source assigns */
    GPtrArray *live;       /* those of them that are read after it */
    bool may_exit;         /* a call in it may not return */
    const Node *failure;   /* what stopped the reading; then nothing else is valid */
    const char *complaint; /* and why */
} Nest;

/* `distrusted` holds the source nodes whose hopeful reading proved wrong. */
Nest *nest_read(const Program *program, const Function *function, Node *loop, GHashTable *distrusted);

/* An expression of the nest's code in the source's own variables, for questions about pointers. */
Node *nest_unhoist(const Nest *nest, Node *code);

const Base *base_root(const Base *base);                  /* of rows, the table that a variable names */
bool loop_contains(const Loop *outer, const Loop *inner); /* NULL contains all; a loop contains itself */
Loop *loop_common(Loop *first, Loop *second);
Loop *loop_at_depth(Loop *loop, int depth);
int loop_depth(const Loop *loop); /* 0 for NULL */
const Induction *loop_induction(const Loop *loop, const Variable *variable);
bool scope_is_within(const Scope *scope, const Scope *outer);
bool scope_is_rectangular(const Scope *scope); /* no bound or test around it depends on an outer counter */

Symbol *nest_symbol(Nest *nest, Symbol wanted); /* the one symbol that equals `wanted` */
