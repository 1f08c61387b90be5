/* The statements that decide a loop's addresses: those that write its pointers and indices, and in turn all
 * that decides what these write and whether they run. The trail ends at floating-point data. */
#include "analysis/assumptions/fingerprint.h"
#include "analysis/memory/summary.h"
#include "ir/build.h"
#include "ir/jumps.h"
#include "ir/walk.h"

typedef struct {
    const Contacts *contacts;
    const Program *program;
    Writers writers;
    GHashTable *registers; /* the wanted Variables that have no address */
    const Places *places;  /* and the wanted memory */
    GHashTable *results;   /* the Functions whose values are wanted */
    GHashTable *called;    /* those whose every call counts */
    GHashTable *wanted;    /* the Nodes whose reads have been noted */
    bool has_grown;
} Slicer;

/* The same source must give the same slice, whether it is compiled alone or linked at once. */
static const Program *neutral_program(const Program *program)
{
    Program *neutral = program->memos ? g_hash_table_lookup(program->memos, program->unit) : NULL;

    if (neutral)
        return neutral;
    Unit *unit = arena_copy(program->unit);
    unit->dialect.is_whole_program = false;
    each (Function, function, unit->functions)
        unit->dialect.is_whole_program |= function->body && g_str_equal(function->name, "main");
    PointsTo *points_to = points_to_new(unit);
    neutral = arena_copy(&((Program){unit, points_to, .summaries = summaries_new(unit, points_to)}));
    if (program->memos)
        g_hash_table_insert(program->memos, (void *)program->unit, neutral);
    return neutral;
}

static bool is_data(const Type *type)
{
    return type->kind == TYPE_ARRAY ? is_data(type->element) : type->kind == TYPE_FLOAT;
}

static bool is_data_argument(const Node *call, const Effect *effect)
{
    const Type *type = effect->argument >= 0 ? ir_strip_casts(call->child[effect->argument + 1])->type : NULL;

    return type && type->element && is_data(type->element);
}

static void note(Slicer *slicer, GHashTable *set, const void *member)
{
    slicer->has_grown |= g_hash_table_add(set, (void *)member);
}

/* What the library does; unknown code is no known writer. */
static const GPtrArray *known_effects(const Slicer *slicer, const Node *call)
{
    const Effects *effects = effects_outside_bodies(slicer->program->summaries, call);

    return effects->flags & EFFECT_UNKNOWN ? NULL : effects->accesses;
}

static bool want_node(const Node *node, Touch touch, void *data)
{
    Slicer *slicer = data;

    if (!g_hash_table_add(slicer->wanted, (void *)node))
        return false;
    slicer->has_grown = true;
    if (touch & TOUCH_READ && !is_data(node->type)) {
        if (node->kind == NODE_VARIABLE && ir_is_register(node->variable))
            g_hash_table_add(slicer->registers, node->variable);
        else
            slicer->places = places_union(slicer->places, points_to_lvalue(slicer->program->points_to, node));
    }
    if (node->kind != NODE_CALL)
        return true;
    each (Function, callee, effects_bodies_of_call(slicer->program->summaries, node))
        g_hash_table_add(slicer->results, callee);
    each (Effect, effect, known_effects(slicer, node))
        if (!effect->is_write && !is_data_argument(node, effect))
            slicer->places = places_union(slicer->places, effect->places);
    return true;
}

static void want(Slicer *slicer, const Node *code)
{
    address_walk(code, want_node, slicer);
}

static bool want_addresses(const Node *node, G_GNUC_UNUSED Touch touch, void *slicer)
{
    bool decides = node->kind == NODE_IF || node->kind == NODE_SWITCH || node->kind == NODE_CONDITIONAL ||
                   node->operation == OP_AND || node->operation == OP_OR;

    each_child (child, node)
        if (node->kind == NODE_INDEX || node->kind == NODE_DEREFERENCE || (decides && !child_index) ||
            (ir_is_loop(node) && child_index == LOOP_CONDITION) ||
            (node->kind == NODE_CALL && !is_data(child->type)))
            want(slicer, child);
    return true;
}

static bool is_wanted_target(const Slicer *slicer, const Node *target)
{
    const Variable *variable = target->variable;

    if (is_data(variable ? variable->type : target->type))
        return false;
    if (variable && ir_is_register(variable))
        return g_hash_table_contains(slicer->registers, variable);
    return places_overlap(slicer->places, points_to_lvalue(slicer->program->points_to,
                                                           variable ? ir_use(target->variable) : target));
}

static bool writes_wanted(const Node *node, const void *data)
{
    const Slicer *slicer = data;

    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        return is_wanted_target(slicer, node->child[0]);
    if (node->kind == NODE_DEFINITION)
        return node->child[0] && is_wanted_target(slicer, node);
    if (node->kind != NODE_CALL)
        return false;
    each (Function, callee, effects_bodies_of_call(slicer->program->summaries, node))
        if (g_hash_table_contains(slicer->called, callee))
            return true;
    each (Effect, effect, known_effects(slicer, node))
        if (effect->is_write && !is_data_argument(node, effect) &&
            places_overlap(slicer->places, effect->places))
            return true;
    return false;
}

static bool is_compound(const Node *node)
{
    return node->kind == NODE_BLOCK || node->kind == NODE_IF || node->kind == NODE_SWITCH ||
           node->kind == NODE_CASE || node->kind == NODE_LABEL || ir_is_loop(node);
}

/* Jumps count where they can skip a statement that does. `is_steered` says so for break, continue and
 * the cases of a switch. */
static bool slice(Slicer *slicer, const Function *function, const Node *node, bool is_steered)
{
    GHashTable *kept = slicer->writers.statements;
    bool counts = g_hash_table_contains(kept, node) || node == slicer->contacts->loop;
    bool function_counts = g_hash_table_contains(kept, function->body);

    if (node->kind == NODE_BREAK || node->kind == NODE_CONTINUE || node->kind == NODE_CASE)
        counts |= is_steered;
    else if (node->kind == NODE_GOTO || node->kind == NODE_LABEL)
        counts |= function_counts;
    else if (node->kind == NODE_RETURN)
        counts |= g_hash_table_contains(slicer->results, function) ||
                  (function_counts && !g_str_equal(function->name, "main"));
    else if (!is_compound(node)) /* a statement expression may hold a jump */
        counts |= function_counts && ir_find_exit(node, JUMPS_ALL);
    if (ir_is_loop(node) || node->kind == NODE_SWITCH)
        is_steered = counts || (is_steered && node->kind == NODE_SWITCH);
    if (is_compound(node)) {
        each_child (child, node)
            counts |= child->type ? ir_find(child, writes_wanted, slicer) != NULL
                                  : slice(slicer, function, child, is_steered);
    } else {
        counts = counts || ir_find(node, writes_wanted, slicer);
    }
    if (!counts)
        return false;
    note(slicer, kept, node);
    each_child (child, node)
        if (child->type || !is_compound(node))
            want(slicer, child);
    return true;
}

static bool writes_wanted_memory(const Node *node, const void *slicer)
{
    const Variable *variable =
        node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]->variable : node->variable;

    return !(variable && variable->storage == STORAGE_AUTOMATIC) && writes_wanted(node, slicer);
}

static void slice_function(Slicer *slicer, const Function *function)
{
    if (!function->body || !slice(slicer, function, function->body, false))
        return;
    /* The other calls of a function that only computes a wanted value do not matter. */
    if (function == slicer->contacts->function || ir_find(function->body, writes_wanted_memory, slicer))
        note(slicer, slicer->called, function);
}

static void add_initialized(Slicer *slicer, const GPtrArray *variables)
{
    each (Variable, variable, variables)
        if (variable->initializer && is_wanted_target(slicer, ir_use(variable)) &&
            !g_ptr_array_find(slicer->writers.variables, variable, NULL)) {
            g_ptr_array_add(slicer->writers.variables, variable);
            want(slicer, variable->initializer);
        }
}

Writers writers_find(const Contacts *contacts)
{
    Slicer slicer = {contacts,
                     neutral_program(contacts->program),
                     {arena_table(), arena_list()},
                     arena_table(),
                     places_of_class(0),
                     arena_table(),
                     arena_table(),
                     arena_table(),
                     true};
    const Unit *unit = slicer.program->unit;

    address_walk(contacts->loop, want_addresses, &slicer);
    each (Function, callee, contacts->callees)
        address_walk_function(callee, want_addresses, &slicer);
    while (slicer.has_grown) {
        slicer.has_grown = false;
        add_initialized(&slicer, unit->globals);
        each (Function, function, unit->functions) {
            slice_function(&slicer, function);
            add_initialized(&slicer, function->locals);
        }
    }
    return slicer.writers;
}
