/* walk.h: searching, comparing and rewriting trees. */
#pragma once

#include "ir/ir.h"

/* Declares `item` as each child that is present. */
#define each_child(item, node)                                                                               \
    for (int item##_index = 0, item##_more = 1; item##_more && item##_index < (node)->count; item##_index++) \
        for (Node *item = (node)->child[item##_index]; item && (item##_more = 0, 1);                         \
             item = NULL, item##_more = 1)

/* The first node, parents before children, for which `test` holds. `root` may be NULL. */
Node *ir_find(const Node *root, bool (*test)(const Node *, const void *), const void *data);
Node *ir_find_kind(const Node *root, NodeKind kind);

/* All nodes of one kind, parents before children. */
GPtrArray *ir_collect(const Node *root, NodeKind kind);

bool ir_is_loop(const Node *node);
bool ir_is_macro_wrapper(const Node *node); /* do { ... } while (0) */
bool ir_is_lvalue(const Node *node);
bool ir_mentions(const Node *root, const Variable *variable);
bool ir_is_foreign(const Node *root); /* names something that only another file declares */
bool ir_assigns(const Node *root, const Variable *variable); /* by its name; a definition does not count */
bool ir_defines(const Node *root, const Variable *variable);
bool ir_has_effects(const Node *root);         /* assigns, calls, touches a volatile or is opaque */
bool ir_writes_memory(const Node *root);       /* assigns anything but a register */
bool ir_is_register(const Variable *variable); /* a local scalar that only its name can reach */
int ir_size(const Node *root);
Node *ir_strip_casts(Node *node);

/* The same tree, wherever it is written. */
bool ir_equal(const Node *first, const Node *second);
bool ir_contains(const Node *root, const Node *part); /* a subtree that equals it */
bool ir_always_evaluates(const Node *expression, const Node *part);

/* Replaces each node for which `change` returns one, parents first, without looking into the replacement. */
Node *ir_rewrite(Node *root, Node *(*change)(Node *, void *), void *data);

/* Replaces the variables that are keys of `values` by their expressions. A variable that is also
 * defined under `root` must map to another variable. */
Node *ir_substitute(Node *root, GHashTable *values);

/* A copy that never prints as the source's text, for use in another place. */
Node *ir_moved(const Node *root);

/* Replaces the node `old`, by identity. */
Node *ir_replace(Node *root, const Node *old, Node *replacement);
