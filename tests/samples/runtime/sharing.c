/* Chunks tile their range in order, barriers order memory, and wavefronts keep their promise. */
#include "check.h"

#include <limits.h>
#include <string.h>

static unsigned long check_chunks(long first, long end, int kind)
{
    long starts[HEDDLE_CHUNKS], ends[HEDDLE_CHUNKS], runs[HEDDLE_CHUNKS] = {0}, next = first;
    int most = heddle_threads();
    unsigned long bounds = 0;
    heddle_team team;

    REGION(HEDDLE_FORCED, for (heddle_split(&share, first, end, kind); heddle_next(&share);) {
        CHECK(share.heddle_chunk >= 0 && share.heddle_chunk < HEDDLE_CHUNKS && share.heddle_thread < most);
        starts[share.heddle_chunk] = share.heddle_first;
        ends[share.heddle_chunk] = share.heddle_end;
        runs[share.heddle_chunk]++;
    });
    for (long chunk = 0; chunk < team.heddle_chunks; chunk++) {
        CHECK(runs[chunk] == 1 && starts[chunk] == next && ends[chunk] > next);
        next = ends[chunk];
        bounds = mix(bounds + (unsigned long)next);
    }
    CHECK(next == heddle_max(first, end) && heddle_threads() == most);
    return kind == HEDDLE_FIXED ? bounds : 0;
}

enum { CELLS = 61, ROWS = 700, COLUMNS = 24 };

static unsigned long smooth(void)
{
    static unsigned long cells[2][CELLS + 2];
    unsigned long total = 0;
    heddle_team team;

    REGION(HEDDLE_FORCED, for (int t = 0; t < 300 && !heddle_dismissed(&share); t++) {
        unsigned long *from = cells[t & 1], *to = cells[~t & 1];
        SHARED(i, 1, 1 + t % CELLS, t % 3) to[i] = mix(from[i - 1] + 2 * from[i] + 3 * from[i + 1]);
        heddle_barrier(&share);
        if (heddle_leads(&share))
            total = mix(total + to[1 + t % 7]);
    });
    return total;
}

/* Rows have gaps and ranges of their own, and some have no column at all. */
static unsigned long wavefront(void)
{
    static unsigned long columns[COLUMNS];
    unsigned long total = 0;
    heddle_team team;

    REGION(HEDDLE_FORCED, for (int sweep = 0; sweep < 3; sweep++) {
        SHARED(row, -5, sweep == 1 ? -9 : ROWS, HEDDLE_WAVEFRONT) {
            unsigned long shape = mix((unsigned long)row);
            for (long c = (long)(shape % 16) - 12; c < (long)(shape >> 8 & 15) - 4; c += 1 + (long)(shape >> 16 & 1)) {
                heddle_await(&share, c);
                columns[c + 12] = mix(columns[c + 12] + (unsigned long)row);
                heddle_post(&share, c);
            }
        }
        heddle_barrier(&share);
    });
    for (int c = 0; c < COLUMNS; c++)
        total = mix(total + columns[c]);
    return total;
}

int main(void)
{
    static const long ranges[][2] = {{0, 0},     {5, -5},       {7, 8},        {-3, 0},
                                     {0, 257},   {-9, 100000},  {LONG_MIN, LONG_MAX}, {LONG_MAX - 9, LONG_MAX}};
    unsigned long fixed = 0;

    for (int kind = HEDDLE_STATIC; kind <= HEDDLE_FIXED; kind++)
        for (size_t range = 0; range < sizeof ranges / sizeof *ranges; range++)
            fixed += check_chunks(ranges[range][0], ranges[range][1], kind);
    printf("%lx %lx", fixed, smooth());
    printf(" %lx", wavefront());
    printf(" %lx\n", wavefront());
    return 0;
}
