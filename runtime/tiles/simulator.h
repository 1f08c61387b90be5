/* simulator.h: the cycle-level model, which is linked into the user's program. It needs only libc.
 *
 * Tiles share the program's memory and nothing else: a register's value reaches another tile only through a
 * bounded queue. Each tile has its own clock, and runs until it is blocked or well ahead of the others. */
#pragma once

#include "image.h"

#include <stddef.h>

/* A time, with the TileCause of waiting for it in the two low bits. */
typedef uint64_t Stamp;
#define STAMP(cycle, cause) ((uint64_t)(cycle) << 2 | (cause))

typedef struct {
    TileValue value;
    Stamp ready;
} Register;

typedef struct {
    TileValue value;
    uint64_t time; /* when the message arrives; once it is taken, when its place is free */
} Message;

typedef struct {
    TileRoute route;
    uint32_t head, tail, count;
    uint64_t delay;
    Message *ring;
} Queue;

typedef struct {
    TileInstruction *next;
    Register *registers;
    uint64_t cycle, memory_done;
    long used; /* issue slots of this cycle */
} Tile;

/* Runs the library call with this number. */
typedef void NativeCall(long number, const TileValue *arguments, TileValue *result);

typedef struct {
    TileImage image;
    TileInstruction *instructions;
    TileSite *sites;
    uint32_t *lists;
    Queue *queues;
    Tile tiles[TILES_MOST];
    uint64_t awake; /* the tiles that may be able to go on */
    NativeCall *call;
    TileValue result;
    int64_t iteration[TILE_LEVELS];
    uint64_t *counters;
    TileEvent *events;
    TileOutcome outcome;
} Simulator;

extern Simulator heddle_simulator;

/* entry.c; zeroed, and not from the program's heap, whose layout it would change. */
void *heddle_tile_allocate(size_t bytes);

/* engine.c; runs one call of the function. False if the tiles are deadlocked. */
bool heddle_tile_run(void);
void heddle_tile_settle(void); /* ends the call at the latest clock */

/* memory.c */
void heddle_tile_open_memory(void);
void heddle_tile_add_origin(uint64_t address);
uint64_t heddle_tile_access(int tile, uint32_t site, uint64_t address, uint64_t cycle, bool is_write);
