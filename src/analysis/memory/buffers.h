/* buffers.h: heap memory that one local pointer owns, from its allocation to its free(). */
#pragma once

#include "ir/ir.h"

/* The size in bytes of the block that `pointer` points to the start of wherever it is in scope; NULL if that
 * is not known. It mentions only constants and local variables that never change. */
Node *buffer_size(const Function *function, const Variable *pointer);

/* Whether all that `function` does with that block outside `statement` is to test and free its pointer. */
bool buffer_is_used_only_in(const Function *function, const Node *statement, const Variable *pointer);
