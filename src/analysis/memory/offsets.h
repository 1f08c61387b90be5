/* offsets.h: sets of byte offsets into an object, or of distances to move a pointer by.
 *
 * These are the location sets of Wilson and Lam (PLDI 1995), with a bounded part added so that an
 * array inside a record does not cover the record's other fields. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* first + (a multiple of step from 0 to span) + (any multiple of stride). All zero is the offset 0. */
typedef struct {
    long first, stride;
    long step, span;
    long overrun; /* the span is that of a trailing array in a record of this size, and holds only where */
                  /* such records form an array; 0 if it always holds */
} Offsets;

#define OFFSETS_ANY ((Offsets){.stride = 1})
#define OFFSETS_FAR (1L << 44) /* past the end of any object */

long offsets_gcd(long first, long second);

/* Every sum of an offset of `base` and one of `shift`. */
Offsets offsets_add(Offsets base, Offsets shift);

/* A set that holds both. Repeated joins soon stop growing. */
Offsets offsets_join(Offsets first, Offsets second);

/* Whether accesses of these sizes at these offsets may share a byte. */
bool offsets_overlap(Offsets first, long first_size, Offsets second, long second_size);

bool offsets_equal(Offsets first, Offsets second);
guint offsets_hash(Offsets offsets);
