/* The memory of expanded temporaries. */
#include "analysis/graph/builder.h"
#include "transform/lower/lowering.h"

static const Type type_char = {.kind = TYPE_INTEGER, .name = "char", .size = 1};

typedef struct {
    Node *index; /* of the current iteration's copy */
    Node *count; /* of all copies, as a double */
    Node *last;
} Numbering;

static Numbering number_iterations(Lowering *lowering, const Expansion *expansion, const Loop *loop)
{
    if (!loop)
        return (Numbering){ir_long(0), NULL, ir_long(0)};

    Numbering outer = number_iterations(lowering, expansion, loop->parent);
    GPtrArray *stretches = arena_list();
    g_ptr_array_add(stretches, &(Stretch){expansion->home->scope, polynomial_symbol(loop->counter),
                                          polynomial_constant(1)});
    const Extent *extent = extent_of(lowering->region->graph, stretches);
    if (!extent) {
        lowering_fail(lowering, "the number of a temporary's copies is not known");
        return outer;
    }
    const char *name = arena_printf("%s_%s", expansion->array->base->variable->name, loop->name);
    Node *low = extent->low->kind == NODE_INTEGER
                    ? extent->low
                    : ir_use(lowering_constant(lowering, lowering->declarations, arena_printf("%s_low", name),
                                               extent->low));
    Node *length = ir_use(lowering_constant(lowering, lowering->declarations, arena_printf("%s_count", name),
                                            ir_code(&type_long, "heddle_length(%a, %a)", low, extent->high)));
    Node *count = ir_convert(&type_double, length);
    bool is_first = !loop->parent;
    return (Numbering){ir_binary(OP_ADD, is_first ? outer.index : ir_binary(OP_MULTIPLY, outer.index, length),
                                 ir_binary(OP_SUBTRACT, loop->counter->code, low)),
                       outer.count ? ir_binary(OP_MULTIPLY, outer.count, count) : count,
                       ir_binary(OP_ADD, is_first ? outer.last : ir_binary(OP_MULTIPLY, outer.last, length),
                                 ir_binary(OP_SUBTRACT, length, ir_long(1)))};
}

static Node *scalar_storage(Lowering *lowering, const Expansion *expansion)
{
    const Variable *variable = expansion->array->base->variable;
    Numbering numbering = number_iterations(lowering, expansion, expansion->home);
    Node *bytes = ir_code(&type_double, "%e * %d", numbering.count ? numbering.count : ir_long(1),
                          variable->type->size);

    return ir_index(ir_use(lowering_allocate(lowering, arena_printf("%s_all", variable->name),
                                             type_unqualified(variable->type), bytes)),
                    numbering.index);
}

static Node *array_storage(Lowering *lowering, const Expansion *expansion)
{
    const Base *base = expansion->array->base;
    const char *name = base->variable->name;
    const Extent *extent = extent_of_references(lowering->region->graph, expansion->array->references);
    Numbering numbering = number_iterations(lowering, expansion, expansion->home);

    if (!extent || !numbering.count) {
        lowering_fail(lowering, arena_printf("the extent of %s is not known", name));
        return ir_use(base->variable);
    }
    requirement_add(lowering->requirements, "strides are not negative", isl_set_copy(extent->requirement));
    Variable *low =
        lowering_constant(lowering, lowering->declarations, arena_printf("%s_low", name), extent->low);
    Variable *high =
        lowering_constant(lowering, lowering->declarations, arena_printf("%s_high", name), extent->high);
    Variable *stride = lowering_constant(lowering, lowering->declarations, arena_printf("%s_stride", name),
                                         ir_code(&type_long, "heddle_copy_size(%v, %v)", low, high));
    Variable *memory = lowering_allocate(lowering, arena_printf("%s_copies", name), &type_char,
                                         ir_code(&type_double, "%e * %v", numbering.count, stride));
    Variable *origin = lowering_constant(lowering, lowering->before, arena_printf("%s_all", name),
                                         ir_code(memory->type, "heddle_copy(%v, 0, %v)", memory, low));

    /* The last copy starts as the array and ends in it, so that elements between those written survive. */
    if (expansion->is_live) {
        Node *last = ir_code(memory->type, "%v + %e * %v + %v", origin, numbering.last, stride, low);
        Node *array = ir_code(memory->type, "(char *)%e + %v", base->code, low),
             *size = ir_code(&type_long, "heddle_length(%v, %v)", low, high);
        g_ptr_array_add(lowering->before,
                        ir_code(NULL, "__builtin_memcpy(%a, %a, %a);\n", last, array, size));
        g_ptr_array_add(lowering->after, ir_code(NULL, "__builtin_memcpy(%a, %a, %a);\n", array, last, size));
    }
    Node *copy =
        ir_convert(base->code->type, ir_binary(OP_ADD, ir_use(origin),
                                               ir_binary(OP_MULTIPLY, numbering.index, ir_use(stride))));
    return base->kind == BASE_OBJECT ? ir_dereference(copy) : copy;
}

void expansions_prepare(Lowering *lowering)
{
    each (Expansion, expansion, lowering->region->expansions) {
        Variable *variable = expansion->array->base->variable;
        bool is_used = expansion->array->base->kind != BASE_SCALAR;
        bool is_merged = false;

        /* A scalar that is declared inside a group, because another variable holds that together, stays. */
        each (Group, group, lowering->region->schedule->groups) {
            is_used |= ir_mentions(group->code, variable);
            each_child (statement, group->code)
                each (Node, definition,
                      ir_collect(statement->kind == NODE_DECLARATION ? NULL : statement, NODE_DEFINITION))
                    is_merged |= definition->variable == variable;
        }
        if (is_used && !is_merged)
            g_hash_table_insert(lowering->expanded, variable,
                                expansion->destination ? expansion->destination
                                : expansion->array->base->kind == BASE_SCALAR
                                    ? scalar_storage(lowering, expansion)
                                    : array_storage(lowering, expansion));
    }
}

Node *expansions_apply(Lowering *lowering, const Group *group)
{
    GPtrArray *statements = arena_list();

    each_child (statement, group->code) {
        if (statement->kind != NODE_DECLARATION || !statement->count) {
            g_ptr_array_add(statements, ir_substitute(statement, lowering->expanded));
            continue;
        }
        each_child (definition, statement) {
            Node *storage = g_hash_table_lookup(lowering->expanded, definition->variable);
            if (!storage)
                g_ptr_array_add(statements, ir_node(NODE_DECLARATION, NULL, 1,
                                                    ir_substitute(definition, lowering->expanded)));
            else if (definition->child[0])
                g_ptr_array_add(statements,
                                ir_assign(storage, ir_substitute(definition->child[0], lowering->expanded)));
        }
    }
    return ir_block(statements);
}
