/* Rewrites a source loop so that its work can be told from its state: the header's work moves into the body,
 * and `sum += f(next())` becomes `a = next(); b = f(a); sum += b`. */
#include "analysis/memory/address.h"
#include "ir/jumps.h"
#include "ir/walk.h"
#include "partition/pipeline.h"

enum { SMALLEST_TERM = 14, MOST_TERMS = 32, ERRNO_FLAGS = EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO };

typedef struct {
    const Nest *nest;
    Namer *namer;
    GPtrArray *statements; /* that go before the one in hand */
    GPtrArray *targets;    /* the lvalues that the one in hand assigns */
    Node *whole;           /* its expression */
} Isolator;

/* What some code does. A register has no places. */
typedef struct {
    const Variable *variable;
    const Places *places;
    bool is_write;
} Contact;

typedef struct {
    const Program *program;
    const Node *skipped;
    GPtrArray *contacts;
    EffectFlags flags;
} Footprint;

static bool is_itself(const Node *node, const void *other)
{
    return node == other;
}

/* The operations around the skipped node come after it anyway. */
static void trace(Footprint *footprint, const Node *parent, const Node *node)
{
    const Program *program = footprint->program;
    Touch touch = address_touch(parent, node);

    if (node == footprint->skipped)
        return;
    each_child (child, node)
        trace(footprint, node, child);
    if (footprint->skipped && ir_find(node, is_itself, footprint->skipped))
        return;
    if (touch && type_has_volatile_part(node->type))
        footprint->flags |= EFFECT_ORDERED;
    bool is_register = node->kind == NODE_VARIABLE && ir_is_register(node->variable);
    bool is_stored_last = footprint->skipped && parent && ir_find(parent, is_itself, footprint->skipped);
    if (touch && !(is_stored_last && touch == TOUCH_WRITE))
        g_ptr_array_add(
            footprint->contacts,
            arena_copy(&((Contact){is_register ? node->variable : NULL,
                                   is_register ? NULL : points_to_lvalue(program->points_to, node),
                                   touch & TOUCH_WRITE && !is_stored_last})));
    if (node->kind != NODE_CALL)
        return;
    const Effects *effects = effects_of_call(program->summaries, node);
    footprint->flags |= effects->flags;
    each (Effect, effect, effects->accesses)
        g_ptr_array_add(footprint->contacts,
                        arena_copy(&((Contact){NULL, effect->places, effect->is_write})));
}

static Footprint footprint_of(const Isolator *isolator, const Node *code, const Node *skipped)
{
    Footprint footprint = {isolator->nest->program, skipped, arena_list(), 0};

    trace(&footprint, NULL, code);
    footprint.flags &= ~(EFFECT_DEEP_STACK | EFFECT_ALLOCATES);
    if (!effects_errno_is_observed(footprint.program->summaries))
        footprint.flags &= ~ERRNO_FLAGS;
    return footprint;
}

/* Where C leaves the order open, the compiler's choice must not matter. */
static bool can_go_first(const Isolator *isolator, const Node *term)
{
    Footprint own = footprint_of(isolator, term, NULL), rest = footprint_of(isolator, isolator->whole, term);

    if ((own.flags | rest.flags) & (EFFECT_UNKNOWN | EFFECT_LEAVES | EFFECT_THREAD) ||
        (own.flags && rest.flags && (own.flags | rest.flags) != EFFECT_SETS_EDOM))
        return false;
    each (Contact, first, own.contacts)
        each (Contact, second, rest.contacts)
            if ((first->is_write || second->is_write) &&
                (first->places && second->places ? places_overlap(first->places, second->places)
                                                 : first->variable == second->variable))
                return false;
    return true;
}

static bool changes_state(const Node *node, const void *isolator)
{
    if (node->kind != NODE_CALL)
        return node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT;

    const Effects *effects = effects_of_call(((const Isolator *)isolator)->nest->program->summaries, node);
    each (Effect, effect, effects->accesses)
        if (effect->is_write)
            return true;
    return effects->flags & EFFECT_ORDERED;
}

static bool is_state(const Node *node, const void *isolator)
{
    each (Node, target, ((const Isolator *)isolator)->targets)
        if (ir_equal(node, target))
            return true;
    return changes_state(node, isolator);
}

static bool is_work(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_CALL || node->kind == NODE_INDEX || node->kind == NODE_DEREFERENCE ||
           (node->operation == OP_DIVIDE && ir_strip_casts(node->child[1])->kind != NODE_INTEGER);
}

/* A compiler may fuse a product with the sum around it, so they stay together. */
static bool is_product(Node *node)
{
    while (node->kind == NODE_UNARY || node->kind == NODE_CAST)
        node = node->child[0];
    return node->kind == NODE_BINARY && node->operation == OP_MULTIPLY && node->type->kind == TYPE_FLOAT;
}

static bool is_number(const Node *parent, const Node *node)
{
    return node->type && (node->type->kind == TYPE_INTEGER || node->type->kind == TYPE_FLOAT) &&
           (!ir_is_lvalue(node) || address_touch(parent, node) == TOUCH_READ) &&
           !(node->kind == NODE_MEMBER && node->field->is_bit_field);
}

static bool is_always_evaluated(const Node *node, int index)
{
    const Function *callee = node->kind == NODE_CALL ? node->child[0]->function : NULL;
    bool is_lazy = node->kind == NODE_CONDITIONAL ||
                   (node->kind == NODE_BINARY && node->operation >= OP_AND && node->operation <= OP_COMMA);

    return (!is_lazy || !index) && node->kind != NODE_SIZEOF && node->kind != NODE_COMPOUND &&
           node->kind != NODE_LIST && !(callee && g_str_has_prefix(callee->name, "__builtin")) &&
           !(node->kind == NODE_CAST && node->type->kind == TYPE_POINTER &&
             node->child[0]->type->kind == TYPE_INTEGER);
}

/* The innermost call that changes state. */
static Node *find_change(const Isolator *isolator, Node *node)
{
    each_child (child, node) {
        Node *found = is_always_evaluated(node, child_index) ? find_change(isolator, child) : NULL;
        if (found)
            return found;
        if (is_always_evaluated(node, child_index) && child->kind == NODE_CALL && is_number(node, child) &&
            changes_state(child, isolator) && can_go_first(isolator, child))
            return child;
    }
    return NULL;
}

/* The outermost expression that does work and touches no state; a product only if its factors cannot go. */
static Node *find_term(const Isolator *isolator, Node *node)
{
    each_child (child, node) {
        if (!is_always_evaluated(node, child_index))
            continue;
        bool is_term = is_number(node, child) && !ir_find(child, is_state, isolator) &&
                       (ir_find(child, is_work, NULL) || ir_size(child) >= SMALLEST_TERM) &&
                       can_go_first(isolator, child);
        Node *found = is_term && !is_product(child) ? child : find_term(isolator, child);
        if (found || (is_term && ir_find_kind(child, NODE_CALL)))
            return found ? found : child;
    }
    return NULL;
}

static bool is_temporary(const Nest *nest, const Node *target)
{
    return target->kind == NODE_VARIABLE && ir_is_register(target->variable) &&
           !g_ptr_array_find(nest->live, target->variable, NULL) &&
           !liveness_usage(nest->source->child[LOOP_BODY], target->variable).may_read_first;
}

static void find_targets(Isolator *isolator, Node *node)
{
    if ((node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) &&
        !is_temporary(isolator->nest, node->child[0]))
        g_ptr_array_add(isolator->targets, node->child[0]);
    each_child (child, node)
        find_targets(isolator, child);
}

static Node *isolate_terms(Isolator *isolator, Node *statement, Node *expression)
{
    bool is_plain = expression->kind == NODE_ASSIGN && is_temporary(isolator->nest, expression->child[0]);

    if (ir_find_kind(expression, NODE_STATEMENTS) || ir_find_kind(expression, NODE_OPAQUE))
        return expression;
    isolator->targets = arena_list();
    find_targets(isolator, statement);
    for (int count = 0; count < MOST_TERMS; count++) {
        isolator->whole = expression;
        Node *value = is_plain ? expression->child[1] : expression;
        Node *term = find_change(isolator, value);
        if (!term && ir_find(value, is_state, isolator))
            term = find_term(isolator, value);
        if (!term)
            break;
        Variable *variable = namer_variable(isolator->namer, "term", type_unqualified(term->type));
        g_ptr_array_add(isolator->statements, ir_declare(variable, term));
        expression = ir_replace(expression, term, ir_use(variable));
    }
    return expression;
}

static Node *isolate_block(Isolator *isolator, Node *code);

static Node *evaluation(Node *expression)
{
    Node *statement = ir_node(NODE_EVALUATE, NULL, 1, expression);

    statement->span = expression->span;
    return statement;
}

/* `a, b;` and the expressions behind assert(), as statements. */
static Node *as_statements(Node *code)
{
    Node *value = code->kind == NODE_EVALUATE ? code->child[0] : code;

    while (value->kind == NODE_CAST && value->type->kind == TYPE_VOID)
        value = value->child[0];
    if (value->kind == NODE_BINARY && value->operation == OP_COMMA)
        return ir_node(NODE_BLOCK, NULL, 2, evaluation(value->child[0]), evaluation(value->child[1]));
    if (value->kind == NODE_CONDITIONAL)
        return ir_if(value->child[0], evaluation(value->child[1]), evaluation(value->child[2]));
    return value->kind == NODE_STATEMENTS ? value->child[0] : code;
}

static void isolate(Isolator *isolator, Node *code)
{
    code = as_statements(code);
    const Node *definition =
        code->kind == NODE_DECLARATION && code->count ? code->child[code->count - 1] : code;

    if (definition->kind == NODE_DEFINITION && code->count > 1) {
        each_child (child, code)
            isolate(isolator, ir_node(NODE_DECLARATION, NULL, 1, child));
        return;
    }
    if (definition->kind == NODE_DEFINITION && definition->child[0] &&
        !ir_mentions(definition->child[0], definition->variable))
        code = ir_with_child(
            code, 0, ir_with_child(code->child[0], 0, isolate_terms(isolator, code, definition->child[0])));
    if (code->kind == NODE_EVALUATE || code->kind == NODE_IF)
        code = ir_with_child(code, 0, isolate_terms(isolator, code, code->child[0]));
    for (int arm = 1; code->kind == NODE_IF && arm <= 2 && code->child[arm]; arm++)
        code = ir_with_child(code, arm, isolate_block(isolator, code->child[arm]));
    if (code->kind == NODE_BLOCK)
        code = isolate_block(isolator, code);
    g_ptr_array_add(isolator->statements, code);
}

static Node *isolate_block(Isolator *isolator, Node *code)
{
    GPtrArray *outer = isolator->statements, *statements = arena_list();

    isolator->statements = statements;
    for (int index = 0; index < (code->kind == NODE_BLOCK ? code->count : 1); index++)
        isolate(isolator, code->kind == NODE_BLOCK ? code->child[index] : code);
    isolator->statements = outer;
    Node *block = ir_block(statements);
    block->span = code->span;
    return block;
}

/* Turns each `continue` into a flag that the rest of the body tests; NULL if one lies within a switch. */
static Node *without_continue(Node *code, Variable *skips)
{
    if (!ir_find_exit(code, JUMP_CONTINUE))
        return code;
    if (code->kind == NODE_CONTINUE)
        return ir_assign(ir_use(skips), ir_integer(&type_int, 1));
    if (code->kind == NODE_IF && !ir_find_exit(code->child[0], JUMP_CONTINUE)) {
        Node *then = without_continue(code->child[1], skips),
             *otherwise = without_continue(code->child[2], skips);
        return then && !otherwise == !code->child[2]
                   ? ir_with_child(ir_with_child(code, 1, then), 2, otherwise)
                   : NULL;
    }
    GPtrArray *head = arena_list(), *tail = arena_list(), *list = head;
    for (int index = 0; code->kind == NODE_BLOCK && index < code->count; index++) {
        Node *child = list == head ? without_continue(code->child[index], skips) : code->child[index];
        if (!child)
            return NULL;
        g_ptr_array_add(list, child);
        list = child == code->child[index] ? list : tail;
    }
    Node *rest = head->len ? without_continue(ir_block(tail), skips) : NULL;
    if (rest && tail->len)
        g_ptr_array_add(head, ir_if(ir_unary(OP_NOT, ir_use(skips)), rest, NULL));
    return rest ? ir_block(head) : NULL;
}

static Node *flat_body(Namer *namer, Node *body)
{
    Node *flat = ir_move_jumps_last(body, NODE_CONTINUE);

    if (flat)
        return flat;
    Variable *skips = namer_variable(namer, "skips", &type_int);
    flat = without_continue(body, skips);
    return flat ? ir_node(NODE_BLOCK, NULL, 2, ir_declare(skips, ir_integer(&type_int, 0)), flat) : NULL;
}

static Node *without_header(Node *loop, Node *body)
{
    Node *condition = loop->child[LOOP_CONDITION], *step = loop->child[LOOP_STEP], *plain = ir_copy(loop);
    bool moves = condition && (loop->kind == NODE_DO || ir_find_kind(condition, NODE_CALL));
    Node *test = moves ? ir_if(ir_unary(OP_NOT, condition), ir_node(NODE_BREAK, NULL, 0), NULL) : NULL;
    GPtrArray *statements = arena_list();

    g_ptr_array_add(statements, body);
    if (test) {
        test->span = condition->span;
        g_ptr_array_insert(statements, loop->kind == NODE_DO, test);
    }
    if (step)
        g_ptr_array_add(statements, evaluation(step));
    plain->kind = NODE_FOR;
    plain->child[LOOP_CONDITION] = moves ? NULL : condition;
    plain->child[LOOP_STEP] = NULL;
    plain->child[LOOP_BODY] = ir_block(statements);
    return plain;
}

typedef struct {
    Variable *variable, *current;
    GHashTable *values;
} Renaming;

static Node *record_writes(Node *node, void *data)
{
    const Renaming *renaming = data;

    if (node->kind != NODE_EVALUATE && !node->type && node->kind != NODE_DECLARATION)
        return NULL;
    Node *renamed = ir_substitute(node, renaming->values);
    if (node->kind != NODE_EVALUATE || !liveness_usage(node, renaming->variable).may_write)
        return renamed;
    Node *record = ir_assign(ir_use(renaming->variable), ir_use(renaming->current));
    record->span = node->span;
    return ir_node(NODE_BLOCK, NULL, 2, renamed, record);
}

/* Whether each write is a statement of its own that always writes, and lies in no inner loop. */
static bool has_plain_writes(const Node *code, const Variable *variable)
{
    if (!liveness_usage(code, variable).may_write)
        return true;
    if (code->kind == NODE_EVALUATE)
        return code->child[0]->kind == NODE_ASSIGN && code->child[0]->child[0]->variable == variable;
    each_child (child, code)
        if (!has_plain_writes(child, variable))
            return false;
    return code->kind == NODE_BLOCK || code->kind == NODE_IF;
}

/* A scalar that is only read after the loop needs its writes in order, but its readers need not wait for
 * that: they use a twin of the iteration's own. */
static Node *with_own_last_values(const Isolator *isolator, const Node *loop, Node *body)
{
    each (Variable, variable, isolator->nest->live) {
        if (variable->type->kind == TYPE_POINTER || !ir_mentions(body, variable) ||
            ir_mentions(loop->child[LOOP_CONDITION], variable) ||
            ir_mentions(loop->child[LOOP_STEP], variable) || liveness_usage(body, variable).may_read_first ||
            !has_plain_writes(body, variable))
            continue;
        Variable *current =
            namer_variable(isolator->namer, arena_printf("%s_now", variable->name), variable->type);
        Renaming renaming = {variable, current, arena_table()};
        current->origin = variable->origin ? variable->origin : variable;
        g_hash_table_insert(renaming.values, variable, ir_use(current));
        body = ir_node(NODE_BLOCK, NULL, 2, ir_declare(current, NULL),
                       ir_rewrite(body, record_writes, &renaming));
    }
    return body;
}

Node *pipeline_isolate(const Nest *nest)
{
    Node *loop = nest->source;
    Isolator isolator = {nest, .namer = namer_new(nest->program->unit)};

    each (Node, definition, ir_collect(loop, NODE_DEFINITION))
        g_hash_table_add(isolator.namer->taken, (void *)definition->variable->name);
    Node *body = flat_body(isolator.namer, with_own_last_values(&isolator, loop, loop->child[LOOP_BODY]));
    if (!body)
        return loop;
    loop = nest->root->is_counted ? ir_with_child(loop, LOOP_BODY, body) : without_header(loop, body);
    return ir_with_child(loop, LOOP_BODY, isolate_block(&isolator, loop->child[LOOP_BODY]));
}
