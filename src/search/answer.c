#include "search/answer.h"

static const struct {
    const char *name;
    json_t *(*answer)(const Inquiry *inquiry);
} topics[] = {
    {"evolve", answer_evolve}, {"kernels", answer_kernels}, {"spots", answer_spots},
    {"risks", answer_risks},   {"unlock", answer_unlock},   {"forms", answer_forms},
};

json_t *answer_inquiry(const Inquiry *inquiry)
{
    const char *name = json_string_value(json_object_get(inquiry->question, "ask"));

    for (size_t index = 0; index < G_N_ELEMENTS(topics); index++)
        if (g_strcmp0(topics[index].name, name) == 0)
            return topics[index].answer(inquiry);
    return json_null();
}

json_t *answer_steps(const GPtrArray *steps)
{
    json_t *lines = json_array();

    each (char *, words, steps) {
        g_autofree char *line = g_strjoinv(" ", words);
        json_array_append_new(lines, json_string(line));
    }
    return lines;
}

double answer_share(const Inquiry *inquiry, const char *name)
{
    return json_number_value(json_object_get(json_object_get(inquiry->question, "hot"), name));
}
