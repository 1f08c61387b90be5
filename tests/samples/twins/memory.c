/* Legal twins of the traps about pointers and subscripts. */
#include <string.h>

#include "twins.h"

int alias_args_one_call(int n, double *out, const double *in)
{
    for (int i = 0; i < n; i++)
        out[i] = 0.5 * out[i] + in[i];
    return 0;
}

double alias_pointer_swap(int n, int steps, double *old, double *young)
{
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            young[i] = (old[i - 1] + old[i + 1]) * 0.5;
        double *spare = old;
        old = young, young = spare;
    }
    return old[7];
}

int alias_rows_shared(int rows, int columns, double **row)
{
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            row[i][j] = row[i][j] * 0.5 + i;
    return 0;
}

union word { int whole; unsigned char bytes[4]; };
int alias_union_bytes(int n, union word *words)
{
    for (int i = 0; i < n; i++) {
        words[i].bytes[1] ^= words[i].bytes[0];
        words[i].whole += 3;
    }
    return 0;
}

struct flags { unsigned low : 5, high : 11; };
int bitfield_adjacent(int n, struct flags *cells)
{
    for (int i = 0; i < n; i++)
        cells[i].low += cells[i].high;
    return cells[n - 1].low + 32 * cells[n / 2].low;
}

int indirect_duplicates(int n, const int *slot)
{
    static int counts[1009];
    for (int i = 0; i < n; i++)
        counts[slot[i]] += i;
    return counts[5] + counts[1000];
}

int linearized_rows_overlap(int rows, int columns, int pitch, double *a)
{
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            a[i * pitch + j] = a[i * pitch + j] * 0.5 + i;
    return 0;
}

struct node { const struct node *next; int value; };
int list_shared_nodes(int n, const struct node *const *heads, double *sums)
{
    for (int i = 0; i < n; i++)
        for (const struct node *node = heads[i]; node; node = node->next)
            sums[i] += node->value;
    return 0;
}

int memmove_rows(int rows, int columns, const double *from)
{
    for (int i = 0; i < rows; i++) {
        memcpy(grid[i], from + i * columns, sizeof grid[i]);
        memmove(grid[i], grid[i] + 1, (COLUMNS - 1) * sizeof(double));
    }
    return 0;
}

int stride_runtime(int n, int stride, int *a)
{
    for (int i = 0; i < n; i++)
        a[i * stride] = a[i * stride] * 3 + i;
    return 0;
}

int subscript_negative_divmod(int n)
{
    for (int i = -n; i < n; i++)
        more[i + n] = ints[i / 2 + n] + ints[i % 5 + 4];
    return 0;
}

int wrap_narrow_subscript(unsigned n, unsigned first)
{
    for (unsigned i = 0; i < n; i++)
        more[first + i] += ints[(unsigned char)(i * 3)];
    return 0;
}

int interchange_illegal(int rows, int columns)
{
    for (int j = 0; j < columns; j++)
        for (int i = 1; i < rows; i++)
            grid[i][j] += grid[i - 1][j] * 0.5;
    return 0;
}

int tiling_illegal(int rows, int columns)
{
    for (int i = 1; i < rows; i++)
        for (int j = 1; j < columns; j++)
            grid[i][j] = (grid[i - 1][j] + grid[i][j - 1]) * 0.5;
    return 0;
}

int fusion_illegal(int n)
{
    for (int i = 0; i < n; i++)
        more[i] = ints[i] * 2;
    for (int i = 0; i < n; i++)
        ints[i] = more[n - 1 - i] + 1;
    return 0;
}

#pragma heddle off
int main(void)
{
    static const struct node tail = {NULL, 5}, head = {&tail, 2}, *heads[N];
    static struct flags cells[N];
    double *row[ROWS];

    for (int i = 0; i < N; i++) {
        heads[i] = i % 3 ? &head : &tail;
        cells[i].high = i;
        row[i % ROWS] = grid[i % ROWS];
    }
    RUN(alias_args_one_call, N, reals, reals + N);
    RUN(alias_pointer_swap, N, 9, reals, reals + N);
    RUN(alias_rows_shared, ROWS, COLUMNS, row);
    RUN(alias_union_bytes, N, (union word *)ints);
    RUN(bitfield_adjacent, N, cells);
    RUN(indirect_duplicates, N, ints);
    RUN(linearized_rows_overlap, ROWS, COLUMNS, COLUMNS + 2, reals);
    RUN(list_shared_nodes, N, heads, reals);
    RUN(memmove_rows, ROWS, COLUMNS, reals);
    RUN(stride_runtime, N, 2, ints);
    RUN(subscript_negative_divmod, N);
    RUN(wrap_narrow_subscript, N, 9);
    RUN(interchange_illegal, ROWS, COLUMNS);
    RUN(tiling_illegal, ROWS, COLUMNS);
    RUN(fusion_illegal, N);
    return 0;
}
