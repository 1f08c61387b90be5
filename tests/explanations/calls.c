#include <stdio.h>

double measure(int i);

void unknown(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = measure(i);
}

static void show(double value)
{
    printf("%g\n", value);
}

void ordered(int n, const double *a)
{
    for (int i = 0; i < n; i++)
        show(a[i]);
}

static unsigned seed;
static unsigned next(void)
{
    return seed = seed * 69069 + 1;
}

void stateful(int n, double *a)
{
    for (int i = 0; i < n; i++)
        a[i] = next();
}
