/* pipeline: runs the region's loop as stages that batches of iterations pass through in order. */
#include "partition/pipeline.h"
#include "transform/steps/step.h"

static bool is_on(const StepCall *call, const char *key)
{
    return g_strcmp0(step_option(call, key), "off") != 0;
}

static const char *apply(Region *region, const StepCall *call)
{
    PipelineOptions options = {(int)step_number(call, "stages", STAGES_MOST),
                               step_number(call, "batch", 0),
                               is_on(call, "replicate"),
                               is_on(call, "recompute"),
                               is_on(call, "speculate"),
                               is_on(call, "pad"),
                               is_on(call, "spin"),
                               g_strcmp0(step_option(call, "follow"), "stage") == 0,
                               region->is_forced,
                               step_option(call, "weights")};
    const char *reason = NULL;

    if (region->leftover)
        return "it cannot follow `unroll`";
    region->loop = pipeline_isolate(region->graph->nest);
    region->graph = graph_build(region->program, region->function, region->loop);
    region->is_substituted = true;
    if (region->graph->failure)
        return region->graph->complaint;
    region->pipeline = pipeline_find(region->graph, options, &reason);
    return reason;
}

const Step step_pipeline = {"pipeline",
                            "pipeline [stages=2..8] [batch=ITERATIONS] [follow=batch|stage] "
                            "[replicate|recompute|speculate|pad|spin=on|off] [weights=LOOP:PERCENT,...]",
                            PHASE_SOURCE,
                            0,
                            0,
                            "stages=[2-8]|batch=[1-9][0-9]{0,3}|follow=(batch|stage)|(replicate|recompute|"
                            "speculate|pad|spin)=(on|off)|weights=([^:,]+:[0-9]{1,2}(,|$))+",
                            apply};
