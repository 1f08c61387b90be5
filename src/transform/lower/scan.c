/* Code for a schedule. Tile loops and marked loops are written here, one at a time, with the counters of
 * those around them as parameters; isl writes the plain loops inside them. In a team, all threads run the
 * outer sequential loops, and meet at a barrier after each shared loop or each piece that one runs alone. */
#include <isl/constraint.h>
#include <string.h>

#include "transform/lower/lowering.h"

static bool is_shared(const Band *band)
{
    GPtrArray *loops = band_loops(band);

    each (Band, loop, loops)
        if (loop->marks.sharing && band_leaves(loop)->len)
            return true;
    return false;
}

static bool is_plain(const Band *band)
{
    GPtrArray *loops = band_loops(band);

    each (Band, loop, loops)
        if (loop->marks.sharing || loop->marks.lanes || loop->marks.jam || loop->tile_size)
            return false;
    return true;
}

typedef struct {
    isl_set *context;
    Node *first, *end, *all_first, *all_end;
    bool is_bounded;
} Bounds;

static isl_stat add_bound(isl_constraint *constraint, void *data)
{
    Bounds *bounds = data;
    bool is_equality = isl_constraint_is_equality(constraint) == isl_bool_true;

    if (isl_constraint_involves_dims(constraint, isl_dim_set, 0, 1) == isl_bool_true) {
        g_autoptr(isl_aff) bound =
            isl_aff_project_domain_on_params(isl_constraint_get_bound(constraint, isl_dim_set, 0));
        if (is_equality || isl_constraint_is_lower_bound(constraint, isl_dim_set, 0) == isl_bool_true)
            bounds->first = lowering_extreme(
                true, bounds->first,
                polyhedra_number(isl_pw_aff_from_aff(isl_aff_ceil(isl_aff_copy(bound))), bounds->context));
        if (is_equality || isl_constraint_is_upper_bound(constraint, isl_dim_set, 0) == isl_bool_true) {
            isl_aff *end = isl_aff_add_constant_si(isl_aff_floor(isl_aff_copy(bound)), 1);
            bounds->end = lowering_extreme(false, bounds->end,
                                           polyhedra_number(isl_pw_aff_from_aff(end), bounds->context));
        }
    }
    isl_constraint_free(constraint);
    return isl_stat_ok;
}

static isl_stat add_piece(isl_basic_set *piece, void *data)
{
    Bounds *bounds = data;

    bounds->first = bounds->end = NULL;
    isl_basic_set_foreach_constraint(piece, add_bound, bounds);
    isl_basic_set_free(piece);
    bounds->is_bounded &= bounds->first && bounds->end;
    bounds->all_first = lowering_extreme(false, bounds->all_first, bounds->first);
    bounds->all_end = lowering_extreme(true, bounds->all_end, bounds->end);
    return isl_stat_ok;
}

/* A superset with few pieces and no divisions. */
static isl_set *hull_of(isl_set *values, isl_set *context)
{
    values = isl_set_intersect_params(values, isl_set_copy(context));
    values = isl_set_coalesce(isl_set_remove_redundancies(isl_set_remove_divs(values)));
    if (isl_set_n_basic_set(values) > 1) {
        isl_set *hull = isl_set_from_basic_set(isl_set_simple_hull(isl_set_copy(values)));
        bool is_bounded = isl_set_dim_is_bounded(hull, isl_dim_set, 0) == isl_bool_true;
        isl_set_free(is_bounded ? values : hull);
        values = is_bounded ? hull : values;
    }
    return isl_set_remove_divs(isl_set_gist_params(values, isl_set_remove_divs(isl_set_copy(context))));
}

bool scan_bounds(isl_set *values, isl_set *context, Node **first, Node **end)
{
    g_autoptr(isl_set) hull = hull_of(values, context);
    Bounds bounds = {context, .is_bounded = true};

    isl_set_foreach_basic_set(hull, add_piece, &bounds);
    *first = bounds.all_first ? bounds.all_first : ir_long(0);
    *end = bounds.all_end ? bounds.all_end : ir_long(0);
    return bounds.is_bounded;
}

static isl_set *values_of(const Band *loop)
{
    GPtrArray *leaves = band_leaves(loop);
    isl_set *values = isl_set_empty(isl_space_set_alloc(polyhedra_context(), 0, 1));

    each (Band, leaf, leaves)
        values = isl_set_union(values, isl_set_apply(isl_set_copy(leaf->domain),
                                                     isl_map_from_pw_aff(band_position(loop, leaf))));
    return values;
}

static bool is_named(const Node *node, const void *name)
{
    return node->variable && g_strcmp0(node->variable->name, name) == 0;
}

/* The source's name, where no variable that the code uses would be hidden. */
Variable *scan_counter(Lowering *lowering, const Band *loop, const Path *path)
{
    const char *name = arena_printf("%.*s", (int)strcspn(loop->name, "#"), loop->name);
    bool is_free = false;

    each (Loop, source, lowering->nest->loops)
        is_free |=
            source->primary && g_str_equal(source->counter->code->variable->name, name) && !loop->tile_size;
    for (; path; path = path->outer)
        is_free &= !g_str_equal(path->name, name);
    each (Node, use, ir_collect(is_free ? lowering->nest->code : NULL, NODE_VARIABLE)) {
        bool is_counter = false;
        each (Loop, source, lowering->nest->loops)
            is_counter |= use->variable == source->counter->code->variable;
        is_free &= is_counter || !is_named(use, name);
    }
    each (Group, group, lowering->region->schedule->groups)
        each (Node, definition, ir_collect(is_free ? group->code : NULL, NODE_DEFINITION))
            is_free &= !is_named(definition, name);
    return is_free ? arena_copy(&((Variable){name, &type_long, .is_defined = true}))
                   : lowering_variable(lowering, loop->name, &type_long);
}

/* One iteration of a loop, whose counter is a new parameter. */
typedef struct {
    const Band *loop;
    LoopSpec spec;
    Symbol *symbol;
    Band *body;
    isl_set *context;
    Path path;
} Iteration;

static isl_set *at_counter(const Band *leaf, void *data)
{
    const Iteration *iteration = data;

    return isl_set_intersect(
        isl_set_copy(leaf->domain),
        isl_pw_aff_bind_id(band_position(iteration->loop, leaf), polyhedra_id(iteration->symbol)));
}

static Iteration *enter(Lowering *lowering, const Band *loop, isl_set *context, const Path *path)
{
    Variable *counter = scan_counter(lowering, loop, path);
    Iteration *iteration =
        arena_copy(&((Iteration){loop, {counter, .marks = loop->marks}, .path = {counter->name, path}}));
    isl_set *hull = hull_of(values_of(loop), context);

    iteration->symbol = arena_copy(&((Symbol){SYMBOL_COUNTER, .code = ir_use(counter)}));
    iteration->body = band_filter(lowering->region->schedule, band_body(loop), at_counter, iteration);
    if (!scan_bounds(values_of(loop), context, &iteration->spec.first, &iteration->spec.end))
        lowering_fail(lowering, "a loop of the schedule has no bounds");
    iteration->context = isl_set_copy(context);
    if (isl_set_n_basic_set(hull) == 1) {
        isl_set *range = isl_set_drop_constraints_not_involving_dims(isl_set_copy(hull), isl_dim_set, 0, 1);
        range = isl_set_bind(range,
                             isl_multi_id_from_id_list(isl_set_get_space(hull),
                                                       isl_id_list_from_id(polyhedra_id(iteration->symbol))));
        iteration->context = isl_set_intersect(iteration->context, range);
    }
    isl_set_free(hull);
    polyhedra_keep(isl_set, iteration->context);
    return iteration;
}

static Node *wavefront(Lowering *lowering, Iteration *row)
{
    Iteration *column = enter(lowering, row->body, row->context, &row->path);
    Variable *share = lowering->share, *counter = column->spec.counter;

    column->spec.body =
        ir_code(NULL, "heddle_await(&%v, %v);\n%nheddle_post(&%v, %v);\n", share, counter,
                scan_band(lowering, column->body, column->context, &column->path), share, counter);
    row->spec.body = team_loop(lowering, column->spec);
    return team_shared_loop(lowering, row->spec, team_kind(row->loop->marks), NULL, NULL);
}

/* Over the rectangle around both loops. */
static Node *shared_pair(Lowering *lowering, Iteration *outer, isl_set *context)
{
    Iteration *inner = enter(lowering, outer->body, outer->context, &outer->path);
    GPtrArray *before = arena_list(), *inside = arena_list();
    Node *first = NULL, *end = NULL;

    scan_bounds(values_of(band_body(outer->loop)), context, &first, &end);
    Node *width = ir_use(lowering_constant(lowering, before, "columns",
                                           ir_code(&type_long, "heddle_length(%a, %a)", first, end)));
    Variable *index = lowering_variable(lowering, "cell", &type_long);
    g_ptr_array_add(
        inside, ir_declare(outer->spec.counter,
                           ir_binary(OP_ADD, outer->spec.first, ir_binary(OP_DIVIDE, ir_use(index), width))));
    g_ptr_array_add(inside,
                    ir_declare(inner->spec.counter,
                               ir_binary(OP_ADD, first, ir_binary(OP_REMAINDER, ir_use(index), width))));
    Node *own = ir_use(inner->spec.counter),
         *body = scan_band(lowering, inner->body, inner->context, &inner->path);
    if (!ir_equal(first, inner->spec.first) || !ir_equal(end, inner->spec.end))
        body = ir_if(ir_binary(OP_AND, ir_binary(OP_GREATER_EQUAL, own, inner->spec.first),
                               ir_binary(OP_LESS, own, inner->spec.end)),
                     body, NULL);
    g_ptr_array_add(inside, body);

    Node *cells = ir_binary(
        OP_MULTIPLY, ir_code(&type_long, "heddle_length(%a, %a)", outer->spec.first, outer->spec.end), width);
    g_ptr_array_add(before,
                    team_shared_loop(lowering, (LoopSpec){index, ir_long(0), cells, .body = ir_block(inside)},
                                     team_kind(outer->loop->marks), NULL, NULL));
    return ir_block(before);
}

Node *scan_band(Lowering *lowering, const Band *band, isl_set *context, const Path *path)
{
    GPtrArray *parts = arena_list();

    if (!band_leaves(band)->len)
        return ir_block(parts);
    if (is_plain(band))
        return scan_points(lowering, band, context, path);
    if (band->kind == BAND_SEQUENCE) {
        each (Band, child, band->children)
            g_ptr_array_add(parts, scan_band(lowering, child, context, path));
        return ir_block(parts);
    }
    if (band->marks.jam)
        return register_tile(lowering, band, context, path);

    Iteration *iteration = enter(lowering, band, context, path);
    if (band->marks.joins_next)
        return band->marks.sharing == SHARING_WAVEFRONT ? wavefront(lowering, iteration)
                                                        : shared_pair(lowering, iteration, context);
    iteration->spec.body = scan_band(lowering, iteration->body, iteration->context, &iteration->path);
    return band->marks.sharing
               ? team_shared_loop(lowering, iteration->spec, team_kind(band->marks), NULL, NULL)
               : team_loop(lowering, iteration->spec);
}

/* Ends in a barrier, unless nothing follows. */
static Node *scan_team(Lowering *lowering, const Band *band, isl_set *context, const Path *path)
{
    Variable *share = lowering->share;
    Node *barrier = !band->parent ? NULL : ir_code(NULL, "heddle_barrier(&%v);\n", share);
    GPtrArray *parts = arena_list();

    if (!band_leaves(band)->len)
        return ir_block(parts);
    if (!is_shared(band))
        return ir_code(NULL, "if (heddle_leads(&%v)) {\n%n}\n%n", share,
                       scan_band(lowering, band, context, path), barrier);
    if (band->marks.sharing)
        return ir_code(NULL, "%n%n", scan_band(lowering, band, context, path), barrier);
    if (band->kind == BAND_SEQUENCE) {
        each (Band, child, band->children)
            g_ptr_array_add(parts, scan_team(lowering, child, context, path));
        return ir_node_of_list(NODE_CODE, NULL, parts);
    }
    Iteration *iteration = enter(lowering, band, context, path);
    iteration->spec.body = scan_team(lowering, iteration->body, iteration->context, &iteration->path);
    if (!band->parent)
        iteration->spec.body = ir_code(NULL, "if (heddle_dismissed(&%v))\n%n%n", share,
                                       ir_node(NODE_BREAK, NULL, 0), iteration->spec.body);
    return team_loop(lowering, iteration->spec);
}

/* At most how many barriers the team meets, as a double. */
static Node *count_barriers(const Band *band, isl_set *context)
{
    Node *count = NULL, *first = NULL, *end = NULL;

    if (!is_shared(band) || band->marks.sharing)
        return ir_long(1);
    each (Band, child, band->children) {
        Node *inner = count_barriers(child, context);
        count = count ? ir_binary(OP_ADD, count, inner) : inner;
    }
    if (band->kind == BAND_SEQUENCE || !scan_bounds(values_of(band), context, &first, &end))
        return count;
    return ir_code(&type_double, "((double)%e * %e)", ir_binary(OP_SUBTRACT, end, first), count);
}

/* A skewed loop around one statement can count as its source loop does, if the loops around it fix the
 * difference. That changes no order, and keeps the subscripts as the user wrote them. */
static void straighten(Lowering *lowering, Band *loop)
{
    GPtrArray *leaves = band_leaves(loop);
    const Band *leaf = leaves->pdata[0];
    int depth = loop_depth(leaf->group->scope->loop);

    if (leaves->len > 1 || loop->tile_size || loop->marks.joins_next ||
        (loop->parent && loop->parent->marks.joins_next))
        return;
    for (Loop *source = leaf->group->scope->loop; source; source = source->parent) {
        if (band_coefficient(loop, leaf->group, source) != 1)
            continue;
        g_autoptr(isl_pw_aff) counter =
            polyhedra_value(lowering->nest, polynomial_symbol(source->counter), depth);
        isl_map *slant =
            isl_map_from_pw_aff(isl_pw_aff_sub(band_position(loop, leaf), isl_pw_aff_copy(counter)));
        g_autoptr(isl_map) by_outer =
            isl_map_apply_range(isl_map_reverse(band_outer_positions(loop, leaf)), slant);
        if (isl_map_is_single_valued(by_outer) == isl_bool_true) {
            loop->position[leaf->group->index] =
                polyhedra_keep(isl_aff, isl_pw_aff_as_aff(g_steal_pointer(&counter)));
            return;
        }
    }
}

Node *scan_lower(Lowering *lowering)
{
    const Band *root = schedule_copy(lowering->region->schedule)->root;
    g_autoptr(isl_set) context = isl_set_from_basic_set(
        isl_set_simple_hull(isl_set_remove_divs(extent_context(lowering->region->graph))));

    each (Band, loop, band_loops(root))
        straighten(lowering, loop);
    if (is_shared(root))
        team_share(lowering);
    expansions_prepare(lowering);
    if (!lowering->team)
        return scan_band(lowering, root, context, NULL);
    Node *barriers = count_barriers(root, context);
    lowering->barriers = barriers->kind == NODE_INTEGER ? NULL : barriers;
    return scan_team(lowering, root, context, NULL);
}

/* The loop as the code generator meets it, with the counters of those around it as parameters. */
static const Band *descend(Lowering *lowering, const Band *band, const char *name, isl_set **context)
{
    if (band->kind == BAND_LOOP && g_str_equal(band->name, name))
        return band;
    each (Band, child, band->children)
        each (Band, inner, band_loops(child)) {
            if (!g_str_equal(inner->name, name))
                continue;
            Iteration *iteration = band->kind == BAND_LOOP ? enter(lowering, band, *context, NULL) : NULL;
            *context = iteration ? iteration->context : *context;
            return descend(lowering, iteration ? iteration->body : child, name, context);
        }
    return NULL;
}

double lower_band_vector_share(const Region *region, const Band *loop, int lanes)
{
    Lowering *lowering = lowering_new(region);
    isl_set *context = polyhedra_keep(isl_set, polyhedra_everything());

    expansions_prepare(lowering);
    loop = descend(lowering, region->schedule->root, loop->name, &context);
    Iteration *iteration = enter(lowering, loop, context, NULL);
    return lower_vector_share(region, iteration->spec.counter,
                              scan_band(lowering, iteration->body, iteration->context, &iteration->path),
                              lanes);
}

bool lower_can_jam(const Region *region, const Band *loop, const char **reason)
{
    Lowering *lowering = lowering_new(region);
    isl_set *context = polyhedra_keep(isl_set, polyhedra_everything());

    expansions_prepare(lowering);
    loop = descend(lowering, region->schedule->root, loop->name, &context);
    register_tile(lowering, loop, context, NULL);
    *reason = lowering->failure;
    return !*reason;
}
