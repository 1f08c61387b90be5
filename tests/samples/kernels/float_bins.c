/* Float sums whose order the flags may leave open. */
#include <stdio.h>

enum { N = 400000 };
static double terms[N], bins[32];

int main(void)
{
    double total = 0;
    unsigned seed = 3;

    for (int i = 0; i < N; i++)
        terms[i] = 1.0 / (1 + ((seed = seed * 1664525u + 1013904223u) >> 12));
    for (int k = 0; k < N; k++)
        bins[(int)(terms[k] * 1e9) & 31] += terms[k];
    for (int j = 0; j < N; j++)
        total += terms[j];
    for (int b = 0; b < 32; b++)
        printf("%a\n", bins[b]);
    printf("%a\n", total);
    return 0;
}
