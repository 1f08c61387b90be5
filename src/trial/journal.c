/* The log: a line of JSON for everything that is measured. It is also what a later tuning resumes from. */
#include "trial/entry.h"

#include "driver/accounts.h"
#include "driver/analysis.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "ir/arena.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#define HEADING "{\"heddle-tuning\""

static const char *const state_names[] = {[TRIAL_UNTRIED] = "untried",
                                          [TRIAL_REFUSED] = "refused",
                                          [TRIAL_FAILED] = "failed",
                                          [TRIAL_WRONG] = "wrong",
                                          [TRIAL_RIGHT] = "right"};

static void mix_file(GChecksum *sum, const char *path)
{
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;

    if (file && g_mapped_file_get_length(file))
        g_checksum_update(sum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
}

static void mix_words(GChecksum *sum, char *const *words)
{
    for (; words && *words; words++)
        g_checksum_update(sum, (const guchar *)*words, (gssize)strlen(*words) + 1);
}

/* Of all that the times and verdicts depend on. */
static const char *fingerprint(const Runner *runner)
{
    const Subject *subject = runner->subject;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *heddle = process_own_path();

    mix_file(sum, heddle);
    mix_file(sum, runner->reference->program);
    each (const AnalysisRequest, request, runner->requests) {
        mix_file(sum, request->path);
        mix_words(sum, request->flags);
    }
    each (const GRegex, pattern, subject->ignored)
        mix_words(sum, (char *[]){(char *)g_regex_get_pattern(pattern), NULL});
    mix_words(sum, subject->commands);
    mix_words(sum, subject->outputs);
    mix_words(sum, subject->launcher);
    mix_words(sum, (char *[]){arena_printf("%g %g %u", subject->tolerance, subject->absolute_tolerance,
                                           g_get_num_processors()),
                              (char *)subject->check, NULL});
    mix_words(sum, (char *[]){(char *)g_getenv("OMP_NUM_THREADS"), NULL});
    return arena_printf("%s", g_checksum_get_string(sum));
}

/* A line that a kill cut short is no JSON, and is skipped. */
static void read_earlier(Runner *runner, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        json_t *record = json_loads(*line, 0, NULL);
        const char *key = json_string_value(json_object_get(record, "key"));

        if (key)
            json_object_set(runner->earlier, key, record);
        json_decref(record);
    }
}

bool journal_open(Runner *runner, GError **error)
{
    const Subject *subject = runner->subject;
    const char *heading = arena_printf(HEADING ": \"%s\"}\n", fingerprint(runner));
    g_autofree char *text = NULL;

    runner->log_path =
        subject->log_path ? subject->log_path : arena_printf("%s.log", runner->workspace->kept);
    if (g_file_test(runner->log_path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(runner->log_path, &text, NULL, NULL);
    if (text && *text && subject->log_path && !g_str_has_prefix(text, HEADING))
        return failure(error, "%s: this is no log of heddle's, so it is not replaced", runner->log_path);

    bool resumes = text && g_str_has_prefix(text, heading) && !subject->is_fresh;
    if (!(runner->log = fopen(runner->log_path, resumes ? "ae" : "we")))
        return failure(error, "%s: cannot write the log: %s", runner->log_path, g_strerror(errno));
    if (resumes)
        read_earlier(runner, text);
    fputs(!resumes ? heading : g_str_has_suffix(text, "\n") ? "" : "\n", runner->log);
    return true;
}

static json_t *timers_to_json(GHashTable *timers)
{
    json_t *object = json_object();
    GHashTableIter iterator;
    void *number = NULL, *value = NULL;

    for (g_hash_table_iter_init(&iterator, timers); g_hash_table_iter_next(&iterator, &number, &value);) {
        const Timer *timer = value;

        json_object_set_new(object, arena_printf("%d", GPOINTER_TO_INT(number)),
                            json_pack("[fI]", timer->seconds, (json_int_t)timer->entries));
    }
    return object;
}

void journal_write(Runner *runner, const Entry *entry, const char *event)
{
    const Trial *trial = &entry->trial;
    g_autofree char *plan = plan_to_text(trial->plan);

    if (!runner->log || trial->state == TRIAL_UNTRIED)
        return;

    json_t *record =
        json_pack("{si ss ss sf ss so sf si so so ss}", "trial", trial->number, "event", event, "search",
                  runner->search, "at", runner_seconds_used(runner), "state", state_names[trial->state],
                  "note", accounts_string(trial->note), "seconds", trial->seconds, "samples", trial->samples,
                  "timers", timers_to_json(trial->timers), "plan", accounts_string(plan), "key", entry->key);
    json_dumpf(record, runner->log, JSON_REAL_PRECISION(6));
    fputc('\n', runner->log);
    fflush(runner->log);
    json_decref(record);
}

/* Only what was right is taken over: a refusal is quick to repeat, and a fault should be told again. */
bool journal_recall(Runner *runner, Entry *entry)
{
    json_t *record = json_object_get(runner->earlier, entry->key), *timer = NULL;
    const char *number = NULL;

    if (g_strcmp0(json_string_value(json_object_get(record, "state")), state_names[TRIAL_RIGHT]) != 0)
        return false;
    entry->trial.state = TRIAL_RIGHT;
    entry->trial.samples = 1;
    entry->trial.seconds = json_number_value(json_object_get(record, "seconds"));
    json_object_foreach(json_object_get(record, "timers"), number, timer)
        sample_add_timers(entry->trial.timers, arena_printf("timer %s %.0f %.0f", number,
                                                            1e9 * json_number_value(json_array_get(timer, 0)),
                                                            json_number_value(json_array_get(timer, 1))));
    return true;
}
