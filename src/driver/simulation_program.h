/* simulation_program.h: the user's program, built with the simulator, and its runs. */
#pragma once

#include "driver/analysis.h"
#include "tile/routine.h"

typedef struct {
    int status;
    GBytes *output, *errors;
} Behaviour;

typedef struct {
    Scratch *scratch;
    const char *path, *command;
    Behaviour native;
} Host;

/* One run on the model. It lives in the arena. */
typedef struct {
    TileOutcome outcome; /* summed over the processes of the command */
    guint64 *counters;
    const TileSite *sites;
    const TileEvent *events;
    const char *problem; /* how it differs from the native run; NULL if it does not */
} TileRun;

/* Builds and runs the program as written, and then builds it with the routine's hook. */
bool host_open(Host *host, const AnalysisRequest *request, const Routine *routine, const json_t *job,
               GError **error);
void host_clear(Host *host);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Host, host_clear)

TileRun *host_run(const Host *host, const GByteArray *image);
bool host_is_repeatable(const Host *host); /* whether another native run does the same */
