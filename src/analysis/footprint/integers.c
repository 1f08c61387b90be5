/* integers.c: C's integer arithmetic on linear forms.
 *
 * Signed overflow is undefined, so signed results are exact. Where arithmetic wraps, a form stays congruent
 * to the value, and must be shown to lie in the type's range before anything else is made of it. */
#include "analysis/footprint/visit.h"

enum { LONGEST_SHIFT = 31 };

static bool wraps(const Visitor *visitor, const Type *type)
{
    return !type->is_signed || visitor->program->unit->dialect.signed_wraps;
}

static bool is_at_least(const Path *path, const Linear *number, long lowest)
{
    return facts_lowest(path->facts, number) >= MAX(lowest, -LONG_MAX);
}

static bool lies_in(const Path *path, const Linear *number, const Type *type)
{
    return is_at_least(path, number, type_lowest(type)) &&
           is_at_least(path, linear_scale(number, -1), -type_highest(type));
}

const Linear *integer_exact(const Visitor *visitor, const Path *path, const Linear *number, const Type *type)
{
    return type->kind == TYPE_INTEGER && (!wraps(visitor, type) || lies_in(path, number, type)) ? number
                                                                                                : NULL;
}

static bool keeps_values(const Type *from, const Type *to)
{
    if (from->kind != to->kind || to->size < from->size)
        return false;
    if (from->kind != TYPE_INTEGER)
        return type_equal(from, to) || (from->kind == TYPE_FLOAT && to->size > from->size && from->size >= 4);
    return from->is_signed == to->is_signed || (to->is_signed && to->size > from->size);
}

Content integer_convert(Visitor *visitor, const Path *path, Content value, const Type *from, const Type *to)
{
    if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER)
        return value;
    if (to->is_bool || !value.number || from->kind != TYPE_INTEGER || to->kind != TYPE_INTEGER)
        return !to->is_bool && !value.number && keeps_values(from, to) ? value : visit_unknown(visitor);

    const Linear *number =
        to->size > from->size ? integer_exact(visitor, path, value.number, from) : value.number;
    if (number && (wraps(visitor, to) || keeps_values(from, to) || lies_in(path, number, to)))
        return (Content){.number = number};
    return visit_unknown(visitor);
}

/* A symbol for the dividend over the divisor, rounded down. */
static Path *divide_down(const Path *path, const Linear *dividend, long divisor)
{
    for (const Quotient *known = path->quotients; known; known = known->earlier)
        if (known->divisor == divisor && linear_equal(known->dividend, dividend))
            return path_with(path, (Content){.number = known->symbol});
    const Linear *quotient = linear_symbol(path->symbols), *rest = linear_add(dividend, -divisor, quotient);
    Path *next = path_with(path, (Content){.number = quotient});

    next->symbols++;
    next->quotients = arena_copy(&((Quotient){path->quotients, dividend, quotient, divisor}));
    next->facts = facts_add(facts_add(path->facts, rest), linear_shift(linear_scale(rest, -1), divisor - 1));
    return next;
}

static GPtrArray *divide(const Path *path, const Linear *dividend, long divisor, bool gives_rest)
{
    GPtrArray *paths = arena_list();

    for (int sign = 1; sign >= -1; sign -= 2) {
        const Linear *size = linear_scale(dividend, sign);
        const Path *side = path_assume(path, linear_shift(size, sign > 0 ? 0 : -1));
        if (!side)
            continue;
        Path *next = divide_down(side, size, divisor);
        next->result.number = linear_scale(next->result.number, sign);
        if (gives_rest)
            next->result.number = linear_add(dividend, -divisor, next->result.number);
        g_ptr_array_add(paths, next);
    }
    return paths;
}

static Path *some_number_up_to(const Path *path, const Linear *highest)
{
    const Linear *number = linear_symbol(path->symbols);
    Path *next = path_with(path, (Content){.number = number});

    next->symbols++;
    next->facts = facts_add(facts_add(path->facts, number), linear_add(highest, -1, number));
    return next;
}

/* The operations that need their operands' true values. NULL if nothing is known of the result. */
static GPtrArray *operate_exactly(const Path *path, Operation operation, const Type *type, const Linear *left,
                                  const Linear *right)
{
    long constant = linear_is_constant(right) ? right->constant : -1;

    if ((operation == OP_DIVIDE || operation == OP_REMAINDER) && left && constant > 0)
        return divide(path, left, constant, operation == OP_REMAINDER);
    if (operation == OP_SHIFT_RIGHT && left && constant >= 0 && constant <= LONGEST_SHIFT)
        return path_alone(divide_down(path, left, 1L << constant));
    if (operation == OP_REMAINDER && is_at_least(path, right, 1) &&
        (!type->is_signed || is_at_least(path, left, 0)))
        return path_alone(some_number_up_to(path, linear_shift(right, -1)));
    if (operation == OP_BIT_AND && is_at_least(path, right, 0))
        return path_alone(some_number_up_to(path, right));
    return NULL;
}

static const Linear *operate_linearly(Operation operation, const Linear *left, const Linear *right)
{
    if (operation == OP_ADD || operation == OP_SUBTRACT)
        return linear_add(left, operation == OP_ADD ? 1 : -1, right);
    if (operation == OP_MULTIPLY && linear_is_constant(left))
        return linear_scale(right, left->constant);
    if (!linear_is_constant(right))
        return NULL;
    return operation == OP_MULTIPLY ? linear_scale(left, right->constant) : NULL;
}

GPtrArray *integer_operate(Visitor *visitor, const Path *path, Operation operation, const Type *type,
                           const Content *operands, const Type *right_type)
{
    const Linear *left = operands[0].number, *right = operands[1].number, *number = NULL;

    if (type->kind != TYPE_INTEGER || right_type->kind != TYPE_INTEGER)
        return path_alone(path_with(path, visit_unknown(visitor)));
    if (operation == OP_ADD || operation == OP_SUBTRACT || operation == OP_MULTIPLY) {
        number = operate_linearly(operation, left, right);
    } else if (operation == OP_SHIFT_LEFT) {
        /* Compilers let a signed shift wrap. */
        if (linear_is_constant(right) && right->constant >= 0 && right->constant <= LONGEST_SHIFT)
            number = linear_scale(left, 1L << right->constant);
        if (!wraps(visitor, type) && !lies_in(path, number, type))
            number = NULL;
    } else {
        GPtrArray *paths = operate_exactly(path, operation, type, integer_exact(visitor, path, left, type),
                                           integer_exact(visitor, path, right, right_type));
        if (paths)
            return paths;
    }
    return path_alone(path_with(path, number ? (Content){.number = number} : visit_unknown(visitor)));
}

static void add_if_possible(GPtrArray *paths, Path *path)
{
    if (path)
        g_ptr_array_add(paths, path);
}

/* `difference` is the left side less the right. */
void integer_compare(const Path *path, Operation operation, const Linear *difference, GPtrArray *yes,
                     GPtrArray *no)
{
    const Linear *opposite = linear_scale(difference, -1);

    if (operation == OP_EQUAL || operation == OP_NOT_EQUAL) {
        GPtrArray *unequal = operation == OP_EQUAL ? no : yes;
        add_if_possible(operation == OP_EQUAL ? yes : no,
                        path_assume(path_assume(path, difference), opposite));
        add_if_possible(unequal, path_assume(path, linear_shift(difference, -1)));
        add_if_possible(unequal, path_assume(path, linear_shift(opposite, -1)));
        return;
    }
    const Linear *holds =
        linear_shift(operation == OP_LESS || operation == OP_LESS_EQUAL ? opposite : difference,
                     operation == OP_LESS || operation == OP_GREATER ? -1 : 0);
    Path *taken = path_assume(path, holds),
         *other = path_assume(path, linear_shift(linear_scale(holds, -1), -1));

    /* What cannot fail adds nothing to the facts. */
    add_if_possible(yes, taken && !other ? arena_copy(path) : taken);
    add_if_possible(no, other && !taken ? arena_copy(path) : other);
}
