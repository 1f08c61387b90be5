/* graph.h: the dependence graph of a loop nest. Every step and every report reads this one graph.
 *
 * It describes the nest as it runs when `requirements` and `overlaps` hold, which
 * generated code tests first. Edges are found on demand, one carrying loop at a
 * time. Everything lives in the arena. */
#pragma once

#include "analysis/graph/polyhedra.h"

typedef struct Array Array;
typedef struct Slice Slice;

/* The smallest code that steps move. Blocks, counted loops and affine `if`s lie between statements. */
typedef struct {
    int index; /* in the order of the text */
    Node *code;
    Scope *scope;
    GPtrArray *references;
    double weight;      /* a guess at its cycles in the whole nest */
    const Hazard *exit; /* it may end the root loop */
} Statement;

typedef struct {
    Access *access;
    Statement *statement; /* NULL before the root loop */
    Array *array;
    Slice *slice;
    const Polynomial **subscripts; /* `rank` of them, the innermost first; one that is NULL may be anything */
    const Polynomial *width;       /* how many values of the innermost it covers */
    isl_map *elements;
} Reference;

/* The bytes from `low` up to `high`, if `requirement` holds. */
typedef struct {
    Node *low, *high;
    isl_set *requirement;
} Extent;

/* All that is reached from one base. */
struct Array {
    Base *base;
    GPtrArray *references, *slices;
    bool is_written;
    int rank; /* recovered from the addresses, for written arrays only */
    const Places *objects;
};

/* References that constant subscripts, such as a struct's fields, do not tell apart. */
struct Slice {
    Array *array;
    GPtrArray *references;
    bool is_written;
};

typedef enum { DEPENDENCE_FLOW, DEPENDENCE_ANTI, DEPENDENCE_OUTPUT, DEPENDENCE_CONTROL } DependenceKind;
typedef enum { STANDING_POSSIBLE, STANDING_CHECKABLE, STANDING_PROVEN } Standing;

/* All conflicts of one kind between two statements, on one slice or on one pair of arrays. */
typedef struct {
    DependenceKind kind;
    Standing standing;
    Loop *carrier; /* NULL within one iteration */
    Statement *from, *to;
    Reference *source, *sink; /* one such conflict; NULL for control */
    isl_map *relation;
} Dependence;

/* Two arrays that may share memory, of which one is written; or rows that may, with `first == second`. */
typedef struct {
    Array *first, *second;
    Reference *write, *other; /* one pair that may conflict */
    Standing standing;        /* a checkable one makes no edges */
} Overlap;

typedef struct {
    const char *purpose; /* for reports */
    isl_set *set;        /* of parameters; or else */
    Node *code;
} Requirement;

typedef struct {
    Nest *nest;
    GPtrArray *statements, *arrays, *overlaps, *requirements;
    GHashTable *guards; /* an Invariant that is not always safe, to the parameters with which it is */
    GHashTable *edges;
    isl_set *busy[2];
    const Node *failure; /* the nest is beyond analysis; then only `complaint` and `nest` are valid */
    const char *complaint;
} Graph;

Graph *graph_build(const Program *program, const Function *function, Node *loop);

/* Whether the array may overlap another in a way that no test settles; with NULL, whether any may. */
bool graph_may_be_aliased(const Graph *graph, const Array *array);

/* The edges that `carrier` carries, or those within an iteration. */
const GPtrArray *graph_dependences(Graph *graph, Loop *carrier);

/* Whether it is a conflict among the references of one slice, rather than between two bases. */
bool graph_is_within_slice(const Graph *graph, const Dependence *dependence);

/* From the iterations of `from` to those of `to`. */
__isl_keep isl_map *graph_relation(Graph *graph, Dependence *dependence);

/* The parameters with which there is no such dependence, if the nest can do real work with those. */
__isl_give isl_set *graph_absence(Graph *graph, Dependence *dependence);

__isl_keep isl_map *graph_elements(Graph *graph, Reference *reference); /* from iterations to subscripts */

/* Pairs of iterations that are equal outside `carrier` and ordered in it; with none, equal in all loops. */
__isl_give isl_map *graph_order(Loop *from, Loop *to, const Loop *carrier);

/* The pairs of such iterations in which two references of one array touch the same element. */
__isl_give isl_map *graph_conflicts(Graph *graph, Reference *source, Reference *sink, const Loop *carrier);

/* For steps that give each iteration of `home` its own array, or keep a scalar in an array's element. */
void graph_privatize(Graph *graph, Array *array, Loop *home);
void graph_store_scalar(Graph *graph, const Array *scalar, const Reference *element);

/* The strongly connected components, in an order that all edges follow: a list of lists of statements.
 * `edges` is a list of Dependence. */
GPtrArray *graph_components(const Graph *graph, const GPtrArray *edges);

/* The same for `count` numbered nodes, where `links[from * count + to]` is an edge. Gives each node's
 * component, and returns how many there are. Unrelated nodes keep their order. */
int graph_condense(int count, const bool *links, int *component);
