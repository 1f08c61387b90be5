/* marks.c: which statement or function each pragma applies to. */
#include "front/syntax.h"

static bool is_loop(const Syntax *syntax)
{
    return syntax->kind == CXCursor_ForStmt || syntax->kind == CXCursor_WhileStmt ||
           syntax->kind == CXCursor_DoStmt;
}

/* Whether only directives and other pragmas stand between `pragma` and `syntax`. */
static bool leads_to(const Pragma *pragma, const Syntax *syntax)
{
    const Source *source = syntax->place.source;

    for (unsigned offset = pragma->range.end;;) {
        const Token *next = ranges_from(source->tokens, offset);
        if (!next || next->range.begin >= syntax->range.begin)
            return true;

        /* A macro use that belongs to no node expands to pragmas or to nothing. */
        const Expansion *expansion = ranges_at(source->expansions, next->range.begin);
        if (!expansion)
            return false;
        offset = expansion->range.end;
    }
}

/* Applies the pragmas that end after `from` and start no later than `syntax` does. */
static void claim_before(Reader *reader, Syntax *syntax, unsigned from)
{
    GArray *pragmas = syntax->place.source->pragmas;

    for (guint index = ranges_search(pragmas, from); index < pragmas->len; index++) {
        Pragma *pragma = &g_array_index(pragmas, Pragma, index);
        bool is_function = syntax->kind == CXCursor_FunctionDecl;

        if (pragma->range.begin > syntax->range.begin)
            break;
        if (pragma->kind == PRAGMA_OFF && (is_loop(syntax) || is_function) && leads_to(pragma, syntax)) {
            syntax->is_off = pragma->is_claimed = true;
        } else if (pragma->kind == PRAGMA_OPENMP && is_function) {
            reader->function->is_irregular = true;
        } else if (pragma->kind == PRAGMA_OPENMP) {
            syntax->is_openmp = pragma->is_claimed = true;
        } else if (pragma->kind == PRAGMA_HINT && !is_function) {
            syntax->has_directive = true;
        }
    }
}

/* A macro use that ends the text before a statement may end in a pragma for it. */
static unsigned start_of_search(const Syntax *parent, const Syntax *before)
{
    if (!before)
        return parent->range.begin;
    return before->last && before->last->range.end == before->range.end ? before->last->range.begin
                                                                        : before->range.end;
}

/* `is_off` and `is_openmp` say what the statements around `syntax` are under. */
static void mark_children(Reader *reader, Syntax *syntax, bool is_off, bool is_openmp)
{
    const Syntax *before = NULL;

    for (int index = 0; index < syntax->count; index++) {
        Syntax *child = syntax->child[index];
        if (!child)
            continue;

        bool is_beside = child->place.source == syntax->place.source;
        if (syntax_is_statement(child)) {
            if (place_is_users(child->place))
                claim_before(reader, child, is_beside ? start_of_search(syntax, before) : 0);
            child->is_off |= is_off && is_loop(child);
            child->is_openmp |= is_openmp;
        }
        mark_children(reader, child, is_off || child->is_off, is_openmp || child->is_openmp);
        if (is_beside)
            before = child;
    }
}

/* Where the text that belongs to no declaration starts, before `definition`. */
static unsigned end_of_previous(const Syntax *definition)
{
    const Source *source = definition->place.source;

    for (unsigned index = ranges_search(source->tokens, definition->range.begin); index-- > 0;) {
        const Token *token = &g_array_index(source->tokens, Token, index);

        if (!ranges_at(source->expansions, token->range.begin))
            return token->range.end;
    }
    return 0;
}

void marks_apply(Reader *reader, Syntax *definition)
{
    GArray *pragmas = definition->place.source->pragmas;

    claim_before(reader, definition, end_of_previous(definition));
    reader->function->is_off = definition->is_off;
    mark_children(reader, definition, definition->is_off, false);

    for (guint index = ranges_search(pragmas, definition->range.begin); index < pragmas->len; index++) {
        Pragma *pragma = &g_array_index(pragmas, Pragma, index);

        if (pragma->range.begin >= definition->range.end)
            break;
        if (pragma->kind == PRAGMA_OPENMP && !pragma->is_claimed)
            syntax_last(definition)->is_openmp = true;
        if (pragma->kind == PRAGMA_OPTIONS || pragma->kind == PRAGMA_STANDARD)
            reader->function->is_irregular = pragma->is_claimed = true;
    }
}

/* Makes irregular the functions from a file-scope pragma on. */
static void apply_options(const Source *source, const Pragma *pragma, const GPtrArray *definitions)
{
    unsigned position = source->is_main ? pragma->range.begin : source->position.begin;
    bool holds_for_all = true;

    each (const Definition, definition, definitions) {
        Place place = definition->place;
        bool is_after =
            place.source == source ? place.offset > pragma->range.begin : place_position(place) >= position;

        holds_for_all &= is_after;
        if (is_after && (pragma->kind == PRAGMA_OPTIONS || !holds_for_all))
            definition->function->is_irregular = true;
    }
}

void marks_finish(Reader *reader, const GPtrArray *definitions)
{
    each (const Source, source, reader->user_sources)
        for (guint index = 0; index < source->pragmas->len; index++) {
            const Pragma *pragma = &g_array_index(source->pragmas, Pragma, index);

            if (pragma->is_claimed)
                continue;
            if (pragma->kind == PRAGMA_OPTIONS || pragma->kind == PRAGMA_STANDARD)
                apply_options(source, pragma, definitions);

            /* In a header it may belong to a function that nothing reaches. */
            if (pragma->kind == PRAGMA_OFF && (source->is_main || !source->has_unread_code))
                reader_fail(reader, place_at(reader, source, pragma->range.begin),
                            "`#pragma heddle off` must stand just before a loop or a function's definition");
        }
}
