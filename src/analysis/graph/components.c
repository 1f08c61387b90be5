/* Strongly connected components, by Tarjan's search, in an order close to that of the text. */
#include "analysis/graph/graph.h"

typedef struct {
    int count, visited, components;
    const bool *links;
    int *component, *number, *stack, height;
} Search;

/* Follows edges backwards, so that a component is finished only after all that lead to it. */
static int visit(Search *search, int node)
{
    int lowest = search->number[node] = ++search->visited;

    search->stack[search->height++] = node;
    for (int from = 0; from < search->count; from++) {
        if (!search->links[from * search->count + node] || search->component[from] >= 0)
            continue;
        int reached = search->number[from] ? search->number[from] : visit(search, from);
        lowest = MIN(lowest, reached);
    }
    if (lowest == search->number[node]) {
        while (search->component[node] < 0)
            search->component[search->stack[--search->height]] = search->components;
        search->components++;
    }
    return lowest;
}

int graph_condense(int count, const bool *links, int *component)
{
    g_autofree int *number = g_new0(int, count + 1), *stack = g_new0(int, count + 1);
    Search search = {count, .links = links, .component = component, .number = number, .stack = stack};

    for (int node = 0; node < count; node++)
        component[node] = -1;
    for (int node = 0; node < count; node++)
        if (!number[node])
            visit(&search, node);
    return search.components;
}

GPtrArray *graph_components(const Graph *graph, const GPtrArray *edges)
{
    int count = (int)graph->statements->len;
    g_autofree bool *links = g_new0(bool, (size_t)count *count + 1);
    g_autofree int *component = g_new(int, count + 1);
    GPtrArray *components = arena_list();

    each (Dependence, edge, edges)
        links[edge->from->index * count + edge->to->index] = true;
    for (int left = graph_condense(count, links, component); left > 0; left--)
        g_ptr_array_add(components, arena_list());
    each (Statement, statement, graph->statements)
        g_ptr_array_add(components->pdata[component[statement->index]], statement);
    return components;
}
