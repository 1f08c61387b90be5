/* The risky search from start to end, and the choice of what to propose. */
#include "search/risky/risky.h"

#include "driver/accounts.h"

#include "ir/print_scan.h"
#include "search/risky/proposal.h"
#include "search/search.h"

enum { FINALISTS = 3, LEAST_ROUNDS = 1, USUAL_ROUNDS = 3, MOST_ROUNDS = 7 };
static const double RACE_SECONDS = 4;
static const double LEAST_PROFILE = 3; /* times the sequential run */

/* A loop earns its questions by saving this much of its own time, of the run's, and in seconds. */
static const double LEAST_GAIN = 0.1, LEAST_SAVING = 0.02, LEAST_SECONDS = 1e-3;
static const double PRICE_OF_QUESTION = 0.02; /* in the finalists' race, as a share of the time */

/* Threads gain more on inputs that are larger than the trials'. So the cost model's favourite gives way only
 * to a program that is this much faster, or that saves this much of a loop that it leaves on one thread. */
static const double FAVOUR = 0.03, FAVOUR_FOR_THREADS = 0.15;

/* For the same reason a loop with this share, and these seconds, is proposed if it loses no more than this.
 */
static const double LARGE_SHARE = 0.2, LARGE_SECONDS = 0.02, TOLERATED_LOSS = 0.05;

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void add_loop(Risky *risky, const Spot *spot, const json_t *answer)
{
    RiskyLoop loop = {spot, answer, arena_list(), arena_list(), arena_list(), .asked = scan_set()};
    const json_t *found = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(answer, "assumptions"), index, found) {
        Candidate candidate = {text_of(found, "step"), .unreached = arena_list(), .unobserved = arena_list()};

        if (!proposal_is_rejected(risky->tuning->previous, spot->file, spot->name, candidate.line))
            g_ptr_array_add(loop.candidates, arena_copy(&candidate));
    }
    if (loop.candidates->len)
        g_ptr_array_add(risky->loops, arena_copy(&loop));
}

static bool is_shared_already(const Risky *risky, const Spot *spot)
{
    each (const PlanRegion, region, risky->proven->regions) {
        const Spot *outer = tuning_spot_of(risky->tuning, region);

        each (const PlanStep, step,
              outer && outer != spot && tuning_holds(outer, spot) ? region->steps : NULL)
            if (g_str_equal(step->words[0], "parallel"))
                return true;
    }
    return false;
}

/* Of two that take the same time, the outer comes first. */
static void find_loops(Risky *risky)
{
    GHashTable *answers = arena_table();

    each (const char, file, tuning_hot_files(risky->tuning)) {
        json_auto_t *question = json_pack("{ss}", "ask", "risks");
        const json_t *loops = tuning_ask(risky->tuning, file, question);
        json_t *loop = NULL;
        size_t index = 0;

        json_array_foreach (loops, index, loop)
            g_hash_table_insert(answers, tuning_find_spot(risky->tuning, file, text_of(loop, "name")), loop);
    }
    each (const Spot, spot, tuning_hot_spots(risky->tuning))
        if (g_hash_table_contains(answers, spot) && !is_shared_already(risky, spot))
            add_loop(risky, spot, g_hash_table_lookup(answers, spot));
}

static double spare_seconds(const Risky *risky)
{
    return runner_seconds_left(risky->tuning->runner) - safety_seconds(risky);
}

static void race(const Risky *risky, const GPtrArray *trials, double seconds)
{
    double round = 0;

    each (const Trial, trial, trials)
        round += trial->seconds;

    int wanted = (int)CLAMP(RACE_SECONDS / round, USUAL_ROUNDS, MOST_ROUNDS);
    if (seconds >= LEAST_ROUNDS * round)
        runner_race(risky->tuning->runner, trials, (int)MIN(wanted, seconds / round));
}

static bool threads_loop(const Individual *individual, const Spot *spot)
{
    each (const Choice, choice, individual->choices)
        if (tuning_encloses(choice->loop->spot, spot) || tuning_encloses(spot, choice->loop->spot))
            return true;
    return false;
}

typedef struct {
    const Tuning *tuning;
    const Individual *favourite;
} Jury;

static double score(const Jury *jury, const Individual *individual)
{
    double penalty = individual == jury->favourite ? 0 : FAVOUR;

    each (const Choice, choice, individual->choices)
        penalty += PRICE_OF_QUESTION * proposal_count_questions(choice->steps);
    each (const Choice, choice, jury->favourite->choices)
        if (!threads_loop(individual, choice->loop->spot))
            penalty += FAVOUR_FOR_THREADS * tuning_weight(jury->tuning, choice->loop->spot);
    return individual->trial->seconds * (1 + penalty);
}

static int by_score(const void *first, const void *second, void *jury)
{
    double left = score(jury, *(Individual *const *)first), right = score(jury, *(Individual *const *)second);

    return (left > right) - (left < right);
}

/* One run each decided who gets here; a race decides their order. */
static void rank_finalists(const Risky *risky, GPtrArray *right)
{
    Jury jury = {risky->tuning, right->pdata[0]};
    GPtrArray *trials = arena_list();

    g_ptr_array_sort_with_data(right, by_score, &jury);
    g_ptr_array_set_size(right, (int)MIN(right->len, FINALISTS));
    if (!g_ptr_array_find(right, jury.favourite, NULL))
        g_ptr_array_add(right, (void *)jury.favourite);
    each (const Individual, finalist, right)
        g_ptr_array_add(trials, finalist->trial);
    if (trials->len > 1)
        race(risky, trials, spare_seconds(risky) / 2);
    g_ptr_array_sort_with_data(right, by_score, &jury);
}

static Trial *try_choices(const Risky *risky, const GPtrArray *choices)
{
    return runner_try(risky->tuning->runner, &(Recipe){.plan = genes_plan(risky, risky->proven, choices)});
}

static GPtrArray *without(const GPtrArray *choices, const Choice *left_out)
{
    GPtrArray *rest = arena_list();

    each (Choice, choice, choices)
        if (choice != left_out)
            g_ptr_array_add(rest, choice);
    return rest;
}

/* Sets its gain. */
static bool earns_questions(const Risky *risky, Choice *choice, const Trial *with, const Trial *other)
{
    const Spot *spot = choice->loop->spot, *gauge = tuning_gauge(with, other, spot);
    double saving =
        gauge ? tuning_seconds(other, gauge) - tuning_seconds(with, gauge) : other->seconds - with->seconds;
    double share = tuning_weight(risky->tuning, spot), own = share * risky->tuning->best->seconds;

    choice->gain = (with->seconds + saving) / with->seconds;
    if (saving >= MAX(LEAST_GAIN * own, MAX(LEAST_SAVING * other->seconds, LEAST_SECONDS)))
        return true;
    return g_str_equal(choice->way->technique, "doall") && share >= LARGE_SHARE && own >= LARGE_SECONDS &&
           saving >= -TOLERATED_LOSS * own;
}

/* Races the program against itself without each loop, or with no time for that, against the proven plan. */
static GPtrArray *cut_down(const Risky *risky, const GPtrArray *choices)
{
    GPtrArray *trials = arena_list(), *kept = arena_list();
    Trial *whole = try_choices(risky, choices), *proven = try_choices(risky, kept);

    each (const Choice, choice, choices) {
        bool has_time = spare_seconds(risky) > 2 * runner_trial_cost(risky->tuning->runner);
        Trial *other = has_time ? try_choices(risky, without(choices, choice)) : proven;

        g_ptr_array_add(trials, other->state == TRIAL_RIGHT ? other : proven);
    }
    g_ptr_array_add(trials, whole);
    g_ptr_array_add(trials, proven);
    race(risky, trials, spare_seconds(risky));
    each (Choice, choice, whole->state == TRIAL_RIGHT ? choices : NULL)
        if (earns_questions(risky, choice, whole, trials->pdata[choice_index]))
            g_ptr_array_add(kept, choice);
    /* Of two loops that do the same work, one inside the other, each may seem needless beside the other. */
    if (!kept->len && choices->len > 1 && spare_seconds(risky) > 0)
        return cut_down(risky, without(choices, choices->pdata[choices->len - 1]));
    return kept;
}

static const char *find_fault(const Risky *risky, const GPtrArray *choices, const char **passed)
{
    Trial *trial = try_choices(risky, choices);

    if (runner_confirm(risky->tuning->runner, trial))
        return safety_check(risky, choices, passed);
    return trial->note ? trial->note : "the budget ran out before it was checked";
}

/* Where several loops fail together, those that pass alone have another try. */
static GPtrArray *keep_safe(const Risky *risky, GPtrArray *choices, const char **passed)
{
    const char *fault = choices->len ? find_fault(risky, choices, passed) : NULL;
    GPtrArray *kept = arena_list();

    if (!fault)
        return choices;
    each (Choice, choice, choices) {
        GPtrArray *alone = arena_list();

        g_ptr_array_add(alone, choice);
        if (choices->len == 1 || runner_is_spent(risky->tuning->runner))
            tuning_say(risky->tuning, "risky: %s is not proposed: %s", choice->loop->spot->name, fault);
        else
            g_ptr_array_extend(kept, keep_safe(risky, alone, passed), NULL, NULL);
    }
    if (kept->len == choices->len)
        g_ptr_array_set_size(kept, (int)kept->len - 1);
    return keep_safe(risky, kept, passed);
}

static void propose(const Risky *risky, const GPtrArray *choices, const char *passed)
{
    Tuning *tuning = risky->tuning;

    tuning->findings = arena_list();
    tuning->risky_gain = try_choices(risky, arena_list())->seconds / try_choices(risky, choices)->seconds;
    each (const Choice, choice, choices) {
        json_t *evidence = arena_adopt(json_object(), accounts_release);
        Finding finding = {choice->loop->spot->file, choice->loop->answer, choice->steps, evidence,
                           choice->gain};

        each (const Candidate, candidate, choice->way->needs)
            json_object_set_new(evidence, candidate->line,
                                json_sprintf("%s; %s", profile_evidence(candidate), passed));
        g_ptr_array_add(tuning->findings, arena_copy(&finding));
        tuning_say(tuning, "risky: %s makes the run %.2f times as fast%s", choice->loop->spot->name,
                   choice->gain, choice->gain < 1 + LEAST_SAVING ? ", but may gain on a larger input" : "");
    }
    tuning_adopt(tuning, tuning->best);
}

static void search(Risky *risky)
{
    double races = 2 * MIN(RACE_SECONDS, (FINALISTS + 1) * MOST_ROUNDS * risky->tuning->best->seconds);
    GPtrArray *right =
        evolution_run(risky, safety_seconds(risky) + races + 2 * runner_trial_cost(risky->tuning->runner));

    if (right->len)
        rank_finalists(risky, right);
    each (const Individual, finalist, right) {
        const char *passed = NULL;
        GPtrArray *earning = cut_down(risky, finalist->choices), *safe = keep_safe(risky, earning, &passed);

        if (safe->len)
            propose(risky, safe, passed);
        if (safe->len || !earning->len || spare_seconds(risky) < 0)
            return;
    }
}

void search_risky(Tuning *tuning)
{
    Risky risky = {tuning, tuning->best->plan, .loops = arena_list()};

    runner_doubt_plans(tuning->runner, true);
    find_loops(&risky);
    if (risky.loops->len && spare_seconds(&risky) < LEAST_PROFILE * tuning->sequential_seconds) {
        tuning_say(tuning,
                   "risky: there is no time to profile and test; give it a smaller input, or --budget %.0fs",
                   runner_seconds_used(tuning->runner) + 3 * safety_seconds(&risky) + 2 * RACE_SECONDS);
    } else if (risky.loops->len && profile_run(&risky)) {
        genes_lay_out(&risky);
        if (risky.loops->len)
            search(&risky);
    }
    if (!tuning->findings)
        tuning_say(tuning, "risky: there is no assumption to propose");
    runner_doubt_plans(tuning->runner, false);
}
