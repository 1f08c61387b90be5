/* guard.h: keeping emitted code right when it is built with other -D flags.
 *
 * An edit relies on the configurable macros in its function, in that function's callers and callees, and
 * in the declarations outside functions. Where it can, it tests them in a condition that compilers fold,
 * and so falls back to the user's loop. If the fast path might not even compile, because other #if branches
 * declare other things, or if a macro is not defined at the edit, the build stops with a message instead.
 * What headers test, and what is undefined again, is tested as it stands at the top of the file.
 * Results live in the arena. */
#pragma once

#include "emit/emit.h"

typedef struct Guards Guards;

Guards *guards_new(const Unit *unit, const GPtrArray *directives);

/* `CONDITION && `, or nothing. */
const char *guards_for_edit(Guards *guards, const Edit *edit);

/* What the edits so far need at the top of the file, and at its end. Lines end in \n. */
const char *guards_definitions(const Guards *guards);
const char *guards_checks(const Guards *guards);
