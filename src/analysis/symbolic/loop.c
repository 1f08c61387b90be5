/* Reading loops: induction variables, and the bounds of counted loops. */
#include "analysis/symbolic/reader.h"
#include "ir/jumps.h"

static const double GUESSED_TRIPS = 16;

typedef struct {
    Variable *variable;
    Value start;
    const Polynomial *step; /* in bytes for a pointer */
    bool may_wrap;
    const Debt *debts;
} Stride;

typedef struct {
    const Node *node, *body;
    Node *repeated; /* the loop without its start */
    GPtrArray *assigned, *strides;
} Header;

/* Runs one iteration from unknown values, to see which variables it moves by a fixed amount. */
static void find_strides(Reader *reader, Header *header)
{
    const Binding *before = reader->bindings;
    bool skips = ir_find_exit(header->body, JUMP_CONTINUE), needs_body = false;
    g_autofree Value *initial = g_new0(Value, header->assigned->len + 1);

    reader_forget(reader, header->assigned);
    each (Variable, variable, header->assigned) {
        initial[variable_index] = reader_look_up(reader, variable);
        needs_body |= !skips && variable->type->kind != TYPE_FLOAT && ir_assigns(header->body, variable) &&
                      liveness_usage(header->repeated, variable).may_read_first;
    }
    reader->trials++;
    guint loops = reader->nest->loops->len, obligations = reader->nest->obligations->len;
    if (header->node->child[LOOP_CONDITION])
        expression_read(reader, header->node->child[LOOP_CONDITION]);
    if (needs_body)
        statement_read(reader, header->body);
    else
        reader_forget(reader, reader_assigned(header->body));
    if (header->node->child[LOOP_STEP])
        expression_read(reader, header->node->child[LOOP_STEP]);
    reader->trials--;
    g_ptr_array_set_size(reader->nest->loops, (int)loops);
    g_ptr_array_set_size(reader->nest->obligations, (int)obligations);

    const Binding *after = reader->bindings;
    each (Variable, variable, header->assigned) {
        reader->bindings = after;
        Value last = reader_look_up(reader, variable);
        const Polynomial *step = polynomial_subtract(last.number, initial[variable_index].number);
        if (last.base != initial[variable_index].base || !polynomial_is_invariant(step) ||
            variable->type->is_bool ||
            (last.base && !polynomial_divide_exactly(step, MAX(variable->type->element->size, 0))))
            continue;
        reader->bindings = before;
        Stride stride = {variable, reader_look_up(reader, variable), step, last.may_wrap, last.debts};
        g_ptr_array_add(header->strides, arena_copy(&stride));
    }
    reader->bindings = before;
}

static Node *integer_after(const Stride *stride, const Polynomial *number, const Polynomial *count)
{
    const Type *type = stride->variable->type;
    bool may_wrap = stride->may_wrap || stride->start.may_wrap;

    bool stays_small = labs(polynomial_content(stride->step, 0)) == 1 &&
                       (type->size < type_long.size || polynomial_is_constant(stride->step, NULL));

    if (polynomial_is_known(number) && !stride->start.debts && (!may_wrap || stays_small))
        return ir_convert(type, polynomial_code(number));
    Node *moved = ir_binary(OP_MULTIPLY, ir_convert(&type_unsigned_long, polynomial_code(count)),
                            ir_convert(&type_unsigned_long, polynomial_code(stride->step)));
    return ir_convert(type, ir_binary(OP_ADD, ir_convert(&type_unsigned_long, stride->start.closed), moved));
}

/* The variable's value after `count` iterations. */
static Value value_after(const Stride *stride, const Polynomial *count)
{
    const Polynomial *moved = polynomial_multiply(count, stride->step);
    Value value = stride->start;

    value.number = polynomial_add(value.number, moved);
    value.may_wrap |= stride->may_wrap;
    value.debts = debts_join(value.debts, stride->debts);
    value.test = NULL;
    if (!value.number || !value.closed)
        return (Value){0};
    if (value.base)
        value.closed = ir_binary(
            OP_ADD, value.closed,
            polynomial_code(polynomial_divide_exactly(moved, stride->variable->type->element->size)));
    else
        value.closed = integer_after(stride, value.number, count);
    value.code = value.closed;
    return value;
}

static Loop *loop_new(Reader *reader, const Header *header)
{
    Loop *loop = arena_new(Loop), *parent = reader->scope->loop;
    const Stride *leader = NULL;
    long step = 0;

    each (Stride, stride, header->strides)
        if (!leader && ir_mentions(header->node->child[LOOP_CONDITION], stride->variable))
            leader = stride;
    *loop = (Loop){header->node,
                   .parent = parent,
                   .depth = loop_depth(parent) + 1,
                   .name = leader ? leader->variable->name : "loop",
                   .first = polynomial_constant(0),
                   .inductions = arena_list(),
                   .is_in_callee = reader->callers->len > 0};
    if (leader && !leader->start.base && polynomial_is_constant(leader->step, &step) && labs(step) == 1 &&
        polynomial_is_affine(leader->start.number)) {
        loop->first = polynomial_scale(leader->start.number, step);
        loop->primary = step == 1 && !ir_assigns(header->node->child[LOOP_CONDITION], leader->variable)
                            ? leader->variable
                            : NULL;
    }
    Variable *counter = namer_variable(reader->nest->namer, arena_printf("%s_index", loop->name), &type_long);
    loop->counter =
        nest_symbol(reader->nest, (Symbol){SYMBOL_COUNTER, .code = ir_use(counter), .loop = loop});
    g_ptr_array_add(reader->nest->loops, loop);
    return loop;
}

/* The first value of the counter that fails `test`, which is known to be exact. */
static const Polynomial *limit_of(Reader *reader, const Loop *loop, const Test *test, Value *owed)
{
    const Node *site = loop->source->child[LOOP_CONDITION];
    long slope = 0;

    if (test->kind == TEST_AND)
        return value_minimum(reader, limit_of(reader, loop, test->left, owed),
                             limit_of(reader, loop, test->right, owed));
    if (test->kind == TEST_OR) {
        /* `a != b` is `a < b` if the counter starts at or below the value that makes them equal. */
        if (!polynomial_equal(polynomial_add(test->left->value, test->right->value),
                              polynomial_constant(-2)) ||
            !polynomial_is_constant(polynomial_coefficient(test->left->value, loop->counter), &slope) ||
            labs(slope) != 1 || reader_distrusts(reader, site))
            return NULL;
        const Polynomial *end = limit_of(reader, loop, slope < 0 ? test->left : test->right, owed);
        if (end)
            value_owe(reader, owed, polynomial_subtract(end, loop->first), NULL, site);
        return end;
    }
    if (!polynomial_is_constant(polynomial_coefficient(test->value, loop->counter), &slope) || slope >= 0)
        return NULL;
    const Polynomial *rest = polynomial_substitute(test->value, loop->counter, polynomial_constant(0));
    return polynomial_shift(value_floor(reader, rest, -slope, SYMBOL_FLOOR), 1);
}

/* `i < n` with a step that is known only at run time. */
static const Polynomial *limit_by_division(Reader *reader, const Header *header, Value *owed)
{
    const Node *condition = header->node->child[LOOP_CONDITION];

    if (condition->kind != NODE_BINARY ||
        (condition->operation != OP_LESS && condition->operation != OP_LESS_EQUAL) ||
        reader_distrusts(reader, condition) || ir_has_effects(condition))
        return NULL;
    each (Variable, variable, header->assigned)
        if (ir_mentions(condition->child[1], variable))
            return NULL;
    each (Stride, stride, header->strides) {
        if (condition->child[0]->variable != stride->variable || stride->start.base ||
            polynomial_is_constant(stride->step, NULL))
            continue;
        Value bound = value_exact(reader, expression_read(reader, condition->child[1]), condition);
        const Polynomial *reach =
            polynomial_add(polynomial_shift(bound.number, -(condition->operation == OP_LESS)), stride->step);
        const Polynomial *distance = polynomial_subtract(reach, stride->start.number);
        if (!polynomial_is_invariant(distance) || stride->start.may_wrap)
            return NULL;
        owed->debts = debts_join(bound.debts, debts_join(stride->start.debts, stride->debts));
        value_owe(reader, owed, polynomial_shift(stride->step, -1), NULL, condition);
        if (stride->may_wrap)
            value_owe(reader, owed, reach, stride->variable->type, condition);
        Node *step = polynomial_code(stride->step);
        Node *trips = ir_conditional(ir_binary(OP_GREATER, step, ir_long(0)),
                                     ir_binary(OP_DIVIDE, polynomial_code(distance), step), ir_long(0));
        return value_invariant(reader, trips, "trips", condition, true).number;
    }
    return NULL;
}

typedef struct {
    const Variable *variable, *counter;
} Choice;

static bool assigns_other_value(const Node *node, const void *data)
{
    const Choice *choice = data;

    return (node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT) &&
           node->child[0]->variable == choice->variable &&
           (node->operation != OP_NONE || node->child[1]->variable != choice->counter);
}

/* A variable that only ever takes the counter's value, as the place of a minimum does, stays in its range. */
static void bound_choices(Reader *reader, const Header *header, const Loop *loop, const Binding *before)
{
    each (Variable, variable,
          loop->primary && loop->end && !ir_assigns(header->body, loop->primary) ? header->assigned : NULL) {
        if (variable->type->kind != TYPE_INTEGER || !variable->type->is_signed ||
            !ir_assigns(header->body, variable) ||
            ir_find(header->repeated, assigns_other_value, &(Choice){variable, loop->primary}))
            continue;
        const Binding *now = reader->bindings;
        reader->bindings = before;
        Value start = reader_look_up(reader, variable);
        reader->bindings = now;
        const Polynomial *low = value_minimum(reader, polynomial_bound(start.number, false), loop->first);
        const Polynomial *high =
            value_maximum(reader, polynomial_bound(start.number, true), polynomial_shift(loop->end, -1));
        if (!start.may_wrap && !start.debts && low && high)
            reader_bind(reader, variable,
                        (Value){ir_use(variable), .number = value_between(reader, low, high)});
    }
}

static Node *bind_inductions(Reader *reader, const Header *header, const Polynomial *count)
{
    GPtrArray *assignments = arena_list();

    reader_forget(reader, header->assigned);
    each (Stride, stride, header->strides) {
        Value value = value_after(stride, count);
        if (!value.closed)
            continue;

        reader_bind(reader, stride->variable, value);
        g_ptr_array_add(assignments, ir_assign(ir_use(stride->variable), value.closed));
    }
    return ir_block(assignments);
}

static bool moves_only_inductions(const Node *code, const Loop *loop)
{
    each (Variable, variable, reader_assigned(code))
        if (!loop_induction(loop, variable))
            return false;
    return true;
}

/* Reads the condition at every value of the counter where the source tests it: from the first up to
 * and including the one that fails. Sets the loop's end, if it can. */
static Node *read_condition(Reader *reader, const Header *header, Loop *loop)
{
    const Node *condition = header->node->child[LOOP_CONDITION];
    const Polynomial *counter = polynomial_symbol(loop->counter),
                     *count = polynomial_subtract(counter, loop->first);
    Scope *outer = reader_narrow(reader, test_not_negative(count)), *tested = reader->scope;
    guint accesses = reader->nest->accesses->len;

    tested->loop = loop;
    Value value = condition ? expression_read(reader, condition) : (Value){0}, owed = {0};
    const Test *test = condition ? value_truth(reader, &value, condition) : NULL;
    reader->scope = outer;
    if (value.closed && header->node->kind != NODE_DO && moves_only_inductions(condition, loop)) {
        loop->end = test_is_exact(test) ? limit_of(reader, loop, test, &owed) : NULL;
        if (loop->end)
            owed.debts = debts_join(owed.debts, value.debts);
        else if (loop->first->count == 0)
            loop->end = limit_by_division(reader, header, &owed);
    }
    if (!polynomial_is_affine(loop->end)) {
        loop->end = NULL;
        return value.code;
    }
    value_commit(reader, &owed);
    const Test *reached = test_join(false, test_not_negative(polynomial_subtract(loop->end, counter)),
                                    test_not_negative(polynomial_scale(count, -1)));
    tested->test = test_join(true, tested->test, reached);

    /* The bound is loaded whenever the loop is reached. */
    for (guint index = accesses; index < reader->nest->accesses->len; index++) {
        Access *access = reader->nest->accesses->pdata[index];
        if (access->scope == tested && access->invariant)
            access->scope = outer;
    }
    each (Invariant, invariant, reader->nest->invariants)
        each (Use, use, invariant->uses)
            if (use->scope == tested)
                use->scope = outer;
    return value.code;
}

static void note_inductions(const Header *header, Loop *loop)
{
    const Polynomial *count = polynomial_subtract(polynomial_symbol(loop->counter), loop->first);

    each (Stride, stride, header->strides) {
        Induction induction = {stride->variable, value_after(stride, count).closed, NULL};
        if (induction.value)
            g_ptr_array_add(loop->inductions, arena_copy(&induction));
    }
}

static Node *read_body(Reader *reader, const Header *header, Loop *loop, Node *assignments)
{
    const Polynomial *counter = polynomial_symbol(loop->counter);
    const Test *started = test_not_negative(polynomial_subtract(counter, loop->first));
    const Test *unfinished = test_not_negative(polynomial_shift(polynomial_subtract(loop->end, counter), -1));
    double weight = reader->weight;

    reader_narrow(
        reader, test_join(true, started, loop->is_counted ? unfinished : test_join(true, unfinished, NULL)));
    reader->scope->loop = loop;
    long trips = NEST_LARGE_TRIPS;
    polynomial_gap(loop->end, loop->first, &trips);
    loop->visits = (loop->parent ? loop->parent->visits : 1) * weight * (double)MAX(trips, 1);
    loop->scope = reader->scope;
    reader->weight = 1;
    reader_charge(reader, 0.3);
    Node *body = statement_read(reader, header->body);
    reader->weight = weight;
    return ir_node(NODE_BLOCK, NULL, 2, assignments, body);
}

/* Binds what the loop leaves in its variables, and gives code that stores it. */
static Node *leave(Reader *reader, const Header *header, Loop *loop)
{
    const Node *condition = header->node->child[LOOP_CONDITION];
    const Polynomial *trips = polynomial_subtract(loop->end, loop->first);
    const Polynomial *count = value_maximum(reader, trips, polynomial_constant(0));
    const Binding *before = reader->bindings;
    Node *assignments = bind_inductions(reader, header, count);

    bound_choices(reader, header, loop, before);

    /* Without the maximum, an enclosing loop can see a fixed step. */
    if (!polynomial_is_constant(trips, NULL) && polynomial_is_invariant(trips) &&
        !reader_distrusts(reader, header->node))
        each (Stride, stride, header->strides) {
            Value value = reader_look_up(reader, stride->variable);
            value.number = value_after(stride, trips).number;
            value_owe(reader, &value, trips, NULL, header->node);
            if (value.number && value.closed)
                reader_bind(reader, stride->variable, value);
        }
    if (reader_assigned(condition)->len) {
        reader->trials++;
        assignments = ir_node(NODE_BLOCK, NULL, 2, assignments,
                              ir_node(NODE_EVALUATE, NULL, 1, expression_read(reader, condition).code));
        reader->trials--;
    }
    each (Induction, induction, loop->inductions)
        induction->last_value = reader_look_up(reader, induction->variable).closed;
    return assignments;
}

/* NULL, with nothing recorded, if the loop is not the root and its iterations are not known. */
static Node *read_known(Reader *reader, const Header *header)
{
    Nest *nest = reader->nest;
    const Node *step = header->node->child[LOOP_STEP];
    const Binding *before = reader->bindings;
    Scope *outer = reader->scope;
    guint accesses = nest->accesses->len, obligations = nest->obligations->len, hazards = nest->hazards->len;
    bool is_root = !outer->loop && !reader->trials,
         leaves = ir_find_exit(header->body, JUMPS_ALL & ~JUMP_CONTINUE);
    Loop *loop = loop_new(reader, header);

    note_inductions(header, loop);
    each (Stride, stride, header->strides)
        value_commit(reader, &(Value){.debts = stride->debts});
    Node *assignments =
        bind_inductions(reader, header, polynomial_subtract(polynomial_symbol(loop->counter), loop->first));
    Node *condition = read_condition(reader, header, loop);
    each (Variable, variable, reader_assigned(header->node->child[LOOP_CONDITION])) {
        Node *value = reader_look_up(reader, variable).closed;
        if (value)
            assignments = ir_node(NODE_BLOCK, NULL, 2, assignments, ir_assign(ir_use(variable), value));
        else
            loop->end = NULL;
    }
    loop->is_counted = loop->end && !leaves && moves_only_inductions(step, loop) &&
                       !ir_find_kind(step, NODE_CALL) && !ir_writes_memory(step) && !header->node->is_off;
    if (!loop->is_counted && !is_root) {
        g_ptr_array_set_size(nest->accesses, (int)accesses);
        g_ptr_array_set_size(nest->obligations, (int)obligations);
        g_ptr_array_set_size(nest->hazards, (int)hazards);
        g_ptr_array_remove(nest->loops, loop);
        each (Invariant, invariant, nest->invariants)
            each (Use, use, invariant->uses)
                if (use->scope && use->scope->loop == loop)
                    use->scope = NULL;
        reader->bindings = before;
        return NULL;
    }

    bound_choices(reader, header, loop, before);
    int first = (int)nest->accesses->len;
    double spent = reader->spent;
    Node *body = read_body(reader, header, loop, assignments);
    int end = (int)nest->accesses->len;
    if (ir_find_exit(header->body, JUMP_CONTINUE))
        reader_forget(reader, reader_assigned(header->body));
    Node *stepped = step ? expression_discard(reader, step).code : NULL;

    reader->scope = outer;
    reader->bindings = before;
    if (is_root)
        nest->root = loop;
    if (loop->is_counted)
        loop->code = ir_counted_loop(loop->counter->code->variable, polynomial_code(loop->first),
                                     polynomial_code(loop->end), body);
    else
        loop->code = ir_node(header->node->kind, NULL, 4, NULL, condition, stepped, body);
    loop->code->span = header->node->span;
    Piece *piece = statement_note(reader, loop->code, outer, (int)accesses);
    piece->loop = loop;
    piece->weight = reader->spent - spent;
    *statement_note(reader, body, loop->scope, first) =
        (Piece){loop->scope, .weight = piece->weight, .first = first, .end = end};
    return loop->is_counted ? ir_node(NODE_BLOCK, NULL, 2, loop->code, leave(reader, header, loop))
                            : loop->code;
}

/* In `for (k = start; k < end; k++)`, k stays between the two, whatever they are. */
static void bound_variables(Reader *reader, const Header *header)
{
    const Node *condition = header->node->child[LOOP_CONDITION];
    long step = 0;

    while (condition && condition->kind == NODE_BINARY && condition->operation == OP_AND)
        condition = condition->child[0];
    each (Stride, stride, header->strides) {
        const Value *start = &stride->start;
        if (!polynomial_is_constant(stride->step, &step) || stride->may_wrap || start->may_wrap ||
            start->debts || stride->debts)
            continue;
        const Polynomial *limit = NULL;
        if (condition && condition->kind == NODE_BINARY &&
            condition->child[0]->variable == stride->variable && header->node->kind != NODE_DO &&
            !start->base && !ir_has_effects(header->node->child[LOOP_CONDITION]) &&
            condition->operation == (step > 0 ? OP_LESS : OP_GREATER_EQUAL)) {
            reader->trials++;
            Value bound = expression_read(reader, condition->child[1]);
            reader->trials--;
            limit = bound.may_wrap || bound.debts ? NULL : polynomial_shift(bound.number, -(step > 0));
        }
        if (ir_assigns(header->node->child[LOOP_CONDITION], stride->variable))
            continue;
        const Polynomial *number = step > 0 ? value_between(reader, start->number, limit)
                                            : value_between(reader, limit, start->number);
        if (limit && labs(step) == 1 && condition == header->node->child[LOOP_CONDITION] &&
            !ir_find_exit(header->body, JUMPS_ALL) && !ir_assigns(header->body, stride->variable))
            number->term[0].factor[0]->sweep = reader->scope;
        reader_bind(reader, stride->variable,
                    (Value){ir_use(stride->variable), NULL, step ? number : start->number, start->base,
                            .row = start->row, .plane = start->plane});
    }
}

static Node *read_unknown(Reader *reader, const Header *header)
{
    const Node *node = header->node;
    Node *code = reader_copy(header->repeated);
    Scope *outer = reader_narrow(reader, NULL);
    double weight = reader->weight;

    reader->weight *= GUESSED_TRIPS;
    reader_forget(reader, header->assigned);
    if (node->child[LOOP_CONDITION])
        code->child[LOOP_CONDITION] = expression_read(reader, node->child[LOOP_CONDITION]).code;
    reader_forget(reader, header->assigned);
    bound_variables(reader, header);
    code->child[LOOP_BODY] = statement_read(reader, header->body);
    reader_forget(reader, header->assigned);
    if (node->child[LOOP_STEP])
        code->child[LOOP_STEP] = expression_discard(reader, node->child[LOOP_STEP]).code;
    reader_forget(reader, header->assigned);
    reader->weight = weight;
    reader->scope = outer;
    return code;
}

static bool runs_once(const Node *node)
{
    return ir_is_macro_wrapper(node) && !ir_find_exit(node->child[LOOP_BODY], JUMP_BREAK | JUMP_CONTINUE);
}

Node *loop_read(Reader *reader, const Node *node)
{
    if (reader->scope->loop && runs_once(node))
        return statement_read(reader, node->child[LOOP_BODY]);

    Node *start = statement_read(reader, node->child[LOOP_START]);
    Node *flat = ir_move_jumps_last(node->child[LOOP_BODY], NODE_CONTINUE);
    Header header = {node, flat ? flat : node->child[LOOP_BODY],
                     ir_with_child((Node *)node, LOOP_START, NULL), .strides = arena_list()};
    int first = (int)reader->nest->accesses->len;

    header.assigned = reader_assigned(header.repeated);
    if (node->kind != NODE_DO || !reader_assigned(node->child[LOOP_CONDITION])->len)
        find_strides(reader, &header);
    double spent = reader->spent;
    Node *code = read_known(reader, &header);
    if (!code)
        code = read_unknown(reader, &header);
    statement_note(reader, code, reader->scope, first)->weight = reader->spent - spent;
    return start ? ir_node(NODE_BLOCK, NULL, 2, start, code) : code;
}
