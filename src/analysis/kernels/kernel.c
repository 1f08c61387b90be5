#include "analysis/kernels/kernel.h"

#include "analysis/graph/builder.h"
#include "ir/walk.h"

#define RECURRENT (TRAIT_SCALAR | TRAIT_CARRIED)

/* A kind is named by its traits. If it has a parallel form, `matches` proves that the form is exact for the
 * root loop; kinds with no traits only refine another's form. The scalar kinds come first. */
static const struct {
    const char *name;
    Traits traits;
    bool is_splittable;
    bool (*matches)(Kernels *, Kernel *);
} kinds[KERNEL_KINDS] = {
    [KERNEL_INDUCTION] = {"induction", RECURRENT | TRAIT_FOLDS | TRAIT_FIXED_STEP | TRAIT_ALWAYS, false,
                          kernel_is_induction},
    [KERNEL_TEMPORARY] = {"scalar assignment", TRAIT_SCALAR, false, kernel_is_temporary},
    [KERNEL_LAST_VALUE] = {"last value", 0, false, kernel_is_last_value},
    [KERNEL_LAST_WRITE] = {"conditional last value", 0, false, kernel_is_last_write},
    [KERNEL_REDUCTION] = {"scalar reduction", RECURRENT | TRAIT_FOLDS, true, kernel_is_reduction},
    [KERNEL_EXTREMUM] = {"minimum or maximum", RECURRENT | TRAIT_SELECTS, true, kernel_is_extremum},
    [KERNEL_LOCATION] = {"location of a minimum or maximum", TRAIT_SCALAR | TRAIT_LED, true,
                         kernel_is_location},
    [KERNEL_LIST_WALK] = {"linked-list walk", RECURRENT | TRAIT_LINKED, false, NULL},
    [KERNEL_APPEND_COUNT] = {"count of a conditional append",
                             RECURRENT | TRAIT_FOLDS | TRAIT_INDEXES | TRAIT_SOMETIMES, false, NULL},
    [KERNEL_PREFIX_SUM] = {"prefix sum", RECURRENT | TRAIT_FOLDS | TRAIT_OBSERVED, false, NULL},
    [KERNEL_RECURRENCE] = {"scalar recurrence", RECURRENT, false, NULL},
    [KERNEL_SCRATCH] = {"scratch space", 0, true, kernel_is_scratch},
    [KERNEL_HISTOGRAM] = {"array reduction", 0, true, kernel_is_histogram},
    [KERNEL_SCATTER] = {"irregular reduction", TRAIT_ARRAY | TRAIT_IRREGULAR | TRAIT_FOLDS, true,
                        kernel_is_scatter},
    [KERNEL_INDIRECT] = {"irregular assignment", TRAIT_ARRAY | TRAIT_IRREGULAR, true, NULL},
    [KERNEL_APPEND] = {"conditional append", TRAIT_ARRAY | TRAIT_IRREGULAR | TRAIT_LED, false, NULL},
    [KERNEL_REGULAR_ASSIGNMENT] = {"regular assignment", TRAIT_ARRAY, true, NULL},
    [KERNEL_REGULAR_REDUCTION] = {"regular reduction", TRAIT_ARRAY | TRAIT_FOLDS, true, NULL},
    [KERNEL_ARRAY_PREFIX_SUM] = {"prefix sum", TRAIT_ARRAY | TRAIT_CARRIED | TRAIT_OBSERVED, false, NULL},
    [KERNEL_REGULAR_RECURRENCE] = {"regular recurrence", TRAIT_ARRAY | TRAIT_CARRIED, false, NULL},
    [KERNEL_IRREGULAR_RECURRENCE] = {"irregular recurrence", TRAIT_ARRAY | TRAIT_IRREGULAR | TRAIT_CARRIED,
                                     false, NULL},
};

KernelKind kernel_kind_of(Traits traits)
{
    KernelKind best = KERNEL_TEMPORARY;
    int most = 0;

    for (KernelKind kind = 0; kind < KERNEL_KINDS; kind++)
        if (!(kinds[kind].traits & ~traits) && __builtin_popcount(kinds[kind].traits) > most) {
            best = kind;
            most = __builtin_popcount(kinds[kind].traits);
        }
    return best;
}

const char *kernel_kind_name(KernelKind kind)
{
    return kinds[kind].name;
}

bool kernel_is_splittable(KernelKind kind)
{
    return kinds[kind].is_splittable;
}

const Kernel *kernels_for(const Kernels *kernels, const Variable *variable)
{
    each (Kernel, kernel, kernels->kernels)
        if (kernel->variable == variable)
            return kernel;
    return NULL;
}

bool kernels_allow_parallel(const Kernels *kernels)
{
    return kernels->graph->nest->root->is_counted && !kernels->hazard && !kernels->blockers->len;
}

bool kernel_is_cell(const Slice *slice)
{
    const Access *first = ((Reference *)slice->references->pdata[0])->access;

    each (Reference, reference, slice->references) {
        const Access *access = reference->access;
        if (!reference->statement || !access->code || !access->closed || !access->is_certain || access->row ||
            !type_is_scalar(access->code->type) || !polynomial_is_invariant(access->offset) ||
            ir_has_effects(access->code) || !polynomial_equal(access->offset, first->offset) ||
            !type_equal(access->code->type, first->code->type))
            return false;
    }
    return true;
}

static Node *to_stand_in(Node *node, void *data)
{
    const Kernel *kernel = data;

    each (Reference, reference, kernel->slice->references)
        if (reference->access->code == node)
            return ir_use(kernel->variable);
    return NULL;
}

static Kernel *candidate(Kernels *kernels, Slice *slice)
{
    Kernel *kernel = arena_copy(&((Kernel){KERNEL_KINDS, slice, .variable = slice->array->base->variable}));

    if (slice->array->base->kind != BASE_SCALAR && kernel_is_cell(slice)) {
        kernel->cell = ((Reference *)slice->references->pdata[0])->access->closed;
        const char *hint = kernel->cell->kind == NODE_MEMBER && kernel->cell->field->name
                               ? kernel->cell->field->name
                               : "total";
        kernel->variable =
            namer_variable(kernels->graph->nest->namer, hint, type_unqualified(kernel->cell->type));
        kernels->body = ir_rewrite(kernels->body, to_stand_in, kernel);
    }
    return kernel;
}

/* An assumption may take an overlap's edges between iterations, and leave the overlap within one. A copy
 * would hide that, and a test of addresses could read an index before it is written. */
static bool is_aliased_on_trust(const Graph *graph, const Array *array)
{
    return graph->nest->program->trust && graph_may_be_aliased(graph, array);
}

static void recognize(Kernels *kernels, Kernel *kernel, KernelKind kind)
{
    bool is_scalar = kernel->cell || kernel->slice->array->base->kind == BASE_SCALAR;

    if (kernel->kind != KERNEL_KINDS || !kinds[kind].matches || (kind < KERNEL_SCRATCH) != is_scalar)
        return;
    if (is_aliased_on_trust(kernels->graph, kernel->slice->array))
        return;
    /* An array is copied whole, so its slices share one kernel. */
    each (Kernel, known, kernels->kernels)
        if (!is_scalar && !known->cell && known->slice->array == kernel->slice->array) {
            kernel->kind = known->kind;
            return;
        }
    if (kinds[kind].matches(kernels, kernel)) {
        kernel->kind = kind;
        g_ptr_array_add(kernels->kernels, kernel);
    }
}

/* A cell that is no reduction may still be scratch space, like a struct's fields. */
static GHashTable *recognize_slices(Kernels *kernels, const GPtrArray *edges, GHashTable *plain)
{
    GHashTable *by_slice = arena_table();
    GPtrArray *candidates = arena_list();

    kernels->body = kernels->graph->nest->root->code->child[LOOP_BODY];
    kernels->kernels = arena_list();
    kernels->requirements = arena_list();
    each (Dependence, edge, edges) {
        Slice *slice = graph_is_within_slice(kernels->graph, edge) ? edge->source->slice : NULL;
        if (!slice || g_hash_table_contains(by_slice, slice))
            continue;
        Kernel *kernel =
            g_hash_table_contains(plain, slice->array)
                ? arena_copy(&((Kernel){KERNEL_KINDS, slice, .variable = slice->array->base->variable}))
                : candidate(kernels, slice);
        g_hash_table_insert(by_slice, slice, kernel);
        g_ptr_array_add(candidates, kernel);
    }
    for (KernelKind kind = 0; kind < KERNEL_KINDS; kind++)
        each (Kernel, kernel, candidates)
            recognize(kernels, kernel, kind);

    guint known = g_hash_table_size(plain);
    each (Kernel, kernel, candidates)
        if (kernel->cell ? kernel->kind == KERNEL_KINDS
                         : kernel->kind >= KERNEL_SCRATCH && kernel->kind < KERNEL_KINDS &&
                               kernel->slice->array->slices->len > 1)
            g_hash_table_add(plain, kernel->slice->array);
    return g_hash_table_size(plain) > known ? recognize_slices(kernels, edges, plain) : by_slice;
}

/* What is left may exist only for some values of the invariants, as in a[i + k] = a[i]. */
static bool require_absence(Kernels *kernels)
{
    GPtrArray *absences = arena_list();

    each (Dependence, edge, kernels->blockers)
        if (!edge->source->array->rank)
            return false;
    each (Dependence, edge, kernels->blockers) {
        isl_set *absence = graph_absence(kernels->graph, edge);
        if (!absence)
            return false;
        requirement_add(absences, "no iteration reaches another's elements", absence);
    }
    g_ptr_array_extend(kernels->requirements, absences, NULL, NULL);
    return true;
}

static void find_blockers(Kernels *kernels, const GPtrArray *edges, GHashTable *by_slice)
{
    kernels->blockers = arena_list();
    each (Dependence, edge, edges) {
        const Kernel *kernel = graph_is_within_slice(kernels->graph, edge)
                                   ? g_hash_table_lookup(by_slice, edge->source->slice)
                                   : NULL;
        if (!kernel || kernel->kind == KERNEL_KINDS)
            g_ptr_array_add(kernels->blockers, edge);
    }
}

static Kernels *find_kernels(Graph *graph, bool allows_scatters)
{
    Kernels *kernels = arena_copy(&((Kernels){graph, .allows_scatters = allows_scatters}));
    const GPtrArray *edges = graph_dependences(graph, graph->nest->root);

    find_blockers(kernels, edges, recognize_slices(kernels, edges, arena_table()));
    each (Hazard, hazard, graph->nest->hazards)
        if (!kernels->hazard &&
            hazard->flags & (EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD))
            kernels->hazard = hazard;
    if (!kernels->hazard && graph->nest->root->is_counted &&
        (require_absence(kernels) || (!is_aliased_on_trust(graph, NULL) && kernels_find_distinct(kernels))))
        kernels->blockers = arena_list();
    return kernels;
}

/* A scatter's form takes over the whole loop, so it counts only where it makes that parallel. */
Kernels *kernels_find(Graph *graph)
{
    Kernels *kernels = find_kernels(graph, true);

    if (!kernels_count(kernels, KERNEL_SCATTER) ||
        (kernels_allow_parallel(kernels) && kernels_settle_scatters(kernels)))
        return kernels;
    return find_kernels(graph, false);
}
