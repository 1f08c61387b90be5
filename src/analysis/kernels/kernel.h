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
    KERNEL_LIST_WALK,
    KERNEL_APPEND_COUNT,
    KERNEL_PREFIX_SUM,
    KERNEL_RECURRENCE,
    KERNEL_SCRATCH,   /* an array that each iteration writes before it reads */
    KERNEL_HISTOGRAM, /* an array reduction in copies of a known size */
    KERNEL_SCATTER,   /* an array whose elements, chosen by data, are only updated */
    KERNEL_INDIRECT,
    KERNEL_APPEND,
    KERNEL_REGULAR_ASSIGNMENT,
    KERNEL_REGULAR_REDUCTION,
    KERNEL_ARRAY_PREFIX_SUM,
    KERNEL_REGULAR_RECURRENCE,
    KERNEL_IRREGULAR_RECURRENCE,
    KERNEL_KINDS,
} KernelKind;

/* What shape.c can tell of a kernel. */
typedef enum {
    TRAIT_SCALAR = 1 << 0,
    TRAIT_ARRAY = 1 << 1,
    TRAIT_IRREGULAR = 1 << 2,  /* data decide its addresses */
    TRAIT_CARRIED = 1 << 3,    /* it needs its own value from an earlier iteration */
    TRAIT_FOLDS = 1 << 4,      /* that value only has something added, multiplied or the like */
    TRAIT_SELECTS = 1 << 5,    /* a comparison with that value keeps or replaces it */
    TRAIT_LINKED = 1 << 6,     /* the next value is loaded through that one */
    TRAIT_OBSERVED = 1 << 7,   /* the partial results are used */
    TRAIT_FIXED_STEP = 1 << 8, /* what is folded in is a constant */
    TRAIT_ALWAYS = 1 << 9,     /* in every iteration */
    TRAIT_SOMETIMES = 1 << 10,
    TRAIT_INDEXES = 1 << 11, /* it says where a store goes */
    TRAIT_LED = 1 << 12,     /* it is assigned when a selection or an index moves on */
} Traits;

typedef struct {
    Node *statement, *element;
    bool has_busy_operand; /* it must be evaluated even where the update is skipped */
} ElementUpdate;

/* Expressions in the root's counter. No iteration's `written` may be another's `other`. */
typedef struct {
    Node *written, *other;
} AddressPair;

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
    GPtrArray *updates;          /* of a scatter: ElementUpdates */
} Kernel;

typedef struct {
    Graph *graph;
    Node *body; /* the root's, with stand-ins for the memory cells that are used as scalars */
    GPtrArray *kernels;
    GPtrArray *blockers;     /* the root's dependences that no kernel explains */
    GPtrArray *requirements; /* beyond the graph's */
    const Hazard *hazard;    /* an effect that binds the loop to one thread or one order */
    GPtrArray *distinct;     /* of AddressPair, to test before the loop; NULL if there are none */
    GPtrArray *tested;       /* the dependences that this test rules out */
    bool allows_scatters;
} Kernels;

Kernels *kernels_find(Graph *graph);
bool kernels_allow_parallel(const Kernels *kernels);
const Kernel *kernels_for(const Kernels *kernels, const Variable *variable);
int kernels_count(const Kernels *kernels, KernelKind kind);

KernelKind kernel_kind_of(Traits traits); /* of the kinds whose traits it has, the one with the most */
const char *kernel_kind_name(KernelKind kind);
bool kernel_is_splittable(KernelKind kind);
bool kernel_is_cell(const Slice *slice); /* one scalar at a fixed address, such as `stats->total` */

/* Whether each iteration of `loop` writes every element of the array that it reads, beforehand. */
bool kernel_is_written_first(Graph *graph, const Array *array, Loop *loop);
bool kernel_is_always_written_first(Graph *graph, const Array *array, Loop *loop); /* with no new test */

/* Whether the last iteration of `loop`, and of those around it, overwrites all that the others write. */
bool kernel_is_written_last(Graph *graph, const Array *array, Loop *loop);

/* Whether the nest's code would work on a copy of the array if its variable pointed there. */
bool kernel_is_relocatable(const Array *array);
bool kernel_is_live(Graph *graph, const Array *array);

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
bool kernel_is_scatter(Kernels *kernels, Kernel *kernel);

/* A scatter's form runs some iterations twice. Says whether that is harmless, and adds what makes it so. */
bool kernels_settle_scatters(Kernels *kernels);

/* Says whether a test of addresses can rule out all blockers, and if so fills in `distinct`. */
bool kernels_find_distinct(Kernels *kernels);

/* The address as an expression in the root's counter that loads nothing which the loop writes; or NULL. */
Node *kernel_closed_address(const Kernels *kernels, const Reference *reference);

bool kernel_is_irregular_access(const Access *access);
bool kernel_address_follows(const Loop *loop,
                            const Access *access); /* it changes with the loop's iterations */
bool kernel_changes_state(const Program *program, const Node *code); /* other than errno */

/* The one operation by which `code` updates the variable, if it does nothing else with it. */
Operation kernel_update_operation(const Node *code, const Variable *variable);
