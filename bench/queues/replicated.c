/* Draw, compute, add up: the middle stage has no state, and a condition that follows from the counter. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { ITEMS = 8000000 };

int main(void)
{
    uint64_t state = 1;
    double sum = 0;

    for (long i = 0; i < ITEMS; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        double x = (double)(state >> 11) / 9007199254740992.0;
        if (i % 16 != 0)
            sum += exp(sin(x + (double)(i % 7)));
    }
    printf("%.17g\n", sum);
    return 0;
}
