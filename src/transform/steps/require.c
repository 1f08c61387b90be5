/* require: runs the loop as written unless each named loop of the source has enough iterations. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    each (char, name, call->operands) {
        const Loop *loop = region_loop(region, name);
        if (!loop)
            return step_no_loop(name);
        if (!loop->end)
            return arena_printf("the iterations of '%s' are not known when it starts", name);
        g_ptr_array_add(region->minima, arena_copy(&((Minimum){loop, step_number(call, "trips", 1)})));
    }
    return NULL;
}

const Step step_require = {"require",          "require LOOP... trips=N", PHASE_MARK, 1,
                           STEP_MOST_OPERANDS, "trips=" STEP_COUNT,       apply};
