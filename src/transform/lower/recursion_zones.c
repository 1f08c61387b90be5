/* recursion_zones.c: a footprint as code, for the test in runtime/zones.h. */
#include "transform/lower/recursion_parts.h"

#include "ir/walk.h"

enum { MOST_ZONES = 8 }; /* HEDDLE_MOST_ZONES */

/* `prefix` leads to the parameters. */
static Node *write_bytes_between(const Measure *measure, const char *prefix)
{
    return ir_code(&type_long, "(long)((unsigned long)%s%s - (unsigned long)%s%s)", prefix,
                   measure->parameter->name, prefix, measure->start->name);
}

static Node *write_measure(const Measure *measure, const char *prefix, const Type *type)
{
    if (!measure->start)
        return ir_code(type, "(%t)%s%s", type, prefix, measure->parameter->name);
    return ir_convert(type, ir_binary(OP_DIVIDE, write_bytes_between(measure, prefix),
                                      ir_long(measure->start->type->element->size)));
}

static Node *add_term(Node *sum, long factor, Node *term)
{
    if (!factor)
        return sum;
    term = ir_binary(OP_MULTIPLY, term, ir_integer(term->type, sum ? ABS(factor) : factor));
    return sum ? ir_binary(factor > 0 ? OP_ADD : OP_SUBTRACT, sum, term) : term;
}

/* Without its constant. */
static Node *write_terms(const Footprint *footprint, const Linear *form, const char *prefix, const Type *type)
{
    Node *sum = NULL;

    for (int sign = 1; sign >= -1; sign -= 2)
        for (int symbol = 0; symbol < form->width; symbol++)
            if (form->factor[symbol] * sign > 0)
                sum = add_term(sum, form->factor[symbol],
                               write_measure(footprint->measures->pdata[symbol], prefix, type));
    return sum ? sum : ir_integer(type, 0);
}

/* One of a single measure is a plain comparison, which cannot overflow. */
static Node *write_premise(const Footprint *footprint, const Linear *premise, const char *prefix)
{
    bool is_ceiling = true;

    for (int symbol = 0; symbol < premise->width; symbol++)
        is_ceiling &= premise->factor[symbol] <= 0;
    return ir_binary(is_ceiling ? OP_LESS_EQUAL : OP_GREATER_EQUAL,
                     write_terms(footprint, linear_scale(premise, is_ceiling ? -1 : 1), prefix, &type_long),
                     ir_long(is_ceiling ? premise->constant : -premise->constant));
}

static Node *write_premises(const Footprint *footprint, const char *prefix)
{
    GPtrArray *tests = arena_list();
    const Linear *last = NULL;
    Node *all = NULL;

    each (Measure, measure, footprint->measures)
        if (measure->start)
            g_ptr_array_add(tests,
                            ir_unary(OP_NOT, ir_binary(OP_REMAINDER, write_bytes_between(measure, prefix),
                                                       ir_long(measure->start->type->element->size))));
    each (Linear, premise, footprint->premises) {
        const Linear *slack = linear_add(premise, -1, last);
        if (!linear_is_constant(slack) || slack->constant < 0)
            g_ptr_array_add(tests, write_premise(footprint, premise, prefix));
        last = premise;
    }
    each (Node, test, tests)
        all = all ? ir_binary(OP_AND, all, test) : test;
    return all ? ir_code(NULL, "if (!%e) {\nreturn 0;\n}\n", all) : NULL;
}

static Node *write_edge(const Footprint *footprint, const Zone *zone, bool is_end, const char *prefix)
{
    Node *edge = NULL;

    each (Linear, form, is_end ? zone->ends : zone->firsts) {
        Node *one = add_term(write_terms(footprint, form, prefix, &type_long), form->constant, ir_long(1));
        edge = edge ? ir_code(&type_long, "heddle_%s(%a, %a)", is_end ? "min" : "max", edge, one) : one;
    }
    return ir_binary(OP_MULTIPLY, edge, ir_long(zone->unit));
}

/* A call that does nothing may be given no record. */
static const char *write_base(const Zone *zone, const char *prefix)
{
    const char *name = arena_printf("%s%s", zone->variable->is_parameter ? prefix : "", zone->variable->name);

    if (!zone->field)
        return zone->is_pointee ? name : arena_printf("&%s", name);
    return zone->is_pointee ? arena_printf("%s ? %s->%s : 0", name, name, zone->field->name)
                            : arena_printf("%s.%s", name, zone->field->name);
}

static GPtrArray *written_first(const Footprint *footprint, long *written)
{
    GPtrArray *zones = arena_list();

    *written = 0;
    each (Zone, zone, footprint->zones)
        g_ptr_array_insert(zones, zone->is_written ? (int)(*written)++ : -1, zone);
    return zones;
}

Node *zones_define_surveyor(const Copier *copier)
{
    const Footprint *footprint = copier->footprint;
    const char *call = copier_name(copier, "asked"), *answer = copier_name(copier, "zones");
    const char *prefix = arena_printf("%s->", call);
    GPtrArray *lines = arena_list();
    long written = 0;

    each (Zone, zone, written_first(footprint, &written))
        g_ptr_array_add(lines, ir_code(NULL, "%s->heddle_zone[%d] = heddle_span(%s, %a, %a);\n", answer,
                                       (long)zone_index, write_base(zone, prefix),
                                       write_edge(footprint, zone, false, prefix),
                                       write_edge(footprint, zone, true, prefix)));
    return ir_code(NULL,
                   "static int %s(const heddle_call *%s, heddle_zones *%s)\n{\n"
                   "__attribute__((__unused__)) const %s *%s = (const %s *)(const void *)%s;\n%n%l"
                   "%s->heddle_written = %d;\n%s->heddle_count = %d;\nreturn 1;\n}\n",
                   copier->surveyor, copier->caller, answer, copier->record, call, copier->record,
                   copier->caller, write_premises(footprint, prefix), lines, answer, written, answer,
                   (long)lines->len);
}

/* Only a hint, so it may wrap. */
Node *zones_is_large(const Copier *copier)
{
    long written = 0;
    const Zone *zone = written_first(copier->footprint, &written)->pdata[0];
    const Linear *length =
        linear_add(zone->ends->pdata[zone->ends->len - 1], -1, zone->firsts->pdata[zone->firsts->len - 1]);

    return ir_code(&type_int, "(long)%e >= HEDDLE_LARGE_CALL / %d",
                   write_terms(copier->footprint, length, "", &type_unsigned_long), zone->unit);
}

const char *zones_refuse(const Footprint *footprint, const Function *function)
{
    each (Zone, zone, footprint->zones) {
        const Variable *variable = zone->variable;
        bool is_hidden =
            !variable->is_parameter && (variable->owner || variable->is_foreign || variable->is_irregular ||
                                        variable->declared > function->body->span.end);
        if (is_hidden || (zone->field && zone->field->is_foreign))
            return arena_printf("its calls use %s, which cannot be named beside the function",
                                variable->name);
    }
    return footprint->zones->len > MOST_ZONES ? "its calls use too many arrays" : NULL;
}

typedef struct {
    const Function *function;
    const Node *first, *second, *loop;
} Pair;

static bool is_alike(const Pair *pair, const Variable *variable)
{
    guint index = 0;

    return !g_ptr_array_find(pair->function->parameters, variable, &index) ||
           (ir_equal(pair->first->child[index + 1], pair->second->child[index + 1]) &&
            !(pair->loop && ir_find(pair->first->child[index + 1], fork_is_set_in, pair->loop)));
}

static bool are_edges_alike(const Pair *pair, const Footprint *footprint, const GPtrArray *edges)
{
    each (Linear, edge, edges)
        each (Measure, measure, footprint->measures)
            if ((int)measure_index < edge->width && edge->factor[measure_index] &&
                !is_alike(pair, measure->parameter))
                return false;
    return true;
}

const Zone *zones_find_conflict(const Copier *copier, const Node *first, const Node *second, const Node *loop)
{
    const Footprint *footprint = copier->footprint;
    Pair pair = {copier->function, first, second, loop};

    if (footprint)
        each (Zone, zone, footprint->zones)
            if (zone->is_written && is_alike(&pair, zone->variable) &&
                (are_edges_alike(&pair, footprint, zone->firsts) ||
                 are_edges_alike(&pair, footprint, zone->ends)))
                return zone;
    return NULL;
}
