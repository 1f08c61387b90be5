#include "driver/database.h"

#include "driver/failure.h"
#include "ir/arena.h"
#include "plan/plan.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static void free_compilation(void *data)
{
    Compilation *compilation = data;

    g_free(compilation->path);
    g_free(compilation->folder);
    g_free(compilation->compiler);
    arguments_free(compilation->arguments);
    g_free(compilation);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compilation, free_compilation)

/* One name for all the ways to spell a file. */
static char *identify(const char *path)
{
    char *real = realpath(path, NULL);

    return real ? real : g_canonicalize_filename(path, NULL);
}

static GHashTable *new_name_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GPtrArray *database_of_files(char *const *files, char *const *flags)
{
    GPtrArray *compilations = g_ptr_array_new_with_free_func(free_compilation);
    g_autoptr(GHashTable) seen = new_name_set();

    for (; *files; files++) {
        if (!g_hash_table_add(seen, identify(*files)))
            continue;

        Compilation compilation = {.path = g_strdup(*files), .arguments = arguments_parse(flags, NULL)};
        g_ptr_array_add(compilations, g_memdup2(&compilation, sizeof compilation));
    }
    return compilations;
}

static json_t *load_entries(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    json_error_t problem;

    if (!g_file_get_contents(path, &text, &length, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }

    size_t mark = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    g_autoptr(json_t) entries = json_loadb(text + mark, length - mark, JSON_DECODE_ANY, &problem);
    if (!entries)
        (void)failure(error, "%s:%d:%d: not JSON in UTF-8: %s", path, problem.line, problem.column,
                      problem.text);
    else if (!json_is_array(entries))
        (void)failure(error, "%s:1:1: expected a list of compile commands", path);
    return json_is_array(entries) ? g_steal_pointer(&entries) : NULL;
}

static char **read_words(const json_t *entry, GError **error)
{
    const json_t *list = json_object_get(entry, "arguments");
    const char *command = json_string_value(json_object_get(entry, "command"));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    char **words = NULL;

    if (json_array_size(list) == 0) {
        if (command && *command)
            g_shell_parse_argv(command, NULL, &words, error);
        else
            (void)failure(error, "expected a list \"arguments\" or a string \"command\"");
        return words;
    }
    for (size_t index = 0; index < json_array_size(list); index++) {
        const char *word = json_string_value(json_array_get(list, index));

        if (!word) {
            (void)failure(error, "argument %zu is not a string", index + 1);
            return NULL;
        }
        g_strv_builder_add(builder, word);
    }
    return g_strv_builder_end(builder);
}

/* Whether the next word is the compiler, as after `ccache`, or after the `heddle` of `heddle cc`. */
static bool is_launcher(char *const *words)
{
    return words[1] && words[1][0] != '-' &&
           g_regex_match_simple("(^|/)(ccache|sccache|distcc|icecc|heddle)$", words[0], G_REGEX_RAW, 0);
}

static char *resolve(const char *folder, const char *path)
{
    g_autofree char *joined = g_build_filename(g_path_is_absolute(path) ? "/" : folder, path, NULL);
    g_autofree char *real_folder = plan_real_folder(joined);
    g_autofree char *name = g_path_get_basename(joined);

    return g_build_filename(real_folder, name, NULL);
}

static Compilation *read_entry(const json_t *entry, const char *database_folder, GError **error)
{
    const char *file = json_string_value(json_object_get(entry, "file"));
    const char *folder = json_string_value(json_object_get(entry, "directory"));

    if (!file || !folder) {
        (void)failure(error, "expected a string \"%s\"", file ? "directory" : "file");
        return NULL;
    }

    g_auto(GStrv) words = read_words(entry, error);
    if (!words)
        return NULL;

    char **command = words;
    while (is_launcher(command))
        command++;

    Compilation *compilation = g_new0(Compilation, 1);
    compilation->folder = g_canonicalize_filename(folder, database_folder);
    compilation->path = resolve(compilation->folder, file);
    compilation->compiler =
        strchr(command[0], '/') ? resolve(compilation->folder, command[0]) : g_strdup(command[0]);
    compilation->arguments = arguments_parse(command + 1, compilation->folder);
    return compilation;
}

/* A command that compiles several files has an entry for each, and they need not all be C. */
static bool is_c(const Compilation *compilation)
{
    g_autofree char *name = g_path_get_basename(compilation->path);
    g_autofree char *program = g_path_get_basename(compilation->compiler);

    if (strstr(program, "++"))
        return false;
    each (const Argument, argument, compilation->arguments->list)
        if (argument->role & ROLE_INPUT && g_str_has_suffix(argument->word, name))
            return argument->role == ROLE_C_SOURCE;
    return g_str_has_suffix(name, ".c");
}

GPtrArray *database_read(const char *place, char *const *files, GError **error)
{
    bool is_folder = g_file_test(place, G_FILE_TEST_IS_DIR);
    g_autofree char *path = g_build_filename(place, is_folder ? "compile_commands.json" : NULL, NULL);
    g_autofree char *folder = plan_real_folder(path);
    g_autoptr(json_t) entries = load_entries(path, error);
    g_autoptr(GPtrArray) compilations = g_ptr_array_new_with_free_func(free_compilation);
    g_autoptr(GHashTable) wanted = new_name_set();
    g_autoptr(GHashTable) seen = new_name_set();

    if (!entries)
        return NULL;
    for (char *const *file = files; *file; file++)
        g_hash_table_add(wanted, identify(*file));
    for (size_t index = 0; index < json_array_size(entries); index++) {
        g_autoptr(Compilation) compilation = read_entry(json_array_get(entries, index), folder, error);
        if (!compilation) {
            g_prefix_error(error, "%s: entry %zu: ", path, index + 1);
            return NULL;
        }

        g_autofree char *name = identify(compilation->path);
        if (is_c(compilation) && (!*files || g_hash_table_contains(wanted, name)) &&
            g_hash_table_add(seen, g_steal_pointer(&name)))
            g_ptr_array_add(compilations, g_steal_pointer(&compilation));
    }
    for (char *const *file = files; *file; file++) {
        g_autofree char *name = identify(*file);

        if (!g_hash_table_contains(seen, name)) {
            (void)failure(error, "%s: no command compiles %s as C", path, *file);
            return NULL;
        }
    }
    if (compilations->len == 0) {
        (void)failure(error, "%s: no command compiles a C file", path);
        return NULL;
    }
    return g_steal_pointer(&compilations);
}
