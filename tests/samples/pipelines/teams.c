/* Three stages, alone and within the program's own parallel region. A product feeds the sum, so a compiler
   may fuse the two in the plain loop. */
#include <math.h>
#include <stdio.h>

static double walk(unsigned long state, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) {
        state = state * 6364136223846793005ul + 1;
        double x = (double)(state >> 40) / 1e6;
        double term = sin(x) * exp(cos(x));
        sum += term;
    }
    return sum;
}

int main(void)
{
    double sums[3];

#pragma omp parallel for num_threads(3)
    for (int copy = 0; copy < 3; copy++)
        sums[copy] = walk(copy, 30000);
    printf("%a %a %a %a\n", sums[0], sums[1], sums[2], walk(7, 400000));
    return 0;
}
