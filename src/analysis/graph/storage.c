/* Edits that give a temporary other storage. Edges are then found afresh. */
#include "analysis/graph/graph.h"

void graph_privatize(Graph *graph, Array *array, Loop *home)
{
    array->base->home = home;
    g_hash_table_remove_all(graph->edges);
}

void graph_store_scalar(Graph *graph, const Array *scalar, const Reference *element)
{
    each (Reference, use, scalar->references) {
        Reference *added = arena_copy(element);
        added->access = arena_copy(element->access);
        added->access->scope = use->access->scope;
        added->access->is_write = use->access->is_write;
        added->access->is_certain = false;
        added->statement = use->statement;
        added->elements = NULL;
        g_ptr_array_add(use->statement->references, added);
        g_ptr_array_add(element->slice->references, added);
    }
    g_hash_table_remove_all(graph->edges);
}
