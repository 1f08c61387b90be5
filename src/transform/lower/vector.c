/* Statements in vector form: several iterations of an independent loop, in step with each other.
 *
 * Control that is the same in all lanes stays scalar. A branch that differs becomes a selection if that is
 * safe; otherwise it is taken in vector form when all lanes agree, and lane by lane when they do not. */
#include "ir/jumps.h"
#include "transform/lower/lowering.h"

enum { MOST_UNROLLED = 7 };
static const double LOOP_WEIGHT = 16;

Vectorizer *vectorizer_new(Lowering *lowering, Variable *counter, int lanes)
{
    return arena_copy(
        &((Vectorizer){lowering, counter, NULL, lanes, arena_table(), arena_list(), .weight = 1}));
}

void vectorizer_add_copy(Vectorizer *vectorizer, Node *counter, Node *row)
{
    GHashTable *copy = arena_table();

    g_hash_table_insert(copy, vectorizer->counter, counter);
    if (row)
        g_hash_table_insert(copy, vectorizer->row, row);
    g_ptr_array_add(vectorizer->copies, copy);
}

static bool differs(const Vectorizer *vectorizer, const Node *code)
{
    return vector_varies(vectorizer, code) || (vectorizer->row && ir_mentions(code, vectorizer->row));
}

static bool is_uniform_loop(const Vectorizer *vectorizer, const Node *loop)
{
    return !differs(vectorizer, loop->child[LOOP_START]) &&
           !differs(vectorizer, loop->child[LOOP_CONDITION]) &&
           !differs(vectorizer, loop->child[LOOP_STEP]) && !ir_find_exit(loop->child[LOOP_BODY], JUMPS_ALL);
}

/* Whether each lane must run the statement by itself. */
static bool runs_by_lanes(const Vectorizer *vectorizer, const Node *statement)
{
    return statement->kind == NODE_SWITCH ||
           (ir_is_loop(statement) && !is_uniform_loop(vectorizer, statement));
}

/* Memory that each iteration has for itself, and changes, cannot be one object for all lanes. */
static bool makes_own_memory(const Vectorizer *vectorizer, const Node *node, const Variable *variable)
{
    int writes = 0;

    if (variable->type->kind == TYPE_POINTER && ir_find_kind(node, NODE_CALL))
        return true;
    if (node->kind != NODE_DEFINITION || ir_is_register(variable))
        return false;
    each (Access, access, vectorizer->lowering->nest->accesses)
        writes += access->is_write && access->base->variable == variable;
    return writes > (node->child[0] != NULL);
}

static void find_varying(Vectorizer *vectorizer, const Node *node, bool is_conditional)
{
    const Node *target = node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]
                         : node->kind == NODE_DEFINITION                           ? node
                                                                                   : NULL;

    if (target && target->variable &&
        (is_conditional || differs(vectorizer, node) || makes_own_memory(vectorizer, node, target->variable)))
        g_hash_table_add(vectorizer->varying, target->variable);
    is_conditional |= node->type || target    ? differs(vectorizer, node)
                      : node->kind == NODE_IF ? differs(vectorizer, node->child[0])
                                              : runs_by_lanes(vectorizer, node);
    each_child (child, node)
        find_varying(vectorizer, child, is_conditional);
}

static Node *each_copy(const Vectorizer *vectorizer, Node *code)
{
    GPtrArray *statements = arena_list();

    each (GHashTable, copy, vectorizer->copies)
        g_ptr_array_add(statements, ir_substitute(code, copy));
    return ir_node_of_list(NODE_CODE, NULL, statements);
}

/* The statement's own variables stay scalars. */
static Node *each_lane(Vectorizer *vectorizer, Node *statement)
{
    GPtrArray *lanes = arena_list();
    GHashTable *values = arena_table();

    each (Node, definition, ir_collect(statement, NODE_DEFINITION))
        g_hash_table_insert(values, definition->variable, ir_use(arena_copy(definition->variable)));
    statement = ir_substitute(statement, values);
    for (int lane = 0; lane < vectorizer->lanes; lane++)
        g_ptr_array_add(lanes, vector_lane(vectorizer, statement, lane));
    double cost = vectorizer->weight * vectorizer->lanes * ir_size(statement) / 3 *
                  (ir_find_kind(statement, NODE_FOR) || ir_is_loop(statement) ? LOOP_WEIGHT : 1);
    vectorizer->scalar_cost += cost;
    vectorizer->vector_cost += 1.3 * cost;
    return each_copy(vectorizer, ir_node_of_list(NODE_CODE, NULL, lanes));
}

/* `x = value`, for any kind of assignment; NULL if there are other effects. */
static Node *assigned_value(const Node *assignment)
{
    if (assignment->kind != NODE_ASSIGN && assignment->kind != NODE_INCREMENT)
        return NULL;

    Node *target = assignment->child[0], *value = assignment->count > 1 ? assignment->child[1] : NULL;
    if (!vector_can_hold(target->type) || !vector_is_pure(target) || !vector_is_pure(value))
        return NULL;
    if (assignment->operation == OP_NONE)
        return value;
    const Type *type = target->type->kind == TYPE_INTEGER && target->type->size < type_int.size
                           ? &type_int
                           : type_unqualified(target->type);
    if (value && assignment->operation != OP_SHIFT_LEFT && assignment->operation != OP_SHIFT_RIGHT)
        type = value->type;
    if (!vector_can_hold(type))
        return NULL;
    return ir_convert(target->type, ir_binary(assignment->operation, ir_convert(type, target),
                                              value ? value : ir_convert(type, ir_integer(&type_int, 1))));
}

static Node *store(Vectorizer *vectorizer, Node *target, Node *vector)
{
    Node *place = target->variable ? target : vector_place(vectorizer, target);

    vectorizer->scalar_cost += target->variable ? 0 : vectorizer->weight * vectorizer->lanes;
    vectorizer->vector_cost +=
        target->variable ? 0 : vectorizer->weight * (place ? 1 : 1.7 * vectorizer->lanes);
    if (place)
        return each_copy(vectorizer, ir_code(NULL, "%a = %a;\n", place, vector));

    GPtrArray *statements = arena_list();
    Variable *value = lowering_constant(vectorizer->lowering, statements, "lanes", vector);
    for (int lane = 0; lane < vectorizer->lanes; lane++)
        g_ptr_array_add(statements, ir_assign(vector_lane(vectorizer, target, lane),
                                              ir_code(target->type, "%v[%d]", value, (long)lane)));
    return each_copy(vectorizer, ir_block(statements));
}

static Node *statement_code(Vectorizer *vectorizer, Node *node);

static Node *declaration_code(Vectorizer *vectorizer, const Node *node)
{
    GPtrArray *statements = arena_list();

    each_child (definition, node) {
        Variable *variable = definition->variable;
        if (definition->kind != NODE_DEFINITION || !ir_is_register(variable) ||
            type_has_variable_size(variable->type) ||
            (g_hash_table_contains(vectorizer->varying, variable) &&
             (!vector_can_hold(variable->type) || ir_find_kind(definition, NODE_LIST)))) {
            lowering_fail(vectorizer->lowering, "the loop has a variable that no vector can hold");
            continue;
        }
        if (!g_hash_table_contains(vectorizer->varying, variable)) {
            g_ptr_array_add(statements, ir_node(NODE_DECLARATION, NULL, 1, definition));
            continue;
        }
        Node *initial = definition->child[0];
        bool is_simple = initial && vector_is_pure(initial) && !ir_mentions(initial, variable);
        Node *value = is_simple ? vector_value(vectorizer, initial)
                                : ir_code(vector_type(vectorizer, variable->type), "{0}");
        each (GHashTable, copy, vectorizer->copies) {
            Variable *vector = lowering_variable(vectorizer->lowering, variable->name,
                                                 vector_type(vectorizer, variable->type));
            g_ptr_array_add(statements, ir_code(NULL, "%D = %a;\n", vector, ir_substitute(value, copy)));
            g_hash_table_insert(copy, variable, ir_use(vector));
        }
        if (initial && !is_simple)
            g_ptr_array_add(statements, statement_code(vectorizer, ir_assign(ir_use(variable), initial)));
    }
    return ir_node_of_list(NODE_CODE, NULL, statements);
}

/* The value of `if (condition) x = value;` on a local, as a selection. */
static Node *selection_code(Vectorizer *vectorizer, const Node *branch)
{
    Node *arm = branch->child[1];

    while (arm->kind == NODE_BLOCK && arm->count == 1)
        arm = arm->child[0];
    Node *value = arm->kind == NODE_EVALUATE && !branch->child[2] ? assigned_value(arm->child[0]) : NULL;
    Node *target = value ? arm->child[0]->child[0] : NULL;
    if (!value || !target->variable || !vector_is_safe(value, branch->child[0]) ||
        effects_float_flags_are_observed(vectorizer->lowering->nest->program->summaries))
        return NULL;
    return store(vectorizer, target, vector_select(vectorizer, branch->child[0], value, target));
}

static Node *branch_code(Vectorizer *vectorizer, Node *branch)
{
    Node *condition = branch->child[0], *all = NULL;

    if (!differs(vectorizer, condition))
        return ir_if(condition, ir_code(NULL, "%n", statement_code(vectorizer, branch->child[1])),
                     branch->child[2] ? ir_code(NULL, "%n", statement_code(vectorizer, branch->child[2]))
                                      : NULL);
    if (!vector_is_pure(condition))
        return each_lane(vectorizer, branch);
    Node *selection = selection_code(vectorizer, branch);
    if (selection)
        return selection;

    each (GHashTable, copy, vectorizer->copies)
        for (int lane = 0; lane < vectorizer->lanes; lane++)
            all = polyhedra_both(all, ir_substitute(vector_lane(vectorizer, condition, lane), copy));

    /* Lanes seldom part on a test of counters, and often on a test of data. */
    bool is_of_counters = !ir_find_kind(condition, NODE_INDEX) &&
                          ir_mentions(condition, vectorizer->counter) && !branch->child[2];
    double weight = vectorizer->weight;
    vectorizer->vector_cost += weight * vectorizer->lanes * 0.5;
    vectorizer->weight = weight * (is_of_counters ? 0.02 : 0.7);
    Node *apart = each_lane(vectorizer, branch);
    vectorizer->weight = weight * (is_of_counters ? 1 : 0.3);
    Node *together = statement_code(vectorizer, branch->child[1]);
    vectorizer->weight = weight;
    return ir_code(NULL, "if (__builtin_expect(%a, 1)) {\n%n} else {\n%n}\n", all, together, apart);
}

/* Unrolled, such a loop has constants for the elements of small tables. */
static bool is_short(const Node *loop)
{
    const Node *start = loop->child[LOOP_START], *condition = loop->child[LOOP_CONDITION];
    const Node *first =
        start && start->kind == NODE_DECLARATION && start->count ? start->child[0]->child[0] : NULL;

    return first && first->kind == NODE_INTEGER && condition && condition->operation == OP_LESS &&
           condition->child[1]->kind == NODE_INTEGER &&
           condition->child[1]->value - first->value <= MOST_UNROLLED;
}

/* `a = b = c` and `a, b` as two statements; NULL for anything else. */
static Node *unchained(Node *expression)
{
    if (expression->kind == NODE_BINARY && expression->operation == OP_COMMA)
        return ir_node(NODE_BLOCK, NULL, 2, ir_node(NODE_EVALUATE, NULL, 1, expression->child[0]),
                       ir_node(NODE_EVALUATE, NULL, 1, expression->child[1]));
    Node *inner = expression->kind == NODE_ASSIGN ? expression->child[1] : NULL;
    if (!inner || inner->kind != NODE_ASSIGN || !inner->child[0]->variable ||
        ir_mentions(expression->child[0], inner->child[0]->variable))
        return NULL;
    return ir_node(NODE_BLOCK, NULL, 2, ir_node(NODE_EVALUATE, NULL, 1, inner),
                   ir_node(NODE_EVALUATE, NULL, 1, ir_with_child(expression, 1, inner->child[0])));
}

static Node *statement_code(Vectorizer *vectorizer, Node *node)
{
    if (!differs(vectorizer, node) && !runs_by_lanes(vectorizer, node))
        return node;
    if (runs_by_lanes(vectorizer, node))
        return each_lane(vectorizer, node);

    Node *code = ir_copy(node), *value = NULL;
    code->is_moved = true;
    switch (node->kind) {
    case NODE_BLOCK:
        each_child (child, node)
            code->child[child_index] = statement_code(vectorizer, child);
        return code;
    case NODE_DECLARATION:
        return declaration_code(vectorizer, node);
    case NODE_IF:
        return branch_code(vectorizer, node);
    case NODE_EVALUATE:
        if ((value = unchained(node->child[0])))
            return statement_code(vectorizer, value);
        value = assigned_value(node->child[0]);
        return value ? store(vectorizer, node->child[0]->child[0], vector_value(vectorizer, value))
                     : each_lane(vectorizer, node);
    case NODE_FOR:
    case NODE_WHILE:
    case NODE_DO:
        vectorizer->weight *= LOOP_WEIGHT;
        code->child[LOOP_BODY] = statement_code(vectorizer, node->child[LOOP_BODY]);
        code->pragma = is_short(node) ? ir_code(NULL, "#pragma GCC unroll %d", (long)MOST_UNROLLED) : NULL;
        vectorizer->weight /= LOOP_WEIGHT;
        return code;
    default:
        lowering_fail(vectorizer->lowering, "the loop holds a statement that has no vector form");
        return node;
    }
}

Node *vector_code(Vectorizer *vectorizer, Node *body)
{
    guint known = 0;

    do {
        known = g_hash_table_size(vectorizer->varying);
        find_varying(vectorizer, body, false);
    } while (g_hash_table_size(vectorizer->varying) > known);
    if (ir_find_exit(body, JUMPS_ALL) || ir_find_kind(body, NODE_STATEMENTS) ||
        ir_find_kind(body, NODE_COMPOUND))
        lowering_fail(vectorizer->lowering, "the loop holds a statement that has no vector form");
    if (graph_may_be_aliased(vectorizer->lowering->region->graph, NULL))
        lowering_fail(vectorizer->lowering, "the loop's pointers may overlap");
    return statement_code(vectorizer, body);
}

Node *vector_loop(Lowering *lowering, LoopSpec loop)
{
    Vectorizer *vectorizer = vectorizer_new(lowering, loop.counter, loop.marks.lanes);
    long block = (long)loop.marks.lanes * loop.marks.vectors;
    GPtrArray *bounds = arena_list();
    Variable *end = lowering_constant(lowering, bounds, arena_printf("%s_end", loop.counter->name), loop.end),
             *counter = loop.counter;

    for (int vector = 0; vector < loop.marks.vectors; vector++)
        vectorizer_add_copy(
            vectorizer, ir_binary(OP_ADD, ir_use(counter), ir_long((long)vector * loop.marks.lanes)), NULL);
    g_ptr_array_add(bounds, ir_declare(counter, loop.first));
    return ir_code(NULL, "{\n%lfor (; %v + %d <= %v; %v += %d)\n%nfor (; %v < %v; %v++)\n%n}\n", bounds,
                   counter, block, end, counter, block,
                   vector_code(vectorizer, promote_elements(lowering, loop.body, counter)), counter, end,
                   counter, loop.body);
}

double lower_vector_share(const Region *region, Variable *counter, Node *body, int lanes)
{
    Lowering *lowering = lowering_new(region);
    Vectorizer *vectorizer = vectorizer_new(lowering, counter, lanes);

    vectorizer_add_copy(vectorizer, ir_use(counter), NULL);
    vector_code(vectorizer, promote_elements(lowering, body, counter));
    return lowering->failure || vectorizer->scalar_cost <= 0
               ? 10
               : vectorizer->vector_cost / vectorizer->scalar_cost;
}
