/* jumps.h: the ways out of a piece of code. */
#pragma once

#include "ir/ir.h"

typedef enum { JUMP_BREAK = 1, JUMP_CONTINUE = 2, JUMP_FAR = 4 /* return, goto */, JUMPS_ALL = 7 } Jumps;

/* A jump of one of these kinds that leaves `code`, or NULL. */
const Node *ir_find_exit(const Node *code, Jumps kinds);

/* Turns `if (c) JUMP; rest` into `if (c) JUMP; else rest`, until each `continue` or `return` is the last
 * thing that `code` does. A `continue` is then dropped. NULL if that would copy code or leave a loop. */
Node *ir_move_jumps_last(const Node *code, NodeKind jump);
