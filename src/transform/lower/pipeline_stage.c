/* One stage of a pipeline: a loop over a batch that runs the stage's parts under their saved conditions. */
#include "transform/lower/pipeline.h"

typedef struct {
    const Layout *layout;
    const Pipeline *pipeline;
    int stage;
    Variable *turn, *item, *items, *counter;
    GPtrArray *parts;
    guint next;                        /* in `parts` */
    GPtrArray *before, *start, *after; /* statements: around the batch, and at the top of an iteration */
    GHashTable *opened;                /* the queues and locals that have been declared */
} Writer;

static Node *element(Writer *writer, const Queue *queue)
{
    if (g_hash_table_add(writer->opened, (void *)queue))
        g_ptr_array_add(
            writer->before,
            ir_declare(queue->pointer, ir_code(queue->pointer->type, "(%t)heddle_pipe_queue(&%v, %a)",
                                               queue->pointer->type, writer->turn, queue->column.offset)));
    return ir_index(ir_use(queue->pointer), ir_use(writer->item));
}

static const Queue *queue_of(const Writer *writer, const Value *value, const Part *version)
{
    each (Queue, queue, writer->layout->queues)
        if (queue->value == value && queue->version == version)
            return queue;
    return NULL;
}

static bool is_used_from(const Writer *writer, const Value *value, int stage)
{
    each (Part, user, value->users)
        if (pipeline_use_stage(writer->pipeline, value, user) >= stage)
            return true;
    return false;
}

/* The variable that stands for a value in a part, declared at the first use. A carried one stays in a
 * register for the whole batch. */
static Variable *local_of(Writer *writer, const Value *value, const Part *part)
{
    const Queue *queue = queue_of(writer, value, value->is_carried ? value_version(value, part) : NULL);
    bool is_sent =
        queue && pipeline_owner(value) < writer->stage && is_used_from(writer, value, writer->stage);
    Variable *local = is_sent ? queue->local : g_hash_table_lookup(writer->layout->locals, value);
    Variable *holder = is_sent ? NULL : g_hash_table_lookup(writer->layout->holders, value);

    if (!g_hash_table_add(writer->opened, local))
        return local;
    if (holder) {
        g_ptr_array_add(writer->before, ir_declare(local, ir_use(holder)));
        g_ptr_array_add(writer->after, ir_assign(ir_use(holder), ir_use(local)));
    } else {
        g_ptr_array_add(writer->start,
                        ir_declare(local, is_sent ? ir_convert(local->type, element(writer, queue))
                                                  : ir_integer(&type_int, 0)));
    }
    return local;
}

static Node *room_address(const Writer *writer, const Room *room)
{
    const Type *type = room->local->type;
    Node *low = room->low ? room->low : ir_long(0);

    if (room->kind == ROOM_PER_THREAD)
        return ir_code(type, "(%t)heddle_copy(%v.heddle_own, %a, %a)", type, writer->turn,
                       room->column.offset, low);
    return ir_code(type, "(%t)heddle_copy((char *)heddle_pipe_queue(&%v, %a), %v * %e, %a)", type,
                   writer->turn, room->column.offset, writer->item, room->column.size, low);
}

static bool is_defined_by_part(const Buffer *buffer)
{
    each (Part, part, buffer->parts)
        if (part->code->kind == NODE_DECLARATION && part->code->child[0]->variable == buffer->variable)
            return true;
    return false;
}

static Node *copy_bytes(Node *pointer, Variable *source)
{
    return ir_code(NULL, "__builtin_memcpy((void *)%e, &%v, sizeof %v);\n", pointer, source, source);
}

static Node *open_room(Writer *writer, const Room *room)
{
    const Buffer *buffer = room->buffer;
    bool is_new = g_hash_table_add(writer->opened, room->local),
         is_object = buffer->kind == BUFFER_LOCAL || buffer->array->base->kind == BASE_OBJECT;
    Node *use = ir_use(room->local);

    if (room->kind == ROOM_OWN_PLACE) {
        if (is_new && !is_defined_by_part(buffer))
            g_ptr_array_add(writer->start, ir_declare(room->local, NULL));
        return use;
    }
    if (room->kind == ROOM_PER_BATCH) {
        if (is_new) {
            g_ptr_array_add(writer->before, ir_declare(room->local, NULL));
            g_ptr_array_add(writer->before, copy_bytes(ir_address(use), buffer->variable));
            g_ptr_array_add(writer->after, copy_bytes(ir_address(ir_use(buffer->variable)), room->local));
        }
        return use;
    }
    Node *address = room_address(writer, room);
    if (buffer->is_live && buffer->kind == BUFFER_SCRATCH)
        address =
            ir_conditional(ir_binary(OP_EQUAL, ir_binary(OP_ADD, ir_use(writer->counter), ir_long(1)),
                                     polynomial_code(writer->layout->lowering->nest->root->end)),
                           ir_code(address->type, "%s%v", is_object ? "&" : "", buffer->variable), address);
    if (is_new)
        g_ptr_array_add(writer->start, ir_declare(room->local, address));
    use->type =
        is_object ? type_pointer_to(buffer->variable->type) : type_unqualified(buffer->variable->type);
    return is_object ? ir_dereference(use) : use;
}

/* A part's code in terms of the stage's own variables. */
static Node *relocated(Writer *writer, const Part *part)
{
    GHashTable *values = arena_table();
    const Node *definition = part->code->kind == NODE_DECLARATION ? part->code->child[0] : NULL;

    each (Value, value, part->values)
        if (ir_mentions(part->code, value->variable) && !(part->exit && value->is_carried))
            g_hash_table_insert(values, value->variable, ir_use(local_of(writer, value, part)));
    each (Room, room, writer->layout->rooms) {
        const Buffer *buffer = room->buffer;
        if (ir_mentions(part->code, buffer->variable) &&
            (buffer->kind != BUFFER_COPIED ||
             (!part->exit && (room->kind == ROOM_PER_BATCH || part->stage > buffer->last_writer->stage))))
            g_hash_table_insert(values, buffer->variable, open_room(writer, room));
    }
    Node *place = definition ? g_hash_table_lookup(values, definition->variable) : NULL;
    if (!place || place->kind == NODE_VARIABLE)
        return ir_substitute(part->code, values);
    Variable *initial = lowering_variable(writer->layout->lowering, "initial", definition->variable->type);
    return ir_code(NULL, "{\n%n%n}\n", ir_declare(initial, ir_substitute(definition->child[0], values)),
                   copy_bytes(place->child[0], initial));
}

/* Whether a later store always replaces one that is made after `part`, or at the top for NULL. */
static bool is_superseded(const Queue *queue, const Part *part)
{
    each (Part, writer, queue->value->writers)
        if (queue->version && !writer->guard && writer->index <= queue->version->index &&
            (!part || part->index < writer->index))
            return true;
    return false;
}

static void send(Writer *writer, const Part *part, GPtrArray *statements)
{
    each (Queue, queue, writer->layout->queues) {
        const Value *value = queue->value;
        if (!value || (part ? !part_has(value->writers, part)
                            : !value->is_carried || pipeline_owner(value) != writer->stage))
            continue;
        if (value->is_carried ? (part && (!queue->version || part->index > queue->version->index)) ||
                                    is_superseded(queue, part)
                              : !is_used_from(writer, value, writer->stage + 1))
            continue;
        Node *target = element(writer, queue);
        g_ptr_array_add(
            statements,
            ir_assign(target,
                      ir_convert(target->type, ir_use(local_of(writer, value, value->writers->pdata[0])))));
    }
}

static void write_part(Writer *writer, const Part *part, GPtrArray *statements)
{
    if (part->exit) {
        g_ptr_array_add(statements, ir_code(NULL, "%v = heddle_pipe_stop(&%v, %v, %d);\nbreak;\n",
                                            writer->items, writer->turn, writer->item, (long)part->exit));
        return;
    }
    g_ptr_array_add(statements, relocated(writer, part));
    send(writer, part, statements);
    if (writer->layout->notes_errno && part->flags & (EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO))
        g_ptr_array_add(statements,
                        ir_code(NULL, "heddle_pipe_note(&%v, %v * %d + %d);\n", writer->turn, writer->counter,
                                (long)writer->pipeline->parts->len, (long)part->index));
}

/* The guard of `part` that lies directly within `outer`; NULL if there is none. */
static const Guard *guard_within(const Part *part, const Guard *outer, bool *is_inside)
{
    const Guard *inner = NULL, *guard = part->guard;

    for (; guard && guard != outer; guard = guard->outer)
        inner = guard;
    *is_inside = guard == outer;
    return inner;
}

static Node *flag_of(Writer *writer, const Part *part, const Guard *guard)
{
    Node *flag = NULL;

    each (Value, value, part->values)
        if (value->variable == guard->flag)
            flag = ir_use(local_of(writer, value, part));
    return guard->holds ? flag : ir_unary(OP_NOT, flag);
}

/* In the stages after the one with the exits, a batch's last iteration stops where it did there. */
static bool follows_exits(const Writer *writer)
{
    each (Part, part, writer->pipeline->parts)
        if (part->exit)
            return part->stage < writer->stage;
    return false;
}

static Node *write_block(Writer *writer, const Guard *outer, int exits_passed)
{
    GPtrArray *statements = arena_list();
    const Guard *previous = NULL;
    Node *branch = NULL;

    while (writer->next < writer->parts->len) {
        const Part *part = writer->parts->pdata[writer->next];
        bool is_inside = false;
        const Guard *guard = guard_within(part, outer, &is_inside);
        if (!is_inside)
            break;
        if (guard && previous && guard->flag == previous->flag) {
            branch->child[2] = write_block(writer, guard, exits_passed);
            continue;
        }
        if (part->exits_before > exits_passed && follows_exits(writer))
            g_ptr_array_add(statements,
                            ir_code(NULL, "if (heddle_pipe_stopped(&%v, %v, %d))\n%n", writer->turn,
                                    writer->item, (long)part->exits_before, ir_node(NODE_BREAK, NULL, 0)));
        exits_passed = part->exits_before;
        previous = guard;
        if (guard) {
            Node *flag = flag_of(writer, part, guard);
            g_ptr_array_add(statements, branch = ir_if(flag, write_block(writer, guard, exits_passed), NULL));
        } else {
            write_part(writer, part, statements);
            writer->next++;
        }
    }
    return outer ? ir_block(statements) : ir_code(NULL, "%l", statements);
}

/* The stage's own parts, and the recomputed ones that they need. */
static GPtrArray *parts_of_stage(const Pipeline *pipeline, int stage)
{
    GPtrArray *parts = arena_list();

    for (guint index = pipeline->parts->len; index-- > 0;) {
        Part *part = pipeline->parts->pdata[index];
        bool is_needed = !part->is_recomputed && part->stage == stage;
        each (Value, value, part->values)
            each (Part, user, value->users)
                is_needed |= part->is_recomputed && part_has(value->writers, part) && part_has(parts, user);
        if (is_needed)
            g_ptr_array_insert(parts, 0, part);
    }
    return parts;
}

static Writer writer_new(const Layout *layout, int stage, Variable *turn)
{
    Lowering *lowering = layout->lowering;

    return (Writer){layout,
                    layout->pipeline,
                    stage,
                    turn,
                    layout->item,
                    layout->items,
                    lowering->nest->root->counter->code->variable,
                    parts_of_stage(layout->pipeline, stage),
                    0,
                    arena_list(),
                    arena_list(),
                    arena_list(),
                    arena_table()};
}

static Node *iteration(Writer *writer, Node *body, bool may_send_counter)
{
    const Queue *queue = may_send_counter ? queue_of(writer, NULL, NULL) : NULL;
    Node *counter = ir_code(&type_long, "%v.heddle_first + %v", writer->turn, writer->item);

    if (queue && !writer->stage)
        body = ir_code(NULL, "%n%n", ir_assign(element(writer, queue), ir_use(writer->counter)), body);
    body = ir_code(NULL, "%l%n", writer->start, body);
    if (!ir_mentions(body, writer->counter))
        return body;
    return ir_code(NULL, "%n%n",
                   ir_declare(writer->counter, queue && writer->stage ? element(writer, queue) : counter),
                   body);
}

Node *pipeline_stage(const Layout *layout, int stage, Variable *turn)
{
    Writer writer = writer_new(layout, stage, turn);
    GPtrArray *first = arena_list(), *copies = arena_list();

    send(&writer, NULL, first);
    Node *body = write_block(&writer, NULL, 0);
    each (Room, room, layout->rooms)
        if (room->buffer->kind == BUFFER_COPIED && room->kind == ROOM_PER_ITERATION &&
            room->buffer->last_writer->stage == stage)
            g_ptr_array_add(copies, copy_bytes(open_room(&writer, room)->child[0], room->buffer->variable));
    if (copies->len && layout->pipeline->exits)
        body = ir_code(NULL, "do {\n%n} while (0);\n", body);
    body = iteration(&writer, ir_code(NULL, "%l%n%l", first, body, copies), true);
    return ir_code(
        NULL, "%l%n%n%l", writer.before,
        ir_declare(writer.items, ir_code(&type_long, "%v.heddle_items", turn)),
        ir_counted_loop(writer.item, ir_long(0), ir_use(writer.items), ir_node(NODE_BLOCK, NULL, 1, body)),
        writer.after);
}

Node *pipeline_exit(const Layout *layout, const Part *exit, Variable *turn)
{
    Writer writer = writer_new(layout, layout->pipeline->stages.count, turn);
    Node *body = iteration(&writer, relocated(&writer, exit), false);

    return ir_code(NULL, "%l%n%n", writer.before,
                   ir_mentions(body, writer.item)
                       ? ir_declare(writer.item, ir_code(&type_long, "%v.heddle_items - 1", turn))
                       : NULL,
                   body);
}
