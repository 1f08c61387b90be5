#include "model/nesting.h"

#include "ir/walk.h"

static const double GUESSED_TRIPS = 100, GUESSED_ROUNDS = 10, SLIGHT_SHARE = 0.01;

static void visit(const Node *node, GHashTable *shared, GHashTable *reached);

static void reach(const Function *function, GHashTable *shared, GHashTable *reached)
{
    if (function->body && g_hash_table_add(reached, (void *)function))
        visit(function->body, shared, reached);
}

static void visit(const Node *node, GHashTable *shared, GHashTable *reached)
{
    if (g_hash_table_contains(shared, node))
        return;
    if (node->kind == NODE_FUNCTION)
        reach(node->function, shared, reached);
    each_child (child, node)
        visit(child, shared, reached);
}

static bool is_only_shared(const Account *account)
{
    each (char, step, account->steps)
        if (!g_regex_match_simple("^(parallel|pipeline|simd|order|inline|respell)\\b", step, 0, 0))
            return false;
    return account->verdict == VERDICT_PARALLEL;
}

/* The functions that some call from outside all shared loops can reach, and those that any call can. */
static void find_callees(const Unit *unit, GHashTable *shared, GHashTable *outside, GHashTable *anywhere)
{
    g_autoptr(GHashTable) nothing = g_hash_table_new(NULL, NULL);

    each (Function, function, unit->functions)
        if (function->is_address_taken || (function->is_external && (!unit->dialect.is_whole_program ||
                                                                     g_str_equal(function->name, "main")))) {
            reach(function, shared, outside);
            reach(function, nothing, anywhere);
        }
}

static double trips_of(const Node *loop)
{
    const Node *condition = loop->child[LOOP_CONDITION];
    bool is_bounded = condition && condition->kind == NODE_BINARY &&
                      (condition->operation == OP_LESS || condition->operation == OP_LESS_EQUAL);
    const Node *bound = is_bounded ? ir_strip_casts(condition->child[1]) : NULL;

    if (ir_is_macro_wrapper(loop))
        return 1;
    return bound && bound->kind == NODE_INTEGER ? (double)MAX(bound->value, 1)
           : loop->kind == NODE_FOR             ? GUESSED_TRIPS
                                                : GUESSED_ROUNDS;
}

/* The nodes that run outside shared loops. Each of those gets its own weight in `weights`. */
static double weigh(const Node *node, double visits, GHashTable *shared, GHashTable *weights)
{
    double weight = visits;

    if (ir_is_loop(node))
        visits *= trips_of(node);
    each_child (child, node)
        weight += weigh(child, visits, shared, weights);
    if (!g_hash_table_contains(shared, node))
        return weight;
    g_hash_table_insert(weights, (void *)node, arena_copy(&weight));
    return 0;
}

static bool is_light(const Node *loop)
{
    const Node *body = loop->child[LOOP_BODY];

    return !ir_find_kind(body, NODE_CALL) && !ir_find_kind(body, NODE_FOR) && !ir_find_kind(body, NODE_WHILE);
}

static const Account *drop(Account *account, const char *reason)
{
    *account = (Account){account->function, account->loop,        account->name,
                         account->computes, VERDICT_UNPROFITABLE, reason,
                         arena_list(),      arena_list(),         .obstacles = arena_list()};
    return account;
}

/* The loops inside a dropped region share its verdict. */
static bool follows_drop(Account *account, const Account *dropped)
{
    if (account->verdict != VERDICT_INSIDE || !dropped)
        return false;
    account->verdict = VERDICT_UNPROFITABLE;
    account->action = dropped->action;
    return true;
}

GPtrArray *nesting_drop_idle_regions(const Unit *unit, const GPtrArray *accounts)
{
    GHashTable *shared = arena_table(), *outside = arena_table(), *anywhere = arena_table(),
               *weights = arena_table();
    const Function *weighed = NULL;
    const Account *dropped = NULL;
    GPtrArray *nested = arena_list();
    double sequential = 0;

    each (Account, account, accounts)
        if (account->verdict == VERDICT_PARALLEL)
            g_hash_table_add(shared, (void *)account->loop);
    find_callees(unit, shared, outside, anywhere);
    each (Account, account, accounts) {
        if (follows_drop(account, dropped))
            continue;
        dropped = NULL;
        bool is_nested = !g_hash_table_contains(outside, account->function) &&
                         g_hash_table_contains(anywhere, account->function);
        if (is_nested && account->verdict == VERDICT_PARALLEL && !is_only_shared(account))
            g_ptr_array_add(nested, account);
        if (!is_only_shared(account))
            continue;
        if (account->function != weighed)
            sequential = weigh((weighed = account->function)->body, 1, shared, weights);
        const char *reason = NULL;
        if (is_nested)
            reason = "only parallel loops call its function";
        else if (is_light(account->loop) &&
                 *(double *)g_hash_table_lookup(weights, account->loop) < SLIGHT_SHARE * sequential)
            reason = "it is slight beside its function's sequential loops";
        if (reason)
            dropped = drop(account, reason);
    }
    return nested;
}

void nesting_drop_under_recursion(const Unit *unit, const GPtrArray *accounts)
{
    GHashTable *divided = arena_table(), *outside = arena_table(), *anywhere = arena_table();
    const Account *dropped = NULL;

    each (Account, account, accounts)
        if (account->renamed)
            g_hash_table_add(divided, account->function->body);
    find_callees(unit, divided, outside, anywhere);
    each (Account, account, accounts) {
        if (follows_drop(account, dropped))
            continue;
        bool is_under = g_hash_table_contains(divided, account->function->body) ||
                        (!g_hash_table_contains(outside, account->function) &&
                         g_hash_table_contains(anywhere, account->function));
        dropped = is_under && account->replacement && ir_is_loop(account->loop) &&
                          (is_only_shared(account) || is_light(account->loop))
                      ? drop(account, "it runs only within recursion that divides into tasks")
                      : NULL;
    }
}

bool nesting_recurses(const Function *function, const Node *loop)
{
    g_autoptr(GHashTable) nothing = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);

    visit(loop, nothing, reached);
    return g_hash_table_contains(reached, function);
}
