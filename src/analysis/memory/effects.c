#include "analysis/memory/summary.h"

#include "analysis/memory/library.h"
#include "ir/build.h"
#include "ir/walk.h"

#include <string.h>

Summaries *summaries_new(const Unit *unit, PointsTo *points_to)
{
    Summaries *summaries = arena_new(Summaries);

    *summaries = (Summaries){
        .unit = unit,
        .points_to = points_to,
        .functions = arena_table(),
        .unfinished = arena_list(),
        .calls = arena_table(),
        .bodies = arena_table(),
        .readers = arena_table(),
        .has_thread_locale = library_is_mentioned(unit, "uselocale"),
        .has_memory_streams =
            library_is_mentioned(unit, "fmemopen open_memstream open_wmemstream fopencookie"),
        .are_float_flags_observed = library_is_mentioned(
            unit, "fetestexcept fegetexceptflag fegetenv feholdexcept feupdateenv feenableexcept _mm_getcsr "
                  "_mm_setcsr ia32_stmxcsr ia32_ldmxcsr"),
    };
    each (Variable, variable, unit->globals)
        if (variable->is_external && strcmp(variable->name, "signgam") == 0)
            summaries->signgam = variable;
    return summaries;
}

Summaries *summaries_with_quiet_calls(Summaries *plain, GHashTable *calls)
{
    Summaries *summaries = summaries_new(plain->unit, plain->points_to);

    summaries->quiet = calls;
    summaries->plain = plain;
    return summaries;
}

bool summaries_is_quiet(const Summaries *summaries, const Node *call)
{
    return summaries->quiet && g_hash_table_contains(summaries->quiet, call->origin);
}

void effects_add_unknown(Summaries *summaries, Summary *summary, const Node *site)
{
    summary_add_flags(summary, EFFECT_ALL, site);
    summary_add_places(summary, TOUCH_BOTH, points_to_outside(summaries->points_to), site);
}

/* One call, and what is known of it so far. */
typedef struct {
    Summaries *summaries;
    const Node *call;
    Summary *summary;
    bool skips_bodies;
} Site;

static bool runs_body(const Function *function)
{
    return function->body && !function->is_replaceable && !library_find(function);
}

static void add_argument(const Site *site, Touch touch, int index, Route route, long size, int size_argument)
{
    Path path = {.kind = PATH_PARAMETER, .parameter = index, .route = route};

    for (int is_write = 0; is_write <= 1; is_write++)
        if (touch & (is_write ? TOUCH_WRITE : TOUCH_READ))
            summary_add(site->summary,
                        &(SummaryAccess){is_write, path, size, size_argument, NULL, site->call});
}

static void add_whole_argument(const Site *site, Touch touch, int index)
{
    add_argument(site, touch, index, (Route){0, {OFFSETS_ANY}}, 1, -1);
}

static void add_sized_argument(const Site *site, Touch touch, int index, long size, int size_argument)
{
    if (size > 0)
        add_argument(site, touch, index, (Route){0}, size, -1);
    else
        add_argument(site, touch, index, (Route){0, {OFFSETS_ANY}}, 1, size_argument);
}

static void add_comparison(const Site *site, const LibraryCall *library, const Function *function)
{
    const LibraryEntry *entry = library_find(function);

    if (entry && strcmp(entry->signature, "-:rr") == 0) { /* strcmp itself, on arrays of characters */
        summary_add_flags(site->summary, entry->flags & LIBRARY_EFFECTS, site->call);
        return;
    }
    if (!runs_body(function)) {
        effects_add_unknown(site->summaries, site->summary, site->call);
        return;
    }
    if (site->skips_bodies)
        return;
    Summary callee = *summarize_function(site->summaries, function);
    const GPtrArray *through_parameters = callee.through_parameters;
    callee.through_parameters = arena_list();
    summary_add_all(site->summary, &callee);
    each (const SummaryAccess, access, through_parameters) {
        SummaryAccess moved = *access;
        moved.path.parameter = library->role[0] == ROLE_SEARCHES ? MIN(access->path.parameter, 1) : 0;
        moved.path.route.shift[0] = OFFSETS_ANY;
        summary_add(site->summary, &moved);
    }
}

static void add_comparisons(const Site *site, const LibraryCall *library, const Node *pointer)
{
    const GPtrArray *functions = points_to_functions(site->summaries->points_to, pointer);

    if (!functions) {
        effects_add_unknown(site->summaries, site->summary, site->call);
        return;
    }
    each (const Function, function, functions)
        add_comparison(site, library, function);
}

static void add_role(const Site *site, const LibraryCall *library, int index)
{
    const Node *argument = site->call->child[index + 1];

    switch (library->role[index]) {
    case ROLE_NONE:
    case ROLE_STREAM:
        break;
    case ROLE_READS:
    case ROLE_SENDS:
    case ROLE_SEARCHES:
        add_whole_argument(site, TOUCH_READ, index);
        break;
    case ROLE_WRITES:
    case ROLE_RECEIVES:
        add_whole_argument(site, TOUCH_WRITE, index);
        break;
    case ROLE_SETS:
    case ROLE_END:
    case ROLE_NEW:
        add_sized_argument(site, TOUCH_WRITE, index, argument->type->element->size, -1);
        break;
    case ROLE_FILLS:
    case ROLE_COPY_TO:
        add_sized_argument(site, TOUCH_WRITE, index, library->size, library->size_argument);
        break;
    case ROLE_COPY_FROM:
        add_sized_argument(site, TOUCH_READ, index, library->size, library->size_argument);
        break;
    case ROLE_GROWS:
        add_sized_argument(site, TOUCH_BOTH, index, type_long.size, -1);
        add_argument(site, TOUCH_WRITE, index, (Route){1, {{0}, OFFSETS_ANY}}, 1, -1);
        break;
    case ROLE_CALLS:
        add_comparisons(site, library, argument);
        break;
    default:
        add_whole_argument(site, TOUCH_BOTH, index);
        break;
    }
}

static void add_signgam(const Site *site)
{
    Summaries *summaries = site->summaries;

    if (summaries->signgam)
        summary_add(site->summary,
                    &(SummaryAccess){true,
                                     {.kind = PATH_OTHER},
                                     0,
                                     -1,
                                     points_to_lvalue(summaries->points_to, ir_use(summaries->signgam)),
                                     site->call});
    else if (!summaries->unit->dialect.is_whole_program) /* another file may read the last sign */
        summary_add_flags(site->summary, EFFECT_ORDERED, site->call);
}

static void add_library(const Site *site, const LibraryCall *library)
{
    const Summaries *summaries = site->summaries;
    unsigned flags = library->flags;

    if ((flags & LIBRARY_MATH) && !summaries->unit->dialect.math_sets_errno)
        flags &= ~(unsigned)(EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO);
    if ((flags & LIBRARY_LOCALE) && summaries->has_thread_locale)
        flags |= EFFECT_THREAD;
    summary_add_flags(site->summary, flags & LIBRARY_EFFECTS, site->call);
    if (flags & LIBRARY_READS_OUTSIDE)
        summary_add_places(site->summary, flags & LIBRARY_WRITES_OUTSIDE ? TOUCH_BOTH : TOUCH_READ,
                           places_of_class(PLACES_ESCAPED), site->call);
    if (flags & LIBRARY_SETS_SIGNGAM)
        add_signgam(site);
    for (int index = 0; index < library->count; index++) {
        add_role(site, library, index);
        if (library->role[index] == ROLE_STREAM && summaries->has_memory_streams)
            summary_add_places(site->summary, TOUCH_BOTH, points_to_outside(summaries->points_to),
                               site->call);
    }
}

/* Whether each access through a parameter has an argument to start from: without a prototype it may not. */
static bool fits(const Summary *summary, const Node *call)
{
    each (const SummaryAccess, access, summary->through_parameters) {
        int child = access->path.parameter + 1;
        const Type *type = child < call->count ? call->child[child]->type : &type_void;
        if (!address_is_value(type) && (type->kind != TYPE_RECORD || access->path.route.loads == 0))
            return false;
    }
    return true;
}

static void add_body(const Site *site, const Function *function)
{
    Summary callee = *summarize_function(site->summaries, function);

    if (!fits(&callee, site->call)) {
        callee.through_parameters = arena_list();
        summary_add_places(site->summary, TOUCH_BOTH, places_of_class(PLACES_ADDRESSABLE), site->call);
    }
    summary_add_all(site->summary, &callee);
}

static void add_callee(const Site *site, const Function *function)
{
    const LibraryCall *library = library_call(function, site->call);

    if (library) {
        add_library(site, library);
    } else if (runs_body(function)) {
        if (!site->skips_bodies)
            add_body(site, function);
    } else if (function->body || library_find(function) || !(function->is_const || function->is_pure)) {
        effects_add_unknown(site->summaries, site->summary, site->call);
    } else if (!function->is_const) {
        summary_add_places(site->summary, TOUCH_READ, points_to_outside(site->summaries->points_to),
                           site->call);
    }
}

static const Summary *summarize_site(Summaries *summaries, const Node *call, bool skips_bodies)
{
    const GPtrArray *callees = points_to_callees(summaries->points_to, call);

    if (callees && callees->len == 1 && runs_body(callees->pdata[0]) && !skips_bodies) {
        const Summary *summary = summarize_function(summaries, callees->pdata[0]);
        if (fits(summary, call))
            return summary;
    }
    Site site = {summaries, call, summary_new(), skips_bodies};
    if (!callees)
        effects_add_unknown(summaries, site.summary, call);
    else
        each (const Function, function, callees)
            add_callee(&site, function);
    return site.summary;
}

const Summary *effects_summarize_call(Summaries *summaries, const Node *call)
{
    const Summary *summary = summarize_site(summaries, call, false);

    if (!summaries_is_quiet(summaries, call))
        return summary;
    Summary *quiet = (Summary *)arena_copy(summary);
    quiet->flags &= ~(unsigned)(EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD);
    return quiet;
}

static void add_bodies(GPtrArray *bodies, const GPtrArray *functions)
{
    if (functions)
        each (Function, function, functions)
            if (runs_body(function))
                g_ptr_array_add(bodies, function);
}

static GPtrArray *find_bodies(Summaries *summaries, const Node *call)
{
    const GPtrArray *callees = points_to_callees(summaries->points_to, call);
    GPtrArray *bodies = arena_list();

    if (!callees)
        return bodies;
    add_bodies(bodies, callees);
    each (const Function, function, callees) {
        const LibraryCall *library = library_call(function, call);
        for (int index = 0; library && index < library->count; index++)
            if (library->role[index] == ROLE_CALLS)
                add_bodies(bodies, points_to_functions(summaries->points_to, call->child[index + 1]));
    }
    return bodies;
}

GPtrArray *effects_bodies_of_call(Summaries *summaries, const Node *call)
{
    GPtrArray *bodies = g_hash_table_lookup(summaries->bodies, call);

    if (!bodies) {
        bodies = find_bodies(summaries, call);
        g_hash_table_insert(summaries->bodies, (void *)call, bodies);
    }
    return bodies;
}

static void add_effect(Summaries *summaries, Effects *effects, const Node *call, const SummaryAccess *access)
{
    Effect effect = {access->is_write, access->places, -1, 0, 0, -1, access->path.variable, access->site};
    const Route *route = &access->path.route;

    if (access->path.kind == PATH_PARAMETER) {
        Address start = address_of_argument(call, access->path.parameter);
        effect.places = points_to_follow(summaries->points_to, start, route, access->size);
    }
    if (access->path.kind == PATH_PARAMETER && route->loads == 0) {
        Offsets offsets = route->shift[0];
        effect.argument = access->path.parameter;
        effect.size_argument = access->size_argument;
        if (offsets.stride == 0 && !offsets.overrun && offsets.span + access->size < OFFSETS_FAR) {
            effect.offset = offsets.first;
            effect.size = offsets.span + access->size;
        }
    }
    if (!places_are_empty(effect.places))
        g_ptr_array_add(effects->accesses, arena_copy(&effect));
}

static const Effects *effects_at(Summaries *summaries, const Node *call, const Summary *summary)
{
    const GPtrArray *lists[] = {summary->through_parameters, summary->named, summary->others};
    Effects *effects = arena_copy(&((Effects){(EffectFlags)summary->flags, NULL, arena_list()}));

    for (int bit = EFFECT_REASONS - 1; bit >= 0; bit--)
        if (summary->flags & (1U << bit))
            effects->reason = summary->reason[bit];
    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        each (const SummaryAccess, access, lists[index])
            add_effect(summaries, effects, call, access);
    return effects;
}

const Effects *effects_of_call(Summaries *summaries, const Node *call)
{
    const Effects *effects = g_hash_table_lookup(summaries->calls, call);

    if (!effects) {
        effects = effects_at(summaries, call, effects_summarize_call(summaries, call));
        g_hash_table_insert(summaries->calls, (void *)call, (void *)effects);
    }
    return effects;
}

const Effects *effects_outside_bodies(Summaries *summaries, const Node *call)
{
    return effects_at(summaries, call, summarize_site(summaries, call, true));
}

static bool prints_errno(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_STRING && library_format_has(node, "m");
}

static bool any_initializer_prints_errno(const GPtrArray *variables)
{
    each (const Variable, variable, variables)
        if (ir_find(variable->initializer, prints_errno, NULL))
            return true;
    return false;
}

static bool observes_errno(const Unit *unit)
{
    if (!unit->dialect.is_whole_program || any_initializer_prints_errno(unit->globals) ||
        library_is_mentioned(unit, "__errno_location perror err verr warn vwarn"))
        return true;
    each (const Function, function, unit->functions)
        if (function->body &&
            (ir_find(function->body, prints_errno, NULL) || any_initializer_prints_errno(function->locals)))
            return true;
    return false;
}

bool effects_errno_is_observed(Summaries *summaries)
{
    if (!summaries->knows_errno_use)
        summaries->is_errno_observed = observes_errno(summaries->unit);
    summaries->knows_errno_use = true;
    return summaries->is_errno_observed;
}

bool effects_float_flags_are_observed(Summaries *summaries)
{
    return summaries->are_float_flags_observed;
}
