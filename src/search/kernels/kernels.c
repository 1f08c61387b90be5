#include "search/search.h"
#include "search/space/contest.h"

void search_kernels(Tuning *tuning)
{
    contest_run(tuning, json_pack("{ss}", "ask", "kernels"));
}
