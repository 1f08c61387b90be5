/* The program's spots: finding them, profiling them, and how their times relate. */
#include "search/tuning.h"

#include "driver/accounts.h"
#include "ir/arena.h"

#include <math.h>

static const double HOT_SHARE = 0.02, SHORTEST_TIMED_ENTRY = 10e-6, DISTORTED = 1.2, AFFORDABLE_RUNS = 20;

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

Spot *tuning_find_spot(const Tuning *tuning, const char *file, const char *name)
{
    g_autofree char *key = g_strjoin("\n", file, name, NULL);

    return g_hash_table_lookup(tuning->spots_by_name, key);
}

static void add_spot(Tuning *tuning, Plan *initial, const char *file, const json_t *found)
{
    const json_t *steps = json_object_get(found, "steps");
    Spot *spot = arena_new(Spot);

    *spot = (Spot){(int)tuning->spots->len + 1,
                   file,
                   text_of(found, "name"),
                   text_of(found, "function"),
                   (int)json_integer_value(json_object_get(found, "line")),
                   text_of(found, "parent") ? tuning_find_spot(tuning, file, text_of(found, "parent")) : NULL,
                   json_is_true(json_object_get(found, "is_loop")),
                   .follows_call = json_is_true(json_object_get(found, "follows_call"))};
    /* A timer around an innermost loop would slow the loops around it. */
    spot->is_timed = spot->is_loop && (!spot->parent || json_array_size(steps) ||
                                       !json_is_true(json_object_get(found, "is_innermost")));
    g_ptr_array_add(tuning->spots, spot);
    g_hash_table_insert(tuning->spots_by_name, arena_printf("%s\n%s", file, spot->name), spot);
    tuning_add_region(initial, spot, steps);
}

void tuning_find_spots(Tuning *tuning, Plan *initial)
{
    json_t *question = arena_adopt(json_pack("{ss}", "ask", "spots"), accounts_release);

    tuning->spots = arena_list();
    tuning->spots_by_name =
        arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    each (const char, file, runner_files(tuning->runner)) {
        const char *failure = NULL;
        json_t *spots = runner_is_stopped(tuning->runner) || runner_seconds_left(tuning->runner) <= 0
                            ? NULL
                            : runner_ask(tuning->runner, file, question, initial, &failure);

        if (failure && !runner_is_stopped(tuning->runner))
            tuning_say(tuning, "warning: %s; the file stays as written", failure);
        for (size_t index = 0; index < json_array_size(spots); index++)
            add_spot(tuning, initial, file, json_array_get(spots, index));
    }
}

static json_t *timers_of(const Tuning *tuning)
{
    json_t *files = json_object();

    each (const Spot, spot, tuning->spots) {
        g_autofree char *file = g_utf8_make_valid(spot->file, -1);

        if (spot->is_timed && !json_object_get(files, file))
            json_object_set_new(files, file, json_object());
        if (spot->is_timed)
            json_object_set_new(json_object_get(files, file), spot->name, json_integer(spot->number));
    }
    return arena_adopt(json_pack("{so}", "timers", files), accounts_release);
}

static const Timer *timer_of(const Trial *trial, const Spot *spot)
{
    return g_hash_table_lookup(trial->timers, GINT_TO_POINTER(spot->number));
}

static Spot *spot_numbered(const Tuning *tuning, int number)
{
    return number >= 1 && (guint)number <= tuning->spots->len ? tuning->spots->pdata[number - 1] : NULL;
}

bool tuning_encloses(const Spot *outer, const Spot *inner)
{
    if (inner == outer || (inner->parent && tuning_encloses(outer, inner->parent)))
        return true;
    each (const Spot, caller, inner->callers)
        if (caller != inner->parent && tuning_encloses(outer, caller))
            return true;
    return false;
}

static void read_profile(Tuning *tuning, Spot *spot, const Trial *profile)
{
    const Timer *timer = timer_of(profile, spot);

    spot->callers = arena_list();
    spot->share = timer                             ? MIN(timer->seconds / profile->seconds, 1)
                  : !spot->is_timed && spot->parent ? spot->parent->share
                                                    : 0;
    spot->entries = timer ? timer->entries : 0;
    for (guint index = 0; timer && index < timer->callers->len; index++) {
        Spot *caller = spot_numbered(tuning, g_array_index(timer->callers, int, index));

        if (caller && !tuning_encloses(spot, caller) && !g_ptr_array_find(spot->callers, caller, NULL))
            g_ptr_array_add(spot->callers, caller);
    }
}

/* Timers in brief loops have slowed the loops around them, and this trial has none of those. */
static void correct_shares(const Tuning *tuning, const Trial *trial)
{
    each (Spot, spot, trial->state == TRIAL_RIGHT ? tuning->spots : NULL)
        if (timer_of(trial, spot))
            spot->share = MIN(timer_of(trial, spot)->seconds / trial->seconds, 1);
        else if (spot->parent)
            spot->share = MIN(spot->share, spot->parent->share);
}

const Trial *tuning_profile(Tuning *tuning)
{
    const Trial *profile = runner_try(tuning->runner, &(Recipe){.instruments = timers_of(tuning)});

    if (profile->state != TRIAL_RIGHT)
        return profile;
    each (Spot, spot, tuning->spots)
        read_profile(tuning, spot, profile);
    /* A spot that is cold here may be hot once the others are fast. */
    each (Spot, spot, tuning->spots)
        spot->is_timed &= spot->share >= HOT_SHARE / 10 &&
                          spot->share * profile->seconds >= SHORTEST_TIMED_ENTRY * (double)spot->entries;
    runner_set_timers(tuning->runner, timers_of(tuning));
    tuning->sequential_seconds = MIN(profile->seconds, runner_sequential(tuning->runner)->seconds);
    if (profile->seconds > DISTORTED * tuning->sequential_seconds &&
        AFFORDABLE_RUNS * profile->seconds < runner_seconds_left(tuning->runner))
        correct_shares(tuning, runner_try(tuning->runner, &(Recipe){0}));
    return profile;
}

/* The loop that runs this one, as far as there is one alone. */
static const Spot *outer_of(const Spot *spot)
{
    return spot->parent                               ? spot->parent
           : spot->callers && spot->callers->len == 1 ? spot->callers->pdata[0]
                                                      : NULL;
}

/* A callee's timer misses the entries that a region made inline or on its threads. */
static bool is_whole(const Trial *trial, const Spot *spot)
{
    const Timer *timer = timer_of(trial, spot);

    return timer && spot->is_timed && timer->entries == spot->entries;
}

const Spot *tuning_gauge(const Trial *first, const Trial *second, const Spot *spot)
{
    while (spot && !(is_whole(first, spot) && is_whole(second, spot)))
        spot = outer_of(spot);
    return spot;
}

double tuning_seconds(const Trial *trial, const Spot *spot)
{
    const Spot *gauge = tuning_gauge(trial, trial, spot);

    return gauge ? timer_of(trial, gauge)->seconds : trial->seconds;
}

double tuning_weight(const Tuning *tuning, const Spot *spot)
{
    const Trial *best = tuning->best;
    const Spot *gauge = tuning_gauge(best, best, spot);

    return gauge ? tuning_seconds(best, gauge) / best->seconds * spot->share / gauge->share : spot->share;
}

bool tuning_is_hot(const Tuning *tuning, const Spot *spot)
{
    return tuning_weight(tuning, spot) >= HOT_SHARE;
}

static int by_weight(const void *first, const void *second, void *tuning)
{
    double left = tuning_weight(tuning, *(Spot *const *)first),
           right = tuning_weight(tuning, *(Spot *const *)second);

    return (left < right) - (left > right);
}

GPtrArray *tuning_hot_spots(const Tuning *tuning)
{
    GPtrArray *hot = arena_list();

    each (Spot, spot, tuning->spots)
        if (tuning_is_hot(tuning, spot))
            g_ptr_array_add(hot, spot);
    g_ptr_array_sort_with_data(hot, by_weight, (void *)tuning);
    return hot;
}

GPtrArray *tuning_hot_files(const Tuning *tuning)
{
    GPtrArray *files = arena_list();

    each (const Spot, spot, tuning_hot_spots(tuning))
        if (!g_ptr_array_find(files, spot->file, NULL))
            g_ptr_array_add(files, (void *)spot->file);
    return files;
}

json_t *tuning_ask(Tuning *tuning, const char *file, json_t *question)
{
    double seconds = runner_seconds_left(tuning->runner);
    json_t *hot = json_object();
    const char *failure = NULL;

    each (const Spot, spot, tuning_hot_spots(tuning))
        if (g_str_equal(spot->file, file))
            json_object_set_new(hot, spot->name, json_real(spot->share));
    json_object_set_new(question, "hot", hot);
    json_object_set_new(question, "file", accounts_string(file));
    json_object_set_new(question, "seed", json_integer(tuning->seed));
    if (isfinite(seconds) && !json_object_get(question, "seconds"))
        json_object_set_new(question, "seconds", json_real(seconds / 3));
    return runner_is_spent(tuning->runner)
               ? NULL
               : runner_ask(tuning->runner, file, question, tuning->best->plan, &failure);
}
