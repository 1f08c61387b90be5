/* optimize.h: the scalar optimizations, which are the same for one tile and for many. Each replaces `*code`.
 */
#pragma once

#include "tile/code.h"

/* optimize.c: the passes in order. */
void optimize_blindly(Code **code);      /* before the profile */
void optimize_with_profile(Code **code); /* after it */
void optimize_spread(Code **code);       /* after loops are dealt over the tiles */

void optimize_prune(Code *code); /* drops what has no effect */

void optimize_registers(Code **code);  /* registers.c: frames become values */
void optimize_reloads(Code **code);    /* loads.c: a load takes the value that an earlier access had */
void optimize_invariants(Code **code); /* loads.c: a loop keeps a location in a frame of its own */
void optimize_addresses(Code **code);  /* addresses.c: strength reduction */

void optimize_small_loops(Code **code); /* unroll.c: unrolls them fully */
void optimize_inner_loops(Code **code); /* unroll.c: unrolls those that are hot */
