/* recursion.h: a copy of a recursive function whose independent calls of itself run as tasks.
 *
 * Calls are independent if they write nothing that their caller could see, or if their footprints turn out
 * to be apart at run time. The original function stays as it is, and runs below the cut-off and wherever
 * footprints meet. runtime/recursion.h does the scheduling. */
#pragma once

#include "analysis/symbolic/nest.h"

typedef struct {
    Node *code;        /* definitions for file scope, right after the function */
    Node *prototype;   /* of the entry */
    const char *entry; /* the one of them that other functions call in its place */
    bool checks_zones;
    const char *obstacle, *remedy; /* if there is an obstacle, there is no code */
    const Node *site;              /* of the obstacle; may be NULL */
} Recursion;

/* Whether a node calls the function by name, and gives it just what it takes. */
bool recursion_is_call(const Function *function, const Node *node);

/* `place` goes into the code, as the original of an edit. */
Recursion lower_recursion(const Program *program, const Function *function, Node *place, bool is_forced);
