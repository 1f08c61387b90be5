/* code.h: a function as instructions, in static single assignment form and nested like its source.
 *
 * Control is structured, so an instruction depends on just the choices and loops around it. A value is used
 * only within the sequence that holds it; results carry values out of a structure. Code is built in order
 * through code_emit(), which folds, shares and hoists as it goes; a pass builds new code from old. */
#pragma once

#include "ir/ir.h"
#include "runtime/tiles/image.h"

#include <stdlib.h>
#include <string.h>

typedef struct Item Item;
typedef struct Sequence Sequence;
typedef struct Accessor Accessor;

/* These continue TileOperation. */
enum {
    ITEM_CONSTANT = TILE_OPERATIONS, /* these three are in no sequence */
    ITEM_SYMBOL,                     /* the address of the program's object number `value` */
    ITEM_ARGUMENT,
    ITEM_FRAME,  /* the address of `value` bytes; each copy of it is another object */
    ITEM_CHOICE, /* [condition]; two arms */
    ITEM_LOOP,   /* [condition]; runs its arm, and again while the condition in it holds */
    ITEM_REGION, /* one arm, which the technique `value` spreads over the tiles */
    ITEM_CARRY,  /* [first, next]; at the top of a loop's arm */
    ITEM_RESULT, /* [a value for each arm]; just after its structure */
};

enum { NO_TILE = -1 };

/* A loop of the source, once for each place where its function is inlined. Number 0 is the function. */
typedef struct Cycle {
    const Node *source;
    struct Cycle *parent;
    int number, level;
    GPtrArray *facts;  /* of Facts that hold in it */
    GPtrArray *locals; /* of Places: the variables that are declared in it */
} Cycle;

/* Which copy of a source access an instruction is, and where the profile saw it go. */
typedef struct {
    Accessor *accessor;
    guint32 copy[TILE_LEVELS]; /* for each loop around it: differs if the iterations do */
    long first, stride[TILE_LEVELS];
    long element;    /* its smallest stride */
    long pitch;      /* the bytes between neighbouring lanes */
    bool is_regular; /* the strides explain its offsets */
    long grain;      /* these two as in TileSite */
    int home;
    bool is_contended; /* several tiles use its class, and write it */
} Trace;

struct Sequence {
    GPtrArray *items;
    Item *owner;
    Sequence *parent;
    int depth;
    bool is_open;
    double visits; /* for each call of the function; set by code_weigh() */
};

struct Item {
    int operation;
    TileType type;
    long value;
    int number;
    Sequence *home;
    Item *owner; /* of a carry or result */
    Sequence *arm[2];
    GPtrArray *carries, *results;
    const Cycle *cycle;
    double share; /* how often a choice takes its first arm; a loop's trips; a call's cycles, if known */
    Trace *trace; /* NULL if it touches no memory */
    unsigned line;
    bool is_exact;      /* signed arithmetic, which does not wrap */
    bool is_pointer;    /* that comes from outside the code */
    bool is_shared;     /* every lane of an unrolled loop computes the same */
    bool is_spread;     /* an access whose array is to be dealt over the banks */
    bool is_private;    /* each tile that needs it computes it */
    int cycle_in_block; /* as the list scheduler expects it */
    int tile;
    guint64 tiles; /* that run it */
    int count;
    Item *operand[];
};

/* What new items inherit. */
typedef struct {
    unsigned line;
    int tile;
    bool is_shared;
} Style;

typedef struct {
    Sequence *root, *open;
    int count;
    Style style;
    GHashTable *known;
    GPtrArray *blocks, *lists; /* owned */
} Code;

/* code.c */
Code *code_new(void);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)
void code_replace(Code **code, Code *replacement);
void *code_allocate(Code *code, size_t size); /* zeroed; both last as long as the code */
GPtrArray *code_list(Code *code);
Item *code_item(Code *code, int operation, TileType type, int count); /* in no sequence yet */

/* A structure joins its sequence when it is closed. Results are added after that. */
Item *code_open(Code *code, int operation, Item *condition);
void code_otherwise(Code *code, Item *choice);
void code_close(Code *code, Item *structure);
Item *code_carry(Code *code, Item *loop, TileType type, Item *first);
Item *code_result(Code *code, Item *structure, Item *first, Item *second);

void code_weigh(Code *code);

/* All items under a sequence in order, with carries and results. The caller frees the list. */
GPtrArray *code_flatten(const Sequence *sequence);

bool item_is_structure(const Item *item);
bool item_is_pure(const Item *item); /* may run early, again or in vain */
bool item_is_free(const Item *item); /* takes no issue slot */
bool item_is(const Item *item, long constant);
bool item_is_within(const Item *item, const Item *structure);
bool item_holds(const Item *structure, int operation); /* at any depth */
Item *item_loop(const Item *item);                     /* the innermost around it, or NULL */
Item *item_ancestor(const Item *item,
                    const Sequence *sequence); /* in it; NULL for a carry, or from outside */
const Item *
item_object(const Item *address); /* the symbol, frame or reservation that it points into, or NULL */
const char *item_name(int operation);

/* fold.c */
Item *code_leaf(Code *code, int operation, TileType type, long value);
Item *code_constant(Code *code, TileType type, long bits);
Item *code_emit(Code *code, const Item *model, Item *const *operands); /* `model` gives all but those */
Item *code_apply(Code *code, int operation, TileType type, Item *first, Item *second);
Item *code_exact(Code *code, int operation, TileType type, Item *first, Item *second);
Item *code_select(Code *code, Item *condition, Item *first, Item *second);
Item *code_not(Code *code, Item *condition);
Item *code_long(Code *code, int operation, Item *first, long second);
guint code_hash(const void *data);
gboolean code_equal(const void *first, const void *second);

/* Declares `tile` as each member of a set in turn. */
#define each_tile(tile, set)                                                                                 \
    for (guint64 tile##_left = (set), tile = 0; tile##_left && (tile = __builtin_ctzll(tile##_left), 1);     \
         tile##_left &= tile##_left - 1)
#define TILE_BIT(tile) ((guint64)1 << (tile))
#define TILES_FIRST(count) (G_MAXUINT64 >> (TILES_MOST - (count)))
