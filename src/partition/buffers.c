/* Memory: the graph's edges between parts, less those that a copy for each iteration in flight removes. */
#include "analysis/kernels/kernel.h"
#include "ir/walk.h"
#include "partition/pipeline.h"

enum { LARGEST_COPY = 1 << 20, BYTES_PER_CYCLE = 16 };
static const double BUFFER_CYCLES = 30, ELEMENT_CYCLES = 2;

static Part *part_of(const Pipeline *pipeline, const Statement *statement)
{
    return pipeline->parts->pdata[statement->index];
}

static GPtrArray *parts_using(const Pipeline *pipeline, const Variable *variable, const Array *array)
{
    GPtrArray *parts = arena_list();

    each (Statement, statement, pipeline->graph->statements) {
        bool uses = variable && ir_mentions(statement->code, variable);
        each (Reference, reference, statement->references)
            uses |= reference->array == array;
        if (uses)
            g_ptr_array_add(parts, part_of(pipeline, statement));
    }
    return parts;
}

static bool is_reused(Graph *graph, const Array *array)
{
    each (Dependence, edge, graph_dependences(graph, graph->nest->root))
        if (edge->source && edge->source->array == array)
            return true;
    return false;
}

static bool is_scratch(const Pipeline *pipeline, Buffer *buffer)
{
    Graph *graph = pipeline->graph;
    Loop *root = graph->nest->root;

    if (!kernel_is_relocatable(buffer->array) || !kernel_is_written_first(graph, buffer->array, root))
        return false;
    buffer->is_live = kernel_is_live(graph, buffer->array);
    return !buffer->is_live || (root->is_counted && kernel_is_written_last(graph, buffer->array, root));
}

/* A pointer that passes between parts would lead to the wrong copy. */
static bool is_pointed_to(const Pipeline *pipeline, const Buffer *buffer, bool only_if_carried)
{
    const Nest *nest = pipeline->graph->nest;
    PointsTo *points_to = nest->program->points_to;
    const Places *objects = points_to_objects(points_to, nest_unhoist(nest, buffer->array->base->code));

    each (Value, value, pipeline->values)
        if (value->variable->type->kind == TYPE_POINTER && (value->is_carried || !only_if_carried) &&
            places_overlap(points_to_objects(points_to, ir_use(value->variable)), objects))
            return true;
    return false;
}

static bool is_copied(const Pipeline *pipeline, Buffer *buffer)
{
    const Base *base = buffer->array->base;
    long size = buffer->variable->type->size;

    if (base->kind != BASE_OBJECT || base->is_named_by_callee || base->is_exposed || size <= 0 ||
        size > LARGEST_COPY || is_pointed_to(pipeline, buffer, false))
        return false;
    each (Reference, reference, buffer->array->references) {
        Part *part = reference->statement ? part_of(pipeline, reference->statement) : NULL;
        if (reference->access->invariant || reference->access->rows ||
            type_has_volatile_part(buffer->variable->type))
            return false;
        if (part && reference->access->is_write &&
            (!buffer->last_writer || buffer->last_writer->index < part->index))
            buffer->last_writer = part;
    }
    return buffer->last_writer && !buffer->last_writer->exit;
}

void buffers_find(Pipeline *pipeline)
{
    Graph *graph = pipeline->graph;

    each (Variable, variable, pipeline->declared) {
        Buffer buffer = {BUFFER_LOCAL, .variable = variable};
        if (ir_is_register(variable))
            continue;
        each (Array, array, graph->arrays)
            buffer.array =
                array->base->kind == BASE_OBJECT && array->base->variable == variable ? array : buffer.array;
        buffer.parts = parts_using(pipeline, variable, buffer.array);
        buffer.may_escape =
            !buffer.array || buffer.array->base->is_exposed || graph_may_be_aliased(graph, buffer.array);
        g_ptr_array_add(pipeline->buffers, arena_copy(&buffer));
    }
    each (Array, array, graph->arrays) {
        Variable *variable = array->base->variable;
        Buffer buffer = {BUFFER_SCRATCH, variable, .array = array};
        if (!array->is_written || array->base->home ||
            (array->base->kind != BASE_OBJECT && array->base->kind != BASE_POINTER) ||
            graph_may_be_aliased(graph, array) || !is_reused(graph, array))
            continue;
        buffer.parts = parts_using(pipeline, variable, array);
        if (is_pointed_to(pipeline, &buffer, true) || !is_scratch(pipeline, &buffer))
            buffer.kind = BUFFER_COPIED;
        if (buffer.kind == BUFFER_SCRATCH || is_copied(pipeline, &buffer))
            g_ptr_array_add(pipeline->buffers, arena_copy(&buffer));
    }
}

static const Buffer *buffer_of(const Pipeline *pipeline, const Dependence *edge)
{
    each (Buffer, buffer, pipeline->buffers)
        if (buffer->kind != BUFFER_LOCAL && buffer->array == edge->source->array)
            return buffer;
    return NULL;
}

static void link_buffer(const Buffer *buffer, StageGraph *links)
{
    double cycles =
        buffer->kind == BUFFER_COPIED ? (double)buffer->variable->type->size / BYTES_PER_CYCLE
        : buffer->variable->type->kind == TYPE_ARRAY || buffer->variable->type->kind == TYPE_POINTER
            ? BUFFER_CYCLES
            : 0;

    traffic_add(links, buffer->parts, cycles + ELEMENT_CYCLES);
    each (Part, part, buffer->parts) {
        if (buffer->kind != BUFFER_COPIED || part->exit)
            continue;
        if (part->index <= buffer->last_writer->index)
            stage_graph_tie(links, buffer->last_writer->index, part->index);
        else
            stage_graph_link(links, buffer->last_writer->index, part->index, false);
    }
}

void buffers_link(const Pipeline *pipeline, StageGraph *links)
{
    Graph *graph = pipeline->graph;

    each (Dependence, edge, graph_dependences(graph, NULL))
        stage_graph_link(links, edge->from->index, edge->to->index, false);
    each (Dependence, edge, graph_dependences(graph, graph->nest->root))
        if (!buffer_of(pipeline, edge))
            stage_graph_link(links, edge->from->index, edge->to->index, true);
    each (Buffer, buffer, pipeline->buffers)
        link_buffer(buffer, links);
    each (Array, array, graph->arrays)
        if (array->is_written)
            traffic_add(links, parts_using(pipeline, NULL, array), ELEMENT_CYCLES);
}
