/* What statements do to pointers, and where the program starts. */
#include "analysis/memory/constraints.h"

#include "analysis/memory/cloning.h"
#include "analysis/memory/points_to.h"
#include "ir/walk.h"

enum { PAGE_BYTES = 4096 }; /* an address's bits below this say nothing of its object */

void constraints_expose(Solver *solver, Value value)
{
    if (value.type->kind == TYPE_RECORD)
        solver_load_data(solver, value.pointers, (Offsets){0}, MAX(value.type->size, 1));
    else
        solver_escape(solver, value.pointers);
}

static bool is_followed_as(const Type *type, Value value)
{
    return type->kind == TYPE_RECORD ? value.type->kind == TYPE_RECORD
                                     : type->kind == TYPE_POINTER && address_is_value(value.type);
}

void constraints_convert(Solver *solver, Pointers *to, const Type *type, Value value)
{
    bool is_followed = is_followed_as(type, value);

    if (!is_followed && type->kind != TYPE_VOID)
        constraints_expose(solver, value);
    if (to)
        solver_flow(solver, to, is_followed ? value.pointers : solver_unknown(solver), (Offsets){0});
}

typedef struct {
    Solver *solver;
    Pointers *to, *from;
    Offsets to_shift, from_shift;
} Copy;

static void copy_bytes(const Copy *copy, Offsets offsets, long size)
{
    if (size > 0)
        solver_store(copy->solver, copy->to, offsets_add(copy->to_shift, offsets), size,
                     solver_load(copy->solver, copy->from, offsets_add(copy->from_shift, offsets), size));
}

/* The type only says where to cut, so that fields stay apart. Every byte is copied whatever it holds. */
static void copy_parts(const Copy *copy, Offsets offsets, const Type *type)
{
    if (type->kind == TYPE_ARRAY && type->size > 0 && address_is_inside(type)) {
        Offsets elements = {.step = type->element->size, .span = type->size - type->element->size};
        copy_parts(copy, offsets_add(offsets, elements), type->element);
        return;
    }
    long done = 0;
    if (type->kind == TYPE_RECORD && !type->record->is_union) {
        each (const Field, field, type->record->fields) {
            if (field->type->size <= 0 || !address_is_inside(field->type))
                continue;
            copy_bytes(copy, offsets_add(offsets, (Offsets){.first = done}), field->offset - done);
            copy_parts(copy, offsets_add(offsets, (Offsets){.first = field->offset}), field->type);
            done = field->offset + field->type->size;
        }
    }
    copy_bytes(copy, offsets_add(offsets, (Offsets){.first = done}),
               type->size < 0 ? OFFSETS_FAR : type->size - done);
}

void constraints_copy(Solver *solver, Pointers *to, Offsets to_shift, Pointers *from, Offsets from_shift,
                      const Type *type)
{
    copy_parts(&(Copy){solver, to, from, to_shift, from_shift}, (Offsets){0}, type);
}

void constraints_assign(Solver *solver, Pointers *address, Offsets shift, const Type *type, Value value)
{
    if (!is_followed_as(type, value)) {
        constraints_expose(solver, value);
        solver_store_data(solver, address, shift, type->size > 0 ? type->size : OFFSETS_FAR);
    } else if (type->kind == TYPE_RECORD) {
        constraints_copy(solver, address, shift, value.pointers, (Offsets){0}, type);
    } else {
        solver_store(solver, address, shift, type->size, value.pointers);
    }
}

static void initialize(Context *context, Pointers *address, Offsets at, const Type *type, const Node *value)
{
    NodeKind kind = ir_strip_casts((Node *)value)->kind;

    if (value->kind == NODE_LIST) {
        each_child (entry, value) {
            Offsets inside = entry->value < 0 ? OFFSETS_ANY : (Offsets){.first = entry->value};
            initialize(context, address, offsets_add(at, inside), entry->child[0]->type, entry->child[0]);
        }
    } else if (type->kind == TYPE_POINTER ||
               (kind != NODE_INTEGER && kind != NODE_FLOAT && kind != NODE_STRING)) {
        constraints_assign(context->constraints->solver, address, at, type, values_of(context, value));
    }
}

static bool is_plain_number(const Variable *variable)
{
    return !variable->is_address_taken &&
           (variable->type->kind == TYPE_INTEGER || variable->type->kind == TYPE_FLOAT);
}

static void define(Context *context, const Variable *variable, const Node *initializer)
{
    if (is_plain_number(variable))
        return;
    Pointers *address = values_variable(context, variable);
    if (initializer)
        initialize(context, address, (Offsets){0}, variable->type, initializer);
}

/* Whether this access to a number could move the bytes of a pointer. */
static bool may_hide_pointer(const Context *context, const Node *lvalue)
{
    if (lvalue->kind == NODE_VARIABLE)
        return !is_plain_number(lvalue->variable);
    const Node pointer = {.kind = NODE_VARIABLE, .type = &(const Type){.kind = TYPE_POINTER}};
    return lvalue->type->kind != TYPE_FLOAT || !context->constraints->unit->dialect.strict_aliasing ||
           lvalue_types_may_alias(lvalue, &pointer);
}

static void access_data(Context *context, const Node *lvalue, Touch touch)
{
    if (lvalue->type->kind == TYPE_POINTER || lvalue->type->kind == TYPE_RECORD ||
        !may_hide_pointer(context, lvalue))
        return;
    Solver *solver = context->constraints->solver;
    Address address = address_of_lvalue(lvalue);
    Pointers *base = values_base(context, address);
    if (touch & TOUCH_READ)
        solver_load_data(solver, base, address.offsets, address_size(lvalue));
    if (touch & TOUCH_WRITE)
        solver_store_data(solver, base, address.offsets, address_size(lvalue));
}

static void assign(Context *context, const Node *assignment)
{
    const Node *target = assignment->child[0];

    if (target->type->kind != TYPE_POINTER && target->type->kind != TYPE_RECORD)
        return;
    Address address = address_of_lvalue(target);
    constraints_assign(context->constraints->solver, values_base(context, address), address.offsets,
                       target->type, values_of(context, assignment));
}

static void forgive_cast(Context *context, const Node *operand)
{
    while (operand && operand->kind == NODE_CAST && operand->type->kind == TYPE_INTEGER) {
        g_hash_table_add(context->constraints->harmless, (void *)operand);
        operand = operand->child[0];
    }
}

/* Comparing addresses, and testing their alignment, give no way back to the pointer. */
static void forgive_operands(Context *context, const Node *binary)
{
    const Node *right = ir_strip_casts(binary->child[1]);
    bool is_small = right->kind == NODE_INTEGER && right->value >= 0 && right->value <= PAGE_BYTES;

    if (binary->operation >= OP_LESS && binary->operation <= OP_NOT_EQUAL) {
        forgive_cast(context, binary->child[0]);
        forgive_cast(context, binary->child[1]);
    } else if ((binary->operation == OP_BIT_AND || binary->operation == OP_REMAINDER) && is_small) {
        forgive_cast(context, binary->child[0]);
    }
}

static void convert(Context *context, const Node *cast)
{
    if (cast->type->kind == TYPE_POINTER)
        forgive_cast(context, values_round_trip(cast));
    else if (cast->type->kind != TYPE_VOID && !cast->type->is_bool &&
             !type_equal(cast->type, cast->child[0]->type) &&
             !g_hash_table_contains(context->constraints->harmless, cast))
        constraints_expose(context->constraints->solver, values_of(context, cast->child[0]));
}

static bool expose_to_opaque(const Node *node, G_GNUC_UNUSED Touch touch, void *data)
{
    Context *context = data;
    Solver *solver = context->constraints->solver;

    if (node->variable)
        solver_escape(solver, values_variable(context, node->variable));
    else
        constraints_expose(solver, values_of(context, node));
    return node->kind != NODE_OPAQUE; /* which has its own turn */
}

static bool read_node(const Node *node, Touch touch, void *data)
{
    Context *context = data;

    if (touch != TOUCH_NONE)
        access_data(context, node, touch);
    if (node->kind == NODE_MEMBER && !ir_is_lvalue(node) && node->type->kind != TYPE_ARRAY)
        access_data(context, node, TOUCH_READ);
    switch (node->kind) {
    case NODE_DEFINITION:
    case NODE_COMPOUND:
        define(context, node->variable, node->count > 0 ? node->child[0] : NULL);
        break;
    case NODE_ASSIGN:
    case NODE_INCREMENT:
        assign(context, node);
        break;
    case NODE_BINARY:
        forgive_operands(context, node);
        break;
    case NODE_CAST:
        convert(context, node);
        break;
    case NODE_CALL:
        calls_add(context, node);
        break;
    case NODE_RETURN:
        if (node->count > 0 && node->child[0])
            constraints_convert(context->constraints->solver, context->result,
                                context->function->type->element, values_of(context, node->child[0]));
        break;
    case NODE_OPAQUE:
        each_child (child, node)
            address_walk(child, expose_to_opaque, context);
        break;
    default:
        break;
    }
    return true;
}

Context *constraints_new_context(Constraints *constraints, const Function *function)
{
    Context *context = arena_copy(&((Context){constraints, function, arena_table(), arena_table(), NULL}));

    if (!function)
        return context;
    const Type *result = function->type->element;
    if (result->kind == TYPE_POINTER || result->kind == TYPE_RECORD) {
        context->result = solver_pointers();
        values_add_copy(constraints, function, context->result);
    }
    g_queue_push_tail(&constraints->waiting, context);
    return context;
}

Context *constraints_shared_context(Constraints *constraints, const Function *function)
{
    Context *context = g_hash_table_lookup(constraints->shared, function);

    if (!context) {
        context = constraints_new_context(constraints, function);
        g_hash_table_insert(constraints->shared, (void *)function, context);
    }
    return context;
}

static void read_body(Context *context)
{
    each (const Variable, parameter, context->function->parameters)
        define(context, parameter, NULL);
    address_walk_function(context->function, read_node, context);
}

/* What the unit's text says about who can reach its functions and variables. */
typedef struct {
    GHashTable *callees;   /* the nodes that are called directly */
    GHashTable *mentioned; /* the Functions that are named elsewhere */
    GPtrArray *statics;    /* of Variable */
    bool has_hidden_calls; /* through an alias or a cleanup attribute, which do not say whom they call */
} Census;

static bool count_node(const Node *node, G_GNUC_UNUSED Touch touch, void *data)
{
    Census *census = data;

    if (node->kind == NODE_CALL)
        g_hash_table_add(census->callees, (void *)address_of_pointer(node->child[0]).base);
    if (node->kind == NODE_FUNCTION && !g_hash_table_contains(census->callees, node))
        g_hash_table_add(census->mentioned, node->function);
    return true;
}

static void count_variables(Census *census, const GPtrArray *variables)
{
    each (Variable, variable, variables) {
        if (variable->storage == STORAGE_AUTOMATIC) {
            census->has_hidden_calls |= variable->is_irregular;
            continue;
        }
        g_ptr_array_add(census->statics, variable);
        address_walk(variable->initializer, count_node, census);
    }
}

static bool is_called_from_outside(const Unit *unit, const Census *census, const Function *function)
{
    static const char *const replacements[] = {"main", "malloc", "calloc", "realloc", "free", NULL};

    if (function->is_external &&
        (!unit->dialect.is_whole_program || g_strv_contains(replacements, function->name)))
        return true;
    return function->is_address_taken &&
           (census->has_hidden_calls || !g_hash_table_contains(census->mentioned, function));
}

static void read_roots(Constraints *constraints)
{
    const Unit *unit = constraints->unit;
    Census census = {arena_table(), arena_table(), arena_list(), false};

    count_variables(&census, unit->globals);
    each (const Function, function, unit->functions) {
        if (function->body)
            count_variables(&census, function->locals);
        address_walk(function->body, count_node, &census);
        census.has_hidden_calls |= !function->body && !function->is_library && function->is_irregular;
    }
    each (const Variable, variable, census.statics) {
        define(constraints->statics, variable, variable->initializer);
        address_walk(variable->initializer, read_node, constraints->statics);
    }
    each (const Function, function, unit->functions) {
        if (function->body && is_called_from_outside(unit, &census, function))
            solver_escape(constraints->solver, values_function(constraints, function));
        else if (function->body && function->is_address_taken) /* it may also be a constructor */
            constraints_shared_context(constraints, function);
    }
}

Constraints *constraints_solve(const Unit *unit)
{
    Constraints *constraints = arena_new(Constraints);
    Solver *solver = solver_new(calls_from_outside, constraints);

    *constraints = (Constraints){.unit = unit,
                                 .solver = solver,
                                 .cloned = cloning_choose(unit),
                                 .shared = arena_table(),
                                 .identities = arena_table(),
                                 .copies = arena_table(),
                                 .harmless = arena_table(),
                                 .statics = constraints_new_context(constraints, NULL),
                                 .questions = constraints_new_context(constraints, NULL)};
    constraints->literals = solver_object(solver, OBJECT_CONSTANT);
    constraints->tables = solver_object(solver, OBJECT_CONSTANT);
    constraints->error_number = solver_object(solver, OBJECT_HEAP);
    solver_escape(solver, constraints->error_number->address);

    read_roots(constraints);
    for (solver_run(solver); constraints->waiting.length > 0; solver_run(solver))
        read_body(g_queue_pop_head(&constraints->waiting));
    solver_finish(solver);
    return constraints;
}
