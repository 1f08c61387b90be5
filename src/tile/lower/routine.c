/* routine.c: calls, and the function's own entry. */
#include "tile/lower/lowerer.h"

#include "analysis/memory/library.h"
#include "ir/walk.h"

#include <string.h>

enum { MOST_ARGUMENTS = 127 };

static const char *place_of(Span span)
{
    return arena_printf("%s:%u:%u", span.file, span.line, span.column);
}

Item *lowerer_refuse(Lowerer *lowerer, const Node *node, const char *what)
{
    if (!lowerer->failure)
        lowerer->failure =
            arena_printf("%s: cannot simulate %s",
                         place_of(node && node->span.file ? node->span : lowerer->function->span), what);
    return code_constant(lowerer->code, TILE_I64, 0);
}

/* `arguments` are values, or the addresses of records. Returns the result in the same form. */
static Item *enter(Lowerer *lowerer, const Node *site, const Function *callee, const Spot *arguments)
{
    const Function *caller = lowerer->function;
    const Type *type = callee->type->element;
    Item *outer_result = lowerer->result, *value = code_constant(lowerer->code, TILE_I64, 0);

    if (g_ptr_array_find(lowerer->callers, callee, NULL))
        return lowerer_refuse(lowerer, site, arena_printf("a recursive call of %s", callee->name));
    if (callee->is_variadic || callee->is_irregular)
        return lowerer_refuse(
            lowerer, site,
            arena_printf("%s, which %s", callee->name,
                         callee->is_variadic
                             ? "takes a varying number of arguments"
                             : "uses setjmp, a computed goto, old-style parameters or a special attribute"));
    g_ptr_array_add(lowerer->callers, (void *)callee);
    lowerer->function = callee;
    lowerer->result = lowerer_frame(lowerer, MAX(type->size, 1));
    each (Variable, parameter, callee->parameters) {
        Spot spot = lowerer_declare(lowerer, parameter), given = arguments[parameter_index];
        if (parameter->type->kind == TYPE_RECORD)
            lowerer_copy(lowerer, spot, given, parameter->type);
        else
            lowerer_store(lowerer, spot, lowerer_type(lowerer, spot.site, parameter->type), given.address);
    }
    lowerer_body(lowerer, callee->body);
    if (type->kind == TYPE_RECORD)
        value = lowerer->result;
    else if (type->kind != TYPE_VOID)
        value = lowerer_load(lowerer, (Spot){lowerer->result, NULL}, lowerer_type(lowerer, site, type));
    g_ptr_array_remove_index(lowerer->callers, lowerer->callers->len - 1);
    lowerer->function = caller;
    lowerer->result = outer_result;
    return value;
}

static bool is_named(const Function *function, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    const char *prefix = "__builtin_";

    return function->is_library &&
           g_strv_contains((const char *const *)list,
                           function->name + (g_str_has_prefix(function->name, prefix) ? strlen(prefix) : 0));
}

/* The library functions that are instructions; NULL for others. */
static Item *intrinsic(Lowerer *lowerer, const Node *call, const Function *callee, const Spot *arguments)
{
    Code *code = lowerer->code;
    TileType type = lowerer_type(lowerer, call, call->type);
    Item *first = arguments[0].address;

    if (call->count < 2)
        return NULL;
    if (is_named(callee, "expect"))
        return first;
    if (is_named(callee, "constant_p prefetch"))
        return code_constant(code, TILE_I64, 0);
    if (is_named(callee, "abs labs llabs"))
        return code_apply(code, TILE_MAXIMUM, TILE_I64, first,
                          code_apply(code, TILE_SUBTRACT, type, code_constant(code, type, 0), first));
    if (is_named(callee, "fabs fabsf"))
        return code_apply(code, TILE_FLOAT_ABSOLUTE, type, first, NULL);
    if (is_named(callee, "sqrt sqrtf") && !accessor_of_call(&lowerer->program, lowerer->cycle, call))
        return code_apply(code, TILE_ROOT, type, first, NULL);
    return NULL;
}

static void note_foreign(Lowerer *lowerer, const Node *call, const Function *callee)
{
    GPtrArray *notes = lowerer->routine->notes;
    char *note = arena_printf("%s: %s runs natively and counts as call_latency cycles, whatever it does",
                              place_of(call->span), callee->name);

    if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
        g_ptr_array_add(notes, note);
}

static Item *call_natively(Lowerer *lowerer, const Node *call, const Function *callee, const Spot *arguments)
{
    g_autofree Item **operands = g_new(Item *, call->count);
    Trace trace = {.accessor = accessor_of_call(&lowerer->program, lowerer->cycle, call)};
    Item model = {TILE_CALL,
                  lowerer_type(lowerer, call, call->type),
                  .share = effects_library_cycles(callee),
                  .trace = trace.accessor ? &trace : NULL,
                  .is_pointer = call->type->kind == TYPE_POINTER,
                  .count = call->count};
    bool has_record = call->type->kind == TYPE_RECORD;
    GPtrArray *calls = lowerer->routine->calls;
    Node *direct = ir_with_child((Node *)call, 0, ir_node(NODE_FUNCTION, &type_void, 0));

    if (is_named(callee,
                 "alloca longjmp _longjmp siglongjmp fork vfork fesetround fesetenv feupdateenv fetestexcept "
                 "feenableexcept return_address frame_address object_size dynamic_object_size") ||
        call->count > MOST_ARGUMENTS)
        return lowerer_refuse(lowerer, call, arena_printf("a call of %s", callee->name));
    operands[0] = code_constant(lowerer->code, TILE_BOOL, 1);
    for (int index = 1; index < call->count; index++) {
        operands[index] = arguments[index - 1].address;
        has_record |= call->child[index]->type->kind == TYPE_RECORD;
    }
    if (has_record)
        return lowerer_refuse(
            lowerer, call,
            arena_printf("a call of %s, which takes or returns a struct and has no body here", callee->name));
    if (model.share == 0 || is_named(callee, "qsort bsearch"))
        note_foreign(lowerer, call, callee);
    if (is_named(callee, "qsort bsearch"))
        model.share = 0;

    /* Pure calls of one function share a number, so that equal ones are made once. */
    direct->child[0]->function = (Function *)callee;
    for (model.value = 0; model.value < calls->len; model.value++) {
        const Node *known = calls->pdata[model.value];
        bool is_alike = known->child[0]->function == callee && known->count == call->count;
        for (int index = 1; is_alike && index < call->count; index++)
            is_alike = type_equal(known->child[index]->type, call->child[index]->type);
        if (is_alike)
            break;
    }
    if (model.value == calls->len)
        g_ptr_array_add(calls, direct);
    return code_emit(lowerer->code, &model, operands);
}

static Item *call_one(Lowerer *lowerer, const Node *call, const Function *callee, const Spot *arguments)
{
    if (!callee->body || callee->is_library) {
        Item *value = intrinsic(lowerer, call, callee, arguments);
        return value ? value : call_natively(lowerer, call, callee, arguments);
    }
    if ((int)callee->parameters->len != call->count - 1 && !callee->is_variadic)
        return lowerer_refuse(lowerer, call,
                              arena_printf("a call of %s with the wrong number of arguments", callee->name));
    return enter(lowerer, call, callee, arguments);
}

/* Compares the pointer with each function that it may point to. */
static Item *call_any(Lowerer *lowerer, const Node *call, Item *pointer, const GPtrArray *callees,
                      guint first, const Spot *arguments)
{
    Code *code = lowerer->code;
    Node *name = ir_node(NODE_FUNCTION, &type_void, 0);

    name->function = callees->pdata[first];
    if (first + 1 == callees->len)
        return call_one(lowerer, call, name->function, arguments);

    Item *choice = code_open(code, ITEM_CHOICE,
                             code_apply(code, TILE_EQUAL, TILE_BOOL, pointer, lowerer_symbol(lowerer, name)));
    Item *value = call_one(lowerer, call, name->function, arguments);
    code_otherwise(code, choice);
    Item *other = call_any(lowerer, call, pointer, callees, first + 1, arguments);
    code_close(code, choice);
    return code_result(code, choice, value, other);
}

Item *lowerer_call(Lowerer *lowerer, const Node *call)
{
    const GPtrArray *callees = points_to_callees(lowerer->program.points_to, call);
    g_autofree Spot *arguments = g_new0(Spot, call->count);

    if (!callees)
        return lowerer_refuse(lowerer, call, "a call through a pointer whose targets are not known");

    /* C leaves the order open: gcc starts with the last argument, clang with the first. */
    for (int turn = 1; turn < call->count; turn++) {
        int index = lowerer->is_for_clang ? turn : call->count - turn;
        const Node *argument = call->child[index];

        lowerer_type(lowerer, argument, argument->type);
        arguments[index - 1] = argument->type->kind == TYPE_RECORD
                                   ? lowerer_spot(lowerer, argument)
                                   : (Spot){lowerer_value(lowerer, argument), NULL};
    }
    Item *pointer = call->child[0]->function ? NULL : lowerer_value(lowerer, call->child[0]);
    return call_any(lowerer, call, pointer, callees, 0, arguments);
}

/* Argument 0 is where a record is to be returned. */
static void lower_entry(Lowerer *lowerer, const Function *function)
{
    Code *code = lowerer->code;
    const Type *type = function->type->element;
    g_autofree Spot *arguments = g_new0(Spot, function->parameters->len + 1);

    each (const Variable, parameter, function->parameters) {
        Item *argument = code_leaf(code, ITEM_ARGUMENT, TILE_I64, parameter_index + 1);
        argument->is_pointer = parameter->type->kind == TYPE_POINTER || parameter->type->kind == TYPE_RECORD;
        arguments[parameter_index].address = argument;
    }
    Item *value = enter(lowerer, NULL, function, arguments);
    if (type->kind == TYPE_RECORD)
        lowerer_copy(lowerer, (Spot){code_leaf(code, ITEM_ARGUMENT, TILE_I64, 0), NULL}, (Spot){value, NULL},
                     type);
    else if (type->kind != TYPE_VOID)
        code_apply(code, TILE_RETURN, TILE_I64, value, NULL);
}

static const Function *find_function(const Unit *unit, const char *name, GError **error)
{
    g_autoptr(GString) others = g_string_new(NULL);

    each (const Function, function, unit->functions) {
        if (!function->body || function->is_library || !g_str_equal(function->span.file, unit->path))
            continue;
        if (g_str_equal(function->name, name))
            return function;
        g_string_append_printf(others, "%s%s", others->len ? ", " : "; it defines ", function->name);
    }
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s: the file defines no function %s%s", unit->path,
                name, others->str);
    return NULL;
}

static void release(void *routine)
{
    code_free(((Routine *)routine)->code);
}

Routine *routine_lower(const Unit *unit, const char *name, bool is_for_clang, GError **error)
{
    const Function *function = find_function(unit, name, error);

    if (!function)
        return NULL;

    Routine *routine = arena_copy(
        &((Routine){unit, function, code_new(), arena_list(), arena_list(), arena_list(), arena_list()}));
    PointsTo *points_to = points_to_new(unit);
    Lowerer lowerer = {routine,
                       routine->code,
                       {unit, points_to, .summaries = summaries_new(unit, points_to)},
                       function,
                       .callers = arena_list(),
                       .frames = arena_table(),
                       .is_for_clang = is_for_clang};

    arena_adopt(routine, release);
    lowerer.cycle = lowerer_cycle(&lowerer, function->body);
    if (unit->text[function->body->span.begin] != '{')
        lowerer_refuse(&lowerer, NULL, "a function whose body a macro opens");
    lower_entry(&lowerer, function);
    if (lowerer.failure)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, lowerer.failure);
    return lowerer.failure ? NULL : routine;
}
