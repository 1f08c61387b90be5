/* A variable that starts as a copy of const elements can still be assigned. */
#include <stdio.h>

void halve(int n, const unsigned char *in, int *out)
{
    for (int i = 0; i < n; i++) {
        unsigned char c = in[i];
        c >>= 1;
        out[i] = c;
    }
}

int main(void)
{
    int out[9];
    halve(9, (const unsigned char *)"abcdefghi", out);
    printf("%d %d\n", out[0], out[8]);
    return 0;
}
