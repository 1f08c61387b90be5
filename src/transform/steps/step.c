#include "transform/steps/step.h"

#include "ir/jumps.h"

#include <string.h>

#include "ir/walk.h"

const char *step_option(const StepCall *call, const char *key)
{
    for (char *const *word = call->words + 1; *word; word++)
        if (g_str_has_prefix(*word, key) && (*word)[strlen(key)] == '=')
            return *word + strlen(key) + 1;
    return NULL;
}

long step_number(const StepCall *call, const char *key, long otherwise)
{
    const char *text = step_option(call, key);

    return text ? g_ascii_strtoll(text, NULL, 10) : otherwise;
}

const char *step_no_loop(const char *name)
{
    return arena_printf("the region has no loop '%s' at this point", name);
}

const char *step_start_schedule(Region *region)
{
    const char *reason =
        region->marked->len
            ? "it needs a schedule, which must start before any loop is marked; put 'order' first"
            : region_resists_reordering(region);

    if (reason)
        return reason;
    if (ir_find_exit(region->graph->nest->root->code->child[LOOP_BODY], JUMP_CONTINUE))
        return "a `continue` ties the statements to their loop";
    region->is_substituted = true;
    region->schedule = schedule_new(region->graph, region->expansions);
    return region->schedule ? schedule_verify(region->schedule)
                            : "the nest has too many statements to reorder";
}

const char *step_find_loops(const Region *region, const StepCall *call, bool is_chain, GPtrArray **loops)
{
    *loops = arena_list();
    each (char, name, call->operands) {
        Band *loop = schedule_find(region->schedule, name);
        if (!loop || g_ptr_array_find(*loops, loop, NULL))
            return loop ? arena_printf("'%s' is named twice", name) : step_no_loop(name);
        if (is_chain && name_index && loop->parent != (*loops)->pdata[name_index - 1])
            return arena_printf("'%s' is not the whole body of the loop named before it", name);
        g_ptr_array_add(*loops, loop);
    }
    return NULL;
}

guint step_place_after(const Band *first, const Band *second)
{
    guint place = 0;

    return second->parent && g_ptr_array_find(second->parent->children, second, &place) && place &&
                   second->parent->children->pdata[place - 1] == first
               ? place
               : 0;
}

const char *step_mark_independent(Region *region, const char *name, Marks **marks)
{
    if (region->schedule) {
        Band *band = schedule_find(region->schedule, name);
        *marks = band ? &band->marks : NULL;
        return band ? NULL : step_no_loop(name);
    }
    Loop *loop = region_loop(region, name);
    if (!loop)
        return step_no_loop(name);
    MarkedLoop *marked = arena_copy(&((MarkedLoop){loop, region_marks(region, loop)}));
    g_ptr_array_insert(region->marked, 0, marked);
    *marks = &marked->marks;
    region->is_substituted = true;
    if (graph_dependences(region->graph, loop)->len)
        return "its iterations depend on each other";
    return region_resists_reordering(region);
}

static void refresh_lengths(Variable *variable, GHashTable *values)
{
    for (const Type **type = &variable->type; *type && type_has_variable_size(*type);) {
        Type *copy = arena_copy(*type);
        copy->length_code = ir_substitute(copy->length_code, values);
        *type = copy;
        type = &copy->element;
    }
}

Node *step_refresh(Node *code, Namer *namer, GHashTable *values)
{
    GPtrArray *definitions = ir_collect(code, NODE_DEFINITION);

    g_ptr_array_extend(definitions, ir_collect(code, NODE_COMPOUND), NULL, NULL);
    each (Node, definition, definitions) {
        const Variable *old = definition->variable;
        if (old->storage != STORAGE_AUTOMATIC)
            continue;
        Variable *fresh = arena_copy(old);
        fresh->origin = old->origin ? old->origin : old;
        fresh->is_parameter = false;
        if (namer && definition->kind == NODE_DEFINITION)
            fresh->name = namer_variable(namer, old->name, old->type)->name;
        refresh_lengths(fresh, values);
        g_hash_table_insert(values, (void *)old, ir_use(fresh));
    }
    return ir_substitute(code, values);
}
