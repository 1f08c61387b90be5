/* Each case keeps its assumption unless the second argument is above 0. Then iterations 3 and 6 break it. */
#include "helpers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 8 };
int bad;
static int order[N];
static double values[2 * N];
static char text[N][8];

struct flags {
    int count;
    unsigned low : 3, high : 5;
};

static void plain(double *a)
{
    for (int i = 0; i < N; i++)
        a[order[i]] += 1;
}

static void macro(double *a)
{
    for (int i = 0; i < N; i++) {
        BUMP_BOTH(CELL(a, order[i]),
                  CELL(a, N + order[i]));
    }
    printf("%d\n", __LINE__);
}

static void header(double *a)
{
    for (int i = 0; i < N; i++)
        add_to(a + order[i], 1);
}

static void foreign(double *a)
{
    for (int i = 0; i < N; i++)
        elsewhere(a + order[i]);
}

static void bytes(char *a)
{
    int i = 0;
    do
        a[order[i]] = (char)i;
    while (++i < N);
}

static void widths(double *a, const char *b)
{
    for (int i = 0; i < N; i++)
        a[i] = b[bad && i == 5 ? 2 * sizeof *a + 3 : N * sizeof *a + i];
}

static void fields(struct flags *a)
{
    for (int i = 0; i < N; i++) {
        a[order[i]].low = 1;
        a[i].count = a[i].count + 1;
    }
}

static void copies(double *a)
{
    for (int i = 0; i < N; i++)
        memcpy(a + i, a + (bad && i == 5 ? 2 : N + i), sizeof *a);
}

static void strings(char (*a)[8])
{
    for (int i = 0; i < N; i++)
        snprintf(a[i], 32, "%*d", bad && i == 2 ? 25 : 7, i);
}

static int by_value(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) - (*(const double *)first < *(const double *)second);
}

static void sorts(double *a)
{
    for (int i = 0; i < N; i++)
        qsort(a + 2 * order[i], 2, sizeof *a, by_value);
}

static void fill(double *target, int value)
{
    target[0] = value;
    target[1] = target[0] + 1;
}

static double with_local(double parameter)
{
    double local[2];
    fill(local, 1);
    add_to(&parameter, local[1]);
    return parameter;
}

/* The stack and the heap give the same addresses again and again. */
static void reuse(double *a)
{
    for (int i = 0; i < N; i++) {
        double own[2], *block = malloc(2 * sizeof *block), *literal = (double[]){0, 0};
        fill(own, i);
        fill(block, i);
        fill(literal, i);
        block = realloc(block, 4 * sizeof *block);
        fill(a + 2 * order[i], (int)(own[1] + block[1] + literal[1] + with_local(i)));
        free(block);
    }
}

static void overlap(double *a, const double *b)
{
    for (int i = 0; i < N; i++)
        a[i] = b[i];
}

static void compact(double *a)
{
    for (int i = 0; i < N; i++)
        a[i / 2] = a[bad && i == 5 ? 1 : i] + 1;
}

static void scratch(double *a, double *work)
{
    for (int i = 0; i < N; i++) {
        work[0] = bad == 1 && i == 5 ? work[0] : i;
        a[i] = work[0];
    }
    if (bad != 2)
        work[0] = 0;
    a[0] = work[0];
}

static void draws(double *a)
{
    for (int i = 0; i < N; i++)
        a[i] = bad && i == 5 ? rand() % 2 : 0;
}

static void notes(int *a)
{
    for (int i = 0; i < N; i++)
        note(a[0]++);
}

static void leaves(double *a)
{
    for (int i = 0;; i++) {
        if (i == N)
            return;
        a[order[i]] += 1;
    }
}

int main(int argc, char **argv)
{
    struct flags flags[N] = {{0}};
    double work[1] = {0};
    int count = 0;
    static _Atomic unsigned atomic = 7;

    bad = argc > 2 ? atoi(argv[2]) : 0;
    for (int i = 0; i < N; i++)
        order[i] = bad && i == 5 ? 2 : i;
#define CASE(name, ...) if (!strcmp(argv[1], #name) || !strcmp(argv[1], "all")) name(__VA_ARGS__)
    for (int run = 0; run < 2; run++) {
        CASE(plain, values);
        CASE(macro, values);
        CASE(header, values);
        CASE(foreign, values);
        CASE(bytes, text[0]);
        CASE(widths, values, (char *)values);
        CASE(fields, flags);
        CASE(copies, values);
        CASE(strings, text);
        CASE(sorts, values);
        CASE(reuse, values);
        CASE(overlap, values, bad ? values : values + N);
        CASE(compact, values);
        CASE(scratch, values, work);
        CASE(draws, values);
        CASE(notes, &count);
        CASE(leaves, values);
    }
    for (int i = 0; i < 2 * N; i++)
        printf("%g %d %s\n", values[i], flags[i / 2].low + flags[i / 2].count, text[i / 2]);
    printf("%u\n", atomic);
    return 0;
}
