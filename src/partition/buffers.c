/* Memory: the graph's edges between parts, less those that a copy for each iteration in flight removes. */
#include "analysis/kernels/kernel.h"
#include "analysis/memory/address.h"
#include "analysis/memory/library.h"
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

/* A pointer that passes from one iteration to the next would lead to the wrong copy. */
static bool is_pointed_to(const Pipeline *pipeline, const Places *objects)
{
    each (Value, value, pipeline->values)
        if (value->variable->type->kind == TYPE_POINTER && value->is_carried &&
            places_overlap(
                points_to_objects(pipeline->graph->nest->program->points_to, ir_use(value->variable)),
                objects))
            return true;
    return false;
}

typedef struct {
    const Program *program;
    const Variable *variable;
    const Places *objects;
    const Node *part;
    GPtrArray *callees;
} Reach;

static bool defines(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

static bool is_own_variable(const Reach *reach, const Node *node)
{
    return node->kind == NODE_VARIABLE && node->variable->storage == STORAGE_AUTOMATIC &&
           (ir_find(reach->part, defines, node->variable) ||
            g_ptr_array_find(reach->callees, node->variable->owner, NULL));
}

static bool library_passes_pointers(const Reach *reach, const Node *call)
{
    const LibraryEntry *entry = library_find(call->child[0]->function);

    for (int index = 1; index < call->count; index++) {
        const Node *argument = ir_strip_casts(call->child[index]);
        const Type *target = argument->type->element;
        if (target && address_is_inside(target) && g_strcmp0(target->name, "struct _IO_FILE") != 0 &&
            !(argument->kind == NODE_ADDRESS && is_own_variable(reach, argument->child[0])))
            return true;
    }
    return !entry || entry->flags & (LIBRARY_READS_OUTSIDE | LIBRARY_WRITES_OUTSIDE);
}

/* Whether a pointer to the buffer may come from outside the part, or be left there. */
static bool passes_pointer(const Node *node, const void *data)
{
    const Reach *reach = data;
    Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;

    if (node->kind == NODE_CALL && callee && callee->is_library)
        return library_passes_pointers(reach, node);
    if (node->kind == NODE_CALL) {
        if (!callee || !callee->body || callee->is_replaceable || callee->is_variadic ||
            ir_mentions(callee->body, reach->variable))
            return true;
        if (!g_ptr_array_find(reach->callees, callee, NULL))
            g_ptr_array_add(reach->callees, callee);
    }
    if (node->kind == NODE_CAST &&
        (node->type->kind == TYPE_POINTER) != address_is_value(node->child[0]->type) &&
        node->type->kind != TYPE_VOID && !node->type->is_bool && node->child[0]->kind != NODE_INTEGER)
        return true;
    if (node->kind == NODE_ASSIGN && node->type->kind == TYPE_RECORD && address_is_inside(node->type))
        return true;
    return node->kind == NODE_OPAQUE ||
           (node->type && node->type->kind == TYPE_POINTER && ir_is_lvalue(node) &&
            !is_own_variable(reach, node) &&
            places_overlap(points_to_objects(reach->program->points_to, node), reach->objects));
}

/* The part reaches the buffer only through its name, so it can be given a copy. */
static bool goes_by_name(const Nest *nest, const Part *part, const Buffer *buffer, const Places *objects)
{
    Reach reach = {nest->program, buffer->variable, objects, nest_unhoist(nest, part->code), arena_list()};

    if (ir_find(reach.part, passes_pointer, &reach))
        return false;
    each (Function, callee, reach.callees)
        if (callee == nest->function || ir_find(callee->body, passes_pointer, &reach))
            return false;
    return true;
}

static bool may_touch(const Graph *graph, const Reference *reference, const Array *array)
{
    each (Overlap, overlap, graph->overlaps)
        if (overlap->standing == STANDING_POSSIBLE &&
            ((overlap->first == array && overlap->second == reference->array) ||
             (overlap->second == array && overlap->first == reference->array)))
            return true;
    return reference->array == array;
}

static bool is_copied(const Pipeline *pipeline, Buffer *buffer, const Places *objects)
{
    const Graph *graph = pipeline->graph;
    const Type *type = buffer->variable->type;

    if (buffer->array->base->kind != BASE_OBJECT || type->size <= 0 || type->size > LARGEST_COPY ||
        type_has_volatile_part(type))
        return false;
    each (Reference, reference, buffer->array->references)
        if (reference->access->invariant || reference->access->rows)
            return false;
    buffer->is_movable = true;
    each (Part, part, pipeline->parts) {
        bool is_user = part_has(buffer->parts, part), writes = false;
        each (Reference, reference, ((Statement *)graph->statements->pdata[part->index])->references)
            if (may_touch(graph, reference, buffer->array)) {
                is_user = true;
                writes |= reference->access->is_write;
            }
        if (is_user && !part_has(buffer->parts, part))
            g_ptr_array_add(buffer->parts, part);
        bool is_bound = is_user && !part->exit && !goes_by_name(graph->nest, part, buffer, objects);
        buffer->is_movable &= !is_bound;
        if (is_bound || (writes && !part->exit))
            buffer->last_writer = part;
    }
    return buffer->last_writer;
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
            !is_reused(graph, array))
            continue;
        buffer.parts = parts_using(pipeline, variable, array);
        const Places *objects =
            points_to_objects(graph->nest->program->points_to, nest_unhoist(graph->nest, array->base->code));
        if (graph_may_be_aliased(graph, array) || is_pointed_to(pipeline, objects) ||
            !is_scratch(pipeline, &buffer))
            buffer.kind = BUFFER_COPIED;
        if (buffer.kind == BUFFER_SCRATCH || is_copied(pipeline, &buffer, objects))
            g_ptr_array_add(pipeline->buffers, arena_copy(&buffer));
    }
}

/* What stays of a copied buffer's edges, link_buffer() adds. */
static const Buffer *buffer_of(const Pipeline *pipeline, const Dependence *edge)
{
    each (Buffer, buffer, pipeline->buffers)
        if (buffer->array == edge->source->array || buffer->array == edge->sink->array)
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
