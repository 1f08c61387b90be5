/* summary.h: what a function or a call does, in terms of its arguments.
 *
 * summary.c keeps the sets, summarize.c fills them from bodies, and effects.c from the library's
 * table. An access that no path describes has its places merged over all callers. */
#pragma once

#include "analysis/memory/effects.h"
#include "analysis/memory/paths.h"
#include "analysis/memory/questions.h"

enum { EFFECT_REASONS = 4, EFFECT_ALL = (EFFECT_DEEP_STACK << 1) - 1 };

typedef struct {
    bool is_write;
    Path path;
    long size;            /* of each access along a path from a parameter */
    int size_argument;    /* as in Effect */
    const Places *places; /* for the other kinds of path */
    const Node *site;
} SummaryAccess;

typedef struct {
    unsigned flags;
    const Node *reason[EFFECT_REASONS];             /* for each of the first flags */
    long stack;                                     /* bytes, with the callees' */
    GPtrArray *through_parameters, *named, *others; /* of SummaryAccess */
    GHashTable *by_variable[2];                     /* into `named`: reads, and writes */
    long version;                                   /* grows with each change */
} Summary;

struct Summaries {
    const Unit *unit;
    PointsTo *points_to;
    GHashTable *functions; /* summarize.c's, by Function */
    GPtrArray *unfinished; /* its stack of functions whose cycle of calls is still open */
    GHashTable *calls;     /* Effects, by Node */
    GHashTable *bodies;    /* lists of Functions, by the Node that calls them */
    GHashTable *readers;   /* liveness.c's, by Function */
    GHashTable *quiet;     /* a set of source calls; mostly NULL */
    Summaries *plain;      /* with `quiet`: the summaries that assume nothing */
    Variable *signgam;
    bool has_thread_locale, has_memory_streams, are_float_flags_observed;
    bool knows_errno_use, is_errno_observed;
};

/* summary.c */
Summary *summary_new(void);
void summary_add_flags(Summary *summary, unsigned flags, const Node *site);
void summary_add_flags_of(Summary *summary, const Summary *other);
void summary_add_places(Summary *summary, Touch touch, const Places *places, const Node *site);
void summary_add(Summary *summary, const SummaryAccess *access);
void summary_add_all(Summary *summary, const Summary *other);

/* summarize.c; inside a cycle of calls that is being summarized, what is known so far. */
const Summary *summarize_function(Summaries *summaries, const Function *function);

/* effects.c */
const Summary *effects_summarize_call(Summaries *summaries, const Node *call);
void effects_add_unknown(Summaries *summaries, Summary *summary, const Node *site);

/* The Functions whose bodies a call may run, directly or as the library's callbacks; unknown code aside. */
GPtrArray *effects_bodies_of_call(Summaries *summaries, const Node *call);

/* Like effects_of_call(), without what those bodies do. */
const Effects *effects_outside_bodies(Summaries *summaries, const Node *call);
