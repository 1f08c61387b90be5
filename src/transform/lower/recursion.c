#include "transform/lower/recursion.h"

#include <string.h>

#include "ir/print.h"
#include "ir/print_scan.h"
#include "ir/walk.h"
#include "partition/tasks.h"

typedef struct {
    const Program *program;
    const Function *function;
    Namer *namer;
    const char *record, *caller; /* the names of a call's type, and of the copy's first parameter */
    GPtrArray *declarations;
    bool divides; /* some fork has two calls */
} Copier;

/* Calls that are made together, before the code that uses their results. */
typedef struct {
    GPtrArray *calls;
    const char *array;
} Fork;

static const char *fresh_name(const Copier *copier, const char *hint)
{
    return namer_variable(copier->namer, hint, &type_int)->name;
}

static bool only_reads(const Program *program, const Node *call)
{
    const Effects *effects = effects_of_call(program->summaries, call);
    EffectFlags harmless = EFFECT_DEEP_STACK;

    if (effects->flags & (EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO) &&
        !effects_errno_is_observed(program->summaries))
        harmless |= EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO;
    each (Effect, effect, effects->accesses)
        if (effect->is_write)
            return false;
    return !(effects->flags & ~harmless);
}

bool recursion_can_take_call(const Program *program, const Function *function, const Node *call)
{
    if (call->kind != NODE_CALL || call->child[0]->function != function ||
        call->count - 1 != (int)function->parameters->len)
        return false;
    each (Variable, parameter, function->parameters)
        if (!type_equal(parameter->type, call->child[parameter_index + 1]->type))
            return false;
    return only_reads(program, call);
}

static bool is_plain_call(const Copier *copier, const Node *node)
{
    if (!recursion_can_take_call(copier->program, copier->function, node))
        return false;
    for (int index = 1; index < node->count; index++)
        if (ir_has_effects(node->child[index]) || ir_find_kind(node->child[index], NODE_COMPOUND))
            return false;
    return true;
}

static bool changes_memory(const Node *node, const void *program)
{
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        return node->child[0]->kind != NODE_VARIABLE || !ir_is_register(node->child[0]->variable);
    return node->kind == NODE_STATEMENTS || node->kind == NODE_OPAQUE || node->kind == NODE_COMPOUND ||
           (node->kind == NODE_DEFINITION && node->variable->is_address_taken) ||
           (node->kind == NODE_CALL && !only_reads(program, node));
}

static bool is_quiet(const Copier *copier, const Node *code)
{
    return !ir_find(code, changes_memory, copier->program);
}

static bool is_set_in(const Node *node, const void *code)
{
    return node->kind == NODE_VARIABLE &&
           (ir_assigns(code, node->variable) || ir_defines(code, node->variable));
}

static gboolean is_same_call(const void *first, const void *second)
{
    return ir_equal(first, second);
}

/* The calls that `node` always makes, with arguments that are known before all of `code`. */
static void gather(const Copier *copier, const Node *node, const Node *code, GPtrArray *calls)
{
    bool branches = node->kind == NODE_CONDITIONAL ||
                    (node->kind == NODE_BINARY && (node->operation == OP_AND || node->operation == OP_OR));

    if (is_plain_call(copier, node)) {
        if (!ir_find(node, is_set_in, code) &&
            !g_ptr_array_find_with_equal_func(calls, node, is_same_call, NULL))
            g_ptr_array_add(calls, (void *)node);
        return;
    }
    /* A builtin need not evaluate its arguments. */
    if (node->kind == NODE_SIZEOF || (node->kind == NODE_CALL && node->child[0]->function &&
                                      g_str_has_prefix(node->child[0]->function->name, "__builtin_")))
        return;
    each_child (child, node)
        if (!branches || !child_index)
            gather(copier, child, code, calls);
}

/* Macros such as MAX repeat a call, and the compiler would have made it once. */
static Node *use_result(Node *node, void *data)
{
    const Fork *fork = data;
    guint index = 0;

    if (node->kind != NODE_CALL || !g_ptr_array_find_with_equal_func(fork->calls, node, is_same_call, &index))
        return NULL;
    return ir_code(node->type, "%s[%d].heddle_result", fork->array, (long)index);
}

/* Expressions that set the arguments and make the calls. */
static GPtrArray *start_fork(Copier *copier, Fork *fork)
{
    GPtrArray *steps = arena_list();
    long count = fork->calls->len;

    fork->array = fresh_name(copier, "calls");
    copier->divides |= count > 1;
    g_ptr_array_add(copier->declarations, ir_code(NULL, "%s %s[%d];\n", copier->record, fork->array, count));
    each (Node, call, fork->calls)
        each (Variable, parameter, copier->function->parameters)
            g_ptr_array_add(steps, ir_code(&type_void, "%s[%d].%s = %a", fork->array, (long)call_index,
                                           parameter->name, call->child[parameter_index + 1]));
    g_ptr_array_add(steps, ir_code(&type_void, "heddle_fork(%s, %s, sizeof *%s, %d)", copier->caller,
                                   fork->array, fork->array, count));
    return steps;
}

static Node *split(Node *node, void *data);

static Node *split_expression(Copier *copier, Node *node)
{
    Fork fork = {arena_list(), NULL};

    if ((node->kind != NODE_CALL && node->kind != NODE_BINARY && node->kind != NODE_CONDITIONAL) ||
        !is_quiet(copier, node))
        return NULL;
    gather(copier, node, node, fork.calls);
    if (fork.calls->len < 2 && !(fork.calls->len && fork.calls->pdata[0] == node))
        return NULL;
    Node *code = NULL;
    each (Node, step, start_fork(copier, &fork))
        code = code ? ir_code(&type_void, "%e, %e", code, step) : step;
    return ir_code(node->type, "(%e, %a)", code,
                   ir_rewrite(ir_rewrite(node, use_result, &fork), split, copier));
}

static bool is_straight(const Copier *copier, const Node *statement)
{
    return (statement->kind == NODE_EVALUATE || statement->kind == NODE_DECLARATION ||
            statement->kind == NODE_RETURN) &&
           is_quiet(copier, statement);
}

/* The statements from `first` on that one fork can serve; `*end` follows the last with a call. */
static Fork fork_of_statements(const Copier *copier, const Node *block, int first, int *end)
{
    Fork fork = {arena_list(), NULL};
    GPtrArray *statements = arena_list();

    for (int index = first; index < block->count && is_straight(copier, block->child[index]); index++) {
        guint before = fork.calls->len;
        g_ptr_array_add(statements, block->child[index]);
        Node *code = ir_block(statements);
        bool is_stale = false; /* an equal call would now mean another one */
        each (Node, call, fork.calls)
            is_stale |= ir_find(call, is_set_in, code) != NULL;
        if (is_stale)
            break;
        gather(copier, block->child[index], code, fork.calls);
        if (fork.calls->len > before)
            *end = index + 1;
        if (!fork.calls->len || block->child[index]->kind == NODE_RETURN)
            break;
    }
    return fork;
}

static Node *split_block(Copier *copier, Node *block)
{
    for (int first = 0, end = 0; first < block->count; first = MAX(first + 1, end)) {
        Fork fork = fork_of_statements(copier, block, first, &end);
        if (fork.calls->len < 2) {
            block = ir_with_child(block, first, ir_rewrite(block->child[first], split, copier));
            end = 0;
            continue;
        }
        GPtrArray *start = arena_list();
        each (Node, step, start_fork(copier, &fork))
            g_ptr_array_add(start, ir_code(NULL, "%e;\n", step));
        for (int index = first; index < end; index++) {
            Node *statement = ir_rewrite(ir_rewrite(block->child[index], use_result, &fork), split, copier);
            block = ir_with_child(block, index,
                                  index > first ? statement : ir_code(NULL, "%l%n", start, statement));
        }
    }
    return block;
}

/* Calls in loops stay with the original function, since their number is not known. */
static Node *split(Node *node, void *data)
{
    if (ir_is_loop(node) || node->kind == NODE_OPAQUE || node->kind == NODE_STATEMENTS ||
        node->kind == NODE_CODE)
        return node;
    return node->kind == NODE_BLOCK ? split_block(data, node) : split_expression(data, node);
}

/* One that a record can hold, and that is written wholly before a name. */
static bool is_plain_type(const Type *type)
{
    const Type *part = type;

    while (part->kind == TYPE_POINTER)
        part = part->element;
    return part->kind != TYPE_ARRAY && part->kind != TYPE_FUNCTION && type->kind != TYPE_VOID &&
           tasks_can_assign(type);
}

static bool resists_copying(const Node *node, const void *function)
{
    return node->is_off || node->has_directive ||
           (node->kind == NODE_STRING && strstr(node->text, ((const Function *)function)->name));
}

/* The IR does not show all uses of these, as in `sizeof __func__`. */
static bool knows_own_name(const Unit *unit, Span body)
{
    static const char *const names[] = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__",
                                        "__builtin_FUNCTION"};
    GHashTable *words = scan_expanded_words(unit, body.begin, body.end);

    for (size_t index = 0; index < G_N_ELEMENTS(names); index++)
        if (g_hash_table_contains(words, names[index]))
            return true;
    return false;
}

static const char *refuse_function(const Unit *unit, const Function *function)
{
    if (unit->dialect.is_c89 || knows_own_name(unit, function->body->span) || function->is_off ||
        function->is_irregular || function->is_replaceable || function->is_variadic ||
        !function->parameters->len || !function->body->span.is_copyable ||
        ir_find(function->body, resists_copying, function))
        return "the function cannot be copied";
    each (Variable, parameter, function->parameters)
        if (!parameter->name || !*parameter->name || type_has_variable_size(parameter->type) ||
            !tasks_can_assign(parameter->type))
            return "a parameter cannot be kept in a record";
    return is_plain_type(function->type->element) ? NULL : "it has no result that a record can keep";
}

/* The parameters as a list: declared, or each after a prefix. */
static Node *list_parameters(const Function *function, const char *prefix)
{
    Node *list = NULL;

    each (Variable, parameter, function->parameters) {
        Node *item = prefix ? ir_code(&type_void, "%s%s", prefix, parameter->name)
                            : ir_code(&type_void, "%D", parameter);
        list = list ? ir_code(&type_void, "%e, %e", list, item) : item;
    }
    return list;
}

static Node *define_record(const Copier *copier, const Type *result)
{
    GPtrArray *fields = arena_list();

    each (Variable, parameter, copier->function->parameters) {
        Variable field = {parameter->name, .type = type_unqualified(parameter->type)};
        g_ptr_array_add(fields, ir_code(NULL, "%D;\n", arena_copy(&field)));
    }
    return ir_code(NULL, "typedef struct {\nheddle_call heddle_head;\n%t heddle_result;\n%l} %s;\n", result,
                   fields, copier->record);
}

static Node *define_runner(const Copier *copier, const char *name, const char *copy)
{
    const char *call = fresh_name(copier, "call");
    Node *arguments = list_parameters(copier->function, arena_printf("%s->", call));

    return ir_code(NULL,
                   "static void %s(heddle_call *%s)\n{\n%s *%s = (%s *)(void *)%s;\n"
                   "%s->heddle_result = %s->heddle_splits ? %s(%s, %e) : (%s)(%e);\n}\n",
                   name, copier->caller, copier->record, call, copier->record, copier->caller, call,
                   copier->caller, copy, copier->caller, arguments, copier->function->name, arguments);
}

/* `pure` lets the compiler hoist and merge its calls as it did the function's. */
static Node *define_entry(const Copier *copier, const char *name, const char *runner, bool is_forced)
{
    const Function *function = copier->function;
    const char *call = fresh_name(copier, "first_call"), *count = fresh_name(copier, "short_calls");
    GPtrArray *arguments = arena_list();

    each (Variable, parameter, function->parameters)
        g_ptr_array_add(arguments, ir_code(NULL, "%s.%s = %v;\n", call, parameter->name, parameter));
    return ir_code(NULL,
                   "static __attribute__((__pure__, __noinline__, __unused__)) %t %s(%e)\n{\n"
                   "static __thread unsigned long %s;\nif (%sheddle_tries(&%s)) {\n%s %s;\n%l"
                   "heddle_recurse(&%s.heddle_head, %s, &%s, %d);\nreturn %s.heddle_result;\n}\n"
                   "return (%s)(%e);\n}\n",
                   type_unqualified(function->type->element), name, list_parameters(function, NULL), count,
                   PRINT_GUARD, count, copier->record, call, arguments, call, runner, count, (long)is_forced,
                   call, function->name, list_parameters(function, ""));
}

Recursion *lower_recursion(const Program *program, const Function *function, Node *place, bool is_forced,
                           const char **reason)
{
    Copier copier = {program, function, namer_new(program->unit), .declarations = arena_list()};
    const Type *result = type_unqualified(function->type->element);

    if ((*reason = refuse_function(program->unit, function)))
        return NULL;
    copier.record = fresh_name(&copier, arena_printf("%s_call", function->name));
    copier.caller = fresh_name(&copier, "caller");
    Node *body = ir_rewrite(function->body, split, &copier);
    if (!copier.divides) {
        *reason = "it makes no two calls of itself that only read and need nothing from each other";
        return NULL;
    }

    const char *copy = fresh_name(&copier, arena_printf("%s_split", function->name)),
               *runner = fresh_name(&copier, arena_printf("%s_run", function->name)),
               *entry = fresh_name(&copier, arena_printf("%s_tasks", function->name));
    Node *code =
        ir_code(NULL, "%nstatic %t %s(heddle_call *%s, %e)\n{\n%l%n}\n%n%n", define_record(&copier, result),
                result, copy, copier.caller, list_parameters(function, NULL), copier.declarations, body,
                define_runner(&copier, runner, copy), define_entry(&copier, entry, runner, is_forced));
    if (!ir_is_printable(program->unit, function, place->span.begin, code)) {
        *reason = "the copy would need a type, label or static variable that cannot be named there";
        return NULL;
    }
    return arena_copy(&((Recursion){ir_code(NULL, "%n%n", place, code), entry}));
}
