#include "driver/copy.h"

#include "driver/failure.h"
#include "ir/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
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

static bool write_copy(const CopyRequest *request, const char *path, const GString *text, GError **error)
{
    struct stat source;

    if (!scratch_write(path, text->str, text->len, error))
        return false;
    if (stat(request->source, &source) != 0 ||
        utimensat(AT_FDCWD, path, (struct timespec[]){source.st_atim, source.st_mtim}, 0) != 0)
        return failure(error, "%s: cannot date its copy: %s", request->source, g_strerror(errno));
    return true;
}

static bool link_home(const Copy *copy, GError **error)
{
    g_autofree char *home = g_get_current_dir();
    g_autofree char *link = g_build_filename(copy->folder, HOME_LINK, NULL);

    return symlink(home, link) == 0 || failure(error, "%s: %s", link, g_strerror(errno));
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

    /* Not -ffile-prefix-map, which gcc would let win over a later -fmacro-prefix-map. */
    add_printf(command, "-fdebug-prefix-map=%s/" HOME_LINK "/=", copy->folder);
    add_printf(command, "-fmacro-prefix-map=%s/" HOME_LINK "/=", copy->folder);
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

static bool prepare_for_gcc(const CopyRequest *request, Scratch *scratch, GStrvBuilder *command,
                            GError **error)
{
    const char *slash = strrchr(request->source, '/');
    g_autofree char *source_folder = g_strndup(request->source, slash ? slash + 1 - request->source : 0);
    Copy copy = {request, source_folder, NULL, 0};
    g_autoptr(GString) text = redirect_includes(&copy);
    g_autofree char *folder = make_folder(scratch, copy.climb);
    g_autofree char *name = g_path_get_basename(request->source);
    g_autofree char *path = g_build_filename(folder, name, NULL);

    copy.folder = folder;
    if (!write_copy(request, path, text, error) || !link_home(&copy, error))
        return false;
    add_search_folder(&copy, text, command);
    arguments_append(command, request->arguments, ROLE_FLAG);
    add_names(&copy, path, command);
    g_strv_builder_add_many(command, "-x", "c", path, NULL);
    return true;
}

static void add_timestamp(const char *source, GStrvBuilder *command)
{
    struct stat status;
    char date[32];

    if (stat(source, &status) != 0 || !ctime_r(&status.st_mtime, date))
        return;
    g_strv_builder_add(command, "-U__TIMESTAMP__");
    add_printf(command, "-D__TIMESTAMP__=\"%s\"", g_strchomp(date));
}

/* clang can be told to read one file in place of another, and then loses only the file's date. */
static bool prepare_for_clang(const CopyRequest *request, Scratch *scratch, GStrvBuilder *command,
                              GError **error)
{
    const char *path = scratch_path(scratch, "copy.c");
    size_t length = 0;
    const char *text = g_bytes_get_data(request->text, &length);

    arguments_append(command, request->arguments, ROLE_FLAG);
    if (g_strstr_len(text, length, "__TIMESTAMP__"))
        add_timestamp(request->source, command);
    g_strv_builder_add_many(command, "-Xclang", "-remap-file", "-Xclang", NULL);
    add_printf(command, "%s;%s", request->source, path);
    g_strv_builder_add_many(command, "-x", "c", request->source, NULL);
    return scratch_write(path, text, length, error);
}

bool copy_prepare(const CopyRequest *request, Scratch *scratch, GStrvBuilder *command, GError **error)
{
    return (request->is_for_clang ? prepare_for_clang : prepare_for_gcc)(request, scratch, command, error);
}
