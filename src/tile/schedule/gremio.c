/* gremio.c: GREMIO (Ottoni and August), which schedules across control flow.
 *
 * Each loop's body is one level of a hierarchical graph, in which an inner loop is a single vertex and
 * carried dependences are ignored. A level is clustered and list-scheduled for each number of threads, from
 * the innermost loops outwards, so that the level above can choose how many each loop gets. */
#include "tile/schedule/schedule.h"

#include "tile/schedule/flow.h"

enum { MOST_BOOKINGS = 8 }; /* the latest are all that matter */
enum { CHOICES = 7 };       /* 1, 2, 4 and so on up to all tiles */

/* More threads are taken only if they save this much. */
static const double LEAST_GAIN = 1.03;

typedef enum { CONTROL_EQUIVALENT, CONTROL_EXCLUSIVE, CONTROL_CONFLICTING } Control;

typedef struct Level Level;

typedef struct {
    int threads;
    double time;
    Vertex *vertex; /* as scheduled; a loop's `tiles` are its threads */
} Schedule;

struct Level {
    Flow *flow;
    Level **inner; /* by vertex; NULL for what is no loop */
    int count;
    Schedule schedule[CHOICES]; /* each faster than the one before */
};

static Control control_between(const Sequence *first, const Sequence *second)
{
    if (first == second)
        return CONTROL_EQUIVALENT;
    while (first->depth > second->depth)
        first = first->parent;
    while (second->depth > first->depth)
        second = second->parent;
    while (first->parent != second->parent) {
        first = first->parent;
        second = second->parent;
    }
    return first != second && first->owner == second->owner ? CONTROL_EXCLUSIVE : CONTROL_CONFLICTING;
}

/* Until when a tile is taken by the vertices of one sequence. */
typedef struct {
    const Sequence *sequence;
    double end;
} Booking;

typedef struct {
    const Level *level;
    int threads, most; /* in all, and for one loop */
    double transfer;
    GArray *bookings[TILES_MOST];
    double *finish, *weight;     /* by vertex, and by cluster */
    int *home;                   /* by cluster, plus one */
    double promised[TILES_MOST]; /* the work of the clusters that are begun, and not yet scheduled */
} Lister;

/* Equivalent vertices share a cycle's slots, exclusive ones even a slot, and conflicting ones nothing. */
static double free_from(const Lister *lister, int tile, const Sequence *sequence)
{
    double start = 0;

    for (guint index = 0; index < lister->bookings[tile]->len; index++) {
        const Booking *booking = &g_array_index(lister->bookings[tile], Booking, index);
        Control control = control_between(booking->sequence, sequence);

        if (control != CONTROL_EXCLUSIVE)
            start = MAX(start, control == CONTROL_EQUIVALENT ? booking->end : ceil(booking->end));
    }
    return start;
}

static void book(Lister *lister, int tile, const Sequence *sequence, double end)
{
    GArray *bookings = lister->bookings[tile];

    if (bookings->len == MOST_BOOKINGS)
        g_array_remove_index(bookings, 0);
    if (bookings->len && g_array_index(bookings, Booking, bookings->len - 1).sequence == sequence)
        g_array_set_size(bookings, bookings->len - 1);
    g_array_append_vals(bookings, &(Booking){sequence, end}, 1);
}

static double start_on(const Lister *lister, const Vertex *vertex, int tile)
{
    const Vertex *all = lister->level->flow->vertex;
    double start = free_from(lister, tile, vertex->item->home);

    each_link (link, vertex)
        if (!link->is_carried && !all[link->from].item->is_private)
            start = MAX(start,
                        lister->finish[link->from] + (all[link->from].tile == tile ? 0 : lister->transfer));
    return vertex->control >= 0 ? MAX(start, lister->finish[vertex->control]) : start;
}

/* The arms of a choice overlap in the schedule, so each counts in full unless it is the rarer by far. */
static double presence(const Vertex *vertex)
{
    return MIN(1, 2 * vertex->chance);
}

static int earliest_tile(const Lister *lister, const Vertex *vertex, guint64 taken, double *start)
{
    double soonest = INFINITY;
    int best = 0;

    each_tile (tile, TILES_FIRST(lister->threads) & ~taken) {
        double own = start_on(lister, vertex, (int)tile);
        double judged = MAX(own, free_from(lister, (int)tile, vertex->item->home) + lister->promised[tile]);
        if (judged < soonest) {
            soonest = judged;
            *start = own;
            best = (int)tile;
        }
    }
    return best;
}

static void schedule_loop(Lister *lister, int number)
{
    Vertex *vertex = &lister->level->flow->vertex[number];
    const Level *inner = lister->level->inner[number];
    double start = 0, *finish = &lister->finish[number];
    guint64 taken = 0;

    *finish = INFINITY;
    for (const Schedule *schedule = inner->schedule;
         schedule < inner->schedule + inner->count && schedule->threads <= lister->most; schedule++) {
        while (__builtin_popcountl(taken) < schedule->threads) {
            double own = 0;
            taken |= TILE_BIT(earliest_tile(lister, vertex, taken, &own));
            start = MAX(start, own);
        }
        double time = schedule->time + (schedule->threads > 1 ? 2 * lister->transfer : 0);
        if (start + time * presence(vertex) < *finish) {
            *finish = start + time * presence(vertex);
            vertex->slots = vertex->latency = time;
            vertex->tiles = taken;
            vertex->tile = __builtin_ctzl(taken);
        }
    }
    each_tile (tile, vertex->tiles)
        book(lister, (int)tile, vertex->item->home, *finish);
}

static void schedule_simple(Lister *lister, int number)
{
    Vertex *vertex = &lister->level->flow->vertex[number];
    int *home = &lister->home[vertex->cluster];
    double start = 0, slots = vertex->item->is_private ? 0 : vertex->slots * presence(vertex);

    if (!*home) {
        *home = earliest_tile(lister, vertex, 0, &start) + 1;
        lister->promised[*home - 1] += lister->weight[vertex->cluster];
    }
    vertex->tile = *home - 1;
    start = start_on(lister, vertex, vertex->tile);
    lister->promised[vertex->tile] -= slots;
    lister->finish[number] = start + vertex->latency * presence(vertex);
    if (slots > 0)
        book(lister, vertex->tile, vertex->item->home, start + slots);
}

static int by_level(const void *first, const void *second, void *data)
{
    const double *levels = data;
    int one = *(const int *)first, other = *(const int *)second;

    return levels[one] != levels[other] ? (levels[one] < levels[other] ? 1 : -1) : one - other;
}

static double list_schedule(const Level *level, const GArray *order, int threads, int most)
{
    Flow *flow = level->flow;
    g_autofree double *finish = g_new0(double, flow->count + 1), *weight = g_new0(double, flow->count + 1);
    g_autofree int *home = g_new0(int, flow->count + 1);
    Lister lister = {level, threads, most, flow_transfer(flow, threads), {NULL}, finish, weight, home, {0}};

    for (const Vertex *vertex = flow->vertex; vertex < flow->vertex + flow->count; vertex++)
        weight[vertex->cluster] +=
            vertex->item->is_private || vertex->is_closed ? 0 : vertex->slots * presence(vertex);
    for (int tile = 0; tile < threads; tile++)
        lister.bookings[tile] = g_array_new(false, false, sizeof(Booking));
    for (guint index = 0; index < order->len; index++) {
        int number = g_array_index(order, int, index);
        if (flow->vertex[number].chance > 0)
            (level->inner[number] ? schedule_loop : schedule_simple)(&lister, number);
    }
    for (int tile = 0; tile < threads; tile++)
        g_array_unref(lister.bookings[tile]);
    return flow_time(flow, threads);
}

static void keep_if_faster(Schedule *best, const Flow *flow, double time)
{
    if (time < best->time || !best->vertex) {
        g_free(best->vertex);
        best->time = time;
        best->vertex = g_memdup2(flow->vertex, (size_t)flow->count * sizeof(Vertex));
    }
}

/* Loops may run side by side or share the threads in turn, so each limit on a loop's threads is tried. */
static Schedule schedule_for(const Level *level, const GArray *order, int threads)
{
    Flow *flow = level->flow;
    Schedule best = {threads, INFINITY, NULL};
    bool has_loops = false;

    for (int number = 0; number < flow->count; number++)
        has_loops |= level->inner[number] && level->inner[number]->count > 1;
    for (int joins = 0; joins <= (flow->loop && threads > 1); joins++) {
        Schedule listed = {threads, INFINITY, NULL};

        flow_cluster(flow, 0, flow->count, flow_transfer(flow, threads));
        if (joins)
            flow_join_recurrences(flow);
        for (int most = threads; most >= (has_loops ? 1 : threads); most /= 2)
            keep_if_faster(&listed, flow, list_schedule(level, order, threads, most));
        if (listed.vertex)
            memcpy(flow->vertex, listed.vertex, (size_t)flow->count * sizeof(Vertex));
        g_free(listed.vertex);
        keep_if_faster(&best, flow, flow_refine(flow, threads));
    }
    return best;
}

static Level *solve(const Mesh *mesh, const Sequence *sequence, double least)
{
    Level *level = g_new0(Level, 1);
    Flow *flow = level->flow = flow_of_sequence(mesh, sequence, FLOW_CHOICES);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    int most = cost_of_sequence(mesh, sequence) * sequence->visits > least ? (int)mesh->tiles : 1, misses = 0;

    level->inner = g_new0(Level *, flow->count + 1);
    for (int number = 0; number < flow->count; number++) {
        Vertex *vertex = &flow->vertex[number];

        if (vertex->is_closed) {
            level->inner[number] = solve(mesh, vertex->item->arm[0], least);
            vertex->slots = vertex->latency = level->inner[number]->schedule[0].time;
        }
        g_array_append_val(order, number);
    }
    g_autofree double *levels = flow_levels(flow);
    g_array_sort_with_data(order, by_level, levels);
    for (int threads = 1; threads < 2 * most && misses < 2; threads *= 2) {
        Schedule schedule = schedule_for(level, order, MIN(threads, most));

        if (level->count == 0 || schedule.time * LEAST_GAIN < level->schedule[level->count - 1].time) {
            level->schedule[level->count++] = schedule;
        } else {
            g_free(schedule.vertex);
            misses++;
        }
    }
    return level;
}

/* Gives the level's threads the `tiles` in order, and frees it. */
static void assign(Level *level, guint64 tiles)
{
    const Schedule *schedule = level->schedule;
    int tile_of[TILES_MOST] = {0}, count = 0;

    each_tile (tile, tiles)
        tile_of[count++] = (int)tile;
    while (schedule + 1 < level->schedule + level->count && schedule[1].threads <= count)
        schedule++;
    for (int number = 0; number < level->flow->count; number++) {
        const Vertex *vertex = &schedule->vertex[number];
        guint64 inner = 0;

        vertex->item->tile = tile_of[vertex->tile];
        each_tile (thread, vertex->tiles | TILE_BIT(vertex->tile))
            inner |= TILE_BIT(tile_of[thread]);
        if (level->inner[number])
            assign(level->inner[number], inner);
    }
    for (int index = 0; index < level->count; index++)
        g_free(level->schedule[index].vertex);
    flow_free(level->flow);
    g_free(level->inner);
    g_free(level);
}

void gremio_partition(const Mesh *mesh, Item *region)
{
    double total = cost_of_item(mesh, region) * region->home->visits;

    assign(solve(mesh, region->arm[0], SCHEDULE_COLD * total), TILES_FIRST(mesh->tiles));
}
