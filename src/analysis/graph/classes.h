/* classes.h: the classes of a graph's edges, by the source's objects at their two ends, and what approved
 * assumptions leave of them. Only edges that the root carries are lost, unless two objects never overlap. */
#pragma once

#include "analysis/assumptions/contacts.h"
#include "analysis/graph/graph.h"

/* The Contacts that an access may stand for: one, or several for a summarized call. NULL if not all are
 * known, as for code that a step made. */
const GPtrArray *classes_contacts(const Contacts *contacts, Access *access);

/* Whether two Contacts can touch one byte, as far as places and types tell. */
bool classes_may_meet(const Graph *graph, const Contact *one, const Contact *other);

/* Whether the assumptions rule out a conflict from `source` to `sink`. With a NULL carrier, they must rule
 * out all conflicts. */
bool classes_are_ruled_out(const Graph *graph, const Reference *source, const Reference *sink,
                           const Loop *carrier);

bool classes_is_scratch(const Graph *graph, const Array *array); /* by an assumption */

/* Whether the analysis knows just which elements it touches, so that conflicts of two such are proven. */
bool classes_is_exact(const Reference *reference);
