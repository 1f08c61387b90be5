/* May two different bases reach the same memory, and can a test at run time tell? */
#include "analysis/graph/builder.h"
#include "analysis/graph/classes.h"
#include "analysis/graph/extent.h"
#include "ir/walk.h"

enum { MOST_OVERLAPS = 400 };

static bool is_memory(const Base *base)
{
    return base->kind != BASE_SCALAR && base->kind != BASE_WORLD;
}

static bool is_steady_parameter(const Graph *graph, const Base *base)
{
    return base->kind == BASE_POINTER && base->variable->is_parameter &&
           !ir_assigns(graph->nest->function->body, base->variable);
}

/* Neither another parameter nor a named object can be based on a restrict parameter. */
static bool restricts(const Graph *graph, const Base *base, const Base *other)
{
    return base->kind == BASE_POINTER && base->variable->type->is_restrict &&
           is_steady_parameter(graph, base) &&
           (other->kind == BASE_OBJECT || is_steady_parameter(graph, other));
}

static bool is_new(const Base *base)
{
    return base->kind == BASE_FRESH || (base->kind == BASE_OBJECT && base->home);
}

static bool are_distinct(const Graph *graph, const Base *first, const Base *second)
{
    if (first->kind == BASE_UNKNOWN || second->kind == BASE_UNKNOWN)
        return false;
    return (first->kind == BASE_OBJECT && second->kind == BASE_OBJECT) || is_new(first) || is_new(second) ||
           restricts(graph, first, second) || restricts(graph, second, first);
}

static const Places *objects_of(const Graph *graph, Array *array)
{
    if (!array->objects && array->base->code)
        array->objects =
            points_to_objects(graph->nest->program->points_to, nest_unhoist(graph->nest, array->base->code));
    return array->objects;
}

static const Places *places_of(const Graph *graph, Access *access)
{
    if (!access->places)
        access->places = points_to_lvalue(graph->nest->program->points_to, access->site);
    return access->places;
}

static bool may_meet(const Graph *graph, const Reference *first, const Reference *second)
{
    const Places *first_objects = objects_of(graph, first->array),
                 *second_objects = objects_of(graph, second->array);
    const Places *first_places = places_of(graph, first->access),
                 *second_places = places_of(graph, second->access);

    return places_overlap(first_places, second_places) &&
           places_overlap(first_objects ? first_objects : first_places,
                          second_objects ? second_objects : second_places);
}

bool overlaps_may_conflict(const Graph *graph, const Reference *first, const Reference *second)
{
    const Node *one = first->access->site, *other = second->access->site;

    return may_meet(graph, first, second) &&
           (!graph->nest->program->unit->dialect.strict_aliasing || !ir_is_lvalue(one) ||
            !ir_is_lvalue(other) || lvalue_types_may_alias(one, other)) &&
           !classes_are_ruled_out(graph, first, second, NULL);
}

static bool find_pair(const Graph *graph, Overlap *overlap,
                      bool (*test)(const Graph *, const Reference *, const Reference *))
{
    each (Reference, first, overlap->first->references)
        each (Reference, second, overlap->second->references)
            if ((first->access->is_write || second->access->is_write) && test(graph, first, second)) {
                overlap->write = first->access->is_write ? first : second;
                overlap->other = first->access->is_write ? second : first;
                return true;
            }
    return false;
}

static bool is_unnameable(const Graph *graph, const Base *base)
{
    const Variable *object = base->kind == BASE_OBJECT ? base->variable : NULL;

    return object && (object->is_foreign || (object->owner && object->owner != graph->nest->function));
}

/* A test of rows reads their table, which may end where the program would. */
static bool is_checkable(const Graph *graph, const Array *array)
{
    const Base *base = array->base;

    return (base->kind == BASE_OBJECT || base->kind == BASE_POINTER ||
            (base->kind == BASE_ROWS && graph->nest->root->end && !graph->nest->may_exit)) &&
           !is_unnameable(graph, base_root(base)) && extent_is_bounded(array->references);
}

/* Types are the last resort, since programs that break their rules often work all the same. */
static void examine(Graph *graph, Array *first, Array *second, bool can_check)
{
    Overlap overlap = {first, second, .standing = can_check ? STANDING_CHECKABLE : STANDING_POSSIBLE};

    if (find_pair(graph, &overlap, can_check ? may_meet : overlaps_may_conflict))
        g_ptr_array_add(graph->overlaps, arena_copy(&overlap));
}

void overlaps_find(Graph *graph)
{
    g_autofree bool *can_check = g_new(bool, graph->arrays->len + 1);

    each (Array, array, graph->arrays)
        can_check[array_index] = is_checkable(graph, array);
    each (Array, first, graph->arrays) {
        if (!first->is_written || !is_memory(first->base))
            continue;
        if (first->base->kind == BASE_ROWS)
            examine(graph, first, first, can_check[first_index]);
        each (Array, second, graph->arrays)
            if (second != first && is_memory(second->base) &&
                (!second->is_written || second_index > first_index) &&
                !are_distinct(graph, first->base, second->base))
                examine(graph, first, second, can_check[first_index] && can_check[second_index]);
        if (graph->overlaps->len > MOST_OVERLAPS) {
            graph->failure = ((Overlap *)graph->overlaps->pdata[0])->write->access->site;
            graph->complaint = "too many of the loop's pointers may overlap";
            return;
        }
    }
}

bool graph_may_be_aliased(const Graph *graph, const Array *array)
{
    each (Overlap, overlap, graph->overlaps)
        if (overlap->standing == STANDING_POSSIBLE &&
            (!array || overlap->first == array || overlap->second == array))
            return true;
    return false;
}
