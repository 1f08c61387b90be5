/* front.c: the front end's stages, in order. */
#include "front/syntax.h"

#include <string.h>

static CXTranslationUnit parse(CXIndex index, const Unit *unit, const Flags *flags, bool as_gcc)
{
    /* gcc accepts much that clang only warns of as errors. The one warning left reveals gcc's attributes. */
    static char *const options[] = {"-x", "c", "-Wno-everything", "-Wunknown-attributes",
                                    "-fno-spell-checking"};
    struct CXUnsavedFile main_file = {path_as_operand(unit->path), unit->text, unit->length};
    GPtrArray *arguments = arena_list();
    GArray *files = array_new(sizeof main_file);
    CXTranslationUnit translation = NULL;

    g_array_append_val(files, main_file);
    for (size_t option = 0; option < G_N_ELEMENTS(options); option++)
        g_ptr_array_add(arguments, options[option]);
    if (flags->compiler.target)
        g_ptr_array_add(arguments, arena_printf("--target=%s", flags->compiler.target));
    if (as_gcc)
        compiler_imitate_gcc(flags, arguments, files);
    g_ptr_array_extend(arguments, flags->for_libclang, NULL, NULL);
    clang_parseTranslationUnit2(index, main_file.Filename, (const char *const *)arguments->pdata,
                                (int)arguments->len, (struct CXUnsavedFile *)files->data, files->len,
                                CXTranslationUnit_DetailedPreprocessingRecord, &translation);
    return translation;
}

/* The first error, worded for the user; or NULL. */
static const char *first_error(const Unit *unit, CXTranslationUnit translation)
{
    const char *message = translation ? NULL : arena_printf("%s: libclang cannot parse the file", unit->path);

    for (unsigned index = 0; !message && index < clang_getNumDiagnostics(translation); index++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(translation, index);
        CXFile file = NULL;
        unsigned line = 0, column = 0;

        clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), &file, &line, &column, NULL);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            message = arena_printf(
                "%s: %s",
                file ? arena_printf("%s:%u:%u", string_take(clang_getFileName(file)), line, column)
                     : unit->path,
                string_take(clang_getDiagnosticSpelling(diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
    return message;
}

/* Posing as gcc can break a header, so a plain parse is the second try. */
static CXTranslationUnit parse_well(CXIndex index, const Unit *unit, const Flags *flags, GError **error)
{
    const char *message = NULL;

    for (int as_gcc = flags->compiler.is_gcc; as_gcc >= 0; as_gcc--) {
        CXTranslationUnit translation = parse(index, unit, flags, as_gcc);
        const char *failure = first_error(unit, translation);

        if (!failure)
            return translation;
        message = message ? message : failure;
        clang_disposeTranslationUnit(translation);
    }
    g_set_error_literal(error, FRONT_ERROR, 0, message);
    return NULL;
}

/* The places of the attributes that libclang dropped and that may matter. */
static GArray *find_unknown_attributes(Reader *reader)
{
    static const char harmless[] =
        "access noipa noclone no_icf no_reorder nonstring fd_arg* null_terminated* "
        "designated_init warn_if_not_aligned noplt";
    GArray *places = array_new(sizeof(Place));

    for (unsigned index = 0; index < clang_getNumDiagnostics(reader->translation); index++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(reader->translation, index);
        const char *message = string_take(clang_getDiagnosticSpelling(diagnostic));
        Place place = place_of(reader, clang_getDiagnosticLocation(diagnostic));
        g_auto(GStrv) parts = g_strsplit(message, "'", 3);

        clang_disposeDiagnostic(diagnostic);
        if (!g_str_has_prefix(message, "unknown attribute '"))
            continue;
        if (strstr(message, "scalar_storage_order"))
            reader_fail(reader, place, "heddle does not model scalar_storage_order");

        char *name = parts[1] + strspn(parts[1], "_");
        if (g_str_has_suffix(name, "__"))
            name[strlen(name) - 2] = '\0';
        if (!word_is_among(name, harmless))
            g_array_append_val(places, place);
    }
    return places;
}

static void read_target(Reader *reader)
{
    GHashTable *macros = reader->unit->macros;
    Dialect *dialect = &reader->unit->dialect;
    bool has_avx512 = g_hash_table_contains(macros, "__AVX512F__");

    if (!g_hash_table_contains(macros, "__LP64__"))
        reader_fail(reader, (Place){0}, "heddle models only targets with 64-bit long and pointers");
    dialect->may_contract &= g_hash_table_contains(macros, "__FMA__") ||
                             g_hash_table_contains(macros, "__FMA4__") ||
                             g_hash_table_contains(macros, "__ARM_FEATURE_FMA");
    dialect->vector_bytes = has_avx512 ? 64 : g_hash_table_contains(macros, "__AVX__") ? 32 : 16;
    dialect->vector_registers = has_avx512 || g_hash_table_contains(macros, "__ARM_NEON") ? 32 : 16;
}

static bool lower_unit(Unit *unit, const Flags *flags, CXTranslationUnit translation, GError **error)
{
    Reader reader = {.flags = flags,
                     .unit = unit,
                     .translation = translation,
                     .strings = arena_adopt(g_string_chunk_new(4096), (GDestroyNotify)g_string_chunk_free),
                     .sources = arena_table(),
                     .user_sources = arena_list(),
                     .macros = string_table(),
                     .tested = string_table(),
                     .literals = string_table(),
                     .thread_private = string_table(),
                     .weak = string_table(),
                     .types = arena_table(),
                     .records = cursor_table(),
                     .fields = cursor_table(),
                     .entities = cursor_table(),
                     .file_scope = string_table(),
                     .declarations = cursor_table(),
                     .by_function = arena_table(),
                     .labels = string_table(),
                     .reached = arena_list(),
                     .sleepers = array_new(sizeof(Place)),
                     .named_targets = arena_list()};
    const GArray *cursors = cursor_children(clang_getTranslationUnitCursor(translation));

    sources_read(&reader);
    unit->tests_openmp = g_hash_table_contains(unit->names, "_OPENMP");
    pragmas_read_lines(&reader);
    macros_read(&reader, cursors);
    settings_read(&reader);
    read_target(&reader);
    spans_prepare(&reader);
    declarations_read(&reader, cursors, find_unknown_attributes(&reader));
    pragmas_finish(&reader, cursors);
    agreement_prepare(&reader);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error;
}

static Unit *unit_new(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    char *text = NULL;
    size_t length = 0;

    if (!g_file_get_contents(path, &text, &length, &failure)) {
        const char *reason = strrchr(failure->message, ':');

        g_set_error(error, FRONT_ERROR, 0, "%s: cannot read the file%s", path, reason ? reason : "");
        return NULL;
    }
    return arena_copy(&((Unit){.path = arena_printf("%s", path),
                               .text = arena_adopt(text, g_free),
                               .length = length,
                               .functions = arena_list(),
                               .globals = arena_list(),
                               .names = string_table(),
                               .macros = string_table(),
                               .macro_uses = arena_list(),
                               .settings = arena_list(),
                               .inputs = arena_list(),
                               .dormant_directives = arena_list()}));
}

Unit *front_parse(const FrontRequest *request, GError **error)
{
    Unit *unit = unit_new(request->path, error);
    const Flags *flags = unit ? flags_read(request, error) : NULL;
    if (!flags)
        return NULL;

    unit->dialect = flags->dialect;
    CXIndex index = clang_createIndex(false, false);
    CXTranslationUnit translation = parse_well(index, unit, flags, error);
    bool is_lowered = translation && lower_unit(unit, flags, translation, error);
    clang_disposeTranslationUnit(translation);
    clang_disposeIndex(index);
    return is_lowered ? unit : NULL;
}
