#include "partition/stages.h"

#include "analysis/graph/graph.h"

enum { MOST_CLUSTERS = 64, FEW_THREADS = 2, MANY_THREADS = 16 };

typedef guint64 Set; /* of clusters */

/* The components in topological order, with neighbours joined if there are too many. */
typedef struct {
    const StageGraph *graph;
    int count;
    double weight[MOST_CLUSTERS];
    Set later[MOST_CLUSTERS], earlier[MOST_CLUSTERS]; /* transitive, and with itself */
    Set carries_to[MOST_CLUSTERS], led;
    Set *traffic;
} Clusters;

typedef struct {
    Stages stages;
    Set members[STAGES_MOST + 1];
    double cost;
} Cut;

StageGraph *stage_graph_new(int count)
{
    size_t size = (size_t)count + 1;

    return arena_copy(&((StageGraph){count, arena_allocate(size * sizeof(double)),
                                     arena_allocate(size * size), arena_allocate(size * size),
                                     arena_allocate(size), arena_list(), 0, STAGES_MOST, true}));
}

void stage_graph_link(StageGraph *graph, int from, int to, bool is_carried)
{
    graph->links[from * graph->count + to] = true;
    graph->carried[from * graph->count + to] |= is_carried;
}

void stage_graph_tie(StageGraph *graph, int first, int second)
{
    stage_graph_link(graph, first, second, true);
    stage_graph_link(graph, second, first, true);
}

static Set only(int cluster)
{
    g_assert(cluster >= 0 && cluster < MOST_CLUSTERS);
    return (Set)1 << cluster;
}

static void condense(Clusters *clusters, int *cluster)
{
    const StageGraph *graph = clusters->graph;
    int components = graph_condense(graph->count, graph->links, cluster);

    clusters->count = MIN(components, MOST_CLUSTERS);
    for (int node = 0; node < graph->count; node++)
        cluster[node] = cluster[node] * clusters->count / components;
    for (int from = 0; from < graph->count; from++) {
        clusters->weight[cluster[from]] += graph->weight[from];
        clusters->led |= graph->is_led[from] ? only(cluster[from]) : 0;
        for (int to = 0; to < graph->count; to++) {
            if (graph->links[from * graph->count + to] || from == to)
                clusters->later[cluster[from]] |= only(cluster[to]);
            if (graph->carried[from * graph->count + to])
                clusters->carries_to[cluster[from]] |= only(cluster[to]);
        }
    }
    for (int from = clusters->count; from-- > 0;)
        for (int to = from; to < clusters->count; to++)
            if (clusters->later[from] & only(to)) {
                clusters->later[from] |= clusters->later[to];
                clusters->earlier[to] |= only(from);
            }
    each (Traffic, traffic, graph->traffic)
        each (void, node, traffic->nodes)
            clusters->traffic[traffic_index] |= only(cluster[GPOINTER_TO_INT(node)]);
}

double stages_time(const Stages *stages, int threads)
{
    double total = 0, led = 0, slowest = 0;

    for (int stage = 0; stage < stages->count; stage++) {
        total += stages->weight[stage];
        led += stages->is_led[stage] ? stages->weight[stage] : 0;
        slowest = MAX(slowest, stages->is_sequential[stage] ? stages->weight[stage] : 0);
    }
    return MAX(total / threads, MAX(led, slowest));
}

static void add_stage(const Clusters *clusters, Cut *cut, Set members)
{
    const StageGraph *graph = clusters->graph;
    Stages *stages = &cut->stages;
    int stage = stages->count++;

    cut->members[stage] = members;
    stages->weight[stage] = graph->stage_cycles;
    stages->is_led[stage] = members & clusters->led;
    stages->is_sequential[stage] = stages->is_led[stage] || !graph->replicates;
    for (Set left = members; left; left &= left - 1) {
        stages->weight[stage] += clusters->weight[__builtin_ctzl(left)];
        stages->is_sequential[stage] |= (clusters->carries_to[__builtin_ctzl(left)] & members) != 0;
    }
    each (Traffic, traffic, graph->traffic)
        if (clusters->traffic[traffic_index] & members && clusters->traffic[traffic_index] & ~members)
            stages->weight[stage] += traffic->cycles;
}

/* Empty sets are left out. Weights are guesses, so work in any sequential stage costs a little. */
static Cut cut_of(const Clusters *clusters, const Set *members, int count)
{
    Cut cut = {0};

    for (int index = 0; index < count; index++) {
        if (members[index] && cut.stages.count == clusters->graph->most_stages)
            return (Cut){.cost = G_MAXDOUBLE};
        if (members[index])
            add_stage(clusters, &cut, members[index]);
    }
    cut.cost = stages_time(&cut.stages, FEW_THREADS) + stages_time(&cut.stages, MANY_THREADS);
    for (int stage = 0; stage < cut.stages.count; stage++)
        cut.cost += cut.stages.is_sequential[stage] ? cut.stages.weight[stage] / 10 : 0;
    cut.cost *= 1 + clusters->graph->stage_cycles * cut.stages.count / 200;
    return cut;
}

/* Positions are doubled, so that the even ones are new stages between the old. What depends on the moved
 * clusters, or what they depend on, goes along as far as it must. */
static Cut moved(const Clusters *clusters, const Cut *cut, Set moving, int target)
{
    Set members[2 * STAGES_MOST + 1] = {0}, later = 0, earlier = 0;

    for (Set left = moving; left; left &= left - 1) {
        later |= clusters->later[__builtin_ctzl(left)];
        earlier |= clusters->earlier[__builtin_ctzl(left)];
    }
    for (int stage = 0; stage < cut->stages.count; stage++) {
        Set dragged = cut->members[stage] & (2 * stage + 1 < target ? later : earlier);
        members[2 * stage + 1] |= cut->members[stage] & ~dragged;
        members[target] |= dragged;
    }
    return cut_of(clusters, members, 2 * cut->stages.count + 1);
}

static Cut improve(const Clusters *clusters, Cut cut)
{
    for (Cut best = cut;; cut = best) {
        for (int index = 0; index < clusters->count + cut.stages.count; index++)
            for (int target = 0; target <= 2 * cut.stages.count; target++) {
                Set moving = index < clusters->count ? only(index) : cut.members[index - clusters->count];
                Cut next = moved(clusters, &cut, moving, target);
                best = next.cost < best.cost * (1 - 1e-9) ? next : best;
            }
        if (best.cost >= cut.cost)
            return cut;
    }
}

/* Sequential stages at even levels and replicated ones between them, each cluster as early as it can be. */
static Cut alternating(const Clusters *clusters)
{
    Set members[STAGES_MOST] = {0};
    int level[MOST_CLUSTERS] = {0};

    for (int to = 0; to < clusters->count; to++) {
        for (int from = 0; from < to; from++)
            if (clusters->earlier[to] & only(from))
                level[to] = MAX(level[to], level[from] + ((clusters->carries_to[from] & only(to)) != 0 &&
                                                          level[from] % 2));
        level[to] += level[to] % 2 != !(clusters->carries_to[to] & only(to));
        members[MIN(level[to], clusters->graph->most_stages - 1)] |= only(to);
    }
    return cut_of(clusters, members, STAGES_MOST);
}

Stages stages_find(const StageGraph *graph)
{
    g_autofree Set *traffic = g_new0(Set, graph->traffic->len + 1);
    Clusters clusters = {graph, .traffic = traffic};
    int *place = arena_allocate(((size_t)graph->count + 1) * sizeof(int));

    condense(&clusters, place);
    Set all = clusters.count == MOST_CLUSTERS ? ~(Set)0 : only(clusters.count) - 1;
    Cut split = improve(&clusters, cut_of(&clusters, &all, 1)),
        joined = improve(&clusters, alternating(&clusters));
    Cut best = split.cost < joined.cost ? split : joined;
    for (int node = 0; node < graph->count; node++) {
        int stage = 0;
        while (!(best.members[stage] & only(place[node])))
            stage++;
        place[node] = stage;
    }
    best.stages.stage = place;
    return best.stages;
}
