#include "model/recursion.h"

#include <string.h>

#include "ir/walk.h"
#include "model/account.h"
#include "model/loops.h"
#include "transform/lower/recursion.h"

typedef struct {
    const Program *program;
    const Function *function;
    const GPtrArray *accounts;
    GPtrArray *callees; /* of Node: the names to change */
} Search;

static bool lies_in_region(const Search *search, Span span)
{
    each (Account, account, search->accounts)
        if (account->replacement && account->original->span.begin < span.end &&
            span.begin < account->original->span.end)
            return true;
    return false;
}

static bool is_spelled_out(const Search *search, Span span)
{
    const char *name = search->function->name;

    return span.is_exact && span.end - span.begin == strlen(name) &&
           g_str_has_prefix(search->program->unit->text + span.begin, name);
}

static void find_calls(const Search *search, const Node *node)
{
    if (node->is_off || node->is_openmp || node->kind == NODE_OPAQUE)
        return;
    if (recursion_can_take_call(search->program, search->function, node) &&
        is_spelled_out(search, node->child[0]->span) && !lies_in_region(search, node->child[0]->span))
        g_ptr_array_add(search->callees, node->child[0]);
    each_child (child, node)
        find_calls(search, child);
}

static int count_calls(const Node *node, const Function *function)
{
    int count = node->kind == NODE_CALL && node->child[0]->function == function;

    each_child (child, node)
        count += count_calls(child, function);
    return count;
}

/* Gives the reason for a refusal, or NULL. */
static const char *take_function(const Search *search, bool is_forced, Account *account)
{
    const Function *function = search->function;
    Span body = function->body->span;
    Node *place = ir_block(arena_list());
    const char *reason = NULL;

    each (Account, other, search->accounts)
        if (other->function == function && other->verdict == VERDICT_PARALLEL)
            return "the function holds a parallel region";
    place->span = (Span){body.file, body.line, body.column, body.end, body.end, .is_exact = true};
    const Recursion *recursion = lower_recursion(search->program, function, place, is_forced, &reason);
    if (!recursion)
        return reason;
    each (Function, caller, loops_functions(search->program->unit))
        if (caller->body->span.begin >= body.end && !caller->is_off && !caller->is_irregular &&
            !caller->is_replaceable)
            find_calls(search, caller->body);
    if (!search->callees->len)
        return "no later function of the file calls it outside a region";

    account->verdict = VERDICT_PARALLEL;
    account->action = arena_printf("parallel: long calls of %s divide into tasks", function->name);
    account->original = place;
    account->replacement = recursion->code;
    account->renamed = search->callees;
    account->new_name = recursion->entry;
    g_ptr_array_add(account->steps, "tasks");
    g_ptr_array_add(account->checks, "an earlier part of the call took long");
    g_ptr_array_add(account->checks, "threads have stacks as large as the program's");
    return NULL;
}

static bool has_only_tasks(const PlanRegion *planned)
{
    char *const *words = ((PlanStep *)planned->steps->pdata[0])->words;

    return planned->steps->len == 1 && g_str_equal(words[0], "tasks") && !words[1];
}

void recursion_decide(const Program *program, const DecideRequest *request, Decision *decision)
{
    each (Function, function, loops_functions(program->unit)) {
        if (count_calls(function->body, function) < 2 || g_get_monotonic_time() > request->deadline)
            continue;
        const char *name = arena_printf("%s/recursion", function->name);
        const PlanRegion *planned = decide_find_region(request, program->unit, name);
        if (request->plan && !(planned && planned->steps->len))
            continue;

        Search search = {program, function, decision->accounts, arena_list()};
        Account *account = decide_new_account(function, function->body, name);
        const char *reason = planned && !has_only_tasks(planned)
                                 ? "recursion takes the one step `tasks`, with no option"
                                 : take_function(&search, request->is_forced, account);
        if (reason && planned) {
            decide_refuse(request, decision, planned->line, name,
                          arena_printf("cannot apply 'tasks': %s", reason));
            account_add_obstacle(account, reason, NULL, NULL, "change the plan");
        }
        if (!reason || planned)
            decide_add_account(decision, account);
    }
}
