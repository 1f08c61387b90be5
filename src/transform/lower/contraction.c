#include "transform/lower/contraction.h"

typedef struct {
    Lowering *lowering;
    const Jam *jam;
    Contraction *contraction;
    Node *code;
    bool is_wrong;
} Splitter;

static bool follows(const Splitter *splitter, const Node *code, int axis)
{
    return ir_mentions(code, splitter->jam->axis[axis]->counter->code->variable);
}

static bool is_local(const Node *node, const void *data)
{
    const Splitter *splitter = data;

    each (Node, definition, ir_collect(node->kind == NODE_VARIABLE ? splitter->code : NULL, NODE_DEFINITION))
        if (definition->variable == node->variable)
            return true;
    return node->variable == splitter->contraction->sum;
}

static bool is_load(const Node *node, G_GNUC_UNUSED const void *data)
{
    return ir_is_lvalue(node) && !(node->variable && ir_is_register(node->variable));
}

static Node *operand_for(Splitter *splitter, Node *value)
{
    each (Operand, operand, splitter->contraction->operands)
        if (ir_equal(operand->value, value))
            return ir_use(operand->stand_in);
    Operand operand = {value, follows(splitter, value, JAM_LANES) ? JAM_LANES : JAM_ROWS, NULL};
    operand.stand_in = lowering_variable(splitter->lowering, operand.axis == JAM_LANES ? "right" : "left",
                                         type_unqualified(value->type));
    g_ptr_array_add(splitter->contraction->operands, arena_copy(&operand));
    return ir_use(operand.stand_in);
}

/* `sure` is what has been evaluated on the way into a branch; NULL outside all branches. */
static Node *split(Splitter *splitter, Node *node, const Node *sure)
{
    bool is_free = node->type && !ir_find(node, is_local, splitter);
    bool is_fixed = !ir_find(node, is_load, NULL) && !follows(splitter, node, JAM_ROWS) &&
                    !follows(splitter, node, JAM_LANES) && !follows(splitter, node, JAM_DEPTH);

    if (is_free && is_fixed && vector_is_safe(node, NULL))
        return node;
    if (is_free && vector_can_hold(node->type) &&
        !(follows(splitter, node, JAM_ROWS) && follows(splitter, node, JAM_LANES)) && vector_is_pure(node) &&
        (!sure || vector_is_safe(node, sure)))
        return operand_for(splitter, node);

    /* The unused lanes hold zeros, so nothing that is left may trap or set errno. */
    bool divides = node->type && node->type->kind == TYPE_INTEGER &&
                   (node->operation == OP_DIVIDE || node->operation == OP_REMAINDER);
    splitter->is_wrong |=
        is_load(node, NULL) || ir_is_loop(node) || node->kind == NODE_SWITCH ||
        (divides && ir_strip_casts(node->child[1])->kind != NODE_INTEGER) ||
        (node->kind == NODE_CALL &&
         !(node->child[0]->function && g_str_has_prefix(node->child[0]->function->name, "fabs") &&
           vector_is_pure(node)));
    bool branches = node->kind == NODE_IF || node->kind == NODE_CONDITIONAL || node->operation == OP_AND ||
                    node->operation == OP_OR;
    Node *result = node;
    each_child (child, node)
        result =
            ir_with_child(result, child_index,
                          split(splitter, child, branches && child_index && !sure ? node->child[0] : sure));
    return result;
}

static bool stores(const Node *node, G_GNUC_UNUSED const void *data)
{
    return (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) && is_load(node->child[0], NULL);
}

static Node *to_sum(Node *node, void *contraction)
{
    return ir_equal(node, ((Contraction *)contraction)->cell) ? ir_use(((Contraction *)contraction)->sum)
                                                              : NULL;
}

static bool touches_cell_always(const Node *code, const Node *cell, bool must_write)
{
    each_child (statement, code) {
        const Node *value =
            statement->kind == NODE_EVALUATE || statement->kind == NODE_IF ? statement->child[0] : NULL;
        if (value && (must_write ? stores(value, NULL) : ir_always_evaluates(value, cell)))
            return true;
    }
    return false;
}

Contraction *contraction_find(Lowering *lowering, const Jam *jam)
{
    Node *code = expansions_apply(lowering, jam->group);
    const Node *store = ir_find(code, stores, NULL);

    if (!store || !vector_can_hold(store->child[0]->type) || ir_has_effects(store->child[0]))
        return NULL;
    Contraction *contraction = arena_copy(&((Contraction){store->child[0], .operands = arena_list()}));
    Node *cell = contraction->cell;
    contraction->sum = lowering_variable(lowering, "sum", type_unqualified(cell->type));
    Splitter splitter = {lowering, jam, contraction, ir_rewrite(code, to_sum, contraction), false};
    if (!follows(&splitter, cell, JAM_ROWS) || !follows(&splitter, cell, JAM_LANES) ||
        follows(&splitter, cell, JAM_DEPTH) || ir_find(cell, is_local, &splitter) ||
        (cell->kind == NODE_MEMBER && cell->field->is_bit_field) || !touches_cell_always(code, cell, false) ||
        !(touches_cell_always(code, cell, true) || lowering_is_writable(lowering, cell)))
        return NULL;
    contraction->update = split(&splitter, splitter.code, NULL);
    each (Reference, reference, jam->group->references)
        splitter.is_wrong |= reference->access->is_write && reference->array->base->kind == BASE_SCALAR &&
                             !reference->array->base->home;
    return splitter.is_wrong ? NULL : contraction;
}

static isl_set *tiles_with(isl_map *pairs, const Band *from, const Band *to)
{
    return isl_map_params(isl_map_intersect_range(isl_map_intersect_domain(pairs, isl_set_copy(from->domain)),
                                                  isl_set_copy(to->domain)));
}

/* Pairs of instances of which the first writes what the second writes for another cell, or reads as an
 * operand. */
static isl_map *inner_hazards(const Lowering *lowering, const Jam *jam)
{
    Graph *graph = lowering->region->graph;
    Loop *innermost = jam->group->scope->loop;
    isl_map *same_cell = isl_map_universe(
        isl_space_alloc(polyhedra_context(), 0, (unsigned)innermost->depth, (unsigned)innermost->depth));
    isl_map *hazards = isl_map_empty(isl_map_get_space(same_cell));

    for (int axis = JAM_ROWS; axis <= JAM_LANES; axis++)
        same_cell = isl_map_equate(same_cell, isl_dim_in, jam->axis[axis]->depth - 1, isl_dim_out,
                                   jam->axis[axis]->depth - 1);
    each (Reference, write, jam->group->references)
        each (Reference, other, jam->group->references) {
            if (!write->access->is_write || !write->array->rank || other->slice != write->slice)
                continue;
            bool is_cell = ir_equal(other->access->code, write->access->code);
            for (Loop *carrier = innermost;
                 carrier && !(write->array->base->home && loop_contains(carrier, write->array->base->home));
                 carrier = carrier->parent) {
                isl_map *pairs = graph_conflicts(graph, write, other, carrier);
                hazards = isl_map_union(hazards,
                                        is_cell ? isl_map_subtract(pairs, isl_map_copy(same_cell)) : pairs);
            }
        }
    isl_map_free(same_cell);
    return isl_map_coalesce(hazards);
}

isl_set *contraction_clean_tiles(const Lowering *lowering, const Jam *jam, const Band *tile, const Band *leaf)
{
    GPtrArray *leaves = band_leaves(tile);
    isl_set *dirty = tiles_with(inner_hazards(lowering, jam), leaf, leaf);

    each (Link, link, lowering->region->schedule->links)
        each (Band, other, leaves) {
            if (other != leaf && link->from->group == leaf->group && link->to->group == other->group)
                dirty = isl_set_union(dirty, tiles_with(isl_map_copy(link->pairs), leaf, other));
            if (other != leaf && link->from->group == other->group && link->to->group == leaf->group)
                dirty = isl_set_union(dirty, tiles_with(isl_map_copy(link->pairs), other, leaf));
        }
    return isl_set_coalesce(isl_set_complement(isl_set_coalesce(isl_set_remove_divs(dirty))));
}
