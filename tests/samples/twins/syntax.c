/* Legal twins of the traps about spelling. The test also builds this file with CR LF line ends. */
#include "twins.h"

#define SCALED(value) \
    ((value) * 3 + __LINE__)
int encoding_crlf(int n)
{
    for (int i = 0; i < n; i++)
        more[i] = SCALED(ints[i]) + "ab\
cd"[i & 3];
    return __LINE__;
}

#define EACH(i, n) for (int i = 0; i < (n); i++)
int macro_loops(int n)
{
    EACH(i, n) {
#if defined(ABSENT)
        more[i] = 0;
#else
        more[i] = ints[i] + __func__[i % 5] + __LINE__;
#endif
    }
    return 0;
}

static int min = 2, max = 3, team = 4, share = 5, work = 6;
int names_clash(int n)
{
    int chunk = 0, i_index = 1;
    if (n > 0)
        for (int i = 0; i < n; i++)
            for (int i = min; i <= max; i++)
                chunk += i * team + share * work + i_index;
    else
        chunk = -1;
    return chunk;
}

int openmp_existing(int n)
{
    for (int i = 0; i < n; i++)
        ints[i] += i;
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        more[i] += ints[i];
    return 0;
}

int syntax_vla_gnu(int rows, int columns, double (*a)[columns])
{
    columns -= 2;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            a[i][j] = ({ double t = a[i][j]; t * t; }) + (int[]){i, j}[j & 1];
    return 0;
}

int main(void)
{
    RUN(encoding_crlf, N);
    RUN(macro_loops, N);
    RUN(names_clash, N);
    RUN(openmp_existing, N);
    RUN(syntax_vla_gnu, ROWS, COLUMNS, grid);
    return 0;
}
