/* Runs of statements. Those in a function named free_* are independent, if their checks pass;
 * those in bound_* are not. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 200000
#define KEEP __attribute__((noinline))

typedef unsigned long word;
struct pair {
    word low, high;
};

static word first[N], second[N], total, seed = 1;
static volatile word port;

static word chain(word value, long n)
{
    for (long i = 0; i < n; i++)
        value = (value ^ value >> 7) * 31 + 1;
    return value;
}

static word fold(const word *values, long n)
{
    word hash = 0;
    for (long i = 0; i < n; i++)
        hash = (hash ^ hash >> 9) * 33 + values[i];
    return hash;
}

static void fill(word *values, long n, word value)
{
    for (long i = 0; i < n; i++)
        values[i] = value = (value ^ value >> 5) * 17 + 3;
}

static struct pair both(word value, long n)
{
    struct pair pair = {chain(value, n), value};
    return pair;
}

static word draw(long n)
{
    for (long i = 0; i < n; i++)
        seed = (seed ^ seed >> 3) * 5 + 1;
    return seed;
}

static word counted(long n)
{
    static word calls;
    return chain(++calls, n);
}

static double last_log(long n, double argument)
{
    return log(argument + 0.0 * (double)chain(1, n));
}

static word loud(word value, long n)
{
    printf("%lu\n", value);
    return chain(value, n);
}

static word polled(long n)
{
    port = port + 1;
    return chain(port, n);
}

KEEP word free_declarations(long n)
{
    const word a = chain(1, n), twice = 2 * a; /* a comment survives */
    struct pair b = both(2, n);
    word c = chain(3, n);
    return a + twice + b.low + b.high + c + sizeof b;
}

KEEP word free_chains(long n)
{
    fill(first, n, 1);
    fill(second, n, 2);
    word a = fold(first, n);
    word b = fold(second, n);
    return a - b;
}

KEEP word free_loops(long n)
{
    long i;
    word a = 1, b = 2, rarely = 7;
    for (i = 0; i < n; i++)
        a = (a ^ a >> 3) * 3 + 1;
    for (i = 0; i < n; i++) {
        b = (b ^ b >> 4) * 5 + 1;
        if (b == 1)
            rarely = b;
    }
    return a ^ b ^ rarely;
}

KEEP word free_fork_and_join(long n)
{
    word a = chain(1, n); word b = chain(2, n);
    word c = chain(a + b, n);
    word d = chain(a - b, n);
    return c ^ d;
}

KEEP void free_if_apart(word *one, word *other, long n)
{
    fill(one, n, 5);
    fill(other, n, 6);
}

KEEP int free_errno(long n, double x, double y)
{
    errno = 0;
    double a = last_log(n, x);
    double b = last_log(2 * n, y);
    return errno + (a < b);
}

KEEP word bound_by_value(long n)
{
    word a = chain(1, n);
    word b = chain(a, n);
    return b;
}

KEEP word bound_by_array(long n)
{
    word a = fold(first, n);
    fill(first, n, 9);
    return a;
}

KEEP word bound_by_bound(long n)
{
    fill(first, n, 11);
    word a = chain(1, (long)(first[0] % 1000));
    return a;
}

KEEP word bound_by_global(long n)
{
    word a = draw(n);
    word b = draw(n);
    return a - b;
}

KEEP word bound_by_name(long n)
{
    total = chain(1, n);
    total += chain(2, n);
    return total;
}

KEEP word bound_by_static(long n)
{
    word a = counted(n);
    word b = counted(n);
    return a - b;
}

KEEP word bound_by_counter(long n)
{
    long i;
    word a = 1, b = 2;
    for (i = 0; i < n / 2; i++)
        a = (a ^ a >> 3) * 3 + 1;
    for (; i < n; i++)
        b = (b ^ b >> 4) * 5 + 1;
    return a ^ b;
}

KEEP word free_unless_aliased(long n)
{
    word cell = 0, *alias = &cell;
    cell = chain(1, n);
    word b = chain(*alias, n);
    return b;
}

KEEP word bound_by_output(long n)
{
    word a = loud(1, n);
    word b = loud(2, n);
    return a - b;
}

KEEP word bound_by_volatile(long n)
{
    word a = polled(n);
    word b = polled(n);
    return a - b;
}

KEEP word bound_by_hiding(long n)
{
    word a = 0, b = 0;
    {
        a = chain(1, n);
        word a = chain(2, n);
        b = a;
    }
    return a - b;
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? atol(argv[1]) : N;
    word (*const cases[])(long) = {
        free_declarations, free_chains,     free_loops,        free_fork_and_join, bound_by_value,
        bound_by_array,    bound_by_bound,  bound_by_global,   bound_by_name,      bound_by_static,
        bound_by_counter,  bound_by_output, bound_by_volatile, free_unless_aliased,   bound_by_hiding};

    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++)
        printf("%lu\n", cases[index](n));
    free_if_apart(first, second, n);
    printf("%lu\n", fold(second, n));
    free_if_apart(first, first + n / 4, n / 2);
    printf("%lu\n", fold(first, n));
    for (int x = -1; x <= 1; x++)
        for (int y = -1; y <= 1; y++)
            printf("%d\n", free_errno(n, x, y));
    return 0;
}
