/* The values of variables and the current scope, as the code is read. */
#include "analysis/symbolic/reader.h"

enum { LARGEST_CLOSED_FORM = 60 };

/* The user's text may name a variable that the copy no longer has, as in `sizeof i`. */
Node *reader_copy(const Node *node)
{
    Node *copy = ir_copy(node);

    copy->is_moved = true;
    return copy;
}

bool reader_distrusts(const Reader *reader, const Node *site)
{
    return g_hash_table_contains(reader->distrusted, site->origin ? site->origin : site);
}

void reader_give_up(Reader *reader, const Node *site, const char *complaint)
{
    if (reader->nest->failure)
        return;
    reader->nest->failure = site;
    reader->nest->complaint = complaint;
}

void reader_charge(Reader *reader, double cycles)
{
    Loop *innermost = reader->scope->loop;

    if (!innermost || reader->trials)
        return;
    innermost->cycles += cycles * reader->weight;
    reader->spent += cycles * reader->weight * innermost->visits;
}

/* A callee's hazards come from its summary, so that they are blamed on the call. */
void reader_hazard(Reader *reader, EffectFlags flags, const Node *site, const char *reason)
{
    Hazard hazard = {flags, site, reason, (int)reader->nest->accesses->len};

    if (flags && !reader->trials && !reader->callers->len)
        g_ptr_array_add(reader->nest->hazards, arena_copy(&hazard));
}

Scope *reader_narrow(Reader *reader, const Test *test)
{
    Scope *outer = reader->scope;
    bool is_doubtful = !test_is_exact(test);

    reader->scope =
        arena_copy(&((Scope){outer, outer->loop, test, is_doubtful, outer->is_exact && !is_doubtful, NULL}));
    return outer;
}

void reader_bind(Reader *reader, Variable *variable, Value value)
{
    if (ir_size(value.closed) > LARGEST_CLOSED_FORM && !value.base && !value.debts && !value.may_wrap &&
        polynomial_is_known(value.number))
        value.closed = ir_convert(variable->type, polynomial_code(value.number));
    if (type_has_variable_size(variable->type) || ir_size(value.closed) > LARGEST_CLOSED_FORM)
        value.closed = NULL;
    reader->bindings = arena_copy(&((Binding){variable, value, reader->bindings}));
}

static Value entry_value(Reader *reader, Variable *variable)
{
    Node *use = ir_use(variable);

    if (variable->type->kind == TYPE_FLOAT)
        return (Value){.code = use};
    if (g_ptr_array_find(reader->nest->assigned, variable, NULL))
        return type_has_variable_size(variable->type)
                   ? value_unknown(reader, use)
                   : value_invariant(reader, use, arena_printf("%s_start", variable->name), use, true);
    if (variable->type->kind == TYPE_POINTER)
        return (Value){use, use, polynomial_constant(0),
                       .base = reader_base(reader, (Base){BASE_POINTER, variable, .code = use})};
    if (variable->type->size > type_long.size)
        return value_unknown(reader, use);
    return (Value){use, use,
                   .number =
                       polynomial_symbol(nest_symbol(reader->nest, (Symbol){SYMBOL_INVARIANT, .code = use}))};
}

static Value look_up(Reader *reader, const Binding *bindings, Variable *variable)
{
    for (const Binding *binding = bindings; binding; binding = binding->next)
        if (binding->variable == variable)
            return binding->value;
    return entry_value(reader, variable);
}

Value reader_look_up(Reader *reader, Variable *variable)
{
    Value value = look_up(reader, reader->bindings, variable);

    value.code = value.closed ? value.closed : ir_use(variable);
    return value;
}

void reader_forget(Reader *reader, const GPtrArray *variables)
{
    each (Variable, variable, variables)
        reader_bind(reader, variable, value_unknown(reader, ir_use(variable)));
}

static const Polynomial *outer_bound(const Value *first, const Value *second, bool is_upper)
{
    const Polynomial *one = polynomial_bound(first->number, is_upper);
    const Polynomial *other = polynomial_bound(second->number, is_upper);
    long difference = 0;

    if (!polynomial_gap(one, other, &difference))
        return NULL;
    return (difference > 0) == is_upper ? one : other;
}

static Value merge_values(Reader *reader, Variable *variable, Value first, Value second)
{
    Value merged = value_unknown(reader, ir_use(variable));

    if (!first.number || !second.number || first.base != second.base || first.row != second.row ||
        first.plane != second.plane || first.may_wrap || second.may_wrap || first.debts || second.debts)
        return merged;
    if (polynomial_equal(first.number, second.number)) {
        first.closed = ir_equal(first.closed, second.closed) ? first.closed : NULL;
        first.test = NULL;
        return first;
    }
    const Polynomial *low = outer_bound(&first, &second, false), *high = outer_bound(&first, &second, true);
    if (first.base || (low && high))
        merged =
            (Value){merged.code,         NULL, value_between(reader, low, high), first.base, .row = first.row,
                    .plane = first.plane};
    return merged;
}

/* Joins the current path with another that left `fork`. */
void reader_merge(Reader *reader, const Binding *fork, const Binding *other)
{
    const Binding *paths[] = {reader->bindings, other};
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

    reader->bindings = fork;
    for (int path = 0; path < 2; path++)
        for (const Binding *binding = paths[path]; binding != fork; binding = binding->next) {
            Variable *variable = binding->variable;
            bool was_bound = g_ptr_array_find(reader->nest->assigned, variable, NULL);
            for (const Binding *earlier = fork; earlier && !was_bound; earlier = earlier->next)
                was_bound = earlier->variable == variable;
            if (was_bound && g_hash_table_add(done, variable))
                reader_bind(reader, variable,
                            merge_values(reader, variable, look_up(reader, paths[0], variable),
                                         look_up(reader, paths[1], variable)));
        }
}

static void gather_assigned(const Node *node, GPtrArray *assigned, GHashTable *seen)
{
    if (node->kind == NODE_DEFINITION)
        g_hash_table_add(seen, node->variable);
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) {
        const Node *target = node->child[0];
        if (target->kind == NODE_VARIABLE && ir_is_register(target->variable) &&
            g_hash_table_add(seen, target->variable))
            g_ptr_array_add(assigned, target->variable);
    }
    each_child (child, node)
        gather_assigned(child, assigned, seen);
}

GPtrArray *reader_assigned(const Node *code)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *assigned = arena_list();

    if (code)
        gather_assigned(code, assigned, seen);
    return assigned;
}

Base *reader_base(Reader *reader, Base wanted)
{
    Base *base = NULL;

    each (Base, known, reader->bases)
        if (known->kind == wanted.kind && known->variable == wanted.variable && known->table == wanted.table)
            base = known;
    if (!base) {
        base = arena_copy(&wanted);
        g_ptr_array_add(reader->bases, base);
    }
    base->is_named_by_callee |= reader->callers->len > 0;
    return base;
}
