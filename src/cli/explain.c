/* explain.c: `heddle explain`. A file that cannot be analyzed does not stop the others. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "driver/settings.h"
#include "ir/arena.h"
#include "report/report.h"

#include <string.h>
#include <unistd.h>

static bool wants_colour(void)
{
    return isatty(STDOUT_FILENO) && !settings_text("NO_COLOR") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void warn(char *const *messages)
{
    for (; *messages; messages++)
        fprintf(stderr, "heddle: warning: %s\n", *messages);
}

int command_explain(char **words)
{
    g_autofree char *format = NULL;
    gboolean wants_kernels = false;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text (the default), json, or dot with --kernels",
         "NAME"},
        {"kernels", 0, 0, G_OPTION_ARG_NONE, &wants_kernels, "Show each nest as a graph of kernels", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(Inputs) inputs = {0};
    int status =
        inputs_read(&inputs, words, "Says what heddle does with each loop, or what is in the way.", options);
    bool is_json = g_strcmp0(format, "json") == 0, is_dot = g_strcmp0(format, "dot") == 0;

    if (status != STATUS_DONE)
        return status;
    if (format && !is_json && !is_dot && strcmp(format, "text") != 0)
        return command_misused(words[0], "unknown format %s", format);
    if (is_dot && !wants_kernels)
        return command_misused(words[0], "--format dot needs --kernels");

    g_auto(GStrv) lost = inputs_lost_regions(&inputs);
    json_t *report = report_new();
    warn(lost);
    each (const Compilation, compilation, inputs.compilations) {
        g_autoptr(Analysis) analysis =
            inputs_analyze(&inputs, compilation, wants_kernels ? ANALYSIS_TO_CHART : ANALYSIS_TO_EXPLAIN);

        if (analysis->failure)
            status = command_fail(analysis->failure);
        warn(analysis->refusals);
        report_add_file(report, compilation->path, analysis);
    }
    if (is_json)
        report_print_json(report, stdout);
    else if (is_dot)
        report_print_dot(report, stdout);
    else if (wants_kernels)
        report_print_kernels(report, stdout, wants_colour());
    else
        report_print_text(report, stdout, wants_colour());
    json_decref(report);
    return status;
}
