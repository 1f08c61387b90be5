/* questions.h: what the other memory analyses ask of the points-to solution. */
#pragma once

#include "analysis/memory/address.h"
#include "analysis/memory/places.h"

/* The `size` bytes at the end of `route` from `start`. Empty if only a null pointer leads there. */
const Places *points_to_follow(PointsTo *points_to, Address start, const Route *route, long size);

/* The part of `places` that a caller of `function` can see: what the arguments, the result or static
 * memory lead to. The rest is born and lost within one call. */
const Places *points_to_visible(PointsTo *points_to, const Function *function, const Places *places);

/* What unknown code may touch, also through the functions of this unit that it can call. */
const Places *points_to_outside(PointsTo *points_to);

bool points_to_function_escapes(PointsTo *points_to, const Function *function);

/* The Functions that a pointer may point to; NULL if they are not all known. */
const GPtrArray *points_to_functions(PointsTo *points_to, const Node *pointer);
