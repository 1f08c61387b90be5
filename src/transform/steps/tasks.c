/* tasks: the one step of a region that is a run of statements. model/tasks.c applies it there. */
#include "transform/steps/step.h"

static const char *apply(G_GNUC_UNUSED Region *region, G_GNUC_UNUSED const StepCall *call)
{
    return "it is for a run of statements, not for a loop";
}

const Step step_tasks = {"tasks",
                         "tasks [statements=COUNT] [phases=N,...]",
                         PHASE_SOURCE,
                         0,
                         0,
                         "statements=[1-9][0-9]?|phases=[1-9][0-9]?(,[1-9][0-9]?)*",
                         apply};
