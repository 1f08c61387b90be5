/* order: starts a schedule in the source's own order. Any step that reorders does so too; this one is for
 * plans that only mark inner loops, so that one team runs the whole nest. */
#include "transform/steps/step.h"

static const char *apply(G_GNUC_UNUSED Region *region, G_GNUC_UNUSED const StepCall *call)
{
    return NULL;
}

const Step step_order = {"order", "order", PHASE_ORDER, 0, 0, NULL, apply};
