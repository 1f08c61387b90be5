#include "analysis/memory/summary.h"

enum { OTHERS_LIMIT = 32 }; /* then new accesses merge into old ones */

Summary *summary_new(void)
{
    return arena_copy(
        &((Summary){.through_parameters = arena_list(), .named = arena_list(), .others = arena_list()}));
}

void summary_add_flags(Summary *summary, unsigned flags, const Node *site)
{
    unsigned fresh = flags & ~summary->flags;

    for (int bit = 0; bit < EFFECT_REASONS; bit++)
        if (fresh & (1U << bit))
            summary->reason[bit] = site;
    summary->flags |= flags;
    summary->version += fresh != 0;
}

void summary_add_flags_of(Summary *summary, const Summary *other)
{
    for (int bit = 0; bit < EFFECT_REASONS; bit++)
        summary_add_flags(summary, other->flags & (1U << bit), other->reason[bit]);
    summary_add_flags(summary, other->flags, NULL);
}

static SummaryAccess *append(Summary *summary, GPtrArray *list, const SummaryAccess *access)
{
    SummaryAccess *copy = arena_copy(access);

    g_ptr_array_add(list, copy);
    summary->version++;
    return copy;
}

static void merge(Summary *summary, SummaryAccess *old, const Places *places)
{
    const Places *merged = places_union(old->places, places);

    summary->version += merged != old->places;
    old->places = merged;
}

static void add_through_parameter(Summary *summary, const SummaryAccess *access)
{
    each (const SummaryAccess, old, summary->through_parameters)
        if (old->is_write == access->is_write && old->size == access->size &&
            old->size_argument == access->size_argument && path_equal(&old->path, &access->path))
            return;
    append(summary, summary->through_parameters, access);
}

static void add_named(Summary *summary, const SummaryAccess *access)
{
    GHashTable **index = &summary->by_variable[access->is_write];

    if (!*index)
        *index = arena_table();
    SummaryAccess *old = g_hash_table_lookup(*index, access->path.variable);
    if (old)
        merge(summary, old, access->places);
    else
        g_hash_table_insert(*index, access->path.variable, append(summary, summary->named, access));
}

static void add_other(Summary *summary, const SummaryAccess *access)
{
    SummaryAccess *last = NULL;

    each (SummaryAccess, old, summary->others) {
        if (old->is_write != access->is_write)
            continue;
        if (places_include(old->places, access->places))
            return;
        last = old;
    }
    if (last && summary->others->len >= OTHERS_LIMIT)
        merge(summary, last, access->places);
    else
        append(summary, summary->others, access);
}

void summary_add(Summary *summary, const SummaryAccess *access)
{
    if (access->path.kind == PATH_PARAMETER)
        add_through_parameter(summary, access);
    else if (access->path.kind == PATH_VARIABLE)
        add_named(summary, access);
    else if (!places_are_empty(access->places))
        add_other(summary, access);
}

void summary_add_places(Summary *summary, Touch touch, const Places *places, const Node *site)
{
    for (int is_write = 0; is_write <= 1; is_write++)
        if (touch & (is_write ? TOUCH_WRITE : TOUCH_READ))
            summary_add(summary, &(SummaryAccess){is_write, {.kind = PATH_OTHER}, 0, -1, places, site});
}

void summary_add_all(Summary *summary, const Summary *other)
{
    const GPtrArray *lists[] = {other->through_parameters, other->named, other->others};

    summary_add_flags_of(summary, other);
    summary->stack = MAX(summary->stack, other->stack);
    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        each (const SummaryAccess, access, lists[index])
            summary_add(summary, access);
}
