/* The overlap checks against a byte-by-byte answer; allocation; arithmetic. */
#include "check.h"

#include <errno.h>
#include <math.h>

static char bytes[400];
static unsigned long seed;

static long draw(long below)
{
    return (long)((seed = mix(seed)) % (unsigned long)below);
}

/* Counts how often the area covers each byte. */
static heddle_area draw_area(char **table, int *covered)
{
    long from = draw(9) - 4, to = from + draw(8) - 1, first = draw(2), end = draw(7), stride = draw(25) - 12;
    int is_span = !draw(3), is_regular = draw(2);

    if (is_span)
        first = 0, end = 1;
    for (long row = first, base = 100 + draw(40); row < end; row++) {
        table[row] = bytes + (is_regular ? base + row * stride : 100 + draw(80));
        for (long at = from; at < to; at++)
            covered[table[row] - bytes + at]++;
    }
    return is_span ? heddle_span(table[0], from, to) : heddle_rows(table, first, end, from, to);
}

int main(void)
{
    int answers[2] = {0};

    errno = 7;
    for (int round = 0; round < 50000; round++) {
        char *tables[2][8];
        int covered[2][sizeof bytes] = {{0}}, are_apart = 1, are_rows_apart = 1;
        heddle_area one = draw_area(tables[0], covered[0]), other = draw_area(tables[1], covered[1]);
        for (size_t at = 0; at < sizeof bytes; at++) {
            are_apart &= !covered[0][at] || !covered[1][at];
            are_rows_apart &= covered[0][at] < 2;
        }
        CHECK(heddle_apart(one, other) == are_apart && heddle_rows_apart(one) == are_rows_apart);
        answers[are_apart]++;
    }
    CHECK(answers[0] > 1000 && answers[1] > 1000);
    CHECK(!heddle_apart(heddle_span(bytes, -(1L << 62), 8), heddle_span(bytes, 0, 1)));

    CHECK(!heddle_allocate(1e30) && !heddle_allocate(NAN) && !heddle_allocate(INFINITY));
    for (double size = -100; size < 300; size += 50) {
        void *block = heddle_allocate(size);
        CHECK(block && (unsigned long)block % 64 == 0);
        heddle_release(block);
    }
    heddle_release(0);
    CHECK(errno == 7);

    for (long a = -20; a < 20; a++)
        for (long b = 1; b < 6; b++)
            CHECK(heddle_floor_divide(a, b) == floor((double)a / b) && heddle_min(a, b) == fmin(a, b) &&
                  heddle_max(a, b) == fmax(a, b));
    return 0;
}
