/* Programs behave the same after their code is printed again from the IR. With `-m thorough`, this also
 * covers the workloads and many more random programs. */
#include "emit_support.h"

typedef enum {
    AS_MOVED,   /* from the structure, with the conversions that the source left to C */
    AS_NEW,     /* from the structure, with no source to go by */
    AS_SPLICED, /* from the text, with every variable spliced in anew */
    STYLE_COUNT
} Style;

static Node *restyle(Node *node, void *style)
{
    bool has_only_text = node->kind == NODE_OPAQUE || (node->kind == NODE_DECLARATION && !node->count);

    if (has_only_text)
        return node;
    if (*(Style *)style == AS_SPLICED)
        return node->kind == NODE_VARIABLE ? ir_use(node->variable) : NULL;
    Node *copy = ir_copy(node);
    each_child (child, node)
        copy->child[child_index] = restyle(child, style);
    if (*(Style *)style == AS_MOVED)
        copy->is_moved = true;
    else
        copy->origin = NULL;
    return copy;
}

/* Edits the largest statements that can be printed. */
static void add_edits(const Unit *unit, const Function *function, Node *node, Style style, GPtrArray *edits)
{
    if (node->type || node->kind == NODE_DECLARATION || node->is_openmp || node->has_directive)
        return;
    if (node->span.is_exact && ir_is_printable(unit, function, node->span.begin, node)) {
        Node *copy = ir_rewrite(node, restyle, &style);
        if (copy != node)
            g_ptr_array_add(edits, edit_new(function, node, copy));
        return;
    }
    each_child (child, node)
        if (node->kind != NODE_FOR || child_index == LOOP_BODY)
            add_edits(unit, function, child, style, edits);
}

static void check_round_trip(const char *path, const char *flags, const char *arguments, Style style)
{
    const char *build_flags = arena_printf("-w -ffp-contract=off %s", flags);
    Unit *unit = parse_file(path, flags);
    GPtrArray *edits = arena_list();

    g_test_message("%s in style %d", path, style);
    each (Function, function, unit->functions)
        if (function->body && strcmp(function->span.file, path) == 0)
            add_edits(unit, function, function->body, style, edits);
    g_assert_cmpuint(edits->len, >, 0);
    const char *text = emit_text(unit, edits, style == AS_NEW ? EMIT_FOR_PEOPLE : EMIT_FOR_COMPILER);
    const char *expected = build_and_run(path, build_flags, arguments);
    g_assert_cmpstr(build_and_run(write_scratch("printed.c", text), build_flags, arguments), ==, expected);
}

static const char *source_path(const char *relative)
{
    return g_test_get_filename(G_TEST_DIST, relative, NULL);
}

/* A quick run takes every fifth file, each in one style. */
static void check_files(const char *pattern, const char *flags, const char *arguments)
{
    g_auto(GStrv) paths =
        g_strsplit(shell(arena_printf("ls %s/%s", quoted(source_path(".")), pattern)), "\n", -1);

    g_assert_true(g_str_has_suffix(paths[0], ".c"));
    for (int index = 0; g_str_has_suffix(paths[index], ".c"); index++) {
        for (Style style = 0; style < STYLE_COUNT; style++)
            if (g_test_thorough() ? !strstr(paths[index], ".omp.") : index % 15 == 5 * (int)style)
                check_round_trip(paths[index], flags, arguments, style);
        arena_release();
    }
}

static void test_constructs(void)
{
    for (Style style = 0; style < STYLE_COUNT; style++)
        check_round_trip(source_path("samples/emit/constructs.c"), "-O0", "", style);
    arena_release();
}

static void test_traps(void)
{
    check_files("traps/*.c", "-O1", "");
}

static void test_workloads(void)
{
    if (g_test_thorough())
        check_files("../bench/workloads/*/*.c", "-O2", "train");
    else
        g_test_skip("only with -m thorough");
}

static void test_random_programs(void)
{
    static const char flags[] = "-I/usr/include/csmith";
    g_autofree char *csmith = g_find_program_in_path("csmith");

    if (!csmith) {
        g_test_skip("csmith is not installed");
        return;
    }
    for (int seed = 1; seed <= (g_test_thorough() ? 60 : STYLE_COUNT); seed++) {
        const char *path = scratch_path(arena_printf("random%d.c", seed));
        const char *folder = quoted(scratch_path(""));
        const char *ending = shell(arena_printf("cd %s && csmith -s %d --no-volatiles --max-funcs 4 -o %s && "
                                                "gcc -w %s %s -o probe && timeout 1 ./probe",
                                                folder, seed, quoted(path), flags, quoted(path)));
        if (!g_str_has_suffix(ending, "status 124\n")) /* some never end */
            check_round_trip(path, flags, "", seed % STYLE_COUNT);
        arena_release();
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/round_trip/constructs", test_constructs);
    g_test_add_func("/round_trip/traps", test_traps);
    g_test_add_func("/round_trip/workloads", test_workloads);
    g_test_add_func("/round_trip/random_programs", test_random_programs);
    return run_tests_with_scratch();
}
