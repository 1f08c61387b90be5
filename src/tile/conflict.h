/* conflict.h: may two instructions touch the same memory, with one of them writing?
 *
 * They may unless the points-to sets, the dependence graph of a loop around both, or their very addresses
 * prove otherwise. What a graph proves only under a run-time test counts only in the copy of the loop that
 * the test guards. All but the instructions lives in the arena. */
#pragma once

#include "analysis/graph/graph.h"
#include "tile/code.h"

/* A load, store or call of the source, at one place among the inlined loops. */
struct Accessor {
    const Node *site; /* an lvalue, or a call; NULL for the compiler's own storage */
    const Cycle *cycle;
    const Places *reads, *writes;
    bool is_write;
    bool is_ordered; /* input, output, allocation or a volatile access */
    bool is_barrier; /* it may end the program, or touch anything */
    bool trusts_types;
    bool is_guess; /* it may run where the source's does not, so no graph describes it */
    GHashTable *answers;
    const Accessor *leader; /* of its equivalence class, once it has one */
};

Accessor *accessor_of_lvalue(const Program *program, const Cycle *cycle, const Node *site, bool is_write);
Accessor *accessor_of_call(const Program *program, const Cycle *cycle, const Node *call); /* NULL if pure */
Accessor *accessor_guessed(const Accessor *accessor);
bool accessors_share_objects(const Accessor *first, const Accessor *second);

/* Whether `second` may conflict with a `first` that ran before it: in an earlier iteration of `carrier`, or
 * with NULL in the same iteration of all loops around both. */
bool conflict_between(const Item *first, const Item *second, const Item *carrier);

/* The same for instructions that stand for all their copies in a loop. */
bool conflict_of_families(const Item *first, const Item *second, const Item *carrier);

/* In any order, anywhere in one run of a loop around both. */
bool conflict_within(const Item *first, const Item *second, const Item *loop);

/* The items in or under `item` that have a trace. The caller frees the list. */
GPtrArray *conflict_accesses(Item *item);

/* facts.c: what a graph says about pairs of sites. */
typedef struct Facts Facts;

Facts *facts_read(Graph *graph, const Cycle *root);
const Cycle *facts_root(const Facts *facts);

/* With no `carrier`, whether the two never meet in the root; else whether it carries nothing between them. */
bool facts_keep_apart(const Facts *facts, const Accessor *first, const Accessor *second,
                      const Cycle *carrier);
