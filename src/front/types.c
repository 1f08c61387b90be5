/* types.c: libclang's types to the IR's. */
#include "front/syntax.h"

#include <string.h>

/* A record whose fields are still to be read. They wait, as records can point at each other in long chains.
 */
typedef struct {
    Record *record;
    CXType type;
} Unfilled;

static const Type *lower(Reader *reader, CXType sugared);

const Type *types_qualify(const Type *type, bool is_const, bool is_volatile)
{
    if ((!is_const || type->is_const) && (!is_volatile || type->is_volatile))
        return type;

    Type *qualified = arena_copy(type);
    if (type->kind == TYPE_ARRAY) {
        qualified->element = types_qualify(type->element, is_const, is_volatile);
    } else {
        qualified->is_const |= is_const;
        qualified->is_volatile |= is_volatile;
    }
    return qualified;
}

const Type *types_decay(const Type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type_pointer_to(type->element);
    return type->kind == TYPE_FUNCTION ? type_pointer_to(type) : type_unqualified(type);
}

static const char *spelling(CXType type)
{
    return string_take(clang_getTypeSpelling(clang_getUnqualifiedType(type)));
}

static const Type *lower_record(Reader *reader, CXType canonical)
{
    CXCursor declaration = clang_getTypeDeclaration(canonical);
    CXCursor key = clang_getCanonicalCursor(declaration);
    Type *type = g_hash_table_lookup(reader->records, &key);
    if (type)
        return type;

    const char *name = spelling(canonical);
    type = arena_new(Type);
    type->size = MAX(clang_Type_getSizeOf(canonical), -1);
    cursor_table_set(reader->records, key, type);
    if (g_str_has_prefix(name, "struct __va_list")) {
        type->name =
            g_str_has_suffix(name, "_tag") ? "__typeof__(**(__builtin_va_list *)0)" : "__builtin_va_list";
        return type;
    }

    Record *record = arena_copy(&((Record){arena_list(), declaration.kind == CXCursor_UnionDecl}));
    Attributes attributes = {0};
    attributes_read(reader, declaration, &attributes);

    /* The name of a function's own type cannot be trusted outside its block. */
    bool is_local = clang_getCursorSemanticParent(declaration).kind == CXCursor_FunctionDecl;
    type->kind = TYPE_RECORD;
    type->name = is_local || strchr(name, '(') ? NULL : name;
    type->declared = place_position(place_of(reader, clang_getRangeEnd(clang_getCursorExtent(declaration))));
    type->record = record;
    type->may_alias = attributes.may_alias;
    if (type->size >= 0)
        g_queue_push_tail(&reader->unfilled_records, arena_copy(&((Unfilled){record, canonical})));
    return type;
}

static enum CXVisitorResult collect_field(CXCursor field, CXClientData fields)
{
    g_array_append_val(fields, field);
    return CXVisit_Continue;
}

/* Gives each of the bit-fields from `first` on the bytes of their whole run. */
static void close_run(const GPtrArray *fields, guint first)
{
    if (first == fields->len)
        return;

    const Field *head = fields->pdata[first], *tail = fields->pdata[fields->len - 1];
    long offset = head->offset, size = tail->offset + tail->size - offset;
    for (guint index = first; index < fields->len; index++) {
        Field *field = fields->pdata[index];

        field->offset = offset;
        field->size = size;
    }
}

static Field *lower_field(Reader *reader, CXCursor cursor)
{
    const char *name = cursor_name(cursor);
    long bit = clang_Cursor_getOffsetOfField(cursor);
    Field *field = arena_new(Field);

    field->name = *name && !strchr(name, '(') ? name : NULL;
    field->type = lower(reader, clang_getCursorType(cursor));
    field->is_bit_field = clang_Cursor_isBitField(cursor);
    field->offset = bit / 8;
    field->size = field->is_bit_field ? (bit + clang_getFieldDeclBitWidth(cursor) + 7) / 8 - field->offset
                                      : field->type->size;
    cursor_table_set(reader->fields, cursor, field);
    return field;
}

static void fill_record(Reader *reader, const Unfilled *unfilled)
{
    g_autoptr(GArray) cursors = g_array_new(false, false, sizeof(CXCursor));
    const Record *record = unfilled->record;
    guint run = 0;

    clang_Type_visitFields(unfilled->type, collect_field, cursors);
    for (guint index = 0; index < cursors->len; index++) {
        CXCursor cursor = g_array_index(cursors, CXCursor, index);
        Field *field = lower_field(reader, cursor);
        bool extends_run = field->is_bit_field && !record->is_union && clang_getFieldDeclBitWidth(cursor) > 0;

        field->is_last = record->is_union || index + 1 == cursors->len;
        if (!extends_run)
            close_run(record->fields, run);
        if (field->name || !field->is_bit_field)
            g_ptr_array_add(record->fields, field);
        if (!extends_run)
            run = record->fields->len;
    }
    close_run(record->fields, run);
}

CXType types_inner(CXType type)
{
    return type.kind == CXType_Pointer ? clang_getPointeeType(type) : clang_getArrayElementType(type);
}

static CXType element_of(CXType sugared, CXType canonical)
{
    CXType plain = types_inner(canonical);
    CXType written = sugared.kind == canonical.kind ? types_inner(sugared) : plain;

    /* Typedefs carry may_alias, but as written, a pointer to an array parameter points to an array. */
    return clang_getCanonicalType(written).kind == plain.kind ? written : plain;
}

static Type lower_shape(Reader *reader, CXType sugared, CXType canonical)
{
    long size = MAX(clang_Type_getSizeOf(canonical), -1);

    switch (canonical.kind) {
    case CXType_Void:
        return type_void;
    case CXType_Bool:
        return (Type){TYPE_INTEGER, "_Bool", .size = size, .is_bool = true};
    case CXType_Char_U ... CXType_UInt128:
        return (Type){TYPE_INTEGER, spelling(canonical), .size = size};
    case CXType_Char_S ... CXType_Int128:
        return (Type){TYPE_INTEGER, spelling(canonical), .size = size, .is_signed = true};
    case CXType_Float ... CXType_LongDouble:
    case CXType_Float128:
        return (Type){TYPE_FLOAT, spelling(canonical), .size = size};
    case CXType_Enum:
        if (size < 0)
            return (Type){TYPE_OTHER, .size = size};
        return *lower(reader, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(canonical)));
    case CXType_Atomic:
        return *types_qualify(lower(reader, clang_Type_getValueType(canonical)), false, true);
    case CXType_Pointer:
        return (Type){TYPE_POINTER, .size = size, .element = lower(reader, element_of(sugared, canonical))};
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
        return (Type){TYPE_ARRAY, .size = size, .element = lower(reader, element_of(sugared, canonical)),
                      .length = clang_getArraySize(canonical)};
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        return (Type){TYPE_FUNCTION, .size = 1, .element = lower(reader, clang_getResultType(canonical))};
    case CXType_Record:
        return *lower_record(reader, canonical);
    default:
        return (Type){TYPE_OTHER, spelling(canonical), .size = size};
    }
}

const Type *types_with_may_alias(const Type *type)
{
    Type *copy = arena_copy(type);

    copy->may_alias = true;
    if (type->kind == TYPE_ARRAY)
        copy->element = types_with_may_alias(type->element);
    return copy;
}

static const Type *lower_unqualified(Reader *reader, CXType sugared, CXType canonical)
{
    if (sugared.kind == CXType_Elaborated)
        return lower(reader, clang_Type_getNamedType(sugared));
    if (sugared.kind == CXType_Typedef) {
        CXCursor declaration = clang_getTypeDeclaration(sugared);
        CXType underlying = clang_getTypedefDeclUnderlyingType(declaration);
        const Type *type = lower(reader, underlying.kind == CXType_Invalid ? canonical : underlying);
        Attributes attributes = {0};

        attributes_read(reader, declaration, &attributes);
        return attributes.may_alias ? types_with_may_alias(type) : type;
    }
    /* Function types are equal only if they are the same object. */
    if (!clang_equalTypes(sugared, canonical) &&
        (canonical.kind == CXType_FunctionProto || canonical.kind == CXType_FunctionNoProto))
        return lower(reader, canonical);

    Type shape = lower_shape(reader, sugared, canonical);
    return arena_copy(&shape);
}

static const Type *lower(Reader *reader, CXType sugared)
{
    /* Within one unit, clang_equalTypes() compares just this word. */
    const Type *type = g_hash_table_lookup(reader->types, sugared.data[0]);
    if (type)
        return type;

    CXType canonical = clang_getCanonicalType(sugared);
    type = types_qualify(lower_unqualified(reader, sugared, canonical), clang_isConstQualifiedType(canonical),
                         clang_isVolatileQualifiedType(canonical));
    if (type->kind == TYPE_POINTER && clang_isRestrictQualifiedType(canonical)) {
        Type *restricted = arena_copy(type);

        restricted->is_restrict = true;
        type = restricted;
    }
    g_hash_table_insert(reader->types, sugared.data[0], (void *)type);
    return type;
}

const Type *types_lower(Reader *reader, CXType type)
{
    const Type *lowered = lower(reader, type);

    for (const Unfilled *next; (next = g_queue_pop_head(&reader->unfilled_records));)
        fill_record(reader, next);
    return lowered;
}

const Type *types_of(Reader *reader, CXCursor cursor)
{
    return types_lower(reader, clang_getCursorType(cursor));
}

const Field *types_field(Reader *reader, CXCursor declaration)
{
    return g_hash_table_lookup(reader->fields, &declaration);
}

static bool find_path(const Type *record, const Field *target, GPtrArray *path)
{
    if (record->kind != TYPE_RECORD)
        return false;
    each (Field, field, record->record->fields)
        if (field == target || (!field->name && find_path(field->type, target, path))) {
            g_ptr_array_insert(path, 0, field);
            return true;
        }
    return false;
}

GPtrArray *types_path(const Type *record, const Field *field)
{
    GPtrArray *path = arena_list();

    find_path(record, field, path);
    return path;
}
