/* schedule: lets isl's scheduler, a form of Pluto's, order the whole nest anew. It distributes, fuses,
 * interchanges, skews and shifts loops to make the deepest bands that can be tiled. */
#include <isl/ilp.h>
#include <isl/options.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>

#include "transform/steps/step.h"

enum { FARTHEST_NEIGHBOUR = 8 };

static isl_id *id_of(Group *group)
{
    return isl_id_alloc(polyhedra_context(), arena_printf("S%d", group->index), group);
}

static isl_set *instances_of(const Schedule *schedule, Group *group)
{
    return isl_set_set_tuple_id(isl_set_copy(polyhedra_iterations(schedule->graph->nest, group->scope)),
                                id_of(group));
}

static isl_stat take_piece(isl_set *where, isl_aff *value, void *result)
{
    isl_aff **position = result;

    isl_set_free(where);
    isl_aff_free(*position);
    *position = value;
    return isl_stat_ok;
}

static isl_aff *position_in(const Schedule *schedule, isl_union_pw_aff *member, Group *group)
{
    g_autoptr(isl_set) instances = instances_of(schedule, group);
    isl_space *space =
        isl_space_add_dims(isl_space_from_domain(isl_set_get_space(instances)), isl_dim_out, 1);
    g_autoptr(isl_pw_aff) pieces =
        isl_pw_aff_reset_tuple_id(isl_union_pw_aff_extract_pw_aff(member, space), isl_dim_in);
    isl_aff *position = NULL;

    isl_pw_aff_foreach_piece(pieces, take_piece, &position);
    return polyhedra_keep(
        isl_aff, position ? position : isl_aff_zero_on_domain_space(isl_pw_aff_get_domain_space(pieces)));
}

/* After the innermost source loop that it follows in its deepest statement. */
static const char *name_of(const Band *loop)
{
    const Group *deepest = band_deepest(loop)->group;

    for (Loop *source = deepest->scope->loop; source; source = source->parent)
        if (band_coefficient(loop, deepest, source))
            return source->name;
    return "loop";
}

static Band *convert(Schedule *schedule, isl_schedule_node *node)
{
    enum isl_schedule_node_type type = isl_schedule_node_get_type(node);
    Band *result = band_new(BAND_SEQUENCE);

    if (type == isl_schedule_node_leaf) {
        g_autoptr(isl_union_set) domain = isl_schedule_node_get_domain(node);
        each (Group, group, schedule->groups) {
            g_autoptr(isl_set) instances = instances_of(schedule, group);
            if (!polyhedra_is_empty(isl_union_set_extract_set(domain, isl_set_get_space(instances))))
                band_add(result, band_leaf(schedule, group));
        }
    }
    for (int index = 0; index < isl_schedule_node_n_children(node); index++)
        band_add(result, convert(schedule, isl_schedule_node_get_child(node, index)));
    if (type == isl_schedule_node_band && band_leaves(result)->len) {
        isl_multi_union_pw_aff *members = isl_schedule_node_band_get_partial_schedule(node);
        for (int index = isl_schedule_node_band_n_member(node) - 1; index >= 0; index--) {
            isl_union_pw_aff *member = isl_multi_union_pw_aff_get_at(members, index);
            result = band_loop(schedule, NULL, result);
            each (Band, leaf, band_leaves(result))
                result->position[leaf->group->index] = position_in(schedule, member, leaf->group);
            result->name = name_of(result);
            isl_union_pw_aff_free(member);
        }
        isl_multi_union_pw_aff_free(members);
    }
    isl_schedule_node_free(node);
    return result;
}

/* A stencil's neighbours form a shape with many faces, on which the scheduler spends seconds. The box
 * around their distances allows the same skewing. Gives NULL where the distances are not of that kind.
 * For locality, only the nearest time step counts. */
static isl_map *boxed(isl_map *pairs, const Link *link, bool is_nearest)
{
    int depth = isl_map_dim(pairs, isl_dim_in), unbounded = 0;

    if (depth < 4 || depth != isl_map_dim(pairs, isl_dim_out))
        return NULL;
    g_autoptr(isl_set) distances = isl_set_project_out_all_params(isl_map_deltas(isl_map_copy(pairs)));
    isl_set *box = isl_set_universe(isl_set_get_space(distances));
    for (int index = 0; index < depth; index++) {
        g_autoptr(isl_val) low = isl_set_dim_min_val(isl_set_copy(distances), index);
        g_autoptr(isl_val) high = isl_set_dim_max_val(isl_set_copy(distances), index);
        bool is_near =
            isl_val_is_int(high) == isl_bool_true && isl_val_get_num_si(high) <= FARTHEST_NEIGHBOUR;
        unbounded += (index && !is_near) || isl_val_is_int(low) != isl_bool_true ||
                     isl_val_get_num_si(low) < -FARTHEST_NEIGHBOUR;
        if (!unbounded)
            box = isl_set_lower_bound_val(box, isl_dim_set, (unsigned)index, isl_val_copy(low));
        if (!unbounded && (is_near || is_nearest))
            box = isl_set_upper_bound_val(box, isl_dim_set, (unsigned)index,
                                          isl_val_copy(is_near ? high : low));
    }
    isl_map *wider = isl_set_translation(box);
    isl_map *wrong = graph_order(link->to->group->scope->loop, link->from->group->scope->loop, NULL);
    if (link->from->group->index < link->to->group->index)
        wrong = isl_map_subtract(isl_map_copy(wrong), wrong);
    for (Loop *loop = loop_common(link->from->group->scope->loop, link->to->group->scope->loop); loop;
         loop = loop->parent)
        wrong = isl_map_union(
            wrong, graph_order(link->to->group->scope->loop, link->from->group->scope->loop, loop));
    if (polyhedra_has_no_pairs(isl_map_intersect(isl_map_reverse(wrong), isl_map_copy(wider))) && !unbounded)
        return wider;
    isl_map_free(wider);
    return NULL;
}

static isl_map *simplified(const Link *link, bool is_nearest)
{
    isl_basic_map_list *pieces = isl_map_get_basic_map_list(link->pairs);
    isl_map *sum = isl_map_empty(isl_map_get_space(link->pairs));

    for (int index = 0; index < isl_basic_map_list_size(pieces); index++) {
        g_autoptr(isl_map) piece = isl_map_from_basic_map(isl_basic_map_list_get_at(pieces, index));
        isl_map *box = boxed(piece, link, is_nearest);
        sum = isl_map_union(sum, box ? box : g_steal_pointer(&piece));
    }
    isl_basic_map_list_free(pieces);
    sum = isl_map_set_tuple_id(isl_map_coalesce(sum), isl_dim_in, id_of(link->from->group));
    return isl_map_set_tuple_id(sum, isl_dim_out, id_of(link->to->group));
}

static const char *apply(Region *region, const StepCall *call)
{
    Schedule *schedule = region->schedule;
    isl_ctx *context = polyhedra_context();
    isl_union_set *domain = isl_union_set_empty_ctx(context);
    isl_union_map *order = isl_union_map_empty_ctx(context), *nearness = isl_union_map_empty_ctx(context);

    each (Group, group, schedule->groups)
        domain = isl_union_set_add_set(domain, instances_of(schedule, group));
    each (Link, link, schedule->links) {
        order = isl_union_map_add_map(order, simplified(link, false));
        nearness = isl_union_map_add_map(nearness, simplified(link, true));
    }
    isl_options_set_schedule_serialize_sccs(context, !step_option(call, "fuse"));
    isl_options_set_schedule_maximize_band_depth(context, 1);
    isl_options_set_schedule_max_coefficient(context, 6);
    isl_options_set_schedule_max_constant_term(context, 12);

    isl_schedule_constraints *constraints = isl_schedule_constraints_on_domain(domain);
    constraints = isl_schedule_constraints_set_validity(constraints, isl_union_map_copy(order));
    constraints = isl_schedule_constraints_set_coincidence(constraints, order);
    constraints = isl_schedule_constraints_set_proximity(constraints, nearness);
    isl_schedule *result = isl_schedule_constraints_compute_schedule(constraints);
    if (!result)
        return "isl found no schedule";
    schedule->root = convert(schedule, isl_schedule_get_root(result));
    isl_schedule_free(result);
    schedule_tidy(schedule);
    return NULL;
}

const Step step_schedule = {"schedule", "schedule [fuse=yes]", PHASE_ORDER, 0, 0, "fuse=yes", apply};
