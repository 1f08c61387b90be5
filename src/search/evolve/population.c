#include "search/evolve/population.h"

#include <string.h>

#include "ir/arena.h"

enum { TOURNAMENT = 3, FIRST_GENES = 5 };

/* The share of the time after which the first generation is taken as it is. */
static const double FOUNDING_SHARE = 0.4;

typedef struct {
    Segment *segments;
    double cost;
} Individual;

typedef struct {
    const Breeding *breeding;
    int count; /* of segments */
    GPtrArray *members;
} Population;

static int below(const Population *population, int end)
{
    return g_rand_int_range(population->breeding->random, 0, end);
}

static Gene random_gene(const Population *population)
{
    guint32 bits = g_rand_int(population->breeding->random);

    return (Gene){(guint8)below(population, population->breeding->kinds), (guint8)bits, (guint8)(bits >> 8),
                  (guint8)(bits >> 16), (guint8)(bits >> 24)};
}

static Segment random_segment(const Population *population)
{
    Segment segment = {.length = 1 + below(population, FIRST_GENES), .cost = -1};

    for (int index = 0; index < segment.length; index++)
        segment.genes[index] = random_gene(population);
    segment.counter = segment.length + below(population, segment.length + 1);
    return segment;
}

static void insert(Segment *segment, int place, Gene gene)
{
    if (segment->length < SEGMENT_MOST_GENES) {
        memmove(&segment->genes[place + 1], &segment->genes[place],
                sizeof gene * (size_t)(segment->length++ - place));
        segment->counter = MIN(MAX(segment->counter + 1, segment->length), SEGMENT_MOST_APPLIED);
    }
    segment->genes[place] = gene;
}

/* The operators within one segment. Each gets the other parent's segment for the same subject. */

static void add_gene(const Population *population, Segment *own, G_GNUC_UNUSED const Segment *other)
{
    int place = below(population, own->length);

    insert(own, place, random_gene(population));
}

static void drop_gene(const Population *population, Segment *own, G_GNUC_UNUSED const Segment *other)
{
    int place = below(population, own->length);

    if (own->length > 1)
        memmove(&own->genes[place], &own->genes[place + 1], sizeof(Gene) * (size_t)(--own->length - place));
    own->counter = MAX(own->counter - 1, 1);
}

static void vary_gene(const Population *population, Segment *own, G_GNUC_UNUSED const Segment *other)
{
    Gene *gene = &own->genes[below(population, own->length)];
    guint8 *numbers[] = {&gene->place, &gene->target, &gene->option, &gene->variant};
    guint8 *number = numbers[below(population, G_N_ELEMENTS(numbers))];

    *number = (guint8)below(population, G_MAXUINT8 + 1);
}

static void reset_counter(const Population *population, Segment *own, G_GNUC_UNUSED const Segment *other)
{
    own->counter = 1 + below(population, SEGMENT_MOST_APPLIED);
}

static void splice(const Population *population, Segment *own, const Segment *other)
{
    own->length = 1 + below(population, own->length);
    for (int index = below(population, other->length);
         index < other->length && own->length < SEGMENT_MOST_GENES; index++)
        own->genes[own->length++] = other->genes[index];
    own->counter = MAX(own->length, MAX(own->counter, other->counter));
}

/* Those across segments get a segment of any subject, so what works for one loop spreads to its likes. */

static void borrow_segment(G_GNUC_UNUSED const Population *population, Segment *own, const Segment *other)
{
    *own = *other;
}

static void borrow_gene(const Population *population, Segment *own, const Segment *other)
{
    int place = below(population, own->length);

    insert(own, place, other->genes[below(population, other->length)]);
}

static const struct {
    void (*apply)(const Population *population, Segment *own, const Segment *other);
    bool is_across;
} operators[] = {{add_gene, false},      {add_gene, false}, {drop_gene, false},     {vary_gene, false},
                 {reset_counter, false}, {splice, false},   {borrow_segment, true}, {borrow_gene, true}};

static void judge(const Population *population, Individual *individual)
{
    individual->cost = 0;
    each (void, subject, population->breeding->subjects) {
        Segment *segment = &individual->segments[subject_index];
        if (segment->cost < 0)
            segment->cost = population->breeding->judge(subject, segment);
        individual->cost += segment->cost;
    }
}

static Individual *individual_new(const Population *population)
{
    return arena_copy(&((Individual){arena_allocate(sizeof(Segment) * (size_t)population->count), 0}));
}

static const Individual *select_parent(const Population *population)
{
    const Individual *best = NULL;

    for (int round = 0; round < TOURNAMENT; round++) {
        const Individual *rival =
            population->members->pdata[below(population, (int)population->members->len)];
        best = !best || rival->cost < best->cost ? rival : best;
    }
    return best;
}

/* Each segment comes from either parent, and then about two are changed. */
static void breed(const Population *population, Individual *child)
{
    const Individual *mother = select_parent(population), *father = select_parent(population);

    for (int index = 0; index < population->count; index++)
        child->segments[index] = (below(population, 2) ? mother : father)->segments[index];
    do {
        int index = below(population, population->count), choice = below(population, G_N_ELEMENTS(operators));
        int source = operators[choice].is_across ? below(population, population->count) : index;
        operators[choice].apply(population, &child->segments[index], &father->segments[source]);
        child->segments[index].cost = -1;
    } while (below(population, 2));
    judge(population, child);
}

/* The child takes the place of the worst member, unless it is worse still, or as good as a twin. */
static void admit(Population *population, Individual *child)
{
    Individual *loser = population->members->pdata[0];

    each (Individual, member, population->members) {
        if (member->cost == child->cost) {
            loser = member;
            break;
        }
        loser = member->cost > loser->cost ? member : loser;
    }
    if (child->cost <= loser->cost) {
        Individual spare = *loser;
        *loser = *child;
        *child = spare;
    }
}

static void found(Population *population)
{
    const Breeding *breeding = population->breeding;
    gint64 now = g_get_monotonic_time(),
           deadline = now + (gint64)(FOUNDING_SHARE * (double)(breeding->deadline - now));

    for (int number = 0; number < breeding->population && (number < 2 || g_get_monotonic_time() < deadline);
         number++) {
        Individual *member = individual_new(population);
        for (int index = 0; index < population->count; index++)
            member->segments[index] =
                !number && breeding->ancestor ? *breeding->ancestor : random_segment(population);
        judge(population, member);
        g_ptr_array_add(population->members, member);
    }
}

static void note_best(const Population *population, GArray *history)
{
    double best = G_MAXDOUBLE;

    each (Individual, member, population->members)
        best = MIN(best, member->cost);
    g_array_append_val(history, best);
}

GArray *population_evolve(const Breeding *breeding)
{
    Population population = {breeding, (int)breeding->subjects->len, arena_list()};
    GArray *history = arena_adopt(g_array_new(false, false, sizeof(double)), (GDestroyNotify)g_array_unref);
    Individual *child = individual_new(&population);

    if (!population.count)
        return history;
    found(&population);
    note_best(&population, history);
    for (int generation = 0;
         generation < breeding->generations && g_get_monotonic_time() < breeding->deadline; generation++) {
        for (int birth = 0; birth < breeding->population && g_get_monotonic_time() < breeding->deadline;
             birth++) {
            breed(&population, child);
            admit(&population, child);
        }
        note_best(&population, history);
    }
    return history;
}
