/* inputs.h: what the commands that read sources share: `FILE.c... -- FLAGS` or -p, and --plan. */
#pragma once

#include "driver/analysis.h"
#include "driver/database.h"

typedef struct {
    GPtrArray *compilations; /* of Compilation */
    Plan *plan;              /* NULL lets the cost model decide */
    char *database;          /* that of -p or of HEDDLE_PROJECT; or NULL */
    bool is_from_database;   /* -p gave the compilations */
    char **flags;            /* the words after `--` */

    /* Set by the caller: there may be no files, flags may follow a database, and no plan is followed. */
    bool is_for_tuning;
} Inputs;

void inputs_clear(Inputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

/* Reads the command's own `options` too. Returns a status, having printed any error. */
int inputs_read(Inputs *inputs, char **words, const char *summary, const GOptionEntry *options);

Analysis *inputs_analyze(const Inputs *inputs, const Compilation *compilation, AnalysisPurpose purpose);

/* A message for each region of the plan whose file is neither there nor among the inputs. */
char **inputs_lost_regions(const Inputs *inputs);
