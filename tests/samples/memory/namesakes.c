/* The program's own functions, named like the library's. */
#include "claims.h"

static int calls, pool[8];
static double cbrt(double x) { return x + calls++; }
static void *malloc(unsigned long size) { return pool; }
int rand_r(unsigned *);

int main(void)
{
    int *a = malloc(4), *b = malloc(4);
    unsigned seed;
    MEET(*a, *b);
    ACCESSES("rcalls wcalls", cbrt(1));
    FLAGS("unknown", rand_r(&seed));
    return 0;
}
