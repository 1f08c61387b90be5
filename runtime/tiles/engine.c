/* engine.c: tiles that issue in order, and the queues between them. */
#include "simulator.h"

#include <string.h>

enum { QUANTUM = 128, MOST_ARGUMENTS = 128, LIKELY_TAKEN = 2, SURELY_TAKEN = 3 };

typedef enum { STOP_NONE, STOP_AHEAD, STOP_BLOCKED, STOP_HALTED } Stop;

#define INLINE __attribute__((always_inline)) static inline
#define LATER(first, second) ((first) > (second) ? (first) : (second))

static Simulator *const simulator = &heddle_simulator;
static const TileHardware *const hardware = &heddle_simulator.image.hardware;

/* One tile's state while it runs; a local copy, so that it can stay in the host's registers. */
typedef struct {
    Tile tile;
    int number;
    TileAccount *account;
    uint64_t instructions;
    bool is_traced;
} Turn;

static void trace_event(TileEvent event)
{
    int64_t first = (int64_t)(LATER(simulator->image.traced_cycles, TILE_WINDOW) - TILE_WINDOW) / 2;

    event.start -= first;
    event.end -= first;
    if (event.end > 0 && event.start < TILE_WINDOW && simulator->outcome.events < TILE_EVENTS_MOST)
        simulator->events[simulator->outcome.events++] = event;
}

static void trace_issue(int tile, const TileInstruction *instruction, uint64_t cycle, long cycles)
{
    for (long part = 0; part < cycles; part++) {
        uint64_t bucket = (cycle + (uint64_t)part) * TILE_BUCKETS / simulator->image.traced_cycles;
        if (bucket < TILE_BUCKETS)
            simulator->outcome.busy[tile][bucket] += cycles > 1 ? (uint64_t)hardware->issue_width : 1;
    }
    trace_event((TileEvent){instruction->operation, instruction->line, (uint32_t)tile, (uint32_t)tile,
                            (int64_t)cycle, (int64_t)cycle + cycles});
}

INLINE void stall(Turn *turn, Stamp until)
{
    if (until >> 2 > turn->tile.cycle) {
        turn->account->stalled[until & 3] += (until >> 2) - turn->tile.cycle - (turn->tile.used > 0);
        turn->tile.cycle = until >> 2;
        turn->tile.used = 0;
    }
}

INLINE void end_cycle(Turn *turn)
{
    turn->tile.cycle += turn->tile.used > 0;
    turn->tile.used = 0;
}

/* Takes one issue slot, or the whole tile for more cycles than one. Returns the cycle in which it starts. */
INLINE uint64_t issue(Turn *turn, const TileInstruction *instruction, long cycles)
{
    uint64_t start = turn->tile.cycle;

    if (turn->is_traced)
        trace_issue(turn->number, instruction, start, cycles);
    turn->instructions++;
    if (cycles > 1 || ++turn->tile.used == hardware->issue_width) {
        turn->tile.cycle += (uint64_t)cycles;
        turn->tile.used = 0;
    }
    return start;
}

INLINE TileValue load(TileType type, const void *address)
{
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    float single;
    TileValue whole;

    switch (type == TILE_F32 ? 0 : tile_bytes(type)) {
    case 0:
        memcpy(&single, address, sizeof single);
        return (TileValue){.real = single};
    case 1:
        memcpy(&byte, address, sizeof byte);
        return tile_integer(type, byte);
    case 2:
        memcpy(&half, address, sizeof half);
        return tile_integer(type, half);
    case 4:
        memcpy(&word, address, sizeof word);
        return tile_integer(type, word);
    default:
        memcpy(&whole, address, sizeof whole);
        return whole;
    }
}

INLINE void store(TileType type, void *address, TileValue value)
{
    switch (type == TILE_F32 ? 0 : tile_bytes(type)) {
    case 0:
        memcpy(address, &(float){(float)value.real}, sizeof(float));
        break;
    case 1:
        memcpy(address, &(uint8_t){(uint8_t)value.bits}, sizeof(uint8_t));
        break;
    case 2:
        memcpy(address, &(uint16_t){(uint16_t)value.bits}, sizeof(uint16_t));
        break;
    case 4:
        memcpy(address, &(uint32_t){(uint32_t)value.bits}, sizeof(uint32_t));
        break;
    default:
        memcpy(address, &value, sizeof value);
    }
}

INLINE void access_memory(Turn *turn, const TileInstruction *instruction, const Register *const *operand)
{
    uint64_t start = issue(turn, instruction, 1), done = start + 1;
    TileValue address = {.bits = operand[1]->value.bits + (uint64_t)instruction->value}, value = {0};
    bool is_write = instruction->operation == TILE_STORE;

    if (operand[0]->value.bits) {
        done = heddle_tile_access(turn->number, instruction->extra, address.bits, start, is_write);
        turn->tile.memory_done = LATER(turn->tile.memory_done, done);
        if (is_write)
            store(instruction->type, address.pointer, operand[2]->value);
        else
            value = load(instruction->type, address.pointer);
    }
    if (!is_write)
        turn->tile.registers[instruction->result] = (Register){value, STAMP(done, TILE_FOR_MEMORY)};
}

INLINE void call(Turn *turn, const TileInstruction *instruction, bool is_enabled)
{
    const uint32_t *list = &simulator->lists[instruction->extra];
    TileValue arguments[MOST_ARGUMENTS], result = {0};

    for (uint32_t index = 0; index < list[0]; index++) {
        stall(turn, turn->tile.registers[list[index + 1]].ready);
        arguments[index] = turn->tile.registers[list[index + 1]].value;
    }
    long cycles = is_enabled ? instruction->occupancy : 1;
    uint64_t start = issue(turn, instruction, cycles);

    /* The call may end the program. */
    simulator->tiles[turn->number].cycle = turn->tile.cycle;
    turn->account->instructions += turn->instructions;
    turn->instructions = 0;
    if (is_enabled)
        simulator->call(instruction->value, arguments, &result);
    turn->tile.registers[instruction->result] = (Register){result, STAMP(start + cycles, TILE_FOR_OPERAND)};
}

/* The storage only grows, and old storage stays, since a later stage may still be using it. */
static TileValue reserve(TileInstruction *instruction, TileValue storage, uint64_t bytes)
{
    if (storage.pointer && bytes <= (uint64_t)instruction->value)
        return storage;
    instruction->value = (int64_t)(2 * bytes + 1);
    return (TileValue){.pointer = heddle_tile_allocate((size_t)instruction->value)};
}

INLINE void branch(Turn *turn, TileInstruction *instruction, bool is_taken)
{
    bool is_surprise = is_taken != (instruction->history >= LIKELY_TAKEN);

    issue(turn, instruction, 1);
    if (is_taken || is_surprise)
        end_cycle(turn);
    if (is_surprise)
        stall(turn, STAMP(turn->tile.cycle + hardware->branch_penalty, TILE_FOR_OPERAND));
    instruction->history += is_taken ? instruction->history < SURELY_TAKEN : -(instruction->history > 0);
    if (is_taken)
        turn->tile.next = instruction + instruction->value;
}

/* With no occupancy the port is a register: the value leaves when it is ready, and the tile goes on. */
INLINE bool send(Turn *turn, const TileInstruction *instruction, Register datum)
{
    Queue *queue = &simulator->queues[instruction->extra];
    Message *message = &queue->ring[queue->tail];
    bool is_token = instruction->operation == TILE_SIGNAL;
    long cycles = LATER(hardware->send_occupancy, is_token);

    if (queue->count == hardware->queue_length)
        return false;
    stall(turn, STAMP(message->time, TILE_FOR_ROOM));
    uint64_t leaves = LATER(turn->tile.cycle, datum.ready >> 2);
    if (cycles) {
        stall(turn, datum.ready);
        leaves = issue(turn, instruction, cycles) + (uint64_t)cycles;
    }
    if (is_token)
        leaves = LATER(leaves, turn->tile.memory_done);
    *message = (Message){datum.value, leaves + queue->delay};
    queue->tail = queue->tail + 1 == hardware->queue_length ? 0 : queue->tail + 1;
    queue->count++;
    simulator->awake |= 1ULL << queue->route.to;
    turn->account->sent++;
    turn->account->hops += simulator->image.hops[queue->route.from][queue->route.to];
    if (turn->is_traced)
        trace_event((TileEvent){instruction->operation, instruction->line, queue->route.from, queue->route.to,
                                (int64_t)leaves, (int64_t)message->time});
    return true;
}

/* With no occupancy it is the instruction that uses the value that waits for it. */
INLINE bool receive(Turn *turn, const TileInstruction *instruction)
{
    Queue *queue = &simulator->queues[instruction->extra];
    Message *message = &queue->ring[queue->head];
    bool is_token = instruction->operation == TILE_WAIT;
    long cycles = LATER(hardware->receive_occupancy, is_token);

    if (queue->count == 0)
        return false;
    if (cycles) {
        stall(turn, STAMP(message->time, TILE_FOR_NETWORK));
        message->time = issue(turn, instruction, cycles) + (uint64_t)cycles;
    }
    if (!is_token)
        turn->tile.registers[instruction->result] =
            (Register){message->value, STAMP(message->time, TILE_FOR_NETWORK)};
    message->time = LATER(message->time, turn->tile.cycle);
    queue->head = queue->head + 1 == hardware->queue_length ? 0 : queue->head + 1;
    queue->count--;
    simulator->awake |= 1ULL << queue->route.from;
    turn->account->received++;
    return true;
}

INLINE void take_note(const Turn *turn, const TileInstruction *instruction, TileValue operand)
{
    if (instruction->operation == TILE_ORIGIN) {
        heddle_tile_add_origin(operand.bits);
    } else if (instruction->operation == TILE_ENTER) {
        simulator->iteration[instruction->extra] = -1;
    } else if (instruction->operation == TILE_COUNT) {
        simulator->iteration[instruction->extra]++;
        simulator->counters[instruction->value]++;
    } else {
        simulator->counters[instruction->value] += turn->tile.cycle;
    }
}

INLINE Stop step(Turn *turn, uint64_t horizon)
{
    TileInstruction *instruction = turn->tile.next++;
    Register *registers = turn->tile.registers, *result = &registers[instruction->result];
    const Register *const operand[] = {&registers[instruction->operand[0]],
                                       &registers[instruction->operand[1]],
                                       &registers[instruction->operand[2]]};

    if (instruction->operation < TILE_SEND)
        stall(turn, LATER(operand[0]->ready, LATER(operand[1]->ready, operand[2]->ready)));
    if (instruction->operation <= TILE_ROOT) {
        uint64_t start = issue(turn, instruction, instruction->occupancy);
        *result = (Register){tile_compute(instruction->operation, instruction->type, operand[0]->value,
                                          operand[1]->value, operand[2]->value),
                             STAMP(start + instruction->latency, TILE_FOR_OPERAND)};
        return STOP_NONE;
    }
    switch (instruction->operation) {
    case TILE_LOAD:
    case TILE_STORE:
        access_memory(turn, instruction, operand);
        break;
    case TILE_CALL:
        call(turn, instruction, operand[0]->value.bits);
        break;
    case TILE_RESERVE:
        result->ready = STAMP(issue(turn, instruction, 1) + 1, TILE_FOR_OPERAND);
        if (operand[0]->value.bits)
            result->value = reserve(instruction, result->value, operand[1]->value.bits);
        break;
    case TILE_RETURN:
        issue(turn, instruction, 1);
        simulator->result = operand[0]->value;
        break;
    case TILE_JUMP:
    case TILE_JUMP_IF:
    case TILE_JUMP_UNLESS:
        branch(turn, instruction, (operand[0]->value.bits != 0) == (instruction->operation == TILE_JUMP_IF));
        return turn->tile.cycle > horizon ? STOP_AHEAD : STOP_NONE;
    case TILE_SEND:
    case TILE_SIGNAL:
        return send(turn, instruction, *operand[0]) ? STOP_NONE : STOP_BLOCKED;
    case TILE_RECEIVE:
    case TILE_WAIT:
        return receive(turn, instruction) ? STOP_NONE : STOP_BLOCKED;
    case TILE_HALT:
        end_cycle(turn);
        return STOP_HALTED;
    case TILE_COPY:
        *result = *operand[0];
        break;
    default:
        take_note(turn, instruction, operand[0]->value);
    }
    return STOP_NONE;
}

static Stop take_turn(int number, uint64_t horizon)
{
    Turn turn = {simulator->tiles[number], number, &simulator->outcome.account[number], 0,
                 simulator->image.traced_cycles != 0};
    Stop stop = STOP_NONE;

    while (stop == STOP_NONE)
        stop = step(&turn, horizon);
    turn.tile.next -= stop == STOP_BLOCKED;
    simulator->tiles[number] = turn.tile;
    turn.account->instructions += turn.instructions;
    return stop;
}

static uint64_t earliest_clock(uint64_t tiles)
{
    uint64_t earliest = UINT64_MAX;

    for (; tiles; tiles &= tiles - 1) {
        uint64_t cycle = simulator->tiles[__builtin_ctzll(tiles)].cycle;
        earliest = cycle < earliest ? cycle : earliest;
    }
    return earliest;
}

void heddle_tile_settle(void)
{
    TileOutcome *outcome = &simulator->outcome;

    for (uint32_t number = 0; number < simulator->image.tiles; number++)
        outcome->cycles = LATER(outcome->cycles, simulator->tiles[number].cycle);
    for (uint32_t number = 0; number < simulator->image.tiles; number++) {
        outcome->account[number].idle += outcome->cycles - simulator->tiles[number].cycle;
        simulator->tiles[number].cycle = outcome->cycles;
    }
}

bool heddle_tile_run(void)
{
    uint64_t running = UINT64_MAX >> (TILES_MOST - simulator->image.tiles), ahead = running;

    for (uint32_t number = 0; number < simulator->image.tiles; number++)
        simulator->tiles[number].next = &simulator->instructions[simulator->image.start[number]];
    while (ahead) {
        uint64_t horizon = earliest_clock(ahead) + QUANTUM, round = ahead;

        for (ahead = 0; round; round = simulator->awake & running & ~ahead) {
            for (simulator->awake = 0; round; round &= round - 1) {
                int number = __builtin_ctzll(round);
                Stop stop =
                    simulator->tiles[number].cycle > horizon ? STOP_AHEAD : take_turn(number, horizon);

                ahead |= (uint64_t)(stop == STOP_AHEAD) << number;
                running &= ~((uint64_t)(stop == STOP_HALTED) << number);
            }
        }
    }
    heddle_tile_settle();
    if (running) {
        simulator->outcome.is_deadlocked = true;
        simulator->outcome.stuck_tile = (uint32_t)__builtin_ctzll(running);
        simulator->outcome.stuck_line = simulator->tiles[simulator->outcome.stuck_tile].next->line;
    }
    return !running;
}
