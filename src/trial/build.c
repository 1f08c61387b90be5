/* Building trial programs. Every kind of subject becomes one shell command around `heddle cc`. */
#include "trial/entry.h"

#include "driver/exchange.h"
#include "driver/process.h"
#include "driver/settings.h"
#include "ir/arena.h"
#include "trial/mirror.h"
#include "trial/orders.h"

#include <glib/gstdio.h>
#include <string.h>

/* Past this many, the oldest builds give up their room; they are made again if needed. */
enum { MOST_KEPT = 24, SHOWN_LINES = 20 };

static const char *quote(const char *word)
{
    return arena_adopt(g_shell_quote(word), g_free);
}

static void append_words(GString *command, char *const *words)
{
    for (; words && *words; words++)
        g_string_append_printf(command, " %s", quote(*words));
}

static const char *heddle_cc(void)
{
    return arena_printf("%s cc", quote(arena_adopt(process_own_path(), g_free)));
}

static void compile_files(GString *command, const Subject *subject, const Entry *entry)
{
    const Arguments *arguments = ((const Compilation *)subject->compilations->pdata[0])->arguments;

    g_string_append(command, heddle_cc());
    each (const Compilation, compilation, subject->compilations)
        g_string_append_printf(command, " %s%s", *compilation->path == '-' ? "./" : "",
                               quote(compilation->path));
    append_words(command, arguments->words);
    g_string_append_printf(command, "%s -o %s", arguments_find(arguments, "-O*") ? "" : " -O2",
                           quote(entry->program));
}

static void compile_database(GString *command, const Subject *subject, const Entry *entry)
{
    g_autoptr(GString) link = g_string_new(NULL);

    each (const Compilation, compilation, subject->compilations) {
        g_auto(GStrv) flags = arguments_optimizing_flags(compilation->arguments);
        const char *object = quote(arena_printf("%s/%u.o", entry->folder, compilation_index));
        bool is_named = compilation->compiler && !settings_text("HEDDLE_CC") &&
                        arena_adopt(g_find_program_in_path(compilation->compiler), g_free);
        g_autoptr(GString) start = g_string_new(NULL);

        g_string_printf(start, "cd %s && HEDDLE_PROJECT=%s %s%s %s", quote(compilation->folder),
                        quote(subject->database), is_named ? "HEDDLE_CC=" : "",
                        is_named ? quote(compilation->compiler) : "", heddle_cc());
        append_words(start, flags);
        g_string_append_printf(command, "(%s -c %s -o %s) &&\n", start->str, quote(compilation->path),
                               object);
        g_string_append_printf(link, "%s %s", link->len ? "" : start->str, object);
    }
    append_words(link, subject->link_flags);
    g_string_append_printf(command, "%s -lm -o %s", link->str, quote(entry->program));
}

/* The copy keeps its times, but every source is newer than what was built from it. Folders that CMake or
 * Meson has configured name the user's own tree, so they are left out. */
static void build_copy(GString *command, const Runner *runner, const Entry *entry)
{
    const char *clean = arena_printf("%s/clean", runner->workspace->folder);

    if (entry == runner->reference)
        g_string_append_printf(command,
                               "mkdir %s && tar -cf - --exclude=.git --exclude-tag-all=CMakeCache.txt "
                               "--exclude-tag-all=meson-private --exclude-tag-all=" SCRATCH_MARK
                               " . 2>/dev/null | tar -xf - -C %s &&\n",
                               quote(clean), quote(clean));
    g_string_append_printf(command,
                           "cp -a --reflink=auto %s %s && cd %s && "
                           "find . -type f -name '*.c' -exec touch {} + && (\n%s\n)",
                           quote(clean), quote(entry->tree), quote(entry->tree), runner->subject->build);
}

typedef struct {
    const char *from, *to;
} Move;

static char *move_file(const char *file, const void *data)
{
    const Move *move = data;

    return orders_move_path(file, move->from, move->to);
}

static void give_orders(const Runner *runner, const Entry *entry, GPtrArray *environment)
{
    const Recipe *recipe = &entry->recipe;
    g_autoptr(Plan) plan = plan_copy(entry->trial.plan, move_file,
                                     &(Move){entry->tree ? runner->workspace->home : NULL, entry->tree});
    const char *compiler = recipe->compiler ? recipe->compiler : plan_setting(plan, "compiler");
    g_autoptr(GString) flags = g_string_new(NULL);
    g_autofree char *text = plan_to_text(plan);

    append_words(flags, recipe->flags);
    g_string_append(flags, entry->is_exact ? " -ffp-contract=off" : "");
    scratch_write(arena_printf("%s/plan", entry->folder), text, -1, NULL);
    json_dump_file(recipe->instruments, arena_printf("%s/" ORDERS_INSTRUMENTS, entry->folder), JSON_COMPACT);
    g_ptr_array_add(environment, arena_printf("HEDDLE_PLAN=%s/plan", entry->folder));
    g_ptr_array_add(environment, arena_printf("TMPDIR=%s", entry->folder));
    g_ptr_array_add(environment, arena_printf(ORDERS_FOLDER "=%s", entry->folder));
    g_ptr_array_add(environment, arena_printf(ORDERS_FLAGS "=%s", flags->str));
    g_ptr_array_add(environment, arena_printf(ORDERS_COMPILER "=%s", compiler ? compiler : ""));
    if (recipe->is_forced)
        g_ptr_array_add(environment, "HEDDLE_FORCE=1");
    if (!entry->tree)
        return;
    g_ptr_array_add(environment, arena_printf(ORDERS_TREE "=%s", entry->tree));
    g_ptr_array_add(environment, arena_printf(ORDERS_HOME "=%s", runner->workspace->home));
    g_ptr_array_add(environment,
                    arena_printf("PATH=%s:%s", workspace_compilers(runner->workspace), g_getenv("PATH")));
}

static Job *prepare(Runner *runner, Entry *entry)
{
    const Subject *subject = runner->subject;
    const char *name = arena_printf("%d", entry->trial.number);
    GString *command = g_string_new(NULL);

    entry->folder = workspace_folder(runner->workspace, name);
    workspace_folder(runner->workspace, arena_printf("%s/" ORDERS_OBJECTS, name));
    if (entry == runner->reference)
        workspace_folder(runner->workspace, arena_printf("%s/" ORDERS_REQUESTS, name));
    entry->tree = subject->build ? mirror_place_for_copy(runner->workspace, name) : NULL;
    entry->program = subject->build ? NULL : arena_printf("%s/program", entry->folder);
    if (subject->build)
        build_copy(command, runner, entry);
    else
        (subject->database ? compile_database : compile_files)(command, subject, entry);

    Job *job = runner_new_job(runner, arena_adopt(g_string_free(command, false), g_free),
                              runner->workspace->home, arena_printf("%s/build", entry->folder));
    job->errors = job->output;
    give_orders(runner, entry, job->environment);
    return job;
}

static char **read_lines(const char *path)
{
    g_autofree char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return arena_adopt(g_strsplit(text ? g_strchomp(text) : "", "\n", -1), (GDestroyNotify)g_strfreev);
}

/* What a project's configuration tried is gone by now, or lies in the folders of CMake or Meson. */
static bool is_of_configuration(const char *path)
{
    return !g_file_test(path, G_FILE_TEST_EXISTS) || strstr(path, "/CMakeFiles/") ||
           strstr(path, "/meson-private/");
}

/* The one executable that the build left. */
static const char *find_program(const Entry *entry)
{
    const char *found = NULL;

    for (char **path = read_lines(arena_printf("%s/" ORDERS_LINKED, entry->folder)); *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_IS_EXECUTABLE) || is_of_configuration(*path))
            continue;
        if (found && !g_str_equal(found, *path))
            return NULL;
        found = *path;
    }
    return found;
}

/* A refusal starts with its line of the trial's plan, and is the fault of the region that holds that line. */
static void note_failure(Entry *entry, const Job *job)
{
    const char *path = arena_printf("%s/plan", entry->folder);
    g_autoptr(Plan) written = plan_read(path, NULL);
    char **lines = read_lines(job->output);
    guint count = g_strv_length(lines);
    const char *note =
        arena_adopt(g_strjoinv("\n", lines + (count > SHOWN_LINES ? count - SHOWN_LINES : 0)), g_free);

    for (; written && *lines; lines++) {
        const char *place = strstr(*lines, arena_printf("%s:", path));
        char *reason = NULL;
        long line = place ? g_ascii_strtoll(place + strlen(path) + 1, &reason, 10) : 0;
        const PlanRegion *culprit = NULL;

        each (const PlanRegion, region, written->regions)
            if (region->line <= line && region_index < entry->trial.plan->regions->len)
                culprit = entry->trial.plan->regions->pdata[region_index];
        if (culprit) {
            g_ptr_array_add(entry->trial.culprits, (void *)culprit);
            note = reason + strspn(reason, ": ");
        }
    }
    runner_fail(entry, TRIAL_REFUSED, note);
}

void build_discard(Runner *runner, Entry *entry)
{
    if (!entry->folder)
        return;
    scratch_remove(entry->folder);
    if (entry->tree)
        scratch_remove(entry->tree);
    g_ptr_array_remove(runner->built, entry);
    entry->folder = NULL;
    entry->has_own_outputs = false;
}

void build_entries(Runner *runner, const GPtrArray *entries)
{
    const Subject *subject = runner->subject;
    GPtrArray *jobs = arena_list(), *unbuilt = arena_list();
    gint64 started = g_get_monotonic_time();

    each (Entry, entry, entries)
        g_ptr_array_remove(runner->built, entry);
    while (runner->built->len > MOST_KEPT)
        build_discard(runner, runner->built->pdata[0]);
    each (Entry, entry, entries) {
        if (entry != runner->reference)
            g_ptr_array_add(runner->built, entry);
        if (!entry->folder) {
            g_ptr_array_add(unbuilt, entry);
            g_ptr_array_add(jobs, prepare(runner, entry));
        }
    }
    jobs_run(jobs, subject->launcher, runner_jobs(runner));
    each (Entry, entry, unbuilt) {
        const Job *job = jobs->pdata[entry_index];

        if (runner_job_is_lost(runner, job))
            runner_fail(entry, TRIAL_UNTRIED, NULL);
        else if (job->end != JOB_ENDED || job->status != 0)
            note_failure(entry, job);
        else if (entry->tree)
            entry->program = find_program(entry);
        if (job->end != JOB_ENDED || job->status != 0)
            build_discard(runner, entry);
    }
    if (jobs->len && jobs->len <= (guint)runner_jobs(runner))
        runner->build_cost =
            (runner->build_cost * 2 + (double)(g_get_monotonic_time() - started) / G_TIME_SPAN_SECOND) /
            (runner->build_cost ? 3 : 1);
}

static int by_path(const void *first, const void *second)
{
    return strcmp((*(AnalysisRequest *const *)first)->path, (*(AnalysisRequest *const *)second)->path);
}

void build_read_requests(Runner *runner)
{
    const char *folder = arena_printf("%s/" ORDERS_REQUESTS, runner->reference->folder);
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);

    for (const char *name = NULL; names && (name = g_dir_read_name(names));) {
        AnalysisRequest *request = exchange_read_request(arena_printf("%s/%s", folder, name));

        if (!request || is_of_configuration(request->path) || is_of_configuration(request->folder))
            continue;
        g_autoptr(Arguments) flags = arguments_parse(request->flags, NULL);
        guint exact = 0;
        each (const Argument, flag, flags->list)
            exact += argument_matches(flag, "-ffp-contract=off");
        runner->may_contract |= exact < 2; /* the reference's own, and the user's */
        g_ptr_array_add(runner->requests, request);
    }
    g_ptr_array_sort(runner->requests, by_path);
}
