/* The run-time tests that arrays do not overlap. */
#include "analysis/graph/builder.h"
#include "ir/print.h"
#include "transform/lower/lowering.h"

typedef struct {
    Lowering *lowering;
    GHashTable *areas; /* Array to its expression */
    Node *condition;
} Tester;

static const char *name_of(const Lowering *lowering, const Array *array)
{
    const Base *base = base_root(array->base);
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

/* The rows of a table of tables are listed first, reading only the entries that the nest reads. */
static Node *listed_rows(Tester *tester, const Array *array, const Extent *bytes)
{
    Lowering *lowering = tester->lowering;
    const char *name = base_root(array->base)->variable->name;
    const Type *entry = type_pointer_to(&type_void);
    g_autoptr(isl_set) context = extent_context(lowering->region->graph);
    isl_set *entries = extent_entries_read(lowering->region->graph, array->base);
    Variable *index[2], *count = lowering_constant(lowering, lowering->declarations,
                                                   arena_printf("%s_count", name), ir_long(0));
    Node *first[2], *end[2], *size = ir_code(&type_double, "8.0");
    isl_id_list *ids = isl_id_list_alloc(polyhedra_context(), 2);

    for (unsigned level = 0; level < 2; level++) {
        if (!scan_bounds(isl_set_project_out(isl_set_copy(entries), isl_dim_set, !level, 1), context,
                         &first[level], &end[level]))
            lowering_fail(lowering, arena_printf("the extent of %s is not known", name));
        index[level] = lowering_variable(lowering, level ? "row" : "plane", &type_long);
        ids = isl_id_list_add(
            ids, polyhedra_id(arena_copy(&((Symbol){SYMBOL_COUNTER, .code = ir_use(index[level])}))));
        size = ir_binary(OP_MULTIPLY, size,
                         ir_code(&type_double, "heddle_length(%a, %a)", first[level], end[level]));
    }
    isl_multi_id *both = isl_multi_id_from_id_list(isl_set_get_space(entries), ids);
    Node *is_read = polyhedra_condition(isl_set_bind(entries, both), context);
    Variable *list = lowering_allocate(lowering, arena_printf("%s_list", name), entry, size);
    Node *is_allocated = g_ptr_array_steal_index(lowering->tests, lowering->tests->len - 1);
    Node *code = ir_code(NULL, "%v[%v++] = heddle_entry(%a, %v, %v);\n", list, count,
                         pointer_to(base_root(array->base)), index[0], index[1]);

    code = is_read ? ir_if(is_read, code, NULL) : code;
    code = ir_counted_loop(index[0], first[0], end[0], ir_counted_loop(index[1], first[1], end[1], code));
    Node *listing = ir_node(
        NODE_STATEMENTS, &type_int, 1,
        ir_node(NODE_BLOCK, NULL, 2, code, ir_node(NODE_EVALUATE, NULL, 1, ir_integer(&type_int, 1))));
    tester->condition = polyhedra_both(polyhedra_both(tester->condition, is_allocated), listing);
    return ir_code(&type_long, "heddle_rows(%v, 0, %v, %a, %a)", list, count, bytes->low, bytes->high);
}

static bool is_listed(const Array *array)
{
    return array->base->kind == BASE_ROWS && array->base->table->kind == BASE_ROWS;
}

static Node *area_code(Tester *tester, const Array *array)
{
    Lowering *lowering = tester->lowering;
    Graph *graph = lowering->region->graph;
    const Extent *bytes = extent_of_references(graph, array->references);
    const Extent *rows =
        array->base->kind == BASE_ROWS && !is_listed(array) ? extent_of_rows(graph, array) : bytes;

    if (!bytes || !rows) {
        lowering_fail(lowering, arena_printf("the extent of %s is not known", name_of(lowering, array)));
        return ir_long(0);
    }
    requirement_add(lowering->requirements, "strides are not negative", isl_set_copy(bytes->requirement));
    if (is_listed(array))
        return listed_rows(tester, array, bytes);
    if (rows == bytes)
        return ir_code(&type_long, "heddle_span(%a, %a, %a)", pointer_to(array->base), bytes->low,
                       bytes->high);
    return ir_code(&type_long, "heddle_rows(%a, %a, %a, %a, %a)", pointer_to(array->base->table), rows->low,
                   rows->high, bytes->low, bytes->high);
}

static Node *area_of(Tester *tester, const Array *array)
{
    static const Type area_type = {.kind = TYPE_OTHER, .name = "heddle_area"};
    Lowering *lowering = tester->lowering;
    Node *area = g_hash_table_lookup(tester->areas, array);
    int uses = 0;

    if (area)
        return area;
    each (Overlap, overlap, lowering->region->graph->overlaps)
        uses += overlap->first == array || overlap->second == array;
    area = area_code(tester, array);
    area->type = &area_type;
    if (uses > 1 && !is_listed(array)) {
        const char *hint = arena_printf("%s_%s", base_root(array->base)->variable->name,
                                        array->base->table ? "rows" : "area");
        area = ir_use(lowering_constant(lowering, lowering->declarations, hint, area));
    }
    g_hash_table_insert(tester->areas, (void *)array, area);
    return area;
}

static bool is_same_index(const Polynomial *first, const Polynomial *second)
{
    return first == second || polynomial_equal(first, second);
}

/* As in add(a, a, b): an iteration that touches one element of each array may as well touch it twice. */
static bool may_coincide(const Region *region, const Overlap *overlap)
{
    const Access *model = overlap->write->access;
    const Array *arrays[] = {overlap->first, overlap->second};

    if (overlap->first == overlap->second || region->schedule || guard_gains_alone(region) ||
        !region->kernels || region->kernels->requirements->len)
        return false;
    each (Kernel, kernel, region->kernels->kernels)
        if (kernel->slice->array == overlap->first || kernel->slice->array == overlap->second)
            return false;
    for (size_t index = 0; index < G_N_ELEMENTS(arrays); index++)
        each (Reference, reference, arrays[index]->references) {
            const Access *access = reference->access;
            if (base_root(access->base)->kind != BASE_POINTER || access->invariant || access->rows ||
                access->scope->loop != model->scope->loop || !polynomial_is_known(access->offset) ||
                !polynomial_equal(access->offset, model->offset) ||
                !polynomial_equal(access->size, model->size) || !is_same_index(access->row, model->row) ||
                !is_same_index(access->plane, model->plane) || !model->scope->is_exact ||
                !scope_is_within(access->scope, model->scope))
                return false;
        }
    return true;
}

Node *areas_are_apart(Lowering *lowering)
{
    Tester tester = {lowering, arena_table(), NULL};

    each (Overlap, overlap, lowering->region->graph->overlaps) {
        if (overlap->standing != STANDING_CHECKABLE)
            continue;
        Node *first = area_of(&tester, overlap->first), *second = area_of(&tester, overlap->second);
        const char *names = name_of(lowering, overlap->first);
        Node *test = ir_code(&type_int, "heddle_rows_apart(%a)", first);
        if (overlap->first != overlap->second) {
            test = ir_code(&type_int, "heddle_apart(%a, %a)", first, second);
            names = arena_printf("%s and %s", names, name_of(lowering, overlap->second));
        }
        if (may_coincide(lowering->region, overlap))
            test = ir_binary(OP_OR,
                             ir_code(&type_int, "heddle_same(%a, %a)", base_root(overlap->first->base)->code,
                                     base_root(overlap->second->base)->code),
                             test);
        tester.condition = polyhedra_both(tester.condition, test);
        guard_note(lowering, arena_printf("%s do not overlap", names));
    }
    return tester.condition;
}
