#include "search/space/space.h"

#include <math.h>
#include <string.h>

#include "ir/walk.h"
#include "model/machine.h"

static const double SEARCHING_SHARE = 0.8, SHORTEST = 16;

/* More than any core does, since real inputs tend to be larger than those of trials. */
static const double CYCLES_PER_SECOND = 5e10;

typedef struct {
    Space *space;
    GHashTable *sites;   /* by their loop */
    GHashTable *lengths; /* Site to the guess for its unknown loops */
    GHashTable *open;    /* a Passage to its latest Metaloop */
    GPtrArray *gatherable;
} Finder;

long space_number(const Space *space, const char *key, long otherwise)
{
    const json_t *number = json_object_get(space->inquiry->question, key);

    return json_is_number(number) ? (long)json_number_value(number) : otherwise;
}

static const Region *read_site(const Finder *finder, const Site *site)
{
    const Inquiry *inquiry = finder->space->inquiry;
    const Account *account = g_hash_table_lookup(finder->space->accounts, site->loop);

    if (answer_share(inquiry, site->name) <= 0 || account->verdict == VERDICT_INSIDE ||
        !decide_may_change(site) || g_get_monotonic_time() > finder->space->deadline)
        return NULL;
    polyhedra_start();
    const Region *region = region_new(inquiry->program, site->function, site->loop, false);
    each (Hazard, hazard, region->graph->failure ? NULL : region->graph->nest->hazards)
        if (hazard->flags & EFFECT_UNKNOWN)
            return NULL;
    return region->graph->failure || polyhedra_failed() ? NULL : region;
}

/* Threads cannot pay in a loop that runs briefly, however hot it is. An inner loop with no time of its own is
 * no longer for being searched alone. */
static double guess_length(const Finder *finder, const Site *site, const Region *region)
{
    const json_t *times = json_object_get(finder->space->inquiry->question, "entry_seconds");
    double cycles = CYCLES_PER_SECOND * json_number_value(json_object_get(times, site->name));
    double length = estimate_unknown_trips(region->graph);

    while (cycles > 0 && length > SHORTEST &&
           estimate_cost(estimate_region(region, (Setting){1, length})) > cycles)
        length /= 2;
    for (const Site *outer = cycles > 0 ? NULL : site->parent; outer; outer = outer->parent) {
        const double *known = g_hash_table_lookup(finder->lengths, outer);
        length = known ? MIN(length, *known) : length;
    }
    g_hash_table_insert(finder->lengths, (void *)site, arena_copy(&length));
    return length;
}

static bool continues(const Metaloop *metaloop, guint place)
{
    if (metaloop->count == METALOOP_MOST_LOOPS)
        return false;
    for (guint between = metaloop->places[metaloop->count - 1] + 1; between < place; between++)
        if (metaloop->passage->names->pdata[between] &&
            !ir_is_loop(metaloop->passage->statements->pdata[between]))
            return false;
    return true;
}

static void add_site(Finder *finder, const Site *site, const Region *region)
{
    Space *space = finder->space;
    const Passage *home = NULL;
    guint place = 0;

    each (Passage, passage, finder->gatherable)
        home = home || !g_ptr_array_find(passage->statements, site->loop, &place) ? home : passage;
    Metaloop *metaloop = home ? g_hash_table_lookup(finder->open, home) : NULL;
    if (!metaloop || !continues(metaloop, place)) {
        metaloop = arena_copy(&((Metaloop){space, .passage = home, .setting = {space->cores, INFINITY}}));
        g_hash_table_insert(finder->open, (void *)home, metaloop);
        g_ptr_array_add(space->metaloops, metaloop);
    }
    int index = metaloop->count++;
    double length = guess_length(finder, site, region);
    metaloop->sites[index] = site;
    metaloop->places[index] = place;
    metaloop->share += answer_share(space->inquiry, site->name);
    metaloop->setting.unknown_trips = MIN(metaloop->setting.unknown_trips, length);
    metaloop->parts[index][index] = version_root(region, metaloop->setting, space->deadline);
    metaloop->is_read[index][index] = true;
    for (int other = 0; other < index; other++)
        metaloop->parts[other][other]->family->setting = metaloop->setting;
}

Version *metaloop_part(Metaloop *metaloop, int first, int last)
{
    const Space *space = metaloop->space;

    if (metaloop->is_read[first][last] || g_get_monotonic_time() > space->deadline)
        return metaloop->parts[first][last];
    GPtrArray *statements = arena_list();
    for (guint place = metaloop->places[first]; place <= metaloop->places[last]; place++)
        g_ptr_array_add(statements, metaloop->passage->statements->pdata[place]);
    polyhedra_start();
    const Region *region =
        region_of_run(space->inquiry->program, metaloop->passage->function, statements, false);
    Version *root = region->graph->failure || polyhedra_failed()
                        ? NULL
                        : version_root(region, metaloop->setting, space->deadline);
    Version *gathered = version_apply(root, "gather statements=%u", statements->len);

    metaloop->is_read[first][last] = true;
    return metaloop->parts[first][last] = version_ordered(gathered) ? gathered : NULL;
}

const GPtrArray *metaloop_default(const Metaloop *metaloop, int index)
{
    const Account *account = g_hash_table_lookup(metaloop->space->accounts, metaloop->sites[index]->loop);

    return account->replacement ? account->steps : NULL;
}

/* That of the outermost loops which the code runs, in its callees too. */
static double share_of(const Finder *finder, const Node *node, GHashTable *seen)
{
    const Site *site = g_hash_table_lookup(finder->sites, node);
    double share = 0;

    if (site)
        return answer_share(finder->space->inquiry, site->name);
    if (node->kind == NODE_FUNCTION && node->function->body && g_hash_table_add(seen, node->function))
        return share_of(finder, node->function->body, seen);
    each_child (child, node)
        share += share_of(finder, child, seen);
    return share;
}

double atoms_judge(Atoms *atoms, const int *phases)
{
    double cost = MAX(estimate_cost(estimate_tasks(tasks_arrange(atoms->run, phases), atoms->cores)), 1);

    if (cost < atoms->cost) {
        atoms->cost = cost;
        memcpy(atoms->phases, phases, sizeof atoms->phases);
    }
    return cost;
}

static void add_atoms(const Finder *finder, const Passage *passage)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Space *space = finder->space;
    double share = share_of(finder, ir_block(passage->statements), seen);
    int phases[TASKS_MOST_STATEMENTS] = {0};

    if (share <= 0 || g_get_monotonic_time() > space->deadline)
        return;
    Reading reading = tasks_read(space->inquiry->program, passage->function, passage->statements, false);
    if (!reading.run)
        return;
    Atoms atoms = {passage, reading.region, reading.run, space->cores, MIN(share, 1), .cost = INFINITY};
    for (guint index = 0; index < passage->statements->len; index++)
        phases[index] = (int)index + 1;
    atoms.written = atoms_judge(&atoms, phases);
    g_ptr_array_add(space->runs, arena_copy(&atoms));
}

static int hottest_first(const void *first, const void *second)
{
    double one = (*(Metaloop *const *)first)->share, other = (*(Metaloop *const *)second)->share;

    return (one < other) - (one > other);
}

Space *space_find(const Inquiry *inquiry)
{
    gint64 now = g_get_monotonic_time();
    Space *space =
        arena_copy(&((Space){inquiry, 0, now + (gint64)(SEARCHING_SHARE * (double)(inquiry->deadline - now)),
                             arena_list(), arena_list(), arena_list(), arena_table()}));
    Finder finder = {space, arena_table(), arena_table(), arena_table(),
                     tasks_find_passages(inquiry->program, NULL, true)};

    space->cores = (int)MAX(space_number(space, "cores", machine_get()->cores), 1);
    g_ptr_array_extend(space->passages, finder.gatherable, NULL, NULL);
    g_ptr_array_extend(space->passages, tasks_find_passages(inquiry->program, NULL, false), NULL, NULL);
    each (Account, account, inquiry->decision->accounts)
        if (!account->replacement || account->original == account->loop)
            g_hash_table_insert(space->accounts, (void *)account->loop, account);
    each (Site, site, inquiry->sites) {
        const Region *region = read_site(&finder, site);
        g_hash_table_insert(finder.sites, site->loop, site);
        if (region)
            add_site(&finder, site, region);
    }
    g_ptr_array_sort(space->metaloops, hottest_first);
    each (Passage, passage, tasks_find_passages(inquiry->program, inquiry->decision->accounts, false))
        add_atoms(&finder, passage);
    return space;
}
