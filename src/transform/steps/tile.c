/* tile: puts loops over blocks, named LOOP.tile, around perfectly nested loops. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *loops = NULL;
    const char *reason = step_find_loops(region, call, true, &loops), *text = step_option(call, "size");
    g_auto(GStrv) sizes = g_strsplit(text ? text : "", ",", -1);

    if (reason || g_strv_length(sizes) != loops->len)
        return reason ? reason : "it needs one size for each loop";

    Band *first = loops->pdata[0], *tiled = arena_copy(first);
    for (guint index = loops->len; index-- > 0;) {
        const Band *points = loops->pdata[index];
        tiled = band_loop(region->schedule, arena_printf("%s.tile", points->name), tiled);
        tiled->tile_size = g_ascii_strtoll(sizes[index], NULL, 10);
        each (Band, leaf, band_leaves(points)) {
            isl_aff *position = isl_aff_scale_down_ui(isl_aff_copy(points->position[leaf->group->index]),
                                                      (unsigned)tiled->tile_size);
            tiled->position[leaf->group->index] = polyhedra_keep(isl_aff, isl_aff_floor(position));
        }
    }
    schedule_replace(region->schedule, first, tiled);
    return NULL;
}

const Step step_tile = {"tile", "tile LOOP... size=N,...", PHASE_ORDER,
                        1,      STEP_MOST_OPERANDS,        "size=" STEP_COUNT "(," STEP_COUNT ")*",
                        apply};
