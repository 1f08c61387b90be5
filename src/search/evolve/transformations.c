/* From a gene to a step. Its target picks among the loops or variables that the step could suit, and its
 * option and variant give the step's numbers. Whether the step is legal is not decided here. */
#include "model/planner.h"
#include "model/strides.h"
#include "search/evolve/modes.h"

enum { MOST_TILED = 3 };

static void *pick(const GPtrArray *choices, Gene gene)
{
    return choices->len ? choices->pdata[gene.target % choices->len] : NULL;
}

/* Starts the schedule if need be. */
static const Band *pick_loop(Version **version, Gene gene, bool (*suits)(const Band *))
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new();

    *version = version_ordered(*version);
    each (Band, loop, *version ? band_loops((*version)->region->schedule->root) : NULL)
        if (suits(loop))
            g_ptr_array_add(choices, loop);
    return pick(choices, gene);
}

static const Band *loop_around(const Band *band)
{
    do
        band = band->parent;
    while (band && band->kind != BAND_LOOP);
    return band;
}

static const Band *next_loop(const Band *loop)
{
    each (Band, sibling, loop->parent ? loop->parent->children : NULL)
        if (sibling_index && loop->parent->children->pdata[sibling_index - 1] == loop &&
            sibling->kind == BAND_LOOP)
            return sibling;
    return NULL;
}

static bool has_next(const Band *loop)
{
    return next_loop(loop);
}

static bool is_inner(const Band *loop)
{
    return loop_around(loop) && !loop->tile_size && !loop_around(loop)->tile_size;
}

static bool is_pivoted(const Band *loop)
{
    return is_inner(loop) && loop->carries;
}

static bool holds_loop(const Band *loop)
{
    return band_body(loop)->kind == BAND_LOOP;
}

static bool holds_several(const Band *loop)
{
    return band_leaves(loop)->len > 1;
}

static bool is_untiled(const Band *loop)
{
    for (; loop; loop = loop->parent)
        if (loop->tile_size)
            return false;
    return true;
}

static bool starts_tile(const Band *loop)
{
    return !loop->tile_size && loop->parent && loop->parent->tile_size;
}

static bool is_unshared(const Band *loop)
{
    each (Band, inner, band_loops(loop))
        if (inner->marks.sharing)
            return false;
    for (; loop; loop = loop->parent)
        if (loop->marks.sharing)
            return false;
    return true;
}

static bool is_free(const Band *loop)
{
    return !loop->carries && is_unshared(loop);
}

static bool is_outermost_free(const Band *loop)
{
    for (const Band *outer = loop_around(loop); outer; outer = loop_around(outer))
        if (is_free(outer))
            return false;
    return is_free(loop);
}

static bool starts_front(const Band *loop)
{
    return loop->carries && holds_loop(loop) && is_unshared(loop);
}

static Version *par(Version *version, Gene gene)
{
    const Region *region = version->region;
    const char *schedule = gene.option % 3 ? "" : " schedule=dynamic";
    Version *whole = region->schedule || region->kernels || gene.variant % 8 == 0
                         ? NULL
                         : version_apply(version, "parallel %s%s", region->graph->nest->root->name, schedule);

    if (whole)
        return whole;
    const Band *loop = pick_loop(&version, gene, gene.variant % 4 ? is_outermost_free : is_free);
    if (loop && gene.variant % 3 == 0 && holds_loop(loop) && !band_body(loop)->carries)
        return version_apply(version, "parallel %s %s%s", loop->name, band_body(loop)->name, schedule);
    return loop ? version_apply(version, "parallel %s%s", loop->name, schedule) : NULL;
}

static Version *distribute(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, holds_several);

    return loop ? version_apply(version, "distribute %s", loop->name) : NULL;
}

static Version *swap(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, has_next);

    return loop ? version_apply(version, "swap %s %s", loop->name, next_loop(loop)->name) : NULL;
}

static Version *fuse(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, has_next);
    Version *fused = loop ? version_apply(version, "fuse %s %s", loop->name, next_loop(loop)->name) : NULL;

    return fused || !loop ? fused
                          : version_apply(version, "fuse %s %s shift=%d", loop->name, next_loop(loop)->name,
                                          1 + gene.option % 2);
}

static Version *interchange(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, holds_loop), *inner = loop ? band_body(loop) : NULL;

    if (loop && gene.option % 3 == 0 && holds_loop(inner))
        return version_apply(version, "interchange %s %s %s", inner->name, band_body(inner)->name,
                             loop->name);
    return loop ? version_apply(version, "interchange %s %s", inner->name, loop->name) : NULL;
}

static Version *skew(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, is_pivoted);

    return loop ? version_apply(version, "skew %s %s%s", loop->name, loop_around(loop)->name,
                                gene.option % 4 ? "" : " factor=2")
                : NULL;
}

static Version *split(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, is_pivoted), *outer = loop ? loop_around(loop) : NULL;

    if (outer && gene.option % 2 && is_inner(outer))
        outer = loop_around(outer);
    return outer ? version_apply(version, "split %s %s", loop->name, outer->name) : NULL;
}

/* The innermost loop gets long tiles, for the vector units and for prefetching. */
static Version *tile(Version *version, Gene gene)
{
    g_autoptr(GString) names = g_string_new(NULL), sizes = g_string_new(NULL);
    const Band *loop = pick_loop(&version, gene, is_untiled);
    int most = gene.variant % 4 ? MOST_TILED : 1 + gene.variant / 4 % 2;

    for (int level = 0; loop && loop->kind == BAND_LOOP && level < most; level++, loop = band_body(loop)) {
        g_string_append_printf(names, " %s", loop->name);
        g_string_append_printf(sizes, "%s%d", level ? "," : "",
                               (band_loops(loop)->len > 1 ? 8 : 64) << (gene.option >> 2 * level & 3));
    }
    return names->len ? version_apply(version, "tile%s size=%s", names->str, sizes->str) : NULL;
}

static Version *wavefront(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, starts_front);

    return loop ? version_apply(version, "wavefront %s %s", loop->name, band_body(loop)->name) : NULL;
}

static Version *jam(Version *version, Gene gene)
{
    const Band *loop = pick_loop(&version, gene, starts_tile);
    const Group *group = loop ? band_deepest(loop)->group : NULL;
    const Loop *axes[JAM_AXES];

    if (!group || !strides_find_contraction(group->references, group->scope->loop, axes))
        return NULL;
    return version_apply(version, "jam %s %s %s %s rows=%d vectors=2 lanes=%d", loop->name,
                         axes[JAM_ROWS]->name, axes[JAM_LANES]->name, axes[JAM_DEPTH]->name,
                         4 + 2 * (gene.option % 2), vectors_lanes(version->region, group->code));
}

static Version *reschedule(Version *version, Gene gene)
{
    enum { MOST_STATEMENTS = 24 }; /* isl's scheduler takes seconds for more */

    if (version->region->schedule && version->region->schedule->root->kind == BAND_LOOP &&
        version->region->steps->len > 1)
        return NULL;
    return version->region->graph->statements->len <= MOST_STATEMENTS
               ? version_apply(version, "schedule%s", gene.option % 2 ? " fuse=yes" : "")
               : NULL;
}

/* A loop without a mark for the vector units; `code` is its body. */
static const char *pick_unmarked(const Region *region, Gene gene, bool is_innermost, const Node **code)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new();

    each (Band, loop, region->schedule ? band_loops(region->schedule->root) : NULL)
        if (!loop->carries && !loop->tile_size && !loop->marks.lanes && !loop->marks.is_simd &&
            (!is_innermost || band_loops(loop)->len == 1))
            g_ptr_array_add(choices, loop);
    each (Loop, loop, region->schedule ? NULL : region->graph->nest->loops) {
        bool is_suited =
            !loop->is_in_callee && !region_marks(region, loop).lanes && !region_marks(region, loop).is_simd;
        each (Loop, inner, is_innermost ? region->graph->nest->loops : NULL)
            is_suited &= inner->parent != loop;
        if (is_suited)
            g_ptr_array_add(choices, loop);
    }
    if (!choices->len)
        return NULL;
    const Band *band = region->schedule ? pick(choices, gene) : NULL;
    const Loop *loop = pick(choices, gene);
    *code = band ? band_deepest(band)->group->code : loop->code->child[LOOP_BODY];
    return band ? band->name : loop->name;
}

static Version *simd(Version *version, Gene gene)
{
    const Node *code = NULL;
    const char *name = pick_unmarked(version->region, gene, true, &code);

    return name ? version_apply(version, "simd %s", name) : NULL;
}

static Version *vectorize(Version *version, Gene gene)
{
    const Node *code = NULL;
    const char *name = pick_unmarked(version->region, gene, false, &code);

    return name ? version_apply(version, "vectorize %s lanes=%d vectors=%d", name,
                                vectors_lanes(version->region, code), 1 << gene.option % 3)
                : NULL;
}

/* The steps that take no operand. */
static Version *rewrite(Version *version, Gene gene)
{
    static const char *const steps[] = {"inline", "inline", "respell", "unroll", "pipeline", "substitute"};
    const char *step = steps[gene.option % G_N_ELEMENTS(steps)];

    /* The iterations that unrolling leaves over are not costed, and in a short loop they could be all. */
    if (g_str_equal(step, "unroll") &&
        strides_trips(version->region->graph->nest->root) < STRIDES_SHORT_TRIPS)
        return NULL;
    return version_apply(version, "%s", step);
}

static Version *separate_temporary(Version *version, Gene gene)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new();

    each (Array, array, version->region->graph->arrays)
        if (array->is_written && array->base->variable && !array->base->is_hidden &&
            (array->base->kind == BASE_SCALAR ? array->base->home != NULL : array->rank <= 1))
            g_ptr_array_add(choices, array->base);
    const Base *base = pick(choices, gene);
    return base ? version_apply(version, "%s %s",
                                base->kind == BASE_OBJECT && gene.option % 2 ? "privatize" : "expand",
                                base->variable->name)
                : NULL;
}

/* Those that gain most often are listed more than once. */
const Transformation transformations[] = {
    {TURN_SHARE, par, false},         {TURN_SHARE, par, false},
    {TURN_SHARE, par, false},         {TURN_ORDER, distribute, false},
    {TURN_ORDER, distribute, false},  {TURN_ORDER, swap, true},
    {TURN_ORDER, fuse, true},         {TURN_ORDER, NULL, true},
    {TURN_ORDER, interchange, false}, {TURN_ORDER, interchange, false},
    {TURN_ORDER, skew, false},        {TURN_ORDER, split, false},
    {TURN_ORDER, tile, false},        {TURN_ORDER, reschedule, false},
    {TURN_SHARE, wavefront, false},   {TURN_MARK, jam, false},
    {TURN_MARK, simd, false},         {TURN_MARK, vectorize, false},
    {TURN_SOURCE, rewrite, false},    {TURN_SOURCE, separate_temporary, false},
};
const int transformations_count = G_N_ELEMENTS(transformations);
