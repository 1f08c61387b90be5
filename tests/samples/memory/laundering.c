/* Ways to hide where a pointer points. Each has an object of its own, so none helps another. */
#include "claims.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A pointer with no target meets everything, which would prove nothing. */
static int decoy;
#define HIDDEN(pointer, object) MEET(*(n ? (int *)(pointer) : &decoy), object)

void *unknown(void *);

static void integers(int n)
{
    int a, b, c[4], d, e;
    uintptr_t kept = (uintptr_t)&a ^ 0x55;
    HIDDEN(kept ^ 0x55, a);
    HIDDEN((char *)0 + (uintptr_t)&b, b);
    HIDDEN((uintptr_t)c + 8, c[2]);
    double rounded = (double)(uintptr_t)&d;
    HIDDEN((uintptr_t)rounded, d);
    char text[32];
    void *back;
    sprintf(text, "%p", (void *)&e);
    sscanf(text, "%p", &back);
    HIDDEN(back, e);
}

static void unions(int n)
{
    int a, b, c;
    union { int *p; long bits; double real; char *text; } u, v, w, x, y;
    u.p = &a;
    v.bits = u.bits;
    HIDDEN(v.p, a);
    w.p = &b;
    x.real = w.real;
    HIDDEN(x.p, b);
    y.p = &c;
    HIDDEN(y.text, c);
}

static void copy_bytes(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
}

struct pair { int *first, *second; };
struct __attribute__((packed)) odd { char tag; int *p; };
struct word { long bits; };

static void copies(int n)
{
    int a, b, c, d, e, f, g;
    int *pa = &a, *pb = &b, *pd = &d, *pg = &g, *qa, *qb, *qd, *qg;
    copy_bytes(&qa, &pa, sizeof pa);
    HIDDEN(qa, a);
    long bits;
    memcpy(&bits, &pb, 8);
    HIDDEN(bits, b);
    struct pair shifted = {&c, NULL};
    memmove(&shifted.second, &shifted.first, n);
    HIDDEN(shifted.second, c);
    fwrite(&pd, 8, 1, stdout);
    fread(&qd, 8, 1, stdin);
    HIDDEN(qd, d);
    struct odd packed = {0, &e};
    memcpy(&qb, (char *)&packed + 1, 8);
    HIDDEN(qb, e);
    struct pair many[4] = {[3].second = &f}, more[4];
    memcpy(more, many, n * sizeof *many);
    HIDDEN(more[3].second, f);
    struct word word = *(struct word *)&pg;
    *(struct word *)&qg = word;
    HIDDEN(qg, g);
}

static int *pick(int n, ...)
{
    va_list list;
    va_start(list, n);
    int *p = va_arg(list, int *);
    va_end(list);
    return p;
}

static struct pair flip(struct pair pair) { return (struct pair){pair.second, pair.first}; }
static int *old_style(p) int *p; { return p; }
struct nest { long pad; struct { int n; struct pair pairs[2]; } inner; };

static void passing(int n)
{
    int a, b, c, d, e, f, g, h, i, j, k, l;
    HIDDEN(pick(1, &a), a);
    HIDDEN(flip((struct pair){&b, NULL}).second, b);
    HIDDEN(({ int *t = &c; t; }), c);
    HIDDEN(((int *[]){NULL, &d})[n], d);
    int *none = NULL;
    HIDDEN(none ?: &e, e);
    HIDDEN(_Generic(n, int: &f, default: NULL), f);
    int *out;
    __asm__("" : "=r"(out) : "0"(&g));
    HIDDEN(out, g);
    HIDDEN(old_style(&h), h);
    struct nest nest = {1, {2, {{NULL, NULL}, {NULL, &i}}}}, flat = {1, 2, NULL, NULL, &j};
    HIDDEN(nest.inner.pairs[1].second, i);
    HIDDEN(flat.inner.pairs[1].first, j);
    struct pair left = {&k, NULL}, right = {NULL, NULL}, chosen = n ? right : (n++, left);
    HIDDEN(chosen.first, k);
    int *range[8] = {[2 ... 5] = &l};
    HIDDEN(range[4], l);
}

struct item { int key; struct link { struct link *next; } link; int *payload; };
struct point { int x, y, z; };
struct halves { int low[2], high[2]; };
struct message { int length; int body[1]; };

static void leaving_fields(int n)
{
    int a;
    struct item item = {.payload = &a};
    struct link *link = &item.link;
    struct item *outer = (struct item *)((char *)link - offsetof(struct item, link));
    HIDDEN(outer->payload, a);
    HIDDEN(&outer->key, item.key);
    struct point point;
    int *walk = &point.x;
    HIDDEN(walk + n, point.z);
    HIDDEN(&walk[2], point.z);
    HIDDEN((char *)&point.y + 4, point.z);
    struct halves halves;
    int *low = halves.low, *end = &halves.low[n];
    HIDDEN(low + 3, halves.high[1]);
    MEET(end[-1], halves.low[1]);
    struct message *message = malloc(100);
    MEET(message->body[n], ((int *)message)[9]);
    struct halves *longer = malloc(100);
    MEET(longer->high[n], ((int *)longer)[9]);
    struct { int grid[2][2]; } flat;
    MEET(flat.grid[0][n], flat.grid[1][1]);
}

static void reallocation(int n)
{
    int a, b;
    int **old = malloc(8), **slot;
    *old = &a;
    int **grown = realloc(old, 64);
    HIDDEN(*grown, a);
    posix_memalign((void **)&slot, 8, 8);
    int **same = slot;
    *slot = &b;
    HIDDEN(*same, b);
}

static int sorted_a, sorted_b, thread_argument, found;
static int *seen, *seen_by_thread, *handled, *passed;

static int compare(const void *first, const void *second)
{
    seen = *(int *const *)second;
    return first < second;
}

static void *worker(void *argument)
{
    seen_by_thread = argument;
    return NULL;
}

static int by_handler, by_exit;
static void handler(int number) { handled = &by_handler; }
static void at_end(void) { passed = &by_exit; }
static int *identity(int *p) { return p; }

static void callbacks(int n)
{
    int *array[2] = {&sorted_a, &sorted_b}, *haystack[1] = {&found}, a, b;
    qsort(array, 2, sizeof *array, compare);
    HIDDEN(array[0], sorted_b);
    HIDDEN(seen, sorted_a);
    HIDDEN(*(int **)bsearch(array, haystack, 1, 8, compare), found);
    HIDDEN(seen, found);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, &thread_argument);
    HIDDEN(seen_by_thread, thread_argument);
    signal(SIGINT, handler);
    atexit(at_end);
    HIDDEN(handled, by_handler);
    HIDDEN(passed, by_exit);
    int *(*function)(int *) = identity;
    HIDDEN(function(&a), a);
    void *(*copy)(void *, const void *, size_t) = memcpy;
    int *from = &b, *to;
    copy(&to, &from, 8);
    HIDDEN(to, b);
    CALLS("?", ((void (*)(void))unknown(NULL))());
}

__attribute__((weak)) int *replaceable(int *p) { return NULL; }

static void escapes(int n)
{
    int a, b, c, e, kept;
    int *holder = &b, *filled = NULL, *atomic = NULL;
    unknown(&a);
    HIDDEN(unknown(NULL), a);
    unknown(&holder);
    HIDDEN(unknown(NULL), b);
    unknown(&filled);
    HIDDEN(filled, a);
    HIDDEN(replaceable(&c), c);
    __sync_bool_compare_and_swap(&atomic, NULL, &e);
    HIDDEN(atomic, e);
    APART(*(int *)unknown(NULL), kept);
}

int main(int argc, char **argv)
{
    integers(argc);
    unions(argc);
    copies(argc);
    passing(argc);
    leaving_fields(argc);
    reallocation(argc);
    callbacks(argc);
    escapes(argc);
    return 0;
}
