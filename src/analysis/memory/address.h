/* address.h: what the syntax alone says about the memory that an expression touches.
 *
 * Pointer arithmetic may leave a field, as container_of and walks over neighbouring fields do, but not
 * the object. Only a subscript on the very name of a member array is taken to stay inside that member. */
#pragma once

#include "analysis/memory/offsets.h"
#include "ir/ir.h"

typedef struct {
    const Node *base; /* a pointer that cannot be taken apart, or with is_object what is pointed into: */
    bool is_object;   /* a variable, a literal or a record that is no lvalue */
    Offsets offsets;
    long walk; /* divides the constant steps of pointer arithmetic, which a loop may repeat; or 0 */
} Address;

Address address_of_lvalue(const Node *lvalue);
Address address_of_pointer(const Node *pointer);
Address address_of_argument(const Node *call, int index); /* a record's is where it is copied from */

/* The offsets to assume once the address is kept in a pointer. */
Offsets address_kept(Address address);

long address_size(const Node *lvalue);    /* of an access; OFFSETS_FAR if not constant */
long address_stride(const Type *pointer); /* divides each step of arithmetic on such a pointer */
bool address_is_null(const Node *pointer);
bool address_is_value(const Type *type);  /* a pointer, or an array or function, which decays to one */
bool address_is_inside(const Type *type); /* a pointer is declared somewhere in this type's bytes */
bool address_is_const(const Type *type);  /* an object of this type, arrays included, cannot be written */

/* The way from a pointer to an access: shift it, then load a pointer and shift that, `loads` times. */
enum { ROUTE_MAX_LOADS = 3 };

typedef struct {
    int loads;
    Offsets shift[ROUTE_MAX_LOADS + 1];
} Route;

typedef enum { TOUCH_NONE = 0, TOUCH_READ = 1, TOUCH_WRITE = 2, TOUCH_BOTH = 3 } Touch;

/* What `parent` does to the memory that its child designates; TOUCH_NONE if that is no lvalue.
 * With a NULL parent, what evaluating `child` alone does. */
Touch address_touch(const Node *parent, const Node *child);

/* Calls `visit` on each node, parents first, and on the array lengths in the types that are declared.
 * It skips the children of a node for which `visit` returns false. */
void address_walk(const Node *root, bool (*visit)(const Node *, Touch, void *), void *data);

/* The same for all that a call runs: the array lengths of the parameters, and the body. */
void address_walk_function(const Function *function, bool (*visit)(const Node *, Touch, void *), void *data);

/* The source variable that `variable` stands for. */
const Variable *address_source_variable(const Variable *variable);
