/* merge.h: joining other files' code to a unit by its external names, as a linker would, and taking it
 * out again. Analyses then read it as they read the unit's own. Statics of different files stay apart. */
#pragma once

#include "driver/project/digest.h"

typedef struct Merge Merge;

Merge *merge_new(Unit *unit);

/* Of a partial file, only the functions that merge_finish() is told to trust keep their bodies. */
void merge_add(Merge *merge, Foreign *foreign, bool is_partial);

/* Whether other files that name the function can count on this body. */
bool merge_is_offered(const Function *function);

/* Whether it is a declaration that a definition in another file can be bound to. */
bool merge_is_wanted(const Function *function);

/* From now on, what names the declaration reaches this definition. */
void merge_bind(Merge *merge, Function *declaration, Function *definition);

/* For when all of a program's files have been added. False, with nothing done, if a name is left to the
 * linker's choice or can be reached under another. */
bool merge_bind_whole_program(Merge *merge);

/* Gives the unit the code. `trusted` is the set of Functions whose bodies calls can rely on;
 * NULL for all. */
void merge_finish(Merge *merge, GHashTable *trusted);
void merge_undo(Merge *merge);
