/* For each step, a nest that takes it and a twin that must not. In C89, so that every dialect can build it. */
#include <stdio.h>

enum { SIDE = 40 };
static double a[SIDE][SIDE], b[SIDE][SIDE], c[SIDE][SIDE], x[SIDE * 3], y[SIDE * 3];

#define NEST(name) static void name(int n, int m)

static double mix(double left, double right) { return left * 0.25 + right; }
static double descend(int depth) { return depth > 0 ? descend(depth - 1) * 0.5 + 1 : 0; }

NEST(inline_) { int i; for (i = 0; i < n; i++) x[i] = mix(x[i], y[i + m]); }
NEST(inline_twin) { int i; for (i = 0; i < n; i++) x[i] = descend(i + m); }

NEST(unroll_)
{
    double *old = x, *young = y, *spare;
    int t, i;
    for (t = 0; t < m; t++) {
        for (i = 1; i < n; i++)
            young[i] = (old[i - 1] + old[i + 1]) * 0.4;
        spare = old, old = young, young = spare;
    }
    old[0] = t;
}
NEST(unroll_twin) { int i; for (i = 0; i < n; i++) n -= x[i] > m; x[0] = i; }

NEST(substitute_)
{
    double *out = x;
    int i, k = m;
    for (i = 0; i < n; i++, k += 2)
        *out++ = y[k];
    *out = k;
}
NEST(substitute_twin) { int i; for (i = 0; i < n && x[i] < m; i++) x[i] = 0; }

NEST(expand_)
{
    double sum, row[SIDE];
    int i, j, k;
    for (i = 0; i < n; i++) {
        for (j = 0; j < m; j++) {
            sum = 0;
            for (k = 0; k < n; k++)
                sum += a[i][k] * b[k][j];
            row[j] = sum;
        }
        for (j = 0; j < m; j++)
            a[i][j] = row[j];
    }
}
NEST(expand_twin)
{
    int i, j;
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
            a[i][j] = x[j] += b[i][j];
}

NEST(schedule_)
{
    int t, i;
    for (t = 0; t < m; t++)
        for (i = 1; i < n; i++)
            x[i] = (x[i - 1] + x[i] + x[i + 1]) / 3;
}
NEST(schedule_twin) { int i; for (i = 0; i < n; i++) printf("%d\n", i + m); }

NEST(distribute_) { int i; for (i = 0; i < n; i++) { y[i] = x[i] + m; x[i + 1] = x[i] * 0.5 + 1; } }
NEST(distribute_twin) { int i; for (i = 0; i < n; i++) { y[i] = x[i] + m; x[i + 1] = y[i] * 0.5 + 1; } }

NEST(fuse_)
{
    int i, j, k;
    for (i = 0; i < n; i++) {
        for (j = 0; j < m; j++) a[i][j] = b[i][j] + 1;
        for (k = 0; k < n; k++) c[i][k] = a[i][k + 1] * 3;
    }
}
NEST(fuse_twin)
{
    int i, j, k;
    for (i = 0; i < n; i++) {
        for (j = 0; j < m; j++) a[i][j] = b[i][j] + 1;
        for (k = 0; k < n; k++) c[i][k] = a[i][k + 2] * 3;
    }
}

/* Each element needs the one at this distance in the row above, and perhaps its left neighbour. */
#define SWEEP(across, left) \
    a[i][j] = a[i - 1][j + (across)] * 0.5 + (left)

NEST(interchange_) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(-1, 1); }
NEST(interchange_twin) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(1, 1); }
NEST(skew_) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(2, a[i][j - 1]); }
NEST(skew_twin) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(3, a[i][j - 1]); }
NEST(tile_) { int i, j; for (i = 1; i < n; i++) for (j = i; j < m; j++) SWEEP(0, a[i][j - 1]); }
NEST(tile_twin) { int i, j; for (i = 1; i < n; i++) for (j = i; j < m; j++) SWEEP(1, a[i][j - 1]); }
NEST(wavefront_) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(0, a[i][j - 1]); }
NEST(wavefront_twin) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(1, a[i][j - 1]); }
NEST(parallel_) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(1, 1); }
NEST(parallel_twin) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(1, a[i][j - 1]); }
NEST(simd_) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(1, 1); }
NEST(simd_twin) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(1, a[i][j - 1]); }
NEST(require_) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m; j++) SWEEP(0, 2); }
NEST(require_twin) { int i, j; for (i = 1; i < n; i++) for (j = 1; j < m && a[i][j] > 0; j++) SWEEP(0, 2); }

NEST(split_)
{
    int k, i;
    for (k = 0; k < m; k++)
        for (i = 0; i < n; i++)
            x[i] = x[i] * 0.5 + x[k] * 0.25;
}
NEST(split_twin)
{
    int k, i;
    for (k = 0; k < m; k++)
        for (i = 0; i < n; i++)
            x[i] = x[i] * 0.5 + x[k] * 0.25;
}

NEST(vectorize_)
{
    int i, j;
    for (i = 0; i < n; i++) {
        double sum = x[i];
        for (j = 0; j < m; j++)
            if (a[j][i] > 0.5)
                sum = sum * 0.5 + b[i][j];
        y[i] = sum;
    }
}
NEST(vectorize_twin) { int i; for (i = 0; i < n; i++) x[i + 3] = x[i] + m; }

NEST(jam_)
{
    int i, j, k;
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
            for (k = 0; k < n; k++)
                c[i][j] += a[i][k] * b[k][j];
}
NEST(jam_twin)
{
    int i, j, k;
    for (i = 0; i < n; i++)
        for (j = 0; j < m; j++)
            for (k = 0; k < 8; k++)
                c[i][j + 1] += a[i][k] * c[i][j];
}

static unsigned long digest(const void *memory, size_t size)
{
    const unsigned char *byte = memory;
    unsigned long sum = 0;
    while (size--)
        sum = sum * 1000003 + *byte++;
    return sum;
}

#define BOTH(step) {#step, step##_}, {#step "_twin", step##_twin}

int main(void)
{
    static const struct { const char *name; void (*run)(int, int); } nests[] = {
        BOTH(inline), BOTH(unroll), BOTH(substitute), BOTH(expand), BOTH(schedule), BOTH(distribute), BOTH(fuse),
        BOTH(interchange), BOTH(skew), BOTH(tile), BOTH(wavefront), BOTH(parallel), BOTH(simd), BOTH(require),
        BOTH(split), BOTH(vectorize), BOTH(jam)};
    static const int sizes[][2] = {{0, 0}, {0, 5}, {5, 0}, {1, 1}, {2, 3}, {7, 9}, {8, 8}, {9, 7}, {17, 15}, {31, 37}};
    unsigned nest, size, i;

    for (nest = 0; nest < sizeof nests / sizeof *nests; nest++)
        for (size = 0; size < sizeof sizes / sizeof *sizes; size++) {
            for (i = 0; i < SIDE * SIDE; i++) {
                a[i / SIDE][i % SIDE] = x[i % (SIDE * 3)] = i * 7 % 11 / 10.0;
                b[i / SIDE][i % SIDE] = y[i % (SIDE * 3)] = i * 5 % 13 / 30.0;
                c[i / SIDE][i % SIDE] = i % 3;
            }
            nests[nest].run(sizes[size][0], sizes[size][1]);
            printf("%s %d %d: %lx %lx %lx %lx\n", nests[nest].name, sizes[size][0], sizes[size][1],
                   digest(a, sizeof a), digest(c, sizeof c), digest(x, sizeof x), digest(y, sizeof y));
        }
    return 0;
}
