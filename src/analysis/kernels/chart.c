#include "analysis/kernels/chart.h"

#include "ir/walk.h"

enum { LEAST_LOAD = 1000 }; /* cycles */

const char *chart_why_whole(const Chart *chart, const Shape *shape)
{
    const Loop *loop = shape->outermost;
    double load = 0;

    if (shape->kind == KERNEL_INDUCTION)
        return "it only counts";
    if (!kernel_is_splittable(shape->kind))
        return shape->traits & (TRAIT_CARRIED | TRAIT_ARRAY) ? "each step needs the last" : "too little work";
    if (!loop || !loop->is_counted)
        return "its iterations are not known in advance";
    each (Loop, inner, chart->graph->nest->loops)
        if (loop_contains(loop, inner) &&
            !polynomial_is_constant(polynomial_subtract(inner->end, inner->first), NULL))
            return NULL;
    each (Statement, statement, chart->graph->statements)
        if (loop_contains(loop, statement->scope->loop))
            load += statement->weight;
    return load < LEAST_LOAD * (loop->parent ? loop->parent->visits : 1) ? "too little work" : NULL;
}

static bool is_node(const Node *node, const void *wanted)
{
    return node == wanted;
}

/* The assignment itself, and the conditions of the gates and loops around it. */
static bool depends_on(const Assignment *assignment, bool (*test)(const Node *, const void *),
                       const void *data)
{
    each (Node, node, assignment->around)
        if (node->kind != NODE_BLOCK &&
            ir_find(node->child[ir_is_loop(node) ? LOOP_CONDITION : 0], test, data))
            return true;
    return ir_find(assignment->code, test, data);
}

static bool reads_variable(const Node *node, const void *variable)
{
    each_child (child, node)
        if (child->kind == NODE_VARIABLE && child->variable == variable &&
            (child_index > 0 || node->kind != NODE_ASSIGN || node->operation != OP_NONE))
            return true;
    return false;
}

static bool names_variable(const Node *node, const void *variable)
{
    return node->kind == NODE_VARIABLE && node->variable == variable;
}

static bool reads_register(const Shape *shape, const Variable *variable)
{
    each (Assignment, assignment, shape->assignments)
        if (depends_on(assignment, shape->variable == variable ? reads_variable : names_variable, variable))
            return true;
    return false;
}

static bool holds(const Shape *shape, const Reference *reference)
{
    each (Assignment, assignment, shape->assignments)
        if (assignment->statement == reference->statement &&
            (!reference->access->code || depends_on(assignment, is_node, reference->access->code)))
            return true;
    return false;
}

static bool flows_through_memory(Graph *graph, const Shape *from, const Shape *to)
{
    each (Reference, read, from->slice->references) {
        if (read->access->is_write || !holds(to, read))
            continue;
        each (Assignment, write, from->assignments) {
            if (write->statement == read->statement)
                return true;
            Loop *carrier = loop_common(write->statement->scope->loop, read->statement->scope->loop);
            for (bool is_last = false; !is_last;
                 is_last = !carrier, carrier = carrier ? carrier->parent : NULL)
                each (Dependence, edge, graph_dependences(graph, carrier))
                    if (edge->kind == DEPENDENCE_FLOW && edge->source->slice == from->slice &&
                        edge->from == write->statement && edge->to == read->statement)
                        return true;
        }
    }
    return false;
}

/* How many of the arms that `assignment` lies in do not hold `other`. */
static int private_arms(const Assignment *assignment, const Assignment *other)
{
    int count = 0;

    each (Node, arm, assignment->around)
        count += arm->kind == NODE_BLOCK && !ir_find(arm, is_node, other->code);
    return count;
}

/* Each of `to`'s assignments has one of `from`'s that runs on every path to it. */
static bool dominates(const Shape *from, const Shape *to)
{
    each (Assignment, use, to->assignments) {
        bool is_dominated = false;
        each (Assignment, source, from->assignments)
            is_dominated |= !private_arms(source, use);
        if (!is_dominated)
            return false;
    }
    return true;
}

/* A later kernel that sets the same register on every path hides this one. */
static bool reaches(const GPtrArray *shapes, guint from, guint to)
{
    const Shape *source = shapes->pdata[from];

    for (guint between = from + 1; between < to; between++) {
        const Shape *other = shapes->pdata[between];
        if (other->variable == source->variable && dominates(other, shapes->pdata[to]))
            return false;
    }
    if (from < to)
        return true;
    each (Assignment, use, ((Shape *)shapes->pdata[to])->assignments)
        if (g_ptr_array_find(use->around, source->loop, NULL))
            return true;
    return false;
}

static void find_links(Chart *chart)
{
    each (Shape, from, chart->shapes)
        each (Shape, to, chart->shapes) {
            if (from == to || !from->assignments->len ||
                !(from->slice
                      ? flows_through_memory(chart->graph, from, to)
                      : reads_register(to, from->variable) && reaches(chart->shapes, from_index, to_index)))
                continue;
            bool are_siblings = from->outermost && to->outermost && from->outermost != to->outermost &&
                                from->outermost->parent == to->outermost->parent;
            ChartLink link = {(int)from_index, (int)to_index,
                              from_index < to_index && (are_siblings || dominates(from, to))};
            g_ptr_array_add(chart->links, arena_copy(&link));
        }
}

/* The offset, with the counters of the loops around it renamed to those at the same depths around `model`. */
static const Polynomial *renamed(const Access *access, const Access *model)
{
    const Polynomial *offset = access->offset;

    for (Loop *loop = access->scope->loop; loop; loop = loop->parent)
        if (loop->depth <= loop_depth(model->scope->loop))
            offset = polynomial_substitute(
                offset, loop->counter,
                polynomial_symbol(loop_at_depth(model->scope->loop, loop->depth)->counter));
    return offset;
}

/* Whether `user` touches what `writer` writes only at the element of the same iteration. */
static bool is_aligned(const Shape *writer, const Shape *user)
{
    const Access *write = ((Assignment *)writer->assignments->pdata[0])->reference->access;

    each (Reference, reference, writer->slice->references)
        if (holds(user, reference) && !(polynomial_equal(renamed(reference->access, write), write->offset)))
            return false;
    return true;
}

static bool has_flow(const Chart *chart, const Shape *from, const Shape *to)
{
    each (ChartLink, link, chart->links)
        if (link->is_flow && chart->shapes->pdata[link->from] == from) {
            const Shape *next = chart->shapes->pdata[link->to];
            if (next == to || (next->traits == TRAIT_SCALAR && has_flow(chart, next, to)))
                return true;
        }
    return false;
}

static bool may_join(const Chart *chart, const GPtrArray *group, const Shape *shape)
{
    bool is_fed = false;

    each (Shape, member, group) {
        const Loop *first = member->outermost, *second = shape->outermost;
        if (first->parent != second->parent || !polynomial_equal(first->first, second->first) ||
            !polynomial_equal(first->end, second->end) || !is_aligned(member, shape) ||
            !is_aligned(shape, member))
            return false;
        is_fed |= has_flow(chart, member, shape);
    }
    return is_fed;
}

static void find_merges(Chart *chart)
{
    GPtrArray *group = arena_list();

    each (Shape, shape, chart->shapes) {
        if (!(shape->traits & TRAIT_ARRAY))
            continue;
        bool is_regular = !(shape->traits & TRAIT_IRREGULAR) && !chart_why_whole(chart, shape);
        if (!is_regular || !may_join(chart, group, shape))
            group = arena_list();
        if (is_regular)
            g_ptr_array_add(group, shape);
        if (group->len == 2)
            g_ptr_array_add(chart->merges, group);
    }
}

static void add_scope(Chart *chart, Loop *loop)
{
    if (!loop || g_ptr_array_find(chart->scopes, loop, NULL))
        return;
    add_scope(chart, loop->parent);
    g_ptr_array_add(chart->scopes, loop);
}

Chart *chart_draw(Graph *graph)
{
    Chart *chart = arena_copy(&((Chart){graph->nest->program->unit, graph, NULL, shapes_find(graph),
                                        arena_list(), arena_list(), arena_list()}));

    add_scope(chart, graph->nest->root);
    each (Shape, shape, chart->shapes)
        add_scope(chart, shape->scope);
    find_links(chart);
    find_merges(chart);
    return chart;
}
