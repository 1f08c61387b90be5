#include "model/tasks.h"

#include <string.h>

#include "analysis/loops.h"
#include "ir/walk.h"
#include "model/account.h"
#include "transform/lower/tasks.h"
#include "transform/steps/step.h"

static const double LEAST_OVERLAP = 300000; /* cycles, as in runtime/tasks.h */

typedef enum { HOLDS_LOOP = 1, HOLDS_THREADS = 2 } Holdings;

typedef struct {
    const Program *program;
    const DecideRequest *request;
    Decision *decision;
    const Function *function;
    GHashTable *replaced; /* a statement that a region replaces, to its Account */
    GHashTable *holdings; /* Function to Holdings */
    GHashTable *names;    /* of the function's statements that can start a run */
    bool is_gathering;    /* the run is to be one nest, not tasks */
    GPtrArray *passages;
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
    if (ir_find(statement, is_replaced, finder->replaced) ||
        (!finder->is_gathering && holdings_of(finder, statement) & HOLDS_THREADS))
        return "a statement holds a region, or code that is turned off";
    if (finder->is_gathering && statement->kind == NODE_DECLARATION)
        return "a declaration cannot be gathered";
    const char *reason = tasks_refuse_statement(finder->program, statement);
    if (reason || !previous)
        return reason;
    return tasks_are_adjacent(finder->program->unit, previous, statement)
               ? NULL
               : "a directive stands between the statements";
}

static GPtrArray *slice(const Node *block, int first, int end)
{
    GPtrArray *statements = arena_list();

    for (int index = first; index < end; index++)
        g_ptr_array_add(statements, block->child[index]);
    return statements;
}

Reading tasks_read(const Program *program, const Function *function, const GPtrArray *statements,
                   bool is_forced)
{
    polyhedra_start();
    Reading reading = {
        .region = region_new(program, function, tasks_as_loop(program->unit, statements), is_forced)};

    reading.region->original = tasks_span(statements);
    reading.run = tasks_read_run(reading.region->graph, statements, &reading.reason);
    each (Loop, loop, reading.run ? reading.run->loops : NULL)
        reading.run->cycles[loop_index] = lower_guess_task(loop, reading.region->graph->nest);
    return reading;
}

static Reading read_run(const Finder *finder, const GPtrArray *statements)
{
    Reading reading = tasks_read(finder->program, finder->function, statements, finder->request->is_forced);

    each (Node, statement, reading.run && finder->request->is_forced ? statements : NULL)
        reading.run->cycles[statement_index] += may_be_heavy(finder, statement) ? LEAST_OVERLAP : 0;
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

static Account *add_account(const Finder *finder, const Node *statement)
{
    Account *account =
        decide_new_account(finder->function, statement, g_hash_table_lookup(finder->names, statement));

    decide_add_account(finder->decision, account);
    return account;
}

static const char *describe_tasks(const GPtrArray *phases)
{
    GString *text = g_string_new("parallel: ");

    each (GPtrArray, tasks, phases) {
        g_string_append_printf(text, "%s%u task%s, from lines ", tasks_index ? "; then " : "", tasks->len,
                               tasks->len > 1 ? "s" : "");
        each (Task, task, tasks)
            each (Node, statement, task->statements)
                g_string_append_printf(text, "%s%u",
                                       statement_index ? "+"
                                       : task_index    ? ", "
                                                       : "",
                                       statement->span.line);
    }
    return arena_adopt(g_string_free(text, false), g_free);
}

char *tasks_step(const Run *run, const int *phases)
{
    g_autoptr(GString) numbers = g_string_new(NULL);
    bool is_divided = false;

    for (guint index = 0; index < run->statements->len; index++) {
        g_string_append_printf(numbers, "%s%d", index ? "," : " phases=", phases[index]);
        is_divided |= phases[index] != phases[0];
    }
    return arena_printf("tasks statements=%u%s", run->statements->len, is_divided ? numbers->str : "");
}

static Account *accept(const Finder *finder, const Region *region, const Lowered *lowered)
{
    Account *account = add_account(finder, region->original->child[0]);

    decide_accept(account, region, lowered);
    each_child (statement, region->original)
        g_hash_table_insert(finder->replaced, statement, account);
    return account;
}

/* Gives the reason for a refusal, or NULL. */
static const char *take_run(const Finder *finder, Reading reading, const int *phases)
{
    if (!reading.run)
        return reading.reason;
    if (!tasks_keep_order(reading.run, phases))
        return "a statement would run before one that it depends on";
    GPtrArray *arrangement = tasks_arrange(reading.run, phases);
    guint widest = 0;
    each (GPtrArray, tasks, arrangement)
        widest = MAX(widest, tasks->len);
    if (widest < 2)
        return "the statements depend on each other";

    g_ptr_array_add(reading.region->steps, arena_adopt(g_strsplit(tasks_step(reading.run, phases), " ", -1),
                                                       (GDestroyNotify)g_strfreev));
    const Lowered *lowered = lower_tasks(reading.region, reading.run, arrangement, &reading.reason);
    if (lowered)
        accept(finder, reading.region, lowered)->action = describe_tasks(arrangement);
    return reading.reason;
}

/* Drops the light statements at both ends, and says whether several are left. */
static bool trim(const Finder *finder, const Node *block, int *first, int *end)
{
    while (*first < *end && !may_be_heavy(finder, block->child[*first]))
        ++*first;
    while (*first < *end && !may_be_heavy(finder, block->child[*end - 1]))
        --*end;
    return *end - *first >= 2;
}

/* Takes the part of these statements that gains most, and then looks on both sides of it. */
static void choose_runs(const Finder *finder, const Node *block, int first, int end)
{
    if (!trim(finder, block, &first, &end) || g_get_monotonic_time() > finder->request->deadline)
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
    take_run(finder, to - from == end - first ? whole : read_run(finder, slice(block, from, to)),
             (int[TASKS_MOST_STATEMENTS]){0});
    choose_runs(finder, block, first, from);
    choose_runs(finder, block, to, end);
}

/* Calls `take` for each longest run of the block's statements. */
static void find_runs(const Finder *finder, const Node *block,
                      void (*take)(const Finder *, const Node *, int, int))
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
        take(finder, block, first, index);
        first = refuse_statement(finder, statement, NULL) ? index + 1 : index;
    }
    take(finder, block, first, block->count);
}

static void decide_by_model(const Finder *finder, const Node *block)
{
    find_runs(finder, block, choose_runs);
}

static const char *apply_tasks(const Finder *finder, const GPtrArray *statements, const StepCall *call)
{
    const char *text = step_option(call, "phases");
    g_auto(GStrv) numbers = g_strsplit(text ? text : "", ",", -1);
    int phases[TASKS_MOST_STATEMENTS] = {0};

    if (text && g_strv_length(numbers) != statements->len)
        return "it needs one phase for each statement";
    for (int index = 0; numbers[index]; index++)
        phases[index] = (int)g_ascii_strtoll(numbers[index], NULL, 10);
    return take_run(finder, read_run(finder, statements), phases);
}

/* Sets `failed` to the step that is refused. */
static const char *apply_gather(const Finder *finder, const GPtrArray *statements, const PlanRegion *planned,
                                const PlanStep **failed)
{
    polyhedra_start();
    const Region *region =
        region_of_run(finder->program, finder->function, statements, finder->request->is_forced);
    const char *reason = region->graph->failure ? region->graph->complaint : NULL;

    each (PlanStep, step, planned->steps)
        if (!reason && !(region = region_apply(region, step->words, &reason)))
            *failed = step;
    if (reason || !region || !region->schedule)
        return reason ? reason : "gathered statements need a schedule; add the step `order`";
    const Lowered *lowered = lower_region(region, &reason);
    if (!lowered)
        return reason;

    const Account *whole = accept(finder, region, lowered);
    each (Account, account, finder->decision->accounts)
        if (account != whole && account->loop->span.begin >= whole->original->span.begin &&
            account->loop->span.begin < whole->original->span.end) {
            account->verdict = VERDICT_INSIDE;
            account->action = arena_printf("part of %s", whole->name);
            account->obstacles = arena_list();
        }
    return NULL;
}

static const char *apply_plan(Finder finder, const Node *block, int first, const PlanRegion *planned,
                              const PlanStep **failed)
{
    StepCall call = {.words = (*failed)->words};
    int count = (int)step_number(&call, "statements", 2);

    finder.is_gathering = g_str_equal(call.words[0], "gather");
    if (!finder.is_gathering && (planned->steps->len > 1 || !g_str_equal(call.words[0], "tasks")))
        return "a run of statements takes the one step `tasks`, or starts with `gather`";
    if (step_option(&call, "first"))
        return "`first` is for a run in the body of a loop's region";
    if (count > TASKS_MOST_STATEMENTS || first + count > block->count)
        return "the run cannot have that many statements";
    for (int index = first; index < first + count; index++) {
        const char *reason =
            refuse_statement(&finder, block->child[index], index > first ? block->child[index - 1] : NULL);
        if (reason)
            return reason;
    }
    GPtrArray *statements = slice(block, first, first + count);
    return finder.is_gathering ? apply_gather(&finder, statements, planned, failed)
                               : apply_tasks(&finder, statements, &call);
}

static void decide_by_plan(const Finder *finder, const Node *block)
{
    each_child (statement, block) {
        const char *name = g_hash_table_lookup(finder->names, statement);
        const PlanRegion *planned =
            name ? decide_find_region(finder->request, finder->program->unit, name) : NULL;
        const PlanStep *step = planned && planned->steps->len ? planned->steps->pdata[0] : NULL;
        const char *reason = step ? apply_plan(*finder, block, statement_index, planned, &step) : NULL;
        if (reason) {
            decide_refuse(finder->request, finder->decision, step->line, name,
                          arena_printf("cannot apply '%s': %s", step->words[0], reason));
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
static void visit(const Finder *finder, const Node *node, void (*take)(const Finder *, const Node *))
{
    if (node->type || node->kind == NODE_OPAQUE || node->is_off || node->is_openmp ||
        is_replaced(node, finder->replaced))
        return;
    if (node->kind == NODE_BLOCK)
        take(finder, node);
    each_child (child, node)
        visit(finder, child, take);
}

static void visit_unit(Finder finder, const GPtrArray *accounts, void (*take)(const Finder *, const Node *))
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    finder.replaced = arena_table();
    finder.holdings = arena_table();
    finder.names = arena_table();
    each (Account, account, accounts)
        if (account->replacement) {
            g_hash_table_insert(finder.replaced, (void *)account->original, account);
            if (account->original->span.begin > account->loop->span.begin) /* tasks in a loop's body */
                g_hash_table_insert(finder.replaced, (void *)account->loop, account);
        }
    each (Function, function, loops_functions(finder.program->unit)) {
        if (function->is_off || function->is_irregular)
            continue;
        finder.function = function;
        name_statements(&finder, function->body, counts);
        visit(&finder, function->body, take);
    }
}

void tasks_decide(const Program *program, const DecideRequest *request, Decision *decision)
{
    visit_unit((Finder){program, request, .decision = decision}, decision->accounts,
               request->plan ? decide_by_plan : decide_by_model);
}

static void add_passage(const Finder *finder, const Node *block, int first, int end)
{
    if (!trim(finder, block, &first, &end))
        return;
    Passage passage = {finder->function, slice(block, first, end), arena_list()};
    each (Node, statement, passage.statements)
        g_ptr_array_add(passage.names, g_hash_table_lookup(finder->names, statement));
    g_ptr_array_add(finder->passages, arena_copy(&passage));
}

static void add_passages(const Finder *finder, const Node *block)
{
    find_runs(finder, block, add_passage);
}

GPtrArray *tasks_find_passages(const Program *program, const GPtrArray *accounts, bool is_gathering)
{
    Finder finder = {program, .is_gathering = is_gathering, .passages = arena_list()};

    visit_unit(finder, accounts, add_passages);
    return finder.passages;
}
