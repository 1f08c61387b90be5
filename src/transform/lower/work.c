/* Estimates of a nest's work: as a number for the cost model, and as code for the run-time threshold. */
#include <math.h>

#include "transform/lower/lowering.h"

/* Until the data of a loop that does little with each byte outgrow one core's caches, moving them to other
 * cores costs more than the loop. At this rate, a megabyte reaches the runtime's threshold. */
static const double STREAMING_CYCLES_PER_BYTE = 0.4, WORK_PER_STREAMED_BYTE = 0.03;

static Node *halfway(Node *code, const Loop *loop)
{
    for (; loop; loop = loop->parent) {
        const Polynomial *sum = polynomial_add(loop->first, loop->end);
        if (!sum || !ir_mentions(code, loop->counter->code->variable))
            continue;
        GHashTable *values = arena_table();
        g_hash_table_insert(values, loop->counter->code->variable,
                            ir_binary(OP_DIVIDE, polynomial_code(sum), ir_long(2)));
        code = ir_substitute(code, values);
    }
    return code;
}

Node *work_trips(const Loop *loop)
{
    return halfway(polynomial_code(polynomial_subtract(loop->end, loop->first)), loop->parent);
}

/* The mean value over the loops that it depends on, if their bounds are constant. */
static bool mean_of(const Polynomial *value, const Loop *loop, double *mean)
{
    long constant = 0, scale = 1;

    for (; loop && value; loop = loop->parent) {
        const Polynomial *slope = polynomial_coefficient(value, loop->counter);
        if (slope && !slope->count)
            continue;
        const Polynomial *rest =
            polynomial_scale(polynomial_substitute(value, loop->counter, polynomial_constant(0)), 2);
        value = polynomial_add(
            rest, polynomial_multiply(slope, polynomial_shift(polynomial_add(loop->first, loop->end), -1)));
        scale *= 2;
    }
    bool is_constant = polynomial_is_constant(value, &constant);
    *mean = (double)constant / (double)scale;
    return is_constant;
}

double lower_guess_cycles(const Loop *loop, const Nest *nest, bool *is_constant)
{
    double cycles = loop->cycles, trips = 0;

    each (Loop, inner, nest->loops)
        if (inner->parent == loop)
            cycles += lower_guess_cycles(inner, nest, is_constant);
    if (mean_of(polynomial_subtract(loop->end, loop->first), loop->parent, &trips))
        return cycles * MAX(trips, 0);
    *is_constant = false;
    return cycles * NEST_LARGE_TRIPS;
}

static Node *real(double value)
{
    Node *number = ir_node(NODE_FLOAT, &type_double, 0);

    number->text = arena_printf("%.0f.0", ceil(value));
    return number;
}

typedef struct {
    Node *trips, *cycles;
} Product;

Node *work_iteration_cycles(const Loop *loop, const Nest *nest)
{
    GPtrArray *products = arena_list();
    double constant = loop->cycles;

    each (Loop, inner, nest->loops) {
        bool is_constant = true;
        double cycles = inner->parent == loop ? lower_guess_cycles(inner, nest, &is_constant) : 0;
        if (is_constant) {
            constant += cycles;
            continue;
        }
        Product product = {work_trips(inner), work_iteration_cycles(inner, nest)}, *same = NULL;
        each (Product, known, products)
            same = ir_equal(known->trips, product.trips) ? known : same;
        if (!same)
            g_ptr_array_add(products, arena_copy(&product));
        else if (same->cycles->kind == NODE_FLOAT && product.cycles->kind == NODE_FLOAT)
            same->cycles =
                real(g_ascii_strtod(same->cycles->text, NULL) + g_ascii_strtod(product.cycles->text, NULL));
        else
            same->cycles = ir_binary(OP_ADD, same->cycles, product.cycles);
    }
    Node *sum = products->len && constant < 4 ? NULL : real(constant);
    each (Product, product, products) {
        Node *term =
            ir_binary(OP_MULTIPLY, product->cycles, ir_convert(&type_double, ir_strip_casts(product->trips)));
        sum = sum ? ir_binary(OP_ADD, sum, term) : term;
    }
    return sum;
}

Node *work_cycles(const Loop *loop, const Nest *nest)
{
    bool is_constant = true;
    double cycles = lower_guess_cycles(loop, nest, &is_constant);

    if (is_constant)
        return real(cycles);
    return ir_binary(OP_MULTIPLY, work_iteration_cycles(loop, nest),
                     ir_convert(&type_double, ir_strip_casts(work_trips(loop))));
}

/* An access that moves with every loop around it touches new memory each time. */
static bool streams(const Access *access)
{
    for (const Loop *loop = access->scope->loop; loop; loop = loop->parent)
        if (!polynomial_equal(polynomial_shift(loop->first, 1), loop->end) &&
            !polynomial_mentions(access->offset, loop->counter) &&
            !polynomial_mentions(access->row, loop->counter) &&
            !polynomial_mentions(access->plane, loop->counter))
            return false;
    return access->scope->loop && !access->base->home;
}

double work_streaming_scale(const Nest *nest)
{
    double cycles = 0, bytes = 0;

    each (Loop, loop, nest->loops)
        cycles += loop->cycles * loop->visits;
    each (Access, access, nest->accesses) {
        long size = 0;
        if (streams(access) && polynomial_is_constant(access->size, &size))
            bytes += (double)size * access->scope->loop->visits;
    }
    return cycles < STREAMING_CYCLES_PER_BYTE * bytes ? MIN(WORK_PER_STREAMED_BYTE * bytes / cycles, 1) : 1;
}
