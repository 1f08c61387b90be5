/* simulate.c: `heddle simulate`. It lists the machines to try, and heddle-analyze tries them. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "driver/accounts.h"
#include "driver/compiler.h"
#include "driver/link.h"
#include "report/report.h"
#include "report/simulation.h"
#include "tile/machine.h"

#include <string.h>

enum { MOST_POINTS = 1000 };

static const char *const schedulers[] = {"rawcc", "dswp", "gremio", "doall", "doacross", "best", NULL};
static const char *const formats[] = {"text", "json", "html", NULL};

typedef struct {
    char *function, *machine, *tiles, *scheduler, *run, *format;
    char **sets, **sweeps;
} Options;

typedef struct {
    Mesh mesh;
    const char *scheduler;
} Point;

static void options_clear(Options *options)
{
    char *texts[] = {options->function,  options->machine, options->tiles,
                     options->scheduler, options->run,     options->format};

    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++)
        g_free(texts[index]);
    g_strfreev(options->sets);
    g_strfreev(options->sweeps);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool set_entry(Point *point, const char *key, const char *value, GError **error)
{
    if (!g_str_equal(key, "scheduler"))
        return mesh_set(&point->mesh, key, value, error);
    for (const char *const *name = schedulers; *name; name++)
        if (g_ascii_strcasecmp(*name, value) == 0) {
            point->scheduler = *name;
            return true;
        }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "the scheduler must be rawcc, dswp, gremio, doall, doacross or best, not `%s`", value);
    return false;
}

/* The key and the value; NULL if there is no `=`. */
static char **split_entry(const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);

    if (g_strv_length(parts) == 2 && *g_strstrip(parts[0]) && *g_strstrip(parts[1]))
        return g_steal_pointer(&parts);
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "expected KEY=VALUE, not `%s`", text);
    return NULL;
}

static bool apply_options(Point *point, const Options *options, GError **error)
{
    if ((options->tiles && !set_entry(point, "tiles", options->tiles, error)) ||
        (options->scheduler && !set_entry(point, "scheduler", options->scheduler, error)))
        return false;
    for (char **set = options->sets; set && *set; set++) {
        g_auto(GStrv) parts = split_entry(*set, error);
        if (!parts || !set_entry(point, parts[0], parts[1], error))
            return false;
    }
    return mesh_check(&point->mesh, error);
}

/* `settings` say how the point differs from the first; NULL unless it is part of a sweep. */
static void add_point(json_t *points, const Point *point, const json_t *settings)
{
    g_autofree char *machine = g_base64_encode((const guchar *)&point->mesh, sizeof point->mesh);

    json_array_append_new(points, json_pack("{ss ss so*}", "scheduler", point->scheduler, "machine", machine,
                                            "settings", json_deep_copy(settings)));
}

/* Every combination of the values, with the last sweep changing fastest. */
static bool add_sweep(json_t *points, Point point, char **sweeps, json_t *settings, GError **error)
{
    if (!*sweeps) {
        add_point(points, &point, settings);
        if (json_array_size(points) > MOST_POINTS + 1)
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "the sweeps make more than %d points", MOST_POINTS);
        return !*error && mesh_check(&point.mesh, error);
    }

    g_auto(GStrv) parts = split_entry(*sweeps, error);
    g_auto(GStrv) values = parts ? g_strsplit(parts[1], ",", -1) : NULL;
    for (char **value = values; value && *value && set_entry(&point, parts[0], g_strstrip(*value), error);
         value++) {
        guint64 number = 0;
        json_object_set_new(settings, parts[0],
                            g_ascii_string_to_unsigned(*value, 10, 0, G_MAXINT, &number, NULL)
                                ? json_integer((json_int_t)number)
                                : json_string(*value));
        if (!add_sweep(points, point, sweeps + 1, settings, error))
            break;
    }
    return !*error;
}

static bool list_points(json_t *points, Point first, const Options *options, GError **error)
{
    json_t *settings = json_object();

    add_point(points, &first, NULL);
    bool is_listed = !options->sweeps || add_sweep(points, first, options->sweeps, settings, error);
    json_decref(settings);
    for (long tiles = 1, own = first.mesh.tiles;
         g_strcmp0(options->format, "html") == 0 && tiles <= TILES_MOST; tiles++) {
        first.mesh.tiles = tiles;
        if (tiles == own || !(tiles & (tiles - 1)))
            add_point(points, &first, NULL);
    }
    return is_listed;
}

static json_t *escaped(const char *word)
{
    g_autofree char *text = g_strescape(word, NULL);

    return json_string(text);
}

/* The other sources are compiled natively, with the same flags. */
static json_t *link_words(const Inputs *inputs)
{
    const Compilation *first = inputs->compilations->pdata[0];
    g_auto(GStrv) words =
        arguments_select(first->arguments, inputs->is_from_database ? ROLE_LINK : ROLE_LINK | ROLE_INPUT);
    json_t *list = json_array();

    each (const Compilation, compilation, inputs->compilations)
        if (compilation != first)
            json_array_append_new(list, escaped(compilation->path));
    for (char **word = words; *word; word++)
        json_array_append_new(list, escaped(*word));
    return list;
}

static bool is_whole_program(const Inputs *inputs)
{
    const Compilation *first = inputs->compilations->pdata[0];
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    arguments_append(builder, first->arguments, ROLE_FLAG | ROLE_LINK);
    g_strv_builder_add(builder, "program.c");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(Arguments) arguments = arguments_parse(words, NULL);
    return inputs->compilations->len == 1 &&
           (inputs->is_from_database || !(first->arguments->roles & ROLE_INPUT)) &&
           link_is_whole_program(arguments);
}

static Analysis *run_job(const Inputs *inputs, const Options *options, json_t *points)
{
    const Compilation *first = inputs->compilations->pdata[0];
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) flags = arguments_optimizing_flags(first->arguments);
    g_auto(GStrv) compiler = compiler_find(first->compiler, &error);
    g_autoptr(Scratch) scratch = compiler ? scratch_open(&error) : NULL;

    if (!scratch)
        return analysis_failed(g_strdup(error->message));

    json_auto_t *job = json_pack("{so so so sO sb}", "function", escaped(options->function), "run",
                                 escaped(options->run ? options->run : "{}"), "link", link_words(inputs),
                                 "points", points, "is_traced", g_strcmp0(options->format, "html") == 0);
    g_autofree char *question = json_dumps(job, JSON_COMPACT);
    return analysis_run(&(AnalysisRequest){.purpose = ANALYSIS_TO_SIMULATE,
                                           .path = first->path,
                                           .folder = first->folder,
                                           .flags = flags,
                                           .compiler = compiler,
                                           .is_whole_program = is_whole_program(inputs),
                                           .question = question},
                        scratch);
}

/* The first point is the report itself; the others are its sweep and its scaling curve. */
static json_t *make_report(const Options *options, const char *path, const json_t *points,
                           const json_t *answer)
{
    const json_t *results = json_object_get(answer, "points");
    json_t *report = json_pack("{si so so so}", "version", 1, "file", accounts_string(path), "function",
                               accounts_string(options->function), "machine",
                               accounts_string(options->machine ? options->machine : "raw"));

    json_object_update(report, json_array_get(results, 0));
    for (size_t index = 1; index < json_array_size(results); index++) {
        json_t *result = json_array_get(results, index),
               *settings = json_object_get(json_array_get(points, index), "settings");
        const char *list = settings ? "sweep" : "scaling";

        if (!json_object_get(report, list))
            json_object_set_new(report, list, json_array());
        json_array_append(json_object_get(report, list), result);
        if (settings)
            json_object_set(result, "settings", settings);
        if (json_is_true(json_object_get(report, "correct")) &&
            !json_is_true(json_object_get(result, "correct"))) {
            json_object_set(report, "correct", json_false());
            json_object_set(report, "problem", json_object_get(result, "problem"));
        }
    }
    json_object_set(report, "notes", json_object_get(answer, "notes"));
    json_object_set(report, "simulator", json_object_get(answer, "simulator"));
    return report;
}

static int print_report(const json_t *report, const char *format)
{
    const json_t *note = NULL;
    size_t index = 0;

    json_array_foreach (json_object_get(report, "notes"), index, note)
        fprintf(stderr, "heddle: warning: %s\n", json_string_value(note));
    if (g_strcmp0(format, "json") == 0)
        report_print_json(report, stdout);
    else
        (g_strcmp0(format, "html") == 0 ? simulation_print_html : simulation_print_text)(report, stdout);
    if (json_is_true(json_object_get(report, "correct")))
        return STATUS_DONE;
    g_autofree char *message =
        g_strconcat("a simulated run differs from the native one: ", report_text(report, "problem"), NULL);
    return command_fail(message);
}

static int check_usage(const char *command, const Inputs *inputs, const Options *options)
{
    if (!inputs->compilations->len)
        return command_misused(command, "no C file was given");
    if (!options->function)
        return command_misused(command, "--function must name the function to simulate");
    if (options->format && !g_strv_contains(formats, options->format))
        return command_misused(command, "unknown format %s", options->format);
    if (options->run && !strstr(options->run, "{}"))
        return command_misused(command, "--run needs {} where the program goes");
    return STATUS_DONE;
}

int command_simulate(char **words)
{
    g_auto(Options) options = {0};
    gboolean prints_machine = false;
    const GOptionEntry entries[] = {
        {"function", 0, 0, G_OPTION_ARG_FILENAME, &options.function,
         "The function to simulate, with its callees; it is in the first file", "NAME"},
        {"machine", 0, 0, G_OPTION_ARG_FILENAME, &options.machine,
         "raw (the default), cmp-queues, cmp, or a machine file", "NAME"},
        {"tiles", 0, 0, G_OPTION_ARG_STRING, &options.tiles, "From 1 to 64 (default: the machine's)", "N"},
        {"scheduler", 0, 0, G_OPTION_ARG_STRING, &options.scheduler,
         "rawcc, dswp, gremio, doall, doacross or best (the default)", "NAME"},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &options.run,
         "A shell command that runs the program, which is {}", "CMD"},
        {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.sets, "Override an entry of the machine",
         "KEY=VALUE"},
        {"sweep", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.sweeps,
         "Tabulate several values of an entry, or of `scheduler`", "KEY=A,B,C"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &options.format, "text (the default), json or html", "NAME"},
        {"print-machine", 0, 0, G_OPTION_ARG_NONE, &prints_machine, "Print the machine as a file, and stop",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(Inputs) inputs = {.is_for_tuning = true};
    g_autoptr(GError) error = NULL;
    json_auto_t *points = json_array();
    Point first = {.scheduler = "best"};
    int status = inputs_read(
        &inputs, words, "Partitions a function for a tiled processor, and runs it on a cycle-level model.",
        entries);

    if (status != STATUS_DONE ||
        (!prints_machine && (status = check_usage(words[0], &inputs, &options)) != STATUS_DONE))
        return status;
    if (!mesh_read(&first.mesh, options.machine ? options.machine : "raw", &error))
        return command_fail(error->message);
    if (!apply_options(&first, &options, &error) || !list_points(points, first, &options, &error))
        return command_misused(words[0], "%s", error->message);
    if (prints_machine) {
        g_autofree char *text = mesh_to_text(&first.mesh);
        fputs(text, stdout);
        return STATUS_DONE;
    }

    g_autoptr(Analysis) analysis = run_job(&inputs, &options, points);
    if (analysis->failure)
        return command_fail(analysis->failure);
    json_auto_t *report = make_report(&options, ((const Compilation *)inputs.compilations->pdata[0])->path,
                                      points, analysis->answer);
    return print_report(report, options.format);
}
