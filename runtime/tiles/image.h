/* image.h: the two files in which heddle and the simulator inside the user's program talk.
 *
 * The image is a TileImage, then its instructions, presets, sites, queues and lists. Each process that
 * called the function appends a TileOutcome, then its counters, sites and events. */
#pragma once

#include "operations.h"

#define TILE_IMAGE_VARIABLE "HEDDLE_TILE_IMAGE"
#define TILE_OUTCOME_VARIABLE "HEDDLE_TILE_OUTCOME"

enum { TILES_MOST = 64, TILE_LEVELS = 16, TILE_BUCKETS = 120, TILE_WINDOW = 96, TILE_EVENTS_MOST = 1 << 15 };

enum { TILE_COPIED = -1 };

typedef enum { TILE_BANKED, TILE_COHERENT } TileMemory;

/* What the simulator needs of the machine; latencies of operations are in the instructions. */
typedef struct {
    long issue_width, branch_penalty, queue_length;
    long send_occupancy, send_latency, hop_latency, receive_latency, receive_occupancy;
    long memory, banks, remote_latency;
    long cache_size, cache_ways, cache_line, cache_latency;
    long shared_size, shared_ways, shared_latency, memory_latency;
} TileHardware;

/* Register 0 holds zero, and stands for absent operands. */
typedef struct {
    uint8_t operation, type;
    uint8_t history; /* of a branch: a two-bit counter */
    uint16_t occupancy, latency;
    uint32_t result, operand[3];
    uint32_t extra; /* a site, a queue, a level, or where a call's count and operands are in the lists */
    uint32_t line;
    int64_t value; /* a jump's is its distance */
} TileInstruction;

typedef enum { TILE_CONSTANT, TILE_SYMBOL, TILE_ARGUMENT, TILE_FRAME } TilePresetKind;

/* What a register holds when a call starts. A frame's `value` is its offset. */
typedef struct {
    uint32_t tile, target, kind, is_pointer;
    int64_t value;
} TilePreset;

/* A load or store. Its object's bytes are dealt to the banks `grain` at a time, starting at `home`; with no
 * grain, they are all there; with TILE_COPIED, each tile caches its own copy until some tile writes. The rest
 * is what a profile learns: offsets within the object. */
typedef struct {
    int64_t grain;
    uint32_t home, levels; /* a bit for each loop around it */
    uint64_t visits, surprises;
    int64_t first, stride[TILE_LEVELS], iteration[TILE_LEVELS];
    uint32_t known; /* a bit for each stride */
} TileSite;

typedef struct {
    uint32_t from, to;
} TileRoute;

typedef struct {
    TileHardware hardware;
    uint32_t tiles, instructions, presets, sites, queues, lists, counters;
    uint32_t start[TILES_MOST], registers[TILES_MOST];
    uint8_t hops[TILES_MOST][TILES_MOST];
    uint64_t frame_bytes;
    bool is_profiled;
    uint64_t skipped_calls; /* that run natively, after each that is simulated */
    uint64_t traced_cycles; /* if not 0, the length of the run, which is to be traced */
} TileImage;

typedef enum { TILE_FOR_OPERAND, TILE_FOR_MEMORY, TILE_FOR_NETWORK, TILE_FOR_ROOM, TILE_CAUSES } TileCause;

typedef struct {
    uint64_t instructions, stalled[TILE_CAUSES], idle;
    uint64_t sent, received, hops;
    uint64_t accesses, remote_accesses, misses;
} TileAccount;

/* An instruction or a message in the window, which starts in the middle of the run. */
typedef struct {
    uint32_t operation, line, tile, receiver;
    int64_t start, end;
} TileEvent;

typedef struct {
    uint64_t calls, cycles, nanoseconds, events;
    bool is_deadlocked;
    uint32_t stuck_tile, stuck_line;
    TileAccount account[TILES_MOST];
    uint64_t busy[TILES_MOST][TILE_BUCKETS]; /* issue slots, in equal parts of a traced run */
} TileOutcome;
