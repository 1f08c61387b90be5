/* wraps.h: putting text before and after nodes of the source.
 *
 * Where a node has bytes of its own, the user's text stays. Inside a macro it has none, so the nearest node
 * around it that has is printed anew, on one line. Everything lives in the arena. */
#pragma once

#include "ir/ir.h"

typedef struct Wraps Wraps;

/* Whether the main file spells the function's body, so that it can be changed in place. */
bool wraps_can_edit(const Unit *unit, const Function *function);

/* Whether a copy of it can be printed at the end of the file instead. */
bool wraps_can_copy(const Unit *unit, const Function *function);

Wraps *wraps_new(const Unit *unit, const Function *function); /* for one or the other */
bool wraps_allow(Wraps *wraps, const Node *node);

/* Around what the node has been given already. */
void wraps_add(Wraps *wraps, const Node *node, const char *before, const char *after);

/* A type as text that can stand before a name or a `*`; NULL if it has no name there. */
const char *wraps_spell_type(const Wraps *wraps, const Type *type);

void wraps_insert(const Wraps *wraps, GPtrArray *insertions); /* adds Insertions, in no order of the text */
const char *wraps_copy(const Wraps *wraps, const char *name); /* the definition of a static function */
