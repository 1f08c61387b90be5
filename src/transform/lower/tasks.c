/* Tasks are the iterations of a shared loop. Values leave them, and the fallback, through new variables. */
#include "transform/lower/tasks.h"

#include "ir/print.h"
#include "transform/lower/lowering.h"

typedef struct {
    Lowering *lowering;
    const Run *run;
    GHashTable *results; /* Variable to the Variable that takes its value out */
} Writer;

static void declare_results(Writer *writer, const GPtrArray *variables, GPtrArray *statements)
{
    each (Variable, variable, variables) {
        Variable *result = lowering_variable(writer->lowering, arena_printf("%s_result", variable->name),
                                             type_unqualified(variable->type));
        g_hash_table_insert(writer->results, variable, result);
        g_ptr_array_add(statements,
                        ir_declare(result, type_is_scalar(result->type) ? ir_integer(&type_int, 0) : NULL));
    }
}

static Node *result_of(const Writer *writer, const Variable *variable)
{
    return ir_use(g_hash_table_lookup(writer->results, variable));
}

static GPtrArray *save_results(const Writer *writer, const GPtrArray *variables, const Node *code)
{
    GPtrArray *statements = arena_list();

    each (Variable, variable, variables)
        if (ir_defines(code, variable) || ir_mentions(code, variable))
            g_ptr_array_add(statements, ir_assign(result_of(writer, variable), ir_use(variable)));
    return statements;
}

static Node *choose_task(const Writer *writer, const GPtrArray *tasks, const GPtrArray *leaving,
                         Variable *counter)
{
    Node *choice = NULL;

    for (guint index = tasks->len; index-- > 0;) {
        const Task *task = tasks->pdata[index];
        Node *own = ir_block(task->statements);
        GPtrArray *body = arena_list();
        g_ptr_array_extend(body, task->statements, NULL, NULL);
        g_ptr_array_extend(body, save_results(writer, writer->run->declared, own), NULL, NULL);
        g_ptr_array_extend(body, save_results(writer, leaving, own), NULL, NULL);
        choice = choice ? ir_if(ir_binary(OP_EQUAL, ir_use(counter), ir_long(index)), ir_block(body), choice)
                        : ir_block(body);
    }
    return choice;
}

static Node *sum(Node *first, Node *second)
{
    return first ? ir_binary(OP_ADD, first, second) : second;
}

static Node *declare_work(Lowering *lowering, const GPtrArray *phases)
{
    Node *total = NULL, *path = NULL;

    if (lowering->region->is_forced)
        return ir_code(&type_double, "HEDDLE_FORCED");
    each (GPtrArray, tasks, phases) {
        Node *longest = NULL;
        each (Task, task, tasks->len > 1 ? tasks : NULL) {
            Node *cycles = NULL;
            each (Loop, loop, task->loops)
                cycles = sum(cycles, work_iteration_cycles(loop, lowering->nest));
            cycles = ir_use(lowering_constant(lowering, lowering->declarations, "cycles", cycles));
            total = sum(total, cycles);
            longest = longest ? ir_code(&type_double, "heddle_heavier(%a, %a)", longest, cycles) : cycles;
        }
        path = longest ? sum(path, longest) : path;
    }
    return ir_use(lowering_constant(lowering, lowering->declarations, "work",
                                    ir_code(&type_double, "heddle_task_work(%a, %a)", total, path)));
}

/* The declarations among `code`'s statements. With a `user`, only those of which it needs a variable. */
static GPtrArray *declare_again(const Writer *writer, const Node *code, const Node *user)
{
    GPtrArray *statements = arena_list();

    each_child (statement, code) {
        Node *again = statement;
        bool is_needed = !user;
        if (statement->kind != NODE_DECLARATION)
            continue;
        each_child (definition, statement) {
            again = ir_with_child(again, definition_index,
                                  ir_with_child(definition, 0, result_of(writer, definition->variable)));
            is_needed = is_needed || ir_mentions(user, definition->variable);
        }
        if (is_needed)
            g_ptr_array_add(statements, again);
    }
    return statements;
}

static Node *statements_of(const GPtrArray *phases, guint first, guint end)
{
    GPtrArray *statements = arena_list();

    for (guint phase = first; phase < end; phase++)
        each (Task, task, phases->pdata[phase])
            g_ptr_array_extend(statements, task->statements, NULL, NULL);
    return ir_block(statements);
}

/* `own` holds the statements of the tasks, and `later` those of the phases after them. */
static Node *share_tasks(Writer *writer, const GPtrArray *tasks, const Node *own, const Node *later,
                         Node *work)
{
    const Run *run = writer->run;
    GPtrArray *before = arena_list(), *after = arena_list(), *leaving = arena_list(),
              *privates = arena_list();
    Variable *counter = lowering_variable(writer->lowering, "task", &type_long);

    each (Variable, variable, run->assigned)
        if (ir_assigns(own, variable))
            g_ptr_array_add(privates, variable);
    each (Variable, variable, run->carried)
        if (ir_assigns(own, variable) &&
            (g_ptr_array_find(run->live, variable, NULL) || ir_mentions(later, variable)))
            g_ptr_array_add(leaving, variable);
    declare_results(writer, leaving, before);
    LoopSpec loop = {counter, ir_long(0), ir_long(tasks->len),
                     .body = choose_task(writer, tasks, leaving, counter)};
    each (Variable, variable, leaving)
        g_ptr_array_add(after, ir_assign(ir_use(variable), result_of(writer, variable)));
    /* Each thread copies these, and some may have no value yet. */
    each (Variable, variable, privates)
        if (!liveness_usage(loop.body, variable).may_read_first)
            g_ptr_array_add(before, ir_assign(ir_use(variable), ir_integer(&type_int, 0)));
    writer->lowering->privates = privates;
    Node *shared = team_shared_loop(writer->lowering, loop, "HEDDLE_DYNAMIC", NULL, NULL);
    return ir_code(NULL, "%l%n%l", before, team_region(writer->lowering, shared, work), after);
}

static Node *fast_version(Writer *writer, const GPtrArray *phases, Node *work)
{
    GPtrArray *parts = arena_list();

    each (GPtrArray, tasks, phases) {
        Node *own = statements_of(phases, tasks_index, tasks_index + 1),
             *later = statements_of(phases, tasks_index + 1, phases->len);
        g_ptr_array_add(parts, tasks->len > 1 ? share_tasks(writer, tasks, own, later, work)
                                              : choose_task(writer, tasks, NULL, NULL));
        g_ptr_array_extend(parts, declare_again(writer, own, later), NULL, NULL);
    }
    return ir_code(NULL, "%l", parts);
}

double lower_guess_task(const Loop *loop, const Nest *nest)
{
    static const double UNKNOWN_SCALE = 1e4; /* a guess that rests on unknown counts may be far too low */
    bool is_constant = true;
    double cycles = lower_guess_cycles(loop, nest, &is_constant);

    return is_constant ? cycles : cycles * UNKNOWN_SCALE;
}

Lowered *lower_tasks(const Region *region, const Run *run, const GPtrArray *phases, const char **reason)
{
    Lowering *lowering = lowering_new(region);
    Writer writer = {lowering, run, arena_table()};
    GPtrArray *results = arena_list(), *invariants = arena_list();

    declare_results(&writer, run->declared, results);
    Node *work = declare_work(lowering, phases), *fast = fast_version(&writer, phases, work);
    Node *condition = guard_condition(lowering, work);
    Node *test = ir_code(NULL, "%lif (%s%a)", lowering->declarations, PRINT_GUARD, condition);
    guard_declare_invariants(lowering, test, invariants);
    test = ir_code(NULL, "%l%n", invariants, test);

    GPtrArray *again = declare_again(&writer, region->original, NULL);
    each (Variable, variable, run->declared)
        if (ir_mentions(test, variable))
            lowering_fail(lowering, "the run-time test would need a variable that the run declares");
    if (!ir_is_printable(region->program->unit, region->function, region->original->span.begin,
                         ir_code(NULL, "%l{\n%n{\n%n}\n}\n%l", results, test, fast, again)))
        lowering_fail(lowering, "the new code would need a type or variable that cannot be named there");
    if (polyhedra_failed())
        lowering_fail(lowering, "the statements are too complex to analyze in time");
    if ((*reason = lowering->failure))
        return NULL;
    Node *code = ir_code(NULL, "%l{\n%l%lif (%s%a) {\n%n} else {\n%n%l}\n%l}\n%l", results, invariants,
                         lowering->declarations, PRINT_GUARD, condition, fast, region->original,
                         save_results(&writer, run->declared, region->original), lowering->releases, again);
    return arena_copy(&((Lowered){code, lowering->checks, true}));
}
