/* Runs of statements for `gather`, `swap` and `tasks phases=`; runs.plan has their steps. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 3000 };
static double a[N], b[N], c[N], d[N];

static void fused(int n, double *x, double *y, double *z)
{
    int i;

    for (i = 0; i < n; i++)
        x[i] = x[i] * 0.5 + i;
    for (i = 1; i < n; i++)
        z[i] = z[i - 1] * 0.25 + 1;
    for (i = 0; i < n; i++)
        y[i] += x[i] * 3;
}

static double summed(int n, int m)
{
    double total = 0;
    int k = 3, j;

    for (int i = 0; i < n; i++)
        a[i] += k;
    k += m;
    for (int i = 0; i < n; i++)
        total += a[i];
    total /= k;
    for (j = 0; j < n - m; j++)
        b[j + m] = a[j] - total * k;
    return total + k;
}

static double stir(int n, double *x, double seed)
{
    for (int i = 0; i < n; i++)
        seed = x[i] = seed * 0.5 + x[i] * 0.25 + 1;
    return seed;
}

static double diamond(int n)
{
    double carried = 2, kept = 1;

    double top = stir(n, a, 1);
    carried = stir(n, b, carried);
    double left = stir(n, c, top);
    kept += stir(n, d, carried);
    top += stir(n, a, left);
    return top + left + kept;
}

static void root(int n, double *x, double shift)
{
    for (int i = 0; i < n; i++)
        x[i] = i ? x[i - 1] * 0.5 + 1 : shift < 0 ? sqrt(shift) > 0 : log(shift) > 0;
}

static void setters(int n)
{
    root(n, a, -1);
    root(n, b, 0);
    stir(n, c, 1);
}

int main(void)
{
    static const int sizes[] = {0, 1, 2, 7, 100, N};

    for (int size = 0; size < 6; size++) {
        int n = sizes[size];
        fused(n, a, b, c);
        fused(n / 2, a, a + 1, a + 2);
        printf("%a\n", summed(n, size));
        printf("%a\n", diamond(n));
        errno = 0;
        setters(n);
        printf("%d\n", errno);
        double digest = 0;
        for (int i = 0; i < N; i++)
            digest = digest * 0.999 + a[i] + 2 * b[i] + 3 * c[i] + 5 * d[i];
        printf("%a\n", digest);
    }
    return 0;
}
