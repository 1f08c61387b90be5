/* simulation.h: what `heddle simulate` asks of heddle-analyze, which builds and runs the program too.
 *
 * The job is a JSON object. Its words are escaped as by g_strescape(), since they need not be UTF-8.
 *   function, run    the function's name, and the shell command
 *   link             words for the link: other files and libraries
 *   points           objects with `scheduler` and `machine`, a Mesh's bytes in Base64
 *   is_traced        the first point is to get a timeline
 * The answer has `notes`, and in `points` the results that docs/simulate.md describes. */
#pragma once

#include "driver/analysis.h"
#include "ir/ir.h"

json_t *simulation_answer(const AnalysisRequest *request, const Unit *unit, const json_t *job,
                          GError **error);
