/* heddle's runtime: what the parallel code in this file needs. It is C89 with GNU extensions, includes no
 * header, and gives everything a prefix, so that no macro or name of the program can disturb it. */
#pragma once

#define HEDDLE_INLINE static __inline__ __attribute__((__unused__))
#define HEDDLE_CALLED static __attribute__((__unused__, __noinline__))

/* For the wrappers that keep a caller's variables out of memory, where any store could seem to change them.
 */
#define HEDDLE_WRAPPER static __inline__ __attribute__((__unused__, __always_inline__))

#define HEDDLE_LONG_MAX __LONG_MAX__
#define HEDDLE_LONG_MIN (-__LONG_MAX__ - 1)

extern int *heddle_errno_location(void) __asm__("__errno_location");
