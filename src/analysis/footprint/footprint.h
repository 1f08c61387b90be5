/* footprint.h: which memory may a call of a recursive function touch, with all the calls that it makes?
 *
 * The answer is an interval for each pointer parameter or global, with ends that are linear in the integer
 * parameters. It is proved by induction: if the function's calls of itself meet the premises and keep to
 * their intervals, then so does the function. Memory that a call makes for itself is left out, and so are
 * reads of what no call writes. Input, output and the like are for the caller to rule out first. */
#pragma once

#include "analysis/footprint/linear.h"
#include "analysis/symbolic/nest.h"

/* The parameter behind one symbol of the forms below. */
typedef struct {
    Variable *parameter;
    Variable *start; /* for a pointer: the parameter from which it lies a whole number of elements away */
} Measure;

typedef struct {
    Variable *variable;
    bool is_pointee;    /* the zone is where the variable points, not the variable itself */
    const Field *field; /* or else where this member of that record points; may be NULL */
    bool is_written;
    long unit; /* the bytes of an element */
    GPtrArray *firsts,
        *ends;        /* of Linear: no element lies before any of these, or at or after any of those */
    const Node *site; /* one access; a write if there is one */
} Zone;

typedef struct {
    GPtrArray *measures; /* of Measure */
    GPtrArray
        *premises;    /* of Linear: the zones hold if none is negative. In this order none overflows a long */
    GPtrArray *zones; /* of Zone */
    const Places *written, *touched; /* all but a call's own memory, inside the zones or not */
    const char *obstacle;            /* if not NULL, there is nothing else but */
    const Node *site;                /* the access or construct in the way; may be NULL */
} Footprint;

const Footprint *footprint_of(const Program *program, const Function *function);
