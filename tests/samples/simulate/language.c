/* Much of C in one function: `tour` and its callees. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float x, y;
} Point;

typedef struct Word {
    struct Word *next;
    char text[12];
    int count;
} Word;

typedef struct {
    long total;
    double mean;
    short histogram[120];
} Summary;

static unsigned next_number(void)
{
    static unsigned state = 7;
    state = state * 1103515245u + 12345u;
    return state >> 8;
}

static Point turn(Point p, float angle)
{
    return (Point){.y = p.x * sinf(angle) + p.y * cosf(angle), .x = p.x * cosf(angle) - p.y * sinf(angle)};
}

static int twice(int value) { return 2 * value; }
static int negated(int value) { return -value; }

static int classify(int c)
{
    int score = 0;
    switch (c) {
    case 'a':
    case 'e':
        score += 3; /* falls through */
    case 'i':
        score++;
        break;
    default:
        if (isdigit(c))
            return c - '0';
        score = -1;
        break;
    case 'x' ... 'z':
        score = 9;
    }
    return score;
}

static Word *count_words(const char *text)
{
    Word *words = NULL;
    while (*text) {
        char word[12] = "";
        int length = 0;
        while (isspace((unsigned char)*text))
            text++;
        for (; *text && !isspace((unsigned char)*text); text++)
            if (length < 11)
                word[length++] = (char)tolower(*text);
        Word *found = words;
        while (found && strcmp(found->text, word) != 0)
            found = found->next;
        if (!found) {
            found = calloc(1, sizeof *found);
            assert(found);
            memcpy(found->text, word, sizeof word);
            found->next = words;
            words = found;
        }
        found->count++;
    }
    return words;
}

static int search(int rows, int columns, int grid[rows][columns], int wanted)
{
    int at = -1;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            if (grid[i][j] % 2)
                continue;
            if (grid[i][j] % 50 == wanted) {
                at = i * 100 + j;
                goto done;
            }
        }
    at -= (int)sizeof grid[0];
done:
    return at;
}

static uint64_t narrow(int n)
{
    uint64_t hash = 0;
    signed char small = 100;
    unsigned short half = 65000;
    bool flag = false;
    union {
        float real;
        uint32_t bits;
    } pun;
    for (unsigned char i = 250; i != (unsigned char)n; i++) {
        small += 13;
        half *= 3;
        flag ^= small < 0;
        pun.real = small / 7.0f;
        hash = (hash << 5 | hash >> 59) ^ pun.bits ^ (uint64_t)(small >> 2) ^ half % 97u ^ flag;
        hash += (uint64_t)(double)(hash >> 1) / 3 + (unsigned)-i / 5 + (uint64_t)(-i / 5 + -i % 5);
    }
    for (size_t i = (size_t)n; i-- > 0;)
        hash += i * i;
    for (unsigned i = (unsigned)n; i > 3; i--)
        hash ^= hash >> 7 ^ i;
    for (long i = n; i >= -n; i -= 3)
        hash = hash * 31 + (uint64_t)labs(i);
    return hash;
}

static Summary tour(int n, Point start, const char *text)
{
    Summary summary = {0};
    int grid[n][n + 3];
    int (*const changes[])(int) = {twice, negated};

    for (int i = 0; i < n; i++)
        for (int j = 0; j < n + 3; j++)
            grid[i][j] = changes[(i + j) % 2]((int)(next_number() % 1000));
    for (int wanted = 0; wanted < 6; wanted++)
        printf("%d ", search(n, n + 3, grid, wanted));
    for (const char *c = text; *c; c++) {
        summary.total += classify(*c);
        summary.histogram[*c % 120]++;
    }
    int steps = 0;
    do {
        start = turn(start, 0.3f);
        summary.mean += fabs(start.x) + sqrt(start.y * start.y + 1);
    } while (++steps < 40 && start.y > -2.9f);
    for (Word *word = count_words(text), *next; word; word = next) {
        next = word->next;
        printf("%s:%d ", word->text, word->count);
        free(word);
    }
    errno = 0;
    double logarithm = log(n - 100.0);
    printf("\n%d %d %llx\n", isnan(logarithm) != 0, errno == EDOM, (unsigned long long)narrow(n));
    summary.mean /= steps;
    return summary;
}

int main(void)
{
    for (int n = 1; n < 20; n += 6) {
        Summary summary = tour(n, (Point){3, 0.5f}, "The lazy fox 42 and the Quick zebra and 7 more incomprehensibilities");
        printf("%ld %a %d %u\n", summary.total, summary.mean, summary.histogram['e'], next_number());
    }
    return 3;
}
