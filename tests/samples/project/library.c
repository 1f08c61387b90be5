#include "library.h"

#include <stdlib.h>

struct filter {
    int taps;
    double weights[8];
};

double smooth(double x);

static double state = 1; /* main.c has a static of this name too */
static double table[512];
long calls;

void *allocate(size_t count, size_t size)
{
    void *memory = NULL;

    if (posix_memalign(&memory, 64, count * size) != 0)
        exit(1);
    return memory;
}

double weigh(double x)
{
    return smooth(x) + state;
}

void fill(int n, double *y, double seed)
{
    for (int i = 0; i < n; i++)
        y[i] = seed = seed * 0.5 + i;
}

void scale_row(struct grid *grid, int row, double factor)
{
    for (int j = 0; j < grid->columns; j++)
        grid->cells[row * grid->columns + j] *= factor;
}

struct filter *filter_new(int taps)
{
    struct filter *filter = allocate(1, sizeof *filter);

    filter->taps = taps;
    for (int k = 0; k < taps; k++)
        filter->weights[k] = k + 1;
    return filter;
}

double filter_at(const struct filter *filter, double x)
{
    double sum = 0;

    for (int k = 0; k < filter->taps; k++)
        sum = sum * 0.25 + filter->weights[k] * x;
    return sum;
}

double next_ticket(void)
{
    return state += 1;
}

double counted(double x)
{
    calls = calls * 3 % 1009 + 1;
    return x;
}

double lookup(int key)
{
    return table[key];
}

double *lookup_table(void)
{
    return table;
}
