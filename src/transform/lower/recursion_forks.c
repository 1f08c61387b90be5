/* recursion_forks.c: finding the calls that can be made together, in expressions and runs of statements. */
#include "transform/lower/recursion_parts.h"

#include <string.h>

#include "ir/jumps.h"
#include "ir/walk.h"

const char *copier_name(const Copier *copier, const char *hint)
{
    return namer_variable(copier->namer, hint, &type_int)->name;
}

static EffectFlags harmless_flags(const Program *program)
{
    return EFFECT_DEEP_STACK |
           (effects_errno_is_observed(program->summaries) ? 0 : EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO);
}

bool copier_only_reads(const Program *program, const Node *call)
{
    const Effects *effects = effects_of_call(program->summaries, call);

    each (Effect, effect, effects->accesses)
        if (effect->is_write)
            return false;
    return !(effects->flags & ~harmless_flags(program));
}

bool recursion_is_call(const Function *function, const Node *node)
{
    if (node->kind != NODE_CALL || node->child[0]->function != function ||
        node->count - 1 != (int)function->parameters->len)
        return false;
    each (Variable, parameter, function->parameters)
        if (!type_equal(parameter->type, node->child[parameter_index + 1]->type))
            return false;
    return true;
}

static bool is_plain(const Node *expression)
{
    return !ir_has_effects(expression) && !ir_find_kind(expression, NODE_COMPOUND);
}

static bool is_plain_call(const Copier *copier, const Node *node)
{
    if (!recursion_is_call(copier->function, node))
        return false;
    for (int index = 1; index < node->count; index++)
        if (!is_plain(node->child[index]))
            return false;
    return true;
}

/* The variable that holds an lvalue, or that a pointer plainly leads into. */
static const Variable *holder_of(const Node *node, bool is_pointer)
{
    if (is_pointer && node->kind == NODE_CAST)
        return holder_of(node->child[0], node->child[0]->type->kind != TYPE_ARRAY);
    if (is_pointer)
        return node->kind == NODE_ADDRESS ? holder_of(node->child[0], false) : NULL;
    if (node->kind == NODE_MEMBER || node->kind == NODE_INDEX)
        return holder_of(node->child[0], node->kind == NODE_INDEX);
    return node->kind == NODE_VARIABLE ? node->variable : NULL;
}

static bool is_unaddressed(const Variable *variable)
{
    return variable && variable->storage == STORAGE_AUTOMATIC && !variable->is_address_taken;
}

typedef struct {
    const Fork *fork;
    const Node *scope;
    bool stores;     /* to memory that the calls leave alone */
    bool is_in_call; /* among the arguments or the guard of one that moves */
    bool moved_loads;
} Crossing;

static bool is_scoped(const Crossing *crossing, const Variable *variable)
{
    return crossing->scope && variable && variable->storage == STORAGE_AUTOMATIC &&
           ir_defines(crossing->scope, variable);
}

static bool can_load(Crossing *crossing, const Places *places)
{
    const Footprint *footprint = crossing->fork->copier->footprint;

    crossing->moved_loads |= crossing->is_in_call;
    return !footprint || !places_overlap(places, footprint->written);
}

static bool can_store(Crossing *crossing, const Node *target)
{
    const Copier *copier = crossing->fork->copier;
    const Variable *holder = holder_of(target, false);

    if ((target->kind == NODE_VARIABLE && ir_is_register(holder)) || is_scoped(crossing, holder))
        return true;
    crossing->stores = true;
    return !crossing->scope && copier->footprint && !is_unaddressed(holder) &&
           !places_overlap(points_to_lvalue(copier->program->points_to, target), copier->footprint->touched);
}

static bool can_call(Crossing *crossing, const Node *call)
{
    const Program *program = crossing->fork->copier->program;
    const Effects *effects = effects_of_call(program->summaries, call);

    if (call->child[0]->function == crossing->fork->copier->function)
        return !crossing->fork->copier->footprint;
    each (Effect, effect, effects->accesses)
        if (effect->is_write ? effect->argument < 0 ||
                                   !is_scoped(crossing, holder_of(call->child[effect->argument + 1], true))
                             : !can_load(crossing, effect->places))
            return false;
    return !(effects->flags & ~harmless_flags(program));
}

static int find_branch(const Fork *fork, const Node *call)
{
    /* Macros such as MAX repeat a call, and the compiler would have made it once. */
    each (Branch, branch, fork->branches)
        if (branch->call == call ||
            (!fork->copier->footprint && !branch->guard && ir_equal(branch->call, call)))
            return (int)branch_index;
    return -1;
}

/* The IR does not show the names of types and enumerators, so a brace before any value stands for them. */
bool fork_declares_unseen_name(const Node *node, const void *unit)
{
    if (node->kind != NODE_DECLARATION)
        return false;
    const char *text = ((const Unit *)unit)->text;
    size_t stop = node->span.begin + strcspn(text + node->span.begin, "{=;");

    return !node->count || node->child[0]->kind != NODE_DEFINITION ||
           (stop < node->span.end && text[stop] == '{');
}

static bool can_cross(Crossing *crossing, const Node *node, bool is_read)
{
    const Program *program = crossing->fork->copier->program;

    if (node->kind == NODE_STATEMENTS || node->kind == NODE_OPAQUE || node->kind == NODE_COMPOUND ||
        node->kind == NODE_LABEL || node->kind == NODE_SWITCH || node->kind == NODE_CASE ||
        fork_declares_unseen_name(node, program->unit) ||
        (node->kind == NODE_DEFINITION && node->variable->is_address_taken && !crossing->scope) ||
        ((node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) &&
         !can_store(crossing, node->child[0])) ||
        (node->kind == NODE_CALL && find_branch(crossing->fork, node) < 0 && !can_call(crossing, node)))
        return false;
    if (is_read && ir_is_lvalue(node) && node->type->kind != TYPE_ARRAY &&
        !is_unaddressed(holder_of(node, false)) &&
        !can_load(crossing, points_to_lvalue(program->points_to, node)))
        return false;
    each_child (child, node)
        if (!can_cross(crossing, child, node->kind != NODE_ADDRESS && node->kind != NODE_MEMBER))
            return false;
    return true;
}

bool fork_can_cross(const Fork *fork, const Node *code, const Node *scope)
{
    Crossing crossing = {fork, scope, .is_in_call = true};

    each (Branch, branch, fork->branches)
        if (!can_cross(&crossing, branch->call, true) ||
            (branch->guard && !can_cross(&crossing, branch->guard, true)))
            return false;
    crossing.is_in_call = false;
    return can_cross(&crossing, code, true) && !(crossing.stores && crossing.moved_loads);
}

static bool changes_member(const Node *node, const void *variable)
{
    return (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) &&
           holder_of(node->child[0], false) == variable;
}

bool fork_is_set_in(const Node *node, const void *code)
{
    return node->kind == NODE_VARIABLE &&
           (ir_find(code, changes_member, node->variable) || ir_defines(code, node->variable));
}

static bool branches(const Node *node)
{
    return node->kind == NODE_IF || node->kind == NODE_CONDITIONAL ||
           (node->kind == NODE_BINARY && (node->operation == OP_AND || node->operation == OP_OR));
}

static void gather(Fork *fork, const Node *node, const Node *code, Node *guard)
{
    if (is_plain_call(fork->copier, node)) {
        if (!ir_find(node, fork_is_set_in, code) && find_branch(fork, node) < 0)
            g_ptr_array_add(fork->branches, arena_copy(&((Branch){node, guard})));
        return;
    }
    /* A builtin need not evaluate its arguments. */
    if (node->kind == NODE_SIZEOF || node->kind == NODE_CODE || ir_is_loop(node) ||
        (node->kind == NODE_CALL && node->child[0]->function &&
         g_str_has_prefix(node->child[0]->function->name, "__builtin_")))
        return;
    each_child (child, node) {
        if (!branches(node) || !child_index) {
            gather(fork, child, code, guard);
        } else if (is_plain(node->child[0]) && !ir_find(node->child[0], fork_is_set_in, code)) {
            Node *test = child_index == 2 || node->operation == OP_OR ? ir_unary(OP_NOT, node->child[0])
                                                                      : node->child[0];
            gather(fork, child, code, guard ? ir_binary(OP_AND, guard, test) : test);
        }
    }
}

/* The calls in `node` whose arguments and conditions are known before all of `code`. */
void fork_gather(Fork *fork, const Node *node, const Node *code)
{
    guint before = fork->branches->len;

    gather(fork, node, code, NULL);
    /* The compiler chooses their order, and errno would show it. */
    if (fork->copier->sets_errno && fork->branches->len > before + 1)
        g_ptr_array_set_size(fork->branches, (int)before);
}

static Node *use_result(Node *node, void *data)
{
    const Fork *fork = data;
    long index = node->kind == NODE_CALL ? find_branch(fork, node) : -1;

    if (index < 0)
        return NULL;
    Node *result = node->type->kind == TYPE_VOID
                       ? ir_code(&type_void, "(void)0")
                       : ir_code(node->type, "%s[%s%d].heddle_result", fork->array, fork->offset, index);
    return fork->is_made ? ir_code(node->type, "(%s ? %e : %e)", fork->is_made, result, node) : result;
}

Node *fork_use_results(const Fork *fork, Node *code)
{
    return ir_rewrite(code, use_result, (void *)fork);
}

static Node *join_expressions(const GPtrArray *steps)
{
    Node *code = NULL;

    each (Node, step, steps)
        code = code ? ir_code(&type_void, "%e, %e", code, step) : step;
    return code;
}

GPtrArray *fork_fill(const Fork *fork)
{
    GPtrArray *steps = arena_list();

    each (Branch, branch, fork->branches) {
        const char *record = arena_printf("%s[%s%u]", fork->array, fork->offset, branch_index);
        GPtrArray *settings = branch->guard ? arena_list() : steps;
        each (Variable, parameter, fork->copier->function->parameters)
            g_ptr_array_add(settings, ir_code(&type_void, "%s.%s = %a", record, parameter->name,
                                              branch->call->child[parameter_index + 1]));
        g_ptr_array_add(steps, branch->guard
                                   ? ir_code(&type_void, "%s.heddle_head.heddle_is_wanted = %e ? (%e, 1) : 0",
                                             record, branch->guard, join_expressions(settings))
                                   : ir_code(&type_void, "%s.heddle_head.heddle_is_wanted = 1", record));
    }
    return steps;
}

Node *fork_start(const Fork *fork, const char *count)
{
    const Copier *copier = fork->copier;

    return copier->surveyor ? ir_code(&type_int, "heddle_fork_apart(%s, %s, sizeof *%s, %s, %s)",
                                      copier->caller, fork->array, fork->array, count, copier->surveyor)
                            : ir_code(&type_void, "heddle_fork(%s, %s, sizeof *%s, %s)", copier->caller,
                                      fork->array, fork->array, count);
}

/* Expressions that set the arguments and make the calls. */
static GPtrArray *open_fork(Copier *copier, Fork *fork)
{
    long count = fork->branches->len;

    fork->array = copier_name(copier, "calls");
    copier->divides |= count > 1;
    g_ptr_array_add(copier->declarations, ir_code(NULL, "%s %s[%d];\n", copier->record, fork->array, count));
    GPtrArray *steps = fork_fill(fork);
    Node *start = fork_start(fork, arena_printf("%ld", count));
    if (copier->surveyor) {
        fork->is_made = copier_name(copier, "forked");
        g_ptr_array_add(copier->declarations, ir_code(NULL, "int %s;\n", fork->is_made));
        start = ir_code(&type_void, "%s = %e", fork->is_made, start);
    }
    g_ptr_array_add(steps, start);
    return steps;
}

static bool is_worth_forking(Copier *copier, const Fork *fork)
{
    each (Branch, one, fork->branches)
        for (guint other = 0; other < one_index; other++) {
            const Zone *zone =
                zones_find_conflict(copier, one->call, ((Branch *)fork->branches->pdata[other])->call, NULL);
            if (zone) {
                copier->conflict = zone;
                return false;
            }
        }
    return fork->branches->len > 1;
}

static Fork fork_new(const Copier *copier)
{
    return (Fork){copier, arena_list(), .offset = ""};
}

static Node *split(Node *node, void *data);

/* A choice is left to its arms, which may know more. A lone call is a fork too, so that it runs the copy. */
static Node *split_expression(Copier *copier, Node *node)
{
    Fork fork = fork_new(copier);

    if (node->kind != NODE_CALL && node->kind != NODE_BINARY && node->kind != NODE_CONDITIONAL)
        return NULL;
    fork_gather(&fork, branches(node) ? node->child[0] : node, node);
    if (!(is_plain_call(copier, node) && fork.branches->len) &&
        !(fork_can_cross(&fork, node, NULL) && is_worth_forking(copier, &fork)))
        return NULL;
    Node *start = join_expressions(open_fork(copier, &fork));
    return ir_code(node->type, "(%e, %a)", start, ir_rewrite(fork_use_results(&fork, node), split, copier));
}

static bool is_loop(const Node *node, G_GNUC_UNUSED const void *data)
{
    return ir_is_loop(node);
}

static bool is_straight(const Node *statement)
{
    return statement->kind == NODE_RETURN ||
           (!ir_find(statement, is_loop, NULL) && !ir_find_exit(statement, JUMPS_ALL));
}

/* An equal call would now mean another one. */
static bool is_stale(const Fork *fork, const Node *code)
{
    each (Branch, branch, fork->branches)
        if (!fork->copier->footprint && ir_find(branch->call, fork_is_set_in, code))
            return true;
    return false;
}

/* The calls of the statements from `first` on that one fork can serve; `*end` follows the last with a call.
 */
static Fork fork_of_statements(const Copier *copier, const Node *block, int first, int *end)
{
    Fork fork = fork_new(copier);
    GPtrArray *statements = arena_list();

    *end = first;
    for (int index = first; index < block->count && is_straight(block->child[index]); index++) {
        guint before = fork.branches->len;
        g_ptr_array_add(statements, block->child[index]);
        Node *code = ir_block(statements);
        if (is_stale(&fork, code))
            break;
        fork_gather(&fork, block->child[index], code);
        if (!fork.branches->len || !fork_can_cross(&fork, code, NULL)) {
            g_ptr_array_set_size(fork.branches, (int)before);
            break;
        }
        if (fork.branches->len > before)
            *end = index + 1;
        if (block->child[index]->kind == NODE_RETURN)
            break;
    }
    /* The arms of one statement are better served each by its own fork. */
    each (Branch, branch, fork.branches)
        if (branch->guard && *end == first + 1 && block->child[first]->kind != NODE_DECLARATION)
            return fork_new(copier);
    return fork;
}

static Node *split_block(Copier *copier, Node *block)
{
    for (int first = 0, end = 0; first < block->count; first = MAX(first + 1, end)) {
        Fork fork = fork_of_statements(copier, block, first, &end);
        if (!is_worth_forking(copier, &fork)) {
            block = ir_with_child(block, first, ir_rewrite(block->child[first], split, copier));
            end = 0;
            continue;
        }
        GPtrArray *start = arena_list();
        each (Node, step, open_fork(copier, &fork))
            g_ptr_array_add(start, ir_code(NULL, "%e;\n", step));
        for (int index = first; index < end; index++) {
            Node *statement = ir_rewrite(fork_use_results(&fork, block->child[index]), split, copier);
            block = ir_with_child(block, index,
                                  index > first ? statement : ir_code(NULL, "%l%n", start, statement));
        }
    }
    return block;
}

static Node *split(Node *node, void *data)
{
    if (ir_is_loop(node))
        return copier_split_loop(data, node);
    if (node->kind == NODE_OPAQUE || node->kind == NODE_STATEMENTS || node->kind == NODE_CODE)
        return node;
    return node->kind == NODE_BLOCK ? split_block(data, node) : split_expression(data, node);
}

Node *copier_split(Copier *copier, Node *body)
{
    return ir_rewrite(body, split, copier);
}
