/* The only part of the runtime that this needs is the memory for a scalar's copies. */
#include <stdio.h>

static double a[100], b[100];

void chain(int n)
{
    for (int i = 0; i < n; i++) {
        double t = a[i] + i;
        a[i + 1] = t * 0.5;
        b[i] = t * t + 1;
        b[i] += t;
    }
}

int main(int argc, char **argv)
{
    chain(98 + argc);
    printf("%a %a\n", a[99], b[98]);
    return 0;
}
