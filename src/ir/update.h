/* update.h: statements that fold a value into an accumulator, however they are spelled. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Operation operation; /* OP_ADD also for subtraction, OP_MULTIPLY, or a bitwise one */
    const Node *target;
    const Node *old; /* the read of the target, if it is a node of its own */
} Update;

/* `x += e`, `x++`, `x = e * x`, `x = x + e - f` and the like, where the order of such updates can
 * change nothing but rounding. Whether `e` reads x is for the caller to check. */
bool ir_match_update(const Node *expression, Update *update);

typedef struct {
    const Node *target;
    Node *candidate;
    Operation beats;    /* the candidate replaces the target if `candidate BEATS target` */
    bool takes_nan;     /* and also if they are unordered */
    const Node *winner; /* for the `if` form: what runs when it does */
    Node *chooser;      /* for `x = fmax(x, e)`: the function; then `beats` is OP_NONE */
} Extremum;

/* `if (e > x) x = e;`, perhaps with more assignments, or `x = e > x ? e : x;` and their mirror images. */
bool ir_match_extremum(const Node *statement, Extremum *extremum);
bool ir_is_extremum_call(const Node *node);       /* of fmin or fmax */
Operation ir_opposite_order(Operation operation); /* >= for <, and so on */

/* The operation whose updates may be reordered with these: OP_ADD for a subtraction; OP_NONE if none. */
Operation ir_update_family(Operation operation);

/* Integer arithmetic is exact modulo the target's size, so long as nothing on the way is narrower. */
bool ir_update_carries(const Type *type, const Type *target);
