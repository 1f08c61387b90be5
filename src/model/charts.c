#include "model/charts.h"

#include "analysis/loops.h"
#include "ir/walk.h"
#include "model/planner.h"

static Chart *draw(const Program *program, const Site *site)
{
    if (site->function->is_irregular || ir_find_kind(site->loop, NODE_LABEL))
        return NULL;
    polyhedra_start();
    const Region *region = region_new(program, site->function, site->loop, false);
    if (region->graph->failure)
        return NULL;
    planner_try(&region, "inline");

    Chart *chart = polyhedra_failed() ? NULL : chart_draw(region->graph);
    if (!chart || polyhedra_failed())
        return NULL;
    chart->name = site->name;
    return chart;
}

GPtrArray *charts_draw(const Program *program, const GPtrArray *sites, gint64 deadline)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    GPtrArray *charts = arena_list();

    each (Site, site, sites) {
        bool is_inside = g_hash_table_contains(covered, site->parent);
        Chart *chart = is_inside || g_get_monotonic_time() > deadline ? NULL : draw(program, site);
        if (chart)
            g_ptr_array_add(charts, chart);
        if (chart || is_inside)
            g_hash_table_add(covered, site);
    }
    return charts;
}
