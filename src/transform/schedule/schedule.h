/* schedule.h: an order for the statements of a nest, as a tree of loops, sequences and leaves.
 *
 * A loop gives each statement below it an affine position in terms of that
 * statement's source counters. Steps edit the tree freely; schedule_verify()
 * then decides whether it respects the graph. Everything lives in the arena. */
#pragma once

#include "analysis/graph/graph.h"

/* Statements that move as one, because they share a variable that is not expanded. */
typedef struct {
    int index;
    Node *code; /* a block */
    Scope *scope;
    GPtrArray *references;
} Group;

/* A temporary with a copy for each iteration of `home`. */
typedef struct {
    Array *array;
    Loop *home;
    Node *destination; /* the element that holds the copy; NULL for new memory */
    bool is_live;
} Expansion;

typedef enum { SHARING_NONE, SHARING_STATIC, SHARING_DYNAMIC, SHARING_CYCLIC, SHARING_WAVEFRONT } Sharing;

enum { JAM_ROWS, JAM_LANES, JAM_DEPTH, JAM_AXES };

typedef struct Jam {
    const Group *group;
    const Loop *axis[JAM_AXES];
    int rows, vectors, lanes;
    const struct Jam *next; /* for another statement of the same tile */
} Jam;

typedef struct {
    Sharing sharing;
    bool joins_next; /* the loop that is its body is shared with it */
    bool is_simd;
    int lanes, vectors; /* 0 unless heddle vectorizes it */
    const Jam *jam;
    int chunk; /* iterations that a thread takes at a time; 0 lets the runtime choose */
} Marks;

typedef enum { BAND_SEQUENCE, BAND_LOOP, BAND_LEAF } BandKind;

typedef struct Band {
    BandKind kind;
    struct Band *parent;
    GPtrArray *children; /* a loop has one */

    const char *name;
    isl_aff **position; /* by the group's index */
    long tile_size;     /* 0 unless it runs over tiles */
    Marks marks;

    Group *group;
    isl_set *domain; /* the group's iterations that run in this leaf */

    /* From schedule_verify(). */
    GPtrArray *links; /* those between leaves below it that no enclosing loop carries */
    bool carries;
} Band;

/* The dependences from one leaf to another. */
typedef struct {
    Band *from, *to;
    isl_map *pairs;
} Link;

typedef struct {
    Graph *graph;
    GPtrArray *groups;
    GPtrArray *links; /* between the leaves of the source order */
    Band *root;
} Schedule;

/* The source order; NULL if the nest is too large. */
Schedule *schedule_new(Graph *graph, const GPtrArray *expansions);
Schedule *schedule_copy(const Schedule *schedule);
const Expansion *schedule_expansion(const GPtrArray *expansions, const Variable *variable);

/* Why the order or a mark is illegal; NULL if all is well. */
const char *schedule_verify(Schedule *schedule);

Band *schedule_find(const Schedule *schedule, const char *name);

/* Both drop empty parts and loops of one iteration, and give loops that share a name new ones. */
void schedule_replace(Schedule *schedule, const Band *old, Band *replacement);
void schedule_tidy(Schedule *schedule);

Band *band_new(BandKind kind);
Band *band_leaf(const Schedule *schedule, Group *group);
Band *band_loop(const Schedule *schedule, const char *name, Band *body); /* with no positions yet */
void band_add(Band *parent, Band *child);

/* A copy in which each leaf has the domain that `choose` gives it; none, for NULL. */
Band *band_filter(const Schedule *schedule, const Band *band, isl_set *(*choose)(const Band *, void *),
                  void *data);

Band *band_body(const Band *loop);
GPtrArray *band_leaves(const Band *band);
GPtrArray *band_loops(const Band *band); /* itself too, parents first */
Band *band_deepest(const Band *band);    /* the leaf that lies in the most source loops */
bool band_encloses(const Band *outer, const Band *inner);
__isl_give isl_pw_aff *band_position(const Band *loop, const Band *leaf);
__isl_give isl_map *band_outer_positions(const Band *loop, const Band *leaf); /* from the leaf's iterations */
long band_coefficient(const Band *loop, const Group *group, const Loop *source);

/* Whether `links` has a pair whose position in `loop` falls, or rises. */
bool band_goes_back(const Band *loop, const GPtrArray *links);
bool band_goes_forward(const Band *loop, const GPtrArray *links);

/* The pairs that have the same position in `loop`. */
GPtrArray *band_ties(const Band *loop, const GPtrArray *links);
