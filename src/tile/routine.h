/* routine.h: a function with its callees as code for one tile, and what that needs of the native program.
 *
 * Every call of a function with a body is inlined. The C library runs natively, at a fixed price. */
#pragma once

#include "tile/code.h"

typedef struct {
    const Unit *unit;
    const Function *function;
    Code *code;
    GPtrArray *cycles;  /* of Cycle, by number */
    GPtrArray *symbols; /* of Node: the variables, strings and functions whose addresses it takes */
    GPtrArray *calls;   /* of Node */
    GPtrArray *notes;   /* of strings: what makes its cycle counts less exact */
} Routine;

/* NULL if the function has code that cannot be simulated; the error starts with its place. `is_for_clang`
 * chooses the order of evaluating arguments. The routine lives in the arena. */
Routine *routine_lower(const Unit *unit, const char *name, bool is_for_clang, GError **error);

/* hook.c: the user's file, with a function that hands its calls to the simulator. */
GString *routine_hook(const Routine *routine);
