#include "analysis/kernels/kernel.h"

#include "analysis/graph/assumptions.h"
#include "ir/print.h"
#include "ir/walk.h"

static const struct {
    bool (*matches)(Kernels *, Kernel *);
    bool is_scalar;
    const char *description;
} kinds[KERNEL_KINDS] = {
    [KERNEL_INDUCTION] = {kernel_is_induction, true, "an induction"},
    [KERNEL_TEMPORARY] = {kernel_is_temporary, true, "a temporary"},
    [KERNEL_LAST_VALUE] = {kernel_is_last_value, true, "a last value"},
    [KERNEL_LAST_WRITE] = {kernel_is_last_write, true, "a conditional last value"},
    [KERNEL_REDUCTION] = {kernel_is_reduction, true, "a reduction"},
    [KERNEL_EXTREMUM] = {kernel_is_extremum, true, "a minimum or maximum"},
    [KERNEL_LOCATION] = {kernel_is_location, true, "the location of a minimum or maximum"},
    [KERNEL_SCRATCH] = {kernel_is_scratch, false, "scratch space"},
    [KERNEL_HISTOGRAM] = {kernel_is_histogram, false, "an array reduction"},
    [KERNEL_SCATTER] = {kernel_is_scatter, false, "an irregular reduction"},
};

const char *kernel_describe(const Unit *unit, const Kernel *kernel)
{
    const Reference *reference = kernel->slice->references->pdata[0];
    const char *name = kernel->cell ? ir_describe(unit, reference->access->site) : kernel->variable->name;

    return arena_printf("%s in %s", kinds[kernel->kind].description, name);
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

/* One scalar at a fixed address, such as `stats->total`. */
static bool is_cell(const Slice *slice)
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

    if (slice->array->base->kind != BASE_SCALAR && is_cell(slice)) {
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

static void recognize(Kernels *kernels, Kernel *kernel, KernelKind kind)
{
    bool is_scalar = kernel->cell || kernel->slice->array->base->kind == BASE_SCALAR;

    if (kernel->kind != KERNEL_KINDS || kinds[kind].is_scalar != is_scalar)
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
        (require_absence(kernels) || kernels_find_distinct(kernels)))
        g_ptr_array_set_size(kernels->blockers, 0);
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
