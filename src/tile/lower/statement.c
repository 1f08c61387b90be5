/* statement.c: control flow, as choices and loops with one way out. */
#include "tile/lower/lowerer.h"

#include "ir/walk.h"

enum { MOST_ITEMS = 400000 };

static void set_flag(Lowerer *lowerer, Item *flag, bool value)
{
    lowerer_store(lowerer, (Spot){flag, NULL}, TILE_BOOL, code_constant(lowerer->code, TILE_BOOL, value));
}

static Pending push_goal(Lowerer *lowerer, const Node *site, GoalKind kind)
{
    Goal goal = {kind, site->text, lowerer_frame(lowerer, 1)};

    if (lowerer->goal_count == GOALS_MOST) {
        lowerer_refuse(lowerer, site, "code that is nested this deeply");
        lowerer->goal_count--;
    }
    set_flag(lowerer, goal.flag, false);
    lowerer->goals[lowerer->goal_count] = goal;
    return (Pending)1 << lowerer->goal_count++;
}

/* Opens a choice that is taken if none of the jumps was. */
static Item *open_unless(Lowerer *lowerer, Pending pending)
{
    Code *code = lowerer->code;
    Item *has_jumped = code_constant(code, TILE_BOOL, 0);

    for (; pending; pending &= pending - 1)
        has_jumped = code_apply(
            code, TILE_OR, TILE_BOOL, has_jumped,
            lowerer_load(lowerer, (Spot){lowerer->goals[__builtin_ctzl(pending)].flag, NULL}, TILE_BOOL));
    return code_open(code, ITEM_CHOICE, code_not(code, has_jumped));
}

static int find_goal(const Lowerer *lowerer, GoalKind kind, const char *label)
{
    for (int index = lowerer->goal_count - 1; index >= 0; index--) {
        const Goal *goal = &lowerer->goals[index];
        if (goal->kind == kind && (kind != GOAL_LABEL || g_strcmp0(goal->label, label) == 0))
            return index;
        if (goal->kind == GOAL_RETURN)
            break;
    }
    return -1;
}

static Pending jump(Lowerer *lowerer, const Node *node, GoalKind kind)
{
    int index = find_goal(lowerer, kind, node->text);

    if (index < 0) {
        lowerer_refuse(lowerer, node, "a goto that leads backwards or into a block");
        return 0;
    }
    set_flag(lowerer, lowerer->goals[index].flag, true);
    return (Pending)1 << index;
}

static void close_to(Code *code, const Sequence *sequence)
{
    while (code->open != sequence)
        code_close(code, code->open->owner);
}

/* `last` is a flag to set if the end is reached; or NULL. */
static Pending run(Lowerer *lowerer, Node *const *statements, int count, Item *last)
{
    const Sequence *home = lowerer->code->open;
    int goals = lowerer->goal_count;
    Pending pending = 0, fresh = 0;

    for (int index = 0; index < count; index++)
        for (const Node *label = statements[index]; label->kind == NODE_LABEL; label = label->child[0])
            push_goal(lowerer, label, GOAL_LABEL);
    for (int index = 0; index < count && !lowerer->failure; index++) {
        const Node *statement = statements[index];

        for (; statement->kind == NODE_LABEL; statement = statement->child[0]) {
            int goal = find_goal(lowerer, GOAL_LABEL, statement->text);
            close_to(lowerer->code, home);
            lowerer->goals[goal].label = NULL;
            fresh = pending &= ~((Pending)1 << goal);
        }
        if (fresh)
            open_unless(lowerer, fresh);
        pending |= fresh = lowerer_statement(lowerer, statement);
    }
    if (last) {
        open_unless(lowerer, fresh);
        set_flag(lowerer, last, true);
    }
    close_to(lowerer->code, home);
    lowerer->goal_count = goals;
    return pending;
}

static Pending choose(Lowerer *lowerer, const Node *node)
{
    Item *choice = code_open(lowerer->code, ITEM_CHOICE, lowerer_test(lowerer, node->child[0]));
    Pending pending = lowerer_statement(lowerer, node->child[1]);

    code_otherwise(lowerer->code, choice);
    pending |= lowerer_statement(lowerer, node->child[2]);
    code_close(lowerer->code, choice);
    return pending;
}

/* Whether the value selects one of the labels on `statement`. `default` counts as `otherwise`. */
static Item *matches(Lowerer *lowerer, const Node *statement, const Type *type, Item *value, Item *otherwise)
{
    Code *code = lowerer->code;
    Item *any = code_constant(code, TILE_BOOL, 0);

    for (; statement->kind == NODE_CASE; statement = statement->child[2]) {
        Item *bound[2] = {NULL}, *test = otherwise;

        for (int index = 0; index < 2 && statement->child[index]; index++)
            bound[index] =
                lowerer_convert(lowerer, statement, lowerer_value(lowerer, statement->child[index]),
                                statement->child[index]->type, type);
        if (bound[1])
            test = code_apply(code, TILE_NOT_ABOVE, TILE_BOOL,
                              code_apply(code, TILE_SUBTRACT, TILE_U64, value, bound[0]),
                              code_apply(code, TILE_SUBTRACT, TILE_U64, bound[1], bound[0]));
        else if (bound[0])
            test = code_apply(code, TILE_EQUAL, TILE_BOOL, value, bound[0]);
        any = code_apply(code, TILE_OR, TILE_BOOL, any, test);
    }
    return any;
}

/* Each run of statements between two labels is a choice, entered by its label or from the run before. */
static Pending dispatch(Lowerer *lowerer, const Node *node)
{
    Code *code = lowerer->code;
    const Type *type = node->child[0]->type;
    bool is_block = node->child[1]->kind == NODE_BLOCK;
    int count = is_block ? node->child[1]->count : 1, goals = lowerer->goal_count;
    Node *const *statements = is_block ? node->child[1]->child : &node->child[1];
    Item *value = lowerer_value(lowerer, node->child[0]), *falls = lowerer_frame(lowerer, 1);
    Item *never = code_constant(code, TILE_BOOL, 0), *any = never;
    Pending leaves = push_goal(lowerer, node, GOAL_BREAK), pending = 0;

    set_flag(lowerer, falls, false);
    for (int index = 0; index < count; index++)
        any = code_apply(code, TILE_OR, TILE_BOOL, any,
                         matches(lowerer, statements[index], type, value, never));
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && statements[end]->kind != NODE_CASE)
            end++;
        g_autofree Node **group = g_memdup2(&statements[first], (size_t)(end - first) * sizeof *group);
        Item *test = matches(lowerer, group[0], type, value, code_not(code, any));
        Item *fell = lowerer_load(lowerer, (Spot){falls, NULL}, TILE_BOOL);

        while (group[0]->kind == NODE_CASE)
            group[0] = group[0]->child[2];
        set_flag(lowerer, falls, false);
        Item *choice = code_open(code, ITEM_CHOICE, code_apply(code, TILE_OR, TILE_BOOL, test, fell));
        pending |= run(lowerer, group, end - first, falls);
        code_close(code, choice);
    }
    lowerer->goal_count = goals;
    return pending & ~leaves;
}

Cycle *lowerer_cycle(Lowerer *lowerer, const Node *loop)
{
    Cycle *parent = lowerer->cycle;
    Cycle *cycle = arena_copy(&((Cycle){loop, parent, (int)lowerer->routine->cycles->len,
                                        parent ? parent->level + 1 : 0, arena_list(), arena_list()}));

    if (parent)
        g_ptr_array_extend(cycle->facts, parent->facts, NULL, NULL);
    if (cycle->level == TILE_LEVELS) {
        lowerer_refuse(lowerer, loop ? loop : lowerer->function->body, "loops that are nested this deeply");
        cycle->level--;
    }
    g_ptr_array_add(lowerer->routine->cycles, cycle);
    return cycle;
}

static Item *goes_on(Lowerer *lowerer, const Node *condition)
{
    return condition ? lowerer_test(lowerer, condition) : code_constant(lowerer->code, TILE_BOOL, 1);
}

static Pending iterate(Lowerer *lowerer, const Node *node, Cycle *cycle)
{
    Code *code = lowerer->code;
    const Sequence *home = code->open;
    int goals = lowerer->goal_count;

    lowerer_statement(lowerer, node->child[LOOP_START]);
    if (node->kind != NODE_DO)
        code_open(code, ITEM_CHOICE, goes_on(lowerer, node->child[LOOP_CONDITION]));
    Item *loop = code_open(code, ITEM_LOOP, NULL);
    loop->cycle = lowerer->cycle = cycle;

    /* No jump is under way here; saying so keeps the flags from being carried round the loop. */
    for (int index = 0; index < goals; index++)
        set_flag(lowerer, lowerer->goals[index].flag, false);
    Pending leaves = push_goal(lowerer, node, GOAL_BREAK), repeats = push_goal(lowerer, node, GOAL_CONTINUE);
    Pending pending = lowerer_statement(lowerer, node->child[LOOP_BODY]) & ~repeats;
    Item *stays = open_unless(lowerer, pending);
    if (node->child[LOOP_STEP])
        lowerer_value(lowerer, node->child[LOOP_STEP]);
    Item *again = goes_on(lowerer, node->child[LOOP_CONDITION]);
    code_close(code, stays);
    loop->operand[0] = code_result(code, stays, again, code_constant(code, TILE_BOOL, 0));
    close_to(code, home);
    lowerer->cycle = cycle->parent;
    lowerer->goal_count = goals;
    return pending & ~leaves;
}

static Pending repeat(Lowerer *lowerer, const Node *node)
{
    Cycle *cycle = lowerer_cycle(lowerer, node);
    bool was_described = lowerer->is_described;
    Item *test = NULL;
    Facts *facts = lowerer->is_fallback ? NULL : lowerer_prove(lowerer, cycle, &test, &lowerer->is_described);
    Item *choice = test ? code_open(lowerer->code, ITEM_CHOICE, test) : NULL;

    if (facts)
        g_ptr_array_add(cycle->facts, facts);
    Pending pending = iterate(lowerer, node, cycle);
    lowerer->is_described = was_described;
    if (choice) {
        code_otherwise(lowerer->code, choice);
        lowerer->is_fallback = true;
        iterate(lowerer, node, lowerer_cycle(lowerer, node));
        lowerer->is_fallback = false;
        code_close(lowerer->code, choice);
    }
    return pending;
}

static void define(Lowerer *lowerer, const Node *node)
{
    if (node->kind != NODE_DEFINITION) {
        lowerer_value(lowerer, node);
    } else if (node->variable->storage == STORAGE_AUTOMATIC) {
        Spot spot = lowerer_declare(lowerer, node->variable);
        if (node->child[0])
            lowerer_initialize(lowerer, spot, node->variable->type, node->child[0]);
    }
}

static Pending give_back(Lowerer *lowerer, const Node *node)
{
    const Type *type = lowerer->function->type->element;

    if (node->child[0] && type->kind == TYPE_VOID)
        lowerer_value(lowerer, node->child[0]);
    else if (node->child[0])
        lowerer_initialize(lowerer, (Spot){lowerer->result, NULL}, type, node->child[0]);
    return jump(lowerer, node, GOAL_RETURN);
}

Pending lowerer_statement(Lowerer *lowerer, const Node *node)
{
    if (node && lowerer->code->count > MOST_ITEMS)
        lowerer_refuse(lowerer, node, "a function that is this large with its callees inlined");
    if (!node || lowerer->failure)
        return 0;
    if (node->span.line)
        lowerer->code->style.line = node->span.line;
    switch (node->kind) {
    case NODE_BLOCK:
        return run(lowerer, node->child, node->count, NULL);
    case NODE_LABEL:
        return run(lowerer, (Node *[]){(Node *)node}, 1, NULL);
    case NODE_DECLARATION:
        each_child (child, node)
            define(lowerer, child);
        return 0;
    case NODE_EVALUATE:
        lowerer_value(lowerer, node->child[0]);
        return 0;
    case NODE_IF:
        return choose(lowerer, node);
    case NODE_FOR:
    case NODE_WHILE:
    case NODE_DO:
        return repeat(lowerer, node);
    case NODE_SWITCH:
        return dispatch(lowerer, node);
    case NODE_GOTO:
        return jump(lowerer, node, GOAL_LABEL);
    case NODE_BREAK:
        return jump(lowerer, node, GOAL_BREAK);
    case NODE_CONTINUE:
        return jump(lowerer, node, GOAL_CONTINUE);
    case NODE_RETURN:
        return give_back(lowerer, node);
    default:
        lowerer_refuse(lowerer, node,
                       node->kind == NODE_CASE ? "a case label inside another statement"
                                               : arena_printf("this construct (%s)", node->text));
        return 0;
    }
}

void lowerer_body(Lowerer *lowerer, const Node *body)
{
    int goals = lowerer->goal_count;

    push_goal(lowerer, body, GOAL_RETURN);
    lowerer_statement(lowerer, body);
    lowerer->goal_count = goals;
}
