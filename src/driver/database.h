/* database.h: the C files of a project, each with the way it is compiled.
 *
 * They come from a compile_commands.json, or from file names and one set of flags. */
#pragma once

#include "driver/arguments.h"

typedef struct {
    char *path;
    char *folder;   /* where the compiler runs; NULL is the current one, else `path` is absolute */
    char *compiler; /* the program that the project names; NULL if none */
    Arguments *arguments;
} Compilation;

/* Both give a list of Compilation, each file once. */
GPtrArray *database_of_files(char *const *files, char *const *flags);
/* `place` is the file, or the folder that holds it. With no `files`, all of its C files are taken. */
GPtrArray *database_read(const char *place, char *const *files, GError **error);
