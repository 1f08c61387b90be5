/* memory.c: how long a load or store takes. The data themselves stay in the program's memory.
 *
 * An address counts from the start of its object, as if the compiler had aligned each object with the
 * banks. That also keeps the host's random addresses out of the cycle counts. */
#include "simulator.h"

#include <string.h>

enum {
    LEAST_OBJECT = 1024,
    MOST_ORIGINS = 4096,
    CALENDAR = 4096,
    OBJECT_BITS = 48,
    STAGGER = 0x9e340,
    PROFILED_VISITS = 1 << 20
};
static const uint64_t BANK_SPACING = 0x4f1bbcdd; /* lines between two banks' data in the shared cache */

typedef struct {
    uint64_t address, model; /* on the host, and in the model */
} Origin;

/* The object that a site touched last. */
typedef struct {
    uint64_t address, length, model, version;
} Memo;

typedef struct {
    uint64_t tag, filled; /* the line's number plus one, and when its data arrive */
    bool is_present;
    bool is_owned; /* no other tile has it */
} Line;

typedef struct {
    Line *lines; /* in each set, the most recently used first */
    uint64_t sets;
    long ways;
} Cache;

static Simulator *const simulator = &heddle_simulator;
static const TileHardware *const hardware = &heddle_simulator.image.hardware;
static Origin origins[MOST_ORIGINS];
static size_t origin_count = 1;
static Memo *memos;
static Cache caches[TILES_MOST], shared;
static uint64_t (*calendars)[CALENDAR]; /* the cycles, plus one, in which each bank is taken */
static int line_bits;

static Cache new_cache(long size, long ways)
{
    uint64_t sets = (uint64_t)(size / ways / hardware->cache_line);

    return (Cache){heddle_tile_allocate(sets * (size_t)ways * sizeof(Line)), sets, ways};
}

void heddle_tile_open_memory(void)
{
    line_bits = __builtin_ctzl((unsigned long)hardware->cache_line);
    memos = heddle_tile_allocate(simulator->image.sites * sizeof *memos);
    calendars = heddle_tile_allocate(TILES_MOST * sizeof *calendars);
    for (uint32_t tile = 0; tile < simulator->image.tiles; tile++)
        caches[tile] = new_cache(hardware->cache_size, hardware->cache_ways);
    shared = new_cache(hardware->shared_size, hardware->shared_ways);
}

static size_t find_origin(uint64_t address)
{
    size_t low = 0, high = origin_count;

    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(origins[middle].address <= address ? &low : &high) = middle;
    }
    return low;
}

void heddle_tile_add_origin(uint64_t address)
{
    size_t index = find_origin(address) + 1;

    /* A pointer that is close after another may well be into the same array. */
    if (address - origins[index - 1].address < LEAST_OBJECT || origin_count == MOST_ORIGINS)
        return;
    memmove(&origins[index + 1], &origins[index], (origin_count - index) * sizeof *origins);
    origins[index] = (Origin){address, (origin_count << OBJECT_BITS) + origin_count * STAGGER};
    origin_count++;
}

static const Memo *object_of(uint32_t site, uint64_t address)
{
    Memo *memo = &memos[site];

    if (address - memo->address >= memo->length || memo->version != origin_count) {
        size_t index = find_origin(address);
        uint64_t end = index + 1 < origin_count ? origins[index + 1].address : UINT64_MAX;
        *memo =
            (Memo){origins[index].address, end - origins[index].address, origins[index].model, origin_count};
    }
    return memo;
}

/* Learns the stride of one loop at a time, and counts the offsets that the strides do not explain. */
static void profile(TileSite *site, int64_t offset)
{
    int64_t expected = site->first;
    int unknown = 0, unknowns = 0;

    if (site->visits++ == 0) {
        site->first = offset;
        memcpy(site->iteration, simulator->iteration, sizeof site->iteration);
        return;
    }
    for (uint32_t levels = site->levels; levels; levels &= levels - 1) {
        int level = __builtin_ctz(levels);
        int64_t distance = simulator->iteration[level] - site->iteration[level];

        expected += (int64_t)((uint64_t)distance * (uint64_t)site->stride[level]);
        if (distance && !(site->known >> level & 1)) {
            unknown = level;
            unknowns++;
        }
    }
    if (unknowns == 1) {
        site->stride[unknown] =
            (offset - expected) / (simulator->iteration[unknown] - site->iteration[unknown]);
        site->known |= 1U << unknown;
    } else {
        site->surprises += offset != expected;
    }
}

static Line *set_of(const Cache *cache, uint64_t tag)
{
    return &cache->lines[(tag & (cache->sets - 1)) * (uint64_t)cache->ways];
}

/* Makes it the most recent line of its set. A line that was not there is not yet present. */
static inline Line *touch(const Cache *cache, uint64_t tag)
{
    Line *set = set_of(cache, tag);
    long way = 0;

    if (set->tag == tag)
        return set;
    while (way < cache->ways - 1 && set[way].tag != tag)
        way++;
    Line line = set[way].tag == tag ? set[way] : (Line){.tag = tag};
    for (; way > 0; way--)
        set[way] = set[way - 1];
    *set = line;
    return set;
}

/* A tile that is ahead may have started the fill; no one waits longer for that than for a miss. */
static uint64_t when_filled(const Line *line, uint64_t cycle)
{
    uint64_t latest = cycle + (uint64_t)(hardware->memory_latency + hardware->shared_latency);

    return line->filled < cycle ? cycle : line->filled < latest ? line->filled : latest;
}

static uint64_t fetch(int tile, uint64_t tag, uint64_t cycle)
{
    simulator->outcome.account[tile].misses++;
    if (!shared.sets)
        return cycle + (uint64_t)hardware->memory_latency;

    Line *line = touch(&shared, tag);
    if (!line->is_present)
        *line = (Line){tag, cycle + (uint64_t)hardware->memory_latency, .is_present = true};
    return when_filled(line, cycle) + (uint64_t)hardware->shared_latency;
}

/* Takes ownership from the other tiles, and for a write their copies too. Returns whether any had one. */
static bool snoop(int tile, uint64_t tag, bool is_write)
{
    bool is_held = false;

    for (int other = 0; other < (int)simulator->image.tiles; other++) {
        Line *set = set_of(&caches[other], tag);
        for (long way = 0; other != tile && way < caches[other].ways; way++)
            if (set[way].tag == tag) {
                set[way] = is_write ? (Line){0} : (Line){tag, set[way].filled, .is_present = true};
                is_held = true;
            }
    }
    return is_held;
}

static uint64_t access_coherent(int tile, uint64_t address, uint64_t cycle, bool is_write)
{
    Line *line = touch(&caches[tile], (address >> line_bits) + 1);

    if (!line->is_present || (is_write && !line->is_owned)) {
        bool is_held = snoop(tile, line->tag, is_write);

        simulator->outcome.account[tile].remote_accesses += is_held;
        if (!line->is_present || is_held)
            line->filled = fetch(tile, line->tag, cycle) + (uint64_t)(is_held * hardware->remote_latency);
        line->is_present = true;
        line->is_owned = is_write || !is_held;
    }
    return when_filled(line, cycle) + (uint64_t)hardware->cache_latency;
}

static uint64_t access_banked(int tile, const TileSite *site, uint64_t model, uint64_t offset, uint64_t cycle)
{
    uint64_t banks = (uint64_t)hardware->banks, bank = site->home, grain = (uint64_t)site->grain;

    if (grain) {
        uint64_t piece = offset / grain, round = piece / banks;
        bank += piece % banks;
        bank -= bank >= banks ? banks : 0;
        offset = round * grain + offset % grain;
    }
    uint64_t travel = simulator->image.hops[tile][bank] * (uint64_t)hardware->hop_latency;
    bool is_remote = bank != (uint64_t)tile;

    /* A bank starts as many accesses in a cycle as a tile can issue. */
    uint64_t width = (uint64_t)hardware->issue_width, slot = (cycle + travel) * width;
    while (calendars[bank][slot % CALENDAR] == slot + 1)
        slot++;
    calendars[bank][slot % CALENDAR] = slot + 1;
    cycle = width == 1 ? slot : slot / width;

    Line *line = touch(&caches[bank], ((model + offset) >> line_bits) + 1);
    if (!line->is_present)
        *line = (Line){line->tag, fetch(tile, line->tag + bank * BANK_SPACING, cycle), .is_present = true};
    simulator->outcome.account[tile].remote_accesses += is_remote;
    return when_filled(line, cycle) + travel +
           (uint64_t)(hardware->cache_latency + is_remote * hardware->remote_latency);
}

uint64_t heddle_tile_access(int tile, uint32_t site, uint64_t address, uint64_t cycle, bool is_write)
{
    const Memo *object = object_of(site, address);
    uint64_t offset = address - object->address;

    simulator->outcome.account[tile].accesses++;
    if (simulator->image.is_profiled) {
        if (simulator->sites[site].visits < PROFILED_VISITS)
            profile(&simulator->sites[site], (int64_t)offset);
        return cycle;
    }
    return hardware->memory == TILE_COHERENT || simulator->sites[site].grain == TILE_COPIED
               ? access_coherent(tile, object->model + offset, cycle, is_write)
               : access_banked(tile, &simulator->sites[site], object->model, offset, cycle);
}
