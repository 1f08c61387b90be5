#include "analysis/footprint/visit.h"

#include <string.h>

#include "analysis/graph/polyhedra.h"
#include "analysis/memory/library.h"
#include "ir/walk.h"

enum { MOST_STEPS = 150000, DEEPEST_CALL = 6 };

GPtrArray *path_alone(const Path *path)
{
    GPtrArray *paths = arena_list();

    if (path)
        g_ptr_array_add(paths, (void *)path);
    return paths;
}

void path_gather(GPtrArray *paths, const GPtrArray *more)
{
    g_ptr_array_extend(paths, (GPtrArray *)more, NULL, NULL);
}

Path *path_with(const Path *path, Content result)
{
    Path *next = arena_copy(path);

    next->result = result;
    return next;
}

Path *path_assume(const Path *path, const Linear *form)
{
    if (!path || (linear_is_constant(form) && form->constant < 0))
        return NULL;
    Path *next = arena_copy(path);

    next->facts = facts_add(path->facts, form);
    return next->facts == path->facts || facts_are_possible(next->facts) ? next : NULL;
}

static int find_binding(const Path *path, const Variable *variable)
{
    int index = 0;

    while (index < path->bound && path->bindings[index].variable != variable)
        index++;
    return index;
}

Path *path_bind(const Path *path, const Variable *variable, Content content)
{
    Path *next = arena_copy(path);
    Binding *bindings = arena_allocate((size_t)(path->bound + 1) * sizeof(Binding));
    int place = find_binding(path, variable);

    for (int index = 0; index < path->bound; index++)
        bindings[index] = path->bindings[index];
    bindings[place] = (Binding){variable, content};
    next->bindings = bindings;
    next->bound = MAX(path->bound, place + 1);
    return next;
}

const Content *path_find(const Path *path, const Variable *variable)
{
    int place = find_binding(path, variable);

    return place < path->bound ? &path->bindings[place].content : NULL;
}

bool visit_holds_value(const Variable *variable)
{
    return variable->storage == STORAGE_AUTOMATIC && !variable->is_address_taken && !variable->is_irregular &&
           variable->type->kind != TYPE_ARRAY && !variable->type->is_volatile;
}

static Content new_object(void)
{
    return (Content){linear_constant(0), .base = arena_new(Anchor)};
}

Path *visit_define(Visitor *visitor, const Path *path, const Variable *variable, Content value)
{
    if (!value.number && !value.base && !value.token.number)
        value = visit_unknown(visitor);
    return path_bind(path, variable, visit_holds_value(variable) ? value : new_object());
}

static const Anchor *intern(Visitor *visitor, Anchor wanted)
{
    each (Anchor, base, visitor->bases)
        if (base->variable == wanted.variable && base->is_pointee == wanted.is_pointee &&
            base->field == wanted.field)
            return base;
    Anchor *base = arena_copy(&wanted);
    g_ptr_array_add(visitor->bases, base);
    return base;
}

const Anchor *visit_base(Visitor *visitor, Variable *variable, bool is_pointee)
{
    return intern(visitor, (Anchor){variable, is_pointee, NULL});
}

Content visit_member_base(Visitor *visitor, Content record, const Field *field)
{
    const Anchor *base = record.base;

    if (!base || !base->variable || base->field || !field->name ||
        !linear_equal(record.number, linear_constant(0)))
        return visit_unknown(visitor);
    const Type *type = base->is_pointee ? base->variable->type->element : base->variable->type;
    if (!type->record || type->record->is_union || !g_ptr_array_find(type->record->fields, field, NULL))
        return visit_unknown(visitor);
    return (Content){linear_constant(0),
                     .base = intern(visitor, (Anchor){base->variable, base->is_pointee, field})};
}

Content visit_unknown(Visitor *visitor)
{
    return (Content){.token = {++visitor->tokens, NULL}};
}

GPtrArray *visit_give_up(Visitor *visitor, const char *obstacle, const Node *site)
{
    if (!visitor->obstacle) {
        visitor->obstacle = obstacle;
        visitor->site = site;
    }
    return arena_list();
}

bool visit_goes_on(Visitor *visitor)
{
    if (++visitor->steps > MOST_STEPS || polyhedra_failed())
        visit_give_up(visitor, "the function has too many paths to find the memory that it touches", NULL);
    return !visitor->obstacle;
}

static bool is_hard_to_follow(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_GOTO || node->kind == NODE_OPAQUE || node->kind == NODE_STATEMENTS;
}

static bool fits(const Function *callee, const Node *call)
{
    if (!callee->body || callee->is_replaceable || callee->is_irregular || callee->is_variadic ||
        call->count - 1 != (int)callee->parameters->len || !type_equal(callee->type->element, call->type))
        return false;
    each (Variable, parameter, callee->parameters)
        if (!type_equal(parameter->type, call->child[parameter_index + 1]->type) ||
            (type_has_variable_size(parameter->type)))
            return false;
    return true;
}

static GPtrArray *descend(Visitor *visitor, const Path *path, const Node *call, const Content *operands)
{
    Content *arguments = arena_duplicate(operands, (size_t)call->count * sizeof(Content));

    for (int index = 1; index < call->count; index++)
        if (call->child[index]->type->kind == TYPE_INTEGER)
            arguments[index].number =
                integer_exact(visitor, path, arguments[index].number, call->child[index]->type);
    g_ptr_array_add(visitor->descents, arena_copy(&((Descent){path, arguments + 1, call})));
    return path_alone(path_with(contents_forget(path), visit_unknown(visitor)));
}

static GPtrArray *enter(Visitor *visitor, const Path *path, const Function *callee, const Content *operands)
{
    Jumped outer = visitor->jumped;
    const Path *inside = path;
    GPtrArray *ends = arena_list(), *results = arena_list();

    each (Variable, parameter, callee->parameters)
        inside = visit_define(visitor, inside, parameter, operands[parameter_index + 1]);
    visitor->jumped = (Jumped){.returns = ends};
    g_ptr_array_add(visitor->entered, (void *)callee);
    each (Path, end, visit_statement(visitor, inside, callee->body))
        g_ptr_array_add(ends, path_with(end, visit_unknown(visitor)));
    g_ptr_array_remove(visitor->entered, (void *)callee);
    visitor->jumped = outer;

    /* It has changed none of its caller's bindings. */
    if (callee->type->element->kind == TYPE_VOID && !visitor->follows_contents && ends->len)
        return path_alone(contents_forget(path));
    each (Path, end, ends) {
        Path *result = arena_copy(end);
        result->bound = path->bound;
        g_ptr_array_add(results, result);
    }
    return results;
}

static Touch touch_of_effect(const Visitor *visitor, const Path *path, const Node *call,
                             const Content *operands, const Effect *effect)
{
    Touch touch = {path->facts, .is_write = effect->is_write, .site = call, .places = effect->places};

    if (effect->argument < 0 || effect->argument + 1 >= call->count)
        return touch;
    touch.address = operands[effect->argument + 1];
    if (effect->size > 0) {
        touch.address.number = linear_shift(touch.address.number, effect->offset);
        touch.size = linear_constant(effect->size);
    } else if (effect->size_argument >= 0) {
        touch.size = integer_exact(visitor, path, operands[effect->size_argument + 1].number,
                                   call->child[effect->size_argument + 1]->type);
    }
    return touch;
}

static GPtrArray *summarize(Visitor *visitor, const Path *path, const Node *call, const Content *operands)
{
    const Function *callee = call->child[0]->function;
    const LibraryCall *library = callee && !callee->body ? library_call(callee, call) : NULL;
    Content result = library && library->result == RESULT_NEW ? new_object() : visit_unknown(visitor);

    if (callee && g_str_equal(callee->name, "__builtin_expect"))
        result = operands[1];
    each (Effect, effect, effects_of_call(visitor->program->summaries, call)->accesses) {
        Touch touch = touch_of_effect(visitor, path, call, operands, effect);
        g_ptr_array_add(visitor->touches, arena_copy(&touch));
        if (effect->is_write)
            path = contents_forget(path);
    }
    return path_alone(path_with(path, result));
}

/* The first operand is the callee. */
GPtrArray *visit_call(Visitor *visitor, const Path *path, const Node *call, const Content *operands)
{
    const Function *named = call->child[0]->function;
    const GPtrArray *callees = named ? NULL : points_to_callees(visitor->program->points_to, call);
    const Function *callee = callees && callees->len == 1 ? callees->pdata[0] : named;

    if (!callee || !fits(callee, call))
        return summarize(visitor, path, call, operands);
    if (callee == visitor->function)
        return descend(visitor, path, call, operands);
    if (visitor->entered->len >= DEEPEST_CALL || g_ptr_array_find(visitor->entered, callee, NULL) ||
        ir_find(callee->body, is_hard_to_follow, NULL))
        return summarize(visitor, path, call, operands);
    return enter(visitor, path, callee, operands);
}
