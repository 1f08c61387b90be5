/* Which bytes spell a node, and when they may be wrapped or copied. */
#include "front_support.h"

/* The text of each node of a kind: `-` if it is not exact, after `!` if it is not copyable. */
static const char *texts(const Unit *unit, NodeKind kind)
{
    GString *all = g_string_new(NULL);
    GPtrArray *nodes = nodes_of(unit, kind);

    each (const Node, node, nodes) {
        Span span = node->span;

        g_string_append(all, node_index ? "|" : "");
        g_string_append(all, !span.is_exact ? "-" : span.is_copyable ? "" : "!");
        if (span.is_exact)
            g_string_append_len(all, unit->text + span.begin, span.end - span.begin);
    }
    return arena_adopt(g_string_free(all, false), g_free);
}

static void check(const char *macros, const char *body, NodeKind kind, const char *expected)
{
    const char *source = arena_printf("%s\nint a[9], i, j, n;\nvoid f(void) {\n%s\n}", macros, body);

    g_assert_cmpstr(texts(parse(source), kind), ==, expected);
}

static void test_plain(void)
{
    check("", "for (;;) a[i] = 1 /* c */ ;", NODE_FOR, "for (;;) a[i] = 1 /* c */ ;");
    check("", "do i++; while (n); j++;", NODE_DO, "do i++; while (n);");
    check("", "if (n) return; else i = 1;", NODE_IF, "if (n) return; else i = 1;");
    check("", "i = (j + 1) * (n);", NODE_BINARY, "(j + 1) * (n)|j + 1");
    check("", "for (i = 0; i < n; i++);", NODE_EVALUATE, "i = 0;");
}

static void test_expression_macros(void)
{
    check("#define AT(x, k) ((x)[k])", "AT(a, i) = AT(a, j) + 1;", NODE_INDEX, "AT(a, i)|AT(a, j)");
    check("#define AT(x, k) x[k]", "AT(a, i) = 1;", NODE_VARIABLE, "-|-");
    check("#define S i + j", "n = S * 2;", NODE_BINARY, "S * 2|-");
    check("#define S i + j", "n = 2 * S;", NODE_BINARY, "2 * S|-");
    check("#define MORE + j", "n = i MORE;", NODE_VARIABLE, "n|i|-");
    check("#define LESS i -", "n = LESS j;", NODE_VARIABLE, "n|-|j");
    check("#define NEG -i", "n = NEG;", NODE_VARIABLE, "n|-");
    check("#define TEST (n)", "if TEST i++;", NODE_VARIABLE, "-|i");
    check("#define TWO i, j\nvoid g(int, int);", "g(TWO);", NODE_VARIABLE, "-|-");
    check("#define INIT = 3", "int k INIT;", NODE_INTEGER, "-");
    check("#define N 3", "int k = N, m = N; a[N] = (long)N;", NODE_INTEGER, "N|N|N|N");
    check("#define ID(x) x\n#define ALIAS ID", "n = ALIAS(i) + 1;", NODE_VARIABLE, "n|ALIAS(i)");
}

static void test_statement_macros(void)
{
    const char *each_macro = "#define EACH(i, n) for (i = 0; i < (n); i++)\n#define ID(x) x";

    check(each_macro, "EACH(i, n) a[i] = ID(i); j++;", NODE_FOR, "EACH(i, n) a[i] = ID(i);");
    check(each_macro, "EACH(i, n) EACH(j, n) ID(a[j]++);", NODE_FOR,
          "EACH(i, n) EACH(j, n) ID(a[j]++);|EACH(j, n) ID(a[j]++);");
    check(each_macro, "EACH(i, n) ID(j++);", NODE_EVALUATE, "-|ID(j++);");
    check(each_macro, "ID(for (;;) i++; j++;)", NODE_FOR, "-");
    check("#define TWO i++; j++", "for (;;) TWO;", NODE_FOR, "-");
    check("#define TWO i++; j++", "TWO;", NODE_EVALUATE, "-|-");
    check("#define ONE i++;", "for (;;) ONE;", NODE_FOR, "for (;;) ONE");
    check("#define ONE i++;\n#define OUTER ONE", "for (;;) OUTER;", NODE_FOR, "-");
    check("#define FIRST j = 0; for (;;)", "FIRST i++;", NODE_FOR, "-");
    check("#define GUARDED if (n) for (;;)", "GUARDED i++;", NODE_FOR, "-");
    check("#define OTHER else for (;;)", "if (n) j++; OTHER i++;", NODE_FOR, "-");
    check("#define THEN i++; else", "if (n) for (;;) THEN j++;", NODE_FOR, "-");
    check("#define END ; j++", "for (;;) i++ END;", NODE_FOR, "-");
    check("#define CLOSE i++; }", "{ for (;;) CLOSE", NODE_FOR, "-");
    check("#define ONCE do { for (;;) i++; } while (0)", "ONCE;", NODE_FOR, "-");
    check("#define ONCE do { for (;;) i++; } while (0)", "ONCE;", NODE_DO, "ONCE;");
}

static void test_directives(void)
{
    check("", "for (;;) {\n#if 1\ni++;\n#endif\n}", NODE_FOR, "!for (;;) {\n#if 1\ni++;\n#endif\n}");
    check("", "#if 1\nfor (;;)\n#else\nwhile (n)\n#endif\ni++;", NODE_FOR, "-");
    check("", "for (;;) {\n#define X\n}", NODE_FOR, "-");
    check("", "for (;;) {\n#include \"header.h\"\n}", NODE_FOR, "-");
    check("", "for (;;)\n#pragma omp simd\ni++;", NODE_FOR, "for (;;)\n#pragma omp simd\ni++;");
    check("", "for (;;)\n#pragma scop\ni++;", NODE_FOR, "for (;;)\n#pragma scop\ni++;");
    check("", "for (;;) /*\n#define X */ i++;", NODE_FOR, "for (;;) /*\n#define X */ i++;");
}

static void test_copies(void)
{
    check("", "for (;;) { static int k; }", NODE_FOR, "!for (;;) { static int k; }");
    check("", "for (;;) again: i++;", NODE_FOR, "!for (;;) again: i++;");
    check("#define NEXT __COUNTER__", "for (;;) i = NEXT;", NODE_FOR, "!for (;;) i = NEXT;");
    check("", "switch (n) for (;;) case 1:;", NODE_FOR, "!for (;;) case 1:;");
    check("", "for (;;) switch (n) case 1:;", NODE_FOR, "for (;;) switch (n) case 1:;");
}

static void test_encodings(void)
{
    Unit *unit = parse("\xEF\xBB\xBFvoid f(int n) { while (n) /* \xE9 */\r\n"
                       "#pragma omp \\\r\n  simd\r\n  n-\\\r\n-; }");
    const Span *dormant = unit->dormant_directives->pdata[0];

    g_assert_cmpuint(nth(unit, NODE_WHILE, 0)->span.column, ==, 17);
    g_assert_cmpuint(nth(unit, NODE_EVALUATE, 0)->span.line, ==, 4);
    g_assert_cmpstr(texts(unit, NODE_EVALUATE), ==, "n-\\\r\n-;");
    g_assert_cmpstr(arena_printf("%.*s", (int)(dormant->end - dormant->begin), unit->text + dormant->begin),
                    ==, "#pragma omp \\\r\n  simd");
}

/* An exact node's bytes hold all its children's, and none of a sibling's. */
static void check_nesting(const Node *node)
{
    g_assert_true(node->origin == node);
    g_assert_cmpuint(node->span.line, >, 0);
    each_child (child, node) {
        if (node->span.is_exact)
            g_assert_true(child->span.begin >= node->span.begin && child->span.end <= node->span.end);
        each_child (other, node)
            if (other != child && child->span.is_exact && other->span.is_exact)
                g_assert_true(other->span.end <= child->span.begin || child->span.end <= other->span.begin);
        check_nesting(child);
    }
}

static void test_traps(void)
{
    const char *folder = g_test_get_filename(G_TEST_DIST, "traps", NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    int count = 0;

    for (const char *name; (name = g_dir_read_name(files));) {
        if (!g_str_has_suffix(name, ".c"))
            continue;

        FrontRequest request = {arena_printf("%s/%s", folder, name), NULL, (char *[]){"gcc", NULL}, false};
        const Unit *unit = parse_request(&request);
        each (const Function, function, unit->functions)
            if (function->body)
                check_nesting(function->body);
        count++;
    }
    g_assert_cmpint(count, >=, 40);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    add_test(plain);
    add_test(expression_macros);
    add_test(statement_macros);
    add_test(directives);
    add_test(copies);
    add_test(encodings);
    add_test(traps);
    return g_test_run();
}
