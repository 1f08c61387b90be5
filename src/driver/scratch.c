#include "driver/scratch.h"

#include "driver/process.h"

#include <glib/gstdio.h>

struct Scratch {
    char *folder;
    GPtrArray *paths;
};

static Scratch *new_scratch(const char *folder)
{
    return g_memdup2(
        &(Scratch){g_canonicalize_filename(folder, NULL), g_ptr_array_new_with_free_func(g_free)},
        sizeof(Scratch));
}

Scratch *scratch_open(GError **error)
{
    process_hold_signals();

    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", error);
    if (!folder) {
        process_release_signals();
        return NULL;
    }
    return new_scratch(folder);
}

Scratch *scratch_open_at(const char *folder, GError **error)
{
    g_autofree char *mark = g_build_filename(folder, SCRATCH_MARK, NULL);

    scratch_remove(folder);
    g_mkdir(folder, 0700);
    if (!scratch_write(mark, "", 0, error))
        return NULL;
    process_hold_signals();
    return new_scratch(folder);
}

/* Removing is tried first, so a symbolic link is never followed. */
void scratch_remove(const char *path)
{
    if (g_remove(path) == 0 || g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        !g_file_test(path, G_FILE_TEST_IS_DIR))
        return;

    g_chmod(path, 0700); /* a copy of the user's folder may be read-only */

    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        scratch_remove(entry);
    }
    g_remove(path);
}

void scratch_close(Scratch *scratch)
{
    scratch_remove(scratch->folder);
    g_free(scratch->folder);
    g_ptr_array_unref(scratch->paths);
    g_free(scratch);
    process_release_signals();
}

const char *scratch_path(Scratch *scratch, const char *name)
{
    char *path = g_strdup_printf("%s/%u-%s", scratch->folder, scratch->paths->len, name);

    g_ptr_array_add(scratch->paths, path);
    return path;
}

bool scratch_write(const char *path, const char *data, gssize length, GError **error)
{
    return g_file_set_contents_full(path, data, length, G_FILE_SET_CONTENTS_NONE, 0600, error);
}
