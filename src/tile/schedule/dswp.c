/* dswp.c: decoupled software pipelining. The graph of a loop's instructions goes to the partitioner of
 * heddle's pipelines, which keeps each of its cycles in one stage; each stage gets a tile. */
#include "tile/schedule/schedule.h"

#include "partition/stages.h"
#include "tile/schedule/flow.h"

enum { MOST_VERTICES = 1000, STAGE_CYCLES = 2, FILL_CYCLES = 10 };

/* Even a message that takes no slot is worth avoiding. */
static const double LEAST_MESSAGE = 0.25;

static void add_traffic(StageGraph *graph, const Flow *flow)
{
    const TileHardware *hardware = &flow->mesh->hardware;
    double cycles = fmax(LEAST_MESSAGE / (double)hardware->issue_width,
                         (cost_cycles(flow->mesh, hardware->send_occupancy) +
                          cost_cycles(flow->mesh, hardware->receive_occupancy)) /
                             2);
    g_autofree Traffic **values = g_new0(Traffic *, flow->count);

    for (int number = 0; number < flow->count; number++)
        each_link (link, &flow->vertex[number]) {
            const Vertex *source = &flow->vertex[link->from];

            if (link->is_memory || source->item->is_private || source->chance == 0)
                continue;
            if (!values[link->from]) {
                values[link->from] = arena_copy(&((Traffic){arena_list(), cycles * source->chance}));
                g_ptr_array_add(values[link->from]->nodes, GINT_TO_POINTER(link->from));
                g_ptr_array_add(graph->traffic, values[link->from]);
            }
            g_ptr_array_add(values[link->from]->nodes, GINT_TO_POINTER(number));
        }
}

static StageGraph *stage_graph_of(const Flow *flow)
{
    StageGraph *graph = stage_graph_new(flow->count);

    for (int number = 0; number < flow->count; number++) {
        const Vertex *vertex = &flow->vertex[number];
        const Item *item = vertex->item;
        int control = vertex->control >= 0 ? vertex->control : flow->exit;

        if (!item->is_private)
            graph->weight[number] = vertex->chance * (item_is_structure(item) && !vertex->is_closed
                                                          ? item->share
                                                          : cost_of_item(flow->mesh, item));
        each_link (link, vertex)
            stage_graph_link(graph, link->from, number, link->is_carried);
        if (control >= 0)
            stage_graph_link(graph, control, number, false);
    }
    add_traffic(graph, flow);
    graph->stage_cycles = STAGE_CYCLES;
    graph->most_stages = (int)MIN(flow->mesh->tiles, STAGES_MOST);
    graph->replicates = false;
    return graph;
}

static int count_vertices(const Sequence *sequence, FlowDepth depth)
{
    int count = 0;

    each (const Item, item, sequence->items) {
        count++;
        if (item->operation == ITEM_LOOP && (depth != FLOW_LOOPS || sequence->visits == 0))
            continue;
        for (int side = 0; side < 2 && item->arm[side]; side++)
            count += count_vertices(item->arm[side], depth);
    }
    return count;
}

static void give_stage(const Vertex *vertex, int stage, int *tiles)
{
    g_autoptr(GPtrArray) inside = vertex->is_closed ? code_flatten(vertex->item->arm[0]) : NULL;

    tiles[vertex->item->number] = stage;
    each (const Item, item, inside)
        tiles[item->number] = stage;
}

/* In a large loop, each inner loop stays whole. */
double dswp_partition(const Mesh *mesh, const Item *loop, int *tiles)
{
    FlowDepth depth = count_vertices(loop->arm[0], FLOW_LOOPS) > MOST_VERTICES ? FLOW_CHOICES : FLOW_LOOPS;
    int count = count_vertices(loop->arm[0], depth);

    if (count == 0 || count > MOST_VERTICES)
        return INFINITY;

    g_autoptr(Flow) flow = flow_of_sequence(mesh, loop->arm[0], depth);
    Stages stages = stages_find(stage_graph_of(flow));
    double slowest = 0, all = 0;

    for (int number = 0; tiles && number < flow->count; number++)
        give_stage(&flow->vertex[number], stages.stage[number], tiles);
    for (int stage = 0; stage < stages.count; stage++) {
        slowest = MAX(slowest, stages.weight[stage]);
        all += stages.weight[stage] + FILL_CYCLES + mesh_transfer(mesh, 1);
    }
    return stages.count > 1 ? all + (loop->share - 1) * slowest : INFINITY;
}
