#include "analysis/kernels/gated.h"

#include "ir/update.h"
#include "ir/walk.h"

#include <string.h>

/* A value is the set of these that its gates choose among. Each operation that may be folded in has a bit. */
typedef guint32 Terms;
enum { FREE = 1, START = 2, DERIVED = 4, LOADED = 8, FOLDED = 16, MOST_SLOTS = 32 };

/* Slot 0 is the target's. Code that cannot be reached has no terms at all. */
typedef struct {
    Terms slot[MOST_SLOTS];
} State;

typedef struct {
    const Node *target;
    const Variable *variables[MOST_SLOTS];
    int slots;
    State now, breaks, continues, cases, exits;
    Gated result;
} Walk;

static Terms evaluate(Walk *walk, const Node *node);

static void join(State *state, const State *other)
{
    for (int index = 0; index < MOST_SLOTS; index++)
        state->slot[index] |= other->slot[index];
}

static Terms observe(Walk *walk, Terms terms)
{
    walk->result.is_observed |= (terms & ~FREE) != 0;
    return terms & ~FREE ? DERIVED | (terms & LOADED) : FREE;
}

static Terms *slot_of(Walk *walk, const Variable *variable, bool is_needed)
{
    for (int index = 0; index < walk->slots; index++)
        if (walk->variables[index] == variable)
            return &walk->now.slot[index];
    if (!is_needed || !ir_is_register(variable) || walk->slots == MOST_SLOTS)
        return NULL;
    walk->variables[walk->slots] = variable;
    return &walk->now.slot[walk->slots++];
}

static void bind(Walk *walk, const Variable *variable, Terms terms)
{
    Terms *slot = slot_of(walk, variable, terms & ~FREE);

    if (slot)
        *slot = terms;
    else
        observe(walk, terms);
}

static Terms fold(Walk *walk, Operation operation, const Node *const operands[2], const Terms terms[2],
                  const Type *type)
{
    Operation family = ir_update_family(operation);
    int side = terms[0] & ~FREE ? 0 : 1;

    if (family == OP_NONE || terms[!side] & ~FREE || terms[side] & ~(START | FOLDED << family) ||
        (side == 1 && operation == OP_SUBTRACT) || !ir_update_carries(type, walk->target->type))
        return observe(walk, terms[0] | terms[1]);
    walk->result.has_fixed_step &=
        !operands[!side] || ir_strip_casts((Node *)operands[!side])->kind == NODE_INTEGER;
    return FOLDED << family;
}

static Terms assign(Walk *walk, const Node *node)
{
    const Node *place = node->child[0], *operand = node->count > 1 ? node->child[1] : NULL;
    Terms terms = operand ? evaluate(walk, operand) : FREE;
    bool is_target = ir_equal(place, walk->target);
    Terms old = node->operation != OP_NONE || (!is_target && !place->variable) ? evaluate(walk, place) : FREE;

    if (node->operation != OP_NONE)
        terms = fold(walk, node->operation, (const Node *[]){place, operand}, (Terms[]){old, terms},
                     operand && place->type->kind != TYPE_POINTER ? operand->type : place->type);
    if (!ir_update_carries(place->type, walk->target->type))
        terms = observe(walk, terms);
    if (is_target)
        walk->now.slot[0] = terms;
    else if (place->kind == NODE_VARIABLE)
        bind(walk, place->variable, terms);
    else
        observe(walk, terms);
    return node->is_postfix ? old : terms;
}

static Terms gate(Walk *walk, const Node *condition, const Node *then, const Node *otherwise)
{
    observe(walk, evaluate(walk, condition));
    State fork = walk->now;
    Terms terms = evaluate(walk, then);
    State after_then = walk->now;

    walk->now = fork;
    terms |= evaluate(walk, otherwise);
    join(&walk->now, &after_then);
    return terms;
}

static Terms binary(Walk *walk, const Node *node)
{
    if (node->operation == OP_AND || node->operation == OP_OR)
        return observe(walk, gate(walk, node->child[0], node->child[1], NULL));

    Terms terms[2] = {evaluate(walk, node->child[0])};
    terms[1] = evaluate(walk, node->child[1]);
    if (node->operation == OP_COMMA)
        return terms[1];
    if (node->operation < OP_LESS || node->operation > OP_GREATER_EQUAL)
        return fold(walk, node->operation, (const Node *const *)node->child, terms, node->type);
    walk->result.is_compared |= ((terms[0] | terms[1]) & ~FREE) != 0;
    return FREE;
}

static Terms choose(Walk *walk, const Node *call)
{
    Terms terms = evaluate(walk, call->child[1]);

    terms |= evaluate(walk, call->child[2]);
    walk->result.is_compared |= (terms & ~FREE) != 0;
    return terms;
}

static void repeat(Walk *walk, const Node *loop)
{
    State breaks = walk->breaks, continues = walk->continues, top;

    evaluate(walk, loop->child[LOOP_START]);
    walk->breaks = walk->continues = (State){0};
    do {
        top = walk->now;
        if (loop->kind != NODE_DO) {
            observe(walk, evaluate(walk, loop->child[LOOP_CONDITION]));
            join(&walk->breaks, &walk->now);
        }
        evaluate(walk, loop->child[LOOP_BODY]);
        join(&walk->now, &walk->continues);
        evaluate(walk, loop->child[LOOP_STEP]);
        if (loop->kind == NODE_DO) {
            observe(walk, evaluate(walk, loop->child[LOOP_CONDITION]));
            join(&walk->breaks, &walk->now);
        }
        join(&walk->now, &top);
    } while (!ir_is_macro_wrapper(loop) && memcmp(&top, &walk->now, sizeof top) != 0);
    walk->now = walk->breaks;
    walk->breaks = breaks;
    walk->continues = continues;
}

static void branch(Walk *walk, const Node *node)
{
    State breaks = walk->breaks, cases = walk->cases;

    observe(walk, evaluate(walk, node->child[0]));
    walk->breaks = walk->cases = walk->now;
    evaluate(walk, node->child[1]);
    join(&walk->now, &walk->breaks);
    walk->breaks = breaks;
    walk->cases = cases;
}

static void jump(Walk *walk, const Node *node)
{
    each_child (child, node)
        observe(walk, evaluate(walk, child));
    join(node->kind == NODE_BREAK      ? &walk->breaks
         : node->kind == NODE_CONTINUE ? &walk->continues
                                       : &walk->exits,
         &walk->now);
    walk->now = (State){0};
}

static void define(Walk *walk, const Node *node)
{
    for (const Type *type = node->variable->type; type; type = type->element)
        observe(walk, evaluate(walk, type->length_code));
    bind(walk, node->variable, evaluate(walk, node->child[0]));
}

/* A statement gives the value that a statement expression would take from it. */
static Terms execute(Walk *walk, const Node *node)
{
    Terms terms = FREE;

    if (node->kind == NODE_IF) {
        gate(walk, node->child[0], node->child[1], node->child[2]);
    } else if (ir_is_loop(node)) {
        repeat(walk, node);
    } else if (node->kind == NODE_SWITCH) {
        branch(walk, node);
    } else if (node->kind == NODE_DEFINITION && node->variable) {
        define(walk, node);
    } else if (node->kind >= NODE_GOTO && node->kind <= NODE_RETURN) {
        jump(walk, node);
    } else {
        if (node->kind == NODE_CASE)
            join(&walk->now, &walk->cases);
        each_child (child, node) {
            terms = evaluate(walk, child);
            if (node->kind == NODE_DECLARATION)
                observe(walk, terms);
        }
    }
    return terms;
}

static Terms evaluate(Walk *walk, const Node *node)
{
    if (!node)
        return FREE;
    if (node->kind <= NODE_RETURN)
        return execute(walk, node);
    if (ir_equal(node, walk->target))
        return walk->now.slot[0];
    if (node->kind == NODE_VARIABLE) {
        const Terms *slot = slot_of(walk, node->variable, false);
        return slot ? *slot : FREE;
    }
    if (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT)
        return assign(walk, node);
    if (node->kind == NODE_BINARY)
        return binary(walk, node);
    if (node->kind == NODE_CONDITIONAL)
        return gate(walk, node->child[0], node->child[1], node->child[2]);
    if (ir_is_extremum_call(node))
        return choose(walk, node);

    bool passes = node->count == 1 && (node->kind == NODE_CAST || node->kind == NODE_STATEMENTS);
    Terms terms = 0;
    each_child (child, node)
        terms |= evaluate(walk, child);
    if (passes && node->type->kind == TYPE_VOID)
        return FREE;
    if (passes && ir_update_carries(node->type, walk->target->type))
        return terms;
    terms = observe(walk, terms);
    return terms != FREE && (node->kind == NODE_INDEX || node->kind == NODE_DEREFERENCE) ? LOADED : terms;
}

static bool defines(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable;
}

Gated gated_value(const Node *code, const Node *target)
{
    Walk walk = {target, {target->variable}, 1, .result.has_fixed_step = true};

    for (int index = 0; index < MOST_SLOTS; index++)
        walk.now.slot[index] = index ? FREE : START;
    evaluate(&walk, code);
    join(&walk.now, &walk.continues);

    Terms last = walk.now.slot[0];
    for (Operation operation = OP_ADD; operation <= OP_BIT_XOR; operation++)
        if ((last & ~START) == (Terms)FOLDED << operation)
            walk.result.operation = operation;
    walk.result.may_keep = last & START;
    walk.result.selects = last == (START | FREE);
    walk.result.follows_link = last & LOADED;
    for (int index = 1; index < walk.slots; index++)
        walk.result.is_observed |= !ir_find(code, defines, walk.variables[index]);
    return walk.result;
}
