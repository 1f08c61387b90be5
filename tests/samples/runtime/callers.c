/* Regions opened by several threads at once, within each other and within the program's own. */
#include "check.h"

#include <pthread.h>

int count_team(double work);

static int teams_with_workers;

static void *add_up(void *result)
{
    for (int round = 0; round < 30; round++) {
        long sums[HEDDLE_CHUNKS] = {0}, sum = 0;
        heddle_team team;
        REGION(HEDDLE_FORCED, {
            if (share.heddle_thread == 1) {
                CHECK(__atomic_add_fetch(&teams_with_workers, 1, __ATOMIC_RELAXED) == 1);
                CHECK(!heddle_pays(HEDDLE_FORCED) && count_team(HEDDLE_FORCED) == 1);
            }
            SHARED(i, 0, 1000, round % 3) sums[share.heddle_chunk] += i;
            if (share.heddle_thread == 1)
                __atomic_sub_fetch(&teams_with_workers, 1, __ATOMIC_RELAXED);
        });
        for (long chunk = 0; chunk < team.heddle_chunks; chunk++)
            sum += sums[chunk];
        CHECK(sum == 499500);
    }
    return result;
}

int main(void)
{
    pthread_t threads[3];

    for (int index = 0; index < 3; index++)
        CHECK(!pthread_create(&threads[index], NULL, add_up, NULL));
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
#pragma omp parallel
    {
        CHECK(count_team(HEDDLE_FORCED) == 1);
        add_up(NULL);
    }
    return 0;
}
