/* A loop whose counter starts with `p` can run in parallel once the other files are known; with `s`, never. */
#include "library.h"

#include <stdio.h>

enum { N = 400, M = 50 };

static double state, out[N];
static int order[N];

static void show(const double *values, int count)
{
    double sum = 0;

    for (int at = 0; at < count; at++)
        printf("%s", (sum = sum * 0.99 + values[at]) < 0 ? "-" : "");
    printf("%a\n", sum);
}

int main(void)
{
    double *cells = allocate(N * M, sizeof *cells), *copy = allocate(N, sizeof *copy), *table = lookup_table();
    struct grid grid = {N, M, cells};
    const struct filter *filter = filter_new(5);

    for (int alone = 0; alone < N; alone++)
        order[alone] = alone * 7 % N;
    for (int p_pure = 0; p_pure < N; p_pure++)
        out[p_pure] = weigh(p_pure) + state;
    show(out, N);
    for (int p_rows = 0; p_rows < N; p_rows++)
        fill(M, cells + p_rows * M, p_rows);
    for (int p_record = 0; p_record < N; p_record++)
        scale_row(&grid, p_record, 1.5);
    show(cells, N * M);
    for (int p_distinct = 0; p_distinct < N; p_distinct++)
        copy[p_distinct] = cells[order[p_distinct]];
    for (int p_opaque = 0; p_opaque < N; p_opaque++)
        out[p_opaque] = filter_at(filter, copy[p_opaque]);
    show(out, N);
    for (int s_rows = 0; s_rows < N - 1; s_rows++)
        fill(M + 1, cells + s_rows * M, s_rows);
    show(cells, N * M);
    for (int s_static = 0; s_static < N; s_static++)
        out[s_static] = next_ticket();
    show(out, N);
    for (int s_global = 0; s_global < N; s_global++)
        out[s_global] = counted(s_global) + calls;
    show(out, N);
    for (int s_table = 0; s_table < N; s_table++)
        table[s_table + 1] = lookup(s_table) + 1;
    show(table, N);
    return 0;
}
