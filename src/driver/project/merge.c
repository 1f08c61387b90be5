#include "driver/project/merge.h"

#include "analysis/memory/address.h"
#include "ir/print_scan.h"

#include <string.h>

typedef struct {
    void *object, *before;
    size_t size;
} Saved;

struct Merge {
    Unit *unit;
    GPtrArray *files;      /* of Foreign */
    GHashTable *partial;   /* a set of them */
    GPtrArray *saved;      /* of Saved: the unit's own objects that have been changed */
    GHashTable *stand_ins; /* for a foreign Function or Variable, the one that takes its place */
    bool is_whole_program;
};

#define SAVE(merge, object)                                                                                  \
    g_ptr_array_add((merge)->saved, arena_copy(&((Saved){object, arena_copy(object), sizeof *(object)})))

Merge *merge_new(Unit *unit)
{
    return arena_copy(&((Merge){unit, arena_list(), arena_table(), arena_list(), arena_table(), false}));
}

void merge_add(Merge *merge, Foreign *foreign, bool is_partial)
{
    if (is_partial)
        g_hash_table_add(merge->partial, foreign);
    g_ptr_array_add(merge->files, foreign);
}

static bool has_plain_symbol(const Function *function)
{
    return function->is_external && !function->is_replaceable && !function->is_renamed;
}

bool merge_is_offered(const Function *function)
{
    return function->body && has_plain_symbol(function);
}

bool merge_is_wanted(const Function *function)
{
    return !function->body && has_plain_symbol(function);
}

static void *resolve(const Merge *merge, const void *object)
{
    for (const void *next; object && (next = g_hash_table_lookup(merge->stand_ins, object));)
        object = next;
    return (void *)object;
}

/* The unit's own nodes cannot be redirected, so its own objects are the ones that stay. */
void merge_bind(Merge *merge, Function *declaration, Function *definition)
{
    bool is_own = !declaration->is_foreign;
    Function *bound = resolve(merge, definition);
    Function *kept = is_own ? declaration : bound;
    bool is_address_taken = declaration->is_address_taken || bound->is_address_taken;
    unsigned declared = kept->declared;

    SAVE(merge, kept);
    g_hash_table_insert(merge->stand_ins, is_own ? bound : declaration, kept);
    if (is_own)
        *kept = *bound;
    kept->declared = declared;
    kept->is_address_taken = is_address_taken;
}

static bool has_irregular_external(const GPtrArray *globals)
{
    each (const Variable, variable, globals)
        if (variable->is_external && variable->is_irregular)
            return true;
    return false;
}

bool merge_bind_whole_program(Merge *merge)
{
    GPtrArray *functions = arena_list();
    GHashTable *definitions = scan_set();

    g_ptr_array_extend(functions, merge->unit->functions, NULL, NULL);
    each (const Foreign, file, merge->files) {
        g_ptr_array_extend(functions, file->functions, NULL, NULL);
        if (has_irregular_external(file->globals) || has_irregular_external(merge->unit->globals))
            return false;
    }
    each (Function, function, functions) {
        if (function->is_external && !function->is_library && !has_plain_symbol(function))
            return false;
        if (merge_is_offered(function) && !g_hash_table_insert(definitions, (char *)function->name, function))
            return false;
    }
    each (const Function, function, functions)
        if (function->is_external && !has_plain_symbol(function) &&
            g_hash_table_contains(definitions, function->name))
            return false;
    each (Function, function, functions)
        if (merge_is_wanted(function) && g_hash_table_contains(definitions, function->name))
            merge_bind(merge, function, g_hash_table_lookup(definitions, function->name));
    return merge->is_whole_program = true;
}

/* Outside a whole program the linker may take another definition of the variable. This one then stays
 * in the unit under no name, so that the addresses in its initializer still get out. */
static void join_variable(Merge *merge, GHashTable *by_name, Variable *variable)
{
    Variable *joint = g_hash_table_lookup(by_name, variable->name);

    if (!joint) {
        joint = arena_copy(variable);
        joint->is_defined = false;
        joint->initializer = NULL;
        g_hash_table_insert(by_name, (char *)joint->name, joint);
        g_ptr_array_add(merge->unit->globals, joint);
    }
    SAVE(merge, joint);
    g_hash_table_insert(merge->stand_ins, variable, joint);
    joint->is_irregular |=
        variable->is_irregular || variable->storage != joint->storage ||
        (variable->type->size >= 0 && joint->type->size >= 0 && variable->type->size != joint->type->size);
    joint->is_address_taken |= variable->is_address_taken || joint->is_irregular;
    joint->is_defined |= merge->is_whole_program && variable->is_defined;
    if (variable->initializer && merge->is_whole_program && !joint->initializer)
        joint->initializer = variable->initializer;
    else if (variable->initializer)
        g_ptr_array_add(merge->unit->globals, variable);
}

static bool expose_name(const Node *node, G_GNUC_UNUSED Touch touch, G_GNUC_UNUSED void *data)
{
    if (node->function)
        node->function->is_external = true;
    if (node->variable && node->variable->storage != STORAGE_AUTOMATIC)
        node->variable->is_external = true;
    return true;
}

/* The function becomes unknown code, so what it names must count as within reach of such code. */
static void drop_body(Function *function)
{
    address_walk_function(function, expose_name, NULL);
    each (const Variable, local, function->locals)
        address_walk(local->initializer, expose_name, NULL);
    function->body = NULL;
}

static void join_file(Merge *merge, const Foreign *file, GHashTable *by_name, GHashTable *trusted)
{
    each (Variable, variable, file->globals) {
        if (variable->is_external)
            join_variable(merge, by_name, variable);
        else
            g_ptr_array_add(merge->unit->globals, variable);
    }
    each (Function, function, file->functions)
        if (function->body && g_hash_table_contains(merge->partial, file) &&
            !g_hash_table_contains(trusted, function))
            drop_body(function);
    each (Function, function, file->functions) {
        function->is_replaceable |=
            trusted && function->body && function->is_external && !g_hash_table_contains(trusted, function);
        if (resolve(merge, function) == function)
            g_ptr_array_add(merge->unit->functions, function);
    }
    each (Variable, variable, file->variables)
        variable->owner = resolve(merge, variable->owner);
    each (Node, node, file->nodes) {
        node->function = resolve(merge, node->function);
        node->variable = resolve(merge, node->variable);
    }
}

static GPtrArray *copy_list(GPtrArray *list)
{
    return arena_adopt(g_ptr_array_copy(list, NULL, NULL), (GDestroyNotify)g_ptr_array_unref);
}

void merge_finish(Merge *merge, GHashTable *trusted)
{
    Unit *unit = merge->unit;
    GHashTable *by_name = scan_set();

    SAVE(merge, unit);
    unit->functions = copy_list(unit->functions);
    unit->globals = copy_list(unit->globals);
    unit->dialect.is_whole_program = merge->is_whole_program;
    each (Variable, variable, unit->globals)
        if (variable->is_external)
            g_hash_table_insert(by_name, (char *)variable->name, variable);
    each (const Foreign, file, merge->files)
        join_file(merge, file, by_name, trusted);
}

void merge_undo(Merge *merge)
{
    while (merge->saved->len) {
        const Saved *saved = g_ptr_array_steal_index(merge->saved, merge->saved->len - 1);

        memcpy(saved->object, saved->before, saved->size);
    }
}
