/* modes.h: what genes mean. A gene whose step is refused does nothing, so every segment is a legal program.
 *
 * Each mode fills in its part of a Breeding. A subject's cost is its time as a share of the sequential run.
 */
#pragma once

#include "search/evolve/population.h"
#include "search/space/space.h"

/* Arranges statements in sequence and in parallel. */
Breeding atom_mode(const Space *space, Breeding breeding);
int atom_mode_time_steps(const Atoms *atoms); /* of their best arrangement, at one step for each atom */

/* Transforms metaloops. Without `is_advised`, no gene draws on the cost model's plans. */
Breeding loop_mode(const Space *space, Breeding breeding, bool is_advised);

/* Whatever their order in the segment, genes act in the order of these, which is the order that plans need.
 */
typedef enum { TURN_SOURCE, TURN_ORDER, TURN_SHARE, TURN_MARK, TURNS } Turn;

typedef struct {
    Turn turn;
    Version *(*apply)(Version *version, Gene gene); /* NULL if nothing suits it; may itself be NULL */
    bool joins;                                     /* it may first gather a loop with the next */
} Transformation;

extern const Transformation transformations[];
extern const int transformations_count;
