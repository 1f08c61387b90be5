#include "search/windows/nests.h"

#include "ir/arena.h"
#include "search/windows/options.h"

#include <string.h>

static const double NOTABLE_WEIGHT = 0.02;

static Plan *empty_plan(void)
{
    return arena_adopt(plan_new(), (GDestroyNotify)plan_free);
}

/* Pairs of a label and steps. Each file is asked once. */
static const json_t *forms_of(Tuning *tuning, const Spot *spot)
{
    if (!g_hash_table_contains(tuning->forms, spot->file)) {
        json_t *question = json_pack("{ss}", "ask", "forms");

        g_hash_table_insert(tuning->forms, (void *)spot->file, tuning_ask(tuning, spot->file, question));
        json_decref(question);
    }
    return json_object_get(g_hash_table_lookup(tuning->forms, spot->file), spot->name);
}

static Plan *as_version(const Spot *spot, const json_t *form)
{
    Plan *version = empty_plan();

    tuning_add_region(version, spot, json_array_get(form, 1));
    return version;
}

const Plan *nests_form(Tuning *tuning, const Spot *spot, const char *label)
{
    const json_t *forms = tuning_is_hot(tuning, spot) ? forms_of(tuning, spot) : NULL;

    for (size_t index = 0; index < json_array_size(forms); index++)
        if (g_strcmp0(json_string_value(json_array_get(json_array_get(forms, index), 0)), label) == 0)
            return as_version(spot, json_array_get(forms, index));
    return NULL;
}

static bool is_covered(const Tuning *tuning, const Plan *plan, const Spot *spot,
                       bool (*covers)(const Spot *outer, const Spot *inner))
{
    each (const PlanRegion, region, plan->regions)
        if (tuning_spot_of(tuning, region) && covers(tuning_spot_of(tuning, region), spot))
            return true;
    return false;
}

/* What the cost model would do with the loops that the spot runs, if it left the spot itself alone. */
static Plan *inner_form(Tuning *tuning, const Spot *outer)
{
    Plan *version = empty_plan();

    each (const Spot, spot, tuning->spots) {
        bool is_free =
            spot != outer && tuning_encloses(outer, spot) && !is_covered(tuning, version, spot, tuning_holds);
        const Plan *form = is_free ? nests_form(tuning, spot, "model") : NULL;

        if (form)
            plan_add_copy(version, form->regions->pdata[0]);
    }
    return version;
}

static TunedNest *new_nest(Tuning *tuning, const Spot *spot)
{
    Plan *current = empty_plan(), *inner = inner_form(tuning, spot);
    TunedNest *nest = arena_copy(&((TunedNest){spot, current, arena_list()}));
    const json_t *forms = forms_of(tuning, spot);

    each (const PlanRegion, region, tuning->best->plan->regions)
        if (tuning_holds(spot, tuning_spot_of(tuning, region)))
            plan_add_copy(current, region);
    for (size_t index = 0; index < json_array_size(forms); index++)
        g_ptr_array_add(nest->forms, as_version(spot, json_array_get(forms, index)));
    if (inner->regions->len && plan_find_region(current, spot->file, spot->name))
        g_ptr_array_add(nest->forms, inner);
    return nest;
}

static int depth_of(const Spot *spot)
{
    return spot ? 1 + depth_of(spot->parent) : 0;
}

static bool lies_in(const Spot *inner, const Spot *outer)
{
    return inner != outer && tuning_holds(outer, inner);
}

int nests_deepest_level(const Tuning *tuning)
{
    int deepest = 0;

    each (const PlanRegion, region, tuning->best->plan->regions)
        deepest = MAX(deepest, depth_of(tuning_spot_of(tuning, region)) - 1);
    return deepest;
}

/* A loop that a region runs on its threads, or has inline, has no time of its own to gain. */
static bool is_at_level(const Tuning *tuning, const Spot *spot, int level)
{
    const Plan *plan = tuning->best->plan;
    const Spot *gauge = tuning_gauge(tuning->best, tuning->best, spot);

    if (spot->is_timed ? gauge != spot : !plan_find_region(plan, spot->file, spot->name))
        return false;
    if (is_covered(tuning, plan, spot, lies_in))
        return depth_of(spot) == level;
    return level == 0 && !(spot->parent && is_covered(tuning, plan, spot->parent, tuning_holds));
}

GPtrArray *nests_find(Tuning *tuning, int level)
{
    GPtrArray *nests = arena_list();

    each (const Spot, spot, tuning->spots) {
        const TunedNest *last = nests->len ? nests->pdata[nests->len - 1] : NULL;

        if (!spot->is_loop || !tuning_is_hot(tuning, spot) || !is_at_level(tuning, spot, level) ||
            (last && tuning_holds(last->spot, spot)))
            continue;

        TunedNest *nest = new_nest(tuning, spot);
        if (nest->forms->len || (nest->current->regions->len && !level))
            g_ptr_array_add(nests, nest);
    }
    return nests;
}

/* The profile's shares of the loops that an iteration runs, in percent. */
static void weigh_stages(const Tuning *tuning, PlanRegion *region)
{
    const Spot *root = tuning_spot_of(tuning, region);
    PlanStep *last = region->steps->len ? region->steps->pdata[region->steps->len - 1] : NULL;
    g_autoptr(GString) weights = g_string_new(NULL);

    if (!root || !root->entries || !last || !g_str_equal(last->words[0], "pipeline"))
        return;
    each (const Spot, spot, tuning->spots)
        if (spot->file == root->file && spot->callers->len == 1 && spot->callers->pdata[0] == root &&
            spot->share >= NOTABLE_WEIGHT * root->share)
            g_string_append_printf(weights, "%s%s:%.0f", weights->len ? "," : "", spot->name,
                                   CLAMP(100 * spot->share / root->share, 1, 99));
    option_set_word(last, "weights", weights->len ? weights->str : NULL);
}

int nests_values(const Tuning *tuning, const TunedNest *nest, int option)
{
    int count = (int)g_strv_length(tuning->definition->values[option]);

    return 1 + (!options_all[option].step        ? 0
                : option == OPTION_FORM && count ? (int)nest->forms->len
                                                 : count);
}

Plan *nests_version(const Tuning *tuning, const TunedNest *nest, const int *values)
{
    guint form = (guint)values[OPTION_FORM];
    Plan *version =
        tuning_copy(form && form <= nest->forms->len ? nest->forms->pdata[form - 1] : nest->current);

    for (guint index = version->regions->len; index-- > 0;) {
        PlanRegion *region = version->regions->pdata[index];

        if (values[OPTION_WEIGHTS])
            weigh_stages(tuning, region);
        for (int option = 0; option < options_count; option++)
            if (values[option] && options_all[option].edit)
                option_apply(&options_all[option], region,
                             tuning->definition->values[option][values[option] - 1]);
        if (!region->steps->len)
            g_ptr_array_remove_index(version->regions, index);
    }
    return version;
}

void nests_put(const Tuning *tuning, Plan *plan, const TunedNest *nest, const Plan *version)
{
    tuning_clear(tuning, plan, nest->spot);
    each (const PlanRegion, region, version->regions)
        tuning_put(tuning, plan, region);
}
