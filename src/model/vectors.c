/* Which loops of a nest in source order should fill the vector units, and how. */
#include "ir/walk.h"
#include "model/planner.h"
#include "model/strides.h"

enum { SMALL_BODY = 90, LARGEST_BODY = 1200 };
static const double WORTHWHILE_SHARE = 0.72;

static GPtrArray *references_in(const Graph *graph, const Loop *loop)
{
    GPtrArray *references = arena_list();

    each (Array, array, graph->arrays)
        each (Reference, reference, array->references)
            if (loop_contains(loop, reference->access->scope->loop))
                g_ptr_array_add(references, reference);
    return references;
}

typedef struct {
    int narrow, wide; /* operations on up to four bytes, and on eight */
    bool compares_wide;
} Widths;

/* Subscripts are computed once for all lanes, so they do not count. */
static void count_widths(const Node *node, Widths *widths)
{
    bool computes = (node->kind == NODE_BINARY || node->kind == NODE_ASSIGN || node->kind == NODE_CALL) &&
                    type_is_scalar(node->child[node->count - 1]->type);

    if (computes) {
        bool is_wide = node->child[node->count - 1]->type->size > type_int.size;
        *(is_wide ? &widths->wide : &widths->narrow) += 1;
        widths->compares_wide |= is_wide && node->operation >= OP_LESS && node->operation <= OP_NOT_EQUAL &&
                                 node->child[0]->type->kind == TYPE_FLOAT;
    }
    each_child (child, node)
        if (node->kind != NODE_INDEX && (!ir_is_loop(node) || child_index == LOOP_BODY))
            count_widths(child, widths);
}

/* Compilers split arithmetic on a vector that is too wide for the target well, but not comparisons. */
int vectors_lanes(const Region *region, const Node *code)
{
    Widths widths = {0};

    count_widths(code, &widths);
    bool is_narrow = !widths.compares_wide && widths.narrow > 3 * widths.wide;
    return (int)MAX(
        region->program->unit->dialect.vector_bytes / (is_narrow ? type_int.size : type_long.size), 2);
}

static bool divides_floats(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->operation == OP_DIVIDE && node->type->kind == TYPE_FLOAT;
}

VectorShape vectors_shape(G_GNUC_UNUSED const Region *region, const Node *code, int lanes, double share)
{
    /* A chain with a division leaves a scalar loop idle for so long that even gathered lanes gain. */
    if (share > (ir_find(code, divides_floats, NULL) ? 1.5 : 1) * WORTHWHILE_SHARE ||
        ir_size(code) > LARGEST_BODY)
        return (VectorShape){0};
    /* Several vectors in flight hide the latency of a short chain. */
    return (VectorShape){lanes, ir_size(code) > 4 * SMALL_BODY               ? 1
                                : ir_size(code) < SMALL_BODY && share < 0.35 ? 4
                                                                             : 2};
}

/* The compiler vectorizes a long loop of integer sums itself, but no chain of floats. */
bool vectors_would_help(const Region *region, Loop *inner)
{
    const GPtrArray *edges = graph_dependences(region->graph, inner);

    each (Dependence, edge, edges)
        if (edge->kind == DEPENDENCE_FLOW &&
            (edge->source->access->site->type
                 ? edge->source->access->site->type->kind == TYPE_FLOAT
                 : edge->source->array->base->variable->type->kind == TYPE_FLOAT))
            return true;
    return false;
}

static bool takes_root(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL && node->child[0]->function && node->child[0]->function->is_library &&
           g_str_has_prefix(node->child[0]->function->name, "sqrt");
}

static bool has_long_loop_inside(const Nest *nest, const Loop *outer)
{
    each (Loop, loop, nest->loops)
        if (loop != outer && loop_contains(outer, loop) && strides_trips(loop) >= STRIDES_SHORT_TRIPS)
            return true;
    return false;
}

static bool is_marked_inside(const Region *region, const Loop *outer)
{
    each (MarkedLoop, marked, region->marked)
        if (loop_contains(outer, marked->loop))
            return true;
    return false;
}

static bool wants_lanes(const Region *region, const Loop *loop)
{
    const Nest *nest = region->graph->nest;

    if (!has_long_loop_inside(nest, loop))
        return region->program->unit->dialect.math_sets_errno && ir_find(loop->code, takes_root, NULL);
    each (Loop, inner, nest->loops)
        if (inner->parent == loop && !inner->is_in_callee && vectors_would_help(region, inner))
            return true;
    return false;
}

static bool has_no_loop_or_call(const Node *body)
{
    return !ir_find_kind(body, NODE_FOR) && !ir_find_kind(body, NODE_WHILE) && !ir_find_kind(body, NODE_DO) &&
           !ir_find_kind(body, NODE_CALL) && !ir_find_kind(body, NODE_SWITCH);
}

const Region *vectors_plan(const Region *region)
{
    const Nest *nest = region->graph->nest;

    /* From the inside out, since the loop nearest to a chain has the most regular lanes. */
    for (guint index = nest->loops->len; index-- > 0;) {
        Loop *loop = nest->loops->pdata[index];
        if (loop->is_in_callee || !loop->is_counted || strides_trips(loop) < STRIDES_SHORT_TRIPS ||
            is_marked_inside(region, loop))
            continue;
        Node *body = loop->code->child[LOOP_BODY];
        if (wants_lanes(region, loop) && !graph_dependences(region->graph, loop)->len) {
            int lanes = vectors_lanes(region, body);
            VectorShape shape = vectors_shape(
                region, body, lanes, lower_vector_share(region, loop->counter->code->variable, body, lanes));
            if (shape.lanes)
                planner_try(&region, "vectorize %s lanes=%d vectors=%d", loop->name, shape.lanes,
                            shape.vectors);
        } else if (has_no_loop_or_call(body) &&
                   strides_suit_simd(strides_in_source(references_in(region->graph, loop), loop))) {
            planner_try(&region, "simd %s", loop->name);
        }
    }
    return region;
}
