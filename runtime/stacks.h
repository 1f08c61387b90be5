/* Whether workers can run code whose use of the stack has no known bound. */
#pragma once

#include "system.h"

typedef struct {
    long heddle_opaque[16];
} heddle_attributes;

extern int heddle_getrlimit(int, unsigned long *) __asm__("getrlimit");
extern int heddle_attr_init(heddle_attributes *) __asm__("pthread_attr_init");
extern int heddle_attr_stack_size(const heddle_attributes *,
                                  unsigned long *) __asm__("pthread_attr_getstacksize")
    __attribute__((__weak__));

enum { HEDDLE_RLIMIT_STACK = 3, HEDDLE_LIBOMP_MOST_STACK = 64 << 20 };

/* The bytes that an environment variable asks for, or else `heddle_usual`. */
HEDDLE_INLINE unsigned long heddle_stack_setting(const char *heddle_name, unsigned long heddle_usual)
{
    const char *heddle_text = heddle_getenv(heddle_name);
    unsigned long heddle_number = 0;

    if (!heddle_text)
        return heddle_usual;
    for (; *heddle_text >= '0' && *heddle_text <= '9' && heddle_number < 1UL << 30; heddle_text++)
        heddle_number = 10 * heddle_number + (unsigned long)(*heddle_text - '0');
    if (*heddle_text && heddle_text[1])
        return 0;
    switch (*heddle_text | ' ') {
    case 'g':
        return heddle_number << 30;
    case 'm':
        return heddle_number << 20;
    case 'k':
    case ' ':
        return heddle_number << 10;
    default:
        return 0;
    }
}

/* Whether their stacks are as large as the main thread's may grow. */
HEDDLE_CALLED int heddle_deep_stacks(void)
{
    unsigned long heddle_limits[2] = {0, 0}, heddle_bytes = 0;
    heddle_attributes heddle_defaults;

    if (!heddle_attr_stack_size || heddle_getrlimit(HEDDLE_RLIMIT_STACK, heddle_limits) ||
        heddle_attr_init(&heddle_defaults) || heddle_attr_stack_size(&heddle_defaults, &heddle_bytes))
        return 0;
#ifdef __clang__
    if (heddle_bytes > HEDDLE_LIBOMP_MOST_STACK)
        heddle_bytes = HEDDLE_LIBOMP_MOST_STACK;
#endif
    /* libgomp and libomp rank these differently, so each must be enough. */
    return heddle_stack_setting("OMP_STACKSIZE", heddle_bytes) >= heddle_limits[0] &&
           heddle_stack_setting("GOMP_STACKSIZE", ~0UL) >= heddle_limits[0] &&
           heddle_stack_setting("KMP_STACKSIZE", ~0UL) >= heddle_limits[0];
}
