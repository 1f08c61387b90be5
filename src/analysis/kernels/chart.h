/* chart.h: a nest as a graph of kernels, after Andión, Arenaz and Touriño.
 *
 * The links are the kernel-level data dependence graph. The scopes, with the links that are flow dependences,
 * are the kernel-level control flow graph. */
#pragma once

#include "analysis/kernels/shape.h"

typedef struct {
    int from, to; /* places in `shapes` */
    bool is_flow; /* the source dominates its use, rather than reaching it on some paths or round a loop */
} ChartLink;

typedef struct {
    const Unit *unit;
    Graph *graph;
    const char *name; /* of its loop; for the caller to set */
    GPtrArray *shapes, *links;
    GPtrArray *scopes; /* the Loops that hold a kernel, each after those around it */
    GPtrArray *merges; /* lists of consecutive Shapes that one split of their common range serves */
} Chart;

Chart *chart_draw(Graph *graph);

/* Why a kernel's work cannot be split among processors; NULL if it can. */
const char *chart_why_whole(const Chart *chart, const Shape *shape);
