#include "analysis/memory/liveness.h"

#include "analysis/memory/reaching.h"
#include "analysis/memory/summary.h"
#include "ir/build.h"

Usage liveness_usage(const Node *code, const Variable *variable)
{
    Reaching reaching = reaching_follow(&(ReachingQuestion){.code = code, .variable = variable});

    return (Usage){reaching.is_read, reaching.may_write, !reaching.survives};
}

typedef struct {
    Summaries *summaries;
    const Places *places;
} Memory;

static bool call_reads(const Memory *memory, const Node *call)
{
    const Effects *effects = effects_of_call(memory->summaries, call);

    each (const Effect, effect, effects->accesses)
        if (!effect->is_write && places_overlap(memory->places, effect->places))
            return true;
    return false;
}

static bool reads_memory(const Node *node, Touch touch, void *data)
{
    const Memory *memory = data;

    if ((touch & TOUCH_READ) &&
        places_overlap(memory->places, points_to_lvalue(memory->summaries->points_to, node)))
        return true;
    if (node->kind != NODE_CALL && node->kind != NODE_OPAQUE)
        return false;
    /* Exit handlers run while the frames still live. */
    bool runs_unknown_code =
        node->kind == NODE_OPAQUE || (effects_of_call(memory->summaries, node)->flags & EFFECT_LEAVES);
    if (runs_unknown_code && places_overlap(memory->places, points_to_outside(memory->summaries->points_to)))
        return true;
    return node->kind == NODE_CALL && call_reads(memory, node);
}

/* What a function's own text reads of static memory, and its calls. */
typedef struct {
    Summaries *summaries;
    const Node *skipped;
    GPtrArray *reads; /* of Places */
    GPtrArray *calls; /* of Node */
} Reader;

static bool read_node(const Node *node, Touch touch, void *data)
{
    Reader *reader = data;
    PointsTo *points_to = reader->summaries->points_to;

    if (node == reader->skipped)
        return false;
    if ((touch & TOUCH_READ) && (node->kind != NODE_VARIABLE || node->variable->storage != STORAGE_AUTOMATIC))
        g_ptr_array_add(reader->reads, (void *)points_to_lvalue(points_to, node));
    if (node->kind != NODE_CALL)
        return true;
    g_ptr_array_add(reader->calls, (void *)node);
    /* Unknown code reads only what has escaped, and the functions that it can call have their own turn. */
    const Effects *effects = effects_outside_bodies(reader->summaries, node);
    each (const Effect, effect, effects->accesses)
        if (!effect->is_write && effect->places != points_to_outside(points_to))
            g_ptr_array_add(reader->reads, (void *)effect->places);
    return true;
}

static const Reader *reader_of(Summaries *summaries, const Function *function, const Node *skipped)
{
    const void *key = skipped ? (const void *)skipped : function;
    Reader *reader = g_hash_table_lookup(summaries->readers, key);

    if (!reader) {
        reader = arena_copy(&((Reader){summaries, skipped, arena_list(), arena_list()}));
        address_walk_function(function, read_node, reader);
        g_hash_table_insert(summaries->readers, (void *)key, reader);
    }
    return reader;
}

/* Searches the code that can run other than within `statement`. */
static bool is_read_elsewhere(const Memory *memory, const Function *function, const Node *statement)
{
    Summaries *summaries = memory->summaries;
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    each (Function, root, summaries->unit->functions)
        if (root->body && (root == function || root->is_address_taken ||
                           points_to_function_escapes(summaries->points_to, root)))
            g_ptr_array_add(running, root);
    each (Function, next, running) {
        if (!g_hash_table_add(seen, next))
            continue;
        const Reader *reader = reader_of(summaries, next, next == function ? statement : NULL);
        each (const Places, places, reader->reads)
            if (places_overlap(memory->places, places))
                return true;
        /* A call's effects know its arguments; its callees' text is exact about unknown code. Both must
         * agree. */
        each (const Node, call, reader->calls)
            if (call_reads(memory, call))
                g_ptr_array_extend(running, effects_bodies_of_call(summaries, call), NULL, NULL);
    }
    return false;
}

bool liveness_after(Summaries *summaries, const Function *function, const Node *statement,
                    const Variable *variable)
{
    summaries = summaries->plain ? summaries->plain : summaries; /* a call is quiet only within its loop */
    variable = address_source_variable(variable);
    if (function->is_irregular || variable->is_irregular || variable->type->is_volatile)
        return true;

    ReachingQuestion question = {function->body, variable, .source = statement};
    Memory memory = {summaries, NULL};
    if (variable->storage != STORAGE_AUTOMATIC || variable->is_address_taken) {
        memory.places = points_to_lvalue(summaries->points_to, ir_use((Variable *)variable));
        if (places_overlap(memory.places, places_of_class(PLACES_ESCAPED)))
            return true;
        if (variable->storage != STORAGE_AUTOMATIC)
            return is_read_elsewhere(&memory, function, statement);
        question = (ReachingQuestion){function->body, variable, statement, true, reads_memory, &memory};
    }
    Reaching reaching = reaching_follow(&question);
    return reaching.is_read || !reaching.has_source || (variable->owner && variable->owner != function);
}
