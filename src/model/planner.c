#include "model/planner.h"

#include <stdio.h>
#include <time.h>

#include "ir/walk.h"
#include "model/strides.h"

enum { FEW_TRIPS = 8, HEAVY_ITERATION = 400, SMALL_CALLEES = 600 };
static const double LEAST_CYCLES = 40000;

/* HEDDLE_TRACE names a file for what the planner tries, to show why it chose as it did. */
static void trace(const Region *region, const char *step, const char *outcome)
{
    const char *path = g_getenv("HEDDLE_TRACE");
    FILE *file = path ? fopen(path, "a") : NULL;

    if (!file)
        return;
    fprintf(file, "%.3f s, %s:%u: %s: %s\n", (double)clock() / CLOCKS_PER_SEC, region->function->name,
            region->original->span.line, step, outcome);
    fclose(file);
}

bool planner_try(const Region **region, const char *format, ...)
{
    const char *reason = NULL;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) words = g_strsplit(g_strstrip(text), " ", -1);
    const Region *next = polyhedra_failed() ? NULL : region_apply(*region, words, &reason);
    trace(*region, text, next ? "applied" : reason ? reason : "out of time");
    if (next)
        *region = next;
    return next;
}

static bool has_uneven_iterations(const Nest *nest)
{
    each (Loop, loop, nest->loops)
        if (polynomial_mentions(polynomial_subtract(loop->end, loop->first), nest->root->counter))
            return true;
    bool is_heavy = false, branches = ir_find_kind(nest->source, NODE_CALL);
    each (Loop, loop, nest->loops)
        is_heavy |= loop->cycles > HEAVY_ITERATION;
    each (Access, access, nest->accesses)
        branches |= !access->scope->is_exact;
    return is_heavy && (branches || ir_find_kind(nest->source, NODE_WHILE));
}

/* Calls are analyzed in place anyway. Inlining is for their long loops, or for the vector units. */
static bool should_inline(const Nest *nest)
{
    int size = 0;

    each (Loop, loop, nest->loops)
        if (loop->is_in_callee && strides_trips(loop) >= STRIDES_SHORT_TRIPS)
            return true;
    each (Node, call, ir_collect(nest->source, NODE_CALL))
        size += call->child[0]->function ? ir_size(call->child[0]->function->body) : 0;
    return size && size <= SMALL_CALLEES;
}

static bool divides_counter(const Symbol *symbol, const void *counter)
{
    return symbol->divisor > 1 && symbol->divisor <= 3 && polynomial_mentions(symbol->operand, counter);
}

/* The period of buffers that are chosen by the counter, as in grid[t % 2]; or 0. */
static long buffer_period(const Nest *nest)
{
    each (Access, access, nest->loops->len > 1 ? nest->accesses : NULL) {
        const Symbol *part =
            polynomial_find(access->row ? access->row : access->offset, divides_counter, nest->root->counter);
        if (part && access->is_write &&
            !polynomial_is_invariant(polynomial_substitute(access->offset, part, polynomial_constant(0))))
            return part->divisor;
    }
    return 0;
}

/* After one round of a rotation, pointers that were swapped are back in place. */
static const Region *settle_buffers(const Region *region)
{
    const Nest *nest = region->graph->nest;
    int moving = 0;
    long period = buffer_period(nest);
    const Region *periodic = region;

    if (period && planner_try(&periodic, "unroll factor=%ld", period) &&
        !buffer_period(periodic->graph->nest))
        return periodic;

    each (Variable, variable, nest->assigned)
        moving += variable->type->kind == TYPE_POINTER && !loop_induction(nest->root, variable) &&
                  liveness_usage(nest->source->child[LOOP_BODY], variable).may_read_first;
    for (int factor = 2; factor <= MIN(moving, 3) && nest->loops->len > 1; factor++) {
        const Region *unrolled = region;
        if (planner_try(&unrolled, "unroll factor=%d", factor) &&
            unrolled->graph->nest->root->inductions->len >= nest->root->inductions->len + (guint)moving)
            return unrolled;
    }
    return region;
}

static const char *why_not_share(const Region *region)
{
    const Nest *nest = region->graph->nest;
    bool is_constant = true;
    double cycles = lower_guess_cycles(nest->root, nest, &is_constant);

    if (region->is_forced)
        return NULL;
    if (is_constant && cycles < LEAST_CYCLES)
        return "too little work to pay for threads";
    each (Loop, loop, nest->loops)
        if (strides_trips(nest->root) < FEW_TRIPS && loop->parent == nest->root &&
            strides_trips(loop) > 8 * FEW_TRIPS && !loop->is_in_callee &&
            !graph_dependences(region->graph, loop)->len)
            return "too few iterations; a loop inside it divides better";
    return NULL;
}

static bool finish(Proposal *proposal, const Region *region)
{
    const char *reason = NULL;
    Lowered *lowered = region ? lower_region(region, &reason) : NULL;

    trace(proposal->region, "writing the code", lowered ? "done" : reason ? reason : "no plan");
    if (lowered) {
        proposal->region = region;
        proposal->lowered = lowered;
    }
    proposal->failure = reason ? reason : proposal->failure;
    return lowered;
}

const Region *planner_share(const Region *region)
{
    const Nest *nest = region->graph->nest;

    return planner_try(&region, "parallel %s%s", nest->root->name,
                       has_uneven_iterations(nest) ? " schedule=dynamic" : "")
               ? region
               : NULL;
}

static bool is_independent(const Kernels *kernels)
{
    each (Kernel, kernel, kernels->kernels)
        if (kernel->kind != KERNEL_SCRATCH)
            return false;
    return kernels_allow_parallel(kernels);
}

/* isl's answers are worthless once it has run out of time, so the simple steps start from a new graph. */
static const Region *afresh(const Region *region)
{
    polyhedra_start();
    return region_new(region->program, region->function, region->original, region->is_forced);
}

static bool try_restructuring(Proposal *proposal, const Region *open, const Kernels *kernels)
{
    bool is_constant = true, is_parallel = kernels_allow_parallel(kernels);
    const Nest *nest = open->graph->nest;

    if (!open->program->unit->dialect.optimizes || region_resists_reordering(open) ||
        (is_parallel && !is_independent(kernels)) ||
        (lower_guess_cycles(nest->root, nest, &is_constant) < LEAST_CYCLES && is_constant &&
         !open->is_forced) ||
        (is_parallel && !restructure_may_pay(open)))
        return false;
    return finish(proposal, restructure(is_parallel ? open : settle_buffers(open), is_parallel));
}

static void try_respelling(const Region **open, Kernels **kernels)
{
    const Region *respelled = *open;

    if ((*kernels)->hazard || !(*kernels)->blockers->len || !respelled->graph->nest->root->is_counted ||
        !planner_try(&respelled, "respell"))
        return;
    Kernels *found = kernels_find(respelled->graph);
    if (kernels_allow_parallel(found)) {
        *open = respelled;
        *kernels = found;
    }
}

Proposal planner_propose(const Program *program, const Function *function, Node *loop, bool is_forced)
{
    polyhedra_start();
    const Region *region = region_new(program, function, loop, is_forced), *open = region;
    Proposal proposal = {.region = region};

    if (region->graph->failure)
        return proposal;
    proposal.kernels = kernels_find(region->graph);
    if (!proposal.kernels->hazard && region->graph->nest->root->is_counted &&
        should_inline(region->graph->nest))
        planner_try(&open, "inline");
    Kernels *kernels = open == region ? proposal.kernels : kernels_find(open->graph);
    try_respelling(&open, &kernels);
    if (try_restructuring(&proposal, open, kernels)) {
        if (!kernels_allow_parallel(kernels) && pipeline_may_beat(proposal.region))
            finish(&proposal, pipeline_plan(region));
        return proposal;
    }
    if (polyhedra_failed()) {
        open = region = proposal.region = afresh(region);
        if (region->graph->failure)
            return (Proposal){.region = region};
        kernels = proposal.kernels = kernels_find(region->graph);
    }

    bool is_parallel = kernels_allow_parallel(proposal.kernels);
    proposal.failure = NULL;
    if (!is_parallel && !kernels_allow_parallel(kernels)) {
        finish(&proposal, pipeline_plan(region));
        proposal.failure = NULL; /* the dependences are the obstacle to report */
        return proposal;
    }
    /* The user's own text is kept unless the vector units, or legality, need the callees inlined. */
    const Region *vectorized = program->unit->dialect.optimizes ? vectors_plan(open) : open;
    if ((proposal.declined = why_not_share(region))) {
        if (region_marks(vectorized, vectorized->graph->nest->root).lanes)
            finish(&proposal, vectorized);
        return proposal;
    }
    if (vectorized != open && finish(&proposal, planner_share(vectorized)))
        return proposal;
    if (!(is_parallel && finish(&proposal, planner_share(region))) && open != region)
        finish(&proposal, planner_share(open));
    return proposal;
}
