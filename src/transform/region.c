#include "transform/region.h"

#include <string.h>

#include "analysis/assumptions/assumption.h"
#include "partition/tasks.h"
#include "transform/steps/step.h"

static const Step *const steps[] = {
    &step_inline,     &step_unroll,   &step_substitute,  &step_expand,    &step_schedule,
    &step_distribute, &step_fuse,     &step_interchange, &step_skew,      &step_split,
    &step_tile,       &step_parallel, &step_wavefront,   &step_simd,      &step_vectorize,
    &step_jam,        &step_require,  &step_pipeline,    &step_privatize, &step_order,
    &step_respell,    &step_tasks,    &step_assume,      &step_gather,    &step_swap,
};

Region *region_new(const Program *program, const Function *function, Node *loop, bool is_forced)
{
    Region region = {program,
                     function,
                     loop,
                     is_forced,
                     arena_list(),
                     loop,
                     .graph = graph_build(program, function, loop),
                     .expansions = arena_list(),
                     .marked = arena_list(),
                     .minima = arena_list()};

    return arena_copy(&region);
}

Region *region_of_run(const Program *program, const Function *function, const GPtrArray *statements,
                      bool is_forced)
{
    Region *region = region_new(program, function, tasks_as_nest(program->unit, statements), is_forced);

    region->original = tasks_span(statements);
    return region;
}

Loop *region_loop(const Region *region, const char *name)
{
    each (Loop, loop, region->graph->nest->loops)
        if (!loop->is_in_callee && g_str_equal(loop->name, name))
            return loop;
    return NULL;
}

Marks region_marks(const Region *region, const Loop *loop)
{
    each (MarkedLoop, marked, region->marked)
        if (marked->loop == loop)
            return marked->marks;
    return (Marks){0};
}

const char *region_resists_reordering(const Region *region)
{
    const Nest *nest = region->graph->nest;

    if (!nest->root->is_counted)
        return "the loop's iterations are not known when it starts";
    each (Hazard, hazard, nest->hazards) {
        if (hazard->flags & (EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD))
            return "the nest has effects that keep their order";
        if (hazard->flags & EFFECT_SETS_ERRNO && effects_errno_is_observed(region->program->summaries))
            return "the order of its calls decides what errno holds";
    }
    return NULL;
}

static const Step *find_step(const char *name)
{
    for (size_t index = 0; index < G_N_ELEMENTS(steps); index++)
        if (g_str_equal(steps[index]->name, name))
            return steps[index];
    return NULL;
}

static StepCall call_of(char *const *words)
{
    StepCall call = {arena_list(), words};

    for (words++; *words; words++)
        if (!strchr(*words, '='))
            g_ptr_array_add(call.operands, *words);
    return call;
}

const char *region_check_step(char *const *words)
{
    const Step *step = find_step(words[0]);

    if (!step)
        return arena_printf("there is no step '%s'", words[0]);
    int count = (int)call_of(words).operands->len;
    bool is_right = count >= step->least && count <= step->most;
    is_right &= step != &step_assume || assumption_read(words);
    for (char *const *word = words + 1; *word; word++)
        if (strchr(*word, '=') &&
            !(step->options &&
              g_regex_match_simple(arena_printf("^(%s)$", step->options), *word, G_REGEX_RAW, 0)))
            return arena_printf("'%s' is no option of this step; write: %s", *word, step->usage);
    return is_right ? NULL
                    : arena_printf("wrong %soperands; write: %s", step == &step_assume ? "" : "number of ",
                                   step->usage);
}

static GPtrArray *copy_of(const GPtrArray *list)
{
    GPtrArray *copy = arena_list();

    g_ptr_array_extend(copy, (GPtrArray *)list, NULL, NULL);
    return copy;
}

static const char *enter_phase(Region *region, Phase phase)
{
    bool is_ordered = region->schedule || region->marked->len;

    if (region->pipeline || region->run)
        return arena_printf("no step can follow `%s`", region->run ? "tasks" : "pipeline");
    if (phase == PHASE_SOURCE && (is_ordered || region->expansions->len || region->minima->len))
        return "it must come before the steps that reorder or mark loops";
    if (phase == PHASE_ORDER && !region->schedule)
        return step_start_schedule(region);
    if (region->schedule)
        region->schedule = schedule_copy(region->schedule);
    return NULL;
}

Region *region_apply(const Region *region, char *const *words, const char **reason)
{
    if ((*reason = region_check_step(words)))
        return NULL;

    const Step *step = find_step(words[0]);
    Region *next = arena_copy(region);
    char **kept = arena_adopt(g_strdupv((char **)words), (GDestroyNotify)g_strfreev);
    StepCall call = call_of(kept);
    next->steps = copy_of(region->steps);
    next->expansions = copy_of(region->expansions);
    next->marked = copy_of(region->marked);
    next->minima = copy_of(region->minima);
    g_ptr_array_add(next->steps, kept);

    if (!(*reason = enter_phase(next, step->phase)))
        *reason = step->apply(next, &call);
    if (!*reason && next->loop != region->loop && next->graph == region->graph)
        next->graph = graph_build(next->program, next->function, next->loop);
    if (!*reason && next->graph->failure)
        *reason = next->graph->complaint;
    if (!*reason && next->schedule)
        *reason = schedule_verify(next->schedule);
    if (polyhedra_failed())
        *reason = "the nest is too complex to analyze in time";
    return *reason ? NULL : next;
}
