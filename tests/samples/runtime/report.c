/* Prints what the runtime makes of its surroundings. */
#include "check.h"

int count_team(double work);

int main(void)
{
    long last = -1;
    heddle_team team;

    printf("available=%d small=%d forced=%d deep=%d", heddle_available(), heddle_pays(100),
           heddle_pays(HEDDLE_FORCED), heddle_deep_stacks());
    if (heddle_available()) {
        printf(" large_team=%d", count_team(1e12));
        printf(" small_team=%d", count_team(100));
        printf(" forced_team=%d", count_team(HEDDLE_FORCED));
        REGION(0, SHARED(i, 0, 7, HEDDLE_STATIC) last = i);
        printf(" last=%ld", last);
    }
    return 0;
}
