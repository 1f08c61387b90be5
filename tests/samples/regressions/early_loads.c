/* Nothing is loaded ahead of the loop that the loop would not load. */
#include "figures.h"

APART void wrapping_subscript(int *t, unsigned u, unsigned v)
{
    for (int i = 0; i < N; i++)
        a[i] = t[u + v];
}

APART void wrapping_test(int *t, unsigned u)
{
    for (int i = 0; i < N; i++) {
        a[i] = i;
        if (u - 1 < 5)
            a[i] = *t;
    }
}

APART void huge_in_test(int *t, size_t u)
{
    for (int i = 0; i < N; i++) {
        a[i] = i;
        if (u < 5)
            a[i] = *t;
    }
}

APART void subscript_changes(void)
{
    for (int i = 0; i < N; i++) {
        int k = y[i];
        double s = c[k][i];
        k = x[i] * 10000000;
        for (int j = 0; j < N; j++)
            if (d[j][i] > 9)
                s += c[k][i];
        a[i] = s;
    }
}

int main(void)
{
    fill();
    wrapping_subscript(y, 5, -1u);
    show();
    fill();
    {
        int *volatile p = 0;
        volatile int z = 0;
        wrapping_test(p, z);
    }
    show();
    fill();
    {
        int *volatile p = 0;
        volatile int z = -1;
        huge_in_test(p, z);
    }
    show();
    fill();
    subscript_changes();
    show();
    return 0;
}
