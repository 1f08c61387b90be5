/* Two loops call one function. The indices of `spread` are distinct unless there is an argument; those of
 * `gather` never are. With -DOUTSIDE, `spread` also calls a function whose source is not given. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 600, WIDTH = 4 };

double outside(int index);

static void stir(double *cell, const double *other)
{
    for (int step = 0; step < 1200; step++)
        cell[step % WIDTH] = sin(cell[(step + 1) % WIDTH] + other[0]);
}

static void spread(double *cells, const int *own, const int *near)
{
    for (int i = 0; i < N; i++) {
        if (own[i] < 0)
            abort();
        stir(cells + WIDTH * own[i], cells + WIDTH * near[i]);
#ifdef OUTSIDE
        cells[WIDTH * own[i]] += outside(i);
#endif
    }
}

static void gather(double *cells, const int *own, const int *near)
{
    for (int i = 0; i < N; i++)
        stir(cells + WIDTH * own[i], cells + WIDTH * near[i]);
}

int main(int argc, char **argv)
{
    static double cells[2 * N * WIDTH];
    static int own[N], near[N], repeated[N];
    double sum = 0;

    (void)argv;
    for (int i = 0; i < N; i++) {
        own[i] = i * 7 % N;
        near[i] = N + i / 2;
        repeated[i] = i == 301 ? 300 : i; /* neighbours, which one thread runs in order */
        cells[WIDTH * (N + i)] = i;
    }
    own[401] = argc > 1 ? own[400] : own[401];
    for (int round = 0; round < 2; round++) {
        spread(cells, own, near);
        gather(cells, repeated, near);
    }
    for (int i = 0; i < N * WIDTH; i++)
        sum += cells[i];
    printf("%a\n", sum);
    return 0;
}
