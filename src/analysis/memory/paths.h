/* paths.h: a function's pointers in terms of its own parameters and of variables.
 *
 * A path lets each call site say for itself what an access in the callee touches. */
#pragma once

#include "analysis/memory/address.h"

typedef enum {
    PATH_NULL,      /* points nowhere */
    PATH_PARAMETER, /* starts from address_of_argument() */
    PATH_VARIABLE,  /* points into a variable; the route has no loads */
    PATH_OTHER,
} PathKind;

typedef struct {
    PathKind kind;
    int parameter;
    Variable *variable;
    bool is_as_passed; /* the variable is that parameter: a record that never changes */
    Route route;
} Path;

typedef struct Paths Paths;

Paths *paths_new(const Function *function);
Path paths_find(const Paths *paths, Address address);

/* `path`, and from there along `route`. */
Path path_extend(Path path, const Route *route);
bool path_equal(const Path *first, const Path *second);
