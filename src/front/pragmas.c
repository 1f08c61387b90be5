/* pragmas.c: what each of the user's pragmas means. libclang's tree shows almost none of them. */
#include "front/entities.h"

#include <string.h>

static const char waking[] = "-fopenmp would wake this OpenMP directive";

typedef struct {
    Reader *reader;
    Source *source;
    Range range;
    Directive *line; /* NULL for a _Pragma */
    char **words;    /* its names and numbers, then at least two empty strings */
} Reading;

static Place place_of_reading(const Reading *reading)
{
    return place_at(reading->reader, reading->source, reading->range.begin);
}

static void add_names(GHashTable *set, char **words)
{
    for (; **words; words++)
        g_hash_table_add(set, *words);
}

static PragmaKind read_openmp(const Reading *reading)
{
    Reader *reader = reading->reader;
    char **words = reading->words;
    bool has_simd = reader->flags->has_openmp_simd && g_strv_contains((const char *const *)words, "simd");

    reader->unit->uses_openmp |= reader->flags->dialect.has_openmp;
    if (reader->flags->dialect.has_openmp && strcmp(words[1], "threadprivate") == 0) {
        add_names(reader->thread_private, words + 2);
        return PRAGMA_INERT;
    }
    if (reader->flags->dialect.has_openmp || (has_simd && word_is_among(words[1], "simd declare")))
        return PRAGMA_OPENMP;
    if (has_simd) {
        reader_object(reader, place_of_reading(reading), waking);
        return PRAGMA_OPENMP;
    }
    if (!reading->line || !reading->source->is_main) {
        g_array_append_vals(reader->sleepers, (Place[]){place_of_reading(reading)}, 1);
        return PRAGMA_INERT;
    }

    Span span = place_span(reader, place_of_reading(reading));
    span.end = reading->range.end;
    span.is_exact = true;
    g_ptr_array_add(reader->unit->dormant_directives, arena_copy(&span));
    return PRAGMA_INERT;
}

static PragmaKind classify(const Reading *reading)
{
    const char *first = reading->words[0], *second = reading->words[1];

    if (strcmp(first, "omp") == 0)
        return read_openmp(reading);
    if (strcmp(first, "heddle") == 0) {
        if (strcmp(second, "off") != 0 || *reading->words[2])
            reader_fail(reading->reader, place_of_reading(reading), "expected `#pragma heddle off`");
        return PRAGMA_OFF;
    }
    if (strcmp(first, "scalar_storage_order") == 0)
        reader_fail(reading->reader, place_of_reading(reading), "heddle does not model scalar_storage_order");
    if (word_is_among(first, "weak redefine_extname"))
        add_names(reading->reader->weak, reading->words + 1);
    if (strcmp(first, "STDC") == 0)
        return strcmp(second, "FENV_ACCESS") == 0 ? PRAGMA_INERT : PRAGMA_STANDARD;
    if (word_is_among(first, "GCC clang")) {
        if (word_is_among(second, "optimize target fp attribute section"))
            return PRAGMA_OPTIONS;
        return word_is_among(second, "diagnostic warning") ? PRAGMA_INERT : PRAGMA_HINT;
    }
    if (strcmp(first, "float_control") == 0)
        return PRAGMA_OPTIONS;
    return !*first || word_is_among(first, "scop endscop once message warning region endregion mark acc")
               ? PRAGMA_INERT
               : PRAGMA_HINT;
}

static char **split_words(const char *text)
{
    static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_$";
    GPtrArray *words = arena_list();

    for (text += strcspn(text, letters); *text; text += strcspn(text, letters)) {
        int length = (int)strspn(text, letters);

        g_ptr_array_add(words, arena_printf("%.*s", length, text));
        text += length;
    }
    g_ptr_array_add(words, "");
    g_ptr_array_add(words, "");
    g_ptr_array_add(words, NULL);
    return (char **)words->pdata;
}

/* The tokens from `index` on, as one text. */
static const char *join(const GArray *tokens, guint index)
{
    GString *text = g_string_new(NULL);

    for (; index < tokens->len; index++)
        g_string_append_printf(text, "%s ", tokens_text(tokens, index));
    return arena_adopt(g_string_free(text, false), g_free);
}

static void read_pragma(Reading reading, const char *text)
{
    reading.words = split_words(text);

    Pragma pragma = {reading.range, classify(&reading), false};
    GArray *pragmas = reading.source->pragmas;
    if (pragma.kind != PRAGMA_INERT)
        g_array_insert_val(pragmas, ranges_search(pragmas, pragma.range.begin), pragma);
    if (reading.line)
        reading.line->is_inert = pragma.kind == PRAGMA_INERT || pragma.kind == PRAGMA_OFF;
}

void pragmas_read_lines(Reader *reader)
{
    each (Source, source, reader->user_sources)
        for (guint index = 0; index < source->directives->len; index++) {
            Directive *line = &g_array_index(source->directives, Directive, index);

            if (!line->is_skipped && strcmp(line->name, "pragma") == 0)
                read_pragma((Reading){reader, source, line->range, line, NULL}, join(line->operands, 0));
        }
}

/* A pragma that macros put together, as in _Pragma(#x), is known by the words that can start one. */
static void read_assembled(Reading reading, const GArray *words)
{
    bool is_known = false;

    for (guint index = 0; index < words->len; index++) {
        const char *word = tokens_text(words, index);

        if (word_is_among(word + (*word == '"'), *word == '"' ? "omp* heddle* GCC* clang* STDC*"
                                                              : "omp heddle GCC clang STDC weak")) {
            const char *text = *word == '"' ? word : join(words, index);

            read_pragma(reading, g_str_has_prefix(text, "heddle off ") ? "heddle off" : text);
            is_known = true;
        }
    }
    if (!is_known)
        read_pragma(reading, "unknown");
}

void pragmas_read_operators(Reader *reader, Source *source, Range range, const GArray *words)
{
    Reading reading = {reader, source, range, NULL, NULL};
    bool is_assembled = false;

    for (guint index = 0; index < words->len; index++) {
        if (strcmp(tokens_text(words, index), "_Pragma") != 0)
            continue;
        if (*tokens_text(words, index + 2) == '"')
            read_pragma(reading, tokens_text(words, index + 2));
        else
            is_assembled = true;
    }
    if (is_assembled)
        read_assembled(reading, words);
}

/* Whether `place` is in the body of a header's function that nothing can call. */
static bool is_in_unused_function(const Reader *reader, const GArray *cursors, Place place)
{
    for (guint index = 0; index < cursors->len; index++) {
        CXCursor cursor = g_array_index(cursors, CXCursor, index);
        if (cursor.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(cursor))
            continue;

        Place name = place_of_name(reader, cursor);
        if (name.source == place.source && name.offset < place.offset &&
            place.offset < place_of(reader, clang_getRangeEnd(clang_getCursorExtent(cursor))).offset) {
            const Entity *entity = g_hash_table_lookup(reader->file_scope, cursor_name(cursor));
            return !entity->is_reached && clang_getCursorLinkage(cursor) == CXLinkage_Internal &&
                   place.source->inclusions - source_skips(place.source, place.offset) == 1;
        }
    }
    return false;
}

static gboolean starts_threads(void *file, void *source, void *translation)
{
    size_t length = 0;
    const char *text = clang_getFileContents(translation, file, &length);

    return ((const Source *)source)->is_system && text && g_strstr_len(text, (gssize)length, "omp parallel");
}

void pragmas_finish(Reader *reader, const GArray *cursors)
{
    for (guint index = 0; index < reader->sleepers->len && !reader->objection; index++) {
        Place place = g_array_index(reader->sleepers, Place, index);

        if (!is_in_unused_function(reader, cursors, place))
            reader_object(reader, place, waking);
    }
    if (!reader->flags->dialect.has_openmp)
        return;
    reader->unit->uses_openmp |=
        g_hash_table_find(reader->sources, starts_threads, reader->translation) != NULL;
    each (const Function, function, reader->unit->functions)
        reader->unit->uses_openmp |= word_is_among(function->name, "omp_* GOMP_* __kmpc_*");
}
