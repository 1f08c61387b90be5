#include "driver/charts.h"

#include "driver/accounts.h"
#include "model/account.h"
#include "model/charts.h"

static const char *scope_name(const Chart *chart, const Loop *loop)
{
    return !loop          ? NULL
           : loop->parent ? arena_printf("%s/%s", scope_name(chart, loop->parent), loop->name)
                          : chart->name;
}

static json_t *kernel_id(guint index)
{
    return json_sprintf("K%u", index + 1);
}

static json_t *placed(const Node *node, const Chart *chart, bool is_absolute, json_t *members)
{
    json_t *object = accounts_place(account_span(node, chart->graph->nest->source), is_absolute);

    json_object_update_new(object, members);
    return object;
}

static json_t *kernel_to_json(const Chart *chart, guint index, bool is_absolute)
{
    const Shape *shape = chart->shapes->pdata[index];
    const char *reason = chart_why_whole(chart, shape);

    return placed(shape->site, chart, is_absolute,
                  json_pack("{so so ss so sb ss?}", "id", kernel_id(index), "output",
                            accounts_string(account_output(chart->unit, shape)), "kind",
                            kernel_kind_name(shape->kind), "scope",
                            accounts_string(scope_name(chart, shape->scope)), "splittable", !reason, "reason",
                            reason));
}

static json_t *merge_to_json(const Chart *chart, const GPtrArray *merge)
{
    json_t *ids = json_array();

    each (Shape, shape, chart->shapes)
        if (g_ptr_array_find((GPtrArray *)merge, shape, NULL))
            json_array_append_new(ids, kernel_id(shape_index));
    return ids;
}

static json_t *chart_to_json(const Chart *chart, bool is_absolute)
{
    json_t *scopes = json_array(), *kernels = json_array(), *links = json_array(), *merges = json_array();

    each (Loop, loop, chart->scopes)
        json_array_append_new(scopes,
                              placed(loop->source, chart, is_absolute,
                                     json_pack("{so so}", "name", accounts_string(scope_name(chart, loop)),
                                               "parent", accounts_string(scope_name(chart, loop->parent)))));
    for (guint index = 0; index < chart->shapes->len; index++)
        json_array_append_new(kernels, kernel_to_json(chart, index, is_absolute));
    each (ChartLink, link, chart->links)
        json_array_append_new(links, json_pack("{so so sb}", "from", kernel_id((guint)link->from), "to",
                                               kernel_id((guint)link->to), "flow", link->is_flow));
    each (GPtrArray, merge, chart->merges)
        json_array_append_new(merges, merge_to_json(chart, merge));
    return placed(chart->graph->nest->source, chart, is_absolute,
                  json_pack("{so so so so so}", "name", accounts_string(chart->name), "scopes", scopes,
                            "kernels", kernels, "dependences", links, "merges", merges));
}

json_t *charts_to_json(const Decision *decision, bool is_absolute)
{
    json_t *charts = json_array();

    each (Chart, chart, decision->charts)
        json_array_append_new(charts, chart_to_json(chart, is_absolute));
    return charts;
}
