/* front_support.h: parsing a snippet, and looking at the result, for the front end's tests. */
#pragma once

#include "front/front.h"
#include "ir/walk.h"

#include <glib/gstdio.h>
#include <string.h>

static inline void remove_path(void *path)
{
    g_assert_cmpint(g_remove(path), ==, 0);
}

/* Writes `source` as main.c, and any `header` as header.h, in a folder that goes with the arena.
 * In `command`, the compiler and its flags, @ stands for that folder. */
static inline FrontRequest *request_for(const char *command, const char *source, const char *header)
{
    char *folder = arena_adopt(g_dir_make_tmp("heddle-front-XXXXXX", NULL), g_free);
    char *path = arena_printf("%s/main.c", folder), *header_path = arena_printf("%s/header.h", folder);
    g_autoptr(GString) line = g_string_new(command);

    arena_adopt(folder, remove_path);
    g_assert_true(g_file_set_contents_full(arena_adopt(path, remove_path), source, -1, 0, 0600, NULL));
    g_assert_true(g_file_set_contents_full(arena_adopt(header_path, remove_path), header ? header : "", -1, 0,
                                           0600, NULL));
    g_string_replace(line, "@", folder, 0);

    char **words = arena_adopt(g_strsplit(line->str, " ", -1), (GDestroyNotify)g_strfreev);
    char **compiler = arena_duplicate((char *[]){words[0], NULL}, 2 * sizeof(char *));
    return arena_copy(&((FrontRequest){path, words + 1, compiler, false}));
}

static inline Unit *parse_request(const FrontRequest *request)
{
    GError *error = NULL;
    Unit *unit = front_parse(request, &error);

    g_assert_no_error(error);
    return unit;
}

static inline Unit *parse_with(const char *command, const char *source)
{
    return parse_request(request_for(command, source, NULL));
}

static inline Unit *parse(const char *source)
{
    return parse_with("gcc", source);
}

static inline void assert_message(GError *error, const char *pattern)
{
    g_assert_nonnull(error);
    if (!g_pattern_match_simple(pattern, error->message))
        g_assert_cmpstr(error->message, ==, pattern);
    g_error_free(error);
}

static inline void assert_refused(const char *command, const char *source, const char *pattern)
{
    GError *error = NULL;

    g_assert_null(front_parse(request_for(command, source, NULL), &error));
    assert_message(error, pattern);
}

static inline Function *function_named(const Unit *unit, const char *name)
{
    each (Function, function, unit->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    g_error("no function %s", name);
}

static inline Variable *variable_among(const GPtrArray *variables, const char *name)
{
    each (Variable, variable, variables)
        if (strcmp(variable->name, name) == 0)
            return variable;
    g_error("no variable %s", name);
}

/* The nodes of one kind in the function `f`. */
static inline GPtrArray *nodes_of(const Unit *unit, NodeKind kind)
{
    return ir_collect(function_named(unit, "f")->body, kind);
}

static inline Node *nth(const Unit *unit, NodeKind kind, guint index)
{
    GPtrArray *nodes = nodes_of(unit, kind);

    g_assert_cmpuint(index, <, nodes->len);
    return nodes->pdata[index];
}

static inline void release_after(const void *test)
{
    ((void (*)(void))test)();
    arena_release();
}

#define add_test(name) g_test_add_data_func("/front/" #name, test_##name, release_after)
