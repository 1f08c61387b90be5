/* Checks a schedule against the dependences, from the root down: a pair must not go back in any loop
 * until one carries it forward, or a sequence puts it in order. */
#include "transform/schedule/schedule.h"

static isl_map *ordered(const Band *loop, const Link *link, isl_map *(*order)(isl_pw_aff *, isl_pw_aff *))
{
    return isl_map_intersect(isl_map_copy(link->pairs),
                             order(band_position(loop, link->from), band_position(loop, link->to)));
}

static bool has_pair(const Band *loop, const GPtrArray *links, isl_map *(*order)(isl_pw_aff *, isl_pw_aff *))
{
    each (Link, link, links)
        if (band_encloses(loop, link->from) && band_encloses(loop, link->to) &&
            !polyhedra_has_no_pairs(ordered(loop, link, order)))
            return true;
    return false;
}

bool band_goes_back(const Band *loop, const GPtrArray *links)
{
    return has_pair(loop, links, isl_pw_aff_gt_map);
}

bool band_goes_forward(const Band *loop, const GPtrArray *links)
{
    return has_pair(loop, links, isl_pw_aff_lt_map);
}

static void add_link(GPtrArray *links, Band *from, Band *to, isl_map *pairs)
{
    if (!polyhedra_has_no_pairs(isl_map_copy(polyhedra_keep(isl_map, pairs))))
        g_ptr_array_add(links, arena_copy(&((Link){from, to, pairs})));
}

GPtrArray *band_ties(const Band *loop, const GPtrArray *links)
{
    GPtrArray *ties = arena_list();

    each (Link, link, links)
        add_link(ties, link->from, link->to, ordered(loop, link, isl_pw_aff_eq_map));
    return ties;
}

static const char *verify(Band *band, GPtrArray *links, bool is_shared);

static const char *verify_marks(const Band *loop, bool is_shared)
{
    const Marks *marks = &loop->marks;
    const Band *body = band_body(loop);
    bool is_wavefront = marks->sharing == SHARING_WAVEFRONT;

    if (marks->sharing && is_shared)
        return "a shared loop cannot lie inside another, or in a vectorized one";
    if (marks->joins_next && (body->kind != BAND_LOOP || marks->lanes || marks->is_simd ||
                              body->marks.lanes || body->marks.is_simd || body->marks.jam))
        return "two loops that are shared together must be perfectly nested, and not vectorized";
    if (loop->carries && ((marks->sharing && !is_wavefront) || marks->is_simd || marks->lanes))
        return arena_printf("the iterations of '%s' depend on each other", loop->name);
    if (marks->joins_next &&
        (is_wavefront ? band_goes_back(body, loop->links) : band_goes_forward(body, loop->links)))
        return arena_printf("a dependence crosses the iterations of '%s'", body->name);
    return NULL;
}

static const char *verify_loop(Band *loop, bool is_shared)
{
    const Marks *marks = &loop->marks;

    if (band_goes_back(loop, loop->links))
        return arena_printf("it would reverse a dependence in '%s'", loop->name);
    loop->carries = band_goes_forward(loop, loop->links);
    const char *reason = verify_marks(loop, is_shared || marks->jam);
    return reason ? reason
                  : verify(band_body(loop), loop->carries ? band_ties(loop, loop->links) : loop->links,
                           is_shared || marks->sharing || marks->lanes || marks->is_simd || marks->jam);
}

static const char *verify_sequence(const Band *sequence, bool is_shared)
{
    each (Band, child, sequence->children) {
        GPtrArray *inside = arena_list();
        each (Link, link, sequence->links) {
            if (!band_encloses(child, link->from))
                continue;
            if (band_encloses(child, link->to))
                g_ptr_array_add(inside, link);
            for (guint earlier = 0; earlier < child_index; earlier++)
                if (band_encloses(sequence->children->pdata[earlier], link->to))
                    return "it would run a statement before one that it depends on";
        }
        const char *reason = verify(child, inside, is_shared);
        if (reason)
            return reason;
    }
    return NULL;
}

static const char *verify(Band *band, GPtrArray *links, bool is_shared)
{
    band->links = links;
    if (band->kind == BAND_LEAF)
        return links->len ? "it would leave the order of a statement's iterations open" : NULL;
    return band->kind == BAND_LOOP ? verify_loop(band, is_shared) : verify_sequence(band, is_shared);
}

const char *schedule_verify(Schedule *schedule)
{
    GPtrArray *leaves = band_leaves(schedule->root), *links = arena_list();

    each (Link, link, schedule->links)
        each (Band, from, leaves)
            each (Band, to, leaves) {
                if (from->group != link->from->group || to->group != link->to->group)
                    continue;
                isl_map *pairs = isl_map_copy(link->pairs);
                if (from->domain != link->from->domain)
                    pairs = isl_map_intersect_domain(pairs, isl_set_copy(from->domain));
                if (to->domain != link->to->domain)
                    pairs = isl_map_intersect_range(pairs, isl_set_copy(to->domain));
                add_link(links, from, to, pairs);
            }
    return verify(schedule->root, links, false);
}
