/* Plain loops, from isl's code generator. */
#include <isl/ast_build.h>
#include <isl/schedule.h>

#include "transform/lower/lowering.h"

typedef struct {
    Lowering *lowering;
    const Band *top;
    GPtrArray *iterators; /* a Symbol for each depth, whose code is the counter in scope */
} Converter;

static isl_set *instances_of(const Band *leaf)
{
    isl_id *id = isl_id_alloc(polyhedra_context(), arena_printf("S%d", leaf->group->index), (void *)leaf);

    return isl_set_set_tuple_id(isl_set_copy(leaf->domain), id);
}

static isl_schedule *to_isl(const Band *band)
{
    isl_schedule *schedule = NULL;

    if (band->kind == BAND_LEAF)
        return isl_schedule_from_domain(isl_union_set_from_set(instances_of(band)));
    each (Band, child, band->children)
        if (band_leaves(child)->len)
            schedule = schedule ? isl_schedule_sequence(schedule, to_isl(child)) : to_isl(child);
    if (band->kind == BAND_SEQUENCE)
        return schedule;

    isl_union_pw_aff *positions = isl_union_pw_aff_empty_ctx(polyhedra_context());
    GPtrArray *leaves = band_leaves(band);
    each (Band, leaf, leaves) {
        g_autoptr(isl_set) instances = instances_of(leaf);
        positions = isl_union_pw_aff_add_pw_aff(
            positions,
            isl_pw_aff_set_tuple_id(band_position(band, leaf), isl_dim_in, isl_set_get_tuple_id(instances)));
    }
    g_autoptr(isl_union_set) domain = isl_schedule_get_domain(schedule);
    positions = isl_union_pw_aff_align_params(positions, isl_union_set_get_space(domain));
    schedule = isl_schedule_align_params(schedule, isl_union_pw_aff_get_space(positions));
    return isl_schedule_insert_partial_schedule(schedule,
                                                isl_multi_union_pw_aff_from_union_pw_aff(positions));
}

static const Band *leaf_of(isl_ast_expr *call)
{
    isl_ast_expr *callee = isl_ast_expr_op_get_arg(call, 0);
    g_autoptr(isl_id) id = isl_ast_expr_id_get_id(callee);

    isl_ast_expr_free(callee);
    return isl_id_get_user(id);
}

static isl_bool find_leaf(isl_ast_node *node, void *data)
{
    const Band **leaf = data;

    if (!*leaf && isl_ast_node_get_type(node) == isl_ast_node_user) {
        isl_ast_expr *call = isl_ast_node_user_get_expr(node);
        *leaf = leaf_of(call);
        isl_ast_expr_free(call);
    }
    return isl_bool_ok(!*leaf);
}

/* The schedule's loop that lies `depth` loops below the top, around the first statement in `node`. */
static const Band *loop_at(const Converter *converter, isl_ast_node *node, guint depth)
{
    const Band *leaf = NULL;
    GPtrArray *loops = arena_list();

    isl_ast_node_foreach_descendant_top_down(node, find_leaf, &leaf);
    for (const Band *band = leaf; band; band = band == converter->top ? NULL : band->parent)
        if (band->kind == BAND_LOOP)
            g_ptr_array_insert(loops, 0, (Band *)band);
    return depth < loops->len ? loops->pdata[depth] : NULL;
}

static Node *convert(Converter *converter, isl_ast_node *node, const Path *path);

static Node *convert_statement(Converter *converter, isl_ast_node *node)
{
    isl_ast_expr *call = isl_ast_node_user_get_expr(node);
    const Group *group = leaf_of(call)->group;
    GHashTable *values = arena_table();

    for (const Loop *loop = group->scope->loop; loop; loop = loop->parent)
        g_hash_table_insert(values, loop->counter->code->variable,
                            polyhedra_expression(isl_ast_expr_op_get_arg(call, loop->depth)));
    isl_ast_expr_free(call);

    Node *code = ir_substitute(expansions_apply(converter->lowering, group), values);
    return code->count == 1 && code->child[0]->kind != NODE_DECLARATION ? code->child[0] : code;
}

static Node *convert_loop(Converter *converter, isl_ast_node *node, const Path *path)
{
    isl_ast_expr *iterator = isl_ast_node_for_get_iterator(node);
    g_autoptr(isl_id) id = isl_ast_expr_id_get_id(iterator);
    Symbol *symbol = isl_id_get_user(id);
    guint depth = 0;

    isl_ast_expr_free(iterator);
    const Band *band =
        g_ptr_array_find(converter->iterators, symbol, &depth) ? loop_at(converter, node, depth) : NULL;
    if (!band) {
        lowering_fail(converter->lowering, "the schedule leaves a loop out");
        return ir_block(arena_list());
    }
    Variable *counter = scan_counter(converter->lowering, band, path);
    symbol->code = ir_use(counter);
    Node *first = polyhedra_expression(isl_ast_node_for_get_init(node)),
         *step = polyhedra_expression(isl_ast_node_for_get_inc(node));
    Node *condition = polyhedra_expression(isl_ast_node_for_get_cond(node));
    Node *body = convert(converter, isl_ast_node_for_get_body(node), &(Path){counter->name, path});
    bool is_bound = (condition->operation == OP_LESS || condition->operation == OP_LESS_EQUAL) &&
                    condition->child[0]->variable == counter;
    if (is_bound && step->value == 1) {
        Node *end = ir_binary(OP_ADD, condition->child[1], ir_long(condition->operation == OP_LESS_EQUAL));
        return team_loop(converter->lowering, (LoopSpec){counter, first, end, body, band->marks});
    }
    Node *advance = ir_assign(ir_use(counter), step)->child[0];
    advance->operation = OP_ADD;
    return ir_node(NODE_FOR, NULL, 4, ir_declare(counter, first), condition, advance, body);
}

static Node *convert(Converter *converter, isl_ast_node *node, const Path *path)
{
    enum isl_ast_node_type type = isl_ast_node_get_type(node);
    GPtrArray *parts = arena_list();
    Node *code = NULL;

    if (type == isl_ast_node_user) {
        code = convert_statement(converter, node);
    } else if (type == isl_ast_node_for) {
        code = convert_loop(converter, node, path);
    } else if (type == isl_ast_node_if) {
        Node *condition = polyhedra_expression(isl_ast_node_if_get_cond(node));
        Node *then = convert(converter, isl_ast_node_if_get_then_node(node), path);
        bool has_else = isl_ast_node_if_has_else_node(node) == isl_bool_true;
        code = ir_if(condition, then,
                     has_else ? convert(converter, isl_ast_node_if_get_else_node(node), path) : NULL);
    } else if (type == isl_ast_node_block) {
        isl_ast_node_list *children = isl_ast_node_block_get_children(node);
        for (int index = 0; index < isl_ast_node_list_size(children); index++)
            g_ptr_array_add(parts, convert(converter, isl_ast_node_list_get_at(children, index), path));
        isl_ast_node_list_free(children);
    }
    isl_ast_node_free(node);
    return code ? code : ir_block(parts);
}

Node *scan_points(Lowering *lowering, const Band *band, isl_set *context, const Path *path)
{
    Converter converter = {lowering, band, arena_list()};
    isl_id_list *iterators = isl_id_list_alloc(polyhedra_context(), 0);

    for (guint depth = band_loops(band)->len; depth > 0; depth--) {
        Symbol *symbol = arena_copy(&((Symbol){SYMBOL_COUNTER, .code = ir_long(0)}));
        g_ptr_array_add(converter.iterators, symbol);
        iterators = isl_id_list_add(iterators, polyhedra_id(symbol));
    }
    isl_ast_build *build =
        isl_ast_build_set_iterators(isl_ast_build_from_context(isl_set_copy(context)), iterators);
    Node *code = convert(&converter, isl_ast_build_node_from_schedule(build, to_isl(band)), path);
    isl_ast_build_free(build);
    return code;
}
