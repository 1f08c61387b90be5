/* Parsing, building and running small programs, for the tests of the printer and the emitter. */
#pragma once

#include "emit/emit.h"
#include "front/front.h"
#include "ir/build.h"
#include "ir/walk.h"

#include <string.h>

static char *scratch_folder;

static inline const char *scratch_path(const char *name)
{
    return arena_printf("%s/%s", scratch_folder, name);
}

static inline const char *write_scratch(const char *name, const char *text)
{
    const char *path = scratch_path(name);

    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static inline Unit *parse_file(const char *path, const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    g_autoptr(GError) error = NULL;
    Unit *unit = front_parse(&(FrontRequest){path, words, (char *[]){"gcc", NULL}, true}, &error);

    g_assert_no_error(error);
    return unit;
}

static inline Function *find_function(const Unit *unit, const char *name)
{
    each (Function, function, unit->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    g_assert_not_reached();
}

/* The command's output and error output, and then its status. */
static inline const char *shell(const char *command)
{
    char *output = NULL;
    char *arguments[] = {"/bin/sh", "-c", arena_printf("(%s) 2>&1; echo status $?", command), NULL};

    g_assert_true(g_spawn_sync(NULL, arguments, NULL, 0, NULL, NULL, &output, NULL, NULL, NULL));
    return arena_adopt(output, g_free);
}

static inline const char *quoted(const char *word)
{
    return arena_adopt(g_shell_quote(word), g_free);
}

/* A failed test leaves its files behind, to be looked at. */
static inline int run_tests_with_scratch(void)
{
    scratch_folder = g_dir_make_tmp("heddle-test-XXXXXX", NULL);
    g_assert_nonnull(scratch_folder);
    int status = g_test_run();
    shell(arena_printf("rm -r %s", quoted(scratch_folder)));
    arena_release();
    g_free(scratch_folder);
    return status;
}

static inline const char *build(const char *path, const char *flags)
{
    return shell(arena_printf("gcc %s %s -lm -o %s", flags, quoted(path), quoted(scratch_path("program"))));
}

static inline const char *build_and_run(const char *path, const char *flags, const char *arguments)
{
    g_assert_cmpstr(build(path, flags), ==, "status 0\n");
    return shell(arena_printf("OMP_WAIT_POLICY=passive %s %s", quoted(scratch_path("program")), arguments));
}

static inline const char *emit_text(const Unit *unit, const GPtrArray *edits, EmitPurpose purpose)
{
    return arena_adopt(g_string_free(emit_unit(unit, edits, NULL, purpose), false), g_free);
}

static inline Edit *edit_new(const Function *function, const Node *original, Node *replacement)
{
    return arena_copy(&((Edit){function, original, "a test", replacement, NULL, NULL}));
}

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part))                                                                             \
            g_error("line %d: no \"%s\" in:\n%s", __LINE__, part, text);                                     \
    } while (0)
