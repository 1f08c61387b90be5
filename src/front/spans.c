/* spans.c: the bytes that spell each node, and whether they spell nothing else.
 *
 * Ranges are widened bottom-up to whole macro uses. An edge that lies in a macro use is then judged
 * top-down: it is clean if that use gives no token to a parent or a sibling. */
#include "front/syntax.h"

#include <string.h>

typedef struct {
    bool begin, end;
} Edges;

/* What a copy of a node's text would repeat to ill effect. */
enum { HOLDS_UNIQUE = 1, HOLDS_CASE = 2 };

static bool ends_with_semicolon(const Syntax *syntax)
{
    switch ((int)syntax->kind) {
    case SYNTAX_EVALUATE:
    case CXCursor_ReturnStmt:
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
    case CXCursor_GotoStmt:
    case CXCursor_IndirectGotoStmt:
    case CXCursor_DoStmt:
    case CXCursor_GCCAsmStmt:
        return true;
    default:
        return false;
    }
}

/* Whether the last token of `syntax` is that of its last child. */
static bool ends_with_child(const Syntax *syntax)
{
    switch (syntax->kind) {
    case CXCursor_UnaryOperator:
        return clang_getCursorUnaryOperatorKind(syntax->cursor) > CXUnaryOperator_PostDec;
    case CXCursor_VarDecl:
        return !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(syntax->cursor));
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
    case CXCursor_ConditionalOperator:
    case CXCursor_CStyleCastExpr:
    case CXCursor_CompoundLiteralExpr:
    case CXCursor_FunctionDecl:
    case CXCursor_IfStmt:
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_SwitchStmt:
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
    case CXCursor_LabelStmt:
        return true;
    default:
        return syntax_is_conversion(syntax);
    }
}

static void take_semicolon(Syntax *syntax)
{
    const Source *source = syntax->place.source;
    const Token *next = ranges_from(source->tokens, syntax->range.end);

    if (syntax->last && syntax->last->ends_statement)
        return;
    if (next && *next->text == ';')
        syntax->range.end = next->range.end;
    else
        syntax->is_ragged = true;
}

static void widen_end(const Reader *reader, Syntax *syntax)
{
    const Source *source = syntax->place.source;
    CXSourceLocation location = clang_getRangeEnd(syntax->extent);
    CXFile file = NULL, spelled_file = NULL;
    unsigned end = 0, spelled_end = 0;

    /* An end in a macro's argument is given as the start of that macro's use. */
    clang_getExpansionLocation(location, &file, NULL, NULL, &end);
    clang_getSpellingLocation(location, &spelled_file, NULL, NULL, &spelled_end);
    bool is_in_argument = spelled_file != file || spelled_end != end;

    if (g_hash_table_lookup(reader->sources, file) != source || end < syntax->range.begin) {
        syntax->is_ragged = true;
        return;
    }
    syntax->last = ranges_at(source->expansions, is_in_argument ? end : end - 1);
    syntax->is_ragged = is_in_argument && !syntax->last;
    syntax->range.end = syntax->last ? syntax->last->range.end : end;
}

static void widen(const Reader *reader, Syntax *syntax)
{
    for (int index = 0; index < syntax->count; index++)
        if (syntax->child[index])
            widen(reader, syntax->child[index]);

    syntax->place = place_of(reader, clang_getRangeStart(syntax->extent));
    syntax->span = place_span(reader, syntax->place);
    if (!place_is_users(syntax->place))
        return;
    syntax->first = ranges_at(syntax->place.source->expansions, syntax->place.offset);
    syntax->range.begin = syntax->range.end =
        syntax->first ? syntax->first->range.begin : syntax->place.offset;
    widen_end(reader, syntax);

    const Syntax *last = syntax_last(syntax);
    if (ends_with_semicolon(syntax) && !syntax->is_ragged) {
        take_semicolon(syntax);
    } else if (last && syntax_is_statement(last) && ends_with_child(syntax)) {
        syntax->is_ragged |= last->is_ragged || last->place.source != syntax->place.source;
        if (last->place.source == syntax->place.source)
            syntax->range.end = MAX(syntax->range.end, last->range.end);
    }
}

/* The token, if it lies within `range` and outside all macro uses. */
static const Token *plain_token(const Source *source, unsigned index, Range range)
{
    if (index >= source->tokens->len)
        return NULL;

    const Token *token = &g_array_index(source->tokens, Token, index);
    bool is_inside = token->range.begin >= range.begin && token->range.end <= range.end;
    return is_inside && !ranges_at(source->expansions, token->range.begin) ? token : NULL;
}

/* `gap` runs from the sibling before, or the start of the parent, to the child. */
static bool begins_cleanly(const Syntax *parent, Edges edges, const Syntax *child, Range gap)
{
    if (clang_equalLocations(clang_getRangeStart(parent->extent), clang_getRangeStart(child->extent)))
        return edges.begin;
    if (!child->first->is_tidy || gap.begin > gap.end || parent->first == child->first)
        return false;
    if (syntax_is_statement(child))
        return true;

    /* The operator or bracket before an expression must be in plain sight. */
    const Source *source = child->place.source;
    const Token *token = plain_token(source, ranges_search(source->tokens, gap.end) - 1, gap);
    if (!token)
        return false;
    if (*token->text == ')')
        return parent->kind == CXCursor_CStyleCastExpr;
    return token->kind == CXToken_Punctuation ? !word_is_among(token->text, "] }")
                                              : word_is_among(token->text, "return case");
}

/* `gap` runs from the child to the sibling after, or the end of the parent. */
static bool ends_cleanly(const Syntax *parent, Edges edges, const Syntax *child, Range gap)
{
    if (child == syntax_last(parent) && ends_with_child(parent))
        return edges.end;
    if (!child->last->is_tidy || gap.begin > gap.end || (parent->last == child->last && !edges.end))
        return false;
    if (syntax_is_statement(child))
        return parent->last != child->last;

    const Source *source = child->place.source;
    const Token *token = plain_token(source, ranges_search(source->tokens, gap.begin), gap);
    if (token && parent->kind == CXCursor_MemberRefExpr)
        return word_is_among(token->text, ". ->");
    return token && token->kind == CXToken_Punctuation;
}

/* The nearest child on one side of `index` that has text of its own in the same file. */
static const Syntax *neighbour(const Syntax *parent, int index, int direction)
{
    for (index += direction; index >= 0 && index < parent->count; index += direction) {
        const Syntax *sibling = parent->child[index];

        if (sibling)
            return sibling->place.source == parent->place.source ? sibling : NULL;
    }
    return NULL;
}

static Edges edges_of_child(const Syntax *parent, Edges edges, int index)
{
    const Syntax *child = parent->child[index];
    const Syntax *before = neighbour(parent, index, -1), *after = neighbour(parent, index, 1);
    Range gap_before = {before ? before->range.end : parent->range.begin, child->range.begin};
    Range gap_after = {child->range.end, after ? after->range.begin : parent->range.end};

    if (child->place.source != parent->place.source)
        return (Edges){!child->first, !child->last && !child->is_ragged};
    return (Edges){!child->first || begins_cleanly(parent, edges, child, gap_before),
                   !child->is_ragged && (!child->last || ends_cleanly(parent, edges, child, gap_after))};
}

static bool meets(GArray *ranges, Range range)
{
    const Range *next = ranges_from(ranges, range.begin);

    return next && next->begin < range.end;
}

static unsigned branch_at(const Source *source, unsigned offset)
{
    unsigned index = ranges_search(source->directives, offset);

    return index ? g_array_index(source->directives, Directive, index - 1).branch : 0;
}

static unsigned own_hazards(const Syntax *syntax)
{
    switch (syntax->kind) {
    case CXCursor_LabelStmt:
    case CXCursor_GCCAsmStmt:
        return HOLDS_UNIQUE;
    case CXCursor_VarDecl:
        return clang_Cursor_getStorageClass(syntax->cursor) == CX_SC_Static ? HOLDS_UNIQUE : 0;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        return HOLDS_CASE;
    default:
        return 0;
    }
}

/* Returns the hazards that it holds. */
static unsigned judge_tree(const Reader *reader, Syntax *syntax, Edges edges)
{
    const Source *source = reader->main;
    unsigned hazards = own_hazards(syntax);
    Range range = syntax->range;

    for (int index = 0; index < syntax->count; index++)
        if (syntax->child[index])
            hazards |= judge_tree(reader, syntax->child[index], edges_of_child(syntax, edges, index));
    if (syntax->kind == CXCursor_SwitchStmt)
        hazards &= ~HOLDS_CASE;
    if (syntax->place.source != source)
        return hazards;

    syntax->span.begin = range.begin;
    syntax->span.end = range.end;
    bool is_whole = edges.begin && edges.end && range.begin < range.end && !meets(source->barriers, range);
    syntax->span.is_exact = is_whole && branch_at(source, range.begin) == branch_at(source, range.end);
    syntax->span.crosses_branches = is_whole && !syntax->span.is_exact;
    syntax->span.is_copyable =
        syntax->span.is_exact && !hazards && !meets(source->active, range) && !meets(source->unique, range);
    return hazards;
}

void spans_prepare(const Reader *reader)
{
    const Source *source = reader->main;

    for (guint index = 0; index < source->directives->len; index++) {
        const Directive *directive = &g_array_index(source->directives, Directive, index);
        bool is_pragma = strcmp(directive->name, "pragma") == 0;

        if (!directive->is_inert)
            g_array_append_val(source->active, directive->range);
        if (is_pragma ? word_is_among(tokens_text(directive->operands, 0), "push_macro pop_macro")
                      : !directive_is_condition(directive) &&
                            !word_is_among(directive->name, "else endif error warning"))
            g_array_append_val(source->barriers, directive->range);
    }
}

/* A definition may start with a macro, such as one for `static`, but must not come out of one. */
static Edges edges_of_definition(const Reader *reader, const Syntax *definition)
{
    Place name = place_of(reader, clang_getCursorLocation(definition->cursor));
    const Expansion *first = definition->first;
    bool is_specifier = first && first->is_tidy && first->range.end <= name.offset && first->macro &&
                        !strpbrk(first->macro->text, ";}");

    return (Edges){!first || is_specifier, !definition->last && !definition->is_ragged};
}

void spans_measure(const Reader *reader, Syntax *definition)
{
    widen(reader, definition);
    judge_tree(reader, definition, edges_of_definition(reader, definition));
}
