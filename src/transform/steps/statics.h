/* statics.h: the static locals of inlined callees.
 *
 * They cannot be named outside their function, so the region declares twins of
 * its own. That is right for a constant table, and for a variable that carries no
 * value into the nest or out of it. */
#pragma once

#include "transform/region.h"

/* The body with a twin, from `twins` or added to it, for each static local. NULL if one cannot have any. */
Node *statics_replace(const Region *region, Node *body, Namer *namer, GPtrArray *twins);

/* Whether the twins behave, in the inlined `loop`, as the statics would have. */
bool statics_are_temporary(const Region *region, Node *loop, const GPtrArray *twins);
