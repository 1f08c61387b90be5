/* Expressions in GNU vector types. What has no exact vector form is computed lane by lane. */
#include "transform/lower/lowering.h"

bool vector_can_hold(const Type *type)
{
    return (type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT) && type->size <= type_long.size &&
           !type->is_bool && !type->is_volatile && (type->kind == TYPE_INTEGER || type->size >= 4);
}

const Type *vector_type(Vectorizer *vectorizer, const Type *element)
{
    Lowering *lowering = vectorizer->lowering;
    char *hint = g_strdelimit(arena_printf("%s_x%d", element->name, vectorizer->lanes), " ", '_');
    Type *type = g_hash_table_lookup(lowering->vector_types, hint);

    if (type)
        return type;
    type = arena_copy(&((Type){TYPE_OTHER, lowering_variable(lowering, hint, element)->name,
                               .size = element->size * vectorizer->lanes}));
    g_hash_table_insert(lowering->vector_types, hint, type);
    g_ptr_array_add(lowering->types, ir_code(NULL, "typedef %s %s HEDDLE_VECTOR(%d);\n", element->name,
                                             type->name, type->size));
    return type;
}

static const Type *mask_type(Vectorizer *vectorizer, long size)
{
    static const char *const names[] = {[1] = "signed char", [2] = "short", [4] = "int", [8] = "long"};

    return vector_type(vectorizer, &(Type){TYPE_INTEGER, names[size], .size = size, .is_signed = true});
}

static bool is_lane_variable(const Node *node, const void *data)
{
    const Vectorizer *vectorizer = data;

    return node->variable && (node->variable == vectorizer->counter ||
                              g_hash_table_contains(vectorizer->varying, node->variable));
}

static bool is_vector_variable(const Node *node, const void *vectorizer)
{
    return node->variable && g_hash_table_contains(((const Vectorizer *)vectorizer)->varying, node->variable);
}

bool vector_varies(const Vectorizer *vectorizer, const Node *code)
{
    return ir_find(code, is_lane_variable, vectorizer);
}

/* How far an integer, or an address in bytes, moves when the counter moves by one. */
static bool find_slope(const Node *node, const Variable *counter, bool is_address, long *slope)
{
    long left = 0, right = 0;

    *slope = node->variable == counter;
    if (*slope || !ir_mentions(node, counter))
        return true;
    if (is_address && node->kind != NODE_INDEX)
        return (node->kind == NODE_MEMBER || node->kind == NODE_DEREFERENCE) &&
               find_slope(node->child[0], counter, node->kind == NODE_MEMBER, slope);
    if (node->kind == NODE_ADDRESS || node->kind == NODE_CAST)
        return (node->type->kind == TYPE_POINTER) && node->child[0]->type->kind != TYPE_INTEGER &&
               find_slope(node->child[0], counter,
                          node->kind == NODE_ADDRESS || node->child[0]->type->kind == TYPE_ARRAY, slope);
    if (node->kind == NODE_UNARY && node->operation == OP_NEGATE &&
        find_slope(node->child[0], counter, false, &left)) {
        *slope = -left;
        return true;
    }
    if ((node->kind != NODE_BINARY && !is_address) || !find_slope(node->child[0], counter, false, &left) ||
        !find_slope(node->child[1], counter, false, &right))
        return false;
    const Type *type = node->child[0]->type;
    if (node->operation == OP_MULTIPLY) {
        const Node *factor = node->child[left != 0];
        *slope = (left + right) * factor->value;
        return factor->kind == NODE_INTEGER;
    }
    if (type->kind == TYPE_POINTER && right && type->element->size <= 0)
        return false;
    *slope = left + (node->operation == OP_SUBTRACT ? -right : right) *
                        (type->kind == TYPE_POINTER ? type->element->size : 1);
    return node->kind == NODE_INDEX || node->operation == OP_ADD || node->operation == OP_SUBTRACT;
}

bool vector_is_contiguous(const Node *lvalue, const Variable *counter)
{
    long slope = 0;

    return !(lvalue->kind == NODE_MEMBER && lvalue->field->is_bit_field) &&
           find_slope(lvalue, counter, true, &slope) && slope == lvalue->type->size;
}

Node *vector_place(Vectorizer *vectorizer, Node *lvalue)
{
    if (ir_find(lvalue, is_vector_variable, vectorizer) || !vector_is_contiguous(lvalue, vectorizer->counter))
        return NULL;
    Type *type = arena_copy(vector_type(vectorizer, lvalue->type));
    type->is_const = lvalue->type->is_const;
    return ir_dereference(ir_node(NODE_CAST, type_pointer_to(type), 1, ir_address(lvalue)));
}

static bool is_math(const Node *node)
{
    const Function *callee = node->child[0]->function;

    for (int index = 1; index < node->count; index++)
        if (node->child[index]->type->kind == TYPE_POINTER)
            return false;
    return callee && callee->is_library && node->count > 1 && vector_can_hold(node->type);
}

static bool is_impure(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL
               ? !is_math(node)
               : node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT || node->kind == NODE_STATEMENTS;
}

bool vector_is_pure(const Node *code)
{
    return !ir_find(code, is_impure, NULL);
}

static bool calls(const Node *node, const char *name)
{
    const char *callee = node->kind == NODE_CALL && is_math(node) ? node->child[0]->function->name : "";

    return g_str_equal(callee, name) || g_str_equal(callee, arena_printf("%sf", name));
}

bool vector_is_safe(const Node *value, const Node *evaluated)
{
    if (ir_always_evaluates(evaluated, value) || value->kind == NODE_FUNCTION)
        return true;
    bool divides = value->operation == OP_DIVIDE || value->operation == OP_REMAINDER;
    if (value->kind == NODE_INDEX || value->kind == NODE_DEREFERENCE ||
        (value->kind == NODE_CALL && !calls(value, "fabs")) || is_impure(value, NULL) ||
        (divides && value->type->kind == TYPE_INTEGER &&
         (ir_strip_casts(value->child[1])->kind != NODE_INTEGER ||
          ir_strip_casts(value->child[1])->value <= 0)))
        return false;
    each_child (child, value)
        if (!vector_is_safe(child, evaluated))
            return false;
    return true;
}

typedef struct {
    Vectorizer *vectorizer;
    int lane;
} Lane;

static Node *to_lane(Node *node, void *data)
{
    const Lane *lane = data;

    if (node->kind != NODE_VARIABLE || !is_lane_variable(node, lane->vectorizer))
        return NULL;
    if (node->variable == lane->vectorizer->counter)
        return ir_binary(OP_ADD, node, ir_long(lane->lane));
    return ir_code(node->type, "%e[%d]", node, (long)lane->lane);
}

Node *vector_lane(Vectorizer *vectorizer, Node *code, int lane)
{
    return ir_rewrite(code, to_lane, &(Lane){vectorizer, lane});
}

static void charge(Vectorizer *vectorizer, double scalar, double vector)
{
    vectorizer->scalar_cost += vectorizer->weight * scalar * vectorizer->lanes;
    vectorizer->vector_cost += vectorizer->weight * vector;
}

/* A scalar operand of a vector operation must have the element's type exactly. */
static Node *exactly(Node *scalar)
{
    Node *cast = ir_copy(scalar);

    cast->is_implicit = false;
    cast->is_moved = true;
    return cast;
}

static Node *list_of_lanes(Vectorizer *vectorizer, Node *expression)
{
    const Type *type = vector_type(vectorizer, expression->type);
    Node *list = ir_code(type, "%a", vector_lane(vectorizer, exactly(expression), 0));

    for (int lane = 1; lane < vectorizer->lanes; lane++)
        list = ir_code(type, "%e, %a", list, vector_lane(vectorizer, exactly(expression), lane));
    return ir_code(type, "(__extension__(%t){%e})", type, list);
}

static Node *by_lanes(Vectorizer *vectorizer, Node *expression)
{
    if (vector_varies(vectorizer, expression)) {
        double cost = ir_find_kind(expression, NODE_CALL) ? 40
                      : ir_is_lvalue(expression)          ? 1
                                                          : ir_size(expression) / 3.0;
        charge(vectorizer, cost, (cost + 0.7) * vectorizer->lanes);
    }
    return list_of_lanes(vectorizer, expression);
}

static Node *operand(Vectorizer *vectorizer, Node *expression)
{
    return vector_varies(vectorizer, expression) ? vector_value(vectorizer, expression) : exactly(expression);
}

static Node *convert(Vectorizer *vectorizer, Node *vector, const Type *type)
{
    if (type == vector->type)
        return vector;
    charge(vectorizer, 0.5, 1.5);
    return ir_code(type, "__builtin_convertvector(%a, %t)", vector, type);
}

/* gcc converts lane by lane where sizes differ more than twofold. It does widen a list of loads at once. */
static Node *cast_value(Vectorizer *vectorizer, Node *cast)
{
    static const Type integers[] = {{TYPE_INTEGER, "short", .size = 2, .is_signed = true},
                                    {TYPE_INTEGER, "int", .size = 4, .is_signed = true}};
    Node *value = cast->child[0];
    long from = value->type->size, to = cast->type->size;

    if (to > from && from < type_int.size && cast->type->kind == TYPE_INTEGER && ir_is_lvalue(value) &&
        !value->variable && vector_place(vectorizer, value)) {
        Variable *start = lowering_variable(vectorizer->lowering, "narrow", type_pointer_to(value->type));
        Node *lanes = ir_convert(cast->type, ir_index(ir_use(start), ir_use(vectorizer->counter)));
        GHashTable *from_zero = arena_table();
        g_hash_table_insert(from_zero, vectorizer->counter, ir_long(0));
        lanes = ir_substitute(list_of_lanes(vectorizer, lanes), from_zero);
        charge(vectorizer, 1, 1);
        Node *steps =
            ir_node(NODE_BLOCK, NULL, 3, ir_declare(start, ir_address(value)),
                    ir_code(NULL, "heddle_hide(%v);\n", start), ir_node(NODE_EVALUATE, NULL, 1, lanes));
        return ir_node(NODE_STATEMENTS, lanes->type, 1, steps);
    }
    if (MAX(from, to) <= 2 * MIN(from, to) &&
        (value->type->kind == cast->type->kind || MIN(from, to) >= type_int.size))
        return convert(vectorizer, vector_value(vectorizer, value), vector_type(vectorizer, cast->type));
    const Type *between = &integers[MAX(from, to) > type_int.size || cast->type->kind != value->type->kind];
    return vector_value(vectorizer, ir_node(NODE_CAST, cast->type, 1, ir_node(NODE_CAST, between, 1, value)));
}

static Node *operate(Operation operation, const Type *type, Node *left, Node *right)
{
    Node *node = ir_node(right ? NODE_BINARY : NODE_UNARY, type, right ? 2 : 1, left, right);

    node->operation = operation;
    return node;
}

static bool is_comparison(const Node *node)
{
    return node->kind == NODE_BINARY && node->operation >= OP_LESS && node->operation <= OP_NOT_EQUAL;
}

/* All ones in the lanes where the condition holds, in elements of `size` bytes. */
static Node *mask_of(Vectorizer *vectorizer, Node *condition, long size)
{
    const Type *type = mask_type(vectorizer, size);

    charge(vectorizer, 1, 1);
    if (condition->kind == NODE_UNARY && condition->operation == OP_NOT)
        return operate(OP_COMPLEMENT, type, mask_of(vectorizer, condition->child[0], size), NULL);
    if (condition->kind == NODE_BINARY && (condition->operation == OP_AND || condition->operation == OP_OR) &&
        vector_is_safe(condition->child[1], condition->child[0]))
        return operate(condition->operation == OP_AND ? OP_BIT_AND : OP_BIT_OR, type,
                       mask_of(vectorizer, condition->child[0], size),
                       mask_of(vectorizer, condition->child[1], size));
    if (!is_comparison(condition) || !vector_can_hold(condition->child[0]->type)) {
        Node *truth = ir_conditional(condition, ir_integer(&type_int, -1), ir_integer(&type_int, 0));
        return convert(vectorizer, by_lanes(vectorizer, truth), type);
    }
    const Type *own = mask_type(vectorizer, condition->child[0]->type->size);
    Node *compared = operate(condition->operation, own, vector_value(vectorizer, condition->child[0]),
                             operand(vectorizer, condition->child[1]));
    return convert(vectorizer, ir_code(own, "(%t)%e", own, compared), type);
}

Node *vector_select(Vectorizer *vectorizer, Node *condition, Node *then, Node *otherwise)
{
    const Type *type = vector_type(vectorizer, then->type), *mask = mask_type(vectorizer, then->type->size);

    charge(vectorizer, 2, 1);
    return ir_code(type, "heddle_select(%t, %t, %a, %a, %a)", type, mask,
                   mask_of(vectorizer, condition, then->type->size), vector_value(vectorizer, then),
                   vector_value(vectorizer, otherwise));
}

static Node *binary_value(Vectorizer *vectorizer, Node *node)
{
    const Type *type = vector_type(vectorizer, node->type);
    bool is_shift = node->operation == OP_SHIFT_LEFT || node->operation == OP_SHIFT_RIGHT;
    bool divides = node->operation == OP_DIVIDE || node->operation == OP_REMAINDER;

    if (is_comparison(node) || node->operation == OP_AND || node->operation == OP_OR)
        return operate(OP_NEGATE, type, mask_of(vectorizer, node, node->type->size), NULL);
    if (node->operation == OP_COMMA || !type_equal(node->type, node->child[0]->type) ||
        !vector_can_hold(node->child[1]->type) ||
        (divides && node->type->kind == TYPE_INTEGER && ir_strip_casts(node->child[1])->kind != NODE_INTEGER))
        return by_lanes(vectorizer, node);
    bool is_slow = node->type->kind == TYPE_INTEGER && node->type->size == type_long.size &&
                   (divides || node->operation == OP_MULTIPLY);
    charge(vectorizer, divides ? 8 : 1, divides ? (is_slow ? 8 * vectorizer->lanes : 9) : is_slow ? 6 : 1);
    Node *right = is_shift ? ir_convert(node->type, node->child[1]) : node->child[1];
    return operate(node->operation, type,
                   is_shift ? vector_value(vectorizer, node->child[0]) : operand(vectorizer, node->child[0]),
                   operand(vectorizer, right));
}

static Node *call_value(Vectorizer *vectorizer, Node *call)
{
    const Type *type = vector_type(vectorizer, call->type);

    if (calls(call, "sqrt")) {
        charge(vectorizer, 16, 18);
        return ir_code(type, "heddle_sqrt(%t, %s, %a)", type, call->type->name,
                       vector_value(vectorizer, call->child[1]));
    }
    if (!calls(call, "fabs"))
        return by_lanes(vectorizer, call);
    charge(vectorizer, 1, 1);
    return ir_code(type, "(%t)((%t)%e & %s)", type, mask_type(vectorizer, call->type->size),
                   vector_value(vectorizer, call->child[1]),
                   call->type->size == type_long.size ? "__LONG_MAX__" : "__INT_MAX__");
}

Node *vector_value(Vectorizer *vectorizer, Node *node)
{
    const Type *type = vector_type(vectorizer, node->type);
    Node *place = NULL;

    if (!vector_varies(vectorizer, node))
        return by_lanes(vectorizer, node);
    switch (node->kind) {
    case NODE_VARIABLE:
        return node->variable == vectorizer->counter ? by_lanes(vectorizer, node) : ir_code(type, "%e", node);
    case NODE_INDEX:
    case NODE_DEREFERENCE:
    case NODE_MEMBER:
        if (!(place = vector_place(vectorizer, node)))
            break;
        charge(vectorizer, 1, 1);
        return place;
    case NODE_CAST:
        if (!vector_can_hold(node->child[0]->type) || node->child[0]->variable == vectorizer->counter)
            break;
        return cast_value(vectorizer, node);
    case NODE_UNARY:
        if (node->operation == OP_NOT)
            return operate(OP_NEGATE, type, mask_of(vectorizer, node, node->type->size), NULL);
        charge(vectorizer, 1, 1);
        return operate(node->operation, type, vector_value(vectorizer, node->child[0]), NULL);
    case NODE_BINARY:
        return binary_value(vectorizer, node);
    case NODE_CONDITIONAL:
        if (!vector_varies(vectorizer, node->child[0]))
            return ir_conditional(node->child[0], vector_value(vectorizer, node->child[1]),
                                  vector_value(vectorizer, node->child[2]));
        if (!vector_is_safe(node->child[1], node->child[0]) ||
            !vector_is_safe(node->child[2], node->child[0]) ||
            effects_float_flags_are_observed(vectorizer->lowering->nest->program->summaries))
            break;
        return vector_select(vectorizer, node->child[0], node->child[1], node->child[2]);
    case NODE_CALL:
        return call_value(vectorizer, node);
    default:
        break;
    }
    return by_lanes(vectorizer, node);
}
