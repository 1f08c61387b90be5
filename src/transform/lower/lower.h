/* lower.h: a region's finished code: run-time tests, the fast version, and the original as its fallback. */
#pragma once

#include "transform/region.h"

typedef struct {
    Node *code;
    GPtrArray *checks; /* of strings: what is tested at run time */
    bool is_threaded;
} Lowered;

/* NULL, with the reason, if the code cannot be written. */
Lowered *lower_region(const Region *region, const char **reason);

/* An estimate of a loop's sequential cycles, with unknown counts of iterations taken as large. */
double lower_guess_cycles(const Loop *loop, const Nest *nest, bool *is_constant);

/* The cost of a loop's iteration in vector code, as a share of its scalar cost; 1 or more is no gain. */
double lower_vector_share(const Region *region, Variable *counter, Node *body, int lanes);

/* The same for a loop of a schedule. */
double lower_band_vector_share(const Region *region, const Band *loop, int lanes);

/* Whether the loop's jam mark can be honoured. */
bool lower_can_jam(const Region *region, const Band *loop, const char **reason);
