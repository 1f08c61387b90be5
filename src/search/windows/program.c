/* The options that act on the whole program. Their effects meet in one time, so each has its own runs. */
#include "search/windows/windows.h"

#include "driver/settings.h"
#include "ir/arena.h"
#include "search/windows/nests.h"
#include "search/windows/options.h"

static Plan *with_setting(const Tuning *tuning, const char *name, const char *value)
{
    Plan *plan = tuning_copy(tuning->best->plan);

    plan_set(plan, name, value);
    return plan;
}

static Plan *with_compiler(Tuning *tuning, const char *value)
{
    return with_setting(tuning, "compiler", value);
}

static Plan *with_vector_width(G_GNUC_UNUSED Tuning *tuning, G_GNUC_UNUSED const char *value)
{
#ifdef __x86_64__
    /* The widest is the compiler's own choice, unless the processor has AVX-512. */
    if (g_str_equal(value, "128") || __builtin_cpu_supports("avx512f"))
        return with_setting(tuning, "vector-width", value);
#endif
    return NULL;
}

/* A value below 1 is a share of the processors. */
static Plan *with_threads(Tuning *tuning, const char *value)
{
    double wanted = g_ascii_strtod(value, NULL);
    int threads = (int)(wanted < 1 ? wanted * g_get_num_processors() : wanted);

    return settings_text("OMP_NUM_THREADS") || threads < (wanted < 1 ? 2 : 1)
               ? NULL
               : with_setting(tuning, "threads", arena_printf("%d", threads));
}

static bool rests_on(const PlanRegion *region, const char *analysis)
{
    const char *pattern = g_str_equal(analysis, "order")
                              ? "^(order|schedule|distribute|fuse|interchange|skew|split|tile|expand)$"
                              : arena_printf("^%s$", analysis);

    each (const PlanStep, step, region->steps)
        if (g_regex_match_simple(pattern, step->words[0], G_REGEX_RAW, 0))
            return true;
    return false;
}

/* Each region that the analysis made possible becomes a plain parallel loop, or else stays as written. */
static Plan *without_analysis(Tuning *tuning, const char *analysis)
{
    Plan *plan = tuning_copy(tuning->best->plan);

    each (const PlanRegion, region, tuning->best->plan->regions) {
        const Spot *spot = tuning_spot_of(tuning, region);

        if (!spot || !rests_on(region, analysis) || (spot->is_loop && !tuning_is_hot(tuning, spot)))
            continue;

        const Plan *plain = nests_form(tuning, spot, "shared");
        tuning_clear(tuning, plan, spot);
        if (plain)
            plan_add_copy(plan, plain->regions->pdata[0]);
    }
    return plan;
}

void windows_tune_program(Tuning *tuning)
{
    static const struct {
        const char *name;
        Plan *(*vary)(Tuning *tuning, const char *value); /* NULL if the value makes no sense here */
    } options[] = {{"compiler", with_compiler},
                   {"threads", with_threads},
                   {"vector-width", with_vector_width},
                   {"analyses", without_analysis}};

    for (size_t index = 0; index < G_N_ELEMENTS(options); index++)
        for (char **value = definition_values(tuning->definition, options[index].name);
             *value && !runner_is_spent(tuning->runner); value++) {
            const Plan *plan = options[index].vary(tuning, *value);

            if (plan)
                tuning_offer(tuning, plan);
        }
}
