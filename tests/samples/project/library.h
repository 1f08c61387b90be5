#include <stddef.h>

struct grid {
    int rows, columns;
    double *cells;
};
struct filter; /* opaque */

extern long calls;

void *allocate(size_t count, size_t size);
double weigh(double x);
void fill(int n, double *y, double seed);
void scale_row(struct grid *grid, int row, double factor);
struct filter *filter_new(int taps);
double filter_at(const struct filter *filter, double x);
double next_ticket(void);
double counted(double x);
double lookup(int key);
double *lookup_table(void);
