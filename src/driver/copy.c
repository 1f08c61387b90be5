#include "driver/copy.h"

#include "driver/compiler.h"
#include "driver/failure.h"
#include "ir/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beside the copy: a link to the current folder, by way of which a relative path is spelled. */
#define HOME_LINK ".heddle-home"

#define DIRECTIVE "(*ANYCRLF)^(?:\\xEF\\xBB\\xBF)?[ \\t]*#[ \\t]*(?:include|include_next|import)\\b[ \\t]*"
#define QUOTED_INCLUDE DIRECTIVE "\"([^\"\\r\\n]+)\""
#define COMPUTED_INCLUDE DIRECTIVE "[^\"< \\t]|__has_include"

typedef struct {
    const CopyRequest *request;
    char *source_folder; /* as the compiler puts it before a header's name: empty, or ending in a slash */
    char *folder;        /* the copy's */
    int climb;           /* the most `..` steps in a header's name */
} Copy;

static GRegex *compile_pattern(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

/* gcc calls the header beside `a.c` `a.h`, and clang `./a.h`; __FILE__ can tell. */
static char *spell_source_folder(const CopyRequest *request)
{
    const char *slash = strrchr(request->source, '/');

    if (slash)
        return g_strndup(request->source, slash + 1 - request->source);
    return g_strdup(compiler_is_clang(request->compiler) ? "./" : "");
}

static int count_climb(const char *name)
{
    int count = 0;

    for (const char *at = name; (at = strstr(at, "../")); at++)
        count++;
    return count;
}

/* Points each `#include "x.h"` that the source's folder satisfies straight at that header. An -iquote for the
 * folder would be simpler, but would also capture the includes of headers that live elsewhere. */
static GString *redirect_includes(Copy *copy)
{
    size_t length = 0;
    const char *text = g_bytes_get_data(copy->request->text, &length);
    g_autoptr(GRegex) pattern = compile_pattern(QUOTED_INCLUDE);
    g_autoptr(GMatchInfo) match = NULL;
    GString *result = g_string_sized_new(length);
    int done = 0;

    g_regex_match_full(pattern, text, length, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *beside = g_strconcat(copy->source_folder, name, NULL);
        int start = 0;

        copy->climb = MAX(copy->climb, count_climb(name));
        if (g_path_is_absolute(name) || !g_file_test(beside, G_FILE_TEST_IS_REGULAR))
            continue;
        g_match_info_fetch_pos(match, 1, &start, NULL);
        g_string_append_len(result, text + done, start - done);
        g_string_append_printf(result, "%s%s", g_path_is_absolute(beside) ? "" : HOME_LINK "/",
                               copy->source_folder);
        done = start;
    }
    return g_string_append_len(result, text + done, length - done);
}

/* The copy lies deep enough that no `../x.h` leads out of the private folder. */
static char *make_folder(Scratch *scratch, int climb)
{
    GString *folder = g_string_new(scratch_path(scratch, "copy"));

    for (int level = 0; level < climb; level++)
        g_string_append(folder, "/deeper");
    g_mkdir_with_parents(folder->str, 0700);
    return g_string_free(folder, false);
}

static bool write_copy(const Copy *copy, const char *path, const GString *text, GError **error)
{
    g_autofree char *home = g_get_current_dir();
    g_autofree char *link = g_build_filename(copy->folder, HOME_LINK, NULL);
    struct stat source;

    if (!g_file_set_contents_full(path, text->str, text->len, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return false;
    if (symlink(home, link) != 0 || stat(copy->request->source, &source) != 0 ||
        utimensat(AT_FDCWD, path, (struct timespec[]){source.st_atim, source.st_mtim}, 0) != 0)
        return failure(error, "%s: cannot prepare its copy: %s", copy->request->source, g_strerror(errno));
    return true;
}

/* The source's name after the last of the user's prefix maps that applies to it. */
static char *mapped_name(const CopyRequest *request, const char *map_options)
{
    char *name = g_strdup(request->source);

    each (const Argument, argument, request->arguments->list) {
        if (!argument_matches(argument, map_options))
            continue;

        const char *old = strchr(argument->word, '=') + 1;
        const char *end = strrchr(old, '=');
        if (end && strncmp(request->source, old, end - old) == 0) {
            g_free(name);
            name = g_strconcat(end + 1, request->source + (end - old), NULL);
        }
    }
    return name;
}

G_GNUC_PRINTF(2, 3) static void add_printf(GStrvBuilder *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(command, word);
}

static void add_names(const Copy *copy, const char *path, GStrvBuilder *command)
{
    g_autofree char *debug_name = mapped_name(copy->request, "-ffile-prefix-map=* -fdebug-prefix-map=*");
    g_autofree char *macro_name = mapped_name(copy->request, "-ffile-prefix-map=* -fmacro-prefix-map=*");
    g_autofree char *literal = g_strescape(macro_name, NULL);

    add_printf(command, "-fdebug-prefix-map=%s=%s", path, debug_name);
    g_strv_builder_add(command, "-U__BASE_FILE__");
    add_printf(command, "-D__BASE_FILE__=\"%s\"", literal);

    add_printf(command, "-ffile-prefix-map=%s/" HOME_LINK "/=", copy->folder);
    each (const Argument, argument, copy->request->arguments->list) {
        if (!argument_matches(argument, "-ffile-prefix-map=* -fdebug-prefix-map=* -fmacro-prefix-map=*"))
            continue;

        const char *map = strchr(argument->word, '=') + 1;
        if (!g_path_is_absolute(map))
            add_printf(command, "%.*s%s/" HOME_LINK "/%s", (int)(map - argument->word), argument->word,
                       copy->folder, map);
    }
}

/* Where a header's name cannot be read off the text, only the search path can offer the source's folder. */
static void add_search_folder(const Copy *copy, const GString *text, GStrvBuilder *command)
{
    g_autoptr(GRegex) pattern = compile_pattern(COMPUTED_INCLUDE);

    if (!g_regex_match_full(pattern, text->str, text->len, 0, 0, NULL, NULL))
        return;
    if (g_path_is_absolute(copy->source_folder))
        add_printf(command, "-iquote%s", copy->source_folder);
    else
        add_printf(command, "-iquote%s/" HOME_LINK "/%s", copy->folder, copy->source_folder);
}

bool copy_prepare(const CopyRequest *request, Scratch *scratch, GStrvBuilder *command, GError **error)
{
    g_autofree char *source_folder = spell_source_folder(request);
    Copy copy = {request, source_folder, NULL, 0};
    g_autoptr(GString) text = redirect_includes(&copy);
    g_autofree char *folder = make_folder(scratch, copy.climb);
    g_autofree char *name = g_path_get_basename(request->source);
    g_autofree char *path = g_build_filename(folder, name, NULL);

    copy.folder = folder;
    if (!write_copy(&copy, path, text, error))
        return false;
    add_search_folder(&copy, text, command);
    arguments_append(command, request->arguments, ROLE_FLAG);
    add_names(&copy, path, command);
    g_strv_builder_add_many(command, "-x", "c", path, NULL);
    return true;
}
