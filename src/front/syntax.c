/* syntax.c: copying libclang's tree for one definition, with its quirks removed. */
#include "front/syntax.h"

enum { DEEPEST_NESTING = 2000 };

typedef struct {
    Reader *reader;
    const Syntax *parent;
    GPtrArray *children;
    int depth;
} Visit;

bool syntax_is_statement(const Syntax *syntax)
{
    return clang_isStatement(syntax->kind) || syntax->kind == SYNTAX_EVALUATE;
}

bool syntax_is_expression(const Syntax *syntax)
{
    return clang_isExpression(syntax->kind);
}

bool syntax_is_conversion(const Syntax *syntax)
{
    return syntax->kind == CXCursor_UnexposedExpr && syntax->count == 1 &&
           clang_equalRanges(syntax->extent, syntax->child[0]->extent);
}

Syntax *syntax_last(const Syntax *syntax)
{
    return syntax->count ? syntax->child[syntax->count - 1] : NULL;
}

Node *syntax_stamp(const Syntax *syntax, Node *node)
{
    node->origin = node;
    node->span = syntax->span;
    node->is_off = syntax->is_off;
    node->has_directive = syntax->has_directive;
    node->is_openmp = syntax->is_openmp;
    return node;
}

Node *syntax_stamp_part(const Syntax *syntax, Node *node)
{
    node->origin = node;
    node->span = syntax->span;
    node->span.is_exact = node->span.is_copyable = node->span.crosses_branches = false;
    return node;
}

void syntax_free(Syntax *syntax)
{
    if (!syntax)
        return;
    for (int index = 0; index < syntax->count; index++)
        syntax_free(syntax->child[index]);
    g_free(syntax->child);
    g_free(syntax);
}

/* `a ?: b` shows `a` three times, and sizeof shows variable lengths twice. */
static bool is_repeated(const Visit *visit, CXSourceRange extent)
{
    if (visit->parent->kind != CXCursor_UnexposedExpr && visit->parent->kind != CXCursor_UnaryExpr)
        return false;
    each (const Syntax, sibling, visit->children)
        if (syntax_is_expression(sibling) && clang_equalRanges(sibling->extent, extent))
            return true;
    return false;
}

/* A statement with attributes or a loop pragma is wrapped in a cursor of its own. */
static Syntax *unwrap(Syntax *syntax)
{
    if (syntax->kind != CXCursor_UnexposedStmt || syntax->count != 1)
        return syntax;

    Syntax *inner = syntax->child[0];
    if (inner->kind == CXCursor_NullStmt) {
        inner->extent = syntax->extent;
    } else {
        inner->has_directive = true;
    }
    syntax->count = 0;
    syntax_free(syntax);
    return inner;
}

static Syntax *read_tree(Reader *reader, CXCursor cursor, CXSourceRange extent, int depth);

static enum CXChildVisitResult read_child(CXCursor cursor, G_GNUC_UNUSED CXCursor parent, CXClientData data)
{
    Visit *visit = data;

    if (clang_isAttribute(cursor.kind))
        return CXChildVisit_Continue;

    /* libclang gives a `__label__` declaration the kind of a statement, and crashes if asked about it. */
    if (cursor.kind == CXCursor_LabelStmt && visit->parent->kind == CXCursor_DeclStmt)
        return CXChildVisit_Continue;

    CXSourceRange extent = clang_getCursorExtent(cursor);
    if (!is_repeated(visit, extent))
        g_ptr_array_add(visit->children, unwrap(read_tree(visit->reader, cursor, extent, visit->depth + 1)));
    return visit->reader->error ? CXChildVisit_Break : CXChildVisit_Continue;
}

static Syntax *read_tree(Reader *reader, CXCursor cursor, CXSourceRange extent, int depth)
{
    Syntax *syntax = g_new(Syntax, 1);
    bool may_hold_code = depth == 0 || !clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_VarDecl ||
                         cursor.kind == CXCursor_TypedefDecl ||
                         (cursor.kind == CXCursor_ParmDecl && depth == 1);

    *syntax = (Syntax){.cursor = cursor, .kind = cursor.kind, .extent = extent};
    if (depth > DEEPEST_NESTING) {
        reader_fail(reader, place_of(reader, clang_getRangeStart(extent)),
                    arena_printf("the code nests more than %d deep", DEEPEST_NESTING));
    } else if (may_hold_code) {
        Visit visit = {reader, syntax, g_ptr_array_new(), depth};

        clang_visitChildren(cursor, read_child, &visit);
        syntax->count = (int)visit.children->len;
        syntax->child = (Syntax **)g_ptr_array_free(visit.children, false);
    }
    return syntax;
}

static bool holds_statement(const Syntax *parent, int index)
{
    switch (parent->kind) {
    case CXCursor_CompoundStmt:
        return true;
    case CXCursor_IfStmt:
        return index > 0;
    case CXCursor_ForStmt:
        return index == LOOP_START || index == LOOP_BODY;
    case CXCursor_DoStmt:
        return index == 0;
    case CXCursor_WhileStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_LabelStmt:
        return index == parent->count - 1;
    default:
        return false;
    }
}

static void wrap_evaluations(Syntax *syntax)
{
    for (int index = 0; index < syntax->count; index++) {
        Syntax *child = syntax->child[index];

        if (!child)
            continue;
        wrap_evaluations(child);
        if (syntax_is_expression(child) && holds_statement(syntax, index)) {
            Syntax *statement = syntax->child[index] = g_new(Syntax, 1);

            *statement =
                (Syntax){child->cursor, SYNTAX_EVALUATE, child->extent, g_new(Syntax *, 1), .count = 1};
            statement->child[0] = child;
        }
    }
}

Syntax *syntax_read(Reader *reader, CXCursor definition)
{
    Syntax *syntax = read_tree(reader, definition, clang_getCursorExtent(definition), 0);

    if (!reader->error)
        loop_headers_fill(reader, syntax);
    if (reader->error) {
        syntax_free(syntax);
        return NULL;
    }
    wrap_evaluations(syntax);
    spans_measure(reader, syntax);
    return syntax;
}
