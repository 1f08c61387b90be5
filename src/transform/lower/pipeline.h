/* pipeline.h: the code of a pipeline. A batch is a table with a row for each iteration, and a column for each
 * value or buffer that passes between stages. */
#pragma once

#include "partition/pipeline.h"
#include "transform/lower/lowering.h"

typedef struct {
    Node *offset; /* the bytes of the columns before it */
    Node *size;
    long alignment;
} Column;

typedef struct {
    const Value *value;  /* NULL for the loop's counter */
    const Part *version; /* of a carried value: as this writer, or else the last iteration, left it */
    Variable *local, *pointer;
    Column column;
} Queue;

typedef enum {
    ROOM_OWN_PLACE,
    ROOM_PER_BATCH, /* a stage's small state moves to its stack, away from other stages' cache lines */
    ROOM_PER_THREAD,
    ROOM_PER_ITERATION
} RoomKind;

typedef struct {
    const Buffer *buffer;
    RoomKind kind;
    Variable *local; /* points to the copy; or is the variable, if it is declared in a stage */
    Node *low;       /* the offset of the first byte that is copied */
    Column column;
} Room;

typedef struct {
    Lowering *lowering;
    const Pipeline *pipeline;
    GPtrArray *queues, *rooms;
    GHashTable *locals, *holders; /* Value to Variable; a holder keeps a carried one between batches */
    Variable *item, *items;
    Node *item_bytes, *own_bytes;
    bool notes_errno;
} Layout;

Layout *pipeline_layout(Lowering *lowering);

/* The stage in which a part needs a value; the code after an exit comes after all stages. */
int pipeline_use_stage(const Pipeline *pipeline, const Value *value, const Part *user);
int pipeline_owner(const Value *value);

Node *pipeline_stage(const Layout *layout, int stage, Variable *turn);
Node *pipeline_exit(const Layout *layout, const Part *exit, Variable *turn);
