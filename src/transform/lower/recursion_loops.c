/* recursion_loops.c: calls that a recursive function makes in a loop.
 *
 * The loop runs twice. A scout, which leaves out all that depends on the calls' results, only notes their
 * arguments. The calls are then made together, and the loop itself finds their results waiting. */
#include "transform/lower/recursion_parts.h"

#include "analysis/memory/liveness.h"
#include "ir/jumps.h"
#include "ir/print_scan.h"
#include "ir/walk.h"

enum { MOST_CALLS = 64, FEWEST_CALLS = 8, MOST_BYTES = 16384 };

typedef struct {
    Copier *copier;
    const Node *loop;
    GHashTable *late; /* a set of the variables that depend on results */
    Fork all;
    GHashTable *forks;           /* for each statement with calls that the scout notes, its Fork */
    const char *reached, *noted; /* the names of two counts of calls */
    long room;
} Scout;

static bool is_late(const Node *node, const void *data)
{
    const Scout *scout = data;

    return (node->kind == NODE_FUNCTION && node->function == scout->copier->function) ||
           (node->variable && g_hash_table_contains(scout->late, node->variable));
}

/* The statements that the scout leaves out: those that are late in anything but the statements inside them.
 */
static void find_late(const Scout *scout, const Node *statement, GPtrArray *found)
{
    bool is_compound = statement->kind == NODE_BLOCK || statement->kind == NODE_IF || ir_is_loop(statement);

    each_child (child, statement)
        if ((!is_compound || child->type || (ir_is_loop(statement) && child_index != LOOP_BODY)) &&
            ir_find(child, is_late, scout)) {
            g_ptr_array_add(found, (void *)statement);
            return;
        }
    each_child (child, statement)
        if (is_compound && !child->type)
            find_late(scout, child, found);
}

static GPtrArray *settle_late(Scout *scout)
{
    for (;;) {
        GPtrArray *statements = arena_list();
        bool has_grown = false;
        find_late(scout, scout->loop, statements);
        each (Node, statement, statements)
            each (Variable, variable, scout->copier->function->locals)
                if (ir_assigns(statement, variable) || ir_defines(statement, variable))
                    has_grown |= g_hash_table_add(scout->late, variable);
        each (Node, statement, statements)
            each (Variable, variable, scout->copier->function->parameters)
                if (ir_assigns(statement, variable))
                    has_grown |= g_hash_table_add(scout->late, variable);
        if (!has_grown)
            return statements;
    }
}

static bool holds_pointer(const Type *type)
{
    if (type->record)
        each (Field, field, type->record->fields)
            if (holds_pointer(field->type))
                return true;
    return type->kind == TYPE_POINTER || (type->kind == TYPE_ARRAY && holds_pointer(type->element));
}

static bool is_addressed(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_DEFINITION && node->variable->is_address_taken;
}

/* The variables of an iteration are gone when its call is made, so the call must have no way to them. */
static bool may_reach_iteration(const Scout *scout, const Node *call)
{
    const Node *body = scout->copier->function->body;

    if (!ir_find(scout->loop, is_addressed, NULL))
        return false;
    for (int index = 1; index < call->count; index++) {
        const Variable *variable = call->child[index]->variable;
        if (holds_pointer(call->child[index]->type) &&
            !(variable && variable->is_parameter && ir_is_register(variable) && !ir_assigns(body, variable)))
            return true;
    }
    return false;
}

static bool is_known_early(const Scout *scout, const Branch *branch)
{
    for (int index = 1; index < branch->call->count; index++)
        if (ir_find(branch->call->child[index], is_late, scout))
            return false;
    return !ir_find(branch->guard, is_late, scout) && !may_reach_iteration(scout, branch->call);
}

static bool writes_through_call(const Node *node, const void *data)
{
    const Copier *copier = data;

    return node->kind == NODE_CALL && node->child[0]->function != copier->function &&
           !copier_only_reads(copier->program, node);
}

static bool plan_statement(Scout *scout, const Node *statement)
{
    Copier *copier = scout->copier;
    Fork fork = scout->all;

    if (statement == scout->loop || ir_writes_memory(statement) ||
        ir_find(statement, writes_through_call, copier) || ir_find_exit(statement, JUMPS_ALL))
        return false;
    fork.branches = arena_list();
    fork_gather(&fork, statement, statement);
    each (Branch, branch, fork.branches) {
        const Zone *conflict = zones_find_conflict(copier, branch->call, branch->call, scout->loop);
        if (conflict)
            copier->conflict = conflict;
        if (conflict || !is_known_early(scout, branch))
            return false;
        g_ptr_array_add(scout->all.branches, branch);
    }
    g_hash_table_insert(scout->forks, (void *)statement, arena_copy(&fork));
    return true;
}

static Node *note_calls(Node *node, void *data)
{
    const Scout *scout = data;
    const Fork *fork = g_hash_table_lookup(scout->forks, node);
    GPtrArray *steps = arena_list();

    if (!fork || !fork->branches->len)
        return fork ? ir_code(NULL, "{\n}\n") : NULL;
    each (Node, step, fork_fill(fork))
        g_ptr_array_add(steps, ir_code(NULL, "%e;\n", step));
    return ir_code(NULL, "{\nif ((%s += %d) <= %d) {\n%l%s = (int)%s;\n}\n}\n", scout->reached,
                   (long)fork->branches->len, scout->room, steps, scout->noted, scout->reached);
}

static Node *take_results(Node *node, void *data)
{
    const Scout *scout = data;
    const Fork *fork = g_hash_table_lookup(scout->forks, node);

    if (!fork || !fork->branches->len)
        return fork ? node : NULL;
    return ir_code(NULL, node->kind == NODE_DECLARATION ? "%s += %d;\n%n" : "{\n%s += %d;\n%n}\n",
                   scout->reached, (long)fork->branches->len, fork_use_results(fork, node));
}

static bool is_initialized(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable && node->child[0];
}

static bool has_value_before(const Scout *scout, const Variable *variable)
{
    Node *body = scout->copier->function->body;
    const Node *start = scout->loop->child[LOOP_START];
    const Node *first = start && start->kind == NODE_EVALUATE ? start->child[0] : NULL;

    if (first && first->kind == NODE_ASSIGN && first->operation == OP_NONE &&
        first->child[0]->variable == variable && !ir_mentions(first->child[1], variable))
        return false;
    return variable->is_parameter || ir_find(body, is_initialized, variable) ||
           ir_assigns(ir_replace(body, scout->loop, ir_block(arena_list())), variable);
}

/* The scout works on its own copies of the variables that it changes. */
static Node *write_scout(Scout *scout, Node *loop)
{
    GPtrArray *declarations = arena_list();
    GHashTable *copies = arena_table();

    each (Node, use, ir_collect(loop, NODE_VARIABLE)) {
        Variable *variable = use->variable;
        if (!ir_assigns(loop, variable) || ir_defines(loop, variable) || is_late(use, scout) ||
            g_hash_table_contains(copies, variable))
            continue;
        Variable *copy = namer_variable(scout->copier->namer, variable->name, variable->type);
        g_hash_table_insert(copies, variable, ir_use(copy));
        g_ptr_array_add(declarations, ir_declare(copy, has_value_before(scout, variable) ? use : NULL));
    }
    return ir_code(NULL, "%l%n", declarations, ir_substitute(ir_rewrite(loop, note_calls, scout), copies));
}

static long room_for_calls(const Function *function)
{
    long bytes = MAX(function->type->element->size, 1);

    each (Variable, parameter, function->parameters)
        bytes += parameter->type->size;
    return MIN(MOST_BYTES / bytes, MOST_CALLS);
}

static void name_parts(Scout *scout)
{
    GHashTableIter iterator;
    void *value = NULL;

    scout->all.array = copier_name(scout->copier, "calls");
    scout->reached = copier_name(scout->copier, "reached");
    scout->noted = copier_name(scout->copier, "noted");
    g_hash_table_iter_init(&iterator, scout->forks);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        Fork *fork = value;
        fork->array = scout->all.array;
        fork->offset = arena_printf("%s - %u + ", scout->reached, fork->branches->len);
        fork->is_made = arena_printf("%s <= %s", scout->reached, scout->noted);
    }
}

Node *copier_split_loop(Copier *copier, Node *loop)
{
    Scout scout = {copier,        loop,
                   arena_table(), {copier, .branches = arena_list()},
                   arena_table(), .room = room_for_calls(copier->function)};

    if (!ir_find(loop, is_late, &scout) || scout.room < FEWEST_CALLS || ir_find_exit(loop, JUMP_FAR) ||
        ir_is_macro_wrapper(loop) || ir_find_kind(copier->function->body, NODE_GOTO))
        return loop;
    each (Node, statement, settle_late(&scout))
        if (!plan_statement(&scout, statement))
            return loop;
    if (!scout.all.branches->len || !fork_can_cross(&scout.all, loop, loop))
        return loop;

    name_parts(&scout);
    copier->divides = true;
    Node *start = fork_start(&scout.all, scout.noted);
    return ir_code(NULL, "{\n%s %s[%d];\nlong %s = 0;\nint %s = 0;\n%n%n%s = 0;\n%n}\n", copier->record,
                   scout.all.array, scout.room, scout.reached, scout.noted, write_scout(&scout, loop),
                   copier->surveyor ? ir_code(NULL, "if (!%e) {\n%s = 0;\n}\n", start, scout.noted)
                                    : ir_code(NULL, "%e;\n", start),
                   scout.reached, ir_rewrite(loop, take_results, &scout));
}

/* The new value that a statement gives a parameter, if that is all it does. */
static Node *new_value(const Node *statement, Variable **parameter)
{
    Node *step = statement->kind == NODE_EVALUATE ? statement->child[0] : NULL;

    if (!step || step->kind != NODE_ASSIGN || step->child[0]->kind != NODE_VARIABLE ||
        ir_has_effects(step->child[1]))
        return NULL;
    *parameter = step->child[0]->variable;
    if (!(*parameter)->is_parameter)
        return NULL;
    if (step->operation == OP_NONE)
        return step->child[1];
    bool is_alike = step->type->kind == TYPE_POINTER || type_equal(step->type, step->child[1]->type);
    return is_alike && step->type->size >= type_int.size
               ? ir_binary(step->operation, step->child[0], step->child[1])
               : NULL;
}

static GPtrArray *statements_of(const Node *block, int first, int end)
{
    GPtrArray *statements = arena_list();

    for (int index = first; index < end; index++)
        g_ptr_array_add(statements, block->child[index]);
    return statements;
}

static bool has_name_of(const Node *node, const void *variable)
{
    const char *name = node->variable ? node->variable->name : node->function ? node->function->name : NULL;

    return g_strcmp0(name, ((const Variable *)variable)->name) == 0;
}

static bool hides_name_in(const Node *node, const void *code)
{
    return node->kind == NODE_DEFINITION && ir_find(code, has_name_of, node->variable);
}

static bool defines_one_of(const Node *node, const void *words)
{
    return node->kind == NODE_DEFINITION && g_hash_table_contains((GHashTable *)words, node->variable->name);
}

/* Only the text shows the enumerators and types that the rest of `whole` names. */
static bool hides_later_word(const Unit *unit, const Node *part, const Node *whole)
{
    return part->span.end < whole->span.end &&
           ir_find(part, defines_one_of, scan_expanded_words(unit, part->span.end, whole->span.end));
}

/* `statement`, then `call`. Last assignments move into the arguments, so that the call follows its sibling.
 */
static Node *end_with_call(const Unit *unit, Node *statement, Node *call)
{
    GPtrArray *statements = arena_list();
    Variable *parameter = NULL;

    if (statement && statement->kind == NODE_BLOCK)
        statements = statements_of(statement, 0, statement->count);
    else if (statement)
        g_ptr_array_add(statements, statement);
    for (Node *value;
         statements->len && (value = new_value(statements->pdata[statements->len - 1], &parameter));) {
        GHashTable *values = arena_table();
        g_hash_table_insert(values, parameter, value);
        call = ir_substitute(call, values);
        g_ptr_array_remove_index(statements, statements->len - 1);
    }
    Node *last = statement && statements->len ? statements->pdata[statements->len - 1] : NULL;
    if (last && last->kind == NODE_IF && !ir_find(last, hides_name_in, call) &&
        !hides_later_word(unit, last, statement))
        statements->pdata[statements->len - 1] =
            ir_if(last->child[0], end_with_call(unit, last->child[1], call),
                  end_with_call(unit, last->child[2], call));
    else
        g_ptr_array_add(statements, ir_node(NODE_EVALUATE, NULL, 1, call));
    return ir_block(statements);
}

/* The number of statements that only declare variables, none of which is read before it is written. */
static int count_idle_declarations(const Node *body)
{
    int count = 0;

    while (count < body->count && body->child[count]->kind == NODE_DECLARATION)
        count++;
    Node *rest = ir_block(statements_of(body, count, body->count));
    for (int index = 0; index < count; index++)
        each_child (child, body->child[index])
            if (child->kind != NODE_DEFINITION || child->child[0] || !ir_is_register(child->variable) ||
                liveness_usage(rest, child->variable).may_read_first)
                return index;
    return count;
}

/* NULL unless the loop makes such a call too. */
static Node *call_with_parameters(const Function *function, const Node *loop)
{
    GPtrArray *operands = arena_list();

    each (Node, call, ir_collect(loop, NODE_CALL))
        if (!operands->len && recursion_is_call(function, call))
            g_ptr_array_add(operands, call->child[0]);
    each (Variable, parameter, function->parameters) {
        if (!operands->len || !ir_is_register(parameter))
            return NULL;
        g_ptr_array_add(operands, ir_use(parameter));
    }
    return ir_node_of_list(NODE_CALL, &type_void, operands);
}

/* Where a function starts with a loop, only its parameters lead from one iteration to the next. */
Node *copier_unwind_tail(const Copier *copier)
{
    const Function *function = copier->function;
    Node *body = function->body;
    int place = count_idle_declarations(body);
    Node *loop = place < body->count ? body->child[place] : NULL;

    if (!loop || !ir_is_loop(loop) || loop->kind == NODE_DO || loop->child[LOOP_START] ||
        loop->child[LOOP_STEP] || function->type->element->kind != TYPE_VOID ||
        ir_find_kind(body, NODE_GOTO) || ir_find_exit(loop->child[LOOP_BODY], JUMP_BREAK | JUMP_CONTINUE))
        return body;
    Node *call = call_with_parameters(function, loop);
    if (!call || ir_find(loop, hides_name_in, call) ||
        ir_find(loop, fork_declares_unseen_name, copier->program->unit))
        return body;
    Node *again = end_with_call(copier->program->unit, loop->child[LOOP_BODY], call),
         *condition = loop->child[LOOP_CONDITION];
    Node *rest = place + 1 < body->count ? ir_block(statements_of(body, place + 1, body->count)) : NULL;
    GPtrArray *statements = statements_of(body, 0, place);
    g_ptr_array_add(statements, condition ? ir_if(condition, again, rest) : again);
    return ir_block(statements);
}
