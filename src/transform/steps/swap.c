/* swap: runs the second of two neighbouring loops first, so that others become neighbours. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *loops = NULL;
    const char *reason = step_find_loops(region, call, false, &loops);

    if (reason)
        return reason;
    Band *first = loops->pdata[0], *second = loops->pdata[1];
    guint place = step_place_after(first, second);
    if (!place)
        return "the second loop does not directly follow the first";
    first->parent->children->pdata[place - 1] = second;
    first->parent->children->pdata[place] = first;
    return NULL;
}

const Step step_swap = {"swap", "swap LOOP LOOP", PHASE_ORDER, 2, 2, NULL, apply};
