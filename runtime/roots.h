/* Square roots of vectors. The instruction rounds as sqrt() does, but compilers do not use it for a call
 * that may set errno. So these note a negative operand themselves. */
#pragma once

#include "vector.h"

#if defined __AVX__
#define HEDDLE_ROOT_BYTES 32
#define HEDDLE_X86(heddle_name) heddle_name##256
#elif defined __SSE2__
#define HEDDLE_ROOT_BYTES 16
#define HEDDLE_X86(heddle_name) heddle_name
#endif

#ifdef __NO_MATH_ERRNO__
#define heddle_note_domain_error() (void)0
#else
#define heddle_note_domain_error() (void)(*heddle_errno_location() = 33) /* EDOM */
#endif

#ifdef HEDDLE_ROOT_BYTES
#define HEDDLE_ROOT_PIECES(heddle_element, heddle_sign_bits, heddle_packed_root)                             \
    _Pragma("GCC unroll 16") for (;                                                                          \
                                  (heddle_count - heddle_at) * sizeof(heddle_element) >= HEDDLE_ROOT_BYTES;  \
                                  heddle_at += HEDDLE_ROOT_BYTES / sizeof(heddle_element))                   \
    {                                                                                                        \
        typedef heddle_element heddle_piece HEDDLE_VECTOR(HEDDLE_ROOT_BYTES);                                \
        heddle_piece *heddle_part = (heddle_piece *)(heddle_values + heddle_at);                             \
        if (__builtin_expect(HEDDLE_X86(heddle_sign_bits)((heddle_piece)(*heddle_part < 0)), 0))             \
            heddle_note_domain_error();                                                                      \
        *heddle_part = HEDDLE_X86(heddle_packed_root)(*heddle_part);                                         \
    }
#else
#define HEDDLE_ROOT_PIECES(heddle_element, heddle_sign_bits, heddle_packed_root)
#endif

#define HEDDLE_DEFINE_ROOTS(heddle_element, heddle_sign_bits, heddle_packed_root, heddle_root)               \
    HEDDLE_WRAPPER void heddle_roots_##heddle_element(heddle_element *heddle_values,                         \
                                                      unsigned long heddle_count)                            \
    {                                                                                                        \
        unsigned long heddle_at = 0;                                                                         \
        HEDDLE_ROOT_PIECES(heddle_element, heddle_sign_bits, heddle_packed_root)                             \
        for (; heddle_at < heddle_count; heddle_at++)                                                        \
            heddle_values[heddle_at] = heddle_root(heddle_values[heddle_at]);                                \
    }

HEDDLE_DEFINE_ROOTS(double, __builtin_ia32_movmskpd, __builtin_ia32_sqrtpd, __builtin_sqrt)
HEDDLE_DEFINE_ROOTS(float, __builtin_ia32_movmskps, __builtin_ia32_sqrtps, __builtin_sqrtf)

#define heddle_sqrt(heddle_type, heddle_element, heddle_operand)                                             \
    __extension__({                                                                                          \
        union {                                                                                              \
            heddle_type heddle_whole;                                                                        \
            heddle_element heddle_lanes[sizeof(heddle_type) / sizeof(heddle_element)];                       \
        } heddle_roots;                                                                                      \
        heddle_roots.heddle_whole = (heddle_operand);                                                        \
        heddle_roots_##heddle_element(heddle_roots.heddle_lanes,                                             \
                                      sizeof(heddle_type) / sizeof(heddle_element));                         \
        heddle_roots.heddle_whole;                                                                           \
    })
