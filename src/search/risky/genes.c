/* The chromosome. Each loop has a gene for running in parallel at all, some for its technique, one for each
 * optimization, and one for each class of dependences that the profile has left. */
#include "search/risky/proposal.h"

#include "driver/accounts.h"
#include "search/risky/risky.h"

#include <string.h>

/* Each adds an option to a step, in place of the value that the step has for it. Where the step has that very
 * value, it takes the other. */
static const struct {
    const char *step, *key, *value, *other;
} optimizations[] = {
    {"parallel", "schedule=", "dynamic", "static"}, {"pipeline", "follow=", "stage", "batch"},
    {"pipeline", "recompute=", "off", "on"},        {"pipeline", "replicate=", "off", "on"},
    {"pipeline", "speculate=", "off", "on"},
};

enum {
    GENE_PARALLEL,
    GENE_TECHNIQUE,
    TECHNIQUE_BITS = 3,
    GENE_OPTIMIZATION = GENE_TECHNIQUE + TECHNIQUE_BITS
};
enum { GENE_CLASS = GENE_OPTIMIZATION + G_N_ELEMENTS(optimizations) };
enum { NEW_SETS_AT_ONCE = 2 };             /* for each loop: each costs an analysis */
static const double SEED_VARIATION = 0.15; /* the chance of each gene to differ from the favourite's */

static Candidate *find_candidate(const RiskyLoop *loop, const char *line)
{
    each (Candidate, candidate, loop->candidates)
        if (g_str_equal(candidate->line, line))
            return candidate;
    return NULL;
}

static bool has_same_work(const Way *first, const Way *second)
{
    size_t count = json_array_size(first->steps) - first->needs->len;

    if (count != json_array_size(second->steps) - second->needs->len)
        return false;
    for (size_t index = 0; index < count; index++)
        if (!json_equal(json_array_get(first->steps, first->needs->len + index),
                        json_array_get(second->steps, second->needs->len + index)))
            return false;
    return true;
}

/* Only what the profile has seen may be assumed. The first ways come from all candidates together, so the
 * same steps from a part of them are no faster, and are of use only if they ask less. */
static void add_way(RiskyLoop *loop, const json_t *answer)
{
    Way way = {json_string_value(json_object_get(answer, "technique")), json_object_get(answer, "steps"),
               arena_list()};
    const json_t *step = NULL;
    size_t index = 0;

    json_array_foreach (way.steps, index, step)
        if (g_str_has_prefix(json_string_value(step), "assume "))
            g_ptr_array_add(way.needs, find_candidate(loop, json_string_value(step)));
    each (const Way, known, loop->ways)
        if (has_same_work(known, &way) &&
            proposal_count_questions(known->steps) <= proposal_count_questions(way.steps))
            return;
    if (!way.technique || !way.needs->len || g_ptr_array_find(way.needs, NULL, NULL) ||
        proposal_count_questions(way.steps) > RISKY_MOST_QUESTIONS)
        return;
    g_ptr_array_add(loop->ways, arena_copy(&way));
    if (!g_ptr_array_find_with_equal_func(loop->techniques, way.technique, g_str_equal, NULL))
        g_ptr_array_add(loop->techniques, (char *)way.technique);
}

typedef struct {
    RiskyLoop *loop;
    const char *classes; /* its genes for them */
} Set;

static json_t *set_to_json(const Set *set)
{
    json_t *lines = json_array();

    each (const Candidate, candidate, set->loop->candidates)
        if (set->classes[candidate_index] == '1')
            json_array_append_new(lines, json_string(candidate->line));
    return json_pack("{ss so}", "name", set->loop->spot->name, "assume", lines);
}

static void ask_for_ways(const Risky *risky, const GPtrArray *sets)
{
    each (const char, file, tuning_hot_files(risky->tuning)) {
        json_auto_t *question = json_pack("{ss s[]}", "ask", "unlock", "sets");
        GPtrArray *asked = arena_list();

        each (Set, set, sets)
            if (g_str_equal(set->loop->spot->file, file)) {
                json_array_append_new(json_object_get(question, "sets"), set_to_json(set));
                g_ptr_array_add(asked, set);
            }

        const json_t *answers = asked->len ? tuning_ask(risky->tuning, file, question) : NULL;
        each (const Set, set, asked) {
            const json_t *way = NULL;
            size_t index = 0;

            json_array_foreach (json_array_get(answers, set_index), index, way)
                add_way(set->loop, way);
        }
    }
}

static void add_set(GPtrArray *sets, RiskyLoop *loop, const char *classes)
{
    char *copy = arena_printf("%.*s", (int)loop->candidates->len, classes);

    if (strchr(copy, '1') && g_hash_table_add(loop->asked, copy))
        g_ptr_array_add(sets, arena_copy(&((Set){loop, copy})));
}

static char *filled(int count, char gene)
{
    return arena_adopt(g_strnfill((gsize)count, gene), g_free);
}

void genes_lay_out(Risky *risky)
{
    GPtrArray *sets = arena_list(), *unlocked = arena_list();

    each (RiskyLoop, loop, risky->loops)
        add_set(sets, loop, filled((int)loop->candidates->len, '1'));
    ask_for_ways(risky, sets);
    each (RiskyLoop, loop, risky->loops) {
        if (!loop->ways->len)
            continue;
        loop->first_gene = risky->gene_count;
        loop->gene_count = GENE_CLASS + (int)loop->candidates->len;
        risky->gene_count += loop->gene_count;
        g_ptr_array_add(unlocked, loop);
    }
    risky->loops = unlocked;
}

static char *add_individual(GPtrArray *individuals, const char *genes)
{
    char *copy = arena_printf("%s", genes);

    g_ptr_array_add(individuals, arena_copy(&((Individual){copy, NULL, NULL})));
    return copy;
}

/* The favourite, but that this loop takes the place of those around it. */
static char *add_variant(const Risky *risky, GPtrArray *individuals, const char *favourite,
                         const RiskyLoop *loop)
{
    char *genes = add_individual(individuals, favourite);

    each (const RiskyLoop, other, risky->loops)
        if (other != loop && tuning_encloses(other->spot, loop->spot))
            genes[other->first_gene + GENE_PARALLEL] = '0';
    return genes + loop->first_gene;
}

GPtrArray *genes_seed(const Risky *risky, int count, GRand *random)
{
    GPtrArray *individuals = arena_list();
    char *favourite = filled(risky->gene_count, '1');

    each (const RiskyLoop, loop, risky->loops)
        memset(favourite + loop->first_gene + GENE_TECHNIQUE, '0', GENE_CLASS - GENE_TECHNIQUE);
    add_individual(individuals, favourite);
    each (const RiskyLoop, loop, risky->loops)
        for (guint technique = 0; technique < loop->techniques->len; technique++) {
            char *genes = add_variant(risky, individuals, favourite, loop);

            for (int bit = 0; bit < TECHNIQUE_BITS; bit++)
                genes[GENE_TECHNIQUE + bit] = technique >> bit & 1 ? '1' : '0';
        }
    each (const RiskyLoop, loop, risky->loops)
        add_variant(risky, individuals, favourite, loop)[GENE_PARALLEL] = '0';
    for (int gene = GENE_OPTIMIZATION; gene < GENE_CLASS; gene++)
        each (const RiskyLoop, loop, risky->loops)
            add_variant(risky, individuals, favourite, loop)[gene] = '1';
    while ((int)individuals->len < count)
        for (char *gene = add_individual(individuals, favourite); *gene; gene++)
            *gene ^= g_rand_double(random) < SEED_VARIATION;
    g_ptr_array_set_size(individuals, count);
    return individuals;
}

static bool allows(const RiskyLoop *loop, const char *genes, const Way *way)
{
    each (const Candidate, candidate, loop->candidates)
        if (genes[GENE_CLASS + candidate_index] == '0' && g_ptr_array_find(way->needs, candidate, NULL))
            return false;
    return true;
}

static const Way *find_way(const RiskyLoop *loop, const char *genes)
{
    guint technique = 0;

    for (int bit = 0; bit < TECHNIQUE_BITS; bit++)
        technique |= (guint)(genes[GENE_TECHNIQUE + bit] == '1') << bit;
    each (const Way, way, loop->ways)
        if (g_str_equal(way->technique, loop->techniques->pdata[technique % loop->techniques->len]) &&
            allows(loop, genes, way))
            return way;
    return NULL;
}

static const char *optimize(const char *line, size_t number)
{
    const char *key = optimizations[number].key, *value = optimizations[number].value;
    g_auto(GStrv) words = g_strsplit(line, " ", -1);

    if (!g_str_equal(words[0], optimizations[number].step))
        return line;
    line = words[0];
    for (char **word = words + 1; *word; word++)
        if (!g_str_has_prefix(*word, key))
            line = arena_printf("%s %s", line, *word);
        else if (g_str_equal(*word + strlen(key), optimizations[number].value))
            value = optimizations[number].other;
    return arena_printf("%s %s%s", line, key, value);
}

static json_t *optimized_steps(const Way *way, const char *genes)
{
    json_t *steps = arena_adopt(json_array(), accounts_release);
    const json_t *step = NULL;
    size_t index = 0;

    json_array_foreach (way->steps, index, step) {
        const char *line = json_string_value(step);

        for (size_t number = 0; number < G_N_ELEMENTS(optimizations); number++)
            line = genes[GENE_OPTIMIZATION + number] == '1' ? optimize(line, number) : line;
        json_array_append_new(steps, json_string(line));
    }
    return steps;
}

/* The hotter loop comes first, where loops nest and where the questions would be too many. */
static GPtrArray *express(const Risky *risky, const char *all_genes)
{
    GPtrArray *choices = arena_list();
    int questions = 0;

    each (const RiskyLoop, loop, risky->loops) {
        const char *genes = all_genes + loop->first_gene;
        const Way *way = genes[GENE_PARALLEL] == '1' ? find_way(loop, genes) : NULL;

        each (const Choice, choice, choices)
            if (tuning_holds(loop->spot, choice->loop->spot) || tuning_holds(choice->loop->spot, loop->spot))
                way = NULL;
        if (!way || questions + proposal_count_questions(way->steps) > RISKY_MOST_QUESTIONS)
            continue;
        questions += proposal_count_questions(way->steps);
        g_ptr_array_add(choices, arena_copy(&((Choice){loop, way, optimized_steps(way, genes), 0})));
    }
    return choices;
}

void genes_express(Risky *risky, const GPtrArray *individuals)
{
    GPtrArray *sets = arena_list();

    each (RiskyLoop, loop, risky->loops) {
        guint most = sets->len + NEW_SETS_AT_ONCE;

        each (const Individual, individual, individuals) {
            const char *genes = individual->genes + loop->first_gene;

            if (sets->len < most && genes[GENE_PARALLEL] == '1' && !find_way(loop, genes))
                add_set(sets, loop, genes + GENE_CLASS);
        }
    }
    ask_for_ways(risky, sets);
    each (Individual, individual, individuals)
        individual->choices = express(risky, individual->genes);
}

const Plan *genes_plan(const Risky *risky, const Plan *plan, const GPtrArray *choices)
{
    each (const Choice, choice, choices)
        plan = tuning_plan_with(risky->tuning, plan, choice->loop->spot, choice->steps);
    return plan;
}
