/* gather: the first step of a run of statements that is to be one nest. model/tasks.c reads the run. */
#include "transform/steps/step.h"

static const char *apply(Region *region, G_GNUC_UNUSED const StepCall *call)
{
    if (region->original->kind != NODE_BLOCK)
        return "it is for a run of statements, not for a loop";
    region->is_substituted = true;
    return region->steps->len > 1 ? "it must be the first step" : region_resists_reordering(region);
}

const Step step_gather = {"gather", "gather [statements=COUNT]", PHASE_SOURCE, 0,
                          0,        "statements=[1-9][0-9]?",    apply};
