/* statements.c: lowering statements and the declarations among them. */
#include "front/syntax.h"

static Node *statement_at(Reader *reader, const Syntax *syntax, int index)
{
    return index < syntax->count && syntax->child[index] ? lower_statement(reader, syntax->child[index])
                                                         : NULL;
}

static Node *expression_at(Reader *reader, const Syntax *syntax, int index)
{
    return index < syntax->count && syntax->child[index] ? lower_expression(reader, syntax->child[index])
                                                         : NULL;
}

static bool has_initializer(const Syntax *declaration)
{
    return declaration->kind == CXCursor_VarDecl &&
           !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(declaration->cursor));
}

Node *lower_initializer(Reader *reader, const Syntax *declaration, const Type *type)
{
    if (!has_initializer(declaration))
        return NULL;

    const Syntax *value = syntax_last(declaration);
    return value->kind == CXCursor_InitListExpr ? lower_list(reader, value, type)
                                                : lower_expression(reader, value);
}

static Node *lower_definition(Reader *reader, const Syntax *syntax, Variable *variable)
{
    Node *initializer = lower_initializer(reader, syntax, variable->type);
    bool is_automatic = variable->storage == STORAGE_AUTOMATIC;
    Node *definition = ir_node(NODE_DEFINITION, NULL, 1, is_automatic ? initializer : NULL);

    definition->variable = variable;
    if (!is_automatic)
        variable->initializer = initializer;
    g_ptr_array_add(reader->function->locals, variable);
    g_hash_table_add(reader->unit->names, (char *)variable->name);
    return syntax_stamp_part(syntax, definition);
}

static Node *lower_declaration(Reader *reader, const Syntax *syntax)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    g_autoptr(GPtrArray) lengths = g_ptr_array_new();
    const char *oddity = NULL;

    for (int index = 0; index < syntax->count; index++) {
        const Syntax *child = syntax->child[index];
        if (child->kind != CXCursor_VarDecl && child->kind != CXCursor_TypedefDecl)
            continue;

        GPtrArray *sizes = sizes_lower(reader, child, child->count - has_initializer(child));
        Variable *variable =
            child->kind == CXCursor_VarDecl ? entities_variable(reader, child->cursor) : NULL;
        Attributes attributes = {0};

        if (sizes_have_effects(sizes))
            oddity = "array length with side effects";
        else if (variable && sizes->len)
            sizes_attach(child, variable, sizes);
        g_ptr_array_extend(lengths, sizes, NULL, NULL);
        if (!variable || !variable->owner)
            continue;
        attributes_read(reader, child->cursor, &attributes);
        if (attributes.has_cleanup)
            oddity = "cleanup attribute";
        g_ptr_array_add(children, lower_definition(reader, child, variable));
    }
    g_ptr_array_extend(children, lengths, NULL, NULL);
    return oddity ? lower_opaque_of(reader, syntax, oddity, children)
                  : ir_node_of_list(NODE_DECLARATION, NULL, children);
}

static Node *lower_block(Reader *reader, const Syntax *syntax)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new();

    for (int index = 0; index < syntax->count; index++)
        g_ptr_array_add(statements, statement_at(reader, syntax, index));
    return ir_node_of_list(NODE_BLOCK, NULL, statements);
}

/* With __label__, a function can have several labels of one name. All but the first get a number. */
static const char *label_name(Reader *reader, CXCursor label)
{
    CXSourceLocation location = clang_getCursorLocation(label);
    char *name = (char *)cursor_name(label);
    GArray *namesakes = g_hash_table_lookup(reader->labels, name);
    guint index = 0;

    if (!namesakes)
        g_hash_table_insert(reader->labels, name, namesakes = array_new(sizeof location));
    while (index < namesakes->len &&
           !clang_equalLocations(g_array_index(namesakes, CXSourceLocation, index), location))
        index++;
    if (index == namesakes->len)
        g_array_append_val(namesakes, location);
    if (index == 0)
        return name;
    reader->function->is_irregular = true;
    return arena_printf("%s.%u", name, index);
}

static Node *lower_case(Reader *reader, const Syntax *syntax)
{
    Node *bounds[2] = {NULL, NULL};

    for (int index = 0; index < MIN(syntax->count - 1, 2); index++) {
        bounds[index] = lower_constant(reader, syntax->child[index]);
        if (!bounds[index])
            bounds[index] = expression_at(reader, syntax, index);
    }
    return ir_node(NODE_CASE, NULL, 3, bounds[0], bounds[1], statement_at(reader, syntax, syntax->count - 1));
}

static Node *with_text(Node *node, const char *text)
{
    node->text = text;
    return node;
}

/* Lowers the children in order. Each letter of `roles` is one child of the result: `s` for the next
 * child as a statement, `e` as an expression, `-` for none. */
static Node *lower_parts(Reader *reader, const Syntax *syntax, NodeKind kind, const char *roles)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();

    for (int index = 0; *roles; roles++)
        g_ptr_array_add(parts, *roles == '-'   ? NULL
                               : *roles == 's' ? statement_at(reader, syntax, index++)
                                               : expression_at(reader, syntax, index++));
    return ir_node_of_list(kind, NULL, parts);
}

static Node *lower_unstamped(Reader *reader, const Syntax *syntax)
{
    switch ((int)syntax->kind) {
    case SYNTAX_EVALUATE:
        return lower_parts(reader, syntax, NODE_EVALUATE, "e");
    case CXCursor_CompoundStmt:
    case CXCursor_NullStmt:
        return lower_block(reader, syntax);
    case CXCursor_DeclStmt:
        return lower_declaration(reader, syntax);
    case CXCursor_IfStmt:
        return lower_parts(reader, syntax, NODE_IF, "ess");
    case CXCursor_ForStmt:
        return lower_parts(reader, syntax, NODE_FOR, "sees");
    case CXCursor_WhileStmt:
        return lower_parts(reader, syntax, NODE_WHILE, "-e-s");
    case CXCursor_DoStmt: {
        Node *body = statement_at(reader, syntax, 0);
        return ir_node(NODE_DO, NULL, 4, NULL, expression_at(reader, syntax, 1), NULL, body);
    }
    case CXCursor_SwitchStmt:
        return lower_parts(reader, syntax, NODE_SWITCH, "es");
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        return lower_case(reader, syntax);
    case CXCursor_LabelStmt:
        return with_text(lower_parts(reader, syntax, NODE_LABEL, "s"), label_name(reader, syntax->cursor));
    case CXCursor_GotoStmt:
        return with_text(ir_node(NODE_GOTO, NULL, 0),
                         label_name(reader, clang_getCursorReferenced(syntax->child[0]->cursor)));
    case CXCursor_BreakStmt:
        return ir_node(NODE_BREAK, NULL, 0);
    case CXCursor_ContinueStmt:
        return ir_node(NODE_CONTINUE, NULL, 0);
    case CXCursor_ReturnStmt:
        return lower_parts(reader, syntax, NODE_RETURN, "e");
    case CXCursor_IndirectGotoStmt:
        reader->function->is_irregular = true;
        return lower_opaque(reader, syntax, "computed goto");
    case CXCursor_GCCAsmStmt:

        return lower_opaque(reader, syntax, "asm");
    default:
        return lower_opaque(reader, syntax, "unusual statement");
    }
}

Node *lower_statement(Reader *reader, const Syntax *syntax)
{
    return syntax_stamp(syntax, lower_unstamped(reader, syntax));
}
