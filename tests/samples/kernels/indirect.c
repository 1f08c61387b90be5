/* Writes through indices that are distinct in some calls and repeat in others. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int id; short a, b, c; } Record;

static void place(int n, const int *index, double *x)
{
    for (int i = 0; i < n; i++)
        x[index[i]] = exp(sin(i * 0.01)) + log(i + 2.0);
}

static void exchange(int n, const int *index, double *x, double *old)
{
    for (int i = 0; i < n; i++) {
        int at = index[i];
        old[i] = x[at];
        x[at] = cos(old[i]) + exp(-i * 1e-3) + sin(i);
    }
}

static void chase(int n, const int *index, double *x)
{
    for (int i = 0; i < n; i++)
        x[index[i]] = x[index[i] + n] + x[i] + 1;
}

static void two_views(int n, const int *index, double *low, double *high)
{
    for (int i = 0; i < n; i++) {
        low[index[i]] += 1.5;
        high[index[i]] *= 3;
    }
}

static void records(int n, const int *index, Record *out)
{
    for (int i = 0; i < n; i++) {
        Record made = {i, 1, 2, (short)i};
        out[index[i]] = made;
    }
}

static void rewire(int n, int *index)
{
    for (int i = 0; i < n; i++)
        index[index[i]] = i / 2;
}

static void late_start(int n, int *index, double *x)
{
    int i;
    for (index[n - 1] = index[0], i = 0; i < n; i++)
        x[index[i]] = i;
}

int main(void)
{
    enum { N = 4001 };
    int *index = malloc(N * sizeof *index);
    double *x = calloc(3 * N, sizeof *x), *old = calloc(N, sizeof *old);
    Record *out = calloc(N, sizeof *out);

    for (int pattern = 0; pattern < 5; pattern++) {
        for (int i = 0; i < N; i++)
            index[i] = pattern == 0 ? i : pattern == 3 ? i / 2 : i * 37 % N;
        if (pattern == 2)
            index[N - 1] = index[0];
        place(N, index, x);
        exchange(N, index, x, old);
        chase(N, index, x);
        two_views(N, index, x, x + (pattern == 4 ? 12 : N));
        records(N, index, out);
        late_start(N, index, x);
        rewire(N, index);
        double sum = 0;
        for (int i = 0; i < N; i++)
            sum = sum * 0.999 + x[i] + x[N + i] + old[i] + out[i].id + index[i];
        printf("%a\n", sum);
    }
    free(index), free(x), free(old), free(out);
    return 0;
}
