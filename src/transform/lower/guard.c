/* The run-time test that chooses between the fast version and the original, the cheap parts first. */
#include "analysis/graph/assumptions.h"
#include "ir/print.h"
#include "transform/lower/lowering.h"

static void note(Lowering *lowering, const char *check)
{
    if (!g_ptr_array_find_with_equal_func(lowering->checks, check, g_str_equal, NULL))
        g_ptr_array_add(lowering->checks, (void *)check);
}

bool guard_gains_alone(const Region *region)
{
    static const char *const idle_alone[] = {"parallel", "simd",   "inline",     "substitute",
                                             "require",  "expand", "distribute", NULL};
    bool is_shared = false;

    each (char *, words, region->steps) {
        if (!g_strv_contains(idle_alone, words[0]))
            return true;
        is_shared |= g_str_equal(words[0], "parallel");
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

    if (!region->is_forced) {
        note(lowering, "there is enough work");
        each (Minimum, minimum, region->minima)
            condition = polyhedra_both(
                condition, ir_binary(OP_GREATER_EQUAL, work_trips(minimum->loop), ir_long(minimum->trips)));
    }
    if (lowering->changes_rounding)
        return polyhedra_both(
            condition, ir_code(&type_int, "%e >= (double)HEDDLE_LEAST_WORK && heddle_available()", work));
    if (lowering->team && !guard_gains_alone(region))
        return polyhedra_both(condition, ir_code(&type_int, "heddle_pays(%a)", work));
    if (!region->is_forced)
        condition = polyhedra_both(
            ir_binary(OP_GREATER_EQUAL, work, ir_code(&type_double, "HEDDLE_LEAST_REORDERED")), condition);
    return lowering->team ? polyhedra_both(condition, ir_code(&type_int, "heddle_available()")) : condition;
}

static const char *name_of(const Lowering *lowering, const Array *array)
{
    const Base *base = array->base->kind == BASE_ROWS ? array->base->table : array->base;
    const char *name = base->kind == BASE_OBJECT ? base->variable->name
                                                 : ir_describe(lowering->nest->program->unit,
                                                               nest_unhoist(lowering->nest, base->code));

    return array->base->kind == BASE_ROWS ? arena_printf("the rows of %s", name) : name;
}

static Node *pointer_to(const Base *base)
{
    if (base->kind != BASE_OBJECT)
        return base->code;
    Node *use = ir_use(base->variable);
    use->is_moved = true;
    return base->variable->type->kind == TYPE_ARRAY ? use : ir_address(use);
}

static Node *area_code(Lowering *lowering, const Array *array)
{
    Graph *graph = lowering->region->graph;
    const Extent *bytes = extent_of_references(graph, array->references);
    const Extent *rows = array->base->kind == BASE_ROWS ? extent_of_rows(graph, array) : bytes;

    if (!bytes || !rows) {
        lowering_fail(lowering, arena_printf("the extent of %s is not known", name_of(lowering, array)));
        return ir_long(0);
    }
    requirement_add(lowering->requirements, "strides are not negative", isl_set_copy(bytes->requirement));
    if (rows == bytes)
        return ir_code(&type_long, "heddle_span(%a, %a, %a)", pointer_to(array->base), bytes->low,
                       bytes->high);
    return ir_code(&type_long, "heddle_rows(%a, %a, %a, %a, %a)", pointer_to(array->base->table), rows->low,
                   rows->high, bytes->low, bytes->high);
}

static Node *area_of(Lowering *lowering, GHashTable *areas, const Array *array)
{
    static const Type area_type = {.kind = TYPE_OTHER, .name = "heddle_area"};
    Node *area = g_hash_table_lookup(areas, array);
    int uses = 0;

    if (area)
        return area;
    each (Overlap, overlap, lowering->region->graph->overlaps)
        uses += overlap->first == array || overlap->second == array;
    area = area_code(lowering, array);
    area->type = &area_type;
    if (uses > 1) {
        const Base *base = array->base->kind == BASE_ROWS ? array->base->table : array->base;
        area = ir_use(lowering_constant(
            lowering, lowering->declarations,
            arena_printf("%s_%s", base->variable->name, base == array->base ? "area" : "rows"), area));
    }
    g_hash_table_insert(areas, (void *)array, area);
    return area;
}

/* As in add(a, a, b): an iteration that touches one element of each array may as well touch it twice. */
static bool may_coincide(const Lowering *lowering, const Overlap *overlap)
{
    const Region *region = lowering->region;
    const Access *model = overlap->write->access;
    const Array *arrays[] = {overlap->first, overlap->second};

    if (region->schedule || guard_gains_alone(region) || !region->kernels || region->kernels->kernels->len ||
        region->kernels->requirements->len)
        return false;
    for (size_t index = 0; index < G_N_ELEMENTS(arrays); index++)
        each (Reference, reference, arrays[index]->references) {
            const Access *access = reference->access;
            if (access->base->kind != BASE_POINTER || access->invariant || access->rows ||
                access->scope->loop != model->scope->loop || !polynomial_is_known(access->offset) ||
                !polynomial_equal(access->offset, model->offset) ||
                !polynomial_equal(access->size, model->size) || !model->scope->is_exact)
                return false;
        }
    return true;
}

static Node *nothing_overlaps(Lowering *lowering)
{
    GHashTable *areas = arena_table();
    Node *condition = NULL;

    each (Overlap, overlap, lowering->region->graph->overlaps) {
        if (overlap->standing != STANDING_CHECKABLE)
            continue;
        Node *first = area_of(lowering, areas, overlap->first),
             *second = area_of(lowering, areas, overlap->second);
        Node *test = overlap->first == overlap->second
                         ? ir_code(&type_int, "heddle_rows_apart(%a)", first)
                         : ir_code(&type_int, "heddle_apart(%a, %a)", first, second);
        if (may_coincide(lowering, overlap))
            test = ir_binary(OP_OR,
                             ir_code(&type_int, "heddle_same(%a, %a)", overlap->first->base->code,
                                     overlap->second->base->code),
                             test);
        condition = polyhedra_both(condition, test);
        note(lowering, overlap->first == overlap->second
                           ? arena_printf("%s do not overlap", name_of(lowering, overlap->first))
                           : arena_printf("%s and %s do not overlap", name_of(lowering, overlap->first),
                                          name_of(lowering, overlap->second)));
    }
    return condition;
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
            note(lowering, requirement->purpose);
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
    Node *apart = nothing_overlaps(lowering), *valid = requirements_hold(lowering);
    Node *condition =
        append(append(append(enough_work(lowering, work), sizes_are_sane(lowering)), valid), apart);
    bool is_deep = false;

    each (Hazard, hazard, lowering->nest->hazards)
        is_deep |= (hazard->flags & EFFECT_DEEP_STACK) != 0;
    if (is_deep && lowering->team) {
        note(lowering, "threads have stacks as large as the program's");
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
    g_autoptr(isl_set) everything = polyhedra_everything();

    for (guint index = invariants->len; index-- > 0;) {
        const Invariant *invariant = invariants->pdata[index];
        if (!ir_mentions(code, invariant->variable) &&
            !ir_mentions(ir_block(statements), invariant->variable))
            continue;
        isl_set *guard = g_hash_table_lookup(lowering->region->graph->guards, invariant);
        Node *condition = guard ? polyhedra_condition(isl_set_copy(guard), everything) : NULL,
             *value = invariant->definition;
        if (condition)
            value = ir_conditional(condition, value,
                                   ir_integer(invariant->base ? &type_int : invariant->variable->type, 0));
        g_ptr_array_insert(statements, 0, ir_declare(invariant->variable, value));
    }
}
