#include "trial/mirror.h"

#include "ir/arena.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 2000, LARGEST_COPY = 16 << 20, MOST_BYTES = 128 << 20 };

typedef struct {
    const char *root;
    GQueue folders;           /* of paths: the user's, nearest first, whose twins are still to be renewed */
    long names, files, bytes; /* so far: in the folders below the first, and copied */
    gint64 started;           /* the tuning, by the clock of files */
} Renewal;

static const char *folder_of(const char *path)
{
    return arena_adopt(g_path_get_dirname(path), g_free);
}

/* Makes `root` + `folder` and all above it real folders, which hold links to what the true ones hold. */
static void open_up(const char *root, const char *folder)
{
    const char *twin = arena_printf("%s%s", root, folder);

    if (strcmp(folder, "/") != 0)
        open_up(root, folder_of(folder));
    if (g_file_test(twin, G_FILE_TEST_IS_SYMLINK))
        g_unlink(twin);
    if (g_mkdir(twin, 0700) != 0)
        return;

    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *target = g_build_filename(folder, name, NULL);
        g_autofree char *link = g_build_filename(twin, name, NULL);

        (void)!symlink(target, link);
    }
}

static gint64 time_of(const GStatBuf *status)
{
    return status->st_mtim.tv_sec * G_TIME_SPAN_SECOND * 1000 + status->st_mtim.tv_nsec;
}

static bool copy_file(const char *path, const GStatBuf *status, const char *twin)
{
    GStatBuf own;

    if (g_lstat(twin, &own) == 0 && S_ISREG(own.st_mode) && own.st_size == status->st_size &&
        time_of(&own) == time_of(status))
        return true;
    scratch_remove(twin);

    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file &&
           g_file_set_contents_full(twin, g_mapped_file_get_contents(file),
                                    (gssize)g_mapped_file_get_length(file), G_FILE_SET_CONTENTS_NONE,
                                    (int)(status->st_mode & 0777), NULL) &&
           utimensat(AT_FDCWD, twin, (struct timespec[]){status->st_atim, status->st_mtim}, 0) == 0;
}

static bool make_folder(const char *twin)
{
    GStatBuf own;

    if (g_lstat(twin, &own) == 0 && S_ISDIR(own.st_mode))
        return true;
    g_unlink(twin);
    return g_mkdir(twin, 0700) == 0;
}

/* The user's own link keeps its text, so that a relative one stays in the mirror. */
static void make_link(const char *path, const char *twin)
{
    g_autofree char *text = g_file_read_link(path, NULL), *own = g_file_read_link(twin, NULL);

    if (g_strcmp0(own, text ? text : path) == 0)
        return;
    scratch_remove(twin);
    (void)!symlink(text ? text : path, twin);
}

/* Counts its names if so. A folder with too many stays one link. */
static bool is_worth_entering(Renewal *renewal, const char *folder)
{
    g_autoptr(GDir) entries = g_str_has_suffix(folder, "/.git") ? NULL : g_dir_open(folder, 0, NULL);
    long names = renewal->names + 1;

    for (const char *name = NULL; entries && names <= MOST_NAMES && (name = g_dir_read_name(entries));
         names++)
        if (g_str_equal(name, SCRATCH_MARK))
            return false;
    if (!entries || names > MOST_NAMES)
        return false;
    renewal->names = names;
    return true;
}

/* A file that the first run wrote through its link is copied whatever its size, so that no other does. */
static void renew_entry(Renewal *renewal, const char *path)
{
    g_autofree char *twin = g_strconcat(renewal->root, path, NULL);
    GStatBuf status;

    if (g_lstat(path, &status) != 0)
        return;

    bool fits = S_ISREG(status.st_mode) && ++renewal->files <= MOST_NAMES &&
                status.st_size <= MIN(LARGEST_COPY, MOST_BYTES - renewal->bytes);
    if (S_ISREG(status.st_mode) && (fits || time_of(&status) > renewal->started) &&
        copy_file(path, &status, twin))
        renewal->bytes += fits ? status.st_size : 0;
    else if (S_ISDIR(status.st_mode) && is_worth_entering(renewal, path) && make_folder(twin))
        g_queue_push_tail(&renewal->folders, g_strdup(path));
    else
        make_link(path, twin);
}

static void renew_folder(Renewal *renewal, const char *folder)
{
    g_autofree char *twin = g_strconcat(renewal->root, folder, NULL);
    g_autoptr(GDir) own = g_dir_open(twin, 0, NULL), entries = g_dir_open(folder, 0, NULL);
    GStatBuf status;

    for (const char *name = NULL; own && (name = g_dir_read_name(own));) {
        g_autofree char *path = g_build_filename(folder, name, NULL),
                        *left = g_build_filename(twin, name, NULL);

        if (g_lstat(path, &status) != 0)
            scratch_remove(left);
    }
    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        renew_entry(renewal, path);
    }
}

static void renew(const Workspace *workspace, const char *root)
{
    GStatBuf mark = {0};

    g_stat(arena_printf("%s/" SCRATCH_MARK, workspace->folder), &mark);

    Renewal renewal = {root, G_QUEUE_INIT, .started = time_of(&mark)};
    for (char *folder = g_strdup(workspace->home); folder; folder = g_queue_pop_head(&renewal.folders)) {
        renew_folder(&renewal, folder);
        g_free(folder);
    }
}

const char *mirror_prepare(const Workspace *workspace, const Subject *subject, int slot, bool is_renewed)
{
    const char *root = arena_printf("%s/mirror-%d", workspace->folder, slot);

    open_up(root, workspace->home);
    if (is_renewed)
        renew(workspace, root);
    for (char **output = subject->outputs; *output; output++) {
        const char *folder =
            folder_of(arena_adopt(g_canonicalize_filename(*output, workspace->home), g_free));

        if (!g_path_is_absolute(*output) && g_file_test(folder, G_FILE_TEST_IS_DIR))
            open_up(root, folder);
    }
    return arena_printf("%s%s", root, workspace->home);
}

const char *mirror_place_for_copy(const Workspace *workspace, const char *name)
{
    const char *root = arena_printf("%s/copies", workspace->folder);

    open_up(root, folder_of(workspace->home));
    return arena_printf("%s%s.heddle-%s", root, workspace->home, name);
}
