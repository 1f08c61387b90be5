/* recursion_parts.h: what the files that copy a recursive function share. */
#pragma once

#include "analysis/footprint/footprint.h"
#include "ir/build.h"
#include "transform/lower/recursion.h"

typedef struct {
    const Program *program;
    const Function *function;
    const Footprint *footprint; /* NULL if the function only reads */
    bool sets_errno;            /* where the program can tell */
    Namer *namer;
    const char *record, *caller; /* the names of a call's type, and of the copy's first parameter */
    const char *surveyor;        /* of the function that gives a call's zones; NULL if there are none */
    GPtrArray *declarations;
    bool divides;         /* some fork has two calls */
    const Zone *conflict; /* one that kept two calls from forming a fork */
} Copier;

typedef struct {
    const Node *call;
    Node *guard; /* NULL if the call is always made */
} Branch;

/* Calls that are made together, before the code that uses their results. */
typedef struct {
    const Copier *copier;
    GPtrArray *branches;
    const char *array;
    const char *offset;  /* code to put before a branch's number, to get its place in the array */
    const char *is_made; /* code for whether the calls were made; NULL if they always are */
} Fork;

/* recursion_forks.c */
const char *copier_name(const Copier *copier, const char *hint);
bool copier_only_reads(const Program *program, const Node *call);
Node *copier_split(Copier *copier, Node *body);
bool fork_is_set_in(const Node *node, const void *code);
bool fork_declares_unseen_name(const Node *node, const void *unit);

/* Whether the calls of `fork` may move up past all of `code`. Variables that `scope` defines may be written.
 */
bool fork_can_cross(const Fork *fork, const Node *code, const Node *scope);
void fork_gather(Fork *fork, const Node *node, const Node *code);
GPtrArray *fork_fill(const Fork *fork); /* expressions that set the records */
Node *fork_start(const Fork *fork,
                 const char *count); /* with zones, its value says whether it made the calls */
Node *fork_use_results(const Fork *fork, Node *code);

/* recursion_loops.c */
Node *copier_split_loop(Copier *copier, Node *loop);
Node *copier_unwind_tail(
    const Copier *copier); /* the body, with a loop that stands for a last call made that call */

/* recursion_zones.c */
Node *zones_define_surveyor(const Copier *copier);
Node *zones_is_large(const Copier *copier); /* of the function's parameters */
const char *zones_refuse(const Footprint *footprint, const Function *function);

/* A written zone in which the two calls start or end alike. With a loop, they are one call in two iterations.
 */
const Zone *zones_find_conflict(const Copier *copier, const Node *first, const Node *second,
                                const Node *loop);
