/* entry.c: what the hook in the simulated function calls, and the files of image.h. */
#include "simulator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_BROKEN = 125, BELOW_LIBC_BITS = 40 };

Simulator heddle_simulator;

static Simulator *const simulator = &heddle_simulator;
static const char *image_path, *outcome_path;
static const TilePreset *presets;
static char *frames;
static void *heap_start;
static pid_t owner;
static uint64_t offered; /* calls so far */
static atomic_flag is_running = ATOMIC_FLAG_INIT;

_Noreturn static void give_up(const char *what)
{
    fprintf(stderr, "heddle: the simulator cannot %s: %s\n", what, strerror(errno));
    _exit(STATUS_BROKEN);
}

void *heddle_tile_allocate(size_t bytes)
{
    void *memory =
        mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED)
        give_up("get memory");
    return memory;
}

static void *read_part(int file, size_t bytes)
{
    void *part = heddle_tile_allocate(bytes);

    if (read(file, part, bytes) != (ssize_t)bytes)
        give_up("read its image");
    return part;
}

static void open_queues(const TileRoute *routes)
{
    const TileImage *image = &simulator->image;
    const TileHardware *hardware = &image->hardware;
    size_t length = (size_t)hardware->queue_length;
    Message *rings = heddle_tile_allocate(image->queues * length * sizeof *rings);

    simulator->queues = heddle_tile_allocate(image->queues * sizeof(Queue));
    for (uint32_t index = 0; index < image->queues; index++) {
        long hops = image->hops[routes[index].from][routes[index].to];
        long delay = hardware->send_latency + hops * hardware->hop_latency + hardware->receive_latency;

        simulator->queues[index] =
            (Queue){routes[index], .delay = (uint64_t)delay, .ring = rings + index * length};
    }
}

static void load_image(void)
{
    const TileImage *image = &simulator->image;
    int file = open(image_path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        give_up("open its image");
    simulator->image = *(const TileImage *)read_part(file, sizeof *image);
    simulator->instructions = read_part(file, image->instructions * sizeof(TileInstruction));
    presets = read_part(file, image->presets * sizeof *presets);
    simulator->sites = read_part(file, image->sites * sizeof(TileSite));
    open_queues(read_part(file, image->queues * sizeof(TileRoute)));
    simulator->lists = read_part(file, image->lists * sizeof(uint32_t));
    close(file);
    simulator->counters = heddle_tile_allocate(image->counters * sizeof(uint64_t));
    simulator->events = heddle_tile_allocate(TILE_EVENTS_MOST * sizeof(TileEvent));
    for (uint32_t tile = 0; tile < image->tiles; tile++)
        simulator->tiles[tile].registers = heddle_tile_allocate(image->registers[tile] * sizeof(Register));
    frames = heddle_tile_allocate(image->frame_bytes);
    heddle_tile_open_memory();

    /* Memory in no known object counts from a fixed point of its segment. */
    extern char executable_start[] __asm__("__executable_start");
    heddle_tile_add_origin((uintptr_t)executable_start);
    heddle_tile_add_origin((uintptr_t)heap_start);
    heddle_tile_add_origin((uintptr_t)stderr - (1ULL << BELOW_LIBC_BITS));
    heddle_tile_add_origin((uintptr_t)&file);
    owner = getpid();
}

/* The program must not find these variables, nor hand them on to its children. */
__attribute__((constructor(101))) static void start(void)
{
    image_path = getenv(TILE_IMAGE_VARIABLE);
    outcome_path = getenv(TILE_OUTCOME_VARIABLE);
    unsetenv(TILE_IMAGE_VARIABLE);
    unsetenv(TILE_OUTCOME_VARIABLE);
    heap_start = sbrk(0);
}

__attribute__((destructor(101))) static void finish(void)
{
    if (!owner || owner != getpid())
        return;
    heddle_tile_settle();

    const TileImage *image = &simulator->image;
    struct iovec parts[] = {{&simulator->outcome, sizeof simulator->outcome},
                            {simulator->counters, image->counters * sizeof(uint64_t)},
                            {simulator->sites, image->is_profiled * image->sites * sizeof(TileSite)},
                            {simulator->events, simulator->outcome.events * sizeof(TileEvent)}};
    int file = open(outcome_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    if (file < 0 || writev(file, parts, sizeof parts / sizeof *parts) < 0)
        give_up("write its results");
    close(file);
}

static uint64_t nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void preset_registers(const TileValue *arguments, void *const *symbols)
{
    for (const TilePreset *preset = presets; preset < presets + simulator->image.presets; preset++) {
        TileValue value = {preset->value};

        if (preset->kind == TILE_CONSTANT && simulator->outcome.calls > 0)
            break; /* constants come last, and stay */
        if (preset->kind == TILE_SYMBOL)
            value.pointer = symbols[preset->value];
        else if (preset->kind == TILE_ARGUMENT)
            value = arguments[preset->value];
        else if (preset->kind == TILE_FRAME)
            value.pointer = frames + preset->value;
        if (preset->is_pointer)
            heddle_tile_add_origin(value.bits);
        simulator->tiles[preset->tile].registers[preset->target].value = value;
    }
}

/* Leaves the result in arguments[0]. Returns 0 if the function is to run natively instead: outside a
 * simulation, outside a sample, or while the tiles are busy with another call of it. */
int heddle_tile_call(TileValue *arguments, void *const *symbols, NativeCall *call)
{
    if (!image_path || !outcome_path || atomic_flag_test_and_set(&is_running))
        return 0;
    if (!owner) {
        int saved = errno;
        load_image();
        errno = saved;
    }
    if (offered++ % (simulator->image.skipped_calls + 1)) {
        atomic_flag_clear(&is_running);
        return 0;
    }
    uint64_t started = nanoseconds();
    simulator->call = call;
    preset_registers(arguments, symbols);
    simulator->outcome.calls++;
    if (!heddle_tile_run()) {
        finish();
        _exit(STATUS_BROKEN);
    }
    simulator->outcome.nanoseconds += nanoseconds() - started;
    arguments[0] = simulator->result;
    atomic_flag_clear(&is_running);
    return 1;
}
