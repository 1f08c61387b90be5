/* declarations.c: which of the unit's functions and globals are lowered and listed.
 *
 * Lowering starts from what the main file defines and what other files can reach, and follows names. */
#include "front/entities.h"

#include <string.h>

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

        Entity *entity = entity_declare(reader, cursor);
        Place place = place_of_name(reader, cursor);
        entity->declared = MIN(entity->declared, place_position(place));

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

/* For what an alias, a cleanup or a pragma names. */
static void expose(Reader *reader, const char *name)
{
    Entity *entity = g_hash_table_lookup(reader->file_scope, name);

    if (entity)
        entity_expose(reader, entity);
}

static void lower_reached(Reader *reader)
{
    g_autoptr(GList) weak = g_list_sort(g_hash_table_get_keys(reader->weak), (GCompareFunc)strcmp);

    for (const GList *name = weak; name; name = name->next)
        expose(reader, name->data);
    for (guint lowered = 0, exposed = 0; !reader->error;) {
        if (exposed < reader->named_targets->len)
            expose(reader, reader->named_targets->pdata[exposed++]);
        else if (lowered < reader->reached->len)
            entity_lower(reader, reader->reached->pdata[lowered++]);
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
    function->is_renamed = attributes->is_renamed;
    if (!function->body)
        return;

    /* Under another symbol it can be called by another name. */
    function->is_address_taken |= attributes->is_renamed;
    function->is_replaceable |=
        function->is_external && (!entity->has_outside_body ||
                                  (reader->flags->is_interposable &&
                                   clang_getCursorVisibility(entity->definition) == CXVisibility_Default));
}

static bool is_users_code(const Reader *reader, const Entity *entity)
{
    return !clang_Cursor_isNull(entity->definition) &&
           place_is_users(place_of_name(reader, entity->definition));
}

/* The runtime, which comes first in a changed file, calls these in the C library. */
static void check_name(Reader *reader, const Entity *entity)
{
    static const char runtime_calls[] = "malloc calloc realloc free aligned_alloc posix_memalign sched_yield "
                                        "sched_getaffinity sched_setaffinity "
                                        "sched_getcpu get_nprocs sigprocmask syscall nanosleep qsort getenv "
                                        "getrlimit clock_gettime pthread_* omp_* GOMP_*";
    const Function *function = entity->function;
    const char *name = function ? function->name : entity->variable->name;
    Span span = function ? function->span : entity->variable->span;
    bool is_defined = function ? is_users_code(reader, entity) : entity->variable->is_defined;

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
    if (!is_users_code(reader, entity))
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
        entity_merge(reader, entity);
        if (is_root(reader, entity))
            entity_reach(reader, entity);
    }
    lower_reached(reader);
    each (Entity, entity, defined)
        if (!clang_Cursor_isNull(entity->definition) || (entity->variable && entity->variable->is_defined))
            list_entity(reader, entity, listed, definitions);
    each (Entity, entity, reader->reached)
        list_entity(reader, entity, listed, definitions);
    marks_finish(reader, definitions);
}
