#include "analysis/memory/buffers.h"

#include "ir/build.h"
#include "ir/walk.h"

enum { DEEPEST_WRAPPER = 3 };

static bool defines(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

static bool is_steady(const Function *function, const Variable *variable)
{
    return ir_is_register(variable) && !function->is_irregular && !ir_assigns(function->body, variable) &&
           (variable->is_parameter || !ir_find_kind(function->body, NODE_LABEL));
}

static Node *initializer_of(const Function *function, const Variable *variable)
{
    const Node *definition =
        is_steady(function, variable) ? ir_find(function->body, defines, variable) : NULL;

    return definition ? definition->child[0] : NULL;
}

static bool calls_library(const Node *node, const char *name)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;

    return callee && callee->is_library && g_str_equal(callee->name, name);
}

/* Whether the pointer's value goes anywhere but into a test, free(), a return or the `allowed` statement. */
static bool is_passed_on(const Node *node, const Variable *pointer, const Node *allowed)
{
    bool consumes = calls_library(node, "free") || node->kind == NODE_IF || node->operation == OP_NOT ||
                    node->operation == OP_AND || node->operation == OP_OR || node->operation == OP_EQUAL ||
                    node->operation == OP_NOT_EQUAL || (node->kind == NODE_RETURN && !allowed);

    if (node == allowed || node->kind == NODE_VARIABLE)
        return node != allowed && node->variable == pointer;
    each_child (child, node)
        if (!(consumes && child->type && ir_strip_casts(child)->kind == NODE_VARIABLE) &&
            is_passed_on(child, pointer, allowed))
            return true;
    return false;
}

/* The one variable that a wrapper returns, and keeps no copy of. */
static const Variable *result_of(const Function *wrapper)
{
    const Variable *result = NULL;

    each (Node, exit, ir_collect(wrapper->body, NODE_RETURN)) {
        const Node *value = exit->child[0] ? ir_strip_casts(exit->child[0]) : exit;
        if (value->kind != NODE_VARIABLE || (result && value->variable != result))
            return NULL;
        result = value->variable;
    }
    return result && is_steady(wrapper, result) && !is_passed_on(wrapper->body, result, NULL) ? result : NULL;
}

static Node *allocated_size(Node *value, int depth)
{
    value = value ? ir_strip_casts(value) : NULL;
    if (!value || value->kind != NODE_CALL || depth > DEEPEST_WRAPPER)
        return NULL;
    if (calls_library(value, "malloc") && value->count == 2)
        return value->child[1];
    if (calls_library(value, "calloc") && value->count == 3)
        return ir_binary(OP_MULTIPLY, value->child[1], value->child[2]);

    const Function *wrapper = value->child[0]->function;
    bool is_known = wrapper && wrapper->body && !wrapper->is_replaceable && !wrapper->is_foreign &&
                    (int)wrapper->parameters->len == value->count - 1;
    const Variable *result = is_known ? result_of(wrapper) : NULL;
    if (!result)
        return NULL;
    GHashTable *arguments = arena_table();
    each (Variable, parameter, wrapper->parameters) {
        if (parameter == result)
            return allocated_size(value->child[parameter_index + 1], depth + 1);
        if (is_steady(wrapper, parameter))
            g_hash_table_insert(arguments, parameter,
                                ir_convert(parameter->type, value->child[parameter_index + 1]));
    }
    Node *size = allocated_size(initializer_of(wrapper, result), depth + 1);
    return size ? ir_substitute(size, arguments) : NULL;
}

/* A variable whose name is declared twice may be hidden where the size is needed. */
static bool may_differ(const Node *node, const void *data)
{
    const Function *function = data;
    int namesakes = 0;

    if (node->kind != NODE_VARIABLE)
        return ir_is_lvalue(node) || ir_has_effects(node) || node->kind == NODE_SIZEOF;
    each (Variable, local, function->locals)
        namesakes += g_strcmp0(local->name, node->variable->name) == 0;
    return node->variable->owner != function || !is_steady(function, node->variable) ||
           namesakes + node->variable->is_parameter > 1;
}

Node *buffer_size(const Function *function, const Variable *pointer)
{
    Node *size = allocated_size(initializer_of(function, pointer), 0);

    return size && !ir_find(size, may_differ, function) ? ir_convert(&type_long, ir_moved(size)) : NULL;
}

bool buffer_is_used_only_in(const Function *function, const Node *statement, const Variable *pointer)
{
    return allocated_size(initializer_of(function, pointer), 0) &&
           !is_passed_on(function->body, pointer, statement);
}
