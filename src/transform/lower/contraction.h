/* contraction.h: a statement seen as `cell(row, lane) = f(cell, left(row, depth), right(lane, depth))`.
 * Products, triangular updates, factorizations and min-plus all have this form. */
#pragma once

#include "transform/lower/lowering.h"

/* A part of the statement that is computed once for a tile, and kept in a packed buffer. */
typedef struct {
    Node *value;
    int axis;           /* JAM_ROWS or JAM_LANES: which it varies along, besides the depth */
    Variable *stand_in; /* for it in `update` */
} Operand;

typedef struct {
    Node *cell;
    Variable *sum; /* stands for the cell in `update` */
    Node *update;
    GPtrArray *operands;
} Contraction;

/* NULL if the group's statement has another form. */
Contraction *contraction_find(Lowering *lowering, const Jam *jam);

/* The parameters, which name a tile, with which the statement's instances there depend on nothing else in
 * it, and on each other only through their own cell or through operands that packing reads first. */
__isl_give isl_set *contraction_clean_tiles(const Lowering *lowering, const Jam *jam, const Band *tile,
                                            const Band *leaf);
