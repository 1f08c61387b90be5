/* The frame of a pipeline: the plain loop, which hands its iterations to the stages once they are worth it.
 */
#include "transform/lower/pipeline.h"

enum { DEEPEST_CALL = 4 };

static bool may_be_product(const Node *scope, Node *value, int depth);

static bool may_hold_product(const Node *scope, const Node *code, const Variable *variable, int depth)
{
    const Node *target = code->kind == NODE_ASSIGN ? code->child[0] : code;

    if (target->variable == variable && (code->kind == NODE_ASSIGN || code->kind == NODE_DEFINITION)) {
        Node *value = code->child[code->count - 1];
        if (code->operation == OP_MULTIPLY ||
            (code->operation == OP_NONE && value && may_be_product(scope, value, depth + 1)))
            return true;
    }
    each_child (child, code)
        if (may_hold_product(scope, child, variable, depth))
            return true;
    return false;
}

static bool may_be_product(const Node *scope, Node *value, int depth)
{
    const Function *callee = value->kind == NODE_CALL ? value->child[0]->function : NULL;

    if (!value->type || value->type->kind != TYPE_FLOAT)
        return false;
    if (depth > DEEPEST_CALL || value->operation == OP_MULTIPLY)
        return true;
    if (value->kind == NODE_VARIABLE)
        return value->variable->is_parameter ? depth > 1
                                             : may_hold_product(scope, scope, value->variable, depth);
    if (callee && callee->body)
        each (Node, result, ir_collect(callee->body, NODE_RETURN))
            if (result->child[0] && may_be_product(callee->body, result->child[0], depth + 1))
                return true;
    if (value->kind == NODE_CALL || (value->kind == NODE_BINARY && value->operation != OP_COMMA))
        return callee && callee->is_library && g_str_has_prefix(callee->name, "pow");
    each_child (child, value)
        if (may_be_product(scope, child, depth))
            return true;
    return false;
}

/* A compiler may fuse a product with a sum in the plain loop, but not across a queue. Which of the two runs
 * must then depend neither on the threads nor on timing. */
static bool may_round_differently(const Layout *layout)
{
    const Node *loop = layout->lowering->nest->root->code;

    each (Queue, queue, layout->queues)
        if (queue->value && queue->local->type->kind == TYPE_FLOAT &&
            may_hold_product(loop, loop, queue->value->variable, 0))
            return true;
    return false;
}

static const char *switches_of(const Layout *layout)
{
    const PipelineOptions *options = &layout->pipeline->options;
    const struct {
        bool is_set;
        const char *name;
    } switches[] = {{options->is_forced, "FORCED"},   {may_round_differently(layout), "STEADY"},
                    {layout->notes_errno, "ERRNO"},   {pipeline_runs_ahead(layout->pipeline), "TRIES"},
                    {!options->pads, "PACKED"},       {!options->spins, "SLEEPS"},
                    {options->follows_stage, "STAYS"}};
    const char *text = NULL;

    for (size_t index = 0; index < G_N_ELEMENTS(switches); index++)
        if (switches[index].is_set)
            text =
                arena_printf("%s%sHEDDLE_PIPE_%s", text ? text : "", text ? " | " : "", switches[index].name);
    return text ? text : "0";
}

static Node *streams_are_apart(Lowering *lowering, const Pipeline *pipeline)
{
    Node *condition = NULL;

    each (Part, first, pipeline->parts)
        each (Part, second, pipeline->parts)
            each (Node, one, first->stage < second->stage ? first->streams : arena_list())
                each (Node, other, second->streams) {
                    Node *test = ir_code(&type_int, "heddle_distinct_files(%a, %a)", one, other);
                    condition = ir_contains(condition, test) ? condition : polyhedra_both(condition, test);
                }
    if (condition)
        g_ptr_array_add(lowering->checks, "streams in different stages are distinct regular files");
    return condition;
}

static Node *team_of(const Layout *layout, Variable *pipe, Variable *turn)
{
    Lowering *lowering = layout->lowering;
    int count = layout->pipeline->stages.count;
    GPtrArray *branches = arena_list();

    for (int stage = 0; stage < count; stage++)
        g_ptr_array_add(branches, ir_code(NULL, "if (%v.heddle_stage == %d) {\n%n}\n", turn, (long)stage,
                                          pipeline_stage(layout, stage, turn)));
    Node *body = ir_code(NULL, "%D;\nfor (heddle_pipe_join(&%v, &%v, &%v); heddle_pipe_next(&%v);) {\n%l}\n",
                         turn, turn, pipe, team_share(lowering), turn, branches);
    return team_region(lowering, body, ir_code(&type_double, "%v.heddle_work", pipe));
}

/* Runs the stages until they drain. An exit's own code follows, on this thread and with the loop's state. */
static Node *run_stages(const Layout *layout, Variable *pipe)
{
    static const Type turn_type = {.kind = TYPE_OTHER, .name = "heddle_pipe_turn"};
    Variable *turn = lowering_variable(layout->lowering, "turn", &turn_type),
             *last = lowering_variable(layout->lowering, "last", &turn_type);
    GPtrArray *before = arena_list(), *after = arena_list();

    each (Value, value, layout->pipeline->values) {
        Variable *holder = g_hash_table_lookup(layout->holders, value);
        if (holder) {
            g_ptr_array_add(before, ir_declare(holder, ir_use(value->variable)));
            g_ptr_array_add(after, ir_assign(ir_use(value->variable), ir_use(holder)));
        }
    }
    g_ptr_array_add(after, ir_code(NULL, "heddle_pipe_drained(&%v, &%v);\n", pipe, last));
    each (Part, part, layout->pipeline->parts)
        if (part->exit)
            g_ptr_array_add(after, ir_code(NULL, "if (%v.heddle_exit == %d) {\n%n}\n", last, (long)part->exit,
                                           pipeline_exit(layout, part, last)));
    return ir_code(NULL, "%D;\n%l%n%l", last, before, team_of(layout, pipe, turn), after);
}

static const char *kinds_of(const Stages *stages)
{
    char *kinds = arena_allocate(STAGES_MOST + 1);

    for (int stage = 0; stage < stages->count; stage++)
        kinds[stage] = stages->is_led[stage] ? 'l' : stages->is_sequential[stage] ? 's' : 'r';
    return kinds;
}

Node *pipeline_lower(Lowering *lowering)
{
    static const Type pipe_type = {.kind = TYPE_OTHER, .name = "heddle_pipe"};
    const Layout *layout = pipeline_layout(lowering);
    const Loop *root = lowering->nest->root;
    Variable *pipe = lowering_variable(lowering, "line", &pipe_type),
             *counter = root->counter->code->variable,
             *look = lowering_variable(lowering, "look", &type_long);
    Node *condition = root->code->child[LOOP_CONDITION];
    Node *plan = ir_code(
        &type_long, "heddle_pipe_plan(&%v, %v, %a, %a, %s, %d)", pipe, counter,
        root->is_counted ? polynomial_code(root->end) : ir_code(&type_long, "HEDDLE_LONG_MAX"),
        work_iteration_cycles(root, lowering->nest), switches_of(layout), layout->pipeline->options.batch);
    Node *is_due =
        ir_code(&type_int, "__builtin_expect(%v == %v, 0) && (%v = heddle_pipe_consider(&%v, %v)) == %v",
                counter, look, look, pipe, counter, counter);
    Node *opens = ir_code(&type_int, "heddle_pipe_open(&%v, %v, \"%s\", %a, %a)", pipe, counter,
                          kinds_of(&layout->pipeline->stages), layout->item_bytes, layout->own_bytes);
    Node *starts =
        polyhedra_both(polyhedra_both(is_due, streams_are_apart(lowering, layout->pipeline)), opens);
    Node *test = condition && !root->is_counted
                     ? ir_if(ir_unary(OP_NOT, condition), ir_node(NODE_BREAK, NULL, 0), NULL)
                     : NULL;

    if (!layout->pipeline->options.is_forced && !may_round_differently(layout))
        g_ptr_array_add(lowering->tests,
                        ir_code(&type_int, "heddle_pipe_possible(%d)", (long)!root->is_counted));
    if (!layout->pipeline->options.is_forced)
        g_ptr_array_add(lowering->checks, "its first iterations show that there is enough work");
    if (lowering->failure)
        return ir_block(arena_list());
    return ir_code(NULL,
                   "{\n%D __attribute__((__cleanup__(heddle_pipe_close)));\n%n%nwhile (%a) {\nif (%a) {\n%n"
                   "%v = %v.heddle_resume;\n%v = heddle_pipe_rest(&%v);\ncontinue;\n}\n%n%n%v++;\n}\n}\n",
                   pipe, ir_declare(counter, polynomial_code(root->first)), ir_declare(look, plan),
                   root->is_counted ? condition : ir_integer(&type_int, 1), starts, run_stages(layout, pipe),
                   counter, pipe, look, pipe, test, root->code->child[LOOP_BODY], counter);
}
