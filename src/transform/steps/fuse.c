/* fuse: merges two neighbouring loops. With a shift, the second lags by that many iterations. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *loops = NULL;
    const char *reason = step_find_loops(region, call, false, &loops);

    if (reason)
        return reason;
    Band *first = loops->pdata[0], *second = loops->pdata[1], *parent = first->parent;
    if (!step_place_after(first, second))
        return "the second loop does not directly follow the first";

    each (Band, leaf, band_leaves(second)) {
        int index = leaf->group->index;
        each (Band, other, band_leaves(first))
            if (other->group == leaf->group)
                return "the two loops hold parts of one statement";
        first->position[index] =
            polyhedra_keep(isl_aff, isl_aff_add_constant_si(isl_aff_copy(second->position[index]),
                                                            (int)step_number(call, "shift", 0)));
    }
    Band *bodies = band_new(BAND_SEQUENCE);
    band_add(bodies, band_body(first));
    band_add(bodies, band_body(second));
    g_ptr_array_remove(parent->children, second);
    first->children->pdata[0] = bodies;
    schedule_tidy(region->schedule);
    return NULL;
}

const Step step_fuse = {"fuse", "fuse LOOP LOOP [shift=N]", PHASE_ORDER, 2, 2, "shift=" STEP_INTEGER, apply};
