/* risky.h: the search for assumptions that pay, after Yu's Risky Thread Extraction.
 *
 * A profile strikes out what any input contradicts. A genetic algorithm then chooses among the rest, and the
 * winner is checked for races and cut down. It is left in the plan as a proposal, beside the proven regions.
 * Everything lives in the arena. */
#pragma once

#include "ir/arena.h"
#include "search/tuning.h"

enum { RISKY_MOST_QUESTIONS = 5 };

/* One class of dependences that might be assumed away in one loop, and what the profile saw of it. */
typedef struct {
    const char *line;    /* its `assume` step */
    const char *against; /* why it is struck out; else NULL */
    bool is_contradicted;
    int inputs;
    long runs, iterations, conflicts;
    GPtrArray *unreached, *unobserved; /* of strings */
} Candidate;

/* Steps that are legal for a loop under some of its candidates. */
typedef struct {
    const char *technique;
    const json_t *steps;
    GPtrArray *needs; /* of Candidate */
} Way;

typedef struct {
    const Spot *spot;
    const json_t *answer;  /* its element of the answer to "risks" */
    GPtrArray *candidates; /* after the profile, only those that stand */
    GPtrArray *ways;       /* the cost model's favourite first */
    GPtrArray *techniques; /* of strings, likewise */
    GHashTable *asked;     /* a set of strings: the genes of the sets of candidates whose ways are known */
    int first_gene, gene_count;
} RiskyLoop;

/* How one loop runs in a program. */
typedef struct {
    const RiskyLoop *loop;
    const Way *way;
    const json_t *steps; /* the way's, with the optimizations */
    double gain;
} Choice;

typedef struct {
    Tuning *tuning;
    const Plan *proven;
    GPtrArray *loops; /* of RiskyLoop, the hottest first */
    int gene_count;
    double profile_seconds;
} Risky;

typedef struct {
    char *genes;        /* '0' and '1' */
    GPtrArray *choices; /* of Choice */
    Trial *trial;       /* NULL until it has been tried */
} Individual;

/* profile.c */

/* Runs the sequential program under shadow memory. False, with a message, if that gave no verdicts. */
bool profile_run(Risky *risky);
const char *profile_evidence(const Candidate *candidate);

/* genes.c */

/* Asks what all of each loop's candidates unlock, drops the loops that stay locked, and lays out the genes.
 */
void genes_lay_out(Risky *risky);

/* Of Individual: the cost model's favourites, the most promising first, and then variations on them. */
GPtrArray *genes_seed(const Risky *risky, int count, GRand *random);

/* Gives each individual its choices. It may ask for the ways of a few more sets of candidates. */
void genes_express(Risky *risky, const GPtrArray *individuals);

const Plan *genes_plan(const Risky *risky, const Plan *plan, const GPtrArray *choices); /* put into a copy */

/* evolution.c */

/* Of Individual: one for each right program with an assumption, in the order in which they were tried.
 * It leaves `reserve` seconds of the budget. */
GPtrArray *evolution_run(Risky *risky, double reserve);

/* safety.c */

/* NULL if the choices pass in reverse order and under ThreadSanitizer, and `passed` then names the tests that
 * could be made. Else why they fail. */
const char *safety_check(const Risky *risky, const GPtrArray *choices, const char **passed);
double safety_seconds(const Risky *risky); /* about how long that takes */
