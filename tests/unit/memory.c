/* Checks the claims that the samples in samples/memory make about themselves; see claims.h there. */
#include "analysis/memory/library.h"
#include "analysis/memory/liveness.h"
#include "front/front.h"
#include "ir/build.h"
#include "ir/walk.h"

#include <glib/gstdio.h>
#include <string.h>

typedef struct {
    const Unit *unit;
    PointsTo *points_to;
    Summaries *summaries;
    const Function *function;
    int claims;
} Sample;

typedef struct {
    const char *name;
    const char *expected; /* the rest of its text */
    const Node *operand[2];
    const Node *next; /* the statement after it */
} Claim;

static Sample sample_read(const char *path, bool is_whole_program, char *flag)
{
    g_autoptr(GError) error = NULL;
    FrontRequest request = {path, (char *[]){"-O2", flag, NULL}, (char *[]){"cc", NULL}, is_whole_program};
    const Unit *unit = front_parse(&request, &error);

    g_assert_no_error(error);
    PointsTo *points_to = points_to_new(unit);
    return (Sample){unit, points_to, summaries_new(unit, points_to), NULL, 0};
}

static Sample sample_of_text(const char *text, bool is_whole_program, char *flag)
{
    char *path = NULL;

    g_assert_true(g_close(g_file_open_tmp("heddle-memory-XXXXXX.c", &path, NULL), NULL));
    g_assert_true(g_file_set_contents(arena_adopt(path, g_free), text, -1, NULL));
    Sample sample = sample_read(path, is_whole_program, flag);
    g_assert_cmpint(g_remove(path), ==, 0);
    return sample;
}

static int compare_words(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static const char *joined(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return arena_adopt(g_strjoinv(" ", (char **)words->pdata), g_free);
}

static const char *describe_callees(const GPtrArray *callees)
{
    GPtrArray *words = arena_list();

    if (!callees)
        return "?";
    each (const Function, callee, callees)
        g_ptr_array_add(words, (char *)callee->name);
    g_ptr_array_sort(words, compare_words);
    return joined(words);
}

static const char *describe_flags(const Effects *effects)
{
    static char *const names[] = {"unknown",   "ordered", "leaves", "thread",
                                  "allocates", "edom",    "errno",  "deep"};
    GPtrArray *words = arena_list();

    g_assert_true((effects->reason != NULL) == (effects->flags % EFFECT_ALLOCATES != 0));
    if (effects->flags & EFFECT_UNKNOWN)
        return names[0];
    for (guint bit = 0; bit < G_N_ELEMENTS(names); bit++)
        if (effects->flags & (1U << bit))
            g_ptr_array_add(words, names[bit]);
    return joined(words);
}

static const char *describe_target(const Effect *effect)
{
    if (effect->argument < 0)
        return effect->variable ? effect->variable->name : "?";
    if (effect->size > 0)
        return arena_printf("#%d[%ld+%ld]", effect->argument, effect->offset, effect->size);
    if (effect->size_argument >= 0)
        return arena_printf("#%d[#%d]", effect->argument, effect->size_argument);
    return arena_printf("#%d", effect->argument);
}

static const char *describe_accesses(const Effects *effects)
{
    GPtrArray *words = arena_list();

    each (const Effect, effect, effects->accesses) {
        char *word = arena_printf("%c%s", effect->is_write ? 'w' : 'r', describe_target(effect));
        g_assert_nonnull(effect->site);
        if (!g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
            g_ptr_array_add(words, word);
    }
    g_ptr_array_sort(words, compare_words);
    return joined(words);
}

static const char *describe_touch(const Effects *effects, const Places *places)
{
    bool touches[2] = {false, false};

    each (const Effect, effect, effects->accesses)
        touches[effect->is_write] |= places_overlap(effect->places, places);
    return arena_printf("%s%s", touches[0] ? "r" : "", touches[1] ? "w" : "");
}

static const Variable *variable_named(const Sample *sample, const char *name)
{
    const GPtrArray *scopes[] = {sample->function->locals, sample->function->parameters,
                                 sample->unit->globals};

    for (guint index = 0; index < G_N_ELEMENTS(scopes); index++)
        each (const Variable, variable, scopes[index])
            if (g_strcmp0(variable->name, name) == 0)
                return variable;
    g_error("no variable %s", name);
}

static const char *answer_about_statement(const Sample *sample, const Claim *claim)
{
    const char *name = arena_printf("%.*s", (int)strcspn(claim->expected, " "), claim->expected);
    const Variable *variable = variable_named(sample, name);

    if (strcmp(claim->name, "usage") != 0) {
        bool is_live = liveness_after(sample->summaries, sample->function, claim->next, variable);
        return arena_printf("%s %s", is_live ? "live" : "dead", name);
    }
    Usage usage = liveness_usage(claim->next, variable);
    return arena_printf("usage %s %s%s%s", name, usage.may_read_first ? "r" : "", usage.may_write ? "w" : "",
                        usage.must_write ? "m" : "");
}

static const char *answer_about_call(const Sample *sample, const Claim *claim)
{
    const Effects *effects = effects_of_call(sample->summaries, claim->operand[0]);

    if (strcmp(claim->name, "calls") == 0)
        return describe_callees(points_to_callees(sample->points_to, claim->operand[0]));
    if (strcmp(claim->name, "flags") == 0)
        return describe_flags(effects);
    if (strcmp(claim->name, "accesses") == 0)
        return describe_accesses(effects);
    if (!claim->operand[1])
        g_error("a claim lacks its lvalue");
    return describe_touch(effects, points_to_lvalue(sample->points_to, claim->operand[1]->child[0]));
}

/* The text that a true claim of this kind would have. */
static const char *answer(const Sample *sample, const Claim *claim)
{
    if (claim->operand[0]->kind == NODE_INTEGER)
        return answer_about_statement(sample, claim);
    if (claim->operand[0]->kind == NODE_CALL)
        return arena_printf("%s %s", claim->name, answer_about_call(sample, claim));

    const Node *first = claim->operand[0]->child[0];
    if (!claim->operand[1])
        return places_are_writable(points_to_lvalue(sample->points_to, first)) ? "writable" : "not-writable";
    const Node *second = claim->operand[1]->child[0];
    if (g_str_has_prefix(claim->name, "types"))
        return lvalue_types_may_alias(first, second) ? "types-meet" : "types-apart";
    return places_overlap(points_to_lvalue(sample->points_to, first),
                          points_to_lvalue(sample->points_to, second))
               ? "meet"
               : "apart";
}

static void check_statement(Sample *sample, const Node *statement, const Node *next)
{
    Claim claim = {.next = next};

    if (statement->kind != NODE_EVALUATE)
        return;
    Node *node = ir_strip_casts(statement->child[0]);
    for (; node->kind == NODE_BINARY && node->operation == OP_COMMA; node = ir_strip_casts(node->child[0])) {
        claim.operand[1] = claim.operand[0];
        claim.operand[0] = node->child[1];
    }
    if (node->kind != NODE_STRING || !claim.operand[0])
        return;

    g_auto(GStrv) pieces = g_strsplit(node->text, "\"", -1);
    g_autoptr(GString) literal = g_string_new("");
    for (guint index = 1; index < g_strv_length(pieces); index += 2)
        g_string_append(literal, pieces[index]);
    const char *text = literal->str + strlen("claim ");
    claim.name = arena_printf("%.*s", (int)strcspn(text, " "), text);
    claim.expected = strchr(text, ' ') ? strchr(text, ' ') + 1 : "";
    const char *actual = answer(sample, &claim);
    sample->claims++;
    if (strcmp(actual, text) != 0) {
        g_test_message("line %u: expected `%s`, got `%s`", statement->span.line, text, actual);
        g_test_fail();
    }
}

static int count_claims(const Unit *unit)
{
    g_auto(GStrv) pieces = g_regex_split_simple(
        "(?<!define )\\b(?:MEET|APART|TYPES_\\w+|\\w*WRITABLE|CALLS|FLAGS|ACCESSES|TOUCHES|"
        "LIVE|DEAD|USAGE|HIDDEN)\\((?!\\*\\(n \\?)",
        unit->text, 0, 0);

    return (int)g_strv_length(pieces) - 1;
}

static void test_claims(const void *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "samples", "memory", name, NULL);
    Sample sample = sample_read(path, strcmp(name, "one_of_many.c") != 0, NULL);

    each (const Function, function, sample.unit->functions) {
        sample.function = function;
        const GPtrArray *blocks = ir_collect(function->body, NODE_BLOCK);
        each (const Node, block, blocks)
            for (int index = 0; index < block->count; index++)
                check_statement(&sample, block->child[index],
                                index + 1 < block->count ? block->child[index + 1] : NULL);
    }
    g_assert_cmpint(sample.claims, ==, count_claims(sample.unit));
    arena_release();
}

static const Function *function_named(const Sample *sample, const char *name)
{
    each (const Function, function, sample->unit->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    g_error("no function %s", name);
}

static const Effects *first_call_of_main(const Sample *sample)
{
    return effects_of_call(sample->summaries, ir_find_kind(function_named(sample, "main")->body, NODE_CALL));
}

static Sample sample_of_main(const char *body, bool is_whole_program, char *flag)
{
    return sample_of_text(arena_printf("#include <ctype.h>\n#include <errno.h>\n#include <fenv.h>\n"
                                       "#include <locale.h>\n#include <math.h>\n#include <stdio.h>\n"
                                       "int main(int n, char **v) { %s; }\n",
                                       body),
                          is_whole_program, flag);
}

static void test_facts_of_the_unit(void)
{
    Sample quiet = sample_of_main("printf(\"%%m %f\", sqrt(n))", true, NULL);

    g_assert_false(effects_errno_is_observed(quiet.summaries));
    g_assert_false(effects_float_flags_are_observed(quiet.summaries));
    g_assert_cmpint(effects_library_cycles(function_named(&quiet, "sqrt")), >, 0);
    g_assert_cmpint(effects_library_cycles(function_named(&quiet, "main")), ==, 0);
    g_assert_true(effects_errno_is_observed(sample_of_main("", false, NULL).summaries));
    g_assert_true(effects_errno_is_observed(sample_of_main("return errno", true, NULL).summaries));
    g_assert_true(effects_errno_is_observed(sample_of_main("perror(0)", true, NULL).summaries));
    g_assert_true(effects_errno_is_observed(sample_of_main("printf(\"%m\")", true, NULL).summaries));
    g_assert_true(effects_float_flags_are_observed(sample_of_main("fetestexcept(1)", true, NULL).summaries));

    Sample fast = sample_of_main("pow(n, n)", true, "-fno-math-errno");
    g_assert_cmpint(first_call_of_main(&fast)->flags, ==, 0);
    Sample local = sample_of_main("isalpha(n); uselocale(0)", true, NULL);
    g_assert_cmpint(first_call_of_main(&local)->flags, ==, EFFECT_THREAD);
    Sample memory = sample_of_main("fflush(stdout); fmemopen(*v, 1, *v)", true, NULL);
    g_assert_cmpint(first_call_of_main(&memory)->accesses->len, >, 0);
    arena_release();
}

static Node *use_new(const Type *type, const Variable *origin)
{
    return ir_use(arena_copy(&((Variable){.name = "fresh", .type = type, .origin = origin})));
}

static void test_new_code(void)
{
    Sample sample =
        sample_of_text("int a, b; int main(void) { int *p = &a, *q = &b; return *p + *q; }", true, NULL);
    PointsTo *points_to = sample.points_to;

    sample.function = function_named(&sample, "main");
    const Variable *p = variable_named(&sample, "p");
    const Places *a = points_to_lvalue(points_to, ir_use((Variable *)variable_named(&sample, "a")));
    const Places *b = points_to_lvalue(points_to, ir_use((Variable *)variable_named(&sample, "b")));
    const Places *copy = points_to_objects(points_to, use_new(p->type, p));
    const Places *stranger = points_to_objects(points_to, use_new(p->type, NULL));
    const Places *buffer =
        points_to_lvalue(points_to, ir_index(use_new(type_array_of(&type_int, 4), NULL), ir_long(1)));
    g_assert_true(places_overlap(copy, a));
    g_assert_false(places_overlap(copy, b));
    g_assert_true(places_overlap(stranger, b));
    g_assert_true(places_overlap(stranger, buffer));
    g_assert_true(places_overlap(buffer, buffer));
    g_assert_false(places_overlap(buffer, a));
    g_assert_false(places_are_writable(stranger));
    arena_release();
}

/* More targets than a set holds, more fields than an object has cells, a longer cycle of calls than is
 * summarized, and more clones than could be made: each limit must end in "may overlap". */
static void test_limits(void)
{
    enum { COUNT = 600, DOUBLINGS = 60 };
    g_autoptr(GString) text = g_string_new("static int *any, *table[600], decoy, last;\n"
                                           "static int *pass0(int *p) { return p; }\n");

    for (int index = 1; index <= DOUBLINGS; index++)
        g_string_append_printf(text, "static int *pass%d(int *p) { return pass%d(pass%d(p)); }\n", index,
                               index - 1, index - 1);
    for (int index = 0; index < COUNT; index++)
        g_string_append_printf(text, "static int v%d, w%d; static void f%d(void);\n", index, index, index);
    for (int index = 0; index < COUNT; index++)
        g_string_append_printf(text, "static void f%d(void) { any = &v%d; table[%d] = &w%d; %s f%d(); }\n",
                               index, index, index, index, index == COUNT - 1 ? "last++;" : "",
                               (index + 1) % COUNT);
    g_string_append(text, "int main(int n, char **v) { f0();");
    for (int index = 0; index < COUNT; index += 23)
        g_string_append_printf(
            text, "\"claim meet\", &*any, &v%d; \"claim meet\", &*(n ? table[%d] : &decoy), &w%d;\n", index,
            index, index);
    g_string_append(text,
                    "\"claim meet\", &*(n ? pass60(&n) : &decoy), &n; \"claim touches rw\", f0(), &last; }");

    Sample sample = sample_of_text(text->str, true, NULL);
    sample.function = function_named(&sample, "main");
    each_child (statement, sample.function->body)
        check_statement(&sample, statement, NULL);
    g_assert_cmpint(sample.claims, >, 50);
    arena_release();
}

static void test_table_names_each_function_once(void)
{
    for (const LibraryEntry *entry = library_table; entry->names; entry++) {
        g_auto(GStrv) names = g_strsplit(entry->names, " ", -1);
        g_assert_true(
            g_regex_match_simple("^[-0+1nrte]:[-rwuozdsRWengqkcxfpiv]*\\*?$", entry->signature, 0, 0));
        for (char **name = names; *name; name++)
            g_assert_true(library_find(&(Function){.name = *name, .is_library = true}) == entry);
    }
}

int main(int argc, char **argv)
{
    static const char *const samples[] = {"precision.c", "laundering.c", "irregular.c", "one_of_many.c",
                                          "effects.c",   "namesakes.c",  "liveness.c"};

    g_test_init(&argc, &argv, NULL);
    for (guint index = 0; index < G_N_ELEMENTS(samples); index++) {
        g_autofree char *name = g_strconcat("/memory/claims/", samples[index], NULL);
        g_test_add_data_func(name, samples[index], test_claims);
    }
    g_test_add_func("/memory/facts-of-the-unit", test_facts_of_the_unit);
    g_test_add_func("/memory/new-code", test_new_code);
    g_test_add_func("/memory/limits", test_limits);
    g_test_add_func("/memory/table-names-each-function-once", test_table_names_each_function_once);
    return g_test_run();
}
