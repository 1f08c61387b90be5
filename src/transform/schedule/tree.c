/* Building, searching and tidying the tree. */
#include <string.h>

#include "transform/schedule/schedule.h"

Band *band_new(BandKind kind)
{
    return arena_copy(&((Band){kind, .children = arena_list()}));
}

Band *band_leaf(const Schedule *schedule, Group *group)
{
    Band *leaf = band_new(BAND_LEAF);

    leaf->group = group;
    leaf->domain = polyhedra_iterations(schedule->graph->nest, group->scope);
    return leaf;
}

Band *band_loop(const Schedule *schedule, const char *name, Band *body)
{
    Band *loop = band_new(BAND_LOOP);

    loop->name = name;
    loop->position = arena_allocate(sizeof(isl_aff *) * schedule->graph->statements->len);
    band_add(loop, body);
    return loop;
}

void band_add(Band *parent, Band *child)
{
    child->parent = parent;
    g_ptr_array_add(parent->children, child);
}

Band *band_filter(const Schedule *schedule, const Band *band, isl_set *(*choose)(const Band *, void *),
                  void *data)
{
    Band *copy = arena_copy(band);

    copy->children = arena_list();
    if (band->position)
        copy->position =
            arena_duplicate(band->position, sizeof(isl_aff *) * schedule->graph->statements->len);
    each (Band, child, band->children)
        band_add(copy, band_filter(schedule, child, choose, data));
    if (band->kind != BAND_LEAF || !choose)
        return copy;
    copy->domain = polyhedra_keep(isl_set, choose(band, data));
    return copy->domain && !polyhedra_is_empty(isl_set_copy(copy->domain)) ? copy : band_new(BAND_SEQUENCE);
}

static void gather(const Band *band, BandKind kind, GPtrArray *found)
{
    if (band->kind == kind)
        g_ptr_array_add(found, (Band *)band);
    each (Band, child, band->children)
        gather(child, kind, found);
}

static GPtrArray *all_of(const Band *band, BandKind kind)
{
    GPtrArray *found = arena_list();

    gather(band, kind, found);
    return found;
}

GPtrArray *band_leaves(const Band *band)
{
    return all_of(band, BAND_LEAF);
}

GPtrArray *band_loops(const Band *band)
{
    return all_of(band, BAND_LOOP);
}

static void relink(Band *band, GHashTable *twins)
{
    GPtrArray *links = arena_list();

    each (Link, link, band->links)
        g_ptr_array_add(links, arena_copy(&((Link){g_hash_table_lookup(twins, link->from),
                                                   g_hash_table_lookup(twins, link->to), link->pairs})));
    band->links = links;
    each (Band, child, band->children)
        relink(child, twins);
}

Schedule *schedule_copy(const Schedule *schedule)
{
    Schedule *copy = arena_copy(schedule);
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);

    copy->root = band_filter(schedule, schedule->root, NULL, NULL);
    GPtrArray *old = band_leaves(schedule->root), *fresh = band_leaves(copy->root);
    each (Band, leaf, old)
        g_hash_table_insert(twins, leaf, fresh->pdata[leaf_index]);
    relink(copy->root, twins);
    return copy;
}

Band *schedule_find(const Schedule *schedule, const char *name)
{
    GPtrArray *loops = band_loops(schedule->root);

    each (Band, loop, loops)
        if (g_str_equal(loop->name, name))
            return loop;
    return NULL;
}

Band *band_body(const Band *loop)
{
    return loop->children->pdata[0];
}

Band *band_deepest(const Band *band)
{
    GPtrArray *leaves = band_leaves(band);
    Band *deepest = leaves->pdata[0];

    each (Band, leaf, leaves) {
        int deeper = loop_depth(leaf->group->scope->loop) - loop_depth(deepest->group->scope->loop);
        int larger = (int)leaf->group->references->len - (int)deepest->group->references->len;
        if (deeper ? deeper > 0 : larger ? larger > 0 : leaf->group->index < deepest->group->index)
            deepest = leaf;
    }
    return deepest;
}

bool band_encloses(const Band *outer, const Band *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner;
}

isl_pw_aff *band_position(const Band *loop, const Band *leaf)
{
    return isl_pw_aff_from_aff(isl_aff_copy(loop->position[leaf->group->index]));
}

long band_coefficient(const Band *loop, const Group *group, const Loop *source)
{
    g_autoptr(isl_val) value =
        isl_aff_get_coefficient_val(loop->position[group->index], isl_dim_in, source->depth - 1);

    return isl_val_get_num_si(value);
}

isl_map *band_outer_positions(const Band *loop, const Band *leaf)
{
    isl_map *outside = isl_map_from_domain(isl_set_copy(leaf->domain));

    for (const Band *outer = loop->parent; outer; outer = outer->parent)
        if (outer->kind == BAND_LOOP && !outer->tile_size)
            outside = isl_map_flat_range_product(outside, isl_map_from_pw_aff(band_position(outer, leaf)));
    return outside;
}

/* Whether the enclosing loops leave it one iteration. */
static bool runs_once(const Band *loop)
{
    GPtrArray *leaves = band_leaves(loop);
    g_autoptr(isl_map) values = NULL;

    if (loop->tile_size || loop->marks.sharing || loop->marks.jam ||
        (loop->parent && loop->parent->marks.joins_next))
        return false;
    each (Band, leaf, leaves) {
        isl_map *outside = band_outer_positions(loop, leaf);
        isl_map *own =
            isl_map_apply_range(isl_map_reverse(outside), isl_map_from_pw_aff(band_position(loop, leaf)));
        values = values ? isl_map_union(g_steal_pointer(&values), own) : own;
    }
    return isl_map_is_single_valued(values) == isl_bool_true;
}

/* NULL if nothing runs in it. */
static Band *tidy(Band *band, Band *parent)
{
    GPtrArray *children = band->children;

    band->parent = parent;
    if (band->kind == BAND_LEAF)
        return band;
    if (!band_leaves(band)->len)
        return NULL;
    if (band->kind == BAND_LOOP && runs_once(band))
        return tidy(band_body(band), parent);
    band->children = arena_list();
    each (Band, child, children) {
        Band *kept = tidy(child, band);
        if (kept && kept->kind == BAND_SEQUENCE && band->kind == BAND_SEQUENCE)
            each (Band, inner, kept->children)
                band_add(band, inner);
        else if (kept)
            band_add(band, kept);
    }
    if (band->kind == BAND_LOOP || band->children->len > 1)
        return band;
    band_body(band)->parent = parent;
    return band_body(band);
}

/* A second loop named i or i#2 becomes i#3, or whichever number is free. */
static void rename_twins(Schedule *schedule)
{
    GPtrArray *loops = band_loops(schedule->root);

    each (Band, loop, loops) {
        const char *name = loop->name;
        int stem = (int)strcspn(name, "#");
        if (schedule_find(schedule, name) == loop)
            continue;
        for (int number = 2; schedule_find(schedule, name); number++)
            name = arena_printf("%.*s#%d", stem, loop->name, number);
        loop->name = name;
    }
}

void schedule_tidy(Schedule *schedule)
{
    Band *root = tidy(schedule->root, NULL);

    schedule->root = root ? root : band_new(BAND_SEQUENCE);
    rename_twins(schedule);
}

void schedule_replace(Schedule *schedule, const Band *old, Band *replacement)
{
    guint place = 0;

    if (old->parent && g_ptr_array_find(old->parent->children, old, &place))
        old->parent->children->pdata[place] = replacement;
    else
        schedule->root = replacement;
    schedule_tidy(schedule);
}
