/* The half of `evolve` that needs only the model. The question may also have "population", "generations", and
 * "advised", which if 0 keeps the cost model's own plans out of the search. */
#include "search/evolve/modes.h"

enum { POPULATION = 50, GENERATIONS = 20 };

/* Atoms are cheap to judge, so they need little of the time. */
static const double ATOMS_SHARE = 0.2;

/* The speed-up of the best individual after each generation. */
static json_t *gains(const GArray *history, double written)
{
    json_t *list = json_array();

    for (guint index = 0; index < history->len; index++)
        json_array_append_new(list, json_real(written / g_array_index(history, double, index)));
    return list;
}

static json_t *evolve_atoms(const Space *space, Breeding breeding)
{
    gint64 now = g_get_monotonic_time();
    json_t *best = json_array();

    breeding = atom_mode(space, breeding);
    breeding.deadline = now + (gint64)(ATOMS_SHARE * (double)(breeding.deadline - now));
    population_evolve(&breeding);
    each (Atoms, atoms, space->runs)
        json_array_append_new(best, json_pack("{ss s[s] si}", "name", atoms->passage->names->pdata[0],
                                              "steps", tasks_step(atoms->run, atoms->phases), "time_steps",
                                              atom_mode_time_steps(atoms)));
    return best;
}

static json_t *evolve_loops(const Space *space, Breeding breeding)
{
    double written = 0;

    breeding = loop_mode(space, breeding, space_number(space, "advised", 1));
    each (Metaloop, metaloop, space->metaloops)
        written += metaloop->share;
    return json_pack("{si so}", "metaloops", space->metaloops->len, "gains",
                     gains(population_evolve(&breeding), written));
}

json_t *answer_evolve(const Inquiry *inquiry)
{
    const Space *space = space_find(inquiry);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)space_number(space, "seed", 0));
    Breeding breeding = {.population = (int)MAX(space_number(space, "population", POPULATION), 2),
                         .generations = (int)space_number(space, "generations", GENERATIONS),
                         .random = random,
                         .deadline = space->deadline};
    json_t *atoms = evolve_atoms(space, breeding), *loops = evolve_loops(space, breeding);

    return json_pack("{so so so}", "atoms", atoms, "loops", loops, "finalists", space_finalists(space));
}
