/* The dependence profile: one instrumented program watches the candidates of all loops on every input. */
#include "search/risky/proposal.h"
#include "search/risky/risky.h"

#include <string.h>

enum { MOST_NAMED = 3 };
static const double MOST_PATIENCE = 300, LARGEST_SHARE = 0.6; /* of the time that is left */

static bool has(const GPtrArray *texts, const char *text)
{
    return g_ptr_array_find_with_equal_func((GPtrArray *)texts, text, g_str_equal, NULL);
}

static void add_once(GPtrArray *texts, const char *text)
{
    if (!has(texts, text))
        g_ptr_array_add(texts, arena_adopt(g_utf8_make_valid(text, -1), g_free));
}

/* A place is unreached if every process that ran the loop says so. */
static void add_counts(Candidate *candidate, const char *counts, GPtrArray *unreached)
{
    char *rest = (char *)counts;

    for (guint index = candidate->unreached->len; index-- > 0;)
        if (!has(unreached, candidate->unreached->pdata[index]))
            g_ptr_array_remove_index(candidate->unreached, index);
    if (!candidate->runs)
        g_ptr_array_extend(candidate->unreached, unreached, NULL, NULL);
    g_ptr_array_set_size(unreached, 0);
    candidate->runs += g_ascii_strtoll(rest, &rest, 10);
    candidate->iterations += g_ascii_strtoll(rest, &rest, 10);
    candidate->conflicts += g_ascii_strtoll(rest, &rest, 10);
}

/* The lines are those of runtime/watch_tables.h. */
static void read_report(const GPtrArray *candidates, const char *report)
{
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    GHashTable *pending = arena_table();

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 3);
        guint64 number = 0;

        if (g_strv_length(words) < 3 ||
            !g_ascii_string_to_unsigned(words[1], 10, 1, candidates->len, &number, NULL))
            continue;
        Candidate *candidate = candidates->pdata[number - 1];
        if (!g_hash_table_contains(pending, candidate))
            g_hash_table_insert(pending, candidate, arena_list());
        if (g_str_equal(words[0], "watched")) {
            candidate->inputs += g_hash_table_add(reached, candidate);
            add_counts(candidate, words[2], g_hash_table_lookup(pending, candidate));
        } else if (g_str_equal(words[0], "unreached")) {
            add_once(g_hash_table_lookup(pending, candidate), words[2]);
        } else if (g_str_equal(words[0], "unobserved")) {
            add_once(candidate->unobserved, words[2]);
        } else if (g_str_equal(words[0], "contradicted")) {
            candidate->against =
                arena_printf("%s\n    %s", candidate->is_contradicted ? candidate->against : "", words[2]);
            candidate->is_contradicted = true;
        } else if (!candidate->against && g_str_equal(words[0], "blind")) {
            candidate->against = arena_printf("%s", words[2]);
        }
    }
}

static json_t *child_object(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

/* One iteration at a time can contradict nothing. */
static void drop_struck(Tuning *tuning, RiskyLoop *loop)
{
    for (guint index = loop->candidates->len; index-- > 0;) {
        const Candidate *candidate = loop->candidates->pdata[index];

        if (candidate->is_contradicted && proposal_withdraw((Plan *)tuning->previous, loop->spot->file,
                                                            loop->spot->name, candidate->line)) {
            tuning_say(tuning, "warning: an input breaks what was approved for %s, so that is withdrawn:%s",
                       loop->spot->name, candidate->against);
            tuning_adopt(tuning, tuning->best);
        }
        if (candidate->against || candidate->iterations <= candidate->runs)
            g_ptr_array_remove_index(loop->candidates, index);
    }
}

bool profile_run(Risky *risky)
{
    json_auto_t *instruments = json_object();
    Runner *runner = risky->tuning->runner;
    GPtrArray *candidates = arena_list();
    guint standing = 0;

    each (const RiskyLoop, loop, risky->loops)
        each (Candidate, candidate, loop->candidates) {
            json_t *file = child_object(child_object(instruments, "profile"), loop->spot->file);

            g_ptr_array_add(candidates, candidate);
            json_object_set_new(child_object(file, loop->spot->name), candidate->line,
                                json_integer(candidates->len));
        }

    double sequential = risky->tuning->sequential_seconds;
    double patience = MIN(LARGEST_SHARE * runner_seconds_left(runner) / sequential, MOST_PATIENCE);
    const Trial *trial = runner_try(runner, &(Recipe){.instruments = instruments, .patience = patience});
    if (trial->state != TRIAL_RIGHT) {
        tuning_say(risky->tuning, "risky: the dependence profile %s",
                   trial->state == TRIAL_UNTRIED
                       ? "did not fit in the budget; try a smaller input"
                       : arena_printf("failed, or needs a larger --budget: %s", trial->note));
        return false;
    }
    risky->profile_seconds = trial->seconds;
    each (const char, report, trial->reports)
        read_report(candidates, report);
    each (RiskyLoop, loop, risky->loops) {
        drop_struck(risky->tuning, loop);
        standing += loop->candidates->len;
    }
    tuning_say(risky->tuning, "risky: the profile, %.1f times slower, leaves %u of %u assumptions",
               trial->seconds / sequential, standing, candidates->len);
    return true;
}

static const char *count_of(long count, const char *noun)
{
    return arena_printf("%ld %s%s", count, noun, count == 1 ? "" : "s");
}

static void append_some(GString *text, const char *heading, const GPtrArray *items)
{
    each (const char, item, items)
        if (item_index < MOST_NAMED)
            g_string_append_printf(text, "%s%s", item_index ? ", " : heading, item);
    if (items->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more", items->len - MOST_NAMED);
}

const char *profile_evidence(const Candidate *candidate)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_append_printf(text, "no conflict against it in %s of %s on %s",
                           count_of(candidate->iterations, "iteration"), count_of(candidate->runs, "run"),
                           count_of(candidate->inputs, "input"));
    if (candidate->conflicts)
        g_string_append_printf(text, "; %s that it allows", count_of(candidate->conflicts, "conflict"));
    append_some(text, "; no run reached ", candidate->unreached);
    append_some(text, "; ", candidate->unobserved);
    return arena_printf("%s", text->str);
}
