/* statement.c: each statement takes a path to the paths that reach its end. */
#include "analysis/footprint/visit.h"

#include "ir/walk.h"

enum { MOST_PATHS = 6, MOST_PATHS_WITH_CONTENTS = 32 };

static GPtrArray *visit_from_all(Visitor *visitor, const GPtrArray *paths, const Node *node)
{
    GPtrArray *all = arena_list();

    each (Path, path, paths)
        path_gather(all, visit_statement(visitor, path, node));
    return all;
}

static GPtrArray *leave_scope(const GPtrArray *paths, int bound)
{
    GPtrArray *outside = arena_list();

    each (Path, path, paths) {
        Path *next = arena_copy(path);
        next->bound = bound;
        g_ptr_array_add(outside, next);
    }
    return outside;
}

static gboolean is_same_path(const void *first, const void *second)
{
    const Path *one = first, *other = second;

    return one->facts == other->facts && one->bindings == other->bindings && one->cells == other->cells &&
           one->rankings == other->rankings && one->symbols == other->symbols;
}

static GPtrArray *without_repeats(const GPtrArray *paths)
{
    GPtrArray *distinct = arena_list();

    each (Path, path, paths) {
        guint place = 0;
        if (!g_ptr_array_find_with_equal_func(distinct, path, is_same_path, &place))
            g_ptr_array_add(distinct, path);
        else if (path->stores > ((Path *)distinct->pdata[place])->stores)
            distinct->pdata[place] = path;
    }
    return distinct;
}

static GPtrArray *visit_sequence(Visitor *visitor, const Path *start, const Node *node)
{
    GPtrArray *paths = path_alone(start);
    guint most = visitor->follows_contents ? MOST_PATHS_WITH_CONTENTS : MOST_PATHS;

    each_child (child, node) {
        GPtrArray *all = arena_list();
        each (Path, path, paths) {
            GPtrArray *ends = without_repeats(visit_statement(visitor, path, child));
            bool is_crowded = all->len + ends->len + (paths->len - path_index - 1) > most;
            path_gather(all, is_crowded && ends->len > 1 ? path_alone(cover_all(visitor, path, ends)) : ends);
        }
        paths = all;
    }
    return paths;
}

static GPtrArray *visit_definition(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *paths = path_alone(path), *defined = arena_list();

    if (node->variable->storage != STORAGE_AUTOMATIC)
        return paths;
    for (const Type *type = node->variable->type; type; type = type->element)
        if (type->length_code)
            paths = visit_from_all(visitor, paths, type->length_code);
    each (Path, next, visit_from_all(visitor, paths, node->child[0]))
        g_ptr_array_add(defined, visit_define(visitor, next, node->variable,
                                              node->child[0] ? next->result : visit_unknown(visitor)));
    return defined;
}

static void test_loop(Visitor *visitor, const GPtrArray *paths, const Node *loop, GPtrArray *staying,
                      GPtrArray *leaving)
{
    int rankings = visitor->rankings;

    each (Path, path, paths)
        if (loop->child[LOOP_CONDITION])
            visit_condition(visitor, path, loop->child[LOOP_CONDITION], staying, leaving);
        else
            g_ptr_array_add(staying, path);
    visitor->has_scan |= visitor->rankings > rankings;
}

/* From the top of the body round to it. */
static GPtrArray *go_round(Visitor *visitor, const Path *top, const Node *loop, GPtrArray *leaving)
{
    Jumped outer = visitor->jumped;
    GPtrArray *ends = arena_list(), *staying = arena_list();

    visitor->jumped = (Jumped){leaving, ends, outer.returns};
    path_gather(ends, visit_statement(visitor, top, loop->child[LOOP_BODY]));
    visitor->jumped = outer;
    ends = visit_from_all(visitor, without_repeats(leave_scope(ends, top->bound)), loop->child[LOOP_STEP]);
    test_loop(visitor, ends, loop, staying, leaving);
    return staying;
}

/* Only the last round counts: it starts from a path that also covers its own ends. */
static void iterate(Visitor *visitor, const Path *first, const Node *loop, GPtrArray *leaving)
{
    GPtrArray *lists[] = {leaving, visitor->touches, visitor->descents, visitor->jumped.returns};
    int lengths[G_N_ELEMENTS(lists)];
    Cover *cover = cover_new(visitor, first, loop);

    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        lengths[index] = (int)lists[index]->len;
    while (cover_extend(cover, go_round(visitor, cover_path(cover), loop, leaving)) && visit_goes_on(visitor))
        for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
            g_ptr_array_set_size(lists[index], lengths[index]);
}

static GPtrArray *visit_loop(Visitor *visitor, const Path *path, const Node *loop)
{
    GPtrArray *starts = visit_statement(visitor, path, loop->child[LOOP_START]);
    GPtrArray *staying = loop->kind == NODE_DO ? starts : arena_list(), *leaving = arena_list();

    if (loop->kind != NODE_DO)
        test_loop(visitor, starts, loop, staying, leaving);
    each (Path, first, staying)
        iterate(visitor, first, loop, leaving);
    return leave_scope(leaving, path->bound);
}

static bool holds_label(const Node *node)
{
    if (node->kind == NODE_CASE)
        return true;
    if (node->kind != NODE_SWITCH)
        each_child (child, node)
            if (holds_label(child))
                return true;
    return false;
}

/* Enters at a label, if the value may be its own. */
static void enter_case(Visitor *visitor, const Path *path, const Node *value, const Node *label,
                       GPtrArray *paths)
{
    const Node *low = label->child[0];
    const Linear *number = integer_exact(visitor, path, path->result.number, value->type);

    if (number && low && low->kind == NODE_INTEGER && low->value >= 0 && low->value <= INT_MAX &&
        !label->child[1])
        integer_compare(path, OP_EQUAL, linear_shift(number, -low->value), paths, arena_list());
    else
        g_ptr_array_add(paths, (void *)path);
}

static GPtrArray *visit_switch(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *starts = visit_expression(visitor, path, node->child[0]), *paths = arena_list();
    GPtrArray *outer = visitor->jumped.breaks, *ends = arena_list();

    if (node->child[1]->kind != NODE_BLOCK)
        return visit_give_up(visitor, "the function jumps into a statement", node);
    visitor->jumped.breaks = ends;
    each_child (child, node->child[1]) {
        const Node *statement = child;
        for (; statement->kind == NODE_CASE; statement = statement->child[2])
            each (Path, start, starts)
                enter_case(visitor, start, node->child[0], statement, paths);
        paths = holds_label(statement) || statement->kind == NODE_DECLARATION
                    ? visit_give_up(visitor, "the function jumps into a statement or past a declaration",
                                    statement)
                    : visit_from_all(visitor, without_repeats(paths), statement);
    }
    visitor->jumped.breaks = outer;
    path_gather(ends, paths);
    path_gather(ends, starts);
    return leave_scope(ends, path->bound);
}

static GPtrArray *visit_if(Visitor *visitor, const Path *path, const Node *node)
{
    GPtrArray *yes = arena_list(), *no = arena_list();

    visit_condition(visitor, path, node->child[0], yes, no);
    GPtrArray *paths = visit_from_all(visitor, yes, node->child[1]);
    path_gather(paths, visit_from_all(visitor, no, node->child[2]));
    return paths;
}

GPtrArray *visit_statement(Visitor *visitor, const Path *path, const Node *node)
{
    if (!node)
        return path_alone(path);
    if (node->type && node->kind != NODE_DEFINITION)
        return visit_expression(visitor, path, node);
    switch (node->kind) {
    case NODE_BLOCK:
        return leave_scope(visit_sequence(visitor, path, node), path->bound);
    case NODE_DECLARATION:
        return visit_sequence(visitor, path, node);
    case NODE_DEFINITION:
        return visit_definition(visitor, path, node);
    case NODE_EVALUATE:
    case NODE_LABEL:
        return visit_statement(visitor, path, node->child[0]);
    case NODE_IF:
        return visit_if(visitor, path, node);
    case NODE_FOR:
    case NODE_WHILE:
    case NODE_DO:
        return visit_loop(visitor, path, node);
    case NODE_SWITCH:
        return visit_switch(visitor, path, node);
    case NODE_BREAK:
    case NODE_CONTINUE:
        g_ptr_array_add(node->kind == NODE_BREAK ? visitor->jumped.breaks : visitor->jumped.continues,
                        (void *)path);
        return arena_list();
    case NODE_RETURN:
        path_gather(visitor->jumped.returns, visit_statement(visitor, path_with(path, (Content){0}),
                                                             node->count ? node->child[0] : NULL));
        return arena_list();
    default:
        return visit_give_up(visitor, "the function uses a construct that heddle does not follow", node);
    }
}
