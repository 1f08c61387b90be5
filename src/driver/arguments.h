/* arguments.h: what a gcc or clang command line asks for.
 *
 * Nothing is rejected here: the real compiler always sees the user's own command, and judges it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ROLE_FLAG = 1 << 0,     /* may change how a source is compiled */
    ROLE_LINK = 1 << 1,     /* matters only to the link */
    ROLE_REPORT = 1 << 2,   /* asks for something on the side, such as a dependency file */
    ROLE_STAGE = 1 << 3,    /* -c or -S */
    ROLE_OUTPUT = 1 << 4,   /* -o */
    ROLE_LANGUAGE = 1 << 5, /* -x */
    ROLE_C_SOURCE = 1 << 6,
    ROLE_OTHER_SOURCE = 1 << 7, /* assembly, C++, a header... */
    ROLE_OBJECT = 1 << 8,       /* any other file, which goes to the linker */
    ROLE_QUERY = 1 << 9,        /* makes no code, as -E does; or is an option that heddle cannot follow */
    ROLE_INPUT = ROLE_C_SOURCE | ROLE_OTHER_SOURCE | ROLE_OBJECT,
} Role;

typedef struct {
    Role role;
    const char *word;
    const char *operand;  /* the next word, where the option takes it; else NULL */
    const char *language; /* for an input: that of the -x in force; NULL if its suffix decides */
} Argument;

typedef struct {
    char **words;    /* with response files expanded */
    GPtrArray *list; /* of Argument */
    Role roles;      /* all that occur */
} Arguments;

/* `words` follow the compiler's name. Response files are relative to `folder`; NULL is the current one. */
Arguments *arguments_parse(char *const *words, const char *folder);
void arguments_free(Arguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arguments, arguments_free)

/* The last option that matches one of the patterns, which are separated by spaces and may end in `*`. */
const Argument *arguments_find(const Arguments *arguments, const char *patterns);
bool argument_matches(const Argument *argument, const char *patterns);

/* What follows a two-letter option such as -o or -L, in the same word or the next. */
const char *argument_value(const Argument *argument);

void argument_append(GStrvBuilder *words, const Argument *argument);
void arguments_append(GStrvBuilder *words, const Arguments *arguments, Role roles);
char **arguments_select(const Arguments *arguments, Role roles);

/* The flags, with -O2 if they have no -O: without one, `explain` and `emit` would have nothing to show. */
char **arguments_optimizing_flags(const Arguments *arguments);

const char *arguments_output(const Arguments *arguments); /* NULL without -o */
bool arguments_use_openmp(const Arguments *arguments);

/* The option, if any, under which code must stay as written whatever the source says. */
const char *arguments_forbidding_option(const Arguments *arguments);
