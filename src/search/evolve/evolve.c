#include "search/search.h"
#include "search/space/contest.h"

void search_evolve(Tuning *tuning)
{
    static const char *const options[] = {"population", "generations"};
    json_t *question = json_pack("{ss}", "ask", "evolve");

    for (size_t index = 0; index < G_N_ELEMENTS(options); index++)
        if (g_hash_table_lookup(tuning->options, options[index]))
            json_object_set_new(question, options[index],
                                json_real(tuning_option(tuning, options[index], 0)));
    contest_run(tuning, question);
}
