#include "analysis/footprint/linear.h"

#include <isl/constraint.h>
#include <isl/local_space.h>
#include <isl/lp.h>
#include <string.h>

#include "analysis/graph/polyhedra.h"

struct Facts {
    Facts *earlier;
    const Linear *form;
    isl_basic_set *set; /* of this and all earlier forms; made at the first question */
};

static Linear *linear_new(int width)
{
    Linear *form = arena_allocate(sizeof(Linear) + (size_t)width * sizeof(long));

    form->width = width;
    return form;
}

const Linear *linear_constant(long value)
{
    Linear *form = linear_new(0);

    form->constant = value;
    return form;
}

const Linear *linear_symbol(int symbol)
{
    Linear *form = linear_new(symbol + 1);

    form->factor[symbol] = 1;
    return form;
}

static bool add_product(long *sum, long first, long second)
{
    long product = 0;

    return !__builtin_mul_overflow(first, second, &product) && !__builtin_add_overflow(*sum, product, sum) &&
           *sum != LONG_MIN;
}

const Linear *linear_add(const Linear *first, long times, const Linear *second)
{
    if (!first || !second)
        return NULL;
    Linear *sum = linear_new(MAX(first->width, second->width));

    sum->constant = first->constant;
    memcpy(sum->factor, first->factor, (size_t)first->width * sizeof(long));
    for (int symbol = 0; symbol < second->width; symbol++)
        if (!add_product(&sum->factor[symbol], times, second->factor[symbol]))
            return NULL;
    while (sum->width && !sum->factor[sum->width - 1])
        sum->width--;
    return add_product(&sum->constant, times, second->constant) ? sum : NULL;
}

const Linear *linear_shift(const Linear *form, long amount)
{
    return linear_add(form, amount, &(Linear){.constant = 1});
}

const Linear *linear_scale(const Linear *form, long times)
{
    return linear_add(&(Linear){0}, times, form);
}

const Linear *linear_divide(const Linear *form, long divisor)
{
    if (!form || divisor <= 0 || form->constant % divisor)
        return NULL;
    Linear *quotient = linear_new(form->width);

    quotient->constant = form->constant / divisor;
    for (int symbol = 0; symbol < form->width; symbol++) {
        if (form->factor[symbol] % divisor)
            return NULL;
        quotient->factor[symbol] = form->factor[symbol] / divisor;
    }
    return quotient;
}

bool linear_is_constant(const Linear *form)
{
    return form && !form->width;
}

bool linear_equal(const Linear *first, const Linear *second)
{
    return first && second && first->width == second->width && first->constant == second->constant &&
           memcmp(first->factor, second->factor, (size_t)first->width * sizeof(long)) == 0;
}

const Linear *linear_substitute(const Linear *form, int first, const Linear *const *values)
{
    if (!form || form->width <= first)
        return form;
    Linear *kept = linear_new(first);

    kept->constant = form->constant;
    memcpy(kept->factor, form->factor, (size_t)first * sizeof(long));
    const Linear *result = kept;
    for (int symbol = first; symbol < form->width; symbol++)
        if (form->factor[symbol])
            result = linear_add(result, form->factor[symbol], values[symbol - first]);
    return result;
}

Facts *facts_add(Facts *facts, const Linear *form)
{
    if (!form || (!form->width && form->constant >= 0))
        return facts;
    return arena_copy(&((Facts){facts, form, NULL}));
}

static isl_aff *terms_over(isl_basic_set *set, const Linear *form, long divisor)
{
    isl_aff *terms = isl_aff_zero_on_domain(isl_basic_set_get_local_space(set));

    for (int symbol = 0; symbol < form->width; symbol++)
        if (form->factor[symbol])
            terms = isl_aff_set_coefficient_val(
                terms, isl_dim_in, symbol,
                isl_val_int_from_si(polyhedra_context(), form->factor[symbol] / divisor));
    return terms;
}

static isl_basic_set *widened(isl_basic_set *set, int width)
{
    int missing = width - isl_basic_set_dim(set, isl_dim_set);

    return missing > 0 ? isl_basic_set_add_dims(set, isl_dim_set, (unsigned)missing) : set;
}

static isl_basic_set *build_set(const Facts *facts)
{
    if (!facts)
        return isl_basic_set_universe(isl_space_set_alloc(polyhedra_context(), 0, 0));
    if (facts->set)
        return isl_basic_set_copy(facts->set);
    isl_basic_set *set = widened(build_set(facts->earlier), facts->form->width);
    isl_aff *form = isl_aff_set_constant_val(terms_over(set, facts->form, 1),
                                             isl_val_int_from_si(polyhedra_context(), facts->form->constant));
    return isl_basic_set_add_constraint(set, isl_inequality_from_aff(form));
}

void facts_tidy(Facts *facts)
{
    if (facts)
        facts->set = polyhedra_keep(isl_basic_set, isl_basic_set_remove_redundancies(build_set(facts)));
}

static long common_divisor(const Linear *form)
{
    long divisor = 0;

    for (int symbol = 0; symbol < form->width; symbol++)
        for (long other = ABS(form->factor[symbol]); other;) {
            long rest = divisor % other;
            divisor = other;
            other = rest;
        }
    return MAX(divisor, 1);
}

static long solve(Facts *facts, const Linear *form)
{
    if (facts && !facts->set)
        facts->set = polyhedra_keep(isl_basic_set, build_set(facts));
    isl_basic_set *set = widened(build_set(facts), form->width);
    long divisor = common_divisor(form), lowest = form->constant;
    g_autoptr(isl_aff) terms = terms_over(set, form, divisor);
    g_autoptr(isl_val) least = set && terms ? isl_val_ceil(isl_basic_set_min_lp_val(set, terms)) : NULL;

    isl_basic_set_free(set);
    if (isl_val_is_nan(least) == isl_bool_true)
        return FACTS_IMPOSSIBLE;
    if (isl_val_is_int(least) != isl_bool_true || isl_val_cmp_si(least, -LONG_MAX) < 0 ||
        isl_val_cmp_si(least, LONG_MAX) > 0 || !add_product(&lowest, divisor, isl_val_get_num_si(least)))
        return FACTS_UNBOUNDED;
    return MIN(lowest, FACTS_IMPOSSIBLE - 1);
}

long facts_lowest(Facts *facts, const Linear *form)
{
    if (!form)
        return FACTS_UNBOUNDED;
    return form->width ? solve(facts, form) : MIN(form->constant, FACTS_IMPOSSIBLE - 1);
}

bool facts_imply(Facts *facts, const Linear *form)
{
    return facts_lowest(facts, form) >= 0;
}

bool facts_are_possible(Facts *facts)
{
    return solve(facts, &(Linear){0}) != FACTS_IMPOSSIBLE;
}
