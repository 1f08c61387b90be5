#include "analysis/symbolic/polynomial.h"

#include <stdlib.h>

#include "ir/build.h"

enum { MOST_TERMS = 48 };
#define LARGEST_COEFFICIENT (1L << 50)

static int compare_terms(const void *first_term, const void *second_term)
{
    const Term *first = first_term, *second = second_term;

    if (first->degree != second->degree)
        return second->degree - first->degree;
    for (int index = first->degree - 1; index >= 0; index--)
        if (first->factor[index] != second->factor[index])
            return first->factor[index]->order - second->factor[index]->order;
    return 0;
}

static const Polynomial *normalize(Term *terms, int count)
{
    int kept = 0;

    qsort(terms, (size_t)count, sizeof *terms, compare_terms);
    for (int index = 0; index < count;) {
        Term sum = terms[index];
        for (index++; index < count && compare_terms(&sum, &terms[index]) == 0; index++)
            if (__builtin_add_overflow(sum.coefficient, terms[index].coefficient, &sum.coefficient))
                return NULL;
        if (sum.coefficient > LARGEST_COEFFICIENT || sum.coefficient < -LARGEST_COEFFICIENT)
            return NULL;
        if (sum.coefficient)
            terms[kept++] = sum;
    }
    if (kept > MOST_TERMS)
        return NULL;

    Polynomial *result = arena_allocate(sizeof *result + (size_t)kept * sizeof *terms);
    for (; result->count < kept; result->count++)
        result->term[result->count] = terms[result->count];
    return result;
}

const Polynomial *polynomial_of_term(Term term)
{
    return normalize(&term, 1);
}

const Polynomial *polynomial_constant(long value)
{
    return polynomial_of_term((Term){.coefficient = value});
}

const Polynomial *polynomial_symbol(Symbol *symbol)
{
    return polynomial_of_term((Term){1, 1, {symbol}});
}

const Polynomial *polynomial_add(const Polynomial *first, const Polynomial *second)
{
    Term terms[2 * MOST_TERMS];

    if (!first || !second)
        return NULL;
    if (!first->count || !second->count)
        return first->count ? first : second;
    for (int index = 0; index < first->count + second->count; index++)
        terms[index] = index < first->count ? first->term[index] : second->term[index - first->count];
    return normalize(terms, first->count + second->count);
}

const Polynomial *polynomial_subtract(const Polynomial *first, const Polynomial *second)
{
    return polynomial_add(first, polynomial_scale(second, -1));
}

static bool multiply_terms(const Term *first, const Term *second, Term *product)
{
    int left = 0, right = 0;

    *product = (Term){.degree = first->degree + second->degree};
    if (product->degree > POLYNOMIAL_MOST_DEGREE)
        return false;
    for (int index = 0; index < product->degree; index++) {
        bool takes_left =
            right == second->degree ||
            (left < first->degree && first->factor[left]->order <= second->factor[right]->order);
        product->factor[index] = takes_left ? first->factor[left++] : second->factor[right++];
    }
    return !__builtin_mul_overflow(first->coefficient, second->coefficient, &product->coefficient);
}

const Polynomial *polynomial_multiply(const Polynomial *first, const Polynomial *second)
{
    Term terms[2 * MOST_TERMS];
    int count = 0;

    if (!first || !second || first->count * second->count > 2 * MOST_TERMS)
        return NULL;
    for (int left = 0; left < first->count; left++)
        for (int right = 0; right < second->count; right++)
            if (!multiply_terms(&first->term[left], &second->term[right], &terms[count++]))
                return NULL;
    return normalize(terms, count);
}

const Polynomial *polynomial_scale(const Polynomial *polynomial, long factor)
{
    return factor == 1 ? polynomial : polynomial_multiply(polynomial, polynomial_constant(factor));
}

const Polynomial *polynomial_shift(const Polynomial *polynomial, long amount)
{
    return polynomial_add(polynomial, polynomial_constant(amount));
}

const Polynomial *polynomial_substitute(const Polynomial *polynomial, const Symbol *symbol,
                                        const Polynomial *value)
{
    const Polynomial *sum = polynomial ? polynomial_constant(0) : NULL;

    for (int index = 0; polynomial && index < polynomial->count; index++) {
        const Term *term = &polynomial->term[index];
        const Polynomial *product = polynomial_constant(term->coefficient);
        for (int at = 0; at < term->degree; at++)
            product = polynomial_multiply(
                product, term->factor[at] == symbol ? value : polynomial_symbol(term->factor[at]));
        sum = polynomial_add(sum, product);
    }
    return sum;
}

static bool divide_terms(const Term *dividend, const Term *divisor, Term *quotient)
{
    int matched = 0;

    *quotient = (Term){.coefficient = dividend->coefficient / divisor->coefficient};
    for (int index = 0; index < dividend->degree; index++) {
        if (matched < divisor->degree && dividend->factor[index] == divisor->factor[matched])
            matched++;
        else
            quotient->factor[quotient->degree++] = dividend->factor[index];
    }
    return matched == divisor->degree && dividend->coefficient % divisor->coefficient == 0;
}

const Polynomial *polynomial_divide(const Polynomial *dividend, const Polynomial *divisor,
                                    const Polynomial **remainder)
{
    const Polynomial *quotient = polynomial_constant(0);
    Term part;

    for (int index = 0, rounds = 0; dividend && index < dividend->count && rounds < MOST_TERMS; index++) {
        if (!divide_terms(&dividend->term[index], &divisor->term[0], &part))
            continue;
        quotient = polynomial_add(quotient, polynomial_of_term(part));
        dividend = polynomial_subtract(dividend, polynomial_multiply(polynomial_of_term(part), divisor));
        index = -1;
        rounds++;
    }
    *remainder = quotient ? dividend : NULL;
    return dividend ? quotient : NULL;
}

const Polynomial *polynomial_divide_exactly(const Polynomial *dividend, long divisor)
{
    const Polynomial *remainder = NULL, *constant = polynomial_constant(divisor);
    const Polynomial *quotient =
        divisor && constant ? polynomial_divide(dividend, constant, &remainder) : NULL;

    return remainder && remainder->count == 0 ? quotient : NULL;
}

const Polynomial *polynomial_coefficient(const Polynomial *polynomial, const Symbol *symbol)
{
    Term terms[MOST_TERMS], divisor = {1, 1, {(Symbol *)symbol}};
    int count = 0;

    if (!polynomial)
        return NULL;
    for (int index = 0; index < polynomial->count; index++) {
        bool has_it = divide_terms(&polynomial->term[index], &divisor, &terms[count]);
        for (int at = 0; at < terms[count].degree; at++) {
            const Symbol *factor = terms[count].factor[at];
            if (factor == symbol || polynomial_mentions(factor->operand, symbol) ||
                polynomial_mentions(factor->other, symbol))
                return NULL;
        }
        count += has_it;
    }
    return normalize(terms, count);
}

Symbol *term_varying_factor(const Term *term)
{
    for (int index = 0; index < term->degree; index++)
        if (term->factor[index]->varies)
            return term->factor[index];
    return NULL;
}

const Polynomial *polynomial_varying_part(const Polynomial *polynomial)
{
    Term terms[MOST_TERMS];
    int count = 0;

    if (!polynomial)
        return NULL;
    for (int index = 0; index < polynomial->count; index++)
        if (term_varying_factor(&polynomial->term[index]))
            terms[count++] = polynomial->term[index];
    return normalize(terms, count);
}

long polynomial_constant_term(const Polynomial *polynomial)
{
    bool has_one = polynomial->count && polynomial->term[polynomial->count - 1].degree == 0;

    return has_one ? polynomial->term[polynomial->count - 1].coefficient : 0;
}

long polynomial_content(const Polynomial *polynomial, long common)
{
    for (int index = 0; index < polynomial->count; index++)
        for (long other = labs(polynomial->term[index].coefficient); other;) {
            long rest = common % other;
            common = other;
            other = rest;
        }
    return common;
}

static int symbolic_terms(const Polynomial *polynomial)
{
    return polynomial->count - (polynomial_constant_term(polynomial) != 0);
}

bool polynomial_gap(const Polynomial *first, const Polynomial *second, long *gap)
{
    if (!first || !second || symbolic_terms(first) != symbolic_terms(second))
        return false;
    for (int index = 0; index < symbolic_terms(first); index++)
        if (first->term[index].coefficient != second->term[index].coefficient ||
            compare_terms(&first->term[index], &second->term[index]) != 0)
            return false;
    *gap = polynomial_constant_term(first) - polynomial_constant_term(second);
    return true;
}

bool polynomial_equal(const Polynomial *first, const Polynomial *second)
{
    long gap = 0;

    return polynomial_gap(first, second, &gap) && gap == 0;
}

bool polynomial_is_constant(const Polynomial *polynomial, long *value)
{
    if (!polynomial || (polynomial->count && polynomial->term[0].degree))
        return false;
    if (value)
        *value = polynomial_constant_term(polynomial);
    return true;
}

Symbol *polynomial_find(const Polynomial *polynomial, bool (*test)(const Symbol *, const void *),
                        const void *data)
{
    for (int index = 0; polynomial && index < polynomial->count; index++)
        for (int at = 0; at < polynomial->term[index].degree; at++) {
            Symbol *symbol = polynomial->term[index].factor[at];
            Symbol *found = test(symbol, data) ? symbol : polynomial_find(symbol->operand, test, data);
            if (found || (found = polynomial_find(symbol->other, test, data)))
                return found;
        }
    return NULL;
}

static bool is_same(const Symbol *symbol, const void *other)
{
    return symbol == other;
}

static bool varies(const Symbol *symbol, G_GNUC_UNUSED const void *data)
{
    return symbol->varies;
}

static bool is_unknown(const Symbol *symbol, G_GNUC_UNUSED const void *data)
{
    return symbol->kind == SYMBOL_UNKNOWN;
}

bool polynomial_mentions(const Polynomial *polynomial, const Symbol *symbol)
{
    return polynomial_find(polynomial, is_same, symbol);
}

bool polynomial_is_invariant(const Polynomial *polynomial)
{
    return polynomial && !polynomial_find(polynomial, varies, NULL);
}

bool polynomial_is_known(const Polynomial *polynomial)
{
    return polynomial && !polynomial_find(polynomial, is_unknown, NULL);
}

bool polynomial_is_affine(const Polynomial *polynomial)
{
    for (int index = 0; polynomial && index < polynomial->count; index++)
        if (polynomial->term[index].degree > 1 && term_varying_factor(&polynomial->term[index]))
            return false;
    return polynomial_is_known(polynomial);
}

const Polynomial *polynomial_bound(const Polynomial *polynomial, bool is_upper)
{
    for (Symbol *unknown; (unknown = polynomial_find(polynomial, is_unknown, NULL));) {
        long factor = 0;
        if (!polynomial_is_constant(polynomial_coefficient(polynomial, unknown), &factor))
            return NULL;
        polynomial = polynomial_substitute(polynomial, unknown,
                                           (factor > 0) == is_upper ? unknown->high : unknown->low);
    }
    return polynomial;
}

/* Counters come first, as in `i * n`. */
static Node *magnitude_code(const Term *term)
{
    Node *product = ir_long(labs(term->coefficient));

    for (int index = term->degree - 1; index >= 0; index--) {
        Node *factor = term->factor[index]->code;
        product = ir_binary(OP_MULTIPLY, product, ir_convert(&type_long, factor));
    }
    return product;
}

Node *polynomial_code(const Polynomial *polynomial)
{
    Node *sum = NULL;

    /* Positive terms lead, so that a difference does not start with a minus. */
    for (int sign = 1; sign >= -1; sign -= 2)
        for (int index = 0; index < polynomial->count; index++) {
            const Term *term = &polynomial->term[index];
            if (term->coefficient * sign < 0)
                continue;
            if (sum)
                sum = ir_binary(sign > 0 ? OP_ADD : OP_SUBTRACT, sum, magnitude_code(term));
            else if (term->degree == 0)
                sum = ir_long(term->coefficient);
            else
                sum = sign > 0 ? magnitude_code(term) : ir_unary(OP_NEGATE, magnitude_code(term));
        }
    return sum ? sum : ir_long(0);
}
