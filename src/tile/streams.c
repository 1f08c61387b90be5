/* streams.c: each tile's own stream of instructions. Registers are not limited, and a copy takes no time. */
#include "tile/binary.h"

#include "tile/conflict.h"
#include "tile/messages.h"

enum { FRAME_ALIGNMENT = 64, WEAKLY_TAKEN = 2, WEAKLY_NOT_TAKEN = 1 };

typedef struct {
    Binary *binary;
    const Mesh *mesh;
    const Messages *messages;
    TileImage image;
    GArray *stream[TILES_MOST], *presets, *sites, *lists;
    guint32 *registers[TILES_MOST]; /* by number */
    long *frames;                   /* by number: the offset plus one */
    bool *is_origin;                /* by number: it points to the start of an array */
} Writer;

static void preset(Writer *writer, int tile, const Item *item, guint32 target)
{
    TilePreset preset = {(guint32)tile, target, (guint32)(item->operation - ITEM_CONSTANT),
                         item->is_pointer || item->operation == ITEM_SYMBOL, item->value};

    if (item->operation == ITEM_FRAME && !writer->frames[item->number]) {
        writer->frames[item->number] = (long)writer->image.frame_bytes + 1;
        writer->image.frame_bytes += (guint64)(item->value / FRAME_ALIGNMENT + 1) * FRAME_ALIGNMENT;
    }
    if (item->operation == ITEM_FRAME)
        preset.value = writer->frames[item->number] - 1;
    g_array_append_val(writer->presets, preset);
}

static guint32 register_of(Writer *writer, guint64 tile, const Item *item)
{
    guint32 *target = &writer->registers[tile][item->number];

    if (!*target) {
        *target = writer->image.registers[tile]++;
        if (!item->home || item->operation == ITEM_FRAME)
            preset(writer, (int)tile, item, *target);
    }
    return *target;
}

static guint put(Writer *writer, guint64 tile, TileInstruction instruction)
{
    g_array_append_val(writer->stream[tile], instruction);
    return writer->stream[tile]->len - 1;
}

static void put_copy(Writer *writer, guint64 tile, guint32 target, guint32 source)
{
    put(writer, tile, (TileInstruction){TILE_COPY, .result = target, .operand = {source}});
}

static void put_ports(Writer *writer, GHashTable *table, const void *key, bool receives_first, unsigned line)
{
    const GArray *ports = g_hash_table_lookup(table, key);

    for (int turn = 0; ports && turn < 2; turn++)
        for (const Port *port = (const Port *)ports->data; port < (const Port *)ports->data + ports->len;
             port++) {
            guint32 tile = port->is_receive ? port->route.to : port->route.from;

            if ((port->is_receive == receives_first) == turn)
                continue;
            guint32 value = port->value ? register_of(writer, tile, port->value) : 0;
            put(writer, tile,
                port->is_receive ? (TileInstruction){value ? TILE_RECEIVE : TILE_WAIT, .result = value,
                                                     .extra = port->queue, .line = line}
                                 : (TileInstruction){value ? TILE_SEND : TILE_SIGNAL, .operand = {value},
                                                     .extra = port->queue, .line = line});
        }
}

static void put_sends(Writer *writer, const Item *item)
{
    put_ports(writer, writer->messages->after, item, false, item->line);
}

static guint32 add_site(Writer *writer, const Item *item)
{
    TileSite site = {item->trace->grain, .home = (guint32)item->trace->home};

    for (const Item *loop = item_loop(item); loop; loop = item_loop(loop))
        site.levels |= 1U << loop->cycle->level;
    g_array_append_val(writer->sites, site);
    if (writer->binary->sites)
        g_ptr_array_add(writer->binary->sites, (void *)item);
    return writer->sites->len - 1;
}

static guint32 add_arguments(Writer *writer, guint64 tile, const Item *call)
{
    guint32 start = writer->lists->len;

    for (int index = 0; index < call->count; index++)
        g_array_append_vals(
            writer->lists,
            &(guint32){index ? register_of(writer, tile, call->operand[index]) : (guint32)call->count - 1},
            1);
    return start;
}

static void put_instruction(Writer *writer, const Item *item)
{
    bool is_call = item->operation == TILE_CALL;
    guint32 site = item->trace && !is_call ? add_site(writer, item) : 0;

    each_tile (tile, item->tiles) {
        TileInstruction instruction = {(guint8)item->operation,
                                       (guint8)item->type,
                                       .occupancy = (guint16)cost_occupancy(writer->mesh, item),
                                       .latency = (guint16)cost_latency(writer->mesh, item),
                                       .result = register_of(writer, tile, item),
                                       .extra = is_call ? add_arguments(writer, tile, item) : site,
                                       .line = item->line,
                                       .value = item->value};

        for (int index = 0; index < (is_call ? 1 : item->count); index++)
            instruction.operand[index] = register_of(writer, tile, item->operand[index]);
        put(writer, tile, instruction);
        if (writer->is_origin[item->number])
            put(writer, tile, (TileInstruction){TILE_ORIGIN, .operand = {instruction.result}});
    }
}

static void put_sequence(Writer *writer, const Sequence *sequence);

static void put_results(Writer *writer, const Item *structure, int side, guint64 tiles)
{
    each (const Item, result, structure->results)
        each_tile (tile, result->tiles & tiles)
            put_copy(writer, tile, register_of(writer, tile, result),
                     register_of(writer, tile, result->operand[side]));
}

static guint put_branch(Writer *writer, guint64 tile, TileOperation operation, guint32 test,
                        const Item *structure, bool is_likely)
{
    return put(writer, tile,
               (TileInstruction){operation, .history = is_likely ? WEAKLY_TAKEN : WEAKLY_NOT_TAKEN,
                                 .operand = {test}, .line = structure->line});
}

static void aim(Writer *writer, guint64 tile, guint branch, guint target)
{
    g_array_index(writer->stream[tile], TileInstruction, branch).value = (long)target - (long)branch;
}

static guint64 tiles_in(const Sequence *sequence)
{
    guint64 tiles = 0;

    each (const Item, item, sequence->items)
        tiles |= item->tiles;
    return tiles;
}

/* A tile with nothing to do in the second arm sets that arm's results before it branches. */
static void put_choice(Writer *writer, const Item *choice)
{
    guint branch[TILES_MOST] = {0};
    guint64 both = writer->binary->counted ? 1 : tiles_in(choice->arm[1]);

    each (const Item, result, choice->results)
        both |= item_is_within(result->operand[1], choice) ? result->tiles : 0;
    put_results(writer, choice, 1, ~both);
    each_tile (tile, choice->tiles)
        branch[tile] = put_branch(writer, tile, TILE_JUMP_UNLESS,
                                  register_of(writer, tile, choice->operand[0]), choice, choice->share < 0.5);
    put_sequence(writer, choice->arm[0]);
    put_results(writer, choice, 0, G_MAXUINT64);
    each_tile (tile, both) {
        guint jump = put_branch(writer, tile, TILE_JUMP, 0, choice, true);
        aim(writer, tile, branch[tile], jump + 1);
        branch[tile] = jump;
    }
    put_sequence(writer, choice->arm[1]);
    put_results(writer, choice, 1, both);
    each_tile (tile, choice->tiles)
        aim(writer, tile, branch[tile], writer->stream[tile]->len);
}

/* The register in which a value survives the update of the loop's carries. */
static guint32 saved(Writer *writer, guint64 tile, const Item *loop, const Item *value)
{
    guint32 source = register_of(writer, tile, value);

    if (value->operation != ITEM_CARRY || value->owner != loop)
        return source;
    put_copy(writer, tile, writer->image.registers[tile], source);
    return writer->image.registers[tile]++;
}

static void close_loop(Writer *writer, guint64 tile, const Item *loop, guint top)
{
    g_autofree guint32 *next = g_new0(guint32, loop->carries->len + 1),
                       *last = g_new0(guint32, loop->results->len + 1);
    guint32 test = saved(writer, tile, loop, loop->operand[0]);

    each (const Item, carry, loop->carries)
        next[carry_index] = carry->tiles & TILE_BIT(tile) ? saved(writer, tile, loop, carry->operand[1]) : 0;
    each (const Item, result, loop->results)
        last[result_index] =
            result->tiles & TILE_BIT(tile) ? saved(writer, tile, loop, result->operand[0]) : 0;
    each (const Item, carry, loop->carries)
        if (next[carry_index])
            put_copy(writer, tile, register_of(writer, tile, carry), next[carry_index]);
    aim(writer, tile, put_branch(writer, tile, TILE_JUMP_IF, test, loop, true), top);
    each (const Item, result, loop->results)
        if (last[result_index])
            put_copy(writer, tile, register_of(writer, tile, result), last[result_index]);
}

static void put_loop(Writer *writer, const Item *loop)
{
    guint top[TILES_MOST] = {0};

    each (const Item, carry, loop->carries)
        each_tile (tile, carry->tiles)
            put_copy(writer, tile, register_of(writer, tile, carry),
                     register_of(writer, tile, carry->operand[0]));
    if (writer->binary->counted)
        put(writer, 0, (TileInstruction){TILE_ENTER, .extra = (guint32)loop->cycle->level});
    each_tile (tile, loop->tiles)
        top[tile] = writer->stream[tile]->len;
    each (const Item, carry, loop->carries)
        put_sends(writer, carry);
    put_sequence(writer, loop->arm[0]);
    each_tile (tile, loop->tiles)
        close_loop(writer, tile, loop, top[tile]);
}

static void put_region(Writer *writer, const Item *region)
{
    long marks = region->cycle->number * (writer->mesh->tiles + 1);

    put(writer, 0, (TileInstruction){TILE_MARK, .value = marks + writer->mesh->tiles});
    put_sequence(writer, region->arm[0]);
    put_results(writer, region, 0, G_MAXUINT64);
    each_tile (tile, region->tiles)
        put(writer, tile, (TileInstruction){TILE_MARK, .value = marks + (long)tile});
}

static void put_sequence(Writer *writer, const Sequence *sequence)
{
    const Item *owner = sequence->owner;
    GPtrArray *counted = writer->binary->counted;

    if (counted && owner) {
        put(writer, 0,
            (TileInstruction){TILE_COUNT,
                              .extra = owner->operation == ITEM_LOOP ? (guint32)owner->cycle->level : 0,
                              .value = counted->len});
        g_ptr_array_add(counted, (void *)sequence);
    }
    each (const Item, item, sequence->items) {
        put_ports(writer, writer->messages->before, item, true, item->line);
        if (item->operation == ITEM_CHOICE)
            put_choice(writer, item);
        else if (item->operation == ITEM_LOOP)
            put_loop(writer, item);
        else if (item->operation == ITEM_REGION)
            put_region(writer, item);
        else
            put_instruction(writer, item);
        each (const Item, result, item->results)
            put_sends(writer, result);
        put_sends(writer, item);
    }
    put_ports(writer, writer->messages->before, sequence, true, owner ? owner->line : 0);
}

/* A pointer from outside that is moved by a varying amount is taken to point to an array. */
static void find_origins(const Code *code, bool *is_origin)
{
    g_autoptr(GPtrArray) items = code_flatten(code->root);

    each (const Item, item, items) {
        if (item->operation == ITEM_CARRY
                ? induction_step(item) != NULL
                : item->operation == TILE_ADD && item->operand[1]->operation != ITEM_CONSTANT)
            is_origin[item->operand[0]->number] |= item->operand[0]->is_pointer;
        is_origin[item->number] |= item->is_pointer && item->operation != TILE_LOAD &&
                                   (!item->trace || item->trace->accessor->is_ordered);
    }
}

static int constants_last(const void *first, const void *second)
{
    return (((const TilePreset *)first)->kind == TILE_CONSTANT) -
           (((const TilePreset *)second)->kind == TILE_CONSTANT);
}

static void append(GByteArray *bytes, GArray *array)
{
    g_byte_array_append(bytes, (const guint8 *)array->data, array->len * g_array_get_element_size(array));
    g_array_unref(array);
}

static GByteArray *pack(Writer *writer, guint cycles)
{
    TileImage *image = &writer->image;
    GByteArray *bytes = g_byte_array_new();

    image->hardware = writer->mesh->hardware;
    image->hardware.banks = mesh_banks(writer->mesh);
    for (guint32 tile = 0; tile < image->tiles; tile++) {
        image->start[tile] = image->instructions;
        image->instructions += put(writer, tile, (TileInstruction){.operation = TILE_HALT}) + 1;
    }
    image->presets = writer->presets->len;
    image->sites = writer->sites->len;
    image->queues = writer->messages->routes->len;
    image->lists = writer->lists->len;
    image->is_profiled = writer->binary->counted;
    image->counters = image->is_profiled ? writer->binary->counted->len : cycles * (image->tiles + 1);
    memcpy(image->hops, writer->binary->network.hops, sizeof image->hops);
    g_byte_array_append(bytes, (const guint8 *)image, sizeof *image);
    for (guint32 tile = 0; tile < image->tiles; tile++)
        append(bytes, writer->stream[tile]);
    g_array_sort(writer->presets, constants_last);
    append(bytes, writer->presets);
    append(bytes, writer->sites);
    append(bytes, g_array_ref(writer->messages->routes));
    append(bytes, writer->lists);
    return bytes;
}

void binary_write(Binary *binary, const Code *code, const Mesh *mesh, guint cycles)
{
    g_autoptr(Messages) messages = messages_plan(code, mesh);
    g_autofree long *frames = g_new0(long, code->count);
    g_autofree bool *is_origin = g_new0(bool, code->count);
    g_autofree guint32 *registers = g_new0(guint32, (size_t)code->count * (size_t)mesh->tiles);
    Writer writer = {binary,
                     mesh,
                     messages,
                     {.tiles = (guint32)mesh->tiles},
                     .presets = g_array_new(false, false, sizeof(TilePreset)),
                     .sites = g_array_new(false, false, sizeof(TileSite)),
                     .lists = g_array_new(false, false, sizeof(guint32)),
                     .frames = frames,
                     .is_origin = is_origin};

    g_assert(mesh->tiles > 0);
    for (long tile = 0; tile < mesh->tiles; tile++) {
        writer.stream[tile] = g_array_new(false, false, sizeof(TileInstruction));
        writer.registers[tile] = registers + tile * code->count;
        writer.image.registers[tile] = 1;
    }
    find_origins(code, is_origin);
    put_sequence(&writer, code->root);
    binary->bytes = pack(&writer, cycles);
}
