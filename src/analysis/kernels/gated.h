/* gated.h: what one iteration makes of the value that a variable had at its start.
 *
 * In gated single-assignment form that value is the loop's mu node, and each later value is a tree of
 * operators and gates over it. This walks those trees without building them, and keeps of each value only how
 * it relates to the mu node. So temporaries, `?:`, `if` and `switch` all give the same answer. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Operation operation; /* every path leaves `start OP something else`, or `start`; OP_NONE if not */
    bool may_keep;       /* some path leaves it as it was */
    bool has_fixed_step; /* the something else is always a constant */
    bool selects;        /* every path keeps it, or replaces it by a value that does not derive from it */
    bool follows_link;   /* some path leaves what was loaded through it */
    bool is_compared;    /* it is an operand of <, <=, >, >=, fmin or fmax */
    bool is_observed;    /* something else depends on it: a gate, a store, a call or an outer variable */
} Gated;

/* `target` is a register, or an lvalue that `code` reaches by that expression alone. */
Gated gated_value(const Node *code, const Node *target);
