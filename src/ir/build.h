/* build.h: making and copying nodes. The caller supplies operands of fitting types. */
#pragma once

#include "ir/ir.h"

Node *ir_node(NodeKind kind, const Type *type, int count, ...);
Node *ir_node_of_list(NodeKind kind, const Type *type, const GPtrArray *children);

/* A shallow copy whose fields and children the caller may still set. */
Node *ir_copy(const Node *node);

/* `node` itself if it has that child already. */
Node *ir_with_child(Node *node, int index, Node *child);

Node *ir_integer(const Type *type, long value);
Node *ir_long(long value);
Node *ir_use(Variable *variable);
Node *ir_unary(Operation operation, Node *operand);
Node *ir_binary(Operation operation, Node *left, Node *right); /* folds constants, and `+ 0` and `* 1` */
Node *ir_convert(const Type *type, Node *value);               /* `value` itself if it has that type */
Node *ir_conditional(Node *condition, Node *then, Node *otherwise);
Node *ir_index(Node *array_or_pointer, Node *index);
Node *ir_dereference(Node *pointer); /* cancels `&` */
Node *ir_address(Node *lvalue);
Node *ir_assign(Node *target, Node *value); /* a statement */
Node *ir_declare(Variable *variable, Node *initializer);
Node *ir_block(const GPtrArray *statements);
Node *ir_if(Node *condition, Node *then, Node *otherwise);

/* for (counter = first; counter < end; counter++) body, which declares the counter. */
Node *ir_counted_loop(Variable *counter, Node *first, Node *end, Node *body);

/* Finished code from a template. Lines end in \n and carry no indentation: the emitter follows the braces.
 *   %e  an expression, in parentheses unless it is primary or postfix
 *   %a  an expression as an argument or initializer: in parentheses only if it is a comma expression
 *   %n  a statement or other code, on lines of its own; NULL is nothing
 *   %l  a GPtrArray of statements
 *   %v  a Variable's name        %D  a Variable's type and name        %t  a Type
 *   %d  a long                   %s  a string                          %%  a percent sign
 * With a type, the result is an expression that never needs parentheses; without, a run of statements. */
Node *ir_code(const Type *type, const char *format, ...);

/* Makes variables whose names clash with nothing in the unit, nor with each other. */
typedef struct {
    const Unit *unit;
    GHashTable *taken;
} Namer;

Namer *namer_new(const Unit *unit);
Variable *namer_variable(Namer *namer, const char *hint, const Type *type);
