/* lowerer.h: the state that the files of this folder share.
 *
 * Every variable starts in a frame, and every jump is a flag that guards what follows it; later passes turn
 * both into values. After a failure the functions go on with dummy values. */
#pragma once

#include "tile/conflict.h"
#include "tile/routine.h"

typedef guint64 Pending; /* the targets that a statement may have jumped to */

typedef enum { GOAL_BREAK, GOAL_CONTINUE, GOAL_RETURN, GOAL_LABEL } GoalKind;

typedef struct {
    GoalKind kind;
    const char *label;
    Item *flag;
} Goal;

typedef struct {
    Item *address;
    const Node *site; /* NULL if the source has no lvalue for it */
} Spot;

enum { GOALS_MOST = 64 };

typedef struct {
    Routine *routine;
    Code *code;
    Program program;
    const Function *function; /* whose body is being lowered */
    Item *result;             /* its frame for the value to return */
    GPtrArray *callers;
    Cycle *cycle;
    GHashTable *frames; /* Variable to its address, and an array Type to the frame that holds its size */
    Goal goals[GOALS_MOST];
    int goal_count;
    bool is_for_clang;
    bool is_fallback;  /* in the copy of a loop that runs if its test fails */
    bool is_described; /* in a loop whose graph knows all its arrays */
    const char *failure;
} Lowerer;

/* routine.c */
Item *lowerer_refuse(Lowerer *lowerer, const Node *node, const char *what); /* gives a dummy value */
Item *lowerer_call(Lowerer *lowerer, const Node *call);

/* storage.c */
TileType lowerer_type(Lowerer *lowerer, const Node *site, const Type *type);
Item *lowerer_frame(Lowerer *lowerer, long bytes);
Item *lowerer_symbol(Lowerer *lowerer, const Node *node);
Item *lowerer_load(Lowerer *lowerer, Spot spot, TileType type);
void lowerer_store(Lowerer *lowerer, Spot spot, TileType type, Item *value);
void lowerer_copy(Lowerer *lowerer, Spot to, Spot from,
                  const Type *type); /* a `from` of no address is zeros */
Spot lowerer_declare(Lowerer *lowerer, Variable *variable);
void lowerer_initialize(Lowerer *lowerer, Spot spot, const Type *type, const Node *value);
Spot lowerer_spot(Lowerer *lowerer, const Node *lvalue); /* or a record that is none */
Item *lowerer_size(Lowerer *lowerer, const Node *site, const Type *type);
Item *lowerer_extent(Lowerer *lowerer, const Node *lvalue); /* its size */
Item *lowerer_stride(Lowerer *lowerer, const Node *pointer);

/* expression.c; a record's value is its address. */
Item *lowerer_value(Lowerer *lowerer, const Node *node);
Item *lowerer_test(Lowerer *lowerer, const Node *node);
Item *lowerer_convert(Lowerer *lowerer, const Node *site, Item *value, const Type *from, const Type *to);

/* statement.c */
Pending lowerer_statement(Lowerer *lowerer, const Node *node);
void lowerer_body(Lowerer *lowerer, const Node *body);
Cycle *lowerer_cycle(Lowerer *lowerer, const Node *loop); /* a new one in the current */

/* guard.c: what the loop's graph proves, if that is worth having. `*test` must then hold, unless it is NULL.
 */
Facts *lowerer_prove(Lowerer *lowerer, const Cycle *cycle, Item **test, bool *is_described);
Item *lowerer_fits(Lowerer *lowerer, Item *value, const Type *type); /* it is far from overflowing */
