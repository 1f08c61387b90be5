#include "driver/stand_in.h"

#include "driver/analysis.h"
#include "driver/arguments.h"
#include "driver/compiler.h"
#include "driver/copy.h"
#include "driver/failure.h"
#include "driver/link.h"
#include "driver/process.h"
#include "driver/response.h"
#include "driver/save.h"
#include "driver/settings.h"
#include "ir/arena.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_COMMAND = 1 << 16 }; /* bytes; a longer one goes through a response file */

typedef struct {
    const Argument *argument;
    Analysis *analysis;
    const char *object; /* compiled from the changed text, to be linked; else NULL */
} Source;

typedef struct {
    const StandInRequest *request;
    const Arguments *arguments;
    char **plain_command;
    GPtrArray *sources; /* of Source: those worth analyzing, in the command's order */
    LinkNeeds *needs;
    Scratch *scratch;
    const char *printed;    /* holds stdout while the command's output is `-`; else NULL */
    const char *messages;   /* holds what the last silent command said */
    bool outputs_are_stale; /* a silent command has written over the plain outputs */
} Job;

static void free_source(void *data)
{
    Source *source = data;

    g_clear_pointer(&source->analysis, analysis_free);
    g_free(source);
}

/* Whether the command makes code, and reads and writes only what can be read and written twice. */
static bool can_repeat(const Arguments *arguments)
{
    const char *output = arguments_output(arguments);

    if (arguments->roles & ROLE_QUERY || (output && save_is_stream(output)))
        return false;
    /* When nothing is linked, a stray file is most likely the operand of an option that heddle does not know.
     */
    if (arguments->roles & ROLE_STAGE && arguments->roles & ROLE_OBJECT)
        return false;
    each (const Argument, argument, arguments->list)
        if (argument->role & ROLE_INPUT &&
            (argument_matches(argument, "-") || save_is_stream(argument->word)))
            return false;
    return true;
}

static bool is_planned(const Plan *plan, const char *path)
{
    each (const PlanRegion, region, plan->regions)
        if (plan_region_is_in(plan, region, path))
            return true;
    each (const PlanRegion, region, plan->risks)
        if (plan_region_is_in(plan, region, path))
            return true;
    return false;
}

/* Empty unless the command has several C sources. */
static char **find_companions(const Arguments *arguments)
{
    char **sources = arguments_select(arguments, ROLE_C_SOURCE);

    if (g_strv_length(sources) == 1)
        g_clear_pointer(&sources[0], g_free);
    return sources;
}

static void choose_sources(Job *job)
{
    const Plan *plan = job->request->plan;
    g_auto(GStrv) companions = find_companions(job->arguments);
    /* Another file's parallel code may wait for this one's facts. */
    bool takes_all =
        !plan || job->request->prepare ||
        (!link_is_whole_program(job->arguments) && (*companions || settings_text("HEDDLE_PROJECT")));
    g_autofree char *program = g_path_get_basename(job->request->compiler[0]);

    /* g++ and clang++ take a .c file for C++. */
    if (arguments_forbidding_option(job->arguments) || strstr(program, "++"))
        return;
    each (const Argument, argument, job->arguments->list)
        if (argument->role == ROLE_C_SOURCE && (takes_all || is_planned(plan, argument->word)))
            g_ptr_array_add(job->sources, g_memdup2(&(Source){.argument = argument}, sizeof(Source)));
}

static void analyze_sources(Job *job)
{
    g_auto(GStrv) flags = arguments_select(job->arguments, ROLE_FLAG);
    g_auto(GStrv) companions = find_companions(job->arguments);
    bool is_whole_program = link_is_whole_program(job->arguments), wants_offers = false;
    g_autofree char *database = is_whole_program ? NULL : settings_project();
    /* Nothing tests the facts within a whole program, so they must not come from an earlier run. */
    g_autofree char *cache =
        database ? settings_cache() : g_strdup(*companions ? scratch_path(job->scratch, "cache") : NULL);
    AnalysisRequest request = {.purpose = ANALYSIS_TO_COMPILE,
                               .flags = flags,
                               .compiler = job->request->compiler,
                               .plan_path = job->request->plan ? job->request->plan->path : NULL,
                               .is_whole_program = is_whole_program,
                               .companions = companions,
                               .database = database,
                               .cache = cache};

    each (Source, source, job->sources) {
        request.path = source->argument->word;
        if (job->request->prepare)
            job->request->prepare(&request);
        source->analysis = analysis_run(&request, job->scratch);
        wants_offers |= database || source->analysis->has_premises;
    }
    each (Source, source, job->sources)
        if (source->analysis->only_offers && !wants_offers)
            g_clear_pointer(&source->analysis->text, g_bytes_unref);
}

/* Someone who gives a plan expects it to be followed; without one, heddle says nothing. */
static bool warn_of_unfollowed_plan(const Job *job)
{
    bool is_unfollowed = false;

    each (const Source, source, job->sources) {
        bool is_lost = source->analysis->failure && is_planned(job->request->plan, source->argument->word);

        if (is_lost)
            fprintf(stderr, "heddle: warning: %s; the file is compiled as written\n",
                    source->analysis->failure);
        for (char **refusal = source->analysis->refusals; *refusal; refusal++)
            fprintf(stderr, "heddle: warning: %s\n", *refusal);
        analysis_print_notices(source->analysis);
        is_unfollowed |= is_lost || *source->analysis->refusals;
    }
    return is_unfollowed;
}

/* Runs the compiler with these arguments, and keeps what it says out of sight. */
static bool run_silently(Job *job, GStrvBuilder *arguments, GError **error)
{
    g_auto(GStrv) words = g_strv_builder_end(arguments);
    g_autofree char *joined = g_strjoinv(" ", words);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)job->request->compiler);
    if (strlen(joined) > LONGEST_COMMAND) {
        g_autofree char *word = g_strconcat("@", scratch_path(job->scratch, "arguments"), NULL);

        if (!response_write(word + 1, words, error))
            return false;
        g_strv_builder_add(builder, word);
    } else {
        g_strv_builder_addv(builder, (const char **)words);
    }

    g_auto(GStrv) command = g_strv_builder_end(builder);
    job->messages = scratch_path(job->scratch, "messages");
    const char *output = job->printed ? scratch_path(job->scratch, "printed") : job->messages;
    if (process_run(command, (ProcessOptions){output, job->messages, false}) != 0) {
        g_autofree char *messages = NULL;

        g_file_get_contents(job->messages, &messages, NULL, NULL);
        return failure(error, "%s %s failed:\n%s", command[0], joined, messages ? messages : "");
    }
    job->printed = job->printed ? output : NULL;
    return true;
}

/* OpenMP's directives, without the macros that would show the user's code that they are in force. */
static void add_openmp_flags(const Job *job, GStrvBuilder *command)
{
    if (arguments_use_openmp(job->arguments))
        return;
    g_strv_builder_add_many(command, "-fopenmp", "-U_OPENMP", NULL);
    if (!arguments_find(job->arguments, "-pthread"))
        g_strv_builder_add(command, "-U_REENTRANT");
}

/* Tells a compile for a link to leave its .dwo file beside the program, and not in the scratch folder. */
static void add_split_debug_flags(const Job *job, const Source *source, bool is_clang, GStrvBuilder *command)
{
    const char *output = arguments_output(job->arguments);
    g_autofree char *prefix = g_strconcat(output ? output : "a", "-", NULL);
    g_autofree char *name = g_path_get_basename(source->argument->word);

    if (!arguments_find(job->arguments, "-gsplit-dwarf*"))
        return;
    g_strv_builder_add_many(command, "-dumpdir", prefix, NULL);
    if (!is_clang)
        g_strv_builder_add_many(command, "-dumpbase", name, "-dumpbase-ext", ".c", NULL);
}

static void add_planned_flags(G_GNUC_UNUSED const Plan *plan, G_GNUC_UNUSED GStrvBuilder *command)
{
#ifdef __x86_64__
    const char *width = plan ? plan_setting(plan, "vector-width") : NULL;
    g_autofree char *flag = g_strconcat("-mprefer-vector-width=", width, NULL);

    if (width)
        g_strv_builder_add(command, flag);
#endif
}

static bool compile_changed(Job *job, Source *source, GError **error)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    bool is_clang = compiler_is_clang(job->request->compiler);
    CopyRequest copy = {source->argument->word, source->analysis->text, job->arguments, is_clang};
    bool is_threaded = !source->analysis->only_offers;

    if (is_threaded)
        add_openmp_flags(job, command); /* first, so that the user's own -D_REENTRANT stands */
    if (!copy_prepare(&copy, job->scratch, command, error))
        return false;
    g_strv_builder_add(command, "-w");
    add_planned_flags(job->request->plan, command);
    /* Link-time optimization would hide the weak references from the scan, and lose their weakness. */
    if (is_threaded)
        g_strv_builder_add(command, "-fno-lto");
    if (is_threaded && arguments_find(job->arguments, "-fno-openmp"))
        g_strv_builder_add(command, "-fopenmp");

    if (job->arguments->roles & ROLE_STAGE) {
        arguments_append(command, job->arguments, ROLE_STAGE | ROLE_OUTPUT);
        job->outputs_are_stale = true;
        return run_silently(job, command, error);
    }

    g_autofree char *name = g_path_get_basename(source->argument->word);
    g_autofree char *object_name = g_strconcat(name, ".o", NULL);
    source->object = scratch_path(job->scratch, object_name);
    add_split_debug_flags(job, source, is_clang, command);
    g_strv_builder_add_many(command, "-c", "-o", source->object, NULL);
    return run_silently(job, command, error);
}

/* The user's command without its reports, and with objects in place of the changed sources. */
static GStrvBuilder *link_command(const Job *job)
{
    GStrvBuilder *command = g_strv_builder_new();
    guint next = 0;

    each (const Argument, argument, job->arguments->list) {
        const Source *source = next < job->sources->len ? job->sources->pdata[next] : NULL;
        bool is_source = source && source->argument == argument;

        next += is_source;
        if (is_source && source->object)
            g_strv_builder_add_many(command, "-x", "none", source->object, "-x",
                                    argument->language ? argument->language : "none", NULL);
        else if (argument->role != ROLE_REPORT)
            argument_append(command, argument);
    }
    g_strv_builder_add(command, "-w");
    return command;
}

/* A static link draws in OpenMP's functions by name, so first the linker is asked which of them are
 * mentioned by the archive members that it really takes. */
static bool drop_unused_names(Job *job, GError **error)
{
    g_autoptr(GStrvBuilder) command = link_command(job);
    GPtrArray *names = job->needs->weak_names;
    g_autofree char *trace = NULL;

    each (const char, name, names)
        g_strv_builder_add_many(command, "-Xlinker", "-y", "-Xlinker", name, NULL);
    if (!run_silently(job, command, error) || !g_file_get_contents(job->messages, &trace, NULL, error))
        return false;
    for (guint index = names->len; index-- > 0;)
        if (!strstr(trace, names->pdata[index]))
            g_ptr_array_remove_index(names, index);
    return true;
}

static bool add_pinning_object(Job *job, GStrvBuilder *link)
{
    const char *text = link_pinning_source(job->needs, job->arguments);
    const char *source = scratch_path(job->scratch, "pin.c"), *object = scratch_path(job->scratch, "pin.o");
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    if (!text)
        return true;
    arguments_append(command, job->arguments, ROLE_FLAG);
    g_strv_builder_add_many(command, "-w", "-g0", "-fno-lto", "-fPIC", "-c", source, "-o", object, NULL);
    g_strv_builder_add_many(link, "-x", "none", object, NULL);
    return scratch_write(source, text, -1, NULL) && run_silently(job, command, NULL);
}

static bool link_with_openmp(Job *job)
{
    g_autoptr(GStrvBuilder) command = link_command(job);

    if (!add_pinning_object(job, command))
        return false;
    link_append_openmp(command, job->needs, job->arguments, job->request->compiler);
    return run_silently(job, command, NULL);
}

static bool link_again(Job *job, GError **error)
{
    bool has_objects = false;

    each (const Source, source, job->sources) {
        has_objects |= source->object != NULL;
        if (source->object)
            link_scan_file(job->needs, source->object);
    }
    if (!has_objects && !link_wants_openmp(job->needs, job->arguments))
        return true;
    job->outputs_are_stale = true;
    if (link_wants_openmp(job->needs, job->arguments) && link_is_static(job->arguments) &&
        !drop_unused_names(job, error))
        return false;
    if (link_wants_openmp(job->needs, job->arguments) && link_with_openmp(job))
        return true;

    g_autoptr(GStrvBuilder) command = link_command(job); /* with no such library, there is one thread */
    return run_silently(job, command, error);
}

static bool improve_outputs(Job *job, GError **error)
{
    each (Source, source, job->sources) {
        if (source->analysis->is_fault && settings_is_strict())
            return failure(error, "%s", source->analysis->failure);
        if (source->analysis->text && !compile_changed(job, source, error))
            return false;
    }
    return job->arguments->roles & ROLE_STAGE || link_again(job, error);
}

/* A compiler that fails removes its output, so the plain one has to be made again. */
static int recover(Job *job, const GError *error)
{
    const char *output = arguments_output(job->arguments);

    if (process_is_interrupted())
        return EXIT_FAILURE;
    if (settings_is_strict() || job->request->prepare) {
        fprintf(stderr, "heddle: error: %s\n", error ? error->message : "the plan cannot be followed");
        if (output && !job->printed)
            g_unlink(output);
        return EXIT_FAILURE;
    }
    if (!job->outputs_are_stale || job->printed)
        return EXIT_SUCCESS;

    int status = process_run(job->plain_command, (ProcessOptions){"/dev/null", "/dev/null", false});
    return status == 0 ? status : process_run(job->plain_command, (ProcessOptions){0});
}

static int run_job(Job *job)
{
    g_autoptr(GError) error = NULL;

    if (g_strcmp0(arguments_output(job->arguments), "-") == 0 && job->arguments->roles & ROLE_STAGE)
        job->printed = scratch_path(job->scratch, "printed");

    GPid plain = process_start(job->plain_command, (ProcessOptions){.output = job->printed});
    g_unsetenv("DEPENDENCIES_OUTPUT"); /* gcc's other ways to ask for a dependency file */
    g_unsetenv("SUNPRO_DEPENDENCIES");
    analyze_sources(job);

    int status = process_wait(plain);
    if (status == 0 && job->sources->len)
        analysis_print_warning(((const Source *)job->sources->pdata[0])->analysis);
    if (status == 0 && job->request->plan && !process_is_interrupted() && warn_of_unfollowed_plan(job) &&
        job->request->prepare)
        return recover(job, NULL);
    if (status == 0 && !improve_outputs(job, &error))
        status = recover(job, error);
    if (job->printed && process_run((char *[]){"cat", (char *)job->printed, NULL}, (ProcessOptions){0}) != 0)
        return EXIT_FAILURE;
    return status;
}

int stand_in_run(const StandInRequest *request)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)request->compiler);
    g_strv_builder_addv(builder, (const char **)request->words);

    g_auto(GStrv) plain_command = g_strv_builder_end(builder);
    g_autoptr(Arguments) arguments = arguments_parse(request->words, NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(free_source);
    g_autoptr(LinkNeeds) needs = link_needs_new();
    Job job = {request, arguments, plain_command, sources, needs, .scratch = NULL};
    bool is_nested = compiler_is_nested();

    compiler_mark_tried(request->compiler);
    if (is_nested || !can_repeat(arguments))
        return process_become(plain_command);
    choose_sources(&job);
    if (!(arguments->roles & ROLE_STAGE))
        link_scan_command(needs, arguments);
    if (sources->len == 0 && !link_wants_openmp(needs, arguments))
        return process_become(plain_command);

    g_autoptr(Scratch) scratch = scratch_open(NULL);
    job.scratch = scratch;
    return scratch ? run_job(&job) : process_become(plain_command);
}
