/* nesting.h: loops whose threads could gain nothing where they stand, and whose tests would still cost.
 *
 * These are the loops of a function that only threads call, and slight loops
 * beside heavy ones that stay sequential. */
#pragma once

#include "model/decide.h"

/* Puts those loops back as written, unless they gain on one thread too. Of those, gives the ones that only
 * threads run: a list of Account. */
GPtrArray *nesting_drop_idle_regions(const Unit *unit, const GPtrArray *accounts);

/* The same for a function that divides into tasks, and those that only it calls. Most of their runs are
 * short, so plain loops are put back whatever they gain. */
void nesting_drop_under_recursion(const Unit *unit, const GPtrArray *accounts);

/* Whether the loop leads to a call of its own function, so that a region would start at every level. */
bool nesting_recurses(const Function *function, const Node *loop);
