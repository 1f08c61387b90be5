#include "search/search.h"

#include "search/windows/windows.h"

#include <math.h>

static void search_auto(Tuning *tuning);

const Search searches[] = {
    {"auto", search_auto},       {"windows", search_windows}, {"evolve", search_evolve},
    {"kernels", search_kernels}, {"random", search_random},   {NULL, NULL},
};

const SearchOption search_options[] = {
    {"population", "For evolve: the number of individuals (default 50)", 2, 10000},
    {"generations", "For evolve: how often the population is renewed (default 20)", 0, 100000},
    {"risky-population", "Individuals in each generation of --risky (default: 100)", 1, 1e5},
    {"risky-generations", "The most generations of --risky (default: 10)", 1, 1e5},
    {"risky-crossover", "Its chance of crossover, in percent (default: 95)", 0, 100},
    {"risky-mutation", "Each gene's chance of mutation, in percent (default: 1)", 0, 100},
    {NULL, NULL, 0, 0},
};

const Search *search_find(const char *name)
{
    for (const Search *search = searches; search->name; search++)
        if (g_str_equal(search->name, name))
            return search;
    return NULL;
}

void search_run(Tuning *tuning, const Search *search, double share)
{
    Runner *runner = tuning->runner;
    double left = runner_seconds_left(runner), end = runner_seconds_used(runner) + left;

    runner_set_seconds_left(runner, left * share);
    runner_set_search(runner, search->name);
    if (!runner_is_spent(runner))
        search->run(tuning);
    runner_set_seconds_left(runner, end - runner_seconds_used(runner));
}

/* Each nest alone comes first, since its trials teach the most. Each stage has a share of the time then left.
 */
static void search_auto(Tuning *tuning)
{
    static const Search nests = {"windows", windows_tune_nests}, program = {"windows", windows_tune_program};
    const struct {
        const Search *search;
        double share;
    } stages[] = {
        {&nests, 0.6}, {search_find("kernels"), 0.25}, {search_find("evolve"), 0.5}, {&program, 0.6}};
    const Trial *before = tuning->best;

    for (size_t index = 0; index < G_N_ELEMENTS(stages); index++)
        if (stages[index].search)
            search_run(tuning, stages[index].search, stages[index].share);
    while (tuning->best != before && !runner_is_spent(tuning->runner)) {
        before = tuning->best;
        search_run(tuning, &nests, 1);
    }
}
