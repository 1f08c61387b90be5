/* flow.h: the dependences among some items as a graph, and how long a partition of it would take.
 *
 * Partitions decide only speed: whatever they are, messages.c adds the messages that the dependences need. */
#pragma once

#include "tile/cost.h"

/* Which structures are opened, so that what they hold are vertices too. */
typedef enum { FLOW_CLOSED, FLOW_CHOICES, FLOW_LOOPS } FlowDepth;

typedef struct {
    int from;
    bool is_carried, is_memory;
} Link;

typedef struct {
    Item *item;
    GArray *links;         /* of Link, into it */
    int control;           /* the opened structure around it, or -1 */
    double chance;         /* its runs for each run of the whole */
    double slots, latency; /* of one run; both are the whole time of a closed structure */
    int tile, cluster;
    guint64 tiles;  /* of a closed structure: all that it keeps busy */
    bool is_closed; /* a structure that is one vertex */
    bool is_pinned; /* to its tile */
    bool is_tied;   /* to its cluster */
} Vertex;

typedef struct {
    const Mesh *mesh;
    const Item *loop; /* whose body it is, or NULL */
    int exit;         /* the vertex that decides whether the loop goes on, or -1 */
    int count;
    Vertex *vertex; /* in the order of the code */
    long size;      /* its vertices and links */
} Flow;

/* flow.c */
Flow *flow_of_items(const Mesh *mesh, Item *const *items, guint count); /* exact, for a basic block */
Flow *flow_of_sequence(const Mesh *mesh, const Sequence *sequence, FlowDepth depth);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)
double *flow_levels(const Flow *flow); /* each vertex's longest path to the end; the caller frees it */

#define each_link(link, vertex)                                                                              \
    for (const Link *link = (const Link *)(vertex)->links->data,                                             \
                    *link##_end = link ? link + (vertex)->links->len : NULL;                                 \
         link != link##_end; link++)

/* cluster.c */
double flow_transfer(const Flow *flow, int tiles); /* between two of that many neighbouring tiles */

/* Dominant-sequence clustering (Yang and Gerasoulis) of the vertices from `first` up to `end`: one joins the
 * cluster of its latest operand if it then starts no later. A cluster is named by its first vertex. */
void flow_cluster(Flow *flow, int first, int end, double transfer);
void flow_join(Flow *flow, int number, int other); /* the clusters of two vertices; then rename them */
void flow_rename_clusters(Flow *flow);
void flow_join_recurrences(Flow *flow);

/* The cycles of one run, with all trips of a loop, on tiles that issue in the order of the code. */
double flow_time(const Flow *flow, int tiles);
double flow_refine(Flow *flow, int tiles); /* moves clusters, then vertices, while that saves time */
