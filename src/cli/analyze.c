/* analyze.c: the program heddle-analyze, which takes one file through the front end, the decision and the
 * emitter. Its one argument is the folder of exchange.h. */
#include "driver/accounts.h"
#include "driver/analysis.h"
#include "driver/charts.h"
#include "driver/exchange.h"
#include "driver/failure.h"
#include "driver/project/project.h"
#include "driver/settings.h"
#include "driver/simulation.h"
#include "emit/emit.h"
#include "front/front.h"
#include "instrument/instrument.h"
#include "ir/arena.h"
#include "search/answer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STACK_MIB = 512, MEMORY_MIB = 4096 };

static const char *exchange; /* NULL under --ask */

static void answer(const char *name, const char *text, gssize length)
{
    g_autofree char *path = exchange ? g_build_filename(exchange, name, NULL) : NULL;
    g_autoptr(GError) error = NULL;

    if (!exchange) {
        puts(text);
    } else if (!scratch_write(path, text, length, &error)) {
        fprintf(stderr, "heddle: %s\n", error->message);
        _exit(EXIT_FAILURE);
    }
}

static void answer_with_json(const char *name, json_t *value)
{
    answer(name, arena_adopt(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY), free), -1);
    json_decref(value);
}

static bool is_for_report(const AnalysisRequest *request)
{
    return request->purpose == ANALYSIS_TO_EXPLAIN || request->purpose == ANALYSIS_TO_CHART;
}

static GPtrArray *collect_edits(const Decision *decision)
{
    GPtrArray *edits = arena_list();

    each (const Account, account, decision->accounts) {
        Edit edit = {account->function, account->original, account->action, account->replacement,
                     .assumptions = account->assumptions};

        if (edit.replacement)
            g_ptr_array_add(edits, arena_copy(&edit));
        each (const Prelude, prelude, account->preludes)
            g_ptr_array_add(edits, arena_copy(&((Edit){prelude->function, prelude->place,
                                                       .replacement = prelude->code})));
        each (const Node, name, account->renamed)
            g_ptr_array_add(edits, arena_copy(&((Edit){.original = name, .name = account->new_name})));
    }
    return edits;
}

static void answer_with_lines(const char *name, const GPtrArray *lines)
{
    g_autoptr(GString) text = g_string_new(NULL);

    each (const char, line, lines)
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", line);
    answer(name, text->str, -1);
}

static void answer_with_decision(const AnalysisRequest *request, const Decision *decision)
{
    answer_with_lines(EXCHANGE_REFUSALS, decision->refusals);
    answer_with_lines(EXCHANGE_NOTICES, decision->notices);
    if (request->purpose == ANALYSIS_TO_EMIT)
        answer(EXCHANGE_PLAN, arena_adopt(plan_to_text(decision->plan), g_free), -1);
    if (is_for_report(request))
        answer_with_json(EXCHANGE_LOOPS, accounts_to_json(decision, request->folder != NULL));
    if (request->purpose == ANALYSIS_TO_CHART)
        answer_with_json(EXCHANGE_CHARTS, charts_to_json(decision, request->folder != NULL));
}

static Decision *decide(const AnalysisRequest *request, const FrontRequest *source, Unit *unit,
                        const DecideRequest *question)
{
    const char *warning = NULL;

    if (!request->cache || request->purpose == ANALYSIS_TO_EMIT)
        return decide_unit(unit, question);

    Project *project = project_open(request, exchange, &warning);
    if (warning)
        answer(EXCHANGE_WARNING, warning, -1);
    return project_decide(project, source, unit, question);
}

static json_t *parse(const char *text)
{
    return text ? arena_adopt(json_loads(text, 0, NULL), accounts_release) : NULL;
}

static void answer_question(const Program *program, const GPtrArray *sites, Decision *decision,
                            void *question)
{
    double seconds = json_number_value(json_object_get(question, "seconds"));
    gint64 deadline =
        seconds > 0 ? g_get_monotonic_time() + (gint64)(seconds * G_TIME_SPAN_SECOND) : G_MAXINT64;

    alarm(seconds > 0 ? (unsigned)seconds + settings_time_limit() : 0);
    answer_with_json(EXCHANGE_ANSWER,
                     answer_inquiry(&(Inquiry){program, sites, decision, question, deadline}));
}

static void answer_with_text(const Unit *unit, const GPtrArray *edits, const GPtrArray *insertions,
                             EmitPurpose purpose)
{
    if (!edits->len && !insertions->len && !(unit->offers && unit->offers->len))
        return;

    g_autoptr(GString) text = emit_unit(unit, edits, insertions, purpose);
    answer(EXCHANGE_TEXT, text->str, text->len);
    if (!edits->len && !insertions->len)
        answer(EXCHANGE_ONLY_OFFERS, "", 0);
    if (unit->premises)
        answer(EXCHANGE_PREMISES, "", 0);
}

static void apply_settings(const Plan *plan, Dialect *dialect)
{
    const char *threads = plan_setting(plan, "threads");

    dialect->may_reorder_sums |= plan_setting(plan, "tolerance") != NULL;
    dialect->most_threads = threads ? (int)g_ascii_strtoll(threads, NULL, 10) : 0;
}

typedef struct {
    const json_t *instruments;
    const Plan *plan;
    Watches *watches;
} Watching;

static void find_watches(const Program *program, const GPtrArray *sites, Decision *decision, void *data)
{
    Watching *watching = data;

    watching->watches = json_object_get(watching->instruments, "profile")
                            ? instrument_profile(program, sites, watching->instruments)
                            : instrument_checks(program, sites, watching->plan, decision->refusals);
}

/* The sequential program, with probes. */
static bool watch(const AnalysisRequest *request, const FrontRequest *source, Unit *unit, Watching *watching,
                  GError **error)
{
    g_autoptr(Plan) nothing = plan_new();
    DecideRequest question = {
        .plan = nothing, .deadline = G_MAXINT64, .inspect = find_watches, .data = watching};
    const Decision *decision = decide(request, source, unit, &question);
    const GPtrArray *insertions = instrument_watches(watching->watches, source->is_whole_program);

    if (insertions->len && !front_agrees_with_compiler(source, unit, error))
        return false;
    answer_with_decision(request, decision);
    answer_with_text(unit, arena_list(), insertions, EMIT_FOR_COMPILER);
    return true;
}

static bool simulate(const AnalysisRequest *request, const Unit *unit, GError **error)
{
    json_t *results = simulation_answer(request, unit, parse(request->question), error);

    if (results)
        answer_with_json(EXCHANGE_ANSWER, results);
    return results != NULL;
}

static bool run_pipeline(const AnalysisRequest *request, gint64 deadline, GError **error)
{
    FrontRequest source = {request->path, request->flags, request->compiler,
                           request->is_whole_program && !*request->companions};
    g_autoptr(Plan) plan = NULL;

    if (request->plan_path && !(plan = analysis_read_plan(request->plan_path, error)))
        return false;
    if (request->folder && chdir(request->folder) != 0)
        return failure(error, "%s: cannot enter %s: %s", request->path, request->folder, g_strerror(errno));

    Unit *unit = front_parse(&source, error);
    if (!unit)
        return false;
    if (request->purpose == ANALYSIS_TO_SIMULATE)
        return simulate(request, unit, error);

    if (plan)
        apply_settings(plan, &unit->dialect);

    const json_t *instruments = parse(request->instruments);
    if (json_object_get(instruments, "profile") || json_object_get(instruments, "check"))
        return watch(request, &source, unit, &(Watching){instruments, plan, NULL}, error);

    /* A question is about the cost model's decision, under the plan's settings. */
    DecideRequest question = {.plan = request->question ? NULL : plan,
                              .inspect = request->question ? answer_question : NULL,
                              .data = parse(request->question),
                              .is_for_people = request->purpose == ANALYSIS_TO_EMIT,
                              .is_forced = settings_is_forced(),
                              .wants_reasons = is_for_report(request),
                              .wants_charts = request->purpose == ANALYSIS_TO_CHART,
                              .deadline = deadline};
    const Decision *decision = decide(request, &source, unit, &question);
    if (request->question)
        return !decision->plan->regions->len || front_agrees_with_compiler(&source, unit, error);

    const GPtrArray *edits = collect_edits(decision);
    bool is_for_people = request->purpose == ANALYSIS_TO_EMIT;

    if (edits->len > 0 && is_for_people && unit->tests_openmp && !unit->dialect.has_openmp)
        return failure(error,
                       "%s: the program tests _OPENMP, so the -fopenmp that emitted code needs would change "
                       "its meaning; add -fopenmp to the flags if that is intended, or build with heddle cc",
                       request->path);
    if (edits->len > 0 && !front_agrees_with_compiler(&source, unit, error))
        return false;
    answer_with_decision(request, decision);
    if (!is_for_report(request))
        answer_with_text(unit, edits, instrument_timers(decision, instruments),
                         is_for_people ? EMIT_FOR_PEOPLE : EMIT_FOR_COMPILER);
    return true;
}

static void *serve(void *data)
{
    /* The last third of the time is for the loop in hand, the preprocessor and the emitter. */
    gint64 deadline = g_get_monotonic_time() + settings_time_limit() * G_TIME_SPAN_SECOND * 2 / 3;
    g_autoptr(GError) error = NULL;

    if (!run_pipeline(data, deadline, &error))
        answer(EXCHANGE_FAILURE, error->message, -1);
    arena_release();
    return NULL;
}

static void set_limits(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* a message to the terminal must not stop this background process */
    alarm(settings_time_limit());
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#ifndef __SANITIZE_ADDRESS__
    setrlimit(RLIMIT_DATA, &(struct rlimit){(rlim_t)MEMORY_MIB << 20, (rlim_t)MEMORY_MIB << 20});
#endif
    /* Otherwise libclang parses on a thread of its own, whose stack is 8 MiB. */
    g_setenv("LIBCLANG_NOTHREADS", "1", true);
}

static AnalysisRequest *read_request(int count, char **words)
{
    static char *compiler[] = {"cc", NULL};

    if (count >= 4 && g_str_equal(words[1], "--ask"))
        return arena_copy(
            &((AnalysisRequest){ANALYSIS_TO_ANSWER, words[3], NULL, words + 4, compiler,
                                settings_text("HEDDLE_PLAN"), true, words + count, .question = words[2]}));
    exchange = count == 2 ? words[1] : NULL;
    return exchange ? exchange_read_request(arena_printf("%s/" EXCHANGE_REQUEST, exchange)) : NULL;
}

int main(int argc, char **argv)
{
    AnalysisRequest *request = read_request(argc, argv);

    if (!request) {
        fputs("heddle-analyze is a part of heddle; see heddle --help\n", stderr);
        return 2;
    }
    set_limits();

    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)STACK_MIB << 20);
    return pthread_create(&thread, &attributes, serve, request) != 0 || pthread_join(thread, NULL) != 0;
}
