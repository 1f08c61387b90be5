/* population.h: a steady-state genetic algorithm, after Ryan and Ivan's Paragen.
 *
 * A chromosome has one segment for each subject. A segment is a cyclic list of genes, with a counter that
 * says how many are applied. What a gene means is the subject's business, and so is keeping the best that it
 * sees. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { SEGMENT_MOST_GENES = 10, SEGMENT_MOST_APPLIED = 16 };

/* Each number picks among whatever is there when the gene's turn comes, so every gene suits every subject. */
typedef struct {
    guint8 kind, place, target, option, variant;
} Gene;

typedef struct {
    Gene genes[SEGMENT_MOST_GENES];
    int length, counter;
    double cost; /* negative until it is judged */
} Segment;

typedef struct {
    const GPtrArray *subjects;
    int kinds;                                              /* of genes */
    double (*judge)(void *subject, const Segment *segment); /* the lower, the fitter */
    const Segment *ancestor; /* for all segments of the first individual; may be NULL */
    int population, generations;
    GRand *random;
    gint64 deadline;
} Breeding;

/* The cost of the best individual, the sum over its segments: at first, and after each generation. */
GArray *population_evolve(const Breeding *breeding);
