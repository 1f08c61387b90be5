/* instrument.h: code that trial programs carry to observe themselves.
 *
 * A recipe's instruments are a JSON object, which each kind reads its own key of:
 *     "timers"  {"FILE": {"REGION NAME": a number above 0, ...}, ...}
 * For each file, the driver adds "file": the name that the tuning knows it by.
 * A program appends lines of text to the file that HEDDLE_REPORT names, each starting with its kind's word.
 */
#pragma once

#include "emit/emit.h"
#include "model/decide.h"

#include <jansson.h>

/* Of Insertion, in the order of the text. */
GPtrArray *instrument_timers(const Decision *decision, const json_t *instruments);
