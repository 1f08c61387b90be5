/* A nest that keeps its order: its loop may be shared, and any of its loops vectorized. */
#include "transform/lower/lowering.h"

static Node *mark_loops(Node *node, void *data)
{
    Lowering *lowering = data;
    const Node *start = node->kind == NODE_FOR ? node->child[LOOP_START] : NULL;

    if (!start || start->kind != NODE_DECLARATION || !start->count)
        return NULL;
    each (MarkedLoop, marked, lowering->region->marked) {
        Variable *counter = marked->loop->counter->code->variable;
        if (start->child[0]->variable == counter)
            return team_loop(lowering, (LoopSpec){counter, start->child[0]->child[0],
                                                  node->child[LOOP_CONDITION]->child[1],
                                                  ir_rewrite(node->child[LOOP_BODY], mark_loops, lowering),
                                                  marked->marks});
    }
    return NULL;
}

static bool keeps_source(const Region *region)
{
    const Node *loop = region->graph->nest->source;

    return !region->is_substituted && !forms_rewrite_code(region->kernels) &&
           !ir_has_effects(loop->child[LOOP_CONDITION]) && loop->child[LOOP_BODY]->origin->span.is_copyable;
}

static void find_assigned(const Node *node, GPtrArray *assigned)
{
    Variable *target =
        node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]->variable : NULL;

    if (target && ir_is_register(target) && !g_ptr_array_find(assigned, target, NULL))
        g_ptr_array_add(assigned, target);
    each_child (child, node)
        find_assigned(child, assigned);
}

/* The user's own body, after statements that set its induction variables. */
static LoopSpec source_loop(Lowering *lowering, LoopSpec loop)
{
    const Loop *root = lowering->nest->root;
    Node *body = lowering->nest->source->child[LOOP_BODY], *start = lowering->nest->source->child[LOOP_START];
    bool is_plain = root->primary && !liveness_usage(body, root->primary).may_write;
    Variable *counter = is_plain ? root->primary : lowering_variable(lowering, "iteration", &type_long);
    GPtrArray *statements = arena_list(), *assigned = arena_list();
    GHashTable *values = arena_table();

    g_hash_table_insert(values, loop.counter, ir_convert(&type_long, ir_use(counter)));
    find_assigned(body, assigned);
    each (Induction, induction, root->inductions)
        if (induction->variable != counter && ir_mentions(body, induction->variable)) {
            g_ptr_array_add(statements,
                            ir_assign(ir_use(induction->variable), ir_substitute(induction->value, values)));
            find_assigned(statements->pdata[statements->len - 1], assigned);
        }
    each (Variable, variable, assigned)
        if (!ir_defines(body, variable) && !kernels_for(lowering->region->kernels, variable))
            g_ptr_array_add(lowering->privates, variable);

    /* A first clause that sets only the counter is not needed. */
    GPtrArray *started = arena_list();
    if (start)
        find_assigned(start, started);
    each (Node, definition, ir_collect(start, NODE_DEFINITION))
        g_ptr_array_add(started, definition->variable);
    lowering->start = is_plain && started->len == 1 && started->pdata[0] == counter ? NULL : start;

    g_ptr_array_add(statements, body);
    loop.counter = counter;
    loop.body = statements->len > 1 ? ir_block(statements) : body;
    return loop;
}

Node *plain_lower(Lowering *lowering)
{
    const Region *region = lowering->region;
    const Loop *root = lowering->nest->root;

    if (!root->is_counted) {
        lowering_fail(lowering, "the loop's iterations are not known when it starts");
        return ir_block(arena_list());
    }
    LoopSpec loop = {root->counter->code->variable, polynomial_code(root->first), polynomial_code(root->end),
                     region->kernels ? region->kernels->body : root->code->child[LOOP_BODY],
                     region_marks(region, root)};
    if (!region->kernels) {
        loop.body = ir_rewrite(loop.body, mark_loops, lowering);
        return team_loop(lowering, loop);
    }

    Variable *share = team_share(lowering);
    if (keeps_source(region))
        loop = source_loop(lowering, loop);
    Forms forms = {loop.body, arena_list(), arena_list(),
                   ir_binary(OP_EQUAL, ir_code(&type_long, "%v.heddle_end", share), loop.end), false};
    g_ptr_array_extend(lowering->requirements, region->kernels->requirements, NULL, NULL);
    if (kernels_count(region->kernels, KERNEL_SCATTER))
        return forms_scatter(lowering, &forms, loop);
    forms_add(lowering, &forms);
    loop.body = ir_rewrite(forms.body, mark_loops, lowering);

    const char *kind = forms.needs_fixed_chunks ? "HEDDLE_FIXED" : team_kind(loop.marks);
    return team_shared_loop(lowering, loop, kind, ir_code(NULL, "%l", forms.chunk_start),
                            ir_code(NULL, "%l", forms.chunk_end));
}
