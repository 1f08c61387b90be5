/* The questions of the risky search.
 *
 * "risks" gives the hot loops that have candidates:
 *     [{"name", "function", "line", "assumptions": [{"step", "kind", "objects", "says", "places"}]}]
 * where each object has a place, {"text", "file", "line", "column", "source"}.
 *
 * "unlock" takes "sets": [{"name": a loop, "assume": [steps]}], and gives for each [{"technique", "steps"}].
 * The `assume` steps here read as approved, so that trials can use them. Only proposal.h may save them. */
#include "analysis/assumptions/fingerprint.h"
#include "ir/walk.h"
#include "search/answer.h"
#include "search/risky/candidates.h"

#include <string.h>

enum { LONGEST_SOURCE = 160 };

static json_t *text_of(const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);

    return json_string(text);
}

static json_t *step_of(const Assumption *assumption, Contacts *contacts)
{
    g_autoptr(GString) line = g_string_new("assume ");

    g_string_append(line, assumption_kind_name(assumption->kind));
    each (char, object, assumption->objects)
        g_string_append_printf(line, " %s", object);
    g_string_append_printf(line, " code=%s status=approved", fingerprint_of(contacts));
    return text_of(line->str);
}

/* The line of the source that holds the node; `files` keeps the lines of each file. */
static const char *source_line(GHashTable *files, const Node *node, const char *otherwise)
{
    const char *path = g_intern_string(node->span.file);
    char **lines = g_hash_table_lookup(files, path);
    g_autofree char *text = NULL;

    if (!lines && path && g_file_get_contents(path, &text, NULL, NULL)) {
        lines = g_strsplit(text, strchr(text, '\n') ? "\n" : "\r", -1);
        g_hash_table_insert(files, (void *)path, arena_adopt(lines, (GDestroyNotify)g_strfreev));
    }
    if (!lines || !node->span.line || node->span.line > g_strv_length(lines))
        return otherwise;
    const char *line = g_strstrip(lines[node->span.line - 1]);
    return *line && strlen(line) <= LONGEST_SOURCE ? line : otherwise;
}

static json_t *describe(const Assumption *assumption, Contacts *contacts, GHashTable *files)
{
    json_t *objects = json_array(), *places = json_array();
    GPtrArray *examples = arena_list();

    each (char, object, assumption->objects) {
        const Contact *example = assumption_example(assumption, contacts, object_index);
        const char *text = contact_describe(contacts, example);
        Span span = example->node->span;

        g_ptr_array_add(examples, (void *)text);
        json_array_append_new(objects, text_of(object));
        json_array_append_new(places, json_pack("{ss so si si so}", "text", text, "file",
                                                text_of(span.file ? span.file : ""), "line", span.line,
                                                "column", span.column, "source",
                                                text_of(source_line(files, example->node, text))));
    }
    return json_pack("{so ss so so so}", "step", step_of(assumption, contacts), "kind",
                     assumption_kind_name(assumption->kind), "objects", objects, "says",
                     text_of(assumption_sentence(assumption, examples)), "places", places);
}

static bool is_open(const Inquiry *inquiry, const Site *site)
{
    const Node *loop = site->loop;

    if (json_object_get(inquiry->question, "hot") && answer_share(inquiry, site->name) <= 0)
        return false;
    each (Account, account, inquiry->decision->accounts)
        if (account->loop == loop && account->verdict == VERDICT_OFF)
            return false;
    return !site->function->is_irregular && !site->function->is_off && !loop->is_off && !loop->is_openmp &&
           !loop->has_directive && (loop->span.is_exact || loop->span.crosses_branches) &&
           !ir_find_kind(loop, NODE_LABEL) && !ir_is_macro_wrapper(loop);
}

json_t *answer_risks(const Inquiry *inquiry)
{
    GHashTable *files = arena_table();
    json_t *loops = json_array();

    each (Site, site, inquiry->sites) {
        const GPtrArray *candidates = is_open(inquiry, site) && g_get_monotonic_time() < inquiry->deadline
                                          ? candidates_find(inquiry->program, site)
                                          : NULL;
        if (!candidates || !candidates->len)
            continue;
        json_t *assumptions = json_array();
        each (Assumption, assumption, candidates)
            json_array_append_new(
                assumptions,
                describe(assumption, contacts_find(inquiry->program, site->function, site->loop), files));
        json_array_append_new(loops,
                              json_pack("{ss ss si so}", "name", site->name, "function", site->function->name,
                                        "line", site->loop->span.line, "assumptions", assumptions));
    }
    return loops;
}

static GPtrArray *read_set(const json_t *lines)
{
    GPtrArray *assumptions = arena_list();
    size_t index = 0;
    const json_t *line = NULL;

    json_array_foreach (lines, index, line) {
        g_auto(GStrv) words = g_strsplit(json_is_string(line) ? json_string_value(line) : "-", " ", -1);
        Assumption *assumption = assumption_read(words);
        if (assumption)
            g_ptr_array_add(assumptions, assumption);
    }
    return assumptions;
}

static json_t *unlock_site(const Inquiry *inquiry, const Site *site, const json_t *lines, gint64 deadline)
{
    Contacts *contacts = contacts_find(inquiry->program, site->function, site->loop);
    json_t *ways = json_array();

    each (Unlocked, unlocked, candidates_unlock(inquiry->program, site, read_set(lines), deadline)) {
        json_t *steps = json_array();
        each (Assumption, assumption, unlocked->needs)
            json_array_append_new(steps, step_of(assumption, contacts));
        json_t *rest = answer_steps(unlocked->steps);
        json_array_extend(steps, rest);
        json_decref(rest);
        json_array_append_new(ways, json_pack("{ss so}", "technique", unlocked->technique, "steps", steps));
    }
    return ways;
}

json_t *answer_unlock(const Inquiry *inquiry)
{
    const json_t *sets = json_object_get(inquiry->question, "sets"), *set = NULL;
    json_t *answers = json_array();
    size_t index = 0;

    json_array_foreach (sets, index, set) {
        /* No one set may take more than half of what is left for the others. */
        gint64 now = g_get_monotonic_time(),
               deadline = now + (inquiry->deadline - now) / (index + 1 < json_array_size(sets) ? 2 : 1);
        json_t *ways = NULL;

        each (Site, site, now < inquiry->deadline ? inquiry->sites : NULL)
            if (g_strcmp0(site->name, json_string_value(json_object_get(set, "name"))) == 0)
                ways = unlock_site(inquiry, site, json_object_get(set, "assume"), deadline);
        json_array_append_new(answers, ways ? ways : json_array());
    }
    return answers;
}
