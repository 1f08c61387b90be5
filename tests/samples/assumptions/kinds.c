/* A loop for each kind of assumption, and some that need or allow none. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 600
#define WIDTH 32

struct item {
    struct item *partner;
    long weight, score;
};

static char *pool;
static int order[COUNT], shuffle[WIDTH], is_timed;
static double table[COUNT], input[COUNT], spent;

static void *carve(size_t bytes)
{
    return (pool += bytes) - bytes;
}

static double heavy(double x)
{
    for (int round = 0; round < 200; round++)
        x = x * 0.5 + 1 / (1 + x * x);
    return x;
}

static long apart(const struct item *item, int count, struct item **basket)
{
    long size = 0;
    for (int i = 0; i < count; i++) {
        if (item[i].partner->weight % 3 == 0)
            continue;
        struct item *entry = basket[size++];
        entry->weight = (long)(1000 * heavy(item[i].partner->weight));
    }
    return size;
}

static void settle(double *cell)
{
    *cell = heavy(*cell + 1);
}

static void independent(int count)
{
    for (int i = 0; i < count; i++)
        if (order[i] >= 0)
            settle(&table[order[i]]);
}

static void twin(int count)
{
    for (int i = 0; i < count; i++)
        if (order[i] >= 0)
            settle(&table[order[i] / 8]);
}

static int read_first(double *values, int count)
{
    int next = 0;
    for (int i = 0; i < count; i++) {
        double value = heavy(values[i]);
        if (i % 3)
            values[next++] = value + i;
    }
    return next;
}

static void scratch(int count)
{
    double buffer[WIDTH];
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < WIDTH; k++)
            buffer[shuffle[k]] = input[i] * k;
        double sum = 0;
        for (int k = 0; k < WIDTH; k++)
            sum = sum * 0.9 + buffer[k];
        table[i] = sum;
    }
}

static void blur(const double *from, double *to)
{
    for (int k = 0; k < WIDTH; k++)
        to[shuffle[k]] = from[k] + 0.5 * from[(k + 1) % WIDTH];
}

static void swapped(int count)
{
    double front[WIDTH], back[WIDTH];
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < WIDTH; k++)
            front[k] = input[i] + k;
        blur(front, back);
        blur(back, front);
        table[i] += front[3];
    }
}

static double checked(double x)
{
    assert(x == x);
    if (x < 0) {
        fprintf(stderr, "negative: %g\n", x);
        exit(3);
    }
    return heavy(x);
}

static void tick(void)
{
    spent += 1;
    printf("tick\n");
}

static void quiet(int count)
{
    for (int i = 0; i < count; i++) {
        if (is_timed)
            tick();
        table[i] += checked(input[i]);
    }
}

static void age(struct item *item, long amount)
{
    for (int hop = 0; hop < 5000; hop++, item = item->partner)
        item->score = (item->score * 3 + amount) % 1000;
}

static void grow(struct item **basket, long amount)
{
    for (int hop = 0; hop < 5000; hop++)
        basket[hop % COUNT]->score += basket[hop * 3 % COUNT]->score % 5 + amount;
}

static long tasks(struct item *items, struct item **basket, int count)
{
    long mix = 1;
    for (int i = 0; i < count / 100; i++) {
        age(items, mix);
        grow(basket, mix);
        mix = items->score + basket[0]->score % 7;
    }
    return mix;
}

static void proven(int count)
{
    for (int i = 1; i < count; i++)
        table[i] = heavy(table[i - 1]) + table[i];
}

static void loud(int count)
{
    for (int i = 0; i < count; i++)
        tick();
}

static void checkable(int count)
{
    for (int i = 0; i < count; i++)
        table[order[i]] = heavy(input[i]);
}

static void show(const char *name)
{
    double sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += table[i] * (i % 7 + 1);
    printf("%s %a\n", name, sum);
}

int main(int argc, char **argv)
{
    char *memory = pool = calloc(3 * COUNT, sizeof(struct item));
    struct item *items = carve(COUNT * sizeof *items), **basket = carve(COUNT * sizeof *basket);
    int count = COUNT - argc + 1;

    is_timed = argc > 1 && strcmp(argv[1], "timed") == 0;
    for (int i = 0; i < COUNT; i++) {
        items[i] = (struct item){&items[i * 11 % COUNT], i, 0};
        basket[i] = carve(sizeof *items);
        order[i] = i * 7 % COUNT;
        shuffle[i % WIDTH] = i * 5 % WIDTH;
        input[i] = fabs(sin(i));
    }
    for (long size = apart(items, count, basket); size-- > 0;)
        table[size] = basket[size]->weight + size;
    show("apart");
    printf("%ld\n", tasks(items + 1, basket, count));
    independent(count);
    twin(count);
    show("independent");
    printf("%d\n", read_first(table, count));
    show("read first");
    scratch(count);
    swapped(count);
    show("scratch");
    quiet(count);
    show("quiet");
    proven(count);
    show("proven");
    loud(2);
    checkable(count);
    show("checkable");
    free(memory);
    return 0;
}
