/* Scalar replacement, so that a vectorized inner loop keeps its sums and fixed operands in registers.
 * The region's arrays are known not to overlap, so elements with different root variables are distinct. */
#include "ir/jumps.h"
#include "transform/lower/lowering.h"

typedef struct {
    Node *lvalue;
    bool is_write, is_certain;
} Touch;

typedef struct {
    Lowering *lowering;
    const Variable *counter;
} Promoter;

static bool is_element(const Node *node)
{
    return node->kind != NODE_VARIABLE && ir_is_lvalue(node) && type_is_scalar(node->type);
}

static void find_touches(Node *node, bool is_certain, bool is_target, GPtrArray *touches)
{
    bool branches = node->kind == NODE_IF || node->kind == NODE_CONDITIONAL || node->operation == OP_AND ||
                    node->operation == OP_OR || node->kind == NODE_SWITCH;

    if (is_element(node) || (is_target && ir_is_lvalue(node) && node->kind != NODE_VARIABLE))
        g_ptr_array_add(touches, arena_copy(&((Touch){node, is_target, is_certain})));
    each_child (child, node)
        find_touches(
            child,
            is_certain && !ir_is_loop(node) && !(branches && child_index) && node->kind != NODE_ADDRESS,
            child_index == 0 && (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT), touches);
}

static const Node *whole_element(const Node *lvalue)
{
    while (lvalue->kind == NODE_MEMBER)
        lvalue = lvalue->child[0];
    return lvalue;
}

static bool are_distinct(const Node *first, const Node *second)
{
    const Variable *one = lowering_root(first), *other = lowering_root(second);

    if (!one || !other || one != other)
        return one && other;
    if (first->kind != NODE_MEMBER || second->kind != NODE_MEMBER)
        return second->type->kind == TYPE_POINTER && ir_contains(first, second); /* a row's pointer */
    const Type *record = first->child[0]->type;
    return type_equal(record, second->child[0]->type) && !record->record->is_union &&
           first->field != second->field && !first->field->is_bit_field;
}

static bool is_declared_in(const Node *node, const void *loop)
{
    each (Node, definition, ir_collect(node->kind == NODE_VARIABLE ? loop : NULL, NODE_DEFINITION))
        if (definition->variable == node->variable)
            return true;
    return node->kind == NODE_VARIABLE && ir_is_register(node->variable) &&
           liveness_usage(loop, node->variable).may_write;
}

/* Whether the element can be loaded before the loop and, if it is written, stored after it. */
static bool is_promotable(const Node *loop, const Node *element, const GPtrArray *inside,
                          const GPtrArray *before, bool *is_written)
{
    bool can_load = false, can_store = false, meets_other = false;

    *is_written = false;
    if (!vector_can_hold(element->type) || !vector_is_pure(element) ||
        ir_find(element, is_declared_in, loop) ||
        (element->kind == NODE_MEMBER && element->field->is_bit_field))
        return false;
    /* No other store may change the element, or a subscript of it. */
    GPtrArray *parts = arena_list();
    find_touches((Node *)element, true, false, parts);
    each (Touch, touch, inside) {
        if (touch->is_write && !vector_can_hold(touch->lvalue->type))
            return false;
        bool is_same = ir_equal(touch->lvalue, element);
        *is_written |= is_same && touch->is_write;
        meets_other |= !is_same && !are_distinct(element, touch->lvalue);
        each (Touch, part, parts)
            if (touch->is_write && !(is_same && part->lvalue == element) &&
                !are_distinct(part->lvalue, touch->lvalue) && part->lvalue->type->kind != TYPE_POINTER)
                return false;
    }
    const GPtrArray *lists[] = {inside, before};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        each (Touch, touch, lists[list]) {
            can_load |= touch->is_certain && ir_equal(whole_element(touch->lvalue), whole_element(element));
            can_store |= touch->is_certain && touch->is_write && ir_equal(touch->lvalue, element);
        }
    return can_load && (!*is_written || (can_store && !meets_other));
}

static Node *to_local(Node *node, void *data)
{
    Node **pair = data;

    return ir_equal(node, pair[0]) ? pair[1] : NULL;
}

static bool is_innermost_counted(const Node *node)
{
    if (node->kind != NODE_FOR || !node->child[LOOP_START] ||
        node->child[LOOP_START]->kind != NODE_DECLARATION || node->child[LOOP_START]->count != 1 ||
        !node->child[LOOP_CONDITION] || ir_has_effects(node->child[LOOP_CONDITION]) ||
        !node->child[LOOP_START]->child[0]->child[0] ||
        ir_has_effects(node->child[LOOP_START]->child[0]->child[0]))
        return false;
    const Node *body = node->child[LOOP_BODY];
    each (Node, call, ir_collect(body, NODE_CALL))
        if (!vector_is_pure(call))
            return false;

    return !ir_find_kind(body, NODE_ADDRESS) && !ir_find_exit(body, JUMPS_ALL);
}

static Node *promote_loop(const Promoter *promoter, Node *loop, const GPtrArray *before)
{
    GPtrArray *inside = arena_list(), *loads = arena_list(), *stores = arena_list();
    Node *body = loop->child[LOOP_BODY];

    find_touches(body, true, false, inside);
    each (Touch, touch, inside) {
        bool is_written = false;
        Node *element = touch->lvalue;
        if (!ir_mentions(element, promoter->counter) || !ir_contains(body, element) ||
            !is_promotable(loop, element, inside, before, &is_written))
            continue;
        const char *hint =
            element->kind == NODE_MEMBER && element->field->name ? element->field->name : "held";
        Node *local = ir_use(lowering_constant(promoter->lowering, loads, hint, element));
        body = ir_rewrite(body, to_local, (Node *[]){element, local});
        if (is_written)
            g_ptr_array_add(stores, ir_assign(element, local));
    }
    if (!loads->len)
        return NULL;

    const Node *counter = loop->child[LOOP_START]->child[0];
    GHashTable *values = arena_table();
    g_hash_table_insert(values, counter->variable, counter->child[0]);
    g_ptr_array_add(loads, ir_with_child(loop, LOOP_BODY, body));
    g_ptr_array_extend(loads, stores, NULL, NULL);
    return ir_if(ir_substitute(loop->child[LOOP_CONDITION], values), ir_block(loads), NULL);
}

/* Whether the statement may change a part of the element's address. */
static bool is_moved_by(const Node *node, const void *statement)
{
    if (node->kind == NODE_VARIABLE)
        return ir_assigns(statement, node->variable);
    return node->kind == NODE_INDEX && ir_writes_memory(statement) &&
           (ir_find_kind(node->child[1], NODE_INDEX) || ir_find_kind(node->child[1], NODE_MEMBER) ||
            ir_find_kind(node->child[1], NODE_DEREFERENCE));
}

static Node *promote(Node *node, void *promoter)
{
    GPtrArray *before = arena_list();

    if (node->type)
        return node;
    if (is_innermost_counted(node))
        return promote_loop(promoter, node, before);
    if (node->kind != NODE_BLOCK)
        return NULL;
    Node *block = node;
    each_child (child, node) {
        Node *promoted = is_innermost_counted(child) ? promote_loop(promoter, child, before) : NULL;
        block = ir_with_child(block, child_index, promoted ? promoted : ir_rewrite(child, promote, promoter));
        find_touches(child, true, false, before);
        each (Touch, touch, before)
            touch->is_certain &= !ir_find(touch->lvalue, is_moved_by, child);
    }
    return block;
}

Node *promote_elements(Lowering *lowering, Node *body, const Variable *counter)
{
    each (Node, definition, ir_collect(body, NODE_DEFINITION))
        if (definition->variable->type->kind == TYPE_POINTER)
            return body;
    return ir_rewrite(body, promote, &(Promoter){lowering, counter});
}
