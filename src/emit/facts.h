/* facts.h: how one object file finds out, when it runs, that another is the one that was analyzed.
 *
 * The defining object gives each function a second, hidden name that holds the hash of its file's meaning.
 * The relying object compares the address of that name with the function's, both by weak references. They
 * differ if the file has changed, if another compiler made it, or if the linker took another definition.
 * Lines end in \n, and results live in the arena. */
#pragma once

#include "ir/ir.h"

const char *facts_offers(const Unit *unit);   /* for the end of the file */
const char *facts_premises(const Unit *unit); /* the table for runtime/premises.h */
