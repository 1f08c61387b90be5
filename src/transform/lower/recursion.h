/* recursion.h: a copy of a recursive function whose independent calls of itself run as tasks.
 *
 * Calls are independent here only if they write nothing that their caller could see. The original function
 * stays as it is, and runs below the cut-off. runtime/recursion.h does the scheduling. */
#pragma once

#include "analysis/symbolic/nest.h"

typedef struct {
    Node *code;        /* definitions for file scope, right after the function */
    const char *entry; /* the one of them that other functions call in its place */
} Recursion;

/* Whether a call gives the function just what it takes, and does nothing but read. */
bool recursion_can_take_call(const Program *program, const Function *function, const Node *call);

/* `place` goes into the code, as the original of an edit. NULL, with the reason, on failure. */
Recursion *lower_recursion(const Program *program, const Function *function, Node *place, bool is_forced,
                           const char **reason);
