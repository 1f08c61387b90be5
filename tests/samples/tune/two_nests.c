/* Two nests in a row. The first argument only adds work to the first; with a second, the result goes to that file. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 1500000, SHOWN = 50000 };
static double waves[MOST], ramps[SHOWN];

static void first(int n)
{
    for (int i = 0; i < n; i++)
        waves[i] = sin(i * 0.001) * cos(i * 0.002);
}

static void second(int n)
{
    for (int i = 0; i < n; i++)
        ramps[i] = exp(waves[i]) + log(i + 1.0);
}

int main(int argc, char **argv)
{
    FILE *output = argc > 2 ? fopen(argv[2], "w") : stdout;
    double sum = 0;

    first(argc > 1 && atoi(argv[1]) ? MOST : SHOWN);
    second(SHOWN);
    for (int i = 0; i < SHOWN; i++)
        sum += sqrt(ramps[i]) * waves[i];
    fprintf(output, "sum %.17g\n", sum);
    return 0;
}
