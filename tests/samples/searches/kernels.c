/* Kernel graphs: a chain of element-wise loops, light kernels in a heavy scope, a recurrence beside independent
 * work, and whole kernels that can run side by side. */
#include <stdio.h>

enum { N = 200000, SIDE = 300 };
static double a[N], b[N], c[N], d[N], image[SIDE + 2][SIDE + 2], edges[SIDE][SIDE];

static void chained(void)
{
    for (int i = 0; i < N; i++)
        b[i] = a[i] * 0.5 + 1;
    for (int i = 0; i < N; i++)
        c[i] = b[i] * a[i];
    for (int i = 0; i < N; i++)
        d[i] += c[i] - b[i];
}

static void filtered(void)
{
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double sum = 0;
            for (int v = 0; v < 3; v++)
                for (int u = 0; u < 3; u++)
                    sum += image[y + v][x + u] * (u - v);
            edges[y][x] = sum;
        }
}

static void mixed(void)
{
    for (int i = 1; i < N; i++) {
        a[i] = a[i - 1] * 0.5 + 1;
        b[i] = 1 / (c[i] * c[i] + 1) + 2 / (d[i] * d[i] + 3) + 3 / (c[i] * c[i] + 5);
    }
}

static void light(void)
{
    for (int i = 0; i < 16; i++)
        a[i] += 1;
}

static void stir(double *x, const double *y)
{
    for (int i = 1; i < N; i++)
        x[i] = x[i - 1] / (y[i] * y[i] + 2) + 1;
}

static void forked(void)
{
    stir(a, a);
    stir(b, a);
    stir(c, d);
    stir(d, a);
    stir(a, b);
    stir(c, d);
}

int main(void)
{
    double digest = 0;

    for (int i = 0; i < N; i++)
        a[i] = image[i % SIDE][i / SIDE % SIDE] = i % 31;
    chained();
    filtered();
    mixed();
    light();
    forked();
    for (int i = 0; i < N; i++)
        digest = digest * 0.9999 + a[i] + b[i] + c[i] + d[i] + edges[i % SIDE][i / SIDE % SIDE];
    printf("%a\n", digest);
    return 0;
}
