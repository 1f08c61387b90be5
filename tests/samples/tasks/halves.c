/* Recursion that writes, or calls itself under conditions or in loops. Functions named free_* divide into tasks,
 * those named checked_* do so only until their halves are found to meet, and those named bound_* never do. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE 16384

struct tree {
    struct tree *left, *right;
    long value;
};

struct board {
    signed char column[12];
};

static double values[SIZE + 8], others[SIZE + 8], *cursor = values;
static unsigned char order[SIZE];
static long calls;

static long free_defined_later(const struct tree *tree);

static long early_caller(const struct tree *tree)
{
    return free_defined_later(tree) + 1;
}

static long free_defined_later(const struct tree *tree)
{
    long sum = tree->value;

    if (tree->left)
        sum += free_defined_later(tree->left);
    if (tree->right)
        sum = sum * 3 % 1000003 + free_defined_later(tree->right);
    return sum;
}

static int free_leaves(const struct tree *tree)
{
    return (tree->left ? free_leaves(tree->left) : 1) + (tree->right ? free_leaves(tree->right) : 0);
}

static struct tree *free_build(int depth, long value)
{
    struct tree *tree = calloc(1, sizeof *tree);

    tree->value = value;
    if (depth > 0) {
        tree->left = free_build(depth - 1, value * 2);
        tree->right = free_build(depth - 1 - (value % 3 == 0), value * 2 + 1);
    }
    return tree;
}

static void free_scale(double *to, const double *from, unsigned start, unsigned count)
{
    if (count == 1) {
        to[start] = from[start] * 0.5 + to[start];
        return;
    }
    free_scale(to, from, start, count / 2);
    free_scale(to, from, start + count / 2, count - count / 2);
}

static void free_transform(double *x, int n)
{
    if (n < 2)
        return;
    int half = n / 2;
    double *even = malloc(half * sizeof *x), *odd = malloc(half * sizeof *x);
    for (int i = 0; i < half; i++) {
        even[i] = x[2 * i];
        odd[i] = x[2 * i + 1];
    }
    free_transform(even, half);
    free_transform(odd, half);
    for (int k = 0; k < half; k++) {
        x[k] = even[k] + cos(k) * odd[k];
        x[k + half] = even[k] - cos(k) * odd[k];
    }
    free(even);
    free(odd);
}

static void free_logarithms(double *x, size_t n)
{
    if (n == 1) {
        *x = fmax(log(*x), 0);
    } else if (n) {
        free_logarithms(x, n / 2);
        free_logarithms(x + n / 2, n - n / 2);
    }
}

static void free_quarters(double *x, int n)
{
    if (n < 4) {
        for (int i = 0; i < n; i++)
            x[i] += 1;
        return;
    }
    int quarter = n / 4;
    for (double *part = x; part + quarter <= x + n; part += quarter)
        free_quarters(part, quarter);
    x[0] += x[n - 1];
}

static long free_queens(int all, int columns, int left, int right)
{
    long count = 0;
    int open = all & ~(columns | left | right);

    if (columns == all)
        return 1;
    while (open) {
        int bit = open & -open;
        open ^= bit;
        count += free_queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1);
    }
    return count;
}

static int is_safe(const struct board *board, int row)
{
    for (int i = 0; i < row; i++)
        if (board->column[i] == board->column[row] || abs(board->column[i] - board->column[row]) == row - i)
            return 0;
    return 1;
}

static int free_boards(struct board board, int row, int n)
{
    int column, count = row == n;

    for (column = 0; column < n && row < n; column++) {
        struct board next = board;
        next.column[row] = (signed char)column;
        if (!is_safe(&next, row))
            continue;
        count += free_boards(next, row + 1, n);
    }
    return count;
}

static double free_best_move(unsigned state, int depth)
{
    double best = -1e9;

    if (!depth)
        return state % 1001 / 7.0;
    for (unsigned move = 0; move < (depth == 3 ? 100 : 9); move++) {
        double score = -free_best_move(state * 2654435761u + move, depth - 1);
        if (score > best)
            best = score + best * 1e-12;
    }
    return best;
}

/* Only the outermost call writes. */
static long free_with_report(int n, long *report)
{
    long sum = n < 2 ? n : free_with_report(n - 1, NULL) + free_with_report(n - 2, NULL);

    if (report)
        *report = sum;
    return sum;
}

/* The halves share their middle. */
static void checked_overlap(double *x, int lo, int hi)
{
    if (hi - lo < 2) {
        x[lo] = x[lo] * 0.5 + x[hi];
        x[hi] += 1;
        return;
    }
    checked_overlap(x, lo, (lo + hi) / 2);
    checked_overlap(x, (lo + hi) / 2, hi);
}

/* Each element reads the one before it. */
static void checked_neighbour(double *x, int lo, int hi)
{
    if (hi - lo == 1) {
        x[lo] += x[lo - 1] * 0.5;
        return;
    }
    checked_neighbour(x, lo, (lo + hi) / 2);
    checked_neighbour(x, (lo + hi) / 2, hi);
}

static void bound_by_wrapping(double *x, unsigned lo, unsigned hi)
{
    if (hi - lo == 1) {
        x[(unsigned char)lo] = x[(unsigned char)lo] * 0.5 + lo;
        return;
    }
    bound_by_wrapping(x, lo, (lo + hi) / 2);
    bound_by_wrapping(x, (lo + hi) / 2, hi);
}

static void bound_by_table(double *x, int lo, int hi)
{
    if (hi - lo == 1) {
        x[order[lo]] = x[order[lo]] * 0.5 + lo;
        return;
    }
    bound_by_table(x, lo, (lo + hi) / 2);
    bound_by_table(x, (lo + hi) / 2, hi);
}

static void bound_by_cursor(int lo, int hi)
{
    if (hi - lo == 1) {
        cursor[lo] += 1;
        cursor = lo % 2 ? values : others;
        return;
    }
    bound_by_cursor(lo, (lo + hi) / 2);
    bound_by_cursor((lo + hi) / 2, hi);
}

static void bound_by_counter(double *x, int n)
{
    x[0] += (double)calls++;
    if (n < 2)
        return;
    bound_by_counter(x, n / 2);
    bound_by_counter(x + n / 2, n - n / 2);
}

static void bound_by_condition(double *x, int n)
{
    if (n < 2) {
        x[0] = 1 - x[0];
        return;
    }
    bound_by_condition(x, n / 2);
    if (x[0] > 0.01)
        bound_by_condition(x + n / 2, n - n / 2);
}

static void bound_by_carry(double *x, int n)
{
    if (n < 2)
        return;
    bound_by_carry(x, n / 2);
    x[n / 2] += x[n / 2 - 1];
    bound_by_carry(x + n / 2, n - n / 2);
}

static void bound_by_nodes(struct tree *tree)
{
    if (!tree)
        return;
    bound_by_nodes(tree->left);
    bound_by_nodes(tree->right);
    free(tree);
}

static int bound_by_pruning(unsigned state, int depth, int alpha)
{
    for (unsigned move = 0; depth && move < 5; move++) {
        int score = bound_by_pruning(state * 2654435761u + move, depth - 1, alpha);
        if (score > alpha)
            alpha = score;
    }
    return depth ? alpha : (int)(state % 1001) + alpha / 2;
}

static int bound_by_scratch(const int *taken, int depth)
{
    int count = taken[0] % 3;

    for (int move = 0; depth && move < 4; move++) {
        int next[1] = {taken[0] * 5 + move};
        count += bound_by_scratch(next, depth - 1);
    }
    return count;
}

static void show(void)
{
    double sum = 0;

    for (int i = 0; i < SIZE + 8; i++) {
        sum = sum * 0.999 + values[i] + 3 * others[i];
        values[i] = others[i] = rand() % 1000 / 999.0 + 0.001;
        order[i % SIZE] = (unsigned char)rand();
    }
    printf("%a %d\n", sum, errno);
    errno = 0;
}

int main(void)
{
    struct tree *tree = free_build(15, 1);
    struct board board = {{0}};
    int one = 1;

    printf("%ld %d\n", early_caller(tree), free_leaves(tree));
    bound_by_nodes(tree), show();
    free_scale(values, others, 3, SIZE), show();
    free_scale(values + 1, values, 0, SIZE), show();
    free_transform(values, SIZE), show();
    values[100] = 0, values[SIZE - 100] = -1;
    free_logarithms(values, SIZE), show();
    values[100] = -1, values[SIZE / 2] = 0;
    free_logarithms(values, SIZE), show();
    free_quarters(values, SIZE), show();
    printf("%ld %d %a\n", free_queens(1023, 0, 0, 0), free_boards(board, 0, 8), free_best_move(1, 4));
    long report = 0;
    free_with_report(20, &report);
    printf("%ld\n", report);
    checked_overlap(values, 0, SIZE), show();
    checked_neighbour(values, 1, SIZE), show();
    bound_by_wrapping(values, 0, SIZE), show();
    bound_by_table(values, 0, SIZE), show();
    bound_by_cursor(0, SIZE), show();
    bound_by_counter(values, SIZE), show();
    bound_by_condition(values, SIZE), show();
    bound_by_carry(values, SIZE), show();
    printf("%d %d\n", bound_by_pruning(1, 6, 0), bound_by_scratch(&one, 7));
    return 0;
}
