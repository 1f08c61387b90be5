/* Each of these loops has a plan that must be refused. */
#include "figures.h"

APART void local_array(void)
{
    for (int i = 0; i < N; i++) {
        double t[2];
        t[0] = b[i];
        t[1] = 0;
        for (int k = 0; k < N; k++)
            t[1] += t[0] * c[k][i];
        a[i] = t[1];
    }
}

APART void own_allocation(void)
{
    for (int i = 0; i < N; i++) {
        double *t = malloc(8);
        *t = b[i];
        a[i] = *t;
        free(t);
    }
}

double t[2];

APART void last_under_test(int n)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            if (i + j < n)
                for (int k = 0; k < 2; k++) {
                    t[0] = c[i][j] + k + 1;
                    t[1] = 2;
                    d[i][j] += t[0] * t[1];
                }
}

APART void partly_written(int n, int m)
{
    double t[N];
    for (int j = 0; j < N; j++)
        t[j] = j;
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < n; j++)
            t[j] = c[i][j];
        for (int j = 0; j < m; j++)
            a[i] += t[j];
    }
}

APART void continues(int t)
{
    for (int i = 0; i < 1; i++) {
        switch (x[t] & 1) {
        case 0:
            continue;
        case 1:
            continue;
        }
        a[i]++;
    }
}

APART void length_expanded(void)
{
    for (int i = 0; i < N; i++) {
        int m = x[i] + 1;
        double t[m];
        t[0] = 1;
        a[i] = sizeof t + t[0];
    }
}

APART void triangle_copied(double *t, int n)
{
    for (int i = 0; i < N; i++) {
        for (int p = 0; p < n; p++)
            for (int q = 0; q < n - p; q++)
                t[p * n + q] = i + q;
        for (int p = 0; p < n; p++)
            for (int q = 0; q < n - p; q++)
                a[i] += t[p * n + q];
    }
}

int main(void)
{
    fill();
    local_array();
    show();
    fill();
    own_allocation();
    show();
    fill();
    last_under_test(9);
    a[0] = t[0];
    show();
    fill();
    partly_written(9, 20);
    show();
    fill();
    continues(1);
    show();
    fill();
    length_expanded();
    show();
    fill();
    {
        double *t = calloc(7 * 8 + 1, 8);
        triangle_copied(t, 8);
        free(t);
    }
    show();
    return 0;
}
