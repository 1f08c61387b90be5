/* Memory that programs really keep apart, in the ways that they allocate and pass it. */
#include "claims.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *p)
{
    if (!p)
        exit(1);
    return p;
}

static void *xmalloc(size_t bytes) { return checked(malloc(bytes)); }
static double *vector(int n) { return xmalloc(n * sizeof(double)); }

static void wrappers(int n)
{
    double *a = vector(n), *b = vector(n), *c = checked(calloc(n, 8)), *d = checked(calloc(n, 8));
    APART(a[n], b[n]);
    APART(c[n], d[n]);
    APART(a[n], d[n]);
    MEET(a[n], a[1]);
    APART(a[0], a[1]);
    WRITABLE(a[n]);
}

struct sparse { int n; int *start, *column; double *value; };

static void sparse_fill(struct sparse *m, int n)
{
    m->n = n;
    m->start = xmalloc(n);
    m->column = xmalloc(n);
    m->value = vector(n);
}

static void out_parameters(int n)
{
    struct sparse a, b, copy, moved;
    sparse_fill(&a, n);
    sparse_fill(&b, n);
    APART(a.start[n], a.column[n]);
    APART(a.value[n], b.value[n]);
    APART(a.start[a.n], a.n);
    copy = a;
    memcpy(&moved, &b, sizeof b);
    MEET(copy.start[n], a.start[n]);
    APART(copy.start[n], a.column[n]);
    MEET(moved.value[n], b.value[n]);
    APART(moved.value[n], b.column[n]);
    APART(moved.value[n], *stdout);
}

typedef struct { int width; unsigned char *pixels; } Image;

static Image image_new(int width)
{
    Image image = {width, calloc(width, 1)};
    return image;
}

static void by_value(int n)
{
    Image in = image_new(n), out = image_new(n);
    APART(in.pixels[n], out.pixels[n]);
    APART(out.pixels[n], in.width);
    APART(image_new(n).pixels[0], in.pixels[0]);
}

static double **matrix(int n)
{
    double **rows = xmalloc(n * sizeof *rows);
    for (int i = 0; i < n; i++)
        rows[i] = vector(n);
    return rows;
}

static void row_tables(int n)
{
    double **a = matrix(n), **b = matrix(n);
    APART(a[n], a[n][n]);
    APART(a[n][n], b[n][n]);
    MEET(a[n][n], a[0][1]);
}

typedef struct { double mass, position[3], force[3]; } Body;

static void pull(Body *target, const Body *source, int k)
{
    APART(target->force[k], source->position[k]);
    APART(target->force[k], source->mass);
    MEET(target->force[k], source->force[2]);
}

struct zone { struct zone *next; struct { int x, y; } corner[16]; };

static void fields(int n)
{
    Body *bodies = xmalloc(n * sizeof *bodies);
    pull(&bodies[n], bodies + 2, n);
    MEET(bodies[n], bodies[1].mass);

    struct zone *z = xmalloc(sizeof *z);
    z->next = z;
    z->corner[n].x = z->corner[n].y;
    APART(z->corner[n].x, z->corner[n].y);
    APART(z->corner[n].x, z->next->next);
    APART(z->next->corner[n], *stdout);
}

static void library_keeps_nothing(int n)
{
    char *text = xmalloc(n), *end, *line = NULL;
    double *aligned, *rounded = (double *)(((uintptr_t)vector(n) + 63) & ~(uintptr_t)63);
    size_t size;
    if (posix_memalign((void **)&aligned, 64, n) || (uintptr_t)aligned % 64 || getline(&line, &size, stdin) < 0)
        return;
    fgets(text, n, stdin);
    printf("%s %d%%n\n", text, (int)strtol(text, &end, 10));
    fwrite(aligned, 8, n, stdout);
    APART(*text, *stdout);
    APART(*aligned, *stdout);
    APART(*rounded, *stdout);
    APART(*aligned, *rounded);
    APART(*line, *text);
    MEET(*end, text[3]);
}

static const int table[4] = {1, 2, 3, 4};
static int first(int x) { return x; }
static int second(int x) { return -x; }
static int third(int x) { return 2 * x; }
static const struct { const char *name; int (*run)(int); } commands[] = {{"a", first}, {"b", second}};

static void constants(int n)
{
    int (*other)(int) = third;
    const int *entry = table;
    char *literal = "abc";
    NOT_WRITABLE(entry[n]);
    NOT_WRITABLE(literal[n]);
    NOT_WRITABLE(*stdout);
    CALLS("first second", commands[n].run(n));
    CALLS("third", (*other)(n));
}

/* In a whole program, linkage alone lets nothing out. */
double *global_in, *global_out;

void external(double *in, double *out)
{
    APART(*in, *out);
    APART(*out, global_in);
}

int main(int argc, char **argv)
{
    wrappers(argc);
    out_parameters(argc);
    by_value(argc);
    row_tables(argc);
    fields(argc);
    library_keeps_nothing(argc);
    constants(argc);
    global_in = vector(argc);
    global_out = vector(argc);
    external(global_in, global_out);
    APART(argv[1][0], *global_in);
    return 0;
}
