/* symbols.h: the undefined symbols of 64-bit ELF objects, alone or in archives.
 *
 * Only symbol tables are read, so debug information costs nothing. Any other file has no symbols. */
#pragma once

#include <stdbool.h>

typedef void SymbolVisitor(const char *name, bool is_weak, void *context);

void symbols_visit_undefined(const char *path, SymbolVisitor *visit, void *context);
