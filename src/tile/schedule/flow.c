#include "tile/schedule/flow.h"

#include "tile/conflict.h"

typedef struct {
    const Mesh *mesh;
    FlowDepth depth;
    GArray *vertices;
    GHashTable *numbers; /* each item, to its vertex plus one */
} Builder;

/* An access, or one for all its copies in a closed structure. */
typedef struct {
    const Item *item;
    int vertex;
    bool writes;
} Reach;

static void add_reach(GArray *reaches, const Item *item, int vertex)
{
    const Accessor *accessor = item->trace->accessor;

    g_array_append_vals(reaches, &(Reach){item, vertex, accessor->is_write || accessor->is_ordered}, 1);
}

static void name_vertex(Builder *builder, const Item *item)
{
    g_hash_table_insert(builder->numbers, (void *)item, GUINT_TO_POINTER(builder->vertices->len));
}

static void add_vertex(Builder *builder, Item *item, int control, double chance)
{
    int number = (int)builder->vertices->len;
    bool is_open = item->operation == ITEM_LOOP ? builder->depth == FLOW_LOOPS && chance > 0
                                                : builder->depth >= FLOW_CHOICES;
    Vertex vertex = {item,
                     g_array_new(false, false, sizeof(Link)),
                     control,
                     chance,
                     cost_slots(builder->mesh, item),
                     cost_latency(builder->mesh, item),
                     MAX(item->tile, 0),
                     number,
                     .is_closed = item_is_structure(item) && !is_open};

    if (vertex.is_closed)
        vertex.slots = vertex.latency = cost_of_item(builder->mesh, item);
    g_array_append_val(builder->vertices, vertex);
    name_vertex(builder, item);
    if (vertex.is_closed) {
        each (const Item, result, item->results)
            name_vertex(builder, result);
        return;
    }
    each (Item, carry, item->carries)
        add_vertex(builder, carry, number, chance * item->share);
    for (int side = 0; side < 2 && item->arm[side]; side++)
        each (Item, inner, item->arm[side]->items)
            add_vertex(builder, inner, number, chance * (side ? 1 - item->share : item->share));
    each (Item, result, item->results)
        add_vertex(builder, result, number, chance);
}

static int vertex_of(const Builder *builder, const Item *item)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(builder->numbers, item)) - 1;
}

static void add_link(Vertex *vertex, Link link)
{
    enum { RECENT = 16 };

    for (guint index = vertex->links->len - MIN(vertex->links->len, RECENT); index < vertex->links->len;
         index++) {
        const Link *known = &g_array_index(vertex->links, Link, index);
        if (known->from == link.from && known->is_carried == link.is_carried &&
            known->is_memory <= link.is_memory)
            return;
    }
    g_array_append_val(vertex->links, link);
}

static void link_operands(const Builder *builder, Flow *flow, int number, const Item *item)
{
    for (int index = 0; index < item->count; index++) {
        int from = vertex_of(builder, item->operand[index]);
        if (from >= 0 && from != number)
            add_link(&flow->vertex[number],
                     (Link){from, from > number || item->operation == ITEM_CARRY, false});
    }
}

static void read_closed(const Builder *builder, Flow *flow, int number, GArray *reaches)
{
    const Item *structure = flow->vertex[number].item;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    each (const Item, result, structure->results)
        link_operands(builder, flow, number, result);
    for (int side = 0; side < 2 && structure->arm[side]; side++) {
        g_autoptr(GPtrArray) items = code_flatten(structure->arm[side]);
        each (const Item, item, items) {
            for (int index = 0; index < item->count; index++) {
                int from = vertex_of(builder, item->operand[index]);
                if (from >= 0 && from < number)
                    add_link(&flow->vertex[number], (Link){.from = from});
            }
            if (item->trace && g_hash_table_add(seen, item->trace->accessor))
                add_reach(reaches, item, number);
        }
    }
}

static bool is_carried(const Flow *flow, const Reach *from, const Reach *to)
{
    const Item *loop = flow->vertex[to->vertex].item;

    while (flow->loop && loop != flow->loop) {
        loop = item_loop(loop);
        if (item_is_within(flow->vertex[from->vertex].item, loop) &&
            conflict_between(from->item, to->item, loop))
            return true;
    }
    return false;
}

/* A graph that only guides a partition may leave out the links between distant accesses. */
static void link_memory(Flow *flow, const GArray *reaches, bool is_exact)
{
    enum { MANY = 600, NEAR = 40 };
    const Reach *all = (const Reach *)reaches->data;
    guint window = is_exact || reaches->len <= MANY ? reaches->len : NEAR;

    for (guint index = 0; index < reaches->len; index++) {
        const Reach *to = &all[index];
        guint end = flow->loop ? MIN(reaches->len, index + window) : index;

        for (const Reach *from = to - MIN(index, window); from < all + end; from++) {
            if (!to->writes && !from->writes)
                continue;
            if (from->vertex < to->vertex && conflict_between(from->item, to->item, NULL))
                add_link(&flow->vertex[to->vertex], (Link){from->vertex, false, true});
            if (is_carried(flow, from, to))
                add_link(&flow->vertex[to->vertex], (Link){from->vertex, true, true});
        }
    }
}

static Flow *build(const Mesh *mesh, Item *const *items, guint count, const Item *loop, FlowDepth depth)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) reaches = g_array_new(false, false, sizeof(Reach));
    Builder builder = {mesh, depth, g_array_new(false, false, sizeof(Vertex)), numbers};
    Flow *flow = g_new(Flow, 1);

    each (Item, carry, loop ? loop->carries : NULL)
        add_vertex(&builder, carry, -1, 1);
    for (guint index = 0; index < count; index++)
        add_vertex(&builder, items[index], -1, 1);
    *flow = (Flow){mesh, loop, loop ? vertex_of(&builder, loop->operand[0]) : -1,
                   .count = (int)builder.vertices->len};
    flow->vertex = (Vertex *)g_array_free(builder.vertices, false);
    for (int number = 0; number < flow->count; number++) {
        const Item *item = flow->vertex[number].item;

        link_operands(&builder, flow, number, item);
        if (flow->vertex[number].is_closed)
            read_closed(&builder, flow, number, reaches);
        else if (item->trace)
            add_reach(reaches, item, number);
    }
    link_memory(flow, reaches, !loop && depth == FLOW_CLOSED);
    for (int number = 0; number < flow->count; number++)
        flow->size += 1 + flow->vertex[number].links->len;
    return flow;
}

Flow *flow_of_items(const Mesh *mesh, Item *const *items, guint count)
{
    return build(mesh, items, count, NULL, FLOW_CLOSED);
}

Flow *flow_of_sequence(const Mesh *mesh, const Sequence *sequence, FlowDepth depth)
{
    const Item *loop = sequence->owner && sequence->owner->operation == ITEM_LOOP ? sequence->owner : NULL;

    return build(mesh, (Item *const *)sequence->items->pdata, sequence->items->len, loop, depth);
}

void flow_free(Flow *flow)
{
    for (int number = 0; number < flow->count; number++)
        g_array_unref(flow->vertex[number].links);
    g_free(flow->vertex);
    g_free(flow);
}

double *flow_levels(const Flow *flow)
{
    double *levels = g_new0(double, flow->count + 1);

    for (int number = flow->count - 1; number >= 0; number--) {
        const Vertex *vertex = &flow->vertex[number];

        levels[number] += vertex->latency * vertex->chance;
        each_link (link, vertex)
            if (!link->is_carried)
                levels[link->from] = MAX(levels[link->from], levels[number]);
        if (vertex->control >= 0)
            levels[vertex->control] = MAX(levels[vertex->control], levels[number]);
    }
    return levels;
}
