#include "analysis/symbolic/reader.h"
#include "ir/jumps.h"

enum { MOST_NODES_READ = 400000, MOST_MODELLED_BRANCHES = 100 };

const Base *base_root(const Base *base)
{
    return base->table ? base_root(base->table) : base;
}

int loop_depth(const Loop *loop)
{
    return loop ? loop->depth : 0;
}

Loop *loop_at_depth(Loop *loop, int depth)
{
    while (loop_depth(loop) > depth)
        loop = loop->parent;
    return loop;
}

bool loop_contains(const Loop *outer, const Loop *inner)
{
    return loop_at_depth((Loop *)inner, loop_depth(outer)) == outer;
}

Loop *loop_common(Loop *first, Loop *second)
{
    while (!loop_contains(first, second))
        first = first->parent;
    return first;
}

const Induction *loop_induction(const Loop *loop, const Variable *variable)
{
    each (Induction, induction, loop->inductions)
        if (induction->variable == variable)
            return induction;
    return NULL;
}

bool scope_is_within(const Scope *scope, const Scope *outer)
{
    while (scope && scope != outer)
        scope = scope->parent;
    return scope == outer;
}

static bool is_steady(const Test *test)
{
    return !test || (test->kind == TEST_NOT_NEGATIVE ? polynomial_is_invariant(test->value)
                                                     : is_steady(test->left) && is_steady(test->right));
}

bool scope_is_rectangular(const Scope *scope)
{
    for (; scope; scope = scope->parent) {
        const Loop *loop = scope->loop && scope->loop->scope == scope ? scope->loop : NULL;
        if (loop ? !polynomial_is_invariant(loop->first) || !polynomial_is_invariant(loop->end)
                 : !is_steady(scope->test))
            return false;
    }
    return true;
}

static Node *unhoist(Node *node, void *nest)
{
    if (node->kind == NODE_CODE)
        return ir_long(0);
    each (Invariant, invariant, ((const Nest *)nest)->invariants)
        if (node->variable == invariant->variable)
            return nest_unhoist(nest, invariant->definition);
    return NULL;
}

Node *nest_unhoist(const Nest *nest, Node *code)
{
    return ir_rewrite(code, unhoist, (void *)nest);
}

/* Loops with the same counter become i, i#2, i#3. */
static void name_loops(Nest *nest)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);

    each (Loop, loop, nest->loops) {
        if (loop->is_in_callee)
            continue;
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, loop->name)) + 1;
        g_hash_table_insert(counts, (void *)loop->name, GINT_TO_POINTER(count));
        if (count > 1)
            loop->name = arena_printf("%s#%d", loop->name, count);
    }
}

static void find_live(Nest *nest)
{
    const Node *original = nest->source->origin;

    each (Variable, variable, nest->assigned) {
        const Variable *source = variable->origin ? variable->origin : variable;
        /* What has no register may keep its value until the loop runs again. */
        if (liveness_after(nest->program->summaries, nest->function, original, source) ||
            (!ir_is_register(source) && liveness_usage(nest->source, variable).may_read_first))
            g_ptr_array_add(nest->live, variable);
    }
}

Nest *nest_read(const Program *program, const Function *function, Node *loop, GHashTable *distrusted)
{
    Nest *nest = arena_new(Nest);

    loop = promote_scalars(program, loop);

    *nest = (Nest){program,
                   function,
                   loop,
                   namer_new(program->unit),
                   .loops = arena_list(),
                   .accesses = arena_list(),
                   .invariants = arena_list(),
                   .obligations = arena_list(),
                   .hazards = arena_list(),
                   .symbols = arena_list(),
                   .pieces = arena_table(),
                   .assigned = reader_assigned(loop),
                   .live = arena_list()};
    each (Node, use, ir_collect(loop, NODE_VARIABLE))
        g_hash_table_add(nest->namer->taken, (void *)use->variable->name);
    each (Node, definition, ir_collect(loop, NODE_DEFINITION))
        g_hash_table_add(nest->namer->taken, (void *)definition->variable->name);

    find_live(nest);

    Scope *outside = arena_copy(&((Scope){.is_exact = true}));
    Reader reader = {nest,
                     &program->unit->dialect,
                     distrusted,
                     .scope = outside,
                     .bases = arena_list(),
                     .lengths = arena_table(),
                     .callers = arena_list(),
                     .weight = 1,
                     .fuel = MOST_NODES_READ};
    reader.is_coarse =
        ir_collect(loop, NODE_IF)->len + ir_collect(loop, NODE_CONDITIONAL)->len > MOST_MODELLED_BRANCHES;
    const Node *start = loop->child[LOOP_START],
               *exit = ir_find_exit(loop->child[LOOP_BODY], JUMPS_ALL & ~JUMP_CONTINUE);
    if (ir_find_kind(start, NODE_CALL) || ir_find_kind(start, NODE_STATEMENTS) || ir_writes_memory(start))
        reader_give_up(&reader, start, "the loop's first clause does more than set variables");
    if (ir_find_kind(loop->child[LOOP_CONDITION], NODE_STATEMENTS) ||
        ir_find_kind(loop->child[LOOP_STEP], NODE_STATEMENTS))
        reader_give_up(&reader, loop, "a statement expression in a loop's header is not modelled");
    reader_hazard(&reader, exit ? EFFECT_LEAVES : 0, exit, "the loop can be left early");
    nest->code = ir_node(NODE_BLOCK, NULL, 1, statement_read(&reader, loop));
    if (nest->failure)
        return nest;
    name_loops(nest);
    tidy_nest(nest);
    return nest;
}
