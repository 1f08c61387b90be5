/* tasks: divides a run of statements among threads. Where the run is a region of its own, model/tasks.c
 * applies it. With `first`, the run lies in the body of the region's loop, whose assumptions then hold for
 * it. */
#include "transform/lower/tasks.h"
#include "ir/walk.h"
#include "transform/steps/step.h"

static const char *find_statements(const Region *region, const StepCall *call, GPtrArray *statements)
{
    const Node *body = region->original->child[LOOP_BODY];
    long first = step_number(call, "first", 1) - 1, count = step_number(call, "statements", 2);

    if (body->kind != NODE_BLOCK || count > TASKS_MOST_STATEMENTS || first + count > body->count)
        return "the run cannot have that many statements";
    for (long index = first; index < first + count; index++) {
        const char *reason = tasks_refuse_statement(region->program, body->child[index]);
        if (reason)
            return reason;
        if (index > first &&
            !tasks_are_adjacent(region->program->unit, body->child[index - 1], body->child[index]))
            return "a directive stands between the statements";
        g_ptr_array_add(statements, body->child[index]);
    }
    return NULL;
}

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *statements = arena_list();
    const char *reason = NULL;

    if (!step_option(call, "first") || !ir_is_loop(region->original))
        return "it is for a run of statements, not for a loop";
    if (region->loop != region->original || region->is_substituted || step_option(call, "phases"))
        return "in a loop it takes no phases, and can follow only `assume`";
    if ((reason = find_statements(region, call, statements)))
        return reason;
    region->original = tasks_span(statements);
    region->loop = tasks_as_loop(region->program->unit, statements);
    region->graph = graph_build(region->program, region->function, region->loop);
    Run *run = tasks_read_run(region->graph, statements, &reason);
    if (!run)
        return reason;
    each (Loop, loop, run->loops)
        run->cycles[loop_index] = lower_guess_task(loop, region->graph->nest);
    region->run = run;
    return tasks_divide(run, 0, (int)statements->len)->len < 2 ? "the statements depend on each other" : NULL;
}

const Step step_tasks = {"tasks",
                         "tasks [statements=COUNT] [phases=N,...] [first=N]",
                         PHASE_SOURCE,
                         0,
                         0,
                         "statements=[1-9][0-9]?|phases=[1-9][0-9]?(,[1-9][0-9]?)*|first=" STEP_COUNT,
                         apply};
