/* Whether the order between two streams' input and output can matter to anyone. */
#pragma once

#include "system.h"

extern void *heddle_standard_input __asm__("stdin");
extern void *heddle_standard_output __asm__("stdout");
extern int heddle_fileno(void *) __asm__("fileno");

/* glibc's list of open streams. */
extern void heddle_lock_streams(void) __asm__("_IO_list_lock") __attribute__((__weak__));
extern void heddle_unlock_streams(void) __asm__("_IO_list_unlock") __attribute__((__weak__));
extern void *heddle_first_stream(void) __asm__("_IO_iter_begin") __attribute__((__weak__));
extern void *heddle_next_stream(void *) __asm__("_IO_iter_next") __attribute__((__weak__));

#ifdef __aarch64__
enum { HEDDLE_SYS_FSTAT = 80, HEDDLE_MODE_WORD = 2 };
#else
enum { HEDDLE_SYS_FSTAT = 5, HEDDLE_MODE_WORD = 3 };
#endif

/* The loop may never use the stream, which may then be closed or null. Fills in a `struct stat`. */
HEDDLE_INLINE int heddle_is_regular_file(void *heddle_stream, unsigned long *heddle_status)
{
    void *heddle_known;
    long heddle_file = -1;

    if (HEDDLE_KNOWS_MACHINE == 0 || !heddle_lock_streams || !heddle_unlock_streams || !heddle_first_stream ||
        !heddle_next_stream)
        return 0;
    heddle_lock_streams();
    for (heddle_known = heddle_first_stream(); heddle_known; heddle_known = heddle_next_stream(heddle_known))
        if (heddle_known == heddle_stream)
            heddle_file = heddle_fileno(heddle_stream);
    heddle_unlock_streams();
    return heddle_file >= 0 && heddle_syscall(HEDDLE_SYS_FSTAT, heddle_file, heddle_status) == 0 &&
           (heddle_status[HEDDLE_MODE_WORD] & 0170000) == 0100000;
}

HEDDLE_CALLED int heddle_distinct_files(void *heddle_one, void *heddle_other)
{
    int heddle_errno = *heddle_errno_location();
    unsigned long heddle_status[2][32] = {{0}};
    int heddle_are_distinct =
        heddle_is_regular_file(heddle_one, heddle_status[0]) &&
        heddle_is_regular_file(heddle_other, heddle_status[1]) &&
        (heddle_status[0][0] != heddle_status[1][0] || heddle_status[0][1] != heddle_status[1][1]);

    *heddle_errno_location() = heddle_errno;
    return heddle_are_distinct;
}
