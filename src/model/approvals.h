/* approvals.h: which of a plan's risky regions take the place of its proven ones.
 *
 * One does if all its assumptions are approved for today's code and its steps are legal. */
#pragma once

#include "model/decide.h"

/* The request with the plan that is in force. Adds to the decision's notices. `sites` are of Site. */
const DecideRequest *approvals_settle(const Program *program, const GPtrArray *sites,
                                      const DecideRequest *request, Decision *decision);

/* A sentence for each assumption that is granted in the program; none for most. */
GPtrArray *approvals_describe(const Program *program);
