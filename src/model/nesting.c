#include "model/nesting.h"

#include "ir/walk.h"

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
        if (!g_regex_match_simple("^(parallel|simd|inline)\\b", step, 0, 0))
            return false;
    return account->verdict == VERDICT_PARALLEL;
}

void nesting_drop_inner_regions(const Unit *unit, const GPtrArray *accounts)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) outside = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) anywhere = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) nothing = g_hash_table_new(NULL, NULL);

    each (Account, account, accounts)
        if (account->verdict == VERDICT_PARALLEL)
            g_hash_table_add(shared, (void *)account->loop);
    each (Function, function, unit->functions)
        if (function->is_address_taken || (function->is_external && (!unit->dialect.is_whole_program ||
                                                                     g_str_equal(function->name, "main")))) {
            reach(function, shared, outside);
            reach(function, nothing, anywhere);
        }
    const Account *dropped = NULL;
    each (Account, account, accounts) {
        if (account->verdict == VERDICT_INSIDE && dropped) {
            account->verdict = VERDICT_UNPROFITABLE;
            account->action = dropped->action;
        }
        if (account->verdict == VERDICT_INSIDE || account->verdict == VERDICT_UNPROFITABLE)
            continue;
        dropped = NULL;
        if (!is_only_shared(account) || g_hash_table_contains(outside, account->function) ||
            !g_hash_table_contains(anywhere, account->function))
            continue;
        *account = (Account){
            account->function, account->loop,        account->name,
            account->computes, VERDICT_UNPROFITABLE, "sequential: only parallel loops call its function",
            arena_list(),      arena_list(),         .obstacles = arena_list()};
        dropped = account;
    }
}
