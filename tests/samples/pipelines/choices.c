/* Loops for the cost model to judge. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double dot(const double *x, const double *y, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

unsigned hash(const char *text)
{
    unsigned value = 0;
    while (*text)
        value = value * 31 + *text++;
    return value;
}

void steps(double *restrict a, double *restrict b, int n)
{
    for (int step = 0; step < 4; step++) {
        for (int i = 0; i < n; i++)
            a[i] = pow(a[i], 0.3) + exp(a[i]) + sin(a[i]);
        for (int j = 0; j < n; j++)
            b[j] = pow(b[j], 0.4) + exp(b[j]) + sin(a[j]);
        printf("%g\n", b[0]);
    }
}

double terms(const double *x, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += exp(x[i]) * sin(x[i]);
    return sum;
}

void simulate(int n)
{
    for (int i = 0; i < n; i++) {
        double x = rand();
        for (int k = 0; k < 500; k++)
            x = sqrt(x + k);
        printf("%f\n", x);
    }
}
