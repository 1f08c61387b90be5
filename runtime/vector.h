/* What vector code needs beyond GNU C's operators. */
#pragma once

#include "base.h"

/* Such a vector may be loaded from any element of any array. */
#define HEDDLE_VECTOR(heddle_bytes)                                                                          \
    __attribute__((__vector_size__(heddle_bytes), __aligned__(1), __may_alias__, __unused__))

#define heddle_select(heddle_type, heddle_mask_type, heddle_mask, heddle_then, heddle_else)                  \
    ((heddle_type)(((heddle_mask_type)(heddle_then) & (heddle_mask)) |                                       \
                   ((heddle_mask_type)(heddle_else) & ~(heddle_mask))))

/* The first iteration of a long loop whose element lies on a vector's boundary; `element` is the first's. */
#define heddle_aligned(heddle_first, heddle_end, heddle_element, heddle_bytes)                               \
    ((heddle_end) - (heddle_first) < 64                                                                      \
         ? (heddle_first)                                                                                    \
         : (heddle_first) +                                                                                  \
               (long)(-(unsigned long)(heddle_element) % (heddle_bytes) / sizeof *(heddle_element)))

/* Keeps the compiler from sharing single elements between overlapping lists of loads, so that each list
 * becomes one widening load. */
#define heddle_hide(heddle_pointer) __asm__("" : "+r"(heddle_pointer))
