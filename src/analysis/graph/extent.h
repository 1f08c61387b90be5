/* extent.h: the lowest and highest value that an address or subscript takes in a nest, as code. */
#pragma once

#include "analysis/graph/graph.h"

/* The `count` values from `first`, in each iteration of `scope`. */
typedef struct {
    Scope *scope;
    const Polynomial *first, *count;
} Stretch;

/* Each is NULL if the values have no known bounds. All hold only if the root loop runs. */
Extent *extent_of(Graph *graph, const GPtrArray *stretches);
Extent *extent_of_references(Graph *graph, const GPtrArray *references); /* of one array, from its base */
Extent *extent_of_rows(Graph *graph, const Array *array); /* the entries of the table that the nest reads */

/* The entries of a table of rows that one load may read, and that the nest is sure to read. For a table of
 * tables, they have two indices. */
__isl_give isl_set *extent_entries_of(Graph *graph, const Access *load);
__isl_give isl_set *extent_entries_read(Graph *graph, const Base *rows);

/* Whether extent_of_references() can succeed, at little cost. */
bool extent_is_bounded(const GPtrArray *references);

/* The parameters with which the root loop runs. */
__isl_give isl_set *extent_context(Graph *graph);
