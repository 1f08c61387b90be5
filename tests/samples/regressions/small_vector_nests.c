/* Nests around chains of floats, at sizes below, between and above the thresholds for vectors and for threads. */
#include <stdio.h>

enum { MOST = 300 };
static double weights[MOST][MOST], input[MOST], output[MOST];

static void distances(int rows, int columns)
{
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int column = 0; column < columns; column++) {
            double gap = input[column] - weights[row][column];
            sum += gap * gap;
        }
        output[row] = sum;
    }
}

static void fixed_layer(void)
{
    for (int row = 0; row < 37; row++) {
        double sum = 0;
        for (int column = 0; column < 24; column++)
            sum += input[column] * weights[row][column];
        output[row] = sum;
    }
}

int main(void)
{
    for (int cell = 0; cell < MOST * MOST; cell++)
        weights[cell / MOST][cell % MOST] = cell % 7 * 0.1;
    for (int size = 0; size <= MOST; size += 1 + size / 2) {
        distances(size, MOST - size);
        input[size] = output[size / 2] * 1e-3 + 1;
        distances(size, size);
        printf("%a", output[size / 3]);
        fixed_layer();
        printf(" %a\n", output[size % 37]);
    }
    return 0;
}
