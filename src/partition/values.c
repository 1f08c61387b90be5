/* The scalars that parts share. One that passes from iteration to iteration ties its writers into a stage;
 * others only flow forward. Cheap ones that follow from the counter are computed wherever they are used. */
#include "ir/walk.h"
#include "partition/pipeline.h"

enum { LARGEST_RECOMPUTED = 24 };
static const double QUEUE_CYCLES = 1.5, BRANCH_CYCLES = 2, RECURRENCE_CYCLES = 2;

static bool is_under(const Guard *guard, const Guard *outer)
{
    while (guard && guard != outer)
        guard = guard->outer;
    return guard == outer;
}

static bool tests(const Part *part, const Variable *variable)
{
    for (const Guard *guard = part->guard; guard; guard = guard->outer)
        if (guard->flag == variable)
            return true;
    return false;
}

static void find_assigned(const Node *node, GPtrArray *found)
{
    Variable *target =
        node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]->variable : NULL;

    if (target && ir_is_register(target) && !g_ptr_array_find(found, target, NULL))
        g_ptr_array_add(found, target);
    each_child (child, node)
        find_assigned(child, found);
}

static GPtrArray *shared_scalars(const Pipeline *pipeline)
{
    GPtrArray *found = arena_list();

    each (Variable, variable, pipeline->declared)
        if (ir_is_register(variable))
            g_ptr_array_add(found, variable);
    each (Part, part, pipeline->parts)
        if (!part->exit)
            find_assigned(part->code, found);
    each (Part, part, pipeline->parts)
        each (Node, definition, ir_collect(part->code, NODE_DEFINITION))
            g_ptr_array_remove(found, definition->variable);
    return found;
}

static bool is_carried(const Pipeline *pipeline, const Variable *variable)
{
    const Nest *nest = pipeline->graph->nest;
    const Node *loop = nest->root->code;
    Node *test = ir_node(NODE_EVALUATE, NULL, 1, loop->child[LOOP_CONDITION]);
    Node *iteration = ir_node(NODE_BLOCK, NULL, 2, test->child[0] ? test : NULL, loop->child[LOOP_BODY]);

    return !g_ptr_array_find(pipeline->declared, variable, NULL) &&
           (liveness_usage(iteration, variable).may_read_first ||
            (g_ptr_array_find(nest->live, variable, NULL) &&
             !(nest->root->is_counted && loop_induction(nest->root, variable))));
}

static int leader_of(const int *leaders, int index)
{
    return leaders[index] == index ? index : leader_of(leaders, leaders[index]);
}

/* Joins each reader with the writers that reach it. */
static void join_lives(const Pipeline *pipeline, const Usage *usages, int *leaders)
{
    each (Part, reader, pipeline->parts)
        for (int index = reader->index - 1; index >= 0 && usages[reader->index].may_read_first; index--) {
            const Part *writer = pipeline->parts->pdata[index];
            if (writer->exit || !usages[index].may_write)
                continue;
            leaders[leader_of(leaders, index)] = leader_of(leaders, reader->index);
            if (usages[index].must_write && is_under(reader->guard, writer->guard))
                break;
        }
}

static void add_values(Pipeline *pipeline, Variable *variable)
{
    guint count = pipeline->parts->len;
    g_autofree Usage *usages = g_new0(Usage, count);
    g_autofree int *leaders = g_new0(int, count);
    g_autofree Value **values = g_new0(Value *, count);
    bool carried = is_carried(pipeline, variable);

    each (Part, part, pipeline->parts) {
        leaders[part->index] = carried ? 0 : part->index;
        if (ir_mentions(part->code, variable))
            usages[part->index] = liveness_usage(part->code, variable);
        usages[part->index].may_read_first |= tests(part, variable);
    }
    if (!carried)
        join_lives(pipeline, usages, leaders);
    each (Part, part, pipeline->parts) {
        Value **value = &values[leader_of(leaders, part->index)];
        if (!ir_mentions(part->code, variable) && !tests(part, variable))
            continue;
        if (!*value) {
            *value = arena_copy(&((Value){variable, arena_list(), arena_list(), carried, false}));
            g_ptr_array_add(pipeline->values, *value);
        }
        (*value)->is_flag |= tests(part, variable);
        g_ptr_array_add(part->values, *value);
        if (usages[part->index].may_write && !part->exit)
            g_ptr_array_add((*value)->writers, part);
        if (usages[part->index].may_read_first || !usages[part->index].may_write)
            g_ptr_array_add((*value)->users, part);
    }
}

static bool is_costly(const Node *node, G_GNUC_UNUSED const void *data)
{
    bool divides = node->operation == OP_DIVIDE || node->operation == OP_REMAINDER;

    return (ir_is_lvalue(node) && !(node->variable && ir_is_register(node->variable))) ||
           (node->type && node->type->kind == TYPE_FLOAT) ||
           (divides && ir_strip_casts(node->child[1])->kind != NODE_INTEGER);
}

static bool can_recompute(const Part *part)
{
    const Node *assignment = part->code->kind == NODE_EVALUATE ? part->code->child[0] : part->code;

    if (part->exit || assignment->kind != NODE_ASSIGN || assignment->operation != OP_NONE ||
        ir_has_effects(assignment->child[1]) || ir_find(assignment, is_costly, NULL) ||
        ir_size(assignment) > LARGEST_RECOMPUTED)
        return false;
    each (Value, value, part->values) {
        const Part *writer = value->writers->len == 1 ? value->writers->pdata[0] : NULL;
        if (value->is_carried || !writer ||
            (writer == part ? part_has(value->users, part) : !writer->is_recomputed))
            return false;
        each (Part, user, value->users)
            if (writer == part && user->exit && ir_mentions(user->code, value->variable))
                return false;
    }
    return true;
}

void values_find(Pipeline *pipeline)
{
    each (Variable, variable, shared_scalars(pipeline))
        add_values(pipeline, variable);
    each (Part, part, pipeline->parts)
        part->is_recomputed = pipeline->options.recomputes && can_recompute(part);
}

Part *value_version(const Value *value, const Part *reader)
{
    Part *version = NULL;

    each (Part, writer, value->writers)
        version = writer->index < reader->index ? writer : version;
    return version;
}

/* A temporary has one place in the queues, so its readers and writers keep their order. */
static void link_value(const Value *value, StageGraph *links)
{
    each (Part, writer, value->writers) {
        each (Part, other, value->writers)
            if (value->is_carried)
                stage_graph_tie(links, writer->index, other->index);
            else if (writer->index < other->index)
                stage_graph_link(links, writer->index, other->index, false);
        each (Part, user, value->users) {
            bool is_forward = value->is_carried || writer->index < user->index;
            if (!user->exit || value->is_flag)
                stage_graph_link(links, is_forward ? writer->index : user->index,
                                 is_forward ? user->index : writer->index, false);
        }
    }
}

void values_link(const Pipeline *pipeline, StageGraph *links)
{
    each (Value, value, pipeline->values) {
        GPtrArray *parts = arena_list();
        Part *writer = value->writers->len ? value->writers->pdata[0] : NULL;
        if (!writer || writer->is_recomputed)
            continue;
        if (value->is_carried)
            writer->weight = MAX(writer->weight, RECURRENCE_CYCLES);
        link_value(value, links);
        g_ptr_array_extend(parts, value->writers, NULL, NULL);
        g_ptr_array_extend(parts, value->users, NULL, NULL);
        traffic_add(links, parts, QUEUE_CYCLES + (value->is_flag ? BRANCH_CYCLES : 0));
    }
}
