/* The genetic algorithm of Yu's thesis, section 3.2, within a budget. */
#include "search/risky/risky.h"

#include <math.h>

enum { USUAL_POPULATION = 100, USUAL_GENERATIONS = 10, USUAL_CROSSOVER = 95, USUAL_MUTATION = 1 };
enum { MOST_STALE_GENERATIONS = 3, FIRST_GENERATION_PARTS = 2, LATER_GENERATION_PARTS = 3 };
static const double PROGRESS = 0.98; /* what a better time is at most of the best before it */

typedef struct {
    Risky *risky;
    GRand *random;
    GHashTable *trials; /* by the text of their plans */
    GPtrArray *right;   /* of Individual, one for each program */
    double best_seconds;
} Evolution;

static bool is_right(const Individual *individual)
{
    return individual->trial && individual->trial->state == TRIAL_RIGHT;
}

static bool is_known(const GPtrArray *individuals, const Trial *trial)
{
    each (const Individual, individual, individuals)
        if (individual->trial == trial)
            return true;
    return false;
}

/* In order, until `floor` seconds are left. The first program is always tried. Says whether one was faster.
 */
static bool evaluate(Evolution *evolution, const GPtrArray *population, double floor)
{
    Runner *runner = evolution->risky->tuning->runner;
    bool has_improved = false;

    genes_express(evolution->risky, population);
    each (Individual, individual, population) {
        const Plan *plan = genes_plan(evolution->risky, evolution->risky->proven, individual->choices);
        char *text = arena_adopt(plan_to_text(plan), g_free);

        individual->trial = g_hash_table_lookup(evolution->trials, text);
        if (individual->trial ||
            (evolution->right->len && (runner_is_spent(runner) || runner_seconds_left(runner) < floor)))
            continue;
        individual->trial = runner_try(runner, &(Recipe){.plan = plan});
        g_hash_table_insert(evolution->trials, text, individual->trial);
        if (!is_right(individual) || !individual->choices->len ||
            is_known(evolution->right, individual->trial))
            continue;
        g_ptr_array_add(evolution->right, individual);
        has_improved |= individual->trial->seconds < PROGRESS * evolution->best_seconds;
        evolution->best_seconds = MIN(evolution->best_seconds, individual->trial->seconds);
    }
    return has_improved;
}

/* Only right individuals breed. If they are under half of the population, the parents before them join in. */
static GPtrArray *choose_parents(const GPtrArray *population, const GPtrArray *earlier)
{
    GPtrArray *parents = arena_list();

    each (Individual, individual, population)
        if (is_right(individual))
            g_ptr_array_add(parents, individual);
    if (earlier && 2 * parents->len < population->len)
        g_ptr_array_extend(parents, (GPtrArray *)earlier, NULL, NULL);
    return parents;
}

/* A copy of the genes of the faster of two. */
static char *draw_genes(const Evolution *evolution, const GPtrArray *parents)
{
    const Individual *first = parents->pdata[g_rand_int_range(evolution->random, 0, (int)parents->len)];
    const Individual *second = parents->pdata[g_rand_int_range(evolution->random, 0, (int)parents->len)];

    return arena_printf("%s", (first->trial->seconds <= second->trial->seconds ? first : second)->genes);
}

/* Each loop has its own point, so that no loop's genes mix with another's. */
static void cross(const Evolution *evolution, char *first, char *second)
{
    each (const RiskyLoop, loop, evolution->risky->loops)
        for (int gene = loop->first_gene + g_rand_int_range(evolution->random, 0, loop->gene_count);
             gene < loop->first_gene + loop->gene_count; gene++) {
            char kept = first[gene];

            first[gene] = second[gene];
            second[gene] = kept;
        }
}

static GPtrArray *breed(const Evolution *evolution, const GPtrArray *parents, guint count)
{
    const Tuning *tuning = evolution->risky->tuning;
    double crossover = tuning_option(tuning, "risky-crossover", USUAL_CROSSOVER) / 100;
    double mutation = tuning_option(tuning, "risky-mutation", USUAL_MUTATION) / 100;
    GPtrArray *children = arena_list();

    while (children->len < count) {
        char *first = draw_genes(evolution, parents);
        char *pair[] = {first, draw_genes(evolution, parents)};

        if (g_rand_double(evolution->random) < crossover)
            cross(evolution, pair[0], pair[1]);
        for (size_t index = 0; index < G_N_ELEMENTS(pair) && children->len < count; index++) {
            for (char *gene = pair[index]; *gene; gene++)
                *gene ^= g_rand_double(evolution->random) < mutation;
            g_ptr_array_add(children, arena_copy(&((Individual){pair[index], NULL, NULL})));
        }
    }
    return children;
}

GPtrArray *evolution_run(Risky *risky, double reserve)
{
    Tuning *tuning = risky->tuning;
    g_autoptr(GRand) random = g_rand_new_with_seed(tuning->seed);
    g_autoptr(GHashTable) trials = g_hash_table_new(g_str_hash, g_str_equal);
    Evolution evolution = {risky, random, trials, arena_list(), INFINITY};
    int generations = (int)tuning_option(tuning, "risky-generations", USUAL_GENERATIONS), done = 0, stale = 0;
    GPtrArray *population =
        genes_seed(risky, (int)tuning_option(tuning, "risky-population", USUAL_POPULATION), random);
    GPtrArray *parents = NULL;

    while (true) {
        double spare = runner_seconds_left(tuning->runner) - reserve;
        double parts = done + 1 == generations ? 1 : done ? LATER_GENERATION_PARTS : FIRST_GENERATION_PARTS;
        double share = MAX(spare / parts, MIN(spare, runner_trial_cost(tuning->runner)));

        stale = evaluate(&evolution, population, isinf(spare) ? 0 : reserve + spare - share) ? 0 : stale + 1;
        parents = choose_parents(population, parents);
        if (++done == generations || stale == MOST_STALE_GENERATIONS || !parents->len ||
            runner_is_spent(tuning->runner) || runner_seconds_left(tuning->runner) < reserve)
            break;
        population = breed(&evolution, parents, population->len);
    }
    tuning_say(tuning, "risky: %d generation%s, %u programs%s", done, done == 1 ? "" : "s",
               g_hash_table_size(trials), stale == MOST_STALE_GENERATIONS ? "; converged" : "");
    return evolution.right;
}
