/* What must hold for the symbolic reading to be right: proved here, left to a run-time test, or refuted. */
#include "analysis/graph/builder.h"
#include "analysis/graph/classes.h"
#include "analysis/graph/extent.h"
#include "ir/walk.h"

enum { BUSY_ROOT_TRIPS = 1 << 16, BUSY_TRIPS = 4, MOST_BUSY_LOOPS = 16, LARGEST_PLAIN_STEP = 1 << 16 };

/* The parameters with which the loops run several times each, as far as they can. */
static isl_set *busy(Graph *graph, bool is_long)
{
    if (graph->busy[is_long])
        return isl_set_copy(graph->busy[is_long]);

    isl_set *result = extent_context(graph);
    each (Loop, loop, graph->nest->loops) {
        if (loop_index == MOST_BUSY_LOOPS)
            break;
        const Polynomial *done = polynomial_subtract(polynomial_symbol(loop->counter), loop->first);
        const Polynomial *late =
            polynomial_shift(done, 1 - (loop->parent || !is_long ? BUSY_TRIPS : BUSY_ROOT_TRIPS));
        isl_set *reached =
            isl_set_intersect(isl_set_copy(polyhedra_iterations(graph->nest, loop->scope)),
                              isl_pw_aff_nonneg_set(polyhedra_value(graph->nest, late, loop->depth)));
        isl_set *both = isl_set_coalesce(isl_set_intersect(isl_set_params(reached), isl_set_copy(result)));
        bool is_useful = !polyhedra_is_empty(isl_set_copy(both)) && isl_set_n_basic_set(both) <= 4;
        isl_set_free(is_useful ? result : both);
        result = is_useful ? both : result;
    }
    graph->busy[is_long] = polyhedra_keep(isl_set, result);
    return isl_set_copy(result);
}

/* isl takes a product of invariants for a parameter of its own, but in real work it exceeds its factors. */
static isl_set *with_large_products(Graph *graph, isl_set *set)
{
    each (Symbol, symbol, graph->nest->symbols)
        for (int index = 0;
             symbol->kind == SYMBOL_INVARIANT && symbol->operand && index < symbol->operand->term[0].degree;
             index++) {
            const Polynomial *factor = polynomial_symbol(symbol->operand->term[0].factor[index]);
            const Polynomial *excess = polynomial_subtract(symbol->operand, polynomial_scale(factor, 2));
            if (symbol->operand->term[0].factor[index]->is_parameter)
                set = isl_set_intersect(
                    set, isl_set_params(isl_pw_aff_nonneg_set(polyhedra_value(graph->nest, excess, 0))));
        }
    return set;
}

isl_set *requirement_avoiding(Graph *graph, isl_set *violation, isl_set *context)
{
    g_autoptr(isl_set) facts = isl_set_intersect(polyhedra_facts(violation), extent_context(graph));
    g_autoptr(isl_set) bad = isl_set_coalesce(violation);
    g_autoptr(isl_set) running = context ? context : polyhedra_everything();
    bool is_long = context;

    if (polyhedra_is_empty(isl_set_intersect(isl_set_copy(bad), isl_set_copy(facts))))
        return polyhedra_everything();
    g_autoptr(isl_set) good = isl_set_coalesce(isl_set_complement(isl_set_remove_divs(isl_set_copy(bad))));
    isl_set *working = isl_set_intersect(isl_set_intersect(busy(graph, is_long), isl_set_copy(running)),
                                         isl_set_copy(facts));
    if (polyhedra_is_empty(isl_set_intersect(with_large_products(graph, working), isl_set_copy(good))))
        return NULL;

    /* The cases in which some loop is empty are not worth a test, if leaving them out is safe. */
    isl_set *usual =
        isl_set_intersect(isl_set_copy(good), isl_set_intersect(busy(graph, is_long), isl_set_copy(running)));
    isl_set *simple =
        isl_set_gist(isl_set_coalesce(usual), isl_set_intersect(busy(graph, is_long), isl_set_copy(running)));
    if (polyhedra_is_empty(isl_set_intersect(isl_set_intersect(isl_set_copy(simple), isl_set_copy(bad)),
                                             isl_set_copy(facts))))
        return isl_set_coalesce(simple);
    isl_set_free(simple);
    return g_steal_pointer(&good);
}

bool requirement_is_trivial(isl_set *set)
{
    return isl_set_plain_is_universe(set) == isl_bool_true;
}

void requirement_add(GPtrArray *requirements, const char *purpose, isl_set *set)
{
    polyhedra_keep(isl_set, set);
    each (Requirement, known, requirements)
        if (known->set && isl_set_plain_is_equal(known->set, set) == isl_bool_true)
            return;
    if (!requirement_is_trivial(set))
        g_ptr_array_add(requirements, arena_copy(&((Requirement){purpose, set, NULL})));
}

static void distrust(GHashTable *distrusted, const Node *site)
{
    g_hash_table_add(distrusted, (void *)(site->origin ? site->origin : site));
}

static const char *const NO_WRAPPING = "counters and subscripts do not wrap around";

/* A product such as `i * n` is beyond isl, but its extremes can be computed at run time. */
static bool require_by_extent(Graph *graph, const Obligation *obligation)
{
    GPtrArray *stretches = arena_list();

    g_ptr_array_add(stretches, &(Stretch){obligation->scope, obligation->value, polynomial_constant(0)});
    const Extent *extent =
        obligation->type && obligation->type->size >= type_int.size ? extent_of(graph, stretches) : NULL;
    if (!extent)
        return false;
    Node *fits =
        polyhedra_both(ir_binary(OP_GREATER_EQUAL, extent->low, ir_long(type_lowest(obligation->type))),
                       ir_binary(OP_LESS_EQUAL, extent->high, ir_long(type_highest(obligation->type))));
    requirement_add(graph->requirements, NO_WRAPPING, isl_set_copy(extent->requirement));
    g_ptr_array_add(graph->requirements, arena_copy(&((Requirement){NO_WRAPPING, NULL, fits})));
    return true;
}

/* Narrow types and hash multipliers are meant to wrap, so a test would only fail. */
static bool is_meant_to_wrap(const Obligation *obligation)
{
    for (int index = 0; index < obligation->value->count; index++)
        if (labs(obligation->value->term[index].coefficient) > LARGEST_PLAIN_STEP &&
            obligation->value->term[index].degree)
            return true;
    return obligation->type && obligation->type->size < type_int.size;
}

/* The parameters with which an obligation is broken. */
typedef struct {
    const Obligation *obligation;
    isl_set *set;
} Violation;

static bool require_range(Graph *graph, const Obligation *obligation, GPtrArray *violations)
{
    Nest *nest = graph->nest;
    const Type *type = obligation->type;
    int depth = loop_depth(obligation->scope->loop);

    if (!polynomial_is_affine(obligation->value))
        return obligation->value && !is_meant_to_wrap(obligation) && require_by_extent(graph, obligation);

    g_autoptr(isl_pw_aff) value = polyhedra_value(nest, obligation->value, depth);
    isl_set *outside = isl_set_empty(isl_pw_aff_get_domain_space(value));
    if (!type || type->size < type_long.size || !type->is_signed)
        outside = isl_set_union(
            outside, isl_pw_aff_lt_set(
                         isl_pw_aff_copy(value),
                         polyhedra_value(nest, polynomial_constant(type ? type_lowest(type) : 0), depth)));
    if (type && type->size < type_long.size)
        outside = isl_set_union(
            outside,
            isl_pw_aff_gt_set(isl_pw_aff_copy(value),
                              polyhedra_value(nest, polynomial_constant(type_highest(type)), depth)));
    isl_set *violation = isl_set_params(
        isl_set_intersect(outside, isl_set_copy(polyhedra_iterations(nest, obligation->scope))));
    isl_set *requirement = requirement_avoiding(graph, isl_set_copy(polyhedra_keep(isl_set, violation)),
                                                polyhedra_occurrence(nest, obligation->scope));
    if (!requirement || (is_meant_to_wrap(obligation) && !requirement_is_trivial(requirement))) {
        isl_set_free(requirement);
        return false;
    }
    g_ptr_array_add(violations, arena_copy(&((Violation){obligation, violation})));
    requirement_add(graph->requirements, NO_WRAPPING, requirement);
    return true;
}

static bool is_hoisted_from(const Symbol *symbol, const void *first)
{
    return symbol->is_hoisted && symbol->order >= ((const Symbol *)first)->order;
}

static bool needs(const Test *test, const Symbol *first)
{
    return test && (polynomial_find(test->value, is_hoisted_from, first) || needs(test->left, first) ||
                    needs(test->right, first));
}

/* Whether the code before the nest can evaluate the scope's tests, without the invariant or a later one. */
static bool is_known_before(const Scope *scope, const Invariant *invariant)
{
    for (; scope; scope = scope->parent)
        if (needs(scope->test, invariant->symbol))
            return false;
    return true;
}

/* Where a call may end the program, only what the first iterations do before it is certain. */
static bool vouches(const Nest *nest, const Use *use, const Invariant *invariant)
{
    return use->scope && use->scope->is_exact && is_known_before(use->scope, invariant) &&
           !use->follows_exit && (!nest->may_exit || scope_is_rectangular(use->scope));
}

/* Invariants are computed before the requirements are tested, but their addresses and guards are right only
 * if nothing wraps. */
static void avoid_wrapping(Graph *graph, const Invariant *invariant, const GPtrArray *violations)
{
    isl_set *guard = isl_set_copy(g_hash_table_lookup(graph->guards, invariant));

    each (Violation, violation, violations)
        if (is_known_before(violation->obligation->scope, invariant) &&
            !polynomial_find(violation->obligation->value, is_hoisted_from, invariant->symbol))
            guard = isl_set_coalesce(isl_set_subtract(guard, isl_set_copy(violation->set)));
    g_hash_table_insert(graph->guards, (void *)invariant, polyhedra_keep(isl_set, guard));
}

/* An invariant may be computed early only where the nest would have computed it too. */
static void guard_invariant(Graph *graph, const Invariant *invariant, GHashTable *distrusted)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    isl_set *guard = isl_set_empty(isl_space_params_alloc(polyhedra_context(), 0));
    bool is_used = false;

    each (Use, use, invariant->uses)
        if (vouches(graph->nest, use, invariant) && g_hash_table_add(seen, use->scope)) {
            guard = isl_set_coalesce(isl_set_union(guard, polyhedra_occurrence(graph->nest, use->scope)));
            is_used = true;
        }
    each (Use, use, invariant->uses)
        if (!is_used || (use->scope && !g_hash_table_contains(seen, use->scope) &&
                         !polyhedra_is_empty(isl_set_subtract(polyhedra_occurrence(graph->nest, use->scope),
                                                              isl_set_copy(guard)))))
            distrust(distrusted, use->site);
    g_hash_table_insert(graph->guards, (void *)invariant, polyhedra_keep(isl_set, guard));
}

void requirements_verify_values(Graph *graph, GHashTable *distrusted)
{
    GPtrArray *obligations = graph->nest->obligations, *violations = arena_list();

    each (Invariant, invariant, graph->nest->invariants)
        if (!invariant->is_safe)
            guard_invariant(graph, invariant, distrusted);

    /* Only what isl has seen is tested for its size, and a bound plus one must not overflow. */
    each (Loop, loop, graph->nest->loops)
        if (loop->end)
            isl_pw_aff_free(polyhedra_value(graph->nest, loop->end, loop->depth));
    g_autoptr(GPtrArray) met = g_ptr_array_new();
    each (Obligation, obligation, obligations) {
        bool is_met = false;
        each (Obligation, earlier, met)
            is_met |= earlier->scope == obligation->scope &&
                      polynomial_equal(earlier->value, obligation->value) &&
                      (earlier->type && obligation->type ? type_equal(earlier->type, obligation->type)
                                                         : earlier->type == obligation->type);
        if (is_met)
            continue;
        if (require_range(graph, obligation, violations))
            g_ptr_array_add(met, obligation);
        else
            distrust(distrusted, obligation->site);
    }
    each (Invariant, invariant, graph->nest->invariants)
        if (!invariant->is_safe)
            avoid_wrapping(graph, invariant, violations);
}

static bool is_node(const Node *node, const void *other)
{
    return node == other;
}

/* The root's test is made anew in each iteration, and once more, so any write to it would reach another. */
static bool is_assumed_stable(const Graph *graph, const Reference *write, const Reference *load)
{
    const Nest *nest = graph->nest;
    bool is_test = ir_find(nest->source->child[LOOP_CONDITION], is_node, load->access->site);

    return classes_are_ruled_out(graph, write, load, is_test ? nest->root : NULL);
}

static bool is_overwritten(Graph *graph, Reference *load)
{
    each (Overlap, overlap, graph->overlaps) {
        const Array *other = overlap->first == load->array ? overlap->second : overlap->first;
        if (overlap->standing != STANDING_POSSIBLE ||
            (overlap->first != load->array && overlap->second != load->array))
            continue;
        each (Reference, write, other->references)
            if (write->access->is_write && overlaps_may_conflict(graph, write, load) &&
                !is_assumed_stable(graph, write, load))
                return true;
    }
    each (Reference, write, load->slice->references) {
        if (!write->access->is_write || subscripts_keep_apart(write, load, 0, NULL) ||
            is_assumed_stable(graph, write, load))
            continue;
        if (polynomial_equal(write->access->offset, load->access->offset))
            return true;
        isl_map *written = isl_map_copy(graph_elements(graph, write)),
                *read = isl_map_copy(graph_elements(graph, load));
        if (!polyhedra_is_empty(isl_set_intersect(isl_map_range(written), isl_map_range(read))))
            return true;
    }
    return false;
}

/* The run-time test of a table's rows may read only the entries that the nest is sure to read. */
static bool is_row_vouched_for(Graph *graph, const Access *load)
{
    return polyhedra_is_empty(
        isl_set_subtract(extent_entries_of(graph, load), extent_entries_read(graph, load->rows)));
}

void requirements_verify_loads(Graph *graph, GHashTable *distrusted)
{
    each (Array, array, graph->arrays)
        each (Reference, reference, array->references) {
            const Access *access = reference->access;
            if ((access->invariant || access->rows) &&
                (is_overwritten(graph, reference) ||
                 (access->rows && !access->scope->is_exact && !is_row_vouched_for(graph, access))))
                distrust(distrusted, access->site);
        }
}
