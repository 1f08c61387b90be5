/* The parallel form of scatters, which runtime/scatter.h explains. The body appears twice: one copy notes the
 * addresses of its updates, and the compiler strips the rest from it; the other makes those that it may. */
#include "transform/lower/lowering.h"

static const Type job_type = {.kind = TYPE_OTHER, .name = "heddle_scatter"},
                  turn_type = {.kind = TYPE_OTHER, .name = "heddle_turn"},
                  window_type = {.kind = TYPE_OTHER, .name = "heddle_window"};

typedef struct {
    Lowering *lowering;
    LoopSpec loop;
    Variable *job, *turn;
    GPtrArray *kernels, *windows;
    Variable *surveys; /* the condition of each `if` whose arms go to the two copies */
} Scatterer;

static const Type *element_type(const Kernel *kernel)
{
    return type_unqualified(((ElementUpdate *)kernel->updates->pdata[0])->element->type);
}

/* Whether each thread may work on a copy, whose bytes are all alike at first. */
static bool may_copy(const Kernel *kernel)
{
    return element_type(kernel)->kind == TYPE_INTEGER && kernel->operation != OP_NONE &&
           kernel->operation != OP_MULTIPLY;
}

static Node *to_element(Node *node, void *pair)
{
    return ir_equal(node, ((Node **)pair)[0]) ? ((Node **)pair)[1] : NULL;
}

static Node *guarded_update(Scatterer *scatterer, long index, const ElementUpdate *update)
{
    Lowering *lowering = scatterer->lowering;
    const Kernel *kernel = scatterer->kernels->pdata[index];
    Variable *window = scatterer->windows->pdata[index];
    GPtrArray *statements = arena_list();
    Node *statement = update->statement, *address = ir_address(update->element);

    if (update->has_busy_operand) {
        Node *assignment = statement->child[0];
        Node *term = ir_use(lowering_constant(lowering, statements, "term", assignment->child[1]));
        statement = ir_with_child(statement, 0, ir_with_child(assignment, 1, term));
    }
    if (ir_has_effects(address) || may_copy(kernel)) {
        address = ir_use(lowering_constant(lowering, statements, "element", address));
        Node *moved = may_copy(kernel) ? ir_code(address->type, "((%t)((unsigned long)%e + %v.heddle_shift))",
                                                 address->type, address, window)
                                       : address;
        statement = ir_rewrite(statement, to_element, (Node *[]){update->element, ir_dereference(moved)});
    }
    Node *takes = ir_code(&type_int, "heddle_takes(&%v, %d, &%v, (unsigned long)%e, %v)", scatterer->turn,
                          index, window, address, scatterer->loop.counter);
    Node *notes = ir_code(&type_int, "heddle_notes(&%v, %d, &%v, (unsigned long)%e)", scatterer->turn, index,
                          window, address);
    g_ptr_array_add(statements, ir_if(ir_use(scatterer->surveys), ir_if(notes, statement, NULL),
                                      ir_if(takes, statement, NULL)));
    return statements->len > 1 ? ir_block(statements) : statements->pdata[0];
}

static Node *guard_updates(Node *node, void *data)
{
    Scatterer *scatterer = data;

    each (Kernel, kernel, scatterer->kernels)
        each (ElementUpdate, update, kernel->updates)
            if (update->statement == node)
                return guarded_update(scatterer, kernel_index, update);
    return NULL;
}

typedef struct {
    const Variable *condition;
    int arm;
} Choice;

static Node *take_arm(Node *node, void *data)
{
    const Choice *choice = data;

    return node->kind == NODE_IF && node->child[0]->variable == choice->condition ? node->child[choice->arm]
                                                                                  : NULL;
}

static Node *turn_loop(const Scatterer *scatterer, Node *body, bool surveys)
{
    Variable *share = scatterer->lowering->share;

    return ir_counted_loop(scatterer->loop.counter, ir_code(&type_long, "%v.heddle_first", share),
                           ir_code(&type_long, "%v.heddle_end", share),
                           ir_rewrite(body, take_arm, &(Choice){scatterer->surveys, surveys ? 1 : 2}));
}

static void add_target(const Scatterer *scatterer, const Kernel *kernel, long index)
{
    Lowering *lowering = scatterer->lowering;
    Variable *job = scatterer->job;
    const char *identity = !may_copy(kernel)                 ? "HEDDLE_NEVER_COPIED"
                           : kernel->operation == OP_BIT_AND ? "255"
                                                             : "0";

    g_ptr_array_add(lowering->before,
                    ir_code(NULL, "heddle_scatter_add(&%v, (unsigned long)%e, %d, %s);\n", job,
                            kernel->slice->array->base->code, element_type(kernel)->size, identity));
    if (!may_copy(kernel))
        return;
    Variable *thread = lowering_variable(lowering, "thread", &type_long);
    Node *copied = ir_code(&type_long, "%v.heddle_target[%d].heddle_copied", job, index);
    g_ptr_array_add(lowering->merges,
                    forms_merge(lowering, kernel, thread, ir_code(&type_long, "%v.heddle_threads", job),
                                ir_code(type_pointer_to(&type_long), "heddle_scatter_copy_of(&%v, %d, %v)",
                                        job, index, thread),
                                ir_code(&type_long, "%e.heddle_low", copied),
                                ir_code(&type_long, "%e.heddle_high", copied)));
}

/* Its test comes last, so that nothing can fail between opening and closing it. */
static void frame_job(const Scatterer *scatterer)
{
    Lowering *lowering = scatterer->lowering;
    Variable *job = scatterer->job;
    Node *work = lowering->region->is_forced ? ir_code(&type_double, "HEDDLE_FORCED")
                                             : work_cycles(lowering->nest->root, lowering->nest);

    g_ptr_array_add(lowering->declarations, ir_code(NULL, "%D;\n", job));
    g_ptr_array_add(lowering->tests, ir_code(&type_int, "heddle_scatter_open(&%v, %d, %a, %a, %a)", job,
                                             (long)lowering->region->original->span.line,
                                             scatterer->loop.first, scatterer->loop.end, work));
    g_ptr_array_add(lowering->checks, "chunks of iterations mostly update elements of their own");
    each (Kernel, kernel, scatterer->kernels)
        add_target(scatterer, kernel, kernel_index);
    g_ptr_array_add(lowering->before, ir_code(NULL, "heddle_scatter_plan(&%v);\n", job));
    g_ptr_array_add(lowering->merges, ir_code(NULL, "heddle_scatter_close(&%v);\n", job));
}

Node *forms_scatter(Lowering *lowering, Forms *forms, LoopSpec loop)
{
    Scatterer scatterer = {lowering,
                           loop,
                           lowering_variable(lowering, "scatter", &job_type),
                           lowering_variable(lowering, "turn", &turn_type),
                           arena_list(),
                           arena_list(),
                           lowering_variable(lowering, "surveys", &type_int)};
    Variable *turn = scatterer.turn, *share = lowering->share;
    GPtrArray *noted = arena_list();

    each (Kernel, kernel, lowering->region->kernels->kernels) {
        long index = scatterer.kernels->len;
        if (kernel->kind != KERNEL_SCATTER)
            continue;
        Variable *window =
            lowering_constant(lowering, forms->chunk_start, arena_printf("%s_window", kernel->variable->name),
                              ir_code(&window_type, "%v.heddle_windows[%d]", turn, index));
        g_ptr_array_add(scatterer.kernels, kernel);
        g_ptr_array_add(scatterer.windows, window);
        g_ptr_array_add(noted, ir_code(NULL, "%v.heddle_seen[%d] = %v;\n", turn, index, window));
    }
    forms->body = ir_rewrite(forms->body, guard_updates, &scatterer);
    forms_add(lowering, forms);
    frame_job(&scatterer);
    lowering->is_unfused = fusing_may_differ(lowering->nest);

    Node *results = forms->chunk_end->len ? ir_if(ir_code(&type_int, "%v.heddle_counts", turn),
                                                  ir_block(forms->chunk_end), NULL)
                                          : NULL;
    if (forms->needs_fixed_chunks)
        lowering_fail(lowering, "whether its float sums are reordered would depend on earlier runs");
    return ir_code(NULL,
                   "{\n%D;\nfor (heddle_first_turn(&%v, &%v, &%v); heddle_next_turn(&%v, &%v);) {\n%l"
                   "if (%v.heddle_surveys) {\n%n%l} else {\n%n%n}\n}\n}\n",
                   turn, turn, share, scatterer.job, turn, share, forms->chunk_start, turn,
                   turn_loop(&scatterer, forms->body, true), noted, turn_loop(&scatterer, forms->body, false),
                   results);
}
