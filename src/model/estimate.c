#include "model/estimate.h"

#include <limits.h>
#include <math.h>

#include "model/machine.h"
#include "model/strides.h"
#include "model/sweeps.h"
#include "partition/pipeline.h"

/* In cycles. */
static const double TEAM = 6000, BARRIER = 1500, CHUNKS = 1000, HANDOVER = 150, QUEUEING = 12, LOOP_ENTRY = 6,
                    FLOAT_LATENCY = 4, FIRST_MISS = 2, SECOND_MISS = 10, MOVED_LINE = 20;

/* Factors. */
static const double UNFORESEEN_MISS = 2.5, UNEVEN = 0.7, WAVEFRONT = 0.85, PRIVATE_COPIES = 0.8,
                    COMPILER_LANES = 0.55, MARKED_LANES = 0.65, BANDWIDTH_POWER = 0.7, DEGREE = 1.05;

/* Which part of an array a thread touches. */
typedef enum { SPLIT_UNSEEN, SPLIT_NONE, SPLIT_ROWS, SPLIT_COLUMNS, SPLIT_ALL_READ } Split;

typedef struct {
    const void *loop; /* each of its iterations fits in the cache, or NULL if the whole region does */
    const Array *array;
    long cache;
    double lines;
} Fill;

typedef struct {
    const Region *region;
    int cores;
    Estimate estimate;
    GArray *fills;
    GHashTable *splits; /* Array to the Split of its last write */
    GHashTable *loops;  /* the identities of the levels whose own cost is counted */
    bool has_team;
} Tally;

static const Level *level_at(const Sweep *sweep, guint place)
{
    return place < sweep->levels->len ? sweep->levels->pdata[place] : NULL;
}

static const Level *shared_level(const Sweep *sweep, guint *place)
{
    for (*place = 0; *place < sweep->levels->len; ++*place)
        if (level_at(sweep, *place)->marks.sharing)
            return level_at(sweep, *place);
    return NULL;
}

static bool is_uneven(const Sweep *sweep, const Loop *axis)
{
    each (Level, level, axis ? sweep->levels : NULL)
        if (level->axis &&
            polynomial_mentions(polynomial_subtract(level->axis->end, level->axis->first), axis->counter))
            return true;
    return false;
}

/* How many cores work on it at a time. */
static double width_of(const Tally *tally, const Sweep *sweep)
{
    const Kernels *kernels = tally->region->kernels;
    const Pipeline *pipeline = tally->region->pipeline;
    guint place = 0;
    const Level *level = shared_level(sweep, &place), *next = level_at(sweep, place + 1);

    if (!level)
        return pipeline ? stages_time(&pipeline->stages, 1) / stages_time(&pipeline->stages, tally->cores)
                        : 1;
    bool is_wavefront = level->marks.sharing == SHARING_WAVEFRONT;
    double parts = level->trips * (level->marks.joins_next && next && !is_wavefront ? next->trips : 1);
    double width = parts / ceil(parts / tally->cores);
    if (is_wavefront)
        width = WAVEFRONT * MIN(width, next && next->axis != level->axis ? next->trips : 1);
    if (level->marks.sharing == SHARING_STATIC && is_uneven(sweep, level->axis))
        width *= UNEVEN;
    if (kernels && kernels_count(kernels, KERNEL_SCATTER) + kernels_count(kernels, KERNEL_HISTOGRAM))
        width *= PRIVATE_COPIES;
    return MAX(width, 1);
}

static double size_of(const Reference *reference)
{
    long size = sizeof(double);

    polynomial_is_constant(reference->access->size, &size);
    return (double)size;
}

/* The share of the references that a vector along the level must gather lane by lane. */
static double gathered_share(const Sweep *sweep, const Level *level)
{
    double gathered = 0;

    each (Reference, reference, sweep->references)
        gathered += sweep_stride(reference, level->axis) > size_of(reference);
    return sweep->is_opaque ? 1 : gathered / MAX(sweep->references->len, 1);
}

static double lanes_of(const Tally *tally, const Sweep *sweep)
{
    double size = sweep->references->len ? sizeof(int) : sizeof(double);

    each (Reference, reference, sweep->references)
        size = MAX(size, size_of(reference));
    return MAX(tally->region->program->unit->dialect.vector_bytes / size, 1);
}

static const Jam *jam_of(const Sweep *sweep)
{
    each (Level, level, sweep->levels)
        for (const Jam *jam = level->marks.jam; jam; jam = jam->next)
            each (Reference, reference, sweep->references)
                if (g_ptr_array_find(jam->group->references, reference, NULL))
                    return jam;
    return NULL;
}

static double visit_cycles(const Tally *tally, const Sweep *sweep)
{
    const Level *inner = level_at(sweep, sweep->levels->len - 1);
    const Jam *jam = jam_of(sweep);
    double lanes = lanes_of(tally, sweep), cycles = sweep->cycles;

    if (!inner)
        return cycles;
    if (jam)
        return cycles / MIN(lanes, jam->lanes) / 3 * (1 + 1.0 / jam->rows + 0.5 / jam->vectors);
    double chain = inner->carries && sweep->writes_floats ? FLOAT_LATENCY : 0;
    each (Level, level, sweep->levels)
        if (level->marks.lanes && level->span >= level->marks.lanes * level->marks.vectors) {
            double used = MIN(lanes, level->marks.lanes), gathered = gathered_share(sweep, level);
            return MAX(cycles * (gathered + (1 - gathered) / MAX(used * MARKED_LANES, 1)),
                       chain / used / level->marks.vectors);
        }
    if (inner->carries || sweep->is_opaque || inner->trips < STRIDES_SHORT_TRIPS ||
        gathered_share(sweep, inner) > 0)
        return MAX(cycles, chain);
    return cycles / MAX(lanes * (inner->marks.is_simd ? MARKED_LANES : COMPILER_LANES), 1);
}

static void count_loops(Tally *tally, const Sweep *sweep, double width)
{
    Estimate *estimate = &tally->estimate;
    const Level *around = NULL;
    guint shared = 0;
    int degree = 0;

    shared_level(sweep, &shared);
    each (Level, level, sweep->levels) {
        double entries = sweep_entries(sweep, level_index) * sweep->share;
        degree += !level->is_tile && level->axis && strides_trips(level->axis) == LONG_MAX;
        around = level_index < shared ? level : around;
        if (!g_hash_table_add(tally->loops, (void *)level->identity))
            continue;
        if (!jam_of(sweep))
            estimate->load += LOOP_ENTRY * entries / (level_index > shared ? width : 1);
        if (level->marks.sharing)
            estimate->synchronization +=
                entries * (BARRIER + (level->marks.sharing == SHARING_DYNAMIC) * CHUNKS);
        if (level->marks.sharing == SHARING_WAVEFRONT)
            estimate->synchronization += HANDOVER * sweep_entries(sweep, level_index + 2) / width;
    }
    tally->has_team |= shared < sweep->levels->len;
    estimate->complexity = MAX(estimate->complexity, degree - (shared < sweep->levels->len));
}

/* The place of the outermost level of which one run fits in the cache. */
static guint fitting_place(const Sweep *sweep, long cache)
{
    for (guint place = 0; place < sweep->levels->len; place++) {
        double lines = 0;
        each (Reference, reference, sweep->references)
            lines += sweep_lines(sweep, reference, place);
        if (lines * SWEEP_LINE_BYTES <= (double)cache)
            return place;
    }
    return sweep->levels->len;
}

/* The lines that no earlier sweep of the same loop has brought in: what fusion and tiling save. */
static double new_lines(Tally *tally, Fill fill)
{
    for (guint index = 0; index < tally->fills->len; index++) {
        Fill *known = &g_array_index(tally->fills, Fill, index);
        if (known->loop == fill.loop && known->array == fill.array && known->cache == fill.cache) {
            double more = MAX(fill.lines - known->lines, 0);
            known->lines += more;
            return more;
        }
    }
    g_array_append_val(tally->fills, fill);
    return fill.lines;
}

/* Prefetching follows only a reference that the innermost loop to move it moves by little. */
static bool is_foreseen(const Sweep *sweep, const Reference *reference)
{
    double stride = 0;

    each (Level, level, sweep->levels)
        if (level->trips >= STRIDES_SHORT_TRIPS && sweep_stride(reference, level->axis) > 0)
            stride = sweep_stride(reference, level->axis);
    return stride <= SWEEP_LINE_BYTES;
}

static double misses(Tally *tally, const Sweep *sweep, long cache)
{
    guint place = fitting_place(sweep, cache), from = place ? place - 1 : 0;
    double count = 0;

    each (Reference, reference, sweep->references) {
        double lines = sweep_lines(sweep, reference, from) * sweep_entries(sweep, from) * sweep->share;
        Fill fill = {place ? level_at(sweep, from)->identity : NULL, reference->array, cache, lines};
        /* The parts of a statement that was split have their own data. */
        lines = sweep->share < 1 ? lines : new_lines(tally, fill);
        count += lines * (is_foreseen(sweep, reference) || jam_of(sweep) ? 1 : UNFORESEEN_MISS);
    }
    return count;
}

/* What one core wrote and another touches next must move, as far as it is still in a cache. */
static double moved_lines(Tally *tally, const Sweep *sweep)
{
    guint place = 0;
    const Level *level = shared_level(sweep, &place);
    double lines = 0, held = (double)machine_get()->second_cache / SWEEP_LINE_BYTES;

    each (Reference, reference, sweep->references) {
        double stride = level ? sweep_stride(reference, level->axis) : 0;
        Split split = !level                      ? SPLIT_NONE
                      : stride == 0               ? SPLIT_ALL_READ
                      : stride < SWEEP_LINE_BYTES ? SPLIT_COLUMNS
                                                  : SPLIT_ROWS;
        Split last = GPOINTER_TO_UINT(g_hash_table_lookup(tally->splits, reference->array));
        if (last != SPLIT_UNSEEN && last != split)
            lines += MIN(sweep_lines(sweep, reference, 0), held);
        if (reference->access->is_write)
            g_hash_table_insert(tally->splits, reference->array, GUINT_TO_POINTER(split));
    }
    return lines;
}

/* In a team, the others wait for each piece that one thread runs beside shared loops. */
static double lone_barriers(const Band *band, const GPtrArray *sweeps)
{
    double count = 0;
    bool is_shared = false;

    each (Band, loop, band_loops(band))
        is_shared |= loop->marks.sharing != SHARING_NONE;
    if (!is_shared || band->marks.sharing)
        return !is_shared;
    each (Band, child, band->children)
        count += lone_barriers(child, sweeps);
    each (Sweep, sweep, sweeps)
        each (Level, level, sweep->levels)
            if (level->identity == band)
                return count * level->trips;
    return count;
}

Estimate estimate_region(const Region *region, Setting setting)
{
    g_autoptr(GArray) fills = g_array_new(false, false, sizeof(Fill));
    g_autoptr(GHashTable) splits = g_hash_table_new(NULL, NULL), loops = g_hash_table_new(NULL, NULL);
    Tally tally = {region, setting.cores, .fills = fills, splits, loops, region->pipeline != NULL};
    GPtrArray *sweeps = sweeps_find(region, setting.unknown_trips);
    Estimate *estimate = &tally.estimate;

    each (Sweep, sweep, sweeps) {
        double width = width_of(&tally, sweep);
        estimate->load +=
            visit_cycles(&tally, sweep) * sweep_entries(sweep, sweep->levels->len) * sweep->share / width;
        count_loops(&tally, sweep, width);
        if (!jam_of(sweep))
            estimate->data += FIRST_MISS * misses(&tally, sweep, machine_get()->first_cache) / width;
        estimate->data +=
            SECOND_MISS * misses(&tally, sweep, machine_get()->second_cache) / pow(width, BANDWIDTH_POWER);
        estimate->data += MOVED_LINE * moved_lines(&tally, sweep) / width;
    }
    if (region->pipeline)
        estimate->synchronization += QUEUEING * sweep_entries(sweeps->pdata[0], 1);
    if (tally.has_team)
        estimate->synchronization +=
            TEAM + (region->schedule ? BARRIER * lone_barriers(region->schedule->root, sweeps) : 0);
    return *estimate;
}

/* Each task goes to the core that is free first. */
static double longest_core(const GPtrArray *tasks, int cores)
{
    double busy[TASKS_MOST_STATEMENTS] = {0}, longest = 0;

    each (Task, task, tasks) {
        int idle = 0;
        for (int core = 1; core < MIN(cores, TASKS_MOST_STATEMENTS); core++)
            idle = busy[core] < busy[idle] ? core : idle;
        busy[idle] += task->cycles;
        longest = MAX(longest, busy[idle]);
    }
    return longest;
}

Estimate estimate_tasks(const GPtrArray *phases, int cores)
{
    Estimate estimate = {0};

    each (GPtrArray, tasks, phases) {
        estimate.load += longest_core(tasks, cores);
        estimate.synchronization += tasks->len > 1 ? TEAM + CHUNKS : 0;
    }
    return estimate;
}

double estimate_unknown_trips(const Graph *graph)
{
    static const double by_rank[] = {4e6, 4e6, 2000, 200, 50};
    int highest = 0;

    each (Array, array, graph->arrays)
        each (Reference, reference, array->base->home ? NULL : array->references) {
            int rank = 0;
            for (const Loop *loop = reference->access->scope->loop; loop; loop = loop->parent)
                rank += strides_trips(loop) == LONG_MAX && strides_follow(reference, loop);
            highest = MAX(highest, rank);
        }
    return by_rank[MIN(highest, (int)G_N_ELEMENTS(by_rank) - 1)];
}

double estimate_cost(Estimate estimate)
{
    return (estimate.load + estimate.data + estimate.synchronization) * pow(DEGREE, estimate.complexity);
}
