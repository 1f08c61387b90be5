/* The test of rows must not read a table beyond the row at which the program ends. */
#include "figures.h"

APART void update(double **r, int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < N; j++)
            r[i][j] += a[j];
        if (i == 3) {
            printf("x");
            exit(0);
        }
        double t = a[i];
        for (int k = 0; k < 999; k++)
            t = t * .5 + 1;
        printf("%g", t);
    }
}

int main(void)
{
    fill();
    {
        double **r = malloc(32);
        for (int i = 0; i < 4; i++)
            r[i] = c[i];
        update(r, 1000000);
    }
    show();
    return 0;
}
