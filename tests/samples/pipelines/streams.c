/* Reads lines, works on each and writes the results. The line "stop" ends the loop, and "fail" the program.
   Arguments: the input, the output, and how to open that. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned stretch(const char *text)
{
    unsigned hash = 1;
    for (int round = 0; round < 400; round++)
        for (const char *at = text; *at; at++)
            hash = (hash ^ hash >> 13) * 16777619u + (unsigned char)*at;
    return hash;
}

int main(int argc, char **argv)
{
    FILE *in = fopen(argv[1], "r"), *out = argc > 2 ? fopen(argv[2], argv[3]) : stdout;
    char line[64];
    int count = 0;

    setvbuf(out, NULL, _IONBF, 0);
    while (fgets(line, sizeof line, in)) {
        if (strcmp(line, "stop\n") == 0 || count == 1500)
            break;
        if (strcmp(line, "fail\n") == 0) {
            fprintf(stderr, "line %d: %s", count + 1, line);
            exit(3);
        }
        assert(count >= 0);
        fprintf(out, "%u\n", stretch(line));
        count++;
    }
    printf("%d lines, and the input stands at %ld\n", count, ftell(in));
    return 0;
}
