#include "analysis/memory/places.h"

#include "analysis/memory/address.h"

enum {
    ALL_CLASSES = PLACES_ESCAPED | PLACES_GLOBAL | PLACES_ADDRESSABLE,
    PART_LIMIT = 32, /* of one object; with more, the set holds all of it */
};

typedef struct {
    const Object *object;
    Offsets offsets;
    long size;
} Part;

struct Places {
    unsigned holds; /* the classes that it holds in full */
    unsigned meets; /* the classes of which it holds something */
    guint count;
    Part part[]; /* in the order of their objects' numbers */
};

static unsigned classes_of(const Object *object)
{
    const Variable *variable = object->variable;

    if (object->is_escaped)
        return ALL_CLASSES;
    bool is_global = object->is_global || (variable && variable->storage != STORAGE_AUTOMATIC);
    bool is_hidden = variable && !variable->is_address_taken && type_is_scalar(variable->type);
    return (is_global ? PLACES_GLOBAL : 0) | (is_hidden ? 0 : PLACES_ADDRESSABLE);
}

static bool part_includes(const Part *whole, const Part *part)
{
    return whole->object == part->object &&
           (whole->offsets.stride == 1 ||
            (offsets_equal(whole->offsets, part->offsets) && whole->size >= part->size));
}

static int compare_parts(const void *first, const void *second)
{
    guint one = ((const Part *)first)->object->number;
    guint other = ((const Part *)second)->object->number;

    return (one > other) - (one < other);
}

/* Appends a part of the last object, whose parts start at `start`. */
static void add_part(Places *places, guint start, Part part)
{
    for (guint index = start; index < places->count; index++)
        if (part_includes(&places->part[index], &part))
            return;
    if (part.offsets.stride == 1 || places->count - start >= PART_LIMIT) {
        places->count = start;
        part = (Part){part.object, OFFSETS_ANY, 1};
    }
    places->part[places->count++] = part;
    places->meets |= classes_of(part.object);
}

static const Places *places_new(unsigned holds, GArray *parts)
{
    g_autofree Places *places = g_malloc(sizeof(Places) + (parts->len * sizeof(Part)));
    guint start = 0;

    *places = (Places){.holds = holds, .meets = holds ? ALL_CLASSES : 0};
    g_array_sort(parts, compare_parts);
    for (guint index = 0; index < parts->len; index++) {
        Part part = g_array_index(parts, Part, index);
        if (classes_of(part.object) & holds)
            continue;
        if (places->count > 0 && places->part[places->count - 1].object != part.object)
            start = places->count;
        add_part(places, start, part);
    }
    return arena_duplicate(places, sizeof(Places) + (places->count * sizeof(Part)));
}

static GArray *parts_new(void)
{
    return g_array_new(false, false, sizeof(Part));
}

const Places *places_of_class(PlacesClass classes)
{
    return arena_copy(&((Places){.holds = classes, .meets = classes ? ALL_CLASSES : 0}));
}

const Places *places_of_targets(const GPtrArray *targets, Offsets shift, long size)
{
    g_autoptr(GArray) parts = parts_new();
    unsigned holds = 0;

    each (const Target, target, targets) {
        Part part = {target->object->identity, offsets_add(target->offsets, shift), size};
        if (part.object->kind == OBJECT_UNKNOWN)
            holds |= PLACES_ESCAPED;
        else if (part.object->kind == OBJECT_ANYTHING)
            holds |= PLACES_ADDRESSABLE;
        else
            g_array_append_val(parts, part);
    }
    return places_new(holds, parts);
}

const Places *places_union(const Places *first, const Places *second)
{
    if (places_include(first, second))
        return first;
    g_autoptr(GArray) parts = parts_new();
    g_array_append_vals(parts, first->part, first->count);
    g_array_append_vals(parts, second->part, second->count);
    return places_new(first->holds | second->holds, parts);
}

const Places *places_restrict(const Places *places, GHashTable *objects)
{
    g_autoptr(GArray) parts = parts_new();

    for (const Part *part = places->part; part < places->part + places->count; part++)
        if ((classes_of(part->object) & PLACES_GLOBAL) || g_hash_table_contains(objects, part->object))
            g_array_append_vals(parts, part, 1);
    return parts->len == places->count ? places : places_new(places->holds, parts);
}

static bool parts_overlap(const Part *first, const Part *second)
{
    return offsets_overlap(first->offsets, first->size, second->offsets, second->size);
}

/* Whether some part of the same object in `places` passes `test`. */
static bool has_part(const Places *places, const Part *part, bool (*test)(const Part *, const Part *))
{
    guint low = 0;

    for (guint high = places->count; low < high;) {
        guint middle = (low + high) / 2;
        if (compare_parts(&places->part[middle], part) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < places->count && places->part[low].object == part->object; low++)
        if (test(&places->part[low], part))
            return true;
    return false;
}

bool places_include(const Places *whole, const Places *part)
{
    if (whole == part)
        return true;
    if (part->holds & ~whole->holds)
        return false;
    for (const Part *piece = part->part; piece < part->part + part->count; piece++)
        if (!(classes_of(piece->object) & whole->holds) && !has_part(whole, piece, part_includes))
            return false;
    return true;
}

bool places_overlap(const Places *first, const Places *second)
{
    if (first->count > second->count)
        return places_overlap(second, first);
    if ((first->holds & second->meets) || (second->holds & first->meets))
        return true;
    for (guint index = 0; index < first->count; index++)
        if (has_part(second, &first->part[index], parts_overlap))
            return true;
    return false;
}

bool places_are_empty(const Places *places)
{
    return places->holds == 0 && places->count == 0;
}

bool places_are_writable(const Places *places)
{
    for (guint index = 0; index < places->count; index++) {
        const Object *object = places->part[index].object;
        if (object->is_read_only || (object->variable && address_is_const(object->variable->type)))
            return false;
    }
    return places->holds == 0 && places->count > 0;
}
