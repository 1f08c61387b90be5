/* cc.c: `heddle cc`. Every argument but --plan belongs to the real compiler. */
#include "cli/commands.h"
#include "driver/analysis.h"
#include "driver/compiler.h"
#include "driver/settings.h"
#include "driver/stand_in.h"
#include "ir/arena.h"
#include "trial/orders.h"

#include <string.h>

int command_cc(char **words)
{
    const char *plan_path = settings_text("HEDDLE_PLAN");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = NULL;

    for (char **word = words + 1; *word; word++) {
        if (strcmp(*word, "--plan") == 0 || strcmp(*word, "--plan=") == 0)
            return command_misused("", "a plan is given as --plan=FILE");
        if (g_str_has_prefix(*word, "--plan="))
            plan_path = *word + strlen("--plan=");
        else
            g_strv_builder_add(builder, *word);
    }

    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    if (plan_path && !(plan = analysis_read_plan(plan_path, &error)))
        return command_fail(error->message);

    bool is_trial = plan && settings_text(ORDERS_FOLDER) && !compiler_is_nested();
    if (is_trial && settings_text(ORDERS_COMPILER))
        g_setenv("HEDDLE_CC", g_getenv(ORDERS_COMPILER), true);

    g_auto(GStrv) compiler = compiler_find(plan ? plan_setting(plan, "compiler") : NULL, &error);
    if (!compiler)
        return command_fail(error->message);

    int status = is_trial ? orders_compile(compiler, arguments, plan)
                          : stand_in_run(&(StandInRequest){compiler, arguments, .plan = plan});
    arena_release();
    return status;
}
