/* Accesses through indices, whose addresses a test before the loop can list and compare. */
#include "analysis/kernels/kernel.h"
#include "ir/walk.h"

enum { MOST_COMPARED = 12, LARGEST_ADDRESS = 200 };

static bool changes(const Node *node, const void *variable)
{
    if (node->kind == NODE_DEFINITION)
        return node->variable == variable && node->child[0];
    return (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) &&
           node->child[0]->variable == variable;
}

typedef struct {
    const Node *start, *body; /* the test comes before both */
    bool has_failed;
    int budget;
} Closer;

static int count_changes(const Node *node, const Variable *variable)
{
    int count = changes(node, variable);

    each_child (child, node)
        count += count_changes(child, variable);
    return count;
}

/* The value of a variable that one statement at the top of the body sets, before anything reads it. */
static Node *definition_of(const Node *body, const Variable *variable)
{
    const Node *change = ir_find(body, changes, variable);

    if (count_changes(body, variable) != 1 || change->operation != OP_NONE ||
        liveness_usage(body, variable).may_read_first || body->kind != NODE_BLOCK)
        return NULL;
    each_child (statement, body)
        if (statement->kind == NODE_EVALUATE || statement->kind == NODE_DECLARATION)
            each_child (child, statement)
                if (child == change)
                    return change->child[change->count - 1];
    return NULL;
}

static bool declares(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

static Node *close_over(Node *node, void *data)
{
    Closer *closer = data;

    closer->has_failed |= node->variable && ir_find(closer->start, changes, node->variable);
    if (node->kind != NODE_VARIABLE ||
        (!ir_find(closer->body, changes, node->variable) && !ir_find(closer->body, declares, node->variable)))
        return NULL;
    Node *value = ir_is_register(node->variable) ? definition_of(closer->body, node->variable) : NULL;
    closer->has_failed |= !value || value->kind == NODE_LIST || (closer->budget -= ir_size(value)) < 0;
    return closer->has_failed ? node : ir_rewrite(value, close_over, closer);
}

static Node *closed_code(const Kernels *kernels, Node *code)
{
    const Nest *nest = kernels->graph->nest;
    Closer closer = {nest->start, nest->root->code->child[LOOP_BODY],
                     ir_writes_memory(nest->start) || ir_find_kind(nest->start, NODE_CALL), LARGEST_ADDRESS};
    Node *closed = ir_rewrite(code, close_over, &closer);

    return closer.has_failed || ir_has_effects(closed) ? NULL : closed;
}

Node *kernel_closed_address(const Kernels *kernels, const Reference *reference)
{
    const Access *access = reference->access;
    Node *element = access->code && access->is_certain ? closed_code(kernels, access->code) : NULL;
    bool always_runs = false;

    if (!element)
        return NULL;
    each (Reference, other, reference->array->references)
        always_runs |= other->access->scope == kernels->graph->nest->root->scope &&
                       ir_equal(other->access->code, access->code);
    each (Access, write, kernels->graph->nest->accesses)
        each (Access, read, write->is_write ? kernels->graph->nest->accesses : NULL) {
            Node *load = !read->is_write && read->base == write->base && read->code
                             ? closed_code(kernels, read->code)
                             : NULL;
            if (load && !ir_equal(load, element) && ir_contains(element, load))
                return NULL;
        }
    return always_runs ? ir_address(element) : NULL;
}

/* A load whose own address is known cannot lead astray, so the test may both use it and check it. */
static bool feeds_only_last(const Kernels *kernels, const Reference *reference, const GPtrArray *addresses)
{
    const Node *load = kernel_closed_address(kernels, reference)->child[0];

    each (Node, address, addresses) {
        const Node *element = address->child[0];
        if (ir_equal(element, load) || !ir_contains(element, load))
            continue;
        each (Access, between, kernels->graph->nest->accesses) {
            const Node *code = between->code ? closed_code(kernels, between->code) : NULL;
            if (code && !ir_equal(code, load) && !ir_equal(code, element) && ir_contains(code, load) &&
                ir_contains(element, code))
                return false;
        }
    }
    return true;
}

static Node *note_address(const Kernels *kernels, const Reference *reference, GPtrArray *addresses)
{
    Node *address = kernel_closed_address(kernels, reference);

    each (Node, known, addresses)
        if (ir_equal(known, address))
            return known;
    if (address)
        g_ptr_array_add(addresses, address);
    return address;
}

static bool note_pair(const Kernels *kernels, const Reference *write, const Reference *other,
                      GPtrArray *addresses, GPtrArray *pairs)
{
    AddressPair pair = {note_address(kernels, write, addresses), note_address(kernels, other, addresses)};

    each (AddressPair, known, pairs)
        if ((known->written == pair.written && known->other == pair.other) ||
            (known->written == pair.other && known->other == pair.written))
            return true;
    g_ptr_array_add(pairs, arena_copy(&pair));
    return pair.written && pair.other && pairs->len <= MOST_COMPARED;
}

/* An edge stands for all conflicts between two statements on its slices, or on its pair of arrays. */
static bool lies_on(const Graph *graph, const Dependence *edge, const Reference *end,
                    const Reference *reference)
{
    return graph_is_within_slice(graph, edge) ? reference->slice == end->slice
                                              : reference->array == end->array;
}

bool kernels_find_distinct(Kernels *kernels)
{
    const Graph *graph = kernels->graph;
    GPtrArray *addresses = arena_list(), *pairs = arena_list(), *checked = arena_list();
    bool is_irregular = false;

    each (Dependence, edge, kernels->blockers)
        each (Reference, source, edge->from->references)
            each (Reference, sink, edge->to->references) {
                bool is_write = source->access->is_write;
                if (!lies_on(graph, edge, edge->source, source) || !lies_on(graph, edge, edge->sink, sink) ||
                    (!is_write && !sink->access->is_write))
                    continue;
                if (!note_pair(kernels, is_write ? source : sink, is_write ? sink : source, addresses,
                               pairs) ||
                    !kernel_address_follows(graph->nest->root, (is_write ? source : sink)->access))
                    return false;
                is_irregular |= kernel_is_irregular_access(source->access);
                g_ptr_array_add(checked, source);
            }
    each (Reference, reference, checked)
        if (!feeds_only_last(kernels, reference, addresses))
            return false;
    if (!is_irregular)
        return false;
    kernels->distinct = pairs;
    kernels->tested = kernels->blockers;
    return true;
}
