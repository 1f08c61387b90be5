/* What the twins share. Each twin is a function named after its trap, whose first loop may run in parallel. */
#include <stdio.h>

enum { N = 3001, ROWS = 61, COLUMNS = 47 };
static int ints[3 * N], more[3 * N];
static double reals[3 * N], grid[ROWS][COLUMNS];

#pragma heddle off
static void start(void)
{
    for (int i = 0; i < 3 * N; i++) {
        ints[i] = i * 7919 % 1009, more[i] = i % 13;
        reals[i] = grid[i % ROWS][i % COLUMNS] = ints[i] / 8.0;
    }
}

#pragma heddle off
static void report(const char *name, double result)
{
    unsigned long digest = 0;
    for (int i = 0; i < 3 * N; i++)
        digest = digest * 31 + ints[i] + 7 * more[i] + (long)(4096 * (reals[i] + grid[i % ROWS][i % COLUMNS]));
    printf("%s %a %lx\n", name, result, digest);
}

#define RUN(twin, ...) (start(), report(#twin, twin(__VA_ARGS__)))
