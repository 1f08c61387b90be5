/* unroll: repeats the body of the region's loop. After two steps of a time loop, swapped buffers are back
 * where they were, so each statement works on one known array. */
#include "ir/jumps.h"
#include "ir/walk.h"
#include "transform/steps/step.h"

static bool mentions_assigned(const Nest *nest, const Node *code)
{
    each (Variable, variable, nest->assigned)
        if (ir_mentions(code, variable))
            return true;
    return false;
}

static const char *apply(Region *region, const StepCall *call)
{
    const Nest *nest = region->graph->nest;
    const Loop *root = nest->root;
    Node *loop = nest->source, *body = loop->child[LOOP_BODY], *step = loop->child[LOOP_STEP];
    const Node *condition = loop->child[LOOP_CONDITION];
    long factor = step_number(call, "factor", 2);

    if (region->leftover || !root->is_counted || !root->primary || !step ||
        ir_find_exit(body, JUMP_CONTINUE) || condition->kind != NODE_BINARY ||
        (condition->operation != OP_LESS && condition->operation != OP_LESS_EQUAL) ||
        ir_strip_casts(condition->child[0])->variable != root->primary ||
        mentions_assigned(nest, condition->child[1]) || ir_mentions(condition->child[1], root->primary) ||
        root->primary->type->size < type_int.size)
        return "only a plain loop that counts up by one can be unrolled, and only once";

    GPtrArray *statements = arena_list();
    for (long copy = 0; copy < factor; copy++) {
        if (copy)
            g_ptr_array_add(statements, ir_node(NODE_EVALUATE, NULL, 1, step));
        g_ptr_array_add(statements, step_refresh(body, NULL, arena_table()));
    }
    /* In a type that neither bound can overflow, unless it is so large that the run-time test fails. */
    const Type *wide =
        condition->child[0]->type->size < type_long.size ? &type_long : condition->child[0]->type;
    Node *last = ir_binary(OP_ADD, ir_convert(wide, condition->child[0]), ir_integer(wide, factor - 1));
    Node *test = ir_binary(condition->operation, last, ir_convert(wide, condition->child[1]));
    region->loop = ir_with_child(ir_with_child(loop, LOOP_BODY, ir_block(statements)), LOOP_CONDITION, test);
    region->leftover = ir_with_child(loop, LOOP_START, NULL);
    region->is_substituted = true;
    return NULL;
}

const Step step_unroll = {"unroll", "unroll [factor=2..8]", PHASE_SOURCE, 0, 0, "factor=[2-8]", apply};
