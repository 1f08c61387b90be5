/* errno and the floating-point environment are what one thread would see and leave. */
#include "check.h"

#include <errno.h>
#include <fenv.h>

static void check_errno(int kind)
{
    heddle_team team;

    errno = 41;
    CHECK(heddle_pays(HEDDLE_FORCED) >= 0 && errno == 41);
    REGION(HEDDLE_FORCED, SHARED(i, 0, 1000, kind) continue);
    CHECK(errno == 41);
    REGION(HEDDLE_FORCED, SHARED(i, 0, 1000, kind) if (i % 300 == 0) errno = 1000 - (int)i);
    CHECK(errno == 100);
    REGION(HEDDLE_FORCED, SHARED(i, 0, 1000, kind) if (i == 3 || i == 997) errno = i == 3);
    CHECK(errno == 0);
    REGION(HEDDLE_FORCED, for (int t = 1; t < 20; t++) {
        SHARED(i, 0, 100, kind) if (t % 2 && i == 5 * t) errno = t;
        heddle_barrier(&share);
        if (heddle_leads(&share)) {
            CHECK(errno == (t % 2 ? t : -1));
            errno = -1;
        }
    });
    CHECK(errno == -1);
}

static void check_floats(int mode)
{
    static volatile double one = 1, three = 3, zero = 0;
    static volatile long double wide = 3, huge = 1e4000L;
    heddle_team team;

    fesetround(mode);
    volatile double third = one / three;
    volatile long double wide_third = one / wide;
    feclearexcept(FE_ALL_EXCEPT);
    REGION(HEDDLE_FORCED, SHARED(i, 0, 1000, HEDDLE_STATIC) continue);
    CHECK(!fetestexcept(FE_ALL_EXCEPT));
    REGION(HEDDLE_FORCED, {
        CHECK(one / three == third && one / wide == wide_third);
        if (!heddle_leads(&share) || share.heddle_self->heddle_size == 1)
            CHECK(one / zero > 0 && huge * huge > 0);
    });
    CHECK(fetestexcept(FE_ALL_EXCEPT) == (FE_INEXACT | FE_DIVBYZERO | FE_OVERFLOW) && fegetround() == mode);
}

int main(void)
{
    for (int kind = HEDDLE_STATIC; kind <= HEDDLE_WAVEFRONT; kind++)
        check_errno(kind);
    check_floats(FE_TONEAREST);
    check_floats(FE_UPWARD);
    check_floats(FE_DOWNWARD);
    return 0;
}
