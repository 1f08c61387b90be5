#include "analysis/memory/paths.h"

#include "ir/walk.h"

struct Paths {
    GHashTable *variables; /* by pointer Variable that only its name can change: the join of its values */
    GHashTable *records;   /* by record parameter that is as passed: its Path */
    GPtrArray *changes;    /* the nodes that define or assign pointer variables */
};

static const Path other = {.kind = PATH_OTHER};

Path path_extend(Path path, const Route *route)
{
    int end = path.route.loads;

    if (path.kind == PATH_NULL)
        return path;
    if (path.is_as_passed && route->loads > 0)
        path = (Path){.kind = PATH_PARAMETER, .parameter = path.parameter, .route = path.route};
    if (path.kind == PATH_OTHER || end + route->loads > (path.kind == PATH_PARAMETER ? ROUTE_MAX_LOADS : 0))
        return other;
    path.route.shift[end] = offsets_add(path.route.shift[end], route->shift[0]);
    for (int load = 1; load <= route->loads; load++)
        path.route.shift[end + load] = route->shift[load];
    path.route.loads += route->loads;
    return path;
}

static bool have_same_shape(const Path *first, const Path *second)
{
    return first->kind == second->kind && first->parameter == second->parameter &&
           first->variable == second->variable && first->route.loads == second->route.loads;
}

bool path_equal(const Path *first, const Path *second)
{
    bool is_equal = have_same_shape(first, second);

    for (int load = 0; is_equal && load <= first->route.loads; load++)
        is_equal = offsets_equal(first->route.shift[load], second->route.shift[load]);
    return is_equal;
}

static Path join(Path first, Path second)
{
    if (first.kind == PATH_NULL || second.kind == PATH_NULL)
        return first.kind == PATH_NULL ? second : first;
    if (!have_same_shape(&first, &second))
        return other;
    for (int load = 0; load <= first.route.loads; load++)
        first.route.shift[load] = offsets_join(first.route.shift[load], second.route.shift[load]);
    return first;
}

static Path path_of_pointer(const Paths *paths, const Node *pointer)
{
    return paths_find(paths, address_of_pointer(pointer));
}

static Path path_of_base(const Paths *paths, const Node *pointer)
{
    const Path *known =
        pointer->kind == NODE_VARIABLE ? g_hash_table_lookup(paths->variables, pointer->variable) : NULL;

    if (known)
        return *known;
    if (!pointer->type || pointer->type->kind != TYPE_POINTER)
        return other;
    if (ir_is_lvalue(pointer))
        return path_extend(paths_find(paths, address_of_lvalue(pointer)), &(Route){.loads = 1});
    if (pointer->kind == NODE_CONDITIONAL)
        return join(path_of_pointer(paths, pointer->child[1]), path_of_pointer(paths, pointer->child[2]));
    if (pointer->kind == NODE_ASSIGN && pointer->operation == OP_NONE)
        return path_of_pointer(paths, pointer->child[1]);
    if (pointer->kind == NODE_ASSIGN || pointer->kind == NODE_INCREMENT)
        return path_extend(path_of_pointer(paths, pointer->child[0]),
                           &(Route){0, {{.stride = address_stride(pointer->type)}}});
    return address_is_null(pointer) ? (Path){.kind = PATH_NULL} : other;
}

Path paths_find(const Paths *paths, Address address)
{
    const Path *record = g_hash_table_lookup(paths->records, address.base->variable);
    Path start = other;

    if (!address.is_object)
        start = path_of_base(paths, address.base);
    else if (record)
        start = *record;
    else if (address.base->variable)
        start = (Path){.kind = PATH_VARIABLE, .variable = address.base->variable};
    return path_extend(start, &(Route){0, {address.offsets}});
}

static void track(Paths *paths, Variable *variable, Path path)
{
    if (variable->type->kind == TYPE_POINTER && variable->storage == STORAGE_AUTOMATIC &&
        !variable->is_address_taken && !variable->is_irregular)
        g_hash_table_insert(paths->variables, variable, arena_copy(&path));
}

static const Variable *changed_variable(const Node *node)
{
    if (node->kind == NODE_DEFINITION)
        return node->child[0] ? node->variable : NULL;
    bool is_change = node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT;
    return is_change && node->child[0]->kind == NODE_VARIABLE ? node->child[0]->variable : NULL;
}

static bool lose_variable(const Node *node, G_GNUC_UNUSED Touch touch, void *data)
{
    Paths *paths = data;

    if (node->variable) {
        track(paths, node->variable, other);
        g_hash_table_remove(paths->records, node->variable);
    }
    return true;
}

static bool collect_change(const Node *node, Touch touch, void *data)
{
    Paths *paths = data;

    if (g_hash_table_contains(paths->variables, changed_variable(node)))
        g_ptr_array_add(paths->changes, (void *)node);
    if (touch & TOUCH_WRITE) {
        Address address = address_of_lvalue(node);
        if (address.is_object)
            g_hash_table_remove(paths->records, address.base->variable);
    }
    if (node->kind == NODE_OPAQUE)
        address_walk(node, lose_variable, paths);
    return true;
}

static bool apply_change(Paths *paths, const Node *change)
{
    Path *path = g_hash_table_lookup(paths->variables, changed_variable(change));
    Path joined =
        join(*path, path_of_pointer(paths, change->kind == NODE_DEFINITION ? change->child[0] : change));
    bool has_grown = !path_equal(path, &joined);

    *path = joined;
    return has_grown;
}

Paths *paths_new(const Function *function)
{
    Paths *paths = arena_copy(&((Paths){arena_table(), arena_table(), arena_list()}));

    each (Variable, local, function->locals)
        track(paths, local, (Path){.kind = PATH_NULL});
    each (Variable, parameter, function->parameters) {
        int index = (int)parameter_index;
        track(paths, parameter, (Path){.kind = PATH_PARAMETER, .parameter = index});
        if (parameter->type->kind == TYPE_RECORD && !parameter->is_address_taken)
            g_hash_table_insert(paths->records, parameter,
                                arena_copy(&((Path){PATH_VARIABLE, index, parameter, .is_as_passed = true})));
    }
    address_walk(function->body, collect_change, paths);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        each (const Node, change, paths->changes)
            has_grown |= apply_change(paths, change);
    }
    return paths;
}
