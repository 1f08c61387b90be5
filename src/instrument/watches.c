/* Assumptions as the tables of runtime/watch_tables.h: tracks of accesses, and rules about pairs of them. */
#include "analysis/assumptions/assumption.h"
#include "analysis/loops.h"
#include "instrument/instrument.h"
#include "instrument/probes.h"
#include "ir/print_scan.h"
#include "plan/risks.h"

#include <string.h>

struct Watches {
    Probes *probes;
    const char *tables; /* C text */
    GPtrArray *loops;   /* of strings: initializers */
};

typedef struct {
    Probes *probes;
    const Contacts *contacts;
    int number;
    GPtrArray *promises, *tracks, *members, *rules; /* of strings: initializers */
    GHashTable *by_name;                            /* tracks, to their addresses in C */
    const char *promise;                            /* the address of the one in hand */
} Table;

static const char *address_of_next(const Table *table, const char *name, const GPtrArray *rows)
{
    return arena_printf("heddle_watch_%s_%d + %u", name, table->number, rows->len);
}

/* `objects` is NULL for all accesses. A call's track holds what happens until it returns. A track of memory
 * that has no members is NULL. */
static const char *find_track(Table *table, const GPtrArray *objects, bool is_write, bool is_scratch)
{
    char *name = arena_printf("%d %s", is_write, is_scratch ? table->promise : "");

    each (const char, object, objects)
        name = arena_printf("%s %s", name, object);

    const char *track = g_hash_table_lookup(table->by_name, name), *kind = objects ? NULL : "ALL";
    if (track)
        return track;
    track = address_of_next(table, "tracks", table->tracks);
    each (const Contact, contact, objects ? table->contacts->all : NULL) {
        bool is_call = contact_is_call(contact);

        if (!g_ptr_array_find((GPtrArray *)objects, contact->object, NULL) ||
            is_call != g_str_has_suffix(contact->object, "()") ||
            !(is_call || (is_write ? contact->is_written : contact->is_read)))
            continue;
        const char *key = probes_key(table->probes, contact->function, contact->node, contact->argument);
        kind = is_call ? "DURING" : "LISTED";
        g_hash_table_add(table->probes->members, (char *)key);
        g_ptr_array_add(table->members,
                        arena_printf("{%s, %s, %s}", key, track,
                                     probes_place(table->probes->unit, contact->node, contact->argument)));
    }
    if (!kind)
        return NULL;
    g_ptr_array_add(table->tracks, arena_printf("{HEDDLE_TRACK_%s, %d, %s}", kind, is_write,
                                                is_scratch ? table->promise : "0"));
    g_hash_table_insert(table->by_name, name, (char *)track);
    return track;
}

static const GPtrArray *alone(const char *object)
{
    GPtrArray *objects = object ? arena_list() : NULL;

    if (object)
        g_ptr_array_add(objects, (char *)object);
    return objects;
}

static const char *reads(Table *table, const char *object)
{
    return find_track(table, alone(object), false, false);
}

static const char *writes(Table *table, const char *object)
{
    return find_track(table, alone(object), true, false);
}

static void add_rule(Table *table, const char *earlier, const char *later, const char *when)
{
    if (earlier && later)
        g_ptr_array_add(table->rules,
                        arena_printf("{%s, %s, %s, HEDDLE_RULE_%s}", table->promise, earlier, later, when));
}

/* In either order. */
static void forbid(Table *table, const char *first, const char *second, const char *when)
{
    add_rule(table, first, second, when);
    if (first != second)
        add_rule(table, second, first, when);
}

static void add_pair(Table *table, AssumptionKind kind, const char *first, const char *other)
{
    const char *when = kind == ASSUME_APART ? "EVER" : "CARRIED";

    if (kind == ASSUME_READ_FIRST) {
        add_rule(table, writes(table, first), reads(table, other), when);
        add_rule(table, reads(table, other), writes(table, first), "HARMLESS");
        return;
    }
    forbid(table, writes(table, first), reads(table, other), when);
    forbid(table, writes(table, first), writes(table, other), when);
    if (kind != ASSUME_INDEPENDENT)
        forbid(table, reads(table, first), writes(table, other), when);
}

/* A call such as printf() breaks the promise by happening, so no memory need be watched for it. */
static bool is_never_quiet(const Table *table, const char *object)
{
    each (const Contact, contact, table->contacts->all)
        if (contact->object == object && contact_is_call(contact) &&
            !(probes_library_effects(contact->node) & (EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD)))
            return false;
    return true;
}

static void add_rules(Table *table, const Assumption *assumption)
{
    const char *first = assumption->objects->pdata[0];

    if (assumption->kind == ASSUME_SCRATCH) {
        const char *written = find_track(table, assumption->objects, true, true);

        add_rule(table, written, find_track(table, assumption->objects, false, false), "UNWRITTEN");
        add_rule(table, written, written, "HARMLESS");
    }
    each (const char, object, assumption->objects) {
        if (assumption->kind == ASSUME_QUIET) {
            add_rule(table, writes(table, object), writes(table, object), "QUIET");
            if (!is_never_quiet(table, object))
                add_pair(table, ASSUME_QUIET, object, NULL);
            table->probes->sees_all |= !is_never_quiet(table, object);
        } else if (object_index && assumption->kind != ASSUME_SCRATCH) {
            add_pair(table, assumption->kind, first, object);
        }
    }
    table->probes->sees_all |= assumption->kind == ASSUME_SCRATCH;
}

/* NULL if the loop no longer has one of its objects. */
static const char *sentence_of(const Table *table, const Assumption *assumption)
{
    GPtrArray *examples = arena_list();

    for (guint index = 0; index < assumption->objects->len; index++) {
        const Contact *example = assumption_example(assumption, table->contacts, index);

        if (!example)
            return NULL;
        g_ptr_array_add(examples, (char *)contact_describe(table->contacts, example));
    }
    return assumption_sentence(assumption, examples);
}

/* With the number 0, it is checked instead of profiled. */
static bool add_promise(Table *table, char *const *words, int number)
{
    const Assumption *assumption = assumption_read(words);
    const char *sentence = assumption ? sentence_of(table, assumption) : NULL;

    if (!sentence)
        return false;
    table->promise = address_of_next(table, "promises", table->promises);
    g_ptr_array_add(table->promises, arena_printf("{%d, %s}", number, number ? "0" : probes_quote(sentence)));
    add_rules(table, assumption);
    return true;
}

static Table open_table(Watches *watches, const Program *program, const Site *site)
{
    return (Table){watches->probes,
                   contacts_find(program, site->function, site->loop),
                   (int)watches->loops->len,
                   arena_list(),
                   arena_list(),
                   arena_list(),
                   arena_list(),
                   scan_set(),
                   NULL};
}

static void close_table(Watches *watches, const Table *table, const Site *site)
{
    const struct {
        const char *type;
        const GPtrArray *rows;
    } arrays[] = {{"promise", table->promises},
                  {"track", table->tracks},
                  {"member", table->members},
                  {"rule", table->rules}};
    Span span = site->loop->span;
    const char *row = probes_quote(arena_printf("%s:%u:%u", span.file, span.line, span.column));

    if (!table->promises->len)
        return;
    for (size_t index = 0; index < G_N_ELEMENTS(arrays); index++) {
        const char *name = arena_printf("heddle_watch_%ss_%d", arrays[index].type, table->number);
        const char *type = arena_printf("heddle_watch_%s", arrays[index].type);

        watches->tables = arena_printf("%s%s", watches->tables, probes_table(type, name, arrays[index].rows));
        row = arena_printf("%s, %s, %s + %u", row, name, name, arrays[index].rows->len);
    }
    g_ptr_array_add(watches->loops, arena_printf("{%s}", row));
    g_hash_table_insert(watches->probes->loops, site->loop, GUINT_TO_POINTER(watches->loops->len));
}

static Watches *watches_new(const Unit *unit)
{
    return arena_copy(&((Watches){probes_new(unit), "", arena_list()}));
}

Watches *instrument_profile(const Program *program, const GPtrArray *sites, const json_t *instruments)
{
    const char *file = json_string_value(json_object_get(instruments, "file"));
    const json_t *loops = json_object_get(json_object_get(instruments, "profile"), file);
    Watches *watches = watches_new(program->unit);

    each (const Site, site, sites) {
        json_t *lines = json_object_get(loops, site->name);

        if (!lines || !probes_can_watch(program->unit, site->function, site->loop))
            continue;
        Table table = open_table(watches, program, site);
        for (void *item = json_object_iter(lines); item; item = json_object_iter_next(lines, item)) {
            g_auto(GStrv) words = g_strsplit(json_object_iter_key(item), " ", -1);
            add_promise(&table, words, (int)json_integer_value(json_object_iter_value(item)));
        }
        close_table(watches, &table, site);
    }
    return watches;
}

static bool is_approved(const PlanStep *step)
{
    return plan_is_assumption(step) && plan_step_state(step) == REVIEW_APPROVED;
}

static void check_region(Watches *watches, const Program *program, const Site *site, const Plan *plan,
                         const PlanRegion *region, GPtrArray *refusals)
{
    bool can_watch = site && probes_can_watch(program->unit, site->function, site->loop);
    Table table = can_watch ? open_table(watches, program, site) : (Table){0};

    each (const PlanStep, step, region->steps) {
        const char *reason = !is_approved(step)                     ? NULL
                             : !site                                ? "the file has no such loop"
                             : !can_watch                           ? "the loop cannot take probes"
                             : !add_promise(&table, step->words, 0) ? "the loop has no such objects"
                                                                    : NULL;
        if (reason)
            g_ptr_array_add(refusals, arena_printf("%s:%d: %s: cannot check the assumption: %s", plan->path,
                                                   step->line, region->name, reason));
    }
    if (can_watch)
        close_table(watches, &table, site);
}

Watches *instrument_checks(const Program *program, const GPtrArray *sites, const Plan *plan,
                           GPtrArray *refusals)
{
    Watches *watches = watches_new(program->unit);
    GPtrArray *regions = arena_list();

    g_ptr_array_extend(regions, plan->risks, NULL, NULL);
    g_ptr_array_extend(regions, plan->regions, NULL, NULL);
    each (const PlanRegion, region, regions) {
        const Site *found = NULL;

        if (!plan_region_is_in(plan, region, program->unit->path))
            continue;
        each (const Site, site, sites)
            if (g_str_equal(site->name, region->name))
                found = site;
        /* A risky region takes the place of a proven one for its loop. */
        if (!found || !g_hash_table_contains(watches->probes->loops, found->loop))
            check_region(watches, program, found, plan, region, refusals);
    }
    return watches;
}

GPtrArray *instrument_watches(Watches *watches, bool is_alone)
{
    const char *loops = probes_table("heddle_watch_loop", "heddle_watch_loops", watches->loops);

    if (is_alone && !watches->loops->len)
        return arena_list();
    watches->probes->is_open = !is_alone;
    watches->probes->sees_all |= !is_alone;
    return probes_insert(watches->probes, arena_printf("%s%s", watches->tables, loops));
}
