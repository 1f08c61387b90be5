/* The half of `kernels` that needs only the model: which scopes there are to map, and which kernels can run
 * side by side. */
#include "search/kernels/mapping.h"
#include "search/space/space.h"

static json_t *describe_kernels(const Chart *chart)
{
    json_t *list = json_array();

    each (Shape, shape, chart->shapes) {
        const Variable *variable =
            shape->variable ? shape->variable : base_root(shape->slice->array->base)->variable;
        if (shape->kind != KERNEL_INDUCTION)
            json_array_append_new(list, json_pack("{ss? ss ss?}", "of", variable ? variable->name : NULL,
                                                  "kind", kernel_kind_name(shape->kind), "whole",
                                                  chart_why_whole(chart, shape)));
    }
    return list;
}

/* Fuses the loops of the two kernels, from the outermost in, for as far as that is legal. */
static Version *merge(Version *version, const Shape *first, const Shape *second)
{
    for (int depth = first->outermost->depth;
         depth <= MIN(loop_depth(first->scope), loop_depth(second->scope)); depth++) {
        const Loop *one = loop_at_depth(first->scope, depth), *other = loop_at_depth(second->scope, depth);
        Version *fused =
            one == other ? version : version_apply(version, "fuse %s %s", one->name, other->name);
        if (!fused)
            break;
        version = fused;
    }
    return version;
}

static Version *merge_scopes(Version *version, const Chart *chart)
{
    each (GPtrArray, group, chart->merges)
        each (Shape, shape, group)
            version = merge(version, group->pdata[0], shape);
    return version;
}

/* A kernel that must stay whole would keep the others of its scope from the cores. */
static Version *part_scopes(Version *version)
{
    each (Band, loop, band_loops(version->region->schedule->root)) {
        Version *parted = loop->carries && band_leaves(loop)->len > 1
                              ? version_apply(version, "distribute %s", loop->name)
                              : NULL;
        if (parted)
            return part_scopes(parted);
    }
    return version;
}

static json_t *map_part(Version *part, const char *name)
{
    Version *inlined = version_apply(part, "inline"), *open = inlined ? inlined : part;
    GPtrArray *bases = arena_list();
    int count = 0;

    polyhedra_start();
    const Chart *chart = chart_draw(open->region->graph);
    if (polyhedra_failed())
        return NULL;
    Version *ordered = version_ordered(open), *merged = ordered ? merge_scopes(ordered, chart) : NULL;
    Version *all[] = {part->region->original->kind == NODE_BLOCK ? NULL : open, merged,
                      merged ? part_scopes(merged) : NULL, ordered};
    for (size_t index = 0; index < G_N_ELEMENTS(all); index++)
        if (all[index] && !g_ptr_array_find(bases, all[index], NULL)) {
            g_ptr_array_add(bases, all[index]);
            count += mapping_search(all[index], chart);
        }
    return json_pack("{ss so si si}", "name", name, "kernels", describe_kernels(chart), "merges",
                     chart->merges->len, "mappings", count);
}

/* Each loop alone, and then each longest run that can be gathered. */
static void map_metaloop(Metaloop *metaloop, json_t *charts)
{
    gint64 deadline = metaloop->space->deadline;

    for (int index = 0; index < metaloop->count && g_get_monotonic_time() < deadline; index++)
        json_array_append_new(charts,
                              map_part(metaloop_part(metaloop, index, index), metaloop->sites[index]->name));
    for (int first = 0, last = 0; first < metaloop->count && g_get_monotonic_time() < deadline;
         first = last + 1) {
        for (last = metaloop->count - 1; !metaloop_part(metaloop, first, last);)
            last--;
        if (last > first)
            json_array_append_new(charts, map_part(metaloop_part(metaloop, first, last),
                                                   metaloop->passage->names->pdata[metaloop->places[first]]));
    }
}

/* Whole kernels run beside each other: all in one phase, or each as soon as those that it needs have ended.
 */
static void map_atoms(Atoms *atoms)
{
    int together[TASKS_MOST_STATEMENTS] = {0}, earliest[TASKS_MOST_STATEMENTS] = {0};

    for (guint later = 0; later < atoms->run->statements->len; later++) {
        together[later] = earliest[later] = 1;
        for (guint earlier = 0; earlier < later; earlier++)
            if (tasks_must_follow(atoms->run, earlier, later))
                earliest[later] = MAX(earliest[later], earliest[earlier] + 1);
    }
    atoms_judge(atoms, together);
    atoms_judge(atoms, earliest);
}

json_t *answer_kernels(const Inquiry *inquiry)
{
    const Space *space = space_find(inquiry);
    json_t *charts = json_array();

    each (Metaloop, metaloop, space->metaloops)
        map_metaloop(metaloop, charts);
    each (Atoms, atoms, space->runs)
        map_atoms(atoms);
    return json_pack("{so so}", "charts", charts, "finalists", space_finalists(space));
}
