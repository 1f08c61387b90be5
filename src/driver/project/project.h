/* project.h: deciding about one file with what the project's other files tell.
 *
 * Their code is merged into the unit for the analysis, and never printed. Unless they are linked at once,
 * they may change afterwards, so a region that needs them first tests the Facts that their objects export. */
#pragma once

#include "driver/analysis.h"
#include "front/front.h"
#include "model/decide.h"

typedef struct Project Project;

/* In the arena. If the database cannot be read, `warning` says why and the project does without it. */
Project *project_open(const AnalysisRequest *request, const char *spare_folder, const char **warning);

/* Like decide_unit(). Also sets the unit's `premises` and `offers`. */
Decision *project_decide(Project *project, const FrontRequest *source, Unit *unit,
                         const DecideRequest *question);
