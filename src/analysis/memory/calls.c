/* What calls do to pointers: those of the unit's functions, of the library's and of unknown code. */
#include "analysis/memory/constraints.h"

#include "analysis/memory/library.h"
#include "ir/walk.h"

#include <string.h>

typedef struct {
    Constraints *constraints;
    const Node *node; /* NULL for the library's call of a comparison */
    int count;
    Value *arguments;
    Value result;
    bool is_direct;
} Call;

static void bind_unknown(const Call *call)
{
    Solver *solver = call->constraints->solver;

    for (int index = 0; index < call->count; index++)
        constraints_expose(solver, call->arguments[index]);
    if (call->result.pointers)
        solver_flow(solver, call->result.pointers, solver_unknown(solver), (Offsets){0});
}

static void bind_parameter(Context *callee, const Variable *parameter, Value argument)
{
    const Type *type = parameter->type;

    if (parameter->is_address_taken || type->kind == TYPE_POINTER || type->kind == TYPE_RECORD)
        constraints_assign(callee->constraints->solver, values_variable(callee, parameter), (Offsets){0},
                           type, argument);
    else
        constraints_expose(callee->constraints->solver, argument);
}

/* The parameters for which there is no argument get plain data. */
static void bind_body(const Call *call, const Function *function)
{
    Constraints *constraints = call->constraints;
    Context *callee = call->is_direct && g_hash_table_contains(constraints->cloned, function)
                          ? constraints_new_context(constraints, function)
                          : constraints_shared_context(constraints, function);
    int index = 0;

    each (const Variable, parameter, function->parameters) {
        bind_parameter(callee, parameter,
                       index < call->count ? call->arguments[index] : (Value){NULL, &type_long});
        index++;
    }
    for (; index < call->count; index++) /* va_arg gives unknown pointers */
        constraints_expose(constraints->solver, call->arguments[index]);
    constraints_convert(constraints->solver, call->result.pointers, call->result.type,
                        (Value){callee->result, function->type->element});
}

void calls_from_outside(const Function *function, void *constraints)
{
    Call call = {constraints, .result = {NULL, &type_long}};

    if (!function->body || library_find(function))
        return;
    call.constraints->has_callbacks |= strcmp(function->name, "main") != 0;
    bind_body(&call, function);
}

static Pointers *allocate(const Call *call)
{
    return solver_object(call->constraints->solver, OBJECT_HEAP)->address;
}

static const Type *element_before_casts(const Node *pointer)
{
    while (pointer->kind == NODE_CAST && address_is_value(pointer->child[0]->type))
        pointer = pointer->child[0];
    return pointer->type->element;
}

/* Bytes keep their distance from the start of a copy, so any period describes it soundly. The declared
 * type suggests the one that keeps fields apart. */
static void bind_copy(const Call *call, const LibraryCall *library, int to, int from)
{
    const Type *type = element_before_casts(call->node->child[to + 1]);
    Offsets shift = {0};

    if (!address_is_inside(type))
        type = element_before_casts(call->node->child[from + 1]);
    if (library->size > 0 && (library->size <= type->size || !address_is_inside(type))) {
        if (library->size != type->size)
            type = type_array_of(&type_void, library->size);
    } else if (type->size > 0) {
        shift.stride = type->size;
    } else {
        shift = OFFSETS_ANY;
    }
    constraints_copy(call->constraints->solver, call->arguments[to].pointers, shift,
                     call->arguments[from].pointers, shift, type);
}

/* qsort and bsearch give the size of an element just before the comparison. */
static Offsets element_offsets(const Call *call)
{
    const Node *size = ir_strip_casts(call->node->child[MAX(call->count - 1, 1)]);
    bool is_known = size->kind == NODE_INTEGER && size->value > 0 && size->value <= G_MAXINT;

    return is_known ? (Offsets){.stride = size->value} : OFFSETS_ANY;
}

static void bind_sort(const Call *call, int index)
{
    const Type *type = element_before_casts(call->node->child[index + 1]);
    Offsets elements = element_offsets(call);
    Pointers *array = call->arguments[index].pointers;

    if (type->size != elements.stride)
        type = type_array_of(&type_void, elements.stride);
    constraints_copy(call->constraints->solver, array, elements, array, elements, type);
}

static void bind_target(const Object *target, void *data);

static void bind_comparison(const Call *call, const LibraryCall *library, int index)
{
    Solver *solver = call->constraints->solver;
    Value *pair = arena_allocate(2 * sizeof(Value));
    bool has_key = library->role[0] == ROLE_SEARCHES;

    pair[1] = (Value){solver_pointers(), type_pointer_to(&type_void)};
    solver_flow(solver, pair[1].pointers, call->arguments[has_key].pointers, element_offsets(call));
    pair[0] = has_key ? call->arguments[0] : pair[1];
    Call comparison = {call->constraints, NULL, 2, pair, {NULL, &type_int}, false};
    solver_watch(solver, call->arguments[index].pointers, bind_target, arena_copy(&comparison));
}

static Pointers *inside(const Call *call, int index, Offsets shift)
{
    Pointers *pointers = solver_pointers();

    solver_flow(call->constraints->solver, pointers, call->arguments[index].pointers, shift);
    return pointers;
}

static void bind_role(const Call *call, const LibraryCall *library, int index)
{
    Solver *solver = call->constraints->solver;
    Pointers *argument = call->arguments[index].pointers;

    switch (library->role[index]) {
    case ROLE_COPY_TO:
        bind_copy(call, library, index, 1 - index);
        break;
    case ROLE_SENDS:
        solver_load_data(solver, argument, (Offsets){0}, OFFSETS_FAR);
        break;
    case ROLE_RECEIVES:
        solver_store_data(solver, argument, (Offsets){0}, OFFSETS_FAR);
        break;
    case ROLE_SETS:
        solver_store_data(solver, argument, (Offsets){0}, MAX(call->arguments[index].type->element->size, 1));
        break;
    case ROLE_END:
        solver_store(solver, argument, (Offsets){0}, type_long.size, inside(call, 0, OFFSETS_ANY));
        break;
    case ROLE_NEW:
    case ROLE_GROWS:
        solver_store(solver, argument, (Offsets){0}, type_long.size, allocate(call));
        break;
    case ROLE_SORTS:
        bind_sort(call, index);
        break;
    case ROLE_CALLS:
        bind_comparison(call, library, index);
        break;
    case ROLE_ESCAPES:
        solver_escape(solver, argument);
        break;
    default:
        if (library->prints_pointers && library->role[index] != ROLE_WRITES)
            solver_escape(solver, argument);
        break;
    }
}

static Pointers *library_result(const Call *call, Result result)
{
    Solver *solver = call->constraints->solver;

    switch (result) {
    case RESULT_FIRST:
        return call->arguments[0].pointers;
    case RESULT_INSIDE:
        return inside(call, 0, OFFSETS_ANY);
    case RESULT_FOUND:
        return inside(call, 1, element_offsets(call));
    case RESULT_NEW:
        return allocate(call);
    case RESULT_RESIZED: { /* the new block also goes by the old one's name, and so has its contents */
        Pointers *either = inside(call, 0, (Offsets){0});
        solver_flow(solver, either, allocate(call), (Offsets){0});
        return either;
    }
    case RESULT_TABLE:
        return call->constraints->tables->address;
    case RESULT_ERRNO:
        return call->constraints->error_number->address;
    default:
        return solver_unknown(solver);
    }
}

static void bind_library(const Call *call, const LibraryCall *library)
{
    for (int index = 0; index < call->count; index++)
        bind_role(call, library, index);
    if (library->result != RESULT_OTHER || call->result.pointers)
        constraints_convert(call->constraints->solver, call->result.pointers, call->result.type,
                            (Value){library_result(call, library->result), type_pointer_to(&type_void)});
}

static void bind_target(const Object *target, void *data)
{
    const Call *call = data;
    const Function *function = target->function;
    const LibraryCall *library = function && call->node ? library_call(function, call->node) : NULL;

    if (library) {
        bind_library(call, library);
    } else if (function && function->body && !function->is_replaceable && !library_find(function)) {
        bind_body(call, function);
    } else if (target->kind != OBJECT_CONSTANT) {
        bind_unknown(call);
        if (function && function->body)
            solver_escape(call->constraints->solver, target->address);
    }
}

void calls_add(Context *context, const Node *call)
{
    const Node *callee = address_of_pointer(call->child[0]).base;
    Call *site = arena_new(Call);

    *site = (Call){.constraints = context->constraints,
                   .node = call,
                   .count = call->count - 1,
                   .arguments = arena_allocate((size_t)call->count * sizeof(Value)),
                   .result = values_of(context, call),
                   .is_direct = callee->kind == NODE_FUNCTION};
    for (int index = 0; index < site->count; index++)
        site->arguments[index] = values_of(context, call->child[index + 1]);
    solver_watch(context->constraints->solver, values_of(context, call->child[0]).pointers, bind_target,
                 site);
}
