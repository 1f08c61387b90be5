#include "ir/jumps.h"

#include "ir/build.h"
#include "ir/walk.h"

const Node *ir_find_exit(const Node *code, Jumps kinds)
{
    if (!code)
        return NULL;
    if ((code->kind == NODE_BREAK && kinds & JUMP_BREAK) ||
        (code->kind == NODE_CONTINUE && kinds & JUMP_CONTINUE) ||
        ((code->kind == NODE_RETURN || code->kind == NODE_GOTO) && kinds & JUMP_FAR))
        return code;
    if (ir_is_loop(code))
        kinds &= JUMP_FAR;
    if (code->kind == NODE_SWITCH)
        kinds &= ~JUMP_BREAK;
    if (kinds)
        each_child (child, code) {
            const Node *exit = ir_find_exit(child, kinds);
            if (exit)
                return exit;
        }
    return NULL;
}

static bool always_jumps(const Node *code, NodeKind jump)
{
    if (code && code->kind == NODE_BLOCK && code->count)
        return always_jumps(code->child[code->count - 1], jump);
    if (code && code->kind == NODE_IF)
        return always_jumps(code->child[1], jump) && always_jumps(code->child[2], jump);
    return code && code->kind == jump;
}

static bool may_jump(const Node *code, NodeKind jump)
{
    return ir_find_exit(code, jump == NODE_CONTINUE ? JUMP_CONTINUE : JUMP_FAR);
}

/* The same `if`, with `rest` added to the arm that goes on; NULL if both may. */
static Node *absorb(const Node *branch, Node *rest, NodeKind jump)
{
    int open = always_jumps(branch->child[1], jump) ? 2 : always_jumps(branch->child[2], jump) ? 1 : 0;

    if (!open)
        return NULL;
    Node *arm = branch->child[open], *copy = ir_copy(branch);
    if (arm && arm->kind == NODE_IF && may_jump(arm, jump))
        copy->child[open] = absorb(arm, rest, jump);
    else
        copy->child[open] = arm ? ir_node(NODE_BLOCK, NULL, 2, arm, rest) : rest;
    return copy->child[open] ? copy : NULL;
}

static Node *move_in_block(const Node *block, NodeKind jump)
{
    GPtrArray *head = arena_list(), *tail = arena_list();
    Node *jumper = NULL;

    each_child (child, block)
        if (jumper)
            g_ptr_array_add(tail, child);
        else if (may_jump(child, jump))
            jumper = child;
        else
            g_ptr_array_add(head, child);
    if (jumper && tail->len)
        jumper = jumper->kind == NODE_IF ? absorb(jumper, ir_block(tail), jump) : NULL;
    if (!jumper || !(jumper = ir_move_jumps_last(jumper, jump)))
        return NULL;
    g_ptr_array_add(head, jumper);
    return ir_block(head);
}

Node *ir_move_jumps_last(const Node *code, NodeKind jump)
{
    if (!may_jump(code, jump))
        return (Node *)code;
    if (code->kind == jump)
        return jump == NODE_RETURN ? (Node *)code : ir_node(NODE_BLOCK, NULL, 0);
    if (code->kind == NODE_BLOCK)
        return move_in_block(code, jump);
    if (code->kind != NODE_IF || may_jump(code->child[0], jump))
        return NULL;

    Node *branch = ir_copy(code);
    for (int arm = 1; arm <= 2; arm++)
        if (code->child[arm] && !(branch->child[arm] = ir_move_jumps_last(code->child[arm], jump)))
            return NULL;
    return branch;
}
