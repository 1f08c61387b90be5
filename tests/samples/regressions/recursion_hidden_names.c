/* An argument means something else above the declaration of a type or an enumerator that it names. */
#include <stdio.h>

enum { STEP = 1 };
typedef int Value;

static long enumerator(int n)
{
    if (n < 3)
        return n;
    long x = enumerator(n - 1);
    enum { STEP = 2 };
    long y = enumerator(n - STEP);
    return x + y;
}

static long enumerator_with_variable(int n)
{
    if (n < 3)
        return n;
    long x = enumerator_with_variable(n - 1);
    enum { STEP = 2 } step = STEP;
    long y = enumerator_with_variable(n - STEP);
    return x + y + step;
}

static long type(int n, int value)
{
    if (n < 3)
        return value;
    long x = type(n - 1, value + 100);
    typedef unsigned char Value;
    long y = type(n - 2, (Value)value);
    return x + y;
}

static int cells[4096];

static void last_call(int *a, int n, int value)
{
    while (n > 1) {
        a[0] += value;
        if (n > 2) {
            typedef unsigned char Value;
            last_call(a + 1, n / 2 - 1, value + (int)sizeof(Value));
        }
        a += n / 2;
        n -= n / 2;
        value = (Value)(value + 200);
    }
}

static void last_call_under_variable(int *a, int n, int value)
{
    while (n > 1) {
        a[0] += value;
        if (n > 2) {
            int STEP = 7;
            a[0] += STEP;
            last_call_under_variable(a + 1, n / 2 - 1, value + 1);
        }
        a += n / 2;
        n -= n / 2;
        value += STEP;
    }
}

int main(void)
{
    unsigned long hash = 0;

    printf("%ld\n", enumerator(20));
    printf("%ld\n", enumerator_with_variable(20));
    printf("%ld\n", type(20, 1));
    last_call(cells, 4096, 1);
    printf("%d\n", cells[4094]);
    last_call_under_variable(cells, 4096, 1);
    for (int i = 0; i < 4096; i++)
        hash = hash * 31 + (unsigned long)cells[i];
    printf("%lu\n", hash);
    return 0;
}
