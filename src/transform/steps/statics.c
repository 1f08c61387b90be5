#include "transform/steps/statics.h"

#include "ir/print.h"
#include "ir/walk.h"

static bool is_constant(const Type *type)
{
    return type->kind == TYPE_ARRAY ? is_constant(type->element) : type->is_const;
}

static Variable *twin_of(const Region *region, const Variable *variable, Namer *namer, GPtrArray *twins)
{
    each (Variable, twin, twins)
        if (twin->origin == variable)
            return twin;
    Node *table =
        is_constant(variable->type) && variable->initializer ? ir_moved(variable->initializer) : NULL;
    if (variable->storage != STORAGE_STATIC || variable->is_irregular || variable->type->is_volatile ||
        variable->type->size <= 0 ||
        (table && !ir_is_printable(
                      region->program->unit, region->function, region->original->span.begin,
                      ir_declare(namer_variable(namer_new(namer->unit), "table", variable->type), table))))
        return NULL;

    Variable *twin = namer_variable(namer, variable->name, variable->type);
    *twin =
        (Variable){twin->name,         variable->type,     STORAGE_STATIC,
                   region->function,   variable->span,     .initializer = table,
                   .origin = variable, .is_defined = true, .is_address_taken = variable->is_address_taken};
    g_ptr_array_add(twins, twin);
    return twin;
}

static Node *drop_static(Node *node, G_GNUC_UNUSED void *data)
{
    const Variable *first = node->kind == NODE_DECLARATION && node->count ? node->child[0]->variable : NULL;

    return first && first->storage != STORAGE_AUTOMATIC ? ir_node(NODE_BLOCK, NULL, 0) : NULL;
}

Node *statics_replace(const Region *region, Node *body, Namer *namer, GPtrArray *twins)
{
    GHashTable *values = arena_table();

    each (Node, definition, ir_collect(body, NODE_DEFINITION)) {
        if (definition->variable->storage == STORAGE_AUTOMATIC)
            continue;
        Variable *twin = twins ? twin_of(region, definition->variable, namer, twins) : NULL;
        if (!twin)
            return NULL;
        g_hash_table_insert(values, definition->variable, ir_use(twin));
    }
    return ir_substitute(ir_rewrite(body, drop_static, NULL), values);
}

/* The region's own graph is built later, so the proof may add no requirement to this one. */
static bool is_temporary(Graph *graph, const Variable *twin)
{
    const Nest *nest = graph->nest;
    guint requirements = graph->requirements->len;
    bool is_covered = is_constant(twin->type);

    each (Array, array, graph->arrays) {
        const Base *base = array->base;
        if (base->variable == twin && base->is_exposed)
            return false;
        if (base->variable == twin->origin && !is_constant(twin->type))
            return false;
        is_covered = is_covered || (base->variable == twin && kernel_is_relocatable(array) &&
                                    !graph_may_be_aliased(graph, array) && !kernel_is_live(graph, array) &&
                                    kernel_is_written_first(graph, array, nest->root));
    }
    /* A scalar has become a register of the nest. */
    each (Variable, variable, nest->assigned)
        is_covered |= variable->origin == twin->origin && !g_ptr_array_find(nest->live, variable, NULL);
    return is_covered && graph->requirements->len == requirements;
}

bool statics_are_temporary(const Region *region, Node *loop, const GPtrArray *twins)
{
    Graph *graph = NULL;

    each (Variable, twin, twins) {
        if (!ir_mentions(loop, twin))
            continue;
        graph = graph ? graph : graph_build(region->program, region->function, loop);
        if (graph->failure || !is_temporary(graph, twin))
            return false;
    }
    return true;
}
