/* Scratch space that callees own. The last two loops depend on what an earlier call left there. */
#include <stdio.h>
#include <stdlib.h>

#define ROWS 3000
#define WIDTH 200

static unsigned out[ROWS], line[WIDTH];

static unsigned with_static(unsigned seed)
{
    static const unsigned weight[4] = {3, 5, 7, 11};
    static unsigned work[20000], sum;

    for (int j = 0; j < WIDTH; j++)
        work[j] = seed * (j + 1) * weight[j & 3];
    sum = 0;
    for (int j = 0; j < WIDTH; j++)
        sum += work[j] ^ work[WIDTH - 1 - j];
    return sum;
}

static unsigned with_global(unsigned seed)
{
    unsigned sum = 0;

    for (int j = 0; j < WIDTH; j++)
        line[j] = seed * (j + 3);
    for (int j = 1; j < WIDTH; j++)
        sum += line[j] ^ line[j - 1];
    return sum;
}

static unsigned with_heap(unsigned seed)
{
    unsigned *work = malloc(WIDTH * sizeof *work), sum = 0;

    for (int j = 0; j < WIDTH; j++)
        work[j] = seed * j;
    for (int j = 0; j < WIDTH; j++)
        sum += work[j * 7 % WIDTH] >> 3;
    free(work);
    return sum;
}

static unsigned with_length(unsigned *work, int length)
{
    unsigned sum = 0;

    for (int j = 0; j < length; j++)
        work[j] = j * j + length;
    for (int j = 1; j < length; j++)
        sum += work[j] ^ work[j - 1];
    return sum;
}

static unsigned remembers(unsigned seed)
{
    static unsigned work[WIDTH];
    unsigned sum = 0;

    for (int j = 1; j < WIDTH; j++)
        work[j] = seed * j + work[0];
    for (int j = 0; j < WIDTH; j++)
        sum += work[j];
    work[0] = sum;
    return sum;
}

static unsigned peeks(unsigned seed, int length)
{
    static unsigned work[WIDTH];
    unsigned sum = 0;

    for (int j = 0; j < length; j++)
        work[j] = seed + j;
    for (int j = 0; j < WIDTH; j++)
        sum += work[j];
    return sum;
}

static void show(void)
{
    unsigned hash = 0;

    for (int i = 0; i < ROWS; i++)
        hash = hash * 31 + out[i];
    printf("%u\n", hash);
}

int main(void)
{
    unsigned *buffer = malloc(WIDTH * sizeof *buffer);

    if (!buffer)
        return 1;
    for (int i = 0; i < ROWS; i++)
        out[i] = with_static(i);
    show();
    for (int i = 0; i < ROWS; i++)
        out[i] += with_global(i);
    printf("%u\n", line[5]);
    show();
    for (int i = 0; i < ROWS; i++)
        out[i] += with_heap(i);
    show();
    for (int i = 0; i < ROWS; i++)
        out[i] += with_length(buffer, out[i] % WIDTH);
    show();
    for (int i = 0; i < ROWS; i++) {
        unsigned *own = malloc(WIDTH * sizeof *own);
        out[i] += with_length(own, WIDTH);
        free(own);
    }
    show();
    for (int i = 0; i < ROWS; i++)
        out[i] += remembers(i);
    show();
    for (int i = 0; i < ROWS; i++)
        out[i] += peeks(i, WIDTH);
    printf("%u\n", peeks(1, 2));
    show();
    free(buffer);
    return 0;
}
