/* liveness.h: is a variable's value needed later? */
#pragma once

#include "analysis/memory/effects.h"

/* Whether what `variable` holds when `statement` ends may still be read. The statement is a source node
 * of `function`. The variable may be of any type and storage, and have its address taken. */
bool liveness_after(Summaries *summaries, const Function *function, const Node *statement,
                    const Variable *variable);

/* For scalars whose address is never taken. `code` is any statement or expression, new code included. */
typedef struct {
    bool may_read_first; /* some path reads the value that it had on entry */
    bool may_write;
    bool must_write; /* every path that reaches the end, or a `continue` that leaves `code`, writes it */
} Usage;

Usage liveness_usage(const Node *code, const Variable *variable);
