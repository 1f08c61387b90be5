/* split: cuts a loop in three, before, at and after the counter of an enclosing loop. That frees the rest
 * of a loop whose dependences all pass through one pivot row or column. */
#include "transform/steps/step.h"

typedef struct {
    const Band *loop, *pivot;
    isl_set *(*compare)(isl_pw_aff *, isl_pw_aff *);
} Cut;

static isl_set *choose(const Band *leaf, void *data)
{
    const Cut *cut = data;

    return isl_set_intersect(isl_set_copy(leaf->domain),
                             cut->compare(band_position(cut->loop, leaf), band_position(cut->pivot, leaf)));
}

static const char *apply(Region *region, const StepCall *call)
{
    isl_set *(*const comparisons[])(isl_pw_aff *, isl_pw_aff *) = {isl_pw_aff_lt_set, isl_pw_aff_eq_set,
                                                                   isl_pw_aff_gt_set};
    GPtrArray *loops = NULL;
    const char *reason = step_find_loops(region, call, false, &loops);

    if (reason || !band_encloses(loops->pdata[1], loops->pdata[0]))
        return reason ? reason : "the second loop does not enclose the first";
    Band *parts = band_new(BAND_SEQUENCE);
    for (size_t index = 0; index < G_N_ELEMENTS(comparisons); index++)
        band_add(parts, band_filter(region->schedule, loops->pdata[0], choose,
                                    &(Cut){loops->pdata[0], loops->pdata[1], comparisons[index]}));
    schedule_replace(region->schedule, loops->pdata[0], parts);
    return NULL;
}

const Step step_split = {"split", "split LOOP OUTER", PHASE_ORDER, 2, 2, NULL, apply};
