#include "analysis/loops.h"

#include "ir/walk.h"

static bool is_counter(const Node *node, const void *loop)
{
    return node->kind == NODE_VARIABLE && ir_assigns(loop, node->variable);
}

char *loops_number_name(GHashTable *counts, char *name)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, name)) + 1;

    g_hash_table_insert(counts, name, GINT_TO_POINTER(count));
    return count > 1 ? arena_printf("%s#%d", name, count) : name;
}

static void gather(const Function *function, Node *node, const Site *parent, GHashTable *counts,
                   GPtrArray *sites)
{
    if (ir_is_loop(node) && !ir_is_macro_wrapper(node)) {
        const Node *counter = ir_find(node->child[LOOP_CONDITION], is_counter, node);
        char *name = arena_printf("%s/%s", parent ? parent->name : function->name,
                                  counter ? counter->variable->name : "loop");
        parent = arena_copy(&((Site){function, node, loops_number_name(counts, name), parent}));
        g_ptr_array_add(sites, (void *)parent);
    }
    each_child (child, node)
        gather(function, child, parent, counts, sites);
}

static int by_place(const void *first, const void *second)
{
    unsigned one = (*(Function *const *)first)->body->span.begin,
             other = (*(Function *const *)second)->body->span.begin;

    return (one > other) - (one < other);
}

GPtrArray *loops_functions(const Unit *unit)
{
    GPtrArray *functions = arena_list();

    each (Function, function, unit->functions)
        if (function->body && function->body->span.end > function->body->span.begin)
            g_ptr_array_add(functions, function);
    g_ptr_array_sort(functions, by_place);
    return functions;
}

GPtrArray *loops_find(const Unit *unit)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *sites = arena_list();

    each (Function, function, loops_functions(unit))
        gather(function, function->body, NULL, counts, sites);
    return sites;
}

bool loops_is_work(const Node *node, G_GNUC_UNUSED const void *unused)
{
    return node->kind == NODE_CALL || ir_is_loop(node);
}
