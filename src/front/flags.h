/* flags.h: what the user's compiler and its flags make of the language, and how libclang can follow.
 *
 * Flags pass through allow-lists: one that is not known to be harmless, and that libclang does not
 * treat as the real compiler does, is refused. Results live in the arena. */
#pragma once

#include "front/front.h"

typedef struct {
    bool is_gcc;
    const char *version; /* these three are known only for gcc */
    const char *target;
    const char *includes; /* the folder of its own headers; may be NULL */
} Compiler;

typedef struct {
    Compiler compiler;
    GPtrArray *for_libclang;
    GPtrArray *for_preprocessor; /* the user's flags but those that direct output */
    GHashTable *defined;         /* a set of strings: the names given by -D */
    Dialect dialect;             /* all but the vector unit, which the target's macros tell */
    bool has_openmp_simd;
    bool has_standard;    /* -std or -ansi is given */
    bool is_interposable; /* a shared library's exported functions may be replaced when it is loaded */
    bool has_gnu_inline;
    bool has_no_builtins;
    GHashTable *not_builtin; /* a set of strings: the names in -fno-builtin-NAME */
} Flags;

const Flags *flags_read(const FrontRequest *request, GError **error);

bool compiler_identify(char **command, Compiler *compiler, GError **error);

/* Adds the arguments, and the in-memory headers (of struct CXUnsavedFile), with which libclang takes
 * the same #if branches as gcc and finds the headers that only gcc has. */
void compiler_imitate_gcc(const Flags *flags, GPtrArray *arguments, GArray *files);

/* Runs the compiler in the C locale and gives both its outputs. False unless it succeeds. */
bool compiler_run(char **command, const GPtrArray *arguments, char **output, char **messages, GError **error);

#define FRONT_ERROR g_quark_from_static_string("heddle-front")

/* Whether `word` is one of the space-separated `patterns`. A final `*` in one stands for any text. */
bool word_is_among(const char *word, const char *patterns);

GHashTable *string_table(void); /* in the arena; owns neither keys nor values */

char *path_as_operand(const char *path); /* spelled so that no compiler takes it for a flag */
