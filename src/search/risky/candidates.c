#include "search/risky/candidates.h"

#include "analysis/assumptions/trust.h"
#include "analysis/graph/builder.h"
#include "analysis/graph/classes.h"
#include "analysis/memory/summary.h"
#include "ir/walk.h"
#include "model/planner.h"

#include <string.h>

enum {
    MOST_CANDIDATES = 400,
    BINDING = EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD,
};

typedef struct {
    const Site *site;
    const Contacts *contacts;
    GPtrArray *found;
    GHashTable *seen;    /* the interned words of those that are found, or disproved */
    GHashTable *entered; /* the Functions whose calls have been looked through */
} Finder;

static bool is_new(const Finder *finder, AssumptionKind kind, const char *first, const char *other)
{
    g_autofree char *key = g_strdup_printf("%d %s %s", kind, first, other ? other : "");

    return g_hash_table_add(finder->seen, (void *)g_intern_string(key));
}

static void propose(const Finder *finder, AssumptionKind kind, const char *first, const char *other)
{
    if (!is_new(finder, kind, first, other) || finder->found->len >= MOST_CANDIDATES)
        return;
    Assumption *assumption = arena_copy(&((Assumption){kind, arena_list()}));
    g_ptr_array_add(assumption->objects, (void *)first);
    if (other)
        g_ptr_array_add(assumption->objects, (void *)other);
    if (kind == ASSUME_APART)
        is_new(finder, kind, other, first);
    g_ptr_array_add(finder->found, assumption);
}

/* Calls. The innermost that may be skipped is the smallest thing to promise. */

static bool binds(const Finder *finder, const Contact *contact)
{
    return contact_is_call(contact) &&
           effects_of_call(finder->contacts->program->summaries, contact->node)->flags & BINDING;
}

static bool always_binds(const Finder *finder, const Contact *call, int depth)
{
    enum { DEEPEST = 6 };
    const GPtrArray *callees = contacts_callees(finder->contacts->program, call->node);
    bool has_cause = false;

    each (Function, callee, depth < DEEPEST ? callees : NULL)
        each (Contact, inner, g_hash_table_lookup(finder->contacts->by_callee, callee)) {
            if (!binds(finder, inner))
                continue;
            if (!inner->is_conditional && always_binds(finder, inner, depth + 1))
                return true;
            has_cause = true;
        }
    return !has_cause;
}

static void find_calls(const Finder *finder, const Function *holder)
{
    each (Contact, call,
          g_hash_table_add(finder->entered, (void *)holder)
              ? g_hash_table_lookup(finder->contacts->by_callee, holder)
              : NULL) {
        const GPtrArray *callees =
            binds(finder, call) ? contacts_callees(finder->contacts->program, call->node) : arena_list();
        if (!callees || (binds(finder, call) && call->is_conditional && always_binds(finder, call, 0)))
            propose(finder, ASSUME_QUIET, call->object, NULL);
        else
            each (Function, callee, callees)
                find_calls(finder, callee);
    }
}

/* Memory. */

static void propose_pair(const Finder *finder, const Graph *graph, Reference *write, Reference *other)
{
    const Trust *trust = graph->nest->program->trust;

    each (Contact, first, classes_contacts(finder->contacts, write->access))
        each (Contact, second, classes_contacts(finder->contacts, other->access)) {
            if (contact_is_vague(first) || contact_is_vague(second) ||
                !classes_may_meet(graph, first, second) ||
                (trust && (g_hash_table_contains(trust->hushed, first) ||
                           g_hash_table_contains(trust->hushed, second))))
                continue;
            if (first->object != second->object)
                propose(finder, ASSUME_APART, first->object, second->object);
            propose(finder, ASSUME_INDEPENDENT, first->object, second->object);
            if (!other->access->is_write)
                propose(finder, ASSUME_READ_FIRST, first->object, second->object);
        }
}

/* An edge stands for all conflicts between two statements, on one slice or one pair of arrays. */
static void propose_for_edge(const Finder *finder, const Graph *graph, const Dependence *edge)
{
    Loop *root = graph->nest->root;

    each (Reference, source, edge->from->references)
        each (Reference, sink, source->array == edge->source->array ? edge->to->references : NULL) {
            if (sink->array != edge->sink->array || (!source->access->is_write && !sink->access->is_write) ||
                classes_are_ruled_out(graph, source, sink, root))
                continue;
            if (graph_is_within_slice(graph, edge)
                    ? source->slice != sink->slice || (classes_is_exact(source) && classes_is_exact(sink)) ||
                          (source->array->rank && subscripts_keep_apart(source, sink, 0, root))
                    : !overlaps_may_conflict(graph, source, sink))
                continue;
            propose_pair(finder, graph, source->access->is_write ? source : sink,
                         source->access->is_write ? sink : source);
        }
}

/* No promise can remove a proven edge, nor should it be asked for its class. */
static void disprove(const Finder *finder, const Dependence *edge)
{
    bool is_forward = edge->source->access->is_write;
    const GPtrArray *writes =
                        classes_contacts(finder->contacts, (is_forward ? edge->source : edge->sink)->access),
                    *others =
                        classes_contacts(finder->contacts, (is_forward ? edge->sink : edge->source)->access);

    if (!writes || !others || writes->len > 1 || others->len > 1)
        return;
    const char *first = ((Contact *)writes->pdata[0])->object, *other = ((Contact *)others->pdata[0])->object;
    is_new(finder, ASSUME_APART, first, other);
    is_new(finder, ASSUME_APART, other, first);
    is_new(finder, ASSUME_INDEPENDENT, first, other);
    if (edge->kind == DEPENDENCE_FLOW)
        is_new(finder, ASSUME_READ_FIRST, first, other);
}

/* Whether a contact of the array has one of these objects; with `adds`, makes that so for all its contacts.
 */
static bool meets_objects(const Finder *finder, const Array *array, GPtrArray *objects, bool adds)
{
    bool meets = false;

    each (Reference, reference, array->references)
        each (Contact, contact, classes_contacts(finder->contacts, reference->access))
            if (g_ptr_array_find(objects, contact->object, NULL))
                meets = true;
            else if (adds)
                g_ptr_array_add(objects, (void *)contact->object);
    return meets;
}

static int by_name(const void *first, const void *second)
{
    const char *one = *(char *const *)first, *other = *(char *const *)second;
    int in_callee = (strchr(one, ':') != NULL) - (strchr(other, ':') != NULL);

    return in_callee ? in_callee : strcmp(one, other);
}

/* The subscripts must not prove that an old value is read. */
static bool may_be_scratch(const Finder *finder, Graph *graph, const Array *array)
{
    bool is_decided = true, is_set = false, is_read = false;

    if (!array->rank || !kernel_is_relocatable(array))
        return false;
    each (Reference, reference, array->references) {
        const Access *access = reference->access;
        if (!classes_contacts(finder->contacts, reference->access) ||
            (!access->is_write && !is_set && !access->call && access->scope == graph->nest->root->scope))
            return false;
        is_decided &= classes_is_exact(reference) && access->is_certain && access->scope->is_exact;
        is_set |= access->is_write && !access->update;
        is_read |= !access->is_write;
    }
    return is_set && is_read &&
           (!is_decided || kernel_is_always_written_first(graph, array, graph->nest->root));
}

/* Buffers that a callee takes in turns share its names for them, and so make one promise. */
static void propose_scratch(const Finder *finder, Graph *graph, const Array *array)
{
    Assumption assumption = {ASSUME_SCRATCH, arena_list()};
    g_autoptr(GString) key = g_string_new(NULL);

    if (!may_be_scratch(finder, graph, array))
        return;
    meets_objects(finder, array, assumption.objects, true);
    for (guint known = 0; known < assumption.objects->len;) {
        known = assumption.objects->len;
        each (Array, other, graph->arrays)
            if (meets_objects(finder, other, assumption.objects, false))
                meets_objects(finder, other, assumption.objects, true);
    }
    g_ptr_array_sort(assumption.objects, by_name);
    each (char, object, assumption.objects) {
        if (g_str_has_suffix(object, "()"))
            return;
        g_string_append_printf(key, " %s", object);
    }
    if (is_new(finder, ASSUME_SCRATCH, key->str, NULL))
        g_ptr_array_add(finder->found, arena_copy(&assumption));
}

/* The test of addresses is written only where it costs less than threads gain. */
static bool can_afford_test(const Region *region)
{
    const char *reason = NULL;

    return planner_try(&region, "parallel %s", region->graph->nest->root->name) &&
           lower_region(region, &reason);
}

/* Says whether the loop is parallel as it is. */
static bool find_in_region(const Finder *finder, const Region *region)
{
    g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
    Graph *graph = region->graph;
    const Kernels *kernels = kernels_find(graph);
    const GPtrArray *edges =
        kernels->tested && !can_afford_test(region) ? kernels->tested : kernels->blockers;

    each (Dependence, edge, edges)
        if (edge->source && edge->standing == STANDING_PROVEN)
            disprove(finder, edge);
    each (Dependence, edge, edges) {
        if (!edge->source || polyhedra_failed())
            continue;
        if (edge->standing == STANDING_POSSIBLE)
            propose_for_edge(finder, graph, edge);
        if (edge->source->slice == edge->sink->slice && g_hash_table_add(arrays, edge->source->array))
            propose_scratch(finder, graph, edge->source->array);
    }
    return !edges->len && kernels_allow_parallel(kernels);
}

static bool find_in_loop(const Finder *finder, const GPtrArray *granted)
{
    const Program *program =
        granted->len ? trust_grant(finder->contacts, granted) : finder->contacts->program;

    polyhedra_start();
    const Region *region = region_new(program, finder->site->function, finder->site->loop, false);
    return !region->graph->failure && (find_in_region(finder, region) ||
                                       (planner_try(&region, "inline") && find_in_region(finder, region)));
}

static GPtrArray *of_kinds(const GPtrArray *assumptions, unsigned kinds)
{
    GPtrArray *chosen = arena_list();

    each (Assumption, assumption, assumptions)
        if (kinds & 1U << assumption->kind)
            g_ptr_array_add(chosen, assumption);
    return chosen;
}

GPtrArray *candidates_find(const Program *program, const Site *site)
{
    Finder finder = {site, contacts_find(program, site->function, site->loop), arena_list(), arena_table(),
                     arena_table()};

    find_calls(&finder, NULL);
    guint calls = finder.found->len;
    if (find_in_loop(&finder, of_kinds(finder.found, 1U << ASSUME_QUIET))) {
        g_ptr_array_set_size(finder.found, (int)calls);
        return finder.found;
    }
    /* Once pointers stay put, the loop reads otherwise, and its buffers come into view. */
    if (of_kinds(finder.found, 1U << ASSUME_APART)->len)
        find_in_loop(&finder, of_kinds(finder.found, 1U << ASSUME_QUIET | 1U << ASSUME_APART));
    return finder.found;
}
