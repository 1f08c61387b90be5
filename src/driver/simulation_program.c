#include "driver/simulation_program.h"

#include "driver/compiler.h"
#include "driver/copy.h"
#include "driver/failure.h"
#include "driver/process.h"

#include <glib/gstdio.h>

enum { MOST_MESSAGE_BYTES = 2000, NOT_EXECUTABLE = 126 };

static GBytes *take_file(const char *path)
{
    char *contents = NULL;
    size_t length = 0;

    g_file_get_contents(path, &contents, &length, NULL);
    g_unlink(path);
    return g_bytes_new_take(contents, length);
}

static Behaviour behave(const Host *host, char *const *words)
{
    const char *output = arena_printf("%s.out", host->path), *errors = arena_printf("%s.err", host->path);
    int status = process_run(words, (ProcessOptions){.output = output, .errors = errors});

    return (Behaviour){status, take_file(output), take_file(errors)};
}

static Behaviour run_command(const Host *host)
{
    return behave(host, (char *[]){"/bin/sh", "-c", (char *)host->command, NULL});
}

static void behaviour_clear(Behaviour *behaviour)
{
    g_clear_pointer(&behaviour->output, g_bytes_unref);
    g_clear_pointer(&behaviour->errors, g_bytes_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Behaviour, behaviour_clear)

static const char *messages_of(const Behaviour *behaviour)
{
    size_t length = 0;
    const char *text = g_bytes_get_data(behaviour->errors, &length);

    return length ? g_strchomp(arena_printf(":\n%.*s", (int)MIN(length, MOST_MESSAGE_BYTES), text)) : "";
}

static const char *unescaped(const json_t *word)
{
    return arena_adopt(g_strcompress(json_string_value(word)), g_free);
}

/* The model rounds every operation, so the native code must too. */
static bool link_program(const Host *host, GStrvBuilder *command, const json_t *job, const char *what,
                         GError **error)
{
    const json_t *word = NULL;
    size_t index = 0;

    g_strv_builder_add_many(command, "-x", "none", "-w", "-fno-fast-math", "-ffp-contract=off", "-o",
                            host->path, NULL);
    json_array_foreach (json_object_get(job, "link"), index, word)
        g_strv_builder_add(command, unescaped(word));
    g_strv_builder_add(command, "-lm");

    g_auto(GStrv) words = g_strv_builder_end(command);
    g_auto(Behaviour) build = behave(host, words);
    return build.status == 0 || failure(error, "%s%s", what, messages_of(&build));
}

static bool build_native(const Host *host, const AnalysisRequest *request, const json_t *job, GError **error)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();

    g_strv_builder_addv(command, (const char **)request->compiler);
    g_strv_builder_addv(command, (const char **)request->flags);
    g_strv_builder_add_many(command, "-x", "c", request->path, NULL);
    return link_program(
        host, command, job,
        arena_printf("%s: the program does not build; it needs a main, and its other files and libraries",
                     request->path),
        error);
}

static bool build_hooked(const Host *host, const AnalysisRequest *request, const Routine *routine,
                         const json_t *job, GError **error)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_autoptr(Arguments) arguments = arguments_parse(request->flags, NULL);
    g_autoptr(GBytes) text = g_string_free_to_bytes(routine_hook(routine));
    g_autofree char *own = process_own_path(), *folder = g_path_get_dirname(own);
    g_autofree char *simulator = g_build_filename(folder, "libheddle-tiles.a", NULL);
    CopyRequest copy = {request->path, text, arguments, compiler_is_clang(request->compiler)};

    g_strv_builder_addv(command, (const char **)request->compiler);
    if (!copy_prepare(&copy, host->scratch, command, error))
        return false;
    g_strv_builder_add_many(command, "-x", "none", simulator, NULL);
    return link_program(host, command, job,
                        arena_printf("%s: the program does not build with the simulator", request->path),
                        error);
}

bool host_open(Host *host, const AnalysisRequest *request, const Routine *routine, const json_t *job,
               GError **error)
{
    if (!(host->scratch = scratch_open(error)))
        return false;
    host->path = scratch_path(host->scratch, "program");

    g_autoptr(GString) command = g_string_new(unescaped(json_object_get(job, "run")));
    g_autofree char *quoted = g_shell_quote(host->path);
    g_string_replace(command, "{}", quoted, 0);
    host->command = arena_printf("%s", command->str);
    if (!build_native(host, request, job, error))
        return false;
    host->native = run_command(host);
    if (host->native.status >= NOT_EXECUTABLE && host->native.status < PROCESS_SIGNALLED + NSIG)
        return failure(error, "%s: the native run ended with status %d%s", request->path, host->native.status,
                       messages_of(&host->native));
    return build_hooked(host, request, routine, job, error);
}

void host_clear(Host *host)
{
    behaviour_clear(&host->native);
    g_clear_pointer(&host->scratch, scratch_close);
}

static int first_different_line(GBytes *first, GBytes *second)
{
    size_t lengths[2] = {0};
    const char *one = g_bytes_get_data(first, &lengths[0]), *other = g_bytes_get_data(second, &lengths[1]);
    int line = 1;

    for (size_t index = 0; index < MIN(lengths[0], lengths[1]) && one[index] == other[index]; index++)
        line += one[index] == '\n';
    return line;
}

static const char *difference(const Behaviour *native, const Behaviour *other)
{
    if (native->status != other->status)
        return arena_printf("the exit status is %d, not %d%s", other->status, native->status,
                            g_bytes_equal(native->errors, other->errors) ? "" : messages_of(other));
    if (!g_bytes_equal(native->output, other->output))
        return arena_printf("line %d of the output differs",
                            first_different_line(native->output, other->output));
    if (!g_bytes_equal(native->errors, other->errors))
        return arena_printf("line %d of the error output differs",
                            first_different_line(native->errors, other->errors));
    return NULL;
}

bool host_is_repeatable(const Host *host)
{
    g_auto(Behaviour) again = run_command(host);

    return !difference(&host->native, &again);
}

static void add_up(guint64 *sum, const void *terms, size_t bytes)
{
    for (size_t index = 0; index < bytes / sizeof *sum; index++)
        sum[index] += ((const guint64 *)terms)[index];
}

static void read_outcomes(TileRun *run, const TileImage *image, GBytes *file)
{
    size_t length = 0, counters = image->counters * sizeof(guint64),
           sites = image->is_profiled * image->sites * sizeof(TileSite);
    const char *data = g_bytes_get_data(file, &length);

    run->counters = arena_allocate(counters + 1);
    for (size_t at = 0; at + sizeof(TileOutcome) + counters + sites <= length;) {
        const TileOutcome *outcome = (const TileOutcome *)(data + at);
        const char *rest = data + at + sizeof *outcome;
        size_t events = outcome->events * sizeof(TileEvent);

        if ((at += sizeof *outcome + counters + sites + events) > length)
            break;
        add_up(run->counters, rest, counters);
        if (run->outcome.calls && !outcome->is_deadlocked) {
            add_up(&run->outcome.calls, outcome, offsetof(TileOutcome, events));
            add_up(&run->outcome.account[0].instructions, outcome->account, sizeof outcome->account);
            continue;
        }
        run->outcome = *outcome;
        run->sites = arena_duplicate(rest + counters, sites);
        run->events = arena_duplicate(rest + counters + sites, events);
    }
}

TileRun *host_run(const Host *host, const GByteArray *image)
{
    const char *image_path = arena_printf("%s.image", host->path),
               *outcome_path = arena_printf("%s.outcome", host->path);
    TileRun *run = arena_new(TileRun);
    g_autoptr(GError) error = NULL;

    g_unlink(image_path);
    scratch_write(image_path, (const char *)image->data, image->len, &error);
    g_setenv(TILE_IMAGE_VARIABLE, image_path, true);
    g_setenv(TILE_OUTCOME_VARIABLE, outcome_path, true);
    g_auto(Behaviour) behaviour = run_command(host);
    g_unsetenv(TILE_IMAGE_VARIABLE);
    g_unsetenv(TILE_OUTCOME_VARIABLE);

    g_autoptr(GBytes) file = take_file(outcome_path);
    read_outcomes(run, (const TileImage *)image->data, file);
    if (error)
        run->problem = arena_printf("%s", error->message);
    else if (run->outcome.is_deadlocked)
        run->problem = arena_printf("deadlock: tile %u waits for ever at line %u", run->outcome.stuck_tile,
                                    run->outcome.stuck_line);
    else
        run->problem = difference(&host->native, &behaviour);
    return run;
}
