/* A plan without assumptions must never give a wrong result. If one does, the program is not repeatable after
 * all, or reordered sums exceed the tolerance, or heddle has a bug. */
#include "trial/entry.h"

#include "ir/arena.h"

#include <string.h>

static Plan *part_of(const Plan *plan, guint first, guint end)
{
    Plan *part = arena_adopt(plan_copy(plan, NULL, NULL), (GDestroyNotify)plan_free);

    g_ptr_array_remove_range(part->regions, end, part->regions->len - end);
    g_ptr_array_remove_range(part->regions, 0, first);
    return part;
}

static bool is_faulty(Runner *runner, const Plan *plan)
{
    const Trial *trial = runner_check(runner, &(Recipe){.plan = plan});

    return trial->state == TRIAL_WRONG || trial->has_crashed;
}

static void report(Runner *runner, const Entry *entry, const Plan *part)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autofree char *text = plan_to_text(part);
    Plan *ordered = part_of(part, 0, part->regions->len);

    each (const PlanRegion, region, part->regions)
        g_string_append_printf(names, "%s%s in %s", region_index ? ", " : "", region->name, region->file);
    plan_set(ordered, "tolerance", NULL);
    if (plan_setting(part, "tolerance") && !is_faulty(runner, ordered)) {
        runner->listener.say(
            runner->listener.data,
            arena_printf("reordered sums in %s exceed the tolerance, so that plan is not used: %s",
                         names->str, entry->trial.note));
        return;
    }
    runner->faults++;
    runner->listener.say(
        runner->listener.data,
        arena_printf(
            "error: WRONG RESULT from a proven plan. Unless the program has undefined behaviour, this is a "
            "bug in heddle; please report it.\n  region: %s\n  %s\n  the plan that shows it: %s%s",
            names->str, entry->trial.note,
            runner_keep(runner, arena_printf("fault-%d.plan", entry->trial.number), text),
            strstr(entry->trial.note, "differs at line")
                ? "\n  If that line only shows a time, skip it with --ignore."
                : ""));
}

/* Compilers differ where C lets them, as in the order of arguments. */
static bool is_compilers_fault(Runner *runner, const Entry *entry)
{
    const Plan *plan = entry->trial.plan;
    const char *compiler = plan_setting(plan, "compiler");

    if (!compiler || (plan->regions->len && !is_faulty(runner, part_of(plan, 0, 0))))
        return false;
    runner->listener.say(runner->listener.data,
                         arena_printf("%s gives the sequential program another result, so it is not used: %s",
                                      compiler, entry->trial.note));
    return true;
}

void narrow_fault(Runner *runner, Entry *entry)
{
    const Plan *plan = entry->trial.plan;
    guint first = 0, end = plan->regions->len;

    if (entry->is_narrowed || runner->doubts_plans ||
        !(entry->trial.state == TRIAL_WRONG || entry->trial.has_crashed))
        return;
    entry->is_narrowed = runner->doubts_plans = true;
    if (runner_repeat_reference(runner) && !is_compilers_fault(runner, entry) && end) {
        while (end - first > 1) {
            guint middle = (first + end) / 2;

            if (is_faulty(runner, part_of(plan, first, middle)))
                end = middle;
            else if (is_faulty(runner, part_of(plan, middle, end)))
                first = middle;
            else
                break;
        }
        for (guint index = first; index < end; index++)
            g_ptr_array_add(entry->trial.culprits, plan->regions->pdata[index]);
        g_ptr_array_extend(runner->faulty, entry->trial.culprits, NULL, NULL);
        report(runner, entry, part_of(plan, first, end));
    }
    runner->doubts_plans = false;
}
