/* entities.c: one Variable or Function for each entity, merged from all its declarations. */
#include "front/entities.h"

#include <string.h>

/* A name that only a block declares cannot be counted on anywhere else. */
static const unsigned never = G_MAXUINT;

static Entity *entity_of(Reader *reader, CXCursor declaration)
{
    CXCursor key = clang_getCanonicalCursor(declaration);
    Entity *entity = g_hash_table_lookup(reader->entities, &key);

    if (!entity) {
        entity = arena_new(Entity);
        *entity = (Entity){.declarations = array_new(sizeof(CXCursor)),
                           .definition = clang_getNullCursor(),
                           .declared = never};
        cursor_table_set(reader->entities, key, entity);
    }
    return entity;
}

/* libclang shows an array parameter as an array, and its qualifiers only in the brackets' spelling. */
static const Type *parameter_type(Reader *reader, CXCursor declaration)
{
    const Type *type = types_of(reader, declaration);
    if (type->kind != TYPE_ARRAY)
        return type->kind == TYPE_FUNCTION ? types_decay(type) : type;

    const char *spelling = string_take(clang_getTypeSpelling(clang_getCursorType(declaration)));
    const char *brackets = spelling + strcspn(spelling, "[");
    g_autofree char *inside = g_strndup(brackets, strcspn(brackets, "]"));
    g_auto(GStrv) words = g_strsplit_set(inside, "[ ", -1);
    Type *pointer = arena_copy(types_decay(type));

    for (char **word = words; *word; word++) {
        pointer->is_restrict |= word_is_among(*word, "restrict __restrict");
        pointer->is_volatile |= strcmp(*word, "volatile") == 0;
    }

    /* Not even there, if the brackets hold no length. */
    Place place = place_of_name(reader, declaration);
    if (place_is_users(place) && !ranges_at(place.source->expansions, place.offset)) {
        const GArray *tokens = place.source->tokens;
        unsigned name = ranges_search(place.source->tokens, place.offset);

        pointer->is_restrict |=
            *tokens_text(tokens, name + 1) == '[' &&
            word_is_among(tokens_text(tokens, name + 2), "restrict __restrict __restrict__");
    }
    return pointer;
}

static Variable *variable_new(Reader *reader, CXCursor first)
{
    Variable *variable = arena_new(Variable);
    enum CXLinkageKind linkage = clang_getCursorLinkage(first);
    Place place = place_of_name(reader, first);

    variable->name = cursor_name(first);
    variable->span = place_span(reader, place);
    variable->is_parameter = first.kind == CXCursor_ParmDecl;
    variable->type = variable->is_parameter ? parameter_type(reader, first) : types_of(reader, first);
    variable->is_external = linkage == CXLinkage_External;
    variable->is_register = clang_Cursor_getStorageClass(first) == CX_SC_Register;
    if (linkage == CXLinkage_NoLinkage) {
        variable->owner = reader->function;
        variable->declared = place_position(place);
    }
    if (clang_Cursor_hasVarDeclGlobalStorage(first) == 1) {
        bool is_per_thread = clang_getCursorTLSKind(first) != CXTLS_None ||
                             g_hash_table_contains(reader->thread_private, variable->name);
        variable->storage = is_per_thread ? STORAGE_THREAD : STORAGE_STATIC;
    }
    return variable;
}

static void merge_variable(Reader *reader, Entity *entity, CXCursor declaration)
{
    Variable *variable = entity->variable;
    const Attributes *attributes = &entity->attributes;
    bool has_initializer = !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(declaration));

    if (!variable->owner && variable->type->size < 0)
        variable->type = types_of(reader, declaration);
    if (!variable->owner && has_initializer)
        entity->definition = declaration;
    if (!variable->owner)
        variable->declared = entity->declared;
    variable->is_defined |= has_initializer || clang_Cursor_getStorageClass(declaration) != CX_SC_Extern;
    variable->is_irregular |= attributes->is_unusual || attributes->is_renamed || attributes->is_entry ||
                              (!variable->owner && g_hash_table_contains(reader->weak, variable->name));
    variable->is_address_taken |= variable->is_irregular && !variable->is_register;
}

/* clang declares a builtin by itself, as `extern` but with nothing before the name. */
static bool is_builtin(CXCursor first)
{
    return clang_Cursor_getStorageClass(first) == CX_SC_Extern &&
           clang_equalLocations(clang_getCursorLocation(first),
                                clang_getRangeStart(clang_getCursorExtent(first)));
}

static Function *function_new(Reader *reader, CXCursor first)
{
    Function *function = arena_new(Function);
    Place place = place_of_name(reader, first);
    const char *name = cursor_name(first);
    bool is_intrinsic = word_is_among(name, "__builtin_* __sync_* __atomic_*");
    bool is_disowned =
        reader->flags->has_no_builtins || g_hash_table_contains(reader->flags->not_builtin, name);

    *function = (Function){.name = name,
                           .parameters = arena_list(),
                           .locals = arena_list(),
                           .span = place_span(reader, place),
                           .declared = is_intrinsic ? 0 : never,
                           .is_external = clang_getCursorLinkage(first) == CXLinkage_External};
    function->is_library =
        is_intrinsic || (!is_disowned && (is_builtin(first) || (place.source && place.source->is_system)));
    return function;
}

static void merge_function(Reader *reader, Entity *entity, CXCursor declaration)
{
    Function *function = entity->function;
    const Attributes *attributes = &entity->attributes;
    CXType type = clang_getCanonicalType(clang_getCursorType(declaration));
    bool is_users = place_is_users(place_of_name(reader, declaration));

    function->type = types_lower(reader, type);
    function->declared = MIN(function->declared, entity->declared);
    function->is_variadic = type.kind == CXType_FunctionProto && clang_isFunctionTypeVariadic(type);
    function->is_noreturn |=
        attributes->is_noreturn ||
        g_str_has_suffix(string_take(clang_getTypeSpelling(type)), " __attribute__((noreturn))");
    function->is_const = attributes->is_const;
    function->is_pure = attributes->is_pure;
    function->is_replaceable = attributes->is_weak || g_hash_table_contains(reader->weak, function->name);
    function->is_address_taken |= attributes->is_entry;
    entity->has_outside_body |= !clang_Cursor_isFunctionInlined(declaration) ||
                                (clang_Cursor_getStorageClass(declaration) == CX_SC_Extern) !=
                                    (reader->flags->has_gnu_inline || attributes->is_gnu_inline);
    if (clang_isCursorDefinition(declaration)) {
        function->is_library &= !is_users;
        entity->definition = declaration;
    }
}

void entity_merge(Reader *reader, Entity *entity)
{
    for (guint index = 0; index < entity->declarations->len; index++) {
        CXCursor declaration = g_array_index(entity->declarations, CXCursor, index);
        bool is_function = declaration.kind == CXCursor_FunctionDecl;

        if (is_function && !entity->function) {
            entity->function = function_new(reader, clang_getCanonicalCursor(declaration));
            g_hash_table_insert(reader->by_function, entity->function, entity);
        }
        if (!is_function && !entity->variable)
            entity->variable = variable_new(reader, clang_getCanonicalCursor(declaration));
        attributes_read(reader, declaration, &entity->attributes);
        (is_function ? merge_function : merge_variable)(reader, entity, declaration);
    }
    g_array_set_size(entity->declarations, 0);
}

void entity_reach(Reader *reader, Entity *entity)
{
    entity_merge(reader, entity);
    if (!entity->is_reached && !(entity->variable && entity->variable->owner))
        g_ptr_array_add(reader->reached, entity);
    entity->is_reached = true;
}

Entity *entity_declare(Reader *reader, CXCursor declaration)
{
    Entity *entity = entity_of(reader, declaration);

    if (!g_hash_table_contains(reader->declarations, &declaration)) {
        cursor_table_set(reader->declarations, declaration, entity);
        g_array_append_val(entity->declarations, declaration);
    }
    return entity;
}

Entity *entity_mention(Reader *reader, CXCursor declaration)
{
    Entity *entity = entity_declare(reader, declaration);

    entity_reach(reader, entity);
    return entity;
}

void entity_expose(Reader *reader, Entity *entity)
{
    entity_reach(reader, entity);
    if (entity->function)
        entity->function->is_address_taken = true;
    else
        entity->variable->is_irregular = entity->variable->is_address_taken = true;
}

Variable *entities_variable(Reader *reader, CXCursor declaration)
{
    return entity_mention(reader, declaration)->variable;
}

Function *entities_function(Reader *reader, CXCursor declaration)
{
    Entity *entity = entity_mention(reader, declaration);

    entity->address_uses++;
    return entity->function;
}

void entities_note_call(Reader *reader, const Function *function)
{
    /* These return twice, or tie a value to the caller's own frame. */
    static const char frame_bound[] =
        "setjmp _setjmp sigsetjmp __sigsetjmp __builtin_setjmp vfork getcontext swapcontext alloca "
        "__builtin_alloca* __builtin_frame_address __builtin_return_address __builtin_apply* "
        "__builtin_va_arg_pack*";
    Entity *entity = g_hash_table_lookup(reader->by_function, function);

    entity->address_uses--;
    if (reader->function && (entity->attributes.returns_twice || word_is_among(function->name, frame_bound)))
        reader->function->is_irregular = true;
}

bool entities_is_overloaded(const Reader *reader, const Function *function)
{
    return ((const Entity *)g_hash_table_lookup(reader->by_function, function))->attributes.is_overloaded;
}
