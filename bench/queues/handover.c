/* Two stages that do next to nothing, so the time is that of handing items over. */
#include <stdint.h>
#include <stdio.h>

enum { ITEMS = 20000000 };

int main(void)
{
    uint64_t source = 1, digest = 0;

    for (long i = 0; i < ITEMS; i++) {
        source += source >> 3 ^ (uint64_t)i;
        digest = (digest << 1) ^ source;
    }
    printf("%llx\n", (unsigned long long)digest);
    return 0;
}
