/* definitions.c: lowering one function's parameters and body, or one global's initializer. */
#include "front/entities.h"
#include "ir/walk.h"

#include <string.h>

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
                        entities_variable(reader, clang_Cursor_getArgument(definition->cursor, index)));
    for (int index = 0; index < definition->count; index++) {
        const Syntax *child = definition->child[index];
        if (child->kind != CXCursor_ParmDecl)
            continue;

        GPtrArray *sizes = sizes_lower(reader, child, child->count);
        if (sizes_have_effects(sizes))
            g_ptr_array_extend(effects, sizes, NULL, NULL);
        else if (sizes->len)
            sizes_attach(child, entities_variable(reader, child->cursor), sizes);
    }
    return effects;
}

static bool is_assembly(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_OPAQUE && strcmp(node->text, "asm") == 0;
}

/* libclang's tree does not show the labels of an `asm goto`. */
static bool has_hidden_jump(const Syntax *definition, const Node *body)
{
    return ir_find(body, is_assembly, NULL) && strstr(cursor_print(definition->cursor, false), " goto (");
}

static void lower_function(Reader *reader, const Entity *entity, Syntax *definition)
{
    Function *function = entity->function;
    const Syntax *body = syntax_last(definition);

    if (!body || body->kind != CXCursor_CompoundStmt || !place_is_users(definition->place))
        return;
    reader->function = function;
    g_hash_table_remove_all(reader->labels);
    marks_apply(reader, definition);
    function->span = definition->span;
    function->is_irregular |= has_old_style_parameters(definition);

    GPtrArray *effects = lower_parameters(reader, definition);
    function->body = lower_statement(reader, body);
    function->is_irregular |= has_hidden_jump(definition, function->body);
    if (effects->len) {
        Node *entry = syntax_stamp_part(body, lower_opaque_of(reader, body, "array length", effects));

        function->body = syntax_stamp_part(body, ir_node(NODE_BLOCK, NULL, 2, entry, function->body));
        function->is_irregular = true;
    }
    reader->function = NULL;
}

/* A system header's code is not lowered, so what it shares with the user's code must be exposed. */
static enum CXChildVisitResult expose_shared(CXCursor cursor, G_GNUC_UNUSED CXCursor parent,
                                             CXClientData data)
{
    Reader *reader = data;
    if (cursor.kind != CXCursor_DeclRefExpr)
        return CXChildVisit_Recurse;

    CXCursor declaration = clang_getCursorReferenced(cursor);
    enum CXLinkageKind linkage = clang_getCursorLinkage(declaration);
    if ((declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_FunctionDecl) ||
        linkage == CXLinkage_NoLinkage)
        return CXChildVisit_Continue;

    Entity *entity = entity_mention(reader, declaration);
    if (entity->function ? !entity->function->is_library : entity->variable->is_defined)
        entity_expose(reader, entity);
    return CXChildVisit_Continue;
}

void entity_lower(Reader *reader, const Entity *entity)
{
    if (clang_Cursor_isNull(entity->definition))
        return;
    if (entity->function && !place_is_users(place_of_name(reader, entity->definition))) {
        clang_visitChildren(entity->definition, expose_shared, reader);
        return;
    }

    Syntax *syntax = syntax_read(reader, entity->definition);
    if (syntax && entity->function)
        lower_function(reader, entity, syntax);
    else if (syntax)
        entity->variable->initializer = lower_initializer(reader, syntax, entity->variable->type);
    syntax_free(syntax);
}
