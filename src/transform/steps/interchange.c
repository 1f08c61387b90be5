/* interchange: puts perfectly nested loops in the order given, the outermost first. */
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *loops = NULL, *wanted = arena_list();
    const char *reason = step_find_loops(region, call, false, &loops);
    Band *place = NULL;

    if (reason)
        return reason;
    each (Band, loop, loops) {
        g_ptr_array_add(wanted, arena_copy(loop));
        if (g_ptr_array_find(loops, loop->parent, NULL))
            continue;
        if (place)
            return "the loops are not perfectly nested";
        place = loop;
    }
    g_assert(place);
    each (Band, loop, wanted) {
        loop->children = place->children;
        loop->parent = place->parent;
        *place = *loop;
        place = band_body(place);
    }
    return NULL;
}

const Step step_interchange = {
    "interchange", "interchange LOOP LOOP...", PHASE_ORDER, 2, STEP_MOST_OPERANDS, NULL, apply};
