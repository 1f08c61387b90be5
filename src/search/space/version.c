#include "search/space/version.h"

#include "transform/lower/lower.h"

enum { MOST_VERSIONS = 6000 }; /* of one tree, since the arena keeps them all */

/* So that a step which changes nothing loses to its absence. */
static const double STEP_PRICE = 0.001;

static Version *version_new(const Region *region, Family *family)
{
    GHashTable *next =
        arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);

    family->count++;
    return arena_copy(&((Version){region, family, next, 0}));
}

Version *version_root(const Region *region, Setting setting, gint64 deadline)
{
    return version_new(region, arena_copy(&((Family){region, setting, deadline, arena_list(), arena_table(),
                                                     arena_table(), 0})));
}

static bool may_grow(const Version *version)
{
    const Family *family = version->family;

    if (family->count >= MOST_VERSIONS || g_get_monotonic_time() > family->deadline ||
        g_hash_table_contains(family->spoiled, version->region->graph))
        return false;
    polyhedra_start();
    return true;
}

/* A graph finds its edges on demand, and has them all once there is a schedule. */
static Version *remember(Version *version, const char *name, const Region *region)
{
    Version *next = region && !polyhedra_failed() ? version_new(region, version->family) : NULL;

    if (polyhedra_failed() && !version->region->schedule)
        g_hash_table_add(version->family->spoiled, version->region->graph);
    g_hash_table_insert(version->next, arena_printf("%s", name), next);
    return next;
}

Version *version_apply(Version *version, const char *format, ...)
{
    va_list arguments;
    void *known = NULL;
    const char *reason = NULL;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!version || g_hash_table_lookup_extended(version->next, text, NULL, &known) || !may_grow(version))
        return known;

    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    const Region *region = region_apply(version->region, words, &reason);
    /* Vector code can be refused only when it is written. */
    bool is_vector = g_str_equal(words[0], "jam") || g_str_equal(words[0], "vectorize");
    return remember(version, text, region && is_vector && !lower_region(region, &reason) ? NULL : region);
}

Version *version_plan(Version *version, const char *name, const Region *(*plan)(const Region *))
{
    void *known = NULL;

    if (!version || g_hash_table_lookup_extended(version->next, name, NULL, &known) || !may_grow(version))
        return known;
    return remember(version, name, plan(version->region));
}

Version *version_ordered(Version *version)
{
    return version && !version->region->schedule ? version_apply(version, "order") : version;
}

/* Source steps give a new graph, whose guesses differ a little; those steps alone neither gain nor lose. */
static double cost_as_written(Family *family, const Region *region)
{
    double *known = g_hash_table_lookup(family->written, region->graph);

    if (!known) {
        Region plain = {region->program, region->function, .graph = region->graph};
        double cost = MAX(estimate_cost(estimate_region(&plain, family->setting)), 1);
        g_hash_table_insert(family->written, region->graph, known = arena_copy(&cost));
    }
    return *known;
}

double version_cost(Version *version)
{
    Family *family = version->family;
    const Region *region = version->region;

    if (version->cost > 0)
        return version->cost;
    polyhedra_start();
    version->cost = MAX(estimate_cost(estimate_region(region, family->setting)), 1) /
                    cost_as_written(family, region) * cost_as_written(family, family->source) *
                    (1 + STEP_PRICE * region->steps->len);
    g_ptr_array_add(family->costed, version);
    return version->cost;
}
