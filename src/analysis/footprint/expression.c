/* expression.c: each expression takes a path to the paths that follow it, which hold its value. */
#include "analysis/footprint/visit.h"

#include "ir/walk.h"

typedef struct {
    const Path *path;
    Content *operands;
} Operands;

static GPtrArray *visit_address(Visitor *visitor, const Path *path, const Node *node);

static GPtrArray *unknown_result(Visitor *visitor, const Path *path)
{
    return path_alone(path_with(path, visit_unknown(visitor)));
}

static bool is_held(const Node *lvalue)
{
    return lvalue->kind == NODE_MEMBER ? is_held(lvalue->child[0])
                                       : lvalue->kind == NODE_VARIABLE && visit_holds_value(lvalue->variable);
}

/* C leaves the order of operands open, so what one loads means nothing if another stores. */
static void forget_order(Visitor *visitor, Operands *done, const Path *start, int count)
{
    if (done->path->stores == start->stores || !visitor->follows_contents)
        return;
    done->path = contents_forget(done->path);
    for (int index = 0; index < count; index++)
        if (done->operands[index].token.number)
            done->operands[index] = visit_unknown(visitor);
}

/* Gives Operands. That of a target is its address. */
static GPtrArray *visit_operands(Visitor *visitor, const Path *path, const Node *node)
{
    size_t bytes = (size_t)(node->count + 1) * sizeof(Content);
    GPtrArray *all = arena_list();
    bool has_target = node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT;

    g_ptr_array_add(all, arena_copy(&((Operands){path, arena_allocate(bytes)})));
    each_child (child, node) {
        GPtrArray *longer = arena_list();
        bool is_target = has_target && !child_index;
        if (is_target && is_held(child))
            continue;
        each (Operands, so_far, all)
            each (Path, next, (is_target ? visit_address : visit_expression)(visitor, so_far->path, child)) {
                Operands more = {next, arena_duplicate(so_far->operands, bytes)};
                more.operands[child_index] = next->result;
                g_ptr_array_add(longer, arena_copy(&more));
            }
        all = longer;
    }
    if (node->count > 1 && !(has_target && is_held(node->child[0])))
        each (Operands, done, all)
            forget_order(visitor, done, path, node->count);
    return all;
}

/* Addresses wrap as an unsigned long does, so only a narrower index must be exact. */
static Content move_pointer(Visitor *visitor, const Path *path, const Content *operands, const Type *pointer,
                            const Type *index, int sign)
{
    const Linear *steps = index->size < type_long.size
                              ? integer_exact(visitor, path, operands[1].number, index)
                              : operands[1].number;
    long size = pointer->element->kind == TYPE_VOID ? 1 : pointer->element->size;

    return (Content){size > 0 ? linear_add(operands[0].number, sign * size, steps) : NULL,
                     .base = operands[0].base};
}

/* In elements, if both lead into one object. */
static const Linear *pointer_distance(const Content *operands, const Type *pointer)
{
    if (!operands[0].base || operands[0].base != operands[1].base)
        return NULL;
    return linear_divide(linear_add(operands[0].number, -1, operands[1].number), pointer->element->size);
}

static GPtrArray *operate(Visitor *visitor, const Path *path, Operation operation, const Content *operands,
                          const Type *left, const Type *right)
{
    if (left->kind != TYPE_POINTER)
        return integer_operate(visitor, path, operation, left, operands, right);
    if (right->kind == TYPE_POINTER)
        return path_alone(path_with(path, (Content){.number = pointer_distance(operands, left)}));
    return path_alone(
        path_with(path, move_pointer(visitor, path, operands, left, right, operation == OP_ADD ? 1 : -1)));
}

static GPtrArray *visit_address(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *paths = arena_list();

    if (node->kind == NODE_DEREFERENCE)
        return visit_expression(visitor, path, node->child[0]);
    if (node->kind == NODE_VARIABLE && node->variable->storage != STORAGE_AUTOMATIC)
        return path_alone(path_with(
            path, (Content){linear_constant(0), .base = visit_base(visitor, node->variable, false)}));
    if (node->kind == NODE_VARIABLE && !visit_holds_value(node->variable) && path_find(path, node->variable))
        return path_alone(path_with(path, *path_find(path, node->variable)));
    if (node->kind == NODE_INDEX && node->child[0]->type->kind == TYPE_POINTER) {
        each (Operands, done, visit_operands(visitor, path, node))
            path_gather(paths, operate(visitor, done->path, OP_ADD, done->operands, node->child[0]->type,
                                       node->child[1]->type));
    } else if (node->kind == NODE_MEMBER) {
        each (Path, next, visit_address(visitor, path, node->child[0]))
            g_ptr_array_add(paths,
                            path_with(next, (Content){linear_shift(next->result.number, node->field->offset),
                                                      .base = next->result.base}));
    } else if (node->kind == NODE_STRING) {
        return unknown_result(visitor, path);
    } else {
        return visit_give_up(visitor, "the function uses an object that heddle does not follow", node);
    }
    return paths;
}

/* A global pointer is taken to keep its value. Its load has no address, so no write may come near it. */
static GPtrArray *load_global_pointer(Visitor *visitor, const Path *path, const Node *node)
{
    return path_alone(
        path_with(contents_load(visitor, path, (Content){0}, node),
                  (Content){linear_constant(0), .base = visit_base(visitor, node->variable, true)}));
}

/* The same goes for a pointer in a record that a parameter or a global gives. */
static GPtrArray *load_member_pointer(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *paths = arena_list();

    each (Path, next, visit_address(visitor, path, node->child[0])) {
        Content target = visit_member_base(visitor, next->result, node->field);
        Content address = {linear_shift(next->result.number, node->field->offset), .base = next->result.base};
        Path *loaded = contents_load(visitor, next, target.base ? (Content){0} : address, node);
        g_ptr_array_add(paths, target.base ? path_with(loaded, target) : loaded);
    }
    return paths;
}

/* The member of an element is read with the element, so that a copy of that has the same member. */
static GPtrArray *visit_member(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *paths = arena_list();

    each (Path, next, visit_expression(visitor, path, node->child[0])) {
        Token whole = next->result.token;
        g_ptr_array_add(paths, path_with(next, whole.number && !whole.field
                                                   ? (Content){.token = {whole.number, node->field}}
                                                   : visit_unknown(visitor)));
    }
    return paths;
}

static GPtrArray *visit_read(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *paths = arena_list();

    if (node->kind == NODE_MEMBER && node->type->kind == TYPE_POINTER && !is_held(node) &&
        ir_is_lvalue(node) && node->child[0]->kind != NODE_INDEX)
        return load_member_pointer(visitor, path, node);
    if (node->kind == NODE_MEMBER && (is_held(node) || !ir_is_lvalue(node->child[0]) ||
                                      (visitor->follows_contents && node->child[0]->kind != NODE_VARIABLE)))
        return visit_member(visitor, path, node);
    if (is_held(node)) {
        const Content *content = path_find(path, node->variable);
        return content ? path_alone(path_with(path, *content)) : unknown_result(visitor, path);
    }
    if (node->kind == NODE_VARIABLE && node->variable->storage == STORAGE_STATIC &&
        node->type->kind == TYPE_POINTER)
        return load_global_pointer(visitor, path, node);
    if (node->type->kind == TYPE_FUNCTION)
        return visit_address(visitor, path, node);
    each (Path, next, visit_address(visitor, path, node))
        g_ptr_array_add(paths, contents_load(visitor, next, next->result, node));
    return paths;
}

static Path *assign(Visitor *visitor, const Path *path, const Node *target, Content address, Content value)
{
    if (target->kind == NODE_MEMBER && target->field->is_bit_field)
        value = visit_unknown(visitor);
    if (!is_held(target))
        return contents_store(visitor, path, address, target, value);
    if (target->kind == NODE_MEMBER)
        return path_with(assign(visitor, path, target->child[0], address, visit_unknown(visitor)), value);
    return path_with(visit_define(visitor, path, target->variable, value), value);
}

/* `x op= y`, `++x` and the like. */
static GPtrArray *update(Visitor *visitor, const Operands *done, const Node *node)
{
    const Node *target = node->child[0];
    const Type *type = target->type, *promoted = type->size < type_int.size ? &type_int : type;
    const Type *right = node->count > 1              ? node->child[1]->type
                        : type->kind == TYPE_POINTER ? &type_int
                                                     : promoted;
    bool is_shift = node->operation == OP_SHIFT_LEFT || node->operation == OP_SHIFT_RIGHT;
    const Type *computed = type->kind == TYPE_POINTER ? type : is_shift ? promoted : right;
    const Path *path =
        is_held(target) ? done->path : contents_load(visitor, done->path, done->operands[0], target);
    const Content *held =
        target->kind == NODE_VARIABLE && is_held(target) ? path_find(path, target->variable) : NULL;
    GPtrArray *paths = arena_list();

    if (!held) /* the result of `x++` is not what it stores */
        return unknown_result(visitor,
                              assign(visitor, path, target, done->operands[0], visit_unknown(visitor)));
    Content operands[] = {integer_convert(visitor, path, *held, type, computed),
                          node->count > 1 ? done->operands[1] : (Content){.number = linear_constant(1)}};
    each (Path, next, operate(visitor, path, node->operation, operands, computed, right)) {
        Path *after = assign(visitor, next, target, done->operands[0],
                             integer_convert(visitor, next, next->result, computed, type));
        g_ptr_array_add(paths, node->is_postfix ? path_with(after, *held) : after);
    }
    return paths;
}

static bool is_comparison(const Node *node)
{
    return node->kind == NODE_BINARY && node->operation >= OP_LESS && node->operation <= OP_NOT_EQUAL;
}

static void compare(Visitor *visitor, const Operands *done, const Node *node, GPtrArray *yes, GPtrArray *no)
{
    const Type *type = node->child[0]->type;
    const Linear *difference =
        type->kind == TYPE_POINTER
            ? pointer_distance(done->operands, type)
            : linear_add(integer_exact(visitor, done->path, done->operands[0].number, type), -1,
                         integer_exact(visitor, done->path, done->operands[1].number, node->child[1]->type));

    if (difference)
        integer_compare(done->path, node->operation, difference, yes, no);
    else
        contents_compare(visitor, done->path, node, done->operands, yes, no);
}

void visit_condition(Visitor *visitor, const Path *path, const Node *node, GPtrArray *yes, GPtrArray *no)
{
    if (node->kind == NODE_UNARY && node->operation == OP_NOT) {
        visit_condition(visitor, path, node->child[0], no,
                        yes); // NOLINT(readability-suspicious-call-argument)
    } else if (node->kind == NODE_BINARY && (node->operation == OP_AND || node->operation == OP_OR)) {
        GPtrArray *undecided = arena_list();
        bool is_and = node->operation == OP_AND;
        visit_condition(visitor, path, node->child[0], is_and ? undecided : yes, is_and ? no : undecided);
        each (Path, next, undecided)
            visit_condition(visitor, next, node->child[1], yes, no);
    } else if (is_comparison(node)) {
        each (Operands, done, visit_operands(visitor, path, node))
            compare(visitor, done, node, yes, no);
    } else {
        each (Path, next, visit_expression(visitor, path, node)) {
            const Linear *number = integer_exact(visitor, next, next->result.number, node->type);
            if (number) {
                integer_compare(next, OP_NOT_EQUAL, number, yes, no);
            } else {
                g_ptr_array_add(yes, next);
                g_ptr_array_add(no, next);
            }
        }
    }
}

/* `choice` has the two values as children; without it they are 1 and 0. */
static GPtrArray *visit_choice(Visitor *visitor, const Path *path, const Node *condition, const Node *choice)
{
    GPtrArray *sides[] = {arena_list(), arena_list()}, *paths = arena_list();

    if (choice && (!choice->child[1] || !choice->child[2]))
        return visit_give_up(visitor, "the function uses a construct that heddle does not follow", choice);
    visit_condition(visitor, path, condition, sides[0], sides[1]);
    for (int side = 0; side < 2; side++)
        each (Path, next, sides[side])
            path_gather(paths,
                        choice ? visit_expression(visitor, next, choice->child[side + 1])
                               : path_alone(path_with(next, (Content){.number = linear_constant(!side)})));
    return paths;
}

static GPtrArray *apply(Visitor *visitor, const Operands *done, const Node *node)
{
    const Path *path = done->path;
    const Content *operands = done->operands;

    if (node->kind == NODE_CALL)
        return visit_call(visitor, path, node, operands);
    if (node->kind == NODE_ASSIGN && node->operation == OP_NONE)
        return path_alone(assign(visitor, path, node->child[0], operands[0], operands[1]));
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        return update(visitor, done, node);
    if (node->kind == NODE_CAST)
        return path_alone(
            path_with(path, integer_convert(visitor, path, operands[0], node->child[0]->type, node->type)));
    if (node->kind == NODE_UNARY && node->operation == OP_NEGATE && node->type->kind == TYPE_INTEGER)
        return path_alone(path_with(path, (Content){.number = linear_scale(operands[0].number, -1)}));
    if (node->kind == NODE_BINARY)
        return operate(visitor, path, node->operation, operands, node->child[0]->type, node->child[1]->type);
    return unknown_result(visitor, path);
}

static bool is_truth_value(const Node *node)
{
    return is_comparison(node) || (node->kind == NODE_UNARY && node->operation == OP_NOT) ||
           (node->kind == NODE_BINARY && (node->operation == OP_AND || node->operation == OP_OR));
}

GPtrArray *visit_expression(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *paths = arena_list();

    if (!visit_goes_on(visitor))
        return paths;
    if (is_truth_value(node) && node->type->kind == TYPE_INTEGER)
        return visit_choice(visitor, path, node, NULL);
    switch (node->kind) {
    case NODE_INTEGER:
        return path_alone(path_with(path, (Content){.number = linear_constant(node->value)}));
    case NODE_VARIABLE:
    case NODE_DEREFERENCE:
    case NODE_INDEX:
    case NODE_MEMBER:
        return visit_read(visitor, path, node);
    case NODE_ADDRESS:
        return visit_address(visitor, path, node->child[0]);
    case NODE_CONDITIONAL:
        return visit_choice(visitor, path, node->child[0], node);
    case NODE_SIZEOF:
        return unknown_result(visitor, path);
    case NODE_OPAQUE:
    case NODE_STATEMENTS:
        return visit_give_up(visitor, "the function uses a construct that heddle does not follow", node);
    default:
        break;
    }
    if (node->kind == NODE_CAST && node->child[0]->type->kind == TYPE_ARRAY)
        return node->type->kind == TYPE_POINTER && node->count == 1
                   ? visit_address(visitor, path, node->child[0])
                   : visit_give_up(visitor, "the function uses a construct that heddle does not follow",
                                   node);
    if (node->kind == NODE_CAST && node->type->is_bool)
        return visit_choice(visitor, path, node->child[0], NULL);
    if (node->kind == NODE_BINARY && node->operation == OP_COMMA) {
        each (Path, next, visit_expression(visitor, path, node->child[0]))
            path_gather(paths, visit_expression(visitor, next, node->child[1]));
        return paths;
    }
    each (Operands, done, visit_operands(visitor, path, node))
        path_gather(paths, apply(visitor, done, node));
    return paths;
}
