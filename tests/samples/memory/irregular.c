/* Names and calls that the program's text does not show. */
#include "claims.h"

#include <setjmp.h>

static int original, decoy, *cleaned, *constructed, early;
extern int other_name __attribute__((alias("original")));

static void clean(int **p) { cleaned = *p; }
__attribute__((constructor)) static void construct(void) { constructed = &early; }

static void guarded(int *p)
{
    __attribute__((cleanup(clean))) int *guard = p;
}

static int *stored;
static void store(int *p) { stored = p; }
void store_alias(int *p) __attribute__((alias("store")));

static jmp_buf buffer;

static int jumps(int n)
{
    int x = 0;
    if (setjmp(buffer))
        return x;
    LIVE(x) x = n;
    longjmp(buffer, 1);
}

int main(int argc, char **argv)
{
    int a, b;
    MEET(original, other_name);
    FLAGS("unknown", guarded(&a));
    MEET(*(argc ? cleaned : &decoy), a);
    MEET(*(argc ? constructed : &decoy), early);
    void (*also)(int *) = store;
    store_alias(&b);
    MEET(*(argc ? stored : &decoy), b);
    return jumps(argc);
}
