/* stages.h: cutting a weighted graph into the stages of a pipeline.
 *
 * After Yu's account of decoupled software pipelining: the graph is condensed, and its components are
 * grouped so that no edge goes back to an earlier stage. A stage within which no edge is carried from one
 * iteration to another can be replicated. The grouping is a local search for the shortest time. */
#pragma once

#include "ir/arena.h"

enum { STAGES_MOST = 8 };

/* Data that costs `cycles` in each stage that touches it, if more than one does. */
typedef struct {
    GPtrArray *nodes; /* of numbers */
    double cycles;
} Traffic;

typedef struct {
    int count;
    double *weight;        /* cycles in one iteration */
    bool *links, *carried; /* [from * count + to]; a carried edge is a link too */
    bool *is_led;          /* only the thread that leads the team may run it */
    GPtrArray *traffic;
    double stage_cycles; /* what an iteration pays for each stage */
    int most_stages;
    bool replicates;
} StageGraph;

typedef struct {
    int count;
    int *stage; /* of each node */
    bool is_sequential[STAGES_MOST], is_led[STAGES_MOST];
    double weight[STAGES_MOST]; /* with the hand-over */
} Stages;

StageGraph *stage_graph_new(int count);
void stage_graph_link(StageGraph *graph, int from, int to, bool is_carried);
void stage_graph_tie(StageGraph *graph, int first, int second); /* into one sequential stage */

Stages stages_find(const StageGraph *graph);
double stages_time(const Stages *stages, int threads); /* of an iteration, in cycles */
