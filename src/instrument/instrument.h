/* instrument.h: code that trial programs carry to observe themselves.
 *
 * A recipe's instruments are a JSON object, which each kind reads its own key of:
 *     "timers"  {"FILE": {"REGION NAME": a number above 0, ...}, ...}
 *     "profile" {"FILE": {"REGION NAME": {"an `assume` step": a number above 0, ...}, ...}, ...}
 *     "check"   true, to stop where an assumption that the plan approves is broken
 * The last two make a sequential program; runtime/watch_tables.h has what it reports.
 * For each file, the driver adds "file": the name that the tuning knows it by.
 * A program appends lines of text to the file that HEDDLE_REPORT names, each starting with its kind's word.
 */
#pragma once

#include "emit/emit.h"
#include "model/decide.h"

#include <jansson.h>

/* Of Insertion, in the order of the text. */
GPtrArray *instrument_timers(const Decision *decision, const json_t *instruments);

/* Whether a block with a cleanup can go around the loop: no jump may enter it, no pragma lose its loop. */
bool instrument_can_wrap(const Function *function, const Node *loop);

typedef struct Watches Watches;

/* The assumptions to profile or to check, while the facts stand. `sites` are of Site. */
Watches *instrument_profile(const Program *program, const GPtrArray *sites, const json_t *instruments);
Watches *instrument_checks(const Program *program, const GPtrArray *sites, const Plan *plan,
                           GPtrArray *refusals);

/* Of Insertion, in the order of the text. A file that `is_alone` is all of its program. */
GPtrArray *instrument_watches(Watches *watches, bool is_alone);
