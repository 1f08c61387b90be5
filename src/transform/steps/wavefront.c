/* wavefront: each thread takes an iteration of the outer loop, and runs the inner one just behind the
 * thread that has the iteration before. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *loops = NULL;
    const char *reason = step_find_loops(region, call, true, &loops);

    if (!reason) {
        Band *rows = loops->pdata[0];
        rows->marks.sharing = SHARING_WAVEFRONT;
        rows->marks.joins_next = true;
    }
    return reason;
}

const Step step_wavefront = {"wavefront", "wavefront LOOP LOOP", PHASE_ORDER, 2, 2, NULL, apply};
