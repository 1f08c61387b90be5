/* Arrays with arbitrary contents, and a checksum of them. */
#include <stdio.h>
#include <stdlib.h>

#define N 64
#define APART __attribute__((noinline)) static

static double a[N], b[N], c[N][N], d[N][N];
static int x[N], y[N];

APART void fill(void)
{
    int r = 1;
#pragma heddle off
    for (int i = 0; i < N * N; i++) {
        r = r * 75 % 65537;
        a[i % N] = r % 17, b[i % N] = r % 5, x[i % N] = r % 13, y[i % N] = r % 7;
        c[i / N][i % N] = r % 9, d[i / N][i % N] = r % 4;
    }
}

APART void show(void)
{
    double sum = 0;
#pragma heddle off
    for (int i = 0; i < N * N; i++)
        sum = sum * 1.0001 + a[i % N] + 2 * b[i % N] + 3.0 * x[i % N] + 5.0 * y[i % N] + c[i / N][i % N] +
              7 * d[i / N][i % N];
    printf("%.17g\n", sum);
}
