#include "trial/entry.h"

#include "driver/accounts.h"
#include "driver/analysis.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "driver/save.h"
#include "ir/arena.h"
#include "trial/orders.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const long MOST_OUTPUT = 16L << 30;
static const double LONGEST_JOB = 1e6, GRACE = 0.5;
enum { MOST_FIRST_SAMPLES = 3 };

double runner_seconds_used(const Runner *runner)
{
    return (double)(g_get_monotonic_time() - runner->started) / G_TIME_SPAN_SECOND;
}

double runner_seconds_left(const Runner *runner)
{
    return runner->deadline - runner_seconds_used(runner);
}

double runner_set_seconds_left(Runner *runner, double seconds)
{
    double left = runner_seconds_left(runner);

    runner->deadline = runner_seconds_used(runner) + seconds;
    return left;
}

double runner_trial_cost(const Runner *runner)
{
    return runner->build_cost + runner->run_cost;
}

/* On this machine only builds overlap: programs that ran together would spoil each other's times. */
int runner_jobs(const Runner *runner)
{
    return runner->subject->jobs;
}

bool runner_is_stopped(const Runner *runner)
{
    return process_is_interrupted() || runner->trouble;
}

bool runner_is_spent(const Runner *runner)
{
    return runner_is_stopped(runner) || runner_seconds_left(runner) < runner_trial_cost(runner);
}

/* A job may outlast the time of one search, but not the whole budget. */
static double longest_job(const Runner *runner)
{
    return CLAMP(runner->subject->budget - runner_seconds_used(runner) + GRACE, 0, LONGEST_JOB);
}

Job *runner_new_job(const Runner *runner, const char *command, const char *folder, const char *output)
{
    return arena_copy(
        &((Job){command, folder, arena_list(), "/dev/null", output, arena_printf("%s.errors", output),
                longest_job(runner), sysconf(_SC_PHYS_PAGES) / 10 * 9 * sysconf(_SC_PAGESIZE),
                .most_output = MOST_OUTPUT}));
}

bool runner_job_is_lost(Runner *runner, const Job *job)
{
    if (job->end == JOB_LOST && !runner_is_stopped(runner))
        runner->trouble =
            arena_printf("%s gave no result\n%s", runner->subject->launcher ? "the launcher" : "a job",
                         job_read_start(job->errors));
    return job->end == JOB_LOST || (job->end == JOB_TOO_LONG && longest_job(runner) == 0);
}

void runner_fail(Entry *entry, TrialState state, const char *note)
{
    entry->trial.state = state;
    entry->trial.note = note;
}

static char *const *keep_words(char *const *words)
{
    return arena_adopt(g_strdupv((char **)words), (GDestroyNotify)g_strfreev);
}

static const char *join(char *const *words)
{
    return words ? arena_adopt(g_strjoinv("\n", (char **)words), g_free) : "";
}

/* The timers do not count, so that a resumed tuning knows its trials although another profile chose others.
 */
static Entry *find_entry(Runner *runner, const Recipe *recipe, bool is_exact)
{
    Plan *plan = recipe->plan ? plan_copy(recipe->plan, NULL, NULL) : plan_new();
    json_t *instruments = recipe->instruments ? recipe->instruments : is_exact ? runner->nothing : NULL;

    plan_sort(arena_adopt(plan, (GDestroyNotify)plan_free));

    g_autofree char *text = plan_to_text(plan);
    g_autofree char *devices = instruments ? json_dumps(instruments, JSON_SORT_KEYS) : g_strdup("");
    g_autofree char *whole = g_strjoin("\f", text, devices, recipe->compiler ? recipe->compiler : "",
                                       join(recipe->flags), join(recipe->environment),
                                       is_exact ? "exact" : "", recipe->is_forced ? "forced" : NULL, NULL);
    char *key = arena_adopt(g_compute_checksum_for_string(G_CHECKSUM_SHA1, whole, -1), g_free);
    Entry *entry = g_hash_table_lookup(runner->entries, key);
    if (entry)
        return entry;

    entry = arena_new(Entry);
    *entry = (Entry){
        .trial = {(int)g_hash_table_size(runner->entries), plan, .messages = "", .timers = arena_table(),
                  .reports = arena_list(), .culprits = arena_list()},
        .recipe = {plan, recipe->compiler ? arena_printf("%s", recipe->compiler) : NULL,
                   keep_words(recipe->flags),
                   arena_adopt(json_deep_copy(instruments ? instruments : runner->timers), accounts_release),
                   keep_words(recipe->environment), recipe->patience, recipe->is_forced},
        .key = key,
        .is_exact = is_exact};
    g_hash_table_insert(runner->entries, key, entry);
    if (!instruments && !recipe->environment)
        journal_recall(runner, entry);
    return entry;
}

static GPtrArray *list_of(Entry *entry)
{
    GPtrArray *entries = arena_list();

    g_ptr_array_add(entries, entry);
    return entries;
}

/* Builds entries that are taken as right, and presumes their outputs exact until a run shows otherwise. */
static void build_hopefully(Runner *runner, const GPtrArray *entries)
{
    each (Entry, entry, entries)
        entry->trial.is_checked |= !entry->folder;
    build_entries(runner, entries);
}

static void conclude(Runner *runner, Entry *entry, const char *event)
{
    if (entry->is_far && entry->trial.state == TRIAL_RIGHT) {
        entry->is_far = false;
        sample_entries(runner, list_of(entry), 1);
        runner_confirm(runner, &entry->trial);
    }
    narrow_fault(runner, entry);
    journal_write(runner, entry, event);
    if (entry->trial.state != TRIAL_RIGHT && entry != runner->reference)
        build_discard(runner, entry);
    runner->listener.tick(runner->listener.data);
}

/* A program's first run is often its slowest, and a short run costs little beside its build. */
static void sample_while_cheap(Runner *runner, const GPtrArray *entries)
{
    for (int sample = 0; sample < MOST_FIRST_SAMPLES; sample++) {
        GPtrArray *cheap = arena_list();

        each (Entry, entry, entries)
            if (!sample ||
                (!entry->recipe.patience && !runner->subject->launcher && !runner_is_spent(runner) &&
                 entry->trial.seconds * (sample + 1) < runner->build_cost / 2))
                g_ptr_array_add(cheap, entry);
        sample_entries(runner, cheap, runner->subject->launcher ? runner_jobs(runner) : 1);
    }
}

static void try_entries(Runner *runner, const GPtrArray *entries)
{
    GPtrArray *fresh = arena_list();

    each (Entry, entry, entries)
        if (entry->trial.state == TRIAL_UNTRIED && !runner_is_stopped(runner)) {
            entry->trial.state = TRIAL_RIGHT;
            g_ptr_array_add(fresh, entry);
        }
    build_hopefully(runner, fresh);
    sample_while_cheap(runner, fresh);
    each (Entry, entry, fresh) {
        runner->trials += entry->trial.state != TRIAL_UNTRIED;
        if (entry->trial.state == TRIAL_RIGHT && !entry->recipe.patience)
            runner->run_cost =
                runner->run_cost ? (runner->run_cost + entry->trial.seconds) / 2 : entry->trial.seconds;
        conclude(runner, entry, "trial");
    }
}

static Trial *try_recipe(Runner *runner, const Recipe *recipe, bool is_exact)
{
    Entry *entry = find_entry(runner, recipe, is_exact);

    try_entries(runner, list_of(entry));
    return &entry->trial;
}

Trial *runner_try(Runner *runner, const Recipe *recipe)
{
    return try_recipe(runner, recipe, false);
}

Trial *runner_check(Runner *runner, const Recipe *recipe)
{
    return try_recipe(runner, recipe, true);
}

Trial *runner_enter(Runner *runner, const Plan *plan)
{
    Entry *entry = find_entry(runner, &(Recipe){plan, .instruments = runner->nothing}, !runner->may_contract);

    if (entry->trial.state == TRIAL_UNTRIED)
        entry->trial.state = TRIAL_RIGHT;
    return &entry->trial;
}

GPtrArray *runner_try_plans(Runner *runner, const GPtrArray *plans)
{
    GPtrArray *trials = arena_list(), *batch = arena_list();

    each (const Plan, plan, plans) {
        Entry *entry = find_entry(runner, &(Recipe){.plan = plan}, false);

        g_ptr_array_add(trials, entry);
        if (entry->trial.state == TRIAL_UNTRIED)
            g_ptr_array_add(batch, entry);
        if (batch->len < (guint)runner_jobs(runner) && plan_index + 1 < plans->len)
            continue;
        if (!runner_is_spent(runner))
            try_entries(runner, batch);
        batch = arena_list();
    }
    return trials;
}

bool runner_confirm(Runner *runner, Trial *trial)
{
    Entry *entry = (Entry *)trial;

    if (trial->state != TRIAL_RIGHT || trial->is_checked)
        return trial->state == TRIAL_RIGHT;

    Recipe recipe = entry->recipe;
    recipe.instruments = NULL;
    const Trial *exact = runner_check(runner, &recipe);
    trial->is_checked = exact->state == TRIAL_RIGHT;
    if (exact->state != TRIAL_RIGHT && exact->state != TRIAL_UNTRIED) {
        runner_fail(entry, exact->state, exact->note);
        entry->is_narrowed = true;
        each (const PlanRegion, region, exact->culprits)
            g_ptr_array_add(trial->culprits, plan_find_region(trial->plan, region->file, region->name));
    }
    return trial->is_checked;
}

/* Each round starts with another, so that none always runs on a cold or a warm machine. A trial that the
 * budget cuts short keeps what was known of it. */
void runner_race(Runner *runner, const GPtrArray *trials, int rounds)
{
    GPtrArray *entries = arena_list(), *before = arena_list();

    each (Entry, entry, trials)
        if (entry->trial.state == TRIAL_RIGHT && !g_ptr_array_find(entries, entry, NULL)) {
            g_ptr_array_add(entries, entry);
            g_ptr_array_add(before, arena_copy(&entry->trial));
            entry->trial.samples = 0;
        }
    build_hopefully(runner, entries);
    for (guint turn = 0; turn < (guint)rounds * entries->len && !runner_is_stopped(runner); turn++)
        sample_entries(runner, list_of(entries->pdata[(turn + turn / entries->len) % entries->len]), 1);
    each (Entry, entry, entries) {
        if (entry->trial.state == TRIAL_UNTRIED ||
            (entry->trial.state == TRIAL_RIGHT && !entry->trial.samples)) {
            entry->trial = *(const Trial *)before->pdata[entry_index];
            entry->trial.samples = 0;
        }
        conclude(runner, entry, "race");
    }
}

bool runner_repeat_reference(Runner *runner)
{
    Trial *trial = &runner->reference->trial;

    sample_entries(runner, list_of(runner->reference), 1);
    if (trial->state == TRIAL_UNTRIED)
        trial->state = TRIAL_RIGHT;
    if (trial->state != TRIAL_RIGHT && !runner->trouble)
        runner->trouble = arena_printf("the sequential program disagrees with itself: %s\n"
                                       "Skip such lines with --ignore, or judge the runs with --check.",
                                       trial->note);
    return trial->state == TRIAL_RIGHT;
}

static bool check_commands(const Runner *runner, GError **error)
{
    if (!runner->requests->len)
        return failure(error,
                       runner->subject->build
                           ? "the build compiled no C file through cc, gcc or clang on the PATH"
                           : "heddle changes nothing with these files and flags; `heddle explain` says why");
    for (char **command = runner->subject->commands; *command; command++)
        if (strstr(*command, "{}") && !runner->reference->program)
            return failure(error,
                           "the build does not link exactly one program, so name yours in place of {}");
    return true;
}

static bool check_first_runs(Runner *runner, GError **error)
{
    const Trial *trial = &runner->reference->trial;

    if (trial->state == TRIAL_UNTRIED || runner_is_stopped(runner))
        return failure(error, "%s",
                       runner->trouble ? runner->trouble
                       : process_is_interrupted()
                           ? "interrupted"
                           : "the budget ran out before the sequential program had run once; "
                             "give it a smaller input, or a larger --budget");
    if (trial->state != TRIAL_RIGHT)
        return failure(error, "the sequential program %s:\n%s%s%s",
                       trial->state == TRIAL_REFUSED ? "cannot be built" : "fails", trial->note,
                       *trial->messages ? "\n" : "", trial->messages);
    each (const Job, run, runner->runs)
        if (run->status != 0)
            runner->listener.say(runner->listener.data,
                                 g_strchomp(arena_printf("warning: `%s` ends with status %d\n%s",
                                                         runner->subject->commands[run_index], run->status,
                                                         job_read_start(run->errors))));
    return true;
}

static bool run_reference(Runner *runner, GError **error)
{
    Entry *reference = runner->reference = find_entry(runner, &(Recipe){0}, true);

    reference->trial.state = TRIAL_RIGHT;
    build_hopefully(runner, list_of(reference));
    if (reference->folder) {
        build_read_requests(runner);
        if (!check_commands(runner, error) || !sample_outputs_are_free(runner, error) ||
            !journal_open(runner, error))
            return false;
    }
    sample_entries(runner, list_of(reference), 1);
    journal_write(runner, reference, "trial");
    return check_first_runs(runner, error) && sample_outputs_exist(runner, error);
}

Runner *runner_open(const Subject *subject, RunnerListener listener, GError **error)
{
    Runner *runner = arena_new(Runner);

    *runner =
        (Runner){subject,
                 workspace_open(subject, error),
                 listener,
                 arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref),
                 arena_list(),
                 arena_list(),
                 .timers = arena_adopt(json_object(), accounts_release),
                 .nothing = arena_adopt(json_object(), accounts_release),
                 .earlier = arena_adopt(json_object(), accounts_release),
                 .search = "profile",
                 .faulty = arena_list(),
                 .runs = arena_list(),
                 .started = g_get_monotonic_time(),
                 .deadline = subject->budget};
    if (!runner->workspace)
        return NULL;
    if (run_reference(runner, error))
        return runner;
    runner_close(runner);
    return NULL;
}

void runner_close(Runner *runner)
{
    if (runner->log)
        fclose(runner->log);
    workspace_close(runner->workspace);
}

static const char *file_of(const Runner *runner, const AnalysisRequest *request)
{
    return arena_adopt(orders_move_path(request->path, runner->reference->tree, runner->workspace->home),
                       g_free);
}

GPtrArray *runner_files(const Runner *runner)
{
    GPtrArray *files = arena_list();

    each (const AnalysisRequest, request, runner->requests)
        g_ptr_array_add(files, (void *)file_of(runner, request));
    return files;
}

json_t *runner_ask(Runner *runner, const char *file, const json_t *question, const Plan *settings,
                   const char **failure)
{
    Scratch *scratch = runner->workspace->scratch;
    g_autofree char *text = plan_to_text(settings);
    g_autofree char *words = json_dumps(question, JSON_COMPACT);

    each (const AnalysisRequest, recorded, runner->requests) {
        AnalysisRequest request = *recorded;

        if (!g_str_equal(file_of(runner, recorded), file))
            continue;
        g_auto(GStrv) flags = g_strdupv(request.flags);
        g_clear_pointer(&flags[g_strv_length(flags) - 1], g_free); /* the reference's -ffp-contract=off */
        request.flags = flags;
        request.purpose = ANALYSIS_TO_ANSWER;
        request.question = words;
        request.plan_path = scratch_path(scratch, "settings");
        request.cache =
            request.cache && !request.database ? workspace_folder(runner->workspace, "cache") : request.cache;
        scratch_write(request.plan_path, text, -1, NULL);

        g_autoptr(Analysis) analysis = analysis_run(&request, scratch);
        *failure = analysis->failure ? arena_printf("%s", analysis->failure) : NULL;
        return analysis->failure ? NULL : arena_adopt(json_incref(analysis->answer), accounts_release);
    }
    return NULL;
}

void runner_set_timers(Runner *runner, json_t *instruments)
{
    runner->timers = instruments;
}

void runner_set_search(Runner *runner, const char *name)
{
    runner->search = name;
}

void runner_doubt_plans(Runner *runner, bool doubts)
{
    runner->doubts_plans = doubts;
}

const GPtrArray *runner_faulty_regions(const Runner *runner)
{
    return runner->faulty;
}

const char *runner_keep(const Runner *runner, const char *name, const char *text)
{
    const char *path = arena_printf("%s.%s", runner->workspace->kept, name);
    g_autoptr(GBytes) contents = g_bytes_new(text, strlen(text));

    return save_file(path, contents, NULL) ? path : "(it could not be saved)";
}

Trial *runner_sequential(const Runner *runner)
{
    return &runner->reference->trial;
}

char *const *runner_commands(const Runner *runner)
{
    return runner->subject->commands;
}

RunnerStatus runner_status(const Runner *runner)
{
    return (RunnerStatus){runner->search, runner->trials,   (int)json_object_size(runner->earlier),
                          runner->faults, runner->log_path, runner->trouble};
}
