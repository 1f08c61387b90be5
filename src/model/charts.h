/* charts.h: the graphs of kernels that `heddle explain --kernels` shows. */
#pragma once

#include "analysis/kernels/chart.h"

/* One Chart for each outermost loop that can be analyzed, with its callees' loops as its own.
 * `sites` is from loops_find(), and `deadline` as in DecideRequest. */
GPtrArray *charts_draw(const Program *program, const GPtrArray *sites, gint64 deadline);
