/* Cools a list of metal rods. Each rod has temperatures of its own, but they come from one pool, so no
 * analysis can tell: `heddle tune --risky` finds that out, and asks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RODS = 400, POINTS = 64 };

struct rod {
    struct rod *next;
    double *heat;
};

static void cool(double *heat)
{
    for (int step = 0; step < 20; step++)
        for (int i = 1; i < POINTS - 1; i++)
            heat[i] += 0.2 * (heat[i - 1] + heat[i + 1] - 2 * heat[i]) - 1e-4 * sqrt(heat[i]);
}

static void cool_all(struct rod *rods)
{
    for (struct rod *rod = rods; rod; rod = rod->next)
        cool(rod->heat);
}

int main(int argc, char **argv)
{
    static struct rod store[RODS];
    static double pool[RODS * POINTS];
    struct rod *rods = NULL;
    int minutes = argc > 1 ? atoi(argv[1]) : 200;
    double total = 0;

    for (int i = 0; i < RODS * POINTS; i++)
        pool[i] = 300 + i * 37 % 500;
    for (int i = 0; i < RODS; i++) {
        store[i] = (struct rod){rods, pool + i * POINTS};
        rods = &store[i];
    }
    for (int minute = 0; minute < minutes; minute++)
        cool_all(rods);
    for (int i = 0; i < RODS * POINTS; i++)
        total += pool[i];
    printf("mean temperature %.6f\n", total / (RODS * POINTS));
    return 0;
}
