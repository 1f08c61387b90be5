/* kernel.h: what does a loop compute in each place that its iterations share?
 *
 * After Andión, Arenaz and Touriño's domain-independent kernels. Each slice of
 * memory with a dependence across the root's iterations is matched against a
 * table of kinds. A kind that matches has a parallel form that keeps the result. */
#pragma once

#include "analysis/graph/extent.h"
#include "ir/update.h"

typedef enum {
    KERNEL_INDUCTION,
    KERNEL_TEMPORARY,  /* a scalar that each iteration writes before it reads */
    KERNEL_LAST_VALUE, /* the same, and it is read after the loop */
    KERNEL_LAST_WRITE, /* the same, but some iterations do not write it */
    KERNEL_REDUCTION,
    KERNEL_EXTREMUM,
    KERNEL_LOCATION, /* assigned along with an extremum */
    KERNEL_SCRATCH,  /* an array that each iteration writes before it reads */
    KERNEL_HISTOGRAM,
    KERNEL_KINDS,
} KernelKind;

typedef struct Kernel {
    KernelKind kind;
    Slice *slice;
    Variable *variable; /* the scalar, its stand-in, or what names the array */
    Node *cell;         /* the memory that a stand-in stands for */
    Operation operation;
    Extremum extremum;
    const Node *statement;       /* of an extremum */
    const struct Kernel *leader; /* of a location */
    bool is_live;                /* a scratch array that may be read after the loop */
} Kernel;

typedef struct {
    Graph *graph;
    Node *body; /* the root's, with stand-ins for the memory cells that are used as scalars */
    GPtrArray *kernels;
    GPtrArray *blockers;     /* the root's dependences that no kernel explains */
    GPtrArray *requirements; /* beyond the graph's */
    const Hazard *hazard;    /* an effect that binds the loop to one thread or one order */
} Kernels;

Kernels *kernels_find(Graph *graph);
bool kernels_allow_parallel(const Kernels *kernels);
const Kernel *kernels_for(const Kernels *kernels, const Variable *variable);
const char *kernel_describe(const Unit *unit, const Kernel *kernel);

/* Whether each iteration of `loop` writes every element of the array that it reads, beforehand. */
bool kernel_is_written_first(Graph *graph, const Array *array, Loop *loop);

/* Whether the last iteration of `loop`, and of those around it, overwrites all that the others write. */
bool kernel_is_written_last(Graph *graph, const Array *array, Loop *loop);

/* Whether the nest's code would work on a copy of the array if its variable pointed there. */
bool kernel_is_relocatable(const Array *array);
bool kernel_is_live(const Graph *graph, const Array *array);

/* The recognizers, in scalars.c and arrays.c. Each fills in the kernel if it matches. */
bool kernel_is_induction(Kernels *kernels, Kernel *kernel);
bool kernel_is_temporary(Kernels *kernels, Kernel *kernel);
bool kernel_is_last_value(Kernels *kernels, Kernel *kernel);
bool kernel_is_last_write(Kernels *kernels, Kernel *kernel);
bool kernel_is_reduction(Kernels *kernels, Kernel *kernel);
bool kernel_is_extremum(Kernels *kernels, Kernel *kernel);
bool kernel_is_location(Kernels *kernels, Kernel *kernel);
bool kernel_is_scratch(Kernels *kernels, Kernel *kernel);
bool kernel_is_histogram(Kernels *kernels, Kernel *kernel);

/* The one operation by which `code` updates the variable, if it does nothing else with it. */
Operation kernel_update_operation(const Node *code, const Variable *variable);
