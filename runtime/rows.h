/* The same checks for arrays of row pointers. */
#pragma once

#include "memory.h"
#include "overlap.h"

extern void heddle_qsort(void *, unsigned long, unsigned long,
                         int (*)(const void *, const void *)) __asm__("qsort");

HEDDLE_CALLED int heddle_compare_starts(const void *heddle_a, const void *heddle_b)
{
    unsigned long heddle_left = *(const unsigned long *)heddle_a,
                  heddle_right = *(const unsigned long *)heddle_b;

    return (heddle_left > heddle_right) - (heddle_left < heddle_right);
}

/* Where the rows start, in rising order; 0 if memory is short. Rows that rise or fall need no sorting. */
HEDDLE_CALLED unsigned long *heddle_sort_rows(const heddle_area *heddle_a)
{
    long heddle_row, heddle_last = heddle_a->heddle_count - 1;
    unsigned long *heddle_starts = (unsigned long *)heddle_allocate((double)heddle_a->heddle_count * 8);
    int heddle_falls, heddle_is_sorted = 1, heddle_errno = *heddle_errno_location();

    if (!heddle_starts)
        return 0;
    heddle_falls = heddle_row_start(heddle_a, 0) > heddle_row_start(heddle_a, heddle_last);
    for (heddle_row = 0; heddle_row <= heddle_last; heddle_row++) {
        heddle_starts[heddle_row] =
            heddle_row_start(heddle_a, heddle_falls ? heddle_last - heddle_row : heddle_row);
        if (heddle_row && heddle_starts[heddle_row] < heddle_starts[heddle_row - 1])
            heddle_is_sorted = 0;
    }
    if (!heddle_is_sorted)
        heddle_qsort(heddle_starts, (unsigned long)heddle_a->heddle_count, 8, heddle_compare_starts);
    *heddle_errno_location() = heddle_errno;
    return heddle_starts;
}

/* A merge of two sorted lists; and each last row, which may wrap around, against the other's first. */
HEDDLE_INLINE int heddle_lists_miss(const heddle_area *heddle_a, const unsigned long *heddle_as,
                                    const heddle_area *heddle_b, const unsigned long *heddle_bs)
{
    unsigned long heddle_a_length = heddle_row_length(heddle_a),
                  heddle_b_length = heddle_row_length(heddle_b);
    long heddle_i = 0, heddle_j = 0;

    while (heddle_i < heddle_a->heddle_count && heddle_j < heddle_b->heddle_count) {
        if (!heddle_misses(heddle_as[heddle_i], heddle_a_length, heddle_bs[heddle_j], heddle_b_length))
            return 0;
        if (heddle_as[heddle_i] < heddle_bs[heddle_j])
            heddle_i++;
        else
            heddle_j++;
    }
    return heddle_misses(heddle_as[heddle_a->heddle_count - 1], heddle_a_length, heddle_bs[0],
                         heddle_b_length) &&
           heddle_misses(heddle_as[0], heddle_a_length, heddle_bs[heddle_b->heddle_count - 1],
                         heddle_b_length);
}

HEDDLE_CALLED int heddle_rows_miss(heddle_area heddle_a, heddle_area heddle_b)
{
    unsigned long *heddle_as, *heddle_bs;
    long heddle_row;
    int heddle_answer = 1;

    if (heddle_b.heddle_count == 1) {
        for (heddle_row = 0; heddle_answer && heddle_row < heddle_a.heddle_count; heddle_row++)
            heddle_answer =
                heddle_misses(heddle_row_start(&heddle_a, heddle_row), heddle_row_length(&heddle_a),
                              heddle_row_start(&heddle_b, 0), heddle_row_length(&heddle_b));
        return heddle_answer;
    }
    heddle_as = heddle_sort_rows(&heddle_a);
    heddle_bs = heddle_sort_rows(&heddle_b);
    heddle_answer = heddle_as && heddle_bs && heddle_lists_miss(&heddle_a, heddle_as, &heddle_b, heddle_bs);
    heddle_release(heddle_as);
    heddle_release(heddle_bs);
    return heddle_answer;
}

/* Those bytes of each of table[first] to table[end - 1]. */
HEDDLE_WRAPPER heddle_area heddle_rows(const volatile void *heddle_table, long heddle_first, long heddle_end,
                                       long heddle_from, long heddle_to)
{
    heddle_area heddle_result = heddle_span(0, heddle_from, heddle_to);

    heddle_result.heddle_count =
        heddle_from < heddle_to && heddle_first < heddle_end ? heddle_end - heddle_first : 0;
    heddle_result.heddle_avoids = heddle_rows_miss;
    if (heddle_result.heddle_count)
        heddle_result.heddle_table = (const volatile heddle_address *)heddle_table + heddle_first;
    return heddle_result;
}

/* Whether the rows of one area share no byte with each other. */
HEDDLE_CALLED int heddle_rows_apart(heddle_area heddle_a)
{
    unsigned long *heddle_starts, heddle_length = heddle_row_length(&heddle_a);
    long heddle_row;
    int heddle_answer;

    if (heddle_a.heddle_count < 2)
        return 1;
    heddle_starts = heddle_sort_rows(&heddle_a);
    heddle_answer =
        heddle_starts && heddle_starts[0] - heddle_starts[heddle_a.heddle_count - 1] >= heddle_length;
    for (heddle_row = 1; heddle_answer && heddle_row < heddle_a.heddle_count; heddle_row++)
        heddle_answer = heddle_starts[heddle_row] - heddle_starts[heddle_row - 1] >= heddle_length;
    heddle_release(heddle_starts);
    return heddle_answer;
}

/* table[plane][row], for a table of tables of any pointers. */
HEDDLE_WRAPPER void *heddle_entry(const volatile void *heddle_table, long heddle_plane, long heddle_row)
{
    typedef void *__attribute__((__may_alias__)) heddle_pointer;

    return ((heddle_pointer *)((heddle_pointer *)(unsigned long)heddle_table)[heddle_plane])[heddle_row];
}
