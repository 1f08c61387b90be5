/* linear.h: linear forms over numbered integer symbols, and what a conjunction of inequalities says of them.
 *
 * NULL is a form that is not known, and every operation passes it on; so does one that overflows. */
#pragma once

#include <limits.h>

#include "ir/arena.h"

typedef struct {
    int width; /* the last factor is not zero */
    long constant;
    long factor[];
} Linear;

const Linear *linear_constant(long value);
const Linear *linear_symbol(int symbol);
const Linear *linear_add(const Linear *first, long times, const Linear *second); /* first + times * second */
const Linear *linear_shift(const Linear *form, long amount);
const Linear *linear_scale(const Linear *form, long times);
const Linear *linear_divide(const Linear *form, long divisor); /* NULL unless every term divides */
bool linear_is_constant(const Linear *form);
bool linear_equal(const Linear *first, const Linear *second);

/* With the symbols from `first` on replaced by `values`, all at once. */
const Linear *linear_substitute(const Linear *form, int first, const Linear *const *values);

/* Forms that are not negative. Never changed, so that paths share their beginnings. NULL says nothing. */
typedef struct Facts Facts;

#define FACTS_UNBOUNDED LONG_MIN
#define FACTS_IMPOSSIBLE LONG_MAX

Facts *facts_add(Facts *facts, const Linear *form);
void facts_tidy(Facts *facts); /* makes later questions cheaper */

/* No value of the form is lower. Solves a linear program, and rounds up. */
long facts_lowest(Facts *facts, const Linear *form);
bool facts_imply(Facts *facts, const Linear *form); /* that it is not negative */
bool facts_are_possible(Facts *facts);
