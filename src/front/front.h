/* front.h: a C file and its compiler flags to IR, through libclang.
 *
 * libclang can crash or take long on odd input, so call this in a child process. */
#pragma once

#include "ir/ir.h"

typedef struct {
    const char *path;
    char **flags;    /* the user's, as for the real compiler, with no inputs; NULL-terminated */
    char **compiler; /* the real compiler's command; NULL-terminated */
    bool is_whole_program;
} FrontRequest;

/* NULL if the file cannot be read or parsed, or if a flag changes its meaning in a way that the IR
 * does not model. The error is then one line for the user, which starts with its place. */
Unit *front_parse(const FrontRequest *request, GError **error);

/* Whether the real compiler, with -fopenmp added, sees the program that libclang saw: the same #if
 * branches in the user's files, and no OpenMP directive woken that the emitter cannot put to sleep.
 * It may run the preprocessor, so ask only before changing a file. */
bool front_agrees_with_compiler(const FrontRequest *request, const Unit *unit, GError **error);
