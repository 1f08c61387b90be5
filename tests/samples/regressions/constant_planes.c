/* Planes that only constants choose, at lengths that stay within a plane, and one that runs on into the next. */
#include <stdio.h>

enum { ROWS = 200, COLUMNS = 300 };
static union {
    double planes[4][ROWS][COLUMNS];
    double rows[4 * ROWS][COLUMNS];
} field;

static void blend(int rows, int columns)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            field.planes[1][row][column] = 0.5 * field.planes[0][row][column] + field.planes[2][row][column];
}

static void blend_flat(int rows, int columns)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            field.rows[ROWS + row][column] = 0.5 * field.rows[row][column] + field.planes[3][0][column];
}

int main(void)
{
    double sum = 0;

    for (int cell = 0; cell < 4 * ROWS * COLUMNS; cell++)
        field.rows[cell / COLUMNS][cell % COLUMNS] = cell % 11;
    for (int rows = 0; rows <= 2 * ROWS; rows += ROWS / 2) {
        blend(rows < ROWS ? rows : ROWS, COLUMNS);
        blend_flat(rows, COLUMNS);
    }
    for (int cell = 0; cell < 4 * ROWS * COLUMNS; cell++)
        sum += field.rows[cell / COLUMNS][cell % COLUMNS] * (cell % 13);
    printf("%a\n", sum);
    return 0;
}
