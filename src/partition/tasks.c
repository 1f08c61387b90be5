#include "partition/tasks.h"

#include <string.h>

#include "ir/jumps.h"
#include "ir/walk.h"

enum { STATEMENT_DEPTH = 2 };
static const EffectFlags BINDING = EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD;

static bool resists_moving(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_OPAQUE || node->kind == NODE_CASE || node->kind == NODE_LABEL ||
           node->kind == NODE_COMPOUND || node->is_off || node->is_openmp ||
           (node->kind == NODE_DEFINITION && type_has_variable_size(node->variable->type));
}

static bool binds(const Node *node, const void *program)
{
    return node->kind == NODE_CALL &&
           effects_of_call(((const Program *)program)->summaries, node)->flags & BINDING;
}

bool tasks_can_assign(const Type *type)
{
    if (type->kind == TYPE_RECORD)
        each (Field, field, type->record->fields)
            if (field->type->is_const || !tasks_can_assign(field->type))
                return false;
    return type->kind == TYPE_ARRAY ? !type->element->is_const && tasks_can_assign(type->element)
                                    : type->kind != TYPE_OTHER && !type->is_volatile;
}

/* The variable is declared again after the run, with a copy of its value. */
static bool can_declare_later(const Unit *unit, const Node *declaration)
{
    Span span = declaration->span;

    each_child (definition, declaration) {
        const Variable *variable = definition->variable;
        if (definition->kind != NODE_DEFINITION || !definition->child[0] || variable->is_address_taken ||
            variable->is_irregular || variable->type->kind == TYPE_ARRAY || !tasks_can_assign(variable->type))
            return false;
    }
    return declaration->count && !unit->dialect.is_c89 && !ir_find_kind(declaration, NODE_LIST) &&
           !memchr(unit->text + span.begin, '{', span.end - span.begin);
}

const char *tasks_refuse_statement(const Program *program, const Node *statement)
{
    if (!statement->span.is_copyable || statement->has_directive || ir_find(statement, resists_moving, NULL))
        return "a statement cannot be copied into a task";
    if (statement->kind == NODE_DECLARATION && !can_declare_later(program->unit, statement))
        return "a declaration cannot be moved past the tasks";
    if (ir_find_exit(statement, JUMPS_ALL))
        return "a statement can jump out of the run";
    return ir_find(statement, binds, program) ? "a statement has effects that keep their order" : NULL;
}

bool tasks_are_adjacent(const Unit *unit, const Node *previous, const Node *statement)
{
    return previous->span.end <= statement->span.begin &&
           !memchr(unit->text + previous->span.end, '#', statement->span.begin - previous->span.end);
}

static Node *once(Namer *namer, Node *body)
{
    return ir_counted_loop(namer_variable(namer, "once", &type_long), ir_long(0), ir_long(1), body);
}

/* What a statement declares outlives its loop, so there it is only assigned. */
static Node *without_declaring(Node *statement)
{
    GPtrArray *parts = arena_list();

    if (statement->kind != NODE_DECLARATION)
        return ir_node(NODE_BLOCK, NULL, 1, statement);
    each_child (definition, statement) {
        Node *target = ir_use(definition->variable);
        target->span = definition->span;
        g_ptr_array_add(parts, ir_assign(target, definition->child[0]));
    }
    return ir_block(parts);
}

static Node *run_once(Namer *namer, const GPtrArray *parts, const GPtrArray *statements)
{
    Node *loop = once(namer, ir_block(parts)), *last = statements->pdata[statements->len - 1];

    loop->origin = last; /* what is live after that is live after the run */
    loop->span = last->span;
    loop->span.is_exact = loop->span.is_copyable = false;
    return loop;
}

Node *tasks_as_loop(const Unit *unit, const GPtrArray *statements)
{
    Namer *namer = namer_new(unit);
    GPtrArray *loops = arena_list();

    each (Node, statement, statements)
        g_ptr_array_add(loops, once(namer, without_declaring(statement)));
    return run_once(namer, loops, statements);
}

Node *tasks_as_nest(const Unit *unit, const GPtrArray *statements)
{
    return run_once(namer_new(unit), statements, statements);
}

Node *tasks_span(const GPtrArray *statements)
{
    Node *block = ir_block(statements);

    block->span = block->child[0]->span;
    block->span.end = block->child[block->count - 1]->span.end;
    block->span.is_copyable = false;
    return block;
}

static void link_statements(Run *run, guint first, guint second)
{
    run->is_linked[first][second] = run->is_linked[second][first] = true;
}

static void find_assigned(const Node *node, const Node *statement, GPtrArray *assigned)
{
    Variable *target =
        node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]->variable : NULL;

    if (target && !ir_defines(statement, target) && !g_ptr_array_find(assigned, target, NULL))
        g_ptr_array_add(assigned, target);
    each_child (child, node)
        find_assigned(child, statement, assigned);
}

static void link_users(Run *run, const Variable *variable)
{
    g_autoptr(GArray) users = g_array_new(false, false, sizeof(guint));

    each (Node, statement, run->statements)
        if (ir_mentions(statement, variable) || ir_defines(statement, variable))
            g_array_append_val(users, statement_index);
    for (guint first = 0; first < users->len; first++)
        for (guint second = 0; second < first; second++)
            link_statements(run, g_array_index(users, guint, first), g_array_index(users, guint, second));
}

/* A register that carries no value into any statement, as a shared counter does not, links none. */
static void link_by_names(Run *run, const Nest *nest)
{
    GPtrArray *assigned = arena_list();
    const Node *last = run->statements->pdata[run->statements->len - 1];

    each (Node, statement, run->statements) {
        find_assigned(statement, statement, assigned);
        if (statement->kind == NODE_DECLARATION)
            each_child (definition, statement) {
                g_ptr_array_add(run->declared, definition->variable);
                link_users(run, definition->variable);
            }
    }
    each (Variable, variable, assigned) {
        bool is_own = ir_is_register(variable) && !g_ptr_array_find(run->declared, variable, NULL);
        bool is_live = !is_own || liveness_after(nest->program->summaries, nest->function, last, variable);
        bool carries = is_live;
        each (Node, statement, run->statements)
            carries = carries || liveness_usage(statement, variable).may_read_first;
        if (is_own)
            g_ptr_array_add(run->assigned, variable);
        if (is_own && is_live)
            g_ptr_array_add(run->live, variable);
        if (is_own && carries)
            g_ptr_array_add(run->carried, variable);
        if (carries)
            link_users(run, variable);
    }
}

static bool find_statement(const Run *run, const Reference *reference, guint *index)
{
    return reference &&
           g_ptr_array_find(run->loops, loop_at_depth(reference->access->scope->loop, STATEMENT_DEPTH),
                            index);
}

static bool link_by_memory(Run *run, Graph *graph)
{
    /* Edges join statements. A load outside them all is known to meet no store only if it is stable. */
    each (Array, array, graph->arrays)
        each (Reference, reference, array->references)
            if (!reference->statement && !reference->access->invariant && !reference->access->rows)
                return false;
    each (Dependence, dependence, graph_dependences(graph, NULL)) {
        guint from = 0, to = 0;
        if (dependence->source && dependence->source->array->base->kind == BASE_SCALAR)
            continue;
        if (!find_statement(run, dependence->source, &from) || !find_statement(run, dependence->sink, &to))
            return false;
        link_statements(run, from, to);
    }
    return !polyhedra_failed();
}

static bool sets_errno(const Node *node, const void *summaries)
{
    return node->kind == NODE_CALL &&
           effects_of_call((Summaries *)summaries, node)->flags & (EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO);
}

static bool hides_a_name(const Run *run)
{
    each (Node, use, ir_collect(ir_block(run->statements), NODE_VARIABLE))
        each (Variable, variable, run->declared)
            if (use->variable != variable && g_strcmp0(use->variable->name, variable->name) == 0 &&
                (g_ptr_array_find(run->assigned, use->variable, NULL) ||
                 !ir_defines(ir_block(run->statements), use->variable)))
                return true;
    return false;
}

static const char *read_run(Run *run, Graph *graph)
{
    const Nest *nest = graph->nest;
    Summaries *summaries = nest->program->summaries;

    if (graph->failure)
        return graph->complaint;
    each (Hazard, hazard, nest->hazards)
        if (hazard->flags & BINDING)
            return "a statement has effects that keep their order";
    each (Loop, loop, nest->loops)
        if (loop->depth == STATEMENT_DEPTH)
            g_ptr_array_add(run->loops, loop);
    if (run->loops->len != run->statements->len || !link_by_memory(run, graph))
        return "the statements are too complex to analyze";
    link_by_names(run, nest);
    each (Node, statement, run->statements)
        run->sets_errno[statement_index] =
            ir_find(statement, sets_errno, summaries) && effects_errno_is_observed(summaries);
    return hides_a_name(run) ? "a declaration hides a variable that the run uses" : NULL;
}

Run *tasks_read_run(Graph *graph, const GPtrArray *statements, const char **reason)
{
    Run *run = arena_copy(&((Run){statements, arena_list(), arena_list(), arena_list(), .live = arena_list(),
                                  .carried = arena_list()}));

    return (*reason = read_run(run, graph)) ? NULL : run;
}

/* A task is named by its first statement, and a statement of another phase has none. */
enum { NO_TASK = -1 };

static void merge(int *task, int end, int one, int other)
{
    for (int index = 0; index < end; index++)
        if (task[index] == MAX(one, other))
            task[index] = MIN(one, other);
}

/* The team keeps the errno of the last task that sets it. Tasks that would get that wrong become one. */
static bool merge_for_errno(const Run *run, int *task, int end)
{
    for (int later = 0; later < end; later++)
        for (int earlier = 0; earlier < later && task[later] != NO_TASK; earlier++)
            if (run->sets_errno[earlier] && run->sets_errno[later] && task[earlier] > task[later]) {
                merge(task, end, task[earlier], task[later]);
                return true;
            }
    return false;
}

static int heaviest_first(const void *first, const void *second)
{
    double one = (*(Task *const *)first)->cycles, other = (*(Task *const *)second)->cycles;

    return (one < other) - (one > other);
}

static GPtrArray *divide_phase(const Run *run, const int *phases, int phase)
{
    int task[TASKS_MOST_STATEMENTS] = {0}, setters = 0, end = (int)run->statements->len;
    Task *named[TASKS_MOST_STATEMENTS] = {0};
    GPtrArray *tasks = arena_list();

    for (int later = 0; later < end; later++) {
        task[later] = phases[later] == phase ? later : NO_TASK;
        if (task[later] == NO_TASK)
            continue;
        setters += run->sets_errno[later];
        for (int earlier = 0; earlier < later; earlier++)
            if (task[earlier] != NO_TASK && run->is_linked[earlier][later])
                merge(task, later + 1, task[earlier], task[later]);
    }
    while (merge_for_errno(run, task, end))
        continue;
    for (int index = 0; index < end; index++) {
        if (task[index] == NO_TASK)
            continue;
        Task **own = &named[task[index]];
        if (!*own)
            g_ptr_array_add(tasks, *own = arena_copy(&((Task){arena_list(), arena_list(), 0})));
        g_ptr_array_add((*own)->statements, run->statements->pdata[index]);
        g_ptr_array_add((*own)->loops, run->loops->pdata[index]);
        (*own)->cycles += run->cycles[index];
    }
    if (setters < 2)
        g_ptr_array_sort(tasks, heaviest_first);
    return tasks;
}

GPtrArray *tasks_divide(const Run *run, int first, int end)
{
    int phases[TASKS_MOST_STATEMENTS] = {0};

    for (int index = first; index < end; index++)
        phases[index] = 1;
    return divide_phase(run, phases, 1);
}

bool tasks_must_follow(const Run *run, guint earlier, guint later)
{
    return run->is_linked[earlier][later] || (run->sets_errno[earlier] && run->sets_errno[later]);
}

bool tasks_keep_order(const Run *run, const int *phases)
{
    for (guint later = 0; later < run->statements->len; later++)
        for (guint earlier = 0; earlier < later; earlier++)
            if (phases[earlier] > phases[later] && tasks_must_follow(run, earlier, later))
                return false;
    return true;
}

GPtrArray *tasks_arrange(const Run *run, const int *phases)
{
    GPtrArray *arrangement = arena_list();
    int last = 0;

    for (guint index = 0; index < run->statements->len; index++)
        last = MAX(last, phases[index]);
    for (int phase = 0; phase <= last; phase++) {
        GPtrArray *tasks = divide_phase(run, phases, phase);
        if (tasks->len)
            g_ptr_array_add(arrangement, tasks);
    }
    return arrangement;
}
