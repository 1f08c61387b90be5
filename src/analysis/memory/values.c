/* What expressions may point to. Reading one changes nothing, so questions use the same code. */
#include "analysis/memory/constraints.h"

#include "ir/walk.h"

void values_add_copy(Constraints *constraints, const void *key, Pointers *pointers)
{
    GPtrArray *copies = g_hash_table_lookup(constraints->copies, key);

    if (!copies) {
        copies = arena_list();
        g_hash_table_insert(constraints->copies, (void *)key, copies);
    }
    g_ptr_array_add(copies, pointers);
}

Pointers *values_of_all_copies(Constraints *constraints, const void *key)
{
    GPtrArray *copies = g_hash_table_lookup(constraints->copies, key);

    if (copies && copies->len > 1) {
        Pointers *all = solver_pointers();
        each (Pointers, copy, copies)
            solver_flow(constraints->solver, all, copy, (Offsets){0});
        g_ptr_array_set_size(copies, 0);
        g_ptr_array_add(copies, all);
    }
    return copies ? copies->pdata[0] : NULL;
}

Pointers *values_function(Constraints *constraints, const Function *function)
{
    Object *object = g_hash_table_lookup(constraints->identities, function);

    if (!object) {
        object = solver_object(constraints->solver, OBJECT_FUNCTION);
        object->function = function;
        g_hash_table_insert(constraints->identities, (void *)function, object);
    }
    return object->address;
}

static Object *variable_object(Constraints *constraints, const Variable *variable)
{
    Object *object = solver_object(constraints->solver, OBJECT_VARIABLE);

    object->variable = variable;
    object->is_read_only = variable->storage != STORAGE_AUTOMATIC && variable->is_defined &&
                           !variable->is_irregular && address_is_const(variable->type);
    return object;
}

static bool is_reached_by_name(const Unit *unit, const Variable *variable)
{
    return variable->is_irregular ||
           (variable->is_external && (!variable->is_defined || !unit->dialect.is_whole_program));
}

static Object *identity_of(Context *context, const Variable *variable)
{
    Constraints *constraints = context->constraints;
    Object *identity = g_hash_table_lookup(constraints->identities, variable);

    if (identity)
        return identity;
    identity = variable_object(constraints, variable);
    g_hash_table_insert(constraints->identities, (void *)variable, identity);
    if (is_reached_by_name(constraints->unit, variable))
        solver_escape(constraints->solver, identity->address);
    if (context == constraints->questions) /* new code, or a function that nothing calls */
        solver_store(constraints->solver, identity->address, OFFSETS_ANY, 1,
                     solver_anything(constraints->solver));
    return identity;
}

Pointers *values_variable(Context *context, const Variable *variable)
{
    Constraints *constraints = context->constraints;

    variable = address_source_variable(variable);
    Object *identity = identity_of(context, variable);
    if (variable->storage != STORAGE_AUTOMATIC) /* an irregular one may be another's alias */
        return variable->is_irregular ? solver_unknown(constraints->solver) : identity->address;
    if (context == constraints->questions) {
        Pointers *all = values_of_all_copies(constraints, variable);
        return all ? all : identity->address;
    }

    Object *object = g_hash_table_lookup(context->objects, variable);
    if (!object) {
        object = variable_object(constraints, variable);
        object->identity = identity;
        g_hash_table_insert(context->objects, (void *)variable, object);
        values_add_copy(constraints, variable, object->address);
        if (variable->is_irregular)
            solver_escape(constraints->solver, object->address);
    }
    return object->address;
}

static bool is_variable_part(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind != NODE_INTEGER && node->kind != NODE_CAST && node->kind != NODE_UNARY &&
           node->kind != NODE_BINARY;
}

const Node *values_round_trip(const Node *cast)
{
    const Node *node = cast->child[0];

    while (node->type->kind == TYPE_INTEGER && (node->kind == NODE_CAST || node->kind == NODE_BINARY)) {
        if (node->kind == NODE_CAST && address_is_value(node->child[0]->type))
            return node;
        if (node->kind == NODE_BINARY &&
            (node->operation > OP_BIT_XOR || ir_find(node->child[1], is_variable_part, NULL)))
            return NULL;
        node = node->child[0];
    }
    return NULL;
}

static Pointers *shifted(Solver *solver, Pointers *pointers, Offsets shift)
{
    if (!pointers || offsets_equal(shift, (Offsets){0}))
        return pointers;
    Pointers *result = solver_pointers();
    solver_flow(solver, result, pointers, shift);
    return result;
}

/* What the analysis does not follow: escaped pointers in the source, any pointer in new code. */
static Pointers *unfollowed(const Context *context, const Node *node)
{
    const Constraints *constraints = context->constraints;

    return context == constraints->questions && !node->origin ? solver_anything(constraints->solver)
                                                              : solver_unknown(constraints->solver);
}

static Pointers *value_of_cast(Context *context, const Node *cast)
{
    const Node *operand = cast->child[0];

    if (cast->type->kind == TYPE_RECORD)
        return type_equal(cast->type, operand->type) ? values_of(context, operand).pointers
                                                     : unfollowed(context, cast);
    if (address_is_null(operand))
        return NULL;
    const Node *inner = values_round_trip(cast);
    if (!inner)
        return unfollowed(context, cast);
    return shifted(context->constraints->solver, values_of(context, inner->child[0]).pointers, OFFSETS_ANY);
}

static Pointers *value_of_call(Context *context, const Node *call)
{
    Constraints *constraints = context->constraints;

    if (context == constraints->questions) {
        Pointers *all = values_of_all_copies(constraints, call->origin ? call->origin : call);
        return all ? all : solver_anything(constraints->solver);
    }
    Pointers *result = solver_pointers();
    values_add_copy(constraints, call->origin ? call->origin : call, result);
    return result;
}

static Pointers *value_of_last_statement(Context *context, const Node *statement)
{
    while (statement && statement->kind != NODE_EVALUATE)
        statement = statement->count > 0 ? statement->child[statement->count - 1] : NULL;
    return statement ? values_of(context, statement->child[0]).pointers : NULL;
}

/* For a pointer or a record that is no lvalue, and that address_of_pointer() cannot take apart. */
static Pointers *value_of_operation(Context *context, const Node *node)
{
    Solver *solver = context->constraints->solver;

    switch (node->kind) {
    case NODE_FUNCTION:
        return values_function(context->constraints, node->function);
    case NODE_INTEGER:
        return node->value == 0 ? NULL : unfollowed(context, node);
    case NODE_CAST:
        return value_of_cast(context, node);
    case NODE_CALL:
        return value_of_call(context, node);
    case NODE_STATEMENTS:
        return value_of_last_statement(context, node->child[0]);
    case NODE_CONDITIONAL: {
        Pointers *either = solver_pointers();
        solver_flow(solver, either, values_of(context, node->child[1]).pointers, (Offsets){0});
        solver_flow(solver, either, values_of(context, node->child[2]).pointers, (Offsets){0});
        return either;
    }
    case NODE_ASSIGN:
    case NODE_INCREMENT:
        if (node->operation == OP_NONE)
            return values_of(context, node->child[1]).pointers;
        return shifted(solver, values_of(context, node->child[0]).pointers,
                       (Offsets){.stride = address_stride(node->type)});
    default:
        if (node->kind == NODE_BINARY && node->operation == OP_COMMA)
            return values_of(context, node->child[1]).pointers;
        return unfollowed(context, node);
    }
}

Pointers *values_base(Context *context, Address address)
{
    const Node *base = address.base;

    if (address.is_object && (base->kind == NODE_VARIABLE || base->kind == NODE_COMPOUND))
        return values_variable(context, base->variable);
    if (base->kind == NODE_STRING)
        return context->constraints->literals->address;
    if (address.is_object && base->type->kind != TYPE_RECORD)
        return unfollowed(context, base);
    return values_of(context, base).pointers;
}

static Pointers *evaluate(Context *context, const Node *node)
{
    Solver *solver = context->constraints->solver;
    bool is_stored = ir_is_lvalue(node) || node->kind == NODE_MEMBER;
    Address address = is_stored ? address_of_lvalue(node) : address_of_pointer(node);

    if (is_stored && node->type->kind == TYPE_POINTER)
        return solver_load(solver, values_base(context, address), address.offsets, node->type->size);
    if (address.base == node && !address.is_object)
        return value_of_operation(context, node);
    return shifted(solver, values_base(context, address), address_kept(address));
}

Value values_of(Context *context, const Node *expression)
{
    const Type *type = expression->type;

    if (!type || (!address_is_value(type) && type->kind != TYPE_RECORD))
        return (Value){NULL, type ? type : &type_void};

    const void *key = expression->kind == NODE_VARIABLE ? (const void *)expression->variable : expression;
    void *pointers = NULL;
    if (!g_hash_table_lookup_extended(context->values, key, NULL, &pointers)) {
        pointers = evaluate(context, expression);
        g_hash_table_insert(context->values, (void *)key, pointers);
    }
    return (Value){pointers, type};
}
