/* cloning.h: which functions get constraints of their own at each call?
 *
 * Those that return or store pointers, since merging their calls would merge their callers' memory;
 * the smaller ones first, as far as the copies stay in proportion to the unit. No cycle of calls
 * lies wholly among them. */
#pragma once

#include "ir/ir.h"

/* A set of Functions. */
GHashTable *cloning_choose(const Unit *unit);
