/* A file that is linked with others, which may call and change whatever has external linkage. */
#include "claims.h"

#include <stdlib.h>

int shared, *shared_pointer;
static int own, lent, counter;
void elsewhere(void);

static void helper(int *a, int *b) { APART(*a, *b); }
int *lend(void) { return &lent; }
void count(void) { counter++; }

void entry(int *a, int *b, int n)
{
    int *fresh = malloc(n), *published = malloc(n);
    shared_pointer = published;
    MEET(*a, *b);
    MEET(*a, shared);
    MEET(*a, lent);
    MEET(*shared_pointer, *b);
    MEET(*a, *published);
    APART(*a, own);
    APART(*a, *fresh);
    APART(shared, lent);
    helper(a, fresh);
    TOUCHES("rw", elsewhere(), counter);
    TOUCHES("rw", elsewhere(), shared);
    TOUCHES("", elsewhere(), *fresh);
    LIVE(shared) shared = 1;
    DEAD(own) own = 1;
    LIVE(counter) counter = 1;
}

struct cell { int n; double x, y; };
union both { int n; float f; };
typedef int __attribute__((may_alias)) loose;

void types(int *i, unsigned *u, float *f, double *d, char *c, struct cell *s, struct cell *t, union both *b,
           loose *l, int **p, char **q)
{
    TYPES_MEET(*i, *u);
    TYPES_MEET(*c, *d);
    TYPES_MEET(*s, *d);
    TYPES_MEET(s->x, *d);
    TYPES_MEET(s->x, t->x);
    TYPES_MEET(*s, t->y);
    TYPES_MEET(b->n, *f);
    TYPES_MEET(*l, *f);
    TYPES_MEET(*p, *q);
    TYPES_MEET(*(int *)f, *f);
    TYPES_MEET((&s->x)[1], t->y);
    TYPES_APART(*i, *f);
    TYPES_APART(*p, *d);
    TYPES_APART(*s, *f);
    TYPES_APART(s->x, t->y);
}
