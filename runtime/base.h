/* heddle's runtime: what the parallel code in this file needs. It is C89 with GNU extensions, includes no
 * header, and gives everything a prefix, so that no macro or name of the program can disturb it. */
#pragma once

#define HEDDLE_INLINE static __inline__ __attribute__((__unused__))
#define HEDDLE_CALLED static __attribute__((__unused__, __noinline__))
