/* A tuning from start to end: the profile, the cost model's plan, the searches, and the last race. */
#include "search/tuning.h"

#include "driver/failure.h"
#include "driver/save.h"
#include "ir/arena.h"
#include "search/progress.h"
#include "search/risky/proposal.h"
#include "search/search.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double LEAST_SECONDS = 1e-3, LARGEST_RESERVE = 0.3, PROVEN_SHARE = 0.2;
enum { SHOWN_SPOTS = 3 };

void tuning_say(Tuning *tuning, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    progress_say(tuning->progress, message);
}

double tuning_option(const Tuning *tuning, const char *name, double otherwise)
{
    const char *text = g_hash_table_lookup(tuning->options, name);

    return text ? g_ascii_strtod(text, NULL) : otherwise;
}

static char *name_for_plan(const char *file, const void *plan_path)
{
    return plan_name_source(plan_path, file);
}

static bool is_tuned(const Tuning *tuning, const PlanRegion *region)
{
    return g_ptr_array_find_with_equal_func(runner_files(tuning->runner), region->file, g_str_equal, NULL);
}

/* One plan may serve several programs, so regions of other files stay. */
void tuning_save(Tuning *tuning, const Plan *plan)
{
    Plan *whole = tuning_without_faults(tuning, plan);

    each (const PlanRegion, region, tuning->previous ? tuning->previous->regions : NULL)
        if (!is_tuned(tuning, region) && g_file_test(region->file, G_FILE_TEST_EXISTS))
            plan_add_copy(whole, region);
    each (const Finding, finding, tuning->findings)
        proposal_add(whole, tuning->previous, finding);
    proposal_keep_reviews(whole, tuning->previous);

    g_autoptr(Plan) named = plan_copy(whole, name_for_plan, tuning->subject->plan_path);
    char *text = plan_to_text(named);
    g_autoptr(GBytes) contents = g_bytes_new_take(text, strlen(text));
    g_autoptr(GError) error = NULL;

    tuning->save_failure =
        save_file(tuning->subject->plan_path, contents, &error) ? NULL : arena_printf("%s", error->message);
    tuning->saved = plan;
}

void tuning_adopt(Tuning *tuning, const Trial *trial)
{
    tuning->best = trial;
    tuning->progress->speedup = tuning->sequential_seconds / trial->seconds;
    if (!tuning->keeps_previous)
        tuning_save(tuning, trial->plan);
}

static char *name_for_trials(const char *file, const void *data)
{
    const Tuning *tuning = data;

    each (const char, source, runner_files(tuning->runner))
        if (plan_region_is_in(tuning->previous, &(PlanRegion){.file = (char *)file}, source))
            return g_strdup(source);
    return g_canonicalize_filename(file, tuning->previous->folder);
}

/* The stored plan, in the trials' names. One that names none of this program's files is another's, and goes.
 */
static const Plan *take_over(const Tuning *tuning)
{
    Plan *plan = arena_adopt(plan_copy(tuning->previous, name_for_trials, tuning), (GDestroyNotify)plan_free);

    for (int is_risky = 0; is_risky < 2; is_risky++)
        each (const PlanRegion, region, is_risky ? plan->risks : plan->regions)
            if (is_tuned(tuning, region))
                return plan;
    return arena_adopt(plan_new(), (GDestroyNotify)plan_free);
}

/* What an earlier tuning or the user left stays in the file until it has had its race. */
static void resume(Tuning *tuning)
{
    Plan *plan = tuning_copy(tuning->previous);
    g_autofree char *text = NULL;

    g_ptr_array_set_size(plan->risks, 0); /* The best plan is a proven one. */
    for (guint index = plan->regions->len; index-- > 0;)
        if (!is_tuned(tuning, plan->regions->pdata[index]))
            g_ptr_array_remove_index(plan->regions, index);
    plan_set(plan, "tolerance", plan_setting(tuning->initial, "tolerance"));
    runner_set_search(tuning->runner, "the stored plan");

    const Trial *trial = plan->regions->len ? tuning_try_until_right(tuning, plan) : NULL;
    if (trial)
        tuning_offer(tuning, trial->plan);
    tuning->keeps_previous = (plan->regions->len && !trial) || runner_is_stopped(tuning->runner) ||
                             runner_seconds_left(tuning->runner) < 0;
    if (!tuning->keeps_previous && g_file_get_contents(tuning->subject->plan_path, &text, NULL, NULL))
        tuning->replaced = runner_keep(tuning->runner, "previous.plan", text);
    tuning_adopt(tuning, tuning->best);
}

static void describe_profile(Tuning *tuning)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int shown = 0;

    each (const Spot, spot, tuning_hot_spots(tuning))
        if (!spot->parent && shown < SHOWN_SPOTS)
            g_string_append_printf(text, "%s%s %.0f%%", shown++ ? ", " : "; its hottest loops: ", spot->name,
                                   100 * tuning_weight(tuning, spot));
    tuning_say(tuning, "the sequential program takes %.3f s, and the cost model's plan %.3f s%s",
               tuning->sequential_seconds, tuning->best->seconds, text->str);
    if (runner_status(tuning->runner).resumed)
        tuning_say(tuning, "resuming, with %d trials from the log", runner_status(tuning->runner).resumed);
}

/* Gives false, with no error, if only the time ran out. */
static bool start(Tuning *tuning, GError **error)
{
    Plan *initial = arena_adopt(plan_new(), (GDestroyNotify)plan_free);
    Runner *runner = tuning->runner;

    if (tuning->subject->tolerance > 0)
        plan_set(initial, "tolerance", arena_printf("%g", tuning->subject->tolerance));
    tuning->initial = initial;
    tuning_find_spots(tuning, initial);
    if (runner_is_stopped(runner) || runner_seconds_left(runner) <= 0)
        return false;
    if (tuning->previous)
        tuning->previous = take_over(tuning);
    else
        tuning_save(tuning, initial);
    if (tuning->save_failure)
        return failure(error, "%s", tuning->save_failure);

    const Trial *profile = tuning_profile(tuning);
    if (profile->state == TRIAL_UNTRIED || (!profile->is_checked && !runner_repeat_reference(runner)) ||
        runner_is_stopped(runner))
        return false;
    if (profile->state != TRIAL_RIGHT)
        return failure(error, "the sequential program fails with timers in it: %s", profile->note);
    runner_set_search(runner, "the cost model");

    const Trial *first = tuning_try_until_right(tuning, initial);
    if (!first)
        return false;
    tuning->initial = first->plan;
    tuning_adopt(tuning, first);
    describe_profile(tuning);
    if (tuning->previous)
        resume(tuning);
    return true;
}

static double seconds_for_last_race(const Tuning *tuning)
{
    double round = tuning->sequential_seconds + 2 * tuning->best->seconds;

    return MIN(2 * runner_trial_cost(tuning->runner) + round * tuning_rounds(tuning, round / 2),
               LARGEST_RESERVE * tuning->subject->budget);
}

/* With no timers in them, as the user will build them. */
static void run_last_race(Tuning *tuning)
{
    Runner *runner = tuning->runner;
    double round = tuning->sequential_seconds + 2 * tuning->best->seconds;
    const Plan *plans[] = {tuning->best->plan, tuning_without_faults(tuning, tuning->initial), NULL};
    GPtrArray *trials = arena_list();

    runner_set_search(runner, "the last race");
    for (size_t index = 0; index < G_N_ELEMENTS(plans); index++)
        if (plans[index] || round + runner_trial_cost(runner) < runner_seconds_left(runner))
            g_ptr_array_add(trials, runner_enter(runner, plans[index]));
    runner_race(runner, trials, tuning_rounds(tuning, round / 2));

    const Trial *best = trials->pdata[0], *initial = trials->pdata[1];
    const Trial *sequential = trials->len > 2 ? trials->pdata[2] : NULL;
    if (initial->state != TRIAL_RIGHT || !initial->samples ||
        (best->state == TRIAL_RIGHT && !best->samples)) {
        tuning_recover(tuning, best);
        return;
    }
    tuning->is_confirmed = sequential && sequential->samples && sequential->state == TRIAL_RIGHT;
    if (tuning->is_confirmed)
        tuning->sequential_seconds = sequential->seconds;
    tuning->initial_seconds = initial->seconds;
    if (best->state != TRIAL_RIGHT || best->seconds > initial->seconds)
        best = initial;
    tuning_adopt(tuning, best);
}

/* By the last race, or by the earlier times if there was none. */
static void drop_if_slower(Tuning *tuning)
{
    Trial *sequential = arena_copy(runner_sequential(tuning->runner));

    if (tuning->best->seconds * (1 - tuning_gain_to_scale_down(tuning)) <=
        tuning->sequential_seconds + LEAST_SECONDS)
        return;
    if (tuning->best->plan->regions->len)
        tuning_say(tuning,
                   "the best plan takes %.2f times as long as the sequential program, so it is dropped; is "
                   "the machine busy?",
                   tuning->best->seconds / tuning->sequential_seconds);
    sequential->seconds = tuning->sequential_seconds;
    tuning_adopt(tuning, sequential);
}

static void summarize(const Tuning *tuning)
{
    RunnerStatus status = runner_status(tuning->runner);
    const Trial *best = tuning->best;

    progress_clear(tuning->progress);
    printf("%s: ", tuning->subject->plan_path);
    if (tuning->keeps_previous)
        printf("unchanged, since there was no time to judge it\n");
    else if (!best)
        printf("the cost model's plan, since there was no time to measure it\n");
    else
        printf(
            "%.2f times as fast as the sequential program, %.2f times as fast as the cost model's plan%s\n",
            tuning->sequential_seconds / best->seconds, tuning->initial_seconds / best->seconds,
            tuning->is_confirmed ? "" : " (no time to confirm)");
    if (tuning->findings && !tuning->keeps_previous)
        printf("%.2f times as fast again with its assumptions; see `heddle review %s`\n", tuning->risky_gain,
               tuning->subject->plan_path);
    printf("%d trials in %.0f s, logged in %s\n", status.trials, runner_seconds_used(tuning->runner),
           status.log);
    if (tuning->replaced)
        printf("the plan that it replaces is in %s\n", tuning->replaced);
    if (status.faults)
        printf("WARNING: %d proven plans gave wrong results; see above. %s\n", status.faults,
               tuning->keeps_previous ? "The stored plan may hold them." : "This plan holds none of them.");
    fflush(stdout);
}

static void search_within_budget(Tuning *tuning, const Search *search)
{
    Runner *runner = tuning->runner;

    tuning->initial_seconds = runner_try(runner, &(Recipe){.plan = tuning->initial})->seconds;
    runner_set_seconds_left(runner, runner_seconds_left(runner) - seconds_for_last_race(tuning));
    if (tuning->is_risky) {
        search_run(tuning, search, PROVEN_SHARE);
        search_run(tuning, &(Search){"risky", search_risky}, 1);
    }
    /* A proposal's gain is that over the proven plan as it is now. */
    if (!tuning->findings)
        search_run(tuning, search, 1);
    runner_set_seconds_left(runner, tuning->subject->budget - runner_seconds_used(runner));
    tuning_recover(tuning, tuning->best);
    if (!runner_is_stopped(runner))
        run_last_race(tuning);
    if (!runner_is_stopped(runner))
        drop_if_slower(tuning);
}

bool tuning_run(Tuning *tuning, const Search *search, GError **error)
{
    tuning->progress = arena_new(Progress);
    tuning->keeps_previous = tuning->previous;
    if (!(tuning->runner = runner_open(tuning->subject, progress_listener(tuning->progress), error)))
        return false;
    tuning->progress->runner = tuning->runner;
    if (start(tuning, error))
        search_within_budget(tuning, search);
    if (tuning->saved && runner_faulty_regions(tuning->runner)->len)
        tuning_save(tuning, tuning->saved);

    const char *trouble =
        runner_status(tuning->runner).trouble ? runner_status(tuning->runner).trouble : tuning->save_failure;
    if (!*error && trouble)
        (void)failure(error, "%s", trouble);
    if (!*error && !tuning->saved && !tuning->previous)
        (void)failure(error, "there was no time to analyze the program; give it a larger --budget");
    if (*error && tuning->saved && !tuning->previous && !tuning->best)
        remove(tuning->subject->plan_path);
    if (!*error)
        summarize(tuning);
    progress_clear(tuning->progress);
    runner_close(tuning->runner);
    return !*error;
}
