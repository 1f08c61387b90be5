/* Products that the compiler cannot fuse with an addition. */
#pragma once

#include "base.h"

#if defined __x86_64__
#define HEDDLE_FLOAT_REGISTER "+x"
#elif defined __aarch64__
#define HEDDLE_FLOAT_REGISTER "+w"
#else
#define HEDDLE_FLOAT_REGISTER "+m"
#endif

/* True in the test before a version whose products are all rounded, which takes the original's place. */
#define HEDDLE_UNFUSED 1

HEDDLE_WRAPPER double heddle_rounded_double(double heddle_product)
{
    __asm__("" : HEDDLE_FLOAT_REGISTER(heddle_product));
    return heddle_product;
}

HEDDLE_WRAPPER float heddle_rounded_float(float heddle_product)
{
    __asm__("" : HEDDLE_FLOAT_REGISTER(heddle_product));
    return heddle_product;
}
