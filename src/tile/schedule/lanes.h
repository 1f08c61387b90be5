/* lanes.h: DOALL, DOACROSS and RAWCC's modulo unrolling, which all unroll a loop by the number of tiles.
 *
 * A lane past the last iteration is masked. The lanes follow each other in the code, so whatever one hands to
 * the next, in a register or in memory, is an ordinary dependence. For RAWCC, whose tiles all take the same
 * branches, the inner loops of the lanes are also jammed into one. */
#pragma once

#include "tile/schedule/schedule.h"

typedef struct {
    const Mesh *mesh;
    const Item *loop;
    Technique technique;
    bool is_counted, is_legal;
    bool is_independent;     /* no iteration needs another, but for inductions and reductions */
    guint jammed;            /* how many of the body's first items are jammed */
    const Item **reductions; /* by a carry's index */
    bool *is_varying;        /* by number: it may differ between lanes */
    bool *is_early;   /* by number: it decides what the next iteration needs, and waits for no structure */
    bool *is_chained; /* by number: it is on a recurrence */
} Lanes;

Lanes lanes_examine(const Code *code, const Mesh *mesh, const Item *loop, Technique technique);
void lanes_clear(Lanes *lanes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lanes, lanes_clear)

bool lanes_keep_order(const Lanes *lanes,
                      guint carry); /* the carry with this index passes from lane to lane */
bool lanes_diverge(const Lanes *lanes, const Item *structure);
