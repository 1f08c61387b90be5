/* agreement.c: does the real compiler, with -fopenmp added, see the program that libclang saw?
 *
 * A condition that only tests the user's own macros comes out the same everywhere. For the others, the
 * real preprocessor must give output for lines of the branch that libclang took, and for no other, unless
 * the branch only defines macros that no code can expand. */
#include "front/reader.h"
#include "ir/print_scan.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file;
    unsigned directive_line;
    unsigned first_line, last_line;
    bool is_taken;
    GPtrArray *defined; /* the names that it defines or undefines; NULL if it holds anything else */
} Branch;

struct Doubts {
    const char *objection;
    const GPtrArray *flags;
    GArray *branches;   /* of Branch */
    GHashTable *unsure; /* a set of strings: the macros that those branches define */
    GHashTable
        *expanded; /* a set of strings: the words of the user's code, and all that they may expand to */
    GPtrArray *system_headers; /* of their paths */
    GHashTable *printed;       /* what lines_with_output() gives; NULL until the preprocessor has run */
};

/* Names that only the compiler may define, less those that surely are include guards or another system's. */
static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1])) && !g_str_has_suffix(name, "_H") &&
           !g_str_has_suffix(name, "_H_") && !g_str_has_suffix(name, "_H__") &&
           !word_is_among(name,
                          "__cplusplus _OPENMP _WIN32 _WIN64 _MSC_VER __APPLE__ _GNU_SOURCE __VA_ARGS__");
}

static bool may_differ(const Reader *reader, const GArray *tokens, GHashTable *seen)
{
    for (guint index = 0; index < tokens->len; index++) {
        const char *name = tokens_text(tokens, index);

        if (!g_hash_table_add(seen, (char *)name))
            continue;
        if (is_reserved(name) || strcmp(name, "##") == 0 ||
            g_hash_table_contains(reader->unit->doubts->unsure, name))
            return true;
        for (Macro *macro = g_hash_table_lookup(reader->macros, name); macro; macro = macro->previous) {
            macro_fill(reader, macro);
            if (macro->is_foreign || may_differ(reader, macro->body, seen))
                return true;
        }
    }
    return false;
}

static bool is_doubtful(const Reader *reader, const Directive *directive)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    return directive_is_condition(directive) && may_differ(reader, directive->operands, seen);
}

static bool is_printed(const Directive *directive)
{
    if (strcmp(directive->name, "pragma") == 0)
        return !directive->is_inert &&
               !word_is_among(tokens_text(directive->operands, 0), "push_macro pop_macro");
    return word_is_among(directive->name, "define undef include include_next");
}

/* Whether the preprocessor would print something for `range`, which libclang did not skip. */
static bool has_output(const Source *source, Range range)
{
    const Token *token = ranges_from(source->tokens, range.begin);

    for (guint index = ranges_search(source->directives, range.begin); index < source->directives->len;
         index++) {
        const Directive *directive = &g_array_index(source->directives, Directive, index);

        if (directive->range.begin >= range.end)
            break;
        if (!directive->is_skipped && is_printed(directive))
            return true;
    }
    return token && token->range.begin < range.end;
}

typedef struct {
    const Directive *opening;
    bool is_doubtful;       /* its condition or an earlier one of its chain */
    unsigned skips_outside; /* by inclusions that never get to the chain */
} OpenBranch;

static bool is_definition(const Directive *directive)
{
    return word_is_among(directive->name, "define undef");
}

static GPtrArray *note_definitions(struct Doubts *doubts, const Directive *opening, const Directive *closing)
{
    GPtrArray *names = arena_list();
    bool holds_more = closing->follows_code;

    for (const Directive *line = opening + 1; line < closing; line++) {
        holds_more |= line->follows_code || !(is_definition(line) || directive_is_condition(line) ||
                                              word_is_among(line->name, "else endif"));
        if (is_definition(line)) {
            g_ptr_array_add(names, (char *)tokens_text(line->operands, 0));
            g_hash_table_add(doubts->unsure, (char *)tokens_text(line->operands, 0));
        }
    }
    return holds_more ? NULL : names;
}

static void add_branch(Reader *reader, const Source *source, const OpenBranch *open, const Directive *closing)
{
    Range inside = {open->opening->range.end, closing->range.begin};
    unsigned skips = source_skips(source, inside.begin);
    Place place = place_at(reader, source, open->opening->range.begin);
    Branch branch = {source->name,
                     place.line,
                     place_at(reader, source, inside.begin).line + 1,
                     place_at(reader, source, inside.end).line - 1,
                     skips < source->inclusions,
                     note_definitions(reader->unit->doubts, open->opening, closing)};

    /* A macro use prints all of its arguments on its first line. */
    if (ranges_at(source->expansions, inside.begin))
        reader_object(reader, place, "the compiler may take another branch inside this macro's arguments");
    if (branch.is_taken && skips > open->skips_outside)
        reader_object(reader, place, "this condition depends on the compiler and changes between inclusions");
    if (!branch.is_taken || has_output(source, inside))
        g_array_append_val(reader->unit->doubts->branches, branch);
}

static void find_doubtful_branches(Reader *reader, const Source *source)
{
    g_autoptr(GArray) open = g_array_new(false, true, sizeof(OpenBranch));
    const Directive *renumbering = NULL;
    guint before = reader->unit->doubts->branches->len;

    for (guint index = 0; index < source->directives->len; index++) {
        const Directive *directive = &g_array_index(source->directives, Directive, index);

        if (!directive->is_skipped &&
            (strcmp(directive->name, "line") == 0 || g_ascii_isdigit(*directive->name)))
            renumbering = directive;
        if (word_is_among(directive->name, "if ifdef ifndef"))
            g_array_append_vals(
                open, &(OpenBranch){.skips_outside = source_skips(source, directive->range.begin - 1)}, 1);
        if (!open->len ||
            !(directive_is_condition(directive) || word_is_among(directive->name, "else endif")))
            continue;

        OpenBranch *top = &g_array_index(open, OpenBranch, open->len - 1);
        if (top->is_doubtful)
            add_branch(reader, source, top, directive);
        top->opening = directive;
        top->is_doubtful = top->is_doubtful || is_doubtful(reader, directive);
        if (strcmp(directive->name, "endif") == 0)
            g_array_set_size(open, open->len - 1);
    }
    if (renumbering && reader->unit->doubts->branches->len > before)
        reader_object(reader, place_at(reader, source, renumbering->range.begin),
                      "#line hides which branches the compiler takes");
}

static void find_own_names(Reader *reader, const Source *source)
{
    for (guint index = 0; index < source->tokens->len; index++) {
        const Token *token = &g_array_index(source->tokens, Token, index);

        if (g_str_has_prefix(token->text, "heddle_")) {
            reader_object(reader, place_at(reader, source, token->range.begin),
                          "names that start with heddle_ belong to code that heddle has emitted");
            return;
        }
    }
}

static void add_words(GHashTable *words, GPtrArray *order, const GArray *tokens)
{
    for (guint index = 0; index < tokens->len; index++)
        if (g_hash_table_add(words, (char *)tokens_text(tokens, index)))
            g_ptr_array_add(order, (char *)tokens_text(tokens, index));
}

/* Definitions count from every branch, since the compiler may take any. */
static GHashTable *find_expanded_words(const Reader *reader)
{
    GHashTable *words = string_table(), *definitions = string_table();
    GPtrArray *order = arena_list();

    each (const Source, source, reader->user_sources) {
        add_words(words, order, source->tokens);
        for (guint index = 0; index < source->directives->len; index++) {
            Directive *line = &g_array_index(source->directives, Directive, index);
            char *name = (char *)tokens_text(line->operands, 0);

            if (is_definition(line) && !g_hash_table_contains(definitions, name))
                g_hash_table_insert(definitions, name, arena_list());
            if (is_definition(line))
                g_ptr_array_add(g_hash_table_lookup(definitions, name), line->operands);
            else if (!directive_is_condition(line) && !line->is_skipped)
                add_words(words, order, line->operands);
        }
    }
    each (const MacroUse, setting, reader->unit->settings)
        if (setting->body)
            add_words(words, order, macro_named(reader, setting->name)->body);
    each (const char, word, order)
        each (const GArray, tokens, g_hash_table_lookup(definitions, word))
            add_words(words, order, tokens);
    return words;
}

static void note_system_header(G_GNUC_UNUSED void *file, void *source, void *paths)
{
    if (((Source *)source)->is_system)
        g_ptr_array_add(paths, (char *)((Source *)source)->name);
}

void agreement_prepare(Reader *reader)
{
    struct Doubts *doubts = arena_new(struct Doubts);

    reader->unit->doubts = doubts;
    doubts->flags = reader->flags->for_preprocessor;
    doubts->branches = array_new(sizeof(Branch));
    doubts->unsure = string_table();
    doubts->system_headers = arena_list();
    each (const Source, source, reader->user_sources)
        find_own_names(reader, source);
    /* A doubt spreads to the conditions that test what a doubtful branch defines. */
    for (guint known = G_MAXUINT; known != g_hash_table_size(doubts->unsure);) {
        known = g_hash_table_size(doubts->unsure);
        g_array_set_size(doubts->branches, 0);
        each (const Source, source, reader->user_sources)
            find_doubtful_branches(reader, source);
    }
    if (doubts->branches->len) {
        doubts->expanded = find_expanded_words(reader);
        g_hash_table_foreach(reader->sources, note_system_header, doubts->system_headers);
    }
    doubts->objection = reader->objection;
}

/* The set of line numbers kept for a file, however its path is spelled. */
static GHashTable *lines_of(GHashTable *files, const char *path)
{
    char *key = arena_adopt(g_canonicalize_filename(path, NULL), g_free);

    if (!g_hash_table_contains(files, key))
        g_hash_table_insert(files, key, arena_table());
    return g_hash_table_lookup(files, key);
}

/* For each file, the lines that left something in the preprocessor's output. Cuts up `output`. */
static GHashTable *lines_with_output(char *output)
{
    GHashTable *files = string_table(), *lines = arena_table();
    unsigned number = 0;

    for (char *line; (line = strsep(&output, "\n"));) {
        char *first_quote = strchr(line, '"'), *last_quote = strrchr(line, '"');

        if (g_str_has_prefix(line, "# ") && g_ascii_isdigit(line[2]) && first_quote < last_quote) {
            *last_quote = '\0';
            g_autofree char *path = g_strcompress(first_quote + 1);
            lines = lines_of(files, path);
            number = strtoul(line + 2, NULL, 10);
            continue;
        }
        if (line[strspn(line, " \t\r")])
            g_hash_table_add(lines, GUINT_TO_POINTER(number));
        number++;
    }
    return files;
}

static bool is_taken(GHashTable *files, const Branch *branch)
{
    GHashTable *lines = lines_of(files, branch->file);

    for (unsigned line = branch->first_line; line <= branch->last_line; line++)
        if (g_hash_table_contains(lines, GUINT_TO_POINTER(line)))
            return true;
    return false;
}

/* Whether `name` is one of the words, or ## could paste it from several. */
static bool can_spell(GHashTable *words, const char *name)
{
    size_t length = strlen(name);
    g_autofree bool *is_spelled = g_new0(bool, length + 1);

    if (!g_hash_table_contains(words, "##"))
        return g_hash_table_contains(words, name);
    is_spelled[0] = true;
    for (size_t begin = 0; begin < length; begin++)
        for (size_t end = begin + 1; is_spelled[begin] && end <= length; end++) {
            g_autofree char *piece = g_strndup(name + begin, end - begin);
            is_spelled[end] |= g_hash_table_contains(words, piece);
        }
    return is_spelled[length];
}

static bool is_without_consequence(struct Doubts *doubts, const Branch *branch)
{
    while (branch->defined && doubts->system_headers->len) {
        g_autofree char *text = NULL;
        size_t length = 0;

        if (g_file_get_contents(g_ptr_array_steal_index_fast(doubts->system_headers, 0), &text, &length,
                                NULL))
            scan_add_words(doubts->expanded, text, length);
    }
    each (const char, name, branch->defined)
        if (can_spell(doubts->expanded, name))
            return false;
    return branch->defined != NULL;
}

static char *preprocess(const FrontRequest *request, const Unit *unit, GError **error)
{
    static char *const options[] = {"-E", "-dD", "-dI", "-w", "-x", "c"};
    GPtrArray *arguments = arena_list();
    char *output = NULL, *messages = NULL;

    if (!unit->dialect.has_openmp)
        g_ptr_array_add(arguments, "-U_OPENMP");
    g_ptr_array_extend(arguments, (GPtrArray *)unit->doubts->flags, NULL, NULL);
    if (!unit->dialect.has_openmp)
        g_ptr_array_add(arguments, "-fopenmp");
    for (size_t index = 0; index < G_N_ELEMENTS(options); index++)
        g_ptr_array_add(arguments, options[index]);
    g_ptr_array_add(arguments, path_as_operand(request->path));
    return compiler_run(request->compiler, arguments, &output, &messages, error) ? output : NULL;
}

bool front_agrees_with_compiler(const FrontRequest *request, const Unit *unit, GError **error)
{
    const GArray *branches = unit->doubts->branches;

    if (unit->doubts->objection) {
        g_set_error_literal(error, FRONT_ERROR, 0, unit->doubts->objection);
        return false;
    }
    if (!branches->len)
        return true;

    char *output = unit->doubts->printed ? NULL : preprocess(request, unit, error);
    if (output)
        unit->doubts->printed = lines_with_output(output);

    GHashTable *files = unit->doubts->printed;
    if (!files) {
        g_prefix_error(error, "%s: ", request->path);
        return false;
    }
    for (guint index = 0; index < branches->len; index++) {
        const Branch *branch = &g_array_index(branches, Branch, index);

        if (is_taken(files, branch) != branch->is_taken && !is_without_consequence(unit->doubts, branch)) {
            g_set_error(error, FRONT_ERROR, 0, "%s:%u:1: %s and libclang do not agree on this condition",
                        branch->file, branch->directive_line, request->compiler[0]);
            return false;
        }
    }
    return true;
}
