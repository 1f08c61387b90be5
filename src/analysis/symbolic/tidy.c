/* Cleans a nest's code in place: drops the scalars that closed forms made dead, and moves each other
 * scalar into the deepest loops that write it before they read it. */
#include "analysis/symbolic/reader.h"

static Variable *plain_target(const Node *node)
{
    bool is_plain =
        node->kind == NODE_ASSIGN && node->operation == OP_NONE && node->child[0]->kind == NODE_VARIABLE;

    return is_plain && ir_is_register(node->child[0]->variable) ? node->child[0]->variable : NULL;
}

static void find_reads(const Node *node, GHashTable *read)
{
    if (node->kind == NODE_VARIABLE)
        g_hash_table_add(read, node->variable);
    if (node->kind == NODE_DEFINITION)
        for (const Type *type = node->variable->type; type; type = type->element)
            if (type->length_code)
                find_reads(type->length_code, read);
    each_child (child, node)
        if (child_index > 0 || !plain_target(node))
            find_reads(child, read);
}

static bool is_empty(const Node *node)
{
    return node->kind == NODE_BLOCK && node->count == 0;
}

static void make_empty(Node *node)
{
    node->kind = NODE_BLOCK;
    node->count = 0;
}

/* Splices in the blocks that declare nothing. */
static void flatten(Node *block)
{
    GPtrArray *statements = arena_list();

    each_child (child, block) {
        bool declares = false;
        if (child->kind == NODE_BLOCK)
            each_child (inner, child)
                declares |= inner->kind == NODE_DECLARATION;
        if (child->kind != NODE_BLOCK || (declares && block->count > 1))
            g_ptr_array_add(statements, child);
        else
            each_child (inner, child)
                g_ptr_array_add(statements, inner);
    }
    block->child = (Node **)statements->pdata;
    block->count = (int)statements->len;
}

static bool is_dead(const Variable *variable, GHashTable *read)
{
    return variable && ir_is_register(variable) && !g_hash_table_contains(read, variable);
}

static Node *prune(Node *node, GHashTable *read)
{
    if (node->kind == NODE_STATEMENTS && node->child[0]->count) {
        /* Its last statement is its value. */
        Node *block = node->child[0];
        each_child (child, block)
            if (child_index == block->count - 1 && child->kind == NODE_EVALUATE)
                child->child[0] = prune(child->child[0], read);
            else
                block->child[child_index] = prune(child, read);
        return node;
    }
    int kept = 0;
    each_child (child, node) {
        Node *pruned = prune(child, read);
        if (pruned != child)
            node->child[child_index] = pruned;
        kept += !is_empty(pruned);
    }
    if (is_dead(plain_target(node), read))
        return node->child[1];
    if (node->kind == NODE_BINARY && node->operation == OP_COMMA && !ir_has_effects(node->child[0]))
        return node->child[1];
    if (node->kind == NODE_DEFINITION && is_dead(node->variable, read) && !ir_has_effects(node->child[0]))
        make_empty(node);
    if (node->kind == NODE_DECLARATION && kept < node->count) {
        kept = 0;
        each_child (child, node)
            if (!is_empty(child))
                node->child[kept++] = child;
        node->count = kept;
        if (!kept)
            make_empty(node);
    }
    if (node->kind == NODE_EVALUATE && !ir_has_effects(node->child[0]))
        make_empty(node);
    if (node->kind == NODE_BLOCK) {
        kept = 0;
        each_child (child, node)
            if (!is_empty(child))
                node->child[kept++] = child;
        node->count = kept;
        flatten(node);
    }
    return node;
}

static void drop_dead_scalars(Nest *nest)
{
    for (int size = 0; size != ir_size(nest->code);) {
        g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
        size = ir_size(nest->code);
        find_reads(nest->code, read);
        each (Variable, variable, nest->live) {
            const Induction *induction = loop_induction(nest->root, variable);
            if (!induction || !induction->last_value)
                g_hash_table_add(read, variable);
        }
        each (Loop, loop, nest->loops)
            g_hash_table_add(read, loop->counter->code->variable);
        prune(nest->code, read);
    }
}

static const Loop *loop_of(const Nest *nest, const Node *node)
{
    const Piece *piece = g_hash_table_lookup(nest->pieces, node);

    return piece && piece->loop && piece->loop->code == node ? piece->loop : NULL;
}

/* Whether the variable is mentioned only in loops whose every iteration writes it before reading it. */
static bool lives_in_loops(const Nest *nest, const Node *node, const Variable *variable, GPtrArray *homes)
{
    if (!node || !ir_mentions(node, variable) || (node->kind == NODE_DEFINITION && !node->child[0]))
        return true;
    if (loop_of(nest, node)) {
        g_ptr_array_add(homes, node->child[LOOP_BODY]);
        return !ir_mentions(node->child[LOOP_CONDITION], variable) &&
               !ir_mentions(node->child[LOOP_STEP], variable) &&
               !liveness_usage(node->child[LOOP_BODY], variable).may_read_first;
    }
    if (node->kind != NODE_BLOCK && node->kind != NODE_IF && node->kind != NODE_DECLARATION)
        return false;
    each_child (child, node)
        if (!lives_in_loops(nest, child, variable, homes))
            return false;
    return true;
}

static void rename_variable(Node *node, const Variable *old, Variable *fresh)
{
    if (node->variable == old)
        node->variable = fresh;
    each_child (child, node)
        rename_variable(child, old, fresh);
}

/* A length belongs to a type, which the source shares, so its variables cannot be replaced. */
static bool is_sized_by(const Node *node, const void *variable)
{
    for (const Type *type = node->kind == NODE_DEFINITION ? node->variable->type : NULL; type;
         type = type->element)
        if (ir_mentions(type->length_code, variable))
            return true;
    return false;
}

static bool move_inwards(const Nest *nest, Node *code, Variable *variable)
{
    GPtrArray *homes = arena_list();

    if (type_has_variable_size(variable->type) || ir_find(code, is_sized_by, variable) ||
        !lives_in_loops(nest, code, variable, homes))
        return false;
    each (Node, body, homes) {
        if (move_inwards(nest, body, variable))
            continue;
        Variable *local = arena_copy(variable);
        GPtrArray *statements = arena_list();
        local->origin = variable->origin ? variable->origin : variable;
        rename_variable(body, variable, local);
        g_ptr_array_add(statements, ir_declare(local, NULL));
        each_child (child, body)
            g_ptr_array_add(statements, child);
        body->child = (Node **)statements->pdata;
        body->count++;
    }
    return true;
}

static void localize_scalars(Nest *nest)
{
    GPtrArray *blocks = ir_collect(nest->code, NODE_BLOCK);

    each (Node, block, blocks) {
        GPtrArray *declared = arena_list();
        each_child (child, block)
            if (child->kind == NODE_DECLARATION)
                each_child (definition, child)
                    if (definition->variable && ir_is_register(definition->variable) && !definition->child[0])
                        g_ptr_array_add(declared, definition->variable);
        each (Variable, variable, declared)
            move_inwards(nest, block, variable);
    }
    each (Variable, variable, nest->assigned)
        if (!g_ptr_array_find(nest->live, variable, NULL))
            move_inwards(nest, nest->code, variable);
}

static bool has_name(const Node *node, const void *name)
{
    return node->variable && g_strcmp0(node->variable->name, name) == 0;
}

typedef struct {
    const Node *block;
    const Variable *local;
} Shadow;

static bool is_hidden(const Node *node, const void *data)
{
    const Shadow *shadow = data;

    return node->variable != shadow->local && has_name(node, shadow->local->name) &&
           !ir_defines(shadow->block, node->variable);
}

static void refuse_shadow(Nest *nest, const Node *declaration)
{
    nest->failure = declaration;
    nest->complaint = "a declaration hides a variable that the loop needs";
}

/* A closed form can bring a variable into a block that declares another of the same name. */
static void unhide(Nest *nest, Node *block, const Node *definition)
{
    Variable *local = definition->variable;

    if (!ir_find(block, is_hidden, &(Shadow){block, local}))
        return;
    if (!ir_is_register(local) || ir_find(block, is_sized_by, local)) {
        refuse_shadow(nest, definition);
        return;
    }
    Variable *renamed = arena_copy(local);
    renamed->name = namer_variable(nest->namer, local->name, local->type)->name;
    renamed->origin = local->origin ? local->origin : local;
    rename_variable(block, local, renamed);
}

/* The names of types and enumerators are only in the text. */
static bool may_hide(const Nest *nest, const Node *block, const Node *declaration)
{
    const Span *span = &declaration->span;
    const char *text =
        arena_printf("%.*s", (int)(span->end - span->begin), nest->program->unit->text + span->begin);
    GPtrArray *uses = ir_collect(block, NODE_VARIABLE);

    each (Node, use, uses) {
        const Variable *variable = use->variable->origin ? use->variable->origin : use->variable;
        if (variable->name && strstr(text, variable->name) && !ir_mentions(block->origin, variable) &&
            g_regex_match_simple(arena_printf("\\b\\Q%s\\E\\b", variable->name), text, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

static void rename_shadows(Nest *nest)
{
    GPtrArray *blocks = ir_collect(nest->root->code, NODE_BLOCK);

    /* The first clause may be printed from the user's text, with its names. */
    each (Node, definition, ir_collect(nest->source->child[LOOP_START], NODE_DEFINITION))
        if (ir_find(nest->root->code, is_hidden, &(Shadow){nest->root->code, definition->variable}))
            refuse_shadow(nest, definition);
    each (Node, block, blocks)
        each_child (child, block) {
            if (child->kind != NODE_DECLARATION)
                continue;
            if (!child->count && may_hide(nest, block, child))
                refuse_shadow(nest, child);
            each_child (definition, child)
                if (definition->kind == NODE_DEFINITION)
                    unhide(nest, block, definition);
        }
}

/* A counter takes its source variable's name where nothing that it would hide is used. */
static void name_counters(const Nest *nest)
{
    each (Loop, loop, nest->loops) {
        bool is_free =
            loop->primary && !loop->is_in_callee && !ir_find(loop->code, has_name, loop->primary->name);
        for (const Loop *outer = loop->parent; outer && is_free; outer = outer->parent)
            is_free = !has_name(outer->counter->code, loop->primary->name);
        if (is_free)
            loop->counter->code->variable->name = loop->primary->name;
    }
}

void tidy_nest(Nest *nest)
{
    drop_dead_scalars(nest);
    localize_scalars(nest);
    drop_dead_scalars(nest);
    rename_shadows(nest);
    name_counters(nest);

    GPtrArray *before = arena_list();
    const Node *block = nest->code;
    each_child (child, block) {
        if (child == nest->root->code)
            break;
        g_ptr_array_add(before, child);
    }
    nest->start = ir_node_of_list(NODE_CODE, NULL, before);
}
