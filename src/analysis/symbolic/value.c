/* Symbols, tests and what a symbolic value takes for granted. */
#include "analysis/symbolic/reader.h"

const Test *test_not_negative(const Polynomial *value)
{
    return polynomial_is_affine(value) ? arena_copy(&((Test){TEST_NOT_NEGATIVE, value, NULL, NULL})) : NULL;
}

const Test *test_join(bool is_and, const Test *left, const Test *right)
{
    return left || right ? arena_copy(&((Test){is_and ? TEST_AND : TEST_OR, NULL, left, right})) : NULL;
}

const Test *test_not(const Test *test)
{
    if (!test)
        return NULL;
    if (test->kind == TEST_NOT_NEGATIVE)
        return test_not_negative(polynomial_shift(polynomial_scale(test->value, -1), -1));
    return test_join(test->kind == TEST_OR, test_not(test->left), test_not(test->right));
}

bool test_is_exact(const Test *test)
{
    return test &&
           (test->kind == TEST_NOT_NEGATIVE || (test_is_exact(test->left) && test_is_exact(test->right)));
}

Symbol *nest_symbol(Nest *nest, Symbol wanted)
{
    static int count;
    bool is_shared = wanted.kind != SYMBOL_UNKNOWN && wanted.kind != SYMBOL_COUNTER;

    if (is_shared)
        each (Symbol, symbol, nest->symbols) {
            if (symbol->kind != wanted.kind || symbol->divisor != wanted.divisor)
                continue;
            if (wanted.operand ? polynomial_equal(symbol->operand, wanted.operand) &&
                                     (!wanted.other || polynomial_equal(symbol->other, wanted.other))
                               : ir_equal(symbol->code, wanted.code))
                return symbol;
        }
    Symbol *symbol = arena_copy(&wanted);
    symbol->order = count++;
    symbol->varies = !is_shared || (wanted.operand && !polynomial_is_invariant(wanted.operand)) ||
                     (wanted.other && !polynomial_is_invariant(wanted.other));
    if (is_shared)
        g_ptr_array_add(nest->symbols, symbol);
    return symbol;
}

const Polynomial *value_between(Reader *reader, const Polynomial *low, const Polynomial *high)
{
    return polynomial_symbol(nest_symbol(reader->nest, (Symbol){SYMBOL_UNKNOWN, .low = low, .high = high}));
}

Value value_unknown(Reader *reader, Node *code)
{
    const Type *type = code->type;
    Value value = {.code = code};

    if (type && type->kind == TYPE_POINTER) {
        value.base = arena_copy(&((Base){BASE_UNKNOWN, .code = code}));
        value.number = polynomial_constant(0);
    } else if (type && type->kind == TYPE_INTEGER) {
        bool is_narrow = type->size < type_int.size;
        value.number = value_between(
            reader, is_narrow || !type->is_signed ? polynomial_constant(type_lowest(type)) : NULL,
            is_narrow ? polynomial_constant(type_highest(type)) : NULL);
    }
    return value;
}

static bool is_plainly_positive(const Polynomial *value)
{
    for (int index = 0; index < value->count; index++) {
        const Term *term = &value->term[index];
        const Loop *loop = term->degree == 1 ? term->factor[0]->loop : NULL;
        if (term->coefficient < 0 || (term->degree && (!loop || !is_plainly_positive(loop->first))))
            return false;
    }
    return true;
}

const Polynomial *value_floor(Reader *reader, const Polynomial *operand, long divisor, SymbolKind rounding)
{
    const Polynomial *exact = polynomial_divide_exactly(operand, divisor);
    long constant = 0;

    if (exact || !polynomial_is_affine(operand))
        return exact;
    if (polynomial_is_constant(operand, &constant))
        return polynomial_constant(constant / divisor - (rounding == SYMBOL_FLOOR && constant % divisor < 0));

    /* (2 * t + 1) / 2 is t, which makes the buffers of an unrolled a[t % 2] plain. */
    constant = polynomial_constant_term(operand);
    exact = polynomial_divide_exactly(polynomial_shift(operand, -constant), divisor);
    if (exact && (rounding == SYMBOL_FLOOR || is_plainly_positive(operand)))
        return polynomial_shift(exact, constant / divisor - (constant % divisor < 0));

    Node *dividend = polynomial_code(operand);
    Node *code = rounding == SYMBOL_QUOTIENT
                     ? ir_binary(OP_DIVIDE, dividend, ir_long(divisor))
                     : ir_code(&type_long, "heddle_floor_divide(%a, %d)", dividend, divisor);
    return polynomial_symbol(
        nest_symbol(reader->nest, (Symbol){rounding, .code = code, .operand = operand, .divisor = divisor}));
}

const Polynomial *value_minimum(Reader *reader, const Polynomial *first, const Polynomial *second)
{
    long difference = 0;

    if (polynomial_gap(first, second, &difference))
        return difference < 0 ? first : second;
    if (!polynomial_is_affine(first) || !polynomial_is_affine(second))
        return NULL;
    Node *code = ir_code(&type_long, "heddle_min(%a, %a)", polynomial_code(first), polynomial_code(second));
    return polynomial_symbol(
        nest_symbol(reader->nest, (Symbol){SYMBOL_MINIMUM, .code = code, .operand = first, .other = second}));
}

const Polynomial *value_maximum(Reader *reader, const Polynomial *first, const Polynomial *second)
{
    return polynomial_scale(value_minimum(reader, polynomial_scale(first, -1), polynomial_scale(second, -1)),
                            -1);
}

const Debt *debts_join(const Debt *first, const Debt *second)
{
    if (!second)
        return first;
    for (; first; first = first->next) {
        const Debt *same = second;
        while (same && same->obligation != first->obligation)
            same = same->next;
        if (!same)
            second = arena_copy(&((Debt){first->obligation, second}));
    }
    return second;
}

void value_owe(Reader *reader, Value *value, const Polynomial *number, const Type *type, const Node *site)
{
    Obligation *obligation = arena_copy(&((Obligation){number, type, reader->scope, site}));

    value->debts = arena_copy(&((Debt){obligation, value->debts}));
}

Value value_exact(Reader *reader, Value value, const Node *site)
{
    if (!value.may_wrap)
        return value;

    const Type *type = value.code->type;
    long low = 0, high = 0;
    value.may_wrap = false;
    if (polynomial_is_constant(polynomial_bound(value.number, false), &low) && low >= type_lowest(type) &&
        polynomial_is_constant(polynomial_bound(value.number, true), &high) && high <= type_highest(type))
        return value;
    if (polynomial_is_known(value.number) && !reader_distrusts(reader, site)) {
        value_owe(reader, &value, value.number, type, site);
        return value;
    }
    Value opaque = value.closed && polynomial_is_invariant(value.number)
                       ? value_invariant(reader, value.closed, "value", site, false)
                       : value_unknown(reader, value.code);
    value.number = opaque.number;
    value.debts = NULL;
    return value;
}

void value_commit(Reader *reader, const Value *value)
{
    for (const Debt *debt = value->debts; debt; debt = debt->next)
        if (!g_ptr_array_find(reader->nest->obligations, debt->obligation, NULL))
            g_ptr_array_add(reader->nest->obligations, debt->obligation);
}

void value_expose(const Value *value)
{
    if (value->base)
        value->base->is_exposed = true;
}

const Test *value_truth(Reader *reader, Value *value, const Node *site)
{
    if (value->test || value->base || !value->number)
        return value->test;
    *value = value_exact(reader, *value, site);
    return test_join(false, test_not_negative(polynomial_shift(value->number, -1)),
                     test_not(test_not_negative(value->number)));
}

Invariant *invariant_new(Reader *reader, Node *definition, const char *hint)
{
    Invariant *invariant = arena_new(Invariant);
    Variable *variable = namer_variable(reader->nest->namer, hint, type_unqualified(definition->type));

    *invariant = (Invariant){variable, definition, .uses = arena_list()};
    invariant->symbol =
        nest_symbol(reader->nest, (Symbol){SYMBOL_INVARIANT, .code = ir_use(variable), .is_hoisted = true});
    if (variable->type->kind == TYPE_POINTER)
        invariant->base = reader_base(reader, (Base){BASE_POINTER, variable, .code = ir_use(variable)});
    g_ptr_array_add(reader->nest->invariants, invariant);
    return invariant;
}

void invariant_use(const Reader *reader, Invariant *invariant, const Node *site)
{
    Use use = {site, reader->trials ? NULL : reader->scope, reader->nest->may_exit};

    g_ptr_array_add(invariant->uses, arena_copy(&use));
}

Value value_of_invariant(Invariant *invariant)
{
    Node *use = ir_use(invariant->variable);

    return (Value){use, use, invariant->base ? polynomial_constant(0) : polynomial_symbol(invariant->symbol),
                   .base = invariant->base};
}

Value value_invariant(Reader *reader, Node *definition, const char *hint, const Node *site, bool is_safe)
{
    Invariant *invariant = NULL;

    if (!is_safe && reader_distrusts(reader, site))
        return value_unknown(reader, definition);
    each (Invariant, known, reader->nest->invariants)
        if (!known->source && ir_equal(known->definition, definition))
            invariant = known;
    if (!invariant) {
        invariant = invariant_new(reader, definition, hint);
        invariant->is_safe = is_safe;
    }
    invariant_use(reader, invariant, site);
    return value_of_invariant(invariant);
}
