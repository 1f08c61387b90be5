/* shape.h: all the kernels of a nest, at every depth, whether or not they have a parallel form.
 *
 * A shape is the assignments to one variable or slice within one loop: for a scalar the outermost loop that
 * carries its value, for an array the outermost that moves its address. Its traits come from the components
 * of the dependence graph and from gated values, and choose its kind from the table in kernel.c. */
#pragma once

#include "analysis/kernels/kernel.h"

typedef struct {
    const Node *code;     /* an assignment or definition; for a callee's write, the whole statement */
    const Node *target;   /* NULL in a callee */
    Reference *reference; /* NULL for a register */
    Statement *statement;
    GPtrArray *around; /* of Node: the loops and branches that hold it, outermost first, and their arms */
} Assignment;

typedef struct {
    KernelKind kind;
    Traits traits;
    const Variable *variable; /* a register; or else */
    Slice *slice;
    const Node *site;       /* where the source first assigns it */
    const Node *loop;       /* in the nest's code; NULL for a scalar that no loop carries */
    Loop *outermost;        /* the same, if the nest knows that loop's iterations */
    Loop *scope;            /* its execution scope */
    GPtrArray *assignments; /* in the order of the text */
} Shape;

GPtrArray *shapes_find(Graph *graph); /* in the order of the text */
