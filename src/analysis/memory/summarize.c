/* Summaries of the unit's functions, callees first. Tarjan's algorithm finds the cycles of calls, and
 * the functions of a cycle are read again until their summaries stop growing. */
#include "analysis/memory/summary.h"

#include "ir/walk.h"

enum {
    DEEP_STACK_BYTES = 256 * 1024,
    PATH_LIMIT = 96,     /* accesses through parameters; further ones are merged over all callers */
    READING_LIMIT = 512, /* bodies read for one cycle, before it counts as unknown */
};

typedef struct {
    Summaries *summaries;
    const Function *function;
    Summary *summary;
    Paths *paths;
    guint position, lowest; /* on the stack of unfinished functions: its own, and the lowest it calls */
    bool is_unfinished, is_recursive;
    long deepest_callee;
} Entry;

/* Adds the access at the end of `access`'s route from `start`. */
static void add_access(Entry *entry, Address start, SummaryAccess access)
{
    PointsTo *points_to = entry->summaries->points_to;
    Route route = access.path.route;

    access.path = path_extend(paths_find(entry->paths, start), &route);
    access.size_argument = -1;
    if (access.path.kind == PATH_NULL ||
        (access.path.kind == PATH_VARIABLE && access.path.variable->storage == STORAGE_AUTOMATIC))
        return;
    if (access.path.kind == PATH_PARAMETER && entry->summary->through_parameters->len >= PATH_LIMIT)
        access.path = (Path){.kind = PATH_OTHER};
    if (access.path.kind != PATH_PARAMETER)
        access.places = points_to_follow(points_to, start, &route, access.size);
    if (access.path.kind == PATH_OTHER)
        access.places = points_to_visible(points_to, entry->function, access.places);
    summary_add(entry->summary, &access);
}

static void read_call(Entry *entry, const Node *call)
{
    PointsTo *points_to = entry->summaries->points_to;
    const Summary *callee = effects_summarize_call(entry->summaries, call);

    summary_add_flags_of(entry->summary, callee);
    entry->deepest_callee = MAX(entry->deepest_callee, callee->stack);
    /* The callee may be this very function: what it gains here is for the next reading. */
    for (guint index = 0, count = callee->through_parameters->len; index < count; index++) {
        const SummaryAccess *access = callee->through_parameters->pdata[index];
        Address start = address_of_argument(call, access->path.parameter);
        if (entry->is_recursive)
            start.offsets = address_kept(start);
        add_access(entry, start, *access);
    }
    each (const SummaryAccess, access, callee->named)
        summary_add(entry->summary, access);
    each (const SummaryAccess, access, callee->others)
        summary_add_places(entry->summary, access->is_write ? TOUCH_WRITE : TOUCH_READ,
                           points_to_visible(points_to, entry->function, access->places), access->site);
}

static bool read_node(const Node *node, Touch touch, void *data)
{
    Entry *entry = data;

    for (int is_write = 0; is_write <= 1; is_write++)
        if (touch & (is_write ? TOUCH_WRITE : TOUCH_READ))
            add_access(entry, address_of_lvalue(node),
                       (SummaryAccess){is_write, .size = address_size(node), .site = node});
    if (touch != TOUCH_NONE && type_has_volatile_part(node->type))
        summary_add_flags(entry->summary, EFFECT_ORDERED, node);
    if (node->is_openmp || (node->kind == NODE_VARIABLE && node->variable->storage == STORAGE_THREAD))
        summary_add_flags(entry->summary, EFFECT_THREAD, node);
    if (node->kind == NODE_CALL)
        read_call(entry, node);
    /* An irregular variable may have a cleanup function. */
    if (node->kind == NODE_OPAQUE || (node->kind == NODE_DEFINITION && node->variable->is_irregular &&
                                      node->variable->storage == STORAGE_AUTOMATIC))
        effects_add_unknown(entry->summaries, entry->summary, node);
    return true;
}

static long frame_bytes(const GPtrArray *variables)
{
    long bytes = 0;

    each (const Variable, variable, variables)
        if (variable->storage == STORAGE_AUTOMATIC)
            bytes += variable->type->size < 0 ? DEEP_STACK_BYTES + 1 : MIN(variable->type->size, OFFSETS_FAR);
    return bytes;
}

/* Returns whether the summary grew. */
static bool read_function(Entry *entry)
{
    const Function *function = entry->function;
    Summary *summary = entry->summary;
    long version = summary->version;

    address_walk_function(function, read_node, entry);
    summary->stack =
        MIN(frame_bytes(function->parameters) + frame_bytes(function->locals) + entry->deepest_callee,
            OFFSETS_FAR);
    if (entry->is_recursive || summary->stack > DEEP_STACK_BYTES)
        summary_add_flags(summary, EFFECT_DEEP_STACK, NULL);
    return summary->version != version;
}

static void give_up(Entry *entry)
{
    const Node *site = ir_find_kind(entry->function->body, NODE_CALL);

    summary_add_flags(entry->summary, EFFECT_ALL, site);
    summary_add_places(entry->summary, TOUCH_BOTH, places_of_class(PLACES_GLOBAL | PLACES_ADDRESSABLE), site);
}

/* Summarizes the unfinished functions from `root` up, which all call each other. */
static void finish_cycle(Summaries *summaries, const Entry *root)
{
    GPtrArray *stack = summaries->unfinished;
    guint readings = 0;
    bool has_grown = true;

    while (has_grown && (readings += stack->len - root->position) <= READING_LIMIT) {
        has_grown = false;
        for (guint index = stack->len; index-- > root->position;)
            has_grown |= read_function(stack->pdata[index]) && root->is_recursive;
    }
    while (stack->len > root->position) {
        Entry *entry = g_ptr_array_steal_index(stack, stack->len - 1);
        entry->is_unfinished = false;
        if (has_grown)
            give_up(entry);
    }
}

static Entry *entry_of(Summaries *summaries, const Function *function);

static bool enter_callees(const Node *node, G_GNUC_UNUSED Touch touch, void *data)
{
    Entry *entry = data;

    if (node->kind != NODE_CALL)
        return true;
    each (const Function, function, effects_bodies_of_call(entry->summaries, node)) {
        const Entry *callee = entry_of(entry->summaries, function);
        if (callee->is_unfinished) {
            entry->lowest = MIN(entry->lowest, callee->lowest);
            entry->is_recursive = true;
        }
    }
    return true;
}

static Entry *entry_of(Summaries *summaries, const Function *function)
{
    Entry *entry = g_hash_table_lookup(summaries->functions, function);
    guint position = summaries->unfinished->len;

    if (entry)
        return entry;
    entry = arena_new(Entry);
    *entry = (Entry){summaries, function, summary_new(),        paths_new(function),
                     position,  position, .is_unfinished = true};
    g_hash_table_insert(summaries->functions, (void *)function, entry);
    g_ptr_array_add(summaries->unfinished, entry);
    address_walk_function(function, enter_callees, entry);
    if (entry->lowest == position)
        finish_cycle(summaries, entry);
    return entry;
}

const Summary *summarize_function(Summaries *summaries, const Function *function)
{
    return entry_of(summaries, function)->summary;
}
