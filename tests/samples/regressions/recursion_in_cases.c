/* A switch enters at a label, past anything that stands before it. */
#include <stdio.h>

static long falls_through(int n, int kind)
{
    long x = 0, y = 0;

    if (n < 2)
        return n + 1;
    switch (kind) {
    case 0:
        x = falls_through(n - 1, 1);
        /* fall through */
    case 1:
        y = falls_through(n - 2, 0);
        break;
    }
    return x + y;
}

static long two_statements(int n)
{
    long x = 0, y = 0;

    if (n < 2)
        return n + 1;
    switch (n % 2) {
    case 0:
        x = two_statements(n - 1);
        y = two_statements(n - 2);
        break;
    default:
        x = two_statements(n - 2);
        y = two_statements(n - 3);
    }
    return x + y;
}

static long one_expression(int n)
{
    if (n < 2)
        return n + 1;
    switch (n % 2) {
    case 0:
        return one_expression(n - 1) + one_expression(n - 2);
    default:
        return one_expression(n - 1) - one_expression(n - 3);
    }
}

int main(void)
{
    printf("%ld\n", falls_through(20, 0));
    printf("%ld\n", two_statements(20));
    printf("%ld\n", one_expression(20));
    return 0;
}
