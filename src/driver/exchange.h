/* exchange.h: the files in which heddle and heddle-analyze talk, in a private folder.
 *
 * The request is a GVariant, since paths and flags need not be UTF-8. Each part of the answer is a file,
 * absent where there is nothing to say, and counts only if the child ends with status 0. */
#pragma once

#define EXCHANGE_REQUEST "request"
#define EXCHANGE_REQUEST_TYPE "(uayayaayaayaybaayayay)" /* AnalysisRequest's members; "" for NULL */
#define EXCHANGE_REQUEST_FORMAT                                                                              \
    "(u^ay^ay^aay^aay^ayb^aay^ay^ay)" /* the same, for g_variant_new and g_variant_get */

#define EXCHANGE_FAILURE "failure"
#define EXCHANGE_TEXT "text"
#define EXCHANGE_LOOPS "loops"
#define EXCHANGE_CHARTS "charts"
#define EXCHANGE_PLAN "plan"
#define EXCHANGE_REFUSALS "refusals" /* one on each line */
#define EXCHANGE_WARNING "warning"
#define EXCHANGE_ONLY_OFFERS "only-offers" /* these two are empty */
#define EXCHANGE_PREMISES "premises"
