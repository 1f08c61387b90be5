/* Its loop depends on -D flags in many ways. K must be given. */
#include <stdio.h>

#ifndef N
#define N 4
#endif
#ifndef REAL
#define REAL double
#endif
#ifndef STEP
#define STEP(x) ((x)+ 1)
#endif
#ifndef UNRELATED
#define UNRELATED 0
#endif

#ifdef TRACE
#define LOG(format, ...) printf(#format "\n", __VA_ARGS__)
#else
#define LOG(format, ...) ((void)#format)
#endif
#ifdef SILENT
#define printf(...) (void)(late() + table[0])
#endif

#ifdef PACKED
static char table[3];
#else
static long table[3];
#endif

static int late(void);

static void f(void)
{
    for (int i = 0; i < N; i++) {
        printf("%d\n", STEP(i) * K + (int)sizeof(REAL) + (int)sizeof table + late());
        LOG(%d, i);
#ifdef LOUD
        puts("loud");
#endif
    }
}

#ifndef LATE
#define LATE 1
#endif

static int late(void)
{
    return LATE;
}

int unrelated(void)
{
    return UNRELATED;
}

int main(void)
{
    f();
    return 0;
}
