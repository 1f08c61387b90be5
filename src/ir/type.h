/* type.h: C types with typedefs resolved. Types are not unique: compare them with type_equal(). */
#pragma once

#include "ir/arena.h"

typedef struct Node Node;
typedef struct Type Type;

typedef enum {
    TYPE_OTHER, /* complex, vector, _BitInt, va_list: copied and named, never looked into */
    TYPE_VOID,
    TYPE_INTEGER, /* also _Bool, and enumerations as their underlying type */
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_FUNCTION,
} TypeKind;

typedef struct {
    const char *name; /* NULL for an anonymous struct or union */
    const Type *type;
    long offset, size; /* in bytes; for a bit-field, of the whole run of bit-fields that it lies in */
    bool is_bit_field;
    bool is_last;    /* a trailing array may run past its declared length */
    bool is_foreign; /* of a record that only another file declares */
} Field;

typedef struct {
    GPtrArray *fields; /* of Field; empty while the type is incomplete */
    bool is_union;
} Record;

struct Type {
    TypeKind kind;
    const char *name;    /* without qualifiers; NULL for derived types and those that have no name */
    unsigned declared;   /* the offset in the main file from which `name` can be used */
    long size;           /* in bytes; -1 if incomplete or known only at run time */
    const Type *element; /* what a pointer points to, an array holds or a function returns */
    long length;         /* of an array; -1 if not constant */
    Node *length_code;   /* a variable length as declared; set only within the type of a Variable */
    const Record *record;
    bool is_signed, is_bool;
    bool is_const, is_restrict;
    bool is_volatile; /* or _Atomic: every access is an event that keeps its order */
    bool may_alias;   /* by attribute */
};

extern const Type type_void, type_int, type_long, type_unsigned_long, type_double;

const Type *type_pointer_to(const Type *element);
const Type *type_array_of(const Type *element, long length);
const Type *type_unqualified(const Type *type);

/* Ignores qualifiers at every level. */
bool type_equal(const Type *first, const Type *second);
bool type_is_scalar(const Type *type);         /* an integer, a float or a pointer */
bool type_has_variable_size(const Type *type); /* anywhere in its chain of pointers and arrays */
bool type_has_volatile_part(const Type *type); /* copying the whole is then a volatile access too */

/* The values of an integer type, clipped to those of long. */
long type_lowest(const Type *type);
long type_highest(const Type *type);
