/* link.h: whether a link needs an OpenMP library, and which.
 *
 * heddle's objects refer to OpenMP weakly, so that they link without it and then run on one thread. A weak
 * reference neither keeps an --as-needed library nor draws a member from a static one, so both are arranged
 * here, and only for programs that have such references. */
#pragma once

#include "driver/arguments.h"

typedef struct {
    GPtrArray *weak_names; /* of strings: the OpenMP functions that are referred to weakly, each once */
    bool uses_llvm;        /* some object calls LLVM's library, which also serves gcc's objects */
} LinkNeeds;

LinkNeeds *link_needs_new(void);
void link_needs_free(LinkNeeds *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkNeeds, link_needs_free)

void link_scan_file(LinkNeeds *needs, const char *path);
/* The command's objects and archives, and the -l archives in its -L folders and LIBRARY_PATH. */
void link_scan_command(LinkNeeds *needs, const Arguments *arguments);

/* Whether the objects can start threads, and the link is one that takes libraries. */
bool link_wants_openmp(const LinkNeeds *needs, const Arguments *arguments);
bool link_is_static(const Arguments *arguments);

/* Appends what goes at the end of the link command. */
void link_append_openmp(GStrvBuilder *command, const LinkNeeds *needs, const Arguments *arguments,
                        char *const *compiler);

/* The source of an object that a shared library needs beside libgomp; NULL for other links. */
const char *link_pinning_source(const LinkNeeds *needs, const Arguments *arguments);

/* Whether the command makes an executable of its C sources and the C library alone. */
bool link_is_whole_program(const Arguments *arguments);
