#include "analysis/memory/questions.h"

#include "analysis/memory/constraints.h"

struct PointsTo {
    const Unit *unit;
    Constraints *constraints; /* NULL until the first question */
    GHashTable *lvalues;      /* Places, by Node */
    GHashTable *visible;      /* by Function: a set of Objects */
    const Places *outside;
};

PointsTo *points_to_new(const Unit *unit)
{
    return arena_copy(&((PointsTo){.unit = unit, .lvalues = arena_table(), .visible = arena_table()}));
}

static Constraints *solved(PointsTo *points_to)
{
    if (!points_to->constraints)
        points_to->constraints = constraints_solve(points_to->unit);
    return points_to->constraints;
}

const Places *points_to_follow(PointsTo *points_to, Address start, const Route *route, long size)
{
    Constraints *constraints = solved(points_to);
    Pointers *pointers = values_base(constraints->questions, start);
    Offsets shift = offsets_add(start.offsets, route->shift[0]);

    for (int load = 1; load <= route->loads; load++) {
        pointers = solver_load(constraints->solver, pointers, shift, type_long.size);
        shift = route->shift[load];
    }
    solver_run(constraints->solver);
    return places_of_targets(solver_targets(pointers), shift, size);
}

/* An access that only a null pointer can reach never runs, but nobody should build on that. */
static const Places *or_anywhere(const Places *places)
{
    return places_are_empty(places) ? places_of_class(PLACES_ADDRESSABLE) : places;
}

const Places *points_to_lvalue(PointsTo *points_to, const Node *lvalue)
{
    const Places *places = g_hash_table_lookup(points_to->lvalues, lvalue);

    if (!places) {
        places = or_anywhere(
            points_to_follow(points_to, address_of_lvalue(lvalue), &(Route){0}, address_size(lvalue)));
        g_hash_table_insert(points_to->lvalues, (void *)lvalue, (void *)places);
    }
    return places;
}

const Places *points_to_objects(PointsTo *points_to, const Node *pointer)
{
    return or_anywhere(
        points_to_follow(points_to, address_of_pointer(pointer), &(Route){0, {OFFSETS_ANY}}, 1));
}

const GPtrArray *points_to_functions(PointsTo *points_to, const Node *pointer)
{
    const Node *base = address_of_pointer(pointer).base;
    GPtrArray *functions = arena_list();

    if (base->kind == NODE_FUNCTION) {
        g_ptr_array_add(functions, base->function);
        return functions;
    }
    Constraints *constraints = solved(points_to);
    const Pointers *pointers = values_of(constraints->questions, pointer).pointers;
    solver_run(constraints->solver);
    each (const Target, target, solver_targets(pointers)) {
        if (target->object->function)
            g_ptr_array_add(functions, (void *)target->object->function);
        else if (target->object->kind != OBJECT_CONSTANT)
            return NULL;
    }
    return functions->len > 0 ? functions : NULL;
}

const GPtrArray *points_to_callees(PointsTo *points_to, const Node *call)
{
    return points_to_functions(points_to, call->child[0]);
}

static GHashTable *reach_from_interface(Constraints *constraints, const Function *function)
{
    GHashTable *reached = arena_table();
    Pointers *roots = solver_pointers();
    Solver *solver = constraints->solver;

    solver_flow(solver, roots, values_of_all_copies(constraints, function), (Offsets){0});
    each (const Variable, parameter, function->parameters) {
        if (parameter->type->kind != TYPE_POINTER && parameter->type->kind != TYPE_RECORD)
            continue;
        Pointers *address = values_variable(constraints->questions, parameter);
        solver_flow(solver, roots, solver_load(solver, address, OFFSETS_ANY, 1), (Offsets){0});
    }
    solver_run(solver);
    each (const Target, target, solver_targets(roots))
        if (target->object->kind == OBJECT_ANYTHING)
            return NULL;
    solver_reach(roots, reached);
    return reached;
}

const Places *points_to_visible(PointsTo *points_to, const Function *function, const Places *places)
{
    void *reached = NULL;

    if (!g_hash_table_lookup_extended(points_to->visible, function, NULL, &reached)) {
        reached = reach_from_interface(solved(points_to), function);
        g_hash_table_insert(points_to->visible, (void *)function, reached);
    }
    return reached ? places_restrict(places, reached) : places;
}

const Places *points_to_outside(PointsTo *points_to)
{
    if (!points_to->outside)
        points_to->outside =
            places_of_class(solved(points_to)->has_callbacks ? PLACES_GLOBAL : PLACES_ESCAPED);
    return points_to->outside;
}

bool points_to_function_escapes(PointsTo *points_to, const Function *function)
{
    const Object *object = g_hash_table_lookup(solved(points_to)->identities, function);

    return object && object->is_escaped;
}
