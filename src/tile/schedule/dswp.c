/* dswp.c: decoupled software pipelining. The graph of a loop's instructions goes to the partitioner of
 * heddle's pipelines, which keeps each of its cycles in one stage; each stage gets a tile. */
#include "tile/schedule/schedule.h"

#include "partition/stages.h"
#include "tile/schedule/flow.h"

enum { MOST_VERTICES = 1500, STAGE_CYCLES = 2, FILL_CYCLES = 10 };

/* Even a message that takes no slot is worth avoiding. */
static const double LEAST_MESSAGE = 0.25;

static void add_traffic(StageGraph *graph, const Flow *flow)
{
    const TileHardware *hardware = &flow->mesh->hardware;
    double cycles = MAX(LEAST_MESSAGE, (double)(hardware->send_occupancy + hardware->receive_occupancy) / 2);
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
            graph->weight[number] =
                vertex->chance * (item_is_structure(item) ? item->share : cost_of_item(flow->mesh, item));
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

double dswp_partition(const Mesh *mesh, const Item *loop, int *tiles)
{
    g_autoptr(Flow) flow = flow_of_sequence(mesh, loop->arm[0], FLOW_LOOPS);

    if (flow->count == 0 || flow->count > MOST_VERTICES)
        return INFINITY;

    Stages stages = stages_find(stage_graph_of(flow));
    double slowest = 0, all = 0;

    for (int number = 0; tiles && number < flow->count; number++)
        tiles[flow->vertex[number].item->number] = stages.stage[number];
    for (int stage = 0; stage < stages.count; stage++) {
        slowest = MAX(slowest, stages.weight[stage]);
        all += stages.weight[stage] + FILL_CYCLES + mesh_transfer(mesh, 1);
    }
    return stages.count > 1 ? all + (loop->share - 1) * slowest : INFINITY;
}
