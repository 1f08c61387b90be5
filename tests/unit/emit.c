/* Edits in their file: layout, line numbers, guards on macros, and the runtime that comes along. */
#include "emit_support.h"

#include "emit/runtime.h"
#include "ir/print_scan.h"

/* The same code, but with splices throughout. */
static Node *respell(Node *node, G_GNUC_UNUSED void *data)
{
    return node->kind == NODE_VARIABLE ? ir_use(node->variable) : NULL;
}

/* The same code, but with the values of macros built in. */
static Node *fold(Node *node, G_GNUC_UNUSED void *data)
{
    return node->kind == NODE_INTEGER ? ir_integer(node->type, node->value) : NULL;
}

/* Gives the outer loops of `f` a fast path in which `change` has been applied. */
static const char *emit_loops(const Unit *unit, EmitPurpose purpose, const char *format,
                              Node *(*change)(Node *, void *))
{
    Function *function = find_function(unit, "f");
    GPtrArray *edits = arena_list();
    unsigned done = 0;

    each (Node, loop, ir_collect(function->body, NODE_FOR)) {
        if (loop->span.begin < done)
            continue;
        done = loop->span.end;
        Node *code = ir_code(NULL, format, ir_rewrite(loop, change, NULL), loop);
        g_ptr_array_insert(edits, 0, edit_new(function, loop, code));
    }
    return emit_text(unit, edits, purpose);
}

static const char versioned[] = "if (" EMIT_MACRO_GUARD "1) {\n%n} else\n%n";

static const char *emit_source(const char *source, const char *flags, const char *format)
{
    return emit_loops(parse_file(write_scratch("input.c", source), flags), EMIT_FOR_PEOPLE, format, respell);
}

static void test_no_edits(void)
{
    static const char source[] = "void f(void)\r\n{\n#pragma omp barrier\n}";
    Unit *unit = parse_file(write_scratch("input.c", source), "");

    g_assert_cmpstr(emit_text(unit, arena_list(), EMIT_FOR_COMPILER), ==, source);
    arena_release();
}

static void test_layout_follows_the_file(void)
{
    g_assert_cmpstr(emit_source("\xEF\xBB\xBFvoid f(int *a)\r\n"
                                "{\r\n"
                                "#pragma omp parallel for /* asleep */\r\n"
                                "\tfor (int i = 0; i < 9; i++)\r\n"
                                "\t\ta[i] = 0; /* caf\xE9 */\r\n"
                                "\tif (a) for (;;) a++; else return;\r\n"
                                "}",
                                "", versioned),
                    ==,
                    "\xEF\xBB\xBFvoid f(int *a)\r\n"
                    "{\r\n"
                    "/* #pragma omp parallel for / * asleep * / */\r\n"
                    "\t/* heddle: a test */\r\n"
                    "\tif (1) {\r\n"
                    "\t\tfor (int i = 0; i < 9; i++)\r\n"
                    "\t\t\ta[i] = 0;\r\n"
                    "\t} else {\r\n"
                    "\tfor (int i = 0; i < 9; i++)\r\n"
                    "\t\ta[i] = 0;\r\n"
                    "\t} /* caf\xE9 */\r\n"
                    "\tif (a) {\r\n"
                    "\t\t/* heddle: a test */\r\n"
                    "\t\tif (1) {\r\n"
                    "\t\t\tfor (;;) a++;\r\n"
                    "\t\t} else {\r\n"
                    "\t\t\tfor (;;) a++;\r\n"
                    "\t\t}\r\n"
                    "\t} else return;\r\n"
                    "}");
    arena_release();
}

static void test_copies_wake_no_directive(void)
{
    const char *text = emit_source("void f(int *a)\n{\n"
                                   "    for (int i = 0; i < 9; i++) {\n"
                                   "#pragma omp parallel for\n"
                                   "        for (int j = 0; j < 9; j++)\n"
                                   "            a[i] += j;\n"
                                   "    }\n}\n",
                                   "", versioned);

    assert_contains(text, "/* #pragma omp parallel for */");
    g_assert_true(strstr(text, "#pragma") == g_strrstr(text, "#pragma"));
    arena_release();
}

static void test_places_stay_true(void)
{
    static const char *const formats[] = {"if (1) {\n%n} else\n%n", "if (0) {\n%n} else\n%n"};
    g_autofree char *source = NULL;

    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "samples/emit/places.c", NULL),
                                      &source, NULL, NULL));
    const char *path = write_scratch("an \"odd\"\\ name?\?!.c", source);
    const char *expected = build_and_run(path, "", "");
    for (EmitPurpose purpose = EMIT_FOR_COMPILER; purpose <= EMIT_FOR_PEOPLE; purpose++) {
        for (size_t index = 0; index < G_N_ELEMENTS(formats); index++) {
            const char *text = emit_loops(parse_file(path, ""), purpose, formats[index], respell);
            g_assert_cmpstr(build_and_run(write_scratch("output.c", text), "", ""), ==, expected);
        }
    }
    arena_release();
}

static void test_guards(void)
{
    static const char *const settings[] = {
        "-DK=2",         "-DK=3",          "-DK=2 -DN=7",    "-DK=2 -DREAL=int",    "-DK=2 -DLOUD",
        "-DK=2 -DTRACE", "-DK=2 -DSILENT", "-DK=2 -DLATE=5", "-DK=2 '-DSTEP(x)=x'", "-DK=2 -DUNRELATED=9"};
    const char *path = g_test_get_filename(G_TEST_DIST, "samples/emit/settings.c", NULL);
    const char *format = "if (" EMIT_MACRO_GUARD "1) {\nputs(\"fast\");\n%n} else\n%n";
    const char *output =
        write_scratch("output.c", emit_loops(parse_file(path, "-DK=2"), EMIT_FOR_PEOPLE, format, fold));

    for (size_t index = 0; index < G_N_ELEMENTS(settings); index++) {
        const char *flags = arena_printf("-Wall -Wextra -pedantic %s", settings[index]);
        bool is_fast = !index || strstr(flags, "UNRELATED");
        g_test_message("%s", flags);
        if (strstr(flags, "LATE="))
            assert_contains(build(output, flags), "another setting of LATE");
        else
            g_assert_cmpstr(build_and_run(output, flags, ""), ==,
                            arena_printf("%s%s", is_fast ? "fast\n" : "", build_and_run(path, flags, "")));
    }
    assert_contains(build(output, "-DK=2 -DPACKED"), "another setting of PACKED");
    arena_release();
}

static void test_renamed_variable_under_sizeof(void)
{
    Unit *unit = parse_file(write_scratch("input.c", "void f(long *a)\n"
                                                     "{\n"
                                                     "    for (short i = 0; i < 9; i++)\n"
                                                     "        a[i] = sizeof i + sizeof *a;\n"
                                                     "}\n"),
                            "");
    Function *function = find_function(unit, "f");
    Node *loop = function->body->child[0];
    Variable *counter = function->locals->pdata[0];
    GHashTable *values = arena_table();
    GPtrArray *edits = arena_list();

    g_hash_table_insert(values, counter, ir_use(namer_variable(namer_new(unit), "k", counter->type)));
    g_ptr_array_add(edits,
                    edit_new(function, loop, ir_code(NULL, versioned, ir_substitute(loop, values), loop)));
    assert_contains(emit_text(unit, edits, EMIT_FOR_PEOPLE), "a[k] = 2UL + sizeof *a;");
    arena_release();
}

static void test_runtime_comes_in_parts(void)
{
    static const char *const names[] = {
        "heddle_pays",    "heddle_available", "heddle_open",      "heddle_close",       "heddle_enter",
        "heddle_leave",   "heddle_split",     "heddle_next",      "heddle_barrier",     "heddle_leads",
        "heddle_await",   "heddle_post",      "heddle_dismissed", "heddle_threads",     "heddle_deep_stacks",
        "heddle_span",    "heddle_rows",      "heddle_apart",     "heddle_rows_apart",  "heddle_allocate",
        "heddle_release", "heddle_min",       "heddle_max",       "heddle_floor_divide"};

    for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
        GHashTable *words = scan_set();
        g_hash_table_add(words, (char *)names[index]);
        const char *text = arena_printf("%s#ifndef %s\nchar size[sizeof &%s];\n#endif\n",
                                        runtime_text_for(words), names[index], names[index]);
        g_assert_cmpstr(build(write_scratch("part.c", text), "-fsyntax-only -Wall -fopenmp"), ==,
                        "status 0\n");
    }
    const char *text = emit_source("void f(void) { for (;;); }", "", "if (heddle_min(1, 2))\n%nelse\n%n");
    g_assert_null(strstr(text, "heddle_team"));
    arena_release();
}

static void test_parallel_region(void)
{
    static const char format[] = "if (heddle_pays(HEDDLE_FORCED)) {\n"
                                 "heddle_team team;\nheddle_open(&team, HEDDLE_FORCED);\n"
                                 "#pragma omp parallel\n{\n"
                                 "heddle_share share;\nheddle_enter(&share, &team);\n"
                                 "if (heddle_leads(&share))\n%nelse\nputs(\"worker\");\n"
                                 "heddle_leave(&share);\n}\nheddle_close(&team);\n} else\n%n";
    const char *path =
        write_scratch("input.c", "#include <stdio.h>\n"
                                 "static int f(void) { int i; for (i = 0; i < 3; i++); return i; }\n"
                                 "int main(void) { return f(); }\n");
    const char *strict = "-std=c89 -O2 -pedantic -Wall -Wextra -DN=1 -Dn=2 -Dmin=3 -Dcount=4";
    Unit *unit = parse_file(path, "-std=c89");

    g_setenv("OMP_NUM_THREADS", "2", true);
    path = write_scratch("people.c", emit_loops(unit, EMIT_FOR_PEOPLE, format, respell));
    g_assert_cmpstr(build_and_run(path, arena_printf("%s -fopenmp", strict), ""), ==, "worker\nstatus 3\n");
    g_assert_cmpstr(build_and_run(path, strict, ""), ==, "status 3\n");
    path = write_scratch("compiler.c", emit_loops(unit, EMIT_FOR_COMPILER, format, respell));
    const char *weak = arena_printf("%s -fopenmp -U_OPENMP -Wl,--no-as-needed", strict);
    g_assert_cmpstr(build_and_run(path, weak, ""), ==, "worker\nstatus 3\n");
    arena_release();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/emit/no_edits", test_no_edits);
    g_test_add_func("/emit/layout", test_layout_follows_the_file);
    g_test_add_func("/emit/dormant", test_copies_wake_no_directive);
    g_test_add_func("/emit/places", test_places_stay_true);
    g_test_add_func("/emit/guards", test_guards);
    g_test_add_func("/emit/sizeof", test_renamed_variable_under_sizeof);
    g_test_add_func("/emit/runtime_parts", test_runtime_comes_in_parts);
    g_test_add_func("/emit/parallel_region", test_parallel_region);
    return run_tests_with_scratch();
}
