#include "transform/lower/recursion.h"

#include <string.h>

#include "analysis/memory/places.h"
#include "ir/print.h"
#include "ir/print_scan.h"
#include "ir/walk.h"
#include "partition/tasks.h"
#include "transform/lower/recursion_parts.h"

/* One that a record can hold, and that is written wholly before a name. */
static bool is_plain_type(const Type *type)
{
    const Type *part = type;

    while (part->kind == TYPE_POINTER)
        part = part->element;
    return part->kind != TYPE_ARRAY && part->kind != TYPE_FUNCTION &&
           (type->kind == TYPE_VOID || tasks_can_assign(type));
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
    return is_plain_type(function->type->element) ? NULL : "its result cannot be kept in a record";
}

/* The declaration of a parameter, found by going back from the body; NULL unless the list is plain text. */
static const char *find_parameter_text(const Unit *unit, const Variable *parameter)
{
    const Function *function = parameter->owner;
    guint place = function->parameters->len;
    unsigned end = 0;
    int depth = 0;

    for (unsigned at = function->body->span.begin; place && at-- > function->span.begin;) {
        char letter = unit->text[at];
        if (strchr("/#\\$\"'", letter))
            return NULL;
        if (depth == 1 && (letter == ',' || letter == '(') &&
            function->parameters->pdata[--place] == parameter)
            return arena_printf("%.*s", (int)(end - at - 1), unit->text + at + 1);
        if ((depth == 1 && letter == ',') || (!depth && letter == ')'))
            end = at;
        depth += (letter == ')') - (letter == '(');
    }
    return NULL;
}

/* The IR cannot spell a pointer to a function, such as a sort's comparison, but the parameter's own text can.
 * `&**` gives the pointer whether that text declares one or the function. */
static Variable *spell_parameter(const Unit *unit, Variable *parameter)
{
    bool is_function =
        parameter->type->kind == TYPE_POINTER && parameter->type->element->kind == TYPE_FUNCTION;
    const char *text = is_function ? find_parameter_text(unit, parameter) : NULL;

    if (!text || strstr(text, "register"))
        return parameter;
    g_auto(GStrv) sides =
        g_regex_split_simple(arena_printf("\\b\\Q%s\\E\\b", parameter->name), text, G_REGEX_RAW, 0);
    if (g_strv_length(sides) != 2)
        return parameter;
    char *name = arena_printf("&**(__typeof__(%s%s) *)0", g_strchug(sides[0]), sides[1]);
    Type type = {TYPE_OTHER, g_strdelimit(name, "\r\n", ' '), .size = parameter->type->size};
    return arena_copy(&((Variable){parameter->name, .type = arena_copy(&type)}));
}

/* The parameters as a list: declared, or each after a prefix. */
static Node *list_parameters(const Copier *copier, const char *prefix)
{
    Node *list = NULL;

    each (Variable, parameter, copier->function->parameters) {
        Node *item = prefix ? ir_code(&type_void, "%s%s", prefix, parameter->name)
                            : ir_code(&type_void, "%D", spell_parameter(copier->program->unit, parameter));
        list = list ? ir_code(&type_void, "%e, %e", list, item) : item;
    }
    return list;
}

static const Type *result_of(const Function *function)
{
    return type_unqualified(function->type->element);
}

static bool has_result(const Function *function)
{
    return function->type->element->kind != TYPE_VOID;
}

static Node *define_record(const Copier *copier)
{
    GPtrArray *fields = arena_list();

    if (has_result(copier->function))
        g_ptr_array_add(fields, ir_code(NULL, "%t heddle_result;\n", result_of(copier->function)));
    each (Variable, parameter, copier->function->parameters) {
        Variable field = {parameter->name,
                          .type = type_unqualified(spell_parameter(copier->program->unit, parameter)->type)};
        g_ptr_array_add(fields, ir_code(NULL, "%D;\n", arena_copy(&field)));
    }
    return ir_code(NULL, "typedef struct {\nheddle_call heddle_head;\n%l} %s;\n", fields, copier->record);
}

static Node *define_runner(const Copier *copier, const char *name, const char *copy)
{
    const char *call = copier_name(copier, "call");
    Node *arguments = list_parameters(copier, arena_printf("%s->", call));

    return ir_code(NULL,
                   "static void %s(heddle_call *%s)\n{\n%s *%s = (%s *)(void *)%s;\n"
                   "%s%s->heddle_splits ? %s(%s, %e) : (%s)(%e);\n}\n",
                   name, copier->caller, copier->record, call, copier->record, copier->caller,
                   has_result(copier->function) ? arena_printf("%s->heddle_result = ", call) : "",
                   copier->caller, copy, copier->caller, arguments, copier->function->name, arguments);
}

/* A caller may give it a place to write to, though its own calls do not. */
static bool is_pure(const Copier *copier)
{
    each (Function, caller, copier->program->unit->functions)
        each (Node, call, ir_collect(caller->body, NODE_CALL))
            if (call->child[0]->function == copier->function && !copier_only_reads(copier->program, call))
                return false;
    return has_result(copier->function);
}

/* `pure` lets the compiler hoist and merge its calls as it did the function's. */
static Node *declare_entry(const Copier *copier, const char *name)
{
    return ir_code(&type_void, "static __attribute__((%s__noinline__, __unused__)) %t %s(%e)",
                   is_pure(copier) ? "__pure__, " : "", result_of(copier->function), name,
                   list_parameters(copier, NULL));
}

/* Calls with large zones are counted apart, so that many small ones do not hide them. */
static Node *define_entry(const Copier *copier, const char *name, const char *runner, bool is_forced)
{
    const Function *function = copier->function;
    const char *call = copier_name(copier, "first_call"), *counts = copier_name(copier, "short_calls");
    Node *count = copier->surveyor ? ir_code(&type_void, "&%s[%e]", counts, zones_is_large(copier))
                                   : ir_code(&type_void, "&%s", counts);
    GPtrArray *arguments = arena_list();

    each (Variable, parameter, function->parameters)
        g_ptr_array_add(arguments, ir_code(NULL, "%s.%s = %v;\n", call, parameter->name, parameter));
    return ir_code(NULL,
                   "%e\n{\nstatic __thread unsigned long %s%s;\nif (%sheddle_tries(%e)) {\n%s %s;\n%l"
                   "heddle_recurse(&%s.heddle_head, %s, %e, %d);\nreturn%s;\n}\n%s(%s)(%e);\n}\n",
                   declare_entry(copier, name), counts, copier->surveyor ? "[2]" : "", PRINT_GUARD, count,
                   copier->record, call, arguments, call, runner, count, (long)is_forced,
                   has_result(function) ? arena_printf(" %s.heddle_result", call) : "",
                   has_result(function) ? "return " : "", function->name, list_parameters(copier, ""));
}

static Copier copier_new(const Program *program, const Function *function, const Footprint *footprint,
                         bool sets_errno)
{
    Copier copier = {
        program, function, footprint, sets_errno, namer_new(program->unit), .declarations = arena_list()};

    copier.record = copier_name(&copier, arena_printf("%s_call", function->name));
    copier.caller = copier_name(&copier, "caller");
    if (footprint && footprint->zones->len)
        copier.surveyor = copier_name(&copier, arena_printf("%s_zones", function->name));
    return copier;
}

static Recursion refuse_forks(const Copier *copier)
{
    if (copier->conflict)
        return (Recursion){.obstacle = arena_printf("its calls of itself may write the same part of %s",
                                                    copier->conflict->variable->name),
                           "give each call a part of its own",
                           copier->conflict->site};
    return (Recursion){
        .obstacle =
            "it makes no two calls of itself that need nothing from each other or from the code between them",
        "make the calls one after the other, and use their results afterwards"};
}

static Recursion write_copy(Copier *copier, Node *place, bool is_forced)
{
    const Function *function = copier->function;
    Node *body = copier_split(copier, copier_unwind_tail(copier));

    if (!copier->divides)
        return refuse_forks(copier);
    const char *copy = copier_name(copier, arena_printf("%s_split", function->name)),
               *runner = copier_name(copier, arena_printf("%s_run", function->name)),
               *entry = copier_name(copier, arena_printf("%s_tasks", function->name));
    Node *code = ir_code(NULL, "%n%nstatic %t %s(heddle_call *%s, %e)\n{\n%l%n}\n%n%n", define_record(copier),
                         copier->surveyor ? zones_define_surveyor(copier) : NULL, result_of(function), copy,
                         copier->caller, list_parameters(copier, NULL), copier->declarations, body,
                         define_runner(copier, runner, copy), define_entry(copier, entry, runner, is_forced));
    if (!ir_is_printable(copier->program->unit, function, place->span.begin, code))
        return (Recursion){
            .obstacle = "the copy would need a type, label or static variable that cannot be named there"};
    return (Recursion){ir_code(NULL, "%n%n", place, code),
                       ir_code(NULL, "%e;\n", declare_entry(copier, entry)), entry,
                       .checks_zones = copier->surveyor != NULL};
}

/* A footprint takes time to find, so first see whether even an empty one would lead to a fork. */
static Recursion lower_writer(const Program *program, const Function *function, bool sets_errno, Node *place,
                              bool is_forced)
{
    Footprint empty = {.zones = arena_list(), places_of_class(0), places_of_class(0)};
    Copier copier = copier_new(program, function, &empty, sets_errno);

    copier_split(&copier, copier_unwind_tail(&copier));
    if (!copier.divides)
        return refuse_forks(&copier);
    const Footprint *footprint = footprint_of(program, function);
    const char *obstacle = footprint->obstacle ? footprint->obstacle : zones_refuse(footprint, function);
    if (obstacle)
        return (Recursion){
            .obstacle = obstacle,
            "keep each call to a range that its parameters give, and test for the range's end in each loop",
            footprint->site};
    copier = copier_new(program, function, footprint, sets_errno);
    return write_copy(&copier, place, is_forced);
}

Recursion lower_recursion(const Program *program, const Function *function, Node *place, bool is_forced)
{
    const char *obstacle = refuse_function(program->unit, function);
    bool only_reads = true, sets_errno = false;

    if (obstacle)
        return (Recursion){.obstacle = obstacle};
    each (Node, call, ir_collect(function->body, NODE_CALL)) {
        if (call->child[0]->function != function)
            continue;
        const Effects *effects = effects_of_call(program->summaries, call);
        if (effects->flags & (EFFECT_UNKNOWN | EFFECT_ORDERED | EFFECT_LEAVES | EFFECT_THREAD))
            return (Recursion){.obstacle = "its calls must keep their order: they do input or output, may "
                                           "exit, or run code that is not known",
                               "move that out of the recursion",
                               effects->reason};
        only_reads &= copier_only_reads(program, call);
        sets_errno |= effects->flags & (EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO) &&
                      effects_errno_is_observed(program->summaries);
    }
    if (!only_reads)
        return lower_writer(program, function, sets_errno, place, is_forced);
    Copier copier = copier_new(program, function, NULL, false);
    return write_copy(&copier, place, is_forced);
}
