/* A segment first cuts its metaloop into parts, and then gives each part its steps. A gene's place names a
 * loop, and moves on by one with each round through the segment. */
#include "model/planner.h"
#include "search/evolve/modes.h"

/* The kinds after those of the table: the cost model's own steps for a loop, and its way to finish a part. */
enum { KIND_ADOPT, KIND_COMPLETE, ADVISED_KINDS };

typedef struct {
    Metaloop *metaloop;
    int first[METALOOP_MOST_LOOPS];         /* for each loop, the first of its part */
    Version *versions[METALOOP_MOST_LOOPS]; /* by that */
} Phenotype;

static int last_of(const Phenotype *phenotype, int loop)
{
    while (loop + 1 < phenotype->metaloop->count && phenotype->first[loop + 1] == phenotype->first[loop])
        loop++;
    return loop;
}

static void join(Phenotype *phenotype, int loop)
{
    int first = phenotype->first[loop], next = last_of(phenotype, loop) + 1;

    if (next != loop + 1 || next == phenotype->metaloop->count)
        return;
    int last = last_of(phenotype, next);
    Version *joined = metaloop_part(phenotype->metaloop, first, last);
    if (!joined)
        return;
    phenotype->versions[first] = joined;
    for (int index = next; index <= last; index++)
        phenotype->first[index] = first;
}

static Version *adopt(const Phenotype *phenotype, int loop)
{
    Version *version = phenotype->versions[phenotype->first[loop]];

    if (version->region->steps->len)
        return NULL;
    each (char, step, metaloop_default(phenotype->metaloop, loop))
        version = version_apply(version, "%s", step);
    return version;
}

static const Region *complete(const Region *region)
{
    each (Band, loop, region->schedule ? band_loops(region->schedule->root) : NULL)
        if (loop->marks.sharing)
            return NULL;
    return region->pipeline || region->marked->len || region_resists_reordering(region)
               ? NULL
               : restructure(region, false);
}

static Version *act(const Phenotype *phenotype, int loop, Gene gene, Turn turn)
{
    Version *version = phenotype->versions[phenotype->first[loop]];

    if (gene.kind == transformations_count + KIND_ADOPT)
        return turn == TURN_SOURCE ? adopt(phenotype, loop) : NULL;
    if (gene.kind == transformations_count + KIND_COMPLETE)
        return turn == TURN_SHARE ? version_plan(version, "complete", complete) : NULL;
    const Transformation *transformation = &transformations[gene.kind];
    return transformation->turn == turn && transformation->apply ? transformation->apply(version, gene)
                                                                 : NULL;
}

static int loop_of(const Metaloop *metaloop, const Segment *segment, int index)
{
    return (segment->genes[index % segment->length].place + index / segment->length) % metaloop->count;
}

static Phenotype develop(Metaloop *metaloop, const Segment *segment)
{
    Phenotype phenotype = {.metaloop = metaloop};

    for (int loop = 0; loop < metaloop->count; loop++) {
        phenotype.first[loop] = loop;
        phenotype.versions[loop] = metaloop_part(metaloop, loop, loop);
    }
    for (int index = 0; index < segment->counter; index++) {
        Gene gene = segment->genes[index % segment->length];
        if (gene.kind < transformations_count && transformations[gene.kind].joins && gene.variant % 4)
            join(&phenotype, loop_of(metaloop, segment, index));
    }
    for (Turn turn = 0; turn < TURNS; turn++)
        for (int index = 0; index < segment->counter; index++) {
            int loop = loop_of(metaloop, segment, index);
            Version **own = &phenotype.versions[phenotype.first[loop]];
            /* Gathered loops need a schedule, which only source steps precede. */
            if (turn > TURN_SOURCE && (*own)->region->original->kind == NODE_BLOCK && version_ordered(*own))
                *own = version_ordered(*own);
            Version *next = act(&phenotype, loop, segment->genes[index % segment->length], turn);
            *own = next ? next : *own;
        }
    return phenotype;
}

static double judge(void *subject, const Segment *segment)
{
    Metaloop *metaloop = subject;
    Phenotype phenotype = develop(metaloop, segment);
    double written = 0, cost = 0;

    for (int loop = 0; loop < metaloop->count; loop++) {
        int first = phenotype.first[loop], last = last_of(&phenotype, loop);
        Version *part = metaloop_part(metaloop, first, last);
        double own = version_cost(metaloop_part(metaloop, loop, loop));
        written += own;
        cost += own * version_cost(phenotype.versions[first]) /
                version_cost(first < last ? version_ordered(part) : part);
    }
    return metaloop->share * cost / written;
}

Breeding loop_mode(const Space *space, Breeding breeding, bool is_advised)
{
    Segment adopting = {{{.kind = (guint8)(transformations_count + KIND_ADOPT)}}, 1, METALOOP_MOST_LOOPS, -1};

    breeding.subjects = space->metaloops;
    breeding.kinds = transformations_count + (is_advised ? ADVISED_KINDS : 0);
    breeding.judge = judge;
    breeding.ancestor = is_advised ? arena_copy(&adopting) : NULL;
    return breeding;
}
