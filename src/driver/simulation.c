/* simulation.c: profile, compile and run for each point of a job. `best` is found by running: each technique
 * is tried on its own choice of loops and on each level of the nests, and each loop gets its fastest. */
#include "driver/simulation.h"

#include "driver/accounts.h"
#include "driver/compiler.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "driver/simulation_program.h"
#include "tile/binary.h"

#include <unistd.h>

enum { DEEPEST_TRIED = 4, TRIAL_INSTRUCTIONS = 20000000 };

/* `best` tries nothing on a loop with less than this share of the time. */
static const double LEAST_SHARE = 0.005;

typedef struct {
    Routine *routine;
    Host host;
    GHashTable *trials; /* by machine and regions */
    guint64 skipped;    /* for trials: how many calls run natively after each that is simulated */
    guint64 runs, instructions, nanoseconds;
} Simulation;

typedef struct {
    const Technique *regions;
    int place[TILES_MOST];
    const TileRun *run;
} Attempt;

static guint64 instructions_of(const TileRun *run)
{
    guint64 count = 0;

    for (int tile = 0; tile < TILES_MOST; tile++)
        count += run->outcome.account[tile].instructions;
    return count;
}

static const TileRun *run_binary(Simulation *simulation, const Binary *binary)
{
    TileRun *run = host_run(&simulation->host, binary->bytes);

    simulation->runs++;
    simulation->instructions += instructions_of(run);
    simulation->nanoseconds += run->outcome.nanoseconds;
    return run;
}

static Technique *no_regions(const Simulation *simulation)
{
    return arena_allocate(simulation->routine->cycles->len * sizeof(Technique));
}

static const Attempt *attempt(Simulation *simulation, const Mesh *mesh, const Technique *regions,
                              guint64 traced_cycles)
{
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (const guint8 *)mesh, sizeof *mesh);
    g_byte_array_append(bytes, (const guint8 *)regions, simulation->routine->cycles->len * sizeof *regions);
    g_byte_array_append(bytes, (const guint8 *)&simulation->skipped, sizeof simulation->skipped);
    g_autoptr(GBytes) key = g_byte_array_free_to_bytes(bytes);
    Attempt *result = g_hash_table_lookup(simulation->trials, key);

    if (result && !traced_cycles)
        return result;

    g_autoptr(Binary) binary = binary_compile(simulation->routine, mesh, regions);
    ((TileImage *)binary->bytes->data)->traced_cycles = traced_cycles;
    ((TileImage *)binary->bytes->data)->skipped_calls = simulation->skipped;
    result = arena_copy(&((Attempt){regions, .run = run_binary(simulation, binary)}));
    memcpy(result->place, binary->network.place, sizeof result->place);
    g_hash_table_insert(simulation->trials, g_bytes_ref(key), result);
    return result;
}

/* What concerns only several tiles is reset, so that a sweep of the network runs this once. */
static Mesh one_tile_of(const Mesh *mesh)
{
    Mesh single = *mesh;
    TileHardware *hardware = &single.hardware;

    single.tiles = single.columns = hardware->queue_length = hardware->banks = 1;
    single.distribution = single.privatize = hardware->remote_latency = hardware->hop_latency = 0;
    hardware->send_occupancy = hardware->send_latency = hardware->receive_latency =
        hardware->receive_occupancy = 0;
    return single;
}

static const Attempt *attempt_alone(Simulation *simulation, const Mesh *mesh)
{
    Mesh single = one_tile_of(mesh);

    return attempt(simulation, &single, no_regions(simulation), 0);
}

typedef struct {
    const Routine *routine;
    double *alone, *spread; /* by a Cycle's number: on one tile, and with its fastest technique */
    Technique *fastest;
} Findings;

static void take_findings(const Findings *findings, const Mesh *mesh, const Attempt *tried)
{
    for (int cycle = 0; cycle < (int)findings->routine->cycles->len; cycle++) {
        double cycles = tried->regions[cycle] ? binary_region_cycles(mesh, tried->run->counters, cycle) : 0;

        if (cycles > 0 && cycles < findings->spread[cycle]) {
            findings->spread[cycle] = cycles;
            findings->fastest[cycle] = tried->regions[cycle];
        }
    }
}

/* From the inner loops outwards: a loop is a region if that saves more than the regions in it would. */
static void combine(const Findings *findings, Technique *regions)
{
    const GPtrArray *cycles = findings->routine->cycles;
    g_autofree double *saving = g_new0(double, cycles->len);
    g_autofree bool *is_covered = g_new0(bool, cycles->len);

    for (guint number = cycles->len; number-- > 0;) {
        const Cycle *cycle = cycles->pdata[number];

        if (findings->alone[number] - findings->spread[number] > saving[number]) {
            saving[number] = findings->alone[number] - findings->spread[number];
            regions[number] = findings->fastest[number];
        }
        if (cycle->parent)
            saving[cycle->parent->number] += saving[number];
    }
    each (const Cycle, cycle, cycles)
        if (cycle->parent && (regions[cycle->parent->number] || is_covered[cycle->parent->number])) {
            is_covered[cycle->number] = true;
            regions[cycle->number] = TECHNIQUE_NONE;
        }
}

static const Attempt *attempt_regions(Simulation *simulation, const Mesh *mesh, const Technique *regions)
{
    for (guint number = 0; number < simulation->routine->cycles->len; number++)
        if (regions[number])
            return attempt(simulation, mesh, regions, 0);
    return attempt_alone(simulation, mesh);
}

/* A run that went wrong wins, so that it is reported. */
static const Attempt *better(const Attempt *first, const Attempt *second)
{
    return first->run->problem ||
                   (!second->run->problem && first->run->outcome.cycles <= second->run->outcome.cycles)
               ? first
               : second;
}

static const Attempt *try_all(Simulation *simulation, const Mesh *mesh)
{
    guint count = simulation->routine->cycles->len;
    g_autofree double *alone = g_new(double, count), *spread = g_new(double, count);
    Findings findings = {simulation->routine, alone, spread, no_regions(simulation)};
    const Attempt *best = attempt_alone(simulation, mesh);
    Mesh single = one_tile_of(mesh);
    double least = LEAST_SHARE * (double)best->run->outcome.cycles;

    for (guint number = 0; number < count; number++)
        alone[number] = spread[number] = binary_region_cycles(&single, best->run->counters, (int)number);
    for (Technique technique = TECHNIQUE_RAWCC; technique < TECHNIQUES; technique++)
        for (int level = 0; level <= DEEPEST_TRIED && !best->run->problem; level++) {
            Technique *regions = no_regions(simulation);

            regions_choose(simulation->routine->code, mesh, technique, level ? level : -1, regions);
            for (guint number = 0; level && number < count; number++)
                regions[number] = alone[number] < least ? TECHNIQUE_NONE : regions[number];
            const Attempt *tried = attempt_regions(simulation, mesh, regions);
            take_findings(&findings, mesh, tried);
            best = better(best, tried);
        }

    Technique *regions = no_regions(simulation);
    combine(&findings, regions);
    return better(best, attempt_regions(simulation, mesh, regions));
}

/* In a long run of many calls, the trials simulate only a sample of them. */
static const Attempt *attempt_best(Simulation *simulation, const Mesh *mesh)
{
    enum { FEWEST_CALLS = 8 };
    const Attempt *alone = attempt_alone(simulation, mesh);

    simulation->skipped =
        MIN(instructions_of(alone->run) / TRIAL_INSTRUCTIONS, alone->run->outcome.calls / FEWEST_CALLS);
    const Attempt *best = try_all(simulation, mesh);
    simulation->skipped = 0;
    return best->run->problem ? best : better(alone, attempt_regions(simulation, mesh, best->regions));
}

static const Attempt *attempt_named(Simulation *simulation, const Mesh *mesh, const char *scheduler)
{
    Technique *regions = no_regions(simulation);

    for (Technique technique = TECHNIQUE_RAWCC; technique < TECHNIQUES; technique++)
        if (g_str_equal(technique_name(technique), scheduler)) {
            regions_choose(simulation->routine->code, mesh, technique, -1, regions);
            return attempt_regions(simulation, mesh, regions);
        }
    return attempt_best(simulation, mesh);
}

#define WHOLE(value) ((json_int_t)(value))

static json_t *tiles_to_json(const Mesh *mesh, const Attempt *result, bool is_spread)
{
    const TileOutcome *outcome = &result->run->outcome;
    json_t *tiles = json_array();

    for (int tile = 0; tile < mesh->tiles; tile++) {
        const TileAccount *account = &outcome->account[tile];
        const guint64 *waits = account->stalled;
        guint64 stalled =
            waits[TILE_FOR_OPERAND] + waits[TILE_FOR_MEMORY] + waits[TILE_FOR_NETWORK] + waits[TILE_FOR_ROOM];
        guint64 idle = is_spread || tile == 0 ? account->idle : outcome->cycles;
        int place = is_spread ? result->place[tile] : tile;

        json_array_append_new(
            tiles, json_pack("{si si si sI sI sI sI s{sI sI sI sI} sI sI sI sI sI sI}", "tile", tile, "row",
                             place / mesh_columns(mesh), "column", place % mesh_columns(mesh), "instructions",
                             WHOLE(account->instructions), "busy", WHOLE(outcome->cycles - stalled - idle),
                             "stalled", WHOLE(stalled), "idle", WHOLE(idle), "stalls", "operand",
                             WHOLE(waits[TILE_FOR_OPERAND]), "memory", WHOLE(waits[TILE_FOR_MEMORY]),
                             "network", WHOLE(waits[TILE_FOR_NETWORK]), "queue", WHOLE(waits[TILE_FOR_ROOM]),
                             "sent", WHOLE(account->sent), "received", WHOLE(account->received), "hops",
                             WHOLE(account->hops), "accesses", WHOLE(account->accesses), "remote_accesses",
                             WHOLE(account->remote_accesses), "misses", WHOLE(account->misses)));
    }
    return tiles;
}

static json_t *regions_to_json(const Routine *routine, const Mesh *mesh, const Attempt *result,
                               const Attempt *alone)
{
    json_t *regions = json_array();
    Mesh single = one_tile_of(mesh);

    each (const Cycle, cycle, routine->cycles) {
        if (!result->regions[cycle->number])
            continue;
        json_t *region =
            accounts_place((cycle->source ? cycle->source : routine->function->body)->span, false);
        json_object_update_new(
            region, json_pack("{ss ss sI sI}", "kind", cycle->parent ? "loop" : "function", "scheduler",
                              technique_name(result->regions[cycle->number]), "cycles",
                              WHOLE(binary_region_cycles(mesh, result->run->counters, cycle->number)),
                              "sequential_cycles",
                              WHOLE(binary_region_cycles(&single, alone->run->counters, cycle->number))));
        json_array_append_new(regions, region);
    }
    return regions;
}

static json_t *trace_to_json(const Mesh *mesh, const TileRun *run)
{
    const TileOutcome *outcome = &run->outcome;
    double slots = (double)outcome->cycles * (double)mesh->hardware.issue_width / TILE_BUCKETS;
    json_t *timeline = json_array(), *events = json_array();

    for (int tile = 0; tile < mesh->tiles; tile++) {
        json_t *row = json_array();
        for (int bucket = 0; bucket < TILE_BUCKETS; bucket++)
            json_array_append_new(row, json_real(MIN(1, (double)outcome->busy[tile][bucket] / slots)));
        json_array_append_new(timeline, row);
    }
    for (const TileEvent *event = run->events; event && event < run->events + outcome->events; event++)
        json_array_append_new(events,
                              json_pack("{ss si si si sI sI}", "operation", item_name((int)event->operation),
                                        "line", event->line, "tile", event->tile, "receiver", event->receiver,
                                        "start", WHOLE(event->start), "end", WHOLE(event->end)));
    return json_pack("{sI so so sI si}", "issue_width", WHOLE(mesh->hardware.issue_width), "timeline",
                     timeline, "events", events, "first",
                     WHOLE((MAX(outcome->cycles, TILE_WINDOW) - TILE_WINDOW) / 2), "length", TILE_WINDOW);
}

static json_t *measure(Simulation *simulation, const json_t *point, bool is_traced)
{
    size_t size = 0;
    g_autofree Mesh *mesh =
        (Mesh *)g_base64_decode(json_string_value(json_object_get(point, "machine")), &size);
    const char *scheduler = json_string_value(json_object_get(point, "scheduler"));
    const Attempt *alone = attempt_alone(simulation, mesh),
                  *result = attempt_named(simulation, mesh, scheduler);
    const TileOutcome *outcome = &result->run->outcome;
    const char *problem = result->run->problem ? result->run->problem : alone->run->problem;
    json_t *answer = json_pack(
        "{ss sI sI sI sf sb so sI sI sI so so}", "scheduler", scheduler, "tiles", WHOLE(mesh->tiles),
        "cycles", WHOLE(outcome->cycles), "sequential_cycles", WHOLE(alone->run->outcome.cycles), "speedup",
        outcome->cycles ? (double)alone->run->outcome.cycles / (double)outcome->cycles : 1.0, "correct",
        !problem, "problem", accounts_string(problem), "calls", WHOLE(outcome->calls), "instructions",
        WHOLE(instructions_of(result->run)), "sequential_instructions", WHOLE(instructions_of(alone->run)),
        "regions", regions_to_json(simulation->routine, mesh, result, alone), "per_tile",
        tiles_to_json(mesh, result, result != alone));

    if (is_traced && outcome->cycles) {
        Mesh traced = result == alone ? one_tile_of(mesh) : *mesh;
        json_object_set_new(
            answer, "trace",
            trace_to_json(mesh, attempt(simulation, &traced, result->regions, outcome->cycles)->run));
    }
    return answer;
}

static bool profile(Simulation *simulation, GError **error)
{
    Routine *routine = simulation->routine;
    const char *place = arena_printf("%s:%u", routine->unit->path, routine->function->span.line);
    Mesh mesh;

    mesh_read(&mesh, "raw", NULL);
    g_autoptr(Binary) binary = binary_for_profile(routine, &mesh);
    const TileRun *run = run_binary(simulation, binary);

    if (run->problem && !host_is_repeatable(&simulation->host))
        g_ptr_array_add(
            routine->notes,
            arena_printf(
                "%s: the native program's output changes from run to run, so no simulation can match it",
                place));
    if (!run->outcome.calls && run->problem)
        return failure(error, "%s: %s fails on one simulated tile: %s", place, routine->function->name,
                       run->problem);
    if (!run->outcome.calls)
        return failure(
            error,
            "%s: the run does not call %s, or does not end by exit(); --run gives the program arguments",
            place, routine->function->name);
    binary_take_profile(binary, routine, run->outcome.calls, run->counters, run->sites);
    return true;
}

json_t *simulation_answer(const AnalysisRequest *request, const Unit *unit, const json_t *job, GError **error)
{
    g_autofree char *name = g_strcompress(json_string_value(json_object_get(job, "function")));
    g_autoptr(GHashTable) trials =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_auto(Host) host = {0};
    Routine *routine = routine_lower(unit, name, compiler_is_clang(request->compiler), error);

    alarm(0); /* the time limit is for the analysis, not for the user's program */
    if (!routine || !host_open(&host, request, routine, job, error))
        return NULL;

    Simulation simulation = {routine, host, .trials = trials};
    if (!profile(&simulation, error))
        return NULL;

    json_t *points = json_array(), *notes = json_array();
    const json_t *point = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(job, "points"), index, point)
        if (!process_is_interrupted())
            json_array_append_new(
                points,
                measure(&simulation, point, index == 0 && json_is_true(json_object_get(job, "is_traced"))));
    each (const char, note, routine->notes)
        json_array_append_new(notes, accounts_string(note));
    return json_pack("{so so s{sI sI sI}}", "points", points, "notes", notes, "simulator", "runs",
                     WHOLE(simulation.runs), "instructions", WHOLE(simulation.instructions),
                     "instructions_per_second",
                     WHOLE(1e9 * (double)simulation.instructions / (double)MAX(simulation.nanoseconds, 1)));
}
