/* constraints.h: the unit's code as constraints for the solver.
 *
 * values.c reads expressions, constraints.c reads what stores or lets pointers out, and calls.c joins
 * callers to callees. The value of a record is a pointer to some memory that holds it. */
#pragma once

#include "analysis/memory/address.h"
#include "analysis/memory/solver.h"

typedef struct Constraints Constraints;

/* One copy of a function's constraints. */
typedef struct {
    Constraints *constraints;
    const Function *function; /* NULL for static initializers, and for questions */
    GHashTable *objects;      /* by automatic Variable */
    GHashTable *values;       /* Pointers, by Node or Variable */
    Pointers *result;
} Context;

struct Constraints {
    const Unit *unit;
    Solver *solver;
    GHashTable *cloned;     /* the set that cloning_choose() gives */
    GHashTable *shared;     /* by Function: the Context for the calls that get no clone */
    GHashTable *identities; /* Objects, by Variable or Function */
    GHashTable *copies; /* lists over all contexts: a Variable's addresses, a call's or Function's results */
    GHashTable *harmless; /* casts to integers that let no pointer out */
    GQueue waiting;       /* of Contexts whose bodies have not been read */
    Context *statics;
    Context *questions; /* sees the union of all contexts, and changes none */
    Object *literals, *tables, *error_number;
    bool has_callbacks; /* unknown code can call a function of the unit, other than main */
};

typedef struct {
    Pointers *pointers; /* NULL for data */
    const Type *type;
} Value;

/* constraints.c */
Constraints *constraints_solve(const Unit *unit);
Context *constraints_shared_context(Constraints *constraints, const Function *function);
Context *constraints_new_context(Constraints *constraints, const Function *function);
void constraints_assign(Solver *solver, Pointers *address, Offsets shift, const Type *type, Value value);
void constraints_copy(Solver *solver, Pointers *to, Offsets to_shift, Pointers *from, Offsets from_shift,
                      const Type *type);
void constraints_convert(Solver *solver, Pointers *to, const Type *type, Value value);
void constraints_expose(Solver *solver, Value value); /* to unknown code, or as plain data */

/* values.c */
Value values_of(Context *context, const Node *expression);
Pointers *values_base(Context *context, Address address);
Pointers *values_variable(Context *context, const Variable *variable); /* its address */
Pointers *values_function(Constraints *constraints, const Function *function);
Pointers *values_of_all_copies(Constraints *constraints, const void *key); /* NULL if there is none */
void values_add_copy(Constraints *constraints, const void *key, Pointers *pointers);

/* The cast to an integer under `cast`, if only arithmetic with constants lies between them; or NULL. */
const Node *values_round_trip(const Node *cast);

/* calls.c */
void calls_add(Context *context, const Node *call);
void calls_from_outside(const Function *function, void *constraints);
