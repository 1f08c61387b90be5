/* assume: grants what a person has approved for this very code, and has the loop analyzed again. This is the
 * only way in which an assumption reaches generated code. */
#include "analysis/assumptions/fingerprint.h"
#include "analysis/assumptions/trust.h"
#include "transform/steps/step.h"

static const char *apply(Region *region, const StepCall *call)
{
    Contacts *contacts = contacts_find(region->program, region->function, region->original);
    GPtrArray *assumptions = arena_list();
    const char *code = step_option(call, "code");

    each (char *, words, region->steps) {
        Assumption *assumption = assumption_read(words);
        if (!assumption)
            return "it must come before the other steps";
        g_ptr_array_add(assumptions, assumption);
    }
    if (g_strcmp0(step_option(call, "status"), "approved") != 0)
        return "it is not approved";
    if (g_strcmp0(code, fingerprint_of(contacts)) != 0)
        return arena_printf("it was not approved for this code, whose fingerprint is %s",
                            fingerprint_of(contacts));

    const Assumption *latest = assumptions->pdata[assumptions->len - 1];
    each (char, object, latest->objects)
        if (!assumption_example(latest, contacts, object_index))
            return arena_printf("the loop has no object '%s'", object);
    region->program = trust_grant(contacts, assumptions);
    region->graph = graph_build(region->program, region->function, region->loop);
    return NULL;
}

const Step step_assume = {"assume",
                          "assume apart|independent|read-first|scratch|quiet OBJECT... code=FINGERPRINT "
                          "status=approved|waiting|rejected",
                          PHASE_SOURCE,
                          2,
                          G_MAXINT,
                          "code=[0-9a-f]+|status=(approved|waiting|rejected)",
                          apply};
