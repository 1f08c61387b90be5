/* Flags, pragmas, macro uses, and agreement with the real compiler. */
#include "front_support.h"

static Dialect dialect_of(const char *command)
{
    return parse_with(command, "")->dialect;
}

static void test_dialect(void)
{
    g_assert_false(dialect_of("gcc -O1").strict_aliasing);
    g_assert_true(dialect_of("clang-19 -O1").strict_aliasing);
    g_assert_false(dialect_of("gcc -fno-strict-aliasing -O3").strict_aliasing);
    g_assert_false(dialect_of("gcc -O2 -Os").optimizes);
    g_assert_true(dialect_of("gcc -Ofast").may_reorder_sums);
    g_assert_false(dialect_of("gcc -ffast-math -fno-associative-math").may_reorder_sums);
    g_assert_false(dialect_of("gcc -fno-math-errno").math_sets_errno);
    g_assert_true(dialect_of("gcc -ftrapv").signed_wraps);
    g_assert_true(dialect_of("gcc -ansi -Wall -Werror -fipa-pta -MD -MF none.d").is_c89);
#ifdef __x86_64__
    g_assert_cmpint(dialect_of("gcc").vector_bytes, ==, 16);
    g_assert_cmpint(dialect_of("gcc -march=haswell").vector_bytes, ==, 32);
    g_assert_cmpint(dialect_of("gcc -mavx512f").vector_registers, ==, 32);
#endif
}

static void test_refused_flags(void)
{
    assert_refused("gcc -fsingle-precision-constant", "", "*main.c: *-fsingle-precision-constant");
    assert_refused("gcc -fsanitize=undefined,fuzzer", "", "*-fsanitize=undefined,fuzzer");
    assert_refused("gcc -I", "", "*-I needs a value");
    assert_refused("clang-19 --target=i686-linux-gnu", "", "*64-bit*");
}

static void test_as_gcc(void)
{
    Unit *unit = parse("#define _GNU_SOURCE\n#include <math.h>\n#include <omp.h>\n#include <stdatomic.h>\n"
                       "#if defined __clang__ || __GNUC__ < 5\n#error\n#endif\n"
                       "int f(void) { return sizeof(omp_lock_t); }");

    g_assert_cmpint(nth(unit, NODE_INTEGER, 0)->value, ==, 4);
}

/* A letter for each `for`: o for off, d for has_directive, m for is_openmp, or a dash. */
static const char *marks(const char *command, const char *body)
{
    Unit *unit = parse_with(command, arena_printf("#define DO(x) _Pragma(#x)\nvoid f(int n) {\n%s\n}", body));
    GPtrArray *loops = nodes_of(unit, NODE_FOR);
    char *letters = arena_allocate(loops->len + 1);

    each (const Node, loop, loops)
        letters[loop_index] = loop->is_off ? 'o' : loop->is_openmp ? 'm' : loop->has_directive ? 'd' : '-';
    return letters;
}

static void test_pragmas(void)
{
    g_assert_cmpstr(marks("gcc", "for (;;);\n#pragma heddle off\nfor (;;) for (;;); for (;;);"), ==, "-oo-");
    g_assert_cmpstr(marks("gcc", "_Pragma(\"heddle off\") for (;;); DO(heddle off) for (;;);"), ==, "oo");
    g_assert_cmpstr(marks("gcc", "#pragma GCC ivdep\nfor (;;)\n#pragma GCC unroll 2\nfor (;;); for (;;);"),
                    ==, "dd-");
    g_assert_cmpstr(marks("gcc", "#pragma scop\nfor (;;); DO(GCC diagnostic push) for (;;);"), ==, "--");
    g_assert_cmpstr(marks("gcc", "#if 0\n#pragma heddle off\n#endif\nfor (;;);"), ==, "-");
    g_assert_true(function_named(parse("int x;\n#pragma heddle off\nvoid f(void) {}"), "f")->is_off);
    assert_refused("gcc", "void f(int n) {\n#pragma heddle of\nwhile (n); }", "*main.c:2:1: expected*");
    assert_refused("gcc", "void f(int n) {\n#pragma heddle off\nn++; while (n); }",
                   "*main.c:2:1: *before a loop*");
    assert_refused("gcc", "#pragma heddle off\nint x; void f(void) {}", "*main.c:1:1: *before a loop*");
}

static void test_openmp(void)
{
    const char *body = "#pragma omp parallel for\nfor (;;);\n#pragma omp simd\nfor (;;); for (;;);";
    Unit *unit = parse_with("gcc -fopenmp", "int t;\n#pragma omp threadprivate(t)\n"
                                            "void f(void) { t = _OPENMP;\n#pragma omp barrier\n}");

    g_assert_cmpstr(marks("gcc", body), ==, "---");
    g_assert_cmpstr(marks("gcc -fopenmp", body), ==, "mm-");
    g_assert_cmpstr(marks("gcc -fopenmp-simd", body), ==, "-m-");
    g_assert_cmpstr(marks("gcc -fopenmp", "DO(omp for) for (;;); for (;;);"), ==, "m-");
    g_assert_true(function_named(unit, "f")->body->is_openmp && unit->tests_openmp);
    g_assert_cmpint(variable_among(unit->globals, "t")->storage, ==, STORAGE_THREAD);
    g_assert_cmpuint(unit->dormant_directives->len, ==, 0);
}

static const MacroUse *use_at(const Unit *unit, guint index, const char *name)
{
    g_assert_cmpuint(index, <, unit->macro_uses->len);

    const MacroUse *use = unit->macro_uses->pdata[index];
    g_assert_cmpstr(use->name, ==, name);
    return use;
}

static void test_macro_uses(void)
{
    const char *source = "#include \"header.h\"\n#include <limits.h>\n#define AT(N, ...) (N + /**/ W)\n"
                         "#define N 1\nint x = AT(G) + INT_MAX;\n#undef AT\n";
    Unit *unit = parse_request(request_for("gcc -DG=2", source, "#define W 3\nint y = W;"));
    const MacroUse *at = use_at(unit, 1, "AT");

    g_assert_cmpuint(unit->macro_uses->len, ==, 4);
    g_assert_cmpuint(use_at(unit, 0, "W")->position, ==, 0);
    g_assert_cmpstr(at->body, ==, "(N + W)");
    g_assert_cmpstrv(at->parameters, ((const char *[]){"N", "...", NULL}));
    g_assert_false(at->is_configurable);
    g_assert_true(g_str_has_prefix(source + at->defined_from, "\n#define N"));
    g_assert_true(g_str_has_prefix(source + at->defined_until, "#undef"));
    g_assert_true(use_at(unit, 2, "W")->is_configurable && use_at(unit, 2, "W")->position == at->position);
    g_assert_true(use_at(unit, 3, "G")->is_from_command_line);
    g_assert_cmpstr(use_at(unit, 3, "G")->body, ==, "2");
}

/* `pattern` matches the objection, or is NULL for none. */
static void check_agreement(const char *source, const char *header, const char *pattern)
{
    const FrontRequest *request = request_for("gcc", source, header);
    GError *error = NULL;
    bool agrees = front_agrees_with_compiler(request, parse_request(request), &error);

    if (pattern)
        assert_message(error, pattern);
    else
        g_assert_no_error(error);
    g_assert_cmpint(agrees, ==, !pattern);
}

static void test_agreement(void)
{
    const char *clangs = "#if __has_builtin(__builtin_elementwise_abs)\n#define FAST 1\n#endif\n"
                         "enum { FAST_TOO =\n#ifdef FAST\nFAST +\n#endif\n1 };";
    const char *include = "#include \"header.h\"\n";

    check_agreement("#if __GNUC__ > 4\nint a;\n#elif X\nint b;\n#else\nint c;\n#endif", NULL, NULL);
    check_agreement("#if defined _OPENMP && __GNUC__\nint a;\n#endif\n#pragma omp barrier", NULL, NULL);
    check_agreement(clangs, NULL, "*main.c:1:1: gcc and libclang*");
    check_agreement(include, clangs, "*header.h:1:1: gcc and libclang*");
    check_agreement("#define T defined(__GCC_IEC_559)\n#if T\nint a;\n#endif", NULL, "*main.c:2:1: gcc and*");
    check_agreement(
        include, "#ifndef H\n#define H\n#include \"header.h\"\n#if __GNUC__\nint a;\n#endif\n#endif", NULL);
    check_agreement(include, "\n#pragma omp declare simd\nint g(int);", "*header.h:2:1: *wake*");
    check_agreement("void f(void) { _Pragma(\"omp barrier\") }", NULL, "*main.c:1:16: *wake*");
    check_agreement(include,
                    "#ifdef __has_feature\n#define HAS __has_feature\n#else\n#define HAS(x) 0\n#endif\n"
                    "#if HAS(nothing)\nint a;\n#endif",
                    NULL);
    check_agreement(include, "#ifndef __GCC_IEC_559\n#define ODD\n#endif\n#ifdef ODD\nint a;\n#endif",
                    "*header.h:4:1: gcc and*");
    check_agreement("#ifndef __GCC_IEC_559\n#define NDEBUG\n#endif\n#include <assert.h>", NULL,
                    "*main.c:1:1: gcc and*");
    check_agreement("#ifndef __GCC_IEC_559\n#define ab c\n#endif\n#define J(x, y) x##y\nint J(a, b);", NULL,
                    "*main.c:1:1: gcc and*");
    check_agreement(include, "static inline void f(void) {\n#pragma omp barrier\n}", NULL);
    check_agreement("#include \"header.h\"\nint main(void) { f(); }",
                    "static inline void f(void) {\n#pragma omp barrier\n}", "*header.h:2:1: *wake*");
    check_agreement("static void qsort(int n) {}", NULL, "*`qsort`");
    check_agreement("int heddle_state;", NULL, "*main.c:1:5: *heddle_*");
}

static void test_needs_no_preprocessor(void)
{
    FrontRequest *request =
        request_for("gcc", "#ifndef N\n#define N 1\n#endif\n#if N > 0\nint a;\n#endif", NULL);
    const Unit *unit = parse_request(request);

    request->compiler = (char *[]){"false", NULL};
    g_assert_true(front_agrees_with_compiler(request, unit, NULL));
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    add_test(dialect);
    add_test(refused_flags);
    add_test(as_gcc);
    add_test(pragmas);
    add_test(openmp);
    add_test(macro_uses);
    add_test(agreement);
    add_test(needs_no_preprocessor);
    return g_test_run();
}
