/* Running trial programs on the user's commands, and judging each run against the reference's. */
#include "trial/entry.h"

#include "driver/failure.h"
#include "driver/process.h"
#include "ir/arena.h"
#include "trial/compare.h"
#include "trial/mirror.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const double USUAL_PATIENCE = 4, SPARE_SECONDS = 3, CONTRACTION_SLACK = 1e-5;
static const long SPARE_MEMORY = 1L << 30, SPARE_OUTPUT = 64L << 20;

/* Every trial's program runs under one name, which it may print. A plain name needs no quotes, and so can
 * stand inside the user's. */
static const char *fill_in(const Runner *runner, const char *command, const Entry *entry, int slot)
{
    if (!entry->program)
        return command;

    const char *link = arena_printf("%s/running-%d", runner->workspace->folder, slot);
    const char *name = arena_printf("%s%s", link, strrchr(entry->program, '/'));
    g_autofree char *folder = g_path_get_dirname(entry->program);
    GString *text = g_string_new(command);

    /* Other machines may see a changed link late. */
    g_unlink(link);
    if (runner->subject->launcher || symlink(folder, link) != 0)
        name = entry->program;
    if (!g_regex_match_simple("^[-A-Za-z0-9_./]*$", name, G_REGEX_RAW, 0))
        name = arena_adopt(g_shell_quote(name), g_free);
    g_string_replace(text, "{}", name, 0);
    return arena_adopt(g_string_free(text, false), g_free);
}

/* Part 0 is stdout, and the others are the --output files. */
static const char *kept_path(const Entry *entry, const char *kind, int command, int part)
{
    return arena_printf("%s/%s-%d-%d", entry->folder, kind, command, part);
}

static const char *output_path(const char *folder, const char *output)
{
    return g_path_is_absolute(output) ? output : arena_printf("%s/%s", folder, output);
}

static const char *folder_for(const Runner *runner, const Entry *entry, int command, int slot)
{
    return entry->tree ? entry->tree : mirror_prepare(runner->workspace, runner->subject, slot, command == 0);
}

static void remove_outputs(const Runner *runner, const Job *job)
{
    for (char **output = runner->subject->outputs; *output; output++)
        g_unlink(output_path(job->folder, *output));
}

static long largest_output(const Runner *runner, int command)
{
    long largest = 0;
    GStatBuf status;

    for (guint part = 0; part <= g_strv_length(runner->subject->outputs); part++)
        if (g_stat(kept_path(runner->reference, "first", command, (int)part), &status) == 0)
            largest = MAX(largest, status.st_size);
    return largest;
}

static Job *prepare(Runner *runner, Entry *entry, int command, int slot)
{
    const Subject *subject = runner->subject;
    const char *report = arena_printf("%s/report", entry->folder);
    Job *job =
        runner_new_job(runner, fill_in(runner, subject->commands[command], entry, slot),
                       folder_for(runner, entry, command, slot), kept_path(entry, "latest", command, 0));

    remove_outputs(runner, job);
    g_unlink(report);
    g_ptr_array_add(job->environment, arena_printf("HEDDLE_REPORT=%s", report));
    for (char *const *setting = entry->recipe.environment; setting && *setting; setting++)
        g_ptr_array_add(job->environment, *setting);
    if ((guint)command < runner->runs->len) {
        const Job *first = runner->runs->pdata[command];
        double patience = MAX(entry->recipe.patience, USUAL_PATIENCE);

        job->most_seconds =
            MIN(job->most_seconds, patience * (first->seconds + SPARE_SECONDS / USUAL_PATIENCE));
        job->most_memory = MIN(job->most_memory, (long)patience * first->memory + SPARE_MEMORY);
        /* A program may write files that the user did not name, as large as its data. */
        job->most_output = 4 * (largest_output(runner, command) + first->memory) + SPARE_OUTPUT;
    }
    return job;
}

static void collect_outputs(const Runner *runner, const Entry *entry, const Job *job, int command)
{
    for (char **output = runner->subject->outputs; *output; output++) {
        const char *kept = kept_path(entry, "latest", command, 1 + (int)(output - runner->subject->outputs));

        g_unlink(kept);
        process_run((char *[]){"cp", "--", (char *)output_path(job->folder, *output), (char *)kept, NULL},
                    (ProcessOptions){"/dev/null", "/dev/null", true});
    }
}

static const char *compare_outputs(const Runner *runner, const Entry *wanted, const Entry *got, int command,
                                   double slack)
{
    const Subject *subject = runner->subject;
    Leniency leniency = {MAX(subject->tolerance, slack), subject->absolute_tolerance, subject->ignored};

    for (guint part = 0; part <= g_strv_length(subject->outputs); part++) {
        const char *difference = compare_files(kept_path(wanted, "first", command, (int)part),
                                               kept_path(got, "latest", command, (int)part), &leniency);
        if (difference)
            return arena_printf("%s of `%s` %s", part ? subject->outputs[part - 1] : "the output",
                                subject->commands[command], difference);
    }
    return NULL;
}

static void keep_as_first(const Runner *runner, const Entry *entry, int command)
{
    for (guint part = 0; part <= g_strv_length(runner->subject->outputs); part++)
        g_rename(kept_path(entry, "latest", command, (int)part),
                 kept_path(entry, "first", command, (int)part));
}

static void run_check(Runner *runner, Entry *entry, const Job *run)
{
    Job *job = runner_new_job(runner, fill_in(runner, runner->subject->check, entry, 0), run->folder,
                              arena_printf("%s/check", entry->folder));
    GPtrArray *jobs = arena_list();

    job->input = run->output;
    job->errors = job->output;
    g_ptr_array_add(jobs, job);
    jobs_run(jobs, NULL, 1);
    if (runner_job_is_lost(runner, job))
        runner_fail(entry, TRIAL_UNTRIED, NULL);
    else if (job->end != JOB_ENDED || job->status != 0)
        runner_fail(entry, TRIAL_WRONG,
                    g_strchomp(arena_printf("`%s` ended with status %d\n%s", runner->subject->check,
                                            job->status, job_read_start(job->output))));
}

/* With contraction on, a difference may be no fault. It must then be the same in every run, and the exact
 * build has the last word. */
static void judge_outputs(Runner *runner, Entry *entry, int command)
{
    const Entry *wanted = entry->has_own_outputs ? entry : runner->reference;
    const char *difference = compare_outputs(runner, wanted, entry, command, 0);

    if (difference && (entry->has_own_outputs || entry->is_exact || !runner->may_contract)) {
        runner_fail(entry, TRIAL_WRONG, difference);
    } else if (difference) {
        entry->trial.is_checked = false;
        entry->is_far |= compare_outputs(runner, wanted, entry, command, CONTRACTION_SLACK) != NULL;
    }
    if (!entry->has_own_outputs && entry != runner->reference)
        keep_as_first(runner, entry, command);
}

static const char *why_it_failed(const Job *job, const Job *first)
{
    if (job->end == JOB_TOO_LONG)
        return arena_printf("was stopped after %.1f s", job->seconds);
    if (job->end == JOB_TOO_LARGE)
        return arena_printf("was stopped with %ld MiB of memory", job->memory >> 20);
    if (job->end == JOB_TOO_WORDY)
        return arena_printf("was stopped for writing over %ld MiB", job->most_output >> 20);
    if (job->status > PROCESS_SIGNALLED && job->status < PROCESS_SIGNALLED + NSIG &&
        (!first || job->status != first->status))
        return arena_printf("crashed (%s)", g_strsignal(job->status - PROCESS_SIGNALLED));
    return !first && job->status >= PROCESS_NOT_STARTED - 1 && job->status <= PROCESS_NOT_STARTED
               ? "cannot be run"
               : NULL;
}

static void judge(Runner *runner, Entry *entry, Job *job, int command)
{
    const Job *first = (guint)command < runner->runs->len ? runner->runs->pdata[command] : NULL;
    const char *failure = why_it_failed(job, first), *spelled = runner->subject->commands[command];

    entry->trial.messages = job_read_start(job->errors);
    collect_outputs(runner, entry, job, command);
    if (runner_job_is_lost(runner, job)) {
        runner_fail(entry, TRIAL_UNTRIED, NULL);
    } else if (failure) {
        entry->trial.has_crashed = job->end == JOB_ENDED;
        runner_fail(entry, TRIAL_FAILED, arena_printf("`%s` %s", spelled, failure));
    } else if (first && job->status != first->status) {
        runner_fail(entry, TRIAL_WRONG,
                    arena_printf("`%s` ended with status %d, not %d", spelled, job->status, first->status));
    } else if (runner->subject->check) {
        run_check(runner, entry, job);
    } else if (first) {
        judge_outputs(runner, entry, command);
    }
    remove_outputs(runner, job);
    if (!first) {
        g_ptr_array_add(runner->runs, job);
        keep_as_first(runner, entry, command);
    }
}

static Timer *timer_of(GHashTable *timers, int number)
{
    Timer *timer = g_hash_table_lookup(timers, GINT_TO_POINTER(number));

    if (!timer) {
        timer = arena_new(Timer);
        timer->callers = arena_adopt(g_array_new(false, false, sizeof(int)), (GDestroyNotify)g_array_unref);
        g_hash_table_insert(timers, GINT_TO_POINTER(number), timer);
    }
    return timer;
}

void sample_add_timers(GHashTable *timers, const char *report)
{
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "timer "))
            continue;
        char *rest = *line + strlen("timer ");
        Timer *timer = timer_of(timers, (int)g_ascii_strtoll(rest, &rest, 10));
        timer->seconds += g_ascii_strtod(rest, &rest) / 1e9;
        timer->entries += g_ascii_strtoll(rest, &rest, 10);
        for (int caller = 0; (caller = (int)g_ascii_strtoll(rest, &rest, 10));)
            g_array_append_val(timer->callers, caller);
    }
}

static void keep_least(Trial *trial, double seconds)
{
    GHashTable *timers = arena_table();
    GHashTableIter iterator;
    void *number = NULL, *timer = NULL;

    each (const char, report, trial->reports)
        sample_add_timers(timers, report);
    for (g_hash_table_iter_init(&iterator, timers); g_hash_table_iter_next(&iterator, &number, &timer);) {
        const Timer *least = trial->samples ? g_hash_table_lookup(trial->timers, number) : NULL;

        if (least)
            ((Timer *)timer)->seconds = MIN(((Timer *)timer)->seconds, least->seconds);
    }
    trial->timers = timers;
    trial->seconds = trial->samples++ ? MIN(trial->seconds, seconds) : seconds;
}

/* These run at the same time, each in a mirror of its own. */
static void sample_together(Runner *runner, const GPtrArray *entries)
{
    g_autofree double *seconds = g_new0(double, entries->len);

    each (Entry, entry, entries)
        entry->trial.reports = arena_list();
    for (int command = 0; runner->subject->commands[command]; command++) {
        GPtrArray *jobs = arena_list();
        guint next = 0;

        each (Entry, entry, entries)
            if (entry->trial.state == TRIAL_RIGHT)
                g_ptr_array_add(jobs, prepare(runner, entry, command, (int)entry_index));
        jobs_run(jobs, runner->subject->launcher, (int)entries->len);
        each (Entry, entry, entries) {
            if (entry->trial.state != TRIAL_RIGHT)
                continue;
            Job *job = jobs->pdata[next++];
            char *report = NULL;
            judge(runner, entry, job, command);
            seconds[entry_index] += job->seconds;
            g_file_get_contents(arena_printf("%s/report", entry->folder), &report, NULL, NULL);
            g_ptr_array_add(entry->trial.reports, report ? arena_adopt(report, g_free) : "");
        }
    }
    each (Entry, entry, entries) {
        entry->has_own_outputs = entry != runner->reference;
        if (entry->trial.state == TRIAL_RIGHT)
            keep_least(&entry->trial, seconds[entry_index]);
    }
}

void sample_entries(Runner *runner, const GPtrArray *entries, int width)
{
    GPtrArray *together = arena_list();

    each (Entry, entry, entries) {
        if (entry->folder && entry->trial.state == TRIAL_RIGHT)
            g_ptr_array_add(together, entry);
        if (together->len && (together->len == (guint)width || entry_index + 1 == entries->len)) {
            sample_together(runner, together);
            together = arena_list();
        }
    }
}

bool sample_outputs_are_free(const Runner *runner, GError **error)
{
    const char *folder = folder_for(runner, runner->reference, 0, 0);
    const char *inside = arena_printf("%s/", runner->workspace->folder);
    GStatBuf status;

    for (char **output = runner->subject->outputs; *output; output++) {
        const char *path = output_path(folder, *output);

        if (g_lstat(path, &status) == 0 &&
            !g_str_has_prefix(arena_adopt(plan_real_folder(path), g_free), inside))
            return failure(error,
                           "%s: trials would replace this file; move it away, or give --output a relative "
                           "path inside this folder",
                           *output);
    }
    return true;
}

bool sample_outputs_exist(const Runner *runner, GError **error)
{
    const Subject *subject = runner->subject;

    for (int part = 1; subject->outputs[part - 1]; part++) {
        bool is_written = false;

        for (int command = 0; subject->commands[command]; command++)
            is_written |=
                g_file_test(kept_path(runner->reference, "first", command, part), G_FILE_TEST_IS_REGULAR);
        if (!is_written)
            return failure(error, "%s: the sequential program does not write this --output",
                           subject->outputs[part - 1]);
    }
    return true;
}
