/* decide.h: what becomes of each loop of a unit, by a stored plan or by the cost model. */
#pragma once

#include "analysis/loops.h"
#include "analysis/symbolic/nest.h"
#include "plan/plan.h"
#include "transform/lower/lower.h"

typedef struct Decision Decision;

typedef struct {
    const Plan *plan;   /* NULL lets the cost model decide; else only its regions are changed */
    bool is_for_people; /* the result may be built with other settings, so an #if must not cut a region */
    bool is_forced;     /* HEDDLE_FORCE */
    bool wants_reasons; /* also analyze the loops that cannot pay, to explain them */
    gint64 deadline;    /* on g_get_monotonic_time(); loops not reached by then stay as written */
    bool wants_charts;  /* also draw up the graphs of kernels */

    /* Called with the decision while the facts behind it still stand; may be NULL. `sites` are of Site. */
    void (*inspect)(const Program *program, const GPtrArray *sites, Decision *decision, void *data);
    void *data;
} DecideRequest;

typedef struct {
    Span span;
    const char *text; /* such as "total[i] is written here" */
} Remark;

typedef struct {
    const char *reason;
    GPtrArray *remarks; /* of Remark: both accesses of a dependence, or the one construct in the way */
    const char *remedy; /* what would remove it */
} Obstacle;

typedef enum {
    VERDICT_SEQUENTIAL,   /* an obstacle keeps it as written */
    VERDICT_UNPROFITABLE, /* it could run in parallel, but would not gain */
    VERDICT_OFF,          /* the user opted out, or threads it already */
    VERDICT_INSIDE,       /* part of an enclosing loop's region */
    VERDICT_RESTRUCTURED, /* changed for caches or vector units, on one thread */
    VERDICT_PARALLEL,
} Verdict;

/* A declaration that a function needs before it. */
typedef struct {
    const Function *function;
    const Node *place;
    Node *code; /* holds `place` */
} Prelude;

typedef struct {
    const Function *function;
    const Node *loop;
    const char *name; /* as a region of a plan */
    const char *computes;
    Verdict verdict;
    const char *action;   /* the verdict in a phrase */
    GPtrArray *steps;     /* of strings: the lines of its plan */
    GPtrArray *checks;    /* of strings: what is tested at run time */
    GPtrArray *obstacles; /* of Obstacle */

    /* For the loop that starts a changed region, and NULL for others. */
    const Node *original; /* the statement that `replacement` stands for */
    Node *replacement;
    GPtrArray *stages;  /* of strings, for a pipeline */
    GPtrArray *renamed; /* of Node: names of a function that give way to `new_name`; may be NULL */
    const char *new_name;
    GPtrArray *preludes;    /* of Prelude; may be NULL */
    GPtrArray *assumptions; /* of strings: a sentence for each that the region relies on; may be NULL */
} Account;

struct Decision {
    GPtrArray *accounts; /* of Account: every loop of the main file, in source order */
    Plan *plan;          /* what was applied; the arena owns it */
    GPtrArray *refusals; /* of strings, each with its line of the plan: regions not found, illegal steps */
    GPtrArray *charts;   /* of Chart; NULL unless asked for */
    GPtrArray *notices;  /* of strings that start with `note:` or `warning:`, on risky regions not in use */
};

Decision *decide_unit(const Unit *unit, const DecideRequest *request);

/* Whether the loop's text and the user allow a region there. */
bool decide_may_change(const Site *site);

/* For a region that is no loop: a sequential account, and putting it in its place among the others. */
Account *decide_new_account(const Function *function, const Node *start, const char *name);
void decide_add_account(Decision *decision, Account *account);
void decide_accept(Account *account, const Region *region, const Lowered *lowered);

/* The region of the request's plan that has this name, or NULL; and a complaint about one of its lines. */
const PlanRegion *decide_find_region(const DecideRequest *request, const Unit *unit, const char *name);
void decide_refuse(const DecideRequest *request, Decision *decision, int line, const char *name,
                   const char *reason);

/* Checks the names, operands and options of all steps, with no program. An error starts with its place. */
bool decide_check_plan(const Plan *plan, GError **error);
