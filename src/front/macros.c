/* macros.c: where macros are used, what they may expand to, and how long their definitions hold.
 *
 * libclang records only the uses that are written in a file, so definitions are followed here. */
#include "front/reader.h"

#include <string.h>

typedef struct {
    MacroUse *use;
    const Macro *macro;
} PendingUse;

/* One outermost use, as it is being followed. */
typedef struct {
    Reader *reader;
    GArray *pending; /* of PendingUse */
    GArray *words;   /* of Token: all that the use may expand to */
    unsigned position;
    bool is_balanced;
} Walk;

static bool is_balanced(const GArray *tokens)
{
    int depth = 0;

    for (guint index = 0; index < tokens->len && depth >= 0; index++)
        depth += word_is_among(tokens_text(tokens, index), "( [ { <: <%") -
                 word_is_among(tokens_text(tokens, index), ") ] } :> %>");
    return depth == 0;
}

/* Returns the index of the first token after the parameters. */
static guint read_parameters(Macro *macro, const GArray *tokens)
{
    GPtrArray *names = arena_list();
    guint index = 2;

    for (; index < tokens->len && strcmp(tokens_text(tokens, index), ")") != 0; index++) {
        const char *text = tokens_text(tokens, index);

        if (strcmp(text, "...") == 0 && token_is_word(&g_array_index(tokens, Token, index - 1)))
            names->pdata[names->len - 1] = arena_printf("%s...", tokens_text(tokens, index - 1));
        else if (*text && *text != ',')
            g_ptr_array_add(names, (char *)text);
    }
    g_ptr_array_add(names, NULL);
    macro->parameters = (char **)names->pdata;
    return index + 1;
}

static char *spelling_key(CXFile file, unsigned offset)
{
    return g_strdup_printf("%p %u", file, offset);
}

/* Whether it may stand for a constant: apart from what `sizeof` measures, it names only macros and types such
 * as size_t. */
static bool may_be_constant(const Reader *reader, const Macro *macro)
{
    for (guint index = 0; index < macro->body->len; index++) {
        const Token *token = &g_array_index(macro->body, Token, index);

        if (strcmp(token->text, "sizeof") == 0)
            break;
        if (token->kind == CXToken_Identifier && !g_hash_table_contains(reader->macros, token->text) &&
            !g_str_has_suffix(token->text, "_t"))
            return false;
    }
    return !macro->parameters;
}

static void note_literals(const Reader *reader, const Macro *macro)
{
    CXFile file = NULL;

    if (!may_be_constant(reader, macro))
        return;
    clang_getSpellingLocation(clang_getCursorLocation(macro->cursor), &file, NULL, NULL, NULL);
    for (guint index = 0; index < macro->body->len; index++) {
        const Token *token = &g_array_index(macro->body, Token, index);

        if (token->kind == CXToken_Literal)
            g_hash_table_insert(reader->literals, arena_adopt(spelling_key(file, token->range.begin), g_free),
                                (void *)macro);
    }
}

const char *macro_of_literal(const Reader *reader, CXCursor literal, long value)
{
    enum { LONGEST_USE = 50 }; /* in lines */
    CXSourceLocation location = clang_getCursorLocation(literal);
    CXFile file = NULL;
    unsigned offset = 0, line = place_of(reader, location).line;

    clang_getSpellingLocation(location, &file, NULL, NULL, &offset);
    g_autofree char *key = spelling_key(file, offset);
    const Macro *macro = g_hash_table_lookup(reader->literals, key);
    if (macro)
        return macro->name;
    return !file && value >= line && value < line + LONGEST_USE ? "__LINE__" : NULL;
}

void macro_fill(const Reader *reader, Macro *macro)
{
    if (macro->body)
        return;

    GArray *tokens = tokens_read(reader, clang_getCursorExtent(macro->cursor));
    const Token *token = (const Token *)tokens->data;
    bool has_parameters = *tokens_text(tokens, 1) == '(' && token[0].range.end == token[1].range.begin;
    GString *text = g_string_new(NULL);

    macro->body = array_new(sizeof(Token));
    for (guint index = has_parameters ? read_parameters(macro, tokens) : 1; index < tokens->len; index++) {
        if (token[index].kind == CXToken_Comment)
            continue;
        if (text->len && (token[index - 1].range.end < token[index].range.begin ||
                          token[index - 1].kind == CXToken_Comment))
            g_string_append_c(text, ' ');
        g_string_append(text, token[index].text);
        g_array_append_val(macro->body, token[index]);
    }
    macro->text = arena_adopt(g_string_free(text, false), g_free);
    macro->is_balanced = is_balanced(macro->body);
    note_literals(reader, macro);
}

Macro *macro_named(const Reader *reader, const char *name)
{
    Macro *macro = g_hash_table_lookup(reader->macros, name);

    if (macro)
        macro_fill(reader, macro);
    return macro;
}

static bool is_parameter(const Macro *macro, const char *name)
{
    return macro->parameters && (g_strv_contains((const char *const *)macro->parameters, name) ||
                                 strcmp(name, "__VA_ARGS__") == 0);
}

static void define(Reader *reader, CXCursor cursor, Range inclusion)
{
    Place place = place_of(reader, clang_getCursorLocation(cursor));
    const Directive *line =
        place.source == reader->main ? ranges_at(reader->main->directives, place.offset) : NULL;
    Range position = line ? line->range : inclusion;
    Macro *macro = arena_new(Macro);
    char *name = (char *)cursor_name(cursor);

    *macro =
        (Macro){.name = name,
                .cursor = cursor,
                .source = place_is_users(place) ? place.source : NULL,
                .offset = place.offset,
                .is_from_command_line = !place.source && g_hash_table_contains(reader->flags->defined, name),
                .previous = g_hash_table_lookup(reader->macros, name),
                .defined_from = position.end,
                .defined_until = reader->unit->length};
    macro->is_foreign =
        (!macro->source && !macro->is_from_command_line) || (macro->previous && macro->previous->is_foreign);
    if (macro->previous)
        macro->previous->defined_until = MAX(position.begin, macro->previous->defined_from);
    g_hash_table_insert(reader->macros, name, macro);
    g_hash_table_add(reader->unit->macros, name);
    g_hash_table_add(reader->unit->names, name);
}

static void note_use(Walk *walk, const Macro *macro)
{
    const Directive *line = macro->source ? ranges_at(macro->source->directives, macro->offset) : NULL;
    PendingUse pending = {arena_new(MacroUse), macro};

    *pending.use = (MacroUse){.name = macro->name,
                              .parameters = macro->parameters,
                              .body = macro->text,
                              .is_from_command_line = macro->is_from_command_line,
                              .is_configurable = !line || !macro->source->is_main || line->branch ||
                                                 g_hash_table_contains(walk->reader->tested, macro->name),
                              .position = walk->position};
    g_array_append_val(walk->pending, pending);
}

/* Adds `token` to the walk's words, and the bodies of all the macros that it leads to. */
static void follow(Walk *walk, const Token *token)
{
    unsigned visit = ++walk->reader->macro_visits;
    guint next = walk->words->len;

    g_array_append_vals(walk->words, token, 1);
    for (; next < walk->words->len; next++) {
        const Token *word = &g_array_index(walk->words, Token, next);
        Macro *macro = token_is_word(word) ? macro_named(walk->reader, word->text) : NULL;

        if (!macro || macro->visit == visit)
            continue;
        macro->visit = visit;
        walk->is_balanced &= macro->is_balanced;
        if (macro->source || macro->is_from_command_line)
            note_use(walk, macro);
        for (guint index = 0; index < macro->body->len; index++) {
            Token part = g_array_index(macro->body, Token, index);

            if (is_parameter(macro, part.text))
                part.kind = CXToken_Punctuation;
            g_array_append_val(walk->words, part);
        }
    }
}

/* Whether an expansion may end in the name of another macro, which then takes the arguments after it. */
static bool may_take_arguments(const Reader *reader, const Macro *macro)
{
    if (!macro)
        return true;

    guint count = macro->body->len;
    const char *last = tokens_text(macro->body, count - 1);
    bool is_call = *last == ')' && token_is_word(&g_array_index(macro->body, Token, 0));
    return is_call || is_parameter(macro, last) || g_hash_table_contains(reader->macros, last) ||
           strcmp(tokens_text(macro->body, count - 2), "##") == 0;
}

static unsigned end_of_arguments(GArray *tokens, unsigned end)
{
    int depth = 0;

    for (guint index = ranges_search(tokens, end); index < tokens->len; index++) {
        const Token *token = &g_array_index(tokens, Token, index);

        if (depth == 0 && *token->text != '(')
            break;
        depth += (*token->text == '(') - (*token->text == ')');
        end = token->range.end;
    }
    return end;
}

static bool has_word(const GArray *words, const char *text)
{
    for (guint index = 0; index < words->len; index++)
        if (strcmp(tokens_text(words, index), text) == 0)
            return true;
    return false;
}

static void follow_range(Walk *walk, const Source *source, GArray *tokens, Range range)
{
    g_array_set_size(walk->words, 0);
    walk->is_balanced = true;
    for (guint index = ranges_search(tokens, range.begin); index < tokens->len; index++) {
        const Token *token = &g_array_index(tokens, Token, index);

        if (token->range.begin >= range.end)
            break;
        if (source->is_main)
            walk->position = token->range.begin;
        follow(walk, token);
    }
}

static void expand(Walk *walk, CXCursor cursor, Place place)
{
    Source *source = place.source;
    Range range = {place.offset,
                   place_of(walk->reader, clang_getRangeEnd(clang_getCursorExtent(cursor))).offset};
    const Directive *directive = ranges_at(source->directives, range.begin);
    const Expansion *known = ranges_at(source->expansions, range.begin);

    if (directive) {
        follow_range(walk, source, directive->operands, range);
        return;
    }
    /* A use in the arguments of another was followed with those. */
    if (known && known->range.begin != range.begin)
        return;

    const Macro *macro = macro_named(walk->reader, cursor_name(cursor));
    if (may_take_arguments(walk->reader, macro))
        range.end = end_of_arguments(source->tokens, range.end);
    follow_range(walk, source, source->tokens, range);
    if (has_word(walk->words, "_Pragma"))
        pragmas_read_operators(walk->reader, source, range, walk->words);
    if (known)
        return;

    const char *first = macro ? tokens_text(macro->body, 0) : "";
    const char *last = macro ? tokens_text(macro->body, macro->body->len - 1) : "";
    Expansion expansion = {range, macro,
                           .is_tidy = walk->is_balanced && !word_is_among(first, "; : , = else") &&
                                      !word_is_among(last, ": , else while"),
                           .ends_statement = *last == ';'};
    g_array_insert_val(source->expansions, ranges_search(source->expansions, range.begin), expansion);
    if (source->is_main && has_word(walk->words, "__COUNTER__"))
        g_array_append_val(source->unique, range);
}

/* libclang does not record #undef. */
static void undefine(const Reader *reader, const Source *source, const Directive *directive)
{
    Range position = source->is_main ? directive->range : source->position;

    for (Macro *macro = g_hash_table_lookup(reader->macros, tokens_text(directive->operands, 0)); macro;
         macro = macro->previous) {
        bool comes_later = macro->source == source && source->inclusions == 1
                               ? macro->offset > directive->range.begin
                               : macro->defined_from > position.end;

        if (!comes_later)
            macro->defined_until = MIN(macro->defined_until, MAX(position.begin, macro->defined_from));
    }
}

static void finish_uses(Reader *reader, const GArray *pending)
{
    each (const Source, source, reader->user_sources)
        for (guint index = 0; index < source->directives->len; index++) {
            const Directive *directive = &g_array_index(source->directives, Directive, index);

            if (!directive->is_skipped && strcmp(directive->name, "undef") == 0)
                undefine(reader, source, directive);
        }
    for (guint index = 0; index < pending->len; index++) {
        PendingUse item = g_array_index(pending, PendingUse, index);

        item.use->defined_from = item.macro->defined_from;
        item.use->defined_until = item.macro->defined_until;
        if (item.use->position <= item.use->defined_until)
            g_ptr_array_add(reader->unit->macro_uses, item.use);
    }
}

void macros_read(Reader *reader, const GArray *cursors)
{
    Walk walk = {reader, array_new(sizeof(PendingUse)), array_new(sizeof(Token)), 0, true};
    Range inclusion = {0}; /* the main file's latest #include */

    for (guint index = 0; index < cursors->len; index++) {
        CXCursor cursor = g_array_index(cursors, CXCursor, index);

        if (cursor.kind == CXCursor_MacroDefinition) {
            define(reader, cursor, inclusion);
        } else if (clang_isPreprocessing(cursor.kind)) {
            Place place = place_of(reader, clang_getCursorLocation(cursor));
            const Directive *line =
                place.source == reader->main ? ranges_at(reader->main->directives, place.offset) : NULL;

            if (cursor.kind == CXCursor_InclusionDirective && line)
                inclusion = line->range;
            walk.position = inclusion.begin;
            if (cursor.kind == CXCursor_MacroExpansion && place_is_users(place))
                expand(&walk, cursor, place);
        }
    }
    finish_uses(reader, walk.pending);
}
