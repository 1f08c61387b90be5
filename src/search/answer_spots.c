/* The places of a file that a plan can name, with the cost model's steps for each. */
#include "search/answer.h"

#include "analysis/loops.h"
#include "ir/walk.h"

typedef struct {
    unsigned begin, end;
} Gap;

static bool is_call_in(const Node *node, const void *data)
{
    const Gap *gap = data;

    return node->kind == NODE_CALL && !(node->child[0]->function && node->child[0]->function->is_library) &&
           node->span.begin >= gap->begin && node->span.begin < gap->end;
}

static bool follows_call(const Site *site, GHashTable *latest)
{
    const void *holder = site->parent ? (const void *)site->parent : site->function;
    const Site *before = g_hash_table_lookup(latest, holder);

    g_hash_table_insert(latest, (void *)holder, (void *)site);
    return before &&
           ir_find(site->function->body, is_call_in, &(Gap){before->loop->span.end, site->loop->span.begin});
}

json_t *answer_spots(const Inquiry *inquiry)
{
    g_autoptr(GHashTable) sites = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *latest = arena_table();
    json_t *spots = json_array();

    each (Site, site, inquiry->sites)
        g_hash_table_insert(sites, (void *)site->name, site);
    each (Account, account, inquiry->decision->accounts) {
        const Site *site = g_hash_table_lookup(sites, account->name);
        json_t *steps = json_array();

        each (char, step, account->replacement ? account->steps : NULL)
            json_array_append_new(steps, json_string(step));
        json_array_append_new(spots,
                              json_pack("{ss ss si ss? sb sb sb so}", "name", account->name, "function",
                                        account->function->name, "line", account->loop->span.line, "parent",
                                        site && site->parent ? site->parent->name : NULL, "is_loop",
                                        site != NULL, "is_innermost",
                                        site && !ir_find(site->loop->child[LOOP_BODY], loops_is_work, NULL),
                                        "follows_call", site && follows_call(site, latest), "steps", steps));
    }
    return spots;
}
