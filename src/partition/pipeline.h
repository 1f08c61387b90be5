/* pipeline.h: which part of a loop's iteration runs in which stage, and what passes between the stages.
 *
 * The iteration is cut into parts under saved conditions. Memory orders them by the dependence graph.
 * Scalars and buffers get a copy for each iteration in flight, so only their flow orders them. Everything
 * lives in the arena. */
#pragma once

#include "analysis/graph/graph.h"
#include "partition/stages.h"

/* One arm of an `if` whose condition a part has saved. */
typedef struct Guard {
    Variable *flag;
    bool holds;
    const struct Guard *outer;
} Guard;

typedef struct {
    int index;  /* in the order of the text */
    Node *code; /* for an exit: all that runs from there until the loop is left, after the stages */
    const Node *site;
    const Guard *guard;
    int exit, exits_before; /* exits count from 1 */
    double weight;          /* cycles in one iteration */
    EffectFlags flags;
    GPtrArray *streams; /* of Node: the only ones that it uses */
    GPtrArray *values;  /* of Value: those that it or its guards mention */
    bool is_recomputed; /* by each stage that needs it */
    bool is_harmless;   /* it may run for iterations beyond an exit */
    int stage;
} Part;

/* A scalar, or one of its lives if an iteration reuses it. */
typedef struct {
    Variable *variable;
    GPtrArray *writers, *users; /* of Part; users only read, or read first */
    bool is_carried;            /* into the next iteration or out of the loop: one stage owns it */
    bool is_flag;
} Value;

typedef enum {
    BUFFER_LOCAL,   /* declared in the loop's body */
    BUFFER_SCRATCH, /* each iteration writes it before reading it */
    BUFFER_COPIED,  /* one stage owns it, and later ones read a copy */
} BufferKind;

typedef struct {
    BufferKind kind;
    Variable *variable;
    Array *array;      /* NULL for a local that is never accessed */
    GPtrArray *parts;  /* that access or mention it */
    Part *last_writer; /* or the last other part that needs the array itself */
    bool is_live;      /* so the last iteration works on the array itself */
    bool is_movable;   /* every part reaches it by its name alone */
    bool may_escape;   /* a local that parts may reach by other ways */
} Buffer;

typedef struct {
    int most_stages;
    long batch; /* 0 adapts it at run time */
    bool replicates, recomputes, speculates;
    bool pads, spins, follows_stage;
    bool is_forced;
    const char *weights; /* LOOP:PERCENT,... from a profile; or NULL */
} PipelineOptions;

typedef struct Pipeline {
    Graph *graph; /* its statements are the parts */
    PipelineOptions options;
    GPtrArray *parts, *values, *buffers;
    GPtrArray *declared; /* the variables of the body that lie between parts */
    int exits;
    double weight; /* of an iteration as written */
    Stages stages;
} Pipeline;

/* The nest's source loop, with its work cut out of the statements that carry state. */
Node *pipeline_isolate(const Nest *nest);

/* Takes over the graph. NULL, with the reason, if the loop has no two stages. */
Pipeline *pipeline_find(Graph *graph, PipelineOptions options, const char **reason);

bool pipeline_runs_ahead(const Pipeline *pipeline); /* a stage comes before the one with the exits */
bool pipeline_is_one_stage(const GPtrArray *parts); /* the code after an exit is a stage of its own */
bool part_has(const GPtrArray *parts, const Part *part);
Part *value_version(const Value *value, const Part *reader); /* the last writer before it, or NULL */

/* For the files of this folder. Those that can refuse give the reason, or NULL. */
const char *parts_find(Pipeline *pipeline);
void values_find(Pipeline *pipeline);
void values_link(const Pipeline *pipeline, StageGraph *links);
void buffers_find(Pipeline *pipeline);
void buffers_link(const Pipeline *pipeline, StageGraph *links);
void order_link(const Pipeline *pipeline, StageGraph *links);
void weights_apply(Pipeline *pipeline);
void traffic_add(StageGraph *links, const GPtrArray *parts, double cycles);
