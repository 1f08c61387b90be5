/* mapping.h: kernels on the machine's levels, after Andión, Arenaz and Touriño.
 *
 * The scopes of a version's chart are searched from the innermost out. Each may run in sequence, on the
 * cores, in the lanes of vectors, or on both; a scope that holds only kernels which stay whole gets no cores.
 */
#pragma once

#include "analysis/kernels/chart.h"
#include "search/space/version.h"

/* Costs the mappings of this version, which leaves them in its family. Gives how many there were. */
int mapping_search(Version *version, const Chart *chart);
