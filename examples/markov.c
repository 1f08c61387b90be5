/* Where a random walk ends up after 16 steps, by squaring its transition matrix four times.
 * This is ordinary sequential C: nothing in it is there for heddle. */
#include <stdio.h>
#include <stdlib.h>

static void make_transitions(int n, double *matrix)
{
    for (int from = 0; from < n; from++) {
        double total = 0;

        for (int to = 0; to < n; to++) {
            double distance = from - to;

            matrix[from * n + to] = 1 / (1 + distance * distance);
            total += matrix[from * n + to];
        }
        for (int to = 0; to < n; to++)
            matrix[from * n + to] /= total;
    }
}

static void square(int n, const double *matrix, double *result)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;

            for (int k = 0; k < n; k++)
                sum += matrix[i * n + k] * matrix[k * n + j];
            result[i * n + j] = sum;
        }
}

int main(void)
{
    const int n = 900;
    double *first = calloc((size_t)n * n, sizeof *first);
    double *second = calloc((size_t)n * n, sizeof *second);

    if (!first || !second) {
        fputs("out of memory\n", stderr);
        return 1;
    }
    make_transitions(n, first);
    for (int round = 0; round < 2; round++) {
        square(n, first, second);
        square(n, second, first);
    }
    for (int to = 0; to < n; to += n / 4)
        printf("from 0 to %3d: %.17g\n", to, first[to]);
    free(first);
    free(second);
    return 0;
}
