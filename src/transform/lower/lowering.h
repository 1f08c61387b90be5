/* lowering.h: what the files of this folder share while they write one region's code. */
#pragma once

#include "ir/walk.h"
#include "transform/lower/lower.h"

typedef struct {
    const Region *region;
    Nest *nest;
    Namer *namer;
    const char *failure;
    GPtrArray *requirements;

    GPtrArray *declarations;   /* before the tests */
    GPtrArray *tests;          /* expressions, tested last */
    GPtrArray *types;          /* vector typedefs */
    Node *start;               /* what the loop's first clause does */
    GPtrArray *before, *after; /* statements around the fast version */
    GPtrArray *releases;       /* after either version */
    GPtrArray *checks;

    Variable *team, *share, *threads; /* NULL until needed */
    GPtrArray *privates;              /* outer variables of which each thread has its own */
    GPtrArray *merges;                /* statements that gather the team's results */
    Node *barriers;                   /* how many the team will meet, as a double */
    GHashTable *vector_types;
    GHashTable *expanded;  /* a variable, to what stands for it */
    bool is_unfused;       /* no version fuses products, since timing must be free to choose one */
    bool changes_rounding; /* so the number of threads must not decide which version runs */
} Lowering;

/* A counted loop that is yet to be written. */
typedef struct {
    Variable *counter;
    Node *first, *end, *body;
    Marks marks;
} LoopSpec;

Lowering *lowering_new(const Region *region);
void lowering_fail(Lowering *lowering, const char *reason);
Variable *lowering_variable(Lowering *lowering, const char *hint, const Type *type);
Variable *lowering_constant(Lowering *lowering, GPtrArray *statements, const char *hint, Node *value);
Node *lowering_ceiling(Node *value, long divisor);                  /* of a value that is not negative */
Node *lowering_extreme(bool is_maximum, Node *first, Node *second); /* either may be NULL */

/* Heap memory for the fast version; without it, the original runs. `bytes` is a double. */
Variable *lowering_allocate(Lowering *lowering, const char *hint, const Type *element, Node *bytes);
Node *lowering_threads(Lowering *lowering);
Node *lowering_thread(Lowering *lowering);

/* The array that an lvalue of the nest's code lies in, if its root variable tells. */
const Variable *lowering_root(const Node *lvalue);
bool lowering_is_writable(const Lowering *lowering, const Node *lvalue);

/* areas.c, fusing.c, guard.c, work.c */
bool guard_gains_alone(const Region *region); /* the fast version is faster even on one thread */
bool fusing_may_differ(const Nest *nest);
Node *fusing_prevent(Node *code);
Node *areas_are_apart(Lowering *lowering);
void guard_note(Lowering *lowering, const char *check);
Node *guard_condition(Lowering *lowering, Node *work);
void guard_declare_invariants(Lowering *lowering, const Node *code, GPtrArray *statements);
Node *work_cycles(const Loop *loop, const Nest *nest);
Node *work_iteration_cycles(const Loop *loop, const Nest *nest);
double work_streaming_scale(const Nest *nest); /* of its work, for the threshold; at most 1 */
Node *work_trips(const Loop *loop);            /* halfway through the loops around it */

/* team.c */
Variable *team_share(Lowering *lowering);
Node *team_shared_loop(Lowering *lowering, LoopSpec loop, const char *kind, Node *chunk_start,
                       Node *chunk_end);
Node *team_region(Lowering *lowering, Node *body, Node *work);
const char *team_kind(Marks marks);                 /* the runtime's word for its way of sharing */
Node *team_loop(Lowering *lowering, LoopSpec loop); /* with its simd or vector marks */

/* plain.c, forms.c, scan.c, scan_points.c, expansions.c, register_tile.c */
typedef struct {
    Node *body;
    GPtrArray *chunk_start, *chunk_end;
    Node *is_last_chunk;
    bool needs_fixed_chunks;
} Forms;

Node *plain_lower(Lowering *lowering);
Node *pipeline_lower(Lowering *lowering); /* opens its own teams */
bool forms_rewrite_code(const Kernels *kernels);
void forms_add(Lowering *lowering, Forms *forms);
Node *forms_identity(Operation operation, const Type *type);

/* Folds into the array `count` copies of its bytes from `low` to `high`; `copy` is the one numbered `index`.
 */
Node *forms_merge(Lowering *lowering, const Kernel *kernel, Variable *index, Node *count, Node *copy,
                  Node *low, Node *high);

/* forms_scatter.c, forms_distinct.c. The first adds the other forms itself, and gives the shared loop. */
Node *forms_scatter(Lowering *lowering, Forms *forms, LoopSpec loop);
void forms_test_distinct(Lowering *lowering);

typedef struct Path {
    const char *name;
    const struct Path *outer;
} Path; /* the generated counters in scope */

Node *scan_lower(Lowering *lowering);
Node *scan_band(Lowering *lowering, const Band *band, isl_set *context, const Path *path);
Node *scan_points(Lowering *lowering, const Band *band, isl_set *context, const Path *path);
Variable *scan_counter(Lowering *lowering, const Band *loop, const Path *path);
bool scan_bounds(isl_set *values, isl_set *context, Node **first, Node **end); /* takes `values` */

void expansions_prepare(Lowering *lowering);
Node *expansions_apply(Lowering *lowering, const Group *group);

Node *register_tile(Lowering *lowering, const Band *tile, isl_set *context, const Path *path);

/* vector.c, vector_values.c, promote.c */
typedef struct {
    Lowering *lowering;
    Variable *counter; /* differs from lane to lane */
    Variable *row;     /* differs from copy to copy; may be NULL */
    int lanes;
    GHashTable *varying; /* the locals that are vectors */
    GPtrArray *copies;   /* each a table from variables to expressions */
    double weight, vector_cost, scalar_cost;
} Vectorizer;

Vectorizer *vectorizer_new(Lowering *lowering, Variable *counter, int lanes);
void vectorizer_add_copy(Vectorizer *vectorizer, Node *counter, Node *row);
Node *vector_code(Vectorizer *vectorizer, Node *body);
Node *vector_loop(Lowering *lowering, LoopSpec loop);

const Type *vector_type(Vectorizer *vectorizer, const Type *element);
bool vector_can_hold(const Type *type);
bool vector_varies(const Vectorizer *vectorizer, const Node *code);
bool vector_is_contiguous(const Node *lvalue, const Variable *counter);
bool vector_is_pure(const Node *code);
bool vector_is_safe(const Node *value, const Node *evaluated); /* even where the source skips it */
Node *vector_lane(Vectorizer *vectorizer, Node *code, int lane);
Node *vector_value(Vectorizer *vectorizer, Node *node);
Node *vector_select(Vectorizer *vectorizer, Node *condition, Node *then, Node *otherwise);
Node *vector_place(Vectorizer *vectorizer, Node *lvalue); /* the contiguous lanes as one lvalue */

/* Keeps in locals the elements that the innermost loops of `body` use again and again. */
Node *promote_elements(Lowering *lowering, Node *body, const Variable *counter);
