/* Cuts an iteration into parts, and makes them the graph's statements. */
#include "ir/jumps.h"
#include "ir/walk.h"
#include "partition/pipeline.h"

enum { MOST_PARTS = 200, LIGHTEST_SPLIT_BRANCH = 8 };
static const double HEADER_CYCLES = 1;

typedef struct {
    Pipeline *pipeline;
    Nest *nest;
    GHashTable *owners; /* Access to Statement */
    const char *failure;
} Cutter;

static Piece piece_of(const Cutter *cutter, const Node *code)
{
    const Piece *piece = code ? g_hash_table_lookup(cutter->nest->pieces, code) : NULL;

    return piece ? *piece : (Piece){0};
}

static double cycles_of(const Cutter *cutter, const Node *code)
{
    return piece_of(cutter, code).weight / cutter->nest->root->visits;
}

static EffectFlags flags_of(const Cutter *cutter, const Node *node)
{
    EffectFlags flags = node->type && type_has_volatile_part(node->type) ? EFFECT_ORDERED : 0;

    if (node->variable && node->variable->storage == STORAGE_THREAD)
        flags |= EFFECT_THREAD;
    if (node->kind == NODE_CALL)
        flags |= effects_of_call(cutter->nest->program->summaries, node)->flags;
    each_child (child, node)
        flags |= flags_of(cutter, child);
    return flags;
}

/* A literal lives until its block ends, but a part is a block of its own. */
static bool points_to_literal(const Node *node, G_GNUC_UNUSED const void *data)
{
    const Node *object =
        node->kind == NODE_ADDRESS || (node->kind == NODE_CAST && node->child[0]->type->kind == TYPE_ARRAY)
            ? node->child[0]
            : NULL;

    while (object && object->kind == NODE_MEMBER)
        object = object->child[0];
    return object && object->kind == NODE_COMPOUND;
}

static const char *obstacle_in(const Part *part)
{
    if (part->exit)
        return NULL;
    if (part->flags & EFFECT_THREAD)
        return "it depends on the thread that runs it";
    if (part->flags & EFFECT_LEAVES || ir_find_exit(part->code, JUMPS_ALL))
        return "it can be left from within a callee, a switch or an inner loop";
    if (ir_find(part->code, points_to_literal, NULL))
        return "it takes the address of a compound literal";
    return NULL;
}

static Part *add_part(Cutter *cutter, Part wanted, int first, int end)
{
    Pipeline *pipeline = cutter->pipeline;
    Part *part = arena_copy(&wanted);
    Statement *statement = arena_copy(&((Statement){.index = (int)pipeline->parts->len,
                                                    .code = part->code,
                                                    .scope = cutter->nest->root->scope,
                                                    .references = arena_list(),
                                                    .weight = part->weight * cutter->nest->root->visits}));

    part->index = statement->index;
    part->exits_before = pipeline->exits;
    part->flags = flags_of(cutter, part->code);
    part->streams = arena_list();
    part->values = arena_list();
    pipeline->exits += part->exit > 0;
    g_ptr_array_add(pipeline->parts, part);
    g_ptr_array_add(pipeline->graph->statements, statement);
    for (int index = first; index < end; index++)
        g_hash_table_insert(cutter->owners, cutter->nest->accesses->pdata[index], statement);
    if (!cutter->failure)
        cutter->failure = obstacle_in(part);
    return part;
}

static void add_statement(Cutter *cutter, Node *code, const Node *site, const Guard *guard)
{
    Piece piece = piece_of(cutter, site);

    add_part(cutter, (Part){.code = code, .site = site, .guard = guard, .weight = cycles_of(cutter, site)},
             piece.first, piece.end);
}

static void add_exit(Cutter *cutter, Node *code, const Guard *guard)
{
    Piece piece = piece_of(cutter, code);

    add_part(cutter, (Part){.code = code, .site = code, .guard = guard, .exit = cutter->pipeline->exits + 1},
             piece.first, piece.end);
}

static Guard *add_test(Cutter *cutter, Part part, const char *hint, int first, int end)
{
    Variable *flag = namer_variable(cutter->nest->namer, hint, &type_int);
    bool is_truth =
        part.code->operation == OP_NOT ||
        (part.code->kind == NODE_BINARY && part.code->operation >= OP_LESS && part.code->operation <= OP_OR);

    g_ptr_array_add(cutter->pipeline->declared, flag);
    part.code = ir_assign(ir_use(flag), is_truth ? part.code : ir_unary(OP_NOT, ir_unary(OP_NOT, part.code)));
    add_part(cutter, part, first, end);
    return arena_copy(&((Guard){flag, true, part.guard}));
}

static bool always_leaves(const Node *code)
{
    if (code && code->kind == NODE_BLOCK && code->count)
        return always_leaves(code->child[code->count - 1]);
    if (code && code->kind == NODE_IF)
        return always_leaves(code->child[1]) && always_leaves(code->child[2]);
    if (code && code->kind == NODE_EVALUATE) {
        const Node *call = ir_strip_casts(code->child[0]);
        return call->kind == NODE_CALL && call->child[0]->function && call->child[0]->function->is_noreturn;
    }
    return code && (code->kind == NODE_BREAK || code->kind == NODE_RETURN || code->kind == NODE_GOTO);
}

/* A scalar's initializer becomes an assignment. An object keeps its declaration, for its initializer. */
static void cut_declaration(Cutter *cutter, Node *code, const Guard *guard)
{
    GPtrArray *statements = arena_list();

    each_child (definition, code) {
        Variable *variable = definition->variable;
        Node *value = variable ? definition->child[0] : NULL;
        if (!variable || variable->storage != STORAGE_AUTOMATIC || type_has_variable_size(variable->type) ||
            variable->is_irregular || type_has_volatile_part(variable->type) ||
            (value && (ir_is_register(variable) ? value->kind == NODE_LIST : ir_mentions(value, variable)))) {
            cutter->failure = "its body declares something that cannot pass between stages";
            return;
        }
        g_ptr_array_add(cutter->pipeline->declared, variable);
        if (value)
            g_ptr_array_add(statements, ir_is_register(variable)
                                            ? ir_assign(ir_use(variable), value)
                                            : ir_node(NODE_DECLARATION, NULL, 1, definition));
    }
    if (statements->len)
        add_statement(cutter, statements->len == 1 ? statements->pdata[0] : ir_block(statements), code,
                      guard);
}

static void cut(Cutter *cutter, Node *code, const Guard *guard);

static void cut_branch(Cutter *cutter, Node *code, const Guard *guard)
{
    Piece whole = piece_of(cutter, code), arm = piece_of(cutter, code->child[1]);
    double arms = cycles_of(cutter, code->child[1]) + cycles_of(cutter, code->child[2]);
    bool leaves = ir_find_exit(code, JUMPS_ALL) || flags_of(cutter, code) & EFFECT_LEAVES;

    if (!arm.scope || (!leaves && !cutter->pipeline->options.is_forced &&
                       cycles_of(cutter, code) < LIGHTEST_SPLIT_BRANCH)) {
        add_statement(cutter, code, code, guard);
        return;
    }
    Part test = {
        .code = code->child[0], .site = code, .guard = guard, .weight = cycles_of(cutter, code) - arms};
    Guard *then = add_test(cutter, test, "taken", whole.first, arm.first);
    cut(cutter, code->child[1], then);
    cut(cutter, code->child[2], arena_copy(&((Guard){then->flag, false, guard})));
}

static void cut(Cutter *cutter, Node *code, const Guard *guard)
{
    if (!code || cutter->failure)
        return;
    if (cutter->pipeline->parts->len > MOST_PARTS)
        cutter->failure = "its body has too many statements";
    else if (always_leaves(code) && !ir_find_exit(code, JUMP_CONTINUE))
        add_exit(cutter, code, guard);
    else if (code->kind == NODE_DECLARATION)
        cut_declaration(cutter, code, guard);
    else if (code->kind == NODE_IF)
        cut_branch(cutter, code, guard);
    else if (code->kind != NODE_BLOCK)
        add_statement(cutter, code, code, guard);
    else
        each_child (child, code)
            cut(cutter, child, guard);
}

/* The edges of scalars and of the world are found afresh, and what follows an exit comes after all stages. */
static void move_references(Cutter *cutter)
{
    Graph *graph = cutter->pipeline->graph;

    each (Array, array, graph->arrays)
        each (Reference, reference, array->references) {
            bool is_memory = array->base->kind != BASE_SCALAR && array->base->kind != BASE_WORLD;
            Statement *owner = is_memory ? g_hash_table_lookup(cutter->owners, reference->access) : NULL;
            if (!cutter->failure && is_memory && !owner && reference->statement &&
                reference->access->is_write)
                cutter->failure = "a store lies outside its statements";
            if (owner)
                g_ptr_array_add(owner->references, reference);
            reference->statement =
                owner && !((Part *)cutter->pipeline->parts->pdata[owner->index])->exit ? owner : NULL;
        }
    g_hash_table_remove_all(graph->edges);
}

const char *parts_find(Pipeline *pipeline)
{
    Nest *nest = pipeline->graph->nest;
    Cutter cutter = {pipeline, nest, arena_table(), NULL};
    const Loop *root = nest->root;
    Node *condition = root->is_counted ? NULL : root->code->child[LOOP_CONDITION],
         *body = root->code->child[LOOP_BODY];

    if (!root->is_counted && (root->code->kind == NODE_DO || root->code->child[LOOP_STEP]))
        return "a `continue` in it cannot be turned into a condition";
    each (Hazard, hazard, nest->hazards)
        if (hazard->flags & EFFECT_UNKNOWN)
            return "it uses code or data whose effects are unknown";
    if (effects_float_flags_are_observed(nest->program->summaries))
        return "the file tests floating-point flags, which timing the stages would raise";
    each (Induction, induction, root->inductions)
        if (root->is_counted && !induction->last_value &&
            g_ptr_array_find(nest->live, induction->variable, NULL))
            return "a variable's last value is too complex to compute";
    pipeline->graph->statements = arena_list();
    if (condition) {
        Part test = {.code = ir_unary(OP_NOT, condition), .site = nest->source, .weight = HEADER_CYCLES};
        add_exit(&cutter, ir_node(NODE_BREAK, NULL, 0),
                 add_test(&cutter, test, "ends", piece_of(&cutter, root->code).first,
                          piece_of(&cutter, body).first));
    }
    cut(&cutter, body, NULL);
    move_references(&cutter);
    return cutter.failure || pipeline->parts->len ? cutter.failure : "its body is empty";
}
