#include "partition/pipeline.h"

static const double STAGE_CYCLES = 1, LEAST_FORCED_WEIGHT = 1;

bool part_has(const GPtrArray *parts, const Part *part)
{
    return g_ptr_array_find((GPtrArray *)parts, part, NULL);
}

bool pipeline_is_one_stage(const GPtrArray *parts)
{
    each (Part, part, parts)
        if (part->exit || part->stage != ((Part *)parts->pdata[0])->stage)
            return false;
    return true;
}

bool pipeline_runs_ahead(const Pipeline *pipeline)
{
    each (Part, part, pipeline->parts)
        if (part->exit)
            return part->stage > 0;
    return false;
}

void traffic_add(StageGraph *links, const GPtrArray *parts, double cycles)
{
    Traffic *traffic = arena_copy(&((Traffic){arena_list(), cycles}));

    each (Part, part, parts)
        if (!part->exit)
            g_ptr_array_add(traffic->nodes, GINT_TO_POINTER(part->index));
    g_ptr_array_add(links->traffic, traffic);
}

static StageGraph *link_parts(const Pipeline *pipeline)
{
    StageGraph *links = stage_graph_new((int)pipeline->parts->len);

    values_link(pipeline, links);
    buffers_link(pipeline, links);
    order_link(pipeline, links);
    links->most_stages = pipeline->options.most_stages;
    links->replicates = pipeline->options.replicates;
    links->stage_cycles = pipeline->options.is_forced ? 0 : STAGE_CYCLES;
    if (pipeline->options.is_forced)
        g_ptr_array_set_size(links->traffic, 0);
    each (Part, part, pipeline->parts)
        links->weight[part->index] =
            part->is_recomputed ? 0 : part->weight + (pipeline->options.is_forced ? LEAST_FORCED_WEIGHT : 0);
    return links;
}

Pipeline *pipeline_find(Graph *graph, PipelineOptions options, const char **reason)
{
    Pipeline *pipeline = arena_copy(
        &((Pipeline){graph, options, arena_list(), arena_list(), arena_list(), .declared = arena_list()}));

    if ((*reason = parts_find(pipeline)))
        return NULL;
    each (Part, part, pipeline->parts)
        pipeline->weight += part->weight;
    weights_apply(pipeline);
    values_find(pipeline);
    buffers_find(pipeline);
    pipeline->stages = stages_find(link_parts(pipeline));
    each (Part, part, pipeline->parts)
        part->stage = pipeline->stages.stage[part->index];
    if (pipeline->stages.count < 2)
        *reason = "its work lies on one cycle of dependences, so it has no two stages";
    return *reason ? NULL : pipeline;
}
