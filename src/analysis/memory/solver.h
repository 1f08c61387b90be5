/* solver.h: inclusion constraints over sets of pointers, and their least solution (after Andersen).
 *
 * Only pointers are followed. One that becomes plain data, by a cast or because its bytes are read as
 * something else, *escapes* just as if unknown code had it; and one that is made from plain data is
 * *unknown*, which stands for every escaped object. A set that grows too large gives up in the same
 * way, so the work is bounded for each constraint and cycles need no detection. */
#pragma once

#include "analysis/memory/offsets.h"
#include "ir/ir.h"

typedef struct Solver Solver;
typedef struct Pointers Pointers; /* a set of Targets that grows until it is solved; NULL stays empty */
typedef struct Object Object;

typedef enum {
    OBJECT_UNKNOWN,  /* any escaped object, or memory of other files */
    OBJECT_ANYTHING, /* any object at all; only in the answers to questions */
    OBJECT_VARIABLE,
    OBJECT_HEAP,
    OBJECT_CONSTANT, /* string literals, and the C library's tables */
    OBJECT_FUNCTION,
} ObjectKind;

typedef enum { CELL_READ, CELL_WRITE, CELL_READ_DATA, CELL_WRITE_DATA, CELL_KINDS } CellKind;

struct Object {
    ObjectKind kind;
    guint number;
    const Variable *variable;
    const Function *function;
    Object *identity;  /* the one object that stands for a variable in all contexts; else itself */
    Pointers *address; /* points to its start */
    bool is_read_only;
    bool is_escaped; /* of an identity: in any context */
    bool is_global;  /* static or escaped memory leads to it; set by solver_finish() */

    int target_count;
    GPtrArray *cells[CELL_KINDS];
};

typedef struct {
    Object *object;
    Offsets offsets;
} Target;

/* `escaped` hears of each function that escapes. */
Solver *solver_new(void (*escaped)(const Function *, void *), void *data);
Object *solver_object(Solver *solver, ObjectKind kind);
Pointers *solver_pointers(void);
Pointers *solver_unknown(const Solver *solver);
Pointers *solver_anything(const Solver *solver);

/* The constraints. */
void solver_flow(Solver *solver, Pointers *to, Pointers *from, Offsets shift);
Pointers *solver_load(Solver *solver, Pointers *address, Offsets shift, long size);
void solver_store(Solver *solver, Pointers *address, Offsets shift, long size, Pointers *value);
void solver_load_data(Solver *solver, Pointers *address, Offsets shift, long size);
void solver_store_data(Solver *solver, Pointers *address, Offsets shift, long size);
void solver_escape(Solver *solver, Pointers *pointers);
void solver_watch(Solver *solver, Pointers *pointers, void (*notify)(const Object *, void *), void *data);

void solver_run(Solver *solver);

/* Fixes the solution. Afterwards only flows and loads into new sets may be added, to ask questions. */
void solver_finish(Solver *solver);

/* Of Target, after solver_run(). Escaped objects may be missing from a set that holds the unknown one. */
const GPtrArray *solver_targets(const Pointers *pointers);

/* Adds to the set `reached` every Object that is not global and that `pointers` lead to, by any number
 * of loads, and its identity. */
void solver_reach(const Pointers *pointers, GHashTable *reached);
