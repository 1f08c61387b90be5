/* Closed forms keep their meaning: under other names, beyond LONG_MAX, and in the lengths of arrays. */
#include "figures.h"

APART void remainder_of_huge(unsigned long h)
{
    for (int i = 0; i < N; i++)
        a[i] = b[h % 7] + i;
}

APART void minimum_of_huge(unsigned long h, unsigned long n)
{
    for (int i = 0; i < N; i++)
        a[i] = b[h < n ? h : n] + i;
}

APART void step_of_huge(unsigned long h)
{
    for (int i = 0; i < N; i++) {
        unsigned long k = h >> 8;
        for (int j = 0; j < 2; j++)
            k += h / 3;
        x[i] = k >> 50;
    }
}

APART void hidden_by_local(int n)
{
    for (int i = 0; i < N / 2; i++) {
        int k = n + i;
        {
            int n = x[i];
            a[k] = n;
        }
    }
}

APART void hidden_by_counter(int n)
{
    for (int i = 0; i < N / 2; i++) {
        int m = n;
        for (int n = x[i]; n < 9; n++)
            c[i][n] = m;
    }
}

APART void length_in_outer_scalar(void)
{
    int m = 1;
    for (int i = 0; i < N; i++) {
        m = x[i] + 1;
        double t[m];
        t[0] = b[i];
        a[i] = sizeof t + t[0];
    }
}

APART void bound_at_long_max(long m)
{
    for (int i = 0; i < N; i++) {
        double s = 0;
        for (long j = 0; j <= m && j < 4; j++)
            s = s * 2 + i;
        a[i] = s;
    }
}

APART void maximum_of_long_min(long m)
{
    for (int i = 0; i < N; i++)
        a[i] = b[m > 3 ? m : 3];
}

int main(void)
{
    fill();
    remainder_of_huge(-5ul);
    show();
    fill();
    minimum_of_huge(-1ul, 9);
    show();
    fill();
    step_of_huge(-3ul);
    show();
    fill();
    hidden_by_local(3);
    show();
    fill();
    hidden_by_counter(3);
    show();
    fill();
    length_in_outer_scalar();
    show();
    fill();
    {
        volatile long z = 9223372036854775807L;
        bound_at_long_max(z);
    }
    show();
    fill();
    {
        volatile long z = -9223372036854775807L - 1;
        maximum_of_long_min(z);
    }
    show();
    return 0;
}
