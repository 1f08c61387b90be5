/* polynomial.h: integer polynomials over symbols.
 *
 * They are immutable and live in the arena. NULL stands for a value that is too
 * large to hold, and every operation passes it on. */
#pragma once

#include "ir/ir.h"

typedef struct Loop Loop;
typedef struct Polynomial Polynomial;

typedef enum {
    SYMBOL_UNKNOWN,   /* some value from `low` to `high`, where those are known */
    SYMBOL_INVARIANT, /* fixed for the whole nest */
    SYMBOL_COUNTER,
    SYMBOL_QUOTIENT, /* operand / divisor, as C divides */
    SYMBOL_FLOOR,    /* operand / divisor, rounded down */
    SYMBOL_MINIMUM,  /* of operand and other */
} SymbolKind;

typedef struct {
    SymbolKind kind;
    int order;   /* of creation: a symbol depends only on earlier ones */
    bool varies; /* within the nest */
    Node *code;  /* its value; NULL if unknown */
    const Polynomial *operand, *other, *low, *high;
    long divisor;
    Loop *loop;                /* of a counter */
    const struct Scope *sweep; /* this runs once for each value of an unknown, from `low` to `high` */
    bool is_hoisted;           /* an invariant that generated code must compute first */
    bool is_parameter;         /* isl has reasoned about it, so it must not be huge */
} Symbol;

enum { POLYNOMIAL_MOST_DEGREE = 5 };

typedef struct {
    long coefficient;
    int degree;
    Symbol *factor[POLYNOMIAL_MOST_DEGREE]; /* by order */
} Term;

struct Polynomial {
    int count;
    Term term[]; /* the highest degree first; none is zero */
};

const Polynomial *polynomial_constant(long value);
const Polynomial *polynomial_symbol(Symbol *symbol);
const Polynomial *polynomial_of_term(Term term);
const Polynomial *polynomial_add(const Polynomial *first, const Polynomial *second);
const Polynomial *polynomial_subtract(const Polynomial *first, const Polynomial *second);
const Polynomial *polynomial_multiply(const Polynomial *first, const Polynomial *second);
const Polynomial *polynomial_scale(const Polynomial *polynomial, long factor);
const Polynomial *polynomial_shift(const Polynomial *polynomial, long amount);
const Polynomial *polynomial_substitute(const Polynomial *polynomial, const Symbol *symbol,
                                        const Polynomial *value);

/* The quotient takes every term that is a whole multiple of the divisor's leading term. */
const Polynomial *polynomial_divide(const Polynomial *dividend, const Polynomial *divisor,
                                    const Polynomial **remainder);
const Polynomial *polynomial_divide_exactly(const Polynomial *dividend, long divisor); /* or NULL */

/* What multiplies `symbol`; NULL if that holds the symbol again. */
const Polynomial *polynomial_coefficient(const Polynomial *polynomial, const Symbol *symbol);
const Polynomial *polynomial_varying_part(const Polynomial *polynomial);
long polynomial_constant_term(const Polynomial *polynomial);
long polynomial_content(const Polynomial *polynomial, long common); /* the gcd of all and `common` */

bool polynomial_equal(const Polynomial *first, const Polynomial *second);
bool polynomial_gap(const Polynomial *first, const Polynomial *second,
                    long *gap);                                         /* is first - second constant? */
bool polynomial_is_constant(const Polynomial *polynomial, long *value); /* `value` may be NULL */
bool polynomial_is_invariant(const Polynomial *polynomial);
bool polynomial_is_known(const Polynomial *polynomial);  /* has no unknown symbol */
bool polynomial_is_affine(const Polynomial *polynomial); /* known, and no product has a varying factor */

/* The first symbol for which `test` holds, looking into quotients and minima too. */
Symbol *polynomial_find(const Polynomial *polynomial, bool (*test)(const Symbol *, const void *),
                        const void *data);
bool polynomial_mentions(const Polynomial *polynomial, const Symbol *symbol);
Symbol *term_varying_factor(const Term *term); /* the first; NULL if it is invariant */

/* A bound in which no unknown symbol is left, or NULL. */
const Polynomial *polynomial_bound(const Polynomial *polynomial, bool is_upper);

/* An expression of type long. The polynomial must be known. */
Node *polynomial_code(const Polynomial *polynomial);
