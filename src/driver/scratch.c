#include "driver/scratch.h"

#include "driver/process.h"

#include <glib/gstdio.h>

struct Scratch {
    char *folder;
    GPtrArray *paths;
};

Scratch *scratch_open(GError **error)
{
    process_hold_signals();

    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", error);
    if (!folder) {
        process_release_signals();
        return NULL;
    }

    Scratch *scratch = g_new(Scratch, 1);
    *scratch = (Scratch){g_canonicalize_filename(folder, NULL), g_ptr_array_new_with_free_func(g_free)};
    return scratch;
}

/* Removing is tried first, so a symbolic link is never followed. */
static void remove_tree(const char *path)
{
    if (g_remove(path) == 0 || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;

    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        remove_tree(entry);
    }
    g_remove(path);
}

void scratch_close(Scratch *scratch)
{
    remove_tree(scratch->folder);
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
