#include "trial/workspace.h"

#include "driver/compiler.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "driver/settings.h"
#include "ir/arena.h"
#include "plan/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const char *keep(char *text)
{
    return arena_adopt(text, g_free);
}

Workspace *workspace_open(const Subject *subject, GError **error)
{
    const char *cache = arena_printf("%s/tune", keep(settings_cache()));
    const char *plan = arena_printf("%s/%s", keep(plan_real_folder(subject->plan_path)),
                                    keep(g_path_get_basename(subject->plan_path)));
    Workspace *workspace = arena_new(Workspace);

    g_mkdir_with_parents(cache, 0700);
    workspace->home = keep(plan_real_folder("."));
    workspace->kept = arena_printf("%s/%.16s", keep(plan_real_folder(arena_printf("%s/any", cache))),
                                   keep(g_compute_checksum_for_string(G_CHECKSUM_SHA1, plan, -1)));
    workspace->folder = arena_printf("%s.work", workspace->kept);
    workspace->lock = open(arena_printf("%s.lock", workspace->kept), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (workspace->lock < 0) {
        (void)failure(error, "%s: cannot work there: %s; set HEDDLE_CACHE", cache, g_strerror(errno));
        return NULL;
    }
    if (flock(workspace->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        (void)failure(error, "%s: another heddle is tuning this plan", subject->plan_path);
    else if ((workspace->scratch = scratch_open_at(workspace->folder, error)))
        return workspace;
    close(workspace->lock);
    return NULL;
}

void workspace_close(Workspace *workspace)
{
    scratch_close(workspace->scratch);
    close(workspace->lock);
}

const char *workspace_folder(const Workspace *workspace, const char *name)
{
    const char *path = arena_printf("%s/%s", workspace->folder, name);

    g_mkdir_with_parents(path, 0700);
    return path;
}

static void add_compiler(const char *folder, const char *name, const char *real)
{
    const char *path = arena_printf("%s/%s", folder, name);
    const char *heddle = keep(g_shell_quote(keep(process_own_path())));

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        g_file_set_contents_full(
            path,
            arena_printf("#!/bin/sh\nHEDDLE_CC=%s exec %s cc \"$@\"\n", keep(g_shell_quote(real)), heddle),
            -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL);
}

const char *workspace_compilers(const Workspace *workspace)
{
    const char *folder = arena_printf("%s/compilers", workspace->folder);

    if (g_mkdir(folder, 0700) != 0)
        return folder;

    g_auto(GStrv) places = g_strsplit(settings_text("PATH") ? g_getenv("PATH") : "/usr/bin", ":", -1);
    g_auto(GStrv) usual = compiler_find(NULL, NULL);
    if (usual)
        add_compiler(folder, "cc", settings_text("HEDDLE_CC") ? g_getenv("HEDDLE_CC") : usual[0]);
    for (char **place = places; *place; place++) {
        g_autoptr(GDir) programs = g_path_is_absolute(*place) ? g_dir_open(*place, 0, NULL) : NULL;

        for (const char *name = NULL; programs && (name = g_dir_read_name(programs));)
            if (compiler_is_stand_in_name(name) && !g_str_has_prefix(name, "heddle"))
                add_compiler(folder, name, arena_printf("%s/%s", *place, name));
    }
    return folder;
}
