/* Loops whose iterations depend on each other in many ways, or only for some arguments. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 70 };

typedef struct Node {
    struct Node *next;
    long value;
} Node;

static double a[N * N], b[N * N];
static int keys[N * 4], bins[16];
static Node nodes[N];
static long calls;

static void scale(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++)
        to[i] = 0.5 * from[i] + 0.25 * from[i + 1] + 1;
}

static void relax(int n)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            a[i * n + j] = (a[(i - 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1] + a[(i + 1) * n + j]) / 4;
}

static double row_norms(int n)
{
    double total = 0;
    for (int i = 0; i < n; i++) {
        double scratch[8], sum = 0;
        for (int k = 0; k < 8; k++)
            scratch[(k + i) % 8] = b[i + k];
        for (int j = 0; j < n; j++)
            sum += a[i * n + j] * scratch[j % 8];
        total += sqrt(fabs(sum));
    }
    return total;
}

static void add_rows(double **to, double **from, int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            to[i][j] += from[n - 1 - i][j] / 3;
}

static long reduce(int n)
{
    int highest = -1, last = 0, odd = 0;
    unsigned product = 1, mixed = 0;
    for (int i = 0; i < n; i++) {
        last = keys[i] * keys[i] % 91;
        highest = last > highest ? last : highest;
        product *= (unsigned)last | 1;
        mixed ^= (unsigned)last << i % 20;
        if (last & 1)
            odd -= last;
    }
    return highest + 3L * last + 5L * odd + product + mixed;
}

static long chase(void)
{
    long digest = 0;
    for (Node *node = nodes; node; node = node->next) {
        long value = node->value + calls++;
        for (int step = 0; step < 30 && value > 1; step++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        if (value == 1000003)
            break;
        node->value = value + 5;
        digest = digest % 1000003 * 17 + value;
    }
    return digest;
}

static void work(int n, int shift)
{
    double *rows[N], *others[N];
    for (int i = 0; i < n; i++) {
        rows[i] = a + (shift < 0 ? i / 2 : i) * N;
        others[i] = (shift > 1 ? b : a) + i * N;
    }
    scale(b, a, n * 3);
    scale(a + 8 + shift, a + 8, n * 3);
    relax(n);
    add_rows(rows, others, n);
    for (int i = 0; i < n * 4; i++)
        bins[keys[i] % 16] += keys[i] * bins[i % 16] % 7;
    for (int i = 3; i < n * 4; i++)
        keys[i] = (keys[i - 3] * 5 + keys[i]) % 1009;
    for (int i = 0; i + 1 < n * 4; i++)
        keys[i] = (keys[i + 1] * 3 + i) % 1013;
    double norms = row_norms(n);
    long reduced = reduce(n * 4);
    printf("%a %ld %ld\n", norms, reduced, chase());
}

int main(void)
{
    for (int i = 0; i < N * N; i++)
        a[i] = i * 37 % 101;
    for (int i = 0; i < N * 4; i++)
        keys[i] = i * i % 257;
    for (int i = 0; i < N; i++)
        nodes[i] = (Node){i + 1 < N ? &nodes[i + 1] : NULL, 7 * i + 27};
    work(N - 3, 400);
    work(33, 1);
    work(17, -1);
    work(1, 0);
    work(0, 0);
    double sum = 0;
    for (int i = 0; i < N * N; i++)
        sum += (a[i] + b[i]) * (i % 13);
    for (int i = 0; i < 16; i++)
        printf("%d ", bins[i]);
    printf("%a\n", sum);
    return 0;
}
