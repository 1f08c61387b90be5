/* fingerprint.h: a hash of the code on which a loop's assumptions rest, so that an approval ends with it.
 *
 * It covers the expanded tokens and the types of the loop, of its callees, and of the statements that decide
 * the pointers and indices which those use. It leaves out places, the lengths of arrays, and the values of
 * sizeof and of object-like macros that stand for integers. */
#pragma once

#include "analysis/assumptions/contacts.h"

const char *fingerprint_of(Contacts *contacts);

/* writers.c: a backward slice of the unit, without regard to the order of statements. */
typedef struct {
    GHashTable *statements; /* a set of Nodes; of one that holds statements, only its header counts */
    GPtrArray *variables;   /* those whose static initializers count */
} Writers;

Writers writers_find(const Contacts *contacts);
