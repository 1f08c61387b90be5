#include "model/bands.h"

#include "ir/walk.h"

Band *planning_loop(const Planning *planning, const char *name)
{
    return schedule_find(planning->region->schedule, name);
}

void planning_settle(Planning *planning, const char *name)
{
    const Band *band = planning_loop(planning, name);
    GPtrArray *loops = band ? band_loops(band) : arena_list();

    each (Band, loop, loops)
        g_hash_table_add(planning->settled, (void *)loop->name);
}

bool planning_is_short(const Band *loop, const Group *group)
{
    for (const Loop *source = group->scope->loop; source; source = source->parent)
        if (band_coefficient(loop, group, source))
            return strides_trips(source) < STRIDES_SHORT_TRIPS;
    return true;
}

Chain chain_from(const Planning *planning, const char *name)
{
    const Band *top = planning_loop(planning, name), *last = top;
    Chain chain = {arena_list(), arena_list(), band_deepest(top), true, false};

    for (const Band *loop = top; loop->kind == BAND_LOOP && !band_goes_back(loop, top->links);
         loop = band_body(loop)) {
        g_ptr_array_add(chain.names, (void *)loop->name);
        if (loop == top ? !loop->carries : !band_goes_forward(loop, top->links))
            g_ptr_array_add(chain.independent, (void *)loop->name);
        last = loop;
    }
    for (const Band *outer = chain.leaf->parent; outer != last; outer = outer->parent)
        chain.is_innermost &= outer->kind != BAND_LOOP;
    for (const Band *outer = top->parent; outer; outer = outer->parent)
        chain.is_shared |= outer->marks.sharing != SHARING_NONE;
    return chain;
}

bool chain_is_independent(const Chain *chain, const char *name)
{
    return g_ptr_array_find_with_equal_func(chain->independent, name, g_str_equal, NULL);
}

bool planning_order(Planning *planning, const GPtrArray *names)
{
    g_autoptr(GString) operands = g_string_new(NULL);
    bool is_in_order = true;

    each (char, name, names) {
        g_string_append_printf(operands, " %s", name);
        if (!planning_loop(planning, name))
            return false;
        is_in_order &= !name_index || planning_loop(planning, name)->parent ==
                                          planning_loop(planning, names->pdata[name_index - 1]);
    }
    return is_in_order || planner_try(&planning->region, "interchange%s", operands->str);
}

const char *chain_best_innermost(const Planning *planning, const Chain *chain)
{
    const char *best = NULL;
    int least = 0;

    each (char, name, chain->names) {
        const Band *loop = planning_loop(planning, name);
        bool is_short = planning_is_short(loop, chain->leaf->group);
        int cost = strides_cost(strides_in_schedule(planning->region, chain->leaf, loop)) + 4 * is_short;
        if (!best || cost <= least) {
            best = name;
            least = cost;
        }
    }
    return best;
}

void planning_mark_simd(Planning *planning, const char *name)
{
    const Band *loop = planning_loop(planning, name);
    GPtrArray *leaves = loop ? band_leaves(loop) : NULL;

    if (!loop || loop->carries || band_loops(loop)->len > 1)
        return;
    each (Band, leaf, leaves)
        if (planning_is_short(loop, leaf->group) ||
            !strides_suit_simd(strides_in_schedule(planning->region, leaf, loop)) ||
            ir_find_kind(leaf->group->code, NODE_FOR) || ir_find_kind(leaf->group->code, NODE_WHILE) ||
            ir_find_kind(leaf->group->code, NODE_CALL))
            return;
    planner_try(&planning->region, "simd %s", name);
}

static bool has_mixed_statements(const Band *loop)
{
    GPtrArray *leaves = band_leaves(loop);

    each (Band, leaf, leaves) {
        const Band *first = leaves->pdata[0];
        if (leaf->domain != first->domain ||
            isl_aff_plain_is_equal(loop->position[leaf->group->index], loop->position[first->group->index]) !=
                isl_bool_true)
            return true;
    }
    return leaves->len > 1 && loop->carries && band_loops(loop)->len == 1;
}

void planning_finish_points(Planning *planning, const char *name)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);

    for (bool is_split = true; is_split && planning_loop(planning, name);) {
        GPtrArray *loops = band_loops(planning_loop(planning, name));
        is_split = false;
        each (Band, loop, loops)
            if (loop_index && !loop->tile_size && !loop->marks.jam && has_mixed_statements(loop) &&
                g_hash_table_add(tried, (void *)loop->name) &&
                (is_split = planner_try(&planning->region, "distribute %s", loop->name)))
                break;
    }
    GPtrArray *loops =
        planning_loop(planning, name) ? band_loops(planning_loop(planning, name)) : arena_list();
    each (Band, loop, loops)
        if (!loop->marks.jam)
            planning_mark_simd(planning, loop->name);
    planning_settle(planning, name);
}
