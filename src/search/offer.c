/* Editing plans, and the one way in which the best plan changes. */
#include "search/tuning.h"

#include "ir/arena.h"

#include <math.h>

static const double LEAST_GAIN = 0.03, LEAST_SAVING = 0.005, LEAST_SECONDS = 2e-4, TOLERATED_LOSS = 0.02;
static const double RACE_SECONDS = 0.8;
enum { RACES = 2, MOST_ROUNDS = 7 };

Plan *tuning_copy(const Plan *plan)
{
    return arena_adopt(plan_copy(plan, NULL, NULL), (GDestroyNotify)plan_free);
}

void tuning_add_region(Plan *plan, const Spot *spot, const json_t *steps)
{
    PlanRegion *region = json_array_size(steps) ? plan_add_region(plan, spot->file, spot->name) : NULL;

    for (size_t index = 0; index < json_array_size(steps); index++)
        plan_add_line(region, json_string_value(json_array_get(steps, index)));
}

const Spot *tuning_spot_of(const Tuning *tuning, const PlanRegion *region)
{
    return tuning_find_spot(tuning, region->file, region->name);
}

bool tuning_holds(const Spot *outer, const Spot *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner;
}

void tuning_clear(const Tuning *tuning, Plan *plan, const Spot *spot)
{
    for (guint index = plan->regions->len; spot && index-- > 0;) {
        const Spot *other = tuning_spot_of(tuning, plan->regions->pdata[index]);

        if (other && (tuning_holds(spot, other) || tuning_holds(other, spot)))
            g_ptr_array_remove_index(plan->regions, index);
    }
}

void tuning_put(const Tuning *tuning, Plan *plan, const PlanRegion *region)
{
    g_ptr_array_remove(plan->regions, plan_find_region(plan, region->file, region->name));
    tuning_clear(tuning, plan, tuning_spot_of(tuning, region));
    plan_add_copy(plan, region);
}

Plan *tuning_plan_with(const Tuning *tuning, const Plan *base, const Spot *spot, const json_t *steps)
{
    Plan *plan = tuning_copy(base);

    tuning_clear(tuning, plan, spot);
    tuning_add_region(plan, spot, steps);
    return plan;
}

/* The regions that two plans disagree on under one timer. */
typedef struct {
    const Spot *gauge;          /* NULL for the whole run */
    GPtrArray *removed, *added; /* of PlanRegion */
} Change;

static bool has_same_steps(const PlanRegion *first, const PlanRegion *second)
{
    if (!second || first->steps->len != second->steps->len)
        return false;
    each (const PlanStep, step, first->steps)
        if (!g_strv_equal((const char **)step->words,
                          (const char **)((PlanStep *)second->steps->pdata[step_index])->words))
            return false;
    return true;
}

static bool is_around(const Spot *outer, const Spot *inner)
{
    return !outer || (inner && tuning_encloses(outer, inner));
}

/* Changes whose times include one another are judged as one. */
static Change *change_under(GPtrArray *changes, const Spot *gauge)
{
    Change *merged = arena_copy(&((Change){gauge, arena_list(), arena_list()}));

    each (Change, change, changes)
        if (is_around(change->gauge, gauge))
            return change;
    for (guint index = changes->len; index-- > 0;) {
        const Change *inner = changes->pdata[index];

        if (!is_around(gauge, inner->gauge))
            continue;
        g_ptr_array_extend(merged->removed, inner->removed, NULL, NULL);
        g_ptr_array_extend(merged->added, inner->added, NULL, NULL);
        g_ptr_array_remove_index(changes, index);
    }
    g_ptr_array_add(changes, merged);
    return merged;
}

static bool has_same_settings(const Plan *first, const Plan *second)
{
    Plan *plans[] = {tuning_copy(first), tuning_copy(second)};

    for (size_t index = 0; index < G_N_ELEMENTS(plans); index++)
        g_ptr_array_set_size(plans[index]->regions, 0);
    return g_str_equal(arena_adopt(plan_to_text(plans[0]), g_free),
                       arena_adopt(plan_to_text(plans[1]), g_free));
}

static GPtrArray *find_changes(const Tuning *tuning, const Trial *old, const Trial *new)
{
    GPtrArray *changes = arena_list();

    if (!has_same_settings(old->plan, new->plan))
        change_under(changes, NULL);
    for (int side = 0; side < 2; side++)
        each (PlanRegion, region, (side ? new : old)->plan->regions) {
            if (has_same_steps(region,
                               plan_find_region((side ? old : new)->plan, region->file, region->name)))
                continue;
            Change *change = change_under(changes, tuning_gauge(old, new, tuning_spot_of(tuning, region)));
            g_ptr_array_add(side ? change->added : change->removed, region);
        }
    return changes;
}

static bool has_step(const GPtrArray *regions, const char *pattern)
{
    each (const PlanRegion, region, regions)
        each (const PlanStep, step, region->steps)
            if (g_regex_match_simple(pattern, step->words[0], G_REGEX_RAW, 0))
                return true;
    return false;
}

/* Threads and tiles gain more on larger inputs, and a short run is likely a stand-in for those. */
double tuning_gain_to_scale_down(const Tuning *tuning)
{
    return tuning->sequential_seconds < 1 ? 0.3 : 0.1;
}

static double least_gain(const Tuning *tuning, const Change *change)
{
    static const char *const scaling[] = {"^(parallel|wavefront|pipeline|tasks)$", "^tile$"};

    for (size_t index = 0; index < G_N_ELEMENTS(scaling); index++)
        if (has_step(change->removed, scaling[index]) && !has_step(change->added, scaling[index]))
            return tuning_gain_to_scale_down(tuning);
    return LEAST_GAIN;
}

static bool wins(const Tuning *tuning, const Change *change, const Trial *old, const Trial *new)
{
    double before = tuning_seconds(old, change->gauge), saving = before - tuning_seconds(new, change->gauge);

    return saving >=
           MAX(least_gain(tuning, change) * before, MAX(LEAST_SAVING * old->seconds, LEAST_SECONDS));
}

static Plan *apply_changes(const Tuning *tuning, const GPtrArray *changes)
{
    Plan *plan = tuning_copy(tuning->best->plan);

    each (const Change, change, changes) {
        each (const PlanRegion, region, change->removed)
            g_ptr_array_remove(plan->regions, plan_find_region(plan, region->file, region->name));
        each (const PlanRegion, region, change->added)
            tuning_put(tuning, plan, region);
    }
    return plan;
}

Plan *tuning_without_faults(const Tuning *tuning, const Plan *plan)
{
    Plan *rest = tuning_copy(plan);

    each (const PlanRegion, faulty, runner_faulty_regions(tuning->runner)) {
        PlanRegion *region = plan_find_region(rest, faulty->file, faulty->name);

        if (has_same_steps(faulty, region))
            g_ptr_array_remove(rest->regions, region);
    }
    return rest;
}

/* What may still be right of a plan that failed. With no region to blame, its settings go, or else all. */
static Plan *without_culprits(Tuning *tuning, const Trial *trial)
{
    Plan *rest = tuning_copy(trial->plan);

    each (const PlanRegion, culprit, trial->culprits)
        g_ptr_array_remove(rest->regions, plan_find_region(rest, culprit->file, culprit->name));
    if (trial->state == TRIAL_REFUSED || !trial->culprits->len)
        tuning_say(tuning, "warning: %s is set aside: %s", trial->culprits->len ? "a region" : "a plan",
                   trial->note);
    if (rest->regions->len < trial->plan->regions->len)
        return rest;

    Plan *plain = tuning_copy(tuning->initial);
    g_ptr_array_set_size(plain->regions, 0);
    each (const PlanRegion, region, has_same_settings(plain, rest) ? NULL : rest->regions)
        plan_add_copy(plain, region);
    return plain;
}

Trial *tuning_try_until_right(Tuning *tuning, const Plan *plan)
{
    Trial *trial = runner_try(tuning->runner, &(Recipe){.plan = tuning_without_faults(tuning, plan)});

    if (runner_confirm(tuning->runner, trial))
        return trial;
    if (trial->state == TRIAL_UNTRIED || trial->state == TRIAL_RIGHT ||
        (!trial->plan->regions->len && has_same_settings(trial->plan, tuning->initial)))
        return NULL;
    return tuning_try_until_right(tuning, without_culprits(tuning, trial));
}

void tuning_recover(Tuning *tuning, const Trial *trial)
{
    bool has_failed = trial->state != TRIAL_RIGHT && trial->state != TRIAL_UNTRIED;

    if (!has_failed && tuning_without_faults(tuning, trial->plan)->regions->len == trial->plan->regions->len)
        return;

    const Trial *rest =
        tuning_try_until_right(tuning, has_failed ? without_culprits(tuning, trial) : trial->plan);
    tuning_adopt(tuning, rest ? rest : runner_sequential(tuning->runner));
}

int tuning_rounds(const Tuning *tuning, double seconds_of_a_round)
{
    double affordable = MIN(RACE_SECONDS, runner_seconds_left(tuning->runner) / RACES);

    return (int)CLAMP(ceil(affordable / seconds_of_a_round), 1, MOST_ROUNDS);
}

static bool race(Tuning *tuning, Trial *trial)
{
    GPtrArray *pair = arena_list();

    g_ptr_array_add(pair, (void *)tuning->best);
    g_ptr_array_add(pair, trial);
    runner_race(tuning->runner, pair, tuning_rounds(tuning, tuning->best->seconds + trial->seconds));
    return trial->state == TRIAL_RIGHT && trial->samples && tuning->best->state == TRIAL_RIGHT &&
           tuning->best->samples;
}

/* A single run decides what is worth a race. Two races must then agree, since among many candidates some win
 * one by luck. */
static bool offer(Tuning *tuning, const Plan *plan)
{
    Trial *trial = runner_is_stopped(tuning->runner)
                       ? NULL
                       : runner_try(tuning->runner, &(Recipe){.plan = tuning_without_faults(tuning, plan)});
    GPtrArray *winners = NULL;

    if (!trial || trial->state != TRIAL_RIGHT || trial == tuning->best)
        return false;
    for (int races = 0; races <= RACES; races++) {
        if (races && !race(tuning, trial))
            return false;

        GPtrArray *changes = find_changes(tuning, tuning->best, trial);
        winners = arena_list();
        each (Change, change, changes)
            if (wins(tuning, change, tuning->best, trial))
                g_ptr_array_add(winners, change);
        if (!winners->len)
            return false;
        if (races && winners->len < changes->len)
            return offer(tuning, apply_changes(tuning, winners));
    }
    if (trial->seconds > tuning->best->seconds * (1 + TOLERATED_LOSS) ||
        !runner_confirm(tuning->runner, trial))
        return false;
    each (const Change, change, winners)
        tuning_say(
            tuning, "%s: %s takes %.0f%% less time", runner_status(tuning->runner).search,
            change->gauge ? change->gauge->name : "the run",
            100 * (1 - tuning_seconds(trial, change->gauge) / tuning_seconds(tuning->best, change->gauge)));
    tuning_adopt(tuning, trial);
    return true;
}

bool tuning_offer(Tuning *tuning, const Plan *plan)
{
    bool is_taken = offer(tuning, plan);

    tuning_recover(tuning, tuning->best);
    return is_taken;
}
