/* inline: puts the bodies of the nest's callees in place of their calls, so that their loops and
 * statements become the nest's own. */
#include "ir/jumps.h"
#include "ir/print.h"
#include "ir/walk.h"
#include "transform/steps/statics.h"
#include "transform/steps/step.h"

enum { MOST_ROUNDS = 4, LARGEST_CALLEE = 1500, LARGEST_RESULT = 12000, LARGEST_COPIED_ARGUMENT = 40 };

typedef struct {
    const Region *region;
    const GPtrArray *names;
    Namer *namer;
    int size;
    GPtrArray *twins; /* of static locals; NULL if callees that have any are left alone */
} Inliner;

static const Effects *effects_of(const Inliner *inliner, const Node *call)
{
    return effects_of_call(inliner->region->program->summaries, call);
}

static bool changes_state(const Node *node, const void *inliner)
{
    if (node->kind != NODE_CALL)
        return node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT || node->kind == NODE_STATEMENTS ||
               (node->type && node->type->is_volatile);

    const Effects *effects = effects_of(inliner, node);
    each (Effect, effect, effects->accesses)
        if (effect->is_write)
            return true;
    return effects->flags & ~EFFECT_SETS_EDOM;
}

static Node *as_parameter(const Variable *parameter, Node *argument)
{
    if (type_has_variable_size(parameter->type)) {
        /* C requires the two types to agree, and the argument's can be named here. */
        while (argument->kind == NODE_CAST && argument->is_implicit &&
               argument->child[0]->type->kind == TYPE_POINTER)
            argument = argument->child[0];
        return argument;
    }
    return ir_convert(parameter->type, argument);
}

/* Whether subscripts mean the same in both types, if their lengths agree. */
static bool have_one_shape(const Type *first, const Type *second)
{
    if (!type_has_variable_size(first))
        return type_equal(type_unqualified(first), type_unqualified(second));
    return first->kind == second->kind && have_one_shape(first->element, second->element);
}

/* The callee's body, ready to stand in the region's function; NULL if it cannot. */
static Node *body_of(const Inliner *inliner, const Node *call)
{
    const Region *region = inliner->region;
    const Function *callee = call->kind == NODE_CALL ? call->child[0]->function : NULL;

    if (!callee || !callee->body || callee == region->function || callee->is_replaceable ||
        callee->is_foreign || callee->is_variadic || callee->is_irregular || callee->is_off ||
        (int)callee->parameters->len != call->count - 1 || inliner->size > LARGEST_RESULT ||
        (inliner->names->len &&
         !g_ptr_array_find_with_equal_func((GPtrArray *)inliner->names, callee->name, g_str_equal, NULL)) ||
        ir_size(callee->body) > LARGEST_CALLEE || summaries_is_quiet(region->program->summaries, call) ||
        effects_of(inliner, call)->flags & (EFFECT_UNKNOWN | EFFECT_DEEP_STACK))
        return NULL;
    each (Variable, parameter, callee->parameters) {
        const Type *given = call->child[parameter_index + 1]->type;
        if (given->kind != parameter->type->kind || given->size != parameter->type->size)
            return NULL;
        if (type_has_variable_size(parameter->type) &&
            !have_one_shape(parameter->type, as_parameter(parameter, call->child[parameter_index + 1])->type))
            return NULL;
    }
    Node *body = ir_find_kind(callee->body, NODE_GOTO) ? NULL : ir_move_jumps_last(callee->body, NODE_RETURN);
    body = body ? statics_replace(region, ir_moved(body), inliner->namer, inliner->twins) : NULL;
    return body && ir_is_printable(region->program->unit, region->function, region->original->span.begin,
                                   body)
               ? body
               : NULL;
}

static bool changes(const Node *node, const void *parameter)
{
    if (node->kind != NODE_ASSIGN && node->kind != NODE_INCREMENT && node->kind != NODE_ADDRESS &&
        !(node->kind == NODE_CAST && node->child[0]->type->kind == TYPE_ARRAY))
        return false;
    const Node *target = node->child[0];
    while (target->kind == NODE_MEMBER)
        target = target->child[0];
    return target->variable == parameter;
}

/* An argument whose value no callee can change. */
static bool is_steady(const Node *argument)
{
    if (argument->kind == NODE_ADDRESS ||
        (argument->kind == NODE_CAST && argument->child[0]->type->kind == TYPE_ARRAY))
        return argument->child[0]->kind == NODE_VARIABLE;
    if (argument->kind == NODE_CAST)
        return is_steady(argument->child[0]);
    return argument->kind == NODE_INTEGER || argument->kind == NODE_FLOAT ||
           (argument->kind == NODE_VARIABLE && ir_is_register(argument->variable));
}

static Node *simplify(Node *node, void *data)
{
    if (node->kind != NODE_DEREFERENCE)
        return NULL;
    Node *pointer = ir_rewrite(node->child[0], simplify, data);
    return pointer->kind == NODE_ADDRESS && type_equal(pointer->child[0]->type, node->type)
               ? pointer->child[0]
               : ir_with_child(node, 0, pointer);
}

/* A function that only returns an expression stands for it, with the arguments for the parameters. */
static Node *inline_expression(Node *call, void *data)
{
    Inliner *inliner = data;
    const Node *body = body_of(inliner, call);

    if (!body || body->count != 1 || body->child[0]->kind != NODE_RETURN || !body->child[0]->child[0] ||
        ir_find(call, changes_state, inliner))
        return NULL;
    GHashTable *values = arena_table();
    each (Variable, parameter, call->child[0]->function->parameters) {
        Node *argument = call->child[parameter_index + 1];
        if (ir_find(body, changes, parameter) || ir_size(argument) > LARGEST_COPIED_ARGUMENT ||
            ir_find_kind(argument, NODE_CALL))
            return NULL;
        g_hash_table_insert(values, parameter, as_parameter(parameter, argument));
    }
    inliner->size += ir_size(body);
    Node *value = ir_rewrite(step_refresh(body->child[0]->child[0], inliner->namer, values), simplify, NULL);
    return ir_convert(call->type, value);
}

static Node *store_result(Node *node, void *result)
{
    if (node->kind != NODE_RETURN)
        return NULL;
    if (!node->child[0])
        return ir_node(NODE_BLOCK, NULL, 0);
    return result ? ir_assign(ir_use(result), node->child[0])
                  : ir_node(NODE_EVALUATE, NULL, 1, node->child[0]);
}

static Node *inline_body(Inliner *inliner, const Node *call, Node *body, Variable *result)
{
    GHashTable *values = arena_table();
    GPtrArray *statements = arena_list();

    each (Variable, parameter, call->child[0]->function->parameters) {
        Node *argument = as_parameter(parameter, call->child[parameter_index + 1]);
        if (is_steady(argument) && !ir_find(body, changes, parameter)) {
            g_hash_table_insert(values, parameter, argument);
            continue;
        }
        if (type_has_variable_size(parameter->type))
            return NULL;
        Variable *copy = arena_copy(parameter);
        copy->type = type_unqualified(parameter->type);
        Node *declaration = step_refresh(ir_declare(copy, NULL), inliner->namer, arena_table());
        declaration->child[0]->child[0] = argument;
        g_hash_table_insert(values, parameter, ir_use(declaration->child[0]->variable));
        g_ptr_array_add(statements, declaration);
    }
    inliner->size += ir_size(body);
    g_ptr_array_add(statements,
                    ir_rewrite(ir_rewrite(step_refresh(body, inliner->namer, values), simplify, NULL),
                               store_result, result));
    return ir_block(statements);
}

/* A call that runs whenever `node` does, and could run before all the rest of it. */
static Node *first_call(const Inliner *inliner, Node *node)
{
    bool is_lazy = node->kind == NODE_CONDITIONAL ||
                   (node->kind == NODE_BINARY && node->operation >= OP_AND && node->operation <= OP_COMMA);

    if (node->kind == NODE_STATEMENTS || node->kind == NODE_SIZEOF)
        return NULL;
    each_child (child, node) {
        Node *call = first_call(inliner, child);
        if (call || is_lazy)
            return call;
    }
    return body_of(inliner, node) ? node : NULL;
}

static bool reads_memory(const Node *expression);

/* Whether finding where an object lies takes a read from memory. */
static bool place_reads_memory(const Node *object)
{
    if (object->kind == NODE_MEMBER && ir_is_lvalue(object->child[0]))
        return place_reads_memory(object->child[0]);
    each_child (child, object)
        if (reads_memory(child))
            return true;
    return false;
}

static bool reads_memory(const Node *expression)
{
    if (ir_is_lvalue(expression) && expression->type->kind != TYPE_ARRAY)
        return !(expression->variable && ir_is_register(expression->variable));
    return place_reads_memory(expression);
}

/* Where C leaves the order open, the compiler's choice must not matter. */
static bool can_go_first(const Inliner *inliner, Node *expression, Node *call)
{
    Node *rest = ir_replace(expression, call, ir_integer(&type_int, 0));
    bool is_store = rest->kind == NODE_ASSIGN && expression != call;

    for (int index = 1; index < call->count; index++)
        if (ir_find(call->child[index], changes_state, inliner))
            return false;
    if (is_store ? ir_find(rest->child[0], changes_state, inliner) ||
                       ir_find(rest->child[1], changes_state, inliner)
                 : ir_find(rest, changes_state, inliner) != NULL)
        return false;
    if (!changes_state(call, inliner))
        return true;
    /* A compound assignment reads and stores as one step, which follows the call (C11 6.5.16.2). */
    return !ir_find_kind(rest, NODE_CALL) &&
           !(is_store ? place_reads_memory(rest->child[0]) || reads_memory(rest->child[1])
                      : reads_memory(rest));
}

/* A callee that ends by returning one of its variables needs no second one for the result, which would tie
 * all its loops together. Adds its other statements, and gives that variable; or NULL. */
static Node *open_up(const Node *inlined, const Variable *result, GPtrArray *statements)
{
    const Node *body = inlined->child[inlined->count - 1],
               *last = body->count ? body->child[body->count - 1] : body;
    const Node *store =
        last->kind == NODE_EVALUATE && last->child[0]->kind == NODE_ASSIGN ? last->child[0] : NULL;
    Variable *returned = store && store->child[0]->variable == result ? store->child[1]->variable : NULL;

    if (!returned || !ir_is_register(returned) || !ir_defines(body, returned))
        return NULL;
    each_child (statement, body)
        if (statement != last &&
            (ir_mentions(statement, result) || (statement->kind == NODE_DECLARATION && !statement->count)))
            return NULL;
    each_child (part, inlined)
        if (part != body)
            g_ptr_array_add(statements, part);
    each_child (statement, body)
        if (statement != last)
            g_ptr_array_add(statements, statement);
    return store->child[1];
}

static Node *inline_statements(Node *node, void *data);

static void add_inlined(Inliner *inliner, Node *statement, GPtrArray *statements)
{
    if (statement->kind == NODE_DECLARATION && statement->count > 1 && ir_find_kind(statement, NODE_CALL) &&
        statement->child[statement->count - 1]->kind == NODE_DEFINITION) {
        each_child (definition, statement)
            add_inlined(inliner, ir_node(NODE_DECLARATION, NULL, 1, definition), statements);
        return;
    }
    Node *holder =
        statement->kind == NODE_DECLARATION && statement->count == 1 ? statement->child[0] : statement;
    bool has_value =
        holder->kind == NODE_EVALUATE || holder->kind == NODE_IF || holder->kind == NODE_DEFINITION;
    Node *value = has_value ? holder->child[0] : NULL, *call = value ? first_call(inliner, value) : NULL;

    if (call && can_go_first(inliner, value, call) &&
        !(holder->variable && ir_mentions(value, holder->variable))) {
        bool is_whole = holder->kind == NODE_EVALUATE && ir_strip_casts(value) == call;
        const char *hint = arena_printf("%s_result", call->child[0]->function->name);
        Variable *result =
            is_whole ? NULL : namer_variable(inliner->namer, hint, type_unqualified(call->type));
        Node *body = is_whole || type_is_scalar(call->type)
                         ? inline_body(inliner, call, body_of(inliner, call), result)
                         : NULL;
        Node *own = body && result ? open_up(body, result, statements) : NULL;
        if (own) {
            add_inlined(inliner, ir_replace(statement, call, own), statements);
            return;
        }
        if (body && result)
            g_ptr_array_add(statements, ir_declare(result, NULL));
        if (body) {
            g_ptr_array_add(statements, body);
            if (result)
                add_inlined(inliner, ir_replace(statement, call, ir_use(result)), statements);
            return;
        }
    }
    g_ptr_array_add(statements, ir_rewrite(statement, inline_statements, inliner));
}

static Node *inline_in(Inliner *inliner, Node *code)
{
    GPtrArray *statements = arena_list();
    bool is_same = true;

    for (int index = 0; index < (code->kind == NODE_BLOCK ? code->count : 1); index++) {
        Node *statement = code->kind == NODE_BLOCK ? code->child[index] : code;
        add_inlined(inliner, statement, statements);
        is_same &= (int)statements->len == index + 1 && statements->pdata[index] == statement;
    }
    return is_same ? code : ir_block(statements);
}

static Node *inline_statements(Node *node, void *data)
{
    if (node->type || node->kind == NODE_SWITCH)
        return node;
    if (node->kind == NODE_BLOCK)
        return inline_in(data, node);
    if (!ir_is_loop(node) && node->kind != NODE_IF)
        return NULL;
    for (int index = node->kind == NODE_IF ? 1 : LOOP_BODY; index < node->count; index++)
        if (node->child[index])
            node = ir_with_child(node, index, inline_in(data, node->child[index]));
    return node;
}

static Node *inline_calls(const Region *region, const StepCall *call, GPtrArray *twins)
{
    Inliner inliner = {region, call->operands, namer_new(region->program->unit), ir_size(region->loop),
                       twins};
    Node *loop = region->loop;

    each (Node, use, ir_collect(loop, NODE_VARIABLE))
        g_hash_table_add(inliner.namer->taken, (void *)use->variable->name);
    each (Node, definition, ir_collect(loop, NODE_DEFINITION))
        g_hash_table_add(inliner.namer->taken, (void *)definition->variable->name);
    for (int round = 0; round < MOST_ROUNDS; round++)
        loop = inline_statements(ir_rewrite(loop, inline_expression, &inliner), &inliner);
    return loop;
}

static const char *apply(Region *region, const StepCall *call)
{
    GPtrArray *twins = region->statics ? NULL : arena_list();
    Node *loop = inline_calls(region, call, twins);

    if (twins && statics_are_temporary(region, loop, twins))
        region->statics = twins;
    else if (twins)
        loop = inline_calls(region, call, NULL);
    if (loop == region->loop)
        return "the nest calls no function that can be inlined";
    region->loop = loop;
    region->is_substituted = true;
    return NULL;
}

const Step step_inline = {"inline", "inline [FUNCTION...]", PHASE_SOURCE, 0, STEP_MOST_OPERANDS, NULL, apply};
