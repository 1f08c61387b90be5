/* Recursive functions. Those named free_* divide into independent calls; those named bound_* do not. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SIZE 100000

struct tree {
    struct tree *left, *right;
    long value;
};

typedef struct {
    double low, high;
} range;

static struct tree nodes[SIZE];
static double values[SIZE];
static long visits, memo[64];

static long free_fibonacci(int n)
{
    return n < 2 ? n : free_fibonacci(n - 1) + free_fibonacci(n - 2);
}

static int free_height(const struct tree *tree)
{
    if (!tree)
        return 0;
    return 1 + MAX(free_height(tree->left), free_height(tree->right));
}

static long free_total(const struct tree *const tree)
{
    long total = 0;

    if (tree) {
        total += free_total(tree->left); /* a comment survives */
        total = 3 * total % 1009 + tree->value;
        total += free_total(tree->right);
    }
    return total;
}

static range free_range(const double *from, long count)
{
    if (count < 4) {
        range found = {from[0], from[0]};
        for (long i = 1; i < count; i++)
            found.low += from[i];
        return found;
    }
    long half = count / 2;
    range first = free_range(from, half), second = free_range(from + half, count - half);
    first.low += second.low;
    first.high = MAX(first.high, second.high);
    return first;
}

static long free_knapsack(int item, long room)
{
    if (!item)
        return 0;
    if (nodes[item].value > room)
        return free_knapsack(item - 1, room);
    long without = free_knapsack(item - 1, room);
    long with = item + free_knapsack(item - 1, room - nodes[item].value);
    return MAX(with, without);
}

static int free_takeuchi(int x, int y, int z)
{
    if (y >= x)
        return z;
    else
        return free_takeuchi(free_takeuchi(x - 1, y, z), free_takeuchi(y - 1, z, x), free_takeuchi(z - 1, x, y));
}

static long bound_by_count(int n)
{
    visits++;
    return n < 2 ? n : bound_by_count(n - 1) + bound_by_count(n - 2);
}

static long bound_by_memo(int n)
{
    if (n < 2 || memo[n])
        return n < 2 ? n : memo[n];
    long sum = bound_by_memo(n - 1) + bound_by_memo(n - 2);
    return memo[n] = sum;
}

static long bound_by_result(int n, long carry)
{
    if (n < 2)
        return carry + 1;
    long first = bound_by_result(n - 1, carry);
    long second = bound_by_result(n - 2, first);
    return second % 1000;
}

static long bound_by_argument(int n)
{
    if (n < 2)
        return 1;
    long first = bound_by_argument(n - 1);
    n -= 1 + (int)(first & 1);
    return first + bound_by_argument(n - 1);
}

static long bound_by_local(int n, const long *outer)
{
    long mine = *outer + 1;

    if (n < 2)
        return mine;
    long first = bound_by_local(n - 1, &mine);
    mine = first % 7;
    return first + bound_by_local(n - 2, &mine);
}

static int bound_by_shortcut(const struct tree *tree)
{
    return !tree->left || bound_by_shortcut(tree->left) || bound_by_shortcut(tree->right->right);
}

static double bound_by_errno(int n)
{
    return n < 2 ? fmin(log(n - 1.0), 1) : bound_by_errno(n - 1) + bound_by_errno(n - 2);
}

static int bound_by_output(int n)
{
    if (n < 2)
        return printf("%d", n);
    int first = bound_by_output(n - 1), second = bound_by_output(n - 2);
    return first + second;
}

static long bound_by_name(int n)
{
    return n < 2 ? (long)sizeof __func__ : bound_by_name(n - 1) + bound_by_name(n - 2);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 30;
    long start = 0;

    for (int i = 0; i < SIZE; i++) {
        nodes[i].value = rand() % 97;
        nodes[i].left = 2 * i + 1 < SIZE ? &nodes[2 * i + 1] : NULL;
        nodes[i].right = 2 * i + 2 < SIZE ? &nodes[2 * i + 2] : NULL;
        values[i] = 1.0 / (1 + rand() % 1000);
    }
    for (int i = 0; i < 40; i++)
        start = (start + free_fibonacci((int)(start % 9))) % 100 + 1;
    printf("%ld %ld\n", start, free_fibonacci(n));
    range found = free_range(values, SIZE);
    printf("%a %a %d\n", found.low, found.high, free_height(nodes + SIZE / 200));
    printf("%ld %ld %d\n", free_total(nodes), free_knapsack(22, 500), free_takeuchi(22, 14, 7));
    printf("%ld %ld %ld\n", bound_by_count(20), bound_by_memo(50), bound_by_result(20, 0));
    printf("%ld %ld %ld\n", visits, bound_by_argument(20), bound_by_local(20, &start));
    printf("%d\n", bound_by_shortcut(nodes) + bound_by_output(6));
    printf("%ld\n", bound_by_name(12));
    double logs = bound_by_errno(15);
    printf("%a %d\n", logs, errno);
    return 0;
}
