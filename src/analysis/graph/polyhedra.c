#include "analysis/graph/polyhedra.h"

#include <isl/local_space.h>
#include <isl/options.h>
#include <signal.h>
#include <sys/time.h>

#include "ir/walk.h"

/* The quota makes results repeatable; the timer catches the rare operation that is slow by itself. */
enum { MOST_OPERATIONS = 6000000, MOST_SECONDS = 4, MOST_HALVINGS = 5 };

static isl_ctx *context;

static void free_context(void *unused)
{
    (void)unused;
    polyhedra_stop();
    g_clear_pointer(&context, isl_ctx_free);
}

static void time_is_up(int signal_number)
{
    (void)signal_number;
    isl_ctx_abort(context); // NOLINT(bugprone-signal-handler,cert-sig30-c): it only sets a flag
}

isl_ctx *polyhedra_context(void)
{
    if (!context) {
        context = arena_adopt(isl_ctx_alloc(), free_context);
        isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(context, MOST_OPERATIONS);
        sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = time_is_up, .sa_flags = SA_RESTART}, NULL);
    }
    return context;
}

/* Each failure halves what later nests get, so that a file of hopeless ones does not take minutes. */
void polyhedra_start(void)
{
    static int failures;

    failures += polyhedra_failed() && failures < MOST_HALVINGS;
    long microseconds = MOST_SECONDS * (long)G_USEC_PER_SEC >> failures;
    isl_ctx_set_max_operations(polyhedra_context(), MOST_OPERATIONS >> failures);
    isl_ctx_reset_operations(context);
    isl_ctx_reset_error(context);
    isl_ctx_resume(context);
    setitimer(ITIMER_VIRTUAL,
              &(struct itimerval){.it_value = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC}},
              NULL);
}

void polyhedra_stop(void)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
}

bool polyhedra_failed(void)
{
    return context && (isl_ctx_last_error(context) != isl_error_none || isl_ctx_aborted(context));
}

bool polyhedra_is_empty(isl_set *set)
{
    g_autoptr(isl_set) owned = set;

    return isl_set_is_empty(owned) == isl_bool_true;
}

bool polyhedra_has_no_pairs(isl_map *map)
{
    g_autoptr(isl_map) owned = map;

    return isl_map_is_empty(owned) == isl_bool_true;
}

isl_set *polyhedra_everything(void)
{
    return isl_set_universe(isl_space_params_alloc(polyhedra_context(), 0));
}

isl_id *polyhedra_id(Symbol *symbol)
{
    symbol->is_parameter = true;
    return isl_id_alloc(polyhedra_context(),
                        symbol->code->variable ? symbol->code->variable->name : "product", symbol);
}

static isl_val *integer(long value)
{
    return isl_val_int_from_si(polyhedra_context(), value);
}

static isl_space *iteration_space(int depth)
{
    return isl_space_set_alloc(polyhedra_context(), 0, (unsigned)depth);
}

/* isl cannot multiply parameters, so a product of invariants is a parameter of its own. */
static Symbol *symbol_of(Nest *nest, Term term)
{
    if (term.degree == 1)
        return term.factor[0];
    term.coefficient = 1;
    const Polynomial *product = polynomial_of_term(term);
    return nest_symbol(nest,
                       (Symbol){SYMBOL_INVARIANT, .code = polynomial_code(product), .operand = product});
}

static isl_pw_aff *piecewise_value(Nest *nest, const Symbol *symbol, int depth)
{
    isl_pw_aff *operand = polyhedra_value(nest, symbol->operand, depth);

    if (symbol->kind == SYMBOL_MINIMUM)
        return isl_pw_aff_min(operand, polyhedra_value(nest, symbol->other, depth));
    if (symbol->kind == SYMBOL_FLOOR)
        return isl_pw_aff_floor(isl_pw_aff_scale_down_val(operand, integer(symbol->divisor)));
    return isl_pw_aff_tdiv_q(operand, polyhedra_value(nest, polynomial_constant(symbol->divisor), depth));
}

isl_pw_aff *polyhedra_value(Nest *nest, const Polynomial *value, int depth)
{
    isl_space *space = iteration_space(depth);
    isl_pw_aff *pieces = NULL;

    for (int index = 0; index < value->count && value->term[index].degree; index++) {
        Symbol *symbol = symbol_of(nest, value->term[index]);
        if (symbol->kind == SYMBOL_INVARIANT)
            space = isl_space_add_param_id(space, polyhedra_id(symbol));
    }
    isl_aff *sum = isl_aff_val_on_domain_space(space, integer(polynomial_constant_term(value)));
    for (int index = 0, parameters = 0; index < value->count && value->term[index].degree; index++) {
        Symbol *symbol = symbol_of(nest, value->term[index]);
        isl_val *coefficient = integer(value->term[index].coefficient);
        if (symbol->kind == SYMBOL_INVARIANT) {
            sum = isl_aff_set_coefficient_val(sum, isl_dim_param, parameters++, coefficient);
        } else if (symbol->kind == SYMBOL_COUNTER) {
            sum = isl_aff_set_coefficient_val(sum, isl_dim_in, symbol->loop->depth - 1, coefficient);
        } else {
            isl_pw_aff *piece = isl_pw_aff_scale_val(piecewise_value(nest, symbol, depth), coefficient);
            pieces = pieces ? isl_pw_aff_add(pieces, piece) : piece;
        }
    }
    return pieces ? isl_pw_aff_add(pieces, isl_pw_aff_from_aff(sum)) : isl_pw_aff_from_aff(sum);
}

/* A minimum is not negative if neither operand is. That stays convex, where pieces would multiply. */
static isl_set *not_negative(Nest *nest, const Polynomial *value, int depth)
{
    for (int index = 0; index < value->count; index++) {
        const Term *term = &value->term[index];
        if (term->degree != 1 || term->factor[0]->kind != SYMBOL_MINIMUM)
            continue;
        const Polynomial *one = polynomial_substitute(value, term->factor[0], term->factor[0]->operand);
        const Polynomial *other = polynomial_substitute(value, term->factor[0], term->factor[0]->other);
        if (one && other)
            return (term->coefficient > 0 ? isl_set_intersect : isl_set_union)(
                not_negative(nest, one, depth), not_negative(nest, other, depth));
    }
    return isl_pw_aff_nonneg_set(polyhedra_value(nest, value, depth));
}

static isl_set *passing(Nest *nest, const Test *test, int depth)
{
    if (!test)
        return isl_set_universe(iteration_space(depth));
    if (test->kind == TEST_NOT_NEGATIVE)
        return not_negative(nest, test->value, depth);
    isl_set *left = passing(nest, test->left, depth), *right = passing(nest, test->right, depth);
    return test->kind == TEST_AND ? isl_set_intersect(left, right) : isl_set_union(left, right);
}

isl_set *polyhedra_iterations(Nest *nest, Scope *scope)
{
    int depth = loop_depth(scope->loop);

    if (scope->iterations)
        return scope->iterations;
    if (scope->parent && !scope->test && scope->parent->loop == scope->loop)
        return scope->iterations = polyhedra_iterations(nest, scope->parent);

    isl_set *set = passing(nest, scope->test, depth);
    if (scope->parent) {
        isl_set *outer = isl_set_copy(polyhedra_iterations(nest, scope->parent));
        set = isl_set_intersect(
            isl_set_add_dims(outer, isl_dim_set, (unsigned)(depth - loop_depth(scope->parent->loop))), set);
    }
    return scope->iterations = polyhedra_keep(isl_set, isl_set_coalesce(set));
}

isl_set *polyhedra_occurrence(Nest *nest, Scope *scope)
{
    return isl_set_params(isl_set_copy(polyhedra_iterations(nest, scope)));
}

static isl_map *beyond(Nest *nest, const Polynomial *bound, int depth, isl_map *(*order)(isl_space *))
{
    isl_map *to_bound = isl_map_from_pw_aff(polyhedra_value(nest, bound, depth));

    return isl_map_apply_range(to_bound, order(iteration_space(1)));
}

isl_map *polyhedra_interval(Nest *nest, Scope *scope, const Polynomial *first, const Polynomial *count)
{
    int depth = loop_depth(scope->loop);
    const Polynomial *low = polynomial_bound(first, false);
    const Polynomial *high = polynomial_bound(polynomial_shift(polynomial_add(first, count), -1), true);

    if (polynomial_equal(low, high) && polynomial_is_affine(low))
        return isl_map_from_pw_aff(polyhedra_value(nest, low, depth));
    isl_map *interval = isl_map_universe(isl_space_alloc(polyhedra_context(), 0, (unsigned)depth, 1));
    if (polynomial_is_affine(low))
        interval = isl_map_intersect(interval, beyond(nest, low, depth, isl_map_lex_le));
    if (polynomial_is_affine(high))
        interval = isl_map_intersect(interval, beyond(nest, high, depth, isl_map_lex_ge));
    return interval;
}

isl_set *polyhedra_facts(isl_set *set)
{
    isl_set *facts = isl_set_universe(isl_space_params(isl_set_get_space(set)));

    for (int index = 0; index < isl_set_dim(set, isl_dim_param); index++) {
        g_autoptr(isl_id) id = isl_set_get_dim_id(set, isl_dim_param, (unsigned)index);
        const Symbol *symbol = isl_id_get_user(id);
        const Type *type = symbol ? symbol->code->type : &type_long;
        if (!type->is_signed || type->size < type_long.size)
            facts =
                isl_set_lower_bound_val(facts, isl_dim_param, (unsigned)index, integer(type_lowest(type)));
        if (type->size < type_long.size)
            facts =
                isl_set_upper_bound_val(facts, isl_dim_param, (unsigned)index, integer(type_highest(type)));
    }
    return facts;
}
