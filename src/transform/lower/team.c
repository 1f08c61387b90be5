/* Parallel regions, and the loops in them. */
#include "transform/lower/lowering.h"

Variable *team_share(Lowering *lowering)
{
    static const Type team_type = {.kind = TYPE_OTHER, .name = "heddle_team"},
                      share_type = {.kind = TYPE_OTHER, .name = "heddle_share"};

    if (!lowering->team) {
        lowering->team = lowering_variable(lowering, "team", &team_type);
        lowering->share = lowering_variable(lowering, "share", &share_type);
    }
    return lowering->share;
}

/* A store under a condition needs a masked store, which is slow where it exists at all. If the condition
 * reads the element, and the memory is known to be writable, its old value can be stored instead. */
static Node *store_always(Node *node, void *lowering)
{
    Node *arm = node->kind == NODE_IF && !node->child[2] ? node->child[1] : NULL;

    while (arm && arm->kind == NODE_BLOCK && arm->count == 1)
        arm = arm->child[0];
    if (!arm || arm->kind != NODE_EVALUATE || arm->child[0]->kind != NODE_ASSIGN ||
        arm->child[0]->operation != OP_NONE)
        return NULL;
    Node *target = arm->child[0]->child[0], *value = arm->child[0]->child[1];
    if (target->kind != NODE_INDEX || !type_is_scalar(target->type) || ir_has_effects(target) ||
        !ir_always_evaluates(node->child[0], target) || !lowering_is_writable(lowering, target))
        return NULL;
    return ir_assign(target, ir_conditional(node->child[0], value, target));
}

static bool resists_simd(const Node *node, G_GNUC_UNUSED const void *data)
{
    return (node->kind == NODE_DEFINITION && !ir_is_register(node->variable)) ||
           node->kind == NODE_COMPOUND ||
           (node->kind == NODE_CALL && !(node->child[0]->function && node->child[0]->function->is_library));
}

static bool stores_in_a_row(const Node *node, const void *counter)
{
    const Node *store = node->kind == NODE_EVALUATE ? node->child[0] : NULL;

    return store && store->kind == NODE_ASSIGN && store->child[0]->kind == NODE_INDEX &&
           store->type->size >= 4 && type_is_scalar(store->type) &&
           vector_is_contiguous(store->child[0], counter) && !ir_has_effects(store->child[0]) &&
           lowering_root(store->child[0]);
}

static const Node *aligning_store(const Node *body, const Variable *counter)
{
    if (body->kind != NODE_BLOCK)
        return stores_in_a_row(body, counter) ? body->child[0]->child[0] : NULL;
    each_child (statement, body) {
        const Node *store = statement->kind == NODE_DECLARATION ? NULL : aligning_store(statement, counter);
        each (Node, definition, ir_collect(store ? body : NULL, NODE_DEFINITION))
            store = ir_mentions(store, definition->variable) ? NULL : store;
        if (store)
            return store;
    }
    return NULL;
}

/* A store that straddles two cache lines costs twice, and the tiles of a stencil start anywhere. So a long
 * loop runs its first few iterations alone. */
static Node *simd_loop(Lowering *lowering, LoopSpec loop)
{
    Node *body = ir_rewrite(loop.body, store_always, lowering);
    const Node *store =
        lowering->region->schedule && !loop.marks.sharing ? aligning_store(body, loop.counter) : NULL;
    GPtrArray *statements = arena_list();

    if (store) {
        GHashTable *values = arena_table();
        Node *first = ir_use(lowering_constant(lowering, statements,
                                               arena_printf("%s_first", loop.counter->name), loop.first));
        loop.end = ir_use(
            lowering_constant(lowering, statements, arena_printf("%s_end", loop.counter->name), loop.end));
        g_hash_table_insert(values, loop.counter, first);
        Node *aligned = ir_code(&type_long, "heddle_aligned(%a, %a, %a, %d)", first, loop.end,
                                ir_address(ir_substitute((Node *)store, values)),
                                (long)lowering->nest->program->unit->dialect.vector_bytes);
        loop.first = ir_use(
            lowering_constant(lowering, statements, arena_printf("%s_aligned", loop.counter->name), aligned));
        Node *lead = ir_counted_loop(loop.counter, first, loop.first, body);
        lead->pragma = ir_code(NULL, "#pragma GCC unroll 1");
        g_ptr_array_add(statements, lead);
    }
    Node *code = ir_counted_loop(loop.counter, loop.first, loop.end, body);
    code->pragma = ir_code(NULL, "#pragma omp simd");
    g_ptr_array_add(statements, code);
    return store ? ir_block(statements) : code;
}

Node *team_loop(Lowering *lowering, LoopSpec loop)
{
    if (loop.marks.lanes)
        return vector_loop(lowering, loop);
    if (loop.marks.is_simd && !ir_find(loop.body, resists_simd, NULL))
        return simd_loop(lowering, loop);
    return ir_counted_loop(loop.counter, loop.first, loop.end, loop.body);
}

const char *team_kind(Marks marks)
{
    const char *kind = marks.sharing == SHARING_DYNAMIC     ? "HEDDLE_DYNAMIC"
                       : marks.sharing == SHARING_CYCLIC    ? "HEDDLE_CYCLIC"
                       : marks.sharing == SHARING_WAVEFRONT ? "HEDDLE_WAVEFRONT"
                                                            : "HEDDLE_STATIC";

    return marks.chunk && marks.sharing != SHARING_WAVEFRONT
               ? arena_printf("heddle_chunked(%s, %d)", kind, marks.chunk)
               : kind;
}

Node *team_shared_loop(Lowering *lowering, LoopSpec loop, const char *kind, Node *chunk_start,
                       Node *chunk_end)
{
    Variable *share = team_share(lowering);
    long block = loop.marks.lanes ? (long)loop.marks.lanes * loop.marks.vectors : 1;
    Node *from = ir_code(&type_long, "%v.heddle_first", share),
         *to = ir_code(&type_long, "%v.heddle_end", share);
    LoopSpec chunk = {loop.counter, ir_convert(loop.counter->type, from), ir_convert(loop.counter->type, to),
                      loop.body, loop.marks};

    /* Chunks of a vectorized loop hold whole vectors. */
    if (block > 1) {
        chunk.first = ir_binary(OP_ADD, loop.first, ir_binary(OP_MULTIPLY, from, ir_long(block)));
        chunk.end = lowering_extreme(
            false, loop.end, ir_binary(OP_ADD, loop.first, ir_binary(OP_MULTIPLY, to, ir_long(block))));
        loop.end = lowering_ceiling(ir_binary(OP_SUBTRACT, loop.end, loop.first), block);
        loop.first = ir_long(0);
    }
    return ir_code(NULL, "for (heddle_split(&%v, %a, %a, %s); heddle_next(&%v);) {\n%n%n%n}\n", share,
                   loop.first, loop.end, kind, share, chunk_start, team_loop(lowering, chunk), chunk_end);
}

static void exclude_written(const Node *node, GHashTable *excluded)
{
    if (node->kind == NODE_DEFINITION || node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        g_hash_table_add(excluded, node->kind == NODE_DEFINITION ? node->variable : node->child[0]->variable);
    each_child (child, node)
        exclude_written(child, excluded);
}

static const char *clause(const char *name, const GPtrArray *variables)
{
    GString *text = g_string_new(NULL);

    each (Variable, variable, variables)
        g_string_append_printf(text, "%s%s", variable_index ? ", " : arena_printf(" %s(", name),
                               variable->name);
    g_string_append(text, variables->len ? ")" : "");
    return arena_adopt(g_string_free(text, false), g_free);
}

/* Copies of the scalars that are only read let the compiler keep them in registers. */
Node *team_region(Lowering *lowering, Node *body, Node *work)
{
    g_autoptr(GHashTable) excluded = g_hash_table_new(NULL, NULL);
    GPtrArray *copied = arena_list(), *fresh = arena_list(), *uses = ir_collect(body, NODE_VARIABLE);
    Variable *team = lowering->team, *share = lowering->share;

    exclude_written(body, excluded);
    each (Variable, variable, lowering->privates) {
        bool is_read_first = ir_is_register(variable) && liveness_usage(body, variable).may_read_first;
        if (ir_mentions(body, variable) && !ir_defines(body, variable))
            g_ptr_array_add(is_read_first ? copied : fresh, variable);
        g_hash_table_add(excluded, variable);
    }
    each (Node, use, uses)
        if (ir_is_register(use->variable) && g_hash_table_add(excluded, use->variable))
            g_ptr_array_add(copied, use->variable);
    return ir_code(NULL,
                   "{\n%D;\nheddle_open(&%v, %a);\n#pragma omp parallel%s%s\n{\n%D;\nheddle_enter(&%v, "
                   "&%v);\n%nheddle_leave(&%v);\n}\nheddle_close(&%v);\n%l}\n",
                   team, team, work, clause("firstprivate", copied), clause("private", fresh), share, share,
                   team, body, share, team, lowering->merges);
}
