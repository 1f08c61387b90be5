/* tune.c: `heddle tune`. It checks the command line, and leaves the work to search/. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "driver/save.h"
#include "ir/arena.h"
#include "search/search.h"
#include "search/windows/options.h"
#include "search/windows/window.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MOST_JOBS = 256, MOST_SEARCH_OPTIONS = 16, USUAL_LOCAL_JOBS = 8 };

/* As typed. */
typedef struct {
    char **commands, **outputs, **ignored, **compilers;
    char *build, *check, *budget, *tolerance, *absolute_tolerance, *search, *plan, *jobs, *launcher, *log,
        *seed, *window, *definition;
    gboolean is_fresh, is_risky;
    char *numbers[MOST_SEARCH_OPTIONS];
} Typed;

static bool read_number(const char *option, const char *text, double least, double most, double *number,
                        GError **error)
{
    char *rest = NULL;

    if (text)
        *number = g_ascii_strtod(text, &rest);
    return !text || (rest != text && !*rest && *number >= least && *number <= most) ||
           failure(error, "--%s takes a number from %.10g to %.10g, not `%s`", option, least, most, text);
}

static bool read_count(const char *option, const char *text, double least, double most, double *number,
                       GError **error)
{
    return read_number(option, text, least, most, number, error) &&
           (*number == floor(*number) || failure(error, "--%s takes a whole number, not `%s`", option, text));
}

static bool read_budget(const char *text, double *seconds, GError **error)
{
    char *unit = NULL;

    if (g_str_equal(text, "none")) {
        *seconds = INFINITY;
        return true;
    }
    *seconds = g_ascii_strtod(text, &unit);
    *seconds *= !*unit || g_str_equal(unit, "s") ? 1
                : g_str_equal(unit, "m")         ? 60
                : g_str_equal(unit, "h")         ? 3600
                                                 : 0;
    return (*seconds > 0 && isfinite(*seconds)) ||
           failure(error, "--budget takes a time such as 90s, 5m or 2h, or none; not `%s`", text);
}

static bool read_comparison(const Typed *typed, Subject *subject, GError **error)
{
    subject->ignored = arena_list();
    for (char **pattern = typed->ignored; pattern && *pattern; pattern++) {
        GRegex *compiled = g_regex_new(*pattern, G_REGEX_RAW, 0, error);

        if (!compiled)
            return false;
        g_ptr_array_add(subject->ignored, arena_adopt(compiled, (GDestroyNotify)g_regex_unref));
    }
    for (char **output = subject->outputs; *output; output++)
        if (g_path_is_absolute(*output) && subject->launcher && subject->jobs > 1)
            return failure(error, "jobs would share %s; give --output a relative path", *output);
    return read_number("tolerance", typed->tolerance, 0, 1, &subject->tolerance, error) &&
           read_number("absolute-tolerance", typed->absolute_tolerance, 0, 1e9, &subject->absolute_tolerance,
                       error);
}

static bool read_subject(const Typed *typed, Subject *subject, GError **error)
{
    static char *none[] = {NULL};
    double jobs = typed->launcher ? 1 : MIN(g_get_num_processors(), USUAL_LOCAL_JOBS);

    subject->commands = typed->commands;
    subject->outputs = typed->outputs ? typed->outputs : none;
    subject->check = typed->check;
    subject->plan_path = typed->plan ? typed->plan : "heddle.plan";
    subject->log_path = typed->log;
    subject->is_fresh = typed->is_fresh;
    if (!typed->commands)
        return failure(error, "say how to run the program, as in --run '{} input.txt'");
    for (char **command = typed->commands; *command; command++)
        if (!typed->build && !strstr(*command, "{}"))
            return failure(error, "--run '%s' has no {}, which stands for the trial program", *command);
    if (typed->launcher && !g_shell_parse_argv(typed->launcher, NULL, &subject->launcher, error))
        return false;
    arena_adopt(subject->launcher, (GDestroyNotify)g_strfreev);
    if (!read_count("jobs", typed->jobs, 1, MOST_JOBS, &jobs, error))
        return false;
    subject->jobs = (int)jobs;
    return read_budget(typed->budget ? typed->budget : "60", &subject->budget, error) &&
           read_comparison(typed, subject, error);
}

static bool read_search(const Typed *typed, Tuning *tuning, const Search **search, GError **error)
{
    double seed = 1, number = 0;
    g_autoptr(GString) names = g_string_new(NULL);

    for (const Search *known = searches; known->name; known++)
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", known->name);
    if (!(*search = search_find(typed->search ? typed->search : "auto")))
        return failure(error, "there is no search `%s`; there are %s", typed->search, names->str);
    for (const SearchOption *option = search_options; option->name; option++) {
        char *text = typed->numbers[option - search_options];

        if (!read_number(option->name, text, option->least, option->most, &number, error))
            return false;
        g_hash_table_insert(tuning->options, (void *)option->name, text);
    }
    g_hash_table_insert(tuning->options, "window", typed->window);
    if (!read_count("seed", typed->seed, 0, G_MAXUINT32, &seed, error))
        return false;
    tuning->seed = (guint32)seed;
    number = 0;
    return g_strcmp0(typed->window, "auto") == 0 ||
           read_count("window", typed->window, 1, WINDOW_MOST_NESTS, &number, error);
}

static bool read_definition(const Typed *typed, Tuning *tuning, GError **error)
{
    Definition *definition = definition_read(typed->definition, error);

    if (!(tuning->definition = definition) ||
        (typed->compilers && !definition_set(definition, "compiler", typed->compilers, "--compiler", error)))
        return false;
    for (char **name = definition_values(definition, "compiler"); *name; name++)
        if (!arena_adopt(g_find_program_in_path(*name), g_free))
            return failure(error, "there is no compiler %s on the PATH", *name);
    return true;
}

/* Only a plan is ever replaced by one. */
static bool read_previous(Tuning *tuning, GError **error)
{
    const char *path = tuning->subject->plan_path;
    g_autofree char *folder = plan_real_folder(path);
    g_autofree char *text = NULL;

    if (save_is_stream(path))
        return failure(error, "%s: the plan is saved more than once, so it needs a regular file", path);
    if (access(folder, W_OK) != 0)
        return failure(error, "%s: cannot write in the plan's folder", path);
    if (!g_file_get_contents(path, &text, NULL, NULL) || !*text)
        return true;
    if (!(tuning->previous = arena_adopt(analysis_read_plan(path, error), (GDestroyNotify)plan_free)))
        g_prefix_error(error, "the file of -o is not replaced, since it is no valid plan: ");
    return tuning->previous;
}

static int tune(const Typed *typed, const Inputs *inputs)
{
    Subject subject = {typed->build, inputs->compilations, inputs->is_from_database ? inputs->database : NULL,
                       .link_flags = inputs->flags};
    Tuning tuning = {
        .subject = &subject,
        .options = arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref),
        .is_risky = typed->is_risky,
        .forms = arena_table()};
    g_autoptr(GError) error = NULL;
    const Search *search = NULL;

    if (typed->build && (inputs->compilations->len || *inputs->flags))
        return command_misused("tune", "--build stands for the files and flags, so give none");
    if (!typed->build && !inputs->compilations->len)
        return command_misused("tune", "give C files, -p compile_commands.json, or --build 'make'");
    if (!read_subject(typed, &subject, &error) || !read_search(typed, &tuning, &search, &error))
        return command_misused("tune", "%s", error->message);
    if (!read_definition(typed, &tuning, &error) || !read_previous(&tuning, &error))
        return command_fail(error->message);
    g_unsetenv("HEDDLE_FORCE");
    return tuning_run(&tuning, search, &error) ? STATUS_DONE : command_fail(error->message);
}

static GArray *describe_options(Typed *typed)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, texts = G_OPTION_ARG_FILENAME_ARRAY,
                     flag = G_OPTION_ARG_NONE;
    const GOptionEntry own[] = {
        {"run", 0, 0, texts, &typed->commands, "Run trials so; {} is the program. May repeat", "CMD"},
        {"build", 0, 0, text, &typed->build, "Build a copy of this folder so, in place of files and flags",
         "CMD"},
        {"budget", 0, 0, text, &typed->budget, "Such as 90s, 5m or none (default: 60s)", "TIME"},
        {"plan-out", 'o', 0, text, &typed->plan, "Save the plan here (default: heddle.plan)", "PLAN"},
        {"output", 0, 0, texts, &typed->outputs, "Compare this file too. May repeat", "FILE"},
        {"ignore", 0, 0, texts, &typed->ignored, "Skip lines that match. May repeat", "REGEX"},
        {"tolerance", 0, 0, text, &typed->tolerance, "Allow this relative difference, and reordered sums",
         "X"},
        {"absolute-tolerance", 0, 0, text, &typed->absolute_tolerance, "Also allow this absolute one", "X"},
        {"check", 0, 0, text, &typed->check, "Judge each run by this command, which reads its stdout", "CMD"},
        {"search", 0, 0, text, &typed->search, "auto (the default), windows, evolve, kernels or random",
         "NAME"},
        {"risky", 0, 0, flag, &typed->is_risky, "Also look for assumptions that pay, for `heddle review`",
         NULL},
        {"seed", 0, 0, text, &typed->seed, "For all that is random (default: 1)", "N"},
        {"window", 0, 0, text, &typed->window, "Nests in a window, or auto (default: 3)", "N"},
        {"definition", 0, 0, text, &typed->definition, "Take the options to vary from this file", "FILE"},
        {"compiler", 0, 0, texts, &typed->compilers, "Also try this compiler, such as clang-19. May repeat",
         "NAME"},
        {"jobs", 'j', 0, text, &typed->jobs, "Builds at a time; with a launcher, runs too", "N"},
        {"launcher", 0, 0, text, &typed->launcher, "Start each build and run through this, such as srun",
         "CMD"},
        {"log", 0, 0, text, &typed->log, "Log the trials here, and not in the cache", "FILE"},
        {"fresh", 0, 0, flag, &typed->is_fresh, "Do not resume from the log", NULL},
    };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));

    g_array_append_vals(entries, own, G_N_ELEMENTS(own));
    for (const SearchOption *option = search_options; option->name; option++) {
        g_assert(option - search_options < MOST_SEARCH_OPTIONS);
        g_array_append_vals(entries,
                            &(GOptionEntry){option->name, 0, 0, text,
                                            &typed->numbers[option - search_options], option->help, "N"},
                            1);
    }
    return entries;
}

int command_tune(char **words)
{
    Typed typed = {0};
    g_autoptr(GArray) entries = describe_options(&typed);
    g_auto(Inputs) inputs = {.is_for_tuning = true};
    int status = inputs_read(&inputs, words, "Measure what pays on your own inputs, and save the best plan.",
                             (const GOptionEntry *)entries->data);

    if (status == STATUS_DONE)
        status = tune(&typed, &inputs);
    arena_release();
    for (const GOptionEntry *entry = (const GOptionEntry *)entries->data; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
        else if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
            g_strfreev(*(char ***)entry->arg_data);
    return status;
}
