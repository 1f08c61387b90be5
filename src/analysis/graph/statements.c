/* Cuts a nest's code into statements, and gives each its references to memory, scalars and the world. */
#include "analysis/graph/builder.h"
#include "ir/jumps.h"
#include "ir/walk.h"

typedef struct {
    Graph *graph;
    GHashTable *arrays;  /* Base to Array */
    GHashTable *scalars; /* Variable to Base */
    GHashTable *written; /* the scalars that the loop assigns or declares */
    GHashTable *owners;  /* Access to Statement */
    Base *world;
} Cutter;

static void refer(Cutter *cutter, Access *access, Statement *statement)
{
    Array *array = g_hash_table_lookup(cutter->arrays, access->base);

    if (!array) {
        array = arena_copy(&((Array){access->base, arena_list(), .slices = arena_list()}));
        g_hash_table_insert(cutter->arrays, access->base, array);
        g_ptr_array_add(cutter->graph->arrays, array);
    }
    Reference *reference = arena_copy(&((Reference){access, statement, .array = array}));
    array->is_written |= access->is_write;
    g_ptr_array_add(array->references, reference);
    if (statement)
        g_ptr_array_add(statement->references, reference);
}

static Base *scalar_base(Cutter *cutter, Variable *variable)
{
    Base *base = g_hash_table_lookup(cutter->scalars, variable);

    if (!base)
        g_hash_table_insert(cutter->scalars, variable,
                            base = arena_copy(&((Base){BASE_SCALAR, .variable = variable})));
    return base;
}

static bool writes(const Node *node, const void *variable)
{
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        return node->child[0]->variable == variable;
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

static const Node *find_read(const Node *node, const Variable *variable)
{
    if (node->kind == NODE_VARIABLE && node->variable == variable)
        return node;
    each_child (child, node) {
        bool is_target =
            child_index == 0 && node->kind == NODE_ASSIGN && node->operation == OP_NONE && child->variable;
        const Node *read = is_target ? NULL : find_read(child, variable);
        if (read)
            return read;
    }
    return NULL;
}

static void find_scalars(const Node *node, GHashTable *written, GPtrArray *found)
{
    if (node->variable && g_hash_table_contains(written, node->variable) &&
        !g_ptr_array_find(found, node->variable, NULL))
        g_ptr_array_add(found, node->variable);
    if (node->variable && node->kind == NODE_DEFINITION)
        for (const Type *type = node->variable->type; type; type = type->element)
            if (type->length_code)
                find_scalars(type->length_code, written, found);
    each_child (child, node)
        find_scalars(child, written, found);
}

static void refer_to_scalars(Cutter *cutter, Statement *statement)
{
    g_autoptr(GPtrArray) variables = g_ptr_array_new();

    find_scalars(statement->code, cutter->written, variables);
    each (Variable, variable, variables) {
        const Node *write = ir_find(statement->code, writes, variable),
                   *read = find_read(statement->code, variable);
        if (write && write->kind == NODE_DEFINITION && statement->code->kind != NODE_DECLARATION)
            continue;
        Usage usage = liveness_usage(statement->code, variable);
        Access access = {read ? read : statement->code, .base = scalar_base(cutter, variable),
                         .scope = statement->scope};
        if (usage.may_read_first || !write)
            refer(cutter, arena_copy(&access), statement);
        if (!write || (write->kind == NODE_DEFINITION && !write->child[0]))
            continue;
        access.site = write->kind == NODE_DEFINITION ? write : write->child[0];
        access.is_write = true;
        access.is_certain = usage.must_write;
        refer(cutter, arena_copy(&access), statement);
    }
}

static bool is_origin(const Node *node, const void *site)
{
    return node->origin && node->origin == ((const Node *)site)->origin;
}

static void refer_to_world(Cutter *cutter, Statement *statement)
{
    each (Hazard, hazard, cutter->graph->nest->hazards) {
        if (!(hazard->flags & (EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES)) ||
            !(ir_find(statement->code, is_origin, hazard->site) ||
              (!ir_is_loop(statement->code) && ir_is_lvalue(hazard->site) &&
               ir_has_effects(statement->code))))
            continue;
        if (hazard->flags & (EFFECT_UNKNOWN | EFFECT_LEAVES))
            statement->exit = hazard;
        if (hazard->flags & (EFFECT_UNKNOWN | EFFECT_ORDERED))
            refer(cutter,
                  arena_copy(&((Access){hazard->site, .base = cutter->world, .scope = statement->scope,
                                        .is_write = true})),
                  statement);
    }
}

static Statement *add_statement(Cutter *cutter, Node *code, Scope *scope, int first, int end)
{
    Graph *graph = cutter->graph;
    Statement *statement =
        arena_copy(&((Statement){(int)graph->statements->len, code, scope, arena_list(), 0, NULL}));
    const Piece *piece = g_hash_table_lookup(graph->nest->pieces, code);

    statement->weight = piece ? piece->weight : 0;
    g_ptr_array_add(graph->statements, statement);
    for (int index = first; index < end; index++)
        g_hash_table_insert(cutter->owners, graph->nest->accesses->pdata[index], statement);
    refer_to_scalars(cutter, statement);
    refer_to_world(cutter, statement);
    return statement;
}

static bool is_piecewise(const Symbol *symbol, G_GNUC_UNUSED const void *data)
{
    return symbol->kind == SYMBOL_QUOTIENT || symbol->kind == SYMBOL_FLOOR;
}

static bool is_plain(const Test *test)
{
    return !test || (!polynomial_find(test->value, is_piecewise, NULL) && is_plain(test->left) &&
                     is_plain(test->right));
}

static void note_declarations(Cutter *cutter, const Node *code, Loop *home)
{
    each (Node, definition, ir_collect(code, NODE_DEFINITION))
        if (ir_is_register(definition->variable))
            scalar_base(cutter, definition->variable)->home = home;
}

static void cut(Cutter *cutter, Node *code, Scope *scope)
{
    GHashTable *pieces = cutter->graph->nest->pieces;
    const Piece *piece = g_hash_table_lookup(pieces, code);
    const Piece *arm = code->kind == NODE_IF ? g_hash_table_lookup(pieces, code->child[1]) : NULL;

    if (code->kind == NODE_BLOCK && !ir_find_exit(code, JUMP_CONTINUE)) {
        each_child (child, code) {
            const Piece *inner = g_hash_table_lookup(pieces, child);
            cut(cutter, child,
                inner && inner->scope->loop == scope->loop && !inner->scope->is_exact ? inner->scope : scope);
        }
    } else if (piece && piece->loop && piece->loop->code == code &&
               !ir_find_exit(code->child[LOOP_BODY], JUMP_CONTINUE)) {
        cut(cutter, code->child[LOOP_BODY], piece->loop->scope);
    } else if (arm && piece && piece->is_affine && is_plain(arm->scope->test) &&
               !ir_find_exit(code, JUMPS_ALL)) {
        for (int index = 1; index <= 2 && code->child[index]; index++)
            cut(cutter, code->child[index],
                ((const Piece *)g_hash_table_lookup(pieces, code->child[index]))->scope);
    } else {
        note_declarations(cutter, code, scope->loop);
        add_statement(cutter, code, scope, piece ? piece->first : 0, piece ? piece->end : 0);
    }
}

static void find_written(const Node *node, GHashTable *written)
{
    const Node *target = node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0] : node;

    if ((target != node || node->kind == NODE_DEFINITION) && target->variable &&
        ir_is_register(target->variable))
        g_hash_table_add(written, target->variable);
    each_child (child, node)
        find_written(child, written);
}

/* The header of a loop that is not counted is made of statements too. */
static void cut_root(Cutter *cutter)
{
    Nest *nest = cutter->graph->nest;
    const Loop *root = nest->root;
    Node *condition = root->code->child[LOOP_CONDITION], *step = root->code->child[LOOP_STEP];
    const Piece *whole = g_hash_table_lookup(nest->pieces, root->code);
    const Piece *body = g_hash_table_lookup(nest->pieces, root->code->child[LOOP_BODY]);
    const Hazard *test = arena_copy(&((Hazard){EFFECT_LEAVES, root->source->child[LOOP_CONDITION], NULL, 0}));

    if (!root->is_counted && condition)
        add_statement(cutter, condition, root->scope, whole->first, body->first)->exit = test;
    cut(cutter, root->code->child[LOOP_BODY], root->scope);
    if (!root->is_counted && step)
        add_statement(cutter, step, root->scope, body->end, whole->end);
}

void statements_find(Graph *graph)
{
    Nest *nest = graph->nest;
    Cutter cutter = {graph,         arena_table(), arena_table(),
                     arena_table(), arena_table(), arena_copy(&((Base){.kind = BASE_WORLD}))};

    find_written(nest->root->code, cutter.written);
    each (Loop, loop, nest->loops)
        g_hash_table_remove(cutter.written, loop->counter->code->variable);
    cut_root(&cutter);
    each (Access, access, nest->accesses)
        refer(&cutter, access, g_hash_table_lookup(cutter.owners, access));
}
