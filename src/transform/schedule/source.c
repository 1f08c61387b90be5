/* The schedule that the source has, and the dependences between its groups. */
#include "ir/walk.h"
#include "transform/schedule/schedule.h"

enum { MOST_GROUPS = 48 };

typedef struct {
    Schedule *schedule;
    const GPtrArray *expansions;
    GHashTable *statements; /* Node to Statement */
    GHashTable *leaves;     /* Statement to Band */
} Builder;

const Expansion *schedule_expansion(const GPtrArray *expansions, const Variable *variable)
{
    each (Expansion, expansion, expansions)
        if (expansion->array->base->variable == variable)
            return expansion;
    return NULL;
}

static void claim(Builder *builder, const Node *code, Band *leaf)
{
    Statement *statement = g_hash_table_lookup(builder->statements, code);

    if (statement) {
        g_hash_table_insert(builder->leaves, statement, leaf);
        g_ptr_array_extend(leaf->group->references, statement->references, NULL, NULL);
        return;
    }
    each_child (child, code)
        claim(builder, child, leaf);
}

static Band *add_group(Builder *builder, const GPtrArray *parts, Scope *scope)
{
    Group *group =
        arena_copy(&((Group){(int)builder->schedule->groups->len, ir_block(parts), scope, arena_list()}));
    Band *leaf = band_leaf(builder->schedule, group);

    claim(builder, group->code, leaf);
    g_ptr_array_add(builder->schedule->groups, group);
    return leaf;
}

static bool is_bare(const Node *code)
{
    if (code->kind != NODE_DECLARATION || !code->count)
        return false;
    each_child (definition, code)
        if (definition->kind != NODE_DEFINITION || definition->child[0] ||
            !ir_is_register(definition->variable) || type_has_variable_size(definition->variable->type))
            return false;
    return true;
}

static bool has_variable_size(const Node *node, G_GNUC_UNUSED const void *data)
{
    return node->kind == NODE_DEFINITION && type_has_variable_size(node->variable->type);
}

/* The last statement of `parts` that needs what the one at `place` declares. */
static guint reach(const Builder *builder, const GPtrArray *parts, guint place)
{
    const Node *code = parts->pdata[place];
    guint last = place;

    if (code->kind != NODE_DECLARATION)
        return place;
    if (!code->count)
        return parts->len - 1;
    each_child (definition, code) {
        if (definition->kind != NODE_DEFINITION || !ir_is_register(definition->variable))
            return parts->len - 1;
        if (schedule_expansion(builder->expansions, definition->variable))
            continue;
        for (guint later = place; later < parts->len; later++)
            if (ir_mentions(parts->pdata[later], definition->variable) ||
                ir_find(parts->pdata[later], has_variable_size, NULL))
                last = MAX(last, later);
    }
    return last;
}

/* A declaration without a value goes to just before its first use, or away if its variable is expanded. */
static GPtrArray *sink_declarations(const Builder *builder, const Node *block)
{
    GPtrArray *parts = arena_list(), *waiting = arena_list();

    each_child (child, block) {
        if (is_bare(child)) {
            each_child (definition, child)
                if (!schedule_expansion(builder->expansions, definition->variable))
                    g_ptr_array_add(waiting, definition->variable);
            continue;
        }
        each (Variable, variable, waiting)
            if (variable && (ir_mentions(child, variable) || ir_find(child, has_variable_size, NULL))) {
                g_ptr_array_add(parts, ir_declare(variable, NULL));
                waiting->pdata[variable_index] = NULL;
            }
        g_ptr_array_add(parts, child);
    }
    return parts;
}

static Band *build(Builder *builder, Node *code, Scope *scope);

static Band *build_block(Builder *builder, const Node *block, Scope *scope)
{
    GPtrArray *parts = sink_declarations(builder, block);
    Band *sequence = band_new(BAND_SEQUENCE);

    for (guint first = 0, last = 0; first < parts->len; first = ++last) {
        GPtrArray *run = arena_list();
        for (guint place = first; place <= last; place++) {
            last = MAX(last, reach(builder, parts, place));
            g_ptr_array_add(run, parts->pdata[place]);
        }
        band_add(sequence,
                 run->len > 1 ? add_group(builder, run, scope) : build(builder, run->pdata[0], scope));
    }
    return sequence;
}

static Band *build_loop(Builder *builder, const Loop *source)
{
    Nest *nest = builder->schedule->graph->nest;
    Band *loop = band_loop(builder->schedule, source->name,
                           build(builder, source->code->child[LOOP_BODY], source->scope));
    GPtrArray *leaves = band_leaves(loop);

    each (Band, leaf, leaves) {
        isl_pw_aff *counter =
            polyhedra_value(nest, polynomial_symbol(source->counter), loop_depth(leaf->group->scope->loop));
        loop->position[leaf->group->index] = polyhedra_keep(isl_aff, isl_pw_aff_as_aff(counter));
    }
    return loop;
}

static Band *build(Builder *builder, Node *code, Scope *scope)
{
    GHashTable *pieces = builder->schedule->graph->nest->pieces;

    if (g_hash_table_contains(builder->statements, code) || code->kind == NODE_DECLARATION) {
        GPtrArray *parts = arena_list();
        g_ptr_array_add(parts, code);
        return add_group(builder, parts, scope);
    }
    if (code->kind == NODE_BLOCK)
        return build_block(builder, code, scope);
    if (code->kind != NODE_IF)
        return build_loop(builder, ((const Piece *)g_hash_table_lookup(pieces, code))->loop);

    Band *arms = band_new(BAND_SEQUENCE);
    for (int index = 1; index <= 2 && code->child[index]; index++)
        band_add(arms, build(builder, code->child[index],
                             ((const Piece *)g_hash_table_lookup(pieces, code->child[index]))->scope));
    return arms;
}

static isl_map *on_group(isl_map *pairs, enum isl_dim_type side, const Band *leaf)
{
    int depth = loop_depth(leaf->group->scope->loop);

    return pairs ? isl_map_project_out(pairs, side, (unsigned)depth,
                                       (unsigned)(isl_map_dim(pairs, side) - depth))
                 : NULL;
}

static void add_links(Builder *builder, Loop *carrier)
{
    Schedule *schedule = builder->schedule;
    const GPtrArray *edges = graph_dependences(schedule->graph, carrier);

    each (Dependence, edge, edges) {
        Band *from = g_hash_table_lookup(builder->leaves, edge->from),
             *to = g_hash_table_lookup(builder->leaves, edge->to);
        if (!from || !to ||
            (from == to && (!carrier || carrier->depth > loop_depth(from->group->scope->loop))))
            continue;
        isl_map *pairs = on_group(
            on_group(isl_map_copy(graph_relation(schedule->graph, edge)), isl_dim_in, from), isl_dim_out, to);
        Link *link = NULL;
        each (Link, known, schedule->links)
            link = known->from == from && known->to == to ? known : link;
        if (!link)
            g_ptr_array_add(schedule->links, link = arena_copy(&((Link){from, to, NULL})));
        link->pairs = polyhedra_keep(
            isl_map, isl_map_coalesce(link->pairs ? isl_map_union(isl_map_copy(link->pairs), pairs) : pairs));
    }
}

Schedule *schedule_new(Graph *graph, const GPtrArray *expansions)
{
    Schedule *schedule = arena_copy(&((Schedule){graph, arena_list(), arena_list(), NULL}));
    Builder builder = {schedule, expansions, arena_table(), arena_table()};

    each (Statement, statement, graph->statements)
        g_hash_table_insert(builder.statements, statement->code, statement);
    schedule->root = build_loop(&builder, graph->nest->root);
    if (schedule->groups->len > MOST_GROUPS)
        return NULL;
    add_links(&builder, NULL);
    each (Loop, loop, graph->nest->loops)
        if (!loop->is_in_callee)
            add_links(&builder, loop);
    schedule_tidy(schedule);
    return schedule;
}
