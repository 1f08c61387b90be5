/* Random search in the space of the window search: the yardstick for the others. */
#include "search/search.h"

#include "ir/arena.h"
#include "search/windows/nests.h"
#include "search/windows/options.h"
#include "search/windows/window.h"

/* Without a budget, this many draws end it. Each option keeps its value in most, or few would be legal. */
enum { MOST_DRAWS = 200, ONE_IN = 3 };

static Plan *draw(const Tuning *tuning, const GPtrArray *nests, GRand *random)
{
    Plan *plan = tuning_copy(tuning->best->plan);

    each (const TunedNest, nest, nests) {
        int values[WINDOW_MOST_OPTIONS] = {0};

        for (int option = 0; option < options_count; option++)
            if (!g_rand_int_range(random, 0, ONE_IN))
                values[option] = g_rand_int_range(random, 0, nests_values(tuning, nest, option));
        nests_put(tuning, plan, nest, nests_version(tuning, nest, values));
    }
    return plan;
}

void search_random(Tuning *tuning)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(tuning->seed);
    const GPtrArray *nests = nests_find(tuning, 0);

    for (int draws = 0; draws < MOST_DRAWS && !runner_is_spent(tuning->runner);) {
        GPtrArray *plans = arena_list();

        for (int job = 0; job < runner_jobs(tuning->runner); job++, draws++)
            g_ptr_array_add(plans, draw(tuning, nests, random));
        each (const Trial, trial, runner_try_plans(tuning->runner, plans))
            if (trial->state == TRIAL_RIGHT)
                tuning_offer(tuning, trial->plan);
    }
}
