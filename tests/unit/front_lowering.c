/* The nodes, types and entities that C's constructs become. */
#include "front_support.h"

static void test_loop_headers(void)
{
    Unit *unit =
        parse("#define SPIN(x) for (; x;)\n"
              "void f(int n) { for (n = ';';;); SPIN(n); for (;; \" for (;\"[n]); for (int i = 0;; i++); }");
    static const char *const expected[] = {"x--", "-x-", "--x", "x-x"};

    for (guint index = 0; index < G_N_ELEMENTS(expected); index++)
        for (int part = LOOP_START; part < LOOP_BODY; part++)
            g_assert_cmpint(nth(unit, NODE_FOR, index)->child[part] != NULL, ==,
                            expected[index][part] == 'x');
}

static void test_conversions(void)
{
    Unit *unit =
        parse("void f(char c, double d, int *p, const int *q) { c += d; c *= c; q = 1 + p; 2[p] = +c; }");

    g_assert_cmpstr(nth(unit, NODE_ASSIGN, 0)->child[1]->type->name, ==, "double");
    g_assert_true(nth(unit, NODE_ASSIGN, 1)->child[1]->is_implicit);
    g_assert_cmpint(nth(unit, NODE_ASSIGN, 2)->child[1]->kind, ==, NODE_BINARY);
    g_assert_cmpint(nth(unit, NODE_BINARY, 0)->child[0]->type->kind, ==, TYPE_POINTER);
    g_assert_cmpint(nth(unit, NODE_INDEX, 0)->child[1]->value, ==, 2);
    g_assert_cmpint(nth(unit, NODE_ASSIGN, 3)->child[1]->kind, ==, NODE_CAST);
}

static void test_literals(void)
{
    Unit *unit =
        parse("#define PASTE(x) x##L\nenum { K = -7 }; struct s { int a, b; }; void g();\n"
              "void f(void) { g(PASTE(1e4000), \"a\\0\" \"?\\?/\", __func__, K, '\\xff', 0xffffffffu,"
              " sizeof(struct s), __builtin_offsetof(struct s, b)); }");
    static const long values[] = {-7, -1, 0xffffffff, 8, 4};

    g_assert_cmpstr(nth(unit, NODE_FLOAT, 0)->text, ==, "1e4000L");
    g_assert_cmpstr(nth(unit, NODE_STRING, 0)->text, ==, "\"a\\000?\\?/\"");
    g_assert_cmpstr(nth(unit, NODE_STRING, 1)->text, ==, "\"f\"");
    for (guint index = 0; index < G_N_ELEMENTS(values); index++)
        g_assert_cmpint(nth(unit, NODE_INTEGER, index)->value, ==, values[index]);
}

static void test_variable_lengths(void)
{
    Unit *unit = parse("long f(int n, int m, double a[restrict n][m], int b[restrict]) {\n"
                       "  int c[n][2][m]; typedef int row[n]; (void)(char (*)[m])b; int d[n++];\n"
                       "  return sizeof c + sizeof(short[n][m]) + sizeof(int[m++]) + sizeof n++; }");
    const Function *function = function_named(unit, "f");
    const Type *a = variable_among(function->parameters, "a")->type,
               *c = variable_among(function->locals, "c")->type;

    g_assert_true(a->kind == TYPE_POINTER && a->is_restrict);
    g_assert_true(variable_among(function->parameters, "b")->type->is_restrict);
    g_assert_cmpstr(a->element->length_code->variable->name, ==, "m");
    g_assert_cmpstr(c->length_code->variable->name, ==, "n");
    g_assert_cmpstr(c->element->element->length_code->variable->name, ==, "m");
    g_assert_cmpstr(nth(unit, NODE_DECLARATION, 1)->child[0]->variable->name, ==, "n");
    g_assert_cmpstr(nth(unit, NODE_CAST, 1)->child[1]->variable->name, ==, "m");
    g_assert_cmpstr(nth(unit, NODE_SIZEOF, 0)->child[0]->variable->name, ==, "c");
    g_assert_cmpint(nth(unit, NODE_INTEGER, 0)->value, ==, sizeof(short));
    g_assert_cmpuint(nodes_of(unit, NODE_OPAQUE)->len, ==, 2);
    g_assert_cmpuint(nodes_of(unit, NODE_INCREMENT)->len, ==, 2);
}

static void test_records(void)
{
    Unit *unit =
        parse("typedef struct { char c; int x : 3, y : 12, : 0, z : 1; union { struct { long p, q; }; };"
              " int tail[1]; } T; typedef float __attribute__((may_alias)) F;\n"
              "void f(const volatile T *t, F *g) { t->q; t->tail[0]; *g; }");
    const Type *type = function_named(unit, "f")->body->child[0]->child[0]->type;
    const Type *record = nth(unit, NODE_DEREFERENCE, 0)->type;
    static const long layout[][2] = {{0, 1}, {1, 2}, {1, 2}, {4, 1}, {8, 16}, {24, 4}};

    g_assert_cmpstr(record->name, ==, "T");
    g_assert_cmpuint(record->record->fields->len, ==, G_N_ELEMENTS(layout));
    each (const Field, field, record->record->fields) {
        g_assert_cmpint(field->offset, ==, layout[field_index][0]);
        g_assert_cmpint(field->size, ==, layout[field_index][1]);
        g_assert_cmpint(field->is_last, ==, field_index == 5);
    }
    g_assert_true(type->is_const && type->is_volatile);
    g_assert_cmpint(nth(unit, NODE_MEMBER, 0)->field->offset + nth(unit, NODE_MEMBER, 1)->field->offset +
                        nth(unit, NODE_MEMBER, 2)->field->offset,
                    ==, 16);
    g_assert_true(nth(unit, NODE_INDEX, 0)->type->is_volatile);
    g_assert_true(nth(unit, NODE_DEREFERENCE, 2)->type->may_alias);
}

static const char *entries_of(const char *declaration)
{
    Unit *unit = parse(arena_printf("struct s { int a; union { int b; char c; }; char t[4]; };\n"
                                    "void f(struct s v) { %s; }",
                                    declaration));
    GPtrArray *entries = nodes_of(unit, NODE_ENTRY);
    const char *text = "";

    each (const Node, entry, entries)
        text = arena_printf("%s%s@%ld ", text, entry->text ? entry->text : "", entry->value);
    return text;
}

static void test_initializers(void)
{
    g_assert_cmpstr(entries_of("struct s x[] = {1, 2, \"ab\", v, {3, 4}}"), ==, "@0 @4 @8 @12 @24 @0 @4 ");
    g_assert_cmpstr(entries_of("struct s x[] = {[1].c = 1, 'a', 'b'}"), ==, "[1].c@16 @20 @21 ");
    g_assert_cmpstr(entries_of("int x[4][4] = {[1][2] = 1, [2 ... 3] = {2}}"), ==,
                    "[1][2]@24 [2 ... 3]@-1 @0 ");
    g_assert_cmpstr(entries_of("char *x[] = {\"a\", \"b\"}, y[] = {\"c\"}"), ==, "@0 @8 @0 ");
}

static void test_addresses(void)
{
    Unit *unit =
        parse("static void done(int *p) {}\n"
              "void f(void) { struct { int m, a[2]; } s, t, plain; int a[2], unused[2], out, in = 0;\n"
              "  int kept __attribute__((cleanup(done))); _Complex double z;\n"
              "  &s.m; t.a[0]; plain.m = sizeof unused; a[0]; __asm__(\"\" : \"=r\"(out));"
              " __real__ z = in ?: 1; }");

    each (const Variable, variable, function_named(unit, "f")->locals)
        g_assert_cmpint(variable->is_address_taken, ==,
                        !strstr("plain unused in", variable->name) || !variable->name[1]);
    g_assert_true(function_named(unit, "done")->is_address_taken);
    g_assert_cmpuint(nodes_of(unit, NODE_OPAQUE)->len, ==, 4);
}

static void test_choices(void)
{
    Unit *unit = parse("void f(int n) { _Generic(n++, int: 1, default: 2.0); _Generic(n, int: 3, default: 4);"
                       " __builtin_choose_expr(0, n++, 5); }");

    g_assert_cmpint(nth(unit, NODE_EVALUATE, 0)->child[0]->value, ==, 1);
    g_assert_cmpint(nth(unit, NODE_OPAQUE, 0)->count, ==, 2);
    g_assert_cmpint(nth(unit, NODE_EVALUATE, 2)->child[0]->value, ==, 5);
    g_assert_cmpuint(nodes_of(unit, NODE_INCREMENT)->len, ==, 0);
}

static void test_variables(void)
{
    Unit *unit =
        parse("extern int a[]; int a[3] = {1}; extern int other; static int tentative; __thread int mine;\n"
              "static int target; extern int second __attribute__((alias(\"target\")));\n"
              "void f(void) { extern int a[]; static int kept = 2; a[0] = other; }");
    const Variable *a = variable_among(unit->globals, "a");
    const Variable *kept = variable_among(function_named(unit, "f")->locals, "kept");

    g_assert_true(nth(unit, NODE_VARIABLE, 0)->variable == a);
    g_assert_true(a->type->length == 3 && a->initializer && a->is_external && !a->owner);
    g_assert_false(variable_among(unit->globals, "other")->is_defined);
    g_assert_true(variable_among(unit->globals, "tentative")->is_defined);
    g_assert_cmpint(variable_among(unit->globals, "mine")->storage, ==, STORAGE_THREAD);
    g_assert_true(variable_among(unit->globals, "target")->is_irregular);
    g_assert_true(kept->storage == STORAGE_STATIC && kept->initializer->value == 2);
    g_assert_null(nth(unit, NODE_DEFINITION, 0)->child[0]);
}

static void test_library_functions(void)
{
    const char *source =
        "#include <stdlib.h>\ndouble sqrt(double); int mine(int); int abs(int n) { return n; }\n"
        "void f(void) { void (*p)(int) = exit; (*&mine)(abs(sqrt(2))); undeclared(); }";
    Unit *unit = parse(source);

    g_assert_true(function_named(unit, "sqrt")->is_library);
    g_assert_true(function_named(unit, "exit")->is_noreturn &&
                  function_named(unit, "exit")->is_address_taken);
    g_assert_false(function_named(unit, "mine")->is_library ||
                   function_named(unit, "mine")->is_address_taken);
    g_assert_false(function_named(unit, "abs")->is_library || function_named(unit, "undeclared")->is_library);
    g_assert_false(function_named(parse_with("gcc -fno-builtin", source), "exit")->is_library);
}

static void test_replaceable_functions(void)
{
    const char *source =
        "inline void bare(void) {} extern inline void both(void) {} static void own(void) {}\n"
        "__attribute__((weak)) void weak(void) {} void plain(void) {}\n"
        "__attribute__((visibility(\"hidden\"))) void hidden(void) {}";
    static const char *const cases[][2] = {{"gcc", "bare weak"},
                                           {"gcc -std=gnu89", "both weak"},
                                           {"gcc -fPIC", "bare both weak plain"},
                                           {"gcc -fPIC -fno-semantic-interposition", "bare weak"}};

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        const Unit *unit = parse_with(cases[index][0], source);

        each (const Function, function, unit->functions)
            g_assert_cmpint(function->is_replaceable, ==, strstr(cases[index][1], function->name) != NULL);
    }
}

static void test_irregular_functions(void)
{
    static const char *const sources[] = {"int f(n) int n; { return n; }",
                                          "#include <setjmp.h>\njmp_buf b; void f(void) { setjmp(b); }",
                                          "void f(void) { void *p = &&l; l: goto *p; }",
                                          "void f(void) { asm goto(\"\" :::: l); l:; }",
                                          "#define L ({ __label__ l; l: 1; })\nint f(void) { return L + L; }",
                                          "void f(int n, int a[][n++]) {}",
                                          "__attribute__((target(\"default\"))) void f(void) {}",
                                          "void f(void) __attribute__((optimize(3))); void f(void) {}",
                                          "#pragma GCC optimize(3)\nvoid f(void) {}",
                                          "void f(void) {\n#pragma STDC FP_CONTRACT OFF\n}"};

    for (size_t index = 0; index < G_N_ELEMENTS(sources); index++)
        g_assert_true(function_named(parse(sources[index]), "f")->is_irregular);
    g_assert_false(
        function_named(parse("#pragma STDC FENV_ACCESS ON\n__attribute__((optimize(3))) void g(void) {}\n"
                             "__attribute__((noinline, hot, noipa)) void f(void) { asm(\"\"); }"),
                       "f")
            ->is_irregular);
}

static void test_headers(void)
{
    const char *header = "static int count; static void used(void) { count++; } static void idle(void) {}\n"
                         "void exported(void) {}";
    const char *source = "#include <header.h>\nint f(void) { used(); return count; }";
    Unit *own = parse_request(request_for("gcc -I@", source, header));
    Unit *system = parse_request(request_for("gcc -isystem @", source, header));

    g_assert_true(function_named(own, "used")->body && function_named(own, "exported")->body);
    g_assert_false(function_named(own, "used")->body->span.is_exact);
    g_assert_cmpuint(function_named(own, "used")->declared, ==, strlen("#include <header.h>"));
    g_assert_null(function_named(own, "idle")->body);
    g_assert_true(function_named(system, "used")->is_library && !function_named(system, "used")->body);
    g_assert_true(variable_among(system->globals, "count")->is_irregular);
}

static void test_bad_input(void)
{
    g_autoptr(GString) deep = g_string_new("int f(int n) { return n");
    FrontRequest missing = {"missing.c", NULL, (char *[]){"gcc", NULL}, false};
    GError *error = NULL;

    for (int index = 0; index < 2500; index++)
        g_string_append(deep, " + n");
    assert_refused("gcc", arena_printf("%s; }", deep->str),
                   "*main.c:1:23: the code nests more than 2000 deep");
    assert_refused("gcc", "int x;\nint y = ;", "*main.c:2:9: expected expression");
    g_assert_null(front_parse(&missing, &error));
    assert_message(error, "missing.c: cannot read the file: *");
    g_assert_cmpuint(parse("")->functions->len, ==, 0);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    add_test(loop_headers);
    add_test(conversions);
    add_test(literals);
    add_test(variable_lengths);
    add_test(records);
    add_test(initializers);
    add_test(addresses);
    add_test(choices);
    add_test(variables);
    add_test(library_functions);
    add_test(replaceable_functions);
    add_test(irregular_functions);
    add_test(headers);
    add_test(bad_input);
    return g_test_run();
}
