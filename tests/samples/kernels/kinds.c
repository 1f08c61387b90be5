/* Each loop's comment gives kernels that it must be found to have. */
#include <math.h>

typedef struct Cell { struct Cell *next; double value; } Cell;
typedef struct { double total; int count; } Stats;
static void tally(Stats *stats, double x) { stats->total += x; }
double a[1000], b[1000], m[1000][1000], s, t;
int key[1000], link[1000], bins[1000], where;

void kinds(int n, Cell *list, Stats *stats, double *p)
{
    int k = 0;

    for (int i = 0; i < n; i++) { a[k] = i; k += 2; } /* k: induction; a[k]: regular assignment */
    for (int i = 0; i < n; i++) { double x = b[i] * 2; a[i] = x * x; } /* x: scalar assignment */
    for (int i = 0; i < n; i++) a[key[i]] = b[i]; /* a[key[i]]: irregular assignment */
    for (int i = 0; i < n; i++) { double x = s + a[i]; s = x; } /* s: scalar reduction */
    for (int i = 0; i < n; i++) s = a[i] > 0 ? s + a[i] : s; /* s: scalar reduction */
    for (int i = 0; i < n; i++) tally(stats, a[i]); /* stats->total: scalar reduction */
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[j] += m[i][j]; /* a[j]: regular reduction */
    for (int i = 0; i < n; i++) bins[key[i]]++; /* bins[key[i]]: irregular reduction */
    for (int i = 0; i < n; i++) { double x = a[key[i]]; a[key[i]] = x + b[i]; } /* a[key[i]]: irregular reduction */
    for (int i = 0; i < n; i++) if (a[i] < s) { s = a[i]; where = i; } /* s: minimum or maximum; where: location of a minimum or maximum */
    for (int i = 0; i < n; i++) { double x = fmax(s, a[i]); s = x; } /* s: minimum or maximum */
    for (int i = 0; i < n; i++) s = s * 0.5 + a[i]; /* s: scalar recurrence */
    for (int i = 0; i < n; i++) { double x = s + t; s = t; t = x; } /* s: scalar recurrence */
    for (int i = 0; i < n; i++) { s += a[i]; b[i] = s; } /* s: prefix sum */
    for (int i = 1; i < n; i++) a[i] = b[i] + a[i - 1]; /* a[i]: prefix sum */
    for (int i = 1; i < n; i++) a[i] = a[i - 1] * 0.5 + 1; /* a[i]: regular recurrence */
    for (int i = 1; i < n; i++) { a[i] = b[i - 1] + 1; b[i] = a[i] / 2; } /* a[i]: regular recurrence; b[i]: regular recurrence */
    for (int i = 0; i < n; i++) a[key[i]] = a[link[i]] + 1; /* a[key[i]]: irregular recurrence */
    for (int i = 0; i < n; i++) if (a[i] > 0) b[k++] = a[i]; /* k: count of a conditional append; b[k++]: conditional append */
    for (int i = 0; i < n; i++) { if (a[i] < 0) continue; *p = a[i]; p++; } /* *p: conditional append */
    for (Cell *c = list; c; c = c->next) s += c->value; /* c: linked-list walk; s: scalar reduction */
    while (list) { Cell *next = list->next; list->value = 0; list = next; } /* list: linked-list walk */
    for (int i = 0; i >= 0; i = link[i]) s += a[i]; /* i: linked-list walk */
}
