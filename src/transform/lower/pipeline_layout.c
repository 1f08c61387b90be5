/* Where a pipeline keeps what its stages share. */
#include "analysis/graph/builder.h"
#include "transform/lower/pipeline.h"

enum { CACHE_LINE = 64, SMALL_OBJECT = 16, SMALL_STATE = 2048 };

int pipeline_use_stage(const Pipeline *pipeline, const Value *value, const Part *user)
{
    return user->exit && ir_mentions(user->code, value->variable) ? pipeline->stages.count : user->stage;
}

int pipeline_owner(const Value *value)
{
    int stage = STAGES_MOST;

    each (Part, writer, value->writers)
        stage = MIN(stage, writer->stage);
    return stage;
}

static bool has_same_name(const Node *node, const void *data)
{
    const Variable *variable = data;

    return node->variable ? node->variable != variable && g_strcmp0(node->variable->name, variable->name) == 0
                          : node->function && g_str_equal(node->function->name, variable->name);
}

/* All are declared at the top of a stage, so a variable keeps its name only where that hides nothing. */
static Variable *local_for(const Layout *layout, const Variable *variable, GHashTable *named)
{
    Variable *local = arena_copy(variable);

    *local = (Variable){.name = variable->name, .type = variable->type, .is_defined = true};
    if (ir_is_register(variable))
        local->type = type_unqualified(variable->type);
    if (!g_hash_table_add(named, (void *)variable) ||
        ir_find(layout->lowering->nest->root->code, has_same_name, variable))
        local->name = lowering_variable(layout->lowering, variable->name, local->type)->name;
    return local;
}

static Column column_of(long size)
{
    size = size >= SMALL_OBJECT ? (size + CACHE_LINE - 1) & -CACHE_LINE : MAX(size, 1);
    return (Column){NULL, ir_long(size), MIN(size & -size, CACHE_LINE)};
}

static void add_queue(Layout *layout, const Value *value, const Part *version, Variable *local)
{
    const Type *type = local->type->is_bool ? &type_int : local->type;
    Variable *pointer =
        lowering_variable(layout->lowering, arena_printf("%s_queue", local->name), type_pointer_to(type));

    g_ptr_array_add(
        layout->queues,
        arena_copy(&((Queue){value, version, local, pointer, {NULL, ir_long(type->size), type->size}})));
}

/* It is volatile, or gcc packs neighbouring holders into a vector and keeps the loops' variables there. */
static Variable *holder_for(const Layout *layout, const Variable *variable)
{
    const char *name =
        variable->type->name ? variable->type->name : arena_printf("__typeof__(%s)", variable->name);
    Type type = {TYPE_OTHER, arena_printf("volatile %s", name), .size = variable->type->size};

    return lowering_variable(layout->lowering, arena_printf("%s_so_far", variable->name), arena_copy(&type));
}

static void add_queues(Layout *layout, const Value *value, GHashTable *named)
{
    g_autoptr(GHashTable) versions = g_hash_table_new(NULL, NULL);
    Variable *local = local_for(layout, value->variable, named);

    g_hash_table_insert(layout->locals, (void *)value, local);
    if (type_has_variable_size(local->type))
        lowering_fail(layout->lowering, "a pointer to a variable-length array cannot pass between stages");
    if (value->is_carried)
        g_hash_table_insert(layout->holders, (void *)value, holder_for(layout, value->variable));
    each (Part, user, value->users) {
        Part *version = value->is_carried ? value_version(value, user) : NULL;
        if (!value->writers->len || ((Part *)value->writers->pdata[0])->is_recomputed ||
            (value->is_carried && user->exit) ||
            pipeline_use_stage(layout->pipeline, value, user) <= pipeline_owner(value) ||
            !g_hash_table_add(versions, version))
            continue;
        add_queue(layout, value, version,
                  g_hash_table_size(versions) == 1 ? local : local_for(layout, value->variable, named));
    }
}

static RoomKind room_kind(const Layout *layout, const Buffer *buffer)
{
    if (buffer->kind == BUFFER_COPIED) {
        each (Part, part, buffer->parts)
            if (!part->exit && part->stage > buffer->last_writer->stage)
                return ROOM_PER_ITERATION;
        return buffer->is_movable && buffer->variable->type->size <= SMALL_STATE ? ROOM_PER_BATCH
                                                                                 : ROOM_OWN_PLACE;
    }
    if (!pipeline_is_one_stage(buffer->parts))
        return ROOM_PER_ITERATION;
    if (buffer->kind == BUFFER_SCRATCH)
        return layout->pipeline->stages.is_sequential[((Part *)buffer->parts->pdata[0])->stage]
                   ? ROOM_OWN_PLACE
                   : ROOM_PER_THREAD;
    each (Queue, queue, layout->queues)
        if (queue->local->type->kind == TYPE_POINTER)
            return ROOM_PER_ITERATION;
    return buffer->may_escape ? ROOM_PER_ITERATION : ROOM_OWN_PLACE;
}

static void measure_scratch(Lowering *lowering, Room *room)
{
    const char *name = room->buffer->variable->name;
    const Extent *extent = extent_of_references(lowering->region->graph, room->buffer->array->references);

    if (!extent) {
        lowering_fail(lowering, arena_printf("the extent of %s is not known", name));
        return;
    }
    requirement_add(lowering->requirements, "strides are not negative", isl_set_copy(extent->requirement));
    room->low = ir_use(
        lowering_constant(lowering, lowering->declarations, arena_printf("%s_low", name), extent->low));
    room->column.alignment = CACHE_LINE;
    room->column.size =
        ir_use(lowering_constant(lowering, lowering->declarations, arena_printf("%s_bytes", name),
                                 ir_code(&type_long, "heddle_copy_size(%a, %a)", room->low, extent->high)));
}

static void add_room(Layout *layout, const Buffer *buffer, GHashTable *named)
{
    const Variable *variable = buffer->variable;
    bool is_object = buffer->kind == BUFFER_LOCAL || buffer->array->base->kind == BASE_OBJECT;
    Room *room =
        arena_copy(&((Room){buffer, room_kind(layout, buffer), .column = column_of(variable->type->size)}));
    const Type *type = is_object ? type_pointer_to(variable->type) : type_unqualified(variable->type);

    if (room->kind == ROOM_OWN_PLACE && buffer->kind != BUFFER_LOCAL)
        return;
    if (type_has_variable_size(type))
        type = arena_copy(&((Type){
            TYPE_OTHER, arena_printf(is_object ? "__typeof__(&%s)" : "__typeof__(%s + 0)", variable->name),
            .size = type->size}));
    room->local = room->kind == ROOM_OWN_PLACE
                      ? local_for(layout, variable, named)
                      : lowering_variable(layout->lowering, arena_printf("%s_own", variable->name),
                                          room->kind == ROOM_PER_BATCH ? variable->type : type);
    if (buffer->kind == BUFFER_SCRATCH && (!is_object || variable->type->size <= 0))
        measure_scratch(layout->lowering, room);
    else if (room->kind == ROOM_PER_THREAD)
        room->column = column_of(MAX(variable->type->size, CACHE_LINE));
    g_ptr_array_add(layout->rooms, room);
}

static int by_alignment(const void *first, const void *second)
{
    return (int)((*(Column *const *)second)->alignment - (*(Column *const *)first)->alignment);
}

static Node *line_up(GPtrArray *columns)
{
    Node *offset = ir_long(0);

    g_ptr_array_sort(columns, by_alignment);
    each (Column, column, columns) {
        column->offset = offset;
        offset = ir_binary(OP_ADD, offset, column->size);
    }
    return offset;
}

Layout *pipeline_layout(Lowering *lowering)
{
    const Pipeline *pipeline = lowering->region->pipeline;
    Layout *layout = arena_copy(
        &((Layout){lowering, pipeline, arena_list(), arena_list(), arena_table(), .holders = arena_table()}));
    GPtrArray *shared = arena_list(), *own = arena_list();
    GHashTable *named = arena_table();

    layout->item = lowering_variable(lowering, "item", &type_long);
    layout->items = lowering_variable(lowering, "items", &type_long);
    each (Value, value, pipeline->values)
        add_queues(layout, value, named);
    if (!pipeline->options.recomputes)
        add_queue(layout, NULL, NULL, lowering->nest->root->counter->code->variable);
    each (Buffer, buffer, pipeline->buffers)
        if (buffer->parts->len)
            add_room(layout, buffer, named);
    each (Queue, queue, layout->queues)
        g_ptr_array_add(shared, &queue->column);
    each (Room, room, layout->rooms)
        if (room->kind >= ROOM_PER_THREAD)
            g_ptr_array_add(room->kind == ROOM_PER_THREAD ? own : shared, &room->column);
    layout->item_bytes = line_up(shared);
    layout->own_bytes = line_up(own);
    each (Part, part, pipeline->parts)
        layout->notes_errno |= !part->exit && part->flags & (EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO) &&
                               effects_errno_is_observed(lowering->nest->program->summaries);
    return layout;
}
