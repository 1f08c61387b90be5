/* emit.c: `heddle emit`. Every file is analyzed before any is written, so an error leaves them all alone. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "driver/save.h"
#include "ir/arena.h"
#include "plan/risks.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char *output, *plan_output;
    gboolean wants_diff, is_in_place;
} EmitOptions;

typedef struct {
    const char *path;
    GBytes *original; /* read before the analysis */
    Analysis *analysis;
} Emitted;

static void free_emitted(void *data)
{
    Emitted *file = data;

    g_bytes_unref(file->original);
    analysis_free(file->analysis);
    g_free(file);
}

/* NULL if it cannot be read, which the analysis then explains. */
static GBytes *read_source(const char *path)
{
    char *text = NULL;
    size_t length = 0;
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > (off_t)ANALYSIS_LARGEST_FILE_MIB << 20)
        return NULL;
    return g_file_get_contents(path, &text, &length, NULL) ? g_bytes_new_take(text, length) : NULL;
}

static int fail_with_all(char *const *messages, int status)
{
    for (; *messages; messages++)
        status = command_fail(*messages);
    return status;
}

static int analyze_all(const Inputs *inputs, GPtrArray *files)
{
    g_auto(GStrv) lost = inputs_lost_regions(inputs);
    int status = fail_with_all(lost, STATUS_DONE);

    each (const Compilation, compilation, inputs->compilations) {
        Emitted *file = g_new0(Emitted, 1);

        file->path = compilation->path;
        file->original = read_source(file->path);
        file->analysis = inputs_analyze(inputs, compilation, ANALYSIS_TO_EMIT);
        g_ptr_array_add(files, file);
        if (file->analysis->failure)
            status = command_fail(file->analysis->failure);
        status = fail_with_all(file->analysis->refusals, status);
    }
    return status;
}

static bool check_unedited(const Emitted *file, GError **error)
{
    g_autoptr(GBytes) now = read_source(file->path);

    return (now && file->original && g_bytes_equal(now, file->original)) ||
           failure(error, "%s: the file changed while heddle was reading it", file->path);
}

static void copy_steps(PlanRegion *to, const PlanRegion *from)
{
    each (const PlanStep, step, from->steps)
        plan_add_step(to, step->words);
}

/* Whether an applied region is one of the given plan's risky ones. */
static bool is_risky(const Plan *given, const PlanRegion *applied, const char *source)
{
    if (!applied->steps->len || !plan_is_assumption(applied->steps->pdata[0]))
        return false;
    each (const PlanRegion, risky, given ? given->risks : NULL)
        if (g_str_equal(risky->name, applied->name) && plan_region_is_in(given, risky, source) &&
            plan_region_state(risky) == REVIEW_APPROVED)
            return true;
    return false;
}

/* Risky regions are copied as they were given, so that none passes for proven and no answer is lost. */
static bool save_plan(const GPtrArray *files, const Plan *given, const char *path, GError **error)
{
    g_autoptr(Plan) plan = plan_new();

    each (const Emitted, file, files) {
        g_autofree char *name = plan_name_source(save_is_stream(path) ? "." : path, file->path);

        if (!file->analysis->plan)
            return failure(error, "%s: the analysis gave no plan", file->path);
        each (const PlanRegion, applied, file->analysis->plan->regions)
            if (!is_risky(given, applied, file->path))
                copy_steps(plan_add_region(plan, name, applied->name), applied);
        each (const PlanRegion, risky, given ? given->risks : NULL)
            if (plan_region_is_in(given, risky, file->path))
                copy_steps(plan_add_risky(plan, name, risky->name), risky);
    }

    char *text = plan_to_text(plan);
    g_autoptr(GBytes) contents = g_bytes_new_take(text, strlen(text));
    return save_file(path, contents, error);
}

static bool print_diff(const Emitted *file, GError **error)
{
    g_autoptr(Scratch) scratch = scratch_open(error);
    size_t length = 0;
    const char *text = g_bytes_get_data(file->analysis->text, &length);

    if (!scratch)
        return false;

    /* Relative, so that `patch -p0` takes it; and patch ends a name with spaces only at a tab. */
    g_autofree char *name = plan_name_source(".", file->path);
    g_autofree char *label = g_strconcat(name, strchr(name, ' ') ? "\t" : "", NULL);
    const char *changed = scratch_path(scratch, "changed.c");
    const char *words[] = {"diff", "-a", "-u",       "--label", label, "--label",
                           label,  "--", file->path, changed,   NULL};

    return scratch_write(changed, text, length, error) &&
           (process_run((char **)words, (ProcessOptions){0}) <= 1 ||
            failure(error, "%s: diff failed", file->path));
}

static bool write_source(const Emitted *file, const EmitOptions *options, GError **error)
{
    GBytes *changed = file->analysis->text;
    GBytes *text = changed ? changed : file->original;

    if (options->wants_diff)
        return !changed || print_diff(file, error);
    if (options->is_in_place)
        return !changed || save_file(file->path, changed, error);
    if (options->output && strcmp(options->output, "-") != 0)
        return save_file(options->output, text, error);
    if (g_bytes_get_size(text) > 0) /* main checks the stream */
        fwrite(g_bytes_get_data(text, NULL), 1, g_bytes_get_size(text), stdout);
    return true;
}

static bool write_all(const GPtrArray *files, const Plan *given, const EmitOptions *options, GError **error)
{
    each (const Emitted, file, files)
        if (!check_unedited(file, error))
            return false;
    if (options->plan_output && !save_plan(files, given, options->plan_output, error))
        return false;
    each (const Emitted, file, files)
        if (!write_source(file, options, error))
            return false;
    return true;
}

static bool is_same_file(const char *first, const char *second)
{
    struct stat one, other;

    if (!first || !second)
        return false;
    return strcmp(first, second) == 0 || (stat(first, &one) == 0 && stat(second, &other) == 0 &&
                                          one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

/* What is wrong with the options; NULL if nothing. */
static const char *find_misuse(const EmitOptions *options, const Inputs *inputs)
{
    if ((options->output != NULL) + options->wants_diff + options->is_in_place > 1)
        return "-o, --diff and --in-place exclude each other";
    if (inputs->compilations->len > 1 && !options->wants_diff && !options->is_in_place)
        return "several files need --diff or --in-place";
    if (is_same_file(options->output, options->plan_output))
        return "-o and --plan-out name the same file";
    if (inputs->plan && is_same_file(options->output, inputs->plan->path))
        return "-o would overwrite the plan";
    each (const Compilation, compilation, inputs->compilations) {
        if (is_same_file(options->output, compilation->path))
            return "-o would overwrite the source; --in-place does that";
        if (is_same_file(options->plan_output, compilation->path))
            return "--plan-out would overwrite a source";
    }
    return NULL;
}

static int emit(char **words, EmitOptions *options)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output, "Write the source to this file", "OUT.c"},
        {"diff", 0, 0, G_OPTION_ARG_NONE, &options->wants_diff, "Print only the changes, as a unified diff",
         NULL},
        {"in-place", 0, 0, G_OPTION_ARG_NONE, &options->is_in_place, "Replace each source", NULL},
        {"plan-out", 0, 0, G_OPTION_ARG_FILENAME, &options->plan_output, "Also save the plan, for editing",
         "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(Inputs) inputs = {0};
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_emitted);
    g_autoptr(GError) error = NULL;
    int status =
        inputs_read(&inputs, words, "Prints the parallel source, which builds with -fopenmp.", entries);

    if (status != STATUS_DONE)
        return status;

    const char *misuse = find_misuse(options, &inputs);
    if (misuse)
        return command_misused(words[0], "%s", misuse);
    status = analyze_all(&inputs, files);
    if (status == STATUS_DONE && !write_all(files, inputs.plan, options, &error))
        return command_fail(error->message);
    return status;
}

int command_emit(char **words)
{
    EmitOptions options = {0};
    int status = emit(words, &options);

    g_free(options.output);
    g_free(options.plan_output);
    return status;
}
