/* account.h: putting into words what a loop computes, and what stands in its way. */
#pragma once

#include "analysis/kernels/shape.h"
#include "model/decide.h"
#include "model/planner.h"

void account_describe(Account *account, const Proposal *proposal);
void account_add_obstacle(Account *account, const char *reason, const Node *site, const char *remark,
                          const char *remedy);
const char *account_action(const Region *region, const Lowered *lowered);

Span account_span(const Node *site, const Node *otherwise); /* where a person would look for new code too */
const char *account_output(const Unit *unit,
                           const Shape *shape); /* what a kernel assigns, as the source spells it */
