/* compare.h: whether two outputs agree. */
#pragma once

#include <glib.h>

typedef struct {
    double relative, absolute; /* with both 0, bytes are compared; else numbers with a point or an exponent */
    const GPtrArray *ignored;  /* of GRegex: lines that one of them matches are skipped */
} Leniency;

/* NULL if the files agree; else where they differ, with both lines, in the arena. A missing file agrees only
 * with a missing one. */
const char *compare_files(const char *wanted, const char *got, const Leniency *leniency);
