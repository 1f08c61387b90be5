/* What printed code looks like, and what cannot be printed. */
#include "emit_support.h"

static const char *print(const Unit *unit, const Node *node)
{
    const char *text = "";

    each (PrintedLine, line, ir_print(&(PrintRequest){.unit = unit}, node))
        text = arena_printf("%s%s\n", text, line->text);
    return text;
}

static Unit *parse(const char *text)
{
    return parse_file(write_scratch("input.c", text), "");
}

static Node *forget_source(Node *node, G_GNUC_UNUSED void *data)
{
    Node *copy = ir_copy(node);

    copy->is_moved = true;
    each_child (child, node)
        copy->child[child_index] = forget_source(child, NULL);
    return copy;
}

static void test_structure(void)
{
    static const char body[] = "{\n"
                               "    const double (*rows)[n + 1] = 0;\n"
                               "    for (int i = 0; i < n; i++)\n"
                               "        for (int j = i; j; j /= 2) {\n"
                               "            p->x = -(-a) * (i + j) - (a - 1.0f);\n"
                               "            n = (i && j) || (i + 1) << 2 > (n & 3u);\n"
                               "        }\n"
                               "    if (n) {\n"
                               "        if ((n = 2))\n"
                               "            return;\n"
                               "    } else if (a) {\n"
                               "        n++;\n"
                               "    }\n"
                               "}\n";
    Unit *unit =
        parse(arena_printf("struct s { double x; };\nvoid f(int n, float a, struct s *p)\n%s", body));
    g_autoptr(GString) expected = g_string_new(body);

    g_string_replace(expected, "-(-a)", "- -a", 1);
    g_assert_cmpstr(print(unit, forget_source(find_function(unit, "f")->body, NULL)), ==, expected->str);
    arena_release();
}

static void test_splices_keep_comments_and_macros(void)
{
    Unit *unit = parse("#define SCALE (2 + 1)\n"
                       "#define AT(k) a[k]\n"
                       "void f(int *a, int i)\n"
                       "{\n"
                       "    if (a) {\n"
                       "        /* why */\n"
                       "        a[0] = SCALE * i * (i - 1); // how\n"
                       "        AT(i) = AT(1);\n"
                       "    }\n"
                       "}\n");
    Function *function = find_function(unit, "f");
    GHashTable *values = arena_table();
    Variable *counter = function->parameters->pdata[1];

    g_hash_table_insert(values, counter, ir_binary(OP_ADD, ir_use(counter), ir_integer(&type_int, 1)));
    g_assert_cmpstr(print(unit, ir_substitute(function->body->child[0], values)), ==,
                    "if (a) {\n"
                    "    /* why */\n"
                    "    a[0] = SCALE * (i + 1) * (i + 1 - 1); // how\n"
                    "    a[i + 1] = AT(1);\n"
                    "}\n");
    arena_release();
}

static void test_new_code(void)
{
    Unit *unit = parse("void f(int n, double *a) { a[0] = 1; }\n");
    Function *function = find_function(unit, "f");
    Node *count = ir_convert(&type_long, ir_use(function->parameters->pdata[0]));
    Variable *counter = namer_variable(namer_new(unit), "i", &type_long);
    Node *bytes = ir_binary(OP_MULTIPLY, ir_long(4), ir_binary(OP_SUBTRACT, count, ir_long(1)));
    Node *loop = ir_counted_loop(counter, ir_long(0), count, function->body->child[0]);

    loop->pragma = ir_code(NULL, "#pragma omp simd");
    Node *code = ir_code(NULL, "if (g(%a, %a) < %e) {\nfor (;;)\nif (x)\ny();\nwhile (z)\n%n} else\n%n",
                         ir_long(0), bytes, count, loop, function->body->child[0]);
    g_assert_cmpstr(print(unit, code), ==,
                    "if (g(0, 4 * ((long)n - 1)) < ((long)n)) {\n"
                    "    for (;;)\n"
                    "        if (x)\n"
                    "            y();\n"
                    "    while (z) {\n"
                    "        #pragma omp simd\n"
                    "        for (long i = 0; i < n; i++)\n"
                    "            a[0] = 1;\n"
                    "    }\n"
                    "} else\n"
                    "    a[0] = 1;\n");
    unit->dialect.is_c89 = true;
    g_assert_cmpstr(print(unit, loop), ==,
                    "{\n"
                    "    long i;\n"
                    "    #pragma omp simd\n"
                    "    for (i = 0; i < n; i++)\n"
                    "        a[0] = 1;\n"
                    "}\n");
    arena_release();
}

static void test_long_lines_break_at_the_loosest_place(void)
{
    const char *call = "function_with_a_long_name(first_argument, second_argument + 1)";

    g_assert_cmpstr(print(parse(""), ir_code(NULL, "if (%s && %s) {\n}", call, call)), ==,
                    arena_printf("if (%s &&\n        %s) {\n}\n", call, call));
    arena_release();
}

static void test_describe(void)
{
    Unit *unit = parse("#define N 4\nlong f(int *a, int i) { return a[i + /* next */\n   N]; }\n");

    g_assert_cmpstr(ir_describe(unit, find_function(unit, "f")->body->child[0]->child[0]), ==, "a[i + N]");
    arena_release();
}

static void test_printable(void)
{
    static const struct {
        const char *callee;
        bool is_printable;
    } cases[] = {
        {"early = 1;", true},
        {"late = 1;", false},
        {"shadowed = 1;", false},
        {"renamed = 1;", false},
        {"static int s; s++;", false},
        {"again: goto again;", false},
        {"__asm__(\"\");", false},
        {"struct later x = {0};", false},
        {"struct { int a; } x = {0};", false},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        Unit *unit = parse(arena_printf("int early, shadowed, renamed;\n"
                                        "#define renamed other\n"
                                        "void caller(int shadowed) { early++; }\n"
                                        "#undef renamed\n"
                                        "int late; struct later { int a; };\n"
                                        "void callee(void) { %s }\n",
                                        cases[index].callee));
        Function *caller = find_function(unit, "caller");
        Node *moved = forget_source(find_function(unit, "callee")->body, NULL);
        g_test_message("%s", cases[index].callee);
        g_assert_cmpint(ir_is_printable(unit, caller, caller->body->child[0]->span.begin, moved), ==,
                        cases[index].is_printable);
        arena_release();
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/print/structure", test_structure);
    g_test_add_func("/print/splices", test_splices_keep_comments_and_macros);
    g_test_add_func("/print/new_code", test_new_code);
    g_test_add_func("/print/long_lines", test_long_lines_break_at_the_loosest_place);
    g_test_add_func("/print/describe", test_describe);
    g_test_add_func("/print/printable", test_printable);
    return run_tests_with_scratch();
}
