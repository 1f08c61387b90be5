/* premises.c: what a footprint asks of a call's arguments, such as `low <= high`.
 *
 * The premises are guessed from the function's text. Those stay that the function passes on to each call of
 * itself, and the program tests them before it relies on a footprint. */
#include "analysis/footprint/visit.h"

#include "ir/walk.h"

enum { LARGEST_NARROW = 1 << 30 };

static int index_of(const Function *function, const Variable *parameter)
{
    guint index = 0;

    return g_ptr_array_find(function->parameters, parameter, &index) ? (int)index : -1;
}

static bool is_use_of(Node *node, const Variable *variable)
{
    node = ir_strip_casts(node);
    return node->kind == NODE_VARIABLE && node->variable == variable;
}

static bool varies(const Function *function, const Variable *parameter)
{
    int place = index_of(function, parameter) + 1;

    each (Node, call, ir_collect(function->body, NODE_CALL))
        if (call->child[0]->function == function && place < call->count &&
            !is_use_of(call->child[place], parameter))
            return true;
    return ir_assigns(function->body, parameter);
}

static bool is_comparison(const Node *node)
{
    return node->operation >= OP_LESS && node->operation <= OP_NOT_EQUAL;
}

/* Whether some call hands on the one and changes the other. */
static bool is_kept_without(const Function *function, const Variable *kept, const Variable *changed)
{
    each (Node, call, ir_collect(function->body, NODE_CALL))
        if (call->child[0]->function == function && call->count - 1 == (int)function->parameters->len &&
            is_use_of(call->child[index_of(function, kept) + 1], kept) &&
            !is_use_of(call->child[index_of(function, changed) + 1], changed))
            return true;
    return false;
}

/* Whether the text takes the two for the ends of a range. */
static bool are_ends(const Function *function, const Variable *low, const Variable *high)
{
    bool are_compared = is_kept_without(function, low, high) && is_kept_without(function, high, low);

    each (Node, node, ir_collect(function->body, NODE_BINARY)) {
        bool is_upward = is_use_of(node->child[0], high) && is_use_of(node->child[1], low),
             is_downward = is_use_of(node->child[0], low) && is_use_of(node->child[1], high);
        if (node->operation == OP_SUBTRACT && (is_upward || is_downward))
            return is_upward;
        are_compared |= is_comparison(node) && (ir_mentions(node, low) && ir_mentions(node, high));
    }
    return are_compared && index_of(function, low) < index_of(function, high);
}

static bool is_count(const Function *function, const Variable *parameter)
{
    each (Node, node, ir_collect(function->body, NODE_BINARY))
        if (is_comparison(node) && is_use_of(node->child[0], parameter) &&
            ir_strip_casts(node->child[1])->kind == NODE_INTEGER)
            return true;
    return false;
}

static bool is_start_and_count(const Function *function, const Variable *start, const Variable *count)
{
    return varies(function, start) && varies(function, count) && is_count(function, count) &&
           !is_count(function, start);
}

static Variable *start_of(const Function *function, const Variable *pointer)
{
    each (Variable, other, function->parameters)
        if (other != pointer && type_equal(other->type, pointer->type) && other->type->element->size > 0 &&
            visit_holds_value(other) && are_ends(function, other, pointer))
            return other;
    return NULL;
}

static bool is_measured(const Footprint *footprint, const Variable *parameter)
{
    each (Measure, measure, footprint->measures)
        if (measure->parameter == parameter || measure->start == parameter)
            return true;
    return false;
}

/* A long that is only handed on may well be a seed of any size. */
static void find_measures(Footprint *footprint, const Function *function)
{
    footprint->measures = arena_list();
    each (Variable, parameter, function->parameters) {
        const Type *type = parameter->type;
        Variable *start = type->kind == TYPE_POINTER ? start_of(function, parameter) : NULL;
        bool is_number = type->kind == TYPE_INTEGER && type->size <= type_long.size &&
                         (type->size < type_long.size || varies(function, parameter));
        if (visit_holds_value(parameter) && !is_measured(footprint, parameter) &&
            (is_number || (start && !is_measured(footprint, start))))
            g_ptr_array_add(footprint->measures, arena_copy(&((Measure){parameter, start})));
    }
}

static void add_premises(Footprint *footprint, const Linear *form, long from, long to)
{
    for (long amount = from; amount <= to; amount++)
        g_ptr_array_add(footprint->premises, (void *)linear_shift(form, amount));
}

static bool is_wide(const Measure *measure)
{
    return measure->parameter->type->size == type_long.size;
}

void premises_guess(Footprint *footprint, const Function *function, bool orders_pairs, long largest)
{
    find_measures(footprint, function);
    footprint->premises = arena_list();
    if (largest == PREMISES_NONE)
        return;
    each (Measure, measure, footprint->measures) {
        const Linear *symbol = linear_symbol((int)measure_index);
        long limit = is_wide(measure) ? largest : LARGEST_NARROW;
        if (!measure->start && !varies(function, measure->parameter))
            continue;
        add_premises(footprint, symbol, measure->start || is_count(function, measure->parameter) ? -1 : 0,
                     measure->parameter->type->is_signed || measure->start ? 1
                     : is_wide(measure)                                    ? 0
                                                                           : -1);
        if (measure->parameter->type->is_signed && is_wide(measure))
            add_premises(footprint, symbol, limit, limit);
        if (is_wide(measure) || measure->parameter->type->size == type_int.size)
            add_premises(footprint, linear_scale(symbol, -1), limit, limit + 1);
    }
    each (Measure, low, footprint->measures)
        each (Measure, high, footprint->measures) {
            const Linear *first = linear_symbol((int)low_index), *second = linear_symbol((int)high_index);
            if (low == high || low->start || high->start)
                continue;
            if (are_ends(function, low->parameter, high->parameter)) {
                if (orders_pairs)
                    add_premises(footprint, linear_add(second, -1, first), -1, 1);
            } else if (is_start_and_count(function, low->parameter, high->parameter)) {
                long limit = is_wide(low) ? largest : LARGEST_NARROW;
                add_premises(footprint, linear_add(linear_scale(first, -1), -1, second), limit, limit);
            }
        }
}

/* The premises alone must keep a long small, or the program could not compute with it. */
static bool is_bounded(const Footprint *footprint, int symbol)
{
    bool has_side[2] = {false, false};

    each (Linear, premise, footprint->premises) {
        long factor = premise->width == symbol + 1 ? premise->factor[symbol] : 0;
        if (factor && linear_is_constant(linear_add(premise, -factor, linear_symbol(symbol))))
            has_side[factor > 0] = true;
    }
    return !is_wide(footprint->measures->pdata[symbol]) || (has_side[0] && has_side[1]);
}

const Path *premises_enter(Visitor *visitor, const Footprint *footprint)
{
    Path *path = arena_copy(&((Path){.symbols = (int)footprint->measures->len}));

    each (Variable, parameter, visitor->function->parameters)
        path = visit_define(visitor, path, parameter,
                            parameter->type->kind == TYPE_POINTER
                                ? (Content){linear_constant(0), .base = visit_base(visitor, parameter, true)}
                                : visit_unknown(visitor));
    each (Measure, measure, footprint->measures) {
        const Type *type = measure->parameter->type;
        const Linear *symbol = linear_symbol((int)measure_index);
        if (!is_bounded(footprint, (int)measure_index))
            continue;
        path = path_bind(path, measure->parameter,
                         measure->start ? (Content){linear_scale(symbol, type->element->size),
                                                    .base = visit_base(visitor, measure->start, true)}
                                        : (Content){.number = symbol});
        if (!is_wide(measure))
            path->facts = facts_add(facts_add(path->facts, linear_shift(symbol, -type_lowest(type))),
                                    linear_shift(linear_scale(symbol, -1), type_highest(type)));
    }
    each (Linear, premise, footprint->premises)
        path->facts = facts_add(path->facts, premise);
    facts_tidy(path->facts);
    return path;
}

const Linear *const *premises_measure(const Visitor *visitor, const Footprint *footprint,
                                      const Descent *descent)
{
    const Linear **values =
        (const Linear **)arena_allocate((footprint->measures->len + 1) * sizeof(Linear *));

    each (Measure, measure, footprint->measures) {
        Content value = descent->arguments[index_of(visitor->function, measure->parameter)];
        if (!is_bounded(footprint, (int)measure_index))
            continue;
        if (!measure->start) {
            values[measure_index] = value.number;
            continue;
        }
        Content start = descent->arguments[index_of(visitor->function, measure->start)];
        if (value.base && value.base == start.base)
            values[measure_index] = linear_divide(linear_add(value.number, -1, start.number),
                                                  measure->start->type->element->size);
    }
    return values;
}

bool premises_weaken(const Visitor *visitor, Footprint *footprint)
{
    guint count = footprint->premises->len;

    each (Descent, descent, visitor->descents) {
        const Linear *const *values = premises_measure(visitor, footprint, descent);
        for (guint index = footprint->premises->len; index-- > 0;)
            if (!facts_imply(descent->path->facts,
                             linear_substitute(footprint->premises->pdata[index], 0, values)))
                g_ptr_array_remove_index(footprint->premises, index);
    }
    return footprint->premises->len < count;
}
