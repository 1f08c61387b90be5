/* Scatters over index arrays that stay, drift, jump, shrink and scatter between calls. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double position; float fx, fy; } Body;

static unsigned seed = 1;
static int draw(int bound) { seed = seed * 1664525u + 1013904223u; return (int)((seed >> 8) % (unsigned)bound); }

static void show(const char *name, const void *data, size_t size)
{
    unsigned long hash = 0;
    for (size_t b = 0; b < size; b++)
        hash = hash * 131 + ((const unsigned char *)data)[b];
    printf("%s %lx\n", name, hash);
}

static void symmetric(int n, const int *start, const int *col, const double *val, double *w)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int k = start[i]; k < start[i + 1]; k++) {
            sum += val[k] / (i + 3);
            w[col[k]] += val[k] * 0.1;
        }
        w[col[start[i]]] -= sum;
    }
}

static void smooth(int n, const int *col, const double *val, double *w)
{
    for (int i = 0; i < n; i++) {
        w[col[3 * i]] = w[col[3 * i]] * 0.75 + val[i];
        w[col[3 * i + 1]] += 0.3;
    }
}

static long push(int n, const int *col, const double *val, Body *bodies, double *own, double *copy)
{
    long positive = 0;
    for (int i = 0; i < n; i++) {
        int j = col[3 * i + 1];
        if (val[i] < -0.4)
            continue;
        bodies[j].fx += val[i] * bodies[j].position;
        bodies[j].fy -= sqrt(val[i] + 0.4);
        own[i] += val[i];
        copy[i] = val[i] * j;
        positive += val[i] > 0;
    }
    return positive;
}

static void highest(int n, const int *col, const double *val, double *w)
{
    for (int i = 0; i < n; i++)
        if (val[i] > w[col[i]])
            w[col[i]] = val[i];
}

static void count(int n, const int *col, long *counts, unsigned char *masks)
{
    for (int i = 0; i < n; i++) {
        counts[col[i]]++;
        masks[col[i] / 2] &= (unsigned char)~(1 << i % 13);
    }
}

static void rows(int n, const int *start, const double *val, double *out)
{
    for (int i = 0; i < n; i++)
        for (int k = start[i]; k < start[i + 1]; k++)
            out[k] = val[k] * i;
}

static void roots(int n, const int *col, const double *val, double *w)
{
    for (int i = 0; i < n; i++)
        w[col[i]] += isnan(sqrt(val[i] + 0.499));
}

static void deposit(double *w, int at, double amount) { w[at] += amount; }

static void through_callee(int n, const int *col, const double *val, double *w)
{
    for (int i = 0; i < n; i++)
        deposit(w, col[i], val[i] / 3);
}

static int target_of(int pattern, int row, int n, int size)
{
    int near = (int)((long)row * size / n);
    switch (pattern) {
    case 0: return (near + draw(20)) % size;
    case 1: return near + draw(9) < size - 9 ? near + draw(9) : near;
    case 2: return size - 1 - (near > 30 ? near - draw(30) : near);
    case 3: return draw(200) ? near : draw(size);
    case 4: return draw(size);
    default: return near;
    }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 3000;
    int *start = malloc((n + 1) * sizeof *start), *col = malloc(3 * n * sizeof *col);
    double *val = malloc(3 * n * sizeof *val), *own = calloc(n, sizeof *own), *out = calloc(3 * n, sizeof *out);

    for (int round = 0; round < 24; round++) {
        int size = 1 + (draw(3) ? n : draw(2 * n)), pattern = draw(6);
        double *w = calloc(size, sizeof *w);
        Body *bodies = calloc(size, sizeof *bodies);
        long *counts = calloc(size, sizeof *counts);
        unsigned char *masks = memset(malloc(size), 255, size);

        start[0] = 0;
        for (int i = 0; i < n; i++)
            start[i + 1] = start[i] + 1 + draw(3);
        for (int k = 0; k < 3 * n; k++) {
            col[k] = target_of(pattern, k / 3, n, size);
            val[k] = draw(1000) / 999.0 - 0.5;
        }
        for (int b = 0; b < size; b++)
            bodies[b].position = draw(77);
        for (int again = 0; again < 2; again++) {
            symmetric(n, start, col, val, w);
            smooth(n, col, val, w);
            printf("%ld\n", push(n, col, val, bodies, own, out));
            show("copy", out, n * sizeof *out);
            through_callee(3 * n, col, val, w);
            show("w", w, size * sizeof *w);
            highest(3 * n, col, val, w);
            count(3 * n, col, counts, masks);
            rows(n, start, val, out);
            errno = 0;
            roots(3 * n, col, val, w);
            printf("%d\n", errno);
        }
        show("w", w, size * sizeof *w);
        show("bodies", bodies, size * sizeof *bodies);
        show("counts", counts, size * sizeof *counts);
        show("masks", masks, size);
        show("own", own, n * sizeof *own);
        show("out", out, 3 * n * sizeof *out);
        free(w), free(bodies), free(counts), free(masks);
    }
    free(start), free(col), free(val), free(own), free(out);
    return 0;
}
