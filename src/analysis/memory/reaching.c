#include "analysis/memory/reaching.h"

#include "ir/walk.h"

/* Where `break` or `continue` goes, or where a switch starts. */
typedef struct {
    bool is_held;      /* some path brings the value here */
    bool is_in_source; /* it lies within the source statement */
    bool has_default;
} Junction;

typedef struct {
    const ReachingQuestion *question;
    Reaching result;
    GHashTable *heads;         /* the nodes that some path brings the value back to */
    GHashTable *labels;        /* by name, those that some jump brings it to */
    GHashTable *source_labels; /* by name, those within the source statement */
    Junction *on_break, *on_continue, *dispatch;
    bool reaches_any_label; /* through an opaque node, which may be a computed goto */
    bool is_in_source, has_grown;
    guint births; /* counts the visits to the source statement */
} Walk;

/* Each of these takes whether the variable may hold the value before, and returns whether it may after. */
static bool follow(Walk *walk, const Node *parent, const Node *node, bool is_held);

static bool follow_child(Walk *walk, const Node *node, int index, bool is_held)
{
    return index < node->count ? follow(walk, node, node->child[index], is_held) : is_held;
}

static void come_back(Walk *walk, const Node *head, bool is_held, bool was_held)
{
    if (is_held && !was_held)
        walk->has_grown |= g_hash_table_add(walk->heads, (void *)head);
}

static bool is_true(const Node *condition)
{
    return !condition || (condition->kind == NODE_INTEGER && condition->value != 0);
}

static bool is_false(const Node *condition)
{
    return condition && condition->kind == NODE_INTEGER && condition->value == 0;
}

typedef struct {
    bool if_true, if_false;
} Branches;

static Branches follow_test(Walk *walk, const Node *parent, const Node *test, bool is_held)
{
    if (test && test->kind == NODE_BINARY && (test->operation == OP_AND || test->operation == OP_OR)) {
        bool is_and = test->operation == OP_AND;
        Branches left = follow_test(walk, test, test->child[0], is_held);
        Branches right = follow_test(walk, test, test->child[1], is_and ? left.if_true : left.if_false);
        return (Branches){right.if_true || (!is_and && left.if_true),
                          right.if_false || (is_and && left.if_false)};
    }
    if (test && test->kind == NODE_UNARY && test->operation == OP_NOT) {
        Branches operand = follow_test(walk, test, test->child[0], is_held);
        return (Branches){operand.if_false, operand.if_true};
    }
    is_held = follow(walk, parent, test, is_held);
    return (Branches){is_held && !is_false(test), is_held && !is_true(test)};
}

static bool follow_loop(Walk *walk, const Node *loop, bool is_held)
{
    Junction *outer_break = walk->on_break;
    Junction *outer_continue = walk->on_continue;
    Junction end = {.is_in_source = walk->is_in_source};
    Junction next = end;

    bool at_head = follow_child(walk, loop, LOOP_START, is_held) || g_hash_table_contains(walk->heads, loop);
    Branches test = {at_head, false};
    if (loop->kind != NODE_DO)
        test = follow_test(walk, loop, loop->child[LOOP_CONDITION], at_head);
    walk->on_break = &end;
    walk->on_continue = &next;
    is_held = follow_child(walk, loop, LOOP_BODY, test.if_true);
    walk->on_break = outer_break;
    walk->on_continue = outer_continue;
    is_held = follow_child(walk, loop, LOOP_STEP, is_held || next.is_held);
    if (loop->kind == NODE_DO) {
        test = follow_test(walk, loop, loop->child[LOOP_CONDITION], is_held);
        is_held = test.if_true;
    }
    come_back(walk, loop, is_held, at_head);
    return test.if_false || end.is_held;
}

static bool follow_switch(Walk *walk, const Node *node, bool is_held)
{
    Junction *outer_break = walk->on_break;
    Junction *outer_dispatch = walk->dispatch;
    Junction end = {.is_in_source = walk->is_in_source};
    Junction start = {.is_held = follow_child(walk, node, 0, is_held)};

    walk->on_break = &end;
    walk->dispatch = &start;
    is_held = follow_child(walk, node, 1, false);
    walk->on_break = outer_break;
    walk->dispatch = outer_dispatch;
    return is_held || end.is_held || (start.is_held && !start.has_default);
}

static bool jump(const Walk *walk, Junction *target, bool is_held)
{
    target->is_held |= is_held || (walk->is_in_source && !target->is_in_source);
    return false;
}

static bool follow_goto(Walk *walk, const Node *node, bool is_held)
{
    if (is_held || (walk->is_in_source && !g_hash_table_contains(walk->source_labels, node->text)))
        walk->has_grown |= g_hash_table_add(walk->labels, (void *)node->text);
    return false;
}

static bool follow_opaque(Walk *walk, const Node *node, bool is_held)
{
    bool at_head = is_held || g_hash_table_contains(walk->heads, node);

    is_held = at_head;
    each_child (child, node)
        is_held |= follow(walk, node, child, at_head);
    come_back(walk, node, is_held, at_head);
    if (ir_mentions(node, walk->question->variable)) {
        walk->result.may_write = true;
        walk->result.is_read |= is_held && !(walk->is_in_source && walk->question->skips_source);
    }
    if ((is_held || walk->is_in_source) && !node->type && !walk->reaches_any_label)
        walk->reaches_any_label = walk->has_grown = true;
    return is_held;
}

static bool follow_definition(Walk *walk, const Node *definition, bool is_held)
{
    const Variable *variable = definition->variable;

    for (const Type *type = variable->type; type; type = type->element)
        is_held = follow(walk, NULL, type->length_code, is_held);
    is_held = follow_child(walk, definition, 0, is_held);
    if (variable != walk->question->variable || variable->storage != STORAGE_AUTOMATIC)
        return is_held;
    walk->result.may_write = true;
    return false;
}

/* Operands may run in any order: each may come before the others' writes, or after the source. */
static bool follow_operands(Walk *walk, const Node *node, bool is_held)
{
    bool before = is_held || (node->count > 1 && g_hash_table_contains(walk->heads, node));
    guint births = walk->births;
    bool all_keep = true;
    bool some_keep = false;

    each_child (child, node) {
        bool keeps = follow(walk, node, child, before);
        all_keep &= keeps;
        some_keep |= keeps;
    }
    if (walk->births == births)
        return before ? all_keep : some_keep;
    if (node->count > 1)
        come_back(walk, node, some_keep, before);
    return some_keep;
}

static bool follow_expression(Walk *walk, const Node *node, bool is_held)
{
    if (node->kind == NODE_BINARY && (node->operation == OP_AND || node->operation == OP_OR)) {
        Branches test = follow_test(walk, NULL, node, is_held);
        return test.if_true || test.if_false;
    }
    if (node->kind == NODE_BINARY && node->operation == OP_COMMA)
        return follow_child(walk, node, 1, follow_child(walk, node, 0, is_held));
    is_held = follow_operands(walk, node, is_held);
    if ((node->kind != NODE_ASSIGN && node->kind != NODE_INCREMENT) ||
        address_of_lvalue(node->child[0]).base->variable != walk->question->variable ||
        !address_of_lvalue(node->child[0]).is_object)
        return is_held;
    walk->result.may_write = true;
    return is_held && node->child[0]->kind != NODE_VARIABLE;
}

static bool follow_parts(Walk *walk, const Node *node, bool is_held)
{
    switch (node->kind) {
    case NODE_BLOCK:
    case NODE_DECLARATION:
        each_child (child, node)
            is_held = follow(walk, node, child, is_held);
        return is_held;
    case NODE_DEFINITION:
        return follow_definition(walk, node, is_held);
    case NODE_IF:
    case NODE_CONDITIONAL: {
        Branches test = follow_test(walk, node, node->child[0], is_held);
        bool after_then = follow_child(walk, node, 1, test.if_true);
        return follow_child(walk, node, 2, test.if_false) || after_then;
    }
    case NODE_FOR:
    case NODE_WHILE:
    case NODE_DO:
        return follow_loop(walk, node, is_held);
    case NODE_SWITCH:
        return follow_switch(walk, node, is_held);
    case NODE_CASE:
        walk->dispatch->has_default |= !node->child[0];
        return follow_child(walk, node, 2, is_held || walk->dispatch->is_held);
    case NODE_LABEL:
        return follow_child(walk, node, 0,
                            is_held || walk->reaches_any_label ||
                                g_hash_table_contains(walk->labels, node->text));
    case NODE_GOTO:
        return follow_goto(walk, node, is_held);
    case NODE_BREAK:
        return jump(walk, walk->on_break, is_held);
    case NODE_CONTINUE:
        return jump(walk, walk->on_continue, is_held);
    case NODE_RETURN:
        follow_child(walk, node, 0, is_held);
        return false;
    case NODE_OPAQUE:
    case NODE_CODE:
        return follow_opaque(walk, node, is_held);
    default:
        return follow_expression(walk, node, is_held);
    }
}

static bool reads_variable(const ReachingQuestion *question, const Node *node, Touch touch)
{
    if (touch & TOUCH_READ) {
        Address address = address_of_lvalue(node);
        if (address.is_object && address.base->variable == question->variable)
            return true;
    }
    return question->reads && question->reads(node, touch, question->data);
}

/* Nothing jumps into an expression, so the value cannot appear in one that does not hold its source. */
static bool lies_apart(const Node *node, const Node *source)
{
    return source && node->type && node->span.is_exact && source->span.is_exact &&
           (node->span.end <= source->span.begin || node->span.begin >= source->span.end);
}

static bool follow(Walk *walk, const Node *parent, const Node *node, bool is_held)
{
    const ReachingQuestion *question = walk->question;

    if (!node || (!is_held && !walk->is_in_source && lies_apart(node, question->source)))
        return is_held;
    bool is_source = node == question->source;
    walk->is_in_source |= is_source;
    bool after = follow_parts(walk, node, is_held);
    if ((is_held || after) && !walk->result.is_read && !(walk->is_in_source && question->skips_source))
        walk->result.is_read = reads_variable(question, node, address_touch(parent, node));
    if (is_source) {
        walk->is_in_source = false;
        walk->births++;
    }
    return after || is_source;
}

static bool add_label(const Node *node, G_GNUC_UNUSED Touch touch, void *labels)
{
    if (node->kind == NODE_LABEL)
        g_hash_table_add(labels, (void *)node->text);
    return true;
}

static bool remove_jumped_to(const Node *node, G_GNUC_UNUSED Touch touch, void *labels)
{
    if (node->kind == NODE_GOTO)
        g_hash_table_remove(labels, node->text);
    return true;
}

Reaching reaching_follow(const ReachingQuestion *question)
{
    g_autoptr(GHashTable) heads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) source_labels = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_held = !question->source;
    Junction leaves = {0};
    Junction goes_on = {0};
    Junction entry = {.is_held = is_held};
    Walk walk = {question, {0}, heads, labels, source_labels, &leaves, &goes_on, &entry, .has_grown = true};

    address_walk(question->source, add_label, source_labels);
    if (is_held) { /* a label that nothing here jumps to is a way in */
        address_walk(question->code, add_label, labels);
        if (g_hash_table_size(labels) > 0)
            address_walk(question->code, remove_jumped_to, labels);
    }
    while (walk.has_grown) {
        walk.has_grown = false;
        walk.result.survives |= follow(&walk, NULL, question->code, is_held);
    }
    walk.result.survives |= goes_on.is_held;
    walk.result.has_source = walk.births > 0;
    return walk.result;
}
