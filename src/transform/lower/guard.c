/* The run-time test that chooses between the fast version and the original, the cheap parts first. */
#include "analysis/graph/builder.h"
#include "transform/lower/lowering.h"

void guard_note(Lowering *lowering, const char *check)
{
    if (!g_ptr_array_find_with_equal_func(lowering->checks, check, g_str_equal, NULL))
        g_ptr_array_add(lowering->checks, (void *)check);
}

bool guard_gains_alone(const Region *region)
{
    static const char *const idle_alone[] = {"parallel", "simd",       "inline", "substitute", "require",
                                             "expand",   "distribute", "order",  "privatize",  "respell",
                                             "tasks",    "gather",     "swap",   NULL};
    bool is_shared = false;

    each (char *, words, region->steps) {
        if (!g_strv_contains(idle_alone, words[0]))
            return true;
        is_shared |= g_str_equal(words[0], "parallel") || g_str_equal(words[0], "tasks");
    }
    return !is_shared;
}

static bool is_wide(const Symbol *symbol, G_GNUC_UNUSED const void *data)
{
    return !symbol->operand && symbol->code->type->size == type_long.size;
}

/* isl's integers do not overflow, so those of the program must be far from doing so. */
static Node *sizes_are_sane(Lowering *lowering)
{
    Node *condition = NULL;

    each (Symbol, symbol, lowering->nest->symbols) {
        bool is_length = false;
        each (Invariant, invariant, lowering->nest->invariants)
            is_length |= invariant->symbol == symbol && ir_find_kind(invariant->definition, NODE_SIZEOF);
        if (symbol->kind == SYMBOL_INVARIANT && symbol->is_parameter && !is_length &&
            polynomial_find(polynomial_symbol(symbol), is_wide, NULL))
            condition = polyhedra_both(condition, ir_code(&type_int, "heddle_fits(%a)", symbol->code));
    }
    return condition;
}

static Node *enough_work(Lowering *lowering, Node *work)
{
    const Region *region = lowering->region;
    Node *condition = NULL;

    if (!lowering->nest->root->is_counted)
        return ir_code(&type_int, "heddle_available()");
    if (!region->is_forced) {
        guard_note(lowering, "there is enough work");
        each (Minimum, minimum, region->minima)
            condition = polyhedra_both(
                condition, ir_binary(OP_GREATER_EQUAL, work_trips(minimum->loop), ir_long(minimum->trips)));
    }
    if (lowering->changes_rounding || (lowering->team && !guard_gains_alone(region) &&
                                       !lowering->is_unfused && fusing_may_differ(lowering->nest)))
        return polyhedra_both(
            condition, ir_code(&type_int, "%e >= (double)HEDDLE_LEAST_WORK && heddle_available()", work));
    if (lowering->team && !guard_gains_alone(region))
        return polyhedra_both(condition, ir_code(&type_int, "heddle_pays(%a)", work));
    if (!region->is_forced)
        condition = polyhedra_both(
            ir_binary(OP_GREATER_EQUAL, work,
                      ir_code(&type_double, "HEDDLE_LEAST_%s",
                              lowering->team || region->schedule ? "REORDERED" : "VECTORIZED")),
            condition);
    return lowering->team ? polyhedra_both(condition, ir_code(&type_int, "heddle_available()")) : condition;
}

static Node *requirements_hold(Lowering *lowering)
{
    g_autoptr(isl_set) everything = polyhedra_everything();
    isl_set *known = extent_context(lowering->region->graph);
    Node *condition = polyhedra_condition(isl_set_copy(known), everything);

    each (Requirement, requirement, lowering->requirements) {
        Node *test =
            requirement->set ? polyhedra_condition(isl_set_copy(requirement->set), known) : requirement->code;
        if (requirement->set && isl_set_n_basic_set(requirement->set) == 1)
            known = isl_set_intersect(known, isl_set_copy(requirement->set));
        if (test)
            guard_note(lowering, requirement->purpose);
        condition = polyhedra_both(condition, test);
    }
    isl_set_free(known);
    return condition;
}

static Node *append(Node *condition, Node *more)
{
    bool is_chain = more && more->kind == NODE_BINARY && more->operation == OP_AND;

    return is_chain ? append(append(condition, more->child[0]), more->child[1])
                    : polyhedra_both(condition, more);
}

Node *guard_condition(Lowering *lowering, Node *work)
{
    Node *apart = areas_are_apart(lowering), *valid = requirements_hold(lowering);
    Node *condition =
        append(append(append(enough_work(lowering, work), sizes_are_sane(lowering)), valid), apart);
    bool is_deep = false;

    each (Hazard, hazard, lowering->nest->hazards)
        is_deep |= (hazard->flags & EFFECT_DEEP_STACK) != 0;
    if (is_deep && lowering->team) {
        guard_note(lowering, "threads have stacks as large as the program's");
        condition = append(condition, ir_code(&type_int, "heddle_deep_stacks()"));
    }
    each (Node, test, lowering->tests)
        condition = append(condition, test);
    return condition ? condition : ir_integer(&type_int, 1);
}

/* From the last to the first, since each may use earlier ones. */
void guard_declare_invariants(Lowering *lowering, const Node *code, GPtrArray *statements)
{
    const GPtrArray *invariants = lowering->nest->invariants;

    for (guint index = invariants->len; index-- > 0;) {
        const Invariant *invariant = invariants->pdata[index];
        if (!ir_mentions(code, invariant->variable) &&
            !ir_mentions(ir_block(statements), invariant->variable))
            continue;
        isl_set *guard = g_hash_table_lookup(lowering->region->graph->guards, invariant);
        Node *condition = guard ? polyhedra_early_condition(guard) : NULL, *value = invariant->definition;
        if (condition)
            value = ir_conditional(condition, value,
                                   ir_integer(invariant->base ? &type_int : invariant->variable->type, 0));
        g_ptr_array_insert(statements, 0, ir_declare(invariant->variable, value));
    }
}
