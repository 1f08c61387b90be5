/* analyze.c: the program heddle-analyze, which takes one file through the front end, the decision and the
 * emitter. Its one argument is the folder of exchange.h. */
#include "driver/accounts.h"
#include "driver/analysis.h"
#include "driver/charts.h"
#include "driver/exchange.h"
#include "driver/failure.h"
#include "driver/project/project.h"
#include "driver/settings.h"
#include "emit/emit.h"
#include "front/front.h"
#include "ir/arena.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STACK_MIB = 512, MEMORY_MIB = 4096 };

static const char *exchange;

static void answer(const char *name, const char *text, gssize length)
{
    g_autofree char *path = g_build_filename(exchange, name, NULL);
    g_autoptr(GError) error = NULL;

    if (!scratch_write(path, text, length, &error)) {
        fprintf(stderr, "heddle: %s\n", error->message);
        _exit(EXIT_FAILURE);
    }
}

static void answer_with_json(const char *name, json_t *value)
{
    answer(name, arena_adopt(json_dumps(value, JSON_COMPACT), free), -1);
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
        Edit edit = {account->function, account->original, account->action, account->replacement, NULL};

        if (edit.replacement)
            g_ptr_array_add(edits, arena_copy(&edit));
        each (const Node, name, account->renamed)
            g_ptr_array_add(edits, arena_copy(&((Edit){.original = name, .name = account->new_name})));
    }
    return edits;
}

static void answer_with_decision(const AnalysisRequest *request, const Decision *decision)
{
    g_autoptr(GString) refusals = g_string_new(NULL);

    each (const char, refusal, decision->refusals)
        g_string_append_printf(refusals, "%s%s", refusals->len ? "\n" : "", refusal);
    answer(EXCHANGE_REFUSALS, refusals->str, -1);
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

static void answer_with_text(const Unit *unit, const GPtrArray *edits, EmitPurpose purpose)
{
    if (!edits->len && !(unit->offers && unit->offers->len))
        return;

    g_autoptr(GString) text = emit_unit(unit, edits, purpose);
    answer(EXCHANGE_TEXT, text->str, text->len);
    if (!edits->len)
        answer(EXCHANGE_ONLY_OFFERS, "", 0);
    if (unit->premises)
        answer(EXCHANGE_PREMISES, "", 0);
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

    DecideRequest question = {.plan = plan,
                              .is_for_people = request->purpose == ANALYSIS_TO_EMIT,
                              .is_forced = settings_is_forced(),
                              .wants_reasons = is_for_report(request),
                              .wants_charts = request->purpose == ANALYSIS_TO_CHART,
                              .deadline = deadline};
    const Decision *decision = decide(request, &source, unit, &question);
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
        answer_with_text(unit, edits, is_for_people ? EMIT_FOR_PEOPLE : EMIT_FOR_COMPILER);
    return true;
}

static const char *keep_unless_empty(char *text)
{
    arena_adopt(text, g_free);
    return *text ? text : NULL;
}

static void *serve(void *packed)
{
    /* The last third of the time is for the loop in hand, the preprocessor and the emitter. */
    gint64 deadline = g_get_monotonic_time() + settings_time_limit() * G_TIME_SPAN_SECOND * 2 / 3;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) flags = NULL;
    g_auto(GStrv) compiler = NULL;
    g_auto(GStrv) companions = NULL;
    char *path = NULL, *folder = NULL, *plan_path = NULL, *database = NULL, *cache = NULL;
    guint32 purpose = 0;
    gboolean is_whole_program = false;

    g_variant_get(packed, EXCHANGE_REQUEST_FORMAT, &purpose, &path, &folder, &flags, &compiler, &plan_path,
                  &is_whole_program, &companions, &database, &cache);

    AnalysisRequest request = {purpose,
                               arena_adopt(path, g_free),
                               keep_unless_empty(folder),
                               flags,
                               compiler,
                               keep_unless_empty(plan_path),
                               is_whole_program,
                               companions,
                               keep_unless_empty(database),
                               keep_unless_empty(cache)};
    if (!run_pipeline(&request, deadline, &error))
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

int main(int argc, char **argv)
{
    g_autofree char *path = argc == 2 ? g_build_filename(argv[1], EXCHANGE_REQUEST, NULL) : NULL;
    char *data = NULL;
    size_t size = 0;

    if (!path || !g_file_get_contents(path, &data, &size, NULL)) {
        fputs("heddle-analyze is a part of heddle; see heddle --help\n", stderr);
        return 2;
    }
    exchange = argv[1];
    set_limits();

    g_autoptr(GVariant) packed =
        g_variant_new_from_data(G_VARIANT_TYPE(EXCHANGE_REQUEST_TYPE), data, size, false, g_free, data);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)STACK_MIB << 20);
    return pthread_create(&thread, &attributes, serve, packed) != 0 || pthread_join(thread, NULL) != 0;
}
