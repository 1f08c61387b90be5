/* reader.h: the state of the symbolic execution, shared by the files of this folder. */
#pragma once

#include "analysis/symbolic/nest.h"
#include "ir/walk.h"

typedef struct Debt {
    Obligation *obligation;
    const struct Debt *next;
} Debt;

/* An expression's value, or an lvalue's address. */
typedef struct {
    Node *code;
    Node *closed;             /* the same without effects, in counters and invariants alone; or NULL */
    const Polynomial *number; /* an integer, or a pointer's offset from its base */
    Base *base;
    const Polynomial *row, *plane;
    const Test *test;
    bool may_wrap;     /* `number` is right only modulo the size of the type */
    const Debt *debts; /* what `number` and `test` take for granted */
} Value;

typedef struct Binding {
    Variable *variable;
    Value value;
    const struct Binding *next;
} Binding;

typedef struct {
    Nest *nest;
    const Dialect *dialect;
    GHashTable *distrusted;
    const Binding *bindings;
    Scope *scope;
    GPtrArray *bases;
    GHashTable *lengths; /* a variable-length array type declared in the nest, to its Polynomial */
    GPtrArray *callers;  /* the functions being read, outermost first */
    int trials;          /* the code is being read only to find induction variables */
    double weight;       /* how often this code runs in an iteration of the innermost known loop */
    double spent;        /* a guess at the cycles of all that has been read */
    bool is_coarse;      /* the nest has so many branches that only its loops' bounds are modelled */
    long fuel;
    Value returned;
} Reader;

/* value.c */
const Test *test_not_negative(const Polynomial *value);
const Test *test_join(bool is_and, const Test *left, const Test *right);
const Test *test_not(const Test *test);
bool test_is_exact(const Test *test);
Value value_unknown(Reader *reader, Node *code);
const Polynomial *value_between(Reader *reader, const Polynomial *low, const Polynomial *high);
const Polynomial *value_floor(Reader *reader, const Polynomial *operand, long divisor, SymbolKind rounding);
const Polynomial *value_minimum(Reader *reader, const Polynomial *first, const Polynomial *second);
const Polynomial *value_maximum(Reader *reader, const Polynomial *first, const Polynomial *second);
const Debt *debts_join(const Debt *first, const Debt *second);
void value_owe(Reader *reader, Value *value, const Polynomial *number, const Type *type, const Node *site);
Value value_exact(Reader *reader, Value value, const Node *site); /* one that does not wrap */
void value_commit(Reader *reader, const Value *value);            /* the nest now relies on its debts */
Value value_invariant(Reader *reader, Node *definition, const char *hint, const Node *site, bool is_safe);
Value value_of_invariant(Invariant *invariant);
Invariant *invariant_new(Reader *reader, Node *definition, const char *hint);
void invariant_use(const Reader *reader, Invariant *invariant, const Node *site);
void value_expose(const Value *value);
const Test *value_truth(Reader *reader, Value *value, const Node *site);

/* state.c */
Node *reader_copy(const Node *node);
bool reader_distrusts(const Reader *reader, const Node *site);
void reader_give_up(Reader *reader, const Node *site, const char *complaint);
void reader_charge(Reader *reader, double cycles);
void reader_hazard(Reader *reader, EffectFlags flags, const Node *site, const char *reason);
Scope *reader_narrow(Reader *reader, const Test *test); /* returns the scope to go back to */
void reader_bind(Reader *reader, Variable *variable, Value value);
Value reader_look_up(Reader *reader, Variable *variable);
void reader_forget(Reader *reader, const GPtrArray *variables);
void reader_merge(Reader *reader, const Binding *fork, const Binding *other);
GPtrArray *reader_assigned(const Node *code); /* the registers that it assigns and does not declare */
Base *reader_base(Reader *reader, Base wanted);

/* arithmetic.c */
Value arithmetic_convert(Reader *reader, const Node *site, const Type *type, Value operand);
Value arithmetic_unary(Reader *reader, const Node *node, Value operand);
Value arithmetic_binary(Reader *reader, const Node *node, Value left, Value right);
Value arithmetic_select(Reader *reader, const Node *node, Value condition, Value then, Value otherwise);

/* place.c */
Value place_read(Reader *reader, const Node *lvalue);
Value place_advance(Reader *reader, const Node *pointer_site, Value pointer, Value count, bool is_backward);
Value place_load(Reader *reader, const Node *lvalue, Value place);
Access *place_access(Reader *reader, const Node *site, const Value *place, bool is_write);
void place_declare(Reader *reader, Variable *variable);

/* expression.c, call.c, statement.c, loop.c, tidy.c, promote.c */
Value expression_read(Reader *reader, const Node *node);
Value expression_discard(Reader *reader, const Node *node);
Value call_read(Reader *reader, const Node *call);
Node *statement_read(Reader *reader, const Node *node);
Piece *statement_note(Reader *reader, Node *code, Scope *scope, int first);
Node *loop_read(Reader *reader, const Node *node);
void tidy_nest(Nest *nest);
Node *promote_scalars(const Program *program, Node *loop);
