/* Plain loops, from isl's code generator. */
#include <isl/ast_build.h>
#include <isl/ilp.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include "transform/lower/lowering.h"

enum { LONGEST_ISOLATED = 16 };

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

/* Where the innermost loop has only a few iterations, its bounds cost as much as its body. So the stretch
 * of the loop around it in which it has all of them gets code of its own, with constant bounds. */
static isl_schedule_node *isolate_full(isl_schedule_node *node, G_GNUC_UNUSED void *data)
{
    if (isl_schedule_node_get_type(node) != isl_schedule_node_band)
        return node;
    isl_schedule_node *inner = isl_schedule_node_get_child(node, 0), *leaf = NULL;
    if (isl_schedule_node_get_type(inner) == isl_schedule_node_band)
        leaf = isl_schedule_node_get_child(inner, 0);
    g_autoptr(isl_union_map) prefix = leaf && isl_schedule_node_get_type(leaf) == isl_schedule_node_leaf
                                          ? isl_schedule_node_get_prefix_schedule_relation(leaf)
                                          : NULL;
    g_autoptr(isl_union_set) domain = prefix ? isl_schedule_node_get_domain(leaf) : NULL;
    isl_schedule_node_free(leaf);
    isl_schedule_node_free(inner);
    if (!prefix)
        return node;

    g_autoptr(isl_set) points =
        isl_set_from_union_set(isl_union_set_apply(isl_union_set_copy(domain), isl_union_map_copy(prefix)));
    int last = isl_set_dim(points, isl_dim_set) - 1;
    isl_map *pairs = isl_map_from_domain_and_range(isl_set_copy(points), isl_set_copy(points));
    for (int index = 0; index < last; index++)
        pairs = isl_map_equate(pairs, isl_dim_in, index, isl_dim_out, index);
    g_autoptr(isl_map) neighbours = pairs;
    g_autoptr(isl_set) gaps = isl_set_project_out_all_params(isl_map_deltas(isl_map_copy(neighbours)));
    g_autoptr(isl_val) widest = last > 0 ? isl_set_dim_max_val(isl_set_copy(gaps), last) : NULL;
    if (!widest || isl_val_is_int(widest) != isl_bool_true || isl_val_get_num_si(widest) >= LONGEST_ISOLATED)
        return node;

    isl_set *whole = isl_set_fix_val(isl_set_universe(isl_set_get_space(gaps)), isl_dim_set, (unsigned)last,
                                     isl_val_copy(widest));
    isl_set *full = isl_map_domain(isl_map_intersect(isl_map_copy(neighbours), isl_set_translation(whole)));
    isl_map *stretch = isl_map_from_range(isl_set_project_out(full, isl_dim_set, (unsigned)last, 1));
    stretch = isl_map_move_dims(stretch, isl_dim_in, 0, isl_dim_out, 0, (unsigned)last - 1);
    return isl_schedule_node_band_set_ast_build_options(
        node, isl_union_set_from_set(isl_set_set_tuple_name(isl_map_wrap(stretch), "isolate")));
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

static bool is_argument(const Node *node)
{
    return node->kind == NODE_CODE && node->operation == OP_COMMA;
}

/* `bound + 1`, with the one folded into its constants. */
static Node *successor(Node *bound)
{
    if (bound->kind == NODE_CODE && g_strcmp0(bound->child[0]->text, "heddle_min") == 0) {
        each_child (piece, bound)
            if (is_argument(piece))
                bound =
                    ir_with_child(bound, piece_index, ir_with_child(piece, 0, successor(piece->child[0])));
        return bound;
    }
    bool is_sum =
        bound->kind == NODE_BINARY && (bound->operation == OP_ADD || bound->operation == OP_SUBTRACT);
    if (is_sum && bound->child[1]->kind == NODE_INTEGER)
        return ir_binary(bound->operation, bound->child[0],
                         ir_long(bound->child[1]->value + (bound->operation == OP_ADD ? 1 : -1)));
    return ir_binary(OP_ADD, bound, ir_long(1));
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
        Node *end = condition->operation == OP_LESS ? condition->child[1] : successor(condition->child[1]);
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
    Node *code = convert(&converter,
                         isl_ast_build_node_from_schedule(build, isl_schedule_map_schedule_node_bottom_up(
                                                                     to_isl(band), isolate_full, NULL)),
                         path);
    isl_ast_build_free(build);
    return code;
}
