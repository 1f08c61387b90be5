/* A worker that keeps stalling, as on a busy machine, ends up with no work, and the results stay right. */
#include "check.h"

#include <unistd.h>

int count_team(double work);

static void stall(const heddle_share *share)
{
    if (!heddle_leads(share))
        usleep(5000);
}

int main(int argc, char **argv)
{
    long counts[8] = {0}, rows_of_workers = 0;
    int is_dismissed = 0, losses = 0;
    heddle_team team;

    (void)argc;
    if (argv[1][0] == 'r') {
        for (; losses < 50 && heddle_pays(2e8); losses++)
            REGION(2e8, stall(&share));
        CHECK(losses > 0 && losses < 50);
        for (int tries = 0; !heddle_pays(2e8); tries++) {
            CHECK(tries < 5000);
            usleep(1000);
        }
    } else if (argv[1][0] == 'b') {
        REGION(1e12, for (int t = 0; t < 200; t++) {
            if (heddle_dismissed(&share)) {
                is_dismissed = 1;
                break;
            }
            stall(&share);
            SHARED(i, 0, 8, HEDDLE_STATIC) counts[i]++;
            heddle_barrier(&share);
        });
        CHECK(is_dismissed && counts[0] == 200 && counts[7] == 200);
    } else {
        REGION(1e12, SHARED(row, 0, 1000, HEDDLE_WAVEFRONT) {
            heddle_await(&share, 0);
            stall(&share);
            usleep(50);
            rows_of_workers += !heddle_leads(&share);
            CHECK(counts[0]++ == row);
            heddle_post(&share, 0);
        });
        CHECK(counts[0] == 1000 && rows_of_workers < 100);
    }
    return 0;
}
