#include "helpers.h"

#include <stdio.h>

extern int bad;
static int calls;

void elsewhere(double *target)
{
    *target += 1;
}

void note(int value)
{
    if (bad == 1 && value == 5)
        puts("five");
    if (bad == 2)
        calls++;
}
