/* One tile of a contraction, as a BLAS computes it: the operands are packed into panels, and a block of
 * cells stays in vector registers while the depth runs in its own order. So results are exact.
 *
 * The tile may be any convex shape. A block that is not full goes through a small buffer, and depths that
 * only some of its cells have are done one cell at a time, before and after the rest. */
#include <isl/constraint.h>
#include <isl/ilp.h>

#include "transform/lower/contraction.h"

enum { LARGEST_PANELS = 64 << 20 };

/* The sum of the coefficients times the axes, plus the rest, is not negative. */
typedef struct {
    long coefficient[JAM_AXES];
    Node *rest;
} Inequality;

typedef struct {
    Lowering *lowering;
    const Jam *jam;
    Contraction *contraction;
    isl_set *points, *context;
    GHashTable *fixed; /* the statement's other counters, to their values in this tile */
    Variable *low[JAM_AXES], *end[JAM_AXES], *point[JAM_AXES], *block[JAM_DEPTH];
    long size[JAM_DEPTH]; /* of a block */
    GHashTable *panels;   /* an Operand, to the start of its buffer */
    GPtrArray *found;
} Tile;

static void add_inequality(Tile *tile, isl_aff *value)
{
    Inequality inequality = {0};

    for (int axis = 0; axis < JAM_AXES; axis++) {
        g_autoptr(isl_val) coefficient = isl_aff_get_coefficient_val(value, isl_dim_in, axis);
        inequality.coefficient[axis] = isl_val_get_num_si(coefficient);
        value = isl_aff_set_coefficient_si(value, isl_dim_in, axis, 0);
        if (labs(inequality.coefficient[axis]) > 1)
            lowering_fail(tile->lowering, "the tile's edges are too steep for register blocks");
    }
    inequality.rest =
        polyhedra_number(isl_pw_aff_from_aff(isl_aff_project_domain_on_params(value)), tile->context);
    g_ptr_array_add(tile->found, arena_copy(&inequality));
}

/* Bounds on one axis alone are those of the box. */
static isl_stat add_constraint(isl_constraint *constraint, void *data)
{
    int axes = 0;

    for (unsigned axis = 0; axis < JAM_AXES; axis++)
        axes += isl_constraint_involves_dims(constraint, isl_dim_set, axis, 1) == isl_bool_true;
    if (axes > 1)
        add_inequality(data, isl_constraint_get_aff(constraint));
    if (axes > 1 && isl_constraint_is_equality(constraint) == isl_bool_true)
        add_inequality(data, isl_aff_neg(isl_constraint_get_aff(constraint)));
    isl_constraint_free(constraint);
    return isl_stat_ok;
}

static isl_stat add_constraints(isl_basic_set *piece, void *data)
{
    if (isl_basic_set_dim(piece, isl_dim_div))
        lowering_fail(((Tile *)data)->lowering, "the tile has holes");
    else
        isl_basic_set_foreach_constraint(piece, add_constraint, data);
    isl_basic_set_free(piece);
    return isl_stat_ok;
}

/* The slanted edges of the tile, or of its shadow along an axis. */
static GPtrArray *edges_of(Tile *tile, int without)
{
    g_autoptr(isl_set) shape = isl_set_copy(tile->points);

    if (without < JAM_AXES)
        shape = isl_set_remove_redundancies(
            isl_set_eliminate(g_steal_pointer(&shape), isl_dim_set, (unsigned)without, 1));
    tile->found = arena_list();
    isl_set_foreach_basic_set(shape, add_constraints, tile);
    return tile->found;
}

/* The inequality's left side where it is least, or greatest, in a box; `skip` is left out of it. */
static Node *side_at(const Inequality *inequality, Node *const *first, Node *const *last, bool is_least,
                     int skip)
{
    Node *sum = inequality->rest;

    for (int axis = 0; axis < JAM_AXES; axis++) {
        long coefficient = axis == skip ? 0 : inequality->coefficient[axis];
        if (coefficient)
            sum = ir_binary(coefficient > 0 ? OP_ADD : OP_SUBTRACT, sum,
                            (coefficient > 0) == is_least ? first[axis] : last[axis]);
    }
    return sum;
}

static Node *hold_in(const GPtrArray *edges, Node *const *first, Node *const *last, bool everywhere)
{
    Node *condition = NULL;

    each (Inequality, edge, edges)
        condition = polyhedra_both(
            condition,
            ir_binary(OP_GREATER_EQUAL, side_at(edge, first, last, everywhere, JAM_AXES), ir_long(0)));
    return condition;
}

/* The first depth that all cells of a box have, or the end of those. */
static Node *depth_bound(const Tile *tile, const GPtrArray *edges, Node *const *first, Node *const *last,
                         bool is_end)
{
    Node *bound = ir_use(is_end ? tile->end[JAM_DEPTH] : tile->low[JAM_DEPTH]);

    each (Inequality, edge, edges)
        if (edge->coefficient[JAM_DEPTH] == (is_end ? -1 : 1)) {
            Node *side = side_at(edge, first, last, true, JAM_DEPTH);
            bound = lowering_extreme(
                !is_end, bound, is_end ? ir_binary(OP_ADD, side, ir_long(1)) : ir_unary(OP_NEGATE, side));
        }
    return bound;
}

static Node *at(const Tile *tile, Node *code, Node *const *point)
{
    GHashTable *values = arena_table();

    for (int axis = 0; axis < JAM_AXES; axis++)
        g_hash_table_insert(values, tile->jam->axis[axis]->counter->code->variable, point[axis]);
    return ir_substitute(ir_substitute(code, tile->fixed), values);
}

static Node *plus(const Variable *variable, Node *offset)
{
    return ir_binary(OP_ADD, ir_use((Variable *)variable), offset);
}

static Node *span_of(const Tile *tile, int axis, Variable *from)
{
    return ir_binary(OP_SUBTRACT, ir_use(from), ir_use(tile->low[axis]));
}

/* Where the current block's panel of an operand starts. */
static Node *panel_of(const Tile *tile, const Operand *operand)
{
    Node *depths = span_of(tile, JAM_DEPTH, tile->end[JAM_DEPTH]);

    return plus(g_hash_table_lookup(tile->panels, operand),
                ir_binary(OP_MULTIPLY, span_of(tile, operand->axis, tile->block[operand->axis]), depths));
}

static Node *packed(const Tile *tile, const Operand *operand, Node *panel)
{
    Node *step = ir_binary(OP_MULTIPLY, span_of(tile, JAM_DEPTH, tile->point[JAM_DEPTH]),
                           ir_long(tile->size[operand->axis]));

    return ir_index(panel, ir_binary(OP_ADD, step, ir_use(tile->point[operand->axis])));
}

static Node *over_blocks(const Tile *tile, int axis, Node *body)
{
    Variable *block = tile->block[axis];
    Node *advance = ir_assign(ir_use(block), ir_long(tile->size[axis]))->child[0];

    advance->operation = OP_ADD;
    return ir_node(NODE_FOR, NULL, 4, ir_declare(block, ir_use(tile->low[axis])),
                   ir_binary(OP_LESS, ir_use(block), ir_use(tile->end[axis])), advance, body);
}

/* Edges are rare, and the compiler would spend seconds on unrolling their loops. */
static Node *over_points(const Tile *tile, int axis, Node *body)
{
    Node *loop = ir_counted_loop(tile->point[axis], ir_long(0), ir_long(tile->size[axis]), body);

    loop->pragma = ir_code(NULL, "#pragma GCC unroll 1");
    return loop;
}

static Node *over_depths(const Tile *tile, Node *first, Node *end, Node *body)
{
    return ir_counted_loop(tile->point[JAM_DEPTH], first, end, body);
}

static bool runs_along(const Node *node, const void *counter)
{
    return node->kind == NODE_INDEX && type_is_scalar(node->type) && vector_is_contiguous(node, counter);
}

static Node *pack(Tile *tile, const Operand *operand)
{
    int axis = operand->axis;
    GPtrArray *edges = edges_of(tile, JAM_ROWS + JAM_LANES - axis);
    Node *depth = ir_use(tile->point[JAM_DEPTH]), *own = plus(tile->block[axis], ir_use(tile->point[axis])),
         *end = ir_use(tile->end[axis]);
    Node *point[] = {own, own, depth}, *start = ir_use(tile->block[axis]),
         *stop = plus(tile->block[axis], ir_long(tile->size[axis] - 1));
    Node *value = at(tile, operand->value, point), *place = packed(tile, operand, panel_of(tile, operand));
    Node *is_full =
        polyhedra_both(ir_binary(OP_LESS, stop, end),
                       hold_in(edges, (Node *[]){start, start, depth}, (Node *[]){stop, stop, depth}, true));
    Node *is_used = polyhedra_both(ir_binary(OP_LESS, own, end), hold_in(edges, point, point, true));
    Node *whole = over_points(tile, axis, ir_assign(place, value));
    bool is_along = ir_find(operand->value, runs_along, tile->jam->axis[axis]->counter->code->variable);

    whole->pragma = is_along && axis == JAM_LANES ? ir_code(NULL, "#pragma omp simd")
                                                  : ir_code(NULL, "#pragma GCC unroll 64");
    Node *line = ir_if(
        is_full, whole,
        over_points(tile, axis,
                    ir_assign(place, ir_conditional(is_used, value,
                                                    ir_convert(value->type, ir_integer(&type_int, 0))))));
    Node *low = ir_use(tile->low[JAM_DEPTH]), *high = ir_use(tile->end[JAM_DEPTH]);
    return is_along ? over_depths(tile, low, high, over_blocks(tile, axis, line))
                    : over_blocks(tile, axis, over_depths(tile, low, high, line));
}

typedef struct {
    Node *first[JAM_AXES], *last[JAM_AXES], *point[JAM_AXES];
    Node *is_used, *buffered, *update;
    GPtrArray *edges;
    Variable *from, *to;
} Block;

static Node *each_cell(const Tile *tile, Node *statement)
{
    return over_points(tile, JAM_ROWS, over_points(tile, JAM_LANES, statement));
}

/* The depths of each cell that lie before, or after, those that all have. */
static Node *ragged_part(const Tile *tile, const Block *block, bool is_after)
{
    Node *first = depth_bound(tile, block->edges, block->point, block->point, false),
         *end = depth_bound(tile, block->edges, block->point, block->point, true);
    GHashTable *values = arena_table();

    g_hash_table_insert(values, tile->contraction->sum, block->buffered);
    Node *loop = over_depths(tile, is_after ? lowering_extreme(true, first, ir_use(block->to)) : first,
                             is_after ? end : lowering_extreme(false, end, ir_use(block->from)),
                             ir_substitute(block->update, values));
    return each_cell(tile, ir_if(block->is_used, loop, NULL));
}

static Node *vector_part(Tile *tile, const Block *block, Variable *rows)
{
    Vectorizer *vectorizer = vectorizer_new(tile->lowering, tile->point[JAM_LANES], tile->jam->lanes);
    Node *cell =
        ir_index(ir_index(ir_use(rows), ir_use(tile->point[JAM_ROWS])), ir_use(tile->point[JAM_LANES]));
    Variable *sum = tile->contraction->sum;

    vectorizer->row = tile->point[JAM_ROWS];
    for (int row = 0; row < tile->jam->rows; row++)
        for (int vector = 0; vector < tile->jam->vectors; vector++)
            vectorizer_add_copy(vectorizer, ir_long((long)vector * tile->jam->lanes), ir_long(row));
    return vector_code(vectorizer,
                       ir_node(NODE_BLOCK, NULL, 3, ir_declare(sum, cell),
                               over_depths(tile, ir_use(block->from), ir_use(block->to), block->update),
                               ir_assign(cell, ir_use(sum))));
}

static Block describe_block(Tile *tile, GPtrArray *statements)
{
    Block block = {.edges = edges_of(tile, JAM_AXES)};
    GHashTable *values = arena_table();

    for (int axis = JAM_ROWS; axis <= JAM_LANES; axis++) {
        Node *end = lowering_extreme(false, plus(tile->block[axis], ir_long(tile->size[axis])),
                                     ir_use(tile->end[axis]));
        block.first[axis] = ir_use(tile->block[axis]);
        block.last[axis] = ir_binary(OP_SUBTRACT, end, ir_long(1));
        block.point[axis] = plus(tile->block[axis], ir_use(tile->point[axis]));
        block.is_used =
            polyhedra_both(block.is_used, ir_binary(OP_LESS, block.point[axis], ir_use(tile->end[axis])));
    }
    block.is_used =
        polyhedra_both(block.is_used, hold_in(edges_of(tile, JAM_DEPTH), block.point, block.point, true));
    block.point[JAM_DEPTH] = ir_use(tile->point[JAM_DEPTH]);
    each (Operand, operand, tile->contraction->operands) {
        Variable *panel =
            lowering_constant(tile->lowering, statements, operand->stand_in->name, panel_of(tile, operand));
        g_hash_table_insert(values, operand->stand_in, packed(tile, operand, ir_use(panel)));
    }
    block.update = ir_substitute(ir_substitute(tile->contraction->update, values), tile->fixed);
    block.from = lowering_constant(tile->lowering, statements, "from",
                                   depth_bound(tile, block.edges, block.first, block.last, false));
    block.to =
        lowering_constant(tile->lowering, statements, "to",
                          lowering_extreme(true, ir_use(block.from),
                                           depth_bound(tile, block.edges, block.first, block.last, true)));
    return block;
}

static Node *compute_block(Tile *tile)
{
    Lowering *lowering = tile->lowering;
    GPtrArray *statements = arena_list(), *outline = edges_of(tile, JAM_DEPTH);
    Block block = describe_block(tile, statements);
    const Type *type = tile->contraction->sum->type;
    Variable *buffer = lowering_variable(
        lowering, "buffer", type_array_of(type_array_of(type, tile->size[JAM_LANES]), tile->size[JAM_ROWS]));
    Variable *rows =
        lowering_variable(lowering, "cells", type_array_of(type_pointer_to(type), tile->size[JAM_ROWS]));
    Node *row = ir_use(tile->point[JAM_ROWS]), *cell = at(tile, tile->contraction->cell, block.point),
         *is_direct = NULL;
    bool is_ragged = false;

    each (Inequality, edge, block.edges)
        is_ragged |= edge->coefficient[JAM_DEPTH] != 0;
    for (int axis = JAM_ROWS; axis <= JAM_LANES; axis++)
        is_direct = polyhedra_both(is_direct, ir_binary(OP_LESS_EQUAL,
                                                        plus(tile->block[axis], ir_long(tile->size[axis])),
                                                        ir_use(tile->end[axis])));
    is_direct = polyhedra_both(is_direct, hold_in(outline, block.first, block.last, true));
    if (is_ragged)
        is_direct = ir_code(&type_int, "%a && %v == %v && %v == %v", is_direct, block.from,
                            tile->low[JAM_DEPTH], block.to, tile->end[JAM_DEPTH]);
    if (!vector_is_contiguous(tile->contraction->cell, tile->jam->axis[JAM_LANES]->counter->code->variable))
        is_direct = ir_integer(&type_int, 0);
    Node *direct = ir_use(lowering_constant(lowering, statements, "is_direct", is_direct));
    block.buffered = ir_index(ir_index(ir_use(buffer), row), ir_use(tile->point[JAM_LANES]));

    Node *row_start =
        at(tile, tile->contraction->cell, (Node *[]){block.point[JAM_ROWS], block.first[JAM_LANES], NULL});
    Node *aim = over_points(
        tile, JAM_ROWS,
        ir_assign(ir_index(ir_use(rows), row),
                  ir_conditional(direct, ir_address(row_start),
                                 ir_address(ir_index(ir_index(ir_use(buffer), row), ir_long(0))))));
    aim->pragma = ir_code(NULL, "#pragma GCC unroll 64");
    Node *fill = each_cell(
        tile, ir_assign(block.buffered,
                        ir_conditional(block.is_used, cell, ir_convert(type, ir_integer(&type_int, 0)))));
    Node *drain = each_cell(tile, ir_if(block.is_used, ir_assign(cell, block.buffered), NULL));
    Node *code = ir_code(
        NULL, "%l%n%nif (!%e) {\n%n%n}\n%n%nif (!%e) {\n%n%n}\n", statements, ir_declare(buffer, NULL),
        ir_declare(rows, NULL), direct, fill, is_ragged ? ragged_part(tile, &block, false) : NULL, aim,
        vector_part(tile, &block, rows), direct, is_ragged ? ragged_part(tile, &block, true) : NULL, drain);
    Node *is_touched = hold_in(outline, block.first, block.last, false);
    return is_touched ? ir_if(is_touched, code, NULL) : code;
}

static isl_set *values_along(const Tile *tile, int axis)
{
    isl_set *values = isl_set_project_out(isl_set_copy(tile->points), isl_dim_set, (unsigned)axis + 1,
                                          (unsigned)(JAM_AXES - axis - 1));

    return isl_set_project_out(values, isl_dim_set, 0, (unsigned)axis);
}

/* The most points that any tile has along an axis; 0 if there is no limit. */
static long longest(const Tile *tile, int axis)
{
    isl_set *gaps =
        isl_map_deltas(isl_map_from_domain_and_range(values_along(tile, axis), values_along(tile, axis)));
    g_autoptr(isl_val) most = isl_set_dim_max_val(isl_set_project_out_all_params(gaps), 0);

    return isl_val_is_int(most) == isl_bool_true ? isl_val_get_num_si(most) + 1 : 0;
}

static void allocate_panels(Tile *tile, const Operand *operand, GPtrArray *statements)
{
    Lowering *lowering = tile->lowering;
    long size = tile->size[operand->axis],
         count = (longest(tile, operand->axis) + size - 1) / size * size * longest(tile, JAM_DEPTH);
    const Type *type = operand->stand_in->type;

    if (!count || count > LARGEST_PANELS)
        lowering_fail(lowering, "register blocks need tiles of a modest size in all three loops");
    count = (count + 63) / 64 * 64;
    Node *threads = lowering_threads(lowering);
    Variable *memory =
        lowering_allocate(lowering, arena_printf("%s_memory", operand->stand_in->name), type,
                          ir_code(&type_double, "(double)%e * %d", threads, count * type->size));
    Node *own = lowering->team
                    ? plus(memory, ir_binary(OP_MULTIPLY, lowering_thread(lowering), ir_long(count)))
                    : ir_use(memory);
    g_hash_table_insert(
        tile->panels, (void *)operand,
        lowering_constant(lowering, statements, arena_printf("%s_panels", operand->stand_in->name), own));
}

/* The leaf's iterations along the three axes. All its other loops must have one iteration in a tile. */
static isl_set *points_of(Tile *tile, const Band *leaf)
{
    Loop *innermost = leaf->group->scope->loop;
    isl_map *axes = isl_map_from_domain(isl_set_copy(leaf->domain));

    g_assert(innermost);
    for (Loop *loop = innermost; loop; loop = loop->parent) {
        if (loop == tile->jam->axis[JAM_ROWS] || loop == tile->jam->axis[JAM_LANES] ||
            loop == tile->jam->axis[JAM_DEPTH])
            continue;
        isl_pw_aff *counter =
            polyhedra_value(tile->lowering->nest, polynomial_symbol(loop->counter), innermost->depth);
        isl_set *values = isl_set_apply(isl_set_copy(leaf->domain), isl_map_from_pw_aff(counter));
        if (isl_set_is_singleton(values) != isl_bool_true)
            lowering_fail(tile->lowering, "the tile spans more loops than the three that are named");
        g_hash_table_insert(tile->fixed, loop->counter->code->variable,
                            polyhedra_number(isl_set_dim_min(values, 0), tile->context));
    }
    for (int axis = 0; axis < JAM_AXES; axis++)
        axes = isl_map_flat_range_product(
            axes,
            isl_map_from_pw_aff(polyhedra_value(
                tile->lowering->nest, polynomial_symbol(tile->jam->axis[axis]->counter), innermost->depth)));
    isl_set *points =
        isl_set_remove_redundancies(isl_set_coalesce(isl_set_detect_equalities(isl_map_range(axes))));
    if (isl_set_n_basic_set(points) != 1)
        lowering_fail(tile->lowering, "the tile is not convex");
    return polyhedra_keep(isl_set, points);
}

static Node *compute_tile(Lowering *lowering, const Jam *jam, const Band *leaf, isl_set *context)
{
    static const char *const roles[] = {"row", "lane", "depth"};
    Tile tile = {lowering,
                 jam,
                 contraction_find(lowering, jam),
                 .context = context,
                 .fixed = arena_table(),
                 .size = {jam->rows, (long)jam->vectors * jam->lanes},
                 .panels = arena_table()};
    GPtrArray *statements = arena_list();

    tile.points = points_of(&tile, leaf);
    if (!tile.contraction) {
        lowering_fail(lowering, "the statement is no contraction over these loops");
        return ir_block(statements);
    }
    for (int axis = 0; axis < JAM_AXES && !lowering->failure; axis++) {
        const char *name = jam->axis[axis]->name;
        Node *first = NULL, *end = NULL;
        scan_bounds(values_along(&tile, axis), context, &first, &end);
        tile.low[axis] = lowering_constant(lowering, statements, arena_printf("%s_low", name), first);
        tile.end[axis] = lowering_constant(lowering, statements, arena_printf("%s_end", name), end);
        tile.point[axis] = lowering_variable(lowering, roles[axis], &type_long);
        if (axis != JAM_DEPTH)
            tile.block[axis] = lowering_variable(lowering, arena_printf("%s_block", name), &type_long);
    }
    if (lowering->failure)
        return ir_block(statements);
    each (Operand, operand, tile.contraction->operands)
        allocate_panels(&tile, operand, statements);
    each (Operand, operand, tile.contraction->operands)
        g_ptr_array_add(statements, pack(&tile, operand));
    g_ptr_array_add(statements,
                    over_blocks(&tile, JAM_LANES, over_blocks(&tile, JAM_ROWS, compute_block(&tile))));
    return ir_block(statements);
}

static isl_set *without_jammed(const Band *leaf, void *jams)
{
    for (const Jam *jam = jams; jam; jam = jam->next)
        if (leaf->group == jam->group)
            return NULL;
    return isl_set_copy(leaf->domain);
}

Node *register_tile(Lowering *lowering, const Band *tile, isl_set *context, const Path *path)
{
    const Schedule *schedule = lowering->region->schedule;
    Band *all = band_filter(schedule, tile, NULL, NULL),
         *others = band_filter(schedule, tile, without_jammed, (void *)tile->marks.jam);
    GPtrArray *fast = arena_list();
    isl_set *clean = polyhedra_everything();

    all->marks.jam = others->marks.jam = NULL;
    for (const Jam *jam = tile->marks.jam; jam; jam = jam->next)
        each (Band, leaf, band_leaves(tile)) {
            if (leaf->group != jam->group)
                continue;
            g_autoptr(isl_set) runs =
                isl_set_intersect(isl_set_params(isl_set_copy(leaf->domain)), isl_set_copy(context));
            clean = isl_set_coalesce(
                isl_set_intersect(clean, contraction_clean_tiles(lowering, jam, tile, leaf)));
            if (polyhedra_is_empty(isl_set_intersect(isl_set_copy(clean), isl_set_copy(runs))))
                lowering_fail(lowering, "every tile has dependences inside it");
            Node *is_used = polyhedra_condition(isl_set_copy(runs), context),
                 *blocks = compute_tile(lowering, jam, leaf, runs);
            g_ptr_array_add(fast, is_used ? ir_if(is_used, blocks, NULL) : blocks);
        }
    if (band_leaves(others)->len)
        g_ptr_array_add(fast, scan_band(lowering, others, context, path));
    Node *is_clean = polyhedra_condition(clean, context),
         *code = fast->len == 1 ? fast->pdata[0] : ir_block(fast);
    return is_clean ? ir_if(is_clean, code, scan_band(lowering, all, context, path)) : code;
}
