#include "analysis/memory/cloning.h"

#include "analysis/memory/address.h"
#include "analysis/memory/library.h"
#include "ir/walk.h"

#include <string.h>

/* In nodes. */
enum { LARGEST_CLONE = 8192, FREE_COPIES = 100000 };

typedef struct {
    const Function *function;
    GPtrArray *callees; /* of Candidate, once for each call */
    long size;
    long weight; /* with the clones that a copy of it makes */
    bool moves_pointers, is_visited, is_open, closes_cycle, is_cloned;
} Candidate;

typedef struct {
    GHashTable *candidates; /* by Function */
    GPtrArray *order;       /* callees first */
    Candidate *current;
} Survey;

static bool library_moves_pointers(const Function *function)
{
    const LibraryEntry *entry = library_find(function);

    return entry && strpbrk(entry->signature + 2, (const char[]){ROLE_COPY_TO, ROLE_NEW, ROLE_GROWS, '\0'});
}

static bool survey_node(const Node *node, Touch touch, void *data)
{
    Survey *survey = data;
    Candidate *current = survey->current;

    current->size++;
    if (touch == TOUCH_WRITE && address_is_inside(node->type) &&
        (node->kind != NODE_VARIABLE || node->variable->storage != STORAGE_AUTOMATIC))
        current->moves_pointers = true;
    const Node *callee = node->kind == NODE_CALL ? address_of_pointer(node->child[0]).base : NULL;
    if (callee && callee->kind == NODE_FUNCTION) {
        Candidate *candidate = g_hash_table_lookup(survey->candidates, callee->function);
        if (candidate)
            g_ptr_array_add(current->callees, candidate);
        current->moves_pointers |= library_moves_pointers(callee->function);
    }
    return true;
}

static void visit(Survey *survey, Candidate *candidate)
{
    const Type *result = candidate->function->type->element;

    candidate->closes_cycle |= candidate->is_open;
    if (candidate->is_visited)
        return;
    candidate->is_visited = candidate->is_open = true;
    candidate->moves_pointers = !result || address_is_inside(result);
    survey->current = candidate;
    address_walk_function(candidate->function, survey_node, survey);
    each (Candidate, callee, candidate->callees) {
        visit(survey, callee);
        candidate->moves_pointers |= callee->moves_pointers;
    }
    candidate->is_open = false;
    g_ptr_array_add(survey->order, candidate);
}

/* Returns whether the unit can afford all clones up to this weight. */
static bool choose_up_to(const Survey *survey, long limit)
{
    long allowance = FREE_COPIES;

    each (Candidate, candidate, survey->order) {
        candidate->weight = candidate->size;
        each (const Candidate, callee, candidate->callees)
            if (!callee->closes_cycle && callee->is_cloned)
                candidate->weight += callee->weight;
        candidate->is_cloned =
            candidate->moves_pointers && !candidate->closes_cycle && candidate->weight <= limit;
        allowance += 2 * candidate->size;
        if (!candidate->is_cloned || candidate->function->is_external ||
            candidate->function->is_address_taken)
            allowance -= candidate->weight;
    }
    return allowance >= 0;
}

GHashTable *cloning_choose(const Unit *unit)
{
    Survey survey = {arena_table(), arena_list(), NULL};
    GHashTable *cloned = arena_table();

    each (Function, function, unit->functions)
        if (function->body)
            g_hash_table_insert(survey.candidates, function,
                                arena_copy(&((Candidate){.function = function, .callees = arena_list()})));
    each (const Function, function, unit->functions)
        if (function->body)
            visit(&survey, g_hash_table_lookup(survey.candidates, function));
    for (long limit = LARGEST_CLONE; !choose_up_to(&survey, limit);)
        limit /= 2;
    each (const Candidate, candidate, survey.order)
        if (candidate->is_cloned)
            g_hash_table_add(cloned, (void *)candidate->function);
    return cloned;
}
