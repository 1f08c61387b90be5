#include "search/windows/window.h"

#include "ir/arena.h"

#include <math.h>

enum { FITTING_ROUNDS = 3000, LARGEST_GROUP = 1 << 20 };

/* The runs of one group, or of two together. */
typedef struct Stage {
    int groups[2], sizes[2]; /* the larger first; without a second, -1 and 1 */
    int handed, count;
    GPtrArray *probes;
    bool is_last;
} Stage;

void windows_group(int count, const bool *depends, int *groups)
{
    for (int option = 0; option < count; option++)
        groups[option] = option;
    for (int first = 0; first < count; first++)
        for (int second = 0; second < count; second++) {
            int kept = MIN(groups[first], groups[second]), lost = MAX(groups[first], groups[second]);

            for (int option = 0; depends[first * count + second] && option < count; option++)
                groups[option] = groups[option] == lost ? kept : groups[option];
        }
}

static int group_size(const Window *window, int group)
{
    long size = 1;

    for (int option = 0; option < window->options; option++)
        if (window->groups[option] == group)
            size = MIN(size * window->sizes[option], LARGEST_GROUP);
    return (int)size;
}

/* The next group that offers a choice; -1 if there is none. */
static int group_after(const Window *window, int group)
{
    for (group++; group < window->options; group++)
        if (group_size(window, group) > 1)
            return group;
    return -1;
}

static void set_group(const Window *window, Setting *setting, int group, int index)
{
    for (int option = 0; option < window->options; option++)
        if (window->groups[option] == group) {
            setting->values[option] = index % window->sizes[option];
            index /= window->sizes[option];
        }
}

static unsigned all_on(const Window *window)
{
    return (1U << window->nests) - 1;
}

/* With one nest there is one pattern in which options act, and two groups would always change in step. */
static void start_stage(Window *window, int after, const WindowJudge *judge)
{
    int first = group_after(window, after), second = first < 0 ? -1 : group_after(window, first);
    Stage *stage = window->stage = arena_new(Stage);

    *stage = (Stage){
        {first, second}, {group_size(window, first), group_size(window, second)}, .probes = arena_list()};
    if (window->nests < 2 || MAX(stage->sizes[0], stage->sizes[1]) << window->nests > judge->most_runs)
        *stage = (Stage){{first, -1}, {stage->sizes[0], 1}, .probes = stage->probes};
    stage->is_last = first < 0 || group_after(window, MAX(stage->groups[0], stage->groups[1])) < 0;
    if (stage->sizes[1] > stage->sizes[0])
        *stage = (Stage){{second, first},
                         {stage->sizes[1], stage->sizes[0]},
                         .probes = stage->probes,
                         .is_last = stage->is_last};
    stage->count = stage->sizes[0] << window->nests;
}

/* The second group is shifted against the first by the number of nests that are on, so each nest meets each
 * value of one beside several values of the other. */
static int index_in_group(const Stage *stage, int side, int run, unsigned bits)
{
    return side ? (run % stage->sizes[0] + __builtin_popcount(bits)) % stage->sizes[1]
                : run % stage->sizes[0];
}

/* All nests on come first, as the most promising. */
static Probe *next_probe(Window *window)
{
    Stage *stage = window->stage;

    if (!stage || stage->handed == stage->count)
        return NULL;

    Probe *probe = arena_copy(&((Probe){window, .setting = window->best}));
    probe->setting.bits = all_on(window) - (unsigned)(stage->handed / stage->sizes[0]);
    for (int side = 0; side < 2; side++)
        set_group(window, &probe->setting, stage->groups[side],
                  index_in_group(stage, side, stage->handed, probe->setting.bits));
    for (int nest = 0; nest < window->nests; nest++)
        probe->seconds[nest] = INFINITY;
    stage->handed++;
    g_ptr_array_add(stage->probes, probe);
    return probe;
}

static double total_of(const Probe *probe)
{
    double total = 0;

    for (int nest = 0; nest < probe->window->nests; nest++)
        total += probe->seconds[nest];
    return total;
}

static void choose_fastest(Window *window)
{
    double least = INFINITY;

    each (const Probe, probe, window->stage->probes)
        if (total_of(probe) < least) {
            least = total_of(probe);
            window->best = probe->setting;
        }
}

/* A nest's time as a sum of three effects: of the pattern, and of each group if the nest is on. */
typedef struct {
    double *effects[3];
    int sizes[3];
} Fit;

/* Which value of a factor a run had; -1 if the factor does not act on the nest there. */
static int level_of(const Stage *stage, const Probe *probe, int run, int nest, int factor)
{
    if (factor == 2)
        return (int)probe->setting.bits;
    return probe->setting.bits >> nest & 1 ? index_in_group(stage, factor, run, probe->setting.bits) : -1;
}

/* Sets each effect of one factor to the mean of what the others leave unexplained. */
static void refit(Fit *fit, const Stage *stage, int nest, int factor)
{
    g_autofree double *sums = g_new0(double, fit->sizes[factor]);
    g_autofree int *counts = g_new0(int, fit->sizes[factor]);

    each (const Probe, probe, stage->probes) {
        int own = level_of(stage, probe, (int)probe_index, nest, factor);
        double rest = probe->seconds[nest];

        if (own < 0 || !isfinite(total_of(probe)))
            continue;
        for (int other = 0; other < 3; other++) {
            int level = level_of(stage, probe, (int)probe_index, nest, other);
            rest -= other != factor && level >= 0 ? fit->effects[other][level] : 0;
        }
        sums[own] += rest;
        counts[own]++;
    }
    for (int level = 0; level < fit->sizes[factor]; level++)
        fit->effects[factor][level] = counts[level] ? sums[level] / counts[level] : INFINITY;
}

static Fit fit_nest(const Window *window, int nest)
{
    Fit fit = {.sizes = {window->stage->sizes[0], window->stage->sizes[1], 1 << window->nests}};

    for (int factor = 0; factor < 3; factor++)
        fit.effects[factor] = arena_allocate(fit.sizes[factor] * sizeof(double));
    for (int round = 0; round < FITTING_ROUNDS; round++)
        refit(&fit, window->stage, nest, 2 - round % 3);
    return fit;
}

/* The best pair of values may never have run together. */
static void choose_by_effects(Window *window)
{
    const Stage *stage = window->stage;
    Fit fits[WINDOW_MOST_NESTS];
    double least = INFINITY;

    for (int nest = 0; nest < window->nests; nest++)
        fits[nest] = fit_nest(window, nest);
    for (unsigned bits = 0; bits <= all_on(window); bits++)
        for (int pair = 0; pair < stage->sizes[0] * stage->sizes[1]; pair++) {
            int first = pair % stage->sizes[0], second = pair / stage->sizes[0];
            double total = 0;

            for (int nest = 0; nest < window->nests; nest++)
                total +=
                    fits[nest].effects[2][bits] +
                    (bits >> nest & 1 ? fits[nest].effects[0][first] + fits[nest].effects[1][second] : 0);
            if (total < least) {
                least = total;
                window->best.bits = bits;
                set_group(window, &window->best, stage->groups[0], first);
                set_group(window, &window->best, stage->groups[1], second);
            }
        }
}

static void end_stages(const GPtrArray *windows, const WindowJudge *judge, bool goes_on)
{
    GPtrArray *ended = arena_list();

    each (Window, window, windows)
        if (window->stage && (!goes_on || window->stage->handed == window->stage->count)) {
            (window->stage->groups[1] >= 0 && goes_on ? choose_by_effects : choose_fastest)(window);
            g_ptr_array_add(ended, window);
        }
    if (ended->len)
        judge->settle(ended, judge->data);
    each (Window, window, ended) {
        const Stage *stage = window->stage;

        window->stage = NULL;
        if (goes_on && !stage->is_last)
            start_stage(window, MAX(stage->groups[0], stage->groups[1]), judge);
    }
}

static bool fits_in(const GPtrArray *run, const Window *window, const WindowJudge *judge)
{
    each (const Probe, other, run)
        if (judge->conflict(other->window, window, judge->data))
            return false;
    return true;
}

static GPtrArray *next_run(const GPtrArray *windows, const WindowJudge *judge)
{
    GPtrArray *run = arena_list();

    each (Window, window, windows) {
        Probe *probe = NULL;

        if (!fits_in(run, window, judge))
            continue;
        while ((probe = next_probe(window)) && judge->recall(probe, judge->data))
            continue;
        if (probe)
            g_ptr_array_add(run, probe);
    }
    return run;
}

void windows_search(const GPtrArray *windows, const WindowJudge *judge)
{
    each (Window, window, windows) {
        window->best = (Setting){.bits = all_on(window)};
        start_stage(window, -1, judge);
    }
    for (bool is_open = true, goes_on = true; is_open;) {
        GPtrArray *runs = arena_list(), *run = NULL;

        while (runs->len < (guint)judge->width && (run = next_run(windows, judge))->len)
            g_ptr_array_add(runs, run);
        goes_on = !runs->len || judge->measure(runs, judge->data);
        end_stages(windows, judge, goes_on);
        is_open = false;
        each (Window, window, windows)
            is_open |= window->stage != NULL;
    }
}
