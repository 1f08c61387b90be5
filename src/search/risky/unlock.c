/* The techniques that a set of assumptions allows, each with the weakest subset that still allows it. */
#include "analysis/assumptions/trust.h"
#include "ir/walk.h"
#include "model/planner.h"
#include "partition/pipeline.h"
#include "partition/tasks.h"
#include "search/risky/candidates.h"

enum { MANY_THREADS = 8, MOST_RUNS = 24 };
static const double CLEARLY = 1.1, NEARLY = 0.98;

typedef struct {
    const Site *site;
    const Contacts *contacts;
    gint64 deadline;
    GPtrArray *unlocked;
} Locksmith;

static const Region *open_loop(const Locksmith *locksmith, const GPtrArray *assumptions)
{
    const Program *program =
        assumptions->len ? trust_grant(locksmith->contacts, assumptions) : locksmith->contacts->program;

    polyhedra_start();
    return region_new(program, locksmith->site->function, locksmith->site->loop, false);
}

/* The guesses for whole statements are too rough to compare, so the tasks with a loop or a call count alike.
 */
static double overlap_of(const Run *run)
{
    int heavy = 0;

    each (Task, task, tasks_divide(run, 0, (int)run->statements->len))
        heavy += ir_find(ir_block(task->statements), loops_is_work, NULL) != NULL;
    return heavy;
}

/* 0 if the steps are refused; for a pipeline or tasks, a guess at its speed-up. */
static double merit_of(const Locksmith *locksmith, const GPtrArray *assumptions, const GPtrArray *steps)
{
    const Region *region = open_loop(locksmith, assumptions);
    const char *reason = region->graph->failure ? region->graph->complaint : NULL;

    each (char *, words, steps)
        if (!reason)
            region = region_apply(region, words, &reason);
    if (reason || !lower_region(region, &reason))
        return 0;
    if (region->run)
        return overlap_of(region->run);
    return region->pipeline ? region->pipeline->weight / stages_time(&region->pipeline->stages, MANY_THREADS)
                            : MANY_THREADS;
}

/* Drops as many of `needs` from `first` up to `end` as can go, halves at a time. Returns how many went. */
static guint cut_down(const Locksmith *locksmith, Unlocked *unlocked, double least, guint first, guint end)
{
    GPtrArray *rest = arena_list();

    if (first == end || g_get_monotonic_time() > locksmith->deadline)
        return 0;
    each (Assumption, assumption, unlocked->needs)
        if (assumption_index < first || assumption_index >= end)
            g_ptr_array_add(rest, assumption);
    if (merit_of(locksmith, rest, unlocked->steps) >= least) {
        unlocked->needs = rest;
        return end - first;
    }
    if (end - first == 1)
        return 0;
    guint middle = (first + end) / 2, gone = cut_down(locksmith, unlocked, least, first, middle);
    return gone + cut_down(locksmith, unlocked, least, middle - gone, end - gone);
}

/* The boldest promises go first. */
static int by_boldness(const void *first, const void *second)
{
    static const int rank[ASSUMPTION_KINDS] = {[ASSUME_APART] = 0,
                                               [ASSUME_SCRATCH] = 1,
                                               [ASSUME_INDEPENDENT] = 2,
                                               [ASSUME_QUIET] = 3,
                                               [ASSUME_READ_FIRST] = 4};

    return rank[(*(Assumption *const *)first)->kind] - rank[(*(Assumption *const *)second)->kind];
}

static bool share_objects(const Assumption *first, const Assumption *second, guint count)
{
    for (guint index = 0; index < count; index++)
        if (first->objects->pdata[index] != second->objects->pdata[index])
            return false;
    return true;
}

/* A weaker promise is not worth a question of its own, if a bolder one about that object is asked anyway. */
static void spare_questions(Unlocked *unlocked, const GPtrArray *assumptions)
{
    each (Assumption, weak, unlocked->needs)
        each (Assumption, bold, weak->kind == ASSUME_READ_FIRST ? assumptions : NULL)
            each (Assumption, asked, bold->kind == ASSUME_INDEPENDENT ? unlocked->needs : NULL)
                if (asked->kind == bold->kind && share_objects(asked, weak, 1) &&
                    share_objects(bold, weak, 2))
                    unlocked->needs->pdata[weak_index] = bold;
}

static gboolean has_same_steps(const void *unlocked, const void *steps)
{
    const GPtrArray *own = ((const Unlocked *)unlocked)->steps, *other = steps;

    each (char *, words, own->len == other->len ? own : NULL)
        if (!g_strv_equal((const char *const *)words, other->pdata[words_index]))
            return false;
    return own->len == other->len;
}

static bool consider(const Locksmith *locksmith, const char *technique, const GPtrArray *assumptions,
                     GPtrArray *steps)
{
    Unlocked unlocked = {technique, arena_list(), steps};

    if (g_ptr_array_find_with_equal_func(locksmith->unlocked, steps, has_same_steps, NULL))
        return true;
    double merit = merit_of(locksmith, assumptions, steps);
    if (merit < CLEARLY || merit < CLEARLY * merit_of(locksmith, arena_list(), steps))
        return false;
    g_ptr_array_extend(unlocked.needs, (GPtrArray *)assumptions, NULL, NULL);
    g_ptr_array_sort(unlocked.needs, by_boldness);
    cut_down(locksmith, &unlocked, merit * NEARLY, 0, unlocked.needs->len);
    spare_questions(&unlocked, assumptions);
    g_ptr_array_add(locksmith->unlocked, arena_copy(&unlocked));
    return true;
}

static GPtrArray *steps_of(bool inlines, const char *last)
{
    GPtrArray *steps = arena_list();

    if (inlines)
        g_ptr_array_add(steps, arena_adopt(g_strsplit("inline", " ", -1), (GDestroyNotify)g_strfreev));
    g_ptr_array_add(steps, arena_adopt(g_strsplit(last, " ", -1), (GDestroyNotify)g_strfreev));
    return steps;
}

static bool is_about_order(const Assumption *assumption)
{
    return assumption->kind == ASSUME_INDEPENDENT || assumption->kind == ASSUME_READ_FIRST;
}

/* Promises about the order of iterations give more stages, which on few threads may cost more than they gain.
 * So the pipeline that needs only objects to be apart is offered too. */
static void consider_plain_pipeline(const Locksmith *locksmith, const GPtrArray *assumptions)
{
    Locksmith plain = {locksmith->site, locksmith->contacts, locksmith->deadline, arena_list()};
    GPtrArray *rest = arena_list();
    bool is_other = false;

    each (Unlocked, unlocked, locksmith->unlocked)
        each (Assumption, assumption, unlocked->needs)
            is_other |= is_about_order(assumption);
    each (Assumption, assumption, assumptions)
        if (!is_about_order(assumption))
            g_ptr_array_add(rest, assumption);
    if (is_other && rest->len && consider(&plain, "pipeline", rest, steps_of(false, "pipeline")))
        g_ptr_array_insert(locksmith->unlocked, 0, plain.unlocked->pdata[0]);
}

/* Of the runs in the loop's body that start and end with work, the shortest that overlaps most. */
static void consider_tasks(const Locksmith *locksmith, const Region *open, const GPtrArray *assumptions)
{
    const Node *body = locksmith->site->loop->child[LOOP_BODY];
    const char *best = NULL;
    double most = 1;
    int tries = 0;

    for (int count = 2; body->kind == NODE_BLOCK && count <= MIN(body->count, TASKS_MOST_STATEMENTS); count++)
        for (int first = 0; first + count <= body->count && tries < MOST_RUNS; first++) {
            const char *step = arena_printf("tasks first=%d statements=%d", first + 1, count);
            const Region *region = open;

            if (!ir_find(body->child[first], loops_is_work, NULL) ||
                !ir_find(body->child[first + count - 1], loops_is_work, NULL) ||
                g_get_monotonic_time() > locksmith->deadline)
                continue;
            tries++;
            polyhedra_start();
            if (planner_try(&region, "%s", step) && overlap_of(region->run) > most * CLEARLY) {
                most = overlap_of(region->run);
                best = step;
            }
        }
    if (best)
        consider(locksmith, "tasks", assumptions, steps_of(false, best));
}

static const char *technique_of(const Region *region)
{
    each (char *, words, region->steps)
        if (g_str_equal(words[0], "wavefront"))
            return "doacross";
    return region->pipeline ? "pipeline" : region->kernels ? "doall" : "model";
}

GPtrArray *candidates_unlock(const Program *program, const Site *site, const GPtrArray *assumptions,
                             gint64 deadline)
{
    Locksmith locksmith = {site, contacts_find(program, site->function, site->loop), deadline, arena_list()};
    const Region *open = open_loop(&locksmith, assumptions);

    if (open->graph->failure || !assumptions->len)
        return locksmith.unlocked;
    const char *sharing = arena_printf("parallel %s", open->graph->nest->root->name);
    Proposal proposal = planner_propose(open->program, site->function, site->loop, false);
    if (proposal.lowered)
        consider(&locksmith, technique_of(proposal.region), assumptions, proposal.region->steps);
    if (consider(&locksmith, "doall", assumptions, steps_of(false, sharing)) ||
        consider(&locksmith, "doall", assumptions, steps_of(true, sharing)))
        return locksmith.unlocked;
    consider(&locksmith, "pipeline", assumptions, steps_of(false, "pipeline"));
    consider(&locksmith, "pipeline", assumptions, steps_of(true, "pipeline"));
    consider_plain_pipeline(&locksmith, assumptions);
    consider_tasks(&locksmith, open, assumptions);
    return locksmith.unlocked;
}
