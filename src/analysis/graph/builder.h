/* builder.h: the parts of the graph's builder, which settle what the symbolic reading took on trust. */
#pragma once

#include "analysis/graph/graph.h"

/* requirements.c */

/* The simplest parameter set that avoids `violation`; NULL if the nest could do no real work in it.
 * With a context, that must hold too, and the root must run many times. */
__isl_give isl_set *requirement_avoiding(Graph *graph, __isl_take isl_set *violation,
                                         __isl_take isl_set *context);
void requirement_add(GPtrArray *requirements, const char *purpose, __isl_take isl_set *set);
bool requirement_is_trivial(__isl_keep isl_set *set);

/* Each adds to `distrusted` the sites where the reading was too hopeful. */
void requirements_verify_values(Graph *graph, GHashTable *distrusted);
void requirements_verify_loads(Graph *graph, GHashTable *distrusted);

/* statements.c, subscripts.c, overlaps.c */
void statements_find(Graph *graph);
void subscripts_recover(Graph *graph, Array *array);
bool subscripts_keep_apart(const Reference *first, const Reference *second, int equal_loops,
                           const Loop *carrier);
void overlaps_find(Graph *graph);
bool overlaps_may_conflict(const Graph *graph, const Reference *first, const Reference *second);
