/* reaching.h: follows one value of one variable forwards through structured code, until it is read or
 * overwritten. Each pass is linear, and only a loop or a backward jump that it newly reaches takes another.
 */
#pragma once

#include "analysis/memory/address.h"

typedef struct {
    const Node *code;
    const Variable *variable;
    const Node *source; /* the value is born where this statement ends; NULL for the start of `code` */
    bool skips_source;  /* reads inside that statement do not count */

    /* Whether a node reads the variable other than by its name; may be NULL. */
    bool (*reads)(const Node *node, Touch touch, void *data);
    void *data;
} ReachingQuestion;

typedef struct {
    bool is_read;
    bool survives; /* to the end of the code, or to a `continue` that leaves it */
    bool may_write;
    bool has_source;
} Reaching;

Reaching reaching_follow(const ReachingQuestion *question);
