#include "driver/analysis.h"

#include "driver/exchange.h"
#include "driver/failure.h"
#include "driver/process.h"
#include "driver/settings.h"
#include "model/decide.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

Analysis *analysis_failed(char *failure)
{
    Analysis *analysis = g_new0(Analysis, 1);

    analysis->failure = failure;
    analysis->refusals = g_new0(char *, 1);
    return analysis;
}

void analysis_print_warning(const Analysis *analysis)
{
    if (analysis->warning)
        fprintf(stderr, "heddle: warning: %s; HEDDLE_PROJECT is ignored\n", analysis->warning);
}

void analysis_print_notices(const Analysis *analysis)
{
    g_auto(GStrv) notices = g_strsplit(analysis->notices ? analysis->notices : "", "\n", -1);

    for (char **notice = notices; *notice; notice++)
        if (!g_quark_try_string(*notice))
            fprintf(stderr, "heddle: %s\n", g_intern_string(*notice));
}

void analysis_free(Analysis *analysis)
{
    g_free(analysis->notices);
    g_free(analysis->failure);
    g_free(analysis->warning);
    g_bytes_unref(analysis->text);
    json_decref(analysis->loops);
    json_decref(analysis->charts);
    json_decref(analysis->answer);
    plan_free(analysis->plan);
    g_strfreev(analysis->refusals);
    g_free(analysis);
}

Plan *analysis_read_plan(const char *path, GError **error)
{
    g_autoptr(Plan) plan = plan_read(path, error);

    return plan && decide_check_plan(plan, error) ? g_steal_pointer(&plan) : NULL;
}

static bool check_source(const char *path, GError **error)
{
    GStatBuf status;

    if (g_stat(path, &status) != 0 || g_access(path, R_OK) != 0)
        return failure(error, "%s: cannot read the file: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return failure(error, "%s: not a regular file", path);
    if (status.st_size > (off_t)ANALYSIS_LARGEST_FILE_MIB << 20)
        return failure(error, "%s: heddle analyzes files of at most %d MiB", path, ANALYSIS_LARGEST_FILE_MIB);
    return true;
}

static bool write_request(const AnalysisRequest *request, const char *exchange, GError **error)
{
    g_autofree char *path = g_build_filename(exchange, EXCHANGE_REQUEST, NULL);

    g_mkdir(exchange, 0700);
    return exchange_write_request(request, path, error);
}

static char *read_part(const char *exchange, const char *name, size_t *length)
{
    g_autofree char *path = g_build_filename(exchange, name, NULL);
    char *contents = NULL;

    g_file_get_contents(path, &contents, length, NULL);
    return contents;
}

static bool has_part(const char *exchange, const char *name)
{
    g_autofree char *contents = read_part(exchange, name, NULL);

    return contents != NULL;
}

static Analysis *read_answer(const char *exchange)
{
    Analysis *analysis = g_new0(Analysis, 1);
    g_autofree char *refusals = read_part(exchange, EXCHANGE_REFUSALS, NULL);
    g_autofree char *loops = g_build_filename(exchange, EXCHANGE_LOOPS, NULL);
    g_autofree char *charts = g_build_filename(exchange, EXCHANGE_CHARTS, NULL);
    g_autofree char *plan = g_build_filename(exchange, EXCHANGE_PLAN, NULL);
    g_autofree char *answer = g_build_filename(exchange, EXCHANGE_ANSWER, NULL);
    size_t length = 0;
    char *text = read_part(exchange, EXCHANGE_TEXT, &length);

    analysis->failure = read_part(exchange, EXCHANGE_FAILURE, NULL);
    analysis->warning = read_part(exchange, EXCHANGE_WARNING, NULL);
    analysis->notices = read_part(exchange, EXCHANGE_NOTICES, NULL);
    analysis->only_offers = has_part(exchange, EXCHANGE_ONLY_OFFERS);
    analysis->has_premises = has_part(exchange, EXCHANGE_PREMISES);
    analysis->text = text ? g_bytes_new_take(text, length) : NULL;
    analysis->loops = json_load_file(loops, 0, NULL);
    analysis->charts = json_load_file(charts, 0, NULL);
    analysis->answer = json_load_file(answer, JSON_DECODE_ANY, NULL);
    analysis->plan = plan_read(plan, NULL);
    analysis->refusals = g_strsplit(refusals ? refusals : "", "\n", -1);
    return analysis;
}

static Analysis *explain_end(const char *path, const char *program, int status)
{
    if (status == PROCESS_SIGNALLED + SIGALRM)
        return analysis_failed(g_strdup_printf("%s: the analysis took more than %d s (HEDDLE_TIME_LIMIT)",
                                               path, settings_time_limit()));

    Analysis *analysis = analysis_failed(NULL);
    analysis->is_fault = true;
    if (status == PROCESS_NOT_STARTED)
        analysis->failure = g_strdup_printf("%s: cannot run %s", path, program);
    else if (status > PROCESS_SIGNALLED)
        analysis->failure =
            g_strdup_printf("%s: the analysis crashed (%s); HEDDLE_STRICT=1 shows its messages", path,
                            g_strsignal(status - PROCESS_SIGNALLED));
    else
        analysis->failure = g_strdup_printf(
            "%s: the analysis ended with status %d; HEDDLE_STRICT=1 shows its messages", path, status);
    return analysis;
}

Analysis *analysis_run(const AnalysisRequest *request, Scratch *scratch)
{
    const char *exchange = scratch_path(scratch, "analysis");
    g_autoptr(GError) error = NULL;

    if (!check_source(request->path, &error) || !write_request(request, exchange, &error))
        return analysis_failed(g_strdup(error->message));

    g_autofree char *own = process_own_path();
    g_autofree char *own_folder = g_path_get_dirname(own);
    g_autofree char *program = g_build_filename(own_folder, "heddle-analyze", NULL);
    ProcessOptions options = {"/dev/null", settings_is_strict() ? NULL : "/dev/null", .is_helper = true};
    int status = process_run((char *[]){program, (char *)exchange, NULL}, options);

    return status == 0 ? read_answer(exchange) : explain_end(request->path, program, status);
}
