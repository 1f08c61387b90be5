/* privatize: declares a local array or struct anew in the innermost loop that writes it before reading it.
 * Steps that reorder then see no dependence through it. A shared root loop needs no such step. */
#include "ir/walk.h"
#include "transform/steps/step.h"

enum { LARGEST_COPY = 32 * 1024 };

/* The graph is built again after this step, so no requirement would outlast it. */
static Loop *find_home(Graph *graph, const Array *array)
{
    Loop *home = ((Reference *)array->references->pdata[0])->access->scope->loop;

    while (home && (home->is_in_callee || !kernel_is_always_written_first(graph, array, home)))
        home = home->parent;
    return home;
}

static const char *why_not_private(Graph *graph, const Array *array)
{
    const Variable *variable = array->base->variable;

    if (array->base->kind != BASE_OBJECT || !array->is_written || !kernel_is_relocatable(array) ||
        variable->type->size <= 0 || variable->type->size > LARGEST_COPY ||
        graph_may_be_aliased(graph, array))
        return "it is no small variable that the nest reaches by its name alone";
    if (kernel_is_live(graph, array))
        return "it may be read after the nest";
    return find_home(graph, array) ? NULL : "no loop writes it before it reads it";
}

static const char *apply(Region *region, const StepCall *call)
{
    Graph *graph = region->graph;
    const Array *array = NULL;

    each (Array, candidate, graph->arrays)
        if (candidate->base->kind == BASE_OBJECT &&
            g_strcmp0(candidate->base->variable->name, call->operands->pdata[0]) == 0)
            array = candidate;
    const char *reason =
        array ? why_not_private(graph, array) : "the nest uses no array or struct of that name";
    if (reason)
        return reason;

    Variable *old = array->base->variable, *own = arena_copy(old);
    Node *loop = (Node *)find_home(graph, array)->source;
    GHashTable *values = arena_table();
    *own = (Variable){old->name,
                      old->type,
                      .owner = region->function,
                      .origin = old->origin ? old->origin : old,
                      .is_defined = true,
                      .is_address_taken = true};
    g_hash_table_insert(values, old, ir_use(own));
    Node *body =
        ir_node(NODE_BLOCK, NULL, 2, ir_declare(own, NULL), ir_substitute(loop->child[LOOP_BODY], values));
    Node *changed = ir_replace(graph->nest->source, loop->child[LOOP_BODY], body);
    if (changed == graph->nest->source || ir_mentions(changed, old))
        return "it is also used outside that loop's body";
    region->loop = changed;
    region->is_substituted = true;
    return NULL;
}

const Step step_privatize = {"privatize", "privatize VARIABLE", PHASE_SOURCE, 1, 1, NULL, apply};
