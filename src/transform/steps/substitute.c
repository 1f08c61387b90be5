/* substitute: emits the nest with closed forms for its induction variables and walking pointers, and with
 * its invariant loads hoisted, rather than in the user's text. Every step but `parallel` implies it. */
#include "transform/steps/step.h"

static const char *apply(Region *region, G_GNUC_UNUSED const StepCall *call)
{
    region->is_substituted = true;
    return region->graph->nest->root->is_counted ? NULL
                                                 : "the loop's iterations are not known when it starts";
}

const Step step_substitute = {"substitute", "substitute", PHASE_MARK, 0, 0, NULL, apply};
