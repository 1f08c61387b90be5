/* What calls read, write and do. */
#define _GNU_SOURCE
#include "claims.h"

#include <alloca.h>
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double x, y; } Point;
typedef struct { int count; Point *points; } Shape;

static long seed;
static long next(void) { return seed = seed * 3 + 1; }
static void add(double *sum, double term) { *sum += term; }
static void move(Point *p) { add(&p->y, p->x); }
static void clear(double *p, int n) { while (n--) *p++ = 0; }
static void shift(Shape *s) { for (int i = 0; i < s->count; i++) s->points[i].x = 0; }
static double local_only(double x) { double sum = 0; add(&sum, x); return sum; }
static void optional(int *out) { if (out) *out = 1; }
static void either(double *a, double *b, int n) { double *p = a; if (n) p = b; *p = 0; }
static void redirected(double *a, double *b) { double **slot = &a; *slot = b; *a = 0; }

static void set(Shape s, int i) { s.points[i].x = 0; }
static void set_first(Shape s) { set(s, 0); }
static void set_other(Shape s, Shape t) { s = t; set(s, 0); }

static void arguments(int n)
{
    double a[8], b[8];
    Point point;
    Shape one = {n, malloc(n)}, two = {n, malloc(n)};
    ACCESSES("rseed wseed", next());
    ACCESSES("r#0[0+8] r#0[8+8] w#0[8+8]", move(&point));
    ACCESSES("w#0", clear(a, n));
    TOUCHES("", clear(b, n), a[n]);
    TOUCHES("w", clear(a + 2, n), a[n]);
    ACCESSES("r#0[0+4] r#0[8+8] w?", shift(&one));
    TOUCHES("w", shift(&two), two.points[n].x);
    TOUCHES("", shift(&two), two.points[n].y);
    TOUCHES("", shift(&two), one.points[n].x);
    TOUCHES("w", set_first(one), one.points[0].x);
    TOUCHES("", set_first(two), one.points[0].x);
    TOUCHES("w", set((Shape){1, &point}, 0), point);
    TOUCHES("w", set_other(one, two), two.points[0].x);
    ACCESSES("w?", set(one, n));
    ACCESSES("", local_only(1));
    ACCESSES("", optional(NULL));
    TOUCHES("w", either(a, b, n), b[0]);
    TOUCHES("w", redirected(a, b), b[0]);
    ACCESSES("r#1[#2] w#0[#2]", memcpy(a, b, n));
    ACCESSES("w#0[0+64]", memset(a, 0, sizeof a));
    ACCESSES("r#1[#2] w#0[#2]", __builtin___memcpy_chk(a, b, n, 64));
}

static void *xmalloc(size_t bytes)
{
    void *p = malloc(bytes);
    if (!p)
        abort();
    return p;
}

static double scratch(int n)
{
    double *work = xmalloc(n);
    clear(work, n);
    double first = work[0];
    free(work);
    return first;
}

static double *kept;
static void keeps(int n) { double *work = xmalloc(n); work[0] = 1; kept = work; }

static double depth_first(const Shape *shape, int depth, double *best)
{
    double inner = 0;
    if (depth > 0)
        depth_first(shape, depth - 1, &inner);
    return *best = inner + shape->points[depth].x;
}

static int odd_calls;
static int is_even(int n);
static int is_odd(int n) { odd_calls++; return n && is_even(n - 1); }
static int is_even(int n) { return !n || is_odd(n - 1); }
static void rotate(int *a, int *b, int *c, int n) { if (n) rotate(b, c, a, n - 1); else *a = 0; }
static int sum(const int *p, int n) { return n ? *p + sum(p + 1, n - 1) : 0; }
struct node { struct node *next; int value; };
static void zero(struct node *list) { if (list) { list->value = 0; zero(list->next); } }

static void heap_and_recursion(int n)
{
    Shape shape = {n, malloc(n)};
    double best;
    int a, b, c, numbers[9];
    struct node n5 = {0}, n4 = {&n5}, n3 = {&n4}, n2 = {&n3}, n1 = {&n2}, n0 = {&n1};
    ACCESSES("", scratch(n));
    FLAGS("ordered leaves allocates errno", scratch(n));
    TOUCHES("w", keeps(n), kept[0]);
    ACCESSES("r#0[8+8] r? w#2[0+8]", depth_first(&shape, n, &best));
    FLAGS("deep", is_even(n));
    ACCESSES("rodd_calls wodd_calls", is_even(n));
    TOUCHES("w", rotate(&a, &b, &c, n), c);
    TOUCHES("r", sum(numbers, n), numbers[8]);
    TOUCHES("w", zero(&n0), n5.value);
}

int elsewhere(int *);
int constant(int) __attribute__((const));
int pure(const int *) __attribute__((pure));
__attribute__((weak)) int replaceable(void) { return 0; }
static volatile int device;
static _Thread_local int mine;
static int polls(void) { return device; }
static int threaded(void) { return mine; }
static int reads_errno(void) { return errno; }
static int classifies(int c) { return isalpha(c) ? toupper(c) : c; }
static void asserts(int n) { assert(n); }
static void assembly(void) { __asm__ volatile(""); }
static int big_frame(int n) { char frame[200000]; return frame[n]; }
static int two_frames(int n) { char frame[200000]; return frame[n] + big_frame(n); }
static int variable_frame(int n) { char frame[n]; return frame[0]; }
static int comparisons;
static int compare(const void *a, const void *b) { comparisons++; return **(int **)a - **(int **)b; }

static void flags(int n, const char *format)
{
    int count, key, *keys[2] = {&key, &key}, lent, hidden;
    double sine, cosine;
    char text[9];
    FLAGS("", fabsf(n));
    FLAGS("edom", sqrt(n));
    FLAGS("edom", __builtin_sqrtl(n));
    FLAGS("edom errno", log(n));
    FLAGS("errno", expf(n));
    ACCESSES("w#1[0+8] w#2[0+8]", sincos(n, &sine, &cosine));
    ACCESSES("w#1[0+4]", frexp(n, &count));
    TOUCHES("w", lgamma(n), signgam);
    FLAGS("ordered", rand());
    FLAGS("ordered thread", fegetround());
    FLAGS("thread", pthread_self());
    FLAGS("", __builtin_popcountll(n));
    FLAGS("deep", alloca(n));
    FLAGS("ordered", __sync_fetch_and_add(&lent, 1));
    FLAGS("ordered errno", printf("%d\n", n));
    FLAGS("ordered thread errno", printf("%m\n"));
    TOUCHES("r", printf("%s%%n", text), text[n]);
    TOUCHES("rw", printf("%5$ln" "%n", &count), count);
    TOUCHES("rw", printf("%" "n", &count), count);
    TOUCHES("rw", printf(format, &count), count);
    TOUCHES("w", sscanf("1", "%d", &hidden), hidden);
    TOUCHES("w", snprintf(text, 9, "%d", n), text[3]);
    TOUCHES("rw", qsort(keys, 2, 8, compare), keys[1]);
    TOUCHES("r", qsort(keys, 2, 8, compare), key);
    TOUCHES("rw", qsort(keys, 2, 8, compare), comparisons);
    FLAGS("unknown", elsewhere(&lent));
    TOUCHES("rw", elsewhere(NULL), lent);
    TOUCHES("", elsewhere(NULL), hidden);
    FLAGS("unknown", replaceable());
    FLAGS("unknown", assembly());
    ACCESSES("", constant(n));
    FLAGS("", pure(&lent));
    TOUCHES("r", pure(&lent), lent);
    FLAGS("ordered", polls());
    FLAGS("thread", threaded());
    FLAGS("thread", reads_errno());
    FLAGS("", classifies(n));
    FLAGS("ordered leaves", asserts(n));
    FLAGS("", big_frame(n));
    FLAGS("deep", two_frames(n));
    FLAGS("deep", variable_frame(n));
}

int main(int argc, char **argv)
{
    arguments(argc);
    heap_and_recursion(argc);
    flags(argc, argv[0]);
    return 0;
}
