#include "cli/inputs.h"

#include "cli/commands.h"
#include "driver/compiler.h"
#include "driver/settings.h"
#include "ir/arena.h"

#include <locale.h>
#include <string.h>

void inputs_clear(Inputs *inputs)
{
    g_clear_pointer(&inputs->compilations, g_ptr_array_unref);
    g_clear_pointer(&inputs->plan, plan_free);
    g_clear_pointer(&inputs->database, g_free);
}

/* Copies the words before any `--`, and points `flags` at those after it. */
static char **split_at_flags(char **words, char ***flags)
{
    g_autoptr(GStrvBuilder) before = g_strv_builder_new();

    for (; *words && strcmp(*words, "--") != 0; words++)
        g_strv_builder_add(before, *words);
    *flags = *words ? words + 1 : words;
    return g_strv_builder_end(before);
}

static int find_compilations(Inputs *inputs, char **words, char **flags, const char *database)
{
    g_autoptr(GError) error = NULL;
    char **files = words + 1;

    inputs->flags = flags;
    if (database && *flags && !inputs->is_for_tuning)
        return command_misused(words[0], "-p gives the flags, so none can follow --");
    if (!database && !*files && !inputs->is_for_tuning)
        return command_misused(words[0], "no C file was given");
    inputs->compilations =
        database ? database_read(database, files, &error) : database_of_files(files, flags);
    inputs->is_from_database = database != NULL;
    inputs->database = database ? g_canonicalize_filename(database, NULL) : settings_project();
    return error ? command_fail(error->message) : STATUS_DONE;
}

int inputs_read(Inputs *inputs, char **words, const char *summary, const GOptionEntry *options)
{
    g_autofree char *database = NULL;
    g_autofree char *plan_option = NULL;
    const GOptionEntry shared[] = {
        {"compile-commands", 'p', 0, G_OPTION_ARG_FILENAME, &database,
         "Take the files and flags from a compile_commands.json", "PATH"},
        {inputs->is_for_tuning ? NULL : "plan", 0, 0, G_OPTION_ARG_FILENAME, &plan_option,
         "Follow this plan in place of the cost model", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new("FILE.c... [-- FLAGS]");
    g_autofree char *name = g_strconcat("heddle ", words[0], NULL);
    g_autoptr(GError) error = NULL;
    char **flags = NULL;
    g_auto(GStrv) own_words = split_at_flags(words, &flags);

    setlocale(LC_CTYPE, ""); /* for the help's ellipsis */
    g_set_prgname(name);
    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, shared, NULL);
    if (!g_option_context_parse_strv(context, &own_words, &error))
        return command_misused(words[0], "%s%s", error->message,
                               error->code == G_OPTION_ERROR_UNKNOWN_OPTION ? " (compiler flags go after --)"
                                                                            : "");

    int status = find_compilations(inputs, own_words, flags, database);
    const char *plan_path = plan_option ? plan_option : settings_text("HEDDLE_PLAN");
    if (status == STATUS_DONE && plan_path && !inputs->is_for_tuning &&
        !(inputs->plan = analysis_read_plan(plan_path, &error)))
        return command_fail(error->message);
    return status;
}

/* NULL unless there are several files that share their flags. */
static char **companions_of(const Inputs *inputs)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    each (const Compilation, compilation, inputs->compilations)
        g_strv_builder_add(paths, compilation->path);
    return inputs->compilations->len > 1 && !inputs->is_from_database ? g_strv_builder_end(paths) : NULL;
}

Analysis *inputs_analyze(const Inputs *inputs, const Compilation *compilation, AnalysisPurpose purpose)
{
    const char *option = arguments_forbidding_option(compilation->arguments);
    g_autoptr(GError) error = NULL;

    if (option)
        return analysis_failed(
            g_strdup_printf("%s: heddle changes nothing under %s", compilation->path, option));

    g_auto(GStrv) flags = arguments_optimizing_flags(compilation->arguments);
    g_auto(GStrv) compiler = compiler_find(compilation->compiler, &error);
    g_autoptr(Scratch) scratch = compiler ? scratch_open(&error) : NULL;
    if (!scratch)
        return analysis_failed(g_strdup(error->message));

    g_auto(GStrv) companions = companions_of(inputs);
    g_autofree char *cache = companions || inputs->database ? settings_cache() : NULL;
    AnalysisRequest request = {.purpose = purpose,
                               .path = compilation->path,
                               .folder = compilation->folder,
                               .flags = flags,
                               .compiler = compiler,
                               .plan_path = inputs->plan ? inputs->plan->path : NULL,
                               .companions = companions,
                               .database = inputs->database,
                               .cache = cache};
    Analysis *analysis = analysis_run(&request, scratch);
    if (compilation == inputs->compilations->pdata[0])
        analysis_print_warning(analysis);
    analysis_print_notices(analysis);
    return analysis;
}

static bool is_lost(const Inputs *inputs, const PlanRegion *region)
{
    g_autofree char *path = g_canonicalize_filename(region->file, inputs->plan->folder);

    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return false;
    each (const Compilation, compilation, inputs->compilations)
        if (plan_region_is_in(inputs->plan, region, compilation->path))
            return false;
    return true;
}

char **inputs_lost_regions(const Inputs *inputs)
{
    g_autoptr(GStrvBuilder) messages = g_strv_builder_new();

    for (guint index = 0; inputs->plan && index < inputs->plan->regions->len; index++) {
        const PlanRegion *region = inputs->plan->regions->pdata[index];
        g_autofree char *message =
            g_strdup_printf("%s:%d: there is no file %s, counting from the plan's folder", inputs->plan->path,
                            region->line, region->file);

        if (is_lost(inputs, region))
            g_strv_builder_add(messages, message);
    }
    return g_strv_builder_end(messages);
}
