/* Exits that depend on the work. Beyond them lie a division by zero, an endless loop and a null pointer. */
#include <stdio.h>

static unsigned mix(unsigned x)
{
    for (int round = 0; round < 200; round++)
        x = (x ^ x >> 15) * 2246822519u + 7;
    return x;
}

static long search(unsigned below)
{
    for (long nonce = 0;; nonce++)
        if (mix((unsigned)nonce) < below)
            return nonce;
}

static unsigned divide(int last, unsigned wanted)
{
    unsigned sum = 0;
    for (int i = 0;; i++) {
        unsigned value = mix(i) + 1000 / (last + 1 - i);
        sum = sum * 3 + value;
        if (value == wanted)
            return sum;
    }
}

static unsigned hang(unsigned last, unsigned wanted)
{
    unsigned sum = 0;
    for (unsigned i = 0;; i++) {
        unsigned value = mix(i);
        while (1)
            if (i <= last)
                break;
        sum = sum * 3 + value;
        if (value == wanted)
            return sum;
    }
}

static unsigned follow(const unsigned **items, unsigned wanted)
{
    unsigned sum = 0;
    for (int i = 0; i < 1000; i++) {
        unsigned value = mix(*items[i]);
        sum = sum * 3 + value;
        if (value == wanted)
            break;
    }
    return sum;
}

int main(int argc, char **argv)
{
    static unsigned numbers[1000];
    static const unsigned *items[1000];

    for (int i = 0; i <= 700; i++) {
        numbers[i] = i;
        items[i] = &numbers[i];
    }
    printf("%ld %u\n", search(400000 * argc), divide(700 * argc, mix(700) + 1000));
    printf("%u %u\n", hang(700 * argc, mix(700)), follow(items, mix(700)));
    return argv[0] == NULL;
}
