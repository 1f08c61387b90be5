/* copy.h: building new code from old, which simplifies it. Each pass is a copy with some items rewritten. */
#pragma once

#include "tile/code.h"

typedef struct Copier Copier;

/* Which choices become selections and predicates. */
typedef enum { FLATTEN_TRIVIAL, FLATTEN_PROFITABLE, FLATTEN_ALL } Flattening;

/* Iteration `k` of a loop's copy is iteration `k * scale + shift` of the old. A scale of 0 says nothing. */
typedef struct {
    guint32 tag; /* from 1 to 255, and different in each copy; 0 if the loop is not being copied */
    long shift, scale;
} Turning;

struct Copier {
    Code *code;
    const Code *source;
    Item **map;                                  /* by the old item's number */
    const Copier *outer;                         /* asked for what the map lacks */
    bool (*rewrite)(Copier *copier, Item *item); /* true if it has dealt with the item; may be NULL */
    void *data;
    Item *mask; /* nothing may have an effect unless this holds */
    Flattening flattening;
    int lane;         /* the tile for new items; NO_TILE keeps the old item's */
    const int *tiles; /* if not NULL, the tile of each old item's copy, by its number */
    bool is_shared;   /* new items are the same in every lane */
    Turning turning[TILE_LEVELS];
};

Code *copy_code(const Code *source, Flattening flattening, bool (*rewrite)(Copier *, Item *), void *data);
Copier copier_start(const Code *source, Flattening flattening, bool (*rewrite)(Copier *, Item *), void *data);
Copier copier_within(const Copier *outer); /* with a map of its own, and no rewriting */
void copier_clear(Copier *copier);

Item *copy_value(const Copier *copier, const Item *old);
void copy_style(const Copier *copier, const Item *old);
void copy_sequence(Copier *copier, const Sequence *old);
void copy_item(Copier *copier, Item *old);
void copy_plainly(Copier *copier, Item *old);                      /* without rewriting this one */
Item *copy_with(Copier *copier, const Item *old, Item **operands); /* an instruction, with other operands */

/* A structure in steps: open it, copy its arms, and close it, which gives it its carries' and results'
 * values. */
Item *copy_open(Copier *copier, const Item *old);
Item *copy_shell(const Copier *copier, const Item *old); /* opens it without its carries */
void copy_close(Copier *copier, const Item *old, Item *structure);

/* induction.c */

/* What a carry grows by in each iteration, if that is invariant; else NULL. */
Item *induction_step(const Item *carry);
Item *induction_after(const Copier *copier, const Item *carry, Item *start, Item *iterations);
bool induction_is_counted(const Item *loop);
Item *induction_trips(const Copier *copier, const Item *loop); /* at least 1 */

/* The operation by which each iteration folds something into an integer that nothing else reads; or NULL. */
const Item *induction_reduction(const Code *code, const Item *carry);
