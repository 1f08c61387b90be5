#include "analysis/graph/builder.h"
#include "analysis/graph/extent.h"
#include "analysis/memory/buffers.h"

enum { MOST_READINGS = 8, MOST_ACCESSES = 6000 };

static Graph *fail(Graph *graph, const Node *site, const char *complaint)
{
    graph->failure = site;
    graph->complaint = complaint;
    return graph;
}

/* Stops as soon as something proves too hopeful, since the nest must then be read again. */
static Graph *build_once(Nest *nest, GHashTable *doubts)
{
    Graph *graph = arena_copy(&((Graph){nest, arena_list(), arena_list(), arena_list(), arena_list(),
                                        arena_table(), .edges = arena_table()}));

    if (nest->failure)
        return fail(graph, nest->failure, nest->complaint);
    if (nest->accesses->len > MOST_ACCESSES)
        return fail(graph, nest->source, "the loop is too large to analyze");
    requirements_verify_values(graph, doubts);
    if (g_hash_table_size(doubts))
        return graph;
    statements_find(graph);
    each (Array, array, graph->arrays) {
        if (array->base->kind == BASE_POINTER && array->base->variable->owner == nest->function &&
            !extent_is_bounded(array->references))
            array->base->bytes = buffer_size(nest->function, array->base->variable);
        subscripts_recover(graph, array);
    }
    overlaps_find(graph);
    if (!graph->failure)
        requirements_verify_loads(graph, doubts);
    return graph;
}

Graph *graph_build(const Program *program, const Function *function, Node *loop)
{
    GHashTable *distrusted = arena_table();

    for (int reading = 1;; reading++) {
        Nest *nest = nest_read(program, function, loop, distrusted);
        GHashTable *doubts = arena_table();
        Graph *graph = build_once(nest, doubts);
        GHashTableIter iterator;
        void *site = NULL;
        bool is_new = false;

        if (polyhedra_failed())
            return fail(graph, loop, "the loop's subscripts are too complex to analyze in time");
        if (g_hash_table_size(doubts) == 0)
            return graph;
        for (g_hash_table_iter_init(&iterator, doubts); g_hash_table_iter_next(&iterator, &site, NULL);)
            is_new |= g_hash_table_add(distrusted, site);
        if (!is_new || reading == MOST_READINGS)
            return fail(graph, loop, "the loop's addresses depend on each other too deeply");
    }
}
