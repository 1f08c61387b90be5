#include <stdlib.h>

int find(int n, const int *a, int wanted)
{
    for (int i = 0; i < n; i++)
        if (a[i] == wanted)
            return i;
    return -1;
}

void invert(int n, double *a)
{
    for (int i = 0; i < n; i++) {
        if (a[i] == 0)
            abort();
        a[i] = 1 / a[i];
    }
}
