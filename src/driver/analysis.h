/* analysis.h: one file's way from text to parallel text, run whole in a child process.
 *
 * The child is the program heddle-analyze, which lies beside heddle and alone loads libclang. So a crash or
 * a time-out costs one file its parallel code, and a command that needs no analysis starts quickly. */
#pragma once

#include "driver/scratch.h"
#include "plan/plan.h"

#include <jansson.h>

enum { ANALYSIS_LARGEST_FILE_MIB = 32 };

typedef enum {
    ANALYSIS_TO_COMPILE,  /* gives text for the compiler */
    ANALYSIS_TO_EMIT,     /* gives text for people, and the plan */
    ANALYSIS_TO_EXPLAIN,  /* gives the loops */
    ANALYSIS_TO_CHART,    /* gives the loops, and the graphs of kernels */
    ANALYSIS_TO_ANSWER,   /* gives the answer to a search's question */
    ANALYSIS_TO_SIMULATE, /* gives the answer to a job of simulation.h, which is the question */
} AnalysisPurpose;

typedef struct {
    AnalysisPurpose purpose;
    const char *path;
    const char *folder; /* where the compiler would run; NULL is the current one, else `path` is absolute */
    char **flags;       /* as in FrontRequest */
    char **compiler;    /* as in FrontRequest */
    const char *plan_path; /* NULL lets the cost model decide */
    bool is_whole_program; /* with its companions */

    /* The rest of its project. Text for people relies on no other file, since any may be edited later. */
    char **companions;    /* the C files that are compiled with the same flags, perhaps itself too; or NULL */
    const char *database; /* a compile_commands.json by its absolute path; or NULL */
    const char *cache;    /* an absolute folder for what is learnt of them; NULL leaves the project aside */
                          /* JSON text, for tuning; else NULL. */
    const char *question; /* see search/answer.h */
    const char *instruments; /* see instrument/instrument.h */
} AnalysisRequest;

typedef struct {
    char *failure;     /* why the file stays as written, starting with its place; NULL if it was analyzed */
    bool is_fault;     /* the failure is heddle's own: a crash */
    GBytes *text;      /* the changed file; NULL if nothing changed */
    json_t *loops;     /* as accounts.h gives them; NULL unless asked for */
    json_t *charts;    /* as charts.h gives them; NULL unless asked for */
    json_t *answer;    /* to the question, if there was one */
    Plan *plan;        /* what was applied; NULL unless asked for */
    char **refusals;   /* as in Decision; never NULL */
    char *notices;     /* as in Decision, one on each line; or NULL */
    char *warning;     /* why the database was not used; or NULL */
    bool only_offers;  /* the text's one change is that it exports facts for other files */
    bool has_premises; /* it tests such facts */
} Analysis;

Analysis *analysis_run(const AnalysisRequest *request, Scratch *scratch);
Analysis *analysis_failed(char *failure); /* takes the message */
void analysis_print_warning(const Analysis *analysis);
void analysis_print_notices(const Analysis *analysis); /* those that this process has not printed yet */
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

/* Reads a plan and checks the form of its steps. */
Plan *analysis_read_plan(const char *path, GError **error);
