/* jam: computes each tile of a contraction in register blocks, from packed copies of its operands.
 * The operands are a loop of the schedule, which spans one tile, and three loops of the source. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    Band *tile = schedule_find(region->schedule, call->operands->pdata[0]);
    Jam jam = {.rows = (int)step_number(call, "rows", 4),
               .vectors = (int)step_number(call, "vectors", 2),
               .lanes = (int)step_number(call, "lanes", 4)};

    if (!tile)
        return step_no_loop(call->operands->pdata[0]);
    for (int axis = 0; axis < JAM_AXES; axis++) {
        const char *name = call->operands->pdata[axis + 1];
        if (!(jam.axis[axis] = region_loop(region, name)))
            return step_no_loop(name);
    }
    if (jam.axis[JAM_ROWS] == jam.axis[JAM_LANES] || jam.axis[JAM_ROWS] == jam.axis[JAM_DEPTH] ||
        jam.axis[JAM_LANES] == jam.axis[JAM_DEPTH])
        return "it needs three different loops";
    if (effects_float_flags_are_observed(region->program->summaries))
        return "the program tests floating-point exceptions, which the unused lanes could raise";
    each (Band, leaf, band_leaves(tile)) {
        bool is_inside = !jam.group;
        for (int axis = 0; axis < JAM_AXES; axis++)
            is_inside &= loop_contains(jam.axis[axis], leaf->group->scope->loop);
        jam.group = is_inside ? leaf->group : jam.group;
    }
    for (const Jam *other = jam.next = tile->marks.jam; other; other = other->next)
        if (other->group == jam.group)
            return "that statement is jammed already";
    tile->marks.jam = arena_copy(&jam);
    return jam.group ? NULL : "no statement in the tile lies in all three loops";
}

const Step step_jam = {
    "jam",       "jam TILE ROWS LANES DEPTH [rows=1..16] [vectors=1..8] [lanes=2|4|...|64]",
    PHASE_ORDER, 4,
    4,           "rows=([1-9]|1[0-6])|vectors=[1-8]|lanes=(2|4|8|16|32|64)",
    apply};
