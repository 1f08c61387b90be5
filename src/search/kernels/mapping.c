#include "search/kernels/mapping.h"

#include "model/planner.h"
#include "model/strides.h"

/* Every combination is costed, but only so many of a scope's go on to the scopes around it. */
enum { MOST_KEPT = 12 };

typedef struct Place {
    const char *name;   /* NULL for the top, which is no loop */
    const Loop *source; /* may be NULL */
    const Node *code;
    GPtrArray *inner; /* of Place */
    bool is_perfect;  /* its one inner scope is its whole body */
} Place;

typedef enum { LEVEL_CORES = 1, LEVEL_LANES = 2 } Levels;

typedef struct {
    GPtrArray *steps; /* of strings */
    Version *version;
    Levels used;
} Mapping;

typedef struct {
    Version *base;
    const Chart *chart;
    int count;
} Mapper;

static Place *place_of_loop(const Nest *nest, const Loop *loop)
{
    Place place = {loop->name, loop, loop->code->child[LOOP_BODY], arena_list(), false};

    each (Loop, inner, nest->loops)
        if (inner->parent == loop && !inner->is_in_callee)
            g_ptr_array_add(place.inner, place_of_loop(nest, inner));
    return arena_copy(&place);
}

static void add_places(const Band *band, GPtrArray *places)
{
    if (band->kind != BAND_LOOP) {
        each (Band, child, band->children)
            add_places(child, places);
        return;
    }
    const Group *group = band_deepest(band)->group;
    Place place = {band->name, group->scope->loop, group->code, arena_list(),
                   band_body(band)->kind == BAND_LOOP};
    while (place.source && !band_coefficient(band, group, place.source))
        place.source = place.source->parent;
    add_places(band_body(band), place.inner);
    g_ptr_array_add(places, arena_copy(&place));
}

static bool holds_splittable(const Chart *chart, const Loop *loop)
{
    each (Shape, shape, loop ? chart->shapes : NULL)
        if (!chart_why_whole(chart, shape) &&
            (loop_contains(loop, shape->outermost) ||
             (loop_contains(shape->outermost, loop) && loop_contains(loop, shape->scope))))
            return true;
    return false;
}

/* Adds the mapping with these steps more, if they are legal. Gives it, or NULL. */
static Mapping *extend(Mapper *mapper, GPtrArray *mappings, const Mapping *mapping, const GPtrArray *steps,
                       Levels used)
{
    Mapping longer = {arena_list(), mapping->version, mapping->used | used};

    each (char, step, steps)
        longer.version = version_apply(longer.version, "%s", step);
    if (!longer.version)
        return NULL;
    g_ptr_array_extend(longer.steps, mapping->steps, NULL, NULL);
    g_ptr_array_extend(longer.steps, (GPtrArray *)steps, NULL, NULL);
    mapper->count += longer.version->cost == 0;
    version_cost(longer.version);
    g_ptr_array_add(mappings, arena_copy(&longer));
    return mappings->pdata[mappings->len - 1];
}

static Mapping *add_step(Mapper *mapper, GPtrArray *mappings, const Mapping *mapping, char *step, Levels used)
{
    GPtrArray *steps = arena_list();

    g_ptr_array_add(steps, step);
    return extend(mapper, mappings, mapping, steps, used);
}

static int cheapest_first(const void *first, const void *second)
{
    double one = (*(Mapping *const *)first)->version->cost,
           other = (*(Mapping *const *)second)->version->cost;

    return (one > other) - (one < other);
}

/* Those that leave other levels free are not rivals, since an outer scope may use these better. */
static GPtrArray *keep_cheapest(GPtrArray *mappings)
{
    int kept[(LEVEL_CORES | LEVEL_LANES) + 1] = {0};
    GPtrArray *cheapest = arena_list();

    g_ptr_array_sort(mappings, cheapest_first);
    each (Mapping, mapping, mappings)
        if (kept[mapping->used]++ < MOST_KEPT / (int)G_N_ELEMENTS(kept))
            g_ptr_array_add(cheapest, mapping);
    return cheapest;
}

static void map_on_lanes(Mapper *mapper, const Place *place, GPtrArray *mappings, const Mapping *mapping)
{
    if ((mapping->used & LEVEL_LANES) || (place->inner->len && mapping->used) ||
        (place->source && strides_trips(place->source) < STRIDES_SHORT_TRIPS))
        return;
    if (!place->inner->len &&
        !add_step(mapper, mappings, mapping, arena_printf("simd %s", place->name), LEVEL_LANES))
        return;
    add_step(mapper, mappings, mapping,
             arena_printf("vectorize %s lanes=%d vectors=2", place->name,
                          vectors_lanes(mapper->base->region, place->code)),
             LEVEL_LANES);
}

/* Without a schedule, only the region's own loop can be shared; that brings its kernels' parallel forms. */
static void map_on_cores(Mapper *mapper, const Place *place, GPtrArray *mappings, const Mapping *mapping)
{
    const Region *region = mapper->base->region;

    if ((mapping->used & LEVEL_CORES) || (!region->schedule && place->source != region->graph->nest->root) ||
        !add_step(mapper, mappings, mapping, arena_printf("parallel %s", place->name), LEVEL_CORES))
        return;
    add_step(mapper, mappings, mapping, arena_printf("parallel %s schedule=dynamic", place->name),
             LEVEL_CORES);
    if (place->is_perfect)
        add_step(mapper, mappings, mapping,
                 arena_printf("parallel %s %s", place->name, ((Place *)place->inner->pdata[0])->name),
                 LEVEL_CORES);
}

static GPtrArray *map_place(Mapper *mapper, const Place *place)
{
    GPtrArray *mappings = arena_list();

    extend(mapper, mappings, &(Mapping){arena_list(), mapper->base, 0}, arena_list(), 0);
    each (Place, inner, place->inner) {
        GPtrArray *own = map_place(mapper, inner), *both = arena_list();
        each (Mapping, earlier, mappings)
            each (Mapping, later, own)
                extend(mapper, both, earlier, later->steps, later->used);
        mappings = keep_cheapest(both);
    }
    for (guint index = mappings->len; place->name && index-- > 0;)
        map_on_lanes(mapper, place, mappings, mappings->pdata[index]);
    for (guint index = mappings->len; holds_splittable(mapper->chart, place->source) && index-- > 0;)
        map_on_cores(mapper, place, mappings, mappings->pdata[index]);
    return keep_cheapest(mappings);
}

int mapping_search(Version *version, const Chart *chart)
{
    const Region *region = version->region;
    Mapper mapper = {version, chart, 0};
    Place top = {.inner = arena_list()};

    if (region->schedule)
        add_places(region->schedule->root, top.inner);
    else
        g_ptr_array_add(top.inner, place_of_loop(region->graph->nest, region->graph->nest->root));
    map_place(&mapper, &top);
    return mapper.count;
}
