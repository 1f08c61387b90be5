/* exchange.h: the files in which heddle and heddle-analyze talk, in a private folder.
 *
 * The request is a GVariant, since paths and flags need not be UTF-8. Each part of the answer is a file,
 * absent where there is nothing to say, and counts only if the child ends with status 0. */
#pragma once

#include "driver/analysis.h"

#define EXCHANGE_REQUEST "request"

#define EXCHANGE_FAILURE "failure"
#define EXCHANGE_TEXT "text"
#define EXCHANGE_LOOPS "loops"
#define EXCHANGE_CHARTS "charts"
#define EXCHANGE_ANSWER "answer"
#define EXCHANGE_PLAN "plan"
#define EXCHANGE_REFUSALS "refusals" /* one on each line */
#define EXCHANGE_NOTICES "notices"   /* likewise */
#define EXCHANGE_WARNING "warning"
#define EXCHANGE_ONLY_OFFERS "only-offers" /* these two are empty */
#define EXCHANGE_PREMISES "premises"

bool exchange_write_request(const AnalysisRequest *request, const char *path, GError **error);
AnalysisRequest *exchange_read_request(const char *path); /* in the arena; NULL if it cannot be read */
