/* Legal twins of the traps about reductions, last values and scratch space. */
#include <math.h>

#include "twins.h"

int lastvalue_conditional(int n)
{
    int last = -1;
    for (int i = 0; i < n; i++)
        if (ints[i] % 97 == 0)
            last = i;
    return last;
}

int lastvalue_zero_trip(int n)
{
    int i, value = 5;
    for (i = 0; i < n; i += 3) {
        value = ints[i] + 1;
        more[i] = value;
    }
    return i * 2000 + value;
}

int reduction_float_order(int rows, int columns)
{
    for (int i = 0; i < rows; i++) {
        double sum = 0;
        for (int j = 0; j < columns; j++)
            sum += grid[i][j] / 3;
        reals[i] = sum;
    }
    return 0;
}

long reduction_lookalikes(int n)
{
    long sum = 3, balance = 4;
    for (int i = 0; i < n; i++) {
        sum = ints[i] + sum + 1;
        if (more[i] > 6)
            balance -= ints[i];
        else
            balance++;
    }
    return sum * 1000 + balance;
}

double reduction_minmax_nan(int n)
{
    double best = -1;
    int where = -1;
    for (int i = 0; i < n; i++) {
        double value = more[i] ? reals[i] : NAN;
        if (value > best) {
            best = value;
            where = i;
        }
    }
    return best * 4096 + where;
}

struct totals { long sum; };
static long global_sum = 7;
long reduction_storage_kinds(int n, struct totals *totals, long bins[])
{
    static long static_sum = 9;
    for (int i = 0; i < n; i++) {
        global_sum += ints[i];
        static_sum += more[i];
        totals->sum += i;
        bins[ints[i] & 3] += 2;
    }
    return global_sum + static_sum * 3 + totals->sum * 5 + bins[2];
}

int scratch_large_stack(int frames)
{
    enum { LARGE = 2500000 };
    static double scratch[LARGE];
    for (int frame = 0; frame < frames; frame++) {
        for (int k = 0; k < LARGE; k++)
            scratch[k] = k + frame;
        reals[frame] = scratch[ints[frame] * 2000];
    }
    return 0;
}

int scratch_partly_written(int rows)
{
    double work[ROWS];
    for (int i = 0; i < rows; i++) {
        for (int k = 0; k <= i; k++)
            work[k] = reals[k] * i;
        for (int k = 0; k <= i; k++)
            grid[i][0] += work[i - k];
    }
    return 0;
}

double scratch_read_after(int rows, int columns, double *line)
{
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++)
            line[j] = grid[i][j] + i;
        for (int j = 0; j < columns; j++)
            grid[i][j] = line[columns - 1 - j];
    }
    return line[3];
}

int main(void)
{
    RUN(lastvalue_conditional, N);
    RUN(lastvalue_zero_trip, N);
    RUN(reduction_float_order, ROWS, COLUMNS);
    RUN(reduction_lookalikes, N);
    RUN(reduction_minmax_nan, N);
    RUN(reduction_storage_kinds, N, &(struct totals){11}, (long[4]){1, 2, 3, 4});
    RUN(scratch_large_stack, 3);
    RUN(scratch_partly_written, ROWS);
    RUN(scratch_read_after, ROWS, COLUMNS, reals);
    return 0;
}
