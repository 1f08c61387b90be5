/* The window search needs as few runs as in the paper, and finds the best setting of made-up programs. */
#include "search/windows/window.h"
#include "ir/arena.h"

#include <math.h>

enum { NESTS = 90, SIZE = 3, OPTIONS = 4, SETTINGS = 1 << OPTIONS };

/* A nest's time when off, and when on under each setting; and a cost of the first two being on together. */
typedef struct {
    double off[SIZE], on[SIZE][SETTINGS], together;
} Program;

typedef struct {
    int runs;
    bool conflicts;
} Tally;

static double time_of(const Window *window, const Setting *setting, int nest)
{
    const Program *program = window->data;
    int index = 0;

    for (int option = 0; option < OPTIONS; option++)
        index |= setting->values[option] << option;
    return (setting->bits >> nest & 1 ? program->on[nest][index] : program->off[nest]) +
           (nest == 1 && (setting->bits & 3) == 3 ? program->together : 0);
}

static double total_of(const Window *window, const Setting *setting)
{
    double total = 0;

    for (int nest = 0; nest < window->nests; nest++)
        total += time_of(window, setting, nest);
    return total;
}

static bool conflict(G_GNUC_UNUSED const Window *first, G_GNUC_UNUSED const Window *second, void *tally)
{
    return ((Tally *)tally)->conflicts;
}

static bool recall(G_GNUC_UNUSED Probe *probe, G_GNUC_UNUSED void *tally)
{
    return false;
}

static bool measure(const GPtrArray *runs, void *tally)
{
    each (const GPtrArray, run, runs)
        each (Probe, probe, run)
            for (int nest = 0; nest < probe->window->nests; nest++)
                probe->seconds[nest] = time_of(probe->window, &probe->setting, nest);
    ((Tally *)tally)->runs += (int)runs->len;
    return true;
}

static void settle(G_GNUC_UNUSED const GPtrArray *windows, G_GNUC_UNUSED void *tally)
{
}

/* Independent pairs add their effects; dependent options have a time of their own for each setting. */
static Window *random_window(int nests, const bool *depends, bool has_pairs)
{
    Program *program = arena_new(Program);
    Window *window = arena_copy(&((Window){nests, OPTIONS, {2, 2, 2, 2}, .data = program}));

    windows_group(OPTIONS, depends, window->groups);
    program->together = g_test_rand_double_range(-0.3, 0.3);
    for (int nest = 0; nest < nests; nest++) {
        double effects[SETTINGS];

        program->off[nest] = g_test_rand_double_range(1.5, 2.5);
        for (int index = 0; index < SETTINGS; index++)
            effects[index] = g_test_rand_double_range(0.5, 1.5);
        for (int index = 0; index < SETTINGS; index++)
            program->on[nest][index] =
                has_pairs ? effects[index % 4] + effects[4 + index / 4] : 2 * effects[index];
    }
    return window;
}

static void assert_best(const Window *window)
{
    for (int index = 0; index < SETTINGS << window->nests; index++) {
        Setting other = {index / SETTINGS, {index & 1, index >> 1 & 1, index >> 2 & 1, index >> 3 & 1}};

        g_assert_cmpfloat(total_of(window, &window->best), <=, total_of(window, &other) + 1e-6);
    }
}

static int count_runs(int nests, bool has_pairs, bool conflicts)
{
    bool depends[OPTIONS * OPTIONS] = {
        [0 * OPTIONS + 1] = true, [3 * OPTIONS + 2] = true, [1 * OPTIONS + 3] = !has_pairs};
    GPtrArray *windows = arena_list();
    Tally tally = {0, conflicts};

    for (int first = 0; first < nests; first += SIZE)
        g_ptr_array_add(windows, random_window(SIZE, depends, has_pairs));
    windows_search(windows, &(WindowJudge){conflict, recall, measure, settle, &tally, 2, INFINITY});
    each (const Window, window, windows)
        assert_best(window);
    arena_release();
    return tally.runs;
}

static void test_four_dependent_options(void)
{
    g_assert_cmpint(count_runs(NESTS, false, false), ==, 128);
}

static void test_two_independent_pairs(void)
{
    g_assert_cmpint(count_runs(NESTS, true, false), ==, 32);
}

static void test_conflicting_windows_take_turns(void)
{
    g_assert_cmpint(count_runs(2 * SIZE, true, true), ==, 64);
}

static void test_one_nest_cannot_tell_pairs_apart(void)
{
    bool depends[OPTIONS * OPTIONS] = {[0 * OPTIONS + 1] = true, [2 * OPTIONS + 3] = true};
    GPtrArray *windows = arena_list();
    Tally tally = {0};

    g_ptr_array_add(windows, random_window(1, depends, true));
    windows_search(windows, &(WindowJudge){conflict, recall, measure, settle, &tally, 1, INFINITY});
    g_assert_cmpint(tally.runs, ==, 16); /* 4 settings, on and off, for one pair and then for the other */
    arena_release();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/window/four-dependent-options", test_four_dependent_options);
    g_test_add_func("/window/two-independent-pairs", test_two_independent_pairs);
    g_test_add_func("/window/conflicting-windows-take-turns", test_conflicting_windows_take_turns);
    g_test_add_func("/window/one-nest-cannot-tell-pairs-apart", test_one_nest_cannot_tell_pairs_apart);
    return g_test_run();
}
