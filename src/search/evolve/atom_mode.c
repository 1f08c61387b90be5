/* An arrangement is a sequence of phases. In a phase, atoms run side by side unless a dependence links them.
 * It starts as the source has it, with a phase for each atom. */
#include "search/evolve/modes.h"

typedef struct {
    int phases[TASKS_MOST_STATEMENTS]; /* from 1, with none empty */
    int atoms, count;
} Arrangement;

/* Several neighbouring phases become one. */
static void put_in_parallel(Arrangement *arrangement, Gene gene)
{
    int first = 1 + gene.place % arrangement->count, last = first + 1 + gene.target % arrangement->count;

    for (int index = 0; index < arrangement->atoms; index++)
        if (arrangement->phases[index] > first && arrangement->phases[index] <= last)
            arrangement->phases[index] = first;
}

/* An atom, and those after it in its phase, wait for the others. */
static void put_in_sequence(Arrangement *arrangement, Gene gene)
{
    int atom = gene.place % arrangement->atoms, phase = arrangement->phases[atom];

    for (int index = 0; index < arrangement->atoms; index++)
        arrangement->phases[index] +=
            arrangement->phases[index] > phase || (arrangement->phases[index] == phase && index >= atom);
}

static void shift(Arrangement *arrangement, Gene gene)
{
    arrangement->phases[gene.place % arrangement->atoms] = 1 + gene.target % arrangement->count;
}

static void (*const moves[])(Arrangement *, Gene) = {put_in_parallel, put_in_parallel, put_in_sequence,
                                                     shift};

static void close_gaps(Arrangement *arrangement)
{
    int number[TASKS_MOST_STATEMENTS + 2] = {0};

    for (int index = 0; index < arrangement->atoms; index++)
        number[arrangement->phases[index]] = 1;
    for (size_t phase = 1; phase < G_N_ELEMENTS(number); phase++)
        number[phase] += number[phase - 1];
    for (int index = 0; index < arrangement->atoms; index++)
        arrangement->phases[index] = number[arrangement->phases[index]];
    arrangement->count = number[G_N_ELEMENTS(number) - 1];
}

static double judge(void *subject, const Segment *segment)
{
    Atoms *atoms = subject;
    int count = (int)atoms->run->statements->len;
    Arrangement arrangement = {.atoms = count, count};

    for (int index = 0; index < count; index++)
        arrangement.phases[index] = index + 1;
    for (int index = 0; index < segment->counter; index++) {
        Arrangement next = arrangement;
        Gene gene = segment->genes[index % segment->length];
        gene.place += index / segment->length;
        moves[gene.kind](&next, gene);
        close_gaps(&next);
        if (tasks_keep_order(atoms->run, next.phases))
            arrangement = next;
    }
    return atoms->share * atoms_judge(atoms, arrangement.phases) / atoms->written;
}

Breeding atom_mode(const Space *space, Breeding breeding)
{
    breeding.subjects = space->runs;
    breeding.kinds = G_N_ELEMENTS(moves);
    breeding.judge = judge;
    return breeding;
}

int atom_mode_time_steps(const Atoms *atoms)
{
    guint steps = 0;

    each (GPtrArray, tasks, tasks_arrange(atoms->run, atoms->phases)) {
        guint longest = 0;
        each (Task, task, tasks)
            longest = MAX(longest, task->statements->len);
        steps += longest;
    }
    return (int)steps;
}
