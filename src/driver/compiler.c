#include "driver/compiler.h"

#include "driver/failure.h"
#include "driver/process.h"
#include "driver/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRIED "HEDDLE_TRIED_COMPILERS"

static bool is_heddle(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *own = process_own_path();

    return real && (strcmp(real, own) == 0 || g_str_has_suffix(real, "/heddle"));
}

static bool is_runnable(const char *path)
{
    return access(path, X_OK) == 0 && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool was_tried(const char *path)
{
    g_auto(GStrv) tried = g_strsplit(compiler_is_nested() ? g_getenv(TRIED) : "", "\n", -1);

    return g_strv_contains((const char *const *)tried, path);
}

/* The first program of this name that does not lead back here. */
static char *find_program(const char *name, bool *exists)
{
    const char *search = settings_text("PATH") ? g_getenv("PATH") : "/usr/bin:/bin";
    g_auto(GStrv) folders = g_strsplit(strchr(name, '/') ? "." : search, ":", -1);

    for (char **folder = folders; *folder; folder++) {
        g_autofree char *base = g_canonicalize_filename(*folder, NULL);
        g_autofree char *path =
            g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(base, name, NULL);

        if (!is_runnable(path))
            continue;
        *exists = true;
        if (!is_heddle(path) && !was_tried(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static char **find_usual(const char *suggested, GError **error)
{
    const char *names[] = {suggested, "cc", "gcc", "clang"};
    bool exists = false;

    for (size_t index = suggested ? 0 : 1; index < G_N_ELEMENTS(names); index++) {
        g_autofree char *program = find_program(names[index], &exists);

        if (program)
            return g_strdupv((char *[]){program, NULL});
    }
    (void)failure(error, "no C compiler is on the PATH; set HEDDLE_CC to one");
    return NULL;
}

char **compiler_find(const char *suggested, GError **error)
{
    const char *wanted = settings_text("HEDDLE_CC");
    g_auto(GStrv) words = NULL;
    bool exists = false;

    if (!wanted)
        return find_usual(suggested, error);
    if (strchr(wanted, '/') && is_runnable(wanted)) /* one path, even if it has spaces */
        words = g_strdupv((char *[]){(char *)wanted, NULL});
    else if (!g_shell_parse_argv(wanted, NULL, &words, error)) {
        g_prefix_error(error, "HEDDLE_CC: ");
        return NULL;
    }

    char *program = find_program(words[0], &exists);
    if (!program && exists)
        return find_usual(NULL, error);
    if (!program) {
        (void)failure(error, "HEDDLE_CC: there is no program %s", words[0]);
        return NULL;
    }
    g_free(words[0]);
    words[0] = program;
    return g_steal_pointer(&words);
}

bool compiler_is_nested(void)
{
    return settings_text(TRIED) != NULL;
}

void compiler_mark_tried(char *const *compiler)
{
    g_autofree char *tried = g_strjoin("\n", compiler[0], settings_text(TRIED), NULL);

    g_setenv(TRIED, tried, true);
}

bool compiler_is_stand_in_name(const char *program)
{
    g_autofree char *name = g_path_get_basename(program);

    return g_regex_match_simple("(^|-)(cc|gcc|clang)(-[0-9.]+)?$", name, G_REGEX_RAW, 0);
}

char *compiler_ask(char *const *compiler, char *const *question)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    char *reply = NULL;

    g_strv_builder_addv(builder, (const char **)compiler);
    g_strv_builder_addv(builder, (const char **)question);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_spawn_sync(NULL, words, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &reply, NULL, NULL, NULL);
    return reply ? g_strchomp(reply) : g_strdup("");
}

bool compiler_is_clang(char *const *compiler)
{
    g_autofree char *macros = compiler_ask(compiler, (char *[]){"-dM", "-E", "-x", "c", "/dev/null", NULL});

    return strstr(macros, "#define __clang__ ") != NULL;
}
