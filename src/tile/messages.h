/* messages.h: the queues that a partition needs, and where in the code their two ends go.
 *
 * Each value or token has a queue of its own for each tile that takes it. Both ends lie in one sequence, the
 * sender's first, so the code in its own order is a run in which no queue holds more than one message. Any
 * other run of the tiles then ends too, whatever the queues' length. */
#pragma once

#include "tile/cost.h"

typedef struct {
    const Item *value; /* NULL for a token, which orders accesses to memory */
    TileRoute route;
    guint32 queue;
    bool is_receive;
} Port;

typedef struct {
    GArray *routes;     /* of TileRoute, by queue */
    GHashTable *before; /* to an array of Port: from an item, or from a sequence for its end */
    GHashTable *after;  /* from an item, carry or result */
} Messages;

Messages *messages_plan(const Code *code, const Mesh *mesh); /* its items have their tiles and their order */
void messages_free(Messages *messages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Messages, messages_free)
