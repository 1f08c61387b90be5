/* Picks what is worth a trial: versions that the model puts near or above the default plan, and that differ.
 */
#include "search/space/space.h"
#include "transform/lower/tasks.h"

enum { MOST_OF_PART = 3, MOST_FINALISTS = 48 };

/* Ratios of costs. The model is rough, so a version that seems somewhat worse than the default gets a trial.
 */
static const double LEAST_GAIN = 0.92, DOUBT = 1.15, ALIKE = 1.03;

typedef struct {
    const char *name;
    const Region *region;
    const Atoms *atoms; /* if it is their arrangement */
    double ratio, promise;
} Finalist;

static bool overlaps(const Node *first, const Node *second)
{
    return first->span.begin < second->span.end && second->span.begin < first->span.end;
}

static Version *replay(Version *version, const GPtrArray *steps)
{
    each (char, step, steps)
        version = version_apply(version, "%s", step);
    return version;
}

/* The share of the run that the cost model's plan for this loop saves, by the estimate. */
static double saved_by_default(const Metaloop *metaloop, const Site *site, Version *written)
{
    const Inquiry *inquiry = metaloop->space->inquiry;
    const Account *account = g_hash_table_lookup(metaloop->space->accounts, site->loop);
    double share = answer_share(inquiry, site->name);

    if (!account->replacement || share <= 0)
        return 0;
    if (!written) {
        polyhedra_start();
        const Region *region = region_new(inquiry->program, site->function, site->loop, false);
        if (region->graph->failure)
            return 0;
        written = version_root(region, metaloop->setting, G_MAXINT64);
    }
    written->family->deadline = G_MAXINT64;
    Version *planned = replay(written, account->steps);
    return planned ? share * (1 - MIN(version_cost(planned) / version_cost(written), 1)) : 0;
}

static double saved_within(Metaloop *metaloop, int index)
{
    const Site *outer = metaloop->sites[index];
    double saved = 0;

    each (Site, site, metaloop->space->inquiry->sites)
        if (site->function == outer->function && site->loop->span.begin >= outer->loop->span.begin &&
            overlaps(site->loop, outer->loop))
            saved += saved_by_default(metaloop, site, site == outer ? metaloop->parts[index][index] : NULL);
    return saved;
}

static bool may_be_undone(char **words)
{
    return g_strv_contains((const char *const[]){"distribute", "fuse", "swap", "interchange", NULL},
                           words[0]);
}

/* A cyclic segment can do and undo the same thing several times. People read plans, so such pairs go. */
static const Region *without_detours(Version *part, const Version *version)
{
    const GPtrArray *steps = version->region->steps;
    guint known = part->region->steps->len;

    for (guint first = known; first + 1 < steps->len; first++) {
        Version *shorter =
            may_be_undone(steps->pdata[first]) && may_be_undone(steps->pdata[first + 1]) ? part : NULL;
        each (char *, words, shorter ? steps : NULL) {
            g_autofree char *step = g_strjoinv(" ", words);
            if (words_index >= known && words_index != first && words_index != first + 1)
                shorter = version_apply(shorter, "%s", step);
        }
        if (shorter && version_cost(shorter) <= version->cost)
            return without_detours(part, shorter);
    }
    return version->region;
}

static int cheapest_first(const void *first, const void *second)
{
    double one = (*(Version *const *)first)->cost, other = (*(Version *const *)second)->cost;

    return (one > other) - (one < other);
}

static void add_part(Metaloop *metaloop, int first, int last, const double *saved, GPtrArray *finalists)
{
    Version *part = metaloop->parts[first][last];
    const char *name = first == last ? metaloop->sites[first]->name
                                     : metaloop->passage->names->pdata[metaloop->places[first]];
    double share = 0, left = 0, written = 0, latest = 0;
    int rank = 0;

    for (int index = first; index <= last; index++) {
        share += answer_share(metaloop->space->inquiry, metaloop->sites[index]->name);
        left += MAX(answer_share(metaloop->space->inquiry, metaloop->sites[index]->name) - saved[index], 0);
        written += version_cost(metaloop->parts[index][index]);
    }
    written = first == last ? written : version_cost(version_ordered(part));
    const Version *planned = first == last ? replay(part, metaloop_default(metaloop, first)) : NULL;
    g_ptr_array_sort(part->family->costed, cheapest_first);
    each (Version, version, part->family->costed) {
        double ratio = version->cost / written, hope = DOUBT * left - share * ratio;
        bool is_default =
            planned && version->cost < planned->cost * ALIKE && version->cost * ALIKE > planned->cost;
        if ((first < last && !version->region->schedule) || is_default || ratio > LEAST_GAIN || hope <= 0 ||
            version->cost < latest * ALIKE || rank == MOST_OF_PART)
            continue;
        latest = version->cost;
        Finalist finalist = {name, without_detours(part, version), NULL, ratio, hope / ++rank};
        g_ptr_array_add(finalists, arena_copy(&finalist));
    }
}

static void add_metaloop(Metaloop *metaloop, GPtrArray *finalists)
{
    double saved[METALOOP_MOST_LOOPS] = {0};

    for (int index = 0; index < metaloop->count; index++)
        saved[index] = saved_within(metaloop, index);
    for (int first = 0; first < metaloop->count; first++)
        for (int last = first; last < metaloop->count; last++)
            if (metaloop->parts[first][last])
                add_part(metaloop, first, last, saved, finalists);
}

/* The statements of one of the cost model's runs share a phase. */
static double default_cost(const Space *space, Atoms atoms)
{
    int phases[TASKS_MOST_STATEMENTS] = {0}, phase = 0;
    const Account *latest = NULL;

    each (Node, statement, atoms.passage->statements) {
        const Account *holder = NULL;
        each (Account, account, space->inquiry->decision->accounts)
            holder = account->replacement && account->original->kind == NODE_BLOCK &&
                             overlaps(account->original, statement)
                         ? account
                         : holder;
        phases[statement_index] = phase += !holder || holder != latest;
        latest = holder;
    }
    return atoms_judge(&atoms, phases);
}

static void add_atoms(const Space *space, const Atoms *atoms, GPtrArray *finalists)
{
    double planned = default_cost(space, *atoms);

    if (atoms->cost < LEAST_GAIN * MIN(planned, atoms->written))
        g_ptr_array_add(finalists,
                        arena_copy(&((Finalist){atoms->passage->names->pdata[0], atoms->region, atoms,
                                                atoms->cost / atoms->written,
                                                atoms->share * (planned - atoms->cost) / atoms->written})));
}

static json_t *rivals_of(const Space *space, const Node *code)
{
    json_t *rivals = json_object();

    each (Site, site, space->inquiry->sites)
        if (overlaps(site->loop, code))
            json_object_set_new(rivals, site->name, json_integer(0));
    each (Passage, passage, space->passages)
        each (char, name, passage->names)
            for (guint last = name_index; name && last < passage->statements->len; last++)
                if (overlaps(passage->statements->pdata[last], code)) {
                    json_object_set_new(rivals, name, json_integer(last - name_index + 1));
                    break;
                }
    return rivals;
}

/* NULL if its code cannot be written. */
static json_t *steps_of(const Finalist *finalist)
{
    const Atoms *atoms = finalist->atoms;
    const char *reason = NULL;

    polyhedra_start();
    if (!atoms)
        return lower_region(finalist->region, &reason) ? answer_steps(finalist->region->steps) : NULL;
    return lower_tasks(atoms->region, atoms->run, tasks_arrange(atoms->run, atoms->phases), &reason)
               ? json_pack("[s]", tasks_step(atoms->run, atoms->phases))
               : NULL;
}

static int most_promising_first(const void *first, const void *second)
{
    double one = (*(Finalist *const *)first)->promise, other = (*(Finalist *const *)second)->promise;

    return (one < other) - (one > other);
}

json_t *space_finalists(const Space *space)
{
    GPtrArray *finalists = arena_list();
    json_t *list = json_array();

    each (Metaloop, metaloop, space->metaloops)
        add_metaloop(metaloop, finalists);
    each (Atoms, atoms, space->runs)
        add_atoms(space, atoms, finalists);
    g_ptr_array_sort(finalists, most_promising_first);
    each (Finalist, finalist, finalists) {
        if (json_array_size(list) >= (g_get_monotonic_time() > space->inquiry->deadline ? 1 : MOST_FINALISTS))
            break;
        json_t *steps = steps_of(finalist);
        if (steps)
            json_array_append_new(list,
                                  json_pack("{ss so so sf sf}", "name", finalist->name, "steps", steps,
                                            "rivals", rivals_of(space, finalist->region->original), "speedup",
                                            1 / finalist->ratio, "promise", finalist->promise));
    }
    return list;
}
