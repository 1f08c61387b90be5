#include "tile/conflict.h"

#include "analysis/memory/places.h"
#include "ir/walk.h"

enum {
    SAME_ITERATION = 1,
    ANSWERED = 1 << TILE_LEVELS,
    EVERY_WAY = ANSWERED - 1,
    DEPTH_SHIFT = TILE_LEVELS + 1
};

Accessor *accessor_of_lvalue(const Program *program, const Cycle *cycle, const Node *site, bool is_write)
{
    Accessor *accessor = arena_new(Accessor);

    *accessor = (Accessor){site, cycle, .is_write = is_write, .answers = arena_table()};
    if (site) {
        *(is_write ? &accessor->writes : &accessor->reads) = points_to_lvalue(program->points_to, site);
        accessor->is_ordered = type_has_volatile_part(site->type);
        accessor->trusts_types = program->unit->dialect.strict_aliasing;
    }
    return accessor;
}

Accessor *accessor_of_call(const Program *program, const Cycle *cycle, const Node *call)
{
    const Effects *effects = effects_of_call(program->summaries, call);
    bool sets_errno = effects->flags & (EFFECT_SETS_EDOM | EFFECT_SETS_ERRNO) &&
                      effects_errno_is_observed(program->summaries);
    Accessor accessor = {call, cycle, .is_ordered = effects->flags & (EFFECT_ORDERED | EFFECT_ALLOCATES),
                         .is_barrier = sets_errno || effects->flags & (EFFECT_UNKNOWN | EFFECT_LEAVES)};

    each (const Effect, effect, effects->accesses) {
        const Places **places = effect->is_write ? &accessor.writes : &accessor.reads;
        *places = *places ? places_union(*places, effect->places) : effect->places;
    }
    accessor.is_write = accessor.writes || accessor.is_ordered || accessor.is_barrier;
    if (!accessor.is_write && !accessor.reads)
        return NULL;
    accessor.answers = arena_table();
    return arena_copy(&accessor);
}

Accessor *accessor_guessed(const Accessor *accessor)
{
    Accessor *guess = arena_copy(accessor);

    guess->is_guess = true;
    guess->trusts_types = false;
    guess->answers = arena_table();
    return guess;
}

static bool overlap(const Places *first, const Places *second)
{
    return first && second && places_overlap(first, second);
}

static bool writes_to(const Accessor *writer, const Accessor *other)
{
    return overlap(writer->writes, other->writes) || overlap(writer->writes, other->reads);
}

bool accessors_share_objects(const Accessor *first, const Accessor *second)
{
    return writes_to(first, second) || writes_to(second, first) || overlap(first->reads, second->reads);
}

static bool may_meet(const Accessor *first, const Accessor *second)
{
    if (first->is_barrier || second->is_barrier || !first->site || !second->site ||
        (first->is_ordered && second->is_ordered))
        return true;
    return (writes_to(first, second) || writes_to(second, first)) &&
           (!first->trusts_types || !second->trusts_types ||
            lvalue_types_may_alias(first->site, second->site));
}

static bool touches_local(const Accessor *accessor, const Cycle *cycle)
{
    each (const Places, local, cycle->locals)
        if (overlap(accessor->reads, local) || overlap(accessor->writes, local))
            return true;
    return false;
}

/* A graph gives each iteration its own local variables, but here one frame serves them all. */
static bool is_proven_apart(const Accessor *first, const Accessor *second, const Cycle *cycle,
                            bool is_carried)
{
    if (first->is_guess || second->is_guess || first->is_ordered || second->is_ordered)
        return false;
    each (const Facts, facts, cycle->facts) {
        const Cycle *root = facts_root(facts);
        if ((facts_keep_apart(facts, first, second, NULL) ||
             (is_carried && facts_keep_apart(facts, first, second, cycle))) &&
            !(touches_local(first, root) && touches_local(second, root)))
            return true;
    }
    return false;
}

/* A bit for each level whose loop may carry a conflict, SAME_ITERATION, and the number of common loops. */
static unsigned ways_to_conflict(const Accessor *first, const Accessor *second)
{
    unsigned ways = GPOINTER_TO_UINT(g_hash_table_lookup(first->answers, second));
    const Cycle *common = first->cycle;

    if (ways)
        return ways;
    for (const Cycle *other = second->cycle; common != other;)
        *(common->level > other->level ? &common : &other) =
            (common->level > other->level ? common : other)->parent;
    ways = ANSWERED | (unsigned)common->level << DEPTH_SHIFT;
    if (may_meet(first, second)) {
        ways |= is_proven_apart(first, second, common, false) ? 0 : SAME_ITERATION;
        for (; common->level > 0; common = common->parent)
            ways |= (unsigned)!is_proven_apart(first, second, common, true) << common->level;
    }
    g_hash_table_insert(first->answers, (void *)second, GUINT_TO_POINTER(ways));
    return ways;
}

static bool is_plain(const Item *item)
{
    return (item->operation == TILE_LOAD || item->operation == TILE_STORE) &&
           !item->trace->accessor->is_ordered;
}

static bool are_other_objects(const Item *first, const Item *second)
{
    const Item *one = is_plain(first) ? item_object(first->operand[1]) : NULL;
    const Item *other = one && is_plain(second) ? item_object(second->operand[1]) : NULL;

    return other && one != other;
}

bool conflict_of_families(const Item *first, const Item *second, const Item *carrier)
{
    const Accessor *one = first->trace->accessor, *other = second->trace->accessor;

    if (!one->is_write && !other->is_write && !(one->is_ordered && other->is_ordered))
        return false;

    unsigned ways = ways_to_conflict(one, other);
    int common = (int)(ways >> DEPTH_SHIFT), level = 1, carried = carrier ? carrier->cycle->level : 0;
    if (!(ways & EVERY_WAY) || are_other_objects(first, second))
        return false;
    while (level <= common && level != carried && first->trace->copy[level] == second->trace->copy[level])
        level++;
    return ways & (level <= common ? 1U << level : SAME_ITERATION);
}

static bool are_other_bytes(const Item *first, const Item *second, const Item *carrier)
{
    const Item *base = first->operand[first->count > 1];

    if (!is_plain(first) || !is_plain(second) || base != second->operand[1] ||
        (carrier && base->operation != ITEM_FRAME && item_is_within(base, carrier)))
        return false;
    return first->value + tile_bytes(first->type) <= second->value ||
           second->value + tile_bytes(second->type) <= first->value;
}

bool conflict_between(const Item *first, const Item *second, const Item *carrier)
{
    return conflict_of_families(first, second, carrier) && !are_other_bytes(first, second, carrier);
}

bool conflict_within(const Item *first, const Item *second, const Item *loop)
{
    const Accessor *one = first->trace->accessor, *other = second->trace->accessor;
    unsigned inner = (EVERY_WAY & ~((1U << loop->cycle->level) - 1)) | SAME_ITERATION;

    return (one->is_write || other->is_write || (one->is_ordered && other->is_ordered)) &&
           (ways_to_conflict(one, other) | ways_to_conflict(other, one)) & inner &&
           !are_other_objects(first, second) && !are_other_bytes(first, second, loop);
}

static void collect(Item *item, GPtrArray *accesses)
{
    if (item->trace)
        g_ptr_array_add(accesses, item);
    for (int side = 0; side < 2 && item->arm[side]; side++)
        each (Item, inner, item->arm[side]->items)
            collect(inner, accesses);
}

GPtrArray *conflict_accesses(Item *item)
{
    GPtrArray *accesses = g_ptr_array_new();

    collect(item, accesses);
    return accesses;
}
