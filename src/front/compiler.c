/* compiler.c: finding out which compiler will build the file, and posing as it. */
#include "front/flags.h"

#include <clang-c/Index.h>
#include <stdlib.h>
#include <string.h>

bool compiler_run(char **command, const GPtrArray *arguments, char **output, char **messages, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    int status = 0;

    for (char **word = command; *word; word++)
        g_ptr_array_add(words, *word);
    each (char, word, arguments)
        g_ptr_array_add(words, word);
    g_ptr_array_add(words, NULL);

    /* Either would make gcc write a file of dependencies. */
    environment = g_environ_unsetenv(environment, "DEPENDENCIES_OUTPUT");
    environment = g_environ_unsetenv(environment, "SUNPRO_DEPENDENCIES");
    bool has_run = g_spawn_sync(NULL, (char **)words->pdata, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                                output, messages, &status, error);
    if (!has_run)
        return false;
    arena_adopt(*output, g_free);
    arena_adopt(*messages, g_free);
    if (g_spawn_check_wait_status(status, NULL))
        return true;
    g_set_error(error, FRONT_ERROR, 0, "%s failed: %.*s", *command, (int)strcspn(*messages, "\n"), *messages);
    return false;
}

/* What the one group of `pattern` matches in `text`, or NULL. */
static const char *capture(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, text, 0, &match) ? arena_adopt(g_match_info_fetch(match, 1), g_free) : NULL;
}

/* gcc keeps its headers beside its helper programs, or in the same place under lib. */
static const char *gcc_includes(const char *banner)
{
    const char *helpers = capture("^COLLECT_LTO_WRAPPER=(.*)/", banner);
    if (!helpers)
        return NULL;

    g_autoptr(GString) folder = g_string_new(helpers);
    g_string_replace(folder, "/libexec/", "/lib/", 1);
    return arena_printf("%s/include", folder->str);
}

bool compiler_identify(char **command, Compiler *compiler, GError **error)
{
    g_autofree char *name = g_path_get_basename(*command);
    GPtrArray *arguments = arena_list();
    char *output = NULL, *banner = NULL;

    /* clang is slow to start, and there is nothing to ask it. */
    if (word_is_among(name, "clang clang-*"))
        return true;
    g_ptr_array_add(arguments, "-v");
    if (!compiler_run(command, arguments, &output, &banner, error))
        return false;
    compiler->version = capture("^gcc version ([0-9]+\\.[0-9]+\\.[0-9]+)", banner);
    compiler->is_gcc = compiler->version != NULL;
    compiler->target = capture("^Target: (\\S+)", banner);
    compiler->includes = gcc_includes(banner);
    if (compiler->is_gcc || strstr(banner, "clang version"))
        return true;
    g_set_error(error, FRONT_ERROR, 0, "%s is neither gcc nor clang", *command);
    return false;
}

/* Most of gcc's own headers use builtins that libclang lacks, so its folder cannot be searched whole. */
static void forward_headers(const char *includes, GPtrArray *arguments, GArray *files)
{
    static const char folder[] = "/heddle/gcc";
    static const char *const headers[] = {"omp.h", "quadmath.h", "openacc.h", "backtrace.h", "gcov.h"};

    for (size_t index = 0; index < G_N_ELEMENTS(headers); index++) {
        const char *path = arena_printf("%s/%s", includes, headers[index]);
        const char *text = arena_printf("#include \"%s\"\n", path);
        struct CXUnsavedFile file = {arena_printf("%s/%s", folder, headers[index]), text, strlen(text)};

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_array_append_val(files, file);
    }
    g_ptr_array_add(arguments, arena_printf("-isystem%s", folder));
}

void compiler_imitate_gcc(const Flags *flags, GPtrArray *arguments, GArray *files)
{
    static char *const disguise[] = {"-U__clang__",
                                     "-U__clang_major__",
                                     "-U__clang_minor__",
                                     "-U__llvm__",
                                     "-D_Float32=float",
                                     "-D_Float64=double",
                                     "-D_Float32x=double",
                                     "-D_Float64x=long double",

                                     "-D__malloc__(...)=__malloc__",
                                     "-D__PRETTY_FUNCTION__=__func__"};
    const Compiler *compiler = &flags->compiler;

    for (size_t index = 0; index < G_N_ELEMENTS(disguise); index++)
        g_ptr_array_add(arguments, disguise[index]);
    bool is_arm = compiler->target && g_str_has_prefix(compiler->target, "aarch64");
    g_ptr_array_add(arguments, is_arm ? "-D_Float128=long double" : "-D_Float128=__float128");
    g_ptr_array_add(arguments, arena_printf("-fgnuc-version=%s", compiler->version));
    g_ptr_array_add(arguments, arena_printf("-D__VERSION__=\"%s\"", compiler->version));
    if (!flags->has_standard && strtol(compiler->version, NULL, 10) >= 15)
        g_ptr_array_add(arguments, "-std=gnu23");
    if (compiler->includes)
        forward_headers(compiler->includes, arguments, files);
}
