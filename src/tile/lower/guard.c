/* guard.c: a loop's dependence graph, and the run-time test under which it holds, as instructions. */
#include "tile/lower/lowerer.h"

#include "analysis/graph/extent.h"
#include "ir/walk.h"

enum { FITTING_BITS = 40 };

/* The bytes that an array's accesses stay within. */
typedef struct {
    Item *low, *high;
    Item *has_own_rows; /* no two of its rows overlap */
} Area;

Item *lowerer_fits(Lowerer *lowerer, Item *value, const Type *type)
{
    Code *code = lowerer->code;
    long limit = 1L << FITTING_BITS;

    if (type->is_signed)
        value = code_long(code, TILE_ADD, value, limit);
    return code_apply(code, TILE_BELOW, TILE_BOOL, value,
                      code_constant(code, TILE_I64, limit << type->is_signed));
}

static Item *address_of(Lowerer *lowerer, const Base *base)
{
    return base->kind == BASE_OBJECT ? lowerer_spot(lowerer, ir_use(base->variable)).address
                                     : lowerer_value(lowerer, base->code);
}

static Item *add(Code *code, Item *first, Item *second)
{
    return code_apply(code, TILE_ADD, TILE_U64, first, second);
}

/* Rows count as apart if their addresses rise far enough, as they do when allocated in order. */
static Area area_of_rows(Lowerer *lowerer, const Array *array, const Extent *entries, Area bytes)
{
    Code *code = lowerer->code;
    Item *table = address_of(lowerer, array->base->table), *zero = code_constant(code, TILE_I64, 0);
    Item *first = lowerer_value(lowerer, entries->low), *end = lowerer_value(lowerer, entries->high);
    Item *choice = code_open(code, ITEM_CHOICE, code_apply(code, TILE_LESS, TILE_BOOL, first, end));
    Item *loop = code_open(code, ITEM_LOOP, NULL), *index = code_carry(code, loop, TILE_I64, first);
    Item *low = code_carry(code, loop, TILE_I64, code_constant(code, TILE_I64, G_MAXINT64));
    Item *high = code_carry(code, loop, TILE_I64, zero);
    Item *rises = code_carry(code, loop, TILE_BOOL, code_constant(code, TILE_BOOL, 1));

    loop->cycle = lowerer->cycle = lowerer_cycle(lowerer, NULL);
    Item *row = lowerer_load(
        lowerer, (Spot){add(code, table, code_long(code, TILE_MULTIPLY, index, 8)), NULL}, TILE_U64);
    Item *start = add(code, row, bytes.low);
    low->operand[1] = code_apply(code, TILE_MINIMUM, TILE_I64, low, start);
    high->operand[1] = code_apply(code, TILE_MAXIMUM, TILE_I64, high, add(code, row, bytes.high));
    rises->operand[1] =
        code_apply(code, TILE_AND, TILE_BOOL, rises, code_apply(code, TILE_AT_MOST, TILE_BOOL, high, start));
    index->operand[1] = code_long(code, TILE_ADD, index, 1);
    loop->operand[0] = code_apply(code, TILE_LESS, TILE_BOOL, index->operand[1], end);
    code_close(code, loop);
    lowerer->cycle = lowerer->cycle->parent;

    Area area = {code_result(code, loop, low->operand[1], NULL),
                 code_result(code, loop, high->operand[1], NULL),
                 code_result(code, loop, rises->operand[1], NULL)};
    code_close(code, choice);
    return (Area){code_result(code, choice, area.low, zero), code_result(code, choice, area.high, zero),
                  code_result(code, choice, area.has_own_rows, zero)};
}

static Area area_of(Lowerer *lowerer, Graph *graph, const Array *array)
{
    const Extent *extent = extent_of_references(graph, array->references);
    Area bytes = {lowerer_value(lowerer, extent->low), lowerer_value(lowerer, extent->high), NULL};

    if (array->base->kind == BASE_ROWS)
        return area_of_rows(lowerer, array, extent_of_rows(graph, array), bytes);
    Item *base = address_of(lowerer, array->base);
    return (Area){add(lowerer->code, base, bytes.low), add(lowerer->code, base, bytes.high), NULL};
}

static Item *are_apart(Lowerer *lowerer, Graph *graph)
{
    Code *code = lowerer->code;
    Item *all = code_constant(code, TILE_BOOL, 1);
    g_autoptr(GHashTable) areas = g_hash_table_new(NULL, NULL);

    each (const Overlap, overlap, graph->overlaps) {
        const Array *arrays[] = {overlap->first, overlap->second};
        const Area *area[2] = {NULL};

        if (overlap->standing != STANDING_CHECKABLE)
            continue;
        for (int side = 0; side < 2; side++)
            if (!(area[side] = g_hash_table_lookup(areas, arrays[side]))) {
                Area found = area_of(lowerer, graph, arrays[side]);
                area[side] = arena_copy(&found);
                g_hash_table_insert(areas, (void *)arrays[side], (void *)area[side]);
            }
        Item *apart =
            area[0] == area[1]
                ? area[0]->has_own_rows
                : code_apply(code, TILE_OR, TILE_BOOL,
                             code_apply(code, TILE_AT_MOST, TILE_BOOL, area[0]->high, area[1]->low),
                             code_apply(code, TILE_AT_MOST, TILE_BOOL, area[1]->high, area[0]->low));
        all = code_apply(code, TILE_AND, TILE_BOOL, all, apart);
    }
    return all;
}

static bool is_wide(const Symbol *symbol, G_GNUC_UNUSED const void *data)
{
    return !symbol->operand && symbol->code->type->size == type_long.size;
}

/* Adds what the extents of one array need, and to `mentioned` the code that computes them. */
static bool require_extent(Graph *graph, const Array *array, Node **condition, GPtrArray *mentioned)
{
    const Base *base = array->base;
    const Extent *bytes = extent_of_references(graph, array->references);
    const Extent *rows = base->kind != BASE_ROWS          ? bytes
                         : base->table->kind == BASE_ROWS ? NULL
                                                          : extent_of_rows(graph, array);
    g_autoptr(isl_set) context = extent_context(graph);

    if (!bytes || !rows)
        return false;
    *condition = polyhedra_both(*condition, polyhedra_condition(isl_set_copy(bytes->requirement), context));
    g_ptr_array_add(mentioned, ir_node(NODE_BLOCK, NULL, 5, bytes->low, bytes->high, rows->low, rows->high,
                                       base_root(base)->code));
    return true;
}

/* The test of the parameters, or NULL if none is needed. False if the graph cannot be tested. */
static bool find_condition(Graph *graph, Node **condition, GPtrArray *mentioned)
{
    g_autoptr(isl_set) context = extent_context(graph);
    g_autoptr(isl_set) everything = polyhedra_everything();
    Node *sizes = NULL;

    each (const Requirement, requirement, graph->requirements)
        *condition = polyhedra_both(
            *condition, requirement->set ? polyhedra_condition(isl_set_copy(requirement->set), context)
                                         : requirement->code);
    each (const Overlap, overlap, graph->overlaps)
        if (overlap->standing == STANDING_CHECKABLE &&
            !(require_extent(graph, overlap->first, condition, mentioned) &&
              require_extent(graph, overlap->second, condition, mentioned)))
            return false;
    if (*condition || mentioned->len)
        *condition = polyhedra_both(polyhedra_condition(isl_set_copy(context), everything), *condition);
    each (Symbol, symbol, graph->nest->symbols)
        if (symbol->kind == SYMBOL_INVARIANT && symbol->is_parameter &&
            polynomial_find(polynomial_symbol(symbol), is_wide, NULL))
            sizes = polyhedra_both(sizes, ir_code(&type_int, "heddle_fits(%a)", symbol->code));
    *condition = polyhedra_both(sizes, *condition);
    if (*condition)
        g_ptr_array_add(mentioned, *condition);
    return true;
}

/* From the last to the first, since each may use earlier ones. */
static Node *declare_invariants(Graph *graph, GPtrArray *mentioned)
{
    const GPtrArray *invariants = graph->nest->invariants;
    GPtrArray *declarations = arena_list();

    for (guint index = invariants->len; index-- > 0;) {
        const Invariant *invariant = invariants->pdata[index];
        if (!ir_mentions(ir_block(mentioned), invariant->variable))
            continue;
        isl_set *guard = g_hash_table_lookup(graph->guards, invariant);
        Node *condition = guard ? polyhedra_early_condition(guard) : NULL, *value = invariant->definition;
        if (condition)
            value = ir_conditional(condition, value, ir_integer(&type_int, 0));
        g_ptr_array_insert(declarations, 0, ir_declare(invariant->variable, value));
        g_ptr_array_add(mentioned, value);
    }
    return ir_block(declarations);
}

/* A failure here costs only the graph. */
static Item *lower_test(Lowerer *lowerer, Graph *graph, const Node *condition, GPtrArray *mentioned)
{
    Code *code = lowerer->code;

    lowerer_statement(lowerer, declare_invariants(graph, mentioned));
    Item *choice = code_open(
        code, ITEM_CHOICE, condition ? lowerer_test(lowerer, condition) : code_constant(code, TILE_BOOL, 1));
    Item *apart = are_apart(lowerer, graph);
    code_close(code, choice);
    Item *test = code_result(code, choice, apart, code_constant(code, TILE_BOOL, 0));
    if (!lowerer->failure)
        return test;
    lowerer->failure = NULL;
    return NULL;
}

static bool writes_memory(const Graph *graph)
{
    each (const Access, access, graph->nest->accesses)
        if (access->is_write)
            return true;
    return false;
}

static bool knows_all_arrays(const Graph *graph)
{
    each (const Array, array, graph->arrays)
        if (array->base->kind == BASE_UNKNOWN)
            return false;
    return !graph_may_be_aliased(graph, NULL);
}

static Facts *prove(Lowerer *lowerer, const Cycle *cycle, Item **test, bool *is_described)
{
    Graph *graph = graph_build(&lowerer->program, lowerer->function, (Node *)cycle->source);
    GPtrArray *mentioned = arena_list();
    Node *condition = NULL;

    /* Inside a loop that is well known, a second test would cost more than it gains. */
    if (graph->failure || !writes_memory(graph) || !find_condition(graph, &condition, mentioned) ||
        (mentioned->len && *is_described))
        return NULL;

    Facts *facts = facts_read(graph, cycle);
    if (polyhedra_failed() ||
        (mentioned->len && !(*test = lower_test(lowerer, graph, condition, mentioned))) ||
        polyhedra_failed()) {
        *test = NULL;
        return NULL;
    }
    *is_described |= knows_all_arrays(graph);
    return facts;
}

Facts *lowerer_prove(Lowerer *lowerer, const Cycle *cycle, Item **test, bool *is_described)
{
    if (lowerer->failure || ir_is_macro_wrapper(cycle->source))
        return NULL;
    polyhedra_start();
    Facts *facts = prove(lowerer, cycle, test, is_described);
    polyhedra_stop();
    return facts;
}
