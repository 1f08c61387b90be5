/* liveness.h: is a variable's value needed later? */
#pragma once

#include "analysis/memory/effects.h"

/* Whether what `variable` holds when `statement` ends may still be read. The statement is a source node
 * of `function`. The variable may be of any type and storage, and have its address taken.
 *
 * For a static or thread-local variable, an array, or any other whose address is taken, only reads
 * outside the statement and its callees count. If the statement can run again, the caller must know
 * that it writes such a variable before reading it. A static one is live if such a read is anywhere in
 * the program, even before the statement. */
bool liveness_after(Summaries *summaries, const Function *function, const Node *statement,
                    const Variable *variable);

/* For scalars whose address is never taken. `code` is any statement or expression, new code included.
 * It goes by name: what callees do to a static variable is in effects.h. Paths start at the top of `code`,
 * at a `case` of an outer switch, and at a label that no goto in `code` names. */
typedef struct {
    bool may_read_first; /* some path reads the value that it had on entry */
    bool may_write;
    bool must_write; /* every path that reaches the end, or a `continue` that leaves `code`, writes it */
} Usage;

Usage liveness_usage(const Node *code, const Variable *variable);
