/* Seeded property tests: whatever really overlaps must overlap in the analysis.
 *
 * A random program moves pointers about by every means, and prints the bytes that its probes designate
 * and the objects that its calls change. */
#include "analysis/memory/effects.h"
#include "analysis/memory/offsets.h"
#include "front/front.h"
#include "ir/walk.h"

#include <glib/gstdio.h>
#include <string.h>

enum { PROGRAMS = 12, GROUPS = 8, FUNCTIONS = 4, SEED = 2 };

/* Each group of functions has memory of its own, so that one lost pointer does not blur the program.
 * In templates, @ is the group, N is a pointer to a node, I a pointer to an int and F an earlier function.
 * No pointer is ever null or dangling, and each pointer to an int leads into the `v` of some node. */
static const char prelude[] =
    "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <stddef.h>\n"
    "typedef struct Node { int v[2]; struct Node *next; int *p[2]; } Node;\n"
    "static int turn;\n"
    "#define SEE(x) (\"see\", &(x), printf(\"see %d %ld\\n\", __LINE__, ADDRESS(x)))\n"
    "#ifdef RUN\n#define ADDRESS(x) (long)&(x)\n"
    "#define WATCH(call, x) ({ int *at = &(x), old = *at; call; if (*at != old) printf(\"changed %d 0\\n\", "
    "__LINE__); })\n"
    "#else\n#define ADDRESS(x) 0L\n#define WATCH(call, x) (\"watch\", &(x), call)\n#endif\n";

static const char group_prelude[] =
    "static Node x@ = {{0}, &x@, {x@.v, x@.v}}, y@[2] = {{{0}, y@, {y@->v, y@->v}}, {{0}, y@ + 1, {y@[1].v, "
    "y@[1].v}}};\n"
    "static Node *g@ = &x@; static int *h@ = y@[1].v;\n"
    "static Node *new@(void) { Node *n = calloc(1, sizeof *n); n->next = n; n->p[0] = n->v; n->p[1] = n->v; "
    "return n; }\n"
    "static Node *same@(Node *n) { return n; }\n"
    "static Node copy@(Node n) { return n; }\n"
    "static void poke@(Node n) { *n.next->p[1] = ++turn; }\n"
    "static void bytes@(void *t, void *f) { for (int k = 0; k < 8; k++) ((char *)t)[k] = ((char *)f)[k]; }\n"
    "static Node *(*via@)(Node *) = same@;\n";

static const char *const node_values[] = {"a",
                                          "b",
                                          "c",
                                          "a",
                                          "b",
                                          "c",
                                          "g@",
                                          "(&x@)",
                                          "(y@ + 1)",
                                          "(&y@[turn & 1])",
                                          "N->next",
                                          "same@(N)",
                                          "via@(N)",
                                          "(turn & 2 ? N : N)",
                                          "copy@(*N).next"};
static const char *const int_values[] = {
    "i", "j", "h@", "N->v", "N->p[0]", "N->p[1]", "N->p[turn & 1]", "(*(N->p + 1))"};
static const char *const statements[] = {
    "a = N;",
    "b = N;",
    "c = new@();",
    "b = new@();",
    "g@ = N;",
    "i = I;",
    "j = I;",
    "h@ = I;",
    "N->next = N;",
    "N->p[0] = I;",
    "N->p[turn & 1] = I;",
    "turn++;",
    "poke@(*N);",
    "I[1] = ++turn;",
    "*I = ++turn;",
    "N->v[turn & 1]++;",
    "{ Node t = *N; N->p[1] = t.p[0]; }",
    "{ Node t = {.p = {I, I}}; j = t.p[1]; }",
    "{ int **s = &N->p[0]; s[1] = I; }",
    "memmove(&N->p[0], &N->p[1], 8);",
    "memmove(N, N, sizeof(Node));",
    "{ Node t = copy@(*N); *N = t; }",
    "b = (Node *)((char *)&N->next - offsetof(Node, next));",
    "c = (Node *)I;",
    "\nSEE(*I);\n",
    "\nSEE(I[1]);\n",
    "\nSEE(N->v[turn & 1]);\n",
    "\nSEE(*I);\n",
    "\nSEE(N->v[0]);\n",
};
static const char *const launderings[] = {
    "{ long t = (long)I; i = (int *)t; }",
    "{ int *t = I; bytes@(&j, &t); }",
    "{ union { int *p; long n; } t = {I}, u; u.n = t.n; i = u.p; }",
};
static const char *const calls[] = {"c = F(N, N, I);", "\nWATCH(F(a, b, i), *I);\n",
                                    "\nWATCH(F(c, a, j), N->v[1]);\n"};

typedef struct {
    GRand *random;
    GString *text;
    int group, function;
} Writer;

#define PICK(writer, list) ((list)[g_rand_int_range((writer)->random, 0, G_N_ELEMENTS(list))])

static void write_text(const Writer *writer, const char *text)
{
    for (const char *next = text; *next; next++) {
        bool is_word = !g_ascii_isalpha(next[1]) && (next == text || !g_ascii_isalpha(next[-1]));
        if (*next == '@')
            g_string_append_printf(writer->text, "%d", writer->group);
        else if (*next == 'N' && is_word)
            write_text(writer, PICK(writer, node_values));
        else if (*next == 'I' && is_word)
            write_text(writer, PICK(writer, int_values));
        else if (*next == 'F' && is_word)
            g_string_append_printf(writer->text, "f%d_%d", writer->group,
                                   g_rand_int_range(writer->random, 0, writer->function));
        else
            g_string_append_c(writer->text, *next);
    }
}

static void write_function(const Writer *writer)
{
    g_string_append_printf(writer->text, "static Node *f%d_%d", writer->group, writer->function);
    write_text(writer, "(Node *a, Node *b, int *i) { Node *c = b; int *j = i;\n");
    for (int count = g_rand_int_range(writer->random, 2, 10); count > 0; count--) {
        int dice = g_rand_int_range(writer->random, 0, 60);
        if (dice < 15 && writer->function > 0)
            write_text(writer, PICK(writer, calls));
        else
            write_text(writer, dice == 59 ? PICK(writer, launderings) : PICK(writer, statements));
    }
    write_text(writer, "return N; }\n");
}

static char *write_program(GRand *random)
{
    Writer writer = {random, g_string_new(prelude), 0, 0};

    for (writer.group = 0; writer.group < GROUPS; writer.group++) {
        write_text(&writer, group_prelude);
        for (writer.function = 0; writer.function < FUNCTIONS; writer.function++)
            write_function(&writer);
    }
    write_text(&writer, "int main(void) {\n");
    for (writer.group = 0; writer.group < GROUPS; writer.group++)
        write_text(&writer, "{ Node *a = new@(), *b = new@(), *c = new@(); int *i = new@()->v, *j = b->v;\n"
                            "for (int k = 0; k < 4; k++, turn++) { a = F(a, b, i); F(c, N, I);\n"
                            "WATCH(F(a, b, j), *I);\n} }\n");
    write_text(&writer, "}\n");
    return g_string_free(writer.text, false);
}

static char *run(char **command)
{
    g_autoptr(GError) error = NULL;
    char *output = NULL;
    int status = 0;

    g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, &status, &error);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
    return arena_adopt(output, g_free);
}

/* By line: the comma expression of its SEE or WATCH. */
static GHashTable *find_probes(const Unit *unit)
{
    GHashTable *probes = arena_table();

    each (const Function, function, unit->functions) {
        const GPtrArray *operations = ir_collect(function->body, NODE_BINARY);
        each (Node, comma, operations)
            if (comma->operation == OP_COMMA && comma->child[0]->kind == NODE_BINARY)
                g_hash_table_insert(probes, GUINT_TO_POINTER(comma->span.line), comma);
    }
    return probes;
}

static const Places *probed(PointsTo *points_to, const Node *probe)
{
    return points_to_lvalue(points_to, probe->child[0]->child[1]->child[0]);
}

static bool may_change(Summaries *summaries, const Node *call, const Places *places)
{
    each (const Effect, effect, effects_of_call(summaries, call)->accesses)
        if (effect->is_write && places_overlap(effect->places, places))
            return true;
    return false;
}

typedef struct {
    int meetings, changes;
} Tally;

static void check_run(const Unit *unit, const char *output, Tally *tally)
{
    PointsTo *points_to = points_to_new(unit);
    Summaries *summaries = summaries_new(unit, points_to);
    GHashTable *probes = find_probes(unit);
    g_autoptr(GHashTable) visitors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);

    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        Node *probe = g_hash_table_lookup(probes, GUINT_TO_POINTER(g_ascii_strtoull(words[1], NULL, 10)));
        const Places *places = probed(points_to, probe);
        if (strcmp(words[0], "changed") == 0) {
            if (!may_change(summaries, probe->child[1], places))
                g_error("%s\nmissed the write on line %u", unit->text, probe->span.line);
            tally->changes++;
            continue;
        }
        if (!g_hash_table_contains(visitors, words[2]))
            g_hash_table_insert(visitors, g_strdup(words[2]), arena_list());
        GPtrArray *others = g_hash_table_lookup(visitors, words[2]);
        if (g_ptr_array_find(others, probe, NULL))
            continue;
        each (const Node, other, others)
            if (!places_overlap(places, probed(points_to, other)))
                g_error("%s\nlines %u and %u meet", unit->text, probe->span.line, other->span.line);
        tally->meetings += (int)others->len;
        g_ptr_array_add(others, probe);
    }
}

static void test_programs(void)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-memory-XXXXXX", NULL);
    g_autofree char *source = g_build_filename(folder, "random.c", NULL);
    g_autofree char *program = g_build_filename(folder, "random", NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    Tally tally = {0};

    for (int index = 0; index < (g_test_thorough() ? 20 * PROGRAMS : PROGRAMS); index++) {
        g_autofree char *text = write_program(random);
        g_assert_true(g_file_set_contents(source, text, -1, NULL));
        run((char *[]){"cc", "-w", "-DRUN", source, "-o", program, NULL});
        FrontRequest request = {source, (char *[]){"-O2", NULL}, (char *[]){"cc", NULL}, true};
        const Unit *unit = front_parse(&request, NULL);
        g_assert_nonnull(unit);
        check_run(unit, run((char *[]){program, NULL}), &tally);
        arena_release();
    }
    g_assert_true(g_remove(source) == 0 && g_remove(program) == 0 && g_rmdir(folder) == 0);
    g_test_message("%d meetings, %d changes", tally.meetings, tally.changes);
    g_assert_cmpint(tally.meetings, >, 100);
    g_assert_cmpint(tally.changes, >, 30);
}

static Offsets random_offsets(GRand *random, long *member)
{
    long step = g_rand_int_range(random, 0, 4) * 2L;
    long count = step ? g_rand_int_range(random, 0, 4) : 0;
    Offsets offsets = {g_rand_int_range(random, 0, 24), g_rand_int_range(random, 0, 5) * 12L, step,
                       step * count, 0};

    *member = offsets.first + (step * g_rand_int_range(random, 0, (int)count + 1)) +
              (offsets.stride * g_rand_int_range(random, -2, 3));
    return offsets;
}

static void test_offsets(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int apart = 0;

    for (int round = 0; round < 100000; round++) {
        long one = 0;
        long other = 0;
        Offsets first = random_offsets(random, &one);
        Offsets second = random_offsets(random, &other);
        long size = g_rand_int_range(random, 1, 9);
        bool may_meet = offsets_overlap(first, size, second, 4);
        g_assert_true(may_meet || one + size <= other || other + 4 <= one);
        g_assert_true(offsets_overlap(offsets_add(first, second), 1, (Offsets){.first = one + other}, 1));
        g_assert_true(offsets_overlap(offsets_join(first, second), 1, (Offsets){.first = one}, 1));
        g_assert_true(offsets_overlap(offsets_join(first, second), 1, (Offsets){.first = other}, 1));
        apart += !may_meet;
    }
    g_assert_cmpint(apart, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/memory/random/offsets", test_offsets);
    g_test_add_func("/memory/random/programs", test_programs);
    return g_test_run();
}
