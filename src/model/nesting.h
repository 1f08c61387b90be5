/* nesting.h: a function that only threads call gains nothing from starting threads itself. */
#pragma once

#include "model/decide.h"

/* Puts back, as written, the loops of such functions that are only shared. */
void nesting_drop_inner_regions(const Unit *unit, const GPtrArray *accounts);
