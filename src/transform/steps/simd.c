/* simd: tells the compiler that an innermost loop's iterations are independent, so that it vectorizes. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    each (char, name, call->operands) {
        Marks *marks = NULL;
        const char *reason = step_mark_independent(region, name, &marks);
        if (reason)
            return reason;
        marks->is_simd = true;
    }
    return NULL;
}

const Step step_simd = {"simd", "simd LOOP...", PHASE_MARK, 1, STEP_MOST_OPERANDS, NULL, apply};
