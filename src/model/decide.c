#include "model/decide.h"

#include "analysis/loops.h"
#include "ir/jumps.h"
#include "ir/walk.h"
#include "model/account.h"
#include "model/approvals.h"
#include "model/charts.h"
#include "model/nesting.h"
#include "model/recursion.h"
#include "model/tasks.h"
#include "plan/risks.h"

typedef struct {
    Program program;
    const DecideRequest *request;
    Decision *decision;
    GHashTable *accounts; /* Site to Account */
} Decider;

/* Settles the loops that nothing may change. */
static bool is_untouchable(const DecideRequest *request, const Site *site, Account *account)
{
    const Node *loop = site->loop;

    if (site->function->is_off || loop->is_off || loop->is_openmp) {
        account->verdict = VERDICT_OFF;
        account->action =
            loop->is_openmp ? "left to its OpenMP directive" : "turned off by #pragma heddle off";
    } else if (site->function->is_irregular) {
        account_add_obstacle(account,
                             "its function uses setjmp, alloca, a computed goto, old-style parameters, or "
                             "attributes or pragmas that change its code",
                             NULL, NULL, "move the loop into a function of its own");
    } else if (!(loop->span.is_exact || (loop->span.crosses_branches && !request->is_for_people)) ||
               loop->has_directive) {
        account_add_obstacle(
            account,
            loop->has_directive ? "a pragma must stay next to it"
                                : "a macro or an #if does not begin and end where the loop does",
            NULL, NULL,
            loop->has_directive ? "remove the pragma" : "write the loop out, or move it into a function");
    } else if (ir_find_kind(loop, NODE_LABEL)) {
        account_add_obstacle(account, "it holds a label", ir_find_kind(loop, NODE_LABEL), "the label is here",
                             "use if or continue in place of goto");
    } else {
        return false;
    }
    return true;
}

bool decide_may_change(const Site *site)
{
    return !is_untouchable(&(DecideRequest){0}, site,
                           decide_new_account(site->function, site->loop, site->name));
}

static bool is_unknown(const Node *node, const void *program)
{
    return node->kind == NODE_OPAQUE ||
           (node->kind == NODE_CALL &&
            effects_of_call(((const Program *)program)->summaries, node)->flags & EFFECT_UNKNOWN);
}

static bool binds_order(const Node *node, const void *program)
{
    return node->kind == NODE_CALL && effects_of_call(((const Program *)program)->summaries, node)->flags &
                                          (EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD);
}

/* Most loops of most programs fail here, before any graph is built. */
static bool is_hopeless(const Decider *decider, const Node *loop)
{
    bool keeps_order = loop->kind == NODE_DO || !loop->child[LOOP_CONDITION] ||
                       ir_find_exit(loop->child[LOOP_BODY], JUMP_BREAK | JUMP_FAR) ||
                       ir_find(loop, binds_order, &decider->program);

    return ir_find(loop, is_unknown, &decider->program) || ir_is_macro_wrapper(loop) ||
           (keeps_order && !decider->request->is_forced && !pipeline_may_pay(loop));
}

void decide_accept(Account *account, const Region *region, const Lowered *lowered)
{
    account->verdict = lowered->is_threaded ? VERDICT_PARALLEL : VERDICT_RESTRUCTURED;
    account->action = account_action(region, lowered);
    account->checks = lowered->checks;
    account->stages = pipeline_describe(region);
    account->assumptions = approvals_describe(region->program);
    account->original = region->original;
    account->replacement = lowered->code;
    each (char *, words, region->steps)
        g_ptr_array_add(account->steps, arena_adopt(g_strjoinv(" ", words), g_free));
}

static void decide_by_model(Decider *decider, const Site *site, Account *account)
{
    if (!decider->request->wants_reasons && is_hopeless(decider, site->loop))
        return;
    Proposal proposal =
        planner_propose(&decider->program, site->function, site->loop, decider->request->is_forced);
    if (proposal.lowered && !decider->request->is_forced && nesting_recurses(site->function, site->loop)) {
        proposal.lowered = NULL;
        proposal.declined = "it calls its own function, so its tests would run at every level";
    }
    if (proposal.lowered && !decider->request->plan) {
        decide_accept(account, proposal.region, proposal.lowered);
    } else if (proposal.lowered || proposal.declined) {
        account->verdict = VERDICT_UNPROFITABLE;
        account->action =
            arena_printf("%s", proposal.lowered ? "the plan leaves it alone" : proposal.declined);
    }
    if (decider->request->wants_reasons)
        account_describe(account, &proposal);
}

void decide_refuse(const DecideRequest *request, Decision *decision, int line, const char *name,
                   const char *reason)
{
    const char *path = request->plan->path;

    g_ptr_array_add(decision->refusals,
                    arena_printf("%s:%d: %s: %s", path ? path : "plan", line, name, reason));
}

/* Vector code can be refused only when it is written. That is the fault of the first step to cause it. */
static int line_of_refusal(const Region *region, const PlanRegion *planned, const char *refusal)
{
    each (PlanStep, step, planned->steps) {
        const char *reason = NULL;
        if (!(region = region_apply(region, step->words, &reason)))
            break;
        if ((g_str_equal(step->words[0], "jam") || g_str_equal(step->words[0], "vectorize")) &&
            !lower_region(region, &reason) && g_str_equal(reason, refusal))
            return step->line;
    }
    return planned->line;
}

static void decide_by_plan(Decider *decider, const Site *site, Account *account, const PlanRegion *planned)
{
    polyhedra_start();
    const Region *region =
                     region_new(&decider->program, site->function, site->loop, decider->request->is_forced),
                 *first = region;
    const char *reason = region->graph->failure ? region->graph->complaint : NULL;
    int line = planned->line;

    each (PlanStep, step, planned->steps)
        if (!reason && !(region = region_apply(region, step->words, &reason))) {
            reason = arena_printf("cannot apply '%s': %s", step->words[0], reason);
            line = step->line;
        }
    bool is_applied = !reason;
    Lowered *lowered = is_applied ? lower_region(region, &reason) : NULL;
    if (!lowered) {
        decide_refuse(decider->request, decider->decision,
                      is_applied ? line_of_refusal(first, planned, reason) : line, site->name, reason);
        account_add_obstacle(account, reason, NULL, NULL, "change the plan");
        return;
    }
    decide_accept(account, region, lowered);
    if (decider->request->wants_reasons)
        account_describe(account, &(Proposal){first, lowered, .kernels = kernels_find(first->graph)});
}

const PlanRegion *decide_find_region(const DecideRequest *request, const Unit *unit, const char *name)
{
    const Plan *plan = request->plan;

    if (plan)
        each (PlanRegion, region, plan->regions)
            if (g_str_equal(region->name, name) && plan_region_is_in(plan, region, unit->path))
                return region;
    return NULL;
}

static const Account *enclosing_region(const Decider *decider, const Site *site)
{
    for (site = site->parent; site; site = site->parent) {
        const Account *account = g_hash_table_lookup(decider->accounts, site);
        if (account->replacement)
            return account;
    }
    return NULL;
}

Account *decide_new_account(const Function *function, const Node *start, const char *name)
{
    return arena_copy(&((Account){function, start, name, NULL, VERDICT_SEQUENTIAL, "sequential", arena_list(),
                                  arena_list(), .obstacles = arena_list()}));
}

void decide_add_account(Decision *decision, Account *account)
{
    guint place = decision->accounts->len;

    while (place &&
           ((Account *)decision->accounts->pdata[place - 1])->loop->span.begin >= account->loop->span.begin)
        place--;
    g_ptr_array_insert(decision->accounts, (int)place, account);
}

static void decide_site(Decider *decider, const Site *site)
{
    Account *account = decide_new_account(site->function, site->loop, site->name);
    const Account *outer = enclosing_region(decider, site);
    const PlanRegion *planned = decide_find_region(decider->request, decider->program.unit, site->name);
    bool has_steps = planned && planned->steps->len;

    g_hash_table_insert(decider->accounts, (void *)site, account);
    g_ptr_array_add(decider->decision->accounts, account);
    if (outer) {
        account->verdict = VERDICT_INSIDE;
        account->action = arena_printf("part of %s", outer->name);
        if (has_steps)
            decide_refuse(decider->request, decider->decision, planned->line, site->name,
                          arena_printf("it lies inside the region %s", outer->name));
    } else if (is_untouchable(decider->request, site, account)) {
        if (has_steps)
            decide_refuse(decider->request, decider->decision, planned->line, site->name,
                          account->obstacles->len ? ((Obstacle *)account->obstacles->pdata[0])->reason
                                                  : account->action);
    } else if (g_get_monotonic_time() > decider->request->deadline) {
        account_add_obstacle(account, "the time for analyzing this file ran out", NULL, NULL,
                             "split the file");
    } else if (has_steps) {
        decide_by_plan(decider, site, account, planned);
    } else if (!decider->request->plan || decider->request->wants_reasons) {
        decide_by_model(decider, site, account);
    }
}

/* Without a team to start, the other steps pay on far smaller inputs. */
static void drop_threads(const Decider *decider, Account *account)
{
    polyhedra_start();

    const Region *region = region_new(&decider->program, account->function, (Node *)account->loop, false);
    const char *reason = NULL;
    each (const char, step, region->graph->failure ? NULL : account->steps)
        if (!g_regex_match_simple("^(parallel|wavefront) ", step, 0, 0) && !planner_try(&region, "%s", step))
            return;

    const Lowered *lowered = region->steps->len ? lower_region(region, &reason) : NULL;
    if (lowered) {
        account->steps = arena_list();
        decide_accept(account, region, lowered);
    }
}

static void record_plan(Decider *decider)
{
    const Plan *given = decider->request->plan;

    each (Account, account, decider->decision->accounts) {
        if (!account->replacement)
            continue;
        PlanRegion *planned =
            plan_add_region(decider->decision->plan, decider->program.unit->path, account->name);
        each (char, step, account->steps)
            plan_add_line(planned, step);
    }
    if (given)
        each (PlanRegion, planned, given->regions) {
            bool is_found = !plan_region_is_in(given, planned, decider->program.unit->path);
            each (Account, account, decider->decision->accounts)
                is_found |= g_str_equal(account->name, planned->name);
            if (!is_found)
                decide_refuse(decider->request, decider->decision, planned->line, planned->name,
                              "the file has no such loop");
        }
}

Decision *decide_unit(const Unit *unit, const DecideRequest *request)
{
    PointsTo *points_to = points_to_new(unit);
    Decision decision = {arena_list(), arena_adopt(plan_new(), (GDestroyNotify)plan_free),
                         .refusals = arena_list(), .notices = arena_list()};
    Decider decider = {{unit, points_to, summaries_new(unit, points_to), NULL, arena_table()},
                       request,
                       arena_copy(&decision),
                       arena_table()};
    GPtrArray *sites = loops_find(unit);

    decider.request = request = approvals_settle(&decider.program, sites, request, decider.decision);
    each (Site, site, sites)
        decide_site(&decider, site);
    if (request->wants_charts)
        decider.decision->charts = charts_draw(&decider.program, sites, request->deadline);
    if (!request->plan && !request->is_forced)
        each (Account, account, nesting_drop_idle_regions(unit, decider.decision->accounts))
            drop_threads(&decider, account);
    tasks_decide(&decider.program, request, decider.decision);
    recursion_decide(&decider.program, request, decider.decision);
    if (!request->plan && !request->is_forced)
        nesting_drop_under_recursion(unit, decider.decision->accounts);
    record_plan(&decider);
    if (request->inspect)
        request->inspect(&decider.program, sites, decider.decision, request->data);
    polyhedra_stop();
    return decider.decision;
}

static bool check_regions(const Plan *plan, const GPtrArray *regions, GError **error)
{
    each (PlanRegion, region, regions)
        each (PlanStep, step, region->steps) {
            const char *reason =
                regions == plan->risks && plan_is_note(step) ? NULL : region_check_step(step->words);
            if (reason) {
                g_set_error(error, g_quark_from_static_string("heddle-plan"), 0, "%s:%d: %s",
                            plan->path ? plan->path : "plan", step->line, reason);
                return false;
            }
        }
    return true;
}

bool decide_check_plan(const Plan *plan, GError **error)
{
    return check_regions(plan, plan->regions, error) && check_regions(plan, plan->risks, error);
}
