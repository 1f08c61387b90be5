/* nesting.h: loops whose threads could gain nothing where they stand, and whose tests would still cost.
 *
 * These are the loops of a function that only threads call, and slight loops
 * beside heavy ones that stay sequential. */
#pragma once

#include "model/decide.h"

/* Puts those loops back as written, unless they gain on one thread too. */
void nesting_drop_idle_regions(const Unit *unit, const GPtrArray *accounts);
