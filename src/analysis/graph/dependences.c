/* The edges: cheap tests on subscripts first, and isl for the pairs that they leave. */
#include "analysis/graph/builder.h"
#include "analysis/graph/classes.h"

isl_map *graph_elements(Graph *graph, Reference *reference)
{
    Scope *scope = reference->access->scope;

    if (reference->elements)
        return reference->elements;
    isl_map *elements = isl_map_from_domain(isl_set_copy(polyhedra_iterations(graph->nest, scope)));
    for (int dimension = reference->array->rank - 1; dimension >= 0; dimension--)
        elements = isl_map_flat_range_product(
            elements, polyhedra_interval(graph->nest, scope, reference->subscripts[dimension],
                                         dimension ? polynomial_constant(1) : reference->width));
    return reference->elements = polyhedra_keep(isl_map, elements);
}

isl_map *graph_order(Loop *from, Loop *to, const Loop *carrier)
{
    isl_map *order = isl_map_universe(
        isl_space_alloc(polyhedra_context(), 0, (unsigned)loop_depth(from), (unsigned)loop_depth(to)));
    int equal = carrier ? carrier->depth - 1 : loop_depth(loop_common(from, to));

    for (int index = 0; index < equal; index++)
        order = isl_map_equate(order, isl_dim_in, index, isl_dim_out, index);
    return carrier ? isl_map_order_lt(order, isl_dim_in, equal, isl_dim_out, equal) : order;
}

static bool is_inside(const Loop *loop, const Reference *reference)
{
    return loop_contains(loop, reference->access->scope->loop);
}

/* Whether `source` can come before `sink` in the way that `carrier` says. */
static bool is_candidate(const Reference *source, const Reference *sink, const Loop *carrier)
{
    if (!source->statement || !sink->statement || (!source->access->is_write && !sink->access->is_write))
        return false;
    return carrier ? is_inside(carrier, source) && is_inside(carrier, sink)
                   : source->statement->index < sink->statement->index;
}

static bool plainly_apart(const Reference *source, const Reference *sink, const Loop *carrier)
{
    int equal = carrier ? carrier->depth - 1
                        : loop_depth(loop_common(source->access->scope->loop, sink->access->scope->loop));

    return subscripts_keep_apart(source, sink, equal, carrier);
}

isl_map *graph_conflicts(Graph *graph, Reference *source, Reference *sink, const Loop *carrier)
{
    isl_map *same = isl_map_apply_range(isl_map_copy(graph_elements(graph, source)),
                                        isl_map_reverse(isl_map_copy(graph_elements(graph, sink))));

    return isl_map_intersect(same,
                             graph_order(source->access->scope->loop, sink->access->scope->loop, carrier));
}

static DependenceKind kind_of(const Reference *source, const Reference *sink)
{
    return !sink->access->is_write    ? DEPENDENCE_FLOW
           : source->access->is_write ? DEPENDENCE_OUTPUT
                                      : DEPENDENCE_ANTI;
}

/* The edges of one slice or overlap, of which there is one for each kind and pair of statements. */
typedef struct {
    Graph *graph;
    Loop *carrier;
    GPtrArray *edges;
    GHashTable *seen;
} Finder;

static void *key_of(const Finder *finder, const Reference *source, const Reference *sink)
{
    size_t pair =
        (size_t)source->statement->index * finder->graph->statements->len + (size_t)sink->statement->index;

    return GSIZE_TO_POINTER(4 * pair + kind_of(source, sink) + 1);
}

static bool is_wanted(const Finder *finder, const Reference *source, const Reference *sink)
{
    return is_candidate(source, sink, finder->carrier) &&
           !g_hash_table_contains(finder->seen, key_of(finder, source, sink)) &&
           !classes_are_ruled_out(finder->graph, source, sink, finder->carrier);
}

static void add_edge(Finder *finder, Reference *source, Reference *sink, Standing standing)
{
    Dependence edge = {kind_of(source, sink),
                       standing,
                       finder->carrier,
                       source->statement,
                       sink->statement,
                       source,
                       sink,
                       NULL};

    g_hash_table_add(finder->seen, key_of(finder, source, sink));
    g_ptr_array_add(finder->edges, arena_copy(&edge));
}

static gboolean is_same_reference(const void *first, const void *second)
{
    const Access *one = ((const Reference *)first)->access, *other = ((const Reference *)second)->access;

    return one->scope == other->scope && polynomial_equal(one->offset, other->offset) &&
           polynomial_equal(one->size, other->size) &&
           (one->row == other->row || polynomial_equal(one->row, other->row)) &&
           (one->plane == other->plane || polynomial_equal(one->plane, other->plane));
}

/* Numbers the references so that those that touch the same elements at the same times share a number. */
static guint *number_alike(const GPtrArray *references, guint *count)
{
    guint *numbers = g_new(guint, references->len);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();

    each (Reference, reference, references)
        if (!g_ptr_array_find_with_equal_func(distinct, reference, is_same_reference,
                                              &numbers[reference_index])) {
            numbers[reference_index] = distinct->len;
            g_ptr_array_add(distinct, reference);
        }
    *count = distinct->len;
    return numbers;
}

/* From the iterations of `carrier` to all values that one subscript takes in them, whatever the parameters.
 */
static isl_map *footprint(Graph *graph, const Slice *slice, const Loop *carrier, int dimension)
{
    isl_map *sum = isl_map_empty(isl_space_alloc(polyhedra_context(), 0, (unsigned)carrier->depth, 1));

    each (Reference, reference, slice->references) {
        Scope *scope = reference->access->scope;
        if (!reference->statement || !is_inside(carrier, reference))
            continue;
        isl_map *values = polyhedra_interval(graph->nest, scope, reference->subscripts[dimension],
                                             dimension ? polynomial_constant(1) : reference->width);
        values = isl_map_intersect_domain(values, isl_set_copy(polyhedra_iterations(graph->nest, scope)));
        values = isl_map_project_out(values, isl_dim_in, (unsigned)carrier->depth,
                                     (unsigned)(loop_depth(scope->loop) - carrier->depth));
        values = isl_map_remove_divs(isl_map_project_out_all_params(values));
        sum = isl_map_from_basic_map(isl_map_simple_hull(isl_map_union(sum, values)));
    }
    return sum;
}

/* One test for the whole slice, where a test for each pair would take too long. */
static bool iterations_keep_apart(Graph *graph, const Slice *slice, Loop *carrier)
{
    for (int dimension = slice->array->rank - 1; dimension >= 0; dimension--) {
        isl_map *values = footprint(graph, slice, carrier, dimension),
                *iterations = isl_map_reverse(isl_map_copy(values));
        if (polyhedra_has_no_pairs(isl_map_intersect(isl_map_apply_range(values, iterations),
                                                     graph_order(carrier, carrier, carrier))))
            return true;
    }
    return false;
}

static void find_in_slice(Finder *finder, const Slice *slice)
{
    enum { UNTESTED, APART, CONFLICTING, MANY_REFERENCES = 40 };
    guint count = 0;
    g_autofree guint *numbers = number_alike(slice->references, &count);

    if (count > MANY_REFERENCES && finder->carrier && finder->graph->nest->loops->len > MANY_REFERENCES &&
        iterations_keep_apart(finder->graph, slice, finder->carrier))
        return;
    g_autofree char *answers = g_new0(char, (size_t)count *count);

    each (Reference, source, slice->references)
        each (Reference, sink, slice->references) {
            char *answer = &answers[(size_t)numbers[source_index] * count + numbers[sink_index]];
            if (*answer == APART || !is_wanted(finder, source, sink))
                continue;
            if (*answer == UNTESTED) {
                bool is_apart =
                    slice->array->rank &&
                    (plainly_apart(source, sink, finder->carrier) ||
                     polyhedra_has_no_pairs(graph_conflicts(finder->graph, source, sink, finder->carrier)));
                *answer = is_apart ? APART : CONFLICTING;
            }
            if (*answer == CONFLICTING)
                add_edge(finder, source, sink,
                         classes_is_exact(source) && classes_is_exact(sink) ? STANDING_PROVEN
                                                                            : STANDING_POSSIBLE);
        }
}

static void find_in_overlap(Finder *finder, const Array *from, const Array *to)
{
    each (Reference, source, from->references)
        each (Reference, sink, to->references)
            if (is_wanted(finder, source, sink) && overlaps_may_conflict(finder->graph, source, sink))
                add_edge(finder, source, sink, STANDING_POSSIBLE);
}

/* Nothing after an exit may run until it is known not to be taken. */
static void find_control(Finder *finder)
{
    each (Statement, from, finder->graph->statements)
        each (Statement, to, finder->graph->statements) {
            const Loop *carrier = finder->carrier;
            if (!from->exit)
                break;
            if (carrier ? loop_contains(carrier, from->scope->loop) && loop_contains(carrier, to->scope->loop)
                        : from->index < to->index)
                g_ptr_array_add(finder->edges, arena_copy(&((Dependence){DEPENDENCE_CONTROL, STANDING_PROVEN,
                                                                         finder->carrier, from, .to = to})));
        }
}

const GPtrArray *graph_dependences(Graph *graph, Loop *carrier)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Finder finder = {graph, carrier, g_hash_table_lookup(graph->edges, carrier), seen};

    if (finder.edges)
        return finder.edges;
    g_hash_table_insert(graph->edges, carrier, finder.edges = arena_list());
    each (Array, array, graph->arrays) {
        if (carrier && array->base->home && loop_contains(carrier, array->base->home))
            continue;
        each (Slice, slice, array->slices) {
            g_hash_table_remove_all(seen);
            if (slice->is_written)
                find_in_slice(&finder, slice);
        }
    }
    each (Overlap, overlap, graph->overlaps) {
        if (overlap->standing != STANDING_POSSIBLE)
            continue;
        g_hash_table_remove_all(seen);
        find_in_overlap(&finder, overlap->first, overlap->second);
        find_in_overlap(&finder, overlap->second, overlap->first);
    }
    find_control(&finder);
    return finder.edges;
}

bool graph_is_within_slice(const Graph *graph, const Dependence *dependence)
{
    if (!dependence->source || dependence->source->slice != dependence->sink->slice)
        return false;
    each (Overlap, overlap, graph->overlaps)
        if (overlap->standing == STANDING_POSSIBLE && overlap->first == overlap->second &&
            overlap->first == dependence->source->array)
            return false;
    return true;
}

static isl_map *on_statements(isl_map *map, const Dependence *dependence)
{
    int from = loop_depth(dependence->from->scope->loop), to = loop_depth(dependence->to->scope->loop);

    if (!map)
        return NULL;
    map =
        isl_map_project_out(map, isl_dim_in, (unsigned)from, (unsigned)(isl_map_dim(map, isl_dim_in) - from));
    return isl_map_project_out(map, isl_dim_out, (unsigned)to,
                               (unsigned)(isl_map_dim(map, isl_dim_out) - to));
}

isl_map *graph_relation(Graph *graph, Dependence *dependence)
{
    Scope *from = dependence->from->scope, *to = dependence->to->scope;

    if (dependence->relation)
        return dependence->relation;
    isl_map *relation = isl_map_from_domain_and_range(isl_set_copy(polyhedra_iterations(graph->nest, from)),
                                                      isl_set_copy(polyhedra_iterations(graph->nest, to)));
    const Loop *carrier = dependence->carrier;
    if (!graph_is_within_slice(graph, dependence)) {
        bool is_outside =
            !carrier || (loop_contains(carrier, from->loop) && loop_contains(carrier, to->loop));
        relation =
            isl_map_intersect(relation, graph_order(from->loop, to->loop, is_outside ? carrier : NULL));
        return dependence->relation = polyhedra_keep(isl_map, relation);
    }
    isl_map *sum = isl_map_empty(isl_map_get_space(relation));
    isl_map_free(relation);
    each (Reference, source, dependence->from->references)
        each (Reference, sink, dependence->to->references)
            if (source->slice == dependence->source->slice && sink->slice == source->slice &&
                is_candidate(source, sink, carrier) && kind_of(source, sink) == dependence->kind &&
                !plainly_apart(source, sink, carrier) && !classes_are_ruled_out(graph, source, sink, carrier))
                sum = isl_map_union(sum,
                                    on_statements(graph_conflicts(graph, source, sink, carrier), dependence));
    return dependence->relation = polyhedra_keep(isl_map, isl_map_coalesce(sum));
}

isl_set *graph_absence(Graph *graph, Dependence *dependence)
{
    if (!graph_is_within_slice(graph, dependence) || !dependence->source->array->rank)
        return NULL;
    isl_set *both_run =
        isl_set_intersect(polyhedra_occurrence(graph->nest, dependence->source->access->scope),
                          polyhedra_occurrence(graph->nest, dependence->sink->access->scope));
    return requirement_avoiding(graph, isl_map_params(isl_map_copy(graph_relation(graph, dependence))),
                                both_run);
}
