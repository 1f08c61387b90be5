#include "ir/print.h"
#include "transform/lower/lowering.h"
#include "transform/lower/tasks.h"

enum { SHALLOW = 2 }; /* loops deep */

Lowering *lowering_new(const Region *region)
{
    Nest *nest = region->graph->nest;
    Lowering *lowering = arena_new(Lowering);
    GPtrArray **lists[] = {&lowering->requirements, &lowering->declarations, &lowering->tests,
                           &lowering->types,        &lowering->before,       &lowering->after,
                           &lowering->releases,     &lowering->checks,       &lowering->privates,
                           &lowering->merges};
    GHashTableIter iterator;
    void *name = NULL;

    *lowering = (Lowering){region, nest, namer_new(region->program->unit), .expanded = arena_table()};
    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        *lists[index] = arena_list();
    lowering->start = region->leftover ? nest->source->child[LOOP_START] : nest->start;
    lowering->vector_types =
        arena_adopt(g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    for (g_hash_table_iter_init(&iterator, nest->namer->taken);
         g_hash_table_iter_next(&iterator, &name, NULL);)
        g_hash_table_add(lowering->namer->taken, name);
    g_ptr_array_extend(lowering->requirements, region->graph->requirements, NULL, NULL);
    return lowering;
}

void lowering_fail(Lowering *lowering, const char *reason)
{
    if (!lowering->failure)
        lowering->failure = reason;
}

Variable *lowering_variable(Lowering *lowering, const char *hint, const Type *type)
{
    return namer_variable(lowering->namer, g_strdelimit(arena_printf("%s", hint), "#.", '_'), type);
}

Variable *lowering_constant(Lowering *lowering, GPtrArray *statements, const char *hint, Node *value)
{
    Variable *variable = lowering_variable(lowering, hint, type_unqualified(value->type));

    g_ptr_array_add(statements, ir_declare(variable, value));
    return variable;
}

Node *lowering_ceiling(Node *value, long divisor)
{
    if (value->kind == NODE_INTEGER)
        return ir_long((value->value + divisor - 1) / divisor);
    return ir_binary(OP_DIVIDE, ir_binary(OP_ADD, value, ir_long(divisor - 1)), ir_long(divisor));
}

Node *lowering_extreme(bool is_maximum, Node *first, Node *second)
{
    if (!first || !second || ir_equal(first, second))
        return first ? first : second;
    if (first->kind == NODE_INTEGER && second->kind == NODE_INTEGER)
        return (first->value > second->value) == is_maximum ? first : second;
    return ir_code(&type_long, "heddle_%s(%a, %a)", is_maximum ? "max" : "min", first, second);
}

Variable *lowering_allocate(Lowering *lowering, const char *hint, const Type *element, Node *bytes)
{
    Variable *memory = lowering_variable(lowering, hint, type_pointer_to(element));

    g_ptr_array_add(lowering->declarations, ir_code(NULL, "%D = 0;\n", memory));
    g_ptr_array_add(lowering->tests,
                    ir_code(&type_int, "(%v = (%t)heddle_allocate(%a)) != 0", memory, memory->type, bytes));
    g_ptr_array_add(lowering->releases,
                    ir_code(NULL, "if (%v)\n%n", memory, ir_code(NULL, "heddle_release(%v);\n", memory)));
    return memory;
}

Node *lowering_threads(Lowering *lowering)
{
    if (!lowering->team)
        return ir_long(1);
    if (!lowering->threads) {
        lowering->threads = lowering_constant(lowering, lowering->declarations, "threads", ir_long(1));
        g_ptr_array_add(lowering->tests,
                        ir_code(&type_int, "(%v = heddle_threads()) > 0", lowering->threads));
    }
    return ir_use(lowering->threads);
}

Node *lowering_thread(Lowering *lowering)
{
    return lowering->team ? ir_code(&type_long, "%v.heddle_thread", lowering->share) : ir_long(0);
}

const Variable *lowering_root(const Node *lvalue)
{
    while (lvalue->count && lvalue->kind != NODE_CALL && lvalue->kind != NODE_CONDITIONAL &&
           lvalue->kind != NODE_CODE && lvalue->operation != OP_COMMA)
        lvalue = lvalue->child[0];
    return lvalue->kind == NODE_VARIABLE ? lvalue->variable : NULL;
}

bool lowering_is_writable(const Lowering *lowering, const Node *lvalue)
{
    const Variable *root = lowering_root(lvalue);
    PointsTo *points_to = lowering->nest->program->points_to;

    each (Array, array, lowering->region->graph->arrays) {
        const Base *base = base_root(array->base);
        if (!root || base->variable != root || !array->is_written)
            continue;
        each (Reference, reference, array->references)
            if (reference->access->is_write && reference->access->scope->is_exact &&
                reference->access->scope == reference->access->scope->loop->scope)
                return true;
        return places_are_writable(
            points_to_objects(points_to, nest_unhoist(lowering->nest, array->base->code)));
    }
    return false;
}

/* What the loop leaves in its induction variables, and the iterations that unrolling left. */
static void finish(Lowering *lowering)
{
    const Nest *nest = lowering->nest;
    Node *leftover = lowering->region->leftover;

    each (Induction, induction, nest->root->inductions) {
        if (!leftover && !g_ptr_array_find(nest->live, induction->variable, NULL))
            continue;
        if (induction->last_value)
            g_ptr_array_add(lowering->after, ir_assign(ir_use(induction->variable), induction->last_value));
        else if (leftover)
            lowering_fail(lowering, "a variable's last value is too complex to compute");
    }
    if (leftover)
        g_ptr_array_add(lowering->after, leftover);
}

static Node *fast_version(Lowering *lowering, Node *loops, Node *work)
{
    if (lowering->team && !lowering->region->pipeline)
        loops = team_region(lowering, loops, work);
    return ir_code(NULL, "%l%n%l%n%l", lowering->types, lowering->start, lowering->before, loops,
                   lowering->after);
}

/* The tests, the fast version if they hold, and else `otherwise`. */
static Node *choice(Lowering *lowering, Node *otherwise)
{
    const Region *region = lowering->region;
    Node *loops = region->pipeline   ? pipeline_lower(lowering)
                  : region->schedule ? scan_lower(lowering)
                                     : plain_lower(lowering);
    Variable *work = lowering_variable(lowering, "work", &type_double);
    Node *cycles = region->is_forced ? ir_code(&type_double, "HEDDLE_FORCED") : ir_use(work);

    finish(lowering);
    Node *shared_cycles =
        lowering->barriers && !region->is_forced
            ? ir_code(&type_double, "(%v - HEDDLE_BARRIER_CYCLES * %e)", work, lowering->barriers)
            : cycles;
    long percent = (long)(100 * work_streaming_scale(lowering->nest));
    if (!region->is_forced && percent < 100)
        shared_cycles = ir_code(&type_double, "%s * %e", arena_printf("0.%02ld", percent), shared_cycles);
    Node *fast = fast_version(lowering, lowering->is_unfused ? fusing_prevent(loops) : loops, shared_cycles);
    Node *unfused = lowering->is_unfused ? ir_code(NULL, "} else if (%sHEDDLE_UNFUSED) {\n%n", PRINT_GUARD,
                                                   ir_moved(fusing_prevent(lowering->nest->source)))
                                         : NULL;
    if (!region->is_forced && lowering->nest->root->is_counted)
        g_ptr_array_insert(lowering->declarations, 0,
                           ir_declare(work, work_cycles(lowering->nest->root, lowering->nest)));
    Node *condition = guard_condition(lowering, guard_gains_alone(region) ? cycles : shared_cycles);
    if (region->is_forced && lowering->team)
        condition = polyhedra_both(ir_code(&type_int, "heddle_takes_forced_turn()"), condition);
    return ir_code(NULL, "%lif (%s%a) {\n%n%n} else {\n%n}\n%l", lowering->declarations, PRINT_GUARD,
                   condition, fast, unfused, otherwise, lowering->releases);
}

/* Even a team of one takes longer to start than a small nest takes to run, but the vectors would still gain.
 * So a shallow nest of unknown size gets a second version without threads; NULL if it needs none. */
static Node *small_version(const Lowering *shared, Node *otherwise)
{
    Region *alone = arena_copy(shared->region);
    const Nest *nest = shared->nest;
    Marks marks = region_marks(alone, nest->root);
    bool is_constant = true;

    lower_guess_cycles(nest->root, nest, &is_constant);
    if (alone->is_forced || !alone->kernels || !marks.lanes || is_constant || shared->is_unfused)
        return NULL;
    each (const Loop, loop, nest->loops)
        if (loop->depth > SHALLOW)
            return NULL;
    marks.sharing = SHARING_NONE;
    alone->kernels = NULL;
    alone->marked = arena_list();
    g_ptr_array_add(alone->marked, arena_copy(&((MarkedLoop){nest->root, marks})));
    g_ptr_array_extend(alone->marked, shared->region->marked, NULL, NULL);

    Lowering *lowering = lowering_new(alone);
    lowering->namer = shared->namer;

    Node *code = choice(lowering, otherwise);
    return lowering->failure || lowering->is_unfused ? NULL : code;
}

Lowered *lower_region(const Region *region, const char **reason)
{
    if (region->run)
        return lower_tasks(region, region->run, tasks_arrange(region->run, (int[TASKS_MOST_STATEMENTS]){0}),
                           reason);

    Lowering *lowering = lowering_new(region);
    Node *gap = ir_code(NULL, "%s", ""), *body = choice(lowering, gap);
    Node *small = lowering->failure ? NULL : small_version(lowering, gap);
    GPtrArray *invariants = arena_list();

    body = small ? ir_replace(body, gap, small) : body;
    guard_declare_invariants(lowering, body, invariants);
    each (Variable, twin, region->statics)
        if (ir_mentions(region->loop, twin))
            g_ptr_array_insert(invariants, 0,
                               twin->initializer ? ir_code(NULL, "static %D = %a;\n", twin, twin->initializer)
                                                 : ir_code(NULL, "static %D;\n", twin));

    Node *tested = ir_code(NULL, "{\n%l%n}\n", invariants, body);
    if (!ir_is_printable(region->program->unit, region->function, region->original->span.begin, tested))
        lowering_fail(lowering,
                      "the new code would need a type, label or static variable that cannot be named there");
    if (polyhedra_failed())
        lowering_fail(lowering, "the nest is too complex to analyze in time");
    if ((*reason = lowering->failure))
        return NULL;
    return arena_copy(
        &((Lowered){ir_replace(tested, gap, region->original), lowering->checks, lowering->team != NULL}));
}
