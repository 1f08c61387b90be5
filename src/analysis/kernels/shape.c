#include "analysis/kernels/shape.h"

#include "analysis/kernels/gated.h"
#include "ir/walk.h"

typedef struct {
    Graph *graph;
    GPtrArray *shapes, *around;
    Statement *statement;
} Finder;

static Node *iteration_of(const Node *loop)
{
    return ir_node(NODE_BLOCK, NULL, 3, loop->child[LOOP_CONDITION], loop->child[LOOP_BODY],
                   loop->child[LOOP_STEP]);
}

static bool defines(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

static bool carries(const Node *loop, const Node *target)
{
    const Node *iteration = iteration_of(loop);

    if (target->variable && ir_find(iteration, defines, target->variable))
        return false;
    if (target->variable && ir_is_register(target->variable))
        return liveness_usage(iteration, target->variable).may_read_first;
    Gated gated = gated_value(iteration, target);
    return gated.operation != OP_NONE || gated.is_observed || gated.is_compared;
}

static Loop *known_loop(const Graph *graph, const Node *code)
{
    each (Loop, loop, graph->nest->loops)
        if (loop->code == code)
            return loop;
    return NULL;
}

static bool is_scalar(const Assignment *assignment)
{
    return !assignment->reference || (assignment->target && kernel_is_cell(assignment->reference->slice));
}

/* Fills in the loop and the scope that this assignment alone suggests. */
static void locate(const Graph *graph, const Assignment *assignment, Shape *shape)
{
    shape->scope = assignment->statement->scope->loop;
    if (is_scalar(assignment)) {
        Loop *outer = graph->nest->root;
        each (Node, node, assignment->around) {
            if (ir_is_loop(node) && !shape->loop && carries(node, assignment->target)) {
                shape->loop = node;
                shape->outermost = known_loop(graph, node);
                shape->scope = outer;
            }
            outer = known_loop(graph, node) ? known_loop(graph, node) : outer;
        }
        return;
    }
    const Access *access = assignment->reference->access;
    Loop *innermost = NULL;
    g_assert(shape->scope);
    for (Loop *loop = shape->scope; loop && loop != access->base->home; loop = loop->parent)
        if (kernel_address_follows(loop, access)) {
            shape->outermost = loop;
            innermost = innermost ? innermost : loop;
        }
    shape->scope = innermost ? innermost : shape->scope;
    shape->outermost = innermost ? shape->outermost : shape->scope;
    shape->loop = shape->outermost->code;
}

static void add_assignment(Finder *finder, const Node *code, const Node *target, Reference *reference)
{
    Assignment *assignment =
        arena_copy(&((Assignment){code, target, reference, finder->statement, arena_list()}));
    Shape shape = {.variable = reference ? NULL : target->variable,
                   .slice = reference ? reference->slice : NULL,
                   .site = reference                       ? reference->access->site
                           : code->kind == NODE_DEFINITION ? code
                                                           : target};
    Shape *latest = NULL;

    g_ptr_array_extend(assignment->around, finder->around, NULL, NULL);
    locate(finder->graph, assignment, &shape);
    each (Shape, known, finder->shapes)
        if (known->variable == shape.variable && known->slice == shape.slice)
            latest = known;
    if (!latest || latest->loop != shape.loop || (!shape.loop && latest->scope != shape.scope)) {
        shape.assignments = arena_list();
        g_ptr_array_add(finder->shapes, latest = arena_copy(&shape));
    }
    latest->scope = loop_common(latest->scope, shape.scope);
    g_ptr_array_add(latest->assignments, assignment);
}

static bool is_counter(const Graph *graph, const Variable *variable)
{
    each (Loop, loop, graph->nest->loops)
        if (loop->counter->code->variable == variable)
            return true;
    return false;
}

static void note_assignment(Finder *finder, const Node *node)
{
    const Node *target = node->kind == NODE_DEFINITION ? ir_use(node->variable) : node->child[0];

    if (target->variable && ir_is_register(target->variable)) {
        if (!is_counter(finder->graph, target->variable))
            add_assignment(finder, node, target, NULL);
        return;
    }
    each (Reference, reference, finder->statement->references) {
        const Node *code = reference->access->code;
        if (reference->access->is_write && code &&
            (code == target || (node->kind == NODE_DEFINITION && code->variable == node->variable)))
            add_assignment(finder, node, code, reference);
    }
}

static void visit(Finder *finder, const Node *node)
{
    Statement *outer = finder->statement;
    bool branches = ir_is_loop(node) || node->kind == NODE_IF || node->kind == NODE_SWITCH ||
                    node->kind == NODE_CONDITIONAL;

    each (Statement, statement, outer ? NULL : finder->graph->statements)
        if (statement->code == node)
            finder->statement = statement;
    each_child (child, node) {
        guint depth = finder->around->len;
        if (branches && child_index > 0) {
            g_ptr_array_add(finder->around, (Node *)node);
            if (!ir_is_loop(node))
                g_ptr_array_add(finder->around, ir_node(NODE_BLOCK, NULL, 1, child));
        }
        visit(finder, child);
        g_ptr_array_set_size(finder->around, (int)depth);
    }
    if (finder->statement && (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ||
                              (node->kind == NODE_DEFINITION && node->child[0])))
        note_assignment(finder, node);
    each (Reference, reference, finder->statement != outer ? finder->statement->references : NULL) {
        const Access *access = reference->access;
        if (access->is_write && !access->code && access->base->kind != BASE_SCALAR &&
            access->base->kind != BASE_WORLD &&
            (access->base->kind != BASE_UNKNOWN || ir_is_lvalue(access->site)))
            add_assignment(finder, node, NULL, reference);
    }
    finder->statement = outer;
}

static const Assignment *first_of(const Shape *shape)
{
    return shape->assignments->pdata[0];
}

static bool is_stored_through(const GPtrArray *shapes, const Shape *index, const Shape *only)
{
    each (Shape, shape, shapes)
        each (Assignment, store, !only || shape == only ? shape->assignments : NULL)
            if (!is_scalar(store) && store->target && ir_contains(store->target, first_of(index)->target) &&
                g_ptr_array_find(store->around, index->loop, NULL))
                return true;
    return false;
}

/* An inner loop that may not run at all is no branch. */
static bool is_in_branch(const Shape *shape)
{
    each (Assignment, assignment, shape->assignments) {
        bool is_inside = false;
        each (Node, node, assignment->around) {
            is_inside |= node == shape->loop;
            if (is_inside && !ir_is_loop(node))
                return true;
        }
    }
    return ir_find_kind(shape->loop, NODE_CONTINUE);
}

static Traits scalar_traits(const GPtrArray *shapes, const Shape *shape)
{
    if (!shape->loop)
        return TRAIT_SCALAR;

    Gated gated = gated_value(iteration_of(shape->loop), first_of(shape)->target);
    Traits traits = TRAIT_SCALAR | TRAIT_CARRIED | (gated.follows_link ? TRAIT_LINKED : 0);
    if (gated.selects && gated.is_compared)
        return traits | TRAIT_SELECTS;
    if (gated.operation == OP_NONE)
        return traits;
    bool is_conditional = gated.may_keep && is_in_branch(shape);
    return traits | TRAIT_FOLDS | (gated.is_observed || gated.is_compared ? TRAIT_OBSERVED : 0) |
           (gated.has_fixed_step && !is_conditional ? TRAIT_FIXED_STEP | TRAIT_ALWAYS : 0) |
           (is_conditional && is_stored_through(shapes, shape, NULL) ? TRAIT_INDEXES | TRAIT_SOMETIMES : 0);
}

static bool is_fixed(const Access *access)
{
    return !kernel_is_irregular_access(access) && polynomial_is_invariant(access->offset) && !access->row &&
           ir_is_lvalue(access->site) && type_is_scalar(access->site->type);
}

static void add_flow(Graph *graph, Loop *carrier, GPtrArray *edges)
{
    each (Dependence, edge, graph_dependences(graph, carrier))
        if (edge->kind == DEPENDENCE_FLOW && graph_is_within_slice(graph, edge) &&
            (!carrier || edge->source->array->base->kind != BASE_SCALAR))
            g_ptr_array_add(edges, edge);
}

/* Whether its values come back to it in a later iteration of its loop, through a cycle of the graph. */
static bool is_on_cycle(Graph *graph, const Shape *shape)
{
    GPtrArray *edges = arena_list();

    add_flow(graph, NULL, edges);
    add_flow(graph, shape->outermost, edges);
    each (GPtrArray, component, graph_components(graph, edges)) {
        bool holds_it = false, is_carried = false;
        each (Dependence, edge, edges)
            if (g_ptr_array_find(component, edge->from, NULL) &&
                g_ptr_array_find(component, edge->to, NULL)) {
                holds_it |= edge->source->slice == shape->slice;
                is_carried |=
                    edge->carrier && (edge->source->slice == shape->slice || !is_fixed(edge->source->access));
            }
        if (holds_it && is_carried)
            return true;
    }
    return false;
}

static bool folds(const Assignment *assignment)
{
    if (!assignment->target || ir_has_effects(assignment->target))
        return assignment->reference->access->update != OP_NONE;

    const Node *loop = assignment->statement->scope->loop->code;
    each (Node, node, assignment->around)
        loop = ir_is_loop(node) ? node : loop;
    Gated gated = gated_value(iteration_of(loop), assignment->target);
    return !gated.is_observed && (gated.is_compared ? gated.selects : gated.operation != OP_NONE);
}

/* Whether the loop reads the slice only to fold something into the element that it reads. */
static bool only_folds(const Shape *shape)
{
    guint folded = 0;

    each (Assignment, assignment, shape->assignments)
        folded += folds(assignment);
    each (Reference, read, shape->slice->references) {
        bool is_own = read->access->is_write || read->access->update != OP_NONE ||
                      !loop_contains(shape->outermost, read->access->scope->loop);
        each (Assignment, assignment, shape->assignments)
            is_own |= assignment->target && ir_equal(read->access->code, assignment->target);
        if (!is_own)
            return false;
    }
    return folded == shape->assignments->len || (folded && !(shape->traits & TRAIT_IRREGULAR));
}

/* As in a[i] = a[i - 1] + b[i]. */
static bool adds_to_previous(const Shape *shape)
{
    const Assignment *assignment = first_of(shape);
    const Symbol *counter = shape->outermost->counter;
    const Polynomial *previous =
        polynomial_substitute(assignment->reference->access->offset, counter,
                              polynomial_shift(polynomial_symbol((Symbol *)counter), -1));
    const Node *term = NULL;

    each (Reference, read, assignment->statement->references)
        if (read->slice == shape->slice && !read->access->is_write &&
            !polynomial_equal(read->access->offset, assignment->reference->access->offset)) {
            if (term || !polynomial_equal(read->access->offset, previous))
                return false;
            term = read->access->code;
        }
    if (!term || assignment->code->kind != NODE_ASSIGN || shape->assignments->len > 1)
        return false;
    Node *value = assignment->code->child[1];
    if (assignment->code->operation != OP_NONE)
        return assignment->code->operation == OP_ADD && ir_equal(ir_strip_casts(value), term);
    return gated_value(ir_assign((Node *)term, value), term).operation == OP_ADD;
}

static Traits memory_traits(Graph *graph, Shape *shape)
{
    const Access *first = first_of(shape)->reference->access;

    if (is_fixed(first))
        return TRAIT_SCALAR | (is_on_cycle(graph, shape) && !first->base->home ? TRAIT_CARRIED : 0) |
               (only_folds(shape) ? TRAIT_CARRIED | TRAIT_FOLDS : 0);
    shape->traits = TRAIT_ARRAY;
    each (Assignment, assignment, shape->assignments)
        if (kernel_is_irregular_access(assignment->reference->access))
            shape->traits |= TRAIT_IRREGULAR;
    if (only_folds(shape))
        return shape->traits | TRAIT_FOLDS;
    if (!is_on_cycle(graph, shape))
        return shape->traits;
    return shape->traits | TRAIT_CARRIED | (adds_to_previous(shape) ? TRAIT_OBSERVED : 0);
}

static bool is_gated_by(const Shape *shape, const Shape *extremum)
{
    each (Assignment, assignment, shape->assignments) {
        bool is_gated = false;
        each (Node, node, assignment->around)
            is_gated |= !ir_is_loop(node) && node->kind != NODE_BLOCK &&
                        ir_contains(node->child[0], first_of(extremum)->target);
        if (is_gated && g_ptr_array_find(assignment->around, extremum->loop, NULL))
            return true;
    }
    return false;
}

/* A location and the array of an append get their kinds from the scalar that leads them. */
static void follow_leader(const GPtrArray *shapes, Shape *shape, const Shape *leader)
{
    if (leader->traits & TRAIT_INDEXES && shape->traits & TRAIT_ARRAY &&
        is_stored_through(shapes, leader, shape))
        shape->traits = TRAIT_ARRAY | TRAIT_IRREGULAR | TRAIT_LED;
    if (leader->traits & TRAIT_SELECTS && shape != leader && shape->traits & TRAIT_SCALAR &&
        !(shape->traits & (TRAIT_FOLDS | TRAIT_SELECTS)) && is_gated_by(shape, leader)) {
        shape->traits = TRAIT_SCALAR | TRAIT_LED;
        shape->loop = leader->loop;
        shape->outermost = leader->outermost;
        shape->scope = leader->scope;
    }
}

/* The nest's code has closed forms in their place, so they have no assignments. */
static void add_inductions(const Graph *graph, GPtrArray *shapes)
{
    each (Loop, loop, graph->nest->loops)
        each (Induction, induction, loop->is_in_callee ? NULL : loop->inductions) {
            bool is_named = ir_mentions(loop->source->child[LOOP_CONDITION], induction->variable);
            each (Shape, shape, shapes)
                is_named |= shape->variable == induction->variable && shape->kind == KERNEL_INDUCTION;
            if (!is_named)
                g_ptr_array_add(
                    shapes, arena_copy(&((Shape){KERNEL_INDUCTION, TRAIT_SCALAR, induction->variable, NULL,
                                                 loop->source, loop->code, loop, loop, arena_list()})));
        }
}

GPtrArray *shapes_find(Graph *graph)
{
    Finder finder = {graph, arena_list(), arena_list(), NULL};

    visit(&finder, graph->nest->root->code);
    each (Shape, shape, finder.shapes)
        shape->traits =
            is_scalar(first_of(shape)) ? scalar_traits(finder.shapes, shape) : memory_traits(graph, shape);
    each (Shape, shape, finder.shapes) {
        each (Shape, leader, finder.shapes)
            follow_leader(finder.shapes, shape, leader);
        shape->kind = kernel_kind_of(shape->traits);
    }
    add_inductions(graph, finder.shapes);
    return finder.shapes;
}
