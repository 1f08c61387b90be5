/* The window search on a real program: nests become windows, settings become plans, and timers give times. */
#include "search/windows/windows.h"

#include "ir/arena.h"
#include "search/search.h"
#include "search/windows/nests.h"
#include "search/windows/options.h"
#include "search/windows/window.h"

#include <math.h>

static const double HOPELESS = 1.3, PROMISING = 0.97;
enum { USUAL_SIZE = 3, OFFER_TRIALS = 3 };

typedef struct {
    GPtrArray *nests;  /* of TunedNest */
    GHashTable *known; /* from the text of its nests' versions to their seconds */
    double weight;
    Setting kept;        /* the best that has been timed against the one before it */
    const double *times; /* of that */
} Contents;

typedef struct {
    Tuning *tuning;
    GPtrArray *windows;
} Pass;

static Plan *version_of(const Tuning *tuning, const Window *window, const Setting *setting, guint nest)
{
    Plan *version = nests_version(tuning, ((Contents *)window->data)->nests->pdata[nest], setting->values);

    if (!(setting->bits >> nest & 1))
        g_ptr_array_set_size(version->regions, 0);
    return version;
}

static void put_setting(const Tuning *tuning, Plan *plan, const Window *window, const Setting *setting)
{
    each (const TunedNest, nest, ((Contents *)window->data)->nests)
        nests_put(tuning, plan, nest, version_of(tuning, window, setting, nest_index));
}

static char *key_of(const Tuning *tuning, const Window *window, const Setting *setting)
{
    g_autoptr(Plan) plan = plan_new();

    put_setting(tuning, plan, window, setting);
    return arena_adopt(plan_to_text(plan), g_free);
}

static const Spot *gauge_of(const Tuning *tuning, const TunedNest *nest)
{
    return tuning_gauge(tuning->best, tuning->best, nest->spot);
}

static bool nests_conflict(const Tuning *tuning, const TunedNest *first, const TunedNest *second)
{
    const Spot *one = gauge_of(tuning, first), *other = gauge_of(tuning, second);

    return !one || !other || tuning_encloses(one, other) || tuning_encloses(other, one);
}

static bool conflict(const Window *first, const Window *second, void *data)
{
    each (const TunedNest, one, ((Contents *)first->data)->nests)
        each (const TunedNest, other, ((Contents *)second->data)->nests)
            if (nests_conflict(((Pass *)data)->tuning, one, other))
                return true;
    return false;
}

/* The profile has already shown that the nest is much slower as written. */
static bool is_hopeless(const Tuning *tuning, const Probe *probe)
{
    each (const TunedNest, nest, ((Contents *)probe->window->data)->nests)
        if (nest->spot->is_timed &&
            !version_of(tuning, probe->window, &probe->setting, nest_index)->regions->len &&
            nest->current->regions->len &&
            nest->spot->share * tuning->sequential_seconds >
                HOPELESS * tuning_seconds(tuning->best, nest->spot))
            return true;
    return false;
}

static bool recall(Probe *probe, void *data)
{
    const Tuning *tuning = ((Pass *)data)->tuning;
    const double *seconds = g_hash_table_lookup(((Contents *)probe->window->data)->known,
                                                key_of(tuning, probe->window, &probe->setting));

    if (seconds)
        memcpy(probe->seconds, seconds, sizeof probe->seconds);
    return seconds || is_hopeless(tuning, probe);
}

static void remember(const Tuning *tuning, Probe *probe, const Trial *trial)
{
    Contents *contents = probe->window->data;

    each (const TunedNest, nest, trial->state == TRIAL_RIGHT ? contents->nests : NULL)
        probe->seconds[nest_index] = tuning_seconds(trial, gauge_of(tuning, nest));
    g_hash_table_insert(contents->known, key_of(tuning, probe->window, &probe->setting),
                        arena_duplicate(probe->seconds, sizeof probe->seconds));
}

static bool is_to_blame(const Tuning *tuning, const Probe *probe, const Trial *trial)
{
    each (const PlanRegion, culprit, trial->culprits)
        each (const TunedNest, nest, ((Contents *)probe->window->data)->nests)
            if (tuning_spot_of(tuning, culprit) &&
                tuning_encloses(nest->spot, tuning_spot_of(tuning, culprit)))
                return true;
    return false;
}

/* A run that fails is made again without the windows to blame, or in halves if those are not known. */
static void take_results(const Tuning *tuning, const GPtrArray *run, const Trial *trial, GPtrArray *again)
{
    GPtrArray *rest[] = {arena_list(), arena_list()};
    bool is_explained = false;

    each (const Probe, probe, run)
        is_explained |= is_to_blame(tuning, probe, trial);
    each (Probe, probe, trial->state == TRIAL_UNTRIED ? NULL : run)
        if (trial->state == TRIAL_RIGHT || run->len == 1 || is_to_blame(tuning, probe, trial))
            remember(tuning, probe, trial);
        else
            g_ptr_array_add(rest[is_explained ? 0 : probe_index % 2], probe);
    for (size_t index = 0; index < G_N_ELEMENTS(rest); index++)
        if (rest[index]->len)
            g_ptr_array_add(again, rest[index]);
}

static bool measure(const GPtrArray *runs, void *data)
{
    const Tuning *tuning = ((Pass *)data)->tuning;
    GPtrArray *plans = arena_list(), *again = arena_list();

    each (const GPtrArray, run, runs) {
        Plan *plan = tuning_copy(tuning->best->plan);

        each (const Probe, probe, run)
            put_setting(tuning, plan, probe->window, &probe->setting);
        g_ptr_array_add(plans, plan);
    }
    each (const Trial, trial, runner_try_plans(tuning->runner, plans))
        take_results(tuning, runs->pdata[trial_index], trial, again);
    return !runner_is_spent(tuning->runner) && (!again->len || measure(again, data));
}

static double total_of(const Window *window, const double *seconds)
{
    double total = 0;

    for (int nest = 0; nest < window->nests; nest++)
        total += seconds[nest];
    return total;
}

static void keep_best_as_it_stands(const Tuning *tuning, Window *window)
{
    Contents *contents = window->data;
    Probe probe = {window, .setting = contents->kept};

    remember(tuning, &probe, tuning->best);
    contents->times = arena_duplicate(probe.seconds, sizeof probe.seconds);
}

/* A group's winner is raced at once, so that the next group builds on no lucky run. */
static void settle(const GPtrArray *windows, void *data)
{
    Tuning *tuning = ((Pass *)data)->tuning;
    Plan *plan = tuning_copy(tuning->best->plan);
    GPtrArray *hopeful = arena_list();

    each (Window, window, windows) {
        const Contents *contents = window->data;
        const double *seconds = g_hash_table_lookup(contents->known, key_of(tuning, window, &window->best));

        if (!seconds || total_of(window, seconds) < PROMISING * total_of(window, contents->times)) {
            put_setting(tuning, plan, window, &window->best);
            g_ptr_array_add(hopeful, window);
        }
    }
    if (hopeful->len)
        tuning_offer(tuning, plan);
    each (Window, window, hopeful) {
        Plan *with = tuning_copy(tuning->best->plan);

        put_setting(tuning, with, window, &window->best);
        plan_sort(with);
        if (g_str_equal(arena_adopt(plan_to_text(with), g_free),
                        arena_adopt(plan_to_text(tuning->best->plan), g_free)))
            ((Contents *)window->data)->kept = window->best;
    }
    each (Window, window, windows) {
        window->best = ((Contents *)window->data)->kept;
        keep_best_as_it_stands(tuning, window);
    }
}

static Window *new_window(const Tuning *tuning)
{
    Window *window = arena_new(Window);
    GHashTable *known =
        arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);

    window->options = options_count;
    window->data = arena_copy(&((Contents){arena_list(), .known = known}));
    memcpy(window->groups, tuning->definition->groups, options_count * sizeof(int));
    return window;
}

/* Whether some value of the option changes some form of the nest. */
static bool acts_on(const Tuning *tuning, const TunedNest *nest, int option)
{
    for (int form = 0; form < nests_values(tuning, nest, OPTION_FORM); form++) {
        int values[WINDOW_MOST_OPTIONS] = {[OPTION_FORM] = form};
        g_autofree char *plain = plan_to_text(nests_version(tuning, nest, values));

        for (values[option] = 1; values[option] < nests_values(tuning, nest, option); values[option]++)
            if (!g_str_equal(plain, arena_adopt(plan_to_text(nests_version(tuning, nest, values)), g_free)))
                return true;
    }
    return false;
}

static void add_nest(const Tuning *tuning, Window *window, TunedNest *nest, bool only_forms)
{
    Contents *contents = window->data;

    g_ptr_array_add(contents->nests, nest);
    contents->weight += tuning_weight(tuning, nest->spot);
    contents->kept.bits |= 1U << window->nests++;
    for (int option = 0; option < options_count; option++) {
        bool acts = option == OPTION_FORM || (!only_forms && acts_on(tuning, nest, option));

        window->sizes[option] = MAX(window->sizes[option], acts ? nests_values(tuning, nest, option) : 1);
    }
}

/* Neighbours in one loop or function, with no call between them. */
static bool continues(const Tuning *tuning, const Window *window, const TunedNest *nest)
{
    const TunedNest *last = ((Contents *)window->data)->nests->pdata[window->nests - 1];

    if (last->spot->file != nest->spot->file || !g_str_equal(last->spot->function, nest->spot->function) ||
        last->spot->parent != nest->spot->parent)
        return false;
    for (int number = last->spot->number; number < nest->spot->number; number++) {
        const Spot *between = tuning->spots->pdata[number];

        if (between->parent == nest->spot->parent && between->follows_call)
            return false;
    }
    each (const TunedNest, other, ((Contents *)window->data)->nests)
        if (nests_conflict(tuning, other, nest))
            return false;
    return true;
}

static int by_weight(const void *first, const void *second)
{
    double left = ((Contents *)(*(Window *const *)first)->data)->weight;
    double right = ((Contents *)(*(Window *const *)second)->data)->weight;

    return (left < right) - (left > right);
}

static void tune_level(Tuning *tuning, int level, int size)
{
    Pass pass = {tuning, arena_list()};
    Window *window = NULL;

    each (TunedNest, nest, nests_find(tuning, level)) {
        if (!window || window->nests == size || !continues(tuning, window, nest))
            g_ptr_array_add(pass.windows, window = new_window(tuning));
        add_nest(tuning, window, nest, level > 0);
    }
    g_ptr_array_sort(pass.windows, by_weight);
    each (Window, each_window, pass.windows)
        keep_best_as_it_stands(tuning, each_window);

    double affordable = runner_seconds_left(tuning->runner) / runner_trial_cost(tuning->runner);
    windows_search(pass.windows, &(WindowJudge){conflict, recall, measure, settle, &pass,
                                                runner_jobs(tuning->runner), affordable / OFFER_TRIALS});
}

/* Which loop of a nest is the region decides more than any option, so that comes first. */
static void tune_with_size(Tuning *tuning, int size)
{
    for (int level = 1; level <= nests_deepest_level(tuning) && !runner_is_spent(tuning->runner); level++)
        tune_level(tuning, level, 1);
    if (!runner_is_spent(tuning->runner))
        tune_level(tuning, 0, size);
}

void windows_tune_nests(Tuning *tuning)
{
    tune_with_size(tuning, 1);
}

/* Under `--window auto`, windows grow until that gains nothing more. */
static void tune_windows(Tuning *tuning)
{
    int size = (int)tuning_option(tuning, "window", USUAL_SIZE);

    if (size) {
        tune_with_size(tuning, size);
        return;
    }
    for (const Trial *before = NULL; ++size <= WINDOW_MOST_NESTS && (size <= 2 || tuning->best != before);) {
        before = tuning->best;
        tune_with_size(tuning, size);
    }
}

void search_windows(Tuning *tuning)
{
    search_run(tuning, &(Search){"windows", tune_windows}, 0.85);
    windows_tune_program(tuning);
}
