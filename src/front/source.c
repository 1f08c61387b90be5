/* source.c: the user's files as tokens and directives, and places in them. */
#include "front/reader.h"

#include <string.h>

unsigned ranges_search(GArray *items, unsigned offset)
{
    size_t size = g_array_get_element_size(items);
    unsigned low = 0, high = items->len;

    while (low < high) {
        unsigned middle = low + (high - low) / 2;

        if (((const Range *)(items->data + middle * size))->end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *ranges_from(GArray *items, unsigned offset)
{
    unsigned index = ranges_search(items, offset);

    return index < items->len ? items->data + (size_t)index * g_array_get_element_size(items) : NULL;
}

void *ranges_at(GArray *items, unsigned offset)
{
    Range *range = ranges_from(items, offset);

    return range && range->begin <= offset ? range : NULL;
}

Place place_of(const Reader *reader, CXSourceLocation location)
{
    Place place = {0};
    CXFile file = NULL;

    clang_getExpansionLocation(location, &file, &place.line, &place.column, &place.offset);
    place.source = g_hash_table_lookup(reader->sources, file);
    if (place.line == 1 && place.offset >= 3 && place_is_users(place) &&
        strncmp(place.source->text, "\xEF\xBB\xBF", 3) == 0)
        place.column -= 3;
    return place;
}

Place place_of_name(const Reader *reader, CXCursor declaration)
{
    return place_of(reader, clang_getCursorLocation(declaration));
}

Place place_at(const Reader *reader, const Source *source, unsigned offset)
{
    return place_of(reader, clang_getLocationForOffset(reader->translation, source->file, offset));
}

bool place_is_users(Place place)
{
    return place.source && !place.source->is_system;
}

unsigned place_position(Place place)
{
    if (!place.source)
        return 0;
    return place.source->is_main ? place.offset : place.source->position.end;
}

Span place_span(const Reader *reader, Place place)
{
    Span span = {.file = (place.source ? place.source : reader->main)->name,
                 .line = place.line,
                 .column = place.column};

    if (place.source == reader->main)
        span.begin = span.end = place.offset;
    return span;
}

static const char *with_place(const Reader *reader, Place place, const char *message)
{
    if (!place.source)
        return arena_printf("%s: %s", reader->unit->path, message);
    return arena_printf("%s:%u:%u: %s", place.source->name, place.line, place.column, message);
}

void reader_fail(Reader *reader, Place place, const char *message)
{
    if (!reader->error)
        reader->error = g_error_new_literal(FRONT_ERROR, 0, with_place(reader, place, message));
}

void reader_object(Reader *reader, Place place, const char *message)
{
    if (!reader->objection)
        reader->objection = with_place(reader, place, message);
}

static Range range_of(CXSourceRange extent)
{
    Range range = {0};

    clang_getFileLocation(clang_getRangeStart(extent), NULL, NULL, NULL, &range.begin);
    clang_getFileLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &range.end);
    return range;
}

GArray *tokens_read(const Reader *reader, CXSourceRange range)
{
    GArray *list = array_new(sizeof(Token));
    CXToken *tokens = NULL;
    unsigned count = 0;

    clang_tokenize(reader->translation, range, &tokens, &count);
    g_array_set_size(list, count);
    for (unsigned index = 0; index < count; index++) {
        CXTokenKind kind = clang_getTokenKind(tokens[index]);

        g_array_index(list, Token, index) = (Token){
            range_of(clang_getTokenExtent(reader->translation, tokens[index])),
            kind == CXToken_Comment ? "" : token_text(reader->translation, tokens[index], reader->strings),
            kind};
    }
    clang_disposeTokens(reader->translation, tokens, count);
    return list;
}

const char *tokens_text(const GArray *tokens, unsigned index)
{
    return index < tokens->len ? g_array_index(tokens, Token, index).text : "";
}

bool token_is_word(const Token *token)
{
    return token->kind == CXToken_Identifier || token->kind == CXToken_Keyword;
}

bool directive_is_condition(const Directive *directive)
{
    return word_is_among(directive->name, "if ifdef ifndef elif elifdef elifndef");
}

/* Whether the white space between two tokens ends a line that no backslash continues. */
static bool breaks_line(const char *text, unsigned begin, unsigned end)
{
    bool is_spliced = false;

    for (unsigned offset = begin; offset < end; offset++) {
        bool is_break = text[offset] == '\n' || (text[offset] == '\r' && text[offset + 1] != '\n');

        if (is_break && !is_spliced)
            return true;
        is_spliced = text[offset] == '\\' || (is_spliced && !is_break);
    }
    return false;
}

static void add_to_directive(Directive *directive, const Token *token)
{
    directive->range.end = token->range.end;
    if (token->kind == CXToken_Comment)
        return;
    if (*directive->name)
        g_array_append_vals(directive->operands, token, 1);
    else
        directive->name = token->text;
}

unsigned source_skips(const Source *source, unsigned offset)
{
    const Skip *skip = ranges_at(source->skipped, offset);

    return skip ? skip->count : 0;
}

/* Sorts tokens into directives and code. */
static void split_tokens(Source *source, const GArray *tokens)
{
    Directive *directive = NULL;
    bool starts_line = true, has_code = false;
    unsigned previous_end = 0;

    for (guint index = 0; index < tokens->len; index++) {
        const Token *token = &g_array_index(tokens, Token, index);
        bool is_skipped = source_skips(source, token->range.begin) == source->inclusions;

        if (breaks_line(source->text, previous_end, token->range.begin)) {
            starts_line = true;
            directive = NULL;
        }
        previous_end = token->range.end;
        if (directive) {
            add_to_directive(directive, token);
        } else if (starts_line && word_is_among(token->text, "# %: ?\?=")) {
            Directive opened = {token->range, "", array_new(sizeof(Token)), .follows_code = has_code,
                                .is_skipped = is_skipped};
            has_code = false;
            g_array_append_val(source->directives, opened);
            directive = &g_array_index(source->directives, Directive, source->directives->len - 1);
        } else if (token->kind != CXToken_Comment) {
            starts_line = false;
            has_code = true;
            if (!is_skipped)
                g_array_append_vals(source->tokens, token, 1);
        }
    }
}

static void number_branches(Reader *reader, Source *source)
{
    g_autoptr(GArray) outer = g_array_new(false, false, sizeof(unsigned));
    unsigned branch = 0;

    for (guint index = 0; index < source->directives->len; index++) {
        Directive *directive = &g_array_index(source->directives, Directive, index);

        if (word_is_among(directive->name, "if ifdef ifndef"))
            g_array_append_val(outer, branch);
        if (directive_is_condition(directive) || strcmp(directive->name, "else") == 0)
            branch = index + 1;
        if (strcmp(directive->name, "endif") == 0 && outer->len) {
            branch = g_array_index(outer, unsigned, outer->len - 1);
            g_array_set_size(outer, outer->len - 1);
        }
        directive->branch = branch;
        for (guint at = 0; directive_is_condition(directive) && at < directive->operands->len; at++)
            g_hash_table_add(reader->tested, (char *)tokens_text(directive->operands, at));
    }
}

typedef struct {
    unsigned offset;
    int change;
} Step;

static int compare_steps(const void *first, const void *second)
{
    const Step *one = first, *other = second;

    return (one->offset > other->offset) - (one->offset < other->offset);
}

/* Turns the overlapping ranges of several inclusions into disjoint ones with counts. */
static void count_skips(GArray *skips)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(Step));
    Skip skip = {0};

    for (guint index = 0; index < skips->len; index++) {
        Range range = g_array_index(skips, Skip, index).range;
        g_array_append_vals(steps, (Step[]){{range.begin, 1}, {range.end, -1}}, 2);
    }
    g_array_sort(steps, compare_steps);
    g_array_set_size(skips, 0);
    for (guint index = 0; index < steps->len; index++) {
        Step step = g_array_index(steps, Step, index);

        skip.range = (Range){skip.range.end, step.offset};
        if (skip.count && skip.range.begin < skip.range.end)
            g_array_append_val(skips, skip);
        skip.count += step.change;
    }
}

static void read_user_source(Reader *reader, Source *source)
{
    CXTranslationUnit translation = reader->translation;
    CXSourceLocation first = clang_getLocationForOffset(translation, source->file, 0);

    source->text = clang_getFileContents(translation, source->file, &source->length);
    CXSourceLocation last = clang_getLocationForOffset(translation, source->file, source->length);
    GArray *tokens = tokens_read(reader, clang_getRange(first, last));

    count_skips(source->skipped);
    split_tokens(source, tokens);
    number_branches(reader, source);
    for (guint index = 0; index < tokens->len; index++) {
        const Token *token = &g_array_index(tokens, Token, index);

        if (token->kind == CXToken_Identifier)
            g_hash_table_add(reader->unit->names, (char *)token->text);
    }
    g_array_set_size(tokens, 0);
}

static Source *source_new(Reader *reader, CXFile file, bool is_main)
{
    CXSourceLocation start = clang_getLocationForOffset(reader->translation, file, 0);
    Source *source = arena_new(Source);

    *source = (Source){.file = file,
                       .name = is_main ? reader->unit->path : string_take(clang_getFileName(file)),
                       .is_main = is_main,
                       .is_system = !is_main && clang_Location_isInSystemHeader(start),
                       .position = {is_main ? 0 : G_MAXUINT, 0},
                       .tokens = array_new(sizeof(Token)),
                       .directives = array_new(sizeof(Directive)),
                       .skipped = array_new(sizeof(Skip)),
                       .expansions = array_new(sizeof(Expansion)),
                       .pragmas = array_new(sizeof(Pragma)),
                       .unique = array_new(sizeof(Range)),
                       .active = array_new(sizeof(Range)),
                       .barriers = array_new(sizeof(Range))};
    g_hash_table_insert(reader->sources, file, source);
    g_ptr_array_add(reader->unit->inputs, (char *)source->name);
    if (!source->is_system)
        g_ptr_array_add(reader->user_sources, source);
    return source;
}

static void note_inclusion(CXFile file, CXSourceLocation *includers, unsigned depth, CXClientData data)
{
    Reader *reader = data;
    Source *source = g_hash_table_lookup(reader->sources, file);
    CXFile includer = NULL;
    unsigned offset = 0;

    if (!source)
        source = source_new(reader, file, false);
    source->inclusions++;
    if (depth)
        clang_getExpansionLocation(includers[depth - 1], &includer, NULL, NULL, &offset);
    if (includer != reader->main->file)
        offset = 0;
    source->position = (Range){MIN(source->position.begin, offset), MAX(source->position.end, offset)};
}

static void read_skipped_ranges(Reader *reader)
{
    CXSourceRangeList *list = clang_getAllSkippedRanges(reader->translation);

    for (unsigned index = 0; index < list->count; index++) {
        CXFile file = NULL;
        Skip skip = {range_of(list->ranges[index]), 1};

        clang_getFileLocation(clang_getRangeStart(list->ranges[index]), &file, NULL, NULL, NULL);
        Source *source = g_hash_table_lookup(reader->sources, file);
        if (source)
            g_array_append_val(source->skipped, skip);
    }
    clang_disposeSourceRangeList(list);
}

/* Widens a header's position from the file name in its #include to the whole line. */
static void settle_position(void *file G_GNUC_UNUSED, void *value, void *main_source)
{
    Range *position = &((Source *)value)->position;
    GArray *directives = ((Source *)main_source)->directives;
    const Directive *first = position->begin ? ranges_at(directives, position->begin) : NULL;
    const Directive *last = position->end ? ranges_at(directives, position->end) : NULL;

    *position = (Range){first ? first->range.begin : 0, last ? last->range.end : 0};
}

void sources_read(Reader *reader)
{
    CXString path = clang_getTranslationUnitSpelling(reader->translation);

    reader->main = source_new(reader, clang_getFile(reader->translation, string_take(path)), true);
    clang_getInclusions(reader->translation, note_inclusion, reader);
    if (reader->main->inclusions > 1)
        reader_fail(reader, (Place){0}, "the file includes itself");
    read_skipped_ranges(reader);
    each (Source, source, reader->user_sources)
        read_user_source(reader, source);
    g_hash_table_foreach(reader->sources, settle_position, reader->main);
}
