/* facts.c: a loop's dependence graph, as tables over the source's accesses. A site that the graph does not
 * describe in full is in no table, and so is kept apart from nothing. */
#include "tile/conflict.h"

#include "ir/walk.h"

typedef struct {
    bool *is_outside; /* some access of the site is not in the loop */
    bool *carries;    /* [from * count + to] */
} Carrier;

struct Facts {
    const Cycle *root;
    GHashTable *numbers[2]; /* of the sites that read, and that write; each plus one */
    int count;
    bool *meets;
    GHashTable *carriers; /* by the source's loop */
};

static const Node *source_of(const Node *node)
{
    return node->origin ? node->origin : node;
}

static int number_of(const Facts *facts, const Node *site, bool is_write)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(facts->numbers[is_write], source_of(site)));
}

/* Row and column 0 take what is said of sites without a number. */
static size_t cell(const Facts *facts, const Reference *from, const Reference *to)
{
    return (size_t)number_of(facts, from->access->site, from->access->is_write) * (size_t)facts->count +
           (size_t)number_of(facts, to->access->site, to->access->is_write);
}

static bool is_same_node(const Node *node, const void *other)
{
    return node == other;
}

static void number_sites(Facts *facts, const Graph *graph)
{
    bool has_summary = false;

    /* A summary gives one site for many, and none for the heap memory that a callee keeps to itself. */
    each (const Hazard, hazard, graph->nest->hazards)
        has_summary |= (hazard->flags & EFFECT_ALLOCATES) != 0;

    each (const Access, access, graph->nest->accesses)
        has_summary |= access->call &&
                       !(access->call->child[0]->function && access->call->child[0]->function->is_library);
    each (const Access, access, graph->nest->accesses) {
        const Node *site = source_of(access->site);
        if (ir_is_lvalue(site) && !number_of(facts, site, access->is_write) &&
            (!has_summary || ir_find(graph->nest->source, is_same_node, site)))
            g_hash_table_insert(facts->numbers[access->is_write], (void *)site,
                                GINT_TO_POINTER(facts->count++));
    }
    each (const Array, array, graph->arrays)
        each (const Reference, reference, array->references)
            if (!reference->statement && !reference->access->invariant && !reference->access->rows)
                g_hash_table_remove(facts->numbers[reference->access->is_write],
                                    source_of(reference->access->site));
}

/* The graph has proved that nothing overwrites a load that it takes as stable. */
static void note_meetings(Facts *facts, const GPtrArray *first, const GPtrArray *second)
{
    each (const Reference, one, first)
        each (const Reference, other, second)
            if (!one->access->invariant && !other->access->invariant)
                facts->meets[cell(facts, one, other)] = facts->meets[cell(facts, other, one)] = true;
}

/* An edge names one pair of references, and stands for all like them in its two statements. */
static void note_edge(const Facts *facts, const Graph *graph, Carrier *carrier, const Dependence *edge)
{
    bool by_slice = graph_is_within_slice(graph, edge);

    each (const Reference, from, edge->from->references)
        each (const Reference, to, edge->to->references)
            if (from->array == edge->source->array && to->array == edge->sink->array &&
                from->access->is_write == edge->source->access->is_write &&
                to->access->is_write == edge->sink->access->is_write &&
                (!by_slice || (from->slice == edge->source->slice && to->slice == from->slice)))
                carrier->carries[cell(facts, from, to)] = true;
}

static bool is_in_source_loop(const Access *access, const Node *source)
{
    for (const Loop *loop = access->scope->loop; loop; loop = loop->parent)
        if (source_of(loop->source) == source)
            return true;
    return false;
}

static void note_loop(Facts *facts, Graph *graph, Loop *loop)
{
    const Node *source = source_of(loop->source);
    Carrier *carrier = g_hash_table_lookup(facts->carriers, source);

    if (!carrier) {
        size_t count = (size_t)facts->count;
        carrier = arena_copy(&((Carrier){arena_allocate(count), arena_allocate(count * count)}));
        g_hash_table_insert(facts->carriers, (void *)source, carrier);
        each (const Access, access, graph->nest->accesses)
            carrier->is_outside[number_of(facts, access->site, access->is_write)] |=
                !is_in_source_loop(access, source);
    }
    each (const Dependence, edge, graph_dependences(graph, loop))
        if (edge->source && edge->source->array->base->kind != BASE_SCALAR)
            note_edge(facts, graph, carrier, edge);
}

Facts *facts_read(Graph *graph, const Cycle *root)
{
    Facts *facts = arena_copy(&((Facts){root, {arena_table(), arena_table()}, 1, NULL, arena_table()}));

    number_sites(facts, graph);
    facts->meets = arena_allocate((size_t)facts->count * (size_t)facts->count);
    each (const Array, array, graph->arrays)
        if (array->base->kind != BASE_SCALAR)
            each (const Slice, slice, array->slices)
                note_meetings(facts, slice->references, slice->references);
    each (const Overlap, overlap, graph->overlaps)
        if (overlap->standing == STANDING_POSSIBLE)
            note_meetings(facts, overlap->first->references, overlap->second->references);
    each (Loop, loop, graph->nest->loops)
        note_loop(facts, graph, loop);
    return facts;
}

const Cycle *facts_root(const Facts *facts)
{
    return facts->root;
}

bool facts_keep_apart(const Facts *facts, const Accessor *first, const Accessor *second, const Cycle *carrier)
{
    int from = first->site ? number_of(facts, first->site, first->is_write) : 0;
    int to = second->site ? number_of(facts, second->site, second->is_write) : 0;
    const Carrier *known = carrier ? g_hash_table_lookup(facts->carriers, carrier->source) : NULL;

    if (!from || !to)
        return false;
    if (!carrier)
        return !facts->meets[from * facts->count + to];
    return known && !known->is_outside[from] && !known->is_outside[to] &&
           !known->carries[from * facts->count + to];
}
