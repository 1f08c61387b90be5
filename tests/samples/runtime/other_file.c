/* A second translation unit, which prints nothing and counts its team. */
#include "check.h"

int count_team(double work)
{
    int count = 0;
    heddle_team team;

    REGION(work, __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED));
    return count;
}
