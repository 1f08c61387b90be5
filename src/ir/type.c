#include "ir/type.h"

#include <limits.h>

const Type type_void = {.kind = TYPE_VOID, .name = "void", .size = 1};
const Type type_int = {.kind = TYPE_INTEGER, .name = "int", .size = 4, .is_signed = true};
const Type type_long = {.kind = TYPE_INTEGER, .name = "long", .size = 8, .is_signed = true};
const Type type_unsigned_long = {.kind = TYPE_INTEGER, .name = "unsigned long", .size = 8};
const Type type_double = {.kind = TYPE_FLOAT, .name = "double", .size = 8};

const Type *type_pointer_to(const Type *element)
{
    return arena_copy(&((Type){.kind = TYPE_POINTER, .size = 8, .element = element}));
}

const Type *type_array_of(const Type *element, long length)
{
    Type array = {.kind = TYPE_ARRAY, .size = element->size * length, .element = element, .length = length};
    return arena_copy(&array);
}

const Type *type_unqualified(const Type *type)
{
    if (!type->is_const && !type->is_restrict && !type->is_volatile)
        return type;
    Type *plain = arena_copy(type);
    plain->is_const = plain->is_restrict = plain->is_volatile = false;
    return plain;
}

bool type_equal(const Type *first, const Type *second)
{
    if (first == second)
        return true;
    if (first->kind != second->kind || first->size != second->size)
        return false;
    switch (first->kind) {
    case TYPE_POINTER:
    case TYPE_ARRAY:
        return type_equal(first->element, second->element);
    case TYPE_RECORD:
        return first->record == second->record;
    case TYPE_FUNCTION:
        return false;
    default:
        return first->name && g_strcmp0(first->name, second->name) == 0;
    }
}

bool type_is_scalar(const Type *type)
{
    return type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT || type->kind == TYPE_POINTER;
}

bool type_has_variable_size(const Type *type)
{
    for (; type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY; type = type->element)
        if (type->kind == TYPE_ARRAY && type->length < 0)
            return true;
    return false;
}

bool type_has_volatile_part(const Type *type)
{
    if (type->kind == TYPE_RECORD)
        each (const Field, field, type->record->fields)
            if (type_has_volatile_part(field->type))
                return true;
    return type->is_volatile || (type->kind == TYPE_ARRAY && type_has_volatile_part(type->element));
}

long type_lowest(const Type *type)
{
    return type->is_signed ? -type_highest(type) - 1 : 0;
}

long type_highest(const Type *type)
{
    if (type->is_bool)
        return 1;
    return type->size >= 8 ? LONG_MAX : (1L << (8 * type->size - type->is_signed)) - 1;
}
