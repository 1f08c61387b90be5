/* Linked with --wrap=GOMP_parallel, it prints a star whenever threads start. */
#include <stdio.h>

void __real_GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

void __wrap_GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
{
    putchar('*');
    __real_GOMP_parallel(body, data, threads, flags);
}
