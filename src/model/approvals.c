#include "model/approvals.h"

#include "analysis/assumptions/fingerprint.h"
#include "analysis/assumptions/trust.h"
#include "analysis/loops.h"
#include "plan/risks.h"
#include "transform/lower/lower.h"

static const char *find_lapse(const Program *program, const Site *site, const PlanRegion *risky)
{
    const char *code = fingerprint_of(contacts_find(program, site->function, site->loop));

    each (PlanStep, step, risky->steps)
        if (plan_is_assumption(step) && g_strcmp0(plan_step_option(step, "code"), code) != 0)
            return "the approval has lapsed, since the loop, a callee, or code that sets its pointers and "
                   "indices has changed";
    return NULL;
}

static const char *find_refusal(const Program *program, const Site *site, const PlanRegion *planned,
                                bool is_forced)
{
    polyhedra_start();
    const Region *region = region_new(program, site->function, site->loop, is_forced);
    const char *reason = region->graph->failure ? region->graph->complaint : NULL;

    each (PlanStep, step, planned->steps)
        if (!reason && !(region = region_apply(region, step->words, &reason)))
            reason = arena_printf("cannot apply '%s': %s", step->words[0], reason);
    return reason || !lower_region(region, &reason) ? reason : NULL;
}

static PlanRegion *without_notes(const PlanRegion *risky)
{
    PlanRegion *region = (PlanRegion *)arena_copy(risky);

    region->steps = arena_list();
    each (PlanStep, step, risky->steps)
        if (!plan_is_note(step))
            g_ptr_array_add(region->steps, step);
    return region;
}

static void displace(Plan *plan, const Unit *unit, PlanRegion *risky)
{
    GPtrArray *kept = arena_list();

    each (PlanRegion, region, plan->regions)
        if (!plan_names_nest(region->name, risky->name) || !plan_region_is_in(plan, region, unit->path))
            g_ptr_array_add(kept, region);
    g_ptr_array_add(kept, risky);
    plan->regions = kept;
}

static const Site *find_site(const GPtrArray *sites, const char *name)
{
    each (Site, site, sites)
        if (g_str_equal(site->name, name))
            return site;
    return NULL;
}

const DecideRequest *approvals_settle(const Program *program, const GPtrArray *sites,
                                      const DecideRequest *request, Decision *decision)
{
    if (!request->plan || !request->plan->risks->len)
        return request;

    DecideRequest *settled = (DecideRequest *)arena_copy(request);
    Plan *plan = (Plan *)arena_copy(request->plan);
    const char *path = plan->path ? plan->path : "plan";

    settled->plan = plan;
    each (PlanRegion, risky, plan->risks) {
        ReviewState state = plan_region_state(risky);
        if (state == REVIEW_REJECTED || !plan_region_is_in(plan, risky, program->unit->path))
            continue;
        if (state == REVIEW_WAITING) {
            g_ptr_array_add(
                decision->notices,
                arena_printf("note: a review is waiting, and until then only proven plans are used "
                             "for its loops; run `heddle review %s`",
                             path));
            continue;
        }
        const Site *site = find_site(sites, risky->name);
        PlanRegion *region = without_notes(risky);
        const char *reason = site ? find_lapse(program, site, risky)
                                  : "the approval has lapsed, since the file has no such loop";
        if (reason || (reason = find_refusal(program, site, region, request->is_forced)))
            g_ptr_array_add(decision->notices,
                            arena_printf("warning: %s:%d: %s: %s; the proven plan is used until you run "
                                         "`heddle tune --risky` again",
                                         path, risky->line, risky->name, reason));
        else
            displace(plan, program->unit, region);
    }
    return settled;
}

GPtrArray *approvals_describe(const Program *program)
{
    const Trust *trust = program->trust;
    GPtrArray *sentences = arena_list();

    each (Assumption, assumption, trust ? trust->assumptions : NULL) {
        GPtrArray *examples = arena_list();
        for (guint index = 0; index < assumption->objects->len; index++)
            g_ptr_array_add(examples,
                            (void *)contact_describe(trust->contacts,
                                                     assumption_example(assumption, trust->contacts, index)));
        g_ptr_array_add(sentences, (void *)assumption_sentence(assumption, examples));
    }
    return sentences;
}
