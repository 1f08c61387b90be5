/* Corners of C where a printer could change the meaning. */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define SUM 3 + 4
#define NEGATIVE -value
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum colour { RED = -2, GREEN };
typedef struct { float x, y; } point;
struct flags { unsigned low : 3; int sign : 2; unsigned whole : 32; };
struct shape { int kind; union { struct { short w, h; }; double radius; }; point corners[2]; struct shape *next; };

static int twice(int x) { return(x) * 2; }
#define twice(x) ((x) * 3)

static void integers(int value, unsigned char byte, unsigned long wide)
{
    short small = -32768;
    _Bool truth = 256;

    printf("%d %ld %lu %lld\n", INT_MIN, LONG_MIN, ULONG_MAX, -1LL);
    printf("%d %d %d %d\n", - -value, -NEGATIVE, value - -1, +byte - +small);
    printf("%d %d %d\n", SUM * 2, (SUM) * 2, value - (value - 1) - 1);
    printf("%d %d %d\n", -1 < 1u, value < wide, '\377' < 0);
    printf("%lu %d %d\n", wide << byte % 3, ~byte >> 1, (value & 3) == 3);
    printf("%d %d %zu\n", truth, RED - 1, offsetof(struct shape, corners[1]));
    byte += 300, small /= 2.5, value <<= 2L, truth += 2, wide -= value;
    printf("%d %d %d %d %lu\n", byte, small, value, truth, wide);
    printf("%d %d %d\n", (value, 1) ? 2, 3 : 4, (twice)(value), twice(value));
    printf("%ld %d\n", value > 0 ? -1 : 1L, (value ? 0 : 1) ? 2 : !value == 0);
}

static void floats(float single, int count)
{
    double wide = single * single;
    long double widest = 1e4000L;

    single += 0.1;
    count *= 1.5f;
    printf("%a %a %a %La\n", single, wide, single / count + count / 7, widest / 3);
    printf("%a %a %d\n", (double)(float)wide, sqrt(count), isnan(single) || toupper(count) == 'A');
    printf("%a %a\n", count ? single : 1, wide - (single - 0x1p-30));
}

static void records(int n)
{
    struct flags bits = {.low = 5, .sign = -1, 1};
    struct shape shape = {1, .w = 3, .h = 4, .corners = {[1] = {.y = 2}, [0].x = 1}}, *pointer = &shape;
    int table[2][3] = {1, 2, 3, {4}}, (*row)[3] = table, ranges[6] = {[1 ... 3] = 7};
    char text[] = "a\0b" "\"c\"", *const end = text + sizeof text - 1;
    double grid[n][n + 1];

    shape.next = pointer;
    grid[1][n] = (point){.y = 2}.y + ((int[]){1, 2})[1];
    printf("%d %d %u %d\n", bits.low - 6 < 0, bits.whole - 2 < 0, bits.whole, (bits.low = 9) - 2 < 0);
    printf("%d %d %g\n", pointer->next->w, (*pointer).h, (&shape)->corners[1].y + shape.corners->x);
    printf("%d %d %d %d\n", (*++row)[0], 1[*table], *(n + ranges), (int)COUNT(ranges));
    printf("%td %zu %g %s\n", end - text, sizeof grid + sizeof grid[0], grid[1][n], __func__);
}

static int statements(int n)
{
    int total = 0;

    for (int i = 0, *p = &total, j = n; i < j; i++, j--) /* a comment */
        *p += i ^ j;
    for (int i = 0, j = 2; i < n; i++)
        if (i & 1) {
            if (i > j)
                continue;
        } else if (i == 4)
            ;
        else
            total += ({ int k = i * j; k + 1; });
    do
        switch (n) {
        case 1 ... 3:
            total++;
        case 5: {
            int k = n;
            total += k;
            break;
        }
        default:
            total *= 2;
        }
    while (--n);
    for (;;)
        if (total++ % 7 == 0)
            break;
    while ((n = total % 5))
        total -= n ?: 1;
    return total + __LINE__;
}

int main(void)
{
    integers(7, 200, 1UL << 40);
    floats(1.1f, 43);
    records(3);
    printf("%d\n", statements(9));
    return 0;
}
