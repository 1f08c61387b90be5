/* Which values are read later, and how code uses a scalar. */
#include "claims.h"

#include <stdlib.h>

int input();
void lend(int *);

static int straight(int n)
{
    int x, y, z;
    LIVE(x) x = n;
    DEAD(y) y = n;
    y = x;
    LIVE(y) y++;
    if (n)
        y = 0;
    LIVE(z) z = n;
    n && (z = 0);
    LIVE(n) n = y + z;
    double sized[n];
    DEAD(x) x = 1;
    return sizeof x + sized[0];
}

static int loops(int n)
{
    int i, j, t, carried = 0, late = 0;
    for (i = 0; i < n; i++) {
        input();
        DEAD(j) for (j = 0; j < n; j++) t = j;
        DEAD(t) for (j = 0; j < n; j++) { t = j; n -= t; }
        LIVE(carried) for (j = 0; j < n; j++) carried++;
        n += late;
        LIVE(late) late = i;
    }
    LIVE(i) for (i = 0; i < n; i++) {}
    while (input())
        i = 0;
    n = i;
    LIVE(j) j = 1;
    do {
        if (input())
            continue;
        j = 0;
    } while (j);
    DEAD(j) j = 1;
    do
        j = input();
    while (j);
    return n;
}

static int jumps(int n)
{
    int a = 0, b, c, d, e, f, g;
again:
    n += a;
    LIVE(a) a = n;
    if (input())
        goto again;
    LIVE(b) for (b = 0; b < n; b++) if (input()) goto found;
    b = 0;
found:
    n += b;
    while (1) {
        LIVE(c) { c = 1; if (input()) break; }
        c = 0;
    }
    n += c;
    LIVE(d) d = 1;
    switch (n) {
    case 1:
        d = 0;
    }
    n += d;
    DEAD(e) e = 1;
    switch (n) {
    case 1:
        n++;
    default:
        e = 0;
    }
    n = ({ LIVE(f) f = 1; 2; }) + f;
    LIVE(g) g = 1;
    __asm__("" : : "r"(g));
    return n;
}

static int scratch[8], result[8], through_callee, only_inside;
static void set(int *p) { *p = 1; }
static int get(const int *p) { return *p; }
static void work(void) { only_inside = 1; scratch[0] = only_inside; }
static int report(void) { return through_callee + get(result); }

static int memory(int n)
{
    int inside, by_pointer, by_callee, before, lent, array[4], unread[4], *p = &by_pointer;
    struct { int a, b; } pair;
    n += get(&before);
    DEAD(before) set(&before);
    for (int i = 0; i < n; i++) {
        DEAD(inside) { set(&inside); n += inside; }
    }
    LIVE(by_pointer) by_pointer = 1;
    LIVE(by_callee) by_callee = 1;
    LIVE(array) array[n] = 1;
    array[0] = 0;
    DEAD(unread) unread[n] = 1;
    unread[0] = 0;
    lend(&lent);
    LIVE(lent) lent = 1;
    LIVE(pair) pair.a = 1;
    pair.b = 2;
    DEAD(scratch) { scratch[n] = 1; n += get(scratch); }
    LIVE(result) result[n] = 1;
    LIVE(through_callee) through_callee = 1;
    return *p + get(&by_callee) + get(array) + pair.a;
}

static void statics(void)
{
    DEAD(only_inside) { only_inside = 0; work(); }
}

static int usage(int n)
{
    int x = 0;
    USAGE("", x) n++;
    USAGE("r", x) n = x;
    USAGE("wm", x) { x = 1; n = x; }
    USAGE("rwm", x) x += 1;
    USAGE("rwm", x) x = x + 1;
    USAGE("w", x) n && (x = 1);
    USAGE("rw", x) { n || (x = 1); n = x; }
    USAGE("w", x) if (n && (x = input())) n = x;
    USAGE("rw", x) if (n || (x = input())) n = x;
    USAGE("wm", x) n = (x = 1, x);
    USAGE("w", x) n ? (x = 1) : 0;
    USAGE("wm", x) n ? (x = 1) : (x = 2);
    USAGE("w", x) while (n) x = 1;
    USAGE("wm", x) for (x = 0; x < n; x++) {}
    USAGE("wm", x) do x = 1; while (x);
    USAGE("w", x) do { if (n) break; x = 1; } while (0);
    USAGE("wm", x) for (;;) { x = 1; if (n) break; }
    USAGE("rw", x) for (; n; n = x) { if (n) continue; x = 1; }
    USAGE("w", x) switch (n) { case 0: x = 1; }
    USAGE("wm", x) switch (n) { case 0: n++; default: x = 1; }
    USAGE("rw", x) { if (n) goto skip; x = 1; skip: n = x; }
    USAGE("rw", x) __asm__("" : "=r"(x));
    USAGE("wm", y) { int y; y = 1; n = y; }
    USAGE("r", x) { int sized[x]; }
    while (input()) {
        USAGE("w", x) { if (n) continue; x = 1; }
        USAGE("wm", x) { if (n) break; x = 1; }
        USAGE("wm", x) { if (n) return 0; x = 1; }
    }
    return n;
}

static double row_length(void *data, int n)
{
    int length;
    LIVE(length) length = n;
    return ((double (*)[length])data)[1][0];
}

static double type_length(void *data, int n)
{
    int length;
    LIVE(length) length = n;
    typedef double Row[length];
    Row *rows = data;
    return rows[1][0];
}

static int *watched;
static void farewell(void) { input(*watched); }

static void leaves(int n)
{
    int total;
    watched = &total;
    atexit(farewell);
    LIVE(total) total = n;
    exit(0);
}

int main(int argc, char **argv)
{
    statics();
    if (!argc)
        leaves(argc);
    return straight(argc) + loops(argc) + jumps(argc) + memory(argc) + report() + usage(argc) +
           row_length(argv, argc) + type_length(argv, argc);
}
