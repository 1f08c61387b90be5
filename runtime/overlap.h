/* Run-time checks that two accesses touch different memory. When in doubt, the answer is no. */
#pragma once

#include "base.h"

typedef unsigned long heddle_address __attribute__((__may_alias__));

/* The bytes [from, to) after each of some pointers. */
typedef struct heddle_area {
    const volatile heddle_address *heddle_table; /* 0 if there is just the one pointer, `heddle_base` */
    unsigned long heddle_base;
    long heddle_count, heddle_from, heddle_to;
    int (*heddle_avoids)(struct heddle_area, struct heddle_area); /* set with a table */
} heddle_area;

HEDDLE_WRAPPER heddle_area heddle_bytes_after(unsigned long heddle_base, long heddle_from, long heddle_to)
{
    heddle_area heddle_result;

    heddle_result.heddle_table = 0;
    heddle_result.heddle_avoids = 0;
    heddle_result.heddle_base = heddle_base;
    heddle_result.heddle_count = heddle_from < heddle_to;
    heddle_result.heddle_from = heddle_from;
    heddle_result.heddle_to = heddle_to;
    return heddle_result;
}

/* A macro, because gcc warns when memory that is not yet written goes to a pointer to const. */
#define heddle_span(heddle_base, heddle_from, heddle_to)                                                     \
    heddle_bytes_after((unsigned long)(heddle_base), heddle_from, heddle_to)

HEDDLE_WRAPPER unsigned long heddle_row_start(const heddle_area *heddle_a, long heddle_row)
{
    return (heddle_a->heddle_table ? heddle_a->heddle_table[heddle_row] : heddle_a->heddle_base) +
           (unsigned long)heddle_a->heddle_from;
}

HEDDLE_WRAPPER unsigned long heddle_row_length(const heddle_area *heddle_a)
{
    return (unsigned long)heddle_a->heddle_to - (unsigned long)heddle_a->heddle_from;
}

/* Addresses wrap around, as they do when a bound is estimated below a pointer's object. */
HEDDLE_WRAPPER int heddle_misses(unsigned long heddle_a, unsigned long heddle_a_length,
                                 unsigned long heddle_b, unsigned long heddle_b_length)
{
    return heddle_b - heddle_a >= heddle_a_length && heddle_a - heddle_b >= heddle_b_length;
}

/* Whether two areas share no byte. */
HEDDLE_WRAPPER int heddle_apart(heddle_area heddle_a, heddle_area heddle_b)
{
    if (!heddle_a.heddle_count || !heddle_b.heddle_count)
        return 1;
    if (!heddle_a.heddle_table && !heddle_b.heddle_table)
        return heddle_misses(heddle_row_start(&heddle_a, 0), heddle_row_length(&heddle_a),
                             heddle_row_start(&heddle_b, 0), heddle_row_length(&heddle_b));
    return heddle_b.heddle_table ? heddle_b.heddle_avoids(heddle_b, heddle_a)
                                 : heddle_a.heddle_avoids(heddle_a, heddle_b);
}

#define heddle_same(heddle_a, heddle_b)                                                                      \
    ((const volatile void *)(heddle_a) == (const volatile void *)(heddle_b))
