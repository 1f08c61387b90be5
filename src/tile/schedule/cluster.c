/* cluster.c: what RAWCC and GREMIO share: clustering, and judging and improving a partition. */
#include "tile/schedule/flow.h"

#include "analysis/graph/graph.h"

enum { ITERATIONS = 3, EFFORT = 4000000, MOST_CONDENSED = 1500 };

/* Breaks ties in favour of fewer messages. */
static const double MESSAGE_CYCLES = 0.02;

double flow_transfer(const Flow *flow, int tiles)
{
    Mesh part = *flow->mesh;

    part.tiles = tiles;
    return mesh_transfer(&part, mesh_mean_hops(&part));
}

typedef struct {
    const Flow *flow;
    int first;
    const double *finish; /* from `first` on */
    double transfer;
} Clustering;

static bool is_clustered(const Vertex *vertex)
{
    return !vertex->item->is_private && !vertex->is_closed && vertex->chance > 0;
}

/* When a vertex could start in a cluster, or with -1 in a new one; `latest` is the operand that decides. */
static double start_in(const Clustering *clustering, const Vertex *vertex, int cluster, int *latest)
{
    double start = 0;

    each_link (link, vertex) {
        const Vertex *source = &clustering->flow->vertex[link->from];

        if (link->is_carried || link->from < clustering->first || !is_clustered(source))
            continue;
        double ready = clustering->finish[link->from - clustering->first] +
                       (source->cluster == cluster ? 0 : clustering->transfer);
        if (ready >= start) {
            start = ready;
            *latest = link->from;
        }
    }
    return start;
}

void flow_cluster(Flow *flow, int first, int end, double transfer)
{
    g_autofree double *finish = g_new0(double, end - first + 1), *busy = g_new0(double, end - first + 1);
    Clustering clustering = {flow, first, finish, transfer};

    for (int number = first; number < end; number++) {
        Vertex *vertex = &flow->vertex[number];
        int latest = -1, unused = 0;

        vertex->cluster = number;
        if (!is_clustered(vertex))
            continue;
        double start = start_in(&clustering, vertex, -1, &latest);
        if (latest >= 0 && !vertex->is_pinned && !flow->vertex[flow->vertex[latest].cluster].is_pinned) {
            int cluster = flow->vertex[latest].cluster;
            double inside = fmax(busy[cluster - first], start_in(&clustering, vertex, cluster, &unused));

            if (inside <= start) {
                vertex->cluster = cluster;
                start = inside;
            }
        }
        busy[vertex->cluster - first] = start + vertex->slots * vertex->chance;
        finish[number - first] = start + vertex->latency * vertex->chance;
    }
}

static Vertex *first_of(const Flow *flow, int number)
{
    while (flow->vertex[number].cluster != number)
        number = flow->vertex[number].cluster;
    return &flow->vertex[number];
}

void flow_join(Flow *flow, int number, int other)
{
    Vertex *first = first_of(flow, number), *second = first_of(flow, other);

    if (!first->is_pinned && !second->is_pinned)
        first->cluster = second->cluster = MIN(first->cluster, second->cluster);
}

void flow_rename_clusters(Flow *flow)
{
    for (Vertex *vertex = flow->vertex; vertex < flow->vertex + flow->count; vertex++)
        vertex->cluster = flow->vertex[vertex->cluster].cluster;
}

void flow_join_recurrences(Flow *flow)
{
    if (flow->count > MOST_CONDENSED)
        return;

    size_t count = (size_t)flow->count;
    g_autofree bool *links = g_new0(bool, count *count + 1);
    g_autofree int *component = g_new(int, count + 1), *leader = g_new0(int, count + 1);

    for (size_t number = 0; number < count; number++)
        each_link (link, &flow->vertex[number])
            links[(size_t)link->from * count + number] = true;
    graph_condense(flow->count, links, component);
    for (int number = 0; number < flow->count; number++) {
        int *first = &leader[component[number]];

        if (flow->vertex[number].is_closed || flow->vertex[number].is_pinned)
            continue;
        if (*first)
            flow_join(flow, *first - 1, number);
        else
            *first = number + 1;
    }
    flow_rename_clusters(flow);
}

typedef struct {
    const Flow *flow;
    double clock[TILES_MOST];
    double *ready;
    guint64 *holders; /* the tiles that have a vertex's value; for a choice, that have taken its branch */
    double latency, send, receive, messages;
} Timing;

static double arrival(Timing *timing, int from, int tile, bool is_token)
{
    const Vertex *source = &timing->flow->vertex[from];

    if (source->item->is_private)
        return 0;
    if (source->tile == tile || source->tiles & TILE_BIT(tile))
        return is_token && !source->is_closed ? 0 : timing->ready[from];
    if (is_token || !(timing->holders[from] & TILE_BIT(tile))) {
        double chance = MIN(source->chance, 1);
        timing->holders[from] |= is_token ? 0 : TILE_BIT(tile);
        timing->clock[source->tile] += chance * MAX(timing->send, is_token);
        timing->clock[tile] += chance * MAX(timing->receive, is_token);
        timing->messages += chance;
    }
    return timing->ready[from] + timing->latency * MIN(source->chance, 1);
}

static void wait_for_links(Timing *timing, const Vertex *vertex, int tile)
{
    double ready = 0;

    each_link (link, vertex) {
        double time = arrival(timing, link->from, tile, link->is_memory);
        ready = MAX(ready, time);
    }
    timing->clock[tile] = MAX(timing->clock[tile], ready);
}

/* A tile takes the branch of a choice only if it has work in it. */
static void follow(Timing *timing, int control, int tile)
{
    if (control < 0 || timing->holders[control] & TILE_BIT(tile))
        return;

    const Vertex *choice = &timing->flow->vertex[control];
    double share = choice->item->share;
    timing->holders[control] |= TILE_BIT(tile);
    follow(timing, choice->control, tile);
    wait_for_links(timing, choice, tile);
    timing->clock[tile] +=
        choice->chance *
        (choice->slots + (double)timing->flow->mesh->hardware.branch_penalty * MIN(share, 1 - share));
}

static void run_closed(Timing *timing, int number)
{
    const Vertex *vertex = &timing->flow->vertex[number];
    guint64 tiles = vertex->tiles | TILE_BIT(vertex->tile);
    double start = 0;

    wait_for_links(timing, vertex, vertex->tile);
    each_tile (tile, tiles) {
        follow(timing, vertex->control, (int)tile);
        start = MAX(start, timing->clock[tile]);
    }
    timing->ready[number] = start + vertex->latency * vertex->chance;
    each_tile (tile, tiles)
        timing->clock[tile] = timing->ready[number];
}

/* Returns the tiles that it used. */
static guint64 run_once(Timing *timing)
{
    guint64 used = 0;

    for (int number = 0; number < timing->flow->count; number++) {
        const Vertex *vertex = &timing->flow->vertex[number];
        double *clock = &timing->clock[vertex->tile], before = 0;

        timing->holders[number] = 0;
        if (vertex->item->is_private || (item_is_structure(vertex->item) && !vertex->is_closed))
            continue;
        used |= vertex->tiles | TILE_BIT(vertex->tile);
        if (vertex->is_closed) {
            run_closed(timing, number);
            continue;
        }
        follow(timing, vertex->control, vertex->tile);
        before = *clock;
        wait_for_links(timing, vertex, vertex->tile);
        timing->ready[number] = *clock + vertex->latency * vertex->chance;
        *clock = vertex->slots > 0 ? *clock + vertex->slots * vertex->chance : before;
    }
    return used;
}

double flow_time(const Flow *flow, int tiles)
{
    const TileHardware *hardware = &flow->mesh->hardware;
    g_autofree double *ready = g_new0(double, flow->count + 1);
    g_autofree guint64 *holders = g_new0(guint64, flow->count + 1);
    double width = (double)hardware->issue_width, first = 0, last = 0;
    double send = cost_cycles(flow->mesh, hardware->send_occupancy);
    double receive = cost_cycles(flow->mesh, hardware->receive_occupancy);
    Timing timing = {flow, {0}, ready, holders, flow_transfer(flow, tiles), send, receive, 0};

    for (int iteration = 0; iteration < (flow->loop ? ITERATIONS : 1); iteration++) {
        each_tile (tile, run_once(&timing)) {
            double exit = flow->exit >= 0 ? arrival(&timing, flow->exit, (int)tile, false) : 0;
            timing.clock[tile] = MAX(timing.clock[tile], exit) + (flow->loop ? 1 + 2 / width : 0);
            last = MAX(last, timing.clock[tile]);
        }
        last += MESSAGE_CYCLES * timing.messages;
        first = iteration ? first : last;
    }
    return flow->loop ? first + (flow->loop->share - 1) * (last - first) / (ITERATIONS - 1) : first;
}

typedef struct {
    Flow *flow;
    int tiles;
    double time;
    long effort; /* the vertices and links that may still be timed */
} Search;

static bool is_movable(const Vertex *vertex)
{
    return !vertex->is_pinned && !vertex->item->is_private && vertex->chance > 0 &&
           (vertex->is_closed ? !(vertex->tiles & (vertex->tiles - 1)) : !item_is_structure(vertex->item));
}

static void move(Flow *flow, const GArray *members, int tile)
{
    for (guint index = 0; index < members->len; index++) {
        Vertex *vertex = &flow->vertex[g_array_index(members, int, index)];
        vertex->tile = tile;
        vertex->tiles = 0;
    }
}

/* Tries the tiles of the members' neighbours, and one more that differs from try to try. */
static bool improve(Search *search, const GArray *members)
{
    Flow *flow = search->flow;
    const Vertex *first = &flow->vertex[g_array_index(members, int, 0)];
    int home = first->tile, best = home;
    guint64 candidates =
        TILE_BIT((home + 1 + search->effort / flow->size % (search->tiles - 1)) % search->tiles);

    for (int number = 0; number < flow->count; number++)
        each_link (link, &flow->vertex[number]) {
            const Vertex *from = &flow->vertex[link->from], *to = &flow->vertex[number];
            if (from->cluster == first->cluster || to->cluster == first->cluster)
                candidates |= TILE_BIT(from->tile) | TILE_BIT(to->tile);
        }
    each_tile (tile, candidates & ~TILE_BIT(home)) {
        move(flow, members, (int)tile);
        search->effort -= flow->size * ITERATIONS;
        double time = flow_time(flow, search->tiles);
        if (time < search->time) {
            search->time = time;
            best = (int)tile;
        }
    }
    move(flow, members, best);
    return best != home;
}

static bool improve_all(Search *search, bool by_cluster)
{
    const Flow *flow = search->flow;
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(int));
    bool has_improved = false;

    for (int number = 0; number < flow->count && search->effort > 0; number++) {
        const Vertex *vertex = &flow->vertex[number];

        g_array_set_size(members, 0);
        if (!by_cluster && is_movable(vertex) && !vertex->is_tied)
            g_array_append_val(members, number);
        for (int other = number; by_cluster && vertex->cluster == number && !vertex->is_pinned &&
                                 vertex->chance > 0 && other < flow->count;
             other++)
            if (flow->vertex[other].cluster == number && is_movable(&flow->vertex[other]))
                g_array_append_val(members, other);
        has_improved |= members->len && improve(search, members);
    }
    return has_improved;
}

double flow_refine(Flow *flow, int tiles)
{
    Search search = {flow, tiles, flow_time(flow, tiles), EFFORT};

    for (int by_cluster = 1; by_cluster >= 0 && tiles > 1; by_cluster--)
        while (improve_all(&search, by_cluster))
            continue;
    return search.time;
}
