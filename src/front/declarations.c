/* declarations.c: one Variable or Function for each entity, merged from all its declarations.
 *
 * Lowering starts from what the main file defines and what other files can reach, and follows names. */
#include "front/syntax.h"
#include "ir/walk.h"

#include <string.h>

typedef struct {
    Variable *variable; /* one of these two */
    Function *function;
    GArray *declarations; /* of CXCursor: those that are not merged in yet */
    CXCursor definition;  /* a body or initializer to lower; or the null cursor */
    Attributes attributes;
    unsigned declared;
    int address_uses;
    bool is_reached, has_unknown_attribute;
    bool has_outside_body; /* it is not just an inline definition */
} Entity;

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

static Place place_of_name(const Reader *reader, CXCursor declaration)
{
    return place_of(reader, clang_getCursorLocation(declaration));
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
    if (is_users && clang_isCursorDefinition(declaration)) {
        function->is_library = false;
        if (!clang_Cursor_isNull(clang_getCursorDefinition(declaration)))
            entity->definition = declaration;
    }
}

/* Makes the entity's Variable or Function, and brings it up to date. */
static void merge(Reader *reader, Entity *entity)
{
    for (guint index = 0; index < entity->declarations->len; index++) {
        CXCursor declaration = g_array_index(entity->declarations, CXCursor, index);
        bool is_function = declaration.kind == CXCursor_FunctionDecl;

        if (is_function && !entity->function)
            entity->function = function_new(reader, clang_getCanonicalCursor(declaration));
        if (!is_function && !entity->variable)
            entity->variable = variable_new(reader, clang_getCanonicalCursor(declaration));
        g_hash_table_insert(reader->by_function, entity->function, entity);
        attributes_read(reader, declaration, &entity->attributes);
        (is_function ? merge_function : merge_variable)(reader, entity, declaration);
    }
    g_array_set_size(entity->declarations, 0);
}

static void reach(Reader *reader, Entity *entity)
{
    merge(reader, entity);
    if (!entity->is_reached && !(entity->variable && entity->variable->owner))
        g_ptr_array_add(reader->reached, entity);
    entity->is_reached = true;
}

static Entity *mention(Reader *reader, CXCursor declaration)
{
    Entity *entity = entity_of(reader, declaration);

    if (!g_hash_table_contains(reader->declarations, &declaration)) {
        cursor_table_set(reader->declarations, declaration, entity);
        g_array_append_val(entity->declarations, declaration);
    }
    reach(reader, entity);
    return entity;
}

Variable *declarations_variable(Reader *reader, CXCursor declaration)
{
    return mention(reader, declaration)->variable;
}

Function *declarations_function(Reader *reader, CXCursor declaration)
{
    Entity *entity = mention(reader, declaration);

    entity->address_uses++;
    return entity->function;
}

void declarations_note_call(Reader *reader, const Function *function)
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

bool declarations_is_overloaded(const Reader *reader, const Function *function)
{
    return ((const Entity *)g_hash_table_lookup(reader->by_function, function))->attributes.is_overloaded;
}

/* Old-style parameters are declared after the parenthesis, so a `;` comes just before the body. */
static bool has_old_style_parameters(const Syntax *definition)
{
    const Syntax *body = syntax_last(definition);
    GArray *tokens = definition->place.source->tokens;

    if (clang_Cursor_getNumArguments(definition->cursor) <= 0)
        return false;
    return clang_getCursorType(definition->cursor).kind == CXType_FunctionNoProto ||
           (!body->first && *tokens_text(tokens, ranges_search(tokens, body->range.begin) - 1) == ';');
}

/* Returns the expressions that run on entry and have effects. */
static GPtrArray *lower_parameters(Reader *reader, const Syntax *definition)
{
    GPtrArray *effects = arena_list();
    int count = clang_Cursor_getNumArguments(definition->cursor);

    for (int index = 0; index < count; index++)
        g_ptr_array_add(reader->function->parameters,
                        declarations_variable(reader, clang_Cursor_getArgument(definition->cursor, index)));
    for (int index = 0; index < definition->count; index++) {
        const Syntax *child = definition->child[index];
        if (child->kind != CXCursor_ParmDecl)
            continue;

        GPtrArray *sizes = sizes_lower(reader, child, child->count);
        if (sizes_have_effects(sizes))
            g_ptr_array_extend(effects, sizes, NULL, NULL);
        else if (sizes->len)
            sizes_attach(child, declarations_variable(reader, child->cursor), sizes);
    }
    return effects;
}

static void lower_function(Reader *reader, const Entity *entity, Syntax *definition)
{
    Function *function = entity->function;
    const Syntax *body = syntax_last(definition);

    if (!body || body->kind != CXCursor_CompoundStmt || !place_is_users(definition->place))
        return;
    reader->function = function;
    marks_apply(reader, definition);
    function->span = definition->span;
    function->is_irregular |= has_old_style_parameters(definition);

    GPtrArray *effects = lower_parameters(reader, definition);
    function->body = lower_statement(reader, body);
    if (effects->len) {
        Node *entry = syntax_stamp_part(body, lower_opaque_of(reader, body, "array length", effects));

        function->body = syntax_stamp_part(body, ir_node(NODE_BLOCK, NULL, 2, entry, function->body));
        function->is_irregular = true;
    }
    reader->function = NULL;
}

static void lower_definition(Reader *reader, const Entity *entity)
{
    Syntax *syntax = clang_Cursor_isNull(entity->definition) ? NULL : syntax_read(reader, entity->definition);

    if (syntax && entity->function)
        lower_function(reader, entity, syntax);
    else if (syntax)
        entity->variable->initializer = lower_initializer(reader, syntax, entity->variable->type);
    syntax_free(syntax);
}

static enum CXChildVisitResult note_name(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData names)
{
    if (!clang_isDeclaration(cursor.kind))
        return CXChildVisit_Continue;
    if (cursor.kind != CXCursor_FieldDecl)
        g_hash_table_add(names, (char *)cursor_name(cursor));
    return CXChildVisit_Recurse;
}

/* libclang drops the attributes that only gcc knows, and warns. One outside all extents ends a declaration
 * or starts the next. */
static void blame_attributes(const Reader *reader, const GArray *unknown, CXCursor declaration,
                             Entity *entity)
{
    CXSourceRange extent = clang_getCursorExtent(declaration);
    Place begin = place_of(reader, clang_getRangeStart(extent)),
          end = place_of(reader, clang_getRangeEnd(extent));
    const GArray *tokens = begin.source ? begin.source->tokens : NULL;
    if (!tokens || end.source != begin.source)
        return;

    unsigned first = ranges_search(begin.source->tokens, begin.offset);
    unsigned last = ranges_search(begin.source->tokens, end.offset - 1);
    while (first > 0 && !word_is_among(tokens_text(tokens, first - 1), "; }"))
        first--;
    while (last < tokens->len && !word_is_among(tokens_text(tokens, last), "; }"))
        last++;
    for (guint index = 0; index < unknown->len; index++) {
        Place place = g_array_index(unknown, Place, index);
        unsigned at = ranges_search(begin.source->tokens, place.offset);

        entity->has_unknown_attribute |= place.source == begin.source && at >= first && at <= last;
    }
}

/* Notes every declaration at file scope. Returns the entities that the user's files define, in order. */
static GPtrArray *survey(Reader *reader, const GArray *cursors, const GArray *unknown_attributes)
{
    GPtrArray *defined = arena_list();

    for (guint index = 0; index < cursors->len; index++) {
        CXCursor cursor = g_array_index(cursors, CXCursor, index);
        if (!clang_isDeclaration(cursor.kind))
            continue;

        char *name = (char *)cursor_name(cursor);
        g_hash_table_add(reader->unit->names, name);
        if (cursor.kind == CXCursor_EnumDecl || cursor.kind == CXCursor_StructDecl ||
            cursor.kind == CXCursor_UnionDecl)
            clang_visitChildren(cursor, note_name, reader->unit->names);
        if (cursor.kind != CXCursor_VarDecl && cursor.kind != CXCursor_FunctionDecl)
            continue;

        Entity *entity = entity_of(reader, cursor);
        Place place = place_of_name(reader, cursor);
        entity->declared = MIN(entity->declared, place_position(place));
        g_array_append_val(entity->declarations, cursor);
        cursor_table_set(reader->declarations, cursor, entity);
        g_hash_table_insert(reader->file_scope, name, entity);
        if (!place_is_users(place))
            continue;
        if (unknown_attributes->len)
            blame_attributes(reader, unknown_attributes, cursor, entity);
        if (clang_isCursorDefinition(cursor) || clang_Cursor_hasAttrs(cursor) ||
            (cursor.kind == CXCursor_VarDecl && clang_Cursor_getStorageClass(cursor) != CX_SC_Extern))
            g_ptr_array_add(defined, entity);
    }
    return defined;
}

/* Whether its code may run even if nothing in the unit names it. */
static bool is_root(const Reader *reader, const Entity *entity)
{
    const Function *function = entity->function;

    if (!function)
        return entity->variable->is_defined;
    if (clang_Cursor_isNull(entity->definition))
        return false;
    return place_of_name(reader, entity->definition).source == reader->main || function->is_address_taken ||
           (function->is_external && entity->has_outside_body &&
            (!reader->unit->dialect.is_whole_program || strcmp(function->name, "main") == 0));
}

/* What an alias, a cleanup or a pragma names is used in ways that the tree does not show. */
static void expose(Reader *reader, const char *name)
{
    Entity *entity = g_hash_table_lookup(reader->file_scope, name);
    if (!entity)
        return;

    reach(reader, entity);
    if (entity->function)
        entity->function->is_address_taken = true;
    else
        entity->variable->is_irregular = entity->variable->is_address_taken = true;
}

static void lower_reached(Reader *reader)
{
    g_autoptr(GList) weak = g_hash_table_get_keys(reader->weak);

    for (const GList *name = weak = g_list_sort(weak, (GCompareFunc)strcmp); name; name = name->next)
        expose(reader, name->data);
    for (guint lowered = 0, exposed = 0; !reader->error;) {
        if (exposed < reader->named_targets->len)
            expose(reader, reader->named_targets->pdata[exposed++]);
        else if (lowered < reader->reached->len)
            lower_definition(reader, reader->reached->pdata[lowered++]);
        else
            break;
    }
}

static void finish_function(const Reader *reader, const Entity *entity)
{
    Function *function = entity->function;
    const Attributes *attributes = &entity->attributes;

    function->is_address_taken |= entity->address_uses > 0;
    function->is_irregular |=
        !function->is_library && (attributes->is_unusual || entity->has_unknown_attribute);
    if (!function->body)
        return;

    /* Under another symbol it can be called by another name. */
    function->is_address_taken |= attributes->is_renamed;
    function->is_replaceable |=
        function->is_external && (!entity->has_outside_body ||
                                  (reader->flags->is_interposable &&
                                   clang_getCursorVisibility(entity->definition) == CXVisibility_Default));
}

/* The runtime, which comes first in a changed file, calls these in the C library. */
static void check_name(Reader *reader, const Entity *entity)
{
    static const char runtime_calls[] =
        "malloc calloc realloc free aligned_alloc posix_memalign sched_* nanosleep qsort getenv getrlimit "
        "clock_gettime pthread_* omp_* GOMP_*";
    const Function *function = entity->function;
    const char *name = function ? function->name : entity->variable->name;
    Span span = function ? function->span : entity->variable->span;
    bool is_defined = function ? !clang_Cursor_isNull(entity->definition) : entity->variable->is_defined;

    if (is_defined && !reader->objection && word_is_among(name, runtime_calls))
        reader->objection = arena_printf("%s:%u:%u: heddle's runtime needs the library's `%s`", span.file,
                                         span.line, span.column, name);
}

static void list_entity(Reader *reader, Entity *entity, GHashTable *listed, GPtrArray *definitions)
{
    if (!g_hash_table_add(listed, entity))
        return;
    check_name(reader, entity);
    if (entity->variable) {
        entity->variable->is_irregular |= entity->has_unknown_attribute;
        g_ptr_array_add(reader->unit->globals, entity->variable);
        return;
    }
    finish_function(reader, entity);
    g_ptr_array_add(reader->unit->functions, entity->function);
    if (clang_Cursor_isNull(entity->definition))
        return;

    Definition definition = {entity->function, place_of_name(reader, entity->definition)};
    definition.place.source->has_unread_code |= !entity->function->body;
    g_ptr_array_add(definitions, arena_copy(&definition));
}

void declarations_read(Reader *reader, const GArray *cursors, const GArray *unknown_attributes)
{
    GPtrArray *defined = survey(reader, cursors, unknown_attributes), *definitions = arena_list();
    GHashTable *listed = arena_table();

    each (Entity, entity, defined) {
        merge(reader, entity);
        if (is_root(reader, entity))
            reach(reader, entity);
    }
    lower_reached(reader);
    each (Entity, entity, defined)
        if (!clang_Cursor_isNull(entity->definition) || (entity->variable && entity->variable->is_defined))
            list_entity(reader, entity, listed, definitions);
    each (Entity, entity, reader->reached)
        list_entity(reader, entity, listed, definitions);
    marks_finish(reader, definitions);
}
