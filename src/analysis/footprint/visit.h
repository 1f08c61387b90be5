/* visit.h: running a function's body on symbols, path by path, to list what it touches.
 *
 * Callees are entered, but for the function itself. A loop is entered once, from a state that covers all its
 * iterations. A Path is never changed once another function has seen it, and a list of them is a GPtrArray.
 */
#pragma once

#include "analysis/footprint/footprint.h"

/* An object that pointers lead into. Two bases may be one object, unless one is private. */
typedef struct {
    Variable *variable; /* NULL if private: the call has made the object itself */
    bool is_pointee;
    const Field *field; /* as in a Zone */
} Anchor;

/* Names a value about which only the results of comparisons are known, or a member of it. */
typedef struct {
    int number; /* 0 names nothing */
    const Field *field;
} Token;

/* Where arithmetic wraps, `number` is only congruent to the value: see integer_exact(). */
typedef struct {
    const Linear *number; /* an integer, or a pointer's distance in bytes from its base */
    const Anchor *base;
    Token token;
} Content;

typedef struct {
    const Variable *variable;
    Content content; /* for a variable in memory, its address */
} Binding;

/* What was loaded or stored, the latest first. */
typedef struct Cell {
    const struct Cell *earlier;
    Content address;
    const Type *type;
    Token token;
    bool is_stored;
} Cell;

typedef struct Ranking {
    const struct Ranking *earlier;
    Token left, right;
    bool is_less;
    bool may_be_unordered; /* one may be a NaN */
} Ranking;

/* So that each `n / 2` is the same symbol. */
typedef struct Quotient {
    const struct Quotient *earlier;
    const Linear *dividend, *symbol;
    long divisor;
} Quotient;

typedef struct {
    Facts *facts;
    int symbols; /* each path numbers its own */
    const Binding *bindings;
    int bound;
    const Cell *cells;
    const Ranking *rankings;
    const Quotient *quotients;
    int stores;     /* rises with each change of memory */
    Content result; /* of the expression just evaluated */
} Path;

typedef struct {
    Facts *facts;
    Content address;
    const Linear *size;
    bool is_write;
    const Node *site;
    const Places *places; /* NULL if `site` is the lvalue */
} Touch;

typedef struct {
    const Path *path;
    const Content *arguments; /* exact */
    const Node *site;
} Descent;

/* The paths that have jumped, and wait to be picked up. */
typedef struct {
    GPtrArray *breaks, *continues, *returns;
} Jumped;

typedef struct {
    const Program *program;
    const Function *function;
    bool follows_contents; /* keep cells and rankings, which show where a scan must stop */
    bool has_scan;         /* some loop's condition compares contents */
    GPtrArray *touches;    /* of Touch */
    GPtrArray *descents;   /* of Descent: the function's calls of itself */
    GPtrArray *bases;      /* of Anchor: those that are not private */
    GPtrArray *entered;    /* of Function */
    Jumped jumped;
    int tokens, steps, rankings;
    const char *obstacle;
    const Node *site;
} Visitor;

/* visit.c: paths, variables and calls */
GPtrArray *path_alone(const Path *path); /* empty for NULL */
void path_gather(GPtrArray *paths, const GPtrArray *more);
Path *path_with(const Path *path, Content result);
Path *path_assume(const Path *path, const Linear *form); /* NULL if it must be negative there */
Path *path_bind(const Path *path, const Variable *variable, Content content);
const Content *path_find(const Path *path, const Variable *variable);
bool visit_holds_value(const Variable *variable); /* its binding is its value, not its address */
Path *visit_define(Visitor *visitor, const Path *path, const Variable *variable, Content value);
const Anchor *visit_base(Visitor *visitor, Variable *variable, bool is_pointee);
Content visit_member_base(Visitor *visitor, Content record,
                          const Field *field); /* where that member points */
Content visit_unknown(Visitor *visitor);
GPtrArray *visit_give_up(Visitor *visitor, const char *obstacle, const Node *site); /* no paths */
bool visit_goes_on(Visitor *visitor);
GPtrArray *visit_call(Visitor *visitor, const Path *path, const Node *call, const Content *operands);

/* integers.c */
const Linear *integer_exact(const Visitor *visitor, const Path *path, const Linear *number, const Type *type);
Content integer_convert(Visitor *visitor, const Path *path, Content value, const Type *from, const Type *to);
GPtrArray *integer_operate(Visitor *visitor, const Path *path, Operation operation, const Type *type,
                           const Content *operands, const Type *right_type);
void integer_compare(const Path *path, Operation operation, const Linear *difference, GPtrArray *yes,
                     GPtrArray *no);

/* contents.c */
Path *contents_load(Visitor *visitor, const Path *path, Content address, const Node *lvalue);
Path *contents_store(Visitor *visitor, const Path *path, Content address, const Node *lvalue, Content value);
Path *contents_forget(const Path *path);
void contents_compare(Visitor *visitor, const Path *path, const Node *comparison, const Content *operands,
                      GPtrArray *yes, GPtrArray *no);

/* A kind of element at which a scan stops: one that is not less than a pivot, or not greater. */
typedef struct {
    const Anchor *base;
    const Type *type;
    const Field *field;
    Token pivot;
    bool is_high;  /* not less */
    bool is_ahead; /* for a scan that goes upward */
} Stopper;

GPtrArray *contents_stoppers(const Path *path, const Node *loop);        /* the kinds that are in memory */
GPtrArray *contents_positions(const Path *path, const Stopper *stopper); /* of Linear, in elements */
void contents_place(Visitor *visitor, Path *path, const Stopper *stopper, const Linear *position);

/* expression.c */
GPtrArray *visit_expression(Visitor *visitor, const Path *path, const Node *node);
void visit_condition(Visitor *visitor, const Path *path, const Node *node, GPtrArray *yes, GPtrArray *no);

/* statement.c */
GPtrArray *visit_statement(Visitor *visitor, const Path *path, const Node *node);

/* invariant.c: one path that covers several which all continue `origin`. */
typedef struct Cover Cover;

Cover *cover_new(Visitor *visitor, const Path *origin, const Node *loop); /* covers `origin` itself */
bool cover_extend(Cover *cover, const GPtrArray *paths);                  /* whether it had to change */
const Path *cover_path(Cover *cover);
const Path *cover_all(Visitor *visitor, const Path *origin, const GPtrArray *paths);

/* premises.c */
enum { PREMISES_NONE }; /* as `largest`: ask nothing of the arguments */

void premises_guess(Footprint *footprint, const Function *function, bool orders_pairs, long largest);
const Path *premises_enter(Visitor *visitor, const Footprint *footprint);
const Linear *const *premises_measure(const Visitor *visitor, const Footprint *footprint,
                                      const Descent *descent);
bool premises_weaken(const Visitor *visitor, Footprint *footprint); /* drops those that a descent may break */
