#include "driver/save.h"

#include "driver/failure.h"
#include "driver/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_contents(const char *path, GBytes *contents, GFileSetContentsFlags flags, int mode,
                           GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(contents, &size);

    return g_file_set_contents_full(path, data ? data : "", size, flags, mode, error);
}

static bool replace(const char *path, GBytes *contents, GError **error)
{
    const GFileSetContentsFlags atomic = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    g_autofree char *real = realpath(path, NULL);
    struct stat old;

    if (!real || stat(real, &old) != 0)
        return write_contents(path, contents, atomic, 0666, error);
    if (access(real, W_OK) != 0)
        return failure(error, "%s", g_strerror(errno));

    mode_t mask = umask(0);
    bool is_written = write_contents(real, contents, atomic, old.st_mode & 07777, error);
    umask(mask);
    /* Only root may give a file away; anyone else keeps at most its group. */
    if (is_written && chown(real, old.st_uid, old.st_gid) != 0)
        (void)!chown(real, (uid_t)-1, old.st_gid);
    return is_written;
}

/* A device or a pipe cannot be replaced. */
static bool write_through(const char *path, GBytes *contents, GError **error)
{
    size_t size = 0;
    const char *data = g_bytes_get_data(contents, &size);
    FILE *stream = fopen(path, "ab");
    bool is_written = stream && (size == 0 || fwrite(data, 1, size, stream) == size);

    if (stream && fclose(stream) != 0)
        is_written = false;
    return is_written || failure(error, "%s", g_strerror(errno));
}

bool save_file(const char *path, GBytes *contents, GError **error)
{
    bool is_saved = false;

    if (save_is_stream(path)) {
        is_saved = write_through(path, contents, error);
    } else {
        process_hold_signals();
        is_saved = replace(path, contents, error);
        process_release_signals();
    }
    if (!is_saved)
        g_prefix_error(error, "%s: cannot write the file: ", path);
    return is_saved;
}

bool save_is_stream(const char *path)
{
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}
