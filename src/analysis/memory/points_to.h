/* points_to.h: what may each pointer of the unit point to?
 *
 * Inclusion-based, field-sensitive and flow-insensitive. An allocation is named by its call site
 * and by the calls of the wrappers around it, so one xmalloc does not merge a program's arrays.
 * What other files can reach may alias anything else that they can reach. */
#pragma once

#include "ir/ir.h"

typedef struct PointsTo PointsTo;
typedef struct Places Places; /* a set of objects, or of parts of them; immutable, in the arena */

/* Cheap: the constraints are solved at the first question. */
PointsTo *points_to_new(const Unit *unit);

/* The memory that an lvalue may designate. The expression may be new code: variables count as their
 * origins, calls as their origins, and a new pointer variable with no origin may point anywhere
 * but to a scalar variable whose address is never taken. */
const Places *points_to_lvalue(PointsTo *points_to, const Node *lvalue);

/* All of each object that a pointer expression may point into. */
const Places *points_to_objects(PointsTo *points_to, const Node *pointer);

bool places_overlap(const Places *first, const Places *second);

/* Whether every place is known, and none is const or a literal. */
bool places_are_writable(const Places *places);

/* The Functions that a call may reach; NULL if they are not all known. */
const GPtrArray *points_to_callees(PointsTo *points_to, const Node *call);

/* Whether C's rules on effective types let two lvalues overlap. Unions, characters and may_alias do. */
bool lvalue_types_may_alias(const Node *first, const Node *second);
