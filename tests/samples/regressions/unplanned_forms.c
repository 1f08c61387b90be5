/* Loops that the default plan once broke. */
#include "figures.h"

APART void bound_follows_counter(int n, int s)
{
    for (int i = 0, j = 0; i < (n ^ j); i += s, j++)
        a[i] = i;
}

APART void length_is_counter(void)
{
    for (int i = 0; i < N; i++) {
        double t[i + 1];
        t[i] = b[i];
        a[i] = sizeof t + t[i];
    }
}

static void g(int n, double m[n][n], int i)
{
    for (int j = 0; j < n; j++)
        m[i][j] += j;
}

APART void matrix_from_void(int n, void *m)
{
    for (int i = 0; i < n; i++)
        g(n, m, i);
}

APART void sweep_with_gaps(void)
{
    double *t = calloc(40, 8);
    for (int i = 0; i < N; i++) {
        int n = x[i];
        for (int j = 0; j < n; j++)
            t[j + (y[j + i / 2] & 1)] = i;
        for (int j = 0; j < n; j++)
            a[i] += t[j];
    }
    free(t);
}

APART void hidden_by_enumerator(int n)
{
    for (int i = 0; i < N / 2; i++) {
        int k = n + i;
        {
            enum { n = 9 };
            a[k] = n;
        }
    }
}

APART void hidden_by_first_clause(int n)
{
    for (int i = 0, n2 = n, n = 1; i < n2; i++)
        a[i] = n;
}

static void need(int *p)
{
    if (!p) {
        puts("no");
        exit(0);
    }
}

APART void exit_before_load(int *p)
{
    for (int i = 0; i < N; i++) {
        need(p);
        double t = a[i];
        for (int k = 0; k < 999; k++)
            t = t * .5 + *p;
        printf("%g\n", t);
    }
}

int main(void)
{
    fill();
    bound_follows_counter(40, 2);
    show();
    fill();
    length_is_counter();
    show();
    fill();
    matrix_from_void(N, c);
    show();
    fill();
    sweep_with_gaps();
    show();
    fill();
    hidden_by_enumerator(3);
    show();
    fill();
    hidden_by_first_clause(9);
    show();
    fill();
    {
        int *volatile p = 0;
        exit_before_load(p);
    }
    show();
    return 0;
}
