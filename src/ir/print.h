/* print.h: IR as C text. */
#pragma once

#include "ir/ir.h"

/* An expression on one line, for messages: in the user's spelling where it has one. */
const char *ir_describe(const Unit *unit, const Node *expression);

/* Whether `node` can be printed inside `function`, at the offset `position` of the main file. It cannot if
 * it holds an opaque node without copyable text, a label or a static local, or a type with no name there;
 * or if a moved node names a global, function or type that is undeclared, shadowed or a macro there. */
bool ir_is_printable(const Unit *unit, const Function *function, unsigned position, const Node *node);
