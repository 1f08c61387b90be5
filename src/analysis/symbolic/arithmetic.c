/* C's operators on symbolic values. The caller has read the operands, and sets the result's code. */
#include "analysis/symbolic/reader.h"

static bool is_number(const Value *value)
{
    return value->number && !value->base && value->code->type->size <= type_long.size;
}

static bool wraps(const Reader *reader, const Type *type)
{
    return !type->is_signed || type->size < type_int.size || reader->dialect->signed_wraps;
}

static Value result(Reader *reader, const Node *node, const Value *operands, int count)
{
    Node *code = reader_copy(node), *closed = reader_copy(node);
    bool is_closed = node->type->kind == TYPE_INTEGER || node->type->kind == TYPE_POINTER, is_same = true;

    for (int index = 0; index < count; index++) {
        code->child[index] = operands[index].code;
        closed->child[index] = operands[index].closed;
        is_closed &= operands[index].closed != NULL;
        is_same &= operands[index].closed == operands[index].code;
    }
    Value value = value_unknown(reader, code);
    value.closed = !is_closed ? NULL : is_same ? code : closed;
    return value;
}

static Value with_number(Value value, const Polynomial *number, bool may_wrap, const Value *left,
                         const Value *right)
{
    if (!number)
        return value;
    value.number = number;
    value.may_wrap = may_wrap;
    value.debts = debts_join(left->debts, right->debts);
    return value;
}

static bool is_varying(const Node *node, const void *reader)
{
    for (const Loop *loop = ((const Reader *)reader)->scope->loop; loop && node->variable;
         loop = loop->parent)
        if (node->variable == loop->counter->code->variable)
            return true;
    return node->kind == NODE_INDEX || node->kind == NODE_DEREFERENCE;
}

static bool is_fixed(const Reader *reader, const Node *closed)
{
    return closed && !ir_find(closed, is_varying, reader);
}

static bool is_piecewise(const Symbol *symbol, G_GNUC_UNUSED const void *data)
{
    return symbol->kind == SYMBOL_QUOTIENT || symbol->kind == SYMBOL_FLOOR;
}

static bool is_harmless_divisor(const Node *divisor)
{
    bool is_negated = divisor->kind == NODE_UNARY && divisor->operation == OP_NEGATE;
    const Node *size = is_negated ? divisor->child[0] : divisor;

    return size->kind == NODE_INTEGER && size->value > is_negated;
}

static bool may_trap(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_BINARY && (node->operation == OP_DIVIDE || node->operation == OP_REMAINDER) &&
           !is_harmless_divisor(node->child[1]);
}

/* What is no polynomial can still be the same throughout the nest, as `1 << n` is. */
static Value or_invariant(Reader *reader, const Node *node, Value value)
{
    if (is_number(&value) && !polynomial_is_known(value.number) && is_fixed(reader, value.closed)) {
        Value invariant =
            value_invariant(reader, value.closed, "value", node, !ir_find(value.closed, may_trap, NULL));
        if (invariant.closed) {
            value.number = invariant.number;
            value.may_wrap = false;
            value.debts = NULL;
        }
    }
    return value;
}

Value arithmetic_convert(Reader *reader, const Node *site, const Type *type, Value operand)
{
    const Type *from = operand.code->type;

    if (site->kind != NODE_CAST && type_equal(type, from))
        return operand;
    Node *cast = site->kind == NODE_CAST ? reader_copy(site)
                                         : ir_node(NODE_CAST, type_unqualified(type), 1, operand.code);
    Value value = result(reader, cast, &operand, 1);
    if (type->kind == TYPE_POINTER && operand.base) {
        operand.code = value.code;
        operand.closed = value.closed;
        return operand;
    }
    if (type->kind == TYPE_INTEGER)
        value_expose(&operand);
    if (!is_number(&value) || !is_number(&operand) || type->is_bool)
        return value;

    if (type->size > from->size)
        operand = value_exact(reader, operand, site);
    long low = type_lowest(from), high = type_highest(from);
    if (polynomial_is_constant(operand.number, &low))
        high = low;
    bool fits = low >= type_lowest(type) && high <= type_highest(type);
    value = with_number(value, operand.number, operand.may_wrap || !fits, &operand, &operand);
    value.test = operand.test;
    return value;
}

Value arithmetic_unary(Reader *reader, const Node *node, Value operand)
{
    Value value = result(reader, node, &operand, 1);

    if (node->operation == OP_NOT) {
        value.test = test_not(value_truth(reader, &operand, node));
        return with_number(value, value_between(reader, polynomial_constant(0), polynomial_constant(1)),
                           false, &operand, &operand);
    }
    if (!is_number(&operand))
        return value;
    const Polynomial *number =
        polynomial_shift(polynomial_scale(operand.number, -1), -(node->operation == OP_COMPLEMENT));
    return with_number(value, number, operand.may_wrap || wraps(reader, node->type), &operand, &operand);
}

static bool is_not_negative(const Value *value)
{
    long low = 0;

    return !value->code->type->is_signed ||
           (!value->may_wrap && !value->debts &&
            polynomial_is_constant(polynomial_bound(value->number, false), &low) && low >= 0);
}

static const Polynomial *divide_bound(const Polynomial *number, bool is_upper, long divisor, bool is_down)
{
    long bound = 0;

    if (!polynomial_is_constant(polynomial_bound(number, is_upper), &bound))
        return NULL;
    return polynomial_constant(bound / divisor - (is_down && bound % divisor < 0));
}

static const Polynomial *quotient(Reader *reader, const Value *left, long divisor, SymbolKind rounding)
{
    const Polynomial *exact = value_floor(reader, left->number, divisor, rounding);
    const Type *type = left->code->type;

    if (exact)
        return exact;
    const Polynomial *low = divide_bound(left->number, false, divisor, rounding == SYMBOL_FLOOR);
    const Polynomial *high = divide_bound(left->number, true, divisor, rounding == SYMBOL_FLOOR);
    if (!low && !type->is_signed)
        low = polynomial_constant(0);
    if (!high && type->size < type_long.size && type_highest(type) / divisor < 1L << 20)
        high = polynomial_constant(type_highest(type) / divisor);
    return value_between(reader, low, high);
}

/* Closed forms are computed in long, where the upper half of an unsigned long is negative. */
static Value exact_in_long(Reader *reader, Value value, const Node *site)
{
    const Type *type = value.code->type;

    value.may_wrap |= !type->is_signed && type->size == type_long.size && polynomial_is_known(value.number);
    return value_exact(reader, value, site);
}

static Value divide(Reader *reader, const Node *node, Value value, Value left, Value right)
{
    long divisor = 0;

    right = value_exact(reader, right, node->child[1]);
    bool is_constant = polynomial_is_constant(right.number, &divisor) && !right.debts;
    SymbolKind rounding =
        node->type->is_signed && node->operation != OP_SHIFT_RIGHT ? SYMBOL_QUOTIENT : SYMBOL_FLOOR;
    if (node->operation == OP_SHIFT_RIGHT)
        divisor = is_constant && divisor >= 0 && divisor < 40 ? 1L << divisor : 0;
    if (!is_constant || divisor <= 0) {
        if (node->operation != OP_REMAINDER || !polynomial_is_known(right.number) || node->type->is_signed)
            return value;
        return with_number(value,
                           value_between(reader, polynomial_constant(0), polynomial_shift(right.number, -1)),
                           false, &right, &right);
    }

    left = exact_in_long(reader, left, node);
    if (node->operation != OP_REMAINDER)
        return with_number(value, quotient(reader, &left, divisor, rounding), false, &left, &left);
    const Polynomial *whole = value_floor(reader, left.number, divisor, rounding);
    if (whole)
        return with_number(value, polynomial_subtract(left.number, polynomial_scale(whole, divisor)), false,
                           &left, &left);
    value.number = value_between(reader, polynomial_constant(is_not_negative(&left) ? 0 : 1 - divisor),
                                 polynomial_constant(divisor - 1));
    return value;
}

static Value mask(Reader *reader, Value value, Value left, Value right)
{
    long bits = 0;

    if (polynomial_is_constant(left.number, NULL) && !polynomial_is_constant(right.number, NULL))
        return mask(reader, value, right, left);
    if (!polynomial_is_constant(right.number, &bits) || bits < 0 || bits > type_highest(value.code->type) ||
        right.debts)
        return value;
    /* The low bits are right even if the operand wraps. */
    const Polynomial *whole =
        bits & (bits + 1) || bits > 64 ? NULL : value_floor(reader, left.number, bits + 1, SYMBOL_FLOOR);
    if (whole && polynomial_content(left.number, 0) <= bits)
        return with_number(value, polynomial_subtract(left.number, polynomial_scale(whole, bits + 1)), false,
                           &left, &left);
    value.number = value_between(reader, polynomial_constant(0), right.number);
    return value;
}

/* In bytes. Two invariant pointers are taken to lie a whole number of elements apart. */
static const Polynomial *pointer_distance(Reader *reader, const Node *node, Value *left, const Value *right)
{
    const Polynomial *distance = polynomial_subtract(left->number, right->number);
    const Base *first = left->base, *second = right->base;

    if (first != second) {
        value_expose(left);
        value_expose(right);
    }
    if (first->kind != BASE_POINTER && first->kind != BASE_OBJECT)
        return NULL;
    if (first == second)
        return distance;
    bool is_ordered = node->operation != OP_EQUAL && node->operation != OP_NOT_EQUAL;
    if (first->kind != BASE_POINTER || second->kind != BASE_POINTER ||
        !type_equal(first->code->type, second->code->type) || first->code->type->element->size <= 0 ||
        reader_distrusts(reader, node) || (!is_ordered && polynomial_is_invariant(distance)))
        return NULL;
    Node *apart =
        ir_binary(OP_SUBTRACT, ir_convert(&type_long, second->code), ir_convert(&type_long, first->code));
    long size = first->code->type->element->size;
    const Polynomial *bytes = value_invariant(reader, apart, "distance", node, true).number;
    const Polynomial *count =
        value_invariant(reader, ir_binary(OP_DIVIDE, apart, ir_long(size)), "length", node, true).number;
    const Polynomial *odd = polynomial_subtract(bytes, polynomial_scale(count, size));
    value_owe(reader, left, odd, NULL, node);
    value_owe(reader, left, polynomial_scale(odd, -1), NULL, node);
    return polynomial_subtract(distance, polynomial_scale(count, size));
}

static Value compare(Reader *reader, const Node *node, Value value, Value left, Value right)
{
    const Polynomial *difference = NULL;

    if (left.base && right.base) {
        difference = pointer_distance(reader, node, &left, &right);
    } else if (is_number(&left) && is_number(&right) && polynomial_is_known(left.number) &&
               polynomial_is_known(right.number)) {
        left = value_exact(reader, left, node->child[0]);
        right = value_exact(reader, right, node->child[1]);
        difference = polynomial_subtract(left.number, right.number);
    }
    if (difference && difference->count)
        difference = polynomial_divide_exactly(difference, polynomial_content(difference, 0));

    const Test *at_least = test_not_negative(difference),
               *at_most = test_not_negative(polynomial_scale(difference, -1));
    const Test *tests[] = {
        [OP_LESS] = test_not(at_least),
        [OP_LESS_EQUAL] = at_most,
        [OP_GREATER] = test_not(at_most),
        [OP_GREATER_EQUAL] = at_least,
        [OP_EQUAL] = test_join(true, at_least, at_most),
        [OP_NOT_EQUAL] = test_join(false, test_not(at_least), test_not(at_most)),
    };
    value.test = tests[node->operation];
    value.number = value_between(reader, polynomial_constant(0), polynomial_constant(1));
    value.debts = value.test ? debts_join(left.debts, right.debts) : NULL;
    return value;
}

static Value calculate(Reader *reader, const Node *node, Value value, Value left, Value right)
{
    bool may_wrap = left.may_wrap || right.may_wrap || wraps(reader, node->type);
    long places = 0;

    switch (node->operation) {
    case OP_ADD:
        return with_number(value, polynomial_add(left.number, right.number), may_wrap, &left, &right);
    case OP_SUBTRACT:
        return with_number(value, polynomial_subtract(left.number, right.number), may_wrap, &left, &right);
    case OP_MULTIPLY:
        return with_number(value, polynomial_multiply(left.number, right.number), may_wrap, &left, &right);
    case OP_SHIFT_LEFT:
        if (right.may_wrap || !polynomial_is_constant(right.number, &places) || places < 0 || places > 30)
            return value;
        return with_number(value, polynomial_scale(left.number, 1L << places), true, &left, &right);
    case OP_DIVIDE:
    case OP_REMAINDER:
    case OP_SHIFT_RIGHT:
        return divide(reader, node, value, left, right);
    case OP_BIT_AND:
        return mask(reader, value, left, right);
    default:
        return value;
    }
}

Value arithmetic_binary(Reader *reader, const Node *node, Value left, Value right)
{
    if (node->type->kind == TYPE_POINTER && node->operation != OP_COMMA)
        return place_advance(reader, node->child[0], left, right, node->operation == OP_SUBTRACT);

    Value value = result(reader, node, (Value[]){left, right}, 2);
    if (node->operation >= OP_LESS && node->operation <= OP_NOT_EQUAL)
        return compare(reader, node, value, left, right);
    if (node->operation == OP_AND || node->operation == OP_OR) {
        value.test = test_join(node->operation == OP_AND, left.test, right.test);
        return with_number(value, value_between(reader, polynomial_constant(0), polynomial_constant(1)),
                           false, &left, &right);
    }
    if (left.base && right.base) {
        const Polynomial *bytes = pointer_distance(reader, node, &left, &right);
        return with_number(value, polynomial_divide_exactly(bytes, MAX(left.code->type->element->size, 0)),
                           false, &left, &right);
    }
    if (!is_number(&value) || !is_number(&left) || !is_number(&right))
        return value;
    return or_invariant(reader, node, calculate(reader, node, value, left, right));
}

/* The bound that `x < limit ? x : other` and its mirror images put on x. */
static const Polynomial *clamped_bound(const Node *condition, const Node *arm, const Value *value,
                                       bool is_then, bool is_upper)
{
    Operation operation = condition->operation;
    bool is_comparison =
        condition->kind == NODE_BINARY && operation >= OP_LESS && operation <= OP_GREATER_EQUAL;

    if (is_comparison && condition->child[1]->kind == NODE_INTEGER && ir_equal(condition->child[0], arm) &&
        !ir_has_effects(arm) && condition->child[1]->value >= 0) {
        bool is_below = (operation == OP_LESS || operation == OP_LESS_EQUAL) == is_then;
        bool is_strict = (operation == OP_LESS || operation == OP_GREATER) == is_then;
        if (is_below == is_upper)
            return polynomial_constant(condition->child[1]->value - (is_strict ? (is_upper ? 1 : -1) : 0));
    }
    return value->may_wrap || value->debts ? NULL : polynomial_bound(value->number, is_upper);
}

static const Polynomial *selected_bound(const Node *node, const Value *then, const Value *otherwise,
                                        bool is_upper)
{
    const Polynomial *one = clamped_bound(node->child[0], node->child[1], then, true, is_upper);
    const Polynomial *other = clamped_bound(node->child[0], node->child[2], otherwise, false, is_upper);
    long difference = 0;

    if (!polynomial_gap(one, other, &difference))
        return NULL;
    return (difference > 0) == is_upper ? one : other;
}

Value arithmetic_select(Reader *reader, const Node *node, Value condition, Value then, Value otherwise)
{
    Value value = result(reader, node, (Value[]){condition, then, otherwise}, 3);

    value_expose(&then);
    value_expose(&otherwise);
    if (!is_number(&value) || !is_number(&then) || !is_number(&otherwise))
        return value;
    long truth = 0;
    if (condition.test && condition.test->kind == TEST_NOT_NEGATIVE &&
        polynomial_is_constant(condition.test->value, &truth)) {
        Value *taken = truth >= 0 ? &then : &otherwise;
        return with_number(value, taken->number, taken->may_wrap, taken, &condition);
    }
    /* A choice among choices of invariants, as in generated bounds, is simpler as one new invariant. */
    bool is_nested = reader->is_coarse || polynomial_find(then.number, is_piecewise, NULL) ||
                     polynomial_find(otherwise.number, is_piecewise, NULL);
    if (is_nested && is_fixed(reader, value.closed))
        return or_invariant(reader, node, value);
    if (condition.test && condition.test->kind == TEST_NOT_NEGATIVE) {
        then = exact_in_long(reader, then, node->child[1]);
        otherwise = exact_in_long(reader, otherwise, node->child[2]);
        const Polynomial *gap = polynomial_subtract(otherwise.number, then.number);
        for (int sign = 1; sign >= -1; sign -= 2) {
            long slack = 0;
            if (!polynomial_is_constant(
                    polynomial_subtract(polynomial_scale(gap, sign), condition.test->value), &slack) ||
                slack < 0 || slack > 1)
                continue;
            const Polynomial *least = value_minimum(reader, polynomial_scale(then.number, sign),
                                                    polynomial_scale(otherwise.number, sign));
            then.debts = debts_join(then.debts, condition.debts);
            /* A maximum negates its operands, so their size must be tested. */
            if (least && sign < 0 && node->type->size == type_long.size)
                value_owe(reader, &then, least, &type_long, node);
            return with_number(value, polynomial_scale(least, sign), false, &then, &otherwise);
        }
    }
    const Polynomial *low = selected_bound(node, &then, &otherwise, false),
                     *high = selected_bound(node, &then, &otherwise, true);
    if (low || high)
        value.number =
            value_between(reader, low || node->type->is_signed ? low : polynomial_constant(0), high);
    return or_invariant(reader, node, value);
}
