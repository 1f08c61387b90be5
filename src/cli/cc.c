/* cc.c: `heddle cc`. Every argument but --plan and --check-assumptions belongs to the real compiler. */
#include "cli/commands.h"
#include "driver/analysis.h"
#include "driver/compiler.h"
#include "driver/settings.h"
#include "driver/stand_in.h"
#include "ir/arena.h"
#include "plan/risks.h"
#include "trial/orders.h"

#include <stdio.h>
#include <string.h>

static bool approves_any(const GPtrArray *regions)
{
    each (const PlanRegion, region, regions)
        each (const PlanStep, step, region->steps)
            if (plan_is_assumption(step) && plan_step_state(step) == REVIEW_APPROVED)
                return true;
    return false;
}

static void ask_for_checks(AnalysisRequest *request)
{
    request->instruments = "{\"check\": true}";
}

int command_cc(char **words)
{
    const char *plan_path = settings_text("HEDDLE_PLAN");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = NULL;
    bool checks = false;

    for (char **word = words + 1; *word; word++) {
        if (strcmp(*word, "--plan") == 0 || strcmp(*word, "--plan=") == 0)
            return command_misused("", "a plan is given as --plan=FILE");
        if (g_str_has_prefix(*word, "--plan="))
            plan_path = *word + strlen("--plan=");
        else if (strcmp(*word, "--check-assumptions") == 0)
            checks = true;
        else
            g_strv_builder_add(builder, *word);
    }
    if (checks && !plan_path)
        return command_misused("", "--check-assumptions needs a plan, as in --plan=FILE");

    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    if (plan_path && !(plan = analysis_read_plan(plan_path, &error)))
        return command_fail(error->message);

    bool is_trial = plan && settings_text(ORDERS_FOLDER) && !compiler_is_nested();
    if (is_trial && settings_text(ORDERS_COMPILER))
        g_setenv("HEDDLE_CC", g_getenv(ORDERS_COMPILER), true);

    g_auto(GStrv) compiler = compiler_find(plan ? plan_setting(plan, "compiler") : NULL, &error);
    if (!compiler)
        return command_fail(error->message);

    if (checks && !approves_any(plan->risks) && !approves_any(plan->regions))
        fprintf(stderr, "heddle: warning: %s approves no assumption, so none is checked\n", plan_path);

    int status = is_trial ? orders_compile(compiler, arguments, plan)
                          : stand_in_run(&(StandInRequest){compiler, arguments, plan,
                                                           .prepare = checks ? ask_for_checks : NULL});
    arena_release();
    return status;
}
