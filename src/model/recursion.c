#include "model/recursion.h"

#include <string.h>

#include "analysis/loops.h"
#include "ir/print.h"
#include "ir/print_scan.h"
#include "ir/walk.h"
#include "model/account.h"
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
    if (recursion_is_call(search->function, node) && is_spelled_out(search, node->child[0]->span) &&
        !lies_in_region(search, node->child[0]->span))
        g_ptr_array_add(search->callees, node->child[0]);
    each_child (child, node)
        find_calls(search, child);
}

/* One in a loop counts as two. */
static int count_calls(const Node *node, const Function *function)
{
    int count = node->kind == NODE_CALL && node->child[0]->function == function;

    each_child (child, node)
        count += count_calls(child, function);
    return count == 1 && ir_is_loop(node) ? 2 : count;
}

static Node *place_at(Span span, unsigned offset)
{
    Node *place = ir_block(arena_list());

    place->span = (Span){span.file, span.line, span.column, offset, offset, .is_exact = true};
    return place;
}

/* Nothing else of the caller's definition, such as an attribute, may stand before its span. */
static bool can_declare_before(const Unit *unit, const Function *caller, const Node *prototype)
{
    unsigned end = caller->span.begin;

    while (end && g_ascii_isspace(unit->text[end - 1]))
        end--;
    bool follows_directive = end && unit->text[scan_line_start(unit, end - 1)] == '#';
    return caller->span.is_exact && caller->span.begin < caller->body->span.begin && end &&
           (strchr(";}/", unit->text[end - 1]) || follows_directive) &&
           ir_is_printable(unit, caller, caller->span.begin, prototype);
}

static void find_callers(const Search *search, const Recursion *recursion, Account *account)
{
    const Unit *unit = search->program->unit;

    account->preludes = arena_list();
    each (Function, caller, loops_functions(unit)) {
        bool is_earlier = caller->body->span.begin < search->function->body->span.begin;
        guint before = search->callees->len;
        if (caller == search->function || caller->is_off || caller->is_irregular || caller->is_replaceable ||
            (is_earlier && !can_declare_before(unit, caller, recursion->prototype)))
            continue;
        find_calls(search, caller->body);
        if (is_earlier && search->callees->len > before) {
            Node *place = place_at(caller->span, caller->span.begin);
            g_ptr_array_add(
                account->preludes,
                arena_copy(&((Prelude){caller, place, ir_code(NULL, "%n%n", recursion->prototype, place)})));
        }
    }
}

/* Gives the reason for a refusal, or NULL. */
static const char *take_function(const Search *search, bool is_forced, Account *account)
{
    const Function *function = search->function;
    Node *place = place_at(function->body->span, function->body->span.end);
    Recursion recursion = lower_recursion(search->program, function, place, is_forced);

    if (!recursion.obstacle)
        find_callers(search, &recursion, account);
    if (!recursion.obstacle && !search->callees->len)
        recursion = (Recursion){.obstacle = "no other function of the file calls it outside a region",
                                "call it through a function of this file"};
    if (recursion.obstacle) {
        account_add_obstacle(account, recursion.obstacle, recursion.site, "this is in the way",
                             recursion.remedy ? recursion.remedy
                                              : "keep such constructs out of the function");
        return recursion.obstacle;
    }
    account->verdict = VERDICT_PARALLEL;
    account->action = arena_printf("parallel: long calls of %s divide into tasks", function->name);
    account->original = place;
    account->replacement = recursion.code;
    account->renamed = search->callees;
    account->new_name = recursion.entry;
    g_ptr_array_add(account->steps, "tasks");
    if (recursion.checks_zones)
        g_ptr_array_add(account->checks, "no call writes memory that another uses");
    g_ptr_array_add(account->checks, recursion.checks_zones
                                         ? "the calls are large, or an earlier one took long"
                                         : "an earlier part of the call took long");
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
        const char *reason = NULL;
        if (planned && !has_only_tasks(planned)) {
            reason = "recursion takes the one step `tasks`, with no option";
            account_add_obstacle(account, reason, NULL, NULL, "change the plan");
        } else if (function->is_off && !planned) {
            continue;
        } else {
            reason = take_function(&search, request->is_forced, account);
        }
        if (reason && planned)
            decide_refuse(request, decision, planned->line, name,
                          arena_printf("cannot apply 'tasks': %s", reason));
        decide_add_account(decision, account);
    }
}
