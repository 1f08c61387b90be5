/* expand: gives a temporary, scalar or array, a copy for each iteration, so that it no longer ties the
 * statements that use it together. A sum that ends in an array element is kept in that element. */
#include "ir/walk.h"
#include "transform/steps/step.h"

static bool only_assigns(const Node *statement)
{
    const Node *part = statement->count == 1 ? statement->child[0] : NULL;

    return part && (part->kind == NODE_DEFINITION || part->kind == NODE_ASSIGN) &&
           !ir_has_effects(part->child[part->count - 1]);
}

static bool is_touched_between(Graph *graph, const Reference *store, const Statement *first)
{
    each (Reference, other, store->slice->references) {
        const Statement *statement = other->statement;
        if (other == store || !statement || statement->index < first->index ||
            statement->index > store->statement->index)
            continue;
        /* The first statement may start from the element's old value. */
        if (statement == first && !other->access->is_write && only_assigns(first->code))
            continue;
        if (!polyhedra_has_no_pairs(graph_conflicts(graph, other, (Reference *)store, NULL)))
            return true;
    }
    return false;
}

/* The store that takes the scalar's last value, if nothing else uses that element meanwhile. */
static Reference *find_destination(Graph *graph, const Array *scalar)
{
    const Reference *first = scalar->references->pdata[0],
                    *last = scalar->references->pdata[scalar->references->len - 1];
    const Node *code = last->statement->code;
    Loop *home = scalar->base->home;

    if (code->kind != NODE_EVALUATE || code->child[0]->kind != NODE_ASSIGN ||
        code->child[0]->operation != OP_NONE || last->statement->scope != home->scope ||
        first->statement->scope->loop != home || last->access->is_write ||
        first->statement == last->statement)
        return NULL;
    each (Reference, store, last->statement->references) {
        const Access *access = store->access;
        if (access->code != code->child[0]->child[0] || !access->is_write || !access->closed ||
            !access->is_certain || !type_equal(access->code->type, scalar->base->variable->type) ||
            graph_may_be_aliased(graph, store->array))
            continue;
        /* An element that several iterations share would only tie them together again. */
        bool is_own = isl_map_is_injective(graph_elements(graph, store)) == isl_bool_true;
        return is_own && !is_touched_between(graph, store, first->statement) ? store : NULL;
    }
    return NULL;
}

static const char *expand_scalar(Region *region, Array *scalar)
{
    Expansion expansion = {scalar, scalar->base->home, NULL, false};

    if (type_has_variable_size(scalar->base->variable->type))
        return "a pointer to a variable-length array cannot be expanded";
    each (Reference, reference, scalar->references)
        each (Node, definition, ir_collect(reference->statement->code, NODE_DEFINITION))
            if (type_has_variable_size(definition->variable->type))
                return "it may give an array its length";
    Reference *destination = scalar->references->len > 1 ? find_destination(region->graph, scalar) : NULL;
    if (destination) {
        expansion.destination = destination->access->closed;
        graph_store_scalar(region->graph, scalar, destination);
    }
    g_ptr_array_add(region->expansions, arena_copy(&expansion));
    return NULL;
}

/* A live array is copied over its extent, which for a triangle of `t[i * n + j]` reaches beyond the array. */
static bool has_exact_extent(const Access *access)
{
    return access->scope->is_exact && polynomial_is_known(access->offset) &&
           (access->base->kind == BASE_OBJECT || polynomial_is_affine(access->offset) ||
            scope_is_rectangular(access->scope));
}

static const char *expand_array(Region *region, Array *array)
{
    Graph *graph = region->graph;
    Loop *home = ((Reference *)array->references->pdata[0])->access->scope->loop;

    if (!kernel_is_relocatable(array) || type_has_variable_size(array->base->variable->type) ||
        graph_may_be_aliased(graph, array))
        return "the array's extent is unknown, or it is reached in other ways than by its name";
    while (home && (home->is_in_callee || !kernel_is_written_first(graph, array, home)))
        home = home->parent;
    if (!home)
        return "no loop writes the array before it reads it";

    Expansion expansion = {array, home, NULL, kernel_is_live(graph, array)};
    each (Reference, reference, array->references)
        if (expansion.is_live && !has_exact_extent(reference->access))
            return "the array may be read later, and its elements are not known exactly";
    if (expansion.is_live &&
        !(scope_is_rectangular(home->scope) && kernel_is_written_last(graph, array, home)))
        return "the array may be read later, and the last iteration does not write all of it";
    graph_privatize(graph, array, home);
    g_ptr_array_add(region->expansions, arena_copy(&expansion));
    return NULL;
}

static const char *apply(Region *region, const StepCall *call)
{
    const char *reason = region_resists_reordering(region);

    /* Earlier regions share the graph, and this step edits it. */
    region->graph = graph_build(region->program, region->function, region->loop);
    each (char, name, call->operands) {
        guint known = region->expansions->len;
        if (reason || region->graph->failure)
            return reason;
        each (Array, array, region->graph->arrays) {
            const Base *base = array->base;
            if (reason || !base->variable || !array->is_written ||
                g_strcmp0(base->variable->name, name) != 0 ||
                (base->kind == BASE_SCALAR) != (base->home != NULL) ||
                schedule_expansion(region->expansions, base->variable))
                continue;
            reason = base->kind == BASE_SCALAR ? expand_scalar(region, array) : expand_array(region, array);
        }
        if (!reason && region->expansions->len == known)
            reason = arena_printf("'%s' is no temporary of this nest", name);
    }
    return reason ? reason : step_start_schedule(region);
}

const Step step_expand = {"expand", "expand VARIABLE...", PHASE_SOURCE, 1, STEP_MOST_OPERANDS, NULL, apply};
