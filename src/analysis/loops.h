/* loops.h: the loops of the main file, with names that edits elsewhere do not move.
 *
 * A name is the function and the counters from the outermost loop in, as in
 * `relax/t/i`. A later neighbour with the same counter is `relax/t/i#2`. */
#pragma once

#include "ir/ir.h"

typedef struct Site {
    const Function *function;
    Node *loop;
    const char *name;
    const struct Site *parent;
} Site;

GPtrArray *loops_find(const Unit *unit);      /* of Site, in source order */
GPtrArray *loops_functions(const Unit *unit); /* those that the main file defines, likewise */

/* For ir_find(): whether the node is a loop or a call. */
bool loops_is_work(const Node *node, const void *unused);

/* The name, with `#2` and so on if `counts`, a table keyed by strings, has seen it before. */
char *loops_number_name(GHashTable *counts, char *name);
