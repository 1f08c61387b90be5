#include "ir/walk.h"

#include "ir/build.h"

Node *ir_find(const Node *root, bool (*test)(const Node *, const void *), const void *data)
{
    if (!root || test(root, data))
        return (Node *)root;
    each_child (child, root) {
        Node *found = ir_find(child, test, data);
        if (found)
            return found;
    }
    return NULL;
}

static bool has_kind(const Node *node, const void *kind)
{
    return node->kind == *(const NodeKind *)kind;
}

Node *ir_find_kind(const Node *root, NodeKind kind)
{
    return ir_find(root, has_kind, &kind);
}

static void collect(const Node *node, NodeKind kind, GPtrArray *found)
{
    if (node->kind == kind)
        g_ptr_array_add(found, (Node *)node);
    each_child (child, node)
        collect(child, kind, found);
}

GPtrArray *ir_collect(const Node *root, NodeKind kind)
{
    GPtrArray *found = arena_list();

    if (root)
        collect(root, kind, found);
    return found;
}

bool ir_is_loop(const Node *node)
{
    return node->kind == NODE_FOR || node->kind == NODE_WHILE || node->kind == NODE_DO;
}

bool ir_is_macro_wrapper(const Node *node)
{
    return node->kind == NODE_DO && node->child[LOOP_CONDITION]->kind == NODE_INTEGER &&
           node->child[LOOP_CONDITION]->value == 0;
}

bool ir_is_lvalue(const Node *node)
{
    if (node->kind == NODE_MEMBER)
        return ir_is_lvalue(node->child[0]);
    return node->kind == NODE_VARIABLE || node->kind == NODE_DEREFERENCE || node->kind == NODE_INDEX ||
           node->kind == NODE_STRING || node->kind == NODE_COMPOUND;
}

static bool names_variable(const Node *node, const void *variable)
{
    return node->variable == variable;
}

bool ir_mentions(const Node *root, const Variable *variable)
{
    return ir_find(root, names_variable, variable);
}

static bool is_foreign(const Node *node, G_GNUC_UNUSED const void *data)
{
    const Type *type = node->kind == NODE_CAST ? node->type : NULL;

    while (type && type->element)
        type = type->element;
    if (type && type->record && type->record->fields->len)
        return ((const Field *)type->record->fields->pdata[0])->is_foreign;
    return (node->variable && node->variable->is_foreign) || (node->field && node->field->is_foreign) ||
           (node->function && node->function->is_foreign && node->function->declared == G_MAXUINT);
}

bool ir_is_foreign(const Node *root)
{
    return ir_find(root, is_foreign, NULL);
}

static bool is_effect(const Node *node, G_GNUC_UNUSED const void *data)
{
    each_child (child, node)
        if (node->kind != NODE_MEMBER && node->kind != NODE_ADDRESS && child->type &&
            child->type->kind == TYPE_RECORD && type_has_volatile_part(child->type))
            return true;
    return node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT || node->kind == NODE_CALL ||
           node->kind == NODE_OPAQUE || node->kind == NODE_STATEMENTS ||
           (node->type && node->type->is_volatile);
}

bool ir_has_effects(const Node *root)
{
    return ir_find(root, is_effect, NULL);
}

static bool is_store(const Node *node, G_GNUC_UNUSED const void *data)
{
    if (node->kind != NODE_ASSIGN && node->kind != NODE_INCREMENT && node->kind != NODE_DEFINITION)
        return false;
    const Variable *variable = node->kind == NODE_DEFINITION ? node->variable : node->child[0]->variable;
    return !variable || !ir_is_register(variable);
}

bool ir_writes_memory(const Node *root)
{
    return ir_find(root, is_store, NULL);
}

bool ir_is_register(const Variable *variable)
{
    return variable->storage == STORAGE_AUTOMATIC && type_is_scalar(variable->type) &&
           !variable->is_address_taken && !variable->is_irregular && !variable->type->is_volatile;
}

int ir_size(const Node *root)
{
    if (!root)
        return 0;
    int size = 1;
    each_child (child, root)
        size += ir_size(child);
    return size;
}

Node *ir_strip_casts(Node *node)
{
    while (node->kind == NODE_CAST)
        node = node->child[0];
    return node;
}

bool ir_equal(const Node *first, const Node *second)
{
    if (first == second)
        return true;
    if (!first || !second || first->kind != second->kind || first->kind == NODE_OPAQUE ||
        first->operation != second->operation || first->count != second->count ||
        first->variable != second->variable || first->function != second->function ||
        first->field != second->field || first->value != second->value ||
        first->is_postfix != second->is_postfix || g_strcmp0(first->text, second->text) != 0)
        return false;
    if (first->type && first->kind != NODE_FUNCTION && !type_equal(first->type, second->type))
        return false;
    for (int index = 0; index < first->count; index++)
        if (!ir_equal(first->child[index], second->child[index]))
            return false;
    return true;
}

static bool is_equal(const Node *node, const void *other)
{
    return ir_equal(node, other);
}

bool ir_contains(const Node *root, const Node *part)
{
    return ir_find(root, is_equal, part);
}

bool ir_always_evaluates(const Node *expression, const Node *part)
{
    if (!expression || ir_equal(expression, part))
        return expression;
    if (expression->kind == NODE_CONDITIONAL || expression->operation == OP_AND ||
        expression->operation == OP_OR)
        return ir_always_evaluates(expression->child[0], part);
    each_child (child, expression)
        if (expression->kind != NODE_ADDRESS && ir_always_evaluates(child, part))
            return true;
    return false;
}

Node *ir_rewrite(Node *root, Node *(*change)(Node *, void *), void *data)
{
    if (!root)
        return NULL;
    Node *result = change(root, data);
    if (result)
        return result;
    result = root;
    each_child (child, root) {
        Node *changed = ir_rewrite(child, change, data);
        if (changed == child)
            continue;
        if (result == root)
            result = ir_copy(root);
        result->child[child_index] = changed;
    }
    return result;
}

static Node *substitute(Node *node, void *values)
{
    Node *value = node->variable ? g_hash_table_lookup(values, node->variable) : NULL;

    if (!value || node->kind == NODE_VARIABLE)
        return value;
    Node *definition = ir_copy(node);
    definition->variable = value->variable;
    definition->child[0] = ir_substitute(node->child[0], values);
    return definition;
}

Node *ir_substitute(Node *root, GHashTable *values)
{
    return ir_rewrite(root, substitute, values);
}

static Node *replace(Node *node, void *data)
{
    Node **pair = data;

    return node == pair[0] ? pair[1] : NULL;
}

Node *ir_replace(Node *root, const Node *old, Node *replacement)
{
    return ir_rewrite(root, replace, (Node *[]){(Node *)old, replacement});
}

Node *ir_moved(const Node *root)
{
    Node *copy = ir_copy(root);

    copy->is_moved = true;
    each_child (child, root)
        copy->child[child_index] = ir_moved(child);
    return copy;
}

static bool is_assignment_of(const Node *node, const void *variable)
{
    return (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) &&
           node->child[0]->variable == variable;
}

bool ir_assigns(const Node *root, const Variable *variable)
{
    return ir_find(root, is_assignment_of, variable);
}

static bool is_definition_of(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

bool ir_defines(const Node *root, const Variable *variable)
{
    return ir_find(root, is_definition_of, variable);
}
