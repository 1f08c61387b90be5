#include "analysis/memory/offsets.h"

#include <stdlib.h>

long offsets_gcd(long first, long second)
{
    while (second != 0) {
        long rest = first % second;
        first = second;
        second = rest;
    }
    return labs(first);
}

static long modulo(long value, long divisor)
{
    return ((value % divisor) + divisor) % divisor;
}

static long reach(Offsets offsets)
{
    return offsets.overrun ? OFFSETS_FAR : offsets.span;
}

static Offsets normalize(Offsets offsets)
{
    if (labs(offsets.first) >= OFFSETS_FAR)
        return OFFSETS_ANY;
    offsets.span = MIN(offsets.span, OFFSETS_FAR);
    if (offsets.stride == 0)
        return offsets;
    if (reach(offsets) + offsets.step >= offsets.stride)
        offsets = (Offsets){.first = offsets.first, .stride = offsets_gcd(offsets.stride, offsets.step)};
    offsets.first = modulo(offsets.first, offsets.stride);
    return offsets;
}

Offsets offsets_add(Offsets base, Offsets shift)
{
    if (shift.overrun && base.stride && base.stride % shift.overrun == 0)
        shift.overrun = 0;
    Offsets sum = {.first = base.first + shift.first,
                   .stride = offsets_gcd(base.stride, shift.stride),
                   .step = offsets_gcd(base.step, shift.step),
                   .span = base.span + shift.span,
                   .overrun = MAX(base.overrun, shift.overrun)};

    if (base.overrun && shift.overrun) {
        sum.span = OFFSETS_FAR;
        sum.overrun = 0;
    }
    return normalize(sum);
}

Offsets offsets_join(Offsets first, Offsets second)
{
    if (offsets_equal(first, second))
        return first;
    long stride = offsets_gcd(offsets_gcd(first.stride, second.stride), offsets_gcd(first.step, second.step));
    return normalize(
        (Offsets){.first = first.first, .stride = offsets_gcd(stride, first.first - second.first)});
}

static bool has_multiple(long unit, long lowest, long highest)
{
    if (unit == 0)
        return lowest <= 0 && highest >= 0;
    return highest - modulo(highest, unit) >= lowest;
}

/* Two necessary conditions: one takes each span as solid, and the other takes it as endless. */
bool offsets_overlap(Offsets first, long first_size, Offsets second, long second_size)
{
    long distance = second.first - first.first;
    long lowest = distance - first_size + 1;
    long highest = distance + second_size - 1;
    long stride = offsets_gcd(first.stride, second.stride);

    return has_multiple(stride, lowest - reach(first), highest + reach(second)) &&
           has_multiple(offsets_gcd(stride, offsets_gcd(first.step, second.step)), lowest, highest);
}

bool offsets_equal(Offsets first, Offsets second)
{
    return first.first == second.first && first.stride == second.stride && first.step == second.step &&
           first.span == second.span && first.overrun == second.overrun;
}

guint offsets_hash(Offsets offsets)
{
    return ((guint)offsets.first * 8191U) + ((guint)offsets.stride * 131U) + (guint)offsets.span;
}
