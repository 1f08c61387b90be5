/* Reading statements other than loops. */
#include "analysis/symbolic/reader.h"
#include "ir/jumps.h"

Piece *statement_note(Reader *reader, Node *code, Scope *scope, int first)
{
    Piece *piece = g_hash_table_lookup(reader->nest->pieces, code);

    if (!piece) {
        piece = arena_new(Piece);
        g_hash_table_insert(reader->nest->pieces, code, piece);
    }
    piece->scope = scope;
    piece->first = first;
    piece->end = (int)reader->nest->accesses->len;
    return piece;
}

/* What follows a jump that may be taken runs only sometimes. */
static Node *read_block(Reader *reader, const Node *node)
{
    Node *code = reader_copy(node);
    Scope *scope = reader->scope;

    each_child (child, node) {
        code->child[child_index] = statement_read(reader, child);
        if (ir_find_exit(child, JUMPS_ALL))
            reader_narrow(reader, NULL);
    }
    reader->scope = scope;
    return code;
}

static Node *read_definition(Reader *reader, const Node *node)
{
    Variable *variable = node->variable;
    Node *code = reader_copy(node), *use = ir_use(variable);

    use->span = node->span;
    place_declare(reader, variable);
    if (type_has_variable_size(variable->type) && variable->type->kind == TYPE_ARRAY)
        reader_hazard(reader, EFFECT_DEEP_STACK, node, NULL);
    if (variable->storage == STORAGE_AUTOMATIC && variable->type->size > 256L * 1024)
        reader_hazard(reader, EFFECT_DEEP_STACK, node, NULL);
    if (ir_is_register(variable))
        reader_bind(reader, variable, value_unknown(reader, use));
    if (!node->child[0])
        return code;

    Value initial = expression_read(reader, node->child[0]);
    code->child[0] = initial.code;
    if (!ir_is_register(variable)) {
        value_expose(&initial);
        Value place = place_read(reader, use);
        place_access(reader, use, &place, true);
    } else if (node->child[0]->kind != NODE_LIST) {
        reader_bind(reader, variable, initial);
    }
    return code;
}

static Node *read_arm(Reader *reader, const Test *test, const Node *arm)
{
    Scope *outer = reader_narrow(reader, test);
    Node *code = statement_read(reader, arm);

    reader->scope = outer;
    return code;
}

static Node *read_if(Reader *reader, const Node *node)
{
    Node *code = reader_copy(node);
    Value condition = expression_read(reader, node->child[0]);
    const Test *test = reader->is_coarse ? NULL : value_truth(reader, &condition, node->child[0]);
    const Binding *fork = reader->bindings;

    if (test)
        value_commit(reader, &condition);
    reader_charge(reader, 1);
    code->child[0] = condition.code;
    code->child[1] = read_arm(reader, test, node->child[1]);
    const Binding *after_then = reader->bindings;
    reader->bindings = fork;
    code->child[2] = read_arm(reader, test_not(test), node->child[2]);
    reader_merge(reader, fork, after_then);
    statement_note(reader, code, reader->scope, 0)->is_affine =
        test_is_exact(test) && !ir_has_effects(node->child[0]);
    return code;
}

static bool is_case(const Node *node)
{
    return node->kind == NODE_CASE;
}

/* Each case starts with nothing known of what the switch assigns or declares. */
static Node *read_switch(Reader *reader, const Node *node)
{
    const Node *body = node->child[1];
    Node *code = reader_copy(node), *cases = reader_copy(body);
    GPtrArray *assigned = reader_assigned(body);
    guint labels = 0;

    code->child[0] = expression_read(reader, node->child[0]).code;
    code->child[1] = cases;
    if (body->kind != NODE_BLOCK) {
        reader_give_up(reader, node, "a switch without braces is not modelled");
        return code;
    }
    Scope *outer = reader->scope;
    each_child (child, body) {
        for (const Node *label = child; is_case(label); label = label->child[2])
            labels++;
        if (child->kind == NODE_DECLARATION)
            each_child (definition, child)
                if (definition->variable && ir_is_register(definition->variable))
                    g_ptr_array_add(assigned, definition->variable);
        if (is_case(child))
            reader_forget(reader, assigned);
        reader_narrow(reader, NULL);
        cases->child[child_index] = statement_read(reader, child);
        reader->scope = outer;
    }
    reader_forget(reader, assigned);

    guint inner_labels = 0;
    each (Node, inner, ir_collect(body, NODE_SWITCH))
        inner_labels = MAX(inner_labels, ir_collect(inner, NODE_CASE)->len);
    if (ir_collect(body, NODE_CASE)->len != labels + inner_labels)
        reader_give_up(reader, node, "a case label inside another statement is not modelled");
    return code;
}

static Node *read_simple(Reader *reader, const Node *node)
{
    Node *code = reader_copy(node);

    switch (node->kind) {
    case NODE_DECLARATION:
        each_child (child, node)
            code->child[child_index] = child->kind == NODE_DEFINITION ? read_definition(reader, child)
                                                                      : expression_read(reader, child).code;
        if (!ir_find_kind(node, NODE_DEFINITION))
            code->is_moved = node->is_moved;
        break;
    case NODE_EVALUATE:
        code->child[0] = expression_discard(reader, node->child[0]).code;
        break;
    case NODE_CASE:
        code->child[2] = statement_read(reader, node->child[2]);
        break;
    case NODE_RETURN:
        reader->returned = node->child[0] ? expression_read(reader, node->child[0]) : (Value){0};
        code->child[0] = reader->returned.code;
        break;
    case NODE_LABEL:
        reader_give_up(reader, node, "the loop holds a label");
        break;
    case NODE_OPAQUE:
        reader_give_up(reader, node, arena_printf("heddle does not model %s", node->text));
        break;
    default:
        break;
    }
    return code;
}

Node *statement_read(Reader *reader, const Node *node)
{
    if (!node || reader->nest->failure)
        return node ? reader_copy(node) : NULL;
    if (node->is_openmp)
        reader_give_up(reader, node, "the loop holds OpenMP directives of its own");

    Scope *scope = reader->scope;
    int first = (int)reader->nest->accesses->len;
    double spent = reader->spent;
    Node *code = node->kind == NODE_BLOCK    ? read_block(reader, node)
                 : node->kind == NODE_IF     ? read_if(reader, node)
                 : node->kind == NODE_SWITCH ? read_switch(reader, node)
                 : ir_is_loop(node)          ? loop_read(reader, node)
                                             : read_simple(reader, node);
    statement_note(reader, code, scope, first)->weight = reader->spent - spent;
    return code;
}
