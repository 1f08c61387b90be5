#include "analysis/footprint/footprint.h"

#include "analysis/footprint/visit.h"
#include "analysis/graph/polyhedra.h"
#include "analysis/memory/places.h"

/* With these limits, no end of a zone overflows a long. */
#define LARGEST_MEASURE (1L << 44)
enum { LARGEST_INT_MEASURE = 1 << 30, LARGEST_UNIT = 1 << 16, LARGEST_MARGIN = 1 << 24, MOST_SLIPS = 3 };

/* A guess that a zone starts at or after `form + margin`, or ends at or before `form - margin`. */
typedef struct {
    const Linear *form;
    bool is_end;
    long margin;
    int slips;
} Limit;

typedef struct {
    Zone zone;
    const Anchor *base;
    GPtrArray *limits; /* of Limit */
    const Node *stray; /* the access that cost it the last limit on one side */
} Draft;

typedef struct {
    Visitor visitor;
    Footprint footprint;
    GPtrArray *drafts;
    bool has_changed;
} Prover;

static const Places *places_of(const Prover *prover, const Touch *touch)
{
    return touch->places ? touch->places : points_to_lvalue(prover->visitor.program->points_to, touch->site);
}

static bool is_private(const Anchor *base)
{
    return base && !base->variable;
}

static bool may_be_written(const Prover *prover, const Touch *read, const GPtrArray *writes)
{
    each (Touch, write, writes)
        if (places_overlap(places_of(prover, read), places_of(prover, write)) &&
            (read->places || write->places || !prover->visitor.program->unit->dialect.strict_aliasing ||
             lvalue_types_may_alias(read->site, write->site)))
            return true;
    return false;
}

static void add_limits(Draft *draft, const Linear *form)
{
    for (int is_end = 0; is_end < 2; is_end++)
        g_ptr_array_add(draft->limits, arena_copy(&((Limit){form, is_end, FACTS_IMPOSSIBLE, 0})));
}

static long unit_of(const Anchor *base)
{
    const Type *type = base->field ? base->field->type : base->variable->type;
    long size =
        base->is_pointee || base->field || type->kind == TYPE_ARRAY ? type->element->size : type->size;

    return size > 0 && size <= LARGEST_UNIT ? size : 1;
}

static Draft *draft_of(Prover *prover, const Anchor *base)
{
    each (Draft, draft, prover->drafts)
        if (draft->base == base)
            return draft;
    Draft *draft = arena_copy(&((Draft){
        {base->variable, base->is_pointee, base->field, .unit = unit_of(base)}, base, arena_list(), NULL}));

    add_limits(draft, linear_constant(0));
    for (int one = 0; one < (int)prover->footprint.measures->len; one++) {
        add_limits(draft, linear_symbol(one));
        for (int other = 0; other < one; other++) {
            add_limits(draft, linear_add(linear_symbol(one), 1, linear_symbol(other)));
            add_limits(draft, linear_add(linear_symbol(one), -1, linear_symbol(other)));
        }
    }
    g_ptr_array_add(prover->drafts, draft);
    return draft;
}

static long margin_of(const Limit *limit, const Touch *touch, long unit)
{
    const Linear *start = linear_add(touch->address.number, -unit, limit->form);
    long bytes = facts_lowest(touch->facts,
                              limit->is_end ? linear_scale(linear_add(start, 1, touch->size), -1) : start);

    return bytes == FACTS_IMPOSSIBLE || bytes == FACTS_UNBOUNDED ? bytes : bytes / unit - (bytes % unit < 0);
}

static bool has_limit(const Draft *draft, bool is_end)
{
    each (Limit, limit, draft->limits)
        if (limit->is_end == is_end)
            return true;
    return false;
}

/* Widens the zone that the touch falls in. A limit that must slip again and again is given up. */
static void admit(Prover *prover, Touch touch, bool is_descent)
{
    if (is_private(touch.address.base))
        return;
    if (!touch.address.base) {
        visit_give_up(&prover->visitor,
                      touch.is_write
                          ? "its calls write through a pointer whose target is not known"
                          : "its calls read memory that they may also write, at a place that is not known",
                      touch.site);
        return;
    }
    Draft *draft = draft_of(prover, touch.address.base);
    if (!draft->zone.site || (touch.is_write && !draft->zone.is_written)) {
        draft->zone.site = touch.site;
        draft->zone.is_written = touch.is_write;
        prover->has_changed = true;
    }
    touch.facts = facts_add(touch.facts, linear_shift(touch.size, -1));
    for (guint index = draft->limits->len; index-- > 0;) {
        Limit *limit = draft->limits->pdata[index];
        long margin = margin_of(limit, &touch, draft->zone.unit);
        if (margin == FACTS_IMPOSSIBLE || MIN(margin, LARGEST_MARGIN) >= limit->margin)
            continue;
        prover->has_changed = true;
        limit->margin = MIN(margin, LARGEST_MARGIN);
        limit->slips += is_descent;
        if (margin < -LARGEST_MARGIN || limit->slips > MOST_SLIPS) {
            g_ptr_array_remove_index(draft->limits, index);
            if (!draft->stray && !has_limit(draft, limit->is_end))
                draft->stray = touch.site;
        }
    }
}

static const Linear *edge_of(const Limit *limit)
{
    return linear_shift(limit->form, limit->is_end ? -limit->margin : limit->margin);
}

/* Not negative if the element keeps to the edge. */
static const Linear *room_for(const Linear *element, const Linear *edge, bool is_end)
{
    return is_end ? linear_shift(linear_add(edge, -1, element), -1) : linear_add(element, -1, edge);
}

/* By induction, a call of the function touches only elements that keep to all limits. */
static void admit_descent(Prover *prover, const Descent *descent, const Draft *draft)
{
    const Linear *const *values = premises_measure(&prover->visitor, &prover->footprint, descent);
    const Linear *element = linear_symbol(descent->path->symbols);
    Touch touch = {descent->path->facts,
                   {linear_constant(0), .base = draft->base},
                   linear_constant(draft->zone.unit),
                   draft->zone.is_written,
                   .site = descent->site};
    guint place = 0;

    if (g_ptr_array_find(prover->visitor.function->parameters, draft->zone.variable, &place))
        touch.address = draft->zone.field ? visit_member_base(&prover->visitor, descent->arguments[place],
                                                              draft->zone.field)
                                          : descent->arguments[place];
    touch.address.number = linear_add(touch.address.number, draft->zone.unit, element);
    each (Limit, limit, draft->limits) {
        if (limit->margin == FACTS_IMPOSSIBLE)
            return;
        touch.facts = facts_add(
            touch.facts, room_for(element, linear_substitute(edge_of(limit), 0, values), limit->is_end));
    }
    admit(prover, touch, true);
}

static void admit_touches(Prover *prover)
{
    Footprint *footprint = &prover->footprint;
    GPtrArray *writes = arena_list();
    GHashTable *sites = arena_table();

    footprint->written = footprint->touched = places_of_class(0);
    each (Touch, touch, prover->visitor.touches) {
        if (is_private(touch->address.base))
            continue;
        footprint->touched = places_union(footprint->touched, places_of(prover, touch));
        if (touch->is_write && g_hash_table_add(sites, touch->places ? (void *)touch : (void *)touch->site)) {
            footprint->written = places_union(footprint->written, places_of(prover, touch));
            g_ptr_array_add(writes, touch);
        }
    }
    each (Touch, touch, prover->visitor.touches)
        if (touch->is_write || may_be_written(prover, touch, writes))
            admit(prover, *touch, false);
}

/* Drops each form that the others and the facts make needless. */
static void drop_implied(GPtrArray *forms, Facts *facts, const Linear *element, bool is_end)
{
    for (guint index = forms->len; index-- > 0;) {
        Facts *others = facts;
        each (Linear, form, forms)
            if (form_index != index)
                others = facts_add(others, room_for(element, form, is_end));
        if (forms->len > 1 && facts_imply(others, room_for(element, forms->pdata[index], is_end)))
            g_ptr_array_remove_index(forms, index);
    }
}

static void finish_zone(Prover *prover, Draft *draft, const Path *entry)
{
    Zone *zone = &draft->zone;

    zone->firsts = arena_list();
    zone->ends = arena_list();
    each (Limit, limit, draft->limits) {
        if (limit->margin == FACTS_IMPOSSIBLE)
            return;
        /* A long that the premises leave unbounded must not be computed with. */
        if (facts_lowest(entry->facts, limit->form) != FACTS_UNBOUNDED &&
            facts_lowest(entry->facts, linear_scale(limit->form, -1)) != FACTS_UNBOUNDED)
            g_ptr_array_add(limit->is_end ? zone->ends : zone->firsts, (void *)edge_of(limit));
    }
    if (!zone->firsts->len || !zone->ends->len)
        visit_give_up(&prover->visitor,
                      arena_printf("the parameters do not bound the part of %s that a call touches",
                                   zone->variable->name),
                      draft->stray);
    drop_implied(zone->firsts, entry->facts, linear_symbol(entry->symbols), false);
    drop_implied(zone->ends, entry->facts, linear_symbol(entry->symbols), true);
    g_ptr_array_add(prover->footprint.zones, zone);
}

static const Path *visit_function(Prover *prover)
{
    Visitor *visitor = &prover->visitor;

    visitor->touches = arena_list();
    visitor->descents = arena_list();
    visitor->bases = arena_list();
    visitor->entered = arena_list();
    visitor->jumped = (Jumped){.returns = arena_list()};
    const Path *entry = premises_enter(visitor, &prover->footprint);
    visit_statement(visitor, entry, visitor->function->body);
    return entry;
}

static void prove(Prover *prover, long largest)
{
    Visitor *visitor = &prover->visitor;

    polyhedra_start();
    premises_guess(&prover->footprint, visitor->function, true, largest);
    const Path *entry = visit_function(prover);
    if (!visitor->descents->len) { /* the guesses hold only where the recursion ends */
        premises_guess(&prover->footprint, visitor->function, false, largest);
        entry = visit_function(prover);
    }
    while (visit_goes_on(visitor) && premises_weaken(visitor, &prover->footprint))
        entry = visit_function(prover);

    prover->drafts = arena_list();
    prover->footprint.zones = arena_list();
    admit_touches(prover);
    while (prover->has_changed && visit_goes_on(visitor)) {
        prover->has_changed = false;
        each (Draft, draft, prover->drafts)
            each (Descent, descent, visitor->descents)
                admit_descent(prover, descent, draft);
    }
    each (Draft, draft, prover->drafts)
        finish_zone(prover, draft, entry);
    visit_goes_on(visitor);
    polyhedra_stop();
    prover->footprint.obstacle = visitor->obstacle;
    prover->footprint.site = visitor->site;
}

static bool has_wide_measure(const Footprint *footprint)
{
    each (Measure, measure, footprint->measures)
        if (measure->parameter->type->size == type_long.size)
            return true;
    return false;
}

/* Following contents costs time, and asking that longs fit an int costs the largest calls: both come last. */
const Footprint *footprint_of(const Program *program, const Function *function)
{
    Prover prover = {.visitor = {program, function, .follows_contents = false}};

    prove(&prover, LARGEST_MEASURE);
    bool has_scan = prover.visitor.has_scan, has_long = has_wide_measure(&prover.footprint);
    for (int is_narrow = !has_scan; is_narrow <= has_long && prover.footprint.obstacle && !polyhedra_failed();
         is_narrow++) {
        prover = (Prover){.visitor = {program, function, .follows_contents = has_scan}};
        prove(&prover, is_narrow ? LARGEST_INT_MEASURE : LARGEST_MEASURE);
    }
    /* The program tests premises only along with zones. */
    if (!prover.footprint.obstacle && !prover.footprint.zones->len && prover.footprint.premises->len) {
        prover = (Prover){.visitor = {program, function, .follows_contents = false}};
        prove(&prover, PREMISES_NONE);
    }
    return arena_copy(&prover.footprint);
}
