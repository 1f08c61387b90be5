/* account.h: putting into words what a loop computes, and what stands in its way. */
#pragma once

#include "model/decide.h"
#include "model/planner.h"

void account_describe(Account *account, const Proposal *proposal);
void account_add_obstacle(Account *account, const char *reason, const Node *site, const char *remark,
                          const char *remedy);
const char *account_action(const Region *region, const Lowered *lowered);
