/* Values that a private copy, an expansion or a lane must not lose. */
#include "figures.h"

APART void increment_in_initializer(double w)
{
    for (int i = 0; i < N; i++) {
        double u = w;
        double v = u++;
        v += b[i];
        a[i] = v * u;
    }
}

APART void destination_read_again(void)
{
    for (int i = 0; i < N; i++) {
        double s;
        for (int k = 0; k < N; k++)
            s = a[i] + c[k][i];
        a[i] = s;
    }
}

APART void same_array_twice(double *p, double *q)
{
    for (int i = 0; i < N; i++) {
        if (i == 0)
            p[0] = 77;
        x[i] = q[0];
    }
}

APART void static_runs_again(int n, int m)
{
    static double t[N];
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < n; j++)
            t[j] = c[i][j];
        for (int j = 0; j < m; j++)
            a[i] += t[j];
    }
}

APART void heap_runs_again(int m)
{
    double *t = calloc(N, 8);
    for (int r = 0; r < 2; r++) {
        int n = r ? 5 : 20;
        puts("r");
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < n; j++)
                t[j] = c[i][j];
            for (int j = 0; j < m; j++)
                a[i] += t[j];
        }
    }
    free(t);
}

APART void local_runs_again(int m)
{
    double t[N];
    for (int r = 0; r < 2; r++) {
        int n = r ? 5 : 20;
        puts("r");
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < n; j++)
                t[j] = c[i][j];
            for (int j = 0; j < m; j++)
                a[i] += t[j];
        }
    }
}

int main(void)
{
    fill();
    increment_in_initializer(2);
    show();
    fill();
    destination_read_again();
    show();
    fill();
    same_array_twice(b, a);
    same_array_twice(a, a);
    show();
    fill();
    static_runs_again(20, 20);
    static_runs_again(5, 20);
    show();
    fill();
    heap_runs_again(20);
    show();
    fill();
    local_runs_again(20);
    show();
    return 0;
}
