/* cost.h: what instructions cost, and a rough time for code on one tile. */
#pragma once

#include "tile/code.h"
#include "tile/machine.h"

int cost_occupancy(const Mesh *mesh, const Item *item); /* the cycles that it holds a tile; 1 is one slot */
int cost_latency(const Mesh *mesh, const Item *item);   /* a load's is that of a local hit */
double cost_cycles(const Mesh *mesh, long occupancy);   /* one slot is part of a wide tile's cycle */
double cost_slots(const Mesh *mesh, const Item *item);  /* its occupancy, likewise */

/* The expected cycles of one run, with all that a structure holds. */
double cost_of_item(const Mesh *mesh, const Item *item);
double cost_of_sequence(const Mesh *mesh, const Sequence *sequence);

/* The instructions in it on any machine, with a call for as many as it takes cycles. */
int cost_size(const Item *item);
