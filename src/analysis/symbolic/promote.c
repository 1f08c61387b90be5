/* A scalar in memory that a loop reaches only by its name is as good as a register there: a global
 * counter, a static total, or a local whose address is taken elsewhere. */
#include "analysis/symbolic/reader.h"

typedef struct {
    const Program *program;
    const Node *use;
    const Places *places;
} Candidate;

static bool is_through_pointer(const Node *lvalue)
{
    while (lvalue->kind == NODE_MEMBER)
        lvalue = lvalue->child[0];
    return lvalue->kind == NODE_DEREFERENCE || lvalue->kind == NODE_INDEX;
}

static bool reaches(const Node *node, const void *data)
{
    const Candidate *candidate = data;
    const Program *program = candidate->program;

    if (node->kind == NODE_ADDRESS)
        return node->child[0]->variable == candidate->use->variable;
    if (node->kind == NODE_CALL) {
        const Effects *effects = effects_of_call(program->summaries, node);
        each (Effect, effect, effects->accesses)
            if (places_overlap(effect->places, candidate->places))
                return true;
        return effects->flags & EFFECT_UNKNOWN;
    }
    return node->kind == NODE_OPAQUE ||
           (is_through_pointer(node) && node->type->kind != TYPE_ARRAY &&
            places_overlap(points_to_lvalue(program->points_to, node), candidate->places) &&
            (!program->unit->dialect.strict_aliasing || lvalue_types_may_alias(node, candidate->use)));
}

static void find_candidates(const Node *node, GPtrArray *found)
{
    Variable *variable =
        node->kind == NODE_ASSIGN || node->kind == NODE_INCREMENT ? node->child[0]->variable
        : node->variable && node->kind == NODE_DEFINITION && node->variable->storage == STORAGE_AUTOMATIC
            ? node->variable
            : NULL;

    if (variable && !ir_is_register(variable) && type_is_scalar(variable->type) &&
        !variable->type->is_volatile && variable->storage != STORAGE_THREAD && !variable->is_irregular &&
        !g_ptr_array_find(found, variable, NULL))
        g_ptr_array_add(found, variable);
    each_child (child, node)
        find_candidates(child, found);
}

static bool defines_static(const Node *node, const void *variable)
{
    return node->kind == NODE_DEFINITION && node->variable == variable &&
           node->variable->storage != STORAGE_AUTOMATIC;
}

Node *promote_scalars(const Program *program, Node *loop)
{
    GPtrArray *candidates = arena_list();
    GHashTable *twins = arena_table();

    find_candidates(loop, candidates);
    each (Variable, variable, candidates) {
        Node *use = ir_use(variable);
        if (ir_find(loop, defines_static, variable) ||
            ir_find(loop, reaches, &(Candidate){program, use, points_to_lvalue(program->points_to, use)}))
            continue;
        Variable *twin = arena_copy(variable);
        twin->origin = variable->origin ? variable->origin : variable;
        twin->storage = STORAGE_AUTOMATIC;
        twin->is_address_taken = false;
        g_hash_table_insert(twins, variable, ir_use(twin));
    }
    return ir_substitute(loop, twins);
}
