/* Calls: a small callee is read in place with its arguments' values, any other by its summary. */
#include "analysis/memory/library.h"
#include "analysis/symbolic/reader.h"
#include "ir/jumps.h"

enum { DEEPEST_CALL = 8, LARGEST_CALLEE = 6000, LARGEST_PURE_CALLEE = 200 };
static const double GUESSED_TRIPS = 16, MOST_CYCLES = 1e5;

static bool resists_reading(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_LABEL || node->kind == NODE_OPAQUE || node->is_openmp ||
           (node->kind == NODE_CAST && node->count > 1);
}

static bool can_enter(const Reader *reader, const Node *call, const Effects *effects)
{
    const Function *callee = call->child[0]->function;

    if (!callee || !callee->body || callee->is_replaceable || callee->is_variadic || callee->is_irregular ||
        (int)callee->parameters->len != call->count - 1 || effects->flags & EFFECT_UNKNOWN ||
        summaries_is_quiet(reader->nest->program->summaries, call) || reader->trials ||
        reader->callers->len >= DEEPEST_CALL || callee == reader->nest->function ||
        g_ptr_array_find(reader->callers, callee, NULL))
        return false;
    each (Variable, parameter, callee->parameters) {
        const Type *given = call->child[parameter_index + 1]->type;
        if (given->kind != parameter->type->kind || given->size != parameter->type->size)
            return false;
    }
    int size = ir_size(callee->body);
    bool matters =
        effects->accesses->len || size <= LARGEST_PURE_CALLEE || ir_find_kind(callee->body, NODE_FOR);
    return matters && size <= LARGEST_CALLEE && 20L * size < reader->fuel &&
           !ir_find(callee->body, resists_reading, NULL);
}

static Value enter(Reader *reader, const Node *call, const Value *arguments, Value value)
{
    Function *callee = call->child[0]->function;
    const Binding *bindings = reader->bindings;
    Scope *scope = reader->scope;
    Node *flat = ir_move_jumps_last(callee->body, NODE_RETURN), *body = flat ? flat : callee->body;

    g_ptr_array_add(reader->callers, callee);
    each (Variable, parameter, callee->parameters) {
        place_declare(reader, parameter);
        if (ir_is_register(parameter))
            reader_bind(reader, parameter,
                        arithmetic_convert(reader, call, parameter->type, arguments[parameter_index]));
        else
            value_expose(&arguments[parameter_index]);
    }
    statement_read(reader, body);
    bool has_one_result = ir_collect(body, NODE_RETURN)->len == 1 && body->count &&
                          body->child[body->count - 1]->kind == NODE_RETURN;
    if (has_one_result && reader->returned.number &&
        !(reader->returned.base && reader->returned.base->is_hidden)) {
        Node *code = value.code;
        value = reader->returned;
        value.code = code;
        value.closed = NULL;
    }
    g_ptr_array_remove_index(reader->callers, reader->callers->len - 1);
    reader->bindings = bindings;
    reader->scope = scope;
    return value;
}

static double guess_cycles(const Node *node, int depth)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;
    double cycles = 0.15;

    each_child (child, node)
        cycles += guess_cycles(child, depth);
    if (callee)
        cycles += callee->body && depth < 3 ? guess_cycles(callee->body, depth + 1)
                                            : MAX(effects_library_cycles(callee), 10);
    return MIN(ir_is_loop(node) ? cycles * GUESSED_TRIPS : cycles, MOST_CYCLES);
}

/* As memset and memcpy do with a constant size. */
static bool fills_exactly(const Node *call, long size)
{
    const Function *callee = call->child[0]->function;
    const LibraryCall *library = callee && callee->is_library ? library_call(callee, call) : NULL;

    return library && library->size_argument >= 0 && library->size == size;
}

static void apply_effect(Reader *reader, const Node *call, const Value *arguments, const Effect *effect)
{
    Value place = {.base = arena_new(Base)};

    if (effect->argument >= 0 && effect->argument < call->count - 1 && arguments[effect->argument].base) {
        place = arguments[effect->argument];
    } else if (effect->variable) {
        place.base = reader_base(
            reader, (Base){BASE_OBJECT, effect->variable, .code = ir_address(ir_use(effect->variable))});
        place.base->is_named_by_callee = true;
    }
    place.code = place.closed = NULL;

    Access *access = place_access(reader, call, &place, effect->is_write);
    access->places = effect->places;
    access->call = call;
    access->argument = effect->argument;
    if (effect->site)
        access->site = effect->site;
    if (place.number && effect->size > 0) {
        access->offset = polynomial_shift(place.number, effect->offset);
        access->size = polynomial_constant(effect->size);
        access->is_certain = fills_exactly(call, effect->size);
    } else if (place.number && effect->size_argument >= 0 && arguments[effect->size_argument].number) {
        Value size =
            value_exact(reader, arguments[effect->size_argument], call->child[effect->size_argument + 1]);
        value_commit(reader, &size);
        access->offset = place.number;
        access->size = size.number;
        access->is_certain = call->child[0]->function && call->child[0]->function->is_library;
    }
    if (!access->offset || !access->size)
        access->offset = access->size = NULL;
}

static bool allocates(const Function *callee)
{
    return callee && callee->is_library &&
           (g_str_equal(callee->name, "malloc") || g_str_equal(callee->name, "calloc"));
}

Value call_read(Reader *reader, const Node *call)
{
    g_autofree Value *arguments = g_new0(Value, call->count);
    Node *code = reader_copy(call);

    code->child[0] = expression_read(reader, call->child[0]).code;
    for (int index = 1; index < call->count; index++) {
        arguments[index - 1] = expression_read(reader, call->child[index]);
        code->child[index] = arguments[index - 1].code;
    }
    Value value = value_unknown(reader, code);
    if (reader->trials)
        return value;

    const Effects *effects = effects_of_call(reader->nest->program->summaries, call);
    reader_hazard(reader, effects->flags, call, NULL);
    reader->nest->may_exit |= (effects->flags & (EFFECT_LEAVES | EFFECT_UNKNOWN)) != 0;
    if (can_enter(reader, call, effects))
        return enter(reader, call, arguments, value);

    const Function *callee = call->child[0]->function;
    for (int index = 0; index < call->count - 1 && !(callee && callee->is_library); index++)
        value_expose(&arguments[index]);
    reader_charge(reader, guess_cycles(call, 0));
    each (Effect, effect, effects->accesses)
        apply_effect(reader, call, arguments, effect);
    if (value.base && allocates(callee))
        *value.base = (Base){BASE_FRESH, .code = code, .home = reader->scope->loop};
    return value;
}
