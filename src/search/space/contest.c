/* Finalists whose times the timers can tell apart share a trial. Those that beat the best plan there are
 * offered together. */
#include "search/space/contest.h"

#include <math.h>

#include "driver/accounts.h"
#include "ir/arena.h"

static const double ASKING_SHARE = 0.4, LEAST_GAIN = 0.97;

typedef struct {
    const char *file, *name;
    const json_t *steps, *rivals;
    double promise;
    const Spot *scene; /* whose timer judges it; NULL for that of the whole run */
    bool is_alone;     /* a trial that it shared has failed */
} Finalist;

static json_t *describe_entries(const Tuning *tuning, const char *file)
{
    json_t *seconds = json_object();

    each (Spot, spot, tuning_hot_spots(tuning))
        if (spot->entries && g_str_equal(spot->file, file))
            json_object_set_new(seconds, spot->name,
                                json_real(spot->share * tuning->sequential_seconds / (double)spot->entries));
    return seconds;
}

static void ask(Tuning *tuning, const char *file, const json_t *question, double seconds,
                GPtrArray *finalists)
{
    json_t *own = arena_adopt(json_deep_copy(question), accounts_release), *entry = NULL;
    size_t index = 0;

    json_object_set_new(own, "entry_seconds", describe_entries(tuning, file));
    if (isfinite(seconds))
        json_object_set_new(own, "seconds", json_real(seconds));
    json_array_foreach (json_object_get(tuning_ask(tuning, file, own), "finalists"), index, entry)
        g_ptr_array_add(
            finalists,
            arena_copy(&((Finalist){file, json_string_value(json_object_get(entry, "name")),
                                    json_object_get(entry, "steps"), json_object_get(entry, "rivals"),
                                    .promise = json_number_value(json_object_get(entry, "promise"))})));
}

static long statements_of(const PlanRegion *region)
{
    for (char **word = region->steps->len ? ((PlanStep *)region->steps->pdata[0])->words : NULL;
         word && *word; word++)
        if (g_str_has_prefix(*word, "statements="))
            return g_ascii_strtoll(*word + sizeof "statements", NULL, 10);
    return 2;
}

static bool is_rival(const Finalist *finalist, const PlanRegion *region)
{
    const json_t *least = json_object_get(finalist->rivals, region->name);

    return least && g_str_equal(region->file, finalist->file) &&
           statements_of(region) >= json_integer_value(least);
}

static Plan *plan_with(const Tuning *tuning, const GPtrArray *finalists)
{
    Plan *plan = tuning_copy(tuning->best->plan);
    const json_t *line = NULL;
    size_t index = 0;

    each (Finalist, finalist, finalists) {
        for (guint place = plan->regions->len; place-- > 0;)
            if (is_rival(finalist, plan->regions->pdata[place]))
                g_ptr_array_remove_index(plan->regions, place);
        PlanRegion *region = plan_add_region(plan, finalist->file, finalist->name);
        json_array_foreach (finalist->steps, index, line)
            plan_add_line(region, json_string_value(line));
    }
    return plan;
}

/* The nearest loop that holds the finalist and all that it displaces. A run has no timer of its own. */
static const Spot *scene_of(const Tuning *tuning, const Finalist *finalist)
{
    const Spot *scene = tuning_find_spot(tuning, finalist->file, finalist->name);

    each (PlanRegion, region, tuning->best->plan->regions) {
        const Spot *rival =
            is_rival(finalist, region) ? tuning_find_spot(tuning, region->file, region->name) : scene;
        if (!rival || !rival->is_loop)
            return NULL;
        for (const Spot *outer = scene; outer; outer = outer->parent)
            scene = outer == rival ? rival : scene;
    }
    return scene && scene->is_loop && scene->is_timed ? scene : NULL;
}

static bool are_apart(const Spot *first, const Spot *second)
{
    return first && second && !tuning_encloses(first, second) && !tuning_encloses(second, first);
}

/* Takes the first of those that wait, and all later ones that can share its trial. */
static GPtrArray *take_heat(const Tuning *tuning, GPtrArray *waiting)
{
    GPtrArray *heat = arena_list();

    each (Finalist, finalist, waiting) {
        bool fits = true;
        finalist->scene = scene_of(tuning, finalist);
        each (Finalist, other, heat)
            fits &= !finalist->is_alone && !other->is_alone && are_apart(finalist->scene, other->scene);
        if (fits)
            g_ptr_array_add(heat, finalist);
    }
    each (Finalist, finalist, heat)
        g_ptr_array_remove(waiting, finalist);
    return heat;
}

static bool is_faster(const Trial *trial, const Trial *best, const Spot *scene)
{
    const Spot *gauge = tuning_gauge(trial, best, scene);

    return tuning_seconds(trial, gauge) < LEAST_GAIN * tuning_seconds(best, gauge);
}

static void settle_heat(Tuning *tuning, const GPtrArray *heat, const Trial *trial, GPtrArray *waiting)
{
    GPtrArray *winners = arena_list();

    each (Finalist, finalist, heat) {
        if (trial->state == TRIAL_RIGHT) {
            if (is_faster(trial, tuning->best, finalist->scene))
                g_ptr_array_add(winners, finalist);
        } else if (heat->len > 1 && trial->state != TRIAL_UNTRIED) {
            finalist->is_alone = true;
            g_ptr_array_insert(waiting, (int)finalist_index, finalist);
        }
    }
    if (winners->len)
        tuning_offer(tuning, plan_with(tuning, winners));
}

static int most_promising_first(const void *first, const void *second)
{
    double one = (*(Finalist *const *)first)->promise, other = (*(Finalist *const *)second)->promise;

    return (one < other) - (one > other);
}

void contest_run(Tuning *tuning, json_t *question)
{
    GPtrArray *files = tuning_hot_files(tuning), *waiting = arena_list();
    double kept = (1 - ASKING_SHARE) * runner_seconds_left(tuning->runner);

    arena_adopt(question, accounts_release);
    each (char, file, files) {
        double seconds = isfinite(kept) ? runner_seconds_left(tuning->runner) - kept : INFINITY;
        /* The hottest file gets half of the time, and so on. */
        if (seconds > 0 && !runner_is_spent(tuning->runner))
            ask(tuning, file, question, file_index + 1 < files->len ? seconds / 2 : seconds, waiting);
    }
    g_ptr_array_sort(waiting, most_promising_first);
    while (waiting->len && !runner_is_spent(tuning->runner)) {
        GPtrArray *heats = arena_list(), *plans = arena_list();
        while (waiting->len && (int)heats->len < runner_jobs(tuning->runner)) {
            g_ptr_array_add(heats, take_heat(tuning, waiting));
            g_ptr_array_add(plans, plan_with(tuning, heats->pdata[heats->len - 1]));
        }
        each (Trial, trial, runner_try_plans(tuning->runner, plans))
            settle_heat(tuning, heats->pdata[trial_index], trial, waiting);
    }
}
