/* skew: adds a multiple of an enclosing loop's counter to a loop's own, so that the two can be
 * interchanged or tiled. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *loops = NULL;
    const char *reason = step_find_loops(region, call, false, &loops);

    if (reason)
        return reason;
    Band *inner = loops->pdata[0];
    const Band *outer = loops->pdata[1];
    if (!band_encloses(outer, inner))
        return "the second loop does not enclose the first";

    g_autofree bool *is_done = g_new0(bool, region->schedule->groups->len);
    each (Band, leaf, band_leaves(inner)) {
        int index = leaf->group->index;
        if (is_done[index])
            continue;
        isl_aff *slant =
            isl_aff_scale_val(isl_aff_copy(outer->position[index]),
                              isl_val_int_from_si(polyhedra_context(), step_number(call, "factor", 1)));
        isl_aff *own =
            isl_aff_align_params(isl_aff_copy(inner->position[index]), isl_aff_get_domain_space(slant));
        slant = isl_aff_align_params(slant, isl_aff_get_domain_space(own));
        inner->position[index] = polyhedra_keep(isl_aff, isl_aff_add(own, slant));
        is_done[index] = true;
    }
    return NULL;
}

const Step step_skew = {"skew", "skew LOOP OUTER [factor=N]", PHASE_ORDER, 2,
                        2,      "factor=" STEP_INTEGER,       apply};
