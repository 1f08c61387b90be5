#include "model/tasks.h"

#include <string.h>

#include "ir/walk.h"
#include "model/account.h"
#include "model/loops.h"
#include "transform/lower/tasks.h"

static const double LEAST_OVERLAP = 300000; /* cycles, as in runtime/tasks.h */
static const double UNKNOWN_SCALE = 1e4;    /* a guess that rests on unknown counts may be far too low */

typedef enum { HOLDS_LOOP = 1, HOLDS_THREADS = 2 } Holdings;

typedef struct {
    const Program *program;
    const DecideRequest *request;
    Decision *decision;
    const Function *function;
    GHashTable *replaced; /* a statement that a region replaces, to its Account */
    GHashTable *holdings; /* Function to Holdings */
    GHashTable *names;    /* of the function's statements that can start a run */
} Finder;

/* What the code runs, in its callees too. */
static unsigned holdings_of(const Finder *finder, const Node *node)
{
    const Account *account = g_hash_table_lookup(finder->replaced, node);
    Function *callee = node->kind == NODE_FUNCTION && node->function->body ? node->function : NULL;
    unsigned holdings = ir_is_loop(node) && !ir_is_macro_wrapper(node) ? HOLDS_LOOP : 0;

    if ((account && account->verdict == VERDICT_PARALLEL) || node->is_off || node->is_openmp ||
        (callee && callee->is_off))
        holdings |= HOLDS_THREADS;
    if (callee && !g_hash_table_contains(finder->holdings, callee)) {
        g_hash_table_insert(finder->holdings, callee, NULL);
        g_hash_table_insert(finder->holdings, callee, GUINT_TO_POINTER(holdings_of(finder, callee->body)));
    }
    if (callee)
        holdings |= GPOINTER_TO_UINT(g_hash_table_lookup(finder->holdings, callee));
    each_child (child, node)
        holdings |= holdings_of(finder, child);
    return holdings;
}

static bool may_be_heavy(const Finder *finder, const Node *statement)
{
    return holdings_of(finder, statement) & HOLDS_LOOP;
}

static bool is_replaced(const Node *node, const void *replaced)
{
    return g_hash_table_contains((GHashTable *)replaced, node);
}

/* Why the statement cannot be in a run, or cannot follow `previous` there. */
static const char *refuse_statement(const Finder *finder, const Node *statement, const Node *previous)
{
    const char *text = finder->program->unit->text;

    if (ir_find(statement, is_replaced, finder->replaced) || holdings_of(finder, statement) & HOLDS_THREADS)
        return "a statement holds a region, or code that is turned off";
    const char *reason = tasks_refuse_statement(finder->program, statement);
    if (reason || !previous)
        return reason;
    bool is_adjacent = previous->span.end <= statement->span.begin &&
                       !memchr(text + previous->span.end, '#', statement->span.begin - previous->span.end);
    return is_adjacent ? NULL : "a directive stands between the statements";
}

static GPtrArray *slice(const Node *block, int first, int end)
{
    GPtrArray *statements = arena_list();

    for (int index = first; index < end; index++)
        g_ptr_array_add(statements, block->child[index]);
    return statements;
}

typedef struct {
    Region *region;
    Run *run; /* NULL if there is a reason */
    const char *reason;
} Reading;

static Reading read_run(const Finder *finder, const GPtrArray *statements)
{
    bool is_forced = finder->request->is_forced;

    polyhedra_start();
    Reading reading = {.region = region_new(finder->program, finder->function,
                                            tasks_as_loop(finder->program->unit, statements), is_forced)};
    reading.run = tasks_read_run(reading.region->graph, statements, &reading.reason);
    each (Loop, loop, reading.run ? reading.run->loops : NULL) {
        bool is_constant = true;
        double cycles = lower_guess_cycles(loop, reading.region->graph->nest, &is_constant);
        if (is_forced && may_be_heavy(finder, statements->pdata[loop_index]))
            cycles += LEAST_OVERLAP;
        reading.run->cycles[loop_index] = is_constant ? cycles : cycles * UNKNOWN_SCALE;
    }
    return reading;
}

/* The cycles that can run beside the longest task. */
static double overlap_of(const GPtrArray *tasks)
{
    double total = 0, longest = 0;

    each (Task, task, tasks) {
        total += task->cycles;
        longest = MAX(longest, task->cycles);
    }
    return total - longest;
}

static Node *span_run(const GPtrArray *statements)
{
    Node *block = ir_block(statements);

    block->span = block->child[0]->span;
    block->span.end = block->child[block->count - 1]->span.end;
    block->span.is_copyable = false;
    return block;
}

static Account *add_account(const Finder *finder, const Node *statement)
{
    Account *account =
        decide_new_account(finder->function, statement, g_hash_table_lookup(finder->names, statement));

    decide_add_account(finder->decision, account);
    return account;
}

static const char *describe_tasks(const GPtrArray *tasks)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "parallel: %u tasks, from line", tasks->len);
    each (Task, task, tasks)
        each (Node, statement, task->statements)
            g_string_append_printf(text, "%s%u",
                                   statement_index ? "+"
                                   : task_index    ? ", "
                                                   : "s ",
                                   statement->span.line);
    return arena_adopt(g_string_free(text, false), g_free);
}

/* Gives the reason for a refusal, or NULL. */
static const char *take_run(const Finder *finder, Reading reading)
{
    if (!reading.run)
        return reading.reason;
    const GPtrArray *statements = reading.run->statements;
    GPtrArray *tasks = tasks_divide(reading.run, 0, (int)statements->len);
    if (tasks->len < 2)
        return "the statements depend on each other";

    char *step = arena_printf("tasks statements=%u", statements->len);
    reading.region->original = span_run(statements);
    g_ptr_array_add(reading.region->steps,
                    arena_adopt(g_strsplit(step, " ", -1), (GDestroyNotify)g_strfreev));
    const Lowered *lowered = lower_tasks(reading.region, reading.run, tasks, &reading.reason);
    if (!lowered)
        return reading.reason;

    Account *account = add_account(finder, statements->pdata[0]);
    account->verdict = VERDICT_PARALLEL;
    account->action = describe_tasks(tasks);
    account->checks = lowered->checks;
    account->original = reading.region->original;
    account->replacement = lowered->code;
    g_ptr_array_add(account->steps, step);
    each (Node, statement, statements)
        g_hash_table_insert(finder->replaced, statement, account);
    return NULL;
}

/* Takes the part of these statements that gains most, and then looks on both sides of it. */
static void choose_runs(const Finder *finder, const Node *block, int first, int end)
{
    while (first < end && !may_be_heavy(finder, block->child[first]))
        first++;
    while (first < end && !may_be_heavy(finder, block->child[end - 1]))
        end--;
    if (end - first < 2 || g_get_monotonic_time() > finder->request->deadline)
        return;

    Reading whole = read_run(finder, slice(block, first, end));
    double most = LEAST_OVERLAP - 1;
    int from = 0, to = 0;
    for (int length = 2; whole.run && length <= end - first; length++)
        for (int start = first; start + length <= end; start++) {
            if (!may_be_heavy(finder, block->child[start]) ||
                !may_be_heavy(finder, block->child[start + length - 1]))
                continue;
            double overlap = overlap_of(tasks_divide(whole.run, start - first, start - first + length));
            if (overlap > most) {
                most = overlap + 1;
                from = start;
                to = start + length;
            }
        }
    if (!to)
        return;
    take_run(finder, to - from == end - first ? whole : read_run(finder, slice(block, from, to)));
    choose_runs(finder, block, first, from);
    choose_runs(finder, block, to, end);
}

static void decide_by_model(const Finder *finder, const Node *block)
{
    int first = 0, heavy = 0;

    each_child (statement, block)
        heavy += may_be_heavy(finder, statement);
    if (heavy < 2)
        return;
    for (int index = 0; index < block->count; index++) {
        const Node *statement = block->child[index];
        if (index - first < TASKS_MOST_STATEMENTS &&
            !refuse_statement(finder, statement, index > first ? block->child[index - 1] : NULL))
            continue;
        choose_runs(finder, block, first, index);
        first = refuse_statement(finder, statement, NULL) ? index + 1 : index;
    }
    choose_runs(finder, block, first, block->count);
}

static const char *apply_plan(const Finder *finder, const Node *block, int first, const PlanRegion *planned)
{
    char *const *words = ((PlanStep *)planned->steps->pdata[0])->words;

    if (planned->steps->len > 1 || !g_str_equal(words[0], "tasks"))
        return "a run of statements takes the one step `tasks`";
    int count = words[1] ? (int)g_ascii_strtoll(strchr(words[1], '=') + 1, NULL, 10) : 2;
    if (count > TASKS_MOST_STATEMENTS || first + count > block->count)
        return "the run cannot have that many statements";
    for (int index = first; index < first + count; index++) {
        const char *reason =
            refuse_statement(finder, block->child[index], index > first ? block->child[index - 1] : NULL);
        if (reason)
            return reason;
    }
    return take_run(finder, read_run(finder, slice(block, first, first + count)));
}

static void decide_by_plan(const Finder *finder, const Node *block)
{
    each_child (statement, block) {
        const char *name = g_hash_table_lookup(finder->names, statement);
        const PlanRegion *planned =
            name ? decide_find_region(finder->request, finder->program->unit, name) : NULL;
        const char *reason =
            planned && planned->steps->len ? apply_plan(finder, block, statement_index, planned) : NULL;
        if (reason) {
            decide_refuse(finder->request, finder->decision, planned->line, name,
                          arena_printf("cannot apply 'tasks': %s", reason));
            account_add_obstacle(add_account(finder, statement), reason, NULL, NULL, "change the plan");
        }
    }
}

static bool is_heavy_call(const Node *node, const void *finder)
{
    return node->kind == NODE_FUNCTION && may_be_heavy(finder, node);
}

static void name_statements(const Finder *finder, const Node *node, GHashTable *counts)
{
    each_child (child, node) {
        if (node->kind == NODE_BLOCK && may_be_heavy(finder, child)) {
            const Node *callee = ir_is_loop(child) ? NULL : ir_find(child, is_heavy_call, finder);
            char *name =
                arena_printf("%s/from-%s", finder->function->name, callee ? callee->function->name : "loop");
            g_hash_table_insert(finder->names, child, loops_number_name(counts, name));
        }
        if (!child->type)
            name_statements(finder, child, counts);
    }
}

/* The last statement of a statement expression is its value, so expressions are left alone. */
static void visit(const Finder *finder, const Node *node)
{
    if (node->type || node->kind == NODE_OPAQUE || node->is_off || node->is_openmp ||
        is_replaced(node, finder->replaced))
        return;
    if (node->kind == NODE_BLOCK)
        (finder->request->plan ? decide_by_plan : decide_by_model)(finder, node);
    each_child (child, node)
        visit(finder, child);
}

void tasks_decide(const Program *program, const DecideRequest *request, Decision *decision)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    Finder finder = {program, request, decision, NULL, arena_table(), arena_table(), arena_table()};

    each (Account, account, decision->accounts)
        if (account->replacement)
            g_hash_table_insert(finder.replaced, (void *)account->original, account);
    each (Function, function, loops_functions(program->unit)) {
        if (function->is_off || function->is_irregular)
            continue;
        finder.function = function;
        name_statements(&finder, function->body, counts);
        visit(&finder, function->body);
    }
}
