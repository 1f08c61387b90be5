/* recursion.h: which recursive functions divide their work into tasks. Such a region is `FUNCTION/recursion`.
 *
 * The runtime measures whether a call is long enough, so the cost model takes every function that is legal.
 */
#pragma once

#include "analysis/symbolic/nest.h"
#include "model/decide.h"

/* Comes after all other regions: calls that lie in those are left alone. */
void recursion_decide(const Program *program, const DecideRequest *request, Decision *decision);
