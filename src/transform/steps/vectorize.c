/* vectorize: runs several iterations of any independent loop in the lanes of vectors, inner loops and all.
 * Each lane does its operations in their order, so results are exact. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    Marks *marks = NULL;
    const char *reason = step_mark_independent(region, call->operands->pdata[0], &marks);

    if (!reason) {
        marks->lanes = (int)step_number(call, "lanes", 4);
        marks->vectors = (int)step_number(call, "vectors", 1);
    }
    return reason;
}

const Step step_vectorize = {"vectorize", "vectorize LOOP [lanes=2|4|...|64] [vectors=1..8]",
                             PHASE_MARK,  1,
                             1,           "lanes=(2|4|8|16|32|64)|vectors=[1-8]",
                             apply};
