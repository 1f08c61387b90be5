/* respell: puts an update that is spread over temporaries and branches into one statement, where the parallel
 * forms of minima, histograms and scatters can find it. */
#include "ir/jumps.h"
#include "ir/walk.h"
#include "transform/steps/step.h"

enum { LARGEST_VALUE = 60 };

static Node *sole_statement(Node *statement)
{
    while (statement && statement->kind == NODE_BLOCK && statement->count == 1)
        statement = statement->child[0];
    return statement;
}

static Node *plain_assignment(Node *statement)
{
    Node *sole = sole_statement(statement),
         *top = sole && sole->kind == NODE_EVALUATE ? sole->child[0] : NULL;

    return top && top->kind == NODE_ASSIGN && top->operation == OP_NONE && !ir_has_effects(top->child[0]) &&
                   type_is_scalar(top->type)
               ? top
               : NULL;
}

static Node *negated(Node *condition)
{
    bool is_ordering = condition->kind == NODE_BINARY && condition->operation >= OP_LESS &&
                       condition->operation <= OP_GREATER_EQUAL;

    if (!is_ordering || condition->child[0]->type->kind == TYPE_FLOAT)
        return ir_unary(OP_NOT, condition);
    return ir_binary(ir_opposite_order(condition->operation), condition->child[0], condition->child[1]);
}

/* Two arms that assign one register become a choice; an empty first arm goes. */
static Node *join_arms(Node *branch)
{
    Node *condition = branch->child[0], *then = plain_assignment(branch->child[1]),
         *otherwise = plain_assignment(branch->child[2]), *first = sole_statement(branch->child[1]);
    bool is_empty = first->kind == NODE_BLOCK && first->count == 0;

    if (otherwise && otherwise->child[0]->variable &&
        (is_empty || (then && ir_equal(then->child[0], otherwise->child[0]))))
        return ir_assign(
            otherwise->child[0],
            ir_conditional(condition, then ? then->child[1] : otherwise->child[0], otherwise->child[1]));
    return is_empty && branch->child[2] ? ir_if(negated(condition), branch->child[2], NULL) : branch;
}

/* x[f] = c ? e : x[f] stores only if c. */
static Node *drop_idle_store(Node *statement)
{
    Node *assignment = plain_assignment(statement), *choice = assignment ? assignment->child[1] : NULL;

    for (int kept = 1;
         choice && choice->kind == NODE_CONDITIONAL && !assignment->child[0]->variable && kept <= 2; kept++)
        if (ir_equal(choice->child[kept], assignment->child[0]) && !ir_has_effects(choice))
            return ir_if(kept == 2 ? choice->child[0] : negated(choice->child[0]),
                         ir_assign(assignment->child[0], choice->child[3 - kept]), NULL);
    return statement;
}

static guint count_uses(const Node *code, const Variable *variable)
{
    guint count = 0;

    each (Node, use, ir_collect(code, NODE_VARIABLE))
        count += use->variable == variable;
    each (Node, definition, ir_collect(code, NODE_DEFINITION))
        if (type_has_variable_size(definition->variable->type))
            return G_MAXINT;
    return count;
}

/* The part of a statement that is evaluated before any of its effects. */
static Node *operands_of(Node *statement)
{
    Node *top = statement->count == 1 || statement->kind == NODE_IF ? statement->child[0] : NULL;

    if (top && statement->kind == NODE_IF)
        return ir_has_effects(top) ? NULL : top;
    if (!top || (top->kind != NODE_ASSIGN && top->kind != NODE_DEFINITION))
        return NULL;
    Node *value = top->child[top->count - 1];
    return ir_has_effects(value) || (top->kind == NODE_ASSIGN && ir_has_effects(top->child[0])) ? NULL
                                                                                                : value;
}

static bool may_change(const Node *node, const void *value)
{
    const Variable *target =
        node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]->variable : NULL;

    return node->kind == NODE_CALL || node->kind == NODE_CASE || (target && ir_mentions(value, target));
}

/* Moves the value that a statement gives a temporary into the one later statement that uses it. */
static bool forward(const Region *region, const Node *loop, GPtrArray *statements, guint index)
{
    Node *source = statements->pdata[index], *value = source->kind == NODE_IF ? NULL : operands_of(source);
    const Node *top = value ? source->child[0] : NULL;
    Variable *variable = !top ? NULL : top->kind == NODE_DEFINITION ? top->variable : top->child[0]->variable;

    /* A product that moved into a sum could be contracted with it. */
    if (!variable || !ir_is_register(variable) || top->operation != OP_NONE || value->kind == NODE_LIST ||
        ir_size(value) > LARGEST_VALUE ||
        (value->operation == OP_MULTIPLY && value->type->kind == TYPE_FLOAT) ||
        ir_mentions(value, variable) || g_ptr_array_find(region->graph->nest->live, variable, NULL))
        return false;
    for (guint later = index + 1; later < statements->len; later++) {
        Node *user = statements->pdata[later], *operands = operands_of(user);
        guint uses = operands ? count_uses(operands, variable) : 0;
        if (uses && uses + count_uses(source, variable) == count_uses(loop, variable)) {
            GHashTable *values = arena_table();
            g_hash_table_insert(values, variable, value);
            statements->pdata[later] = ir_substitute(user, values);
            g_ptr_array_remove_index(statements, index);
            return true;
        }
        if (ir_mentions(user, variable) || ir_writes_memory(user) || ir_find(user, may_change, value))
            return false;
    }
    return false;
}

/* One change at most, since each makes the counts of uses stale. */
typedef struct {
    const Region *region;
    const Node *loop;
    bool has_changed;
} Pass;

static Node *change_one(Node *node, void *data)
{
    Pass *pass = data;
    Node *changed = node;

    if (pass->has_changed || node->type)
        return node;
    if (node->kind == NODE_IF)
        changed = join_arms(node);
    if (node->kind == NODE_BLOCK) {
        GPtrArray *statements = arena_list();
        bool is_forwarded = false;
        each_child (child, node)
            g_ptr_array_add(statements, child->kind == NODE_BLOCK && operands_of(sole_statement(child)) &&
                                                sole_statement(child)->kind != NODE_DECLARATION
                                            ? sole_statement(child)
                                            : child);
        for (guint index = 0; index < statements->len && !is_forwarded; index++)
            is_forwarded = forward(pass->region, pass->loop, statements, index);
        changed = is_forwarded ? ir_block(statements) : node;
    }
    if (node->kind == NODE_EVALUATE)
        changed = drop_idle_store(node);
    pass->has_changed = changed != node;
    return pass->has_changed ? changed : NULL;
}

static int count_updates(const Node *node)
{
    Update update;
    Extremum extremum;
    int count = node->type ? ir_match_update(node, &update) : ir_match_extremum(node, &extremum);

    each_child (child, node)
        count += count_updates(child);
    return count;
}

static const char *apply(Region *region, G_GNUC_UNUSED const StepCall *call)
{
    enum { MOST_CHANGES = 64, LARGEST_LOOP = 3000 };
    Node *loop = region->loop, *body = ir_move_jumps_last(loop->child[LOOP_BODY], NODE_CONTINUE);
    Pass pass = {region, loop, true};

    if (ir_size(loop) > LARGEST_LOOP)
        return "the loop is too large";
    loop = body ? ir_with_child(loop, LOOP_BODY, body) : loop;
    for (int changes = 0; changes < MOST_CHANGES && pass.has_changed; changes++) {
        pass = (Pass){region, loop, false};
        loop = ir_with_child(loop, LOOP_BODY, ir_rewrite(loop->child[LOOP_BODY], change_one, &pass));
    }
    if (count_updates(loop) <= count_updates(region->loop))
        return "it finds no update that is spread over statements";
    region->loop = loop;
    region->is_substituted = true;
    return NULL;
}

const Step step_respell = {"respell", "respell", PHASE_SOURCE, 0, 0, NULL, apply};
