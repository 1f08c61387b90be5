/* scratch.h: the process's private temporary folder.
 *
 * While the folder exists, a signal that would end heddle is passed on to its children and held back.
 * No further child starts, so the work unwinds; then the folder is removed and the signal takes effect. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Scratch Scratch;

Scratch *scratch_open(GError **error);
/* In a place of the caller's choice, which is emptied first and then marked with this file. */
#define SCRATCH_MARK ".heddle-scratch"
Scratch *scratch_open_at(const char *folder, GError **error);

void scratch_close(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_close)

/* An absolute path that nothing has used, ending in `name`. It lasts as long as the folder. */
const char *scratch_path(Scratch *scratch, const char *name);

/* Removes a file or a whole folder, and follows no link. */
void scratch_remove(const char *path);

/* Writes a new file that need not survive a crash. A length of -1 stands for a string's. */
bool scratch_write(const char *path, const char *data, gssize length, GError **error);
