/* For each hot loop, the hottest first, its legal forms: {"NAME": [["LABEL", [STEP, ...]], ...], ...}. */
#include "search/answer.h"

#include "analysis/loops.h"
#include "model/forms.h"

static int by_share(const void *first, const void *second, void *inquiry)
{
    double left = answer_share(inquiry, (*(Site *const *)first)->name);
    double right = answer_share(inquiry, (*(Site *const *)second)->name);

    return (left < right) - (left > right);
}

json_t *answer_forms(const Inquiry *inquiry)
{
    GPtrArray *hot = arena_list();
    json_t *answer = json_object();

    each (Site, site, inquiry->sites)
        if (answer_share(inquiry, site->name) > 0)
            g_ptr_array_add(hot, site);
    g_ptr_array_sort_with_data(hot, by_share, (void *)inquiry);
    each (Site, site, hot) {
        json_t *forms = json_array();

        each (Form, form,
              decide_may_change(site) ? forms_find(inquiry->program, site, inquiry->deadline) : NULL)
            json_array_append_new(forms, json_pack("[so]", form->label, answer_steps(form->region->steps)));
        json_object_set_new(answer, site->name, forms);
    }
    return answer;
}
