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
#include "tile/binary.h"

json_t *simulation_answer(const AnalysisRequest *request, const Unit *unit, const json_t *job,
                          GError **error);

/* simulation_program.c: the user's program, built with the simulator, and its runs. */
typedef struct {
    int status;
    GBytes *output, *errors;
} Behaviour;

typedef struct {
    Scratch *scratch;
    const char *path, *command;
    Behaviour native;
} Subject;

/* One run on the model. It lives in the arena. */
typedef struct {
    TileOutcome outcome; /* summed over the processes of the command */
    guint64 *counters;
    const TileSite *sites;
    const TileEvent *events;
    const char *problem; /* how it differs from the native run; NULL if it does not */
} TileRun;

/* Builds and runs the program as written, and then builds it with the routine's hook. */
bool subject_open(Subject *subject, const AnalysisRequest *request, const Routine *routine, const json_t *job,
                  GError **error);
void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

TileRun *subject_run(const Subject *subject, const GByteArray *image);
bool subject_is_repeatable(const Subject *subject); /* whether another native run does the same */
