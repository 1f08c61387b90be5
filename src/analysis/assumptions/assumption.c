#include "analysis/assumptions/assumption.h"

#include <string.h>

static const char *const names[ASSUMPTION_KINDS] = {"apart", "independent", "read-first", "scratch", "quiet"};

const char *assumption_kind_name(AssumptionKind kind)
{
    return names[kind];
}

bool assumption_has_others(const Assumption *assumption)
{
    return assumption->kind != ASSUME_SCRATCH && assumption->kind != ASSUME_QUIET;
}

static bool has_right_objects(const Assumption *assumption)
{
    const GPtrArray *objects = assumption->objects;

    each (char, object, objects)
        if (g_str_has_suffix(object, "()") != (assumption->kind == ASSUME_QUIET) ||
            (assumption->kind == ASSUME_APART && object_index && object == objects->pdata[0]))
            return false;
    return objects->len > (guint)assumption_has_others(assumption);
}

Assumption *assumption_read(char *const *words)
{
    Assumption assumption = {0, arena_list()};

    if (g_strcmp0(words[0], "assume") != 0 || !words[1])
        return NULL;
    while (assumption.kind < ASSUMPTION_KINDS && !g_str_equal(names[assumption.kind], words[1]))
        assumption.kind++;
    for (words += 2; *words; words++)
        if (!strchr(*words, '='))
            g_ptr_array_add(assumption.objects, (void *)g_intern_string(*words));
    return assumption.kind < ASSUMPTION_KINDS && has_right_objects(&assumption) ? arena_copy(&assumption)
                                                                                : NULL;
}

bool assumption_is_first(const Assumption *assumption, const Contact *contact)
{
    if (!assumption_has_others(assumption))
        return contact_is_call(contact) == (assumption->kind == ASSUME_QUIET) &&
               g_ptr_array_find(assumption->objects, contact->object, NULL);
    return contact->object == assumption->objects->pdata[0];
}

bool assumption_is_other(const Assumption *assumption, const Contact *contact)
{
    each (char, object, assumption_has_others(assumption) ? assumption->objects : NULL)
        if (object_index && object == contact->object)
            return true;
    return false;
}

const Contact *assumption_example(const Assumption *assumption, const Contacts *contacts, guint index)
{
    const char *object = assumption->objects->pdata[index];
    const Contact *first = index && assumption_has_others(assumption)
                               ? assumption_example(assumption, contacts, 0)
                               : NULL,
                  *best = NULL;
    int most = -1;

    each (Contact, contact, contacts->all) {
        if (contact->object != object || contact_is_call(contact) != (assumption->kind == ASSUME_QUIET))
            continue;
        /* The write itself, and for the others an access that might meet it but is spelled otherwise. */
        int merit = !first || !contact->places ? contact->is_written
                                               : 4 * places_overlap(first->places, contact->places) +
                                                     2 * type_equal(first->node->type, contact->node->type) +
                                                     (contact->is_read && !contact->is_written);
        if (merit > most) {
            best = contact;
            most = merit;
        }
    }
    return best;
}

/* `mesh[]` (as in `v->x`), and so on from `start`. */
static const char *list_objects(const Assumption *assumption, const GPtrArray *examples, guint start,
                                guint end)
{
    GString *text = g_string_new(NULL);

    for (guint index = start; index < end; index++) {
        const char *object = assumption->objects->pdata[index], *example = examples->pdata[index];
        const char *colon = strchr(object, ':'), *name = colon ? colon + 1 : object;
        bool is_call = assumption->kind == ASSUME_QUIET;

        g_string_append(text, index == start                      ? ""
                              : index + 1 < end                   ? ", "
                              : assumption_has_others(assumption) ? " or "
                                                                  : " and ");
        bool is_again = index && object == assumption->objects->pdata[0];
        g_string_append_printf(text, is_again ? "it" : "`%s`", name);
        if (colon && !is_again)
            g_string_append_printf(text, " in %.*s", (int)(colon - object), object);
        if (!is_call && !g_str_equal(example, name))
            g_string_append_printf(text, " (as in `%s`)", example);
    }
    return arena_adopt(g_string_free(text, false), g_free);
}

const char *assumption_sentence(const Assumption *assumption, const GPtrArray *examples)
{
    guint count = assumption->objects->len;
    const char *first = list_objects(assumption, examples, 0, assumption_has_others(assumption) ? 1 : count),
               *others = list_objects(assumption, examples, 1, count);

    switch (assumption->kind) {
    case ASSUME_APART:
        return arena_printf("in this loop, %s is never the same memory as %s", first, others);
    case ASSUME_INDEPENDENT:
        return arena_printf("in this loop, no iteration writes through %s what another reads or writes "
                            "through %s",
                            first, others);
    case ASSUME_READ_FIRST:
        return arena_printf("in this loop, where a read through %s meets another iteration's write through "
                            "%s, the read always comes first",
                            others, first);
    case ASSUME_SCRATCH:
        return arena_printf("each iteration of this loop writes the elements of %s before it reads them, and "
                            "nothing reads what the loop leaves there",
                            first);
    default:
        return arena_printf("in this loop, the calls of %s either never happen, or have no effect on input, "
                            "output, other iterations or whether the program goes on",
                            first);
    }
}
